"""Faces of any size as quads, of which some stand for triangles."""

import numpy as np

from shapewright.arrays import Floats, Ints, runs, sum_by, unit
from shapewright.geometry.polygons import Polygons
from shapewright.runtime.library import manifold


def _ears(mesh: Polygons, face: int, normal: Floats) -> Ints:
    """[T, 4] the corners of triangles that cover a concave face."""
    first, last = mesh.face_starts[face : face + 2]
    across = unit(np.cross(normal, np.eye(3)[np.abs(normal).argmin()]))
    flat = mesh.positions[mesh.corners[first:last]] @ np.array([across, np.cross(normal, across)]).T
    return first + np.asarray(manifold().triangulate([flat.astype(float)]))[:, [0, 1, 2, 2]]


def quad_corners(mesh: Polygons) -> tuple[Ints, Ints]:
    """[Q, 4] corners of the mesh, and the face of each row. A convex face becomes a fan."""
    face, step = runs(0, (mesh.face_sizes - 1) // 2)
    around = np.minimum(2 * step[:, None] + [0, 1, 2, 3], mesh.face_sizes[face, None] - 1)
    corners = mesh.face_starts[face, None] + around * [0, 1, 1, 1]
    if mesh.face_sizes.max(initial=0) <= 4 or not np.isfinite(mesh.positions).all():
        return corners, face
    a, b = mesh.positions[mesh.sides.T]
    normals = unit(sum_by(mesh.corner_faces, np.cross(a, b), len(mesh.face_sizes)))
    along = unit(b - a)
    bends = (np.cross(along, along[mesh.following]) * normals[mesh.corner_faces]).sum(1)
    is_concave = (np.minimum.reduceat(bends, mesh.face_starts[:-1]) < -0.01) & (mesh.face_sizes > 4)
    concave, kept = np.flatnonzero(is_concave), ~is_concave[face]
    ears = [_ears(mesh, each, normals[each]) for each in concave.tolist()]
    faces = np.concatenate([face[kept], concave.repeat(np.array([*map(len, ears)], int))])
    return np.concatenate([corners[kept], *ears]), faces
