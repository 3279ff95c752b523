"""Find the style, arrangement, pose and latents that best explain a scan.

Every style is tried at every heading on coarse clouds. The best few go on to finer clouds, where
they also choose their parts. The search uses ShapeFA, whose steps are exact and which decodes all
of a style's parts at once; the decoder asked for has the last word.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..description import Arrangement, Style
from ..model import Model
from ..polygons import Polygons
from ..runtime import one_thread
from ..solver import Estimate, solve, start
from ..steps import Steps
from .scan import Scan
from .surface import Surface, turn

COARSE = 0.11  # metres between points
BULKY = 1.3  # m² of surface
# For each later round: its spacing, how many candidates enter, and the solver's steps.
ROUNDS = ((0.065, 16, 3), (0.04, 6, 3), (0.028, 2, 3))


@dataclass(frozen=True)
class Fit:
    arrangement: Arrangement
    latents: Floats
    pose: Floats
    cost: float

    def estimate(self, model: Model, decoder: str) -> Estimate:
        return start(model, decoder, [self.arrangement], self.latents[None], self.pose[None])


def _first_pose(scan: Scan, heading: float, floor: float, points: Floats) -> Floats:
    """Line the bounding boxes up: by their middles, or by the side away from the cut."""
    rotation = turn(heading)
    targets = scan.cloud(COARSE).points @ rotation
    towards_cut = scan.opening.normal @ rotation if scan.opening else np.zeros(3)
    low, high = points.min(0) - targets.min(0), points.max(0) - targets.max(0)
    shift = low + (high - low) * (0.5 - 0.5 * np.rint(towards_cut))
    return np.array([heading, shift[0], shift[1], -floor])


@one_thread()
def _coarse_fits(surface: Surface, style: Style) -> list[Fit]:
    model, scan = surface.model, surface.scan
    usual = max(style.arrangements, key=lambda arrangement: arrangement.probability)
    points = surface.points(start(model, "fa", [usual]), 0, usual.parts)
    floors = [0.0] if scan.opening and scan.opening.normal[2] < -0.5 else scan.floors
    poses = np.array(
        [_first_pose(scan, h, floor, points) for h in scan.headings for floor in floors]
    )
    estimate = solve(
        model, "fa", start(model, "fa", [usual] * len(poses), pose=poses), [surface], 3
    )
    return [_best_arrangement(surface, estimate, row) for row in range(len(poses))]


def _best_arrangement(surface: Surface, estimate: Estimate, row: int) -> Fit:
    arrangements = surface.model.description.styles[estimate.arrangements[row].style].arrangements
    costs = surface.costs(estimate, row, arrangements)
    best = int(costs.argmin())
    return Fit(arrangements[best], estimate.latents[row], estimate.pose[row], float(costs[best]))


@one_thread()
def _refined(surface: Surface, fit: Fit, steps: int) -> Fit:
    for _ in range(2):
        estimate = solve(surface.model, "fa", fit.estimate(surface.model, "fa"), [surface], steps)
        fit = _best_arrangement(surface, estimate, 0)
    return fit


def search(model: Model, decoder: str, scan: Scan) -> Steps[tuple[Estimate, float]]:
    """The best fit, and its cost."""
    # Bulky shapes get sparser clouds, since a comparison costs the product of two clouds' sizes.
    thinning = 1.35 ** max(0, math.ceil(math.log(scan.area / BULKY, 1.35**2)))
    surface, styles = Surface(model, scan, thinning * COARSE), model.description.styles
    progress, fits = iter(np.linspace(0, 1, len(styles) + sum(r[1] for r in ROUNDS))), []
    for style in styles.values():
        yield next(progress)
        fits += _coarse_fits(surface, style)
    for spacing, count, steps in ROUNDS:
        surface = Surface(model, scan, thinning * spacing)
        entrants, fits = sorted(fits, key=lambda fit: fit.cost)[:count], []
        for fit in entrants:
            yield next(progress)
            fits.append(_refined(surface, fit, steps))
    best = min(fits, key=lambda fit: fit.cost)
    with one_thread():
        return solve(model, decoder, best.estimate(model, decoder), [surface], 3), best.cost


@one_thread()
def imitate(model: Model, decoder: str, estimate: Estimate, other: Polygons) -> Floats:
    """Latents [1, L] that bring a shape near another that stands in the same place, and that stay
    as likely as a sample's."""
    scan = Scan(other, other.fans(), np.eye(3))
    estimate = start(
        model, decoder, estimate.arrangements, estimate.latents, np.append(0, scan.centre)[None]
    )
    for spacing in (2 * COARSE, COARSE, COARSE / 2):
        estimate = solve(model, decoder, estimate, [Surface(model, scan, spacing)], 5)
    spread = np.sqrt(np.mean(estimate.latents**2))
    return estimate.latents / max(spread, 1.0)
