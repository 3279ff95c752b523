"""Look at and work on Blender's meshes as a user's script would."""

import bpy
import bmesh
import numpy as np


def values(items, name, width, kind):
    items.foreach_get(name, flat := np.empty(width * len(items), kind))
    return flat.reshape(-1, width)


def points(target):
    target.update_from_editmode()
    return values(target.data.vertices, "co", 3, "f4")


def faces(target):
    return np.array([polygon.vertices for polygon in target.data.polygons])


def uvs(target, layer=0):
    return values(target.data.uv_layers[layer].uv, "vector", 2, "f4").reshape(-1, 4, 2)


def group(target, name):
    index = target.vertex_groups[name].index
    return points(target)[
        [v.index for v in target.data.vertices if index in [g.group for g in v.groups]]
    ]


def edit(target, change):
    """Change the mesh in Edit Mode, and stay there."""
    bpy.ops.object.mode_set(mode="EDIT")
    change(bmesh.from_edit_mesh(target.data))
    bmesh.update_edit_mesh(target.data)


def delete(target, where):
    edit(target, lambda mesh: bmesh.ops.delete(mesh, geom=[v for v in mesh.verts if where(v.co)]))


def is_closed(target):
    """Whether every edge has two faces that agree on which side is out."""
    mesh = bmesh.new()
    mesh.from_mesh(target.data)
    return all(edge.is_contiguous for edge in mesh.edges) and not target.data.copy().validate()


def fingerprint(target):
    """All that an operator may change in an object."""
    frame = [round(x, 5) for row in target.matrix_basis for x in row]
    if target.type != "MESH":
        return hash(tuple(frame))
    target.update_from_editmode()
    mesh = target.data
    places, corners = np.empty(3 * len(mesh.vertices), "f4"), np.empty(len(mesh.loops), "i4")
    mesh.vertices.foreach_get("co", places)
    mesh.loops.foreach_get("vertex_index", corners)
    names = [item.name for item in (*target.vertex_groups, *mesh.materials) if item]
    return hash((*frame, places.tobytes(), corners.tobytes(), *names))


def fingerprints():
    return {target.name: fingerprint(target) for target in bpy.context.scene.objects}


def census():
    kinds = ("objects", "meshes", "materials", "images", "collections", "node_groups")
    return {kind: len(getattr(bpy.data, kind)) for kind in kinds}
