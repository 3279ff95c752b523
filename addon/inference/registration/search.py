"""Find the arrangement, pose and latents that best explain a scan.

A guide says where to start. The best few starts go on to finer clouds, where they also try other
parts. The search uses ShapeFA, whose steps are exact; the decoder asked for has the last word.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

import numpy as np

from ...arrays import Floats
from ...geometry.polygons import Polygons
from ...model.description import Arrangement
from ...model.model import Model
from ...runtime.cores import one_thread
from ...steps import Steps
from ..departures import origin
from ..proposals import rearranged
from ..solver import Estimate, Observation, solve, start
from .damage import Damage
from .pose import RIGID
from .scan import Scan
from .surface import SurfaceObservation

BULKY = 190  # points, in the second round


@dataclass(frozen=True)
class Round:
    spacing: float  # metres between points
    entrants: int | None
    rearranged: int = 0  # how many of the best then try other parts


@dataclass(frozen=True)
class Effort:
    styles: int  # that a recogniser proposes
    least_chance: float  # of an option that it proposes
    rounds: tuple[Round, ...]


QUICK = Effort(10, 0.03, (Round(0.085, None), Round(0.055, 6, 3), Round(0.04, 3)))
THOROUGH = Effort(
    24, 0.003, (Round(0.085, None), Round(0.055, 12, 5), Round(0.035, 5, 2), Round(0.022, 2, 1))
)
STEPS = 3
# The weight of an arrangement's log probability: for a whole mesh, and for one that lacks some.
RARITY = (0.6, 1.0)


@dataclass(frozen=True)
class Fit:
    arrangement: Arrangement
    latents: Floats
    pose: Floats
    cost: float

    def estimate(self, model: Model, decoder: str) -> Estimate:
        return start(model, decoder, [self.arrangement], self.latents[None], self.pose[None])


class Guide(Protocol):
    @property
    def damage(self) -> Damage: ...

    @property
    def box(self) -> tuple[Floats, Floats] | None:
        """The whole shape's, with its deviations, if the scan is in the model's frame."""

    def starts(self, count: int) -> list[Fit]: ...

    def alternatives(
        self, arrangement: Arrangement, least_chance: float
    ) -> Sequence[Arrangement]: ...

    def rarity(self, arrangement: Arrangement) -> float:
        """Minus its log probability."""


def observation(model: Model, guide: Guide, spacing: float) -> SurfaceObservation:
    """Bulky shapes get sparser clouds, as a comparison costs the product of their sizes."""
    count = len(guide.damage.scan.cloud.thinned(0.1).points)
    thinning = 1.35 ** max(0, math.ceil(math.log(count / BULKY, 1.35**2)))
    return SurfaceObservation(model, guide.damage, thinning * spacing, guide.box)


@one_thread()
def _solved(guide: Guide, surface: SurfaceObservation, fit: Fit, steps: int) -> Fit:
    estimate = solve(surface.model, "fa", fit.estimate(surface.model, "fa"), [surface], steps)
    cost = surface.cost(estimate) + RARITY[not guide.damage.is_none] * guide.rarity(fit.arrangement)
    return Fit(fit.arrangement, estimate.latents[0], estimate.pose[0], cost)


def _rearranged(
    guide: Guide, surface: SurfaceObservation, fit: Fit, least_chance: float
) -> Steps[Fit]:
    @cache
    def tried(arrangement: Arrangement) -> Fit:
        return _solved(guide, surface, replace(fit, arrangement=arrangement), 0)

    others = guide.alternatives(fit.arrangement, least_chance)
    for other in others:  # ahead, since `rearranged` cannot pause
        yield None
        tried(other)
    return rearranged(surface.model.description, fit, others, tried)


def _cost(fit: Fit) -> float:
    return fit.cost


def search(model: Model, guide: Guide, effort: Effort) -> Steps[list[Fit]]:
    """The finalists, the best first."""
    fits = guide.starts(effort.styles)
    for number, each in enumerate(effort.rounds):
        surface = observation(model, guide, each.spacing)
        entrants, fits = fits[: each.entrants], []
        for place, fit in enumerate(entrants):
            yield (number + place / len(entrants)) / len(effort.rounds)
            fits.append(_solved(guide, surface, fit, STEPS))
        fits.sort(key=_cost)
        for place, fit in enumerate(fits[: each.rearranged]):
            yield (number + 1) / len(effort.rounds)
            fits[place] = yield from _rearranged(guide, surface, fit, effort.least_chance)
        fits.sort(key=_cost)
    return fits


@one_thread()
def finished(model: Model, decoder: str, guide: Guide, fit: Fit, seed: int = 0) -> Estimate:
    """With a `seed`, the latents are drawn from their posterior."""
    surface = observation(model, guide, QUICK.rounds[-1].spacing)
    centre = np.random.default_rng(seed).standard_normal(len(fit.latents)) * bool(seed)
    return solve(model, decoder, fit.estimate(model, decoder), [surface], STEPS, centre)


@one_thread()
def imitate(
    model: Model, decoder: str, estimate: Estimate, other: Polygons, *held: Observation
) -> Floats:
    """Latents [1, L] that bring a shape near another that stands in the same place, and that stay
    as likely as a sample's."""
    damage = Damage(Scan.of(other, other.fans(), model.device.name))
    centre = origin(model, estimate.arrangements[0], estimate.latents[0])
    estimate = start(model, decoder, estimate.arrangements, estimate.latents, np.zeros((1, RIGID)))
    for spacing in (0.22, 0.11, 0.055):
        surface = SurfaceObservation(model, damage, spacing)
        estimate = solve(model, decoder, estimate, [surface, *held], 5, centre)
    deviation = np.sqrt(np.mean((estimate.latents - centre) ** 2))
    return centre + (estimate.latents - centre) / np.maximum(deviation, 1.0)
