"""The few image operations that finding an object needs, since SciPy is too large to bundle."""

from typing import TypeVar

import numpy as np

from ..arrays import Flags, Floats, Ints, components

Pixels = TypeVar("Pixels", Floats, Flags)


def regions(mask: Flags) -> Ints:
    """A number from 1 for each connected piece, diagonals included, and 0 elsewhere."""
    begins = mask & ~np.pad(mask, ((0, 0), (1, 0)))[:, :-1]
    runs = np.pad(np.cumsum(begins).reshape(mask.shape) * mask, ((0, 0), (1, 1)))
    above, pairs = runs[:-1, 1:-1], []
    for shift in range(3):
        below = runs[1:, shift : shift + mask.shape[1]]
        touching = (above > 0) & (below > 0)
        pairs.append(np.stack([above[touching], below[touching]], axis=1))
    return components(np.concatenate(pairs), int(runs.max()) + 1)[runs[:, 1:-1]]


def dilated(values: Pixels, reach: int) -> Pixels:
    """The greatest value within that many pixels, across and down."""
    for _ in range(2):
        padded = np.pad(values, ((reach, reach), (0, 0)), mode="edge")
        values = np.max([padded[i : i + len(values)] for i in range(2 * reach + 1)], axis=0).T
    return np.asarray(values)


def margin(shape: tuple[int, ...]) -> Flags:
    border, width = np.ones(shape, bool), max(1, min(shape) // 100)
    border[width:-width, width:-width] = False
    return border


def blurred(values: Floats | Flags, reach: int) -> Floats:
    """The mean within that many pixels, across and down."""
    means, width = values.astype(np.float32), 2 * reach + 1
    for _ in range(2):
        sums = np.pad(means, ((reach + 1, reach), (0, 0)), mode="edge").cumsum(0)
        means = ((sums[width:] - sums[:-width]) / width).T
    return means
