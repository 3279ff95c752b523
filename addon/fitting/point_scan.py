"""A bare point cloud, read as a surface."""

from __future__ import annotations

import itertools

import numpy as np

from ..arrays import Floats, Ints, sum_by
from ..polygons import Polygons
from .clouds import cell_keys, thinned
from .planes import Plane, compass
from .rims import Rims
from .scan import SPACING, Cloud, Scan

NEIGHBOURS = 6  # points in a cell, for a normal to be found
LEAST_OPENING = 0.25  # metres of rim
CLOSED = 0.25  # the most of a side's surface that may face outwards, if that side is a cut


def _normals(points: Floats, size: float) -> Floats:
    """The direction in which each point's neighbours spread least, over eight shifted grids."""
    spread = np.zeros((len(points), 9))
    for shift in itertools.product((0, size / 2), repeat=3):
        cell = np.unique(cell_keys(points + shift, size), return_inverse=True)[1]
        count = np.bincount(cell)
        offsets = points - (sum_by(cell, points, len(count)) / count[:, None])[cell]
        squares = (offsets[:, :, None] * offsets[:, None]).reshape(-1, 9)
        spread += sum_by(cell, squares, len(count))[cell]
    return np.asarray(np.linalg.eigh(spread.reshape(-1, 3, 3))[1][..., 0])


class PointScan(Scan):
    """Its normals have no sign, and it has no rims."""

    def __init__(self, mesh: Polygons, triangles: Ints, frame: Floats) -> None:
        super().__init__(mesh, triangles, frame)
        self._points = self.vertices[thinned(cell_keys(self.vertices, SPACING / 3))]
        self._size = SPACING
        while len(self._points) < NEIGHBOURS * (cells := self._cells(self._size)):
            self._size *= 1.25
        self.area = cells * self._size**2
        self._normals = _normals(self._points, self._size)
        self.rims = Rims.of(self._points[:0], triangles)

    def _cells(self, size: float) -> int:
        return len(np.unique(cell_keys(self._points, size)))

    def _scatter(self, spacing: float) -> Cloud:
        kept = thinned(cell_keys(self._points, spacing / 1.3))
        return Cloud(self._points[kept], self._normals[kept], np.zeros(len(kept), int))

    def _find_opening(self) -> tuple[Plane | None, bool]:
        """A closed shape ends in surface that faces outwards; a cut one in walls that just stop."""
        best, most = None, LEAST_OPENING
        for normal in [*self._ends, *compass(self.square + np.arange(4) * np.pi / 2)]:
            depths = self._points @ normal
            plane = Plane(normal, float(np.quantile(depths, 0.999)))
            last = depths > plane.offset - self._size / 2
            outwards = np.mean(np.abs(self._normals[last] @ normal) > 0.8)
            rim = last.mean() * self.area / (self._size / 2) * (1 - outwards / CLOSED)
            if rim > most:
                best, most = plane, rim
        return best, True
