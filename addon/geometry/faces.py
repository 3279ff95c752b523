"""Edges, normals and triangles of faces that are arrays of vertex indices."""

import numpy as np

from ..arrays import Flags, Floats, Ints


def sides(faces: Ints) -> Ints:
    """The directed edges [F * n, 2] of faces [F, n], one for each corner."""
    return np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1).reshape(-1, 2)


def area_normals(positions: Floats, faces: Ints) -> Floats:
    """For each triangle or quad, its normal scaled by its area."""
    a, b, c, d = (positions.take(faces[:, i], axis=0) for i in (0, 1, 2, -1))
    return np.cross(c - a, d - b) / 2


def real_corners(quads: Ints) -> Flags:
    """A triangle is kept as a quad with one corner twice. Of those two, the second is real."""
    return np.asarray(quads != quads[:, [1, 2, 3, 0]])


def halves(quads: Ints) -> Ints:
    """Two triangles for each quad, even for one that is a triangle."""
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def triangulate(quads: Ints) -> Ints:
    triangles = halves(quads)
    flat = triangles[:, 1] == triangles[:, 2]
    return triangles[~flat] if flat.any() else triangles
