"""The transform that has been applied to a sampled shape, read from its vertices' tags."""

import numpy as np

from ..arrays import Floats, Ints, length
from ..errors import ShapewrightError

_IDENTITY = np.eye(4, 3)


def _affine(rest: Floats, now: Floats) -> Floats:
    """The map that most of these vertices have undergone."""
    weights: Floats = np.ones(len(rest))
    for _ in range(8):
        before, after = (np.average(points, axis=0, weights=weights) for points in (rest, now))
        weighted = (rest - before) * (weights / weights.sum())[:, None]
        moments, cross = weighted.T @ (rest - before), weighted.T @ (now - after)
        # Flat remains leave one direction open; the nearest rotation and scale fill it.
        left, values, right = np.linalg.svd(cross)
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        similar = left @ right * ((values.sum() + 1e-12) / (moments.trace() + 1e-12))
        linear = np.linalg.solve(moments + 1e-8 * np.eye(3), cross + 1e-8 * similar)
        residual = length((rest - before) @ linear + after - now)
        weights = 1 / (residual**2 + np.median(residual) ** 2 + 1e-14)
    return np.vstack([linear, after - before @ linear])


def _one_of_each(groups: Ints, ranks: Floats) -> Ints:
    """For each group, the vertex that ranks lowest."""
    order = np.argsort(ranks, kind="stable")
    return order[np.unique(groups[order], return_index=True)[1]]


def applied_frame(rest: Floats, now: Floats) -> Floats:
    """[4, 3] from `rest` to `now`, for row vectors. After mirroring, two vertices share a `rest`,
    and only those of one side can be believed."""
    if np.mean((rest == now).all(1)) > 0.25:
        return _IDENTITY
    _, oldest, groups = np.unique(rest @ [1, np.e, np.pi], return_index=True, return_inverse=True)
    subsets: list[Ints] = [oldest]
    if (apart := now - now[oldest[groups]]).any():
        along = now @ np.linalg.eigh(apart.T @ apart)[1][:, -1]
        subsets += [_one_of_each(groups, along), _one_of_each(groups, -along)]
    fitted = (_affine(rest[subset], now[subset]) for subset in subsets)
    frames = [_IDENTITY, *sorted(fitted, key=lambda frame: np.linalg.det(frame[:3]) < 0)]
    errors = [np.quantile(length(rest @ f[:3] + f[3] - now), 0.25) for f in frames]
    # The plainest that is about as good as any. Bevelling or smoothing is no transform.
    enough = 3 * min(errors) + 1e-6 * np.abs(now).max()
    frame = next(frame for frame, error in zip(frames, errors, strict=True) if error <= enough)
    if np.linalg.cond(frame[:3]) > 1e3:
        raise ShapewrightError("The mesh has been squashed flat, so its shape cannot be read.")
    return frame
