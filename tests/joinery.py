"""Independent checks of how solids meet."""

import numpy as np

from shapewright.arrays import runs
from shapewright.geometry.faces import area_normals, triangulate
from shapewright_training.experiments.soundness import faults, pieces, solid

__all__ = ["faults", "inside", "pieces", "solid", "uv_overlap", "uv_scales"]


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
    triangles = size * uv_quads[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 2).astype(float)
    low = np.floor(triangles.min(1)).astype(int)
    widths, heights = (np.ceil(triangles.max(1)).astype(int) - low).T
    owners, numbers = runs(0, widths * heights)
    texels = low[owners] + np.stack(np.divmod(numbers, heights[owners]), axis=1)
    x, y = (triangles[owners] - texels[:, None] - [0.4991, 0.4997]).T
    turns = np.sign(x * np.roll(y, 1, axis=0) - y * np.roll(x, 1, axis=0))
    count = np.unique(texels[np.abs(turns.sum(0)) == 3] @ [1, 1 << 20], return_counts=True)[1]
    return (count > 1).mean()


def uv_scales(positions, quads, uv_quads, groups):
    """For each group of faces, the UV units that a metre of its surface takes."""
    flat = np.pad(uv_quads.reshape(-1, 2), ((0, 0), (0, 1)))
    both = area_normals(flat, np.arange(len(flat)).reshape(-1, 4)), area_normals(positions, quads)
    ours, true = (np.bincount(groups, np.linalg.norm(each, axis=1)) for each in both)
    return np.sqrt(ours[true > 0] / true[true > 0])
