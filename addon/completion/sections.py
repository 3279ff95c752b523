"""How an opened edge goes on when no member continues it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, length, starts, unit
from ..geometry.boundaries import Boundary, points_along
from ..geometry.nearest import nearest
from ..geometry.pieces import Piece
from ..geometry.planes import Plane
from ..geometry.polygons import Polygons

STEP = 0.006  # metres between the points of an outline
BAR = 0.1  # metres; an outline no wider than this is a bar's
STEEPEST = 2.0  # metres along a member for each metre past the cut
REACH = 0.03  # how near a cut section must pass to something to end in it
UV_SCALE = 0.4  # about that of a sampled shape, for each metre


@dataclass(frozen=True)
class CutSection:
    boundary: Boundary
    cut: Plane

    @cached_property
    def outline(self) -> Floats:
        return points_along(self.boundary.edges, STEP)[0]

    @cached_property
    def centre(self) -> Floats:
        return (self.outline.min(0) + self.outline.max(0)) / 2

    @property
    def is_bar(self) -> bool:
        return bool(np.ptp(self.outline, axis=0).max() < BAR)

    @cached_property
    def course(self) -> Floats:
        """A broad outline may be only one wall of something, whose lean says little."""
        slant = self.boundary.course(self.cut) - self.cut.normal
        steepest = STEEPEST if self.is_bar else 0.3
        return self.cut.normal + slant / max(float(length(slant)) / steepest, 1)

    @property
    def is_falling(self) -> bool:
        return bool(unit(self.course)[2] < -0.7)

    def run(self, others: Floats, device: str) -> float:
        """How far past the cut it gets before it ends in those points, or on the floor."""
        to_floor = self.centre[2] / -self.course[2] if self.is_bar and self.is_falling else 0.0
        if not len(others):
            return float(to_floor)
        runs = np.arange(2 * STEP, to_floor or self.cut.height(others).max() + 3 * STEP, 2 * STEP)
        if not len(runs):
            return float(to_floor)
        starts_ = self.outline[:: len(self.outline) // 8 + 1]
        path = starts_ + runs[:, None, None] * self.course
        gaps = nearest(path.reshape(-1, 3), others, device)[1].reshape(path.shape[:2]).mean(1)
        # It may begin beside something, which is not yet its end.
        clear = np.maximum.accumulate(gaps > REACH)
        if not (hits := np.flatnonzero(clear & (gaps < REACH))).size:
            return float(to_floor or (runs[gaps < REACH].max(initial=0) * (not clear[:1].any())))
        within = slice(hits[0], hits[0] + 4)
        return float(runs[within][gaps[within].argmin()] + STEP)

    def swept(self, run: float) -> Piece:
        """Its own section, carried on along its course and closed."""
        used, ends = np.unique(self.boundary.triangles[:, 1::-1], return_inverse=True)
        (a, b), ring, count = ends.reshape(-1, 2).T, self.boundary.positions[used], len(used)
        far = ring + run * self.course
        if self.is_falling and far[:, 2].mean() < STEP:
            far = ring - ring[:, 2:] / self.course[2] * self.course
        positions = np.concatenate([ring, far, far.mean(0, keepdims=True)])
        walls = np.stack([a, b, b + count, a + count], axis=1)[: len(a) * (run > 0)]
        shift = count * (run > 0)
        lid = np.stack([a + shift, b + shift, 0 * a + 2 * count], axis=1)[
            : len(a) * self.boundary.is_closed
        ]
        corners = np.concatenate([walls.ravel(), lid.ravel()])
        mesh = Polygons(positions, corners, starts([4] * len(walls) + [3] * len(lid)))
        across = (positions - self.centre) @ np.cross(self.course, [0.6, 0.5, 0.4])
        uvs = 0.5 + UV_SCALE * np.stack([across, self.cut.height(positions)], axis=1)[corners]
        piece = Piece(mesh, uvs, np.full(len(mesh.face_sizes), -1))
        return piece.faces(np.ones(len(piece.origins), bool))


def continued(edges: Boundary, cut: Plane | None, others: Floats, device: str) -> list[Piece]:
    """Each loop that ends a member is carried on to the `others` or the floor; a hole is filled."""
    pieces = []
    for loop in edges.loops() if len(edges) else ():
        if (total := loop.lengths.sum()) > 2 * STEP and (cut or loop.is_closed):
            facing = loop.lengths @ loop.outwards
            plane = cut or Plane(unit(facing), float(loop.edges.mean((0, 1)) @ unit(facing)))
            # On a mirror image, a cut faces the other way.
            section = CutSection(
                loop, plane if facing @ plane.normal >= 0 else _reversed(loop, plane)
            )
            is_end = length(facing) > total / 2
            pieces.append(section.swept(section.run(others, device) if is_end else 0))
    return pieces


def _reversed(loop: Boundary, plane: Plane) -> Plane:
    return Plane(-plane.normal, float(loop.edges.mean((0, 1)) @ -plane.normal))
