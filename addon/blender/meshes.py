"""Whole arrays into and out of Blender's meshes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import bpy
import bmesh
import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..editing.saved import Tags
from ..geometry.pieces import Piece
from ..geometry.polygons import Polygons

BAKE = "Bake"  # the second UV layer
# For each attribute type: the field that holds it, its numpy type, and the shape of one value.
_KINDS: dict[str, tuple[str, type, tuple[int, ...]]] = {
    "INT": ("value", np.int32, ()),
    "BOOLEAN": ("value", bool, ()),
    "INT32_2D": ("value", np.int32, (2,)),
    "FLOAT2": ("vector", np.float32, (2,)),
    "FLOAT_VECTOR": ("vector", np.float32, (3,)),
}
# Blender copies an array whole only if its type is the property's own. Else it converts each item.
_INDEX = np.uint32
# For each field of the tags: its attribute's name and type.
_TAGS = {
    "part": ("shapewright_part", "INT"),
    "template_index": ("shapewright_place", "INT"),
    "detail": ("shapewright_detail", "INT"),
    "arrangement": ("shapewright_arrangement", "INT"),
    "rest": ("shapewright_rest", "FLOAT_VECTOR"),
}


def write(mesh: Any, name: str, kind: str, domain: str, values: NDArray[Any]) -> None:
    field, dtype, _ = _KINDS[kind]
    if not len(values):
        return
    attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, domain)
    attribute.data.foreach_set(field, np.ascontiguousarray(values, dtype).ravel())


def read(mesh: Any, name: str, kind: str, count: int) -> NDArray[Any]:
    """Zeros, if the mesh has no such attribute."""
    field, dtype, shape = _KINDS[kind]
    values: NDArray[Any] = np.zeros((count, *shape), dtype)
    attribute = mesh.attributes.get(name)
    if attribute and attribute.data_type == kind and len(attribute.data) == count:
        attribute.data.foreach_get(field, values.ravel())
    return values


def write_tags(mesh: Any, tags: Tags, rows: Ints | slice = slice(None)) -> None:
    for field, (name, kind) in _TAGS.items():
        write(mesh, name, kind, "POINT", getattr(tags, field)[rows])


def read_tags(mesh: Any) -> Tags:
    count = len(mesh.vertices)
    return Tags(**{field: read(mesh, *attribute, count) for field, attribute in _TAGS.items()})


def first_tags(mesh: Any, name: str) -> Ints:
    """A few vertices' tags. Quick enough for drawing a panel, and right in Edit Mode too."""
    name = f"shapewright_{name}"
    if mesh.is_editmode:
        edited = bmesh.from_edit_mesh(mesh)
        layer = edited.verts.layers.int.get(name)
        tags = (vertex[layer] for vertex in (edited.verts if layer else ()))
    else:
        tags = (
            item.value for item in (mesh.attributes[name].data if name in mesh.attributes else ())
        )
    return np.fromiter(islice(filter(None, tags), 16), np.int64)


def read_polygons(mesh: Any) -> Polygons:
    face_starts = np.full(len(mesh.polygons) + 1, len(mesh.loops), np.int32)
    mesh.polygons.foreach_get("loop_start", face_starts[:-1].view(_INDEX))
    positions = read(mesh, "position", "FLOAT_VECTOR", len(mesh.vertices))
    return Polygons(positions, read(mesh, ".corner_vert", "INT", len(mesh.loops)), face_starts)


def read_piece(mesh: Any, matrix: Floats) -> Piece:
    """With its UVs, through a transform [3, 4]. If that mirrors it, its faces still look out."""
    local, uvs = read_polygons(mesh), read_uvs(mesh, uv_name(mesh))
    piece = Piece.whole(local.moved(local.positions @ matrix[:, :3].T + matrix[:, 3]), uvs)
    return piece.inside_out() if np.linalg.det(matrix[:, :3]) < 0 else piece


def read_triangles(mesh: Any) -> Ints:
    """As corners."""
    triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("loops", triangles.ravel().view(_INDEX))
    return triangles


def read_normals(items: Any) -> Floats:
    """Of a mesh's `corner_normals`, or the like."""
    items.foreach_get("vector", (normals := np.empty((len(items), 3), np.float32)).ravel())
    return normals


@contextmanager
def scratch() -> Iterator[Any]:
    """An empty mesh outside the file. Removing one from the file would make Blender work out anew
    how all of the scene's objects depend on each other."""
    with bpy.data.temp_data() as data:
        yield data.meshes.new("Scratch")


def lengthen(mesh: Any, vertices: int, edges: int, corners: int, face_starts: Ints) -> None:
    """By that many of each, and to as many faces as start at those corners."""
    mesh.vertices.add(vertices)
    mesh.edges.add(edges)
    mesh.loops.add(corners)
    mesh.polygons.add(len(face_starts) - len(mesh.polygons))
    mesh.polygons.foreach_set("loop_start", face_starts.astype(_INDEX))


def fill(mesh: Any, polygons: Polygons, edges: Ints, corner_edges: Ints) -> None:
    counts = len(polygons.positions), len(edges), len(polygons.corners)
    lengthen(mesh, *counts, polygons.face_starts[:-1])
    write(mesh, "position", "FLOAT_VECTOR", "POINT", polygons.positions)
    write(mesh, ".edge_verts", "INT32_2D", "EDGE", edges)
    write(mesh, ".corner_vert", "INT", "CORNER", polygons.corners)
    write(mesh, ".corner_edge", "INT", "CORNER", corner_edges)


def new_mesh(name: str, polygons: Polygons, edges: Ints, corner_edges: Ints) -> Any:
    fill(mesh := bpy.data.meshes.new(name), polygons, edges, corner_edges)
    return mesh


def uv_name(mesh: Any) -> str:
    return str(mesh.uv_layers[0].name) if mesh.uv_layers else ""


def read_uvs(mesh: Any, name: str) -> Floats:
    return read(mesh, name, "FLOAT2", len(mesh.loops))


def write_uvs(mesh: Any, name: str, uvs: Floats) -> None:
    write(mesh, name, "FLOAT2", "CORNER", uvs)
    mesh.uv_layers.active_index = 0
    mesh.uv_layers[0].active_render = True


def append(
    target: Any, extra: Any, welds: dict[int, int], removed: Ints, like: Sequence[int] = ()
) -> None:
    """Copy the mesh `extra` into `target`, whose own vertices keep their order and their data.

    `welds` maps vertices of `extra` to those of `target` that they are. Each takes the weights
    and the shape keys of the one that it is `like`, if those are given.
    """
    merged, old = bmesh.new(), len(target.vertices)
    try:
        merged.from_mesh(target)
        merged.from_mesh(extra)
        vertices = list(merged.verts)
        keys, weights = merged.verts.layers.shape.values(), merged.verts.layers.deform.active
        for vertex in vertices[old:] if keys else ():
            for key in keys:
                vertex[key] = vertex.co
        for vertex, other in zip(vertices[old:], map(vertices.__getitem__, like), strict=False):
            for index, weight in other[weights].items() if weights else ():
                vertex[weights][index] = weight
            for key in keys:
                vertex[key] = other[key] - other.co + vertex.co
        targets = {vertices[old + ours]: vertices[theirs] for ours, theirs in welds.items()}
        bmesh.ops.weld_verts(merged, targetmap=targets)
        bmesh.ops.delete(merged, geom=[vertices[i] for i in removed.tolist()], context="VERTS")
        merged.to_mesh(target)
    finally:
        merged.free()
    target.update()
