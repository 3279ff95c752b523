"""A kit's rules, against trying every combination of options."""

import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewright.model.assortment import Assortment
from shapewright.model.kit import Assembly, Kit

GROUPS = {name: tuple("abcd"[:size]) for name, size in zip("pqrst", (2, 4, 3, 4, 2), strict=True)}


def condition(random, count):
    named = random.choice(list(GROUPS), count, replace=False).tolist()
    return {g: [o for o in GROUPS[g] if random.random() < 0.6] or [GROUPS[g][0]] for g in named}


def meets(options, wishes):
    return all(options[group] in own for group, own in wishes.items())


def drawn(seed):
    """A kit, and every combination that fits by the plain reading of its needs."""
    random, needs = np.random.default_rng(seed), []
    for _ in range(5):
        (asker, *needed) = condition(random, 3).items()
        needs.append((dict([asker]), dict(needed[: random.integers(1, 3)])))
    kit = Kit(GROUPS, needs, [(f"part{i % 3}", condition(random, 2)) for i in range(5)])
    every = (dict(zip(GROUPS, each, strict=True)) for each in product(*GROUPS.values()))
    return kit, [o for o in every if all(meets(o, b) or not meets(o, a) for a, b in needs)], random


@given(st.integers(0, 10**6))
def test_the_choices_are_all_that_fit_and_meet_the_wishes(seed):
    kit, fitting, random = drawn(seed)
    assert kit.count() == len(fitting)
    wishes = condition(random, 2)
    assert list(kit.choices(wishes)) == [each for each in fitting if meets(each, wishes)]
    for each in fitting:
        assert set(kit.parts(each)) == {name for name, when in kit.rules if meets(each, when)}


@given(st.integers(0, 10**6))
def test_giving_way_on_the_obstacles_meets_the_wishes(seed):
    kit, fitting, random = drawn(seed)
    (wish, *held) = condition(random, 4).items()
    wishes, held = dict([wish]), dict(held)
    if any(meets(each, wishes) for each in fitting):
        needed = kit.obstacles(wishes, held)
        assert bool(needed) != any(meets(each, wishes | held) for each in fitting)
        assert any(meets(each, wishes | held | needed) for each in fitting)


def test_a_styles_textbook_arrangements_follow_its_odds_among_what_fits():
    groups = {"base": ("legs", "star"), "legs": ("none", "round", "square", "turned")}
    needs = [({"base": ["star"]}, {"legs": ["none"]}), ({"legs": ["none"]}, {"base": ["star"]})]
    own = {"base": {"legs": 0.8, "star": 0.2}, "legs": {"round": 0.75, "square": 0.25}}
    odds = {group: dict.fromkeys(options, 0.25) for group, options in groups.items()}
    listed = Assortment(Kit(groups, needs, []), odds, {"desk": own}, [], {}).textbook("desk")
    assert {tuple(each.options.values()): each.probability for each in listed} == pytest.approx(
        {("legs", "round"): 0.6, ("legs", "square"): 0.2, ("star", "none"): 0.2}
    )


def test_a_kit_comes_back_from_json():
    plain = drawn(3)[0]
    kit = Kit(GROUPS, plain.needs, plain.rules, ["q"], {"top": Assembly(["q", "r"], [0])})
    again = Kit.from_json(json.loads(json.dumps(kit.to_json())))
    assert (again.defining, again.assemblies) == (kit.defining, kit.assemblies)
    assert [*map(again.parts, again.choices({}))] == [*map(kit.parts, kit.choices({}))]
