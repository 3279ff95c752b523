"""Coarser levels of detail for faces that have no template, by Blender's Decimate modifier."""

from typing import Any

import bpy
import numpy as np

from ..arrays import unique_rows
from ..games.charts import from_corners
from ..games.props import GameMesh
from ..geometry.polygons import Polygons
from . import meshes
from .procedural import scratch_scene

# For each coarser level: its share of the triangles, and the fewest and most that it aims for.
LEVELS = ((1 / 4, 600, 20_000), (1 / 16, 300, 2_500))
CREASE = 0.8  # radians


def _read(mesh: Any) -> GameMesh:
    mesh.set_sharp_from_angle(angle=CREASE)
    polygons, corners = meshes.read_polygons(mesh), meshes.read_triangles(mesh)
    faces, count = polygons.corner_faces[corners[:, 0]], len(mesh.polygons)
    return from_corners(
        polygons.positions[polygons.corners[corners]],
        meshes.read_normals(mesh.corner_normals)[corners],
        meshes.read_uvs(mesh, "charts")[corners],
        *(meshes.read(mesh, name, "INT", count)[faces] for name in ("islands", "links")),
    )


def with_reductions(finest: GameMesh) -> list[GameMesh]:
    levels, count = [finest], len(finest.triangles)
    first, numbers = unique_rows(finest.positions)
    welded = numbers[finest.triangles]
    is_sound = (welded != np.roll(welded, 1, axis=1)).all(1)
    if is_sound.sum() <= LEVELS[-1][1]:
        return levels
    polygons, kept = (
        Polygons.of(finest.positions[first], welded[is_sound]),
        finest.triangles[is_sound],
    )
    with scratch_scene() as (scene, made):
        made.append(mesh := meshes.new_mesh("Reduced", polygons, *polygons.edges))
        made.append(target := bpy.data.objects.new("Reduced", mesh))
        meshes.write(mesh, "charts", "FLOAT2", "CORNER", finest.charts[kept.ravel()])
        for name in ("islands", "links"):
            meshes.write(mesh, name, "INT", "FACE", getattr(finest, name)[kept[:, 0]])
        mesh.validate()  # faces may be stored once for each side
        scene.collection.objects.link(target)
        modifier = target.modifiers.new("Decimate", "DECIMATE")
        for share, fewest, most in LEVELS:
            modifier.ratio = min(min(max(share * count, fewest), most) / len(mesh.polygons), 1)
            (layer := scene.view_layers[0]).update()
            made.append(bpy.data.meshes.new_from_object(target.evaluated_get(layer.depsgraph)))
            levels.append(_read(made[-1]))
    return levels
