"""What robust iterated closest points (ICP) needs, for a surface in 3D or an outline in 2D.

Points are paired both ways. Each pair costs the Geman-McClure loss of its residual, which levels
off, so that a pair that is far apart stops pulling.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, sum_by


def both_ways(ours_nearest: Ints, theirs_nearest: Ints) -> tuple[Ints, Ints]:
    """Each pair's point of the model's and of the target's, given the nearest of ours to each of
    theirs and the reverse. The target's points come first."""
    return (
        np.concatenate([ours_nearest, np.arange(len(theirs_nearest))]),
        np.concatenate([np.arange(len(ours_nearest)), theirs_nearest]),
    )


def squared_residuals(across: Floats, excess: Floats, sliding: float, scale: float) -> Floats:
    """In units of `scale`, from each pair's distance `across` the surface. The `excess` of its
    squared distance over what sampling explains has the weight `sliding`."""
    return np.asarray((across**2 + sliding * np.maximum(excess, 0)) / scale**2)


def loss(squared: Floats) -> Floats:
    return np.asarray(squared / (1 + squared))


@dataclass(frozen=True)
class Pairs:
    """K pairs, each with a gap of D components."""

    ours: Ints  # [K] the model's point
    gaps: Floats  # [K, D] from it to the target's
    squared: Floats  # [K] the squared residual, in units of the scale
    weights: Floats  # [K]
    scales: Floats | float  # the residual at which a pair costs half its weight

    def cost(self) -> float:
        return float(self.weights @ loss(self.squared))

    def linearise(self, jacobian: Floats) -> tuple[Floats, Floats]:
        """The Hessian and gradient of one step of reweighted least squares. `jacobian`
        [M, D, unknowns] is of the model's points."""
        count, _, unknowns = jacobian.shape
        weights = 2 * self.weights / (self.scales * (1 + self.squared)) ** 2
        totals = np.bincount(self.ours, weights, count)
        rows = jacobian * np.sqrt(totals, dtype=jacobian.dtype)[:, None, None]
        rows = rows.reshape(-1, unknowns)
        pulls = sum_by(self.ours, self.gaps * weights[:, None], count).astype(jacobian.dtype)
        return rows.T @ rows, pulls.ravel() @ jacobian.reshape(-1, unknowns)
