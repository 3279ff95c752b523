"""Read a Blender material for a game file: its images and numbers if it has no more than those."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Matrix
from PIL import Image

from ..arrays import Floats
from ..errors import ShapewrightError
from ..games.props import Layer, Paint
from ..model.finishes import to_srgb
from .shaders import socket_of


class ProceduralError(Exception):
    """The material has nodes that only a renderer can work out."""


def source_of(socket: Any) -> tuple[Any, str]:
    """The node that feeds it, if any, and which of that node's outputs."""
    while socket.is_linked and (link := socket.links[0]).from_node.type == "REROUTE":
        socket = link.from_node.inputs[0]
    if not socket.is_linked or socket.links[0].is_muted:
        return None, ""
    return socket.links[0].from_node, socket.links[0].from_socket.identifier


def picture_of(image: Any) -> Image.Image:
    if not image.size[0]:
        raise ShapewrightError(f"The image {image.name} is missing. Find it, or remove it.")
    pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if image.is_float and not image.colorspace_settings.is_data:
        pixels[..., :3] = to_srgb(pixels[..., :3])
    levels = (255 * pixels[::-1].clip(0, 1) + 0.5).astype(np.uint8)
    return Image.fromarray(levels[..., 0] if image.channels == 1 else levels).convert("RGBA")


class _Reader:
    def __init__(self, shader: Any) -> None:
        self._inputs = {socket.identifier: socket for socket in shader.inputs}
        self.uv_names: set[str] = set()  # "" is the one that renders use

    def _matrix(self, socket: Any) -> Floats:
        node, output = source_of(socket)
        if node and node.type == "MAPPING" and node.vector_type == "POINT":
            _, place, turn, scale = node.inputs
            if place.is_linked or turn.is_linked or scale.is_linked:
                raise ProceduralError
            values = (each.default_value for each in (place, turn, scale))
            own = np.array(Matrix.LocRotScale(*values))[:2, [0, 1, 3]].T
            return np.column_stack([self._matrix(node.inputs[0]), [0, 0, 1]]) @ own
        if node and output != "UV":
            raise ProceduralError
        self.uv_names.add(getattr(node, "uv_map", ""))
        return np.eye(3, 2)

    def _layer(self, socket: Any) -> Layer:
        node, output = source_of(socket)
        if node and node.type == "SEPARATE_COLOR" and node.mode == "RGB":
            layer = self._layer(node.inputs[0])
            return replace(layer, image=layer.image.getchannel(output[0]))
        if not (node and node.type == "TEX_IMAGE" and node.image) or node.mute:
            raise ProceduralError
        if (node.projection, node.extension) != ("FLAT", "REPEAT") or node.image.source == "TILED":
            raise ProceduralError
        matrix, picture = self._matrix(node.inputs[0]), picture_of(node.image)
        return Layer(picture.getchannel("A") if output == "Alpha" else picture, matrix)

    def _colour(self) -> tuple[Any, dict[str, Layer]]:
        node, _ = source_of(socket := self._inputs["Base Color"])
        if not node:
            return socket.default_value[:3], {}
        if node.type != "MIX":
            return (1, 1, 1), {"colour": self._layer(socket)}
        share, first, tint = (
            socket_of(node.inputs, name) for name in ("Factor_Float", "A_Color", "B_Color")
        )
        is_plain = not (share.is_linked or tint.is_linked or node.mute) and share.default_value == 1
        if not (is_plain and (node.data_type, node.blend_type) == ("RGBA", "MULTIPLY")):
            raise ProceduralError
        return tint.default_value[:3], {"colour": self._layer(first)}

    def paint(self) -> Paint:
        (colour, layers), inputs = self._colour(), self._inputs
        for kind, name in (("roughness", "Roughness"), ("metalness", "Metallic")):
            layers |= {kind: self._layer(inputs[name])} if inputs[name].is_linked else {}
        if node := source_of(inputs["Normal"])[0]:
            if node.type != "NORMAL_MAP" or node.inputs[0].default_value != 1:
                raise ProceduralError
            layers["normal"] = self._layer(socket_of(node.inputs, "Color"))
        alpha = inputs["Alpha"]
        while (node := source_of(alpha)[0]) and node.type == "MATH":  # it rounds, or culls
            alpha = node.inputs[0]
        layers |= {"alpha": self._layer(alpha)} if node else {}
        numbers = (inputs[name].default_value for name in ("Roughness", "Metallic"))
        return Paint(colour, *numbers, layers=layers)  # type: ignore[misc]


def paint_of(material: Any) -> tuple[Paint, str] | None:
    """And the UV layer that it reads. None, if it must be rendered."""
    if not material:
        return Paint(), ""
    tree = material.node_tree
    if not (output := tree and tree.get_output_node("CYCLES")):
        return Paint(material.diffuse_color[:3], material.roughness, material.metallic), ""
    shader = source_of(output.inputs[0])[0]
    if not shader or shader.type != "BSDF_PRINCIPLED":
        return None
    try:
        paint = (reader := _Reader(shader)).paint()
    except ProceduralError:
        return None
    return (paint, max(reader.uv_names, default="")) if len(reader.uv_names) < 2 else None
