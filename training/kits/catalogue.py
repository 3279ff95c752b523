"""A class of furniture: its kit, its presets, and how its designs are drawn."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from shapewright.arrays import Floats
from shapewright.model.description import NONE, Dimension
from shapewright.model.finishes import Finish
from shapewright.model.kit import Condition, Kit, Options

from ..corpus.family import TRAIT_CORRELATION, TRAITS, Built, Ranges
from .declaring import Workshop

Odds: TypeAlias = Mapping[str, Mapping[str, float]]  # group, option, relative frequency
ANY: Condition = {}
FURTHEST = 2.8  # deviations


@dataclass(frozen=True)
class Preset:
    """A style: where in the kit its designs lie. A group that it omits has its first option."""

    name: str
    title: str
    share: float  # how often it is sampled, against the others
    ranges: Ranges  # those that differ from the catalogue's
    odds: Odds
    finishes: tuple[str, ...]


def preset(
    usual: Ranges,
    name: str,
    title: str,
    share: float,
    finishes: tuple[str, ...],
    ranges: Ranges,
    **groups: str,
) -> Preset:
    """A measurement keeps its `usual` trait. Each group's options are given as `name:frequency`,
    or as `name` for a frequency of 1."""
    words = {
        group: [word.partition(":") for word in text.split()] for group, text in groups.items()
    }
    odds = {group: {option: float(n or 1) for option, _, n in own} for group, own in words.items()}
    with_traits = {key: (*own[:2], *usual[key][2:]) for key, own in ranges.items()}
    return Preset(name, title, share, with_traits, odds, finishes)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Span:
    """How far a dimension can be stretched while a group has an option, and by which measurement.

    The bounds are the dimension's, as users measure it. The measurement is within 0.05 m of it.
    """

    dimension: str
    group: str
    option: str
    measurement: str
    low: float
    high: float


@dataclass(frozen=True)
class Design:
    preset: Preset
    options: Options
    measurements: Floats  # in the order of the catalogue's ranges


@dataclass(frozen=True)
class KitCatalogue:
    name: str
    workshop: Workshop[Any]
    piece: Callable[[Mapping[str, float], Options], Any]  # what the workshop's parts are built on
    ranges: Ranges  # every measurement; each range spans two deviations either way
    presets: tuple[Preset, ...]
    spans: tuple[Span, ...]
    kinds: tuple[str, ...]  # what a listing of real meshes may call this class
    finishes: Mapping[str, Finish]
    dimensions: tuple[Dimension, ...]

    @property
    def kit(self) -> Kit:
        return self.workshop.kit

    def build(
        self, measurements: Floats, options: Options, only: Collection[str] = ()
    ) -> dict[str, Built]:
        named = dict(zip(self.ranges, measurements.tolist(), strict=True))
        return self.workshop.build(self.piece(named, options), options, only)

    def odds(self, preset: Preset) -> Odds:
        return {g: preset.odds.get(g, {own[0]: 1.0}) for g, own in self.kit.groups.items()}

    def measurements(
        self, preset: Preset, random: np.random.Generator, spread: float = 1
    ) -> Floats:
        traits = dict(zip(TRAITS, random.standard_normal(len(TRAITS)), strict=True))
        values = []
        for low, high, *trait in {**self.ranges, **preset.ranges}.values():
            score = random.standard_normal()
            if trait:
                score *= np.sqrt(1 - TRAIT_CORRELATION**2)
                score += TRAIT_CORRELATION * traits[trait[0]]
            values.append(
                (low + high) / 2 + spread * np.clip(score, -FURTHEST, FURTHEST) * (high - low) / 4
            )
        return np.array(values)

    def options(
        self,
        preset: Preset,
        random: np.random.Generator,
        crossing: float = 0,
        wishes: Condition = ANY,
    ) -> Options:
        """By the preset's odds, but for a `crossing` share of the groups, which take any option."""
        odds = self.odds(preset)

        def preference(group: str, options: Sequence[str]) -> list[str]:
            weights = np.array([odds[group].get(o, 1e-9 * (1 + 9 * (o == NONE))) for o in options])
            if random.random() < crossing:
                weights[:] = 1
            order = np.argsort(random.exponential(size=len(options)) / weights)
            return [options[i] for i in order.tolist()]

        return next(self.kit.choices(wishes, preference))

    def textbook(self, preset: Preset, random: np.random.Generator) -> Design:
        """A design as the preset has it."""
        return Design(preset, self.options(preset, random), self.measurements(preset, random))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.ranges)}

    def _any(self, presets: Sequence[Preset], random: np.random.Generator) -> Preset:
        return presets[int(random.integers(len(presets)))]

    def varied(self, random: np.random.Generator, wishes: Condition = ANY) -> Design:
        """A design from anywhere that sampling and editing can reach: a preset's, crossed with
        other parts, stretched, blended with another's, or with some of another's measurements."""
        preset = self._any(self.presets, random)
        options = self.options(preset, random, random.choice([0, 0.15, 0.5, 1]), wishes)
        own, other = (
            self.measurements(each, random, random.choice([1, 1, 1.5]))
            for each in (preset, self._any(self.presets, random))
        )
        share = (0, 0, random.random(), random.random(len(own)) < 0.3)[random.integers(4)]
        own += share * (other - own)
        for span in self.spans:
            if options[span.group] == span.option and random.random() < 0.25:
                own[self._columns[span.measurement]] = random.uniform(
                    span.low - 0.05, span.high + 0.05
                )
        return Design(preset, options, own)
