"""Ambient occlusion, from shadow maps of points that are spread evenly over a surface."""

import numpy as np

from ..arrays import Flags, Floats, unit
from ..geometry.clouds import spread_directions

DIRECTIONS = 40  # each of which lights from both ends
CELL = 1.6  # a shadow map's, in spacings of the points
MOST_CELLS = 512  # along its side


def openness(points: Floats, normals: Floats, is_solid: Flags, spacing: float) -> Floats:
    """The share of the sky's light that reaches each point. Only solid ones cast shadows."""
    points = points - points.mean(0)
    reach = float(np.sqrt((points**2).sum(1).max()))
    cell = max(CELL * spacing, 2 * reach / MOST_CELLS)
    # Each is tested a little above its surface, which would otherwise shadow it.
    casting, tested, ups = (
        np.ascontiguousarray(each.T, np.float32)
        for each in (points[is_solid] / cell, points / cell + normals, normals)
    )
    half = int(reach / cell) + 3
    lit, total = np.zeros(len(points), np.float32), np.zeros(len(points), np.float32)
    for direction in spread_directions(DIRECTIONS):
        across = unit(np.cross(direction, [0.3, 0.5, -0.1]))
        frame = np.array([across, np.cross(direction, across), direction], np.float32)
        (x, y, depths), (u, v, own) = frame @ casting, frame @ tested
        cells = (x + half).astype(np.int32) * (2 * half) + (y + half).astype(np.int32)
        asked = (u + half).astype(np.int32) * (2 * half) + (v + half).astype(np.int32)
        cosines = frame[2] @ ups
        total += np.abs(cosines)
        for sign in (np.float32(1), np.float32(-1)):
            nearest = np.full(4 * half * half, -np.inf, np.float32)
            np.maximum.at(nearest, cells, sign * depths)
            lit += np.maximum(sign * cosines, 0) * (nearest.take(asked) < sign * own + 1)
    return lit / np.maximum(total, 1e-6)
