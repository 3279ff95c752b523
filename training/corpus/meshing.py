"""From a part's islands to its mesh at each level of detail, with shading and UVs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapewright.arrays import Floats, Ints, length, pair_keys, starts, unit
from shapewright.geometry.faces import area_normals, sides
from shapewright.model.template import DETAILS, PartMesh, normal_quads
from shapewright.shapes.uvs import cornered

from .islands import Island, grid_quads

CREASE = np.cos(np.radians(55))
UV_STEP = 2.0**-14  # metres; rounded to this, UVs compress to half
FLAT, MOSTLY_FLAT = np.cos(np.radians(62)), 0.9


def _is_flat(island: Island, positions: Floats) -> bool:
    normals = area_normals(positions, grid_quads(island.grid))
    whole = normals.sum(0)
    faces_one_way = (unit(normals) @ unit(whole)).min() > FLAT
    return bool(faces_one_way and length(whole) > MOSTLY_FLAT * length(normals).sum())


def _mesh(
    islands: Sequence[Island], flat: Sequence[bool], positions: Floats, level: int
) -> PartMesh:
    """Without its UV points."""
    if not islands:
        return PartMesh.of_points(np.empty(0, int))
    grids = [island.grid for island in islands]
    quads = np.concatenate([grid_quads(grid) for grid in grids])
    normals = unit(area_normals(positions, quads))
    shading = np.concatenate([island.shading.ravel() for island in islands])
    # At the lowest level a cushion is a box, which smooth shading would smear.
    creased = ("board", "soft") if level == len(DETAILS) - 1 else ("board",)
    creases = np.repeat([i.kind in creased for i in islands], [i.shading.size for i in islands])
    one, other = np.argsort(pair_keys(np.sort(sides(quads)))).reshape(-1, 2).T
    folded = (normals[one // 4] * normals[other // 4]).sum(1) < CREASE
    smooth = (shading[one // 4] == shading[other // 4]) & ~(folded & creases[one // 4])
    indices, local = np.unique(quads, return_inverse=True)
    offsets = starts([grid.size for grid in grids])
    points = [o + np.arange(g.size).reshape(g.shape) for o, g in zip(offsets, grids, strict=False)]
    return PartMesh(
        indices,
        local.reshape(-1, 4),
        normal_quads(quads, one[smooth], other[smooth]),
        np.concatenate([grid_quads(grid) for grid in points]),
        np.array([(*grid.shape, is_flat) for grid, is_flat in zip(grids, flat, strict=False)]),
        np.empty((0, 2)),
        np.flatnonzero([island.is_end for island in islands]),
    )


def _folds(points: Floats) -> bool:
    """Whether a grid [rows, columns, 2] lies over itself, however its quads are halved."""
    quads = points.reshape(-1, 2)[
        grid_quads(np.arange(points[..., 0].size).reshape(points.shape[:2]))
    ]
    a, b = np.roll(quads, -1, axis=1) - quads, np.roll(quads, 1, axis=1) - quads
    areas = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    return bool(-areas[areas < 0].sum() > 1e-4 * np.abs(areas).sum())


def _rectangle(points: Floats) -> Floats:
    """A grid [rows, columns, 3] laid out with straight rows and columns, which cannot fold."""
    u, v = (np.append(0, length(np.diff(points, axis=a)).mean(1 - a).cumsum()) for a in (1, 0))
    return np.stack(np.meshgrid(u, v), axis=-1)


def part_meshes(islands: Sequence[Island], positions: Floats, levels: Ints) -> tuple[PartMesh, ...]:
    """`levels` counts the levels that have each vertex. Each level's islands are the first of the
    highest's, and its UV points are among theirs."""
    islands = sorted(islands, key=lambda island: -levels[island.grid[0, 0]])
    flat = [_is_flat(island, positions) for island in islands]
    meshes = []
    for level in range(len(DETAILS)):
        own = [i.only(kept) for i in islands if (kept := levels[i.grid] > level).any()]
        meshes.append(_mesh(own, flat, positions, level))

    uvs: list[list[Floats]] = [[np.empty((0, 2))] for _ in meshes]
    unwrapped = np.split(cornered(meshes[0], positions[None])[0][0], meshes[0].island_starts[1:-1])
    for island, points in zip(islands, unwrapped, strict=True):
        own_levels, grid = levels[island.grid], points.reshape(*island.grid.shape, 2)
        kept_by = [own_levels > level for level in range(own_levels.max())]
        if any(_folds(grid[np.ix_(kept.any(1), kept.any(0))]) for kept in kept_by):
            grid = _rectangle(positions[island.grid])
        if grid[..., 1].max() > grid[..., 0].max():  # lying down, islands fill shelves better
            grid = np.stack([grid[..., 1], grid[..., 0].max() - grid[..., 0]], axis=-1)
        for found, kept in zip(uvs, kept_by, strict=False):
            found.append(grid[kept])
    return tuple(
        replace(mesh, uvs=(np.concatenate(own) / UV_STEP).round().astype(np.float32) * UV_STEP)
        for mesh, own in zip(meshes, uvs, strict=True)
    )
