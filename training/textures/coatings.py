"""Made surfaces: paint on wood, moulded plastic, and brushed metal."""

import numpy as np

from shapewright.arrays import Floats

from .canvas import Canvas, ramp
from .layers import ColourLayer, NormalLayer, RoughnessLayer, maps, mottled


def _paint(canvas: Canvas) -> Floats:
    return np.exp(0.014 * canvas.noise(0.8, 30) + 0.012 * canvas.clouds(14, 3))


def _brush_marks(canvas: Canvas) -> Floats:
    """With the wood's pores showing through."""
    pores = ramp(canvas.noise(0.2, 2.5) + 0.7 * canvas.noise(1, 40), 1.3, 3)
    return 0.007 * canvas.noise(0.35, 14) + 0.016 * canvas.noise(1.6, 30) - 0.025 * pores


def _scratches(canvas: Canvas) -> Floats:
    return 0.8 * canvas.noise(0.06, 9) + 0.5 * canvas.noise(0.3, 30)


_STIPPLE = NormalLayer("plastic", lambda canvas: 0.007 * canvas.noise(0.16), (17, 17), (96, 96), 8)
_BRUSHED = (40, 125), (256, 48)

PAINT = maps(
    ColourLayer("paint", _paint, (250, 500), (256, 128), 5, (0.9, 0.9, 0.9)),
    NormalLayer("paint", _brush_marks, (93, 210), (320, 192), 6),
    mottled("paint", 0.46, 0.025, 310),
)
PLASTIC = maps(None, _STIPPLE, mottled("plastic", 0.38, 0.02, 370))
RUBBER = maps(None, _STIPPLE)
BRUSHED = maps(
    ColourLayer("brushed", lambda c: np.exp(0.04 * _scratches(c)), *_BRUSHED, 8, (0.88,) * 3),
    NormalLayer("brushed", lambda canvas: 0.006 * _scratches(canvas), *_BRUSHED, 10),
    RoughnessLayer("brushed", lambda canvas: 0.33 + 0.04 * _scratches(canvas), *_BRUSHED, 10),
)
