"""Between Blender's axes (Z up, front -Y) and those of OBJ and glTF (Y up, front +Z)."""

import numpy as np

from ..arrays import Floats

# Row vectors with Y up, times this, have Z up.
Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_TO_Y_UP = Y_UP.T.astype(np.float32)


def y_up(points: Floats) -> Floats:
    return points @ _TO_Y_UP
