"""Render a table of backs against bases: each row is one chair, on each base in turn."""

import argparse
from pathlib import Path

import bpy
from chairs import light, pose, render

import shapewright.blender

BACKS = ("windsor", "cross_back", "bentwood", "round_back", "tub_dining", "shell")
BASES = [("legs", "round"), ("legs", "turned")]
BASES += [("base", option) for option in ("rockers", "dowel", "sled", "pedestal", "five_star")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/crossings"), help="without a suffix")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    bpy.ops.wm.read_factory_settings(use_empty=True)
    shapewright.blender.register()
    chairs = []
    for style in BACKS:
        for group, option in BASES:
            bpy.ops.shapewright.sample(count=1, seed=args.seed, style=style, invention=0)
            bpy.ops.shapewright.toggle_part(part=group, option=option)
            chairs.append(bpy.context.active_object)
    pose(bpy.context.scene, chairs, len(BASES), 32, 1600, (1.0, 1.12))
    light(bpy.context.scene)
    render(bpy.context.scene, args.out)
    shapewright.blender.unregister()


if __name__ == "__main__":
    main()
