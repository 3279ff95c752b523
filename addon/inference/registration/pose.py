"""Between a scan's frame and the model's."""

import numpy as np

from ...arrays import Floats

RIGID = 4  # a pose is a turn about the vertical, a shift along x, y and z, and then any warp


def turn(heading: float) -> Floats:
    """For row vectors."""
    cos, sin = np.cos(heading), np.sin(heading)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def to_model(points: Floats, pose: Floats) -> Floats:
    return np.asarray(points @ turn(pose[0]) + pose[1:RIGID])


def from_model(points: Floats, pose: Floats) -> Floats:
    return np.asarray((points - pose[1:RIGID]) @ turn(pose[0]).T)
