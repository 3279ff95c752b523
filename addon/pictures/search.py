"""Find the style, arrangement, views and latents that best explain some pictures' outlines."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..inference import warp
from ..inference.proposals import rearranged
from ..inference.registration.search import Fit
from ..inference.solver import Estimate, solve, start
from ..model.description import Arrangement
from ..model.model import Model
from ..runtime.cores import one_thread
from ..steps import Steps, scaled
from . import camera
from .beliefs import Beliefs
from .frames import FILLED
from .guides import Guide, Start
from .outline import Candidate, Outline, view_terms
from .patchwork import Patchwork
from .sightings import Sighting
from .target import SIDE

# For each round: the outline's spacing in pixels; the share of the starts that enter; how many of
# those first try other parts; and the steps.
ROUNDS = ((5.0, 1.0, 0, 5), (3.0, 0.45, 3, 6), (2.0, 0.1, 0, 4))
FINALISTS = 3  # at least
TRIAL = 1  # step, for other parts
COLOURING = 30  # the weight of the colours that the roles leave unexplained
LAST = (1.2, 6)


class Comparison:
    """With all the pictures, at one spacing."""

    def __init__(self, model: Model, sightings: Sequence[Sighting], spacing: float) -> None:
        self.model, self.beliefs = model, Beliefs(model, [each.guess for each in sightings])
        self.outlines = [Outline(model, s.target, spacing, i) for i, s in enumerate(sightings)]
        self.observations: list[Beliefs | Outline] = [self.beliefs, *self.outlines]
        self.patchworks = {
            number: Patchwork(each.target, each.colours)
            for number, each in enumerate(sightings)
            if each.colours is not None
        }

    @one_thread()
    def solved(self, decoder: str, fit: Fit, steps: int) -> Estimate:
        return solve(
            self.model, decoder, fit.estimate(self.model, decoder), self.observations, steps
        )

    @one_thread()
    def improved(self, guide: Guide, fit: Fit, steps: int) -> Fit:
        estimate = self.solved("fa", fit, steps)
        own, (pose,) = Candidate.of(self.model, estimate), estimate.pose
        cost = guide.rarity(fit.arrangement) + self.beliefs.cost(estimate)
        cost += sum(each.cost(fit.arrangement, own, pose) for each in self.outlines)
        for number, patchwork in self.patchworks.items():
            points = camera.project(own.positions, pose[view_terms(number)])
            cost += COLOURING * patchwork.unexplained(own.layout, points)
        return Fit(fit.arrangement, estimate.latents[0], pose, cost)

    def framed(self, first: Start) -> Fit:
        size = self.model.decoder("fa").sizes.latents
        hessian, pulls = self.beliefs.latents(first.arrangement.style, size)
        latents, pose = np.linalg.solve(hessian + np.eye(size), pulls), np.zeros((1, warp.TERMS))
        estimate = start(self.model, "fa", [first.arrangement], latents[None], pose)
        points, middle = Candidate.of(self.model, estimate).positions, np.full(2, SIDE / 2)
        views = [camera.framing(points, angles, middle, FILLED * SIDE) for angles in first.angles]
        return Fit(first.arrangement, latents, np.concatenate([*pose, *views]), 0.0)

    def rearranged(self, guide: Guide, fit: Fit) -> Steps[Fit]:
        """Each is solved a little, since the latents so far have been fitted to the first."""

        @cache
        def tried(arrangement: Arrangement) -> Fit:
            return self.improved(guide, replace(fit, arrangement=arrangement), TRIAL)

        others = guide.alternatives(fit.arrangement)
        for number, other in enumerate(others):
            yield number / len(others)
            tried(other)
        return rearranged(self.model.description, tried(fit.arrangement), others, tried)


def search(guide: Guide, sightings: Sequence[Sighting]) -> Steps[list[Fit]]:
    """The finalists, the best first. No two have the same parts."""
    with one_thread():
        starts, fits = guide.starts(), list[Fit]()
    yield 0.0
    for number, (spacing, share, rearranging, steps) in enumerate(ROUNDS):
        comparison = Comparison(guide.model, sightings, spacing)
        count = max(math.ceil(share * len(starts)), FINALISTS)
        entrants, fits = fits[:count] if number else map(comparison.framed, starts), []
        for place, fit in enumerate(entrants):
            yield (done := (number + place / count) / len(ROUNDS))
            if place < rearranging:
                trials = comparison.rearranged(guide, comparison.improved(guide, fit, steps // 2))
                fit = yield from scaled(trials, done, 1 / count / len(ROUNDS))
            fits.append(comparison.improved(guide, fit, steps // (1 + (place < rearranging))))
        best: dict[tuple[str, ...], Fit] = {}
        for fit in sorted(fits, key=lambda each: each.cost):
            best.setdefault(fit.arrangement.parts, fit)
        fits = [*best.values()]
    return fits


def finished(model: Model, decoder: str, sightings: Sequence[Sighting], fit: Fit) -> Estimate:
    """The decoder that was asked for has the last word."""
    return Comparison(model, sightings, LAST[0]).solved(decoder, fit, LAST[1])
