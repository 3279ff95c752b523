"""Anyone's mesh, as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Ints, components, length, pair_keys, starts, sum_by, unit
from ..errors import ShapewrightError
from ..steps import Steps, pausable
from .chunked import by_rows, grouped
from .faces import area_normals, real_corners

MOST_TRIANGLES = 2_000_000  # or points, in a cloud
SMOOTH_WITHIN = np.radians(40)  # faces that meet at more than this are shaded apart


def check_count(count: int, what: str) -> None:
    if count > MOST_TRIANGLES:
        raise ShapewrightError(
            f"The mesh has {count:,} {what}, and the limit is {MOST_TRIANGLES:,}."
        )


@dataclass(frozen=True)
class Polygons:
    """Any mesh, in Blender's form."""

    positions: Floats  # [N, 3]
    corners: Ints  # [C] the vertex at each corner, face after face
    face_starts: Ints  # [F + 1]

    @staticmethod
    def of(positions: Floats, faces: Ints) -> Polygons:
        """From faces [F, n] of one size."""
        return Polygons(positions, faces.ravel(), np.arange(0, faces.size + 1, faces.shape[1]))

    @staticmethod
    def of_quads(positions: Floats, quads: Ints) -> Polygons:
        """Some of which may stand for triangles."""
        real = real_corners(quads)
        return Polygons(positions, quads[real], starts(real.sum(1)))

    @staticmethod
    def joined(meshes: Sequence[Polygons]) -> Polygons:
        offsets = starts([len(mesh.positions) for mesh in meshes])
        return Polygons(
            np.concatenate([mesh.positions for mesh in meshes]),
            np.concatenate([m.corners + o for m, o in zip(meshes, offsets, strict=False)]),
            starts(np.concatenate([mesh.face_sizes for mesh in meshes])),
        )

    def moved(self, positions: Floats) -> Polygons:
        return Polygons(positions, self.corners, self.face_starts)

    @cached_property
    def corner_faces(self) -> Ints:
        return np.repeat(np.arange(len(self.face_sizes)), self.face_sizes)

    @cached_property
    def following(self) -> Ints:
        """The next corner around the face."""
        following = np.arange(1, len(self.corners) + 1)
        following[self.face_starts[1:] - 1] = self.face_starts[:-1]
        return following

    @cached_property
    def backwards(self) -> Ints:
        """The corners in the order that turns every face over."""
        ends = (self.face_starts[:-1] + self.face_starts[1:] - 1)[self.corner_faces]
        return ends - np.arange(len(ends))

    def face_centres(self) -> Floats:
        sums = sum_by(self.corner_faces, self.positions.take(self.corners, 0), len(self.face_sizes))
        return sums / self.face_sizes[:, None]

    def vertex_members(self) -> Ints:
        """For each vertex, the first of its connected piece."""
        return components(self.sides, len(self.positions))

    def face_members(self) -> Ints:
        return self.vertex_members()[self.corners[self.face_starts[:-1]]]

    def face_areas(self) -> Floats:
        fans = self.fans()
        areas = length(area_normals(self.positions, self.corners[fans]))
        return sum_by(self.corner_faces[fans[:, 0]], areas[:, None], len(self.face_sizes))[:, 0]

    def vertex_normals(self) -> Floats:
        triangles = self.corners[self.fans()]
        faces = np.repeat(unit(area_normals(self.positions, triangles)), 3, axis=0)
        return unit(sum_by(triangles.ravel(), faces, len(self.positions)))

    def corner_normals(self) -> Floats:
        """Smooth where a face is near enough to its vertex's normal, and flat elsewhere."""
        fans = self.fans()
        areas = area_normals(self.positions, self.corners[fans])
        flat = unit(sum_by(self.corner_faces[fans[:, 0]], areas, len(self.face_sizes)))
        flat = np.where(flat.any(1, keepdims=True), flat, [0, 1, 0])[self.corner_faces]
        smooth = self.vertex_normals()[self.corners]
        is_smooth = (flat * smooth).sum(1, keepdims=True) > np.cos(SMOOTH_WITHIN * 0.75)
        return np.where(is_smooth, smooth, flat)

    def fans(self) -> Ints:
        """The corners [T, 3] of triangles that cover the faces, if those are convex."""
        first = np.repeat(self.face_starts[:-1], self.face_sizes)
        middle = np.flatnonzero((np.arange(len(first)) != first) & (self.following != first))
        return np.stack([first[middle], middle, middle + 1], axis=1)

    @cached_property
    def face_sizes(self) -> Ints:
        return np.diff(self.face_starts)

    @cached_property
    def sides(self) -> Ints:
        """[C, 2] the directed edge that leaves each corner."""
        return np.stack([self.corners, self.corners[self.following]], axis=1)

    @cached_property
    def edges(self) -> tuple[Ints, Ints]:
        return edges_of(self)

    @cached_property
    def open_corners(self) -> Ints:
        return open_corners_of(self)

    @property
    def open_edges(self) -> Ints:
        return self.sides[self.open_corners]

    @cached_property
    def is_open(self) -> Flags:
        """Whether each vertex is on a boundary, or in no face at all."""
        is_open = np.bincount(self.corners, minlength=len(self.positions)) == 0
        is_open[self.open_edges] = True
        return is_open


def edge_keys(sides: Ints) -> Ints:
    """One integer for each edge [E, 2], whichever way it runs."""
    return pair_keys(np.stack([np.minimum(*sides.T), np.maximum(*sides.T)], axis=1))


@pausable
def edges_of(mesh: Polygons) -> Steps[tuple[Ints, Ints]]:
    """[E, 2], and the one that leaves each corner."""
    first, numbers, _ = yield from grouped((yield from by_rows(edge_keys, mesh.sides)))
    return mesh.sides.take(first, 0), numbers


@pausable
def open_corners_of(mesh: Polygons) -> Steps[Ints]:
    """The corners from which an edge leaves that has only one face."""
    first, _, uses = yield from grouped((yield from by_rows(edge_keys, mesh.sides)))
    return first[uses == 1]
