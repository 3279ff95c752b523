"""Which meshes intersect, by Blender's own exact test."""

from itertools import combinations

import bpy  # noqa: F401, which provides mathutils
import numpy as np
from mathutils.bvhtree import BVHTree


def clashes(meshes):
    """The names of the pairs that do, among (name, points, faces)."""
    trees = [(name, BVHTree.FromPolygons(p.tolist(), faces)) for name, p, faces in meshes]
    return [(a, b) for (a, one), (b, other) in combinations(trees, 2) if one.overlap(other)]


def in_world(target):
    points = np.empty((len(target.data.vertices), 3), "f4")
    target.data.vertices.foreach_get("co", points.ravel())
    matrix = np.array(target.matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def clashes_among(objects):
    faces = {mesh: [f.vertices[:] for f in mesh.polygons] for mesh in {o.data for o in objects}}
    return clashes((each.name, in_world(each), faces[each.data]) for each in objects)
