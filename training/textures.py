"""Grey tiles that give the finishes a surface: wood grain along v, and a plain weave."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from shapewright.arrays import Floats

SIZE = 512


def _noise(seed: int, along: float, across: float) -> Floats:
    """Noise of deviation 1 that tiles."""
    white = np.random.default_rng(seed).standard_normal((SIZE, SIZE))
    smooth = gaussian_filter(white, (along, across), mode="wrap")
    return np.asarray(smooth / smooth.std())


def _grain() -> Floats:
    rings = (30 * np.arange(SIZE) / SIZE + 0.8 * _noise(0, 110, 22)) % 1
    late_wood = rings**3 * np.minimum(1, 8 * (1 - rings))
    return 0.945 - 0.085 * late_wood + 0.018 * _noise(1, 14, 0.6) + 0.014 * _noise(2, 120, 9)


def _weave() -> Floats:
    return 0.93 + 0.022 * (_noise(3, 2.5, 0.4) + _noise(4, 0.4, 2.5))


def texture(name: str) -> Image.Image:
    values = {"grain": _grain, "weave": _weave}[name]()
    # Sixty-four greys are all that the eye needs here, and the tile is copied into every GLB.
    return Image.fromarray((values.clip(0, 1) * 63.75).astype(np.uint8) * 4 + 3)
