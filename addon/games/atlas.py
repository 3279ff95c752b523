"""Lay a prop's UV islands out in the unit square, at one scale and with a gap between them."""

from __future__ import annotations

import math

import numpy as np

from ..arrays import Floats, length, sum_by, unit
from ..shapes.packing import pack
from .props import GameMesh, gradients

ALLOWANCES = (1.04, 1.1, 1.18, 1.3, 1.5)
MOST_IN_GAPS = 0.3  # of the square, for a mesh that has very many islands


class Atlas:
    """`gap` is a share of the square's side. Every level of detail takes its UVs from this."""

    def __init__(self, finest: GameMesh, gap: float) -> None:
        count, corners = int(finest.islands.max()) + 1, finest.triangles
        self._low, high = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
        np.minimum.at(self._low, finest.islands, finest.charts.astype(float))
        np.maximum.at(high, finest.islands, finest.charts.astype(float))
        self._spans = np.maximum(high - self._low, 1e-9)
        along, areas = gradients(finest.charts[corners], finest.positions[corners])
        sums = sum_by(finest.islands[corners[:, 0]], np.column_stack([length(along), areas]), count)
        extents = self._spans * sums[:, :2] / np.maximum(sums[:, 2:], 1e-20)
        # Shelves fill better with islands that lie flat.
        self._is_turned = extents[:, 1] > extents[:, 0]
        extents, is_used = np.sort(extents)[:, ::-1], np.isfinite(self._low[:, 0])
        gap = min(gap, math.sqrt(MOST_IN_GAPS / is_used.sum()) / 1.5)
        side = max(math.sqrt(extents.prod(1).sum()), 1e-6)
        self._corners = np.zeros((count, 2))
        while True:
            margin = 1.04 * gap * side
            self._extents = np.maximum(extents, margin / 2)  # so that each has some texels
            self._corners[is_used], side = pack(self._extents[is_used], ALLOWANCES, margin)
            if margin >= gap * side:
                break
        self.side = side  # in metres

    def uvs(self, mesh: GameMesh) -> Floats:
        """[N, 2], with v upwards."""
        own = mesh.islands
        shares = ((mesh.charts - self._low[own]) / self._spans[own]).clip(0, 1)
        turned = np.column_stack([shares[:, 1], 1 - shares[:, 0]])
        shares = np.where(self._is_turned[own, None], turned, shares)
        return ((self._corners[own] + shares * self._extents[own]) / self.side).astype(np.float32)


def tangents(mesh: GameMesh, uvs: Floats) -> Floats:
    """[N, 4]: the direction of u across each normal, and on which side of it v lies."""
    along = gradients(uvs[mesh.triangles], mesh.positions[mesh.triangles])[0].reshape(-1, 6)
    sums = sum_by(mesh.triangles.ravel(), along.repeat(3, axis=0), len(uvs))
    # The small slant stands in where a face has no area.
    across = unit(1e9 * sums[:, :3] + [3e-7, 5e-7, 7e-7])
    across = across + np.array([1e-5, 2e-5, 3e-5])
    across = unit(across - mesh.normals * (across * mesh.normals).sum(1, keepdims=True))
    hands = (np.cross(mesh.normals, across) * sums[:, 3:]).sum(1)
    return np.column_stack([across, np.where(hands < 0, -1, 1)])
