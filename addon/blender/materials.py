"""Blender materials for a model's finishes. Shapes share each, until its owner changes it."""

from __future__ import annotations

import io
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..model.finishes import Map, Material
from .shaders import Shader

if TYPE_CHECKING:
    from ..model.model import Model

MARK = "shapewright"
_NODE_SETTINGS = (
    "bl_idname",
    "mute",
    "blend_type",
    "interpolation",
    "projection",
    "extension",
    "operation",
)
# What `_look` gives for each material with its textures, as it is made.
_new_looks: dict[tuple[object, ...], object] = {}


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
    is_data: bool

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Picture) or self.is_data != other.is_data:
            return False
        return self.content == other.content or _pixels(self.content) == _pixels(other.content)


def _content(image: Any) -> _Picture | None:
    """Its file, unless it has been painted on."""
    if image and image.packed_file and not image.is_dirty:
        return _Picture(image.packed_file.data, image.colorspace_settings.is_data)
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


def _image(model: Model, kind: str, own: Map) -> Any:
    picture, stem = _Picture(model.texture(own.file), kind != "colour"), Path(own.file).stem
    if not (
        image := next((i for i in _ours(bpy.data.images, stem) if _content(i) == picture), None)
    ):
        image = bpy.data.images.new(own.file, 1, 1, is_data=picture.is_data)
        image.pack(data=picture.content, data_len=len(picture.content))
        image.source = "FILE"
        image.colorspace_settings.is_data = picture.is_data
        image[MARK] = f"{model.description.name}/{stem}"
    return image


def portable_material(model: Model, material: Material, folder: Path) -> Any:
    """For exporters that know only a texture that is the colour itself, in a file."""
    from ..files.colour_maps import flattened

    def load(kind: str, own: Map) -> Any:
        content, path = model.texture(own.file), folder / own.file
        if kind == "colour":
            content = flattened(content, material.tint)
            path = path.with_stem(bpy.path.clean_name(material.name))
        path.write_bytes(content)
        image = bpy.data.images.load(str(path), check_existing=True)
        image.colorspace_settings.is_data = kind != "colour"
        return image

    Shader(made := bpy.data.materials.new(material.name), load, portable=True).build(material)
    return made


def _new_material(model: Model, material: Material) -> Any:
    made = bpy.data.materials.new(material.name)
    made[MARK] = f"{model.description.name}/{material.name}"
    Shader(made, partial(_image, model)).build(material)
    return made


def blender_material(model: Model, material: Material) -> Any:
    """One that is there already, from any model, if it still looks as a new one would."""
    key, new = (material, *map(model.texture, material.files)), None
    earlier = _ours(bpy.data.materials, material.name)
    if key not in _new_looks:
        _new_looks[key] = _look(new := _new_material(model, material))
    if not (same := next((m for m in earlier if _look(m) == _new_looks[key]), None)):
        return new or _new_material(model, material)
    if new:
        bpy.data.materials.remove(new)
    return same


def name_of(made: Any) -> str:
    """The name that a Blender material had in its model, if it came from one."""
    return str(made.get(MARK, "")).rpartition("/")[2] if made else ""
