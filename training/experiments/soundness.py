"""Whether a shape is closed, in one piece, and steady on the floor."""

from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from shapewright.arrays import Floats, Ints, components
from shapewright.geometry.faces import sides, triangulate
from shapewright.runtime.library import manifold

JOINT_GAP, FOOT_GAP = 0.001, 0.002  # metres
FOOT_HEIGHT, TIP_MARGIN = 0.02, 0.03  # metres


def pieces(quads: Ints, count: int) -> list[Ints]:
    """The faces of each connected piece."""
    label = components(sides(quads), count)[quads[:, 0]]
    return [quads[label == piece] for piece in np.unique(label)]


def solid(positions: Floats, quads: Ints) -> Any:
    used, local = np.unique(triangulate(quads), return_inverse=True)
    mesh = manifold().Mesh(positions[used].astype("f4"), local.reshape(-1, 3).astype("u4"))
    return manifold().Manifold(mesh)


def faults(positions: Floats, quads: Ints) -> list[str]:
    parts = pieces(quads, len(positions))
    solids = [solid(positions, faces) for faces in parts]
    volumes = np.array([each.volume() for each in solids])
    if (volumes <= 0).any():
        return ["open or inside out"]
    boxes = np.array([each.bounding_box() for each in solids])
    near = (boxes[:, None, :3] < boxes[None, :, 3:] + JOINT_GAP).all(-1)
    pairs = np.argwhere(np.triu(near & near.T, 1))
    touching = pairs[[solids[a].min_gap(solids[b], 2 * JOINT_GAP) <= JOINT_GAP for a, b in pairs]]
    centre = np.average([positions[faces].mean((0, 1)) for faces in parts], 0, volumes)
    feet = positions[positions[:, 2] < FOOT_HEIGHT, :2]
    footprint = ConvexHull(feet, qhull_options="QJ").equations if len(feet) > 2 else np.ones((1, 3))
    checks = {
        "in pieces": components(touching, len(parts)).any(),
        "off the floor": abs(positions[:, 2].min()) > FOOT_GAP,
        "tipping": (footprint[:, :2] @ centre[:2] + footprint[:, 2]).max() > -TIP_MARGIN,
    }
    return [name for name, failed in checks.items() if failed]
