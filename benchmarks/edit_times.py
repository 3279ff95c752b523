"""Time the features that work on one shape, each as a median over several chairs."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import bmesh
import numpy as np
from batch_times import Row, clear, command, milliseconds
from PIL import Image

from shapewright import sample
from shapewright.model import load_model
from shapewright.thumbnail import thumbnail

OPS = bpy.ops.shapewright


def edited(change: Callable[[Any], object]) -> None:
    (mesh := bmesh.new()).from_mesh(bpy.context.object.data)
    change(mesh)
    mesh.to_mesh(bpy.context.object.data)


def halve() -> None:
    edited(lambda mesh: bmesh.ops.delete(mesh, geom=[v for v in mesh.verts if v.co.y > 0]))


def estrange(triangles: int = 100_000) -> None:
    """A chair without its tags, cut in two and subdivided to about that many triangles."""

    def change(mesh: Any) -> None:
        every = [*mesh.verts, *mesh.edges, *mesh.faces]
        bmesh.ops.bisect_plane(mesh, geom=every, plane_no=(0, -1, 0), clear_outer=True)
        cuts = round((triangles / 2 / len(mesh.faces)) ** 0.5) - 1
        bmesh.ops.subdivide_edges(mesh, edges=mesh.edges[:], cuts=cuts, use_grid_fill=True)

    attributes = bpy.context.object.data.attributes
    attributes.remove(attributes["shapewright_part"])
    edited(change)


def picture(path: Path, seed: int) -> None:
    shape = next(sample(seed=seed))
    pixels = thumbnail(shape, load_model().description.finishes[shape.finish], 512)[::-1]
    Image.fromarray((255 * pixels).astype(np.uint8)).save(path)


def edits(device: str, folder: Path) -> Iterator[Row]:
    def timed(
        work: Callable[[], object],
        before: Callable[[], object] = str,
        chairs: int = 9,
        **options: Any,
    ) -> float:
        times = []
        for seed in range(chairs):
            clear(device)
            OPS.sample(**{"count": 1, "seed": seed} | options)
            before()
            times.append(milliseconds(work))
        return statistics.median(times)

    mesh, image = folder / "cut.obj", folder / "chair.png"
    yield Row("Complete a rear half", "operator", 1, timed(OPS.complete, halve))
    yield Row(
        "Toggle the arms",
        "operator",
        1,
        timed(partial(OPS.toggle_part, part="arms"), style="slat_back"),
    )
    yield Row(
        "Move a slider", "operator", 1, timed(partial(OPS.explore, amounts=(1,) * 6), OPS.explore)
    )
    yield Row("Reroll", "operator", 1, timed(OPS.reroll))
    for count in (1, 100):
        resize, more = (
            partial(OPS.set_dimensions, seat_height=0.46),
            partial(OPS.more_like_this, count=count),
        )
        yield Row(
            "Set a seat height",
            "operator",
            count,
            timed(resize, chairs=3, count=count, style="slat_back") / count,
        )
        yield Row("More like this", "operator", count, timed(more, chairs=3) / count)
    yield Row(
        "Complete a stranger's 100,000 triangles", "operator", 1, timed(OPS.complete, estrange, 5)
    )
    huge = timed(OPS.complete, partial(estrange, 1_700_000), 1)
    yield Row("The same with 1,700,000", "operator", 1, huge)
    complete = partial(command, "complete", mesh, "--out", folder / "whole.obj", "--device", device)
    export = partial(bpy.ops.wm.obj_export, filepath=str(mesh))
    each = timed(complete, lambda: [step() for step in (estrange, export)], 3)
    yield Row("The same with 100,000", "command line", 1, each)
    ways = {
        "operator": partial(OPS.from_picture, filepath=str(image)),
        "command line": partial(
            command, "from-image", image, "--out", folder / "a.glb", "--device", device
        ),
    }
    for through, work in ways.items():
        seeds = iter(range(5))
        each = timed(work, partial(lambda left: picture(image, next(left)), seeds), 5)
        yield Row("From a picture", through, 1, each)
    yield Row("From seeds", "operator", 1, timed(OPS.from_seeds, OPS.place_seeds, 3))
