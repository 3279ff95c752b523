"""UVs at one scale for a whole shape. Seams are fixed; the islands follow the shape's lengths."""

from functools import cache

import numpy as np

from .arrays import Floats, Ints, length, starts, unit
from .template import PartMesh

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
        """[B, U] each point's distance along its line from the line's middle."""
        points = positions.take(self.vertices, axis=1)
        run = np.zeros(points.shape[:2])
        np.cumsum(length(points[:, 1:] - points[:, :-1]), axis=1, out=run[:, 1:])
        run -= np.repeat((run[:, self.first] + run[:, self.last]) / 2, self.counts, axis=1)
        return run.take(self.inverse, axis=1)


class _Unwrapper:
    def __init__(self, mesh: PartMesh) -> None:
        self.sizes = mesh.islands[:, 0] * mesh.islands[:, 1]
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
        uv = np.stack([self.rows.arc_lengths(positions), self.columns.arc_lengths(positions)], 1)
        if len(self.flat):
            a, b, c, d = np.moveaxis(positions[:, self.flat_corners], 2, 0)
            down, across = unit(c + d - a - b), b + c - a - d
            across = unit(across - down * (across * down).sum(-1, keepdims=True))
            points = positions.take(self.flat_vertices, axis=1)
            for index, axis in enumerate((across, down)):
                axes = np.repeat(axis, self.flat_sizes, axis=1)
                uv[:, index, self.flat] = np.einsum("bui,bui->bu", points, axes)
        uv -= np.repeat(np.minimum.reduceat(uv, self.bounds[:-1], axis=2), self.sizes, axis=2)
        return uv.astype(np.float32), np.maximum.reduceat(uv, self.bounds[:-1], axis=2)


_unwrapper = cache(_Unwrapper)


def unwrap(mesh: PartMesh, positions: Floats) -> tuple[Floats, Floats]:
    """Flatten a part, given its vertices [B, V, 3] in several shapes.

    Returns its UV points [B, 2, U] in metres, each island from its own corner, and the islands'
    widths and heights [B, 2, I]. The grain runs along v.
    """
    return _unwrapper(mesh)(positions)


def pack(uv: Floats, extents: Floats, sizes: Ints) -> Floats:
    """Shelve islands, tallest first, in the unit square. `sizes` counts each island's points."""
    widths, heights = extents + MARGIN
    side = max(float(np.sqrt(1.16 * widths @ heights)), float(widths.max()))
    order = np.argsort(-heights, kind="stable")
    corners, x, y, top = [], 0.0, 0.0, 0.0
    for width, height in zip(widths[order].tolist(), heights[order].tolist(), strict=True):
        if x + width > side:
            x, y = 0.0, top
        corners.append((x, y))
        x, top = x + width, max(top, y + height)
    offsets = np.empty((2, len(order)), np.float32)
    offsets[:, order] = np.array(corners).T + MARGIN / 2
    return np.asarray((uv + np.repeat(offsets, sizes, axis=1)).T / np.float32(max(side, top)))
