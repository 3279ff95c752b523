"""Sampled shapes as objects in a scene."""

from collections import defaultdict
from collections.abc import Callable, Iterable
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
UVS = "UVMap"


@cache
def _numbers(bits: int) -> list[int]:
    """A vertex group is filled from Python's integers, which are slow to make afresh."""
    return list(range(1 << bits))


def corner_uvs(layout: Layout, points: Floats, faces: slice = slice(None)) -> Floats:
    """[C, 2] from UV points, with four corners for each face."""
    return points.take(layout.uv_quads[faces].ravel(), axis=0)


def uv_sets(shape: Shape) -> dict[str, Floats]:
    """Each layer's UV points, by its name."""
    layout, sets = shape.layout, {UVS: shape.uvs, meshes.BAKE: shape.layout.bake_uvs}
    if layout.fixed_uvs is not None and not layout.fixed_uvs.any():
        return {}
    return {name: uvs for name, uvs in sets.items() if uvs is not None}


def fill_tagged(
    mesh: Any, shape: Shape, layout: Layout, rest: Floats, placed: Floats, face_slots: Ints
) -> None:
    """With the `layout`, which is some or all of the shape, and a material slot for each face."""
    corner_edges = layout.quad_edges.ravel()[layout.corners]
    meshes.fill(mesh, layout.polygons(placed), layout.edges, corner_edges)
    meshes.write(mesh, "sharp_edge", "BOOLEAN", "EDGE", layout.sharp)
    meshes.write_tags(mesh, Tags.of(shape.arrangement, layout, rest))
    meshes.write(mesh, "material_index", "INT", "FACE", face_slots)


class ObjectMaker(Draft):
    """Makes the objects of one batch, whose shapes are all at one level of detail."""

    def __init__(self, context: Any, model: Model, model_name: str = "") -> None:
        super().__init__([context.collection])
        self.model, self.scale = model, units_a_metre(context)
        self.model_name = model_name or model.reference
        about, made = model.description, cache(partial(blender_material, model))
        self._in_slots = cache(
            lambda finish, listed: [*map(made, slots.contents(listed, about.finish(finish)))]
        )
        self._alike: dict[Arrangement, dict[str, Any]] = defaultdict(dict)  # meshes, by finish
        self._holder: Any = None

    def _materials(self, finish: str, layout: Layout) -> list[Any]:
        return self._in_slots(finish, tuple(slots.listed_for(self.model.description, layout)))

    def _group(self, mesh: Any, layout: Layout) -> None:
        """Vertex groups belong to a mesh, but only an object can fill them."""
        if self._holder:
            self._holder.data = mesh
        else:
            self._holder = self.keep(bpy.data.objects.new("Shapewright", mesh))
        bounds, groups = layout.vertex_starts.tolist(), self._holder.vertex_groups
        numbers = _numbers(bounds[-1].bit_length())
        for part, (start, stop) in zip(layout.parts, pairwise(bounds), strict=True):
            groups.new(name=part.label).add(numbers[start:stop], 1, "REPLACE")

    def _first(self, shape: Shape, layout: Layout, vertices: slice, faces: slice) -> Any:
        """A mesh of those of the shape's vertices and faces, which the `layout` has."""
        about, positions = self.model.description, shape.positions[vertices]
        listed, title = slots.listed_for(about, layout), about.styles[shape.arrangement.style].title
        numbered = slots.for_faces(
            about, layout, [listed.index((p.role, False)) for p in layout.parts]
        )
        mesh = self.keep(bpy.data.meshes.new(title))
        fill_tagged(mesh, shape, layout, shape.rest[vertices], self._scaled(positions), numbered)
        mesh[MARK] = record_of(self.model_name, shape.arrangement)
        for name, points in uv_sets(shape).items():
            meshes.write_uvs(mesh, name, corner_uvs(shape.layout, points, faces)[layout.corners])
        for material in self._materials(shape.finish, layout):
            mesh.materials.append(material)
        self._group(mesh, layout)
        return mesh

    def _scaled(self, positions: Floats) -> Floats:
        return positions if self.scale == 1 else positions * np.float32(self.scale)

    def _another(self, shape: Shape, alike: Any) -> Any:
        """A copy shares the memory of all that is not written: topology, groups and `Bake`."""
        mesh, layout = self.keep(alike.copy()), shape.layout
        meshes.write(mesh, "position", "FLOAT_VECTOR", "POINT", self._scaled(shape.positions))
        meshes.write(mesh, "shapewright_rest", "FLOAT_VECTOR", "POINT", shape.rest)
        if layout.fixed_uvs is None:
            uvs = corner_uvs(layout, shape.uvs)[layout.corners]
            meshes.write(mesh, UVS, "FLOAT2", "CORNER", uvs)
        return mesh

    def _whole(self, shape: Shape) -> Any:
        if not (alike := self._alike[shape.arrangement]):
            mesh = self._first(shape, shape.layout, slice(None), slice(None))
        else:
            finish = shape.finish if shape.finish in alike else next(iter(alike))
            mesh = self._another(shape, alike[finish])
            both = (self._materials(each, shape.layout) for each in (finish, shape.finish))
            for slot, (theirs, ours) in enumerate(zip(*both, strict=True)):
                if ours is not theirs:
                    mesh.materials[slot] = ours
        alike[shape.finish] = mesh
        return mesh

    def _parts(self, shape: Shape) -> list[tuple[str, Any]]:
        """Each one's label and mesh."""
        layout, made = shape.layout, []
        for index, part in enumerate(layout.parts):
            if part.exists_at(layout.detail):
                own = Layout([part], layout.detail, [layout.meshes[index]])
                ranges = layout.vertex_range(index), layout.face_range(index)
                made.append((part.label, self._first(shape, own, *ranges)))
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

    def _assembled(
        self, name: str, mesh: Any, parts: list[tuple[str, Any]], asset: Shape | None
    ) -> Any:
        made = [root := self.add(bpy.data.objects.new(name, mesh))]
        root[MARK] = True
        if not mesh:
            root.empty_display_size = 0.3 * self.scale
        for label, own in parts:
            made.append(self.add(bpy.data.objects.new(f"{name} {label}", own)))
            made[-1].parent = root
        if asset:
            self._mark(made, asset)
        return root

    def prepare(
        self, shape: Shape, name: str, *, separate: bool = False, asset: bool = False
    ) -> Callable[[], Any]:
        """Make the shape's meshes, and return a function that gives its object, or the empty above
        its parts. Blender visits every object whenever a mesh gets a material, so a batch's
        objects should come last."""
        mesh, parts = (None, self._parts(shape)) if separate else (self._whole(shape), [])
        return partial(self._assembled, name, mesh, parts, shape if asset else None)

    def make(self, shape: Shape, name: str, *, asset: bool = False) -> Any:
        return self.prepare(shape, name, asset=asset)()

    def link(self, order: Iterable[Any] = ()) -> None:
        if self._holder:
            self.discard(self._holder)
            self._holder = None
        super().link(order)
