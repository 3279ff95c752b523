"""Put today's model's shape in place of an earlier one's, in the same mesh."""

from typing import Any

import numpy as np

from ..editing.identity import record_of
from ..editing.updating import Successor, successor
from ..errors import ShapewrightError
from ..model.model import Model
from . import meshes, objects, patching
from .materials import MARK, blender_material


def planned(model: Model, decoder: str, target: Any) -> Successor:
    patching.check_joined(target)
    if not patching.needs_updating(model, mesh := target.data):
        if patching.read_saved(model, target):
            raise ShapewrightError(f"{target.name} is up to date.")
        raise ShapewrightError(f"Shapewright did not make {target.name}. Rebuild it instead.")
    return successor(model, decoder, meshes.read_polygons(mesh), meshes.read_tags(mesh))


def adopt(mesh: Any, count: int) -> None:
    """Mark what has been added to an earlier model's shape, after its first `count` vertices, as
    that shape's, so that Update replaces it too."""
    tags = meshes.read(mesh, "shapewright_arrangement", "INT", len(mesh.vertices))
    if tags[:count].any():
        tags[count:] = tags[tags.nonzero()[0][0]]
        meshes.write(mesh, "shapewright_arrangement", "INT", "POINT", tags)


def replace(target: Any, new: Successor) -> None:
    """The object keeps its materials, its modifiers, and whatever the user has set beside it."""
    mesh, shape, layout = target.data, new.shape, new.shape.layout
    about, old = new.model.description, meshes.read_polygons(mesh)
    finish, theirs = (
        about.finish(shape.finish),
        np.array(new.roles)[old.corners[old.face_starts[:-1]]],
    )
    # A role that the earlier model lacked has no slot yet.
    for material in list(finish.values())[len(mesh.materials) :] if mesh.materials else ():
        mesh.materials.append(blender_material(new.model, material))
    chosen = [
        patching.commonest_slot(mesh, list(finish).index(part.role), theirs == part.role)
        for part in layout.parts
    ]
    placed = shape.positions @ new.frame[:3] + new.frame[3]
    with meshes.scratch() as extra:
        objects.fill_tagged(extra, shape, layout, shape.positions, placed, layout.per_face(chosen))
        for name, points in objects.uv_sets(shape).items() if mesh.uv_layers else ():
            layer = name if name == meshes.BAKE else meshes.uv_name(mesh)
            uvs = objects.corner_uvs(layout, points)[layout.corners]
            meshes.write(extra, layer, "FLOAT2", "CORNER", uvs)
        if np.linalg.det(new.frame[:3]) < 0:
            extra.flip_normals()
        meshes.append(mesh, extra, {}, new.removed)
    mesh[MARK] = record_of(patching.model_name(mesh, new.model.reference), shape.arrangement)
    patching.regroup(target, new.labels, layout, np.arange(len(placed)))
