"""A bare point cloud, read as a surface."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from ...geometry.boundaries import Boundary
from ...geometry.clouds import cell_keys, cell_size, thinned, thinned_to, unsigned_normals
from ...geometry.planes import Plane
from ...geometry.polygons import Polygons
from .scan import SPACING, Cloud, MeshScan, Scan

LEAST_OPENING = 0.25  # metres of boundary
CLOSED = 0.25  # the most of a side's surface that may face outwards, if that side is a cut


class PointScan(Scan):
    """Its normals have no sign, and it has no boundary."""

    def __init__(self, mesh: Polygons, triangles: Ints, frame: Floats, device: str) -> None:
        super().__init__(mesh, triangles, frame, device)
        self._points = self.vertices[thinned(cell_keys(self.vertices, SPACING / 3))]
        self._size = cell_size(self._points, SPACING)
        self.area = len(np.unique(cell_keys(self._points, self._size))) * self._size**2
        self._normals = unsigned_normals(self._points, self._size)
        self.boundary = Boundary.of(self._points[:0], triangles)

    def _scatter(self, spacing: float) -> Cloud:
        kept = thinned_to(self._points, spacing)
        return Cloud(self._points[kept], self._normals[kept], np.zeros(len(kept), int))

    def _find_opening(self) -> tuple[Plane | None, bool]:
        """A closed shape ends in surface that faces outwards; a cut one in walls that just stop."""
        best, most = None, LEAST_OPENING
        for normal in self._sides:
            depths = self._points @ normal
            plane = Plane(normal, float(np.quantile(depths, 0.999)))
            last = depths > plane.offset - self._size / 2
            outwards = np.mean(np.abs(self._normals[last] @ normal) > 0.8)
            boundary = last.mean() * self.area / (self._size / 2) * (1 - outwards / CLOSED)
            if boundary > most:
                best, most = plane, boundary
        return best, True


def scan_of(mesh: Polygons, triangles: Ints, frame: Floats, device: str) -> Scan:
    return (MeshScan if len(triangles) else PointScan)(mesh, triangles, frame, device)
