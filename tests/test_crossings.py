"""Sampling a kit: Invention, wishes for parts, and sizes that no style has."""

import json
from collections import Counter

import numpy as np
import pytest
from joinery import faults, pieces

import shapewright as sw
from shapewright.cli import main
from shapewright.inference.sampling import Request, Sampler
from shapewright.model.decoder import DECODERS


def arrangements(model, count, **request):
    return list(map(Sampler(model, Request(**request)).arrangement, range(count)))


def crossed(model, arrangement):
    """The groups in which it has an option that no textbook example of its style has."""
    textbook = model.description.styles[arrangement.style].groups
    return [g for g, o in arrangement.options.items() if o not in [*textbook[g], "none"]]


def part(shape, label):
    return shape.positions[shape.layout.vertex_range(shape.parts.index(label))]


def foot(shape):
    """The width of a front leg, just above the floor."""
    points = part(shape, "front_legs")
    return np.ptp(points[(points[:, 0] > 0) & (points[:, 2] < 0.005), 0])


def test_invention_goes_from_textbook_examples_to_crossings(model):
    shares = []
    for invention in (0, None, 0.5, 1):
        drawn = arrangements(model, 1000, invention=invention)
        assert all(model.description.assortment.kit.fits(each.options) for each in drawn)
        shares.append(np.mean([bool(crossed(model, each)) for each in drawn]))
    assert shares[0] == 0
    assert 0.08 < shares[1] < 0.18
    assert shares[1] < shares[2] < shares[3]
    assert shares[3] > 0.85
    assert len({each.parts for each in drawn}) > 700


def test_at_the_usual_invention_a_style_borrows_what_suits_it(model):
    affinities = model.description.assortment.affinities

    def share_that_suits(invention, count):
        drawn = arrangements(model, count, invention=invention)
        borrowed = [(a.style, g, a.option(g)) for a in drawn for g in crossed(model, a)]
        return np.mean([affinities[style].get(g, {}).get(o, 0) > 0.25 for style, g, o in borrowed])

    assert share_that_suits(None, 3000) > 0.95
    assert share_that_suits(1, 300) < 0.5


@pytest.mark.parametrize(
    ("style", "group", "apt", "odd"),
    [
        ("easy_chair", "base", "steel_legs", "cantilever"),
        ("spindle_back", "base", "rockers", "stacking"),
        ("ladder_back", "arms", "padded", "t"),
    ],
)
def test_a_style_leaves_an_odd_part_alone_until_it_is_asked_for(model, style, group, apt, odd):
    drawn = Counter(a.option(group) for a in arrangements(model, 1500, style=style))
    assert drawn[apt] > 5
    assert drawn[odd] == 0
    asked = arrangements(model, 20, style=style, with_parts=(f"{group}={odd}",))
    assert {each.option(group) for each in asked} == {odd}


def test_a_borrowed_seat_brings_its_arms(model):
    drawn = arrangements(model, 6000, invention=0.4)
    tubs = [a for a in drawn if a.style == "easy_chair" and a.option("seat") == "tub"]
    assert np.mean([each.option("arms") == "wrapped" for each in tubs]) > 0.6


def test_at_no_invention_options_are_as_frequent_as_the_styles_odds_say(model):
    counts = Counter(a.signature for a in arrangements(model, 4000, style="tub", invention=0))
    for each in model.description.styles["tub"].arrangements:
        expected = 4000 * each.probability
        assert abs(counts.pop(each.signature, 0) - expected) < 4 * np.sqrt(expected) + 2
    assert not counts


def test_invention_never_draws_a_size_or_a_back_nor_a_named_styles_seat(model):
    for each in arrangements(model, 600, invention=1):
        assert each.option("width") == "single"
        assert not {"height", "back"} & set(crossed(model, each))
    windsors = arrangements(model, 200, invention=1, style="windsor")
    own = model.description.styles["windsor"].groups
    assert all(each.option(g) in own[g] for each in windsors for g in ("back", "seat"))
    assert len({each.option("base") for each in windsors}) > 8


def test_a_shape_is_the_same_whichever_others_are_drawn(model):
    forwards = arrangements(model, 50, seed=5, invention=0.7)
    backwards = map(Sampler(model, Request(5, invention=0.7)).arrangement, range(49, -1, -1))
    assert [each.signature for each in forwards] == [each.signature for each in backwards][::-1]


def test_a_windsor_goes_on_a_five_star_base_and_its_manifest_remakes_it(model, tmp_path):
    words = "generate --count 4 --format ply --style windsor --with base=five_star --out"
    assert main([*words.split(), str(tmp_path), "--invention", "0"]) == 0
    for entry in map(json.loads, (tmp_path / "manifest.jsonl").read_text().splitlines()):
        options, shape = entry["options"], sw.remake(entry)
        assert (options["legs"], options["stretchers"]) == ("none", "none")
        assert options["back"] in model.description.styles["windsor"].groups["back"]
        assert shape.arrangement.options == options
        assert entry["request"]["invention"] == 0
        assert "castors" in shape.parts
        assert faults(shape.positions, shape.quads) == []


def test_with_no_style_a_wish_goes_to_the_styles_that_have_it(model):
    styles = model.description.styles
    drawn = arrangements(model, 200, with_parts=("base=sled",))
    assert {a.style for a in drawn} == {n for n, s in styles.items() if "sled" in s.groups["base"]}
    drawn = arrangements(model, 50, with_parts=("base=sled", "back=bow_7"), invention=0)
    assert all("bow_7" in styles[each.style].groups["back"] for each in drawn)
    assert {each.option("base") for each in drawn} == {"sled"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "windsor", "with_parts": "arms=rolled"}, "needs back=upholstered, and seat="),
        ({"style": "deck", "seat_width": 2.0}, r"seat width of 2\.000 m: that needs back="),
        ({"with_parts": ["base=sled", "legs=turned"]}, "that needs legs=none"),
        ({"with_parts": "arms", "without_parts": "arms"}, "with arms and without arms.$"),
        ({"seat_width": 3.0}, r"It can be from 0\.\d+ m to 2\.4\d+ m"),
        ({"invention": 1.5}, "from 0 to 1"),
        ({"invention": float("nan")}, "from 0 to 1"),
        ({"invention": "much"}, "must be of type float"),
    ],
)
def test_a_refusal_says_what_would_have_to_change(options, message):
    with pytest.raises(sw.ShapewrightError, match=message):
        sw.sample(**options)


@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize(
    ("name", "value"), [("seat_height", 0.4), ("seat_height", 0.8), ("seat_width", 2.4)]
)
def test_a_stretched_chair_keeps_its_members_and_its_other_dimensions(name, value, decoder):
    options = {"style": "block", "decoder": decoder, "invention": 0, "seed": 2}
    options |= {"with_parts": ["legs=square", "back=three_slats"]}
    plain, stretched = (sw.sample(3, **options, **size) for size in ({}, {name: value}))
    for before, after in zip(plain, stretched, strict=True):
        was, now = sw.measure(before), sw.measure(after)
        assert now[name] == pytest.approx(value, abs=0.001)
        for other in {"seat_height", "seat_width", "seat_depth"} - {name}:
            assert now[other] == pytest.approx(was[other], abs=0.015), other
        assert foot(after) == pytest.approx(foot(before), abs=0.004)
        if value == 2.4:
            members = [len(pieces(each.quads, len(each.positions))) for each in (before, after)]
            assert members[1] > members[0] + 5
        if value == 0.8:
            assert after.arrangement.option("height") == "bar"


@pytest.mark.parametrize(
    "options",
    [
        {"seat_height": 0.75},
        {"seat_width": 1.2},
        {"seat_width": 2.4},
        {"model": "table", "height": 1.1},
        {"model": "table", "width": 3.0},
        {"model": "table", "width": 0.6, "depth": 0.6},
    ],
    ids=str,
)
def test_many_styles_are_sound_at_sizes_that_they_do_not_have(options):
    shapes = list(sw.sample(12, detail="medium", **options))
    assert len({shape.arrangement.style for shape in shapes}) > 3
    for shape in shapes:
        for name in options.keys() - {"model"}:
            assert sw.measure(shape)[name] == pytest.approx(options[name], abs=0.001)
        assert faults(shape.positions, shape.quads) == [], shape.arrangement.signature


def test_a_size_option_gives_a_size_of_its_span():
    for shape in sw.sample(6, with_parts="width=triple"):
        assert 1.35 < sw.measure(shape)["seat_width"] < 2.45
