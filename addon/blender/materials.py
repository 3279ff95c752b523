"""Blender materials for a model's finishes. Shapes share each, until its owner changes it."""

from __future__ import annotations

import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..model.finishes import TEXTURE_REPEAT, Material

if TYPE_CHECKING:
    from ..model.model import Model

MARK = "shapewright"
_NODE_SETTINGS = ("bl_idname", "mute", "blend_type", "interpolation", "projection", "extension")
# What `_look` gives for each material with each texture, as it is made.
_new_looks: dict[tuple[Material, bytes], object] = {}


def _ours(collection: Any, name: str) -> list[Any]:
    """Found by a mark and not by name, so that users may rename them and own the name."""
    return [i for i in collection if str(i.get(MARK)).endswith(f"/{name}") and not i.library]


@lru_cache(maxsize=16)
def _pixels(content: bytes) -> object:
    """The file itself, if Pillow cannot read it."""
    from PIL import Image  # slow to import, and files that are the same need no reading

    try:
        with Image.open(io.BytesIO(content)) as image:
            return image.size, image.convert("RGBA").tobytes()
    except (OSError, Image.DecompressionBombError):
        return content


@dataclass(eq=False)
class _Picture:
    """An image file. Two encoders write the same pixels as different bytes."""

    content: bytes

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Picture) and (
            self.content == other.content or _pixels(self.content) == _pixels(other.content)
        )


def _content(image: Any) -> _Picture | None:
    """Its file, unless it has been painted on or is read in another way."""
    if image and image.packed_file and not image.is_dirty and not image.colorspace_settings.is_data:
        return _Picture(image.packed_file.data)
    return None


def _value(socket: Any) -> object:
    if socket.is_linked:
        return socket.links[0].from_node.bl_idname, socket.links[0].from_socket.identifier
    value: Any = getattr(socket, "default_value", None)
    return value[:] if hasattr(value, "__len__") else value


def _inputs(node: Any) -> list[object]:
    """Less those of a layer that has no weight, whose defaults differ between Blenders."""
    values = {socket.identifier: _value(socket) for socket in node.inputs if socket.enabled}
    off = [name[:-6] for name, value in values.items() if name.endswith(" Weight") and value == 0]
    return [(name, value) for name, value in values.items() if not name.startswith(tuple(off))]


def _look(material: Any) -> object:
    """What decides how it renders, but not names or the nodes' places."""
    nodes = [
        (
            *(getattr(node, name, None) for name in _NODE_SETTINGS),
            _content(getattr(node, "image", None)),
            _inputs(node),
        )
        for node in (material.node_tree.nodes if material.node_tree else ())
    ]
    nodes.sort(key=lambda node: str(node[0]))
    return material.diffuse_color[:], material.roughness, material.metallic, nodes


def _image(model: Model, name: str) -> Any:
    content = model.texture(name)
    same = (each for each in _ours(bpy.data.images, name) if _content(each) == _Picture(content))
    if not (image := next(same, None)):
        image = bpy.data.images.new(f"{name}.png", 1, 1)
        image.pack(data=content, data_len=len(content))
        image.source = "FILE"
        image[MARK] = f"{model.description.name}/{name}"
    return image


def bake_tint(model: Model, material: Material, folder: Path) -> None:
    """For exporters that know only a texture that is the colour itself, in a file."""
    from ..files.mtl import tinted

    tree = blender_material(model, material).node_tree
    texture, mix = (next(n for n in tree.nodes if n.type == kind) for kind in ("TEX_IMAGE", "MIX"))
    path = folder / f"{bpy.path.clean_name(material.name)}.png"
    path.write_bytes(tinted(model.texture(material.texture), material))
    texture.image = bpy.data.images.load(str(path))
    colour = next(link.to_socket for link in tree.links if link.from_node == mix)
    colour.default_value = (1, 1, 1, 1)  # FBX keeps this too, and engines multiply by it
    tree.links.new(texture.outputs[0], colour)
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


def _new_material(model: Model, material: Material) -> Any:
    image = _image(model, material.texture) if material.texture else None
    made = bpy.data.materials.new(material.name)
    made[MARK] = f"{model.description.name}/{material.name}"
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


def blender_material(model: Model, material: Material) -> Any:
    """One that is there already, from any model, if it still looks as a new one would."""
    key, new = (material, model.texture(material.texture) if material.texture else b""), None
    earlier = _ours(bpy.data.materials, material.name)
    if key not in _new_looks:
        _new_looks[key] = _look(new := _new_material(model, material))
    if not (same := next((m for m in earlier if _look(m) == _new_looks[key]), None)):
        return new or _new_material(model, material)
    if new:
        bpy.data.materials.remove(new)
    return same
