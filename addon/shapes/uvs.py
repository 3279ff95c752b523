"""UVs at a shape's true size. Seams are fixed; the islands follow the shape's lengths."""

import zlib

import numpy as np

from ..arrays import Floats, Ints, runs, starts
from ..model.template import Part, PartMesh
from ..runtime.keeping import kept

SHIFT = 0.1  # metres, by which a shape's grain usually differs from another's
_CACHED = 1 << 15  # UV points at once, whose working arrays then stay in the processor's cache


def _coordinates(vertices: Ints) -> Ints:
    """[3, ...] where their x, y and z are in a flattened array of positions."""
    return np.add.outer(np.arange(3), 3 * vertices)


def _dot(a: Floats, b: Floats) -> Floats:
    """Along axis 1, which stays."""
    return np.asarray(np.add.reduce(a * b, 1, keepdims=True))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.sqrt(_dot(vectors, vectors)), np.float32(1e-12))


class _Unwrapper:
    """A point of a flat island is projected on the island's two axes. Any other has as its u its
    distance from the middle of its row, and as its v that from the middle of its column.

    All those numbers are worked out end to end, in *runs*: every row, every column, and then each
    flat island's u, and each one's v. A run then needs only an offset.
    """

    def __init__(self, mesh: PartMesh) -> None:
        (rows, columns, is_flat), first = mesh.islands.T.astype(int), mesh.island_starts[:-1]
        bent, flat = np.flatnonzero(is_flat == 0), np.flatnonzero(is_flat)
        sizes = rows * columns
        island, number = runs(0, sizes[bent])
        height, width, start = (each[bent][island] for each in (rows, columns, first))
        by_rows, by_columns = start + number, start + number % height * width + number // height
        projected = runs(first[flat], sizes[flat])[1]

        lines = [columns[bent].repeat(rows[bent]), rows[bent].repeat(columns[bent])]
        self.lengths = np.concatenate([*lines, sizes[flat], sizes[flat]])
        bounds = starts(np.concatenate(lines)).astype(int)
        self.line_ends = np.array([bounds[:-1], bounds[1:] - 1])
        self.along = _coordinates(mesh.uv_vertices[np.concatenate([by_rows, by_columns])])

        self.flat_sizes, self.flat = sizes[flat], _coordinates(mesh.uv_vertices[projected])
        corners = first + np.array([0 * sizes, columns - 1, sizes - 1, sizes - columns])
        self.flat_corners = _coordinates(mesh.uv_vertices[corners[:, flat]]).swapaxes(0, 1).copy()

        # Each number's place in the result [U, 2], and the reverse.
        places = np.concatenate([2 * by_rows, 2 * by_columns + 1, 2 * projected, 2 * projected + 1])
        self.sources = np.empty_like(places)
        self.sources[places] = np.arange(len(places))
        # For each run, the u or the v of its island's first and last point, which every level has.
        bounds = starts(self.lengths)
        point, axis = np.divmod(places[bounds[:-1]], 2)
        own = mesh.island_starts.searchsorted(point, "right") - 1
        self.middles = 2 * own + axis
        self.ends = self.sources[2 * corners[::2, own] + axis]
        self.end_runs = bounds.searchsorted(self.ends, "right") - 1

    def _measure(self, positions: Floats, out: Floats) -> None:
        points = positions.take(self.along, axis=1, mode="clip")
        steps = points[..., 1:] - points[..., :-1]
        steps *= steps
        np.add(steps[:, 0], steps[:, 1], out=steps[:, 0])
        np.sqrt(steps[:, 0] + steps[:, 2], out=out[:, 1:])
        out[:, self.line_ends[0]] = 0  # no step from line to line, which keeps the sums small
        np.add.accumulate(out, axis=1, out=out)

    def _project(self, positions: Floats, out: Floats) -> None:
        a, b, c, d = positions.take(self.flat_corners, axis=1).swapaxes(0, 1)
        one, other = c - a, d - b
        down, across = _unit(one + other), one - other
        across = _unit(across - down * _dot(across, down))
        points, size = positions.take(self.flat, axis=1, mode="clip"), self.flat.shape[1]
        for axis, own in ((across, out[:, :size]), (down, out[:, size:])):
            products = axis.repeat(self.flat_sizes, axis=2)
            products *= points
            np.add(products[:, 0] + products[:, 1], products[:, 2], out=own)

    def _fill(self, positions: Floats, middles: Floats, out: Floats) -> None:
        values, centres = np.empty_like(out), np.zeros((len(out), len(self.lengths)), np.float32)
        if measured := self.along.shape[1]:
            self._measure(positions, values[:, :measured])
            ends = values.take(self.line_ends, axis=1)
            centres[:, : ends.shape[2]] = (ends[:, 0] + ends[:, 1]) / 2
        if len(self.flat_sizes):
            self._project(positions, values[:, measured:])
        ends = values.take(self.ends, axis=1) - centres.take(self.end_runs, axis=1)
        offsets = middles - (ends[:, 0] + ends[:, 1]) / 2 - centres
        values += offsets.repeat(self.lengths, axis=1)
        values.take(self.sources, axis=1, out=out, mode="clip")

    def __call__(self, positions: Floats, middles: Floats) -> Floats:
        """From [B, V, 3] to [B, U, 2], in metres. The grain runs along v. The middle between each
        island's first and last point goes to one of the `middles` [I, 2]."""
        uv = np.empty((len(positions), len(self.sources)), np.float32)
        most, own = 1 + 2 * _CACHED // len(self.sources), middles.take(self.middles)
        for first in range(0, len(uv), most):
            some = np.ascontiguousarray(positions[first : first + most], np.float32)
            self._fill(some.reshape(len(some), -1), own, uv[first : first + most])
        return uv.reshape(len(uv), -1, 2)


@kept()
def _unwrapper(mesh: PartMesh) -> _Unwrapper:
    return _Unwrapper(mesh)


def cornered(mesh: PartMesh, positions: Floats) -> tuple[Floats, Floats]:
    """Flatten a part for packing, given its vertices [B, V, 3] in several shapes.

    Returns its UV points [B, U, 2] in metres, each island from its own corner, and the islands'
    widths and heights [B, I, 2].
    """
    uv = _unwrapper(mesh)(positions, np.zeros((len(mesh.islands), 2), np.float32))
    uv = np.ascontiguousarray(uv.transpose(2, 0, 1))
    low, high = (f.reduceat(uv, mesh.island_starts[:-1], axis=2) for f in (np.minimum, np.maximum))
    uv -= np.repeat(low, mesh.island_sizes, axis=2)
    return np.stack(list(uv), axis=-1), np.stack(list(high - low), axis=-1)


@kept()
def _middles(part: Part) -> Floats:
    random = np.random.default_rng(zlib.crc32(part.name.encode()))
    return random.random((len(part.meshes[0].islands), 2), np.float32)


def scattered(part: Part, mesh: PartMesh, positions: Floats) -> Floats:
    """From [B, V, 3] to UV points [B, U, 2] in metres. Each island shows another piece of a
    texture, which depends on neither the level of detail nor the other parts."""
    if not len(mesh.islands):
        return np.empty((len(positions), 0, 2), np.float32)
    return _unwrapper(mesh)(positions, _middles(part))


def grain_shift(latents: Floats) -> Floats:
    """[..., 2] for latents [..., L], so that shapes of one finish differ."""
    halves = np.stack([latents[..., 0::2].sum(-1), latents[..., 1::2].sum(-1)], axis=-1)
    return np.asarray(SHIFT * halves / np.sqrt(latents.shape[-1] / 2), np.float32)
