"""UVs at one scale for a whole shape. Seams are fixed; the islands follow the shape's lengths."""

import math
from functools import cache

import numpy as np

from ..arrays import Floats, Ints, starts, unit
from ..model.template import PartMesh

MARGIN = 0.008  # metres of surface between islands


class _Runs:
    """Lines of UV points laid end to end, to be measured all at once."""

    def __init__(self, lines: list[Ints], vertices: Ints) -> None:
        self.order = np.concatenate([line.ravel() for line in lines])
        self.vertices = vertices[self.order]
        self.counts = np.concatenate([np.full(len(line), line.shape[1]) for line in lines])
        bounds = starts(self.counts)
        self.first, self.last = bounds[:-1], bounds[1:] - 1
        self.inverse = np.argsort(self.order)

    def arc_lengths(self, positions: Floats) -> Floats:
        """From [3, V, B] to [U, B]: each point's distance along its line from the line's middle."""
        points = positions.take(self.vertices, axis=1)
        steps = points[:, 1:] - points[:, :-1]
        steps *= steps
        run = np.zeros(points.shape[1:], np.float32)
        np.sqrt(steps[0] + steps[1] + steps[2], out=run[1:])
        run[self.first] = 0  # no step from line to line, which keeps the sums small and exact
        run.cumsum(0, out=run)
        run -= np.repeat((run[self.first] + run[self.last]) / 2, self.counts, axis=0)
        return run.take(self.inverse, axis=0)


class _Unwrapper:
    def __init__(self, mesh: PartMesh) -> None:
        self.sizes = mesh.island_sizes
        self.bounds = starts(self.sizes)
        grids = [
            start + np.arange(rows * columns).reshape(rows, columns)
            for start, (rows, columns, _) in zip(self.bounds, mesh.islands, strict=False)
        ]
        self.rows = _Runs(grids, mesh.uv_vertices)
        self.columns = _Runs([grid.T for grid in grids], mesh.uv_vertices)
        flat = [grid for grid, is_flat in zip(grids, mesh.islands[:, 2], strict=True) if is_flat]
        self.flat = np.concatenate([np.empty(0, int), *(grid.ravel() for grid in flat)])
        self.flat_sizes = [grid.size for grid in flat]
        corners = [grid[[0, 0, -1, -1], [0, -1, -1, 0]] for grid in flat]
        self.flat_corners = mesh.uv_vertices[np.array(corners, int).reshape(-1, 4)]
        self.flat_vertices = mesh.uv_vertices[self.flat]

    def __call__(self, positions: Floats) -> tuple[Floats, Floats]:
        # With the shapes on the last axis, every gather copies a row.
        rows = np.ascontiguousarray(positions.T, np.float32)
        uv = np.array([self.rows.arc_lengths(rows), self.columns.arc_lengths(rows)])
        if len(self.flat):
            a, b, c, d = np.moveaxis(positions[:, self.flat_corners], 2, 0)
            down, across = unit(c + d - a - b), b + c - a - d
            across = unit(across - down * (across * down).sum(-1, keepdims=True))
            points = rows.take(self.flat_vertices, axis=1)
            for index, axis in enumerate((across, down)):
                x, y, z = points * np.repeat(axis.T.astype(np.float32), self.flat_sizes, axis=1)
                uv[index, self.flat] = x + y + z
        uv = np.ascontiguousarray(uv.transpose(0, 2, 1))
        low, high = (f.reduceat(uv, self.bounds[:-1], axis=2) for f in (np.minimum, np.maximum))
        uv -= np.repeat(low, self.sizes, axis=2)
        return np.stack(list(uv), axis=-1), np.stack(list(high - low), axis=-1)


_unwrapper = cache(_Unwrapper)


def unwrap(mesh: PartMesh, positions: Floats) -> tuple[Floats, Floats]:
    """Flatten a part, given its vertices [B, V, 3] in several shapes.

    Returns its UV points [B, U, 2] in metres, each island from its own corner, and the islands'
    widths and heights [B, I, 2]. The grain runs along v.
    """
    return _unwrapper(mesh)(positions)


def pack(uv: Floats, extents: Floats, sizes: Ints) -> Floats:
    """Shelve islands, tallest first, in the unit square. `sizes` counts each island's points."""
    widths, heights = extents.T + MARGIN
    side = max(math.sqrt(1.16 * widths @ heights), float(widths.max()))
    order = (-heights).argsort(kind="stable")
    corners, x, y, top = [], 0.0, 0.0, float(heights[order[0]])
    for width, height in zip(widths[order].tolist(), heights[order].tolist(), strict=True):
        if x + width > side:
            x, y, top = 0.0, top, top + height
        corners.append(complex(x, y))
        x += width
    offsets = np.empty(len(order), np.complex64)
    offsets[order] = corners
    placed = (offsets + MARGIN * (0.5 + 0.5j)).repeat(sizes).view(np.float32).reshape(-1, 2)
    placed += uv
    placed /= max(side, top)
    return placed
