"""What can be joined to what, and which parts a choice of options then needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, cached_property, lru_cache, reduce
from operator import and_, or_
from typing import Any, NamedTuple, TypeAlias

Options: TypeAlias = Mapping[str, str]  # for each group, one of its options
Condition: TypeAlias = Mapping[str, Sequence[str]]  # each group named has one of those options
Choice: TypeAlias = tuple[str, str]  # a group and an option
# Given a group and those of its options that are still open, the order in which to try them.
Preference: TypeAlias = Callable[[str, Sequence[str]], Iterable[str]]


class Assembly(NamedTuple):
    """What one shape can take from another as a whole, such as its legs with their stretchers."""

    groups: Sequence[str]  # the first must be taken, and the others are where they fit
    latents: Sequence[int] = ()  # which of the shared latents give those parts their form


@dataclass(frozen=True, eq=False)
class Kit:
    """A set of choices is held as an integer, with a bit for each option of each group."""

    groups: Mapping[str, Sequence[str]]  # in the order in which they are chosen
    needs: Sequence[tuple[Condition, Condition]]  # any option on the left needs all on the right
    rules: Sequence[tuple[str, Condition]]  # a part exists where any of its conditions holds
    defining: Sequence[str] = ()  # the groups that make a style what it is, the strongest first
    assemblies: Mapping[str, Assembly] = field(default_factory=dict)

    @cached_property
    def _bits(self) -> dict[Choice, int]:
        choices = ((group, option) for group, own in self.groups.items() for option in own)
        return {choice: 1 << number for number, choice in enumerate(choices)}

    def _mask(self, group: str, options: Iterable[str]) -> int:
        mask = 0
        for option in options:
            mask |= self._bits[group, option]
        return mask

    @cached_property
    def _group_masks(self) -> dict[str, int]:
        return {group: self._mask(group, options) for group, options in self.groups.items()}

    def _allowed(self, condition: Condition) -> int:
        left = (1 << len(self._bits)) - 1
        for group, options in condition.items():
            left &= ~self._group_masks[group] | self._mask(group, options)
        return left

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
            before = left
            for group in self.groups:
                left &= reduce(or_, (self._fitting[group, o] for o in self._open(group, left)), 0)
            if left == before:
                return left

    @cached_property
    def _start(self) -> Callable[[int], int]:
        return lru_cache(maxsize=4096)(self._narrowed)

    def start(self, wishes: Condition) -> int:
        """The choices that are open before any is made."""
        return self._start(self._allowed(wishes))

    @cached_property
    def _from_depth(self) -> list[tuple[str, list[int]]]:
        """Each group, with the masks of those after it."""
        masks = list(self._group_masks.values())
        return [(group, masks[depth + 1 :]) for depth, group in enumerate(self.groups)]

    def _branches(self, depth: int, left: int) -> tuple[tuple[str, ...], dict[str, int]]:
        group, later = self._from_depth[depth]
        others, rests = left & ~self._group_masks[group], {}
        for option in self._open(group, left):
            if all(map((rest := others & self._fitting[group, option]).__and__, later)):
                rests[option] = rest
        return tuple(rests), rests

    @cached_property
    def branches(self) -> Callable[[int, int], tuple[tuple[str, ...], dict[str, int]]]:
        """Given how many groups are chosen and the choices that are left: the next group's open
        options, and the choices that each of those leaves."""
        return lru_cache(maxsize=1 << 15)(self._branches)

    def choices(self, wishes: Condition, preference: Preference | None = None) -> Iterator[Options]:
        """Every way to choose options that fit each other and meet the wishes, depth first."""
        groups, branches, chosen = list(self.groups), self.branches, list[str]()
        # For each group that has been reached: its untried options, and what each leaves.
        untried: list[tuple[Iterator[str], dict[str, int]]] = []
        left = self.start(wishes)
        while True:
            if (depth := len(chosen)) == len(groups):
                yield dict(zip(groups, chosen, strict=True))
            else:
                options, rests = branches(depth, left)
                ordered = (
                    preference(groups[depth], options) if preference and options[1:] else options
                )
                untried.append((iter(ordered), rests))
            while untried and (option := next(untried[-1][0], None)) is None:
                untried.pop()
            if not (untried and option):
                return
            chosen[len(untried) - 1 :], left = [option], untried[-1][1][option]

    def allows(self, wishes: Condition) -> bool:
        return next(self.choices(wishes), None) is not None

    def obstacles(self, wishes: Condition, held: Condition) -> dict[str, list[str]]:
        """The `held` groups that stand in the way of wishes that can be met, each with the options
        that would do in their place."""
        kept, needed = dict(wishes), {}
        for group, options in held.items():
            if not self.allows(kept | {group: options}):
                options = [o for o in self.groups[group] if self.allows(kept | {group: [o]})]
                needed[group] = options
            kept[group] = options
        return needed

    def count(self) -> int:
        """How many ways there are to choose."""

        @cache
        def ways(depth: int, left: int) -> int:
            if depth == len(self.groups):
                return 1
            return sum(ways(depth + 1, rest) for rest in self.branches(depth, left)[1].values())

        return ways(0, self._allowed({}))

    def to_json(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Kit:
        return Kit(
            data["groups"],
            [*map(tuple, data["needs"])],
            [*map(tuple, data["rules"])],
            data.get("defining", ()),
            {name: Assembly(*own) for name, own in data.get("assemblies", {}).items()},
        )
