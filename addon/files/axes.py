"""Between Blender's axes (Z up, front -Y) and those of OBJ and glTF (Y up, front +Z)."""

import numpy as np

from ..arrays import Floats

_TO_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32)


def y_up(points: Floats) -> Floats:
    return points @ _TO_Y_UP
