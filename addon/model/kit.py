"""What can be joined to what, and which parts a choice of options then needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from operator import and_, or_
from typing import Any, TypeAlias

Options: TypeAlias = Mapping[str, str]  # for each group, one of its options
Condition: TypeAlias = Mapping[str, Sequence[str]]  # each group named has one of those options
Choice: TypeAlias = tuple[str, str]  # a group and an option
# Given a group and those of its options that are still open, the order in which to try them.
Preference: TypeAlias = Callable[[str, list[str]], Iterable[str]]


@dataclass(frozen=True, eq=False)
class Kit:
    """A set of choices is held as an integer, with a bit for each option of each group."""

    groups: Mapping[str, Sequence[str]]  # in the order in which they are chosen
    needs: Sequence[tuple[Condition, Condition]]  # any option on the left needs all on the right
    rules: Sequence[tuple[str, Condition]]  # a part exists where any of its conditions holds

    @cached_property
    def _bits(self) -> dict[Choice, int]:
        choices = ((group, option) for group, own in self.groups.items() for option in own)
        return {choice: 1 << number for number, choice in enumerate(choices)}

    def _mask(self, group: str, options: Iterable[str]) -> int:
        return reduce(or_, (self._bits[group, option] for option in options), 0)

    @cached_property
    def _group_masks(self) -> dict[str, int]:
        return {group: self._mask(group, options) for group, options in self.groups.items()}

    def _allowed(self, condition: Condition) -> int:
        masks = (self._mask(g, condition.get(g, own)) for g, own in self.groups.items())
        return reduce(or_, masks)

    @cached_property
    def _fitting(self) -> dict[Choice, int]:
        """For each choice, those that can be made with it."""
        bits = self._bits
        fitting = {choice: self._allowed({choice[0]: choice[1:]}) for choice in bits}
        for askers, needed in self.needs:
            allowed = self._allowed(needed)
            asking = reduce(or_, (self._mask(*each) for each in askers.items()))
            for choice, bit in bits.items():
                if bit & asking:
                    fitting[choice] &= allowed
                elif not bit & allowed:
                    fitting[choice] &= ~asking
        return fitting

    @cached_property
    def _rules_met(self) -> dict[Choice, int]:
        """For each choice, a bit for each rule that it leaves in force."""
        met = dict.fromkeys(self._bits, (1 << len(self.rules)) - 1)
        for number, (_, condition) in enumerate(self.rules):
            for group, wanted in condition.items():
                for option in set(self.groups[group]).difference(wanted):
                    met[group, option] &= ~(1 << number)
        return met

    def parts(self, options: Options) -> tuple[str, ...]:
        met = reduce(and_, map(self._rules_met.__getitem__, options.items()))
        names: dict[str, None] = {}
        while met:
            names[self.rules[(met & -met).bit_length() - 1][0]] = None
            met &= met - 1
        return tuple(names)

    def fit(self, one: Choice, other: Choice) -> bool:
        return bool(self._fitting[one] & self._bits[other])

    def fits(self, options: Options) -> bool:
        chosen = sum(map(self._bits.__getitem__, options.items()))
        return all(self._fitting[choice] & chosen == chosen for choice in options.items())

    def _open(self, group: str, left: int) -> list[str]:
        return [option for option in self.groups[group] if left & self._bits[group, option]]

    def _narrowed(self, left: int) -> int:
        """Without the choices that would leave some group with no option."""
        while True:
            before, masks = left, self._group_masks.values()
            for choice, bit in self._bits.items():
                if left & bit and not all(left & self._fitting[choice] & mask for mask in masks):
                    left &= ~bit
            if left == before:
                return left

    @cached_property
    def _start(self) -> Callable[[int], int]:
        return cache(self._narrowed)

    def choices(self, wishes: Condition, preference: Preference | None = None) -> Iterator[Options]:
        """Every way to choose options that fit each other and meet the wishes, depth first."""
        groups, masks = list(self.groups), self._group_masks.values()

        def further(chosen: tuple[str, ...], left: int) -> Iterator[Options]:
            if len(chosen) == len(groups):
                yield dict(zip(groups, chosen, strict=True))
                return
            options = self._open(group := groups[len(chosen)], left)
            for option in preference(group, options) if preference and options[1:] else options:
                rest = left & self._fitting[group, option]
                if all(rest & mask for mask in masks):
                    yield from further((*chosen, option), rest)

        return further((), self._start(self._allowed(wishes)))

    def count(self) -> int:
        """How many ways there are to choose."""
        groups = list(self.groups)

        @cache
        def ways(done: int, left: int) -> int:
            if done == len(groups):
                return 1
            group = groups[done]
            rest = left & ~self._group_masks[group]
            return sum(
                ways(done + 1, rest & self._fitting[group, o]) for o in self._open(group, left)
            )

        return ways(0, self._allowed({}))

    def to_json(self) -> dict[str, Any]:
        return {"groups": self.groups, "needs": self.needs, "rules": self.rules}

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Kit:
        return Kit(data["groups"], [*map(tuple, data["needs"])], [*map(tuple, data["rules"])])
