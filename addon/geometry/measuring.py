"""The kinds of dimension. Each is a short function of some parts' vertices.

Each returns the few vertices that decide the value, and how the value changes with them, so that
the solver can aim for a value.
"""

import math
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ..arrays import Flags, Floats, Ints

# The value, the deciding vertices [n], and the value's gradient [n, 3] in their positions.
Reading: TypeAlias = tuple[float, Ints, Floats]

KINDS = ("top", "surface", "width", "depth", "lean")
FORMAT_ONE = "1:"  # before a kind, for remaking what a manifest of that format lists
ABOVE_THE_SURFACE = 0.05  # metres; a shell's wall higher than this is no longer its seat
LEAN_BETWEEN = (0.65, 0.9)  # shares of the parts' height


# With its diagonal, so that a twisted quad reads the same as its two triangles.
_EDGES = ([0, 1, 2, 3, 0, 2], [1, 2, 3, 0, 2, 0])
_OFF_CENTRE = (1e-4, 0.7e-4)  # the origin itself tends to lie on an edge


def _mixed(corners: Flags) -> Ints:
    """The quads of which some corners [F, 4] are flagged, and some are not. It reads a quad's four
    flags as one number, since numpy is slow along so short an axis."""
    return ((corners.view(np.uint32)[:, 0] - np.uint32(1)) < 0x01010100).nonzero()[0]


class Measured:
    """Some parts' vertices. Each of the KINDS is a property."""

    def __init__(self, points: Floats, quads: Ints) -> None:
        self.points, self.quads = points, quads
        self.x, self.y, self.z = points.T

    @property
    def top(self) -> Reading:
        """The height of the highest point."""
        highest = self.z.argmax(keepdims=True)
        return float(self.z[highest[0]]), highest, np.array([[0.0, 0, 1]])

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
                areas = [p[0] * q[1] - p[1] * q[0] for p, q in ((b, c), (c, a), (a, b))]
                if (total := sum(areas)) and all(area * total >= 0 for area in areas):
                    height = (areas[0] * a[2] + areas[1] * b[2] + areas[2] * c[2]) / total
                    if best is None or height > best[0]:
                        best = height, [quad[0], *quad[i : i + 2]], areas, a, b, c
        if best is None:
            return self.top
        # A sloping face also rises under the origin as it slides.
        height, triangle, areas, a, b, c = best
        (x, y, z), (u, v, w) = ([p - q for p, q in zip(e, a, strict=True)] for e in (b, c))
        normal, total = [y * w - z * v, z * u - x * w, x * v - y * u], sum(areas)
        gradient = [[area * n / total**2 for n in normal] for area in areas]
        return height, np.array(triangle), np.array(gradient)

    def _span(self, along: Floats, axis: list[int]) -> Reading:
        """The extent along an axis, of what lies no higher than just above the surface."""
        # A steep ramp and not a cut, so that the value never jumps as a vertex passes the level.
        excess = 4 * np.maximum(self.z - (self.surface[0] + ABOVE_THE_SURFACE), 0)
        highs, lows = along - excess, along + excess
        high, low = highs.argmax(), lows.argmin()
        slopes, (_, under, by_surface) = 4.0 * (excess[[high, low], None] > 0), self.surface
        gradient = [np.outer([1, -1], axis) - slopes * [0, 0, 1], slopes.sum() * by_surface]
        return float(highs[high] - lows[low]), np.append([high, low], under), np.vstack(gradient)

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
        a, b = (quads.take(corners, axis=1).ravel() for corners in _EDGES)
        a, b = a[crossing := above[b] & ~above[a]], b[crossing]
        if not len(a):
            return 0.0, ends, np.zeros((2, 3))
        rise, run = (along[b].astype(float) - along[a] for along in (self.z, self.y))
        ys = self.y[a] + (t := (level - self.z[a]) / rise) * run
        outer = [ys.argmin(), ys.argmax()]
        t, slopes = t[outer], run[outer] / rise[outer]
        by_edge = np.outer([1, 1], [0, 1, 0]) - np.outer(slopes, [0, 0, 1])
        by_level = np.outer([1 - share, share], [0, 0, slopes.sum()])
        gradient = np.concatenate([(1 - t)[:, None] * by_edge, t[:, None] * by_edge, by_level])
        return float(ys[outer].mean()), np.concatenate([a[outer], b[outer], ends]), gradient / 2

    @property
    def lean(self) -> Reading:
        """Degrees from upright of the centre line between two heights, seen from the side. It is
        read from the outline, so every level of detail gives about the same."""
        ends = np.array([self.z.argmin(), self.z.argmax()])
        lower, upper = (self._middle(share, ends) for share in LEAN_BETWEEN)
        part = LEAN_BETWEEN[1] - LEAN_BETWEEN[0]
        run, rise = upper[0] - lower[0], part * float(np.ptp(self.z[ends])) + 1e-12
        by_rise = np.outer([-part, part], [0, 0, 1])
        gradient = np.concatenate([-rise * lower[2], rise * upper[2], -run * by_rise])
        vertices = np.concatenate([lower[1], upper[1], ends])
        return (
            math.degrees(math.atan2(run, rise)),
            vertices,
            np.degrees(gradient) / (run**2 + rise**2),
        )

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
        return math.degrees(math.atan(slope)), upper, gradient.T * math.degrees(1 / (1 + slope**2))

    def _as_in_format_one(self, kind: str) -> Reading:
        """The shapes that such a manifest lists were solved as if no seat sloped."""
        if kind == "lean":
            return self._vertex_lean()
        value, vertices, gradient = self.reading(kind)
        if kind in ("width", "depth"):
            return value, vertices[:2], gradient[:2] * [1, 1, 0]
        return value, vertices, gradient * [0, 0, 1]

    def reading(self, kind: str) -> Reading:
        if kind.startswith(FORMAT_ONE):
            return self._as_in_format_one(kind.removeprefix(FORMAT_ONE))
        found: Reading = getattr(self, kind)
        return found
