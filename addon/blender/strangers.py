"""Complete an object that someone else modelled."""

from typing import Any

import numpy as np

from ..arrays import pair_keys
from ..errors import ShapewrightError
from ..fitting.completion import complete_mesh
from ..fitting.pieces import Piece
from ..model import Model
from . import meshes
from .objects import units_a_metre


def complete_stranger(context: Any, model: Model, decoder: str, target: Any) -> str:
    mesh = target.data
    context.view_layer.update()
    matrix = np.array(target.matrix_world)[:3] / units_a_metre(context)
    linear, shift = matrix[:, :3].T, matrix[:, 3]
    if not np.linalg.cond(linear) < 1e6:
        raise ShapewrightError("The object is scaled flat.")
    local = meshes.read_polygons(mesh)
    uv_name = mesh.uv_layers[0].name if mesh.uv_layers else ""
    uvs = meshes.read(mesh, uv_name, "FLOAT2", len(mesh.loops))
    own, triangles = (
        Piece.whole(local.moved(local.positions @ linear + shift), uvs),
        meshes.read_triangles(mesh),
    )
    # A mirroring scale turns faces inside out, on the way to the world and on the way back.
    inverted = np.linalg.det(linear) < 0
    if inverted:
        own, triangles = own.inside_out(), local.backwards[triangles][:, ::-1]
    result = complete_mesh(model, decoder, own.mesh, triangles, own.uvs)
    if not len(result.like):
        return result.report
    added = Piece(result.added, result.uvs, result.like)
    added = (added.inside_out() if inverted else added).moved(
        (added.mesh.positions - shift) @ np.linalg.inv(linear)
    )

    sides = added.mesh.sides
    _, first, corner_edges = np.unique(
        pair_keys(np.sort(sides)), return_index=True, return_inverse=True
    )
    extra = meshes.new_mesh("added", added.mesh, sides[first], corner_edges)
    for name, kind in (("material_index", "INT"), ("sharp_face", "BOOLEAN")):
        meshes.write(
            extra,
            name,
            kind,
            "FACE",
            meshes.read(mesh, name, kind, len(mesh.polygons))[result.like],
        )
    extra.set_sharp_from_angle(angle=np.radians(40))
    if uv_name:
        meshes.write(extra, uv_name, "FLOAT2", "CORNER", added.uvs)
    meshes.append(mesh, extra, {}, np.empty(0, int))
    return result.report
