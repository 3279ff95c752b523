"""The faces of a whole shape: its parts' meshes, laid end to end."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from ..arrays import Flags, Floats, Ints, components, starts
from ..geometry.faces import real_corners
from ..geometry.polygons import Polygons
from ..model.model import Model
from ..model.template import DETAILS, Part, PartMesh
from .uvs import pack, unwrap


class Layout:
    """The topology that all shapes of one arrangement share at one level of detail."""

    def __init__(self, parts: Sequence[Part], detail: str, meshes: Sequence[PartMesh] = ()) -> None:
        """`meshes` stand in for the parts' own, once those are subdivided."""
        self.parts, self.detail = parts, detail
        self.meshes = meshes or [part.meshes[DETAILS.index(detail)] for part in parts]
        self.vertex_starts = starts([len(mesh.template_indices) for mesh in self.meshes])
        self.face_starts = starts([len(mesh.quads) for mesh in self.meshes])

    def _joined(self, field: str, offsets: Ints | None = None) -> Ints:
        arrays = [getattr(mesh, field) for mesh in self.meshes]
        if offsets is not None:
            arrays = [array + offset for array, offset in zip(arrays, offsets, strict=False)]
        return np.concatenate(arrays, dtype=np.int32)

    @cached_property
    def template_indices(self) -> Ints:
        return self._joined("template_indices")

    @cached_property
    def quads(self) -> Ints:
        return self._joined("quads", self.vertex_starts)

    @cached_property
    def edges(self) -> Ints:
        return self._joined("edges", self.vertex_starts)

    @cached_property
    def quad_edges(self) -> Ints:
        return self._joined("quad_edges", starts([len(mesh.edges) for mesh in self.meshes]))

    @cached_property
    def sharp(self) -> Flags:
        return np.concatenate([mesh.sharp for mesh in self.meshes])

    @cached_property
    def uv_quads(self) -> Ints:
        return self._joined("uv_quads", starts([len(mesh.uv_vertices) for mesh in self.meshes]))

    @cached_property
    def island_sizes(self) -> Ints:
        return self._joined("island_sizes")

    @cached_property
    def normal_quads(self) -> Ints:
        return self._joined("normal_quads", starts([mesh.normal_count for mesh in self.meshes]))

    @cached_property
    def corners(self) -> Ints | slice:
        """Picks the faces' real corners from a flattened array that has four for each."""
        if all(mesh.all_quads for mesh in self.meshes):
            return slice(None)
        return np.flatnonzero(real_corners(self.quads))

    @cached_property
    def _faces(self) -> Polygons:
        make = Polygons.of if isinstance(self.corners, slice) else Polygons.of_quads
        return make(np.empty((0, 3)), self.quads)

    def polygons(self, positions: Floats) -> Polygons:
        return self._faces.moved(positions)

    @cached_property
    def fixed_uvs(self) -> Floats | None:
        """The UV points, unless each shape has its own."""
        if any(len(mesh.islands) for mesh in self.meshes):
            return None
        return np.concatenate([mesh.uvs for mesh in self.meshes])

    @cached_property
    def members(self) -> Ints:
        """For each vertex, the first vertex of its connected piece."""
        return components(self.edges, int(self.vertex_starts[-1]))

    @cached_property
    def vertex_parts(self) -> Ints:
        return self.per_vertex(np.arange(len(self.parts)))

    def per_vertex(self, values: Sequence[int] | Ints | Flags) -> Ints:
        """Repeat one value for each part over that part's vertices."""
        return np.repeat(np.asarray(values, np.int32), np.diff(self.vertex_starts))

    def per_face(self, values: Sequence[int] | Ints | Flags) -> Ints:
        return np.repeat(np.asarray(values, np.int32), np.diff(self.face_starts))

    def vertex_range(self, index: int) -> slice:
        return slice(int(self.vertex_starts[index]), int(self.vertex_starts[index + 1]))

    def face_range(self, index: int) -> slice:
        return slice(int(self.face_starts[index]), int(self.face_starts[index + 1]))

    def by_part(self, chosen: Flags, positions: Floats) -> dict[str, tuple[Ints, Floats]]:
        """The chosen vertices' template indices and positions, for each part that has any."""
        spans = map(self.vertex_range, range(len(self.parts)))
        return {
            part.name: (self.template_indices[span][chosen[span]], positions[span][chosen[span]])
            for part, span in zip(self.parts, spans, strict=True)
            if chosen[span].any()
        }

    def unwrap(self, positions: Floats) -> Floats:
        if self.fixed_uvs is not None:
            return self.fixed_uvs
        return self.pack(
            [
                unwrap(mesh, positions[None, self.vertex_range(i)])
                for i, mesh in enumerate(self.meshes)
            ],
            [0] * len(self.meshes),
        )

    def pack(self, unwrapped: Sequence[tuple[Floats, Floats]], rows: Sequence[int]) -> Floats:
        """Pack one row of each part's unwrapped batch."""
        uv, extents = (
            np.concatenate([both[i][row] for both, row in zip(unwrapped, rows, strict=True)])
            for i in (0, 1)
        )
        return pack(uv, extents, self.island_sizes)


@lru_cache(maxsize=256)
def _layout(parts: tuple[Part, ...], detail: str) -> Layout:
    return Layout(parts, detail)


def layout_of(model: Model, parts: Sequence[str], detail: str) -> Layout:
    return _layout(tuple(model.parts[name] for name in parts), detail)
