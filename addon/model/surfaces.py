"""A part's UVs and normals in many shapes, from its vertices and its wiring.

The formulas are written once, over a few `Operations`. On a GPU they are nodes of tiles.onnx. On
the CPU numpy does them, since ONNX Runtime's gathers there take several times as long.
"""

from collections.abc import Callable
from functools import reduce
from operator import iadd
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Floats
from ..runtime.keeping import kept
from .template import PartMesh
from .wiring import FAN, Wiring, centred, normal_wiring, result_size, uv_wiring

# A list of n entries in C shapes: numbers [n, C] or vectors [3, n, C], as an array or as a node.
Values: TypeAlias = Any
_CACHED = 1 << 15  # vertices at once, whose working arrays then stay in the processor's cache


class Operations:
    def __init__(self, links: dict[str, Any]) -> None:
        self.links = links

    def take(self, table: Values, link: str) -> Values:
        return table.take(self.links[link], axis=-2, mode="clip")

    def joined(self, *lists: Values) -> Values:
        return np.concatenate(lists, axis=-2)

    def vectors(self, *axes: Values) -> Values:
        """From x, y and z, which a list of vectors unpacks to."""
        return np.array(axes)

    def dot(self, a: Values, b: Values) -> Values:
        x, y, z = a * b
        x += y
        x += z
        return x

    def root(self, squares: Values) -> Values:
        return np.sqrt(squares)

    def running_sums(self, numbers: Values) -> Values:
        pairs = numbers if numbers.shape[1] % 2 else numbers.view(np.complex64)  # twice as quick
        return np.add.accumulate(pairs).view(np.float32)

    def row_sums(self, vectors: Values) -> Values:
        """Of [3, n, width, C]. In order, so that no shape's rounding depends on C."""
        return np.add.accumulate(vectors, axis=2)[:, :, -1]


def _unit(ops: Operations, vectors: Values) -> Values:
    return vectors / ops.root(ops.dot(vectors, vectors) + 1e-36)


def _difference(ops: Operations, table: Values, link: str, other: str) -> Values:
    found = ops.take(table, link)
    found -= ops.take(table, other)
    return found


def _diagonals(ops: Operations, vertices: Values, corner: str) -> list[Values]:
    return [_difference(ops, vertices, f"{corner}{i + 2}", f"{corner}{i}") for i in (0, 1)]


def _uvs(ops: Operations, vertices: Values) -> Values:
    """Each point's u and then its v, as `uv_wiring` defines them."""
    steps = _difference(ops, vertices, "after", "before")
    distances = ops.running_sums(ops.root(ops.dot(steps, steps)))
    one, other = _diagonals(ops, vertices, "island_corner")
    down, across = _unit(ops, one + other), one - other
    across = _unit(ops, across - down * ops.dot(across, down))
    flat = ops.take(vertices, "flat_vertex")
    projections = (ops.dot(flat, ops.take(axis, "flat_island")) for axis in (across, down))
    values = ops.joined(distances, *projections)
    start, end = ops.take(values, "start"), ops.take(values, "end")
    # With each run centred, an island's first and last point are at the outer ends of two runs.
    skew = _difference(ops, end - start, "last_run", "first_run")
    offsets = ops.links["middle"] - (start + end + skew * 0.5) * 0.5
    return ops.take(values, "value") + ops.take(offsets, "run")


def _normals(ops: Operations, vertices: Values) -> Values:
    (x, y, z), (u, v, w) = _diagonals(ops, vertices, "face_corner")
    faces = ops.vectors(y * w - z * v, z * u - x * w, x * v - y * u)
    faces = ops.joined(faces, ops.row_sums(ops.take(faces, "wide_fan")))
    return _unit(ops, reduce(iadd, (ops.take(faces, f"fan{i}") for i in range(FAN))))


FORMULAS: dict[str, Callable[[Operations, Values], Values]] = {"uvs": _uvs, "normals": _normals}
_uv_wiring, _normal_wiring = kept()(uv_wiring), kept()(normal_wiring)


def _worked_out(kind: str, mesh: PartMesh, wiring: Wiring, positions: Floats) -> Floats:
    found = np.empty((len(positions), *result_size(kind, mesh)), np.float32)
    most, ops = max(_CACHED // max(positions.shape[1], 1) & -8, 8), Operations(wiring)
    for first in range(0, len(found) if found.size else 0, most):
        count = len(some := positions[first : first + most])
        # Numpy takes rows of 1, 2, 4 or 8 numbers several times as quickly as those between.
        columns = count if count > 8 else 1 << (count - 1).bit_length()
        vertices = np.zeros((3, some.shape[1], columns), np.float32)
        vertices[..., :count] = some.T
        planes = FORMULAS[kind](ops, vertices)
        planes = planes[None] if planes.ndim == 2 else planes
        own = found[first : first + most].reshape(count, -1, len(planes))
        for axis, plane in enumerate(planes):
            own[..., axis] = plane.T[:count]
    return found


def uvs_of(mesh: PartMesh, positions: Floats, middles: Floats | None = None) -> Floats:
    """From [B, V, 3] to [B, U, 2] in metres, as `centred` places them. The grain runs along v."""
    return _worked_out("uvs", mesh, centred(_uv_wiring(mesh), middles), positions)


def normals_of(mesh: PartMesh, positions: Floats) -> Floats:
    """From [B, V, 3] to [B, N, 3], indexed by the mesh's `normal_quads`."""
    return _worked_out("normals", mesh, _normal_wiring(mesh), positions)


def comparable(normals: Floats) -> Floats:
    """[..., 3] from [..., N, 3]: what devices must agree on, though the normal of a face with no
    area is a matter of rounding."""
    return np.asarray((normals + normals**2).sum(-2) / max(normals.shape[-2], 1))
