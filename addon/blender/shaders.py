"""A material's nodes, in the forms that Blender's exporters recognise."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..model.finishes import SHEEN_ROUGHNESS, Map, Material

ROW = 400  # between one map's nodes and the next's


def socket_of(sockets: Any, identifier: str) -> Any:
    """By identifier, because names follow the interface's language."""
    return next(socket for socket in sockets if socket.identifier == identifier)


class Shader:
    """`image` gives the image of a map of some kind. A `portable` one has each image wired straight
    to its input, which is all that FBX and USD know, so its colour image must be tinted already."""

    def __init__(
        self, made: Any, image: Callable[[str, Map], Any], *, portable: bool = False
    ) -> None:
        if not made.node_tree:  # from Blender 5 on, every material has one
            made.use_nodes = True
        self._made, self._image, self._portable = made, image, portable
        self._tree, self._coordinates = made.node_tree, None
        shader = next(node for node in self._tree.nodes if node.type == "BSDF_PRINCIPLED")
        self._inputs = {socket.identifier: socket for socket in shader.inputs}

    def _node(self, kind: str, x: int, row: float, *sources: Any) -> Any:
        node = self._tree.nodes.new(f"ShaderNode{kind}")
        node.location = (x, 300 - ROW * row)
        for source, socket in zip(sources, node.inputs, strict=False):
            self._tree.links.new(source, socket)
        return node

    def _texture(self, kind: str, own: Map, row: int) -> Any:
        self._coordinates = self._coordinates or self._node("TexCoord", -1150, 0)
        mapping = self._node("Mapping", -950, row, self._coordinates.outputs[2])
        mapping.inputs[3].default_value = (*own.repeat, 1)
        texture = self._node("TexImage", -720, row, mapping.outputs[0])
        texture.image = self._image(kind, own)
        return texture

    def _tinted(self, colour: Any) -> Any:
        mix = self._node("Mix", -420, 0)
        mix.data_type, mix.blend_type = "RGBA", "MULTIPLY"
        socket_of(mix.inputs, "Factor_Float").default_value = 1
        tint = self._inputs["Base Color"].default_value
        socket_of(mix.inputs, "B_Color").default_value = tint
        self._tree.links.new(colour, socket_of(mix.inputs, "A_Color"))
        return socket_of(mix.outputs, "Result_Color")

    def _holes(self, alpha: Any, *, is_cut: bool) -> None:
        """Woven panels are thin closed slabs, whose far side must not show through the holes."""
        self._made.use_backface_culling = self._made.use_backface_culling_shadow = True
        if not self._portable:  # Cycles does not cull
            back = socket_of(self._node("NewGeometry", -620, -0.7).outputs, "Backfacing")
            front = self._node("Math", -420, -0.5, alpha, back)
            front.operation, front.use_clamp, alpha = "SUBTRACT", True, front.outputs[0]
        elif is_cut:  # not for EEVEE, where rounding would close the holes at a distance
            cut = self._node("Math", -240, -0.5, alpha)
            cut.operation, alpha = "ROUND", cut.outputs[0]
        self._tree.links.new(alpha, self._inputs["Alpha"])

    def build(self, material: Material) -> None:
        made, inputs, maps = self._made, self._inputs, material.shading
        made.diffuse_color = (*material.colour, 1)
        made.roughness, made.metallic = material.roughness, material.metalness
        # FBX keeps the colour beside its map, and engines multiply the two.
        tint = (1, 1, 1) if self._portable and maps.colour else material.tint
        inputs["Base Color"].default_value = (*tint, 1)
        inputs["Roughness"].default_value = material.roughness
        inputs["Metallic"].default_value = material.metalness
        inputs["Specular IOR Level"].default_value = material.specular / 2
        if material.sheen:  # the glTF exporter ignores the weight, so the tint has the strength
            inputs["Sheen Weight"].default_value = 1
            inputs["Sheen Tint"].default_value = (*material.sheen_colour, 1)
            inputs["Sheen Roughness"].default_value = SHEEN_ROUGHNESS
        link = self._tree.links.new
        if maps.roughness:
            link(self._texture("roughness", maps.roughness, 1).outputs[0], inputs["Roughness"])
        if maps.normal:
            colour, normal = (
                self._texture("normal", maps.normal, 2),
                self._node("NormalMap", -420, 2),
            )
            link(colour.outputs[0], socket_of(normal.inputs, "Color"))
            link(normal.outputs[0], inputs["Normal"])
        if maps.colour:
            texture = self._texture("colour", maps.colour, 0)
            self._tree.nodes.active = texture  # which Solid shading shows as the texture
            colour, alpha = texture.outputs
            link(colour if self._portable else self._tinted(colour), inputs["Base Color"])
            if maps.alpha != "OPAQUE":
                self._holes(alpha, is_cut=maps.alpha == "MASK")
