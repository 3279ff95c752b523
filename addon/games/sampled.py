"""A sampled shape as a prop. Its coarser levels are among its own vertices."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from PIL import Image

from ..arrays import Floats, Ints, sum_by, unit
from ..errors import ShapewrightError
from ..files.glb_shapes import split_vertices
from ..geometry.faces import area_normals
from ..model.finishes import Material
from ..model.model import Model
from ..model.template import DETAILS, Part, PartMesh
from ..shapes.members import shared_vertices
from ..shapes.rigs import Rig
from ..shapes.shape import Shape
from .props import GameMesh, Layer, Paint, Prop, Section, numbered


@lru_cache(maxsize=32)
def decoded(content: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(content))
    return image.convert("RGBA" if image.has_transparency_data else "RGB")


def paint_of(material: Material, texture: Callable[[str], bytes]) -> Paint:
    layers = {
        kind: Layer(decoded(texture(own.file)), np.eye(3, 2) * own.repeat)
        for kind, own in material.shading.by_kind().items()
    }
    if material.shading.alpha != "OPAQUE":
        layers["alpha"] = replace(layers["colour"], image=layers["colour"].image.getchannel("A"))
    return Paint(material.tint, material.roughness, material.metalness, layers)


def _level(mesh: PartMesh, points: Floats, links: Ints) -> GameMesh:
    (vertices, corners, uv_points), triangles = split_vertices(mesh)
    faces = area_normals(points, mesh.quads).repeat(4, axis=0)
    normals = unit(sum_by(mesh.normal_quads.ravel(), faces, mesh.normal_count))
    charts, islands = mesh.uvs[uv_points], mesh.uv_islands[uv_points]
    return GameMesh(
        points[vertices], normals[corners], charts, islands, links[vertices], triangles.astype(int)
    )


def part_levels(
    part: Part, mesh: PartMesh, detail: str, points: Floats, rig: Rig
) -> list[GameMesh]:
    """From the part's `mesh` at that level of detail, and its vertices."""
    levels = [_level(mesh, points, links := rig.of_part(part, mesh))]
    for coarser in part.meshes[DETAILS.index(detail) + 1 :]:
        shared = shared_vertices(part, mesh, coarser)
        levels.append(
            _level(coarser, points[shared], links[shared])
            if len(shared)
            else levels[0].only(np.zeros(len(levels[0].triangles), bool))
        )
    return levels


def prop_of(model: Model, shape: Shape, name: str, rig: Rig) -> Prop:
    layout, finish = shape.layout, model.description.finish(shape.finish)
    if not layout.in_metres:
        raise ShapewrightError(
            "That model's levels of detail share no UVs for baking. Use Export for Games in "
            "Blender, which takes any mesh."
        )
    sections, numbers, first = [], dict[Material, int](), 0
    for index, (part, mesh) in enumerate(zip(layout.parts, layout.meshes, strict=True)):
        if not len(mesh.quads):
            continue
        points, material = shape.positions[layout.vertex_range(index)], finish[part.role]
        (*_, uv_points), triangles = split_vertices(mesh)
        corners = uv_points[triangles]
        is_end = np.isin(mesh.uv_islands[corners[:, 0]], mesh.ends)
        side, end = (numbers.setdefault(each, len(numbers)) for each in (material, material.ends))
        levels = part_levels(part, mesh, layout.detail, points, rig)
        sections.append(Section(levels, shape.uvs[first + corners], np.where(is_end, end, side)))
        first += len(mesh.uv_vertices)
    return Prop(name, numbered(sections), [paint_of(each, model.texture) for each in numbers], rig)
