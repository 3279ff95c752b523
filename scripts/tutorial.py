"""Follow docs/tutorial.md in headless Blender, and render its pictures."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import bmesh
from chairs import light, pose
from mathutils import Matrix

import shapewright.blender

OPS = bpy.ops.shapewright
CHAIR = {"count": 1, "seed": 1, "style": "slat_back", "finish": "oak_linen"}
PIXELS_A_CHAIR, CELL = 340, (0.95, 1.12)
# A chair of plain boxes, as anyone might model it: each box's size and centre.
BOXES = [
    ((0.44, 0.42, 0.03), (0, 0, 0.44)),
    *(((0.04, 0.04, 0.43), (x, -0.18, 0.215)) for x in (-0.19, 0.19)),
    *(((0.04, 0.04, 0.92), (x, 0.18, 0.46)) for x in (-0.19, 0.19)),
    *(((0.36, 0.02, 0.06), (0, 0.18, z)) for z in (0.6, 0.73, 0.86)),
    *(((0.36, 0.02, 0.05), (0, y, 0.402)) for y in (-0.18, 0.18)),
    *(((0.02, 0.34, 0.05), (x, 0, 0.402)) for x in (-0.19, 0.19)),
]


def snapshot() -> Any:
    """A copy of the active object, as it is now."""
    copy = bpy.context.object.copy()
    copy.data = copy.data.copy()
    bpy.context.collection.objects.link(copy)
    copy.select_set(False)
    return copy


def edit(change: Callable[[Any], object]) -> None:
    mesh = bmesh.new()
    mesh.from_mesh(data := bpy.context.object.data)
    change(mesh)
    mesh.to_mesh(data)
    mesh.free()


def paint(name: str, colour: tuple[float, float, float]) -> Any:
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    material.node_tree.nodes["Principled BSDF"].inputs[0].default_value = (*colour, 1)
    return material


def sample() -> list[Any]:
    OPS.sample(count=5, seed=1)
    return sorted(bpy.context.scene.objects, key=lambda chair: chair.name.rpartition("-")[2])


def parts() -> list[Any]:
    OPS.sample(**CHAIR)
    shown = [snapshot()]
    for part, option in (("arms", ""), ("back", "three_slats"), ("seat", "")):
        OPS.toggle_part(part=part, option=option)
        shown.append(snapshot())
    return shown


def form() -> list[Any]:
    OPS.sample(**CHAIR)
    shown = [snapshot()]
    OPS.set_dimensions(seat_width=0.52, height=0.8)
    shown.append(snapshot())
    OPS.more_like_this(count=2, seed=1)
    return [*shown, *bpy.context.selected_objects]


def repair() -> list[Any]:
    def delete_a_corner(mesh: Any) -> None:
        chosen = [v for v in mesh.verts if v.co.z > 0.62 or (v.co.x > 0.05 and v.co.y < 0)]
        bmesh.ops.delete(mesh, geom=chosen)

    OPS.sample(**CHAIR)
    shown = [snapshot()]
    edit(delete_a_corner)
    shown.append(snapshot())
    OPS.complete()
    return [*shown, snapshot()]


def external() -> list[Any]:
    def model_without_legs(mesh: Any) -> None:
        mesh.clear()
        for size, centre in BOXES:
            bmesh.ops.create_cube(mesh, size=1, matrix=Matrix.LocRotScale(centre, None, size))
        every = [*mesh.verts, *mesh.edges, *mesh.faces]
        plane = {"plane_co": (0, 0, 0.3), "plane_no": (0, 0, 1)}
        bmesh.ops.bisect_plane(mesh, geom=every, clear_inner=True, **plane)

    bpy.ops.mesh.primitive_cube_add()
    edit(model_without_legs)
    (mesh := bpy.context.object.data).materials.append(paint("Own", (0.25, 0.3, 0.36)))
    shown, own = [snapshot()], len(mesh.polygons)
    OPS.complete()
    mesh.materials.append(paint("Added", (0.9, 0.3, 0.04)))
    for face in mesh.polygons[own:]:
        face.material_index = 1
    shown.append(snapshot())
    OPS.rebuild()
    return [*shown, snapshot()]


def export() -> list[Any]:
    """Each level of detail, as it comes back from a GLB file, with its edges drawn."""
    shown, ink = [], paint("Edges", (0.02, 0.02, 0.02))
    for detail in ("high", "medium", "low"):
        OPS.sample(**CHAIR, detail=detail)
        with tempfile.TemporaryDirectory() as folder:
            bpy.ops.export_scene.gltf(filepath=f"{folder}/chair.glb", use_selection=True)
            bpy.ops.import_scene.gltf(filepath=f"{folder}/chair.glb", merge_vertices=True)
        shown.append(chair := bpy.context.selected_objects[0])
        chair.rotation_mode = "XYZ"
        chair.data.materials.append(ink)
        wire = chair.modifiers.new("Edges", "WIREFRAME")
        wire.thickness, wire.use_replace, wire.use_even_offset = 0.0012, False, False
        wire.material_offset = len(chair.data.materials)
    return shown


PICTURES = (sample, parts, form, repair, external, export)


def render(picture: Callable[[], list[Any]], folder: Path, samples: int) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    shown, scene = picture(), bpy.context.scene
    bpy.data.batch_remove([other for other in scene.objects if other not in shown])
    bpy.context.view_layer.update()
    pose(scene, shown, len(shown), -32, PIXELS_A_CHAIR * len(shown), CELL)
    light(scene)
    scene.render.engine, scene.cycles.samples, scene.cycles.max_bounces = "CYCLES", samples, 4
    scene.view_settings.view_transform = "Khronos PBR Neutral"
    scene.render.image_settings.file_format, scene.render.image_settings.quality = "JPEG", 88
    scene.render.filepath = str(folder.resolve() / f"tutorial-{picture.__name__}.jpg")
    bpy.ops.render.render(write_still=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs/images"), metavar="DIR")
    parser.add_argument("--samples", type=int, default=32, help="of Cycles, for each pixel")
    args = parser.parse_args()
    shapewright.blender.register()
    for picture in PICTURES:
        render(picture, args.out, args.samples)
    shapewright.blender.unregister()


if __name__ == "__main__":
    main()
