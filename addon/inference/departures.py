"""Shapes of a kit that lie outside their style's prior, because they were stretched or blended."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, length
from ..model.assortment import Span
from ..model.description import Arrangement
from ..model.model import Model
from ..model.priors import Priors
from ..runtime.keeping import kept
from .solver import Estimate

REACH = 3.0  # deviations from typical within which a shape still holds together
RADIUS = 1.5  # and the same for the root mean square of its latents
LOOSEST = 1e-3  # the precision of a prior that says next to nothing


class _Stretches(NamedTuple):
    by_name: dict[str, Floats]
    directions: Floats  # [K, L] of length 1
    inverse: Floats  # [K, L] from latents to their amount of each direction


@kept()
def _in_style(priors: Priors, style: str, spans: tuple[Span, ...]) -> _Stretches:
    each = {span.dimension: priors.stretch(style, span) for span in spans}
    directions = np.reshape([s / length(s) for s in each.values()], (-1, priors.size))
    return _Stretches(each, directions, np.linalg.pinv(directions.T) if each else directions)


def _stretches(model: Model, arrangement: Arrangement) -> _Stretches:
    if not (model.priors and (assortment := model.description.assortment)):
        none = np.zeros((0, model.decoder("fa").sizes.latents))
        return _Stretches({}, none, none)
    return _in_style(model.priors, arrangement.style, (*assortment.spans_of(arrangement).values(),))


def stretches(model: Model, arrangement: Arrangement) -> Mapping[str, Floats]:
    """For each dimension that can be stretched, the change in the latents for a metre more."""
    return _stretches(model, arrangement).by_name


@dataclass(frozen=True)
class Departure:
    """One shape's latents [L], as some stretches and the rest."""

    names: list[str]  # of the K dimensions
    directions: Floats  # [K, L] of length 1
    amounts: Floats  # [K] in deviations
    rest: Floats  # [L]

    @staticmethod
    def of(model: Model, arrangement: Arrangement, latents: Floats) -> Departure:
        each, directions, inverse = _stretches(model, arrangement)
        amounts = inverse @ latents
        return Departure(list(each), directions, amounts, latents - amounts @ directions)

    @property
    def stretched(self) -> list[str]:
        """The dimensions that are beyond the prior's reach."""
        return [
            n for n, amount in zip(self.names, self.amounts, strict=True) if abs(amount) > REACH
        ]

    @property
    def usualness(self) -> float:
        """1 if the rest is within the prior, and else the factor that would bring it there."""
        return RADIUS / max(float(self.rest @ self.rest / len(self.rest)) ** 0.5, RADIUS)


def origin(model: Model, arrangement: Arrangement, latents: Floats) -> Floats:
    """Where the prior's mean would have to be, for these latents [L] to be an ordinary draw."""
    if not model.priors:
        return np.zeros_like(latents)
    own = Departure.of(model, arrangement, latents)
    beyond = own.amounts * (np.abs(own.amounts) > REACH)
    return beyond @ own.directions + (1 - own.usualness) * own.rest


class HeavyTails:
    """Takes from the solver's Gaussian prior what would pull a shape back into its style.

    Each step reweights the prior as Student's t does: along each stretch, and for all the rest
    together. A search that starts at the style's mean has to begin `loose`, or it would take
    the shape for one that its owner has sculpted.
    """

    def __init__(self, model: Model, centre: Floats | float = 0.0, *, loose: bool = False) -> None:
        self.model, self.centre, self.loose = model, centre, loose

    def _slack(self, arrangement: Arrangement, offsets: Floats) -> Floats:
        """[L, L] the identity, less the prior's precision."""
        own = Departure.of(self.model, arrangement, offsets)
        overall = LOOSEST if self.loose else own.usualness**2
        along = LOOSEST**2 if self.loose else (REACH / np.maximum(abs(own.amounts), REACH)) ** 2
        identity = np.eye(len(offsets))
        covariance = identity / overall + own.directions.T * (1 / along - 1) @ own.directions
        return identity - np.linalg.inv(covariance)

    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        offsets = estimate.latents - self.centre
        slack = np.array([*map(self._slack, estimate.arrangements, offsets)])
        return -slack, (slack @ offsets[..., None])[..., 0]
