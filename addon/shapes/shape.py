"""A whole shape, with positions and UVs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..arrays import Floats, Ints
from ..model.decoding import decode_vertices
from ..model.description import Arrangement
from ..model.model import Model
from ..model.template import DETAILS
from ..runtime.sessions import Runtime
from .layout import Layout, layout_of
from .uvs import cornered, grain_shift, scattered

UNWRAPPED = 512  # shapes at once, since callers show progress only between them


@dataclass(frozen=True, eq=False)
class Shape:
    """In metres, with Z up, the front towards -Y and the origin on the floor."""

    arrangement: Arrangement
    layout: Layout
    positions: Floats  # [V, 3]
    uvs: Floats  # [U, 2], indexed by the layout's `uv_quads`; in metres, if it says so
    finish: str
    # What edits load. They are names, so that a shape can be pickled.
    model: str = ""
    device: str = "auto"
    scale: float = 1.0  # by which the whole has been scaled since the model made it

    @property
    def rest(self) -> Floats:
        """Its positions in the model's own frame."""
        return self.positions if self.scale == 1 else self.positions / np.float32(self.scale)

    @property
    def quads(self) -> Ints:
        """[F, 4]; a triangle repeats its last corner."""
        return self.layout.quads

    @property
    def parts(self) -> list[str]:
        return [part.label for part in self.layout.parts]

    @property
    def face_parts(self) -> Ints:
        """[F] indices into `parts`."""
        return self.layout.per_face(np.arange(len(self.layout.parts)))

    def normals(self) -> Floats:
        """Indexed by the layout's `normal_quads`."""
        a, b, c, d = (
            np.ascontiguousarray(self.positions.T).take(self.quads.T, axis=1).swapaxes(0, 1)
        )
        (x, y, z), (u, v, w) = c - a, d - b
        faces = np.array([y * w - z * v, z * u - x * w, x * v - y * u], float)
        corners = self.layout.normal_quads.T.astype(np.intp).ravel()
        sums = np.array([np.bincount(corners, row) for row in np.tile(faces, 4)], np.float32)
        lengths = np.sqrt((sums * sums).sum(0))
        sums /= np.maximum(lengths, 1e-20)
        return sums.T


def build_shapes(
    model: Model,
    decoder: str,
    arrangements: Sequence[Arrangement],
    latents: Floats,
    finishes: Sequence[str],
    detail: str,
    runtime: Runtime | None = None,
    *,
    with_uvs: bool = True,
) -> Iterator[Shape]:
    """Turn each shape's latents into a mesh. A part is decoded once, for all of them."""
    left = decode_vertices(
        model, runtime or model.on_the_cpu, decoder, arrangements, latents, detail
    )
    origin, level = (model.reference, model.choice), DETAILS.index(detail)
    shifts = grain_shift(np.asarray(latents)).view(np.complex64)
    for first in range(0, len(arrangements), UNWRAPPED):
        some = slice(first, first + UNWRAPPED)
        # For each part, its rows, which the shapes that have it take in turn.
        vertices, metres = dict[str, Iterator[Floats]](), dict[str, Iterator[Floats]]()
        loose: dict[str, Iterator[tuple[Floats, Floats]]] = {}
        for name, count in Counter(chain(*(each.parts for each in arrangements[some]))).items():
            own, left[name] = left[name][:count], left[name][count:]
            vertices[name], mesh = iter(own), (part := model.parts[name]).meshes[level]
            if with_uvs and part.meshes[0].in_metres:
                metres[name] = iter(scattered(part, mesh, own))
            elif with_uvs and len(mesh.islands):
                loose[name] = zip(*cornered(mesh, own), strict=True)

        each = zip(arrangements[some], finishes[some], shifts[some], strict=True)
        for arrangement, finish, shift in each:
            layout = layout_of(model, names := arrangement.parts, detail)
            positions = np.concatenate([next(vertices[name]) for name in names])
            if not with_uvs:
                uvs: Floats = np.empty((0, 2), np.float32)
            elif layout.in_metres:
                uvs = np.concatenate([next(metres[name]) for name in names])
                uvs.view(np.complex64)[:] += shift  # far quicker than rows of two
            elif layout.fixed_uvs is None:
                uvs = layout.pack([next(loose[name]) for name in names])
            else:
                uvs = layout.fixed_uvs
            yield Shape(arrangement, layout, positions, uvs, finish, *origin)
