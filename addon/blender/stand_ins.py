"""Copies of a user's objects and materials to bake from, which show base colour as diffuse."""

from collections.abc import Callable
from functools import cache
from typing import Any

import bpy
import bmesh
import numpy as np

from ..arrays import length
from ..geometry.boundaries import in_one_place
from . import meshes
from .baked import new_material
from .shaders import socket_of

Keep = Callable[[Any], Any]  # notes a data block that is to be removed afterwards, and returns it
APART = 1e-4  # of the whole's size: how far each side of a double face moves outwards


def _input(node: Any, *identifiers: str) -> Any:
    return next((socket for socket in node.inputs if socket.identifier in identifiers), None)


def _adds_nothing(link: Any) -> bool:
    """Whether it brings transparency or a glow to another shader."""
    if link.to_node.type == "ADD_SHADER":
        return link.from_node.type in ("EMISSION", "BSDF_TRANSPARENT")
    return bool(link.to_node.type == "MIX_SHADER" and link.from_node.type == "BSDF_TRANSPARENT")


def _make_diffuse(tree: Any, keep: Keep) -> None:
    """Cycles gives no diffuse colour for metal, glass or emission, so every shader is replaced."""
    link = tree.links.new
    for each in [each for each in tree.links if _adds_nothing(each)]:
        mix, socket = each.to_node, each.to_socket
        others = [s for s in mix.inputs if s.type == "SHADER" and s != socket and s.is_linked]
        if others:
            tree.links.remove(each)
            if mix.type == "MIX_SHADER":
                link(others[0].links[0].from_socket, socket)
    for node in list(tree.nodes):
        if node.type == "GROUP" and node.node_tree:
            node.node_tree = keep(node.node_tree.copy())
            _make_diffuse(node.node_tree, keep)
        elif "BSDF" in node.type or node.type in ("EMISSION", "SUBSURFACE_SCATTERING"):
            diffuse = tree.nodes.new("ShaderNodeBsdfDiffuse")
            for names in (("Color", "Base Color"), ("Normal",)):
                old, new = _input(node, *names), _input(diffuse, *names)
                if old and old.is_linked:
                    link(old.links[0].from_socket, new)
                elif old:
                    new.default_value = old.default_value
            for socket in [each.to_socket for each in node.outputs[0].links]:
                link(diffuse.outputs[0], socket)


def _diffuse_material(keep: Keep, material: Any, colour_layer: str) -> Any:
    """Faces with no material show the `colour_layer`, if there is one."""
    if material and material.node_tree and (bpy.app.version >= (5, 0) or material.use_nodes):
        made = keep(material.copy())
    else:
        made, shader = new_material("Stand-in")
        tree, colour = keep(made).node_tree, socket_of(shader.inputs, "Base Color")
        if material:
            colour.default_value = material.diffuse_color
        elif colour_layer:
            (node := tree.nodes.new("ShaderNodeVertexColor")).layer_name = colour_layer
            tree.links.new(node.outputs[0], colour)
    _make_diffuse(made.node_tree, keep)
    return made


def _has_double_faces(copies: list[Any]) -> bool:
    pieces = (meshes.read_piece(o.data, np.array(o.matrix_world)[:3]) for o in copies)
    centres = np.concatenate([piece.mesh.face_centres() for piece in pieces])
    return len(centres) > 1 and bool((in_one_place(centres) != np.arange(len(centres))).any())


def _part_faces(target: Any, distance: float) -> None:
    """Move each face forwards, so that a ray meets the one that faces it, of two back to back."""
    mesh, parted = target.data, bmesh.new()
    shading = meshes.read_normals(mesh.corner_normals)
    try:
        parted.from_mesh(mesh)
        bmesh.ops.split_edges(parted, edges=parted.edges[:])
        parted.to_mesh(mesh)
    finally:
        parted.free()
    polygons = meshes.read_polygons(mesh)
    flat = meshes.read_normals(mesh.polygon_normals)[polygons.corner_faces]
    scale = length(np.array(target.matrix_world)[:3, :3].T).mean()
    polygons.positions[polygons.corners] += flat * (distance / scale)
    meshes.write(mesh, "position", "FLOAT_VECTOR", "POINT", polygons.positions)
    mesh.update()
    mesh.shade_smooth()
    # Where both sides share their vertices, smooth normals cancel and mean nothing.
    is_sound = (shading * flat).sum(1, keepdims=True) > 0.5
    mesh.normals_split_custom_set(np.where(is_sound, shading, flat))


def stand_ins(context: Any, originals: list[Any], size: float, keep: Keep) -> list[Any]:
    """As the originals look with their modifiers. They are in no scene."""
    graph, copies = context.evaluated_depsgraph_get(), []
    diffuse = cache(lambda material, layer: _diffuse_material(keep, material, layer))
    for original in originals:
        shown = original.evaluated_get(graph)
        mesh = bpy.data.meshes.new_from_object(
            shown, preserve_all_data_layers=True, depsgraph=graph
        )
        if not keep(mesh).polygons:
            continue
        layers = mesh.color_attributes
        layer = layers.default_color_name or (layers[0].name if layers else "")
        materials = [slot.material and slot.material.original for slot in shown.material_slots]
        for slot, material in enumerate(materials or [None]):
            if slot == len(mesh.materials):
                mesh.materials.append(None)
            mesh.materials[slot] = diffuse(material, "" if material else layer)
        copies.append(copy := keep(bpy.data.objects.new("Stand-in", mesh)))
        copy.matrix_world, copy.color = original.matrix_world, original.color
    if copies and _has_double_faces(copies):
        for copy in copies:
            _part_faces(copy, APART * size)
    return copies
