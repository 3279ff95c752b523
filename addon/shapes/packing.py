"""UV islands side by side in the unit square."""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints

MARGIN = 0.008  # metres of surface between islands


def _shelved(widths: list[float], heights: list[float], side: float) -> tuple[float, list[complex]]:
    corners, x, y, top = [], 0.0, 0.0, heights[0]
    for width, height in zip(widths, heights, strict=True):
        if x + width > side:
            x, y, top = 0.0, top, top + height
        corners.append(complex(x, y))
        x += width
    return max(side, top), corners


def pack(
    extents: Floats, allowances: Sequence[float] = (1.16,), margin: float = MARGIN
) -> tuple[Floats, float]:
    """Shelve islands of those widths and heights [I, 2], tallest first. Returns their corners
    [I, 2] and the side of the square. It tries a square of each allowance times their area."""
    widths, heights = extents.T + margin
    order = (-heights).argsort(kind="stable")
    area, widest, sizes = (
        widths @ heights,
        float(widths.max()),
        (widths[order].tolist(), heights[order].tolist()),
    )
    tries = (_shelved(*sizes, max(math.sqrt(each * area), widest)) for each in allowances)
    side, corners = min(tries, key=lambda found: found[0])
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
