"""How a family of shapes is declared, and how one design is drawn from it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from shapewright.model.description import NONE

from .members import Member

# The lowest and highest usual value, and the trait that the dimension tends to follow, if any.
Range: TypeAlias = tuple[float, float] | tuple[float, float, str]
Ranges: TypeAlias = Mapping[str, Range]

TRAITS = ("size", "bulk", "sweep")
TRAIT_CORRELATION = 0.68


@dataclass(frozen=True)
class Built:
    """A part as one design has it. Only the members at x >= 0, or of one turn, are given."""

    name: str
    role: str
    members: tuple[Member, ...]
    turns: int


def part(name: str, role: str, *members: Member, turns: int = 0) -> Built:
    """The members are mirrored in x, or else repeated `turns` times about the vertical.

    A name fixes the lattices, and within one design the geometry: a part that must change with
    an option needs a name for each form, as in `front_legs.turned`.
    """
    return Built(name, role, members, turns)


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    share: float  # how often it is sampled, against the other families
    build: Callable[[Design], Iterable[Built]]
    ranges: Ranges
    options: Mapping[str, Mapping[str, float]]  # toggle group, option, relative frequency
    finishes: tuple[str, ...]

    def draw_sizes(self, random: np.random.Generator) -> dict[str, float]:
        """Each range spans two deviations either way, so a Gaussian latent space fits it."""
        traits = dict(zip(TRAITS, random.standard_normal(len(TRAITS)), strict=True))
        sizes = {}
        for name, (low, high, *trait) in self.ranges.items():
            score = random.standard_normal()
            if trait:
                score *= np.sqrt(1 - TRAIT_CORRELATION**2)
                score += TRAIT_CORRELATION * traits[trait[0]]
            sizes[name] = float((low + high) / 2 + np.clip(score, -2.8, 2.8) * (high - low) / 4)
        return sizes


class Design:
    """One shape's dimensions, as attributes, and its options."""

    def __init__(self, sizes: Mapping[str, float], options: Mapping[str, str]) -> None:
        self._sizes, self._options = sizes, options
        self.taken = dict.fromkeys(options, NONE)

    def __getattr__(self, name: str) -> float:
        return self._sizes[name]

    def option(self, group: str) -> str | None:
        """Ask only where the group can be built: a group never asked for counts as absent."""
        if self._options.get(group, NONE) == NONE:
            return None
        self.taken[group] = self._options[group]
        return self._options[group]

    def comes_with(self, group: str, option: str) -> None:
        """Record a feature that is built into another part, as a shell's back is."""
        self.taken[group] = option


def fixed(**values: float) -> dict[str, Range]:
    """Dimensions that a family does not vary."""
    return {name: (value, value) for name, value in values.items()}
