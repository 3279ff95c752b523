"""The one solver: which latents explain these observations, under the prior?

Each feature only builds observations. The unknowns of a candidate are its latents z, followed by
any pose parameters that its observations use.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np

from ..arrays import Floats
from ..model.decoder import Decoded, Decoder
from ..model.description import Arrangement, Dimension
from ..model.model import Model
from ..runtime.keeping import kept

# What has been measured on a candidate, by dimension and level of detail: values and gradients [L].
Readings: TypeAlias = dict[tuple[Dimension, str], tuple[float, Floats]]
SETTLED = 1e-2  # a step in which no unknown changes by this much is the last
STOPS = np.linspace(0, 1, 9)[:, None]  # on the way to some latents, at which a shape is tried


@dataclass(frozen=True)
class Estimate:
    """B candidates, solved as one batch. Only dimensions can be observed across styles."""

    arrangements: Sequence[Arrangement]
    latents: Floats  # [B, L]
    pose: Floats  # [B, P]
    decoder: Decoder
    readings: Sequence[Readings]

    @cached_property
    def decoded(self) -> Decoded:
        return self.decoder.decode(self.arrangements, self.latents, jacobian=True)

    def only(self, rows: Sequence[int]) -> Estimate:
        arrangements, readings = (
            [self.arrangements[row] for row in rows],
            [self.readings[row] for row in rows],
        )
        own = [*rows]
        return Estimate(arrangements, self.latents[own], self.pose[own], self.decoder, readings)

    def having(self, rows: Sequence[int], others: Estimate) -> Estimate:
        """With the `others` in place of those rows."""
        latents, pose, readings = (
            self.latents.astype(float),
            self.pose.astype(float),
            [*self.readings],
        )
        latents[[*rows]], pose[[*rows]] = others.latents, others.pose
        for row, own in zip(rows, others.readings, strict=True):
            readings[row] = own
        return Estimate(self.arrangements, latents, pose, self.decoder, readings)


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
    pose = latents[:, :0] if pose is None else pose
    return Estimate(arrangements, latents, pose, model.decoder(decoder), [{} for _ in arrangements])


@kept(256)
def typical_estimate(model: Model, style: str) -> Estimate:
    """For all the slots of the style, as `model.presets` numbers them."""
    return start(model.presets, "fa", [model.description.styles[style].usual])


def newton_step(
    estimate: Estimate, observations: Sequence[Observation], centre: Floats | float
) -> Floats:
    """[B, L + P] one step of Gauss-Newton, under the prior z ~ N(`centre`, I)."""
    # The pose has no prior: its 1 only damps a step that the observations leave open.
    gradient = np.concatenate([centre - estimate.latents, 0 * estimate.pose], axis=1)
    hessian = np.eye(gradient.shape[1])
    for observation in observations:
        own_hessian, own_gradient = observation.linearise(estimate)
        if short := gradient.shape[1] - own_gradient.shape[-1]:  # it says nothing of the pose
            own_hessian = np.pad(own_hessian, ((0, 0), (0, short), (0, short)))
            own_gradient = np.pad(own_gradient, ((0, 0), (0, short)))
        hessian, gradient = hessian + own_hessian, gradient + own_gradient
    return np.linalg.solve(hessian, gradient[..., None])[..., 0]


def short_of_wreck(estimate: Estimate, latents: Floats, most: float = 1.0) -> Floats:
    """Those latents [B, L]; but where their wildness is over the `most`, the last on the way to
    them at which it is not. A candidate may stay as wild as it is."""
    wildness, latents = estimate.decoder.wildness, latents.copy()
    for row in np.flatnonzero(~(wildness(estimate.arrangements, latents) <= most)).tolist():
        alike, near, far = [estimate.arrangements[row]], estimate.latents[row], latents[row]
        bar = np.fmax(most, wildness(alike, near[None])[0])
        for _ in range(4):
            stops = near + STOPS * (far - near)
            if (is_tame := wildness(alike * len(stops), stops) <= bar).all():
                near = far
                break
            near, far = stops[max(is_tame.argmin(), 1) - 1 :][:2]
        latents[row] = near
    return latents


def solve(
    model: Model,
    decoder: str,
    estimate: Estimate,
    observations: Sequence[Observation],
    steps: int,
    centre: Floats | float = 0.0,
) -> Estimate:
    """Gauss-Newton towards the most probable unknowns, under the prior z ~ N(`centre`, I).

    With a shape's own latents as the centre, this finds the least change that meets the
    observations. With a random centre, it draws from the posterior.
    """
    size = estimate.latents.shape[1]
    for _ in range(steps):
        step = newton_step(estimate, observations, centre)
        latents = short_of_wreck(estimate, estimate.latents + step[:, :size])
        pose = estimate.pose + step[:, size:]
        estimate = start(model, decoder, estimate.arrangements, latents, pose)
        if np.abs(step).max() < SETTLED:
            break
    return estimate
