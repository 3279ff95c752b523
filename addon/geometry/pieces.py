"""Geometry on its way to being added to a mesh, which keeps its UVs through every cut."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints, length, starts
from ..steps import Steps
from .chunked import by_rows
from .faces import area_normals
from .planes import FLUSH, Plane
from .polygons import Polygons, edge_keys


@dataclass(frozen=True)
class Piece:
    mesh: Polygons
    uvs: Floats  # [C, 2]
    origins: Ints  # [F] the face that each was cut from

    @staticmethod
    def whole(mesh: Polygons, uvs: Floats) -> Piece:
        return Piece(mesh, uvs, np.arange(len(mesh.face_sizes)))

    @staticmethod
    def joined(pieces: Sequence[Piece]) -> Piece:
        return Piece(
            Polygons.joined([piece.mesh for piece in pieces]),
            np.concatenate([piece.uvs for piece in pieces]),
            np.concatenate([piece.origins for piece in pieces]),
        )

    def moved(self, positions: Floats) -> Piece:
        return Piece(self.mesh.moved(positions), self.uvs, self.origins)

    def faces(self, kept: Flags) -> Piece:
        old, corners = self.mesh, np.repeat(kept, self.mesh.face_sizes)
        is_used = np.zeros(len(old.positions), bool)
        is_used[vertices := old.corners[corners]] = True
        positions, renumbered = old.positions.compress(is_used, 0), is_used.cumsum() - 1
        mesh = Polygons(positions, renumbered[vertices], starts(old.face_sizes[kept]))
        return Piece(mesh, self.uvs.compress(corners, 0), self.origins[kept])

    def uv_density(self) -> Steps[float]:
        """Units of UV for each unit of length."""
        mesh, flat = self.mesh, np.pad(self.uvs, ((0, 0), (0, 1)))

        def areas(fans: Ints) -> Floats:
            both = area_normals(flat, fans), area_normals(mesh.positions, mesh.corners[fans])
            return np.stack([*map(length, both)], axis=1)

        in_uv, in_space = (yield from by_rows(areas, mesh.fans())).sum(0, dtype=float)
        return float(np.sqrt(in_uv / (in_space + 1e-12)))

    def inside_out(self) -> Piece:
        mesh = self.mesh
        turned = Polygons(mesh.positions, mesh.corners[mesh.backwards], mesh.face_starts)
        return Piece(turned, self.uvs.take(mesh.backwards, 0), self.origins)

    def mirrored(self, plane: Plane) -> Piece:
        return self.inside_out().moved(plane.mirror(self.mesh.positions))

    def beyond(self, plane: Plane) -> Piece:
        """The part on the plane's positive side. Faces that cross it are cut along it."""
        return self.where(plane.height(self.mesh.positions))

    def where(self, heights: Floats) -> Piece:
        """The part in which the vertices' `heights` are positive, taken as linear along edges."""
        if not len(self.origins):
            return self
        mesh, height = self.mesh, np.where(np.abs(heights) < FLUSH / 10, 0, heights)
        here = height[mesh.corners]
        there = here[mesh.following]
        crosses = here * there < 0
        at = np.flatnonzero(crosses)
        share, following = (here[at] / (here[at] - there[at]))[:, None], mesh.following[at]
        edges = mesh.corners[np.stack([at, following], axis=1)]
        _, first, number = np.unique(edge_keys(edges), return_index=True, return_inverse=True)
        a, b = mesh.positions[edges.T]
        positions = np.concatenate([mesh.positions, (a + share * (b - a))[first]])

        # Each corner gives itself if it stays, and then the point where its edge crosses.
        given = (here >= 0).astype(np.int32) + crosses
        bounds, sources = starts(given), np.repeat(np.arange(len(given)), given)
        corners, uvs = mesh.corners[sources], self.uvs.take(sources, 0)
        corners[bounds[at + 1] - 1] = len(mesh.positions) + number
        uvs[bounds[at + 1] - 1] += share * (self.uvs[following] - self.uvs[at])
        cut = Piece(Polygons(positions, corners, bounds[mesh.face_starts]), uvs, self.origins)
        sizes = cut.mesh.face_sizes
        return cut.faces((np.maximum.reduceat(here, mesh.face_starts[:-1]) > 0) & (sizes >= 3))
