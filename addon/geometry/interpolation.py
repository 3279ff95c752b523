"""Carry what the model cannot explain from kept geometry into new geometry."""

import numpy as np

from ..arrays import Floats

MOST_ANCHORS, MOST_KNOTS = 400, 800


def squared_distances(a: Floats, b: Floats) -> Floats:
    """[..., N, 3] and [..., M, 3] to [..., N, M]."""
    squares = a @ (-2 * b).swapaxes(-1, -2)
    squares += np.einsum("...i,...i->...", a, a)[..., :, None]
    squares += np.einsum("...i,...i->...", b, b)[..., None, :]
    return squares


def gaussians(points: Floats, centres: Floats, width: float) -> Floats:
    """[N, M] each 1 at its centre, and 1/e at the `width` from it."""
    return np.exp(-squared_distances(points, centres) / width**2)


def extrapolate(anchors: Floats, offsets: Floats, points: Floats, reach: float) -> Floats:
    """Offsets for `points` that equal the anchors' own beside them, and fade over `reach`."""
    if not len(anchors):
        return np.zeros_like(points)
    stride = -(-len(anchors) // MOST_ANCHORS)
    squares = np.maximum(squared_distances(points.astype(float), anchors[::stride]), 1e-10)
    weights = 1 / (squares * squares)
    fade = np.exp(-squares.min(1, keepdims=True) / reach**2)
    return np.asarray(fade * (weights @ offsets[::stride]) / weights.sum(1, keepdims=True))


def interpolate(anchors: Floats, values: Floats, points: Floats, stiffness: float = 1e-9) -> Floats:
    """A polyharmonic spline through the anchors' values. It is exact where those are affine, so a
    member that is stretched stays straight between its vertices."""
    stride = -(-len(anchors) // MOST_KNOTS)
    middle, values = anchors.mean(0), values[::stride]
    knots = anchors[::stride] - middle

    def terms(at: Floats) -> Floats:
        distances = np.sqrt(np.maximum(squared_distances(at, knots), 0))
        return np.hstack([-distances, at, np.ones((len(at), 1))])

    system = np.zeros((len(knots) + 4,) * 2)
    system[:-4] = terms(knots)
    system[-4:, :-4] = system[:-4, -4:].T
    system += np.diag([stiffness] * len(knots) + [-1e-12] * 4)
    weights = np.linalg.solve(system, np.pad(values, ((0, 4), (0, 0))))
    batches = np.array_split(points - middle, len(points) // 2000 + 1)
    return np.concatenate([terms(batch) @ weights for batch in batches])
