"""Upholstery, cane and rush, as the shipped model decodes them."""

import numpy as np
import pytest
from joinery import faults, inside, pieces

import shapewright


def chair(style, *parts, without=()):
    (shape,) = shapewright.sample(
        1, style=style, seed=4, with_parts=parts, without_parts=without, invention=0, device="cpu"
    )
    return shape


def members(shape, label):
    """The faces of each of a part's members, the largest first."""
    own = shape.quads[shape.face_parts == shape.parts.index(label)]
    return sorted(pieces(own, len(shape.positions)), key=len, reverse=True)


def points(shape, faces):
    return shape.positions[np.unique(faces)]


@pytest.mark.parametrize(("tufting", "buttons"), [("buttons", 6), ("diamond", 14), ("channel", 0)])
def test_tufting_toggles_on_and_off_and_its_buttons_sit_in_the_cover(tufting, buttons):
    plain = chair("high_back", without=("tufting", "arms"))
    tufted = shapewright.toggle_part(plain, f"tufting={tufting}")
    assert faults(tufted.positions, tufted.quads) == []
    cover, *rest = members(tufted, "back")
    small = [own for own in rest if np.ptp(points(tufted, own), axis=0).max() < 0.03]
    assert len(small) == buttons
    for button in small:
        assert 0 < inside(points(tufted, button), tufted.positions, cover).mean() < 1
    again = shapewright.toggle_part(tufted, "tufting=none")
    assert np.abs(again.positions - plain.positions).max() < 0.004


def test_piping_lies_in_a_cushions_seams_all_round():
    shape = chair("club", "cushion=loose")
    cover, *cords = members(shape, "cushion")
    assert len(cords) == 2
    for cord in cords:
        apart = points(shape, cord)[:, None] - points(shape, cover)
        assert np.median(np.linalg.norm(apart, axis=2).min(1)) < 0.005
        assert np.ptp(points(shape, cord), axis=0)[:2].min() > 0.4


def test_a_rolled_arm_is_one_surface_that_overhangs_its_panel():
    shape = chair("club", "arms=rolled")
    arms = [own for own in members(shape, "arms") if np.ptp(points(shape, own)[:, 1]) > 0.3]
    assert len(arms) == 2
    x, _, z = np.abs(points(shape, arms[0])).T
    assert x[z > z.mean()].max() > x[z < z.min() + 0.05].max() + 0.025


def test_nails_are_metal_and_every_one_is_driven_in():
    shape = shapewright.toggle_part(chair("wingback", "arms=rolled", without=("nails",)), "nails")
    assert len(members(shape, "arm_nails")) > 80
    assert shape.layout.parts[shape.parts.index("nails")].role == "hardware"
    assert faults(shape.positions, shape.quads) == []


def test_a_dust_cover_is_what_is_seen_from_below():
    shape = chair("easy_chair")
    cover, seat = (points(shape, members(shape, label)[0]) for label in ("dust_cover", "seat"))
    assert 0 < seat[:, 2].min() - cover[:, 2].min() < 0.006


@pytest.mark.parametrize("weave", ["cane", "rush"])
def test_a_woven_seat_takes_the_place_of_a_board_at_its_height(weave):
    board = chair("slat_back", "seat=board", without=("cushion", "weave"))
    woven = shapewright.toggle_part(board, f"weave={weave}")
    assert woven.layout.parts[woven.parts.index("seat")].role == weave
    heights = [shapewright.measure(each)["seat_height"] for each in (board, woven)]
    assert heights[1] == pytest.approx(heights[0], abs=0.012)
    assert faults(woven.positions, woven.quads) == []


def test_the_median_chair_keeps_to_each_levels_triangles():
    high, medium, low = (
        np.median([2 * len(s.quads) for s in shapewright.sample(300, detail=detail, device="cpu")])
        for detail in ("high", "medium", "low")
    )
    assert high <= 12_000
    assert 0.25 < medium / high < 0.4
    assert low < 800
