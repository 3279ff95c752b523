"""Independent checks of how solids meet."""

import numpy as np
from matplotlib.path import Path as Outline
from scipy.spatial import ConvexHull

from shapewright.arrays import components
from shapewright.geometry.faces import sides, triangulate
from shapewright.runtime.library import manifold

manifold3d = manifold()


def pieces(quads, count):
    """The faces of each connected piece."""
    label = components(sides(quads), count)[quads[:, 0]]
    return [quads[label == piece] for piece in np.unique(label)]


def inside(points, positions, quads):
    """Whether each point is within the closed mesh, by its winding number."""
    corners = positions[triangulate(quads)]
    near = ((points >= corners.min((0, 1))) & (points <= corners.max((0, 1)))).all(1)
    a, b, c = (corners[None, :, i] - points[near, None] for i in range(3))
    la, lb, lc = (np.linalg.norm(v, axis=-1) for v in (a, b, c))
    below = la * lb * lc + (a * b).sum(-1) * lc + (b * c).sum(-1) * la + (c * a).sum(-1) * lb
    near[near] = np.arctan2((a * np.cross(b, c)).sum(-1), below).sum(1) > np.pi
    return near


def solid(positions, quads):
    used, local = np.unique(triangulate(quads), return_inverse=True)
    mesh = manifold3d.Mesh(positions[used].astype("f4"), local.reshape(-1, 3).astype("u4"))
    return manifold3d.Manifold(mesh)


def faults(positions, quads):
    """What keeps a shape from being closed, in one piece, and steady on the floor."""
    parts = pieces(quads, len(positions))
    solids = [solid(positions, faces) for faces in parts]
    volumes = np.array([each.volume() for each in solids])
    if (volumes <= 0).any():
        return ["open or inside out"]
    boxes = np.array([each.bounding_box() for each in solids])
    near = (boxes[:, None, :3] < boxes[None, :, 3:] + 0.001).all(-1)
    pairs = np.argwhere(np.triu(near & near.T, 1))
    touching = pairs[[solids[a].min_gap(solids[b], 0.002) <= 0.001 for a, b in pairs]]
    centre = np.average([positions[faces].mean((0, 1)) for faces in parts], 0, volumes)
    footprint = ConvexHull(positions[positions[:, 2] < 0.02, :2]).equations
    checks = {
        "in pieces": components(touching, len(parts)).any(),
        "off the floor": abs(positions[:, 2].min()) > 0.002,
        "tipping": (footprint[:, :2] @ centre[:2] + footprint[:, 2]).max() > -0.03,
    }
    return [name for name, failed in checks.items() if failed]


def uv_overlap(uv_quads, size=1024):
    """The share of covered texels that more than one quad [F, 4, 2] covers."""
    count = np.zeros((2 * size, size), int)
    for corners in uv_quads * size:
        low, high = np.floor(corners.min(0)).astype(int), np.ceil(corners.max(0)).astype(int)
        v, u = np.mgrid[low[1] : high[1], low[0] : high[0]]
        centres = np.stack([u.ravel(), v.ravel()], axis=1) + 0.4999
        count[v, u] += Outline(corners).contains_points(centres).reshape(u.shape)
    return (count > 1).sum() / (count > 0).sum()
