"""An external mesh or cloud, cleaned and sampled."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ...arrays import Flags, Floats, Ints, box_of, length, sum_by, unit
from ...errors import ShapewrightError, rounded
from ...geometry.boundaries import Boundary, each_once, in_one_place
from ...geometry.chunked import by_rows, connected
from ...geometry.clouds import (
    barycentric,
    by_area,
    cell_keys,
    cell_size,
    random_on,
    thinned,
    unsigned_normals,
)
from ...geometry.faces import area_normals, sides
from ...geometry.nearest import nearest
from ...geometry.planes import MIDDLE, Plane
from ...geometry.polygons import Polygons, check_count
from ...recognition.inputs import BOUNDARY_REFERENCE, FINENESS, Samples
from ...steps import Steps, pausable
from .pose import turn

LEAST_POINTS, MOST_POINTS = 500, 7000
SIZES = (1e-6, 1e9)  # that single precision can measure
TENON, MOST_TENONS = 25, 1000  # the longest way round one, in spacings


@dataclass(frozen=True)
class Cloud:
    points: Floats
    normals: Floats  # of either sign, since other people's faces may be wound any way
    faces: Ints  # the face that each point lies on

    def only(self, chosen: Ints | Flags | slice) -> Cloud:
        return Cloud(self.points[chosen], self.normals[chosen], self.faces[chosen])

    def thinned(self, spacing: float) -> Cloud:
        """The first in each cell, in random order. Cells begin beside the corner of its box, so
        that they move with it and flat sides lie within them."""
        keys = cell_keys(self.points - box_of(self.points)[0] + spacing / 3, spacing)
        return self.only(np.random.default_rng(0).permutation(thinned(keys)))


def _check(mesh: Polygons, triangles: Ints) -> None:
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


def _area_normals(positions: Floats, triangles: Ints) -> Steps[Floats]:
    return by_rows(partial(area_normals, positions), triangles)


def _main_vertices(positions: Floats, triangles: Ints) -> Steps[Flags]:
    """Those that are not stray: far outside the box that holds nearly all of the surface."""
    drawn = positions[:: len(positions) // 20_000 + 1]
    if len(triangles):
        shares = np.linspace(0.001, 0.999, 2000)
        normals = yield from _area_normals(positions, triangles)
        drawn = positions[triangles[by_area(normals, shares)]]
    low, high = np.quantile(drawn.reshape(-1, 3), [0.01, 0.99], axis=0)
    reach = (high - low) / 2 + 0.6 * (high - low).max()
    near = yield from by_rows(
        lambda some: (np.abs(some - (low + high) / 2) <= reach).all(1), positions
    )
    if len(triangles):
        main = yield from by_rows(lambda some: some[near[some].all(1)], triangles)
        return np.bincount(main.ravel(), minlength=len(near)) > 0
    return near


def _of_faces(positions: Floats, triangles: Ints, faces: Ints) -> Steps[Cloud]:
    normals = yield from _area_normals(positions, triangles)
    if not normals.any():
        raise ShapewrightError("The mesh is flat or has no surface.")
    chosen, weights = random_on(normals, 4 * MOST_POINTS, np.random.default_rng(0))
    points = barycentric(weights, positions[triangles[chosen]])
    return Cloud(points, unit(normals[chosen]), faces[chosen])


def _of_points(points: Floats) -> Steps[Cloud]:
    spacing = float(length(np.ptp(box_of(points), axis=0))) / FINENESS
    keys = yield from by_rows(lambda some: cell_keys(some - points[0], spacing / 2), points)
    yield None
    kept = thinned(keys)
    yield None
    points = points[np.random.default_rng(0).permutation(kept)[: 4 * MOST_POINTS]]
    own = points - points[0]
    return Cloud(points, unsigned_normals(own, cell_size(own, spacing)), np.zeros(len(own), int))


@dataclass(frozen=True, eq=False)
class Scan:
    """A mesh or a cloud without its stray bits, and with each face once, in any frame."""

    mesh: Polygons
    welds: Ints  # for each vertex, the first in its place; or -1, if it is stray
    triangles: Ints  # [T, 3] of those
    faces: Ints  # [T] the face of each
    dense: Cloud  # in random order
    boundary: Boundary
    device: str  # on which nearest points are found
    matrix: Floats  # [4, 3] from the frame that the mesh came in, for rows that end in 1

    @staticmethod
    @pausable
    def of(mesh: Polygons, corners: Ints, device: str) -> Steps[Scan]:
        """`corners` [T, 3] cover the mesh's faces."""
        _check(mesh, corners)
        positions, triangles = mesh.positions.astype(float), mesh.corners[corners]
        is_main = yield from _main_vertices(positions, triangles)
        yield None
        main = positions.compress(is_main, 0)
        yield None
        sizes = np.ptp(box_of(main), axis=0) if len(main) else np.zeros(3)
        if not sizes.min() > 0.01 * sizes.max():
            raise ShapewrightError("The mesh is flat or has no surface.")
        if not SIZES[0] < (size := float(sizes.max())) < SIZES[1]:
            raise ShapewrightError(
                f"The mesh is {rounded(size)} units across, which is not life size in any unit. "
                "Scale it."
            )
        yield None
        mesh, is_kept = mesh.moved(positions), is_main[triangles].all(1)
        gathered = np.where(is_main[:, None], positions, positions[is_main.argmax()])
        yield None
        vertex = yield from in_one_place.steps(gathered)
        triangles = vertex[triangles.compress(is_kept, 0)]
        triangles, kept = yield from each_once.steps(triangles, len(positions))
        faces = mesh.corner_faces[corners[is_kept, 0][kept]]
        if len(corners):
            dense = yield from _of_faces(positions, triangles, faces)
        else:
            dense = yield from _of_points(main)
        boundary = yield from Boundary.of.steps(positions, triangles)
        vertex = np.where(is_main, vertex, -1)
        return Scan(mesh, vertex, triangles, faces, dense, boundary, device, np.eye(4, 3))

    def moved(self, rotation: Floats, scale: float = 1.0, origin: Floats | float = 0.0) -> Scan:
        """Turned, then with that point as its `origin`, and then scaled."""
        positions = self.mesh.positions @ rotation
        positions -= origin
        positions *= scale
        points = scale * (self.dense.points @ rotation - origin)
        return replace(
            self,
            mesh=self.mesh.moved(positions),
            dense=Cloud(points, self.dense.normals @ rotation, self.dense.faces),
            boundary=self.boundary.moved(positions),
            matrix=scale * (self.matrix @ rotation - np.eye(4)[:, 3:] * origin),
        )

    def centred_on(self, mirror: Plane) -> Scan:
        """With that upright plane as x = 0, by the lesser turn."""
        sign = float(np.sign(mirror.normal[0]))
        x, y, _ = sign * mirror.normal
        return self.moved(turn(-math.atan2(y, x)), origin=sign * mirror.offset * MIDDLE.normal)

    def without(self, is_gone: Flags) -> Steps[Scan]:
        """Those triangles."""
        triangles, faces = self.triangles[~is_gone], self.faces[~is_gone]
        dense = yield from _of_faces(self.mesh.positions, triangles, faces)
        boundary = yield from Boundary.of.steps(self.mesh.positions, triangles)
        return replace(self, triangles=triangles, faces=faces, dense=dense, boundary=boundary)

    def to_source(self, points: Floats) -> Floats:
        """Back to the frame that the mesh came in."""
        return (points - self.matrix[3]) @ np.linalg.inv(self.matrix[:3])

    @property
    def is_cloud(self) -> bool:
        return not len(self.triangles)

    @cached_property
    def vertices(self) -> Floats:
        """Each place once."""
        used = np.bincount(self.triangles.ravel(), minlength=len(self.mesh.positions)) > 0
        return self.dense.points if self.is_cloud else self.mesh.positions[used]

    def members(self) -> Steps[Ints]:
        """A label for each face, which those of one connected piece share; -1 if it is stray."""
        firsts = self.welds[self.mesh.corners[self.mesh.face_starts[:-1]]]
        members = yield from connected((yield from by_rows(sides, self.triangles)), len(self.welds))
        return np.where(firsts < 0, -1, members[firsts])

    @cached_property
    def box(self) -> Floats:
        return box_of(self.vertices)

    def area(self) -> Steps[float]:
        return float(length((yield from _area_normals(self.mesh.positions, self.triangles))).sum())

    @cached_property
    def spacing(self) -> float:
        """Between the points of its usual cloud."""
        return float(length(self.box[1] - self.box[0])) / FINENESS

    @cached_property
    def cloud(self) -> Cloud:
        """Spread evenly, in random order."""
        return self.dense.thinned(self.spacing).only(slice(MOST_POINTS))

    @cached_property
    def _shown_lengths(self) -> Floats:
        """Of the open edges. A tenon that is left open runs straight into the member that hides
        it, and counts for nothing."""
        boundary, lengths = self.boundary, self.boundary.lengths
        loops, loop = np.unique(boundary.loop, return_inverse=True)
        totals = np.bincount(loop, lengths) + 1e-12
        facing, middles = (
            sum_by(loop, each * lengths[:, None], len(loops)) / totals[:, None]
            for each in (boundary.outwards, boundary.edges.mean(1))
        )
        ends = np.flatnonzero((length(facing) > 0.9) & (totals < TENON * self.spacing))[
            :MOST_TENONS
        ]
        ahead = middles[ends] + self.spacing * np.arange(1, 4)[:, None, None] * unit(facing[ends])
        gaps = nearest(ahead.reshape(-1, 3), self.cloud.points, self.device)[1].reshape(3, -1)
        return np.where(np.isin(loop, ends[gaps.min(0) < 0.8 * self.spacing]), 0, lengths)

    @cached_property
    def outline(self) -> tuple[Floats, Ints]:
        """Random points on the open edges that show, and the edge of each."""
        total = self._shown_lengths.sum()
        count = int(np.clip(4 * total / self.spacing, BOUNDARY_REFERENCE, 1500)) * bool(total)
        shares = np.random.default_rng(0).random((2, count))
        edges = self._shown_lengths.cumsum().searchsorted(0.99999 * total * shares[0], "right")
        a, b = self.boundary.edges[edges].swapaxes(0, 1)
        return a + shares[1, :, None] * (b - a), edges

    @cached_property
    def samples(self) -> Samples:
        """For the recogniser."""
        (points, edges), total = self.outline, float(self._shown_lengths.sum())
        arrays = self.cloud.points, self.cloud.normals, points, self.boundary.outwards[edges]
        surface, normals, boundary, outwards = (each.astype(np.float32) for each in arrays)
        return Samples(surface, normals, boundary, outwards, total, self.is_cloud)

    @cached_property
    def square(self) -> float:
        """The direction, up to quarter turns, that most upright surface faces."""
        normals = self.cloud.normals
        flat = (normals[:, 0] + 1j * normals[:, 1]) ** 4
        turns, weights = np.angle(flat), np.abs(flat)
        votes, edges = np.histogram(turns, 90, (-np.pi, np.pi), weights=weights)
        best = edges[(np.exp(30 * np.cos(edges[:-1] - edges[:, None]) - 30) @ votes).argmax()]
        for sharpness in (30, 300, 3000):
            best = np.angle(flat @ np.exp(sharpness * (np.cos(turns - best) - 1)))
        return float(best / 4)
