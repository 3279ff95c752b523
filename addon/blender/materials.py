"""Blender materials for a model's finishes. Every shape with a material shares the one copy."""

from __future__ import annotations

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..finishes import TEXTURE_REPEAT, Material

if TYPE_CHECKING:
    from ..model import Model

MARK = "shapewright"


def _marked(collection: Any, mark: str) -> Any:
    """Found by a mark and not by name, so that users may rename it and own the name."""
    return next((item for item in collection if item.get(MARK) == mark and not item.library), None)


def _image(model: Model, name: str) -> Any:
    mark = f"{model.description.name}/{name}"
    if not (image := _marked(bpy.data.images, mark)):
        content = model.texture(name)
        image = bpy.data.images.new(f"{name}.png", 1, 1)
        image.pack(data=content, data_len=len(content))
        image.source = "FILE"
        image[MARK] = mark
    return image


def bake_tint(model: Model, material: Material, folder: Path) -> None:
    """For exporters that know only a texture that is the colour itself, in a file."""
    from PIL import Image, ImageChops

    tree = blender_material(model, material).node_tree
    texture, mix = (next(n for n in tree.nodes if n.type == kind) for kind in ("TEX_IMAGE", "MIX"))
    grey = Image.open(io.BytesIO(model.texture(material.texture))).convert("RGB")
    tint = Image.new("RGB", grey.size, tuple(round(255 * channel) for channel in material.srgb))
    path = folder / f"{bpy.path.clean_name(material.name)}.png"
    ImageChops.multiply(grey, tint).save(path, compress_level=1)
    texture.image = bpy.data.images.load(str(path))
    tree.links.new(texture.outputs[0], next(k.to_socket for k in tree.links if k.from_node == mix))
    tree.nodes.remove(mix)


def _texture(tree: Any, colour_input: Any, image: Any) -> None:
    """Colour times image: the form that the glTF exporter writes as a factor and a texture."""
    kinds = ("TexCoord", "Mapping", "TexImage", "Mix")
    coordinates, mapping, texture, mix = nodes = [tree.nodes.new(f"ShaderNode{k}") for k in kinds]
    for node, x in zip(nodes, (-950, -750, -520, -220), strict=True):
        node.location = (x, 300)
    mapping.inputs[3].default_value = (TEXTURE_REPEAT, TEXTURE_REPEAT, 1)
    texture.image = image
    mix.data_type, mix.blend_type = "RGBA", "MULTIPLY"
    sockets = {socket.identifier: socket for socket in (*mix.inputs, *mix.outputs)}
    sockets["Factor_Float"].default_value = 1
    sockets["B_Color"].default_value = colour_input.default_value
    tree.links.new(coordinates.outputs[2], mapping.inputs[0])
    tree.links.new(mapping.outputs[0], texture.inputs[0])
    tree.links.new(texture.outputs[0], sockets["A_Color"])
    tree.links.new(sockets["Result_Color"], colour_input)


def blender_material(model: Model, material: Material) -> Any:
    mark = f"{model.description.name}/{material.name}"
    if made := _marked(bpy.data.materials, mark):
        return made
    image = _image(model, material.texture) if material.texture else None
    made = bpy.data.materials.new(material.name)
    made[MARK] = mark
    made.diffuse_color = (*material.colour, 1)
    made.roughness, made.metallic = material.roughness, material.metalness
    if not made.node_tree:  # from Blender 5 on, every material has one
        made.use_nodes = True
    # By type and identifier, because names follow the interface's language.
    shader = next(node for node in made.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    inputs = {socket.identifier: socket for socket in shader.inputs}
    inputs["Base Color"].default_value = made.diffuse_color
    inputs["Roughness"].default_value = material.roughness
    inputs["Metallic"].default_value = material.metalness
    if image:
        _texture(made.node_tree, inputs["Base Color"], image)
    return made
