"""Observed keypoints, and the shape that they imply."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from ..arrays import Floats, Ints
from ..model.bases import EVERY_INDEX
from ..model.description import Arrangement
from ..model.model import Model
from .departures import HeavyTails
from .solver import Estimate, solve, start

# Neighbouring vertices have similar residuals, so a part counts as this many measurements.
MEASUREMENTS_A_PART = 60
LEAST_RESIDUAL = 0.0003  # metres
EXPLAINED = 0.0015  # metres; after a fit as close as this, no other is looked for
STEPS, LOOSE_STEPS, HALVINGS = 8, 3, 4

# For some parts by name: the template indices of some vertices, and their positions [N, 3].
Seen: TypeAlias = Mapping[str, tuple[Ints, Floats]]
# For some parts by name, [M, rank + 1]: times its code followed by 1, these give M residuals.
Rows: TypeAlias = Mapping[str, Floats]


def rows_of(model: Model, seen: Seen) -> Rows:
    rows = {}
    for name, (indices, positions) in seen.items():
        form = model.bases.form(model.parts[name], EVERY_INDEX)[indices].astype(float)
        form[..., -1] -= positions
        rows[name] = form.reshape(-1, form.shape[-1])
    return rows


class Keypoints:
    """Known positions of some vertices, for each of some parts of one style.

    A part's vertices are linear in its code, so they reduce once to a small quadratic in the code,
    and a solver step never touches a vertex. A part that the model explains badly, such as one
    that its owner has sculpted, counts for less.
    """

    def __init__(self, model: Model, style: str, rows: Rows, *, exact: bool = False) -> None:
        """`exact` positions are the decoder's own, so its noise does not loosen them."""
        self.looseness = 0.0 if exact else 1.0
        numbers = model.slots(style)
        self.slots = [numbers[name] for name in rows]
        self.rank = max(model.description.ranks[name] for name in rows)
        # The mean squared residual of a code u is [u, 1] M [u, 1].
        self.moments = np.zeros((len(rows), self.rank + 1, self.rank + 1))
        self.counts = np.array([min(len(own), MEASUREMENTS_A_PART) for own in rows.values()])
        for moments, own in zip(self.moments, rows.values(), strict=True):
            used = [*range(own.shape[1] - 1), self.rank]
            moments[np.ix_(used, used)] = own.T @ own / len(own)

    def _residuals(self, estimate: Estimate) -> tuple[Floats, Floats]:
        """Half the gradient of each part's mean squared residual, and that mean."""
        codes = estimate.decoded.codes[:, self.slots, : self.rank]
        extended = np.concatenate([codes, np.ones_like(codes[..., :1])], axis=-1).astype(float)
        half_gradient = (self.moments @ extended[..., None])[..., 0]
        return half_gradient, LEAST_RESIDUAL**2 + np.abs((half_gradient * extended).sum(-1))

    def misfit(self, estimate: Estimate) -> float:
        return float((self.counts * np.log(self._residuals(estimate)[1])).sum())

    def residual(self, estimate: Estimate) -> float:
        """The root mean square, over parts."""
        return float(self._residuals(estimate)[1].mean() ** 0.5)

    def _marginal(self, estimate: Estimate) -> tuple[Floats, Floats, Floats]:
        """Hessian and gradient in each part's mean code, with the part's own noise summed out,
        and that noise's variance."""
        variances = self.looseness * estimate.decoded.variances[:, self.slots, : self.rank]
        half_gradient, squares = self._residuals(estimate)
        weight = self.counts / squares
        terms = np.concatenate(
            [
                weight[..., None, None] * self.moments[:, :-1, :-1],
                -(weight[..., None] * half_gradient)[..., :-1, None],
            ],
            axis=-1,
        )
        blurred = np.linalg.solve(
            np.eye(self.rank) + terms[..., :-1] * variances[..., None, :], terms
        )
        return blurred[..., :-1], blurred[..., -1], variances

    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        hessian, gradient, _ = self._marginal(estimate)
        jacobian = estimate.decoded.jacobian[:, self.slots, : self.rank].astype(float)
        transposed = jacobian.swapaxes(-1, -2)
        return (transposed @ hessian @ jacobian).sum(1), (transposed @ gradient[..., None]).sum(1)[
            ..., 0
        ]

    def refined_codes(self, estimate: Estimate) -> Floats:
        """[B, S, R] the codes' posterior means, which fit seen parts closer than z alone does."""
        _, gradient, variances = self._marginal(estimate)
        codes = estimate.decoded.codes.copy()
        codes[:, self.slots, : self.rank] += variances * gradient
        return codes


def _no_worse(
    model: Model, decoder: str, keypoints: Keypoints, before: Estimate, after: Estimate
) -> Estimate:
    """Shortens a step until it fits better. With no prior to hold it, a whole step may land so far
    from any shape that the decoder's slope no longer leads back."""
    bar = keypoints.misfit(before)
    for halvings in range(HALVINGS + 1):
        if halvings:
            after = start(model, decoder, before.arrangements, (before.latents + after.latents) / 2)
        if keypoints.misfit(after) <= bar:
            return after
    return before


def _loosely(
    model: Model,
    decoder: str,
    estimate: Estimate,
    keypoints: Keypoints,
    steps: int,
    centre: Floats | float,
) -> Estimate:
    """Some steps with next to no prior, before it settles."""
    loose = HeavyTails(model, centre, loose=True)
    for _ in range(steps if model.priors else 0):
        proposed = solve(model, decoder, estimate, [keypoints, loose], 1, centre)
        estimate = _no_worse(model, decoder, keypoints, estimate, proposed)
    return settled(model, decoder, estimate, keypoints, STEPS, centre)


def explain(
    model: Model, decoder: str, arrangement: Arrangement, seen: Seen, centre: Floats | float = 0.0
) -> tuple[Estimate, Keypoints]:
    """The most probable latents of the shape that `seen` is part of."""
    keypoints = Keypoints(model, arrangement.style, rows_of(model, seen))
    typical = start(model, decoder, [arrangement])
    found = _loosely(model, decoder, typical, keypoints, LOOSE_STEPS, centre)
    if model.priors and decoder == "vae" and keypoints.residual(found) > EXPLAINED:
        # It may have stepped into the wrong valley, so a second search starts within the prior.
        near = settled(model, decoder, typical, keypoints, STEPS, centre)
        other = _loosely(model, decoder, near, keypoints, 2 * LOOSE_STEPS, centre)
        if keypoints.residual(other) < keypoints.residual(found) / 2:
            found = other
    return found, keypoints


def settled(
    model: Model,
    decoder: str,
    estimate: Estimate,
    keypoints: Keypoints,
    steps: int,
    centre: Floats | float = 0.0,
) -> Estimate:
    """From an estimate that is near already. A kit's shape need not lie within its style."""
    tails = [HeavyTails(model, centre)] if model.priors else []
    return solve(model, decoder, estimate, [keypoints, *tails], steps, centre)
