"""Where parallel lines run inside some closed meshes, which may overlap."""

from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Ints, runs, starts

# No usual face is parallel to the lines, and a bar along x or z still has a narrow box.
DIRECTION = np.array([0.31, 1, 0.43])
_COLUMNS, _ROWS = 256, 96  # of the grid that finds the lines near a face


class Chords(NamedTuple):
    """Each is a stretch of one line within one solid, from a value of y to a greater one."""

    lines: Ints
    solids: Ints
    starts: Floats
    ends: Floats


def projected(points: Floats) -> Floats:
    """[2, N] the x and z at which the line through each of the points [N, 3] has y = 0."""
    x, y, z = np.ascontiguousarray(points.T, float)
    return np.array([x - DIRECTION[0] * y, z - DIRECTION[2] * y])


def _near(lines: Floats, vertices: Floats, corners: Ints) -> tuple[Ints, Ints]:
    """Pairs of a line and a quad, with those `corners` [4, F], whose box it may pass through."""
    low, size = vertices.min(1, keepdims=True), np.array([[_COLUMNS], [_ROWS]])
    scale = size / (np.ptp(vertices, axis=1, keepdims=True) + 1e-9)
    (column, row), cells = (
        ((each - low) * scale).clip(0, size - 1).astype(np.int16) for each in (lines, vertices)
    )
    keys, cells = row * np.int16(_COLUMNS) + column, cells.take(corners, axis=1)
    firsts = starts(np.bincount(keys, minlength=_ROWS * _COLUMNS))
    (left, bottom), (right, top) = cells.min(1), cells.max(1) + 1
    quad, strip = runs(bottom, top - bottom)
    first, last = (firsts.take(_COLUMNS * strip + side.take(quad)) for side in (left, right))
    some = np.flatnonzero(last > first)
    span, place = runs(first.take(some), (last - first).take(some))
    return keys.argsort(kind="stable").take(place), quad.take(some).take(span)


def chords(
    lines: Floats, positions: Floats, quads: Ints, solids: Ints, wanted: Flags | None = None
) -> Chords:
    """For `projected` lines [2, N], and quads that each belong to one of the `solids` [F].
    `wanted` [S, N] may leave out some pairs of a solid and a line."""
    vertices, corners = projected(positions), np.ascontiguousarray(quads.T, np.intp)
    line, quad = _near(lines, vertices, corners)
    keys = solids.take(quad) * np.intp(lines.shape[1]) + line
    if wanted is not None:
        kept = np.flatnonzero(wanted.take(keys))
        line, quad, keys = line.take(kept), quad.take(kept), keys.take(kept)
    corners = corners.take(quad, axis=1)
    u, v = (own.take(corners) - at.take(line) for own, at in zip(vertices, lines, strict=True))
    # Two faces get exactly opposite areas for the edge between them, so no line slips through.
    ab, bc, cd, da, ac = (
        u[i] * v[j] - u[j] * v[i] for i, j in ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2))
    )
    found, y = [], np.ascontiguousarray(positions[:, 1])
    for own, areas in (([0, 1, 2], (bc, -ac, ab)), ([0, 2, 3], (cd, da, ac))):
        hit = np.flatnonzero((areas[0] * areas[1] > 0) & (areas[0] * areas[2] > 0))
        weights = np.array([area.take(hit) for area in areas])
        depths = (weights * y.take(corners.take(hit, axis=1)[own])).sum(0) / weights.sum(0)
        found.append((keys.take(hit), depths, np.sign(weights[0])))
    keys, depths, steps = map(np.concatenate, zip(*found, strict=True))
    order = (keys + depths / (4 * np.abs(y).max() + 1e-9)).argsort()
    keys, depths, steps = keys.take(order), depths.take(order), steps.take(order)
    # Counted from each line's own first crossing, so that one that grazes an edge harms no other.
    is_first, entered = np.diff(keys, prepend=-1) != 0, steps.cumsum()
    entered -= (entered - steps)[is_first].take(is_first.cumsum() - 1)
    within = np.flatnonzero((entered[:-1] > 0) & ~is_first[1:])
    solid, line = np.divmod(keys.take(within), lines.shape[1])
    return Chords(line, solid, depths.take(within), depths.take(within + 1))
