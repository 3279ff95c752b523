"""A table's top, and the edges of it at which one can sit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, box_of, length, unit
from ..errors import ShapewrightError
from ..geometry.raster import covering_faces
from ..runtime.library import manifold

STEP = 0.02  # metres between the places that are tried along an edge
LEVEL = 0.02  # metres, within which faces are at one height
OBLONG = 0.9  # the share of its rectangle that a top with straight sides fills
CHORD = 0.2  # metres to each side, over which a curved edge's direction is taken
LARGEST = 30.0  # metres


@dataclass(frozen=True)
class Edge:
    """One side of an oblong top, from its middle; or all the way round any other."""

    length: float
    along: Floats  # [N] metres
    points: Floats  # [N, 2]
    normals: Floats  # [N, 2] outwards
    is_closed: bool = False


def top_of(corners: Floats) -> Floats:
    """The triangles of the highest level that has much flat area."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    flat = np.abs(normals[:, 2]) * (np.abs(normals[:, 2]) > 0.95 * length(normals))
    heights = corners[..., 2].mean(1)
    levels, numbers = np.unique(np.floor(heights / LEVEL), return_inverse=True)
    if (areas := np.bincount(numbers, flat)).max(initial=0) < 0.04:
        raise ShapewrightError("The table has no flat top of 15 cm or more. Is it upright?")
    level = LEVEL * (levels[areas > 0.15 * areas.max()].max() + 0.5)
    return corners[(flat > 0) & (np.abs(heights - level) < LEVEL)]


class Outline:
    """The convex hull of a top, and the least rectangle round that."""

    def __init__(self, top: Floats) -> None:
        self._points = points = top[..., :2].reshape(-1, 2).astype(float)
        if np.ptp(points, axis=0).max() > LARGEST:
            raise ShapewrightError(f"The table is over {LARGEST:g} m long. Check its scale.")
        hull = manifold().CrossSection.hull_points(points)
        self.corners = np.array(hull.to_polygons()[0])
        ways = unit(np.roll(self.corners, -1, axis=0) - self.corners)
        frames = np.stack(
            [np.vstack([[1, 0], ways]), np.vstack([[0, 1], ways[:, ::-1] * [-1, 1]])], 1
        )
        spans = frames @ self.corners.T
        areas = np.ptp(spans, axis=2).prod(1)
        best = int(np.argmax(areas < 1.003 * areas.min()))  # the world's axes, if they will do
        sizes, axes = np.ptp(spans[best], axis=1), frames[best]
        self.centre = (spans[best].min(1) + sizes / 2) @ axes
        order = [1, 0] if sizes[1] > sizes[0] + STEP else [0, 1]
        self.sizes, self.axes = sizes[order], axes[order]  # the longer first
        self.is_oblong = hull.area() > OBLONG * areas[best]

    def has_top_at(self, points: Floats) -> Flags:
        """Within the hull of an L, some places have none."""
        low, high = box_of(self.corners)
        columns, rows = ((high - low) / STEP).astype(int) + 1
        triangles = np.arange(len(self._points)).reshape(-1, 3)
        faces = covering_faces((self._points - low) / STEP, triangles, (rows, columns))
        x, y = ((points - low) / STEP).astype(int).clip(0, [columns - 1, rows - 1]).T
        # Slats have gaps.
        return np.any([np.roll(faces, way, (0, 1))[y, x] >= 0 for way in (-1, 0, 1)], axis=0)

    def sides(self) -> list[Edge]:
        """The two long ones first."""
        edges = []
        for own, other in ((0, 1), (1, 0)):
            steps = int(self.sizes[own] / 2 / STEP)
            along = STEP * np.arange(-steps, steps + 1)
            for normal in (-self.axes[other], self.axes[other]):
                middle = self.centre + normal * self.sizes[other] / 2
                points = middle + np.outer(along, self.axes[own])
                edges.append(Edge(self.sizes[own], along, points, np.tile(normal, (len(along), 1))))
        return edges

    def ring(self) -> Edge:
        """From the middle of a long side."""
        closed = np.vstack([self.corners, self.corners[:1]])
        marks = np.append(0, length(np.diff(closed, axis=0)).cumsum())
        total = float(marks[-1])

        def at(along: Floats) -> Floats:
            return np.column_stack([np.interp(along % total, marks, own) for own in closed.T])

        along = np.linspace(0, total, 4 * round(total / STEP / 4), endpoint=False)
        fine = np.linspace(0, total, 8 * len(along))
        first = fine[(unit(at(fine) - self.centre) @ self.axes[1]).argmin()]
        chords = at(first + along + CHORD) - at(first + along - CHORD)
        points, normals = at(first + along), unit(chords[:, ::-1] * [1, -1])
        # Out to the tangent, so that all of the top lies behind each.
        beyond = (normals @ self.corners.T).max(1) - (normals * points).sum(1)
        return Edge(total, along, points + normals * beyond[:, None], normals, is_closed=True)
