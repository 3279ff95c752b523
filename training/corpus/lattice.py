"""From members' lattices to a part's template: quads, UV islands, shading and levels of detail."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from shapewright.arrays import Flags, Floats, Ints, length, pair_keys, starts, unit
from shapewright.geometry.faces import area_normals, sides
from shapewright.inference.registration.pose import turn
from shapewright.model.template import Part, PartMesh, normal_quads

from .curves import MIRROR
from .family import Built
from .members import Member

# How far each level may stray from the full surface: in metres, and as a share of the member's
# thickness, which keeps thin members inside their joints.
TOLERANCES = ((0.0, 0.0), (0.0017, 0.16), (0.011, 0.3))
SHEET = 0.0085  # metres; a thinner slab, such as canvas, hangs by its rim and may stray further
LONGEST_ISLAND, BEND = 0.8, 0.4  # metres, and the length that a turn of a radian counts as
CREASE = np.cos(np.radians(55))
FLAT, MOSTLY_FLAT = np.cos(np.radians(62)), 0.9


@cache
def _outside(shape: tuple[int, ...], closed: bool) -> Flags:
    outside = np.ones(shape, bool)
    outside[1:-1, 1:-1, slice(None) if closed else slice(1, -1)] = False
    return outside


def _is_outside(member: Member) -> Flags:
    return _outside(member.points.shape[:3], member.kind == "loop")


def surface_points(built: Built) -> Floats:
    """The outside of every member that was built, end to end."""
    return np.concatenate([member.points[_is_outside(member)] for member in built.members])


def _kept_lines(
    examples: Floats, outside: Flags, axis: int, tolerance: float, needed: set[int]
) -> Ints:
    """Douglas-Peucker on whole lattice planes, over `examples` [N, a, b, n, 3].

    The `needed` planes are always kept, and so are their counterparts from the other end.
    """
    points, counted = np.moveaxis(examples, axis + 1, 0), np.moveaxis(outside, axis, 0)
    kept = sorted({i for plane in (0, *needed) for i in (plane, len(points) - 1 - plane)})
    while tolerance:
        error = np.zeros(len(points))
        for a, b in pairwise(kept):
            chord, offset = unit(points[b] - points[a]), points[a + 1 : b] - points[a]
            away = length(offset - (offset * chord).sum(-1, keepdims=True) * chord)
            error[a + 1 : b] = (away.mean(1) * counted[a + 1 : b]).max((1, 2), initial=0)
        if error.max() <= tolerance:
            return np.array(kept)
        # Lines that tie come in together, so a symmetric member stays symmetric.
        kept = sorted([*kept, *np.flatnonzero(error > error.max() - 1e-7)])
    return np.arange(len(points))


def _is_bevel(lines: Ints, count: int) -> Flags:
    """Which cells between kept lines are the lattice's own first or last cell."""
    return (lines[1:] == 1) | (lines[:-1] == count - 2)


@dataclass(frozen=True)
class _Island:
    grid: Ints  # [rows, columns] of vertices; the grain runs down the columns
    shading: Ints  # [rows - 1, columns - 1] faces with the same number are shaded as one


def _islands(member: Member, vertex: Ints, lines: Sequence[Ints], wide: bool) -> Iterator[_Island]:
    """The member's four sides and two ends. `vertex` numbers its whole lattice.

    On a `wide` board the grain runs along the first axis.
    """
    box = vertex[np.ix_(*lines)]
    slab = member.kind in ("board", "soft")
    bevel = [_is_bevel(kept, count) for kept, count in zip(lines, vertex.shape, strict=True)]
    has_bevel = (*[member.kind in ("sawn", "board")] * 2, member.eased)
    across, deep, lengthwise = (b & has for b, has in zip(bevel, has_bevel, strict=True))
    walls = [box[:, 0], box[-1], box[::-1, -1], box[0, ::-1]]
    wall_bevels = [across, deep, across[::-1], deep[::-1]]
    shading = [
        np.where(lengthwise | (member.kind == "sawn") & edge[:, None], 0, 1 + i * (not slab))
        for i, edge in enumerate(wall_bevels)
    ]
    if member.kind != "sawn":
        shading = [np.minimum(group, 1) for group in shading]
    if slab:
        yield from (_Island(wall[::-1], s[::-1]) for wall, s in zip(walls, shading, strict=True))
    else:
        strip = np.concatenate([wall[:-1] for wall in walls] + [walls[0][:1]]).T
        strip_shading = np.concatenate(shading).T
        if member.kind == "loop":
            strip, strip_shading = (np.concatenate([a, a[:1]]) for a in (strip, strip_shading))
        yield _Island(strip, strip_shading)
    if member.kind != "loop":
        end = np.where(across[:, None] | deep, 0, 1 if member.kind == "soft" else 5)
        for grid, groups in ((box[:, :, -1], end), (box[::-1, :, 0], end[::-1])):
            yield _Island(grid[::-1], groups[::-1]) if wide else _Island(grid.T, groups.T)


def _shortened(island: _Island, positions: Floats, is_slab: bool) -> Iterator[_Island]:
    """Cut a long island across its grain, so that it does not set the size of the atlas. A slab
    that winds is cut at its bends, which leaves pieces that unwrap flat."""
    steps = np.diff(positions[island.grid], axis=0)
    run = np.cumsum(length(steps).mean(1))
    if is_slab and run[-1] > 2 * LONGEST_ISLAND:
        run[1:] += BEND * np.cumsum(length(np.diff(unit(steps.mean(1)), axis=0)))
    pieces = int(np.ceil(run[-1] / LONGEST_ISLAND))
    cuts = np.searchsorted(run, run[-1] * np.arange(1, pieces) / pieces)
    for a, b in pairwise(np.unique([0, *cuts, len(run)])):
        yield _Island(island.grid[a : b + 1], island.shading[a:b])


def _grid_quads(grid: Ints) -> Ints:
    corners = [grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]]
    return np.stack(corners, axis=-1).reshape(-1, 4)


def _piece(
    examples: Sequence[Member], places: Ints, positions: Floats, tolerance: tuple[float, float]
) -> list[tuple[_Island, bool]]:
    """One copy of one member, facing outwards, and whether its tight folds are creases."""
    member, outside = examples[0], _is_outside(examples[0])
    vertex = np.zeros(outside.shape, int)
    vertex[outside] = places
    points = np.array([example.points for example in examples])
    spans = [length(np.diff(points.take([0, -1], i + 1), axis=i + 1)).mean() for i in range(3)]
    thickness = spans[2] if member.kind in ("board", "soft") else min(spans[:2])
    is_sheet = member.kind == "board" and thickness < SHEET
    allowed = tolerance[0] if is_sheet else min(tolerance[0], tolerance[1] * float(thickness))
    # Every level must still reach the floor where this member does.
    heights = np.where(outside, points[..., 2].mean(0), np.inf).round(5)
    corner = heights[
        :: heights.shape[0] - 1, :: heights.shape[1] - 1, :: heights.shape[2] - 1
    ].min()
    lowest = np.unravel_index(
        heights.argmin() * (heights.min() < 0.001 < corner - 0.0005), heights.shape
    )
    needed = [{int(plane)} for plane in lowest]
    # A runner keeps both ends of the length that it stands on, and of what it rocks onto.
    for height in (0.001, 0.012):
        low = np.flatnonzero(heights.min((0, 1)) < height)
        if len(low) and length(np.ptp(points.mean((0, 1, 2))[low], axis=0)) > 0.1:
            needed[2] |= {int(low[0]), int(low[-1])}
    # An eased end is narrower than its rod, which would otherwise shrink along its whole length.
    needed[2].add(int(member.kind == "rod" and member.eased))
    lines = [_kept_lines(points, outside, i, allowed, needed[i]) for i in range(3)]
    islands = list(_islands(member, vertex, lines, bool(spans[0] > 1.35 * spans[1])))
    quads = np.concatenate([_grid_quads(island.grid) for island in islands])
    if (area_normals(positions, quads) * positions[quads].mean(1)).sum() < 0:
        islands = [_Island(island.grid[:, ::-1], island.shading[:, ::-1]) for island in islands]
    creased = member.kind in ("board", "soft")
    return [
        (short, creased) for island in islands for short in _shortened(island, positions, creased)
    ]


def _part_mesh(islands: Sequence[tuple[_Island, bool]], positions: Floats) -> PartMesh:
    grids = [island.grid for island, _ in islands]
    faces = [_grid_quads(grid) for grid in grids]
    quads = np.concatenate(faces)
    normals = area_normals(positions, quads)
    flat = [
        (unit(share) @ unit(share.sum(0))).min() > FLAT
        and length(share.sum(0)) > MOSTLY_FLAT * length(share).sum()
        for share in np.split(normals, starts([len(f) for f in faces])[1:-1])
    ]
    shading = np.concatenate([island.shading.ravel() for island, _ in islands])
    creased = np.repeat([crease for _, crease in islands], [len(f) for f in faces])
    one, other = np.argsort(pair_keys(np.sort(sides(quads)))).reshape(-1, 2).T
    folded = (unit(normals)[one // 4] * unit(normals)[other // 4]).sum(1) < CREASE
    smooth = (shading[one // 4] == shading[other // 4]) & ~(folded & creased[one // 4])
    places, local = np.unique(quads, return_inverse=True)
    offsets = starts([grid.size for grid in grids])
    uv_grids = [
        o + np.arange(g.size).reshape(g.shape) for o, g in zip(offsets, grids, strict=False)
    ]
    return PartMesh(
        places,
        local.reshape(-1, 4),
        normal_quads(quads, one[smooth], other[smooth]),
        np.concatenate([_grid_quads(grid) for grid in uv_grids]),
        np.array([(*grid.shape, is_flat) for grid, is_flat in zip(grids, flat, strict=True)]),
        np.empty((0, 2)),
    )


def _copies(turns: int) -> Floats:
    if not turns:
        return np.array([np.eye(3), np.diag(MIRROR)])
    return np.array([turn(2 * np.pi * number / turns).T for number in range(turns)])


def make_part(examples: Sequence[Built]) -> tuple[Part, Ints]:
    """The template of a part, and which of its `surface_points` are its keypoints."""
    first = examples[0]
    copies = _copies(first.turns)
    chosen: list[Ints] = []
    pieces: list[tuple[int, Ints]] = []
    offset = 0
    for index, member in enumerate(first.members):
        points = member.points[_is_outside(member)]
        own, base = np.arange(len(points)), sum(map(len, chosen))
        gap, twin = KDTree(points).query(points * MIRROR)
        if not first.turns and gap.max() < 1e-7:
            # The member is its own mirror image, so half of it is stored.
            stored, keypoint = np.unique(np.minimum(own, twin), return_inverse=True)
            pieces.append((index, 2 * (base + keypoint) + (twin < own)))
        else:
            stored = own
            pieces += [(index, len(copies) * (base + own) + c) for c in range(len(copies))]
        chosen.append(offset + stored)
        offset += len(points)

    keypoints = np.concatenate(chosen)
    sources = np.concatenate([source for _, source in pieces])
    bare = Part(first.name, first.role, copies, sources, ())
    positions = bare.vertices(np.mean([surface_points(e)[keypoints] for e in examples], axis=0))
    places = np.split(np.arange(len(sources)), starts([len(s) for _, s in pieces])[1:-1])
    meshes = []
    for tolerance in TOLERANCES:
        islands = []
        for (index, _), place in zip(pieces, places, strict=True):
            islands += _piece([e.members[index] for e in examples], place, positions, tolerance)
        meshes.append(_part_mesh(islands, positions))
    return Part(first.name, first.role, copies, sources, tuple(meshes)), keypoints
