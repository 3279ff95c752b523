"""The kinds of dimension. Each is a short function of some parts' vertices.

With its value, each returns a function for how that changes with the few vertices that decide it.
The solver calls that to aim for a value; it takes as long as measuring does.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ..arrays import Flags, Floats, Ints

# The deciding vertices [n], and the value's gradient [n, 3] in their positions.
Gradient: TypeAlias = tuple[Ints, Floats]
Reading: TypeAlias = tuple[float, Callable[[], Gradient]]

KINDS = ("top", "surface", "width", "depth", "lean")
FORMAT_ONE = "1:"  # before a kind, for remaking what a manifest of that format lists
ABOVE_THE_SURFACE = 0.05  # metres; a shell's wall higher than this is no longer its seat
LEAN_BETWEEN = (0.65, 0.9)  # shares of the parts' height


# With its diagonal, so that a twisted quad reads the same as its two triangles.
_EDGES = np.array([[0, 1, 2, 3, 0, 2], [1, 2, 3, 0, 2, 0]])
_OFF_CENTRE = (1e-4, 0.7e-4)  # the origin itself tends to lie on an edge


def _mixed(corners: Flags) -> Ints:
    """The quads of which some corners [F, 4] are flagged, and some are not. It reads a quad's four
    flags as one number, since numpy is slow along so short an axis."""
    return ((corners.view(np.uint32)[:, 0] - np.uint32(1)) < 0x01010100).nonzero()[0]


def _area(p: list[float], q: list[float]) -> float:
    """Twice that of their triangle with the origin, seen from above."""
    return p[0] * q[1] - p[1] * q[0]


class Measured:
    """Some parts' vertices. Each of the KINDS is a property."""

    def __init__(self, points: Floats, quads: Ints) -> None:
        self.points, self.quads = points, quads
        self.x, self.y, self.z = points.T

    @property
    def top(self) -> Reading:
        """The height of the highest point."""
        highest = self.z.argmax(keepdims=True)
        return float(self.z[highest[0]]), lambda: (highest, np.array([[0.0, 0, 1]]))

    @cached_property
    def surface(self) -> Reading:
        """The height at which something dropped on the origin lands."""
        # A face can only cover the origin if it has corners on all four sides of it.
        quads = self.quads
        for along, centre in zip((self.x, self.y), _OFF_CENTRE, strict=True):
            quads = quads.take(_mixed((along > centre).take(quads)), axis=0)
        # So few are left that Python's own arithmetic is quicker than numpy's.
        best, corners = None, (self.points.take(quads, axis=0) - (*_OFF_CENTRE, 0)).tolist()
        for quad, points in zip(quads.tolist(), corners, strict=True):
            for i in (1, 2):
                a, b, c = points[0], points[i], points[i + 1]
                areas = _area(b, c), _area(c, a), _area(a, b)
                if (min(areas) >= 0 or max(areas) <= 0) and (total := sum(areas)):
                    height = (areas[0] * a[2] + areas[1] * b[2] + areas[2] * c[2]) / total
                    if best is None or height > best[0]:
                        best = height, [quad[0], *quad[i : i + 2]], areas, a, b, c
        if best is None:
            return self.top
        height, triangle, areas, a, b, c = best

        def gradient() -> Gradient:
            """A sloping face also rises under the origin as it slides."""
            (x, y, z), (u, v, w) = ([p - q for p, q in zip(e, a, strict=True)] for e in (b, c))
            normal, total = [y * w - z * v, z * u - x * w, x * v - y * u], sum(areas)
            return np.array(triangle), np.multiply.outer(areas, normal) / total**2

        return height, gradient

    def _span(self, along: Floats, axis: list[int]) -> Reading:
        """The extent along an axis, of what lies no higher than just above the surface."""
        # A steep ramp and not a cut, so that the value never jumps as a vertex passes the level.
        excess = 4 * np.maximum(self.z - (self.surface[0] + ABOVE_THE_SURFACE), 0)
        highs, lows = along - excess, along + excess
        high, low = highs.argmax(), lows.argmin()

        def gradient() -> Gradient:
            slopes, (under, by_surface) = 4.0 * (excess[[high, low], None] > 0), self.surface[1]()
            by_ends = np.outer([1, -1], axis) - slopes * [0, 0, 1]
            return np.append([high, low], under), np.vstack([by_ends, slopes.sum() * by_surface])

        return float(highs[high] - lows[low]), gradient

    @property
    def width(self) -> Reading:
        return self._span(self.x, [1, 0, 0])

    @property
    def depth(self) -> Reading:
        return self._span(self.y, [0, 1, 0])

    def _middle(self, share: float, ends: Ints) -> Reading:
        """The y midway between the front and the rear, at that share of the height."""
        low, high = self.z[ends]
        level = low + share * (high - low)
        quads = self.quads.take(_mixed((above := self.z > level).take(self.quads)), axis=0)
        a, b = quads.astype(np.intp).take(_EDGES, axis=1).swapaxes(0, 1)
        a, b = a[crossing := above[b] & ~above[a]], b[crossing]
        if not len(a):
            return 0.0, lambda: (ends, np.zeros((2, 3)))
        rise, run = (along[b].astype(float) - along[a] for along in (self.z, self.y))
        ys = self.y[a] + (t := (level - self.z[a]) / rise) * run
        outer = [ys.argmin(), ys.argmax()]

        def gradient() -> Gradient:
            along, slopes = t[outer, None], run[outer] / rise[outer]
            by_edge = np.outer([1, 1], [0, 1, 0]) - np.outer(slopes, [0, 0, 1])
            by_level = np.outer([1 - share, share], [0, 0, slopes.sum()])
            rows = np.concatenate([(1 - along) * by_edge, along * by_edge, by_level])
            return np.concatenate([a[outer], b[outer], ends]), rows / 2

        return float(ys[outer[0]] + ys[outer[1]]) / 2, gradient

    @property
    def lean(self) -> Reading:
        """Degrees from upright of the centre line between two heights, seen from the side. It is
        read from the outline, so every level of detail gives about the same."""
        ends = np.array([self.z.argmin(), self.z.argmax()])
        lower, upper = (self._middle(share, ends) for share in LEAN_BETWEEN)
        part = LEAN_BETWEEN[1] - LEAN_BETWEEN[0]
        run, rise = upper[0] - lower[0], part * float(self.z[ends[1]] - self.z[ends[0]]) + 1e-12

        def gradient() -> Gradient:
            (below, by_lower), (above, by_upper) = lower[1](), upper[1]()
            by_rise = np.outer([-part, part], [0, 0, 1])
            rows = np.concatenate([-rise * by_lower, rise * by_upper, -run * by_rise])
            return np.concatenate([below, above, ends]), np.degrees(rows) / (run**2 + rise**2)

        return math.degrees(math.atan2(run, rise)), gradient

    def _vertex_lean(self) -> Reading:
        """Of a line through the upper vertices."""
        low = float(self.z.min())
        shares = (self.z - low) / (float(self.z.max()) - low)
        upper = np.flatnonzero(shares > 0.55)
        weights = np.minimum(4 * (shares[upper].astype(float) - 0.55), 1)
        run, rise = (a[upper] - weights @ a[upper] / weights.sum() for a in (self.y, self.z))
        weights /= weights @ rise**2
        slope = (weights * rise) @ run
        gradient = np.array([0 * rise, rise, run - 2 * slope * rise]) * weights
        gradient *= math.degrees(1 / (1 + slope**2))
        return math.degrees(math.atan(slope)), lambda: (upper, gradient.T)

    def _as_in_format_one(self, kind: str) -> Reading:
        """The shapes that such a manifest lists were solved as if no seat sloped."""
        if kind == "lean":
            return self._vertex_lean()
        value, gradient = self.reading(kind)
        vertices, rows = gradient()
        if kind in ("width", "depth"):
            return value, lambda: (vertices[:2], rows[:2] * [1, 1, 0])
        return value, lambda: (vertices, rows * [0, 0, 1])

    def reading(self, kind: str) -> Reading:
        if kind.startswith(FORMAT_ONE):
            return self._as_in_format_one(kind.removeprefix(FORMAT_ONE))
        found: Reading = getattr(self, kind)
        return found
