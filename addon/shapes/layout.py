"""The faces of a whole shape: its parts' meshes, laid end to end."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Ints, components, starts
from ..geometry.faces import real_corners
from ..geometry.polygons import Polygons
from ..model.model import Model
from ..model.surfaces import normals_of, uvs_of
from ..model.template import DETAILS, Part, PartMesh
from ..model.wiring import middles_of
from ..runtime.keeping import kept
from .packing import pack
from .uvs import cornered

BAKE_ALLOWANCES = (1.08, 1.16, 1.25, 1.36, 1.5)


@kept()
def _extents(part: Part) -> Floats:
    """The widths and heights of its islands for baking."""
    return np.maximum.reduceat(part.meshes[0].uvs, part.meshes[0].island_starts[:-1])


class Layout:
    """The topology that all shapes of one arrangement share at one level of detail."""

    def __init__(self, parts: Sequence[Part], detail: str, meshes: Sequence[PartMesh] = ()) -> None:
        """`meshes` stand in for the parts' own, once those are subdivided."""
        self.parts, self.detail = parts, detail
        level = DETAILS.index(detail)
        self.meshes = meshes or [part.meshes[level] for part in parts]

    @cached_property
    def vertex_starts(self) -> Ints:
        return starts([len(mesh.template_indices) for mesh in self.meshes])

    @cached_property
    def face_starts(self) -> Ints:
        return starts([len(mesh.quads) for mesh in self.meshes])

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
    def uv_islands(self) -> Ints:
        """For each UV point, its island's number. In metres, that is the same at every level."""
        return self._joined("uv_islands", self.island_starts)

    @cached_property
    def island_starts(self) -> Ints:
        """Where each part's islands begin."""
        meshes = [part.meshes[0] for part in self.parts] if self.in_metres else self.meshes
        return starts([len(mesh.islands) for mesh in meshes])

    @cached_property
    def uv_vertices(self) -> Ints:
        return self._joined("uv_vertices", self.vertex_starts)

    @cached_property
    def vertex_uvs(self) -> Ints:
        """[n, V] each vertex's UV points. One that has fewer repeats its last."""
        counts = np.bincount(self.uv_vertices)
        ranks = np.minimum(np.arange(counts.max())[:, None], counts - 1)
        return self.uv_vertices.argsort(kind="stable")[starts(counts)[:-1] + ranks]

    @cached_property
    def faceless(self) -> Flags:
        """[V] the vertices of parts that are only points."""
        return self.per_vertex([not len(mesh.quads) for mesh in self.meshes]) > 0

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
        if any(len(part.meshes[0].islands) for part in self.parts):
            return None
        return np.concatenate([mesh.uvs for mesh in self.meshes])

    @cached_property
    def in_metres(self) -> bool:
        """Whether a shape's UVs are at their true size. If not, they fill the unit square."""
        return all(part.meshes[0].in_metres for part in self.parts)

    @cached_property
    def bake_islands(self) -> tuple[Floats, float]:
        """Each island's corner in the layout for baking, and that layout's side, in metres."""
        return pack(np.concatenate([*map(_extents, self.parts)]), BAKE_ALLOWANCES)

    @cached_property
    def bake_uvs(self) -> Floats | None:
        """[U, 2] UV points that do not overlap, in the unit square, if the shapes' own are in
        metres. They depend on the parts alone, so all levels of detail share them."""
        if not self.in_metres:
            return None
        corners, side = self.bake_islands
        placed = corners.take(self.uv_islands, axis=0)
        placed += np.concatenate([mesh.uvs for mesh in self.meshes])
        placed /= side
        return placed

    @cached_property
    def end_grain(self) -> Flags:
        """[F] the faces that cut across the grain, at the ends of bars and boards."""
        return np.concatenate([mesh.end_grain for mesh in self.meshes])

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

    def _each(self, positions: Floats) -> list[Floats]:
        """Each part's share of vertices [B, V, 3]."""
        return [positions[:, self.vertex_range(i)] for i in range(len(self.meshes))]

    def normals(self, positions: Floats) -> Floats:
        """One shape's, indexed by `normal_quads`."""
        return np.hstack([*map(normals_of, self.meshes, self._each(positions[None]))])[0]

    def measured(self, positions: Floats) -> Floats:
        """The UV points [B, U, 2] in metres, for vertices [B, V, 3]."""
        middles = map(middles_of, self.parts)
        return np.hstack([*map(uvs_of, self.meshes, self._each(positions), middles)])

    def unwrap(self, positions: Floats) -> Floats:
        """One shape's UV points, with no shift of its own."""
        if self.fixed_uvs is not None:
            return self.fixed_uvs
        if self.in_metres:
            return np.asarray(self.measured(positions[None])[0])
        own = self._each(positions[None])
        return self.pack([(uv[0], extents[0]) for uv, extents in map(cornered, self.meshes, own)])

    def pack(self, unwrapped: Sequence[tuple[Floats, Floats]]) -> Floats:
        """Pack one row of each part's `cornered` batch."""
        uv, extents = map(np.concatenate, zip(*unwrapped, strict=True))
        corners, side = pack(extents)
        uv += corners.repeat(self.island_sizes, axis=0)
        uv /= side
        return uv


@kept(256)
def _layout(model: Model, parts: tuple[str, ...], detail: str) -> Layout:
    return Layout(tuple(map(model.parts.__getitem__, parts)), detail)


def layout_of(model: Model, parts: Sequence[str], detail: str) -> Layout:
    return _layout(model, tuple(parts), detail)
