"""A few convex hulls round a mesh."""

from __future__ import annotations

import heapq

import numpy as np

from ..arrays import Floats, Ints, box_of, components, unique_rows
from ..geometry.faces import sides
from ..runtime.library import manifold
from ..shapes.solids import extremes, hull, nearly_convex
from .props import GameMesh

HOLLOW, SPLITS = 0.025, 4  # as `nearly_convex` takes them
MOST_PIECES = 32
MOST_MEMBERS = 96  # beyond which neighbours count as one, as in a soup of triangles
SPARE = 5e-4  # m³ of air, for which two pieces are always made one
TOUCHING = 0.02  # metres
_THICKNESS = 5e-4 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])


class _Piece:
    def __init__(self, points: Floats) -> None:
        self.points = extremes(points)  # so its hull has under the 255 faces that PhysX allows
        self.box, self.volume = box_of(self.points), _volume(self.points)


def _volume(points: Floats) -> float:
    return float(manifold().Manifold.hull_points(points).volume())


def _members(points: Floats, triangles: Ints) -> list[Ints]:
    owners = components(sides(triangles), len(points))[triangles[:, 0]]
    if len(np.unique(owners)) > MOST_MEMBERS:
        cell = float(np.ptp(points, axis=0).max()) / 4
        owners = unique_rows(np.floor(points[owners] / cell))[1]
    return [triangles[owners == owner] for owner in np.unique(owners)]


def _merged(pieces: list[_Piece], most: int) -> list[_Piece]:
    """Neighbours are joined, those first that enclose the least air."""
    alive: dict[int, _Piece] = {}
    pairs: list[tuple[float, int, int]] = []

    def add(number: int, new: _Piece) -> None:
        boxes = np.reshape([piece.box for piece in alive.values()], (-1, 2, 3))
        gaps = np.maximum(boxes[:, 0] - new.box[1], new.box[0] - boxes[:, 1]).max(1, initial=0)
        for (other, old), gap in zip(alive.items(), gaps.tolist(), strict=True):
            if gap < TOUCHING:
                both = _volume(np.vstack([old.points, new.points]))
                heapq.heappush(pairs, (both - old.volume - new.volume, other, number))
        alive[number] = new

    for count, piece in enumerate(pieces):
        add(count, piece)
    while pairs and (pairs[0][0] < SPARE or len(alive) > most):
        _, one, other = heapq.heappop(pairs)
        if one in alive and other in alive:
            add(count := count + 1, _Piece(np.vstack([alive.pop(i).points for i in (one, other)])))
    return list(alive.values())


def colliders(mesh: GameMesh) -> list[tuple[Floats, Ints]]:
    """Each one's corners and triangles."""
    first, numbers = unique_rows(mesh.positions)
    points, pieces = mesh.positions[first].astype(float), []
    for triangles in _members(points, numbers[mesh.triangles]):
        for vertices in nearly_convex(points, triangles, SPLITS, HOLLOW):
            if (piece := _Piece(points[vertices])).volume < 1e-9:  # no engine takes a flat hull
                piece = _Piece((piece.points[:, None] + _THICKNESS).reshape(-1, 3))
            pieces.append(piece)
    return [hull(piece.points) for piece in _merged(pieces, MOST_PIECES)]
