"""Templates: smooth curves, levels of detail, end grain and the layout for baking."""

import io
import pickle
from dataclasses import replace

import numpy as np
import pytest
from joinery import faults, uv_overlap

from shapewright.arrays import length
from shapewright.errors import ShapewrightError
from shapewright.geometry.faces import area_normals, sides
from shapewright.model.template import DETAILS, PAGE, load_template, save_template
from shapewright.model.validation import CheckedParts, check_part
from shapewright.shapes.layout import Layout
from shapewright_training.corpus.curves import X, Z, bent, circle, line, xyz
from shapewright_training.corpus.family import part
from shapewright_training.corpus.members import loop, rod, sawn, slab
from shapewright_training.corpus.templates import make_part
from shapewright_training.corpus.turnings import lathe


def made(*members):
    """The part, and its vertices at the highest level."""
    template = make_part([built := part("piece", "frame", *members)])
    return template.part, template.part.vertices(template.keypoints(built))


def board(width, depth, **options):
    return slab(lambda u, v: xyz(u * width / 2, v * depth / 2, 0.4), 0.02, 0.003, **options)


def test_a_coarse_ring_becomes_round_and_keeps_its_thin_section():
    own, points = made(loop(circle(0.2, 0.5, 24), 0.0025, Z, sides=4))
    middles = points[sides(own.meshes[0].quads)].mean(1)
    from_centre_line = np.hypot(length(middles[:, :2]) - 0.2, middles[:, 2] - 0.5)
    assert from_centre_line.max() < 0.0025 + 0.00015, "the builder's chords stray by 1.7 mm"
    assert len(points) == 4 * 24 * 4


def test_a_disc_gets_a_round_rim_and_stays_on_the_floor():
    own, points = made(lathe([(0.15, 0), (0.15, 0.01)], 24))
    rim = points[np.abs(length(points[:, :2]) - 0.15) < 0.0003]
    assert len(rim) >= 2 * 72
    assert np.unique(points[:, 2].round(9)).tolist() == [0, 0.01]
    assert own.keypoint_count < 0.55 * len(points), "only half of a symmetric member is stored"


def test_straight_runs_stay_straight_beside_a_bend_and_a_mitre_stays_sharp():
    corners = [(0.2, 0, 0), (0.2, 0, 0.4), (0.2, 0.4, 0.4)]
    _, points = made(rod(bent(corners, 0.05), 0.01))
    assert not ((points[:, 2] > 0) & (points[:, 2] < 0.34)).any()
    assert len(points) > 2 * 12 * 8 * 1.5, "the bend itself is cut finer"
    mitred = sawn(np.array([(0.2, 0, 0), (0.2, 0, 0.4), (0.2, 0.2, 0.75)]), 0.03, 0.03)
    assert len(made(mitred)[1]) == 2 * (3 * 12 + 2 * 4)


def test_a_runner_does_not_bulge_through_the_floor():
    y = np.linspace(-0.4, 0.4, 6)
    runner = rod(xyz(0.2, y, 0.4 * y**2), 0.01, X)
    runner = replace(runner, points=runner.points - runner.points[..., 2].min() * Z)
    assert made(runner)[1][:, 2].min() == pytest.approx(0, abs=1e-9)


def test_planes_that_never_bend_are_dropped():
    assert len(made(sawn(line((0.2, 0, 0), (0.2, 0, 0.4), 8), 0.03, 0.03))[1]) == 2 * 2 * 16


def test_a_soft_member_is_shaded_as_one():
    own, _ = made(board(0.4, 0.4, soft=True, cells=(4, 4)))
    assert not own.meshes[0].sharp.any()
    assert not own.meshes[1].sharp.any()


@pytest.mark.parametrize(
    ("member", "axis"),
    [
        (sawn(line((0.2, 0, 0), (0.2, 0, 0.4)), 0.03, 0.03), 2),
        (rod(line((0.2, 0, 0.1), (0.2, 0.4, 0.1)), 0.01), 1),
        (board(0.5, 0.1, cells=(4, 4), corners=200), 0),
        (board(0.1, 0.5, cells=(4, 4), corners=200), 1),
    ],
)
def test_end_grain_is_on_the_faces_that_cut_across_a_members_length(member, axis):
    own, points = made(member)
    for mesh in own.meshes:
        areas = area_normals(points[mesh.template_indices], mesh.quads)
        assert np.abs(areas[mesh.end_grain, axis]).sum() > 0.7 * np.abs(areas[:, axis]).sum()
        assert np.abs(areas[mesh.end_grain, axis]).sum() > 0.8 * length(areas[mesh.end_grain]).sum()


def test_lower_levels_lack_small_members_and_share_the_layout_for_baking(tmp_path):
    path = bent([(0.2, 0, 0), (0.2, 0, 0.9), (0.2, 0.9, 0.9), (0.2, 0.9, 0)], 0.1)
    nail = replace(rod(line((0.2, 0, 0.3), (0.215, 0, 0.3)), 0.004, Z), levels=2)
    frame, points = made(nail, rod(path, 0.012))
    nails, _ = made(replace(nail, levels=1))
    save_template([frame, nails], tmp_path / "template.npz")
    with (tmp_path / "template.npz").open("rb") as file:
        parts = load_template({"frame": "frame", "nails": "hardware"}, file)
    for each in parts:
        check_part(each)
    layouts = [Layout(parts, detail) for detail in DETAILS]
    assert [len(np.unique(each.members)) for each in layouts] == [6, 4, 2]
    low = layouts[-1]
    assert "open or inside out" not in faults(points[low.template_indices], low.quads)

    def corners(layout):
        own = layout.uv_vertices
        columns = layout.vertex_parts[own], layout.template_indices[own], layout.bake_uvs
        return set(map(tuple, np.column_stack(columns).tolist()))

    assert corners(layouts[0]) > corners(layouts[1]) > corners(low)
    assert uv_overlap(low.bake_uvs[low.uv_quads], 256) == 0


def test_a_page_of_a_template_is_unpacked_only_for_its_own_parts(tmp_path):
    kinds = [made(rod(line((0.2, 0, 0), (0.2, 0, 0.9)), radius))[0] for radius in (0.004, 0.05)]
    parts = [replace(kinds[index % 3 > 0], name=str(index)) for index in range(2 * PAGE + 1)]
    save_template(parts, path := tmp_path / "template.npz")
    with np.load(path) as file:
        np.savez(content := io.BytesIO(), **{name: file[name] for name in file if name != "1/uvs"})
    roles = {each.name: each.role for each in parts}
    loaded = CheckedParts(path, load_template(roles, io.BytesIO(content.getvalue())))
    for each in (*parts[:PAGE], parts[-1]):
        theirs = pickle.loads(pickle.dumps(loaded[each.name]))
        np.testing.assert_array_equal(theirs.meshes[0].quads, each.meshes[0].quads)
    with pytest.raises(ShapewrightError, match=r"template\.npz cannot be read"):
        loaded[str(PAGE)]
