"""Bake the look of some objects onto another with Cycles, in a scene of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ..arrays import Floats, box_of, length
from ..errors import ShapewrightError
from ..steps import Steps
from . import baked, meshes, texels
from .stand_ins import Keep, stand_ins

# Of the shape's diagonal. Rays that start further out meet neighbouring members first.
EXTRUSION, RAY_DISTANCE = 0.015, 0.05
GRAZING = 0.3  # the cosine below which a ray has met some other side than the face's own
SAMPLES = 4


def check_bakeable(originals: list[Any]) -> None:
    if not any(original.data.polygons for original in originals):
        raise ShapewrightError("A point cloud has no surface to bake from. Turn Bake off.")
    if "cycles" not in bpy.context.preferences.addons:
        raise ShapewrightError("Baking needs Cycles. Enable it in the preferences' add-ons.")


@contextmanager
def _temporary() -> Iterator[Keep]:
    made: list[Any] = []

    def keep(block: Any) -> Any:
        made.append(block)
        return block

    try:
        yield keep
    finally:
        bpy.data.batch_remove(made)


def _receiver(target: Any, side: int, keep: Keep) -> tuple[Any, Any]:
    """A copy in world space, where the rays' lengths are given, and the image that it bakes to."""
    mesh = keep(target.data.copy())
    mesh.transform(target.matrix_world)
    mesh.uv_layers.active = mesh.uv_layers[meshes.BAKE]
    mesh.uv_layers.active.active_render = True
    material = keep(baked.new_material("Bake")[0])
    nodes = material.node_tree.nodes
    nodes.active = texture = nodes.new("ShaderNodeTexImage")
    texture.image = keep(bpy.data.images.new("Bake", side, side, alpha=True))
    mesh.materials.clear()
    mesh.materials.append(material)
    return keep(bpy.data.objects.new("Bake", mesh)), texture.image


def _cast(context: Any, scene: Any, receiver: Any, image: Any, size: float, **kind: Any) -> Floats:
    """The image's pixels, which are transparent where no ray hits."""
    image.pixels.foreach_set(np.zeros(4 * image.size[0] * image.size[1], np.float32))
    everything = scene.objects[:]
    try:
        with context.temp_override(
            scene=scene,
            view_layer=scene.view_layers[0],
            object=receiver,
            active_object=receiver,
            selected_objects=everything,
            selected_editable_objects=everything,
        ):
            bpy.ops.object.bake(
                use_selected_to_active=True,
                cage_extrusion=EXTRUSION * size,
                max_ray_distance=RAY_DISTANCE * size,
                margin=0,
                use_clear=False,
                uv_layer=meshes.BAKE,
                **kind,
            )
    except RuntimeError as error:
        reason = str(error).strip().removeprefix("Error: ")
        raise ShapewrightError(f"Cycles could not bake: {reason}") from error
    return baked.read_pixels(image)


def _outwards(normals: Floats) -> Floats:
    """A normal map's pixels, as they would be if no face of the originals were inside out."""
    vectors = 2 * normals[..., :3] - 1
    vectors *= np.sign(vectors[..., 2:])
    is_hit = (normals[..., 3:] > 0.5) & (vectors[..., 2:] > GRAZING)
    return np.where(is_hit, (vectors + 1) / 2, np.array(baked.FLAT, "f4"))


def bake(context: Any, originals: list[Any], target: Any, side: int) -> Steps[None]:
    """Give the `target` one material, with the originals' base colour and normals in images of
    that `side`."""
    if meshes.BAKE not in target.data.uv_layers or not target.data.polygons:
        raise ShapewrightError("This model's shapes have no UVs for baking. Turn Bake off.")
    yield None
    with _temporary() as keep:
        receiver, image = _receiver(target, side, keep)
        places = texels.corner_positions(receiver.data)
        size = float(length(np.ptp(box_of(places), axis=0)))
        scene = keep(bpy.data.scenes.new("Bake"))
        scene.render.engine = "CYCLES"
        scene.cycles.samples, scene.cycles.use_denoising = SAMPLES, False
        for each in (receiver, *stand_ins(context, originals, size, keep)):
            scene.collection.objects.link(each)
        scene.view_layers[0].update()
        setting = context, scene, receiver, image, size
        yield None
        colours = _cast(*setting, type="DIFFUSE", pass_filter={"COLOR"})
        image.colorspace_settings.is_data = True
        yield None
        normals = _cast(*setting, type="NORMAL", normal_space="TANGENT")
        yield None
        is_used, places = texels.rasterised(receiver.data, places, (side, side))
    yield None
    is_hit = is_used & (colours[..., 3] > 0.5)
    if not is_hit.any():
        raise ShapewrightError("The rebuilt shape is too far from the originals to bake them.")
    if (is_missed := is_used & ~is_hit).any():
        colours[is_missed] = colours[is_hit][texels.neighbours(places[is_missed], places[is_hit])]
    yield None
    normals = _outwards(normals)
    material = yield from baked.baked_material(target.name, colours, normals, is_used)
    target.data.materials.clear()
    target.data.materials.append(material)
    # Solid shading shows a texture through the active layer.
    target.data.uv_layers.active = target.data.uv_layers[meshes.BAKE]
