"""Arrangements of a kit, as a network's odds for the styles and the options propose them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol, TypeVar

from ..arrays import Floats
from ..model.assortment import Assortment
from ..model.description import Arrangement, Description
from ..model.kit import Condition
from ..model.toggles import nearest

TEXTBOOK = 0.3  # the weight of a style's own odds for its options, against the network's
BEAM = 6


@dataclass(frozen=True)
class Proposals:
    description: Description
    log_odds: Callable[[str], Floats]  # of each "style", or of a group's options, as in ":arms"
    wishes: Condition = field(default_factory=dict)

    @cached_property
    def _assortment(self) -> Assortment:
        assert self.description.assortment
        return self.description.assortment

    def _named(self, name: str, choices: Iterable[str]) -> dict[str, float]:
        return dict(zip(choices, self.log_odds(name).tolist(), strict=True))

    @cached_property
    def _options(self) -> Mapping[str, Mapping[str, float]]:
        return {
            group: self._named(f":{group}", own) for group, own in self.description.groups.items()
        }

    @cached_property
    def styles(self) -> dict[str, float]:
        """The likeliest first."""
        odds = self._named("style", self.description.styles)
        return dict(sorted(odds.items(), key=lambda each: -each[1]))

    def rarity(self, arrangement: Arrangement) -> float:
        """Minus its log probability."""
        options = sum(self._options[g][option] for g, option in arrangement.options.items())
        return -options - self.styles[arrangement.style]

    def _own(self, style: str) -> Condition:
        """The wishes, and the options that make the style what it is."""
        own, wishes = self._assortment.own[style], self.wishes
        defining = self._assortment.kit.defining
        return {
            **wishes,
            **{g: [o for o in own[g] if o in wishes.get(g, own[g])] for g in defining},
        }

    def likeliest(self, style: str) -> Arrangement | None:
        """A beam search through the kit."""
        assortment = self._assortment
        kit = assortment.kit
        beam: list[tuple[float, tuple[str, ...], int]] = [(0.0, (), kit.start(self._own(style)))]
        for depth, group in enumerate(kit.groups):
            own, odds = assortment.own[style][group], self._options[group]
            longer = [
                (score + odds[o] + TEXTBOOK * math.log(own.get(o, 0) + 0.01), (*chosen, o), rest)
                for score, chosen, left in beam
                for o, rest in kit.branches(depth, left)[1].items()
            ]
            beam = sorted(longer, key=lambda way: -way[0])[:BEAM]
        if not beam:
            return None
        return assortment.arrangement(style, dict(zip(kit.groups, beam[0][1], strict=True)))

    def alternatives(self, arrangement: Arrangement, least_chance: float) -> list[Arrangement]:
        own, style = self._own(arrangement.style), arrangement.style
        wishes = (
            {**own, group: [option]}
            for group, odds in self._options.items()
            for option, log_chance in odds.items()
            if log_chance > math.log(least_chance) and option != arrangement.option(group)
            if option in own.get(group, odds)
        )
        found = (self._assortment.likeliest(style, w, arrangement.options) for w in wishes)
        return list(dict.fromkeys(filter(None, found)))


class Costed(Protocol):
    @property
    def arrangement(self) -> Arrangement: ...

    @property
    def cost(self) -> float: ...


F = TypeVar("F", bound=Costed)


def rearranged(
    description: Description,
    first: F,
    alternatives: Iterable[Arrangement],
    tried: Callable[[Arrangement], F],
) -> F:
    """Each alternative is tried once. Those that helped are taken in turn, if they still do."""
    fit, others = first, sorted(map(tried, alternatives), key=lambda each: each.cost)
    for other in (each for each in others if each.cost < first.cost):
        changes = other.arrangement.options.items() - first.arrangement.options.items()
        wishes = {group: [option] for group, option in changes}
        if arrangement := nearest(description, fit.arrangement, wishes):
            fit = min(fit, tried(arrangement), key=lambda each: each.cost)
    return fit
