"""A shape's silhouette, from the edges between faces that look at the camera and those that do
not. They are a small share of the mesh, so this is far quicker than filling every face."""

from __future__ import annotations

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..geometry.faces import real_corners
from ..runtime.keeping import kept
from ..shapes.layout import Layout


@kept()
def _faces_of_edges(layout: Layout) -> Ints:
    """[2, E] the face that runs along each edge, and the one that runs against it."""
    faces = np.full((2, len(layout.edges)), len(layout.quads))
    face, corner = np.nonzero(real_corners(layout.quads))
    edge = layout.quad_edges[face, corner]
    faces[(layout.edges[edge, 0] != layout.quads[face, corner]).astype(int), edge] = face
    return faces


def contours(layout: Layout, points: Floats, among: Flags | bool = True) -> tuple[Ints, Ints]:
    """For the vertices' positions [B, V, 2] in B pictures: each contour edge's picture, and its two
    vertices, numbered through all the pictures. The outside is on the edge's right.

    One picture may instead be taken as B, each with only some faces, which it is `among` [B, F].
    """
    x, y = (np.ascontiguousarray(points[..., i]).take(layout.quads.T, axis=1) for i in (0, 1))
    area = (x[:, 2] - x[:, 0]) * (y[:, 3] - y[:, 1]) - (y[:, 2] - y[:, 0]) * (x[:, 3] - x[:, 1])
    facing = np.pad((area < 0) & among, ((0, 0), (0, 1)))
    along, against = (facing.take(faces, axis=1) for faces in _faces_of_edges(layout))
    picture, edge = np.divmod(np.flatnonzero(along != against), len(layout.edges))
    ends = layout.edges[edge] + points.shape[1] * (picture[:, None] % len(points))
    return picture, np.where(along[picture, edge, None], ends, ends[:, ::-1])
