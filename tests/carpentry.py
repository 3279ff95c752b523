"""A chair of plain boxes, which owes nothing to the corpus."""

import numpy as np
import trimesh
from scipy.spatial import KDTree

BOXES = {
    "seat": ((0.44, 0.42, 0.03), (0, 0, 0.44)),
    "front_left": ((0.04, 0.04, 0.43), (-0.19, -0.18, 0.215)),
    "front_right": ((0.04, 0.04, 0.43), (0.19, -0.18, 0.215)),
    "rear_left": ((0.04, 0.04, 0.92), (-0.19, 0.18, 0.46)),
    "rear_right": ((0.04, 0.04, 0.92), (0.19, 0.18, 0.46)),
    "top_rail": ((0.36, 0.02, 0.08), (0, 0.18, 0.87)),
    "low_rail": ((0.36, 0.02, 0.04), (0, 0.18, 0.58)),
    **{f"slat_{x}": ((0.045, 0.01, 0.26), (x, 0.18, 0.72)) for x in (-0.09, 0, 0.09)},
    **{f"apron_{y}": ((0.36, 0.02, 0.05), (0, y, 0.402)) for y in (-0.18, 0.18)},
    **{f"rail_{x}": ((0.02, 0.34, 0.05), (x, 0, 0.402)) for x in (-0.19, 0.19)},
}


def box_chair(without=()):
    """Z up, front -Y."""
    boxes = [
        trimesh.creation.box(size, trimesh.transformations.translation_matrix(place))
        for name, (size, place) in BOXES.items()
        if name not in without
    ]
    return trimesh.util.concatenate(boxes)


def cut(mesh, origin, keep):
    sliced = trimesh.intersections.slice_faces_plane(
        mesh.vertices, mesh.faces, np.array(keep), np.array(origin)
    )
    return trimesh.Trimesh(*sliced[:2])


def coverage(mesh, by, within=0.025):
    """The share of `mesh` that lies near `by`."""
    points, others = (trimesh.sample.sample_surface(m, 30_000, seed=0)[0] for m in (mesh, by))
    return np.mean(KDTree(others).query(points)[0] < within)
