"""Give a shape of bare keypoints a surface, as a modifier, so that the points stay editable."""

from typing import Any

import bpy

from ..errors import ShapewrightError
from .base import MeshOperator
from .deferred import interpolation, meshes, np
from .materials import MARK
from .shaders import socket_of

VOXELS = 128
REACH = 1.15  # each point's ball, in distances to its third neighbour
SHRINK = 0.6  # how much of that is taken off again, once the balls have merged


def _tree(radius: float) -> Any:
    tree = bpy.data.node_groups.new("Skin", "GeometryNodeTree")
    tree[MARK] = True
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Radius", socket_type="NodeSocketFloat").default_value = radius
    kinds = ("MeshToPoints", "PointsToVolume", "VolumeToMesh", "SetPosition", "SetShadeSmooth")
    names = ("NodeGroupInput", *(f"GeometryNode{kind}" for kind in kinds), "NodeGroupOutput")
    chain = [tree.nodes.new(name) for name in names]
    for index, node in enumerate(chain):
        node.location = (220 * index, 0)
        if index:
            tree.links.new(chain[index - 1].outputs[0], node.inputs[0])
    given, _, volume, _, shrink, *_ = chain
    socket_of(volume.inputs, "Voxel Amount").default_value = VOXELS
    tree.links.new(given.outputs[1], socket_of(volume.inputs, "Radius"))

    names = ("GeometryNodeInputNormal", "GeometryNodeBlurAttribute", *["ShaderNodeVectorMath"] * 2)
    normal, blur, by_radius, inwards = others = [tree.nodes.new(name) for name in names]
    for index, node in enumerate(others):
        node.location = (220 * index, -300)
    blur.data_type, by_radius.operation, inwards.operation = "FLOAT_VECTOR", "SCALE", "SCALE"
    socket_of(blur.inputs, "Iterations").default_value = 12
    socket_of(inwards.inputs, "Scale").default_value = -SHRINK
    position, smooth = (
        tree.nodes.new(f"GeometryNode{k}") for k in ("InputPosition", "BlurAttribute")
    )
    position.location, smooth.location, smooth.data_type = (440, -550), (660, -550), "FLOAT_VECTOR"
    socket_of(smooth.inputs, "Iterations").default_value = 14
    for source, target in (
        (position.outputs[0], smooth.inputs[0]),
        (smooth.outputs[0], socket_of(shrink.inputs, "Position")),
        (normal.outputs[0], blur.inputs[0]),
        (blur.outputs[0], by_radius.inputs[0]),
        (given.outputs[1], socket_of(by_radius.inputs, "Scale")),
        (by_radius.outputs[0], inwards.inputs[0]),
        (inwards.outputs[0], socket_of(shrink.inputs, "Offset")),
    ):
        tree.links.new(source, target)
    return tree


class Skin(MeshOperator):
    """Wrap a surface around the active shape's points, as a modifier"""

    bl_idname = "shapewright.skin"
    bl_label = "Skin"

    def run(self, context: Any) -> str:
        target = context.object
        points = meshes.read_polygons(target.data).positions.astype(float)
        if target.data.polygons or len(points) < 4:
            raise ShapewrightError("Only a shape of bare points can be skinned.")
        if any(MARK in (getattr(each, "node_group", None) or ()) for each in target.modifiers):
            return "It has a skin already"
        squares = interpolation.squared_distances(points[:: len(points) // 200 + 1], points)
        spacing = np.sqrt(np.median(np.partition(squares, 3, axis=1)[:, 3]))
        target.modifiers.new("Skin", "NODES").node_group = _tree(REACH * float(spacing))
        return "Skinned"
