"""Smooth limits and ways along a path. A kink in a design is hard for a network to learn."""

from dataclasses import dataclass, replace

import numpy as np

from shapewright.arrays import Floats, length

from ..corpus.curves import Scalars, steps
from ..corpus.members import Member


def most(a: float, b: float, blend: float = 0.008) -> float:
    """The greater, with the corner between them rounded over about `blend`."""
    return float(blend * np.logaddexp(a / blend, b / blend))


def least(a: float, b: float, blend: float = 0.008) -> float:
    return -most(-a, -b, blend)


def within(value: float, low: float, high: float) -> float:
    blend = (high - low) / 12
    return least(most(value, low, blend), high, blend)


def power(roundness: float, square: float, rounded: float) -> float:
    """A superellipse's power, from the `square` one at 0 to the `rounded` one at 1."""
    return float(square * (rounded / square) ** within(roundness, -0.15, 1.15))


def where(path: Floats, axis: int, value: Scalars) -> Floats:
    """The points of a polyline that have that coordinate, which must rise along it."""
    return np.stack([np.interp(value, path[:, axis], column) for column in path.T], axis=-1)


def evenly(path: Floats, share: Scalars) -> Floats:
    """The points of a polyline at those shares of its length."""
    run = np.append(0, np.cumsum(length(np.diff(path, axis=0))))
    return where(np.column_stack([path, run / run[-1]]), 3, share)[..., :3]


def fan(count: int, reach: float = 1.0) -> Floats:
    """Where the uprights at x >= 0 stand, of `count` spread evenly between -reach and reach."""
    places = steps(count + 1, -reach, reach)[1:-1]
    return np.abs(places[count // 2 :]).round(12)


@dataclass(frozen=True)
class Stretch:
    """Makes a bench of a chair: all beyond x = `core` moves out by `extra`, and keeps its form."""

    core: float
    extra: float

    def __call__(self, points: Floats) -> Floats:
        moved = np.array(points, float)
        moved[..., 0] += self.extra * np.sin(np.pi / 2 * np.clip(moved[..., 0] / self.core, -1, 1))
        return moved

    def member(self, member: Member) -> Member:
        """For one that spans the middle. Any other would fatten."""
        return replace(member, points=self(member.points))
