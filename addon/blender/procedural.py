"""Render procedural materials to images with Cycles, so that a game file can take them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ..arrays import Floats, Ints
from ..errors import ShapewrightError
from ..games.atlas import Atlas
from ..games.charts import charted
from ..games.props import GameMesh, Layer, Paint
from ..games.texels import GAP
from . import meshes
from .paints import picture_of

_LAYER = "shapewright_game"
_PASSES: dict[str, dict[str, Any]] = {
    "colour": {"type": "DIFFUSE", "pass_filter": {"COLOR"}},
    "roughness": {"type": "ROUGHNESS"},
    "normal": {"type": "NORMAL", "normal_space": "TANGENT"},
}


@contextmanager
def scratch_scene() -> Iterator[tuple[Any, list[Any]]]:
    """An empty scene, and a list of other data that is removed with it."""
    made = [scene := bpy.data.scenes.new("Shapewright")]
    try:
        yield scene, made
    finally:
        bpy.data.batch_remove(made)


def _unwrapped(mesh: Any, corners: Ints) -> Floats:
    """UVs for all of the mesh's corners, in which those triangles fill the unit square."""
    polygons = meshes.read_polygons(mesh)
    normals = meshes.read_normals(mesh.polygon_normals)[polygons.corner_faces[corners[:, 0]]]
    triangles = polygons.corners[corners]
    charts, islands = charted(polygons.positions, triangles, normals)
    points, own = polygons.positions[triangles.ravel()], islands.repeat(3)
    order = np.arange(corners.size).reshape(-1, 3)
    soup = GameMesh(points, points, charts.reshape(-1, 2), own, 0 * own, order)
    uvs = np.full((len(polygons.corners), 2), -1.0)
    uvs[corners.ravel()] = Atlas(soup, GAP).uvs(soup)
    return uvs


def _receiving(material: Any, image: Any) -> float:
    """Prepare a copy of a material. Returns its metalness, which would blacken its colour."""
    if not material.node_tree:  # from Blender 5 on, every material has one
        material.use_nodes = True
    tree, metalness = material.node_tree, 0.0
    for shader in (node for node in tree.nodes if node.type == "BSDF_PRINCIPLED"):
        socket = next(each for each in shader.inputs if each.identifier == "Metallic")
        metalness, socket.default_value = socket.default_value, 0
        for link in socket.links:
            tree.links.remove(link)
    tree.nodes.active = texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image, texture.select = image, True
    return metalness


def rendered(
    target: Any, mesh: Any, materials: Sequence[Any], corners: Ints, size: int
) -> tuple[list[Paint], Floats]:
    """For the triangles with those `corners`, of the `target`'s evaluated `mesh`: a paint for each
    of its `materials`, and the corners' UVs."""
    if "cycles" not in bpy.context.preferences.addons:
        raise ShapewrightError(f"{target.name}'s materials need Cycles. Enable it in the add-ons.")
    with scratch_scene() as (scene, made):
        made.append(copy := mesh.copy())
        made.append(receiver := bpy.data.objects.new("Receiver", copy))
        made.append(image := bpy.data.images.new("Baked", size, size))
        uvs, shown = (
            _unwrapped(copy, corners),
            [uv.name for uv in copy.uv_layers if uv.active_render],
        )
        meshes.write(copy, _LAYER, "FLOAT2", "CORNER", uvs)
        copy.uv_layers[[*shown, _LAYER][0]].active_render = True
        metals, layers = [], {}
        for slot, material in enumerate(materials):
            made.append(own := material.copy() if material else bpy.data.materials.new("None"))
            metals.append(_receiving(own, image))
            copy.materials[slot] = own
        receiver.matrix_world = target.matrix_world
        scene.collection.objects.link(receiver)
        scene.render.engine = "CYCLES"
        scene.cycles.samples, scene.cycles.use_denoising = 2, False
        chosen = {"object": receiver, "active_object": receiver, "selected_objects": [receiver]}
        chosen |= {"selected_editable_objects": [receiver], "view_layer": scene.view_layers[0]}
        scene.view_layers[0].update()
        for kind, options in _PASSES.items():
            image.colorspace_settings.is_data = kind != "colour"
            try:
                with bpy.context.temp_override(scene=scene, **chosen):
                    bpy.ops.object.bake(uv_layer=_LAYER, margin=round(GAP * size), **options)
            except RuntimeError as error:
                raise ShapewrightError(f"Cycles could not bake {target.name}: {error}") from error
            layers[kind] = Layer(picture_of(image), np.eye(3, 2))
    return [Paint((1, 1, 1), metalness=metal, layers=layers) for metal in metals], uvs
