"""Sampled shapes as objects in a scene."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any, Self

import bpy
import numpy as np

from ..arrays import Floats
from ..model import Model
from ..saved import FORMAT, Tags
from ..shape import Layout, Shape
from ..thumbnail import thumbnail
from . import meshes
from .materials import MARK, blender_material

PREVIEW = 128
ELBOW_ROOM = 1.25  # grid spacing, in widths of the widest shape


def units_a_metre(context: Any) -> float:
    units = context.scene.unit_settings
    return 1.0 if units.system == "NONE" else float(1 / units.scale_length)


class ObjectMaker:
    """Makes objects for one batch, and takes them all back if the batch fails."""

    def __init__(self, context: Any, model: Model, model_name: str) -> None:
        self.model, self.collection, self.scale = model, context.collection, units_a_metre(context)
        self.record = {"format": FORMAT, "model": model_name}
        self.material = cache(lambda material: blender_material(model, material))
        self._made: list[Any] = []
        self._earlier = {*bpy.data.materials, *bpy.data.images}

    def keep(self, block: Any) -> Any:
        self._made.append(block)
        return block

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            fresh = {*bpy.data.materials, *bpy.data.images} - self._earlier
            bpy.data.batch_remove([*self._made, *fresh])

    def _object(
        self, name: str, shape: Shape, layout: Layout, positions: Floats, uvs: Floats
    ) -> Any:
        polygons, real = layout.polygons(positions * np.float32(self.scale)), layout.corners
        corner_edges = layout.quad_edges.ravel()[real]
        mesh = self.keep(meshes.new_mesh(name, polygons, layout.edges, corner_edges))
        mesh[MARK] = self.record
        if uvs.any():
            meshes.write_uvs(mesh, "UVMap", uvs.reshape(-1, 2)[real])
        meshes.write(mesh, "sharp_edge", "BOOLEAN", "EDGE", layout.sharp)
        meshes.write_tags(mesh, Tags.of(shape.arrangement, layout, positions))
        finish = self.model.description.finishes[shape.finish]
        for material in finish.values():
            mesh.materials.append(self.material(material))
        slots = layout.per_face([list(finish).index(part.role) for part in layout.parts])
        meshes.write(mesh, "material_index", "INT", "FACE", slots)
        made = self.keep(bpy.data.objects.new(name, mesh))
        for index, part in enumerate(layout.parts):
            span = layout.vertex_range(index)
            made.vertex_groups.new(name=part.label).add(range(span.start, span.stop), 1, "REPLACE")
        return made

    def _separate(self, name: str, shape: Shape, uvs: Floats) -> list[Any]:
        layout, root = shape.layout, self.keep(bpy.data.objects.new(name, None))
        root.empty_display_size = 0.3 * self.scale
        made = [root]
        for index, part in enumerate(layout.parts):
            own = shape.positions[layout.vertex_range(index)], uvs[layout.face_range(index)]
            made.append(
                self._object(f"{name} {part.label}", shape, Layout([part], layout.detail), *own)
            )
            made[-1].parent = root
        return made

    def _mark(self, made: list[Any], shape: Shape) -> None:
        """Several objects can only be one asset as a collection."""
        asset = made[0]
        if len(made) > 1:
            asset = self.keep(bpy.data.collections.new(made[0].name))
            for item in made:
                asset.objects.link(item)
        asset.asset_mark()
        for tag in (self.model.description.name, shape.arrangement.style, shape.finish):
            asset.asset_data.tags.new(tag)
        preview = asset.preview_ensure()
        preview.image_size = (PREVIEW, PREVIEW)
        picture = thumbnail(shape, self.model.description.finishes[shape.finish], PREVIEW)
        preview.image_pixels_float.foreach_set(picture.ravel())

    def make(self, shape: Shape, name: str, *, separate: bool = False, asset: bool = False) -> Any:
        """Returns the shape's object, or the empty above its parts."""
        uvs = shape.uvs.take(shape.layout.uv_quads, axis=0)
        if separate:
            made = self._separate(name, shape, uvs)
        else:
            made = [self._object(name, shape, shape.layout, shape.positions, uvs)]
        made[0][MARK] = True
        for item in made:
            self.collection.objects.link(item)
        if asset:
            self._mark(made, shape)
        return made[0]


def copy_of(target: Any) -> Any:
    made = target.copy()
    made.data = target.data.copy()
    for collection in target.users_collection:
        collection.objects.link(made)
    return made


def _free_places(context: Any, new: list[Any], spacing: float, origin: Floats) -> Iterator[Floats]:
    """Grid places from the origin on, leaving out those where an earlier shape stands."""
    columns, fresh = math.ceil(math.sqrt(len(new))), set(new)
    standing = [o.location for o in context.scene.objects if MARK in o and o not in fresh]
    cells = (np.reshape(standing, (-1, 3)) - origin) / spacing
    taken = {
        tuple(near)
        for shift in ((-0.4, -0.4, 0), (-0.4, 0.4, 0), (0.4, -0.4, 0), (0.4, 0.4, 0))
        for near in np.rint(cells + shift).astype(int).tolist()
    }
    for index in count():
        if (cell := (index % columns, index // columns, 0)) not in taken:
            yield origin + spacing * np.array(cell)


def place_in_grid(context: Any, new: list[Any], width: float, origin: Any) -> None:
    places = _free_places(context, new, ELBOW_ROOM * width, np.array(origin))
    for made, place in zip(new, places, strict=False):
        made.location = place


def select_only(context: Any, new: list[Any]) -> None:
    for selected in context.selected_objects:
        selected.select_set(False)
    context.view_layer.update()
    if new[-1].visible_get():
        for made in new:
            made.select_set(True)
        context.view_layer.objects.active = new[-1]
