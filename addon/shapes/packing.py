"""UV islands side by side in the unit square."""

import math
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from ..arrays import Floats, Ints

MARGIN = 0.008  # metres of surface between islands


def _shelved(lefts: list[float], heights: list[float], side: float) -> tuple[float, list[int]]:
    """The side of the square that is needed, and the first island of each shelf. `lefts` are where
    the islands would begin on one long shelf, and then its end."""
    firsts, first, top = [], 0, 0.0
    while first < len(heights):
        firsts.append(first)
        top += heights[first]
        first = max(bisect(lefts, lefts[first] + side) - 1, first + 1)
    return max(side, top), firsts


def pack(
    extents: Floats, allowances: Sequence[float] = (1.16,), margin: float = MARGIN
) -> tuple[Floats, float]:
    """Shelve islands of those widths and heights [I, 2], tallest first. Returns their corners
    [I, 2] and the side of the square. It tries a square of each allowance times their area."""
    widths, heights = extents.T + margin
    order = (-heights).argsort(kind="stable")
    area, widest = widths @ heights, float(widths.max())
    lefts = [*accumulate(widths[order].tolist(), initial=0.0)]
    tallest = heights[order].tolist()
    tries = (_shelved(lefts, tallest, max(math.sqrt(each * area), widest)) for each in allowances)
    side, firsts = min(tries, key=lambda found: found[0])
    corners, y = np.array(lefts[:-1], complex), 0.0
    for first, last in pairwise([*firsts, len(order)]):
        corners[first:last] += complex(-lefts[first], y)
        y += tallest[first]
    offsets = np.empty(len(order), np.complex64)
    offsets[order] = corners
    return (offsets + margin * (0.5 + 0.5j)).view(np.float32).reshape(-1, 2), side


def islands_at(corners: Floats, points: Floats) -> Ints:
    """Which of the islands that were shelved at those `corners` each point lies in."""
    shelves, stride = np.unique(corners[:, 1]), 2 * float(corners[:, 0].max()) + 1

    def keys(at: Floats) -> Floats:
        return shelves.searchsorted(at[:, 1], "right") * stride + at[:, 0].clip(0, stride - 0.5)

    order = keys(corners).argsort()
    return order[(keys(corners)[order].searchsorted(keys(points), "right") - 1).clip(0)]
