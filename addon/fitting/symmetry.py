"""Find the plane in which a stranger's mesh is, or was, its own mirror image."""

import numpy as np

from ..arrays import Floats, length
from .clouds import nearest
from .scan import Cloud, Plane, Scan
from .surface import from_model, turn

TRUST = 0.35  # metres from the fitted plane at which a perfect match loses to none at all


def _mismatch(cloud: Cloud, plane: Plane, spacing: float) -> float:
    """From 0 to 1: how badly what lies ahead of the plane reflects onto what lies behind it."""
    height = plane.height(cloud.points)
    ahead = np.flatnonzero(height > 0)
    behind = np.flatnonzero((height < spacing) & (height > -height.max() - spacing))
    if not len(ahead) or not len(behind):
        return 0.0
    mirrored = plane.mirror(cloud.points[ahead[:: len(ahead) // 400 + 1]])
    match = behind[nearest(mirrored, cloud.points[behind])[0]]
    gaps = mirrored - cloud.points[match]
    through = np.abs((gaps * cloud.normals[match]).sum(1))
    return float(np.minimum((through + np.maximum(length(gaps) - spacing, 0)) / 0.01, 1).mean())


def symmetry_plane(scan: Scan, pose: Floats, spacing: float) -> Plane:
    """The fitted shape's centre plane, shifted to where the mesh best matches its reflection."""
    normal, cut = turn(pose[0])[:, 0], scan.cut
    if cut and abs(cut.normal @ normal) < 0.98:
        return Plane(normal, float(from_model(np.zeros(3), pose) @ normal))
    normal = cut.normal if cut else normal
    fitted = best = float(from_model(np.zeros(3), pose) @ normal)
    if cut and fitted > cut.offset + 0.03:  # the middle itself is gone
        return Plane(normal, fitted)

    def cost(offset: float) -> float:
        mismatch = _mismatch(scan.cloud(spacing), Plane(normal, offset), spacing)
        return mismatch + ((offset - fitted) / TRUST) ** 2

    for step, count in ((0.004, 9), (0.001, 3), (0.00025, 3)):
        offsets = best + step * np.arange(-count, count + 1)
        best = min(np.minimum(offsets, cut.offset if cut else np.inf).tolist(), key=cost)
    return Plane(normal, best)
