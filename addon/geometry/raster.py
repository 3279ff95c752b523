"""Faces to pixels. Points are (x, y) in pixels, and pixel (row, column) has its middle at
(column + 0.5, row + 0.5)."""

import numpy as np

from ..arrays import Floats, Ints, runs
from .faces import sides


def view_from(turn: float, tilt: float) -> Floats:
    """For a viewer so many degrees round and up. Its columns are right, up and towards them."""
    turn, tilt = np.radians([turn, tilt])
    right = np.array([np.cos(turn), np.sin(turn), 0])
    towards = np.array([np.sin(turn), -np.cos(turn), np.tan(tilt)]) * np.cos(tilt)
    return np.column_stack([right, np.cross(towards, right), towards])


def _next_middle(positions: Floats, limit: int) -> Ints:
    return np.ceil(positions - 0.5).clip(0, limit).astype(np.int32)


def _crossings(points: Floats, edges: Ints, rows: int) -> tuple[Ints, Ints, Floats]:
    """Wherever an edge passes the middle of a row: the edge, the row, and the point there."""
    start, end = _next_middle(points[:, 1], rows)[edges.T]
    edge, row = runs(np.minimum(start, end), np.abs(end - start))
    a, b = (points.take(edges[edge, i], axis=0) for i in (0, 1))
    return edge, row, a + (b - a) * ((row + 0.5 - a[:, 1]) / (b[:, 1] - a[:, 1]))[:, None]


def windings(points: Floats, edges: Ints, layers: Ints, count: int, shape: tuple[int, ...]) -> Ints:
    """[count, rows, columns] how often each layer's closed loops of edges wind round each pixel.

    For the contour of the faces that look at the camera, that is how many of them cover the pixel.
    """
    rows, columns = shape
    edge, row, at = _crossings(points, edges, rows)
    rising = np.sign(points[edges[:, 1], 1] - points[edges[:, 0], 1]).astype(np.int8)
    steps = np.zeros((count, rows, columns + 1), np.int8)
    cell = (layers[edge] * rows + row) * (columns + 1) + _next_middle(at[:, 0], columns)
    np.add.at(steps.ravel(), cell, rising[edge])
    return steps.cumsum(2, dtype=np.int8)[..., :-1]


def _pixels(
    points: Floats, triangles: Ints, shape: tuple[int, ...]
) -> tuple[tuple[Ints, Ints, Floats, Floats], Ints, Ints]:
    """Each span of a triangle along a row: the triangle, the row, and the points at its two ends.
    Then for each pixel of those, its span and its column."""
    rows, columns = shape
    edge, row, at = _crossings(points, sides(triangles), rows)
    # A triangle's edges pass each of its rows twice.
    first, second = np.argsort(edge // 3 * rows + row, kind="stable").reshape(-1, 2).T
    start, end = _next_middle(at[first, 0], columns), _next_middle(at[second, 0], columns)
    span, column = runs(np.minimum(start, end), np.abs(end - start))
    return (edge[first] // 3, row[first], at[first], at[second]), span, column


def covering_faces(points: Floats, triangles: Ints, shape: tuple[int, ...]) -> Ints:
    """The triangle at each pixel, or -1, for triangles that do not overlap."""
    (face, row, _, _), span, column = _pixels(points, triangles, shape)
    faces = np.full(shape[0] * shape[1], -1, np.int32)
    faces[(row * shape[1]).take(span) + column] = face.take(span)
    return faces.reshape(shape)


def nearest_faces(points: Floats, triangles: Ints, shape: tuple[int, ...]) -> tuple[Ints, Floats]:
    """The triangle that shows at each pixel, or -1, and the point that shows there.

    `points` [V, 3 or more] are x, y, nearness to the camera, and anything else to interpolate.
    """
    rows, columns = shape
    (face, row, one, other), span, column = _pixels(points, triangles, shape)
    a, b = one.take(span, axis=0), other.take(span, axis=0)
    found = a + (b - a) * ((column + 0.5 - a[:, 0]) / (b[:, 0] - a[:, 0]))[:, None]
    pixel, nearest = row[span] * columns + column, np.full(rows * columns, -np.inf)
    np.maximum.at(nearest, pixel, np.ascontiguousarray(found[:, 2], float))
    shown = np.flatnonzero(found[:, 2] == nearest[pixel])
    faces, values = np.full(rows * columns, -1), np.zeros((rows * columns, points.shape[1]))
    faces[pixel[shown]], values[pixel[shown]] = face[span[shown]], found[shown]
    return faces.reshape(shape), values.reshape(rows, columns, -1)
