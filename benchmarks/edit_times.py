"""Time the features that change shapes, through the operators, Python and the command line."""

import itertools
import shutil
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import bmesh
import numpy as np
from batch_times import SIZE, Row, clear, command, milliseconds, scaled
from freezes import OperatorRow, watched
from PIL import Image

import shapewright
from shapewright import sample
from shapewright.blender import meshes
from shapewright.model.loading import load_model
from shapewright.shapes.thumbnail import thumbnail

OPS = bpy.ops.shapewright
SLATS = {"style": "slat_back"}
AMPLE = 100  # seconds of patience, from which medians are over more chairs and scenes are larger
SEEDS = {"seat": (0.5, 0.55), "back": (0.5, 0.25)}


@dataclass(frozen=True)
class Case:
    """`work` on newly sampled chairs with those `options`, once `before` has prepared them."""

    work: Callable[[], object]
    before: Callable[[], object] = str
    options: dict[str, Any] = field(default_factory=dict)

    def row(self, title: str, chairs: int, baseline: float = 0) -> OperatorRow:
        """The median time, and the longest freeze."""
        times, earlier = [], set(bpy.data.objects)
        for seed in range(chairs):
            OPS.sample(**{"count": 1, "seed": seed} | self.options)
            self.before()
            bpy.context.view_layer.update()
            times.append(watched(self.work))
            new = set(bpy.data.objects) - earlier
            bpy.data.batch_remove({*new, *(each.data for each in new if each.type == "MESH")})
        totals, freezes = zip(*times, strict=True)
        return OperatorRow(title, "operator", 1, statistics.median(totals), baseline, max(freezes))


def edited(change: Callable[[Any], object]) -> None:
    (mesh := bmesh.new()).from_mesh(bpy.context.object.data)
    change(mesh)
    mesh.to_mesh(bpy.context.object.data)


def halve() -> None:
    edited(lambda mesh: bmesh.ops.delete(mesh, geom=[v for v in mesh.verts if v.co.y > 0]))


def make_external(triangles: int = 100_000, lost: tuple[int, int, int] = (0, -1, 0)) -> None:
    """A chair without its tags or its `lost` half, subdivided to about that many triangles."""

    def change(mesh: Any) -> None:
        every = [*mesh.verts, *mesh.edges, *mesh.faces]
        bmesh.ops.bisect_plane(mesh, geom=every, plane_no=lost, clear_outer=True)
        cuts = round((triangles / 2 / len(mesh.faces)) ** 0.5) - 1
        bmesh.ops.subdivide_edges(mesh, edges=mesh.edges[:], cuts=cuts, use_grid_fill=True)

    untag()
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


def untag() -> None:
    attributes = bpy.context.object.data.attributes
    attributes.remove(attributes["shapewright_part"])


def move_vertices() -> None:
    """The least that an edit can do."""
    mesh = bpy.context.object.data
    positions = meshes.read(mesh, "position", "FLOAT_VECTOR", len(mesh.vertices))
    meshes.write(mesh, "position", "FLOAT_VECTOR", "POINT", positions + np.float32(0.01))
    mesh.update()
    bpy.context.view_layer.update()


def add_group() -> None:
    """The least that a change of parts can do. Blender then relates all of its objects anew."""
    bpy.context.object.vertex_groups.new()
    bpy.context.view_layer.update()


def pictures(path: Path) -> Callable[[], None]:
    """Draws another each time."""
    seeds = itertools.count()
    return lambda: picture(path, next(seeds))


def one_chair() -> dict[str, Case]:
    return {
        "Move a slider": Case(partial(OPS.explore, amounts=(1,) * 6), OPS.explore),
        "Reroll": Case(OPS.reroll),
        "Set a seat height": Case(partial(OPS.set_dimensions, **SIZE), options=SLATS),
        "Blend": Case(OPS.blend, options={"count": 2}),
        "Follow an edit": Case(OPS.follow, lift),
        "Complete a rear half": Case(OPS.complete, halve),
        "Set low detail": Case(partial(OPS.set_detail, detail="low")),
        "Toggle the arms": Case(partial(OPS.toggle_part, part="arms"), options=SLATS),
        "Set a finish": Case(partial(OPS.set_finish, wood="teak")),
    }


def others(image: Path) -> dict[str, Case]:
    def open_picture() -> None:
        draw()
        bpy.context.scene.shapewright.picture = bpy.data.images.load(str(image))

    draw, game = pictures(image), str(image.with_suffix(".glb"))
    return {
        "Change the base": Case(
            partial(OPS.toggle_part, part="base"), options={"style": "windsor"}
        ),
        "Make a bench": Case(partial(OPS.set_dimensions, seat_width=2), options=SLATS),
        "Take the legs": Case(OPS.take_part, options=SLATS | {"count": 2}),
        "Set high detail": Case(partial(OPS.set_detail, detail="high"), options={"detail": "low"}),
        "Skin": Case(OPS.skin, strip),
        "Make a set": Case(OPS.make_set, options=SLATS),
        "Seat around a table": Case(OPS.seat_around, add_table, SLATS),
        "Export for games": Case(partial(OPS.export_game, filepath=game)),
        "Add arms to an external mesh": Case(
            OPS.toggle_part, untag, SLATS | {"adventure": 0, "invention": 0}
        ),
        "From a picture": Case(partial(OPS.from_picture, filepath=str(image)), draw),
        "Mark a picture": Case(partial(OPS.mark_object, box=(0, 0, 1, 1)), open_picture),
        "Paint out": Case(OPS.paint_out, open_picture),
        "Place seeds": Case(OPS.place_seeds),
        "From seeds": Case(OPS.from_seeds, OPS.place_seeds),
    }


def external(triangles: int) -> dict[str, Case]:
    cut, size = partial(make_external, triangles), f"{triangles:,} triangles"
    return {
        f"Complete the front of {size}": Case(OPS.complete, cut),
        f"Complete one side of {size}": Case(OPS.complete, partial(cut, (1, 0, 0))),
        f"Label {size}": Case(OPS.label_parts, cut),
        f"Rebuild {size}": Case(OPS.rebuild, cut),
        f"Rebuild and bake {size}": Case(partial(OPS.rebuild, bake=True), cut),
    }


def alone(device: str, image: Path, patience: float) -> Iterator[Row]:
    clear(device)
    is_ample = patience >= AMPLE
    for title, case in (one_chair() | others(image) | external(100_000)).items():
        yield case.row(title, 7 if is_ample else 3)
    for title, case in external(1_000_000).items():
        yield case.row(title, 1) if is_ample else Row(title, "left out", 1, 0)


def among(device: str, patience: float) -> Iterator[Row]:
    """The bound is Blender's own time to move the vertices of one mesh in the same scene."""
    clear(device)
    OPS.sample(count=(count := 10_000 if patience >= AMPLE else 1000) - 1, detail="low")
    where = f", in a scene of {count:,}"
    yield (own := Case(move_vertices).row(f"Blender moves the vertices{where}", 3))
    for title, case in ({"Blender adds a vertex group": Case(add_group)} | one_chair()).items():
        yield case.row(title + where, 3, own.each)
    clear(device)


def many(device: str, folder: Path, patience: float) -> Iterator[Row]:
    """The operators that work on any number of shapes."""

    def rows_for(work: str, count: int) -> list[Row]:
        clear(device)
        OPS.sample(count=1 if work == "More like this" else count, style="slat_back")
        total, freeze = watched(partial(works[work], count))
        shutil.rmtree(folder, ignore_errors=True)
        return [OperatorRow(work, "operator", count, total / count, 0, freeze)]

    works: dict[str, Callable[[int], object]] = {
        "Set a seat height": lambda _: OPS.set_dimensions(**SIZE),
        "Reroll": lambda _: OPS.reroll(),
        "Set a finish": lambda _: OPS.set_finish(wood="teak"),
        "More like this": lambda count: OPS.more_like_this(count=count),
        "Export for training": lambda _: OPS.export_collection(directory=str(folder)),
    }
    for work in works:
        yield from scaled(work, partial(rows_for, work), patience)


def through_commands(device: str, mesh: Path, image: Path) -> dict[str, Callable[[], object]]:
    def run(name: str, source: Path, out: str) -> Callable[[], object]:
        return partial(command, name, source, "--out", source.with_name(out), "--device", device)

    return {
        "Complete a file of 100,000 triangles": run("complete", mesh, "whole.obj"),
        "Rebuild it": run("rebuild", mesh, "clean.obj"),
        "From a picture": run("from-image", image, "fitted.glb"),
    }


def in_python(device: str, mesh: Path, image: Path) -> dict[str, Callable[[], object]]:
    chair, other = sample(2, style="slat_back", without_parts="arms", device=device)
    (table,) = sample(model="table", style="dining", device=device)
    lifted = chair.positions + np.outer(np.arange(len(chair.positions)) == 0, (0, 0, 0.03))
    return {
        "Move a slider": lambda: shapewright.explore(chair, [1]),
        "Reroll": lambda: shapewright.reroll(chair),
        "Set a seat height": lambda: shapewright.set_dimensions(chair, seat_height=0.46),
        "Measure": lambda: shapewright.measure(chair),
        "Blend": lambda: shapewright.blend(chair, other),
        "Follow an edit": lambda: shapewright.follow(chair, lifted),
        "Set low detail": lambda: shapewright.set_detail(chair, "low"),
        "Toggle the arms": lambda: shapewright.toggle_part(chair, "arms"),
        "Set a finish": lambda: shapewright.set_finish(chair, wood="teak"),
        "Take the legs": lambda: shapewright.take_part(chair, other, "legs"),
        "Eight more like this": lambda: shapewright.more_like_this(chair),
        "Make a set": lambda: shapewright.make_set(chair),
        "Seat around a table": lambda: shapewright.seat_around(table, chair),
        "Export for games": lambda: shapewright.export_game(chair, mesh.with_suffix(".glb")),
        "Add arms to an external mesh": lambda: shapewright.add_part(chair, "arms", device=device),
        "Complete a file of 100,000 triangles": lambda: shapewright.complete(mesh, device=device),
        "Label it": lambda: shapewright.label_parts(mesh, device=device),
        "Rebuild it": lambda: shapewright.rebuild(mesh, device=device),
        "From a picture": lambda: shapewright.from_image(image, device=device),
        "From seeds": lambda: shapewright.from_seeds(SEEDS, device=device),
    }


def edits(device: str, folder: Path, patience: float) -> Iterator[Row]:
    mesh, image = folder / "cut.obj", folder / "chair.png"
    yield from alone(device, image, patience)
    yield from many(device, folder / "exported", patience)
    clear(device)
    OPS.sample(count=1)
    make_external()
    bpy.ops.wm.obj_export(filepath=str(mesh))
    for through, works in (("Python", in_python), ("command line", through_commands)):
        for title, work in works(device, mesh, image).items():
            yield Row(title, through, 1, statistics.median(milliseconds(work) for _ in range(3)))
