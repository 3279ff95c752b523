"""Changing a shape's level of detail, and the size of its UVs through every edit."""

import numpy as np
import pytest
from joinery import uv_scales

import shapewright
from shapewright.arrays import length
from shapewright.errors import ShapewrightError


def chair(style="bentwood", **options):
    return next(shapewright.sample(seed=23, style=style, device="cpu", **options))


@pytest.mark.parametrize(("first", "then"), [("high", "low"), ("low", "high"), ("medium", "high")])
def test_another_level_is_the_chair_that_would_have_been_sampled_at_it(first, then):
    changed, sampled = shapewright.set_detail(chair(detail=first), then), chair(detail=then)
    assert np.array_equal(changed.quads, sampled.quads)
    assert changed.finish == sampled.finish
    assert length(changed.positions - sampled.positions).max() < 0.001
    assert np.median(length(changed.uvs - sampled.uvs)) < 0.003


def test_a_subdivided_chair_stays_subdivided():
    changed = shapewright.set_detail(chair(detail="medium", subdivide=1), "low")
    assert len(changed.quads) == 4 * len(chair(detail="low").quads)
    assert len(changed.layout.bake_uvs) == len(changed.uvs)


def test_an_unknown_level_is_refused():
    with pytest.raises(ShapewrightError, match="high, medium, low"):
        shapewright.set_detail(chair(detail="low"), "ultra")


def test_a_texture_lies_nearly_alike_at_every_level_and_differs_between_chairs():
    def middles(shape):
        """Of the islands of the first part."""
        bounds = shape.layout.meshes[0].island_starts[:3]
        return (shape.uvs[bounds[:-1]] + shape.uvs[bounds[1:] - 1]) / 2

    np.testing.assert_allclose(middles(chair()), middles(chair(detail="low")), atol=1e-5)
    assert length(np.diff(middles(chair()), axis=0)) > 0.01
    shapes = [*shapewright.sample(12, style="windsor", invention=0, detail="low", device="cpu")]
    alike = [middles(s)[0] for s in shapes if s.layout.parts[0] is shapes[0].layout.parts[0]]
    assert 0.01 < np.ptp(alike, axis=0).max() < 1


@pytest.mark.parametrize("subdivide", [0, 1])
def test_uvs_stay_in_metres_when_a_chair_is_stretched_or_given_arms(subdivide):
    bare = chair("slat_back", without_parts=["arms"], detail="medium", subdivide=subdivide)
    wide = shapewright.set_dimensions(bare, seat_width=0.62)
    bench = shapewright.set_dimensions(bare, seat_width=1.4)
    assert wide.arrangement.parts == bare.arrangement.parts != bench.arrangement.parts
    for shape in (bare, wide, bench, shapewright.toggle_part(wide, "arms")):
        layout, corners = shape.layout, shape.uvs[shape.layout.uv_quads]
        scales = uv_scales(shape.positions, layout.quads, corners, shape.face_parts)
        np.testing.assert_allclose(scales, 1, atol=0.04)
