"""Labelled masks as pictures."""

import numpy as np

from ..arrays import Floats

# Okabe and Ito's, which people with any kind of colour vision can tell apart.
_NAMES = ("0072b2", "e69f00", "009e73", "cc79a7", "56b4e9", "d55e00", "f0e442", "333333")
PALETTE = np.array([list(bytes.fromhex(name)) for name in _NAMES]) / 255
MOST_PARTS = len(PALETTE)


def coloured(parts: Floats) -> Floats:
    """From the parts' probabilities [P, H, W] to sRGB [H, W, 3], on white."""
    return np.asarray(1 + np.tensordot(parts, PALETTE[: len(parts)] - 1, (0, 0))).clip(0, 1)
