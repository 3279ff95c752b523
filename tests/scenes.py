"""Look at and work on Blender's meshes as a user's script would."""

import bpy
import bmesh
import numpy as np


def points(target):
    target.update_from_editmode()
    return np.array([vertex.co for vertex in target.data.vertices])


def faces(target):
    return np.array([polygon.vertices for polygon in target.data.polygons])


def uvs(target):
    return np.array([corner.vector for corner in target.data.uv_layers[0].uv]).reshape(-1, 4, 2)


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
