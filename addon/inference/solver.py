"""The one solver: which latents explain these observations, under the prior?

Each feature only builds observations. The unknowns of a candidate are its latents z, followed by
any pose parameters that its observations use.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np

from ..arrays import Floats, length
from ..model.decoder import Decoded
from ..model.description import Arrangement
from ..model.model import Model


@dataclass(frozen=True)
class Estimate:
    """B candidates of one style, solved as one batch."""

    arrangements: Sequence[Arrangement]
    latents: Floats  # [B, L]
    pose: Floats  # [B, P]
    decoded: Decoded


class Observation(Protocol):
    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        """The Gauss-Newton Hessian [B, L + P, L + P] and the gradient [B, L + P] of the
        observation's log likelihood."""


def start(
    model: Model,
    decoder: str,
    arrangements: Sequence[Arrangement],
    latents: Floats | None = None,
    pose: Floats | None = None,
) -> Estimate:
    """Candidates at the given unknowns; by default, each arrangement's typical shape."""
    if latents is None:
        latents = np.zeros((len(arrangements), model.decoder(decoder).sizes.latents))
    decoded = model.decoder(decoder).decode(arrangements, latents, jacobian=True)
    return Estimate(arrangements, latents, latents[:, :0] if pose is None else pose, decoded)


@lru_cache(maxsize=256)
def typical_estimate(model: Model, style: str) -> Estimate:
    """For all the slots of the style, as `model.presets` numbers them."""
    return start(model.presets, "fa", [model.description.styles[style].usual])


def solve(
    model: Model,
    decoder: str,
    estimate: Estimate,
    observations: Sequence[Observation],
    steps: int,
    centre: Floats | float = 0.0,
    within: tuple[Floats, float] | None = None,
) -> Estimate:
    """Gauss-Newton towards the most probable unknowns, under the prior z ~ N(`centre`, I).

    With a shape's own latents as the centre, this finds the least change that meets the
    observations. With a random centre, it draws from the posterior. The latents stay `within` a
    ball, given by its middle and radius.
    """
    size = estimate.latents.shape[1]
    for _ in range(steps):
        # The pose has no prior: its 1 only damps a step that the observations leave open.
        gradient = np.concatenate([centre - estimate.latents, 0 * estimate.pose], axis=1)
        hessian = np.eye(gradient.shape[1])
        for observation in observations:
            own_hessian, own_gradient = observation.linearise(estimate)
            if short := gradient.shape[1] - own_gradient.shape[-1]:  # it says nothing of the pose
                own_hessian = np.pad(own_hessian, ((0, 0), (0, short), (0, short)))
                own_gradient = np.pad(own_gradient, ((0, 0), (0, short)))
            hessian, gradient = hessian + own_hessian, gradient + own_gradient
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        latents, pose = estimate.latents + step[:, :size], estimate.pose + step[:, size:]
        if within:
            middle, radius = within
            distance = length(latents - middle)[:, None]
            latents = middle + (latents - middle) * (radius / np.maximum(distance, radius))
        estimate = start(model, decoder, estimate.arrangements, latents, pose)
        if np.abs(step).max() < 1e-2:
            break
    return estimate
