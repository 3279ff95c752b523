"""Settle a mask's doubtful pixels by the colours that this photo's object and ground have."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from .filters import blurred

LEVELS = 32  # of each channel
NEAR = 12  # pixels; the ground within about this of the object is what may show through its gaps
UNMET = 1e-4  # the density of a colour that a histogram has not met
SUREST = 20  # the greatest odds that a colour gives
DOUBT = 0.02  # the least that the reader has, which no colour alone overturns


def _density(cells: Ints, weights: Floats) -> Floats:
    """Of each pixel's colour, among the pixels with those weights."""
    counts = np.bincount(cells.ravel(), weights.ravel(), LEVELS**3).reshape((LEVELS,) * 3)
    for _ in range(3):
        padded = np.pad(counts, ((1, 1), (0, 0), (0, 0)), mode="edge")
        counts = np.moveaxis(padded[:-2] + 4 * counts + padded[2:], 0, 2)
    return np.asarray(counts.ravel()[cells] / (counts.sum() + 1e-9) + UNMET)


def matted(cover: Floats, colours: Floats, inside: Floats) -> Floats:
    """`cover` [H, W] and sRGB [H, W, 3], of which only what is `inside` is the photo's."""
    cells = (colours * LEVELS).astype(int).clip(0, LEVELS - 1) @ LEVELS ** np.arange(3)
    ground = (1 - cover) ** 4 * inside * blurred(cover, NEAR).clip(0)
    odds = (_density(cells, cover**4) / _density(cells, ground)).clip(1 / SUREST, SUREST)
    odds *= (cover + DOUBT) / (1 - cover + DOUBT)
    return ((1 + 2 * DOUBT) * odds / (1 + odds) - DOUBT).clip(0, 1).astype(np.float32)
