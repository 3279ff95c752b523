"""Write a collection's shapes as files that `shapewright-train fit` reads."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import StringProperty
from mathutils import Matrix

from ..errors import ShapewrightError
from ..files.atomic import staging
from ..steps import Steps
from .base import LongOperator
from .deferred import meshes, np, obj, scene

if TYPE_CHECKING:
    from ..geometry.pieces import Piece


def _shapes(collection: Any) -> Iterator[tuple[str, Any, list[Any]]]:
    """Each shape's name, the object that places it, if any, and its meshes."""
    family = scene.families()
    for root in (item for item in collection.objects if not item.parent):
        yield root.name, root, family(root)
    for child in collection.children:
        yield child.name, None, list(child.all_objects)


def _parts(target: Any, graph: Any, frame: Any, metres: float) -> Iterator[tuple[str, Piece]]:
    """By its vertex groups, if it has any; else it is one part, with the object's name."""
    mesh = (evaluated := target.evaluated_get(graph)).to_mesh()
    try:
        piece = meshes.read_piece(mesh, np.array(frame @ target.matrix_world)[:3] * metres)
        strongest = (max(v.groups, key=lambda g: g.weight, default=None) for v in mesh.vertices)
        groups = np.array([group.group if group else -1 for group in strongest])
    finally:
        evaluated.to_mesh_clear()
    of_faces = groups[piece.mesh.corners[piece.mesh.face_starts[:-1]]]
    for index in np.unique(of_faces).tolist():
        name = target.vertex_groups[index].name if index >= 0 else target.name
        yield name, piece.faces(of_faces == index)


def _text(context: Any, root: Any, members: list[Any]) -> str:
    frame = scene.placement(root) if root else Matrix()
    graph, metres = context.evaluated_depsgraph_get(), 1 / scene.units_a_metre(context)
    groups = (
        (name, piece.mesh, piece.uvs)
        for target in members
        if target.type == "MESH"
        for name, piece in _parts(target, graph, frame.inverted(), metres)
    )
    return obj.groups_text(groups)


class ExportCollection(LongOperator):
    """Write each shape in the active collection as an OBJ file with named parts, to train on"""

    bl_idname = "shapewright.export_collection"
    bl_label = "Export for Training"
    bl_options = {"REGISTER"}
    __annotations__ = {
        "directory": StringProperty(
            name="Folder", description="Where the files go", subtype="DIR_PATH"
        )
    }

    def invoke(self, context: Any, _event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def steps(self, context: Any) -> Steps[str]:
        if not self.directory:
            raise ShapewrightError("Choose a folder.")
        folder, paths = Path(bpy.path.abspath(self.directory)), []
        context.view_layer.update()
        shapes = list(_shapes(context.collection))
        nearby = next((path for path in (folder, *folder.parents) if path.exists()), folder)
        with staging(nearby) as staged:
            for index, (name, root, members) in enumerate(shapes):
                yield index / len(shapes)
                if text := _text(context, root, members):
                    safe = re.sub(r"[^\w-]+", "_", name)
                    paths.append(path := folder / f"{index:05}_{safe}.obj")
                    if path.exists():
                        raise ShapewrightError(
                            f"{path} would be overwritten. Choose another folder."
                        )
                    (staged / path.name).write_text(text, encoding="utf-8")
            if not paths:
                raise ShapewrightError(f"{context.collection.name} has no meshes with faces.")
            folder.mkdir(parents=True, exist_ok=True)
            for path in paths:
                (staged / path.name).rename(path)
        return f"Wrote {len(paths)} shapes. Next: shapewright-train fit FOLDER --out MODEL"
