"""Closest points on meshes, and where their pieces touch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from trimesh.triangles import closest_point, points_to_barycentric

from shapewright.arrays import Flags, Floats, Ints, box_of, components, length, pair_keys, runs
from shapewright.geometry.clouds import barycentric, cell_keys
from shapewright.geometry.faces import area_normals, sides

from .labelled import spread_weights

TOUCHING = 0.001  # of a shape's diagonal
MOST_SAMPLES = 30_000  # on one shape, beside one for each triangle
TRIED = 5  # triangles, for each point's closest


def diagonal(points: Floats) -> float:
    return float(length(np.ptp(box_of(points), axis=0)))


class Surfaces:
    """Triangles that each have an owner, such as their piece, in one search tree."""

    def __init__(
        self, positions: Floats, triangles: Ints, owners: Ints, spacing: float, shapes: int = 1
    ) -> None:
        self.positions, self.triangles, self.owners = positions, triangles, owners
        corners = positions[triangles]
        longest = length(corners - np.roll(corners, 1, axis=1)).max(1)
        shares = np.maximum(length(area_normals(positions, triangles)) / spacing, longest) / spacing
        counts = np.ceil(shares * min(shapes * MOST_SAMPLES / shares.sum(), 1) + 1e-9).astype(int)
        self.faces, index = runs(0, counts)
        self.points = barycentric(spread_weights(index + 0.5), corners[self.faces])
        # Owners lie far apart along a fourth axis.
        self._apart = 10 * diagonal(positions)
        self._tree = KDTree(self._placed(self.points, owners[self.faces]), balanced_tree=False)

    def _placed(self, points: Floats, owners: Ints | int) -> Floats:
        return np.column_stack([points, np.broadcast_to(owners, len(points)) * self._apart])

    def closest(self, points: Floats, owners: Ints | int) -> tuple[Floats, Ints]:
        """The nearest point on that owner's surface, and its triangle."""
        near = self._tree.query(self._placed(points, owners), TRIED)[1].reshape(-1, TRIED)
        faces = self.faces[np.where(near < len(self.faces), near, near[:, :1])]
        faces = np.where(self.owners[faces] == self.owners[faces[:, :1]], faces, faces[:, :1])
        with np.errstate(all="ignore"):  # a triangle may be flat
            found = closest_point(
                self.positions[self.triangles[faces.ravel()]], points.repeat(TRIED, 0)
            ).reshape(-1, TRIED, 3)
        found = np.where(np.isfinite(found), found, self.points[near[:, :1]])
        best = np.arange(len(points)), length(found - points[:, None]).argmin(1)
        return found[best], faces[best]

    def blend(self, values: Floats, points: Floats, faces: Ints) -> Floats:
        """The vertices' `values`, at points on those triangles."""
        corners = self.triangles[faces]
        with np.errstate(all="ignore"):
            weights = points_to_barycentric(self.positions[corners], points, "cross")
        weights = np.nan_to_num(weights).clip(1e-9, 1)
        return barycentric(weights / weights.sum(1, keepdims=True), values[corners])


@dataclass(frozen=True)
class Approaches:
    """Places where two pieces come near each other."""

    pieces: Ints  # [N, 2]
    points: Floats  # [N, 2, 3] one on each

    @property
    def gaps(self) -> Floats:
        return length(self.points[:, 1] - self.points[:, 0])

    def only(self, chosen: Flags | Ints) -> Approaches:
        return Approaches(self.pieces[chosen], self.points[chosen])

    @staticmethod
    def of(surfaces: Surfaces, cell: float, most: int) -> Approaches:
        """Those within about two cells, and up to `most` for each two pieces: half of them the
        nearest, and the others at random."""
        owners = surfaces.owners[surfaces.faces]
        cells = np.unique(cell_keys(surfaces.points, cell), return_inverse=True)[1]
        kept = np.unique(pair_keys(np.column_stack([owners, cells])), return_index=True)[1]
        points, owners = surfaces.points[kept], owners[kept]
        pairs = KDTree(points).query_pairs(2 * cell, output_type="ndarray")
        pairs = pairs[owners[pairs[:, 0]] != owners[pairs[:, 1]]]
        keys, apart = pair_keys(owners[pairs]), length(points[pairs[:, 0]] - points[pairs[:, 1]])
        chosen = np.zeros(len(pairs), bool)
        for rank in (apart, np.random.default_rng(0).random(len(pairs))):
            order = np.lexsort([rank, keys])
            chosen[order] |= np.arange(len(keys)) - keys[order].searchsorted(keys[order]) < most / 2
        pieces, (ours, theirs) = owners[pairs[chosen]], points[pairs[chosen].T]
        ours = (ours + theirs) / 2
        if len(pieces):
            for _ in range(3):
                theirs = surfaces.closest(ours, pieces[:, 1])[0]
                ours = surfaces.closest(theirs, pieces[:, 0])[0]
        return Approaches(pieces, np.stack([ours, theirs], axis=1))


def pieces_of(faces: Ints, count: int) -> Ints:
    """For each face, the number of its connected piece."""
    return np.unique(components(sides(faces), count)[faces[:, 0]], return_inverse=True)[1]


def is_one_piece(positions: Floats, triangles: Ints) -> bool:
    """Whether its connected pieces all touch, directly or through others."""
    size, pieces = diagonal(positions), pieces_of(triangles, len(positions))
    surfaces, touching = Surfaces(positions, triangles, pieces, size / 150), []
    for most in (4, 64):  # a brief look settles nearly all
        found = Approaches.of(surfaces, size / 80, most)
        touching.append(found.pieces[found.gaps <= TOUCHING * size])
        if not components(np.concatenate(touching), pieces.max() + 1).any():
            return True
    return False
