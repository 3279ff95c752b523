"""What is believed of a fit's latents, warp and cameras before its outline is compared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..inference import warp
from ..inference.solver import Estimate
from ..model.model import Model
from . import camera
from .answers import OUTLINE, PHOTO
from .outline import view_terms
from .readers import Guess

STIFFNESS = 2.0  # the precision of the warp's prior: a picture leaves one direction unseen
WALL = 1000  # and of a term that is past its limit
# The mean and the deviations of the camera's angles in pictures of furniture.
USUAL_VIEW = np.array([[0, 0.2, 0.3, 0], [0.8, 0.15, 0.15, 0.01]])
# The deviations about a reader's. A silhouette alone would trade the shape's lean for a roll.
READ_VIEW = {PHOTO: np.array([0.12, 0.05, 0.1, 0.02]), OUTLINE: np.array([0.04, 0.02, 0.04, 0.002])}
_LIMITS = {camera.ELEVATION: (-0.1, 1.2), camera.CLOSENESS: (camera.FARTHEST, 0.9)}


@dataclass(frozen=True)
class Beliefs:
    """An observation. There is a guess for each picture, or None."""

    model: Model
    guesses: Sequence[Guess | None]

    def _pose(self, pose: Floats) -> tuple[Floats, Floats, float]:
        """Each term's precision and its offset from its mean, and the cost of those headings."""
        precision, offsets, cost = np.zeros(len(pose)), pose.copy(), 0.0
        precision[: warp.TERMS] = STIFFNESS
        limits = {warp.TERMS - 1: (warp.THINNEST, np.inf)}
        for number, guess in enumerate(self.guesses):
            angles = slice(first := view_terms(number).start, first + camera.ZOOM)
            means, deviations = USUAL_VIEW[0], USUAL_VIEW[1]
            if guess:
                means, chance = max(guess.views, key=lambda v: np.cos(v[0][0] - pose[first]))
                deviations, cost = READ_VIEW[guess.reader], cost - np.log(chance)
            precision[angles], offsets[angles] = deviations**-2, pose[angles] - means
            offsets[first] = np.angle(np.exp(1j * offsets[first]))
            limits |= {first + term: span for term, span in _LIMITS.items()}
        for term, (low, high) in limits.items():
            if excess := pose[term] - min(max(pose[term], low), high):
                cost += precision[term] * (offsets[term] - excess) ** 2 / 2
                precision[term], offsets[term] = WALL, excess
        return precision, offsets, float(cost)

    def latents(self, style: str, size: int) -> tuple[Floats, Floats]:
        """The Hessian, and the gradient at 0, of what the readers know beyond the priors."""
        hessian, gradient = np.zeros((size, size)), np.zeros(size)
        for guess in filter(None, self.guesses):
            priors = self.model.priors
            assert priors
            centre = np.mean([*priors.means.values()], axis=0) / priors.deviations
            sureness = np.exp(-2 * guess.answers["deviations"]).clip(1)
            pulls = sureness * guess.answers["latents"] - centre
            pulls -= (sureness - 1) * priors.means[style] / priors.deviations
            root = priors.roots[style] / priors.deviations
            hessian += root * (sureness - 1) @ root.T
            gradient += root @ (pulls * (sureness > 1))
        return hessian, gradient

    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        (latents,), (precision, offsets, _) = estimate.latents, self._pose(estimate.pose[0])
        own, pulls = self.latents(estimate.arrangements[0].style, size := len(latents))
        hessian = np.diag(np.append(np.zeros(size), precision))
        hessian[:size, :size] = own
        return hessian[None], np.append(pulls - own @ latents, -precision * offsets)[None]

    def cost(self, estimate: Estimate) -> float:
        """With the style's own prior. What the readers say of the style is counted elsewhere."""
        (latents,), (precision, offsets, cost) = estimate.latents, self._pose(estimate.pose[0])
        hessian, pulls = self.latents(estimate.arrangements[0].style, len(latents))
        hessian += np.eye(len(latents))
        gaps = latents - np.linalg.solve(hessian, pulls)
        return float(cost + (gaps @ hessian @ gaps + precision @ offsets**2) / 2)
