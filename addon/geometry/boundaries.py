"""The edges of a mesh's holes, and what they tell of the surface that was there."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Ints, box_of, components, length, pair_keys, runs, sum_by, unit
from ..steps import Steps, pausable
from .chunked import by_rows, grouped
from .clouds import cell_keys
from .faces import area_normals, sides
from .planes import FLUSH, Plane
from .polygons import edge_keys

LONGEST_EDGE = 1.5  # metres
FOLDED = 0.99999
WELD = 1e-5  # of a mesh's size


def points_along(edges: Floats, step: float) -> tuple[Floats, Ints]:
    """Points along edges [E, 2, 3], no further apart than `step`, and the edge of each."""
    counts = (length(edges[:, 1] - edges[:, 0]) / step).astype(int) + 1
    edge, number = runs(0, counts)
    share = number / counts[edge]
    return edges[edge, 0] + share[:, None] * (edges[edge, 1] - edges[edge, 0]), edge


@pausable
def in_one_place(positions: Floats) -> Steps[Ints]:
    """For each vertex, the first that is where it is."""
    low, high = box_of(positions)
    size = WELD * float((high - low).max())
    keys = yield from by_rows(lambda some: cell_keys(some - low + 0.37 * size, size), positions)
    first, merged, _ = yield from grouped(keys)
    return first[merged]


@pausable
def welded(positions: Floats, triangles: Ints) -> Steps[tuple[Ints, Ints]]:
    """The triangles with vertices in one place counted as one, as they must be in soup; and which
    those are. One that is stored once for each of its sides is kept once, and a flat one not."""
    places = yield from in_one_place.steps(positions)
    return (yield from each_once.steps(places[triangles], len(positions)))


@pausable
def each_once(triangles: Ints, count: int) -> Steps[tuple[Ints, Ints]]:
    a, b, c = (yield from by_rows(lambda some: np.sort(some).astype(np.int64), triangles)).T
    is_kept = np.zeros(len(triangles), bool)
    is_kept[(yield from grouped((a * count + b) * count + c))[0]] = True
    kept = np.flatnonzero(is_kept & (a != b) & (b != c))
    return triangles.take(kept, 0), kept


@dataclass(frozen=True)
class Boundary:
    positions: Floats
    triangles: Ints  # [E, 3] each open edge's two ends, then its triangle's third corner
    around: Ints  # [T, 3] every triangle that touches a boundary

    @staticmethod
    @pausable
    def of(positions: Floats, triangles: Ints) -> Steps[Boundary]:
        """An edge is open if its triangles all lie on one another: it has one, or one for each of
        the two sides of a sheet."""
        every = yield from by_rows(sides, triangles)
        keys = yield from by_rows(edge_keys, every)
        first, edge, uses = yield from grouped(keys)
        normals = yield from by_rows(lambda some: unit(area_normals(positions, some)), triangles)
        signs, squares = np.where(every[:, 0] < every[:, 1], 1.0, -1.0), np.zeros(len(first))
        for column in normals.T:
            yield None
            squares += np.bincount(edge, column.repeat(3) * signs, len(first)) ** 2
        yield None
        a = first[(uses == 1) | (np.sqrt(squares) > FOLDED * uses)]
        a = a[every[a, 0] != every[a, 1]]
        yield None
        boundary = np.column_stack([every[a], triangles[a // 3, (a + 2) % 3]])
        yield None
        on_boundary = np.bincount(boundary[:, :2].ravel(), minlength=len(positions)) > 0
        return Boundary(positions, boundary, triangles[on_boundary[triangles].any(1)])

    @staticmethod
    def joined(a: Boundary, b: Boundary) -> Boundary:
        shift = len(a.positions)
        return Boundary(
            np.concatenate([a.positions, b.positions]),
            np.concatenate([a.triangles, b.triangles + shift]),
            np.concatenate([a.around, b.around + shift]),
        )

    def __len__(self) -> int:
        return len(self.triangles)

    def moved(self, positions: Floats) -> Boundary:
        return Boundary(positions, self.triangles, self.around)

    def only(self, chosen: Flags | slice) -> Boundary:
        return Boundary(self.positions, self.triangles[chosen], self.around)

    def thinned(self, count: int) -> Boundary:
        return self.only(slice(None, None, len(self) // count + 1))

    def within(self, plane: Plane) -> Boundary:
        return self.only(np.abs(plane.height(self.edges)).max(1) < 2 * FLUSH)

    @cached_property
    def edges(self) -> Floats:
        return self.positions[self.triangles[:, :2]]

    @cached_property
    def lengths(self) -> Floats:
        return length(self.edges[:, 1] - self.edges[:, 0])

    @cached_property
    def normals(self) -> Floats:
        a, b, c = self.positions[self.triangles.T]
        return unit(np.cross(b - a, c - a))

    @cached_property
    def outwards(self) -> Floats:
        """The way that the surface would go on from each edge."""
        return unit(np.cross(self.edges[:, 1] - self.edges[:, 0], self.normals))

    @cached_property
    def loop(self) -> Ints:
        """A label for each edge, which those of one hole share."""
        used, ends = np.unique(self.triangles[:, :2], return_inverse=True)
        ends = ends.reshape(-1, 2)
        return components(ends, len(used))[ends[:, 0]]

    @property
    def is_closed(self) -> bool:
        return bool((np.unique(self.triangles[:, :2], return_counts=True)[1] > 1).all())

    def loops(self) -> list[Boundary]:
        return [self.only(self.loop == each) for each in np.unique(self.loop)]

    @cached_property
    def onwards(self) -> Floats:
        """The same as `outwards`, but along the member where a loop ends one: its walls' edges may
        run at any slant."""
        facing = sum_by(self.loop, self.outwards * self.lengths[:, None], 0)[self.loop]
        is_end = length(facing) > 0.5 * np.bincount(self.loop, self.lengths)[self.loop]
        along = facing - self.normals * (facing * self.normals).sum(1, keepdims=True)
        return np.where(is_end[:, None], unit(along), self.outwards)

    def course(self, cut: Plane) -> Floats:
        """How far the member that ends in this loop moves, for each metre past the cut.

        Its walls all lean away from that line by the same angle, which is its taper.
        """
        normals, weights = self.normals, np.sqrt(self.lengths / self.lengths.sum())
        rising = normals @ cut.normal
        across = normals - rising[:, None] * cut.normal
        rows = np.column_stack([across, length(across)]) * weights[:, None]
        damping = np.diag([0.003, 0.003, 0.003, 0.1])
        drift = np.linalg.solve(rows.T @ rows + damping, -rows.T @ (rising * weights))
        return np.asarray(cut.normal + drift[:3])

    def lost_corners(self, cut: Plane) -> Floats:
        """Where corners were that the cut took from triangles.

        What is left of such a triangle is a flat quad, two of whose sides still point at its lost
        corner. Where the quad's own diagonal cannot be told from a side, both answers are given.
        """
        boundary = self.within(cut).thinned(5000).triangles
        keys = pair_keys(sides(self.around))
        order, thirds = np.argsort(keys), np.roll(self.around, 1, axis=1).ravel()
        p, q, c = boundary.T
        found = []
        for shared, near, far in (((p, c), p, q), ((c, q), q, p)):
            wanted = pair_keys(np.stack(shared, axis=1))
            at = order[np.minimum(keys.searchsorted(wanted, sorter=order), len(keys) - 1)]
            a, b, one, other = self.positions[[thirds[at], c, near, far]]
            one, other = unit(one - a), unit(other - b)
            square = np.cross(one, other)
            run = (np.cross(b - a, other) * square).sum(1) / (length(square) ** 2 + 1e-14)
            corner = a + run[:, None] * one
            meets = length(np.cross(corner - b, other)) < FLUSH / 10
            meets &= (keys[at] == wanted) & (cut.height(a) < -2 * FLUSH) & (run < LONGEST_EDGE)
            found.append(corner[meets & (cut.height(corner) > 2 * FLUSH)])
        return np.concatenate(found)
