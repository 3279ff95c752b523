"""Occluders, which users paint over in magenta."""

import numpy as np

from ..arrays import Flags, Floats
from .filters import dilated, margin, regions

PAINT = (1.0, 0.0, 1.0)


def painted(pixels: Floats) -> Flags:
    """With the soft fringe that a brush leaves. Magenta that is the ground, or is all that there
    is on it, hides nothing."""
    red, green, blue, alpha = np.moveaxis(pixels, -1, 0)
    tinge = (np.minimum(red, blue) - green) * (alpha > 0.1)
    if not (full := tinge > 0.85).any() or full[margin(full.shape)].mean() > 0.5:
        return np.zeros_like(full)
    pieces = regions(tinge > 0.03)
    hidden = dilated(np.isin(pieces, np.unique(pieces[full])), 1)
    rest = pixels[~hidden]
    return hidden & bool(len(rest) and np.ptp(rest, axis=0).max() > 0.2)
