"""Carry what the model cannot explain from kept geometry into new geometry."""

import numpy as np

from .arrays import Floats

MOST_ANCHORS = 400


def squared_distances(a: Floats, b: Floats) -> Floats:
    """[..., N, 3] and [..., M, 3] to [..., N, M]."""
    squares = a @ (-2 * b).swapaxes(-1, -2)
    squares += np.einsum("...i,...i->...", a, a)[..., :, None]
    squares += np.einsum("...i,...i->...", b, b)[..., None, :]
    return squares


def spread(anchors: Floats, offsets: Floats, points: Floats, reach: float) -> Floats:
    """Offsets for `points` that equal the anchors' own beside them, and fade over `reach`."""
    if not len(anchors):
        return np.zeros_like(points)
    stride = -(-len(anchors) // MOST_ANCHORS)
    squares = np.maximum(squared_distances(points.astype(float), anchors[::stride]), 1e-10)
    weights = 1 / (squares * squares)
    fade = np.exp(-squares.min(1, keepdims=True) / reach**2)
    return np.asarray(fade * (weights @ offsets[::stride]) / weights.sum(1, keepdims=True))
