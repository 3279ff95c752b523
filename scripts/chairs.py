"""Sample chairs in headless Blender, and write them as a .blend file and a contact sheet."""

import argparse
import math
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

import shapewright.blender

Colour = tuple[float, float, float]
TILT = math.radians(22)
CELL = (1.26, 1.38)  # metres of picture for each chair


def add(scene: Any, name: str, data: Any, location: Any, rotation: tuple[float, ...]) -> Any:
    made = bpy.data.objects.new(name, data)
    made.location, made.rotation_euler = location, rotation
    scene.collection.objects.link(made)
    return made


def sky(scene: Any, colour: Colour) -> None:
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (*colour, 1)


def sun(scene: Any, colour: Colour, energy: float, size: float, tilt: float, turn: float) -> None:
    """The last three are in degrees."""
    lamp = bpy.data.lights.new("Sun", "SUN")
    lamp.energy, lamp.angle, lamp.color = energy, math.radians(size), colour
    add(scene, "Sun", lamp, (0, 0, 5), (math.radians(tilt), 0, math.radians(turn)))


def light(scene: Any) -> None:
    sky(scene, (0.62, 0.63, 0.66))
    sun(scene, (1, 0.96, 0.9), energy=2.3, size=28, tilt=42, turn=-38)
    floor = bpy.data.meshes.new("Floor")
    floor.from_pydata([(x, y, 0) for x in (-200, 200) for y in (-200, 200)], [], [(0, 2, 3, 1)])
    paint = bpy.data.materials.new("Floor")
    paint.diffuse_color, paint.roughness = (0.66, 0.65, 0.63, 1), 1
    floor.materials.append(paint)
    add(scene, "Floor", floor, (0, 0, 0), (0, 0, 0))


def pose(
    scene: Any,
    chairs: list[Any],
    columns: int,
    turn: float,
    width: int,
    least: tuple[float, float] = CELL,
) -> None:
    """Stand the chairs so that each has a cell of the picture to itself."""
    widest, tallest = (max(chair.dimensions[i] for chair in chairs) for i in (0, 2))
    cell = (max(least[0], 1.12 * widest), least[1])
    rows, depth = math.ceil(len(chairs) / columns), cell[1] / math.sin(TILT)
    for index, chair in enumerate(chairs):
        chair.location = (index % columns * cell[0], -(index // columns) * depth, 0)
        chair.rotation_euler.z = math.radians(turn)
    size = (columns * cell[0] + 0.1, rows * cell[1] + 0.3)
    camera = bpy.data.cameras.new("Camera")
    camera.type, camera.ortho_scale, camera.clip_end = "ORTHO", max(size), 400
    middle = Vector(((columns - 1) * cell[0] / 2, -(rows - 1) * depth / 2, 0.48 * tallest))
    place = middle + 100 * Vector((0, -math.cos(TILT), math.sin(TILT)))
    scene.camera = add(scene, "Camera", camera, place, (math.pi / 2 - TILT, 0, 0))
    scene.render.resolution_x, scene.render.resolution_y = width, round(width * size[1] / size[0])


def render(scene: Any, out: Path, engine: str = "CYCLES") -> None:
    """Write `out`.blend and `out`.png."""
    scene.render.engine = engine
    scene.cycles.samples, scene.cycles.max_bounces = 12, 4
    scene.view_settings.view_transform = "Khronos PBR Neutral"
    scene.render.filepath = f"//{out.name}.png"
    out.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=f"{out.resolve()}.blend", compress=True)
    bpy.ops.render.render(write_still=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/chairs"), help="without a suffix")
    parser.add_argument("--count", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="chair")
    parser.add_argument("--style", default="ANY")
    parser.add_argument("--detail", default="high")
    parser.add_argument("--columns", type=int, default=8)
    parser.add_argument("--turn", type=float, default=32, help="degrees")
    parser.add_argument("--width", type=int, default=1800, help="pixels")
    parser.add_argument("--engine", default="CYCLES")
    args = parser.parse_args()

    bpy.ops.wm.read_factory_settings(use_empty=True)
    shapewright.blender.register()
    bpy.ops.shapewright.sample(
        model=args.model, count=args.count, seed=args.seed, style=args.style, detail=args.detail
    )
    scene = bpy.context.scene
    pose(scene, list(scene.objects), args.columns, args.turn, args.width)
    light(scene)
    render(scene, args.out, args.engine)
    shapewright.blender.unregister()


if __name__ == "__main__":
    main()
