"""What can be read from a stranger's mesh before any model is fitted."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Ints, area_normals, length, unit
from ..errors import ShapewrightError
from ..polygons import Polygons
from .clouds import cell_keys, nearest, scatter

MOST_TRIANGLES = 2_000_000
FLUSH = 0.0005  # metres within which a vertex lies in a plane
LEAST_RIM = 0.06  # metres; less is a flaw in the mesh, not a cut
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Plane:
    """The mesh was cut away where `height` is positive."""

    normal: Floats
    offset: float

    def height(self, points: Floats) -> Floats:
        return np.asarray(points @ self.normal - self.offset)

    def is_square_to(self, direction: Floats) -> bool:
        """Whether its normal is that direction or the opposite, give or take a fit's error."""
        return bool(abs(self.normal @ direction) > 0.98)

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
            points, chosen, _, normals = scatter(self.mesh.positions, self.triangles, spacing)
            self._clouds[spacing] = Cloud(points, normals, self._faces[chosen])
        return self._clouds[spacing]

    @cached_property
    def _rim_triangles(self) -> Floats:
        """[E, 3, 3] each open edge's two ends, then its triangle's third corner. Vertices in one
        place count as one, as in triangle soup."""
        keys = cell_keys(self.mesh.positions + 5e-6, 1e-5)
        _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
        triangles = first[merged][self.triangles]
        welded = Polygons.of(
            self.mesh.positions, triangles[(triangles != np.roll(triangles, 1, 1)).all(1)]
        )
        a = welded.open_corners
        b = welded.following[a]
        return welded.positions[welded.corners[np.stack([a, b, welded.following[b]], axis=1)]]

    @property
    def rims(self) -> Floats:
        """[E, 2, 3] the edges of holes."""
        return self._rim_triangles[:, :2]

    @property
    def _ends(self) -> list[Floats]:
        """Up; and down, unless the mesh stands on the floor, where feet are often left open."""
        return [UP] + [-UP] * (min(self.floors) < self.bottom - 0.03)

    @property
    def opening(self) -> Plane | None:
        """Where the mesh has lost one side: where a ragged tear begins, or else its cut."""
        return self._tear or self.cut

    @cached_property
    def _tear(self) -> Plane | None:
        """Deleting vertices leaves rims at several depths, which all face the same way."""
        a, b, c = self._rim_triangles[:: len(self.rims) // 2000 + 1].swapaxes(0, 1)
        if not len(a):
            return None
        middles, outwards = (a + b) / 2, unit(np.cross(b - a, np.cross(b - a, c - a)))
        cloud = self.cloud(0.014).points
        # A rim that faces more surface is only the hidden end of a member.
        lengths = length(b - a) * (nearest(middles + 0.03 * outwards, cloud)[1] > 0.02)
        level = [np.array([np.cos(h), -np.sin(h), 0]) for h in self.headings[:4]]
        normal = max([*self._ends, *level], key=lambda n: lengths @ (outwards @ n))
        facing = (lengths > 0) & (outwards @ normal > 0.5)
        if lengths[facing].sum() < max(LEAST_RIM, 0.5 * lengths.sum()):
            return None
        if plane := self._flush_plane:
            flush = plane.height(middles) > -FLUSH
            if lengths[flush].sum() > 0.7 * lengths[facing].sum():
                return None
        low, high = np.quantile(middles[facing] @ normal, [0.05, 0.95])
        return Plane(normal, float(low)) if np.mean(cloud @ normal > high + 0.05) < 0.1 else None

    @property
    def cut(self) -> Plane | None:
        return None if self._tear else self._flush_plane

    @cached_property
    def _flush_plane(self) -> Plane | None:
        """The level or upright plane that has the whole mesh behind it and most rim in it."""
        rims = self.rims[:: len(self.rims) // 20_000 + 1]
        if not len(rims):
            return None
        spans = rims[:, 1] - rims[:, 0]
        normals = self._ends
        # An upright plane that only touches the rims holds a side of their outline from above.
        outline = rims[np.unique((rims[:, 0] @ _compass(360).T).argmax(0)), 0]
        outline = outline[np.argsort(np.arctan2(*(outline - outline.mean(0)).T[1::-1]))]
        outwards = np.cross(np.roll(outline, -1, axis=0) - outline, UP)
        normals += list(unit(outwards[length(outwards) > 0.005]))
        best, most = None, LEAST_RIM
        for normal in normals:
            plane = Plane(normal, float((self.vertices @ normal).max()))
            flush = (plane.height(rims) > -FLUSH).all(1)
            if (total := length(spans[flush]).sum()) > most:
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
        if (plane := self._flush_plane) and abs(plane.normal[2]) < 0.5:
            square.insert(0, float(np.arctan2(plane.normal[1], plane.normal[0])))
        distinct: list[float] = []
        for angle in [*square, 0.0]:
            if all(np.cos(4 * (angle - other)) < 0.7 for other in distinct):
                distinct.append(angle)
        return [quarter * np.pi / 2 - angle for angle in distinct for quarter in range(4)]


def _compass(count: int) -> Floats:
    angles = np.arange(count) * 2 * np.pi / count
    return np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
