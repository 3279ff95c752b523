"""A member's surface as grids of vertices, each of which is one UV island."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from shapewright.arrays import Flags, Floats, Ints, length, unit
from shapewright.geometry.faces import area_normals

from .refining import Refinement, bevels

LONGEST, BEND = 1.2, 0.6  # metres, and the length that a turn of a radian counts as
WINDING = 1.6  # metres; a longer slab is cut at its bends


def grid_quads(grid: Ints) -> Ints:
    corners = [grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]]
    return np.stack(corners, axis=-1).reshape(-1, 4)


@dataclass(frozen=True)
class Island:
    grid: Ints  # [rows, columns] of vertices; the grain runs down the columns
    shading: Ints  # [rows - 1, columns - 1] faces with the same number are shaded as one
    is_end: bool = False  # whether it cuts across the grain
    kind: str = ""  # its member's

    def only(self, kept: Flags) -> Island:
        """With the rows and columns of those vertices. Bevels merge into the faces beside them."""
        rows, columns = (np.flatnonzero(kept.any(axis)) for axis in (1, 0))
        shading = np.maximum.reduceat(self.shading, rows[:-1], axis=0)
        shading = np.maximum.reduceat(shading, columns[:-1], axis=1)
        return replace(self, grid=self.grid[np.ix_(rows, columns)], shading=shading)


def _faces(fine: Refinement, box: Ints, across: list[float]) -> Iterator[Island]:
    """The member's four sides and two ends. `box` numbers its lattice."""
    kind = fine.member.kind
    is_slab, is_wide = kind in ("board", "soft"), across[0] > 1.35 * across[1]
    first, second, lengthwise = (
        bevels(fine.member, axis)[planes.astype(int)[: len(planes) - (kind != "loop" or axis < 2)]]
        for axis, planes in enumerate(fine.planes)
    )
    walls = [box[:, 0], box[-1], box[::-1, -1], box[0, ::-1]]
    shading = [
        np.where(lengthwise | (kind == "sawn") & edge[:, None], 0, 1 + i * (kind == "sawn"))
        for i, edge in enumerate([first, second, first[::-1], second[::-1]])
    ]
    if is_slab:
        # On a wide board the grain runs along the first axis.
        for i, (wall, groups) in enumerate(zip(walls, shading, strict=True)):
            yield Island(wall[::-1], groups[::-1], kind == "board" and i % 2 == is_wide)
    else:
        strip = np.concatenate([wall[:-1] for wall in walls] + [walls[0][:1]]).T
        closed = np.concatenate([strip, strip[:1]]) if kind == "loop" else strip
        yield Island(closed, np.concatenate(shading).T)
    if kind != "loop":
        end = np.where(first[:, None] | second, 0, 1 if kind == "soft" else 5)
        # A disc is turned from a plank, so its grain runs across it.
        is_end = not is_slab and across[2] > 0.5 * max(across[:2])
        for grid, groups in ((box[:, :, -1], end), (box[::-1, :, 0], end[::-1])):
            turned = (grid[::-1], groups[::-1]) if is_wide else (grid.T, groups.T)
            yield Island(*turned, is_end)


def _shortened(island: Island, positions: Floats, levels: Ints) -> Iterator[Island]:
    """Cut a long island across its grain, so that it does not set the size of the atlas. A slab
    that winds is cut at its bends, which leaves pieces that unwrap flat.

    Every level keeps the rows that are cut."""
    steps = np.diff(positions[island.grid], axis=0)
    run = np.append(0, np.cumsum(length(steps).mean(1)))
    if island.kind in ("board", "soft") and run[-1] > WINDING:
        run[2:] += BEND * np.cumsum(length(np.diff(unit(steps.mean(1)), axis=0)))
    pieces = int(np.ceil(run[-1] / LONGEST))
    rows = np.flatnonzero(levels[island.grid[:, 0]] == levels[island.grid[0, 0]])
    wanted = np.linspace(0, run[-1], max(pieces, 1) + 1)[1:-1, None]
    cuts = rows[np.abs(run[rows] - wanted).argmin(1)]
    for a, b in pairwise(np.unique([0, *cuts, len(run) - 1])):
        yield replace(island, grid=island.grid[a : b + 1], shading=island.shading[a:b])


def islands_of(
    fine: Refinement, across: list[float], vertices: Ints, positions: Floats, levels: Ints
) -> list[Island]:
    """One copy of a member, facing outwards, that is this far `across` on each axis. `vertices` are
    those on the outside of its lattice, and `levels` counts the levels that have each vertex."""
    box = np.zeros(fine.outside.shape, int)
    box[fine.outside] = vertices
    islands = [replace(each, kind=fine.member.kind) for each in _faces(fine, box, across)]
    quads = np.concatenate([grid_quads(island.grid) for island in islands])
    if (area_normals(positions, quads) * positions[quads].mean(1)).sum() < 0:
        islands = [replace(i, grid=i.grid[:, ::-1], shading=i.shading[:, ::-1]) for i in islands]
    return [short for island in islands for short in _shortened(island, positions, levels)]
