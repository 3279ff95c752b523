"""Fit a chair to the silhouettes of real seats, and score each fit from the true side and in 3D.

The listings are as for `shapewright-train corpus --real`.
"""

import argparse
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

import shapewright
from shapewright.arrays import Flags, Floats, Ints, length
from shapewright.files.meshes import read_mesh
from shapewright.geometry.axes import Y_UP
from shapewright.geometry.clouds import barycentric, random_on
from shapewright.geometry.faces import area_normals, triangulate
from shapewright.geometry.nearest import nearest
from shapewright.geometry.raster import nearest_faces
from shapewright.pictures import camera
from shapewright.pictures.paint import PAINT
from shapewright_training.kits.chairs import CHAIRS
from shapewright_training.real.listing import read_listing

SIDE, POINTS = 256, 4000
VIEWS = {"side": (90, 0), "front": (0, 10), "three-quarters": (-35, 18)}  # heading and elevation
DISTANCE = 6.0  # in diagonals of the seat's box


class Seat:
    def __init__(self, positions: Floats, triangles: Ints) -> None:
        low, high = positions.min(0), positions.max(0)
        self.positions = (positions - (low + high) / 2) / length(high - low)
        self.triangles, random = triangles, np.random.default_rng(0)
        chosen, weights = random_on(area_normals(self.positions, triangles), POINTS, random)
        self.cloud = barycentric(weights, self.positions[triangles[chosen]])

    def silhouette(self, view: str) -> Flags:
        """Centred, with its longer side filling nine tenths of the picture."""
        points = self.positions + camera.AIM
        angles = np.append(np.radians(VIEWS[view]), [1 / DISTANCE, 0])
        framed = camera.framing(points, angles, np.full(2, SIDE / 2), 0.9 * SIDE)
        return nearest_faces(camera.project(points, framed), self.triangles, (SIDE, SIDE))[0] >= 0


def ninth(mask: Flags, number: int) -> Flags:
    """In turn, each ninth of the picture that holds a twentieth of the seat or more."""
    thirds = np.arange(SIDE) * 3 // SIDE
    cells = 3 * thirds[:, None] + thirds
    held = np.flatnonzero(np.bincount(cells[mask], minlength=9) >= mask.sum() / 20)
    return np.asarray(cells == held[number % len(held)])


def scores(seat: Seat, view: str, hidden: int | None) -> list[float]:
    """The IoU from the true side and in the fitted view, the Chamfer distance, the seconds, and 1
    for a refusal, which has no overlap."""
    mask = seat.silhouette(view)
    pixels, began = np.dstack([1.0 - mask] * 3), time.perf_counter()
    if hidden is not None:
        pixels[ninth(mask, hidden)] = PAINT
    try:
        found = shapewright.from_image(pixels)
    except shapewright.ShapewrightError:
        return [0, 0, np.nan, np.nan, 1]
    seconds = time.perf_counter() - began
    fit = Seat(found.shape.positions, triangulate(found.shape.quads))
    ours = fit.silhouette(view)
    there, back = nearest(fit.cloud, seat.cloud)[1], nearest(seat.cloud, fit.cloud)[1]
    chamfer = float(there.mean() + back.mean()) / 2
    return [int((ours & mask).sum()) / int((ours | mask).sum()), found.overlap, chamfer, seconds, 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("listings", nargs="+", type=Path, metavar="CSV")
    parser.add_argument("--split", default="test", help="train, while tuning")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth seat")
    parser.add_argument("--views", nargs="+", choices=VIEWS, default=list(VIEWS))
    parser.add_argument("--hidden", action="store_true", help="paint out a ninth of each picture")
    args, rows = parser.parse_args(), defaultdict[str, list[list[float]]](list)
    kinds = [kind for kind in CHAIRS.kinds if kind not in ("sofa", "bench")]
    listed = [one for path in args.listings for one in read_listing(path, kinds, split=args.split)]
    for (number, one), view in product(enumerate(listed[:: args.every]), args.views):
        mesh = read_mesh(one.path)
        seat = Seat(mesh.positions @ Y_UP, mesh.corners[mesh.fans()])
        rows[view].append(scores(seat, view, number if args.hidden else None))
    print("| View | Seats | IoU, true side | IoU, fitted view | Chamfer | Seconds | Refused |")
    for view, own in rows.items():
        true, fitted, chamfer, seconds, refused = np.nanmean(own, axis=0)
        cells = f"{true:.3f} | {fitted:.3f} | {chamfer:.4f} | {seconds:.1f}"
        print(f"| {view} | {len(own)} | {cells} | {refused * len(own):.0f} |")


if __name__ == "__main__":
    main()
