"""The material that holds a bake, whose images follow the `Bake` layer when that is repacked."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ..arrays import Flags, Floats
from ..steps import Steps, run_to_end
from . import meshes, texels
from .shaders import socket_of

MARK = "shapewright_baked"  # on each image
FLAT = (0.5, 0.5, 1.0)
_EARLIER = "shapewright_earlier_uv"


def read_pixels(image: Any) -> Floats:
    pixels = np.empty((*image.size[:][::-1], image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels


def _image(name: str, pixels: Floats, is_known: Flags, *, is_data: bool) -> Steps[Any]:
    """Packed, so that it is saved with the file."""
    opaque = np.ones((*is_known.shape, 4), np.float32)
    opaque[..., :3] = yield from texels.padded(pixels[..., :3], is_known)
    image = bpy.data.images.new(name, *is_known.shape[::-1], is_data=is_data)
    image.pixels.foreach_set(opaque.ravel())
    yield None
    image.pack()
    image[MARK] = True
    return image


def new_material(name: str) -> tuple[Any, Any]:
    """And its shader."""
    made = bpy.data.materials.new(name)
    if not made.node_tree:  # from Blender 5 on, every material has one
        made.use_nodes = True
    return made, next(node for node in made.node_tree.nodes if node.type == "BSDF_PRINCIPLED")


def baked_material(name: str, colours: Floats, normals: Floats, is_known: Flags) -> Steps[Any]:
    """From the pixels of an sRGB image and of a tangent-space normal map."""
    made, shader = new_material(name)
    nodes, link = made.node_tree.nodes, made.node_tree.links.new
    uvs, colour, normal, bumps = (
        nodes.new(f"ShaderNode{kind}") for kind in ("UVMap", "TexImage", "TexImage", "NormalMap")
    )
    uvs.location, colour.location = (-950, 150), (-720, 300)
    normal.location, bumps.location = (-720, 0), (-420, 0)
    uvs.uv_map = bumps.uv_map = meshes.BAKE
    colour.image = yield from _image(f"{name} colour", colours, is_known, is_data=False)
    normal.image = yield from _image(f"{name} normal", normals, is_known, is_data=True)
    for texture in (colour, normal):
        link(uvs.outputs[0], texture.inputs[0])
    link(colour.outputs[0], socket_of(shader.inputs, "Base Color"))
    link(normal.outputs[0], socket_of(bumps.inputs, "Color"))
    link(bumps.outputs[0], socket_of(shader.inputs, "Normal"))
    nodes.active = colour
    made.diffuse_color = (*colours[is_known][:, :3].mean(0, dtype=float) ** 2.2, 1)
    return made


def _textures(material: Any) -> list[Any]:
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    return [n for n in nodes if n.type == "TEX_IMAGE" and n.image and MARK in n.image]


def _repacked(image: Any, mesh: Any, earlier: tuple[Flags, Floats]) -> Any:
    pixels, is_data = read_pixels(image), image.colorspace_settings.is_data
    sources = meshes.read(mesh, _EARLIER, "FLOAT_VECTOR", len(mesh.loops))
    values = np.column_stack([texels.corner_positions(mesh), sources])
    is_used, found = texels.rasterised(mesh, values, pixels.shape[:2])
    is_kept = found[..., 5] > 0.5
    moved, is_new = np.zeros_like(pixels), is_used & ~is_kept
    moved[is_kept] = texels.sampled(pixels, found[is_kept][:, 3:5])
    if is_data:
        moved[is_new, :3] = FLAT
    elif is_new.any():
        was_used, places = earlier
        moved[is_new] = pixels[was_used][texels.neighbours(found[is_new][:, :3], places[was_used])]
    return run_to_end(_image(image.name, moved, is_used, is_data=is_data))


@contextmanager
def following(mesh: Any) -> Iterator[None]:
    """Around an edit that repacks the `Bake` layer. Faces that stay keep their look, and new ones
    take the colour of the nearest that was there. The results are new images in a new material,
    since other objects may use the old ones, and Blender's undo does not restore pixels."""
    materials = {m for m in mesh.materials if _textures(m)}
    sizes = {node.image.size[:] for material in materials for node in _textures(material)}
    if not sizes or (0, 0) in sizes or not mesh.polygons:
        yield
        return
    places = texels.corner_positions(mesh)
    earlier = {size: texels.rasterised(mesh, places, size[::-1]) for size in sizes}
    uvs = np.column_stack([meshes.read_uvs(mesh, meshes.BAKE), np.ones(len(places))])
    meshes.write(mesh, _EARLIER, "FLOAT_VECTOR", "CORNER", uvs)
    try:
        yield
        copies = {material: material.copy() for material in materials}
        for node in (node for copy in copies.values() for node in _textures(copy)):
            if (before := earlier[node.image.size[:]])[0].any():
                node.image = _repacked(node.image, mesh, before)
        for slot, material in enumerate(mesh.materials):
            mesh.materials[slot] = copies.get(material, material)
    finally:
        mesh.attributes.remove(mesh.attributes[_EARLIER])
