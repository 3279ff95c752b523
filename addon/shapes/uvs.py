"""UVs at a shape's true size. Seams are fixed; the islands follow the shape's lengths."""

import zlib
from functools import cache

import numpy as np

from ..arrays import Floats, Ints, starts, unit
from ..model.template import Part, PartMesh

SHIFT = 0.1  # metres, by which a shape's grain usually differs from another's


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
        grids = [
            start + np.arange(rows * columns).reshape(rows, columns)
            for start, (rows, columns, _) in zip(mesh.island_starts, mesh.islands, strict=False)
        ]
        self.rows = _Runs(grids, mesh.uv_vertices)
        self.columns = _Runs([grid.T for grid in grids], mesh.uv_vertices)
        flat = [grid for grid, is_flat in zip(grids, mesh.islands[:, 2], strict=True) if is_flat]
        self.flat = np.concatenate([np.empty(0, int), *(grid.ravel() for grid in flat)])
        self.flat_sizes = [grid.size for grid in flat]
        corners = [grid[[0, 0, -1, -1], [0, -1, -1, 0]] for grid in flat]
        self.flat_corners = mesh.uv_vertices[np.array(corners, int).reshape(-1, 4)]
        self.flat_vertices = mesh.uv_vertices[self.flat]

    def __call__(self, positions: Floats) -> Floats:
        """From [B, V, 3] to [2, U, B], in metres. The grain runs along v."""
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
        return uv


_unwrapper = cache(_Unwrapper)


def cornered(mesh: PartMesh, positions: Floats) -> tuple[Floats, Floats]:
    """Flatten a part for packing, given its vertices [B, V, 3] in several shapes.

    Returns its UV points [B, U, 2] in metres, each island from its own corner, and the islands'
    widths and heights [B, I, 2].
    """
    uv = np.ascontiguousarray(_unwrapper(mesh)(positions).transpose(0, 2, 1))
    low, high = (f.reduceat(uv, mesh.island_starts[:-1], axis=2) for f in (np.minimum, np.maximum))
    uv -= np.repeat(low, mesh.island_sizes, axis=2)
    return np.stack(list(uv), axis=-1), np.stack(list(high - low), axis=-1)


@cache
def _scattering(part: Part, mesh: PartMesh) -> tuple[Ints, Floats]:
    """Each island's first and last point [2, I], which every level has, and where it puts the
    middle between them [2, I, 1]."""
    ends = np.array([mesh.island_starts[:-1], mesh.island_starts[1:] - 1])
    random = np.random.default_rng(zlib.crc32(part.name.encode()))
    return ends, random.random((len(mesh.islands), 2), np.float32).T[..., None]


def scattered(part: Part, mesh: PartMesh, positions: Floats) -> Floats:
    """From [B, V, 3] to UV points [B, U, 2] in metres. Each island shows another piece of a
    texture, which depends on neither the level of detail nor the other parts."""
    if not len(mesh.islands):
        return np.empty((len(positions), 0, 2), np.float32)
    (first, last), middles = _scattering(part, mesh)
    uv = _unwrapper(mesh)(positions)
    uv += np.repeat(middles - (uv[:, first] + uv[:, last]) / 2, mesh.island_sizes, axis=1)
    return np.ascontiguousarray(uv.T)


def grain_shift(latents: Floats) -> Floats:
    """[..., 2] for latents [..., L], so that shapes of one finish differ."""
    halves = np.stack([latents[..., 0::2].sum(-1), latents[..., 1::2].sum(-1)], axis=-1)
    return np.asarray(SHIFT * halves / np.sqrt(latents.shape[-1] / 2), np.float32)
