"""What a model of format 2 has in place of a list of arrangements: a kit, and its options' odds."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from .description import NONE, Arrangement, Style
from .kit import Condition, Kit, Options

Odds: TypeAlias = Mapping[str, Mapping[str, float]]  # group, option, probability
MOST_LISTED = 400  # of a style's textbook arrangements


@dataclass(frozen=True)
class Span:
    """While the size `group` has that `option`, the `dimension` can be stretched this far."""

    dimension: str
    group: str
    option: str
    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def nearest(self, value: float) -> float:
        return min(max(value, self.low), self.high)


class KitArrangement(Arrangement):
    """Its options decide its parts."""

    @property
    def signature(self) -> str:
        return " ".join([self.style, *(f"{g}={option}" for g, option in self.options.items())])


class Assortment:
    def __init__(
        self,
        kit: Kit,
        odds: Odds,
        own: Mapping[str, Odds],
        spans: Sequence[Span],
        affinities: Mapping[str, Odds],
    ) -> None:
        """`odds` are those over all styles, and `own` has each style's, of its own options. A
        style may have `affinities`, from 0 to 1, which say how well other options suit it."""
        self.kit, self.odds, self.own, self.spans = kit, odds, own, spans
        self.affinities = affinities
        self.size_groups = tuple(dict.fromkeys(span.group for span in spans))
        self._made = WeakValueDictionary[tuple[str, ...], Arrangement]()

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Assortment:
        own = {style["name"]: style["odds"] for style in data["styles"]}
        spans = [Span(**span) for span in data["spans"]]
        affinities = {s["name"]: s["affinities"] for s in data["styles"] if "affinities" in s}
        return Assortment(Kit.from_json(data["kit"]), data["odds"], own, spans, affinities)

    def arrangement(self, style: str, options: Options) -> Arrangement:
        """One object for the same choices, for as long as it is in use. It has no probability."""
        key = (style, *map(options.__getitem__, self.kit.groups))
        if (made := self._made.get(key)) is None:
            options = dict(zip(self.kit.groups, key[1:], strict=True))
            made = self._made[key] = KitArrangement(style, options, self.kit.parts(options), 0.0)
        return made

    def ranked(self, style: str, group: str, options: Sequence[str]) -> list[str]:
        """The style's own first, then doing without, then the others; the likeliest first."""
        own, odds = self.own[style][group], self.odds[group]
        return sorted(options, key=lambda o: (-own.get(o, 0), o != NONE, -odds[o]))

    def weights(self, style: str, group: str, options: Sequence[str]) -> list[float]:
        """The style's odds among those options. With none of its own there, it does without."""
        own = self.own[style][group]
        if any(option in own for option in options):
            return [own.get(option, 0.0) for option in options]
        return [float(o == NONE) if NONE in options else self.odds[group][o] for o in options]

    def likeliest(
        self, style: str, wishes: Condition, kept: Options | None = None
    ) -> Arrangement | None:
        """Of those that meet the wishes. Group by group, it has the `kept` option if that fits, or
        else one of the style's own in place of it."""
        own, kept = self.own[style], kept or {}

        def preference(group: str, options: Sequence[str]) -> Iterator[str]:
            if (first := kept.get(group, "")) in options:
                yield first
            rest = [option for option in self.ranked(style, group, options) if option != first]
            yield from sorted(
                rest, key=lambda o: bool(first) and not (o in own[group] and o != NONE)
            )

        options = next(self.kit.choices(wishes, preference), None)
        return None if options is None else self.arrangement(style, options)

    def guarded(self, wished: Collection[str]) -> list[str]:
        """The groups that wishes for those do not take outside a style's own options: the defining
        ones, and an assembly's first if the wishes are all for what is added to it later. So arms
        do not cost a folding chair its frame."""
        order, guarded = list(self.kit.groups), list(self.kit.defining)
        for (first, *others), _ in self.kit.assemblies.values():
            later = set(order[order.index(first) + 1 :]).difference(others)
            guarded += [first] * bool(wished and later >= set(wished) and first not in guarded)
        return [group for group in guarded if group not in wished]

    def held(self, style: str, wished: Collection[str] = ()) -> dict[str, Sequence[str]]:
        """The style's own options, in the guarded groups and the sizes that are not wished for."""
        groups = (*self.guarded(wished), *(g for g in self.size_groups if g not in wished))
        return {group: list(self.own[style][group]) for group in groups}

    def spans_of(self, arrangement: Arrangement) -> dict[str, Span]:
        """Those in force, by dimension."""
        options = arrangement.options
        return {s.dimension: s for s in self.spans if options.get(s.group, NONE) == s.option}

    def foreign_sizes(self, arrangement: Arrangement) -> list[str]:
        """The dimensions whose size option its style does not have."""
        own, spans = self.own[arrangement.style], self.spans_of(arrangement)
        return [name for name, span in spans.items() if span.option not in own[span.group]]

    def sizes_for(self, dimension: str, value: float) -> dict[str, Sequence[str]]:
        """The options that can be stretched to that value. Empty, if there are none."""
        spans = [s for s in self.spans if s.dimension == dimension and s.holds(value)]
        return {span.group: [each.option for each in spans] for span in spans}

    def textbook(self, style: str) -> tuple[Arrangement, ...]:
        """The likeliest of the arrangements that the style's own odds lead to."""
        listed: list[tuple[float, tuple[str, ...], int]]
        listed = [(1.0, (), self.kit.start(self.held(style)))]
        for depth, group in enumerate(self.kit.groups):
            longer = []
            for probability, chosen, left in listed:
                options, rests = self.kit.branches(depth, left)
                weights = self.weights(style, group, options)
                longer += [
                    (probability * weight / sum(weights), (*chosen, option), rests[option])
                    for option, weight in zip(options, weights, strict=True)
                    if weight
                ]
            listed = sorted(longer, key=lambda way: -way[0])[:MOST_LISTED]
        total = sum(probability for probability, _, _ in listed)
        every = ((p, dict(zip(self.kit.groups, chosen, strict=True))) for p, chosen, _ in listed)
        return tuple(KitArrangement(style, o, self.kit.parts(o), p / total) for p, o in every)


class Preset(Style):
    """A style of a kit. Its arrangements are only the textbook ones, listed when first needed."""

    _assortment: Assortment

    def __init__(self, data: Mapping[str, Any], assortment: Assortment) -> None:
        own = {name: data[name] for name in ("name", "title", "share")}
        vars(self).update(own, finishes=tuple(data["finishes"]), _assortment=assortment)

    @cached_property
    def arrangements(self) -> tuple[Arrangement, ...]:
        return self._assortment.textbook(self.name)

    @cached_property
    def slots(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.arrangements for name in each.parts))

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        return {group: list(own) for group, own in self._assortment.own[self.name].items()}
