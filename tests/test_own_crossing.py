"""Which of a user's parts are put together."""

import numpy as np
import pytest
import trimesh
from test_own_meshes import part_of, source_of

from shapewright_training.own.crossing.exemplars import exemplar
from shapewright_training.own.crossing.library import Library
from shapewright_training.own.crossing.likeness import traits, unlikeness
from shapewright_training.own.crossing.styles import styles
from shapewright_training.own.labelled import digest

LABELS = ["seat", "base"]


def stool(thickness, tenon):
    """Its legs run that far into its seat."""
    seat = trimesh.creation.box(bounds=[[-0.2, -0.2, 0.4], [0.2, 0.2, 0.4 + thickness]])
    legs = [
        trimesh.creation.box(bounds=[[x, y, 0], [x + 0.05, y + 0.05, 0.4 + tenon]])
        for x in (-0.18, 0.13)
        for y in (-0.18, 0.13)
    ]
    return {"seat": part_of(seat), "base": part_of(trimesh.util.concatenate(legs))}


def test_legs_are_not_put_under_a_seat_that_they_would_show_through():
    stools = [stool(0.02, 0.01), stool(0.025, 0.012), stool(0.07, 0.05)]
    library = Library([exemplar(np.eye(3), True, source_of(s)) for s in stools], LABELS, True)
    alike = traits([digest(each, 2048, 0) for each in stools], LABELS)
    thin, _, thick = (set(s["odds"]["base"]) for s in styles(library, alike, np.ones(3), []))
    assert thin == {"type1", "type2"}
    assert thick == {"type1", "type2", "type3"}


@pytest.mark.parametrize("sides", [4, 6, 8, 32])
def test_a_part_is_most_like_one_with_as_many_sides(sides):
    def prism(count, height):
        return digest({"": part_of(trimesh.creation.cylinder(0.1, height, count))}, 2048, 0)

    others = {count: prism(count, 0.36 if count == sides else 0.3) for count in (4, 6, 8, 32)}
    every = traits([prism(sides, 0.3), *others.values()], [""])
    assert list(others)[unlikeness(every[:1], every[1:]).argmin()] == sides
