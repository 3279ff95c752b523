"""Full-grain leather: pebbles, the creases that use leaves, and dye that has taken unevenly."""

import numpy as np

from shapewright.arrays import Floats

from .canvas import Canvas, ramp, tones
from .layers import ColourLayer, NormalLayer, RoughnessLayer, maps


def _relief(canvas: Canvas) -> Floats:
    pebbles = ramp(canvas.cells(1.9), -0.1, 0.5) * (1 + 0.25 * canvas.noise(14))
    creases = 0.14 * canvas.creases(0.6, 2.4, 13, 4) + 0.26 * canvas.blurred(
        canvas.creases(1.8, 7, 40), 0.7
    )
    return 0.125 * pebbles - creases + 0.34 * canvas.folds(7, 28) + 0.05 * canvas.noise(3)


def _dye(canvas: Canvas) -> Floats:
    """Where it is folded, the wax moves aside and the hide shows paler."""
    worn = canvas.creases(1.0, 6, 22, 4) + 0.5 * canvas.blurred(canvas.creases(4, 18, 50), 2)
    blotches = 0.1 * canvas.clouds(42, 6, 0.8) + 0.05 * canvas.noise(0.6)
    return tones((blotches - 0.24 * worn, (0.9, 1.03, 1.1)))


def _gloss(canvas: Canvas) -> Floats:
    """Use polishes the tops of the pebbles, and leaves the furrows dull."""
    pebbles = ramp(canvas.cells(1.9), 0, 0.35)
    return np.asarray(0.47 - 0.17 * (pebbles - pebbles.mean()) + 0.015 * canvas.noise(2.5))


LEATHER = maps(
    ColourLayer("leather", _dye, (1000, 1000), (512, 512), 10, (0.62, 0.62, 0.62)),
    NormalLayer("leather", _relief, (370, 370), (768, 768), 24),
    RoughnessLayer("leather", _gloss, (83, 83), (208, 208), 18),
)
