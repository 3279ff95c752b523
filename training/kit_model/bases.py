"""Each part's template, and the principal components that make its keypoints a short code."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from shapewright.arrays import Floats, Ints, length
from shapewright.model.template import Part

from ..corpus.family import Built
from ..corpus.lattice import make_part, surface_points
from .designs import BASES, generator, usual, wishes_for
from .sources import Source

TEMPLATE_EXAMPLES = 12
MOST_RANK = 48
TOLERANCE = 0.0001  # metres: the root mean square distance that a code may leave unexplained
LEAST_DEVIATION = 1e-5  # metres, for the code of a part that never varies


@dataclass(frozen=True)
class Basis:
    """x = mu + u W, with codes u of unit variance. Equation 3, with isotropic noise."""

    part: Part
    keypoints: Ints  # which of the part's `surface_points` they are
    mu: Floats  # [D]
    W: Floats  # [R, D] in half precision, as exported
    residuals: Floats  # [N] the root mean square distance left, on examples that W has not seen

    @cached_property
    def deviations(self) -> Floats:
        """[R] the root mean square distance by which a unit of each code moves the keypoints."""
        return np.sqrt(3 * np.square(self.W, dtype=float).mean(1))

    @cached_property
    def _inverse(self) -> Floats:
        W = self.W.astype(float)
        return np.linalg.solve(W @ W.T, W)

    def code(self, built: Built) -> Floats:
        return self._inverse @ (surface_points(built)[self.keypoints].ravel() - self.mu)


def _components(x: Floats) -> tuple[Floats, Floats]:
    """The mean of x [N, D], and its leading components, each as long as its deviation."""
    centred = x - x.mean(0)
    directions = np.linalg.eigh(centred @ centred.T)[1][:, : -MOST_RANK - 1 : -1]
    return x.mean(0), directions.T @ centred / np.sqrt(len(x))


def fit_basis(source: Source, examples: int, name: str) -> Basis:
    """With the fewest components that meet the tolerance on a tenth of the examples kept aside."""
    catalogue, random = source.taught, generator(BASES, name)
    wishes = partial(wishes_for, catalogue.kit, name, random)
    designs = [catalogue.varied(random, wishes()) for _ in range(examples)]
    designs += [usual(catalogue, wishes(), random) for _ in range(TEMPLATE_EXAMPLES)]
    built = [catalogue.build(each.measurements, each.options, [name])[name] for each in designs]
    part, keypoints = make_part(built[examples:])
    x = np.array([surface_points(each)[keypoints].ravel() for each in built])
    if not np.isfinite(x).all():
        raise ValueError(f"some designs of {name} have points that are not finite")

    aside = examples // 10
    mu, W = _components(x[aside:])
    W = W[length(W) > LEAST_DEVIATION * np.sqrt(len(keypoints))]
    explained = np.cumsum(((x[:aside] - mu) @ W.T / length(W)) ** 2, axis=1)
    left = (np.square(x[:aside] - mu).sum(1, keepdims=True) - explained).clip(0) / len(keypoints)
    if not len(W):
        W = np.full((1, len(mu)), LEAST_DEVIATION)
        return Basis(part, keypoints, mu, W.astype(np.float16), np.zeros(aside))
    rank = min(1 + int((left.mean(0) > TOLERANCE**2).sum()), len(W))
    mu, W = _components(x)
    return Basis(part, keypoints, mu, W[:rank].astype(np.float16), np.sqrt(left[:, rank - 1]))
