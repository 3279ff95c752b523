"""Sampled shapes as objects in a scene."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache, partial
from itertools import pairwise
from typing import Any

import bpy
import numpy as np

from ..arrays import Floats, Ints
from ..editing.identity import record_of
from ..editing.saved import Tags
from ..model.description import Arrangement
from ..model.model import Model
from ..shapes.layout import Layout
from ..shapes.shape import Shape
from ..shapes.thumbnail import thumbnail
from . import meshes, slots
from .draft import Draft
from .materials import MARK, blender_material
from .scene import units_a_metre

PREVIEW = 128


@cache
def _numbers(bits: int) -> list[int]:
    """A vertex group is filled from Python's integers, which are slow to make afresh."""
    return list(range(1 << bits))


def uv_sets(shape: Shape) -> dict[str, Floats]:
    """Each layer's UVs [F, 4, 2], by its name."""
    layout, sets = shape.layout, {"UVMap": shape.uvs, meshes.BAKE: shape.layout.bake_uvs}
    if layout.fixed_uvs is not None and not layout.fixed_uvs.any():
        return {}
    return {name: uvs.take(layout.uv_quads, 0) for name, uvs in sets.items() if uvs is not None}


def _write_uvs(mesh: Any, layout: Layout, sets: Mapping[str, Floats], faces: slice) -> None:
    for name, uvs in sets.items():
        meshes.write_uvs(mesh, name, uvs[faces].reshape(-1, 2)[layout.corners])


def tagged_mesh(
    name: str, shape: Shape, layout: Layout, rest: Floats, placed: Floats, face_slots: Ints
) -> Any:
    """Of the `layout`, which is some or all of the shape, with a material slot for each face."""
    corner_edges = layout.quad_edges.ravel()[layout.corners]
    mesh = meshes.new_mesh(name, layout.polygons(placed), layout.edges, corner_edges)
    meshes.write(mesh, "sharp_edge", "BOOLEAN", "EDGE", layout.sharp)
    meshes.write_tags(mesh, Tags.of(shape.arrangement, layout, rest))
    meshes.write(mesh, "material_index", "INT", "FACE", face_slots)
    return mesh


class ObjectMaker(Draft):
    """Makes the objects of one batch, whose shapes are all at one level of detail."""

    def __init__(self, context: Any, model: Model, model_name: str = "") -> None:
        super().__init__([context.collection])
        self.model, self.scale = model, units_a_metre(context)
        self.model_name = model_name or model.reference
        about, made = model.description, cache(partial(blender_material, model))
        self._materials = cache(
            lambda finish: [*map(made, slots.contents(about, about.finish(finish)))]
        )
        self._alike: dict[Arrangement, dict[str, Any]] = defaultdict(dict)  # meshes, by finish

    def _first(self, name: str, shape: Shape, layout: Layout, positions: Floats) -> Any:
        """An object with all that the shapes of one arrangement share."""
        about = self.model.description
        roles, title = list(about.finish(shape.finish)), about.styles[shape.arrangement.style].title
        numbered = slots.for_faces(about, layout, [roles.index(part.role) for part in layout.parts])
        rest, scaled = positions / np.float32(shape.scale), positions * np.float32(self.scale)
        mesh = self.keep(tagged_mesh(title, shape, layout, rest, scaled, numbered))
        mesh[MARK] = record_of(self.model_name, shape.arrangement)
        made, bounds = self.add(bpy.data.objects.new(name, mesh)), layout.vertex_starts.tolist()
        numbers = _numbers(bounds[-1].bit_length())
        for part, (start, stop) in zip(layout.parts, pairwise(bounds), strict=True):
            made.vertex_groups.new(name=part.label).add(numbers[start:stop], 1, "REPLACE")
        for material in self._materials(shape.finish):
            mesh.materials.append(material)
        return made

    def _another(self, name: str, shape: Shape, alike: Any) -> Any:
        """Copying a mesh takes a fraction of the time that building its topology does. Renaming it
        or changing a material makes Blender visit every object, so neither is done needlessly."""
        mesh, scaled = self.keep(alike.copy()), shape.positions * np.float32(self.scale)
        meshes.write(mesh, "position", "FLOAT_VECTOR", "POINT", scaled)
        meshes.write(mesh, "shapewright_rest", "FLOAT_VECTOR", "POINT", shape.rest)
        for slot, material in enumerate(self._materials(shape.finish)):
            if mesh.materials[slot] != material:
                mesh.materials[slot] = material
        return self.add(bpy.data.objects.new(name, mesh))

    def _whole(self, name: str, shape: Shape) -> Any:
        if alike := self._alike[shape.arrangement]:
            made = self._another(name, shape, alike.get(shape.finish) or next(iter(alike.values())))
        else:
            made = self._first(name, shape, shape.layout, shape.positions)
        alike[shape.finish] = made.data
        _write_uvs(made.data, shape.layout, uv_sets(shape), slice(None))
        return made

    def _separate(self, name: str, shape: Shape) -> list[Any]:
        layout, root = shape.layout, self.add(bpy.data.objects.new(name, None))
        root.empty_display_size = 0.3 * self.scale
        made, sets = [root], uv_sets(shape)
        for index, part in enumerate(layout.parts):
            if not part.exists_at(layout.detail):
                continue
            own, points = (
                Layout([part], layout.detail, [layout.meshes[index]]),
                shape.positions[layout.vertex_range(index)],
            )
            made.append(self._first(f"{name} {part.label}", shape, own, points))
            _write_uvs(made[-1].data, own, sets, layout.face_range(index))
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
        picture = thumbnail(shape, self.model.description.finish(shape.finish), PREVIEW)
        preview.image_pixels_float.foreach_set(picture.ravel())

    def make(self, shape: Shape, name: str, *, separate: bool = False, asset: bool = False) -> Any:
        """Returns the shape's object, or the empty above its parts."""
        made = self._separate(name, shape) if separate else [self._whole(name, shape)]
        made[0][MARK] = True
        if asset:
            self._mark(made, shape)
        return made[0]
