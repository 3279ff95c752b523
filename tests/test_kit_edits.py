"""Edits that a kit's one latent space allows, in Python."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from joinery import faults

import shapewright as sw
from shapewright.editing.applying import as_saved
from shapewright.editing.binding import Binding
from shapewright.editing.latent_editing import main_directions
from shapewright.inference.sampling import Request, Sampler
from shapewright.model.toggles import offered, toggled
from shapewright.shapes.shape import build_shapes

LEGS = {"front_legs", "rear_legs", "stretchers"}


def chair(style="slat_back", *wishes, seed=1, **options):
    return next(sw.sample(style=style, with_parts=wishes, seed=seed, invention=0, **options))


def parts(shape):
    spans = map(shape.layout.vertex_range, range(len(shape.parts)))
    return {n: shape.positions[s] for n, s in zip(shape.arrangement.parts, spans, strict=True)}


def part(shape, label):
    return shape.positions[shape.layout.vertex_range(shape.parts.index(label))]


def apart(one, other):
    """The root mean square distance between their vertices."""
    return np.sqrt(((one.positions - other.positions) ** 2).sum(1).mean())


def decoded(model, arrangement, latents):
    return next(build_shapes(model, "vae", [arrangement], latents[None], ["oak_linen"], "high"))


def latents_of(model, shape):
    """As it was drawn, but for those that move none of its parts: no mesh can tell them."""
    drawn = Sampler(model, Request(1, style=shape.arrangement.style)).latents(0, shape.arrangement)
    directions, motions = main_directions(model, shape.arrangement)
    seen = directions[:, motions > 0.0003]
    return seen @ (drawn @ seen)


def test_a_menu_has_every_option_that_fits_with_the_styles_own_first(model):
    about, current = model.description, chair("windsor", "back=bow_7").arrangement
    kit, own = about.assortment.kit, about.styles["windsor"].groups
    for group in ("base", "legs", "arms"):
        held = {g: own[g] for g in ("back", "seat", "height", "width")}
        fitting = {o for o in kit.groups[group] if kit.allows(held | {group: [o]})}
        menu = offered(about, current, group)
        assert set(menu) == fitting > set(own[group])
        assert menu[: len(own[group])] == list(own[group])


@pytest.mark.parametrize(
    ("style", "had", "toggle"),
    [
        ("windsor", "base=legs", "base=five_star"),
        ("slat_back", "seat=board", "seat=round"),
        ("shell", "base=tube_legs", "base=rockers"),
        ("club", "base=legs", "base=sled"),
        ("slat_back", "seat=board", "height=bar"),
    ],
)
def test_a_toggle_gives_the_same_design_in_the_new_parts(model, style, had, toggle):
    changed = sw.toggle_part(shape := chair(style, had), toggle)
    assert changed.arrangement.option("back") == shape.arrangement.option("back")
    assert faults(changed.positions, changed.quads) == []
    expected = parts(decoded(model, changed.arrangement, latents_of(model, shape)))
    staying = parts(shape).keys() & expected.keys()
    assert staying
    for name in staying:
        assert np.abs(parts(changed)[name] - expected[name]).max() < 0.012, name


def test_a_part_moves_only_if_its_form_depends_on_the_new_ones():
    shape = chair("slat_back", "seat=board", "arms=none", "stretchers=none")
    for toggle in ("arms=flat", "stretchers=h", "cushion=pad"):
        after = parts(sw.toggle_part(shape, toggle))
        for name in after.keys() & parts(shape).keys():
            np.testing.assert_array_equal(after[name], parts(shape)[name], f"{toggle} {name}")
    rounded = sw.toggle_part(shape, "seat=round")
    assert np.abs(part(rounded, "front_legs") - part(shape, "front_legs")).max() > 0.02


def test_a_toggle_that_does_not_fit_says_what_it_needs():
    with pytest.raises(sw.ShapewrightError, match="arms=rolled: that needs back=upholstered"):
        sw.toggle_part(chair("windsor"), "arms=rolled")
    with pytest.raises(sw.ShapewrightError, match="base=five_star: that needs width=single"):
        sw.toggle_part(chair(seat_width=2.0), "base=five_star")


@pytest.mark.parametrize("cuts", [0, 1])
def test_dimensions_change_parts_only_if_the_present_ones_cannot_have_them(cuts):
    shape = chair(subdivide=cuts, detail="medium")
    wider = sw.set_dimensions(shape, seat_width=0.7, seat_height=0.55)
    assert wider.layout is shape.layout
    bench = sw.set_dimensions(wider, seat_width=2.2)
    stool = sw.set_dimensions(bench, seat_width=0.42, seat_height=0.78)
    for each, width, height in ((wider, 0.7, 0.55), (bench, 2.2, 0.55), (stool, 0.42, 0.78)):
        sizes = sw.measure(each)
        assert sizes["seat_width"] == pytest.approx(width, abs=0.001)
        assert sizes["seat_height"] == pytest.approx(height, abs=0.01 if each is bench else 0.001)
        assert sizes["seat_depth"] == pytest.approx(sw.measure(shape)["seat_depth"], abs=0.015)
        assert faults(each.positions, each.quads) == []
    assert [each.arrangement.option("width") for each in (bench, stool)] == ["triple", "single"]
    with pytest.raises(sw.ShapewrightError, match="which is locked"):
        sw.set_dimensions(shape, seat_width=2.2, locked="back")


@pytest.mark.parametrize("size", [{"seat_width": 2.4}, {"seat_width": 0.8}, {"seat_height": 0.8}])
def test_a_stretched_chair_is_inferred_exactly_and_keeps_its_size_when_rerolled(model, size):
    for style in ("slat_back", "windsor"):
        shape = chair(style, **size)
        inferred = Binding(as_saved(model, shape, shape.positions), "vae").surface
        assert np.abs(inferred - shape.positions).max() < 0.002
        for other in (sw.reroll(shape, 2), *sw.more_like_this(shape, 2)):
            assert {n: sw.measure(other)[n] for n in size} == pytest.approx(size, abs=0.005)
            assert apart(other, shape) > 0.005
            assert faults(other.positions, other.quads) == []


@pytest.mark.parametrize(("style", "other"), [("slat_back", "club"), ("office_task", "windsor")])
def test_a_blend_is_a_straight_line_between_any_two_styles(model, style, other):
    ours, theirs = chair(style), chair(other)
    ends = [latents_of(model, ours), model.priors.restyled(latents_of(model, theirs), other, style)]
    for share in (0.5, 1):
        between = sw.blend(ours, theirs, share)
        expected = decoded(model, ours.arrangement, (1 - share) * ends[0] + share * ends[1])
        assert apart(between, expected) < 0.3 * apart(ours, expected)
        assert faults(between.positions, between.quads) == []
        inferred = Binding(as_saved(model, between, between.positions), "vae").surface
        assert np.abs(inferred - between.positions).max() < 0.004


@pytest.mark.parametrize("size", [{}, {"seat_width": 2.0}], ids=str)
def test_a_blend_takes_the_others_parts_along_the_way(size):
    ours, theirs = chair("office_task"), chair("windsor", **size)
    way = [sw.blend(ours, theirs, share, parts=True) for share in (0, 0.25, 0.5, 0.75, 1)]
    shared = [len(s.arrangement.options.items() & theirs.arrangement.options.items()) for s in way]
    assert shared == sorted(shared)
    assert len(set(shared)) > 2
    assert apart(way[0], ours) < 1e-4
    assert way[-1].arrangement.signature == theirs.arrangement.signature
    assert apart(way[-1], theirs) < 0.005
    assert [faults(each.positions, each.quads) for each in way] == [[]] * 5
    assert sw.measure(sw.blend(ours, theirs, 1))["seat_width"] < 0.85


def leg(shape):
    """A front leg's thickness at the floor, and how far it leans outwards."""
    points = part(shape, "front_legs")
    points = points[points[:, 0] > 0]
    low, high = points[points[:, 2] < 0.01], points[points[:, 2] > points[:, 2].max() - 0.01]
    return np.array([np.ptp(low[:, 0]), low[:, 0].mean() - high[:, 0].mean()])


def test_legs_are_taken_in_their_form_and_the_rest_stays():
    ours, donor = chair("block", "arms=none", "seat=board"), chair("danish", "legs=round")
    taken, toggled = sw.take_part(ours, donor, "legs"), sw.toggle_part(ours, "legs=round")
    for group in ("base", "legs", "stretchers"):
        assert taken.arrangement.option(group) == donor.arrangement.option(group)
    assert (np.abs(leg(taken) - leg(donor)) < 0.4 * np.abs(leg(toggled) - leg(donor))).all()
    for name in ("seat_height", "seat_width", "seat_depth"):
        assert sw.measure(taken)[name] == pytest.approx(sw.measure(ours)[name], abs=0.004)
    assert faults(taken.positions, taken.quads) == []


def test_a_back_is_taken_with_its_height_and_a_base_with_its_castors():
    ours, donor = chair(height=0.82), chair("ladder_back", height=1.08)
    taken = sw.take_part(ours, donor, "back")
    assert taken.arrangement.option("back") == donor.arrangement.option("back")
    sizes = [sw.measure(each) for each in (taken, donor)]
    rises = [each["height"] - each["seat_height"] for each in sizes]
    assert rises[0] == pytest.approx(rises[1], abs=0.03)
    np.testing.assert_allclose(part(taken, "front_legs"), part(ours, "front_legs"), atol=0.002)
    swivel = sw.take_part(taken, chair("office_task", "base=five_star"), "base")
    assert "castors" in swivel.parts
    assert not LEGS & set(swivel.parts)
    assert faults(swivel.positions, swivel.quads) == []


def test_a_part_that_cannot_be_taken_is_refused():
    ours, club = chair("windsor"), chair("club", "arms=rolled")
    for other, name, locked, message in (
        (club, "arms", (), "that needs back=upholstered"),
        (club, "sails", (), "No part 'sails'"),
        (chair(), "back", "back", "which is locked"),
        (next(sw.sample(model="table")), "legs", (), "same model"),
    ):
        with pytest.raises(sw.ShapewrightError, match=message):
            sw.take_part(ours, other, name, locked=locked)


@pytest.mark.parametrize("style", ["slat_back", "club", "shell"])
def test_more_like_this_gives_chairs_that_can_be_told_apart(style):
    others = sw.more_like_this(shape := chair(style))
    assert min(apart(*pair) for pair in combinations([shape, *others], 2)) > 0.02
    assert [faults(each.positions, each.quads) for each in others] == [[]] * 8
    np.testing.assert_array_equal(sw.more_like_this(shape, 2)[1].positions, others[1].positions)
    varied = sw.more_like_this(shape, 3, parts=True, locked="seat")
    assert len({each.arrangement.signature for each in (shape, *varied)}) == 4
    for each in varied:
        np.testing.assert_array_equal(part(each, "seat"), part(shape, "seat"))


@pytest.mark.parametrize(("group", "option"), [("drawers", "none"), ("base", "trestle")])
def test_a_chair_refuses_to_follow_a_tables_toggle(model, group, option):
    with pytest.raises(sw.ShapewrightError, match=group):
        toggled(model.description, chair().arrangement, group, option)


@pytest.mark.parametrize("locked", [False, True])
def test_sliders_pushed_again_and_again_stop_short_of_a_wreck(locked):
    random = np.random.default_rng(0)
    for shape in sw.sample(20, seed=77, detail="low"):
        amounts, held = random.choice([-3, 3], 6), shape.parts[-1:] * locked
        pushed = [shape]
        for _ in range(3):
            pushed.append(sw.explore(pushed[-1], amounts, locked=held))
        assert locked or abs(pushed[1].positions - shape.positions).max() > 0.02
        assert max(np.ptp(each.positions, axis=0).max() for each in pushed) < 2.5


@pytest.mark.parametrize(("old", "new"), [("legs", "plinth"), ("plinth", "legs")])
def test_a_new_base_stands_on_the_floor_under_a_seat_that_was_bent_by_hand(old, new):
    shape = chair("club", f"base={old}")
    x, y, z = (bent := shape.positions.copy()).T
    z += 0.02 * (np.cos(20 * x) + np.cos(20 * y) + np.sin(9 * x)) * (z > 0.01)
    other = sw.toggle_part(replace(shape, positions=bent), f"base={new}")
    lowest = other.positions[:, 2] < other.positions[:, 2].min() + 0.01
    assert abs(other.positions[lowest, 2].min()) < 0.001
    assert np.ptp(other.positions[lowest, :2], axis=0).min() > 0.3


def test_latents_that_the_first_search_misses_are_found_by_the_second(model):
    *_, ours, theirs = sw.sample(24, seed=8, detail="low", invention=0.6)
    taken = sw.take_part(ours, theirs, "legs")
    fitted = Binding(as_saved(model, taken, taken.positions), "vae").surface
    assert apart(taken, replace(taken, positions=fitted)) < 0.001
