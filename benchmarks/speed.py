"""Time Shapewright's features through Blender's operators and the file writers.

--peer takes a command that times another generator and prints {"ms_per_chair": ...}.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import bpy
import bmesh

import shapewright.blender
from shapewright.batch import generate
from shapewright.model import load_model
from shapewright.sampling import Request


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def sample(count: int, seed: int, detail: str = "high") -> float:
    bpy.ops.wm.read_homefile(use_empty=True)
    return (
        milliseconds(lambda: bpy.ops.shapewright.sample(count=count, seed=seed, detail=detail))
        / count
    )


def complete(seed: int) -> float:
    sample(1, seed)
    mesh, edited = bpy.context.object.data, bmesh.new()
    edited.from_mesh(mesh)
    bmesh.ops.delete(edited, geom=[v for v in edited.verts if v.co.y > 0])
    edited.to_mesh(mesh)
    return milliseconds(bpy.ops.shapewright.complete)


def toggle(seed: int) -> float:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.shapewright.sample(count=1, seed=seed, style="slat_back")
    return milliseconds(lambda: bpy.ops.shapewright.toggle_part(part="arms"))


def slide(seed: int) -> float:
    sample(1, seed)
    bpy.ops.shapewright.explore()
    return milliseconds(lambda: bpy.ops.shapewright.explore(amounts=(1, 0, 0, 0, 0, 0)))


def stranger(seed: int, triangles: int = 100_000) -> float:
    """A chair without its tags, cut in two and subdivided to about that many triangles."""
    sample(1, seed)
    mesh, edited = bpy.context.object.data, bmesh.new()
    mesh.attributes.remove(mesh.attributes["shapewright_part"])
    edited.from_mesh(mesh)
    bmesh.ops.bisect_plane(
        edited,
        geom=[*edited.verts, *edited.edges, *edited.faces],
        plane_no=(0, -1, 0),
        clear_outer=True,
    )
    cuts = round((triangles / 2 / len(edited.faces)) ** 0.5) - 1
    bmesh.ops.subdivide_edges(edited, edges=edited.edges[:], cuts=cuts, use_grid_fill=True)
    edited.to_mesh(mesh)
    return milliseconds(bpy.ops.shapewright.complete)


def write(file_format: str, count: int = 200) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return (
            milliseconds(
                lambda: generate(load_model(), Request(), count, Path(folder), file_format)
            )
            / count
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="COMMAND")
    peer = parser.parse_args().peer
    shapewright.blender.register()
    times = {
        "first chair, with loading": sample(1, 0),
        "into the scene, first batch of 100": sample(100, 1),
        "into the scene, batch of 100": statistics.median(
            sample(100, seed) for seed in range(2, 7)
        ),
        "into the scene, batch of 1,000": sample(1000, 7),
        "the same at medium detail": sample(1000, 8, "medium"),
        "to a GLB file": write("glb"),
        "to an OBJ file": write("obj"),
        "complete the rear half": statistics.median(map(complete, range(20))),
        "toggle the arms": statistics.median(map(toggle, range(20))),
        "one step of a slider": statistics.median(map(slide, range(20))),
        "complete someone else's mesh": statistics.median(map(stranger, range(9))),
        "the same with 1,700,000 triangles": stranger(1, 1_700_000),
    }
    shapewright.blender.unregister()
    base, against = times["into the scene, batch of 100"], "the batch of 100"
    if peer:
        output = subprocess.run(
            shlex.split(peer), capture_output=True, text=True, check=False
        ).stdout
        line = next(line for line in output.splitlines() if line.startswith("{"))
        base, against = json.loads(line)["ms_per_chair"], "the peer"
    print(f"On {load_model().runtime.device.title}. Speed is relative to {against}, {base:.1f} ms.")
    for name, each in times.items():
        print(f"{name:38}{each:9.2f} ms a chair{base / each:9.2f} x")


if __name__ == "__main__":
    main()
