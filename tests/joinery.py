"""Independent checks of how solids meet."""

import numpy as np
from matplotlib.path import Path as Outline

from shapewright.geometry.faces import triangulate
from shapewright_training.experiments.soundness import faults, pieces, solid

__all__ = ["faults", "inside", "pieces", "solid", "uv_overlap"]


def inside(points, positions, quads):
    """Whether each point is within the closed mesh, by its winding number."""
    corners = positions[triangulate(quads)]
    near = ((points >= corners.min((0, 1))) & (points <= corners.max((0, 1)))).all(1)
    a, b, c = (corners[None, :, i] - points[near, None] for i in range(3))
    la, lb, lc = (np.linalg.norm(v, axis=-1) for v in (a, b, c))
    below = la * lb * lc + (a * b).sum(-1) * lc + (b * c).sum(-1) * la + (c * a).sum(-1) * lb
    near[near] = np.arctan2((a * np.cross(b, c)).sum(-1), below).sum(1) > np.pi
    return near


def uv_overlap(uv_quads, size=1024):
    """The share of covered texels that more than one quad [F, 4, 2] covers."""
    count = np.zeros((2 * size, size), int)
    for corners in uv_quads * size:
        low, high = np.floor(corners.min(0)).astype(int), np.ceil(corners.max(0)).astype(int)
        v, u = np.mgrid[low[1] : high[1], low[0] : high[0]]
        centres = np.stack([u.ravel(), v.ravel()], axis=1) + 0.4999
        count[v, u] += Outline(corners).contains_points(centres).reshape(u.shape)
    return (count > 1).sum() / (count > 0).sum()
