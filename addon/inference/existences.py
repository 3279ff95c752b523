"""Which style and which parts each shape of a seed has: the paper's existences e."""

from __future__ import annotations

import math
from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain
from typing import Generic, TypeVar

import numpy as np

from ..errors import ShapewrightError
from ..model.assortment import Assortment
from ..model.description import Arrangement, Description, Style
from ..model.kit import Condition
from ..model.model import Model
from ..model.toggles import spelt
from . import stretching
from .dimensions import Values, measured_parts
from .ranges import able
from .request import Request

T = TypeVar("T")
# Steps of an irrational size spread any run of indices evenly, so neighbours differ in kind.
GOLDEN = (math.sqrt(5) - 1) / 2
FLATTENING = 0.5  # the power of the overall odds by which a crossed group is drawn
# Those odds are multiplied by (affinity / APT) ** (STRICTNESS * (1 - Invention)).
APT, STRICTNESS = 0.39, 12
FOREIGN = 0.05  # the affinity of an option for which a style lists none
# A style's share is multiplied by these for each wish that its own options do not meet, so that it
# is only drawn if no style's do: in a group that defines it, and in any other.
REDEFINED, CROSSED = 1e-18, 1e-9
REFITTED = 0.3  # and by this for each group that has to leave its own options for a size
TRIES = 20  # at an arrangement that has the parts which the dimensions measure


class _Wheel(Generic[T]):
    def __init__(self, items: Sequence[T], weights: Sequence[float], phase: float) -> None:
        mass = np.cumsum(weights)
        self._items, self._cumulative, self._phase = items, (mass / mass[-1]).tolist(), phase

    def __call__(self, index: int) -> T:
        return self._items[bisect_left(self._cumulative, (self._phase + GOLDEN * index) % 1)]


def _unbuildable(kind: str, terms: Sequence[str], needed: Condition) -> ShapewrightError:
    remedy = f": that needs {spelt(needed)}" if needed else ""
    return ShapewrightError(f"No {kind} can be built {' and '.join(terms)}{remedy}.")


def _styles(description: Description, request: Request) -> list[Style]:
    return [description.style(request.style)] if request.style else [*description.styles.values()]


def allowed_by(description: Description, request: Request) -> list[list[Arrangement]]:
    """The listed arrangements that meet the request, style by style."""
    styles, wishes = _styles(description, request), request.wishes(description).items()
    every = (
        [a for a in style.arrangements if all(a.option(group) in own for group, own in wishes)]
        for style in styles
    )
    if not (allowed := list(filter(None, every))):
        raise _unbuildable(request.style or description.name, request.terms, {})
    return allowed


class Listed:
    """For a model whose styles list their arrangements."""

    def __init__(
        self, model: Model, request: Request, values: Values, random: np.random.Generator
    ) -> None:
        allowed, styles = allowed_by(model.description, request), model.description.styles
        if values:
            kept = set(able(model, [each for own in allowed for each in own], values))
            allowed = list(filter(None, ([a for a in own if a in kept] for own in allowed)))
        every = [
            allowed[s][i]
            for s in random.permutation(len(allowed))
            for i in random.permutation(len(allowed[s]))
        ]
        weights = [styles[each.style].share * each.probability for each in every]
        self.arrangement = _Wheel(every, weights, random.random())

    def style(self, index: int) -> str:
        return self.arrangement(index).style


@dataclass(frozen=True)
class _Terms:
    """On which one style meets a request."""

    wishes: Condition
    held: Condition  # its guarded groups, which only Invention may cross
    example: Arrangement
    weight: float


class Drawn:
    """For a kit. Each group follows the style's odds, unless Invention crosses it."""

    def __init__(
        self,
        model: Model,
        assortment: Assortment,
        request: Request,
        values: Values,
        random: np.random.Generator,
    ) -> None:
        description, kit = model.description, assortment.kit
        self._assortment, self._request, self._values = assortment, request, values
        self._sizes = stretching.sizes_for(description, values)
        self._wishes = {
            group: [option for option in options if option in kit.groups[group]]
            for group, options in request.wishes(description).items()
        }
        every = [t for style in _styles(description, request) if (t := self._terms(style))]
        if not every:
            raise self._refusal(description)
        if values:
            kept = able(model, [terms.example for terms in every], values)
            every = [terms for terms in every if terms.example in kept]
        every = [every[i] for i in random.permutation(len(every))]
        self._wheel = _Wheel(every, [terms.weight for terms in every], random.random())
        self._chance = (request.invention or 0) ** 2  # that a group is crossed
        self._caution = 1 - (request.invention or 0)
        # What most defines a style always stays, so that its name, proportions and finish suit it.
        fixed = {*assortment.size_groups, *kit.defining[: None if request.style else 1]}
        self._crossable = {group: group not in fixed for group in kit.groups}
        self._cumulative = lru_cache(maxsize=1 << 14)(self._cumulative_odds)

    def _sized_wishes(self) -> dict[str, Sequence[str]]:
        """Where a size is asked for as an option too, the dimension's own check refuses it."""
        wishes: dict[str, Sequence[str]] = dict(self._wishes)
        for group, options in self._sizes.items():
            wishes[group] = [o for o in wishes.get(group, options) if o in options] or wishes[group]
        return wishes

    def _held(self, style: str) -> dict[str, Sequence[str]]:
        return self._assortment.held(style, {*self._wishes, *self._sizes})

    def _refusal(self, description: Description) -> ShapewrightError:
        kit, style, wishes = self._assortment.kit, self._request.style, self._sized_wishes()
        terms = self._request.terms + [
            f"with {t}" for t in stretching.worded(description, self._values)
        ]
        if kit.allows(wishes):
            needed = kit.obstacles(wishes, self._held(style or next(iter(description.styles))))
        else:  # the wishes are at odds with each other
            needed = kit.obstacles({}, wishes) if all(wishes.values()) else {}
        return _unbuildable(style or description.name, terms, needed)

    def _is_measurable(self, arrangement: Arrangement) -> bool:
        return all(measured_parts(dimension, arrangement) for dimension in self._values)

    def _terms(self, style: Style) -> _Terms | None:
        assortment, own = self._assortment, self._assortment.own[style.name]
        kit, held, wishes = assortment.kit, self._held(style.name), self._sized_wishes()
        if not kit.allows(held | wishes):
            return None
        weight = style.share
        for group, options in wishes.items():
            ours = [option for option in options if option in own[group]]
            if ours and kit.allows(held | wishes | {group: ours}):
                wishes[group] = ours
                weight *= sum(map(own[group].__getitem__, ours))
            elif group in self._wishes and group not in assortment.size_groups:
                weight *= REDEFINED if group in kit.defining else CROSSED
        example = self._example(style.name, held | wishes)
        if any(group in wishes for group in assortment.size_groups):
            weight *= REFITTED ** sum(o not in own[g] for g, o in example.options.items())
        wishes |= {group: held.pop(group) for group in assortment.size_groups if group in held}
        return _Terms(wishes, held, example, weight)

    def _example(self, style: str, wishes: Condition) -> Arrangement:
        """The likeliest that has the parts which the dimensions measure, if one of its own has."""
        assortment = self._assortment
        others = (
            {group: [option]}
            for group, own in assortment.own[style].items()
            for option in own
            if option in wishes.get(group, own)
        )
        changes = chain[Condition]([{}], others)
        found = filter(None, (assortment.likeliest(style, {**wishes, **c}) for c in changes))
        first = next(found)
        return (
            first if self._is_measurable(first) else next(filter(self._is_measurable, found), first)
        )

    def _crossing_odds(self, style: str, group: str, options: Sequence[str]) -> list[float]:
        """Where nothing else suits the style, its own options are what is left."""
        assortment, caution = self._assortment, self._caution
        overall = [assortment.odds[group][option] ** FLATTENING for option in options]
        if style not in assortment.affinities:
            return overall
        own, affinities = assortment.own[style][group], assortment.affinities[style].get(group, {})
        return [
            odds * (max(affinities.get(option, 0), FOREIGN) / APT) ** (STRICTNESS * caution)
            + caution * own.get(option, 0)
            for option, odds in zip(options, overall, strict=True)
        ]

    def _cumulative_odds(
        self, style: str, group: str, options: Sequence[str], is_crossed: bool
    ) -> list[float]:
        if is_crossed:
            return [*accumulate(self._crossing_odds(style, group, options))]
        return [*accumulate(self._assortment.weights(style, group, options))]

    def _draw(self, terms: _Terms, random: np.random.Generator) -> Arrangement:
        assortment, style, groups = self._assortment, terms.example.style, self._crossable
        tosses, quantiles = random.random((2, len(groups))).tolist()
        chance, cumulative, borrowed = self._chance, self._cumulative, list[str]()
        crossed = [g for g, toss in zip(groups, tosses, strict=True) if toss < chance and groups[g]]
        quantile, own = dict(zip(groups, quantiles, strict=True)), assortment.own[style]

        def preference(group: str, options: Sequence[str]) -> Iterator[str]:
            # A borrowed seat brings its arms, if it leaves no room for the style's usual ones.
            follows = bool(borrowed) and groups[group]
            follows = follows and max(own[group], key=own[group].__getitem__) not in options
            odds = cumulative(style, group, options, follows or group in crossed)
            first = options[bisect(odds, quantile[group] * odds[-1])]
            if group in crossed and first not in own[group] and style in assortment.affinities:
                borrowed.append(group)
            yield first
            yield from (o for o in assortment.ranked(style, group, options) if o != first)

        wishes = {g: own for g, own in terms.held.items() if g not in crossed} | dict(terms.wishes)
        return assortment.arrangement(style, next(assortment.kit.choices(wishes, preference)))

    def style(self, index: int) -> str:
        return self._wheel(index).example.style

    def arrangement(self, index: int) -> Arrangement:
        terms, random = self._wheel(index), np.random.default_rng([self._request.seed, 3, index])
        for _ in range(TRIES):
            if self._is_measurable(drawn := self._draw(terms, random)):
                return drawn
        return terms.example
