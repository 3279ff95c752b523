"""For a model with no recogniser: every style is tried at every heading, in each likely frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, box_of
from ...errors import ShapewrightError, rounded
from ...geometry.axes import Y_UP
from ...geometry.nearest import nearest
from ...geometry.planes import MIDDLE, Plane
from ...model.description import Arrangement
from ...model.model import Model
from ...runtime.keeping import kept
from .. import warp
from .damage import SURE, Damage, edge_chances, open_cut
from .pose import turn
from .recognised import UNITS
from .scan import Scan
from .search import Fit
from .symmetry import closest_mirror, mirror_near

SIZES = (0.55, 1.75)  # what a life-size piece's longest side may be, against the styles' own
FURNITURE = (0.5, 2.5)  # metres
FAR = 3.0  # in spacings: surface that is this far from the mesh's is not there
UNUSUAL = 0.01  # the odds of an option that is not a style's own
DEVIATION = 0.025  # metres, of a fitted shape's mirror plane


@dataclass(frozen=True)
class Plain:
    model: Model
    damage: Damage
    box = None

    def rarity(self, arrangement: Arrangement) -> float:
        description, odds = self.model.description, [arrangement.probability]
        if assortment := description.assortment:
            own = assortment.own[arrangement.style]
            odds = [own[group].get(o, UNUSUAL) for group, o in arrangement.options.items()]
        return float(-np.log([description.styles[arrangement.style].share, *odds]).sum())

    def alternatives(self, arrangement: Arrangement, least_chance: float) -> Sequence[Arrangement]:
        return self.model.description.styles[arrangement.style].neighbours(arrangement)

    def starts(self, count: int) -> list[Fit]:
        """The boxes are lined up by their middles, or by the side away from a cut."""
        scan, cut, fits = self.damage.scan, self.damage.cut, []
        floors = {float(scan.box[0, 2])} | ({0.0} if 0.03 < scan.box[0, 2] < 0.75 else set())
        for name, style in self.model.description.styles.items():
            ours = warp.typical(self.model, name)[1]
            latents = np.zeros(self.model.decoder("fa").sizes.latents)
            for heading in np.arange(4) * np.pi / 2 - scan.square:
                low, high = ours - box_of(scan.cloud.points @ turn(heading))
                towards = np.rint(cut.normal @ turn(heading)) if cut else np.zeros(3)
                x, y, _ = low + (high - low) * (0.5 - 0.5 * towards)
                poses = (np.array([heading, x, y, -z, *np.zeros(warp.TERMS)]) for z in floors)
                fits += [Fit(style.usual, latents, pose, 0.0) for pose in poses]
        return fits


def _opened(scan: Scan) -> Damage:
    """An edge was opened if there is free space past it, and that is not under the floor."""

    def free(points: Floats) -> Floats:
        is_free = nearest(points, scan.cloud.points, scan.device)[1] > scan.spacing
        is_under = (points[:, 2] < scan.box[0, 2]) & (scan.box[0, 2] < 2 * scan.spacing)
        return np.where(is_free & ~is_under, SURE, -SURE)

    def beside(points: Floats) -> Floats:
        is_beside = nearest(points, scan.outline[0], scan.device)[1] < 2 * scan.spacing
        return np.where(is_beside, free(points), -SURE)

    return Damage(scan, free, open_cut(scan, beside) if len(scan.outline[0]) else None)


def _longest_sides(model: Model) -> list[float]:
    return [np.ptp(warp.typical(model, s)[1], axis=0).max() for s in model.description.styles]


@kept()
def at_working_size(model: Model) -> Model:
    """Registration's lengths suit furniture, so a model of much larger or smaller things is fitted
    as if they were a metre long."""
    size = float(np.median(_longest_sides(model)))
    return model if FURNITURE[0] < size < FURNITURE[1] else model.scaled(1 / size)


def frames(model: Model, scan: Scan, y_up: bool) -> list[Plain]:
    """Each unit that makes the mesh life-size, the file's own way up first."""
    size = float(np.ptp(scan.box, axis=0).max())
    usual = _longest_sides(model)
    units = [model.bases.scale * unit for unit in UNITS]
    units = [u for u in units if SIZES[0] * min(usual) < u * size < SIZES[1] * max(usual)]
    if not units:
        raise ShapewrightError(
            f"The mesh is {rounded(size)} units across, which is not life size in metres, "
            "centimetres, millimetres or inches. Scale it."
        )
    ups = (Y_UP, np.eye(3)) if y_up else (np.eye(3), Y_UP)
    # Centred, so that a turn about the origin does not carry it away.
    scans = [
        scan.moved(up, unit, scan.box.mean(0) @ up * [1, 1, 0]) for up in ups for unit in units
    ]
    return [Plain(model, Damage(each, cut=_opened(each).cut)) for each in scans]


def settled(scan: Scan, pose: Floats, fitted: Floats) -> tuple[Damage, Floats]:
    """In the frame of a fit with that pose and those points. The fit's surface is lost where the
    mesh is far from it, if the mesh has its mirror image, or an opened edge beside it, or ends
    short of it."""
    scan = scan.moved(turn(pose[0]), origin=-pose[1:4])
    if (cut := _opened(scan).cut) and cut.is_square_to(MIDDLE.normal):
        plane = mirror_near(scan, cut, Plane(cut.normal, 0.0), DEVIATION)
    else:
        plane = closest_mirror(scan, MIDDLE, DEVIATION)
    scan = scan.centred_on(plane)
    opened, reach = _opened(scan), FAR * scan.spacing

    def gaps(points: Floats, among: Floats) -> Floats:
        return (
            nearest(points, among, scan.device)[1] if len(among) else np.full(len(points), np.inf)
        )

    edges = scan.outline[0][edge_chances(scan, opened.lost) > 0.5]
    edges = edges[gaps(MIDDLE.mirror(edges), edges) > scan.spacing]  # others are open on purpose

    def lost(points: Floats) -> Floats:
        gap = gaps(points, scan.cloud.points)
        is_mirrored = gaps(MIDDLE.mirror(points), scan.cloud.points) < scan.spacing
        is_outside = ((points < scan.box[0] - reach) | (points > scan.box[1] + reach)).any(1)
        is_lost = is_mirrored & (gap > scan.spacing) & (gaps(points, fitted) < reach) | is_outside
        return np.where(is_lost | (gaps(points, edges) < gap + scan.spacing / 2), SURE, -SURE)

    return replace(opened, lost=lost), np.append(np.zeros(4), pose[4:])
