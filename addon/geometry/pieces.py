"""Geometry on its way to being added to a mesh, which keeps its UVs through every cut."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints, pair_keys, starts
from .planes import FLUSH, Plane
from .polygons import Polygons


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
        corners = kept[self.mesh.corner_faces]
        used, renumbered = np.unique(self.mesh.corners[corners], return_inverse=True)
        mesh = Polygons(self.mesh.positions[used], renumbered, starts(self.mesh.face_sizes[kept]))
        return Piece(mesh, self.uvs[corners], self.origins[kept])

    def uv_density(self) -> float:
        """Units of UV for each unit of length."""
        flat = np.pad(self.uvs, ((0, 0), (0, 1)))
        in_uv = Polygons(flat, np.arange(len(flat)), self.mesh.face_starts).face_areas().sum()
        return float(np.sqrt(in_uv / (self.mesh.face_areas().sum() + 1e-12)))

    def inside_out(self) -> Piece:
        mesh = self.mesh
        turned = Polygons(mesh.positions, mesh.corners[mesh.backwards], mesh.face_starts)
        return Piece(turned, self.uvs[mesh.backwards], self.origins)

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
        here, there = height[mesh.sides].T
        crosses = here * there < 0
        share = (here[crosses] / (here - there)[crosses])[:, None]
        _, first, number = np.unique(
            pair_keys(np.sort(mesh.sides[crosses])), return_index=True, return_inverse=True
        )
        a, b = mesh.positions[mesh.sides[crosses].T]
        positions = np.concatenate([mesh.positions, (a + share * (b - a))[first]])

        # Each corner gives itself if it stays, and then the point where its edge crosses.
        corners, uvs = np.repeat(mesh.corners[:, None], 2, 1), np.repeat(self.uvs[:, None], 2, 1)
        corners[crosses, 1] = len(mesh.positions) + number
        uvs[crosses, 1] += share * (self.uvs[mesh.following] - self.uvs)[crosses]
        given = np.stack([here >= 0, crosses], axis=1)
        sizes = np.add.reduceat(given.sum(1), mesh.face_starts[:-1])
        cut = Piece(Polygons(positions, corners[given], starts(sizes)), uvs[given], self.origins)
        return cut.faces((np.maximum.reduceat(here, mesh.face_starts[:-1]) > 0) & (sizes >= 3))
