"""Draw a set of shapes from a class's families."""

from __future__ import annotations

import itertools
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shapewright.arrays import Floats, Ints
from shapewright.model.description import Arrangement, Dimension, Style
from shapewright.model.finishes import Finish
from shapewright.model.template import Part

from ..parallel import each
from ..shapes import ShapeSet, StyleShapes
from .family import Built, Design, Family
from .lattice import surface_points
from .templates import make_part

TEMPLATE_EXAMPLES = 12
TEMPLATE, TRAINING, HELD_OUT = range(3)  # separate random streams, so the sets share no shape


@dataclass(frozen=True)
class Catalogue:
    name: str
    families: tuple[Family, ...]
    kinds: tuple[str, ...]  # what a listing of real meshes may call this class
    finishes: Mapping[str, Finish]
    dimensions: tuple[Dimension, ...]


@dataclass(frozen=True)
class Variant:
    """One arrangement of a family, with choices that build it and the options that it then has."""

    choices: Mapping[str, str]
    options: Mapping[str, str]
    parts: tuple[str, ...]
    probability: float

    def arrangement(self, style: str) -> Arrangement:
        return Arrangement(style, self.options, self.parts, self.probability)


def build(
    family: Family, sizes: Mapping[str, float], options: Mapping[str, str]
) -> dict[str, Built]:
    return {built.name: built for built in family.build(Design(sizes, options))}


def _random(family: Family, stream: int) -> np.random.Generator:
    return np.random.default_rng([stream, zlib.crc32(family.name.encode())])


def variants(family: Family) -> list[Variant]:
    """Every distinct arrangement. Options that a design never asks for fall together."""
    sizes = family.draw_sizes(_random(family, TEMPLATE))
    found: dict[tuple[str, ...], Variant] = {}
    for choice in itertools.product(*(group.items() for group in family.options.values())):
        choices = dict(zip(family.options, (c[0] for c in choice), strict=True))
        design = Design(sizes, choices)
        parts = tuple(built.name for built in family.build(design))
        weight = float(np.prod([c[1] for c in choice]))
        earlier = found[parts].probability if parts in found else 0.0
        found[parts] = Variant(choices, design.taken, parts, earlier + weight)
    total = sum(variant.probability for variant in found.values())
    return [replace(v, probability=v.probability / total) for v in found.values()]


class Corpus:
    """A catalogue's template, and shapes in correspondence with it."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        found = each(variants, catalogue.families, "arrangements")
        self.variants = {f.name: kinds for f, kinds in zip(catalogue.families, found, strict=True)}
        examples: dict[str, list[Built]] = defaultdict(list)
        for family in catalogue.families:
            for built in self._examples(family):
                examples[built.name].append(built)
        self.parts: dict[str, Part] = {}
        self._keypoints: dict[str, Ints] = {}
        for name in sorted(examples):
            template = make_part(examples[name], refine=False)
            self.parts[name], self._keypoints[name] = template.part, template.stored

    def _examples(self, family: Family) -> Iterator[Built]:
        random = _random(family, TEMPLATE)
        needed = {name: TEMPLATE_EXAMPLES for v in self.variants[family.name] for name in v.parts}
        for variant in self.variants[family.name]:
            while any(needed[name] for name in variant.parts):
                for name, built in build(
                    family, family.draw_sizes(random), variant.choices
                ).items():
                    if needed[name]:
                        needed[name] -= 1
                        yield built

    def _points(self, built: Built) -> Floats:
        return surface_points(built)[self._keypoints[built.name]].astype(np.float32)

    def draw_one(
        self, family: Family, variant: Variant, random: np.random.Generator
    ) -> tuple[Arrangement, dict[str, Floats]]:
        built = build(family, family.draw_sizes(random), variant.choices)
        return variant.arrangement(family.name), {
            name: self._points(item) for name, item in built.items()
        }

    def draw_style(self, family: Family, count: int, stream: int) -> StyleShapes:
        """About `count` shapes, and every arrangement at least once."""
        repeats = [max(1, round(count * v.probability)) for v in self.variants[family.name]]
        return self.draw_variants(family, np.repeat(np.arange(len(repeats)), repeats), stream)

    def draw_variants(self, family: Family, chosen: Ints, stream: int) -> StyleShapes:
        """A shape for each of the `chosen` arrangements.

        Each design is also built in a second arrangement, rich in rare parts. Those show
        the factor analyser how alternatives relate, such as a shell with arms and one without,
        and give rare parts enough examples.
        """
        random, kinds = _random(family, stream), self.variants[family.name]
        rows: dict[str, list[int]] = defaultdict(list)
        points: dict[str, list[Floats]] = defaultdict(list)
        slots = tuple(sorted({name for variant in kinds for name in variant.parts}))
        exists = np.array([[slot in variant.parts for slot in slots] for variant in kinds])
        seen = exists[chosen].sum(0) + 1
        for row, index in enumerate(chosen):
            sizes = family.draw_sizes(random)
            extra = exists & ~exists[index]
            rarest = np.argmax(extra @ seen**-2.0 * random.uniform(0.5, 1, len(kinds)))
            seen += extra[rarest]
            built = build(family, sizes, kinds[rarest].choices)
            for name, item in (built | build(family, sizes, kinds[index].choices)).items():
                rows[name].append(row)
                points[name].append(self._points(item))
        # Rare arrangements are drawn more often than their due, so the categorical's maximum
        # likelihood estimate weighs each shape back, which gives the variant's own probability.
        arrangements = tuple(v.arrangement(family.name) for v in kinds)
        style = Style(family.name, family.title, family.share, slots, family.finishes, arrangements)
        return StyleShapes(
            style,
            chosen,
            {name: np.array(rows[name]) for name in slots},
            {name: np.array(points[name]) for name in slots},
        )

    def draw(self, count: int, stream: int) -> ShapeSet:
        draw = partial(self.draw_style, count=count, stream=stream)
        return ShapeSet(self.parts, each(draw, self.catalogue.families, "corpus"))
