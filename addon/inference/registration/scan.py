"""What can be read from an external mesh before any model is fitted."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...arrays import Flags, Floats, Ints, length, unit
from ...errors import ShapewrightError
from ...geometry.boundaries import Boundary
from ...geometry.clouds import by_area, scatter
from ...geometry.faces import area_normals
from ...geometry.interpolation import squared_distances
from ...geometry.nearest import nearest
from ...geometry.planes import FLUSH, UP, Plane, compass
from ...geometry.polygons import Polygons, check_count

LEAST_POINTS = 500
LEAST_BOUNDARY = 0.06  # metres; less is a flaw in the mesh, not a cut
RAGGED = 0.15  # how deep a tear may be
SURE_BOUNDARY = 0.5
SPACING = 0.014  # metres between the points that say where there is surface


@dataclass(frozen=True)
class Cloud:
    points: Floats
    normals: Floats
    faces: Ints  # the face that each point lies on


def checked_size(mesh: Polygons, triangles: Ints) -> float:
    """The longest side of a mesh or a cloud that can be fitted at all, stray bits aside."""
    count, what = (
        (len(triangles), "triangles") if len(triangles) else (len(mesh.positions), "points")
    )
    check_count(count, what)
    if not len(triangles) and count < LEAST_POINTS:
        raise ShapewrightError(
            f"The mesh has no faces, and a point cloud needs at least {LEAST_POINTS} points."
        )
    if not np.isfinite(mesh.positions).all():
        raise ShapewrightError("Some of the mesh's vertices are at infinity or not a number.")
    sizes = np.ptp(mesh.positions[_main_vertices(mesh, triangles)], axis=0)
    if not sizes.min() > 0.01 * sizes.max():
        raise ShapewrightError("The mesh is flat or has no surface.")
    return float(sizes.max())


def _main_vertices(mesh: Polygons, triangles: Ints) -> Flags:
    """Those that are not stray: far outside the box that holds nearly all of the surface."""
    positions, faces = mesh.positions, mesh.corners[triangles]
    drawn = positions[:: len(positions) // 20_000 + 1]
    if len(faces):
        shares = np.linspace(0.001, 0.999, 2000)
        drawn = positions[faces[by_area(area_normals(positions, faces), shares)]]
    low, high = np.quantile(drawn.reshape(-1, 3), [0.01, 0.99], axis=0)
    reach = (high - low) / 2 + 0.6 * (high - low).max()
    near: Flags = (np.abs(positions - (low + high) / 2) <= reach).all(1)
    if len(faces):
        return np.bincount(faces[near[faces].all(1)].ravel(), minlength=len(near)) > 0
    return near


class Scan(ABC):
    """Geometry turned and scaled by `frame` to metres with Z up, and centred above the origin."""

    area: float
    boundary: Boundary
    is_whole = False  # whether it is taken to have lost no side

    def __init__(self, mesh: Polygons, triangles: Ints, frame: Floats, device: str) -> None:
        """`triangles` are corners. Nearest points are found on the `device`."""
        self.device = device
        self.frame, self._is_main = frame, _main_vertices(mesh, triangles)
        positions = mesh.positions @ frame
        used = positions[self._is_main]
        self.centre = (used.min(0) + used.max(0)) / 2 * [1, 1, 0]
        self.mesh, self.vertices = mesh.moved(positions - self.centre), used - self.centre
        self.bottom = float(used[:, 2].min())
        self._clouds: dict[float, Cloud] = {}

    def to_source(self, points: Floats) -> Floats:
        """Back to the frame that the mesh came in."""
        return (points + self.centre) @ np.linalg.inv(self.frame)

    def cloud(self, spacing: float = SPACING) -> Cloud:
        if spacing not in self._clouds:
            self._clouds[spacing] = self._scatter(spacing)
        return self._clouds[spacing]

    @abstractmethod
    def _scatter(self, spacing: float) -> Cloud: ...

    @abstractmethod
    def _find_opening(self) -> tuple[Plane | None, bool]:
        """Where it seems to have lost one side, and whether it ends flush with that plane."""

    @cached_property
    def _opening(self) -> tuple[Plane | None, bool]:
        return self._find_opening()

    @property
    def opening(self) -> Plane | None:
        return self._opening[0]

    @property
    def cut(self) -> Plane | None:
        """The opening, unless that is a ragged tear."""
        return self.opening if self._opening[1] else None

    @cached_property
    def is_surely_open(self) -> bool:
        """Whole chairs have open tubes and tenons too, which may happen to look like an opening."""
        if not (opening := self.opening) or not len(self.boundary):
            return False
        there = opening.height(self.boundary.edges).min(1) > -2 * FLUSH
        least = LEAST_BOUNDARY if self.cut and not opening.is_upright else SURE_BOUNDARY
        return bool(self.boundary.lengths[there].sum() >= least)

    def as_whole(self) -> Self:
        """The same, taken to have lost no side."""
        whole = copy(self)
        whole._opening, whole.is_surely_open, whole.is_whole = (None, False), False, True
        return whole

    @property
    def floors(self) -> list[float]:
        """Where the floor may be. A mesh a leg's length above z = 0 may have lost its legs."""
        return [self.bottom] + [0.0] * (0.03 < self.bottom < 0.75)

    @property
    def _sides(self) -> list[Floats]:
        """The ways that an opening may face."""
        return [*self._ends, *compass(self.square + np.arange(4) * np.pi / 2)]

    @property
    def _ends(self) -> list[Floats]:
        """Up; and down, unless the mesh stands on the floor, where feet are often left open."""
        return [UP] + [-UP] * (len(self.floors) > 1)

    @cached_property
    def square(self) -> float:
        """The direction, up to quarter turns, that most upright surface faces."""
        normals = self.cloud().normals
        flat = (normals[:, 0] + 1j * normals[:, 1]) ** 4
        turns, weights = np.angle(flat), np.abs(flat)
        votes, edges = np.histogram(turns, 90, (-np.pi, np.pi), weights=weights)
        best = edges[(np.exp(30 * np.cos(edges[:-1] - edges[:, None]) - 30) @ votes).argmax()]
        for sharpness in (30, 300, 3000):
            best = np.angle(flat @ np.exp(sharpness * (np.cos(turns - best) - 1)))
        return float(best / 4)


class MeshScan(Scan):
    def __init__(self, mesh: Polygons, triangles: Ints, frame: Floats, device: str) -> None:
        super().__init__(mesh, triangles, frame, device)
        triangles = triangles[self._is_main[mesh.corners[triangles]].all(1)]
        self._triangles, self._faces = mesh.corners[triangles], mesh.corner_faces[triangles[:, 0]]
        self._normals = area_normals(self.mesh.positions, self._triangles)
        self.area = float(length(self._normals).sum())
        middles = self.mesh.positions[self._triangles[:, 0]] - self.vertices.mean(0)
        if np.einsum("ti,ti->", middles, self._normals) < 0:  # it is inside out
            self._normals = -self._normals
        self.boundary = Boundary.of(self.mesh.positions, self._triangles)

    def _scatter(self, spacing: float) -> Cloud:
        points, chosen, _, normals = scatter(
            self.mesh.positions, self._triangles, spacing, self._normals
        )
        return Cloud(points, normals, self._faces[chosen])

    def _find_opening(self) -> tuple[Plane | None, bool]:
        tear = self._tear(flush := self._flush_plane())
        return tear or flush, not tear

    def _tear(self, plane: Plane | None) -> Plane | None:
        """Deleting vertices leaves boundary loops at several depths, all facing one way."""
        if not len(self.boundary) or not len(ends := self.boundary.ends()):
            return None
        boundary = ends.thinned(2000)
        middles, outwards, cloud = boundary.edges.mean(1), boundary.outwards, self.cloud().points
        # A loop that faces more surface is only the hidden end of a member.
        lengths = boundary.lengths * len(ends) / len(boundary)
        lengths *= nearest(middles + 0.03 * outwards, cloud, self.device)[1] > 0.02
        normal = max(self._sides, key=lambda n: lengths @ (outwards @ n))
        facing = (lengths > 0) & (outwards @ normal > 0.5)
        # And so is one that has any surface in line with it, further on.
        flat, depths = Plane(normal, 0.0).flattened, cloud @ normal
        in_line = squared_distances(flat(middles[facing]), flat(cloud[::2])) < SPACING**2
        covered = (in_line & (depths[::2] > (middles[facing] @ normal)[:, None] + 0.02)).any(1)
        facing[facing] = ~covered
        if lengths[facing].sum() < max(LEAST_BOUNDARY, 0.4 * lengths.sum()):
            return None
        along = middles @ normal
        facing &= along > along[facing].max() - RAGGED
        if plane and self.boundary.within(plane).lengths.sum() > 0.7 * lengths[facing].sum():
            return None
        low, high = np.quantile(along[facing], [0.05, 0.95])
        return Plane(normal, float(low)) if np.mean(depths > high + 0.05) < 0.1 else None

    def _flush_plane(self) -> Plane | None:
        """The level or upright plane that has the whole mesh behind it and most boundary in it."""
        if not len(boundary := self.boundary.thinned(20_000)):
            return None
        # An upright plane that only touches the loops holds a side of their outline from above.
        ends = boundary.edges[:, 0]
        outline = ends[np.unique((ends @ compass(np.radians(np.arange(360))).T).argmax(0))]
        outline = outline[np.argsort(np.arctan2(*(outline - outline.mean(0)).T[1::-1]))]
        outwards = np.cross(np.roll(outline, -1, axis=0) - outline, UP)
        outwards = outwards[np.argsort(-length(outwards))]
        best, most = None, LEAST_BOUNDARY
        for normal in [*self._ends, *unit(outwards[length(outwards) > 0.005])]:
            depths = (boundary.edges @ normal).min(1)
            if boundary.lengths[depths > depths.max() - FLUSH].sum() > most:
                plane = Plane(normal, float((self.vertices @ normal).max()))
                if (total := boundary.lengths[depths > plane.offset - FLUSH].sum()) > most:
                    best, most = plane, total
        return best
