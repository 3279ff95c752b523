"""What can be read from a stranger's mesh before any model is fitted."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Ints, area_normals, length, unit
from ..errors import ShapewrightError
from ..polygons import Polygons
from .clouds import scatter

MOST_TRIANGLES = 2_000_000
FLUSH = 0.0005  # metres within which a vertex lies in a plane
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Plane:
    """The mesh was cut away where `height` is positive."""

    normal: Floats
    offset: float

    def height(self, points: Floats) -> Floats:
        return np.asarray(points @ self.normal - self.offset)

    def mirror(self, points: Floats) -> Floats:
        return np.asarray(points - 2 * self.height(points)[..., None] * self.normal)


@dataclass(frozen=True)
class Cloud:
    points: Floats
    normals: Floats
    faces: Ints  # the face that each point lies on


def checked_size(mesh: Polygons, triangles: Ints) -> float:
    """The longest side of a mesh that can be fitted at all, stray bits aside."""
    if not len(triangles):
        raise ShapewrightError("The mesh has no faces.")
    if len(triangles) > MOST_TRIANGLES:
        raise ShapewrightError(
            f"The mesh has {len(triangles):,} triangles, and the limit is {MOST_TRIANGLES:,}."
        )
    if not np.isfinite(mesh.positions).all():
        raise ShapewrightError("Some of the mesh's vertices are at infinity or not a number.")
    triangles = mesh.corners[triangles]
    sizes = np.ptp(mesh.positions[_used(triangles[_is_main(mesh.positions, triangles)])], axis=0)
    if not sizes.min() > 0.01 * sizes.max():
        raise ShapewrightError("The mesh is flat or has no surface.")
    return float(sizes.max())


def _used(triangles: Ints) -> Ints:
    return np.flatnonzero(np.bincount(triangles.ravel()))


def _is_main(positions: Floats, triangles: Ints) -> Flags:
    """Which triangles are not stray: far outside the box that holds nearly all of the surface."""
    area = np.cumsum(length(area_normals(positions, triangles)), dtype=float)
    drawn = triangles[area.searchsorted(area[-1] * np.linspace(0.001, 0.999, 2000))]
    low, high = np.quantile(positions[drawn].reshape(-1, 3), [0.01, 0.99], axis=0)
    near = (
        np.abs(positions - (low + high) / 2) <= (high - low) / 2 + 0.6 * (high - low).max()
    ).all(1)
    return np.asarray(near[triangles].all(1))


class Scan:
    """A mesh turned and scaled by `frame` to metres with Z up, and centred above the origin."""

    def __init__(self, mesh: Polygons, triangles: Ints, frame: Floats) -> None:
        """`triangles` are corners."""
        positions = mesh.positions @ frame
        triangles = triangles[_is_main(positions, mesh.corners[triangles])]
        self.frame, self.triangles = frame, mesh.corners[triangles]
        self._faces, used = mesh.corner_faces[triangles[:, 0]], positions[_used(self.triangles)]
        self.centre = (used.min(0) + used.max(0)) / 2 * [1, 1, 0]
        self.mesh, self.vertices = mesh.moved(positions - self.centre), used - self.centre
        self.bottom = float(used[:, 2].min())
        self.area = float(length(area_normals(positions, self.triangles)).sum())
        self._clouds: dict[float, Cloud] = {}

    def to_source(self, points: Floats) -> Floats:
        """Back to the frame that the mesh came in."""
        return (points + self.centre) @ np.linalg.inv(self.frame)

    def cloud(self, spacing: float) -> Cloud:
        if spacing not in self._clouds:
            chosen, weights, normals = scatter(self.mesh.positions, self.triangles, spacing)
            points = np.einsum("nc,nci->ni", weights, self.mesh.positions[self.triangles[chosen]])
            self._clouds[spacing] = Cloud(points, normals, self._faces[chosen])
        return self._clouds[spacing]

    @cached_property
    def rims(self) -> Floats:
        """[E, 2, 3] the edges of holes. Vertices in one place count as one, as in triangle soup."""
        cells = np.rint(self.mesh.positions / 1e-5).astype(np.int64) & 0x1FFFFF
        _, first, merged = np.unique(
            cells @ [1 << 42, 1 << 21, 1], return_index=True, return_inverse=True
        )
        edges = Polygons.of(self.mesh.positions, first[merged][self.triangles]).open_edges
        return self.mesh.positions[edges[edges[:, 0] != edges[:, 1]]]

    @cached_property
    def cut(self) -> Plane | None:
        """The level or upright plane that has the whole mesh behind it and most rim in it."""
        rims = self.rims[:: len(self.rims) // 20_000 + 1]
        if not len(rims):
            return None
        spans = rims[:, 1] - rims[:, 0]
        normals = [UP] + [-UP] * (min(self.floors) < self.bottom - 0.03)
        # An upright plane that only touches the rims holds a side of their outline from above.
        outline = rims[np.unique((rims[:, 0] @ _compass(360).T).argmax(0)), 0]
        outline = outline[np.argsort(np.arctan2(*(outline - outline.mean(0)).T[1::-1]))]
        normals += list(unit(np.cross(np.roll(outline, -1, axis=0) - outline, UP)))
        best, most = None, 0.06  # metres of rim; less is a flaw in the mesh, not a cut
        for normal in normals:
            plane = Plane(normal, float((self.vertices @ normal).max()))
            flush = (plane.height(rims) > -FLUSH).all(1)
            if normal.any() and (total := length(spans[flush]).sum()) > most:
                best, most = plane, total
        return best

    @property
    def floors(self) -> list[float]:
        """Where the floor may be. A mesh a leg's length above z = 0 may have lost its legs."""
        return [self.bottom] + [0.0] * (0.03 < self.bottom < 0.75)

    @cached_property
    def headings(self) -> list[float]:
        """Turns about the vertical that would square the mesh up with the axes."""
        normals = self.cloud(0.025).normals
        flat = normals[:, 0] + 1j * normals[:, 1]
        angles = np.radians(np.arange(90))
        votes = np.exp(30 * np.cos(4 * (np.angle(flat) - angles[:, None])) - 30) @ np.abs(flat) ** 4
        square = [float(angles[votes.argmax()])]
        if self.cut and abs(self.cut.normal[2]) < 0.5:
            square.insert(0, float(np.arctan2(self.cut.normal[1], self.cut.normal[0])))
        distinct: list[float] = []
        for angle in [*square, 0.0]:
            if all(np.cos(4 * (angle - other)) < 0.7 for other in distinct):
                distinct.append(angle)
        return [quarter * np.pi / 2 - angle for angle in distinct for quarter in range(4)]


def _compass(count: int) -> Floats:
    angles = np.arange(count) * 2 * np.pi / count
    return np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
