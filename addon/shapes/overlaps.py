"""Members sink into each other at their joints. What of them shows, and what of them counts."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Flags, Floats, Ints, runs, starts, unit
from ..errors import ShapewrightError
from ..geometry.chords import DIRECTION, Chords, chords, projected
from ..geometry.clouds import barycentric, by_area
from ..geometry.faces import area_normals, triangulate
from .layout import Layout
from .members import closed_vertices, member_numbers
from .shape import Shape

TOUCHING = 2e-5  # metres, within which two faces count as one
LINES = 2000  # through a shape, along which its overlaps are measured
MOST_DRAWN = 8192  # points at once
_GOLDEN = (math.sqrt(5) - 1) / 2  # any number of steps of this size lie evenly round a circle


def members_of(layout: Layout) -> tuple[Ints, Ints]:
    """Each vertex's member, by a number that it has at every level; and each member's part."""
    numbers = np.concatenate([*map(member_numbers, layout.parts, layout.meshes)])
    counts = [int(member_numbers(part, part.meshes[0]).max()) + 1 for part in layout.parts]
    return numbers + layout.per_vertex(starts(counts)[:-1]), np.arange(len(counts)).repeat(counts)


class Solids:
    """A shape's members. One that is not closed holds nothing."""

    def __init__(self, layout: Layout, positions: Floats) -> None:
        self.of_vertices, self.parts = members_of(layout)
        is_closed = np.concatenate([*map(closed_vertices, layout.meshes)])
        self._positions, self._quads = positions, layout.quads
        if not is_closed.all():
            self._quads = self._quads[is_closed[self._quads[:, 0]]]

    def _chords(self, lines: Floats, wanted: Flags | None = None) -> Chords:
        solids = self.of_vertices.take(self._quads[:, 0])
        return chords(lines, self._positions, self._quads, solids, wanted)

    def _boxes(self, columns: Floats) -> Floats:
        """[2, D, M] from the vertices' coordinates [D, V]. It is empty for a member with none."""
        counts = np.bincount(self.of_vertices, minlength=len(self.parts))
        ordered = columns.take(self.of_vertices.argsort(kind="stable"), axis=1)
        boxes, firsts = np.zeros((2, len(columns), len(counts))), starts(counts)[:-1][counts > 0]
        for side, extreme in zip(boxes, (np.minimum, np.maximum), strict=True):
            side[:, counts > 0] = extreme.reduceat(ordered, firsts, axis=1)
        return boxes

    def buried(self, points: Floats, normals: Floats, members: Ints) -> Flags:
        """For points on those `members`. Where faces of two are flush, the first one's shows."""
        low, high = self._boxes(self._positions.T)
        wanted = _within(low - TOUCHING, high + TOUCHING, points.T)
        wanted[members, np.arange(len(points))] = False
        lines, solids, first, last = self._chords(projected(points), wanted)
        y, step = points[lines, 1], np.copysign(TOUCHING, normals[lines] @ DIRECTION)
        above, below = ((first < at) & (at < last) for at in (y + step, y - step))
        covered = lines[above | (below & (solids < members[lines]))]
        return np.bincount(covered, minlength=len(points)) > 0

    def _lines(self) -> tuple[Floats, Floats]:
        """Lines [2, N], and the area that each stands for. Every member has a lattice of its own
        over its box, so a small one is measured as well as a large one."""
        low, high = self._boxes(projected(self._positions))
        areas = np.maximum((high - low).prod(0), 1e-20)
        counts = (LINES * np.sqrt(areas) / np.sqrt(areas).sum()).astype(int)
        member, rank = runs(0, counts)
        shares = np.array([(rank + 0.5) / counts[member], (rank + 0.5) * _GOLDEN % 1])
        lines = low.take(member, axis=1) + shares * (high - low).take(member, axis=1)
        return lines, 1 / (counts / areas @ _within(low, high, lines))

    def unshared(self, densities: Sequence[float] | Floats) -> Floats:
        """For each member, the share of its volume that lies in none of a denser part, nor in an
        earlier one that is as dense."""
        (lines, areas), count = self._lines(), len(self.parts)
        line, solid, first, last = self._chords(lines)
        densest = np.argsort(-np.take(densities, self.parts), kind="stable")
        # The ends of all a line's chords cut it into steps, and each goes to one member.
        depths = np.concatenate([first, last])
        order = (np.tile(line, 2) + depths / (4 * np.abs(depths).max(initial=1))).argsort()
        places = np.empty(len(order), np.intp)
        places[order] = np.arange(len(order))
        start, end = places.reshape(2, -1)
        chord, step = runs(start, np.maximum(end - start, 0))
        ranks, best = densest.argsort().take(solid).take(chord), np.full(len(order), count)
        np.minimum.at(best, step, ranks)
        volumes = np.diff(depths.take(order)).take(step) * areas.take(line).take(chord)
        whole, lost = (
            np.bincount(solid.take(chord), each, count)
            for each in (volumes, volumes * (ranks > best.take(step)))
        )
        return 1 - lost / np.maximum(whole, 1e-20)


def _within(low: Floats, high: Floats, columns: Floats) -> Flags:
    """[M, N] whether each of the boxes [D, M] holds each of the points [D, N]."""
    low, high, columns = (np.ascontiguousarray(each, np.float32) for each in (low, high, columns))
    inside = np.ones((low.shape[1], columns.shape[1]), bool)
    for least, most, along in zip(low[..., None], high[..., None], columns, strict=True):
        inside &= (least <= along) & (along <= most)
    return inside


def outer_points(
    shape: Shape, count: int, random: np.random.Generator
) -> tuple[Floats, Floats, Ints]:
    """Points spread by area, none of them buried in a joint, with their normals and their parts."""
    if not len(triangles := triangulate(shape.quads)):
        raise ShapewrightError(
            "That model's shapes are points, with no surface. Write them as PLY."
        )
    solids, sides = Solids(shape.layout, shape.positions), area_normals(shape.positions, triangles)
    phase, drawn, shown, found = random.random(), 0, 0, []
    while shown < count:
        # A round costs much the same for a few points as for many, so it aims well over.
        more = min(int(1.5 * (count - shown) * (drawn + 1) / (shown + 1)) + 16, MOST_DRAWN)
        chosen = by_area(sides, np.sort((phase + _GOLDEN * np.arange(drawn, drawn + more)) % 1))
        corners, normals = triangles.take(chosen, axis=0), sides.take(chosen, axis=0)
        weights = random.dirichlet(np.ones(3), more)
        points = barycentric(weights, shape.positions.take(corners, axis=0).astype(float))
        members = solids.of_vertices.take(corners[:, 0])
        kept = np.flatnonzero(~solids.buried(points, normals, members))
        found.append([each.take(kept, axis=0) for each in (points, normals, members)])
        drawn, shown = drawn + more, shown + len(kept)
    points, normals, members = map(np.concatenate, zip(*found, strict=True))
    kept = ((random.permutation(count) + random.random()) * (shown / count)).astype(int)
    points, normals = points.take(kept, axis=0), unit(normals.take(kept, axis=0))
    return points.astype(np.float32), normals.astype(np.float32), solids.parts[members[kept]]
