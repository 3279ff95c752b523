"""Photograph real seats with Cycles, fit a chair to each picture, and score it in 2D and in 3D.

The listing is as for `shapewright-train corpus --real`. The seats to photograph are those of its
test split, and the others are what the baseline chooses from.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from PIL import Image

from shapewright.arrays import Flags, Floats, Ints, length
from shapewright.errors import ShapewrightError
from shapewright.files.meshes import read_mesh
from shapewright.geometry.axes import Y_UP
from shapewright.geometry.clouds import barycentric, random_on
from shapewright.geometry.faces import area_normals, triangulate
from shapewright.geometry.nearest import nearest
from shapewright.geometry.raster import nearest_faces
from shapewright.model.finishes import Finish
from shapewright.model.loading import load_model
from shapewright.pictures import camera
from shapewright.pictures.fitting import ImageFit, from_picture
from shapewright.pictures.frames import Frame, bounds
from shapewright.pictures.mask_model import mask_model_of
from shapewright.pictures.paint import PAINT
from shapewright.pictures.reading import read_picture
from shapewright.shapes.thumbnail import thumbnail
from shapewright.steps import run_to_end
from shapewright_training.kits.chairs import CHAIRS
from shapewright_training.real.listing import read_listing

SIDE, COMPARED, POINTS = 384, 96, 4000
VIEWS = {"side": (90, 5), "front": (0, 10), "three-quarters": (-35, 18)}  # heading and elevation
DISTANCE = 3.0  # in diagonals of the seat's box
COLOURS = ((0.25, 0.12, 0.05), (0.03, 0.03, 0.035), (0.1, 0.2, 0.35), (0.5, 0.35, 0.2), (0.2,) * 3)
GROUND = (240, 238, 234, 255)


def normalised(positions: Floats) -> Floats:
    low, high = positions.min(0), positions.max(0)
    return np.asarray((positions - (low + high) / 2) / length(high - low))


def cloud(positions: Floats, triangles: Ints) -> Floats:
    chosen, weights = random_on(
        area_normals(positions, triangles), POINTS, np.random.default_rng(0)
    )
    return barycentric(weights, normalised(positions)[triangles[chosen]])


def chamfer(a: Floats, b: Floats) -> float:
    return float(nearest(a, b)[1].mean() + nearest(b, a)[1].mean()) / 2


def iou(a: Flags, b: Flags) -> float:
    return float((a & b).sum() / (a | b).sum())


class Seat:
    def __init__(self, path: Path) -> None:
        mesh = read_mesh(path)
        self.name, self.triangles = path.name.partition(".")[0], mesh.corners[mesh.fans()]
        self.positions = normalised(mesh.positions @ Y_UP)
        self.cloud = cloud(self.positions, self.triangles)

    def outline(self, view: str) -> Flags:
        points, angles = (
            self.positions + camera.AIM,
            np.append(np.radians(VIEWS[view]), 1 / DISTANCE),
        )
        framed = camera.framing(points, angles, np.full(2, COMPARED / 2), 0.9 * COMPARED)
        return (
            nearest_faces(camera.project(points, framed), self.triangles, (COMPARED,) * 2)[0] >= 0
        )


def add(name: str, data: Any) -> Any:
    bpy.context.scene.collection.objects.link(made := bpy.data.objects.new(name, data))
    return made


def photograph(seat: Seat, view: str, colour: tuple[float, ...], photo: Path, truth: Path) -> None:
    """A JPEG with a soft shadow on a plain ground, and the seat alone with alpha."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene, mesh, sheet = (
        bpy.context.scene,
        bpy.data.meshes.new("Seat"),
        bpy.data.meshes.new("Floor"),
    )
    mesh.from_pydata(seat.positions.tolist(), [], seat.triangles.tolist())
    mesh.materials.append(bpy.data.materials.new("Paint"))
    mesh.materials[0].diffuse_color = (*colour, 1)
    level = seat.positions[:, 2].min()
    sheet.from_pydata([(x, y, level) for x in (-9, 9) for y in (-9, 9)], [], [(0, 2, 3, 1)])
    add("Seat", mesh)
    floor = add("Floor", sheet)
    floor.is_shadow_catcher = True
    scene.world, scene.camera = (
        bpy.data.worlds.new("Studio"),
        add("Camera", bpy.data.cameras.new("")),
    )
    scene.world.color, scene.camera.data.lens = (1, 1, 1), 36 * DISTANCE / 1.02
    axes = camera.axes(np.radians(VIEWS[view])) * [1, -1, 1]
    scene.camera.matrix_world = Matrix.LocRotScale(
        DISTANCE * axes[:, 2], Matrix(axes.tolist()), None
    )
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = SIDE
    scene.view_settings.view_transform, scene.cycles.max_bounces = "Standard", 1
    scene.cycles.use_denoising, scene.render.filepath = False, str(truth)
    for scene.cycles.samples, floor.hide_render in ((12, False), (6, True)):
        bpy.ops.render.render(write_still=True)
        if not floor.hide_render:
            shot = Image.alpha_composite(Image.new("RGBA", (SIDE, SIDE), GROUND), Image.open(truth))
            shot.convert("RGB").save(photo, quality=88)


def ninth(mask: Flags, number: int) -> Flags:
    """In turn, each ninth of the picture that holds a twentieth of the seat or more."""
    thirds = np.arange(SIDE) * 3 // SIDE
    cells = 3 * thirds[:, None] + thirds
    held = np.flatnonzero(np.bincount(cells[mask], minlength=9) >= mask.sum() / 20)
    return np.asarray(cells == held[number % len(held)])


def strip(pixels: Floats, found: ImageFit, finish: Finish) -> Image.Image:
    pictures = (pixels, found.labelled(), thumbnail(found.shape, finish, 120)[::-1])
    made = Image.new("RGB", (120, 360), GROUND)
    for row, picture in enumerate(pictures):
        small = Image.fromarray((255 * picture).astype(np.uint8)).resize((120, 120))
        made.paste(small, (0, 120 * row), small)
    return made


def report(scores: dict[str, list[tuple[float, ...]]]) -> None:
    print(
        "| Hidden | Method | IoU | Chamfer | Below the nearest |",
        *(f"{v} |" for v in VIEWS),
        "Refused | s |",
    )
    for name, rows in scores.items():
        ious, distances, seconds, refused = np.transpose(rows)
        baselines = np.array(scores[f"{name.split(' |')[0]} | The nearest seat"])[:, 1]
        groups = (np.s_[:], *(np.s_[i :: len(VIEWS)] for i in range(len(VIEWS))))
        gains = [f"{1 - distances[group].sum() / baselines[group].sum():.0%}" for group in groups]
        cells = [
            name,
            f"{ious.mean():.3f}",
            f"{distances.mean():.4f}",
            *gains,
            f"{refused.sum():.0f}",
        ]
        print(f"| {' | '.join(cells)} | {np.median(seconds):.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("listing", type=Path, metavar="CSV")
    parser.add_argument(
        "--out", type=Path, required=True, help="for the pictures, which are reused"
    )
    parser.add_argument("--split", default="test", help="train, while tuning")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth seat")
    args, kinds = parser.parse_args(), CHAIRS.kinds
    args.out.mkdir(parents=True, exist_ok=True)
    others = [Seat(listed.path) for listed in read_listing(args.listing, kinds)]
    outlines = {view: [other.outline(view) for other in others] for view in VIEWS}
    tested = read_listing(args.listing, kinds, split=args.split)[:: args.every]
    model, strips = load_model(), []
    scores: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    for number, (listed, view) in enumerate((each, view) for each in tested for view in VIEWS):
        seat = Seat(listed.path)
        photo, truth = (args.out.resolve() / f"{seat.name}-{view}.{s}" for s in ("jpg", "png"))
        if not (photo.exists() and truth.exists()):
            photograph(seat, view, COLOURS[number // 3 % len(COLOURS)], photo, truth)
        mask = read_picture(truth)[..., 3] > 0.5
        frame = Frame.round(bounds(mask))
        for hiding, hidden in (("none", mask & False), ("a ninth", ninth(mask, number))):
            framed, shown = frame.cut(mask, COMPARED) > 0.5, frame.cut(hidden, COMPARED) < 0.5
            likeness = [iou(outline & shown, framed & shown) for outline in outlines[view]]
            best = int(np.argmax(np.where([o.name == seat.name for o in others], 0, likeness)))
            baseline = (
                iou(outlines[view][best], framed),
                chamfer(seat.cloud, others[best].cloud),
                0,
                0,
            )
            scores[f"{hiding} | The nearest seat"].append(baseline)
            for title, masks in (("With", mask_model_of(model)), ("Without", None)):
                began, pixels = time.perf_counter(), read_picture(photo).copy()
                pixels[hidden, :3] = PAINT
                try:
                    found = run_to_end(from_picture(model, masks, pixels))
                except (
                    ShapewrightError
                ) as error:  # it scores no overlap, and the baseline's distance
                    print(f"{photo.name}: {error}")
                    scores[f"{hiding} | {title} the mask model"].append((0, baseline[1], 0, 1))
                    continue
                seconds, shape = time.perf_counter() - began, found.shape
                distance = chamfer(
                    seat.cloud, cloud(shape.positions, triangulate(shape.layout.quads))
                )
                row = (iou(found.silhouette(), mask), distance, seconds, 0)
                scores[f"{hiding} | {title} the mask model"].append(row)
                if masks:
                    strips.append(strip(pixels, found, model.description.finishes[shape.finish]))
                    strips[-1].save(args.out / f"fit-{len(strips):03}.png")
    report(scores)


if __name__ == "__main__":
    main()
