"""Time the features that change shapes. Those that work on one shape are timed in scenes of each
size, as a median over several chairs."""

import itertools
import shutil
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import bmesh
import numpy as np
from batch_times import COUNTS, SIZE, Row, clear, command, milliseconds, scaled
from PIL import Image

import shapewright
from shapewright import sample
from shapewright.model.loading import load_model
from shapewright.shapes.thumbnail import thumbnail

OPS = bpy.ops.shapewright


def edited(change: Callable[[Any], object]) -> None:
    (mesh := bmesh.new()).from_mesh(bpy.context.object.data)
    change(mesh)
    mesh.to_mesh(bpy.context.object.data)


def halve() -> None:
    edited(lambda mesh: bmesh.ops.delete(mesh, geom=[v for v in mesh.verts if v.co.y > 0]))


def make_external(triangles: int = 100_000) -> None:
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


def lift() -> None:
    def change(mesh: Any) -> None:
        max(mesh.verts, key=lambda vertex: vertex.co.z).co.z += 0.03

    edited(change)


def strip() -> None:
    edited(lambda mesh: bmesh.ops.delete(mesh, geom=mesh.edges[:], context="EDGES_FACES"))


def add_table() -> None:
    chair = bpy.context.object
    OPS.sample(count=1, model="table", style="dining")
    bpy.context.object.location = (-5, -5, 0)
    chair.select_set(True)


def timed(
    work: Callable[[], object], before: Callable[[], object] = str, chairs: int = 9, **options: Any
) -> float:
    times, earlier = [], set(bpy.data.objects)
    for seed in range(chairs):
        OPS.sample(**{"count": 1, "seed": seed} | options)
        before()
        bpy.context.view_layer.update()
        times.append(milliseconds(work))
        bpy.data.batch_remove(set(bpy.data.objects) - earlier)
    return statistics.median(times)


def pictures(path: Path) -> Callable[[], None]:
    """Draws another each time."""
    seeds = itertools.count()
    return lambda: picture(path, next(seeds))


def one_among(device: str, image: Path, count: int) -> Iterator[Row]:
    clear(device)
    if count > 1:
        OPS.sample(count=count - 1)
    toggle, slide = partial(OPS.toggle_part, part="arms"), partial(OPS.explore, amounts=(1,) * 6)
    fit = partial(OPS.from_picture, filepath=str(image))
    for work, each in {
        "Complete a rear half": timed(OPS.complete, halve),
        "Toggle the arms": timed(toggle, style="slat_back"),
        "Move a slider": timed(slide, OPS.explore),
        "Change the base": timed(partial(OPS.toggle_part, part="base"), style="windsor"),
        "Make a bench": timed(partial(OPS.set_dimensions, seat_width=2), style="slat_back"),
        "Take the legs": timed(OPS.take_part, count=2, style="slat_back"),
        "Make a set": timed(OPS.make_set, chairs=5, style="slat_back"),
        "Seat around a table": timed(OPS.seat_around, add_table, 5, style="slat_back"),
        "Export for games": timed(
            partial(OPS.export_game, filepath=str(image.with_suffix(".glb")))
        ),
        "Reroll": timed(OPS.reroll),
        "Blend": timed(OPS.blend, count=2),
        "Follow an edit": timed(OPS.follow, lift),
        "Skin": timed(OPS.skin, strip),
        "Complete an external mesh of 100,000 triangles": timed(OPS.complete, make_external, 5),
        "Label them": timed(OPS.label_parts, make_external, 3),
        "Rebuild them": timed(OPS.rebuild, make_external, 3),
        "From a picture": timed(fit, pictures(image), 5),
        "From seeds": timed(OPS.from_seeds, OPS.place_seeds, 3),
    }.items():
        yield Row(f"{work}, in a scene of {count:,}", "operator", 1, each)


def many(device: str, folder: Path, patience: float) -> Iterator[Row]:
    """The operators that work on any number of shapes."""

    def rows_for(work: str, count: int) -> list[Row]:
        clear(device)
        OPS.sample(count=1 if work == "More like this" else count, style="slat_back")
        each = milliseconds(partial(works[work], count)) / count
        shutil.rmtree(folder, ignore_errors=True)
        return [Row(work, "operator", count, each)]

    works: dict[str, Callable[[int], object]] = {
        "Set a seat height": lambda _: OPS.set_dimensions(**SIZE),
        "More like this": lambda count: OPS.more_like_this(count=count),
        "Export for training": lambda _: OPS.export_collection(directory=str(folder)),
    }
    for work in works:
        yield from scaled(work, partial(rows_for, work), patience)


def edits(device: str, folder: Path, patience: float) -> Iterator[Row]:
    mesh, image = folder / "cut.obj", folder / "chair.png"
    for count in COUNTS:
        yield from one_among(device, image, count)
    yield from many(device, folder / "exported", patience)
    clear(device)
    huge = timed(OPS.complete, partial(make_external, 1_700_000), 1)
    yield Row("Complete an external mesh of 1,700,000 triangles", "operator", 1, huge)
    complete = partial(command, "complete", mesh, "--out", folder / "whole.obj", "--device", device)
    export = partial(bpy.ops.wm.obj_export, filepath=str(mesh))
    each = timed(complete, lambda: [step() for step in (make_external, export)], 3)
    yield Row("Complete an external mesh of 100,000 triangles", "command line", 1, each)
    rebuild = partial(command, "rebuild", mesh, "--out", folder / "clean.obj", "--device", device)
    yield Row("Rebuild them", "command line", 1, timed(rebuild, lambda: None, 3))
    fit = partial(command, "from-image", image, "--out", folder / "a.glb", "--device", device)
    yield Row("From a picture", "command line", 1, timed(fit, pictures(image), 5))
    yield from in_python(device, mesh, image)


def in_python(device: str, mesh: Path, image: Path) -> Iterator[Row]:
    (chair,) = shapewright.sample(style="slat_back", device=device)
    (table,) = shapewright.sample(model="table", style="dining", device=device)
    works: dict[str, Callable[[], object]] = {
        "Toggle the arms": lambda: shapewright.toggle_part(chair, "arms"),
        "Move a slider": lambda: shapewright.explore(chair, [1]),
        "Set a seat height": lambda: shapewright.set_dimensions(chair, seat_height=0.46),
        "Make a set": lambda: shapewright.make_set(chair),
        "Seat around a table": lambda: shapewright.seat_around(table, chair),
        "Export for games": lambda: shapewright.export_game(chair, mesh.with_suffix(".glb")),
        "Complete a file of 100,000 triangles": lambda: shapewright.complete(mesh, device=device),
        "Rebuild it": lambda: shapewright.rebuild(mesh, device=device),
        "From a picture": lambda: shapewright.from_image(image, device=device),
    }
    for title, work in works.items():
        yield Row(title, "Python", 1, timed(work, lambda: None, 5))
