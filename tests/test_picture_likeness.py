"""What brings a fit closer to its picture than the reader and the model alone."""

import numpy as np
import pytest
from photos import iou
from scipy import ndimage, spatial

import shapewright as sw
from shapewright.geometry.faces import halves
from shapewright.geometry.raster import nearest_faces
from shapewright.inference.registration.soundness import Assembly
from shapewright.pictures import camera
from shapewright.pictures.colouring import shown_parts
from shapewright.pictures.following import following
from shapewright.pictures.frames import FILLED
from shapewright.pictures.freedoms import Freedoms
from shapewright.pictures.matting import matted
from shapewright.pictures.patchwork import Patchwork
from shapewright.pictures.target import SIDE, Target
from shapewright.steps import run_to_end


@pytest.fixture(scope="module")
def chair():
    return next(sw.sample(1, style="upholstered_dining", seed=1, device="cpu"))


def view_of(positions):
    return camera.framing(positions, [0.6, 0.3, 0.3, 0], np.full(2, SIDE / 2), FILLED * SIDE)


def mask_of(shape, positions, view):
    return nearest_faces(camera.project(positions, view), halves(shape.quads), (SIDE, SIDE))[0] >= 0


def target_of(mask):
    return Target(mask.astype("f4"), np.ones(mask.shape, "f4"), np.empty((0, *mask.shape)))


def test_gaps_that_a_blurred_mask_has_closed_open_where_the_ground_shows():
    mask = np.zeros((120, 120), bool)
    mask[20:100, 20:100] = True
    mask[35:85, 35:86:10] = mask[35:85, 36:87:10] = False
    cover = ndimage.gaussian_filter(mask.astype("f4"), 2)
    colours = np.where(mask[..., None], (0.5, 0.3, 0.1), (0.8, 0.8, 0.9))
    assert (cover[35:85, 35:85] > 0.5).all()
    assert ((matted(cover, colours, np.ones_like(cover)) > 0.5) == mask).all()


def test_a_highlight_that_the_reader_is_sure_of_stays_in_the_mask():
    cover, colours = np.zeros((120, 120), "f4"), np.ones((120, 120, 3))
    cover[20:100, 20:100], colours[20:100, 20:100], colours[50:54, 50:54] = 1, 0.2, 1
    assert ((matted(cover, colours, np.ones_like(cover)) > 0.5) == cover).all()


def test_roles_explain_the_colours_only_where_those_change_with_them(chair):
    points = camera.project(chair.positions, view_of(chair.positions))
    parts = shown_parts(chair.layout, points, (SIDE, SIDE))
    is_fabric = np.array([part.role == "upholstery" for part in chair.layout.parts])[parts]
    by_role, by_stripe = (
        Patchwork(target_of(parts >= 0), np.where(is_red[..., None], (0.8, 0.1, 0.1), 0.2))
        for is_red in (is_fabric, np.indices(parts.shape)[0] % 8 < 4)
    )
    assert by_role.unexplained(chair.layout, points) < -1
    assert by_stripe.unexplained(chair.layout, points) == pytest.approx(0, abs=0.05)


def test_the_freedoms_jacobian_is_its_finite_difference(chair):
    freedoms, random = Freedoms(chair.layout, chair.positions), np.random.default_rng(0)
    ends, weights = chair.layout.edges[::50], random.normal(size=len(freedoms.precision()))
    directions = random.normal(size=(len(ends), 3))
    moves = (freedoms.moved(weights) - chair.positions)[ends].mean(1)
    expected = (moves * directions).sum(1)
    np.testing.assert_allclose(freedoms.jacobian(ends, directions) @ weights, expected, atol=1e-5)


def test_a_chair_follows_a_tapered_back_on_both_sides_and_stays_sound(model, chair):
    tapered, heights = chair.positions.copy(), chair.positions[:, 2]
    tapered[:, 0] *= 1 - 0.5 * (heights - 0.5).clip(0)
    mask = mask_of(chair, tapered, view := view_of(tapered))
    scale = SIDE / (target := target_of(mask)).frame.side
    framed = camera.enlarged(view, scale, -scale * target.frame.corner)
    moved = run_to_end(following(model, chair, [target], [framed])).positions
    before, after = (iou(mask_of(chair, each, view), mask) for each in (chair.positions, moved))
    assert 1 - after < (1 - before) / 2
    assert np.abs(moved - tapered).mean() < np.abs(chair.positions - tapered).mean()
    assert spatial.KDTree(moved).query(moved * [-1, 1, 1])[0].max() < 0.001
    assert Assembly(chair.layout, moved).is_sound
