"""Read and write objects that someone else modelled."""

from collections.abc import Collection, Mapping
from itertools import product
from typing import Any, Self

import numpy as np

from ..arrays import Flags, Floats, Ints, box_of, starts
from ..errors import ShapewrightError
from ..files.contents import Contents
from ..files.meshes import ExternalMesh
from ..geometry.pieces import Piece
from ..geometry.polygons import SMOOTH_WITHIN, check_count, edges_of
from ..steps import Steps
from . import meshes
from .scene import units_a_metre
from .welding import append_welded

GROUPED = 1 << 18  # vertices that join a vertex group in one step


def _vertex_flags(mesh: Any, name: str) -> Flags:
    return meshes.read(mesh, name, "BOOLEAN", len(mesh.vertices))


class SelectedMeshes:
    """The selected meshes as one, in world space and metres. Additions go to the active one."""

    def __init__(self, context: Any) -> None:
        context.view_layer.update()
        self.metres = 1 / units_a_metre(context)
        others = (o for o in context.selected_objects if o.type == "MESH" and o != context.object)
        self.objects = [context.object, *others]
        empties = (o for o in context.selected_objects if o.type == "EMPTY")
        self._cubes = [o for o in empties if o.empty_display_type == "CUBE"]
        # Before Blender is asked to triangulate them.
        check_count(
            sum(len(o.data.loops) - 2 * len(o.data.polygons) for o in self.objects), "triangles"
        )

    def read(self) -> Steps[Self]:
        """Before anything else is asked of it."""
        pieces, triangles, corners = list[Piece](), list[Ints](), 0
        for target in self.objects:
            yield None
            pieces.append(piece := meshes.read_piece(target.data, matrix := self._matrix(target)))
            yield None
            own = meshes.read_triangles(target.data)
            if np.linalg.det(matrix[:, :3]) < 0:
                own = piece.mesh.backwards[own][:, ::-1]
            triangles.append(own + corners)
            corners += len(piece.uvs)
        yield None
        whole, self.triangles = Piece.joined(pieces), np.concatenate(triangles)
        self.as_one = ExternalMesh(Contents(whole.mesh, whole.uvs), self.triangles)
        self.face_starts = starts([len(piece.origins) for piece in pieces])
        yield None
        return self

    def _matrix(self, target: Any) -> Floats:
        matrix = np.array(target.matrix_world)[:3] * self.metres
        if not (np.isfinite(matrix).all() and np.linalg.cond(matrix[:, :3]) < 1e6):
            raise ShapewrightError(f"{target.name} is scaled flat.")
        return matrix

    def marked_box(self, edited: Collection[Any]) -> tuple[Floats | None, str]:
        """The box [2, 3] that the user has marked, if any, and words for the report. It is around
        the selected vertices of the objects that are being `edited`, or else the selected cubes."""
        each = [~_vertex_flags(o.data, ".hide_vert") & (o in edited) for o in self.objects]
        chosen = np.concatenate([_vertex_flags(o.data, ".select_vert") for o in self.objects])
        chosen &= (shown := np.concatenate(each))
        if 0 < chosen.sum() < shown.sum():
            points = self.as_one.contents.mesh.positions[chosen]
            return box_of(points), ". Looked only at the selected vertices"
        if not self._cubes:
            return None, ""
        cube = np.array([*product((-1, 1), repeat=3)])
        corners = [
            np.c_[o.empty_display_size * cube, np.ones(8)] @ np.array(o.matrix_world)[:3].T
            for o in self._cubes
        ]
        names = ", ".join(o.name for o in self._cubes)
        return box_of(np.concatenate(corners) * self.metres), f". Looked only in the box of {names}"

    def _per_face(self, name: str, kind: str) -> Ints:
        data = (target.data for target in self.objects)
        return np.concatenate([meshes.read(m, name, kind, len(m.polygons)) for m in data])

    def _slots(self, like: Ints) -> tuple[Ints, list[Any]]:
        """The active object's slots for the materials of those faces, and the materials that it
        must gain for those that it lacks."""
        own, slots = (
            self.objects[0].data.materials[:],
            self._per_face("material_index", "INT")[like],
        )
        owners = self.face_starts.searchsorted(like, "right") - 1
        theirs, count = slots.copy(), len(own)
        for owner, slot in np.unique(np.stack([owners, theirs], 1)[owners > 0], axis=0).tolist():
            materials = self.objects[owner].data.materials
            material = materials[slot] if 0 <= slot < len(materials) else None
            if material and material not in own:
                own += [None] * (not own) + [material]  # bare faces stay bare
            slots[(owners == owner) & (theirs == slot)] = own.index(material) if material else 0
        return slots, own[count:]

    def add(self, added: Piece) -> Steps[None]:
        """The mesh changes only in the last step."""
        if not len(added.mesh.positions):
            return
        mesh, matrix = self.objects[0].data, self._matrix(self.objects[0])
        yield None
        added = added.moved(
            np.linalg.solve(matrix[:, :3], (added.mesh.positions - matrix[:, 3]).T).T
        )
        if np.linalg.det(matrix[:, :3]) < 0:
            added = added.inside_out()
        with meshes.scratch() as extra:
            meshes.fill(extra, added.mesh, *(yield from edges_of.steps(added.mesh)))
            yield None
            extra.set_sharp_from_angle(angle=SMOOTH_WITHIN)
            yield None
            materials: list[Any] = []
            if len(self.triangles):  # a cloud has no faces to look like
                slots, materials = self._slots(added.origins)
                meshes.write(extra, "material_index", "INT", "FACE", slots)
                flat = self._per_face("sharp_face", "BOOLEAN")[added.origins]
                meshes.write(extra, "sharp_face", "BOOLEAN", "FACE", flat)
            if name := meshes.uv_name(mesh):
                meshes.write(extra, name, "FLOAT2", "CORNER", added.uvs)
            yield from append_welded(mesh, extra, added.mesh)
        for material in materials:
            mesh.materials.append(material)

    def groups(self, labels: list[str], face_labels: Ints) -> Steps[dict[tuple[Any, str], Ints]]:
        """The vertices that each object has of each part."""
        bounds, found = self.face_starts, dict[tuple[Any, str], Ints]()
        if not len(self.triangles):
            bounds = starts([len(target.data.vertices) for target in self.objects])
        for target, own in zip(self.objects, np.split(face_labels, bounds[1:-1]), strict=True):
            if target.data.library:
                continue
            yield None
            mesh = meshes.read_polygons(target.data)
            is_in = np.zeros((len(labels), len(mesh.positions)), bool)
            if len(self.triangles):
                is_in[own.repeat(mesh.face_sizes), mesh.corners] = True
            else:
                is_in[own, np.arange(len(own))] = True
            rows = zip(labels, is_in, strict=True)
            found |= {(target, label): np.flatnonzero(row) for label, row in rows if row.any()}
        return found


def add_groups(groups: Mapping[tuple[Any, str], Ints]) -> Steps[None]:
    """To those objects and with those names, beside any groups that they have."""
    for (target, label), vertices in groups.items():
        group = target.vertex_groups.new(name=label)
        for first in range(0, len(vertices), GROUPED):
            group.add(vertices[first : first + GROUPED].tolist(), 1, "REPLACE")
            yield None
