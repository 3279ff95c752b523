"""How a kit is declared: its groups of options, what each needs, and a function for each part."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from string import Formatter
from types import SimpleNamespace
from typing import Any, Generic, TypeAlias, TypeVar

from shapewright.model.kit import Assembly, Condition, Kit, Options

from ..corpus.family import Built, Ranges
from ..corpus.members import Member


class Piece:
    """One piece of furniture. A class's own kind says where its members lie."""

    def __init__(self, measurements: Mapping[str, float], options: Options) -> None:
        self.d, self.options = SimpleNamespace(**measurements), options

    def has(self, **wanted: str) -> bool:
        """Whether each of those groups has one of those options."""
        return all(self.options[group] in own.split() for group, own in wanted.items())


P = TypeVar("P", bound=Piece)
Builder: TypeAlias = Callable[[P], Iterable[Member]]


@dataclass(frozen=True)
class But:
    """Every option of a group but these."""

    options: str


Wanted: TypeAlias = str | But  # names of options, with spaces between
When: TypeAlias = dict[str, Any]  # what is wanted of some groups, to be passed as keywords


def assembly(ranges: Ranges, groups: str, measurements: str) -> Assembly:
    """Each measurement has a latent of its own, in the order of the `ranges`."""
    return Assembly(groups.split(), [*map(list(ranges).index, measurements.split())])


@dataclass(frozen=True)
class _Declared(Generic[P]):
    build: Builder[P]
    role: str
    turns: int


class Workshop(Generic[P]):
    def __init__(
        self,
        groups: Mapping[str, str],
        defining: Sequence[str] = (),
        assemblies: Mapping[str, Assembly] = {},
    ) -> None:
        """`Kit` explains the `defining` groups and the `assemblies`."""
        self._defining, self._assemblies = defining, assemblies
        self.groups = {group: tuple(options.split()) for group, options in groups.items()}
        self._needs: list[tuple[Condition, Condition]] = []
        self._rules: list[tuple[str, Condition]] = []
        self._parts: dict[str, _Declared[P]] = {}
        self._words = {group: (group, {o: o for o in own}) for group, own in self.groups.items()}

    def _condition(self, wanted: Mapping[str, Wanted]) -> dict[str, Sequence[str]]:
        condition: dict[str, Sequence[str]] = {}
        for group, text in wanted.items():
            named = set((text.options if isinstance(text, But) else text).split())
            if unknown := named.difference(self.groups[group]):
                raise ValueError(f"{group} has no option {min(unknown)!r}")
            condition[group] = [
                o for o in self.groups[group] if (o in named) != isinstance(text, But)
            ]
        return condition

    def need(self, group: str, options: Wanted, /, **needed: Wanted) -> None:
        """Each of those options fits only where the other groups have one of the `needed`."""
        self._needs.append((self._condition({group: options}), self._condition(needed)))

    def word(self, name: str, group: str, /, **options: Wanted) -> None:
        """Define `{name}` for parts' names: each keyword stands for some of a group's options."""
        words = {
            o: word for word, own in options.items() for o in self._condition({group: own})[group]
        }
        self._words[name] = group, words

    def _conditions(
        self, when: Condition, unless: Sequence[Mapping[str, Wanted]]
    ) -> Iterator[Condition]:
        """Conditions of which one holds exactly when `when` does and none of the `unless`."""
        for denials in product(*(self._condition(each).items() for each in unless)):
            condition = dict(when)
            for group, denied in denials:
                condition[group] = [
                    o for o in condition.get(group, self.groups[group]) if o not in denied
                ]
            if all(condition.values()):
                yield condition

    def part(
        self,
        name: str,
        role: str,
        /,
        *unless: Mapping[str, Wanted],
        turns: int = 0,
        **when: Wanted,
    ) -> Callable[[Builder[P]], Builder[P]]:
        """Declare the function that builds a part. The part exists `when` the options are so,
        `unless` they are also as one of those mappings has them.

        A name fixes the members' lattices. In braces it may hold a group, or a `word`, and the
        part then has a form for each. A role may be a word too. The members are mirrored in x, or
        else repeated `turns` times about the vertical.
        """

        def declare(build: Builder[P]) -> Builder[P]:
            fields = list(dict.fromkeys(f for _, f, _, _ in Formatter().parse(name + role) if f))
            for words in product(*(dict.fromkeys(self._words[f][1].values()) for f in fields)):
                condition, chosen = self._condition(when), dict(zip(fields, words, strict=True))
                for field, word in chosen.items():
                    group, meaning = self._words[field]
                    within = condition.get(group, self.groups[group])
                    condition[group] = [o for o in within if meaning.get(o) == word]
                own, declared = (
                    name.format_map(chosen),
                    _Declared(build, role.format_map(chosen), turns),
                )
                for each in self._conditions(condition, unless):
                    if self._parts.setdefault(own, declared) != declared:
                        raise ValueError(f"{own} is declared in two ways")
                    self._rules.append((own, each))
            return build

        return declare

    @cached_property
    def kit(self) -> Kit:
        """Without the forms that no fitting options lead to."""
        loose = Kit(self.groups, self._needs, [])
        rules = [rule for rule in self._rules if next(loose.choices(rule[1]), None)]
        return Kit(self.groups, self._needs, rules, self._defining, self._assemblies)

    def build(self, piece: P, options: Options, only: Collection[str] = ()) -> dict[str, Built]:
        """Every part that the options need, or `only` those named."""
        parts = {n: self._parts[n] for n in self.kit.parts(options) if not only or n in only}
        return {n: Built(n, p.role, tuple(p.build(piece)), p.turns) for n, p in parts.items()}
