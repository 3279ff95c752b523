"""Find the style, arrangement, pose and latents that best explain a scan.

Every style is tried at every heading on coarse clouds. The best few go on to finer clouds, where
they also choose their parts. The search uses ShapeFA, whose steps are exact and which decodes all
of a style's parts at once; the decoder asked for has the last word.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...geometry.planes import Plane
from ...geometry.polygons import Polygons
from ...model.description import Arrangement, Style
from ...model.model import Model
from ...runtime.cores import one_thread
from ...steps import Steps
from .. import warp
from ..departures import origin
from ..solver import Estimate, Observation, solve, start
from .point_scan import scan_of
from .pose import plane_to_model, turn
from .scan import Scan
from .surface import SurfaceObservation
from .symmetry import own_mirror

COARSE = 0.1  # metres between points
SYMMETRIC, LOPSIDED = 0.2, 0.45  # mismatches of a mesh with its own reflection
BULKY = 1.3  # m² of surface
# For each later round: its spacing, how many candidates enter, and the solver's steps.
ROUNDS = ((0.06, 16, 3), (0.037, 6, 3), (0.025, 2, 3))


@dataclass(frozen=True)
class Fit:
    arrangement: Arrangement
    latents: Floats
    pose: Floats
    cost: float

    def estimate(self, model: Model, decoder: str) -> Estimate:
        return start(model, decoder, [self.arrangement], self.latents[None], self.pose[None])


def _headings(scan: Scan, mirror: Plane, mismatch: float) -> list[float]:
    """Turns about the vertical that may bring the mesh to face the front.

    A mesh that does not mirror itself across an upright cut has lost its left or its right, unless
    the cut is oblique.
    """
    angle = math.atan2(mirror.normal[1], mirror.normal[0])
    lopsided = mismatch > LOPSIDED and scan.opening and scan.opening.is_upright
    angles = [angle] * (not lopsided) + [angle + np.pi / 2] * (mismatch > SYMMETRIC)
    if mismatch > SYMMETRIC and np.cos(4 * (angle - scan.square)) < (0.3 if lopsided else 0.7):
        angles += [scan.square, scan.square + np.pi / 2]
    return [half - angle for angle in angles for half in (0, np.pi)]


def _first_pose(
    surface: SurfaceObservation, heading: float, floor: float, points: Floats
) -> Floats:
    """Line the bounding boxes up: by their middles, or by the side away from the cut."""
    rotation, opening = turn(heading), surface.scan.opening
    targets = surface.targets @ rotation
    towards_cut = opening.normal @ rotation if opening else np.zeros(3)
    low, high = points.min(0) - targets.min(0), points.max(0) - targets.max(0)
    shift = low + (high - low) * (0.5 - 0.5 * np.rint(towards_cut))
    if surface.mirror:
        centre = plane_to_model(surface.mirror, np.array([heading, 0, 0, 0]))
        shift[0] = -centre.offset * centre.normal[0]
    return np.array([heading, shift[0], shift[1], -floor, *np.zeros(warp.TERMS)])


@one_thread()
def _coarse_fits(surface: SurfaceObservation, style: Style, headings: list[float]) -> list[Fit]:
    model, scan, usual = surface.model, surface.scan, style.usual
    points = surface.points(start(model, "fa", [usual]), 0, usual.parts)
    floors = [0.0] if scan.opening and scan.opening.normal[2] < -0.5 else scan.floors
    poses = np.array([_first_pose(surface, h, floor, points) for h in headings for floor in floors])
    estimate = start(model, "fa", [usual] * len(poses), pose=poses)
    estimate = solve(model, "fa", estimate, [surface], 3)
    return [_best_arrangement(surface, estimate, row) for row in range(len(poses))]


def _best_arrangement(surface: SurfaceObservation, estimate: Estimate, row: int) -> Fit:
    first = estimate.arrangements[row]
    style = surface.model.description.styles[first.style]
    best, cost = style.cheapest(first, surface.costs(estimate, row))
    return Fit(best, estimate.latents[row], estimate.pose[row], cost)


@one_thread()
def _refined(surface: SurfaceObservation, fit: Fit, steps: int) -> Fit:
    for _ in range(2):
        estimate = solve(surface.model, "fa", fit.estimate(surface.model, "fa"), [surface], steps)
        fit = _best_arrangement(surface, estimate, 0)
    return fit


def search(
    model: Model, decoder: str, scan: Scan, rounds: Sequence[tuple[float, int, int]] = ROUNDS
) -> Steps[tuple[Estimate, float]]:
    """The best fit, and its cost, on one scale whether or not the scan has an opening."""
    # Bulky shapes get sparser clouds, since a comparison costs the product of two clouds' sizes.
    thinning = 1.35 ** max(0, math.ceil(math.log(scan.area / BULKY, 1.35**2)))
    plane, mismatch = own_mirror(scan)
    mirror, headings = plane if mismatch <= SYMMETRIC else None, _headings(scan, plane, mismatch)
    styles = model.description.styles
    surface = SurfaceObservation(model.presets, scan, thinning * COARSE, mirror)
    progress, fits = iter(np.linspace(0, 1, len(styles) + sum(r[1] for r in rounds))), []
    for style in styles.values():
        yield next(progress)
        fits += _coarse_fits(surface, style, headings)
    for spacing, count, steps in rounds:
        surface = SurfaceObservation(model.presets, scan, thinning * spacing, mirror)
        entrants, fits = sorted(fits, key=lambda fit: fit.cost)[:count], []
        for fit in entrants:
            yield next(progress)
            fits.append(_refined(surface, fit, steps))
    best = min(fits, key=lambda fit: fit.cost)
    with one_thread():
        surface = SurfaceObservation(model, scan, surface.spacing, mirror)
        estimate = solve(model, decoder, best.estimate(model, decoder), [surface], 3)
    return estimate, best.cost / surface.weight_share


@one_thread()
def imitate(
    model: Model, decoder: str, estimate: Estimate, other: Polygons, *held: Observation
) -> Floats:
    """Latents [1, L] that bring a shape near another that stands in the same place, and that stay
    as likely as a sample's."""
    scan = scan_of(other, other.fans(), np.eye(3), model.runtime.device.name).as_whole()
    centre = origin(model, estimate.arrangements[0], estimate.latents[0])
    estimate = start(
        model, decoder, estimate.arrangements, estimate.latents, np.append(0, scan.centre)[None]
    )
    for spacing in (0.22, 0.11, 0.055):
        surface = SurfaceObservation(model, scan, spacing)
        estimate = solve(model, decoder, estimate, [surface, *held], 5, centre)
    deviation = np.sqrt(np.mean((estimate.latents - centre) ** 2))
    return centre + (estimate.latents - centre) / np.maximum(deviation, 1.0)
