"""The kinds of dimension. Each is a short function of some parts' vertices.

Each returns the few vertices that decide the value, and how the value changes with them, so that
the solver can steer it.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from .arrays import Floats, Ints, triangulate

# The value, the deciding vertices [n], and the value's gradient [n, 3] in their positions.
Reading: TypeAlias = tuple[float, Ints, Floats]

ABOVE_THE_SURFACE = 0.05  # metres; a shell's wall higher than this is no longer its seat


def top(points: Floats, _quads: Ints) -> Reading:
    """The height of the highest point."""
    highest = points[:, 2].argmax(keepdims=True)
    return float(points[highest[0], 2]), highest, np.array([[0.0, 0, 1]])


def surface(points: Floats, quads: Ints) -> Reading:
    """The height at which something dropped on the origin lands."""
    x, y = points[:, 0].take(quads), points[:, 1].take(quads)
    triangles = triangulate(
        quads[(x.min(1) < 2e-4) & (x.max(1) > 0) & (y.min(1) < 2e-4) & (y.max(1) > 0)]
    )
    # Just off the origin, which tends to lie on an edge.
    flat = points[triangles, :2] - np.array([1e-4, 0.7e-4])
    after, before = np.roll(flat, -1, axis=1), np.roll(flat, 1, axis=1)
    weights = after[..., 0] * before[..., 1] - after[..., 1] * before[..., 0]
    under = np.flatnonzero((weights >= 0).all(1) & (weights.sum(1) > 0))
    if not len(under):
        return top(points, quads)
    weights = weights[under] / weights[under].sum(1, keepdims=True)
    heights = (weights * points[triangles[under], 2]).sum(1)
    best = heights.argmax()
    return float(heights[best]), triangles[under[best]], np.outer(weights[best], [0, 0, 1])


def _span(axis: int) -> Callable[[Floats, Ints], Reading]:
    def span(points: Floats, quads: Ints) -> Reading:
        """The extent along an axis, of what lies no higher than just above the surface."""
        level = surface(points, quads)[0] + ABOVE_THE_SURFACE
        # A steep ramp and not a cut, so that the value never jumps as a vertex passes the level.
        excess = 4 * np.maximum(points[:, 2] - level, 0)
        ends = np.array([(sign * points[:, axis] - excess).argmax() for sign in (1, -1)])
        gradient = np.outer([1, -1], np.eye(3)[axis])
        value = float((gradient * points[ends]).sum() - excess[ends].sum())
        return value, ends, gradient

    return span


def lean(points: Floats, _quads: Ints) -> Reading:
    """Degrees from upright of the line that best fits the upper half, seen from the side."""
    z = points[:, 2].astype(float)
    weights = np.clip(4 * ((z - z.min()) / np.ptp(z) - 0.55), 0, 1)
    rise = z - np.average(z, weights=weights)
    lever = weights * rise / (weights @ rise**2)
    slope, run = lever @ points[:, 1], points[:, 1] - np.average(points[:, 1], weights=weights)
    by_height = weights * (run - 2 * slope * rise) / (weights @ rise**2)
    gradient = np.stack([0 * lever, lever, by_height], axis=1) * np.degrees(1 / (1 + slope**2))
    return float(np.degrees(np.arctan(slope))), np.flatnonzero(weights), gradient[weights > 0]


KINDS: dict[str, Callable[[Floats, Ints], Reading]] = {
    "top": top,
    "surface": surface,
    "width": _span(0),
    "depth": _span(1),
    "lean": lean,
}
