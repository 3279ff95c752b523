"""Furnish a room with sampled furniture, and render it whole or close up."""

import argparse
import math
from pathlib import Path
from typing import Any

import bpy
from chairs import add, render, sky, sun
from mathutils import Vector

import shapewright.blender

WALLS = (-2.7, 6.0, 2.0, 2.9)  # left, right, rear and ceiling, in metres
WINDOW = (-1.5, 1.2, 0.5, 2.5)  # in the left wall: from y to y, and from z to z
# Where the camera stands, what it looks at, its focal length and its f-stop.
VIEWS = {
    "room": ((0.3, -5.2, 1.5), (0.62, 0.6, 0.52), 33, 8),
    "close": ((0.75, -1.85, 1.15), (1.3, -0.1, 0.7), 52, 7),
}


def furnish(places: list[tuple[float, float, float]], parts: str = "", **options: Any) -> None:
    """One sample, with a linked copy at each further x, y and heading in degrees."""
    bpy.ops.shapewright.sample(count=1, invention=0, **options)
    for part, _, option in (each.partition("=") for each in parts.split()):
        bpy.ops.shapewright.toggle_part(part=part, option=option)
    (first,) = bpy.context.selected_objects
    for index, (x, y, heading) in enumerate(places):
        item = (
            add(bpy.context.scene, first.name, first.data, (x, y, 0), (0, 0, 0)) if index else first
        )
        item.location, item.rotation_euler.z = (x, y, 0), math.radians(heading)


def furniture() -> None:
    furnish(
        [(0.05, 1.42, 0)],
        style="club",
        seed=3,
        finish="walnut_moss",
        seat_width=1.65,
        parts="arms=rolled pillow=none tufting=diamond cushion=loose legs=bun",
    )
    furnish(
        [(1.3, -0.1, -48)],
        style="wingback",
        seed=1,
        finish="walnut_chestnut",
        parts="arms=rolled tufting=diamond nails=nails cushion=loose legs=cabriole",
    )
    furnish(
        [(-1.35, 0.0, 52)],
        style="easy_chair",
        seed=2,
        finish="walnut_boucle",
        parts="arms=sloped pillow=loose cushion=loose tufting=buttons",
    )
    furnish([(0.55, -0.8, -40)], style="ottoman", finish="oak_tan", parts="cushion=buttoned")
    furnish([(-0.05, 0.3, 0)], model="table", style="coffee", seed=1, finish="walnut")
    furnish([(-1.45, 1.55, 0)], model="table", style="side", seed=2, finish="teak")
    furnish([(3.05, 1.25, 0)], model="table", style="cafe", finish="oak")
    furnish(
        [(2.5, 1.6, 40), (3.55, 1.0, -75)],
        style="bentwood",
        finish="ebonised_tan",
        parts="back=loop weave=cane arms=none",
    )


def plaster(scene: Any, faces: list[list[Any]]) -> None:
    mesh, paint = bpy.data.meshes.new("Room"), bpy.data.materials.new("Room")
    corners = [corner for face in faces for corner in face]
    mesh.from_pydata(corners, [], [range(i, i + 4) for i in range(0, len(corners), 4)])
    paint.use_nodes = True
    paint.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (
        0.6,
        0.58,
        0.53,
        1,
    )
    mesh.materials.append(paint)
    add(scene, "Room", mesh, (0, 0, 0), (0, 0, 0))


def boards(scene: Any) -> None:
    """A floor in the furniture's own oak, whose UVs are in metres."""
    corners = [(0, 0), (9, 0), (9, 0.178), (0, 0.178)]
    rows = [(row, x, y) for row in range(36) for x, y in corners]
    mesh = bpy.data.meshes.new("Floor")
    points = [(x - 3, 0.18 * row + y - 4.4, 0) for row, x, y in rows]
    mesh.from_pydata(points, [], [range(i, i + 4) for i in range(0, len(rows), 4)])
    uvs = [value for row, x, y in rows for value in (y + 0.37 * row, x + 0.61 * row)]
    mesh.uv_layers.new().data.foreach_set("uv", uvs)
    mesh.materials.append(bpy.data.materials["Oak"])
    add(scene, "Floor", mesh, (0, 0, 0), (0, 0, 0))


def room(scene: Any) -> None:
    """Two walls and a floor, open to the sky behind the camera, with sun through a window."""
    (left, right, rear, top), (near, far, sill, head) = WALLS, WINDOW
    middle = (near + far) / 2
    panes = [(-6, near, 0, top), (far, rear, 0, top), (near, far, 0, sill), (near, far, head, top)]
    panes.append((middle - 0.04, middle + 0.04, sill, head))
    walls = [[(left, a, c), (left, b, c), (left, b, d), (left, a, d)] for a, b, c, d in panes]
    walls.append([(left, rear, 0), (right, rear, 0), (right, rear, top), (left, rear, top)])
    walls.append([(x, y, -0.02) for x, y in ((left, -5), (right, -5), (right, rear), (left, rear))])
    plaster(scene, walls)
    boards(scene)
    sky(scene, (0.8, 0.84, 0.92))
    sun(scene, (1, 0.92, 0.8), energy=4, size=5, tilt=61, turn=-72)


def aim(scene: Any, view: str, width: int) -> None:
    eye, target, lens, stop = VIEWS[view]
    camera, sight = bpy.data.cameras.new("Camera"), Vector(target) - Vector(eye)
    camera.lens, camera.dof.use_dof = lens, True
    camera.dof.focus_distance, camera.dof.aperture_fstop = sight.length, stop
    scene.camera = add(scene, "Camera", camera, eye, sight.to_track_quat("-Z", "Y").to_euler())
    scene.render.resolution_x, scene.render.resolution_y = width, width // 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("view", choices=VIEWS)
    parser.add_argument("--width", type=int, default=1600, help="pixels")
    args = parser.parse_args()

    bpy.ops.wm.read_factory_settings(use_empty=True)
    shapewright.blender.register()
    furniture()
    room(bpy.context.scene)
    aim(bpy.context.scene, args.view, args.width)
    render(bpy.context.scene, Path("out") / args.view)
    shapewright.blender.unregister()


if __name__ == "__main__":
    main()
