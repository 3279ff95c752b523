"""Each part's template, and the principal components that make its keypoints a short code."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from shapewright.arrays import Floats, Ints, length
from shapewright.model.template import Part

from ..corpus.curves import MIRROR
from ..corpus.family import Built
from ..corpus.lattice import stored_points, surface_points
from .designs import BASES, generator
from .sources import Source
from .templates import BULGES, examples_of, template_of

USUAL_EXAMPLES = 12
BULGE_EXAMPLES, RIDGE = (100, 20), 0.5  # varied and usual ones; and in examples
MOST_RANK = 48
TOLERANCE = 0.0001  # metres: the root mean square distance that a code may leave unexplained
TOLERANCES = {"upholstery": 0.00035}  # by role; cushions are dense, and so take the most room
LEAST_DEVIATION = 1e-5  # metres, for the code of a part that never varies


@dataclass(frozen=True)
class Components:
    """x = mu + u W, with codes u of unit variance. Equation 3, with isotropic noise.

    x is the builder's own lattice, so a new template changes no code.
    """

    keypoints: Ints  # which of the part's `surface_points` x holds
    mu: Floats  # [D]
    W: Floats  # [R, D] in half precision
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


@dataclass(frozen=True)
class Basis(Components):
    """With the same map to the keypoints of the part's template, which a model exports."""

    part: Part
    part_mu: Floats  # [3 K]
    part_W: Floats  # [R, 3 K] in half precision


def _components(x: Floats) -> tuple[Floats, Floats]:
    """The mean of x [N, D], and its leading components, each as long as its deviation."""
    centred = x - x.mean(0)
    directions = np.linalg.eigh(centred @ centred.T)[1][:, : -MOST_RANK - 1 : -1]
    return x.mean(0), directions.T @ centred / np.sqrt(len(x))


def _fit_components(source: Source, examples: int, name: str) -> Components:
    """With the fewest components that meet the tolerance on a tenth of the examples kept aside."""
    counts = examples, USUAL_EXAMPLES
    varied, usual = examples_of(source.taught, name, counts, generator(BASES, name))
    keypoints = stored_points(usual[0])
    x = np.array([surface_points(each)[keypoints].ravel() for each in varied + usual])
    if not np.isfinite(x).all():
        raise ValueError(f"some designs of {name} have points that are not finite")

    aside = examples // 10
    mu, W = _components(x[aside:])
    W = W[length(W) > LEAST_DEVIATION * np.sqrt(len(keypoints))]
    explained = np.cumsum(((x[:aside] - mu) @ W.T / length(W)) ** 2, axis=1)
    left = (np.square(x[:aside] - mu).sum(1, keepdims=True) - explained).clip(0) / len(keypoints)
    if not len(W):
        W = np.full((1, len(mu)), LEAST_DEVIATION)
        return Components(keypoints, mu, W.astype(np.float16), np.zeros(aside))
    tolerance = TOLERANCES.get(usual[0].role, TOLERANCE)
    rank = min(1 + int((left.mean(0) > tolerance**2).sum()), len(W))
    mu, W = _components(x)
    return Components(keypoints, mu, W[:rank].astype(np.float16), np.sqrt(left[:, rank - 1]))


def _whole(rows: Floats, keypoints: Ints, surfaces: Floats) -> Floats:
    """Rows of `keypoints` [R, D] as all of the `surface_points`, of which [N, S, 3] are examples.
    The others are mirror images."""
    ours, theirs = (np.hstack([*each[-3:]]) for each in (surfaces, surfaces[:, keypoints] * MIRROR))
    points = rows.reshape(len(rows), -1, 3)
    whole = points[:, KDTree(theirs).query(ours)[1]] * MIRROR
    whole[:, keypoints] = points
    return np.asarray(whole)


def with_template(source: Source, name: str, coarse: Components) -> Basis:
    """A keypoint lies a little off its cell's chords. The chords are linear in the code, and that
    bulge is regressed on it."""
    template = template_of(source.catalogue, name)
    varied, usual = examples_of(source.taught, name, BULGE_EXAMPLES, generator(BULGES, name))
    surfaces = np.array([surface_points(each) for each in varied + usual])
    bulges = template.refined(surfaces) - template.refined(surfaces, curved=False)
    codes = np.array([[1, *coarse.code(each)] for each in varied + usual])
    ridge = np.diag([0] + [RIDGE] * len(coarse.W))
    fitted = np.linalg.solve(codes.T @ codes + ridge, codes.T @ bulges.reshape(len(codes), -1))
    whole = _whole(np.vstack([coarse.mu, coarse.W]), coarse.keypoints, surfaces)
    rows = template.refined(whole, curved=False).reshape(fitted.shape) + fitted
    own = coarse.keypoints, coarse.mu, coarse.W, coarse.residuals
    return Basis(*own, template.part, rows[0], rows[1:].astype(np.float16))


def fit_basis(source: Source, examples: int, name: str) -> Basis:
    return with_template(source, name, _fit_components(source, examples, name))
