"""A camera that looks at a shape, and how the picture moves with it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

# A view is: the heading from the front and the elevation, in radians; the reciprocal of the
# distance in metres; the roll; the log of the pixels in a metre; and where in the picture the aim
# falls. Its angles are the first four.
HEADING, ELEVATION, CLOSENESS, ROLL, ZOOM, X, Y = range(TERMS := 7)
FARTHEST = 0.02  # the least closeness
AIM = np.array([0, 0, 0.4], np.float32)


def axes(view: Floats) -> Floats:
    """As columns: to the right in the picture, down it, and towards the camera. A view that ends
    before the roll is level."""
    (cos, level), (sin, rise) = np.cos(view[:2]), np.sin(view[:2])
    rows = [[cos, sin * rise, sin * level], [sin, -cos * rise, -cos * level], [0, -level, rise]]
    cos, sin = np.cos(roll := view[ROLL : ROLL + 1].sum()), np.sin(roll)
    return (np.array(rows) @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]).astype(np.float32)


def _seen(points: Floats, view: Floats) -> tuple[Floats, Floats]:
    """The points in the camera's axes, and how much each is enlarged for being near."""
    seen = (points - AIM) @ axes(view)
    return seen, 1 / np.maximum(1 - float(view[CLOSENESS]) * seen[:, 2:], 0.2)


def project(points: Floats, view: Floats) -> Floats:
    """[N, 3] x and y in pixels, and a nearness that is linear in them across a face."""
    seen, nearer = _seen(points, view)
    seen *= float(np.exp(view[ZOOM])) * nearer
    return seen + np.array([view[X], view[Y], 0], np.float32)


def jacobians(points: Floats, directions: Floats, view: Floats) -> tuple[Floats, Floats]:
    """How far each point's image moves along its direction [N, 2], with the point [N, 3] and with
    the view [N, TERMS]."""
    seen, nearer = _seen(points, view)
    flat = directions * float(np.exp(view[ZOOM])) * nearer
    outwards = (flat * seen[:, :2]).sum(1)
    by_seen = np.column_stack([flat, outwards * nearer[:, 0] * view[CLOSENESS]])
    by_point = by_seen @ axes(view).T
    torques = np.cross(points - AIM, by_point)
    by_view = [
        -torques[:, 2],
        torques[:, 0] * np.cos(view[HEADING]) + torques[:, 1] * np.sin(view[HEADING]),
        outwards * nearer[:, 0] * seen[:, 2],
        flat[:, 1] * seen[:, 0] - flat[:, 0] * seen[:, 1],
        outwards,
        *directions.T,
    ]
    return by_point, np.stack(by_view, axis=1)


def framing(points: Floats, angles: Floats, middle: Floats, span: float) -> Floats:
    """The view with those angles, in which the points' bounding box has that middle and that longer
    side."""
    flat = project(points, np.append(angles, [0, 0, 0]))[:, :2].T.copy()
    low, high = flat.min(1), flat.max(1)
    zoom = span / (high - low).max()
    return np.array([*angles, np.log(zoom), *(middle - zoom * (low + high) / 2)])


def enlarged(view: Floats, scale: float, corner: Floats) -> Floats:
    """For its picture, scaled and then put with its top left at that corner."""
    return np.array([*view[:ZOOM], view[ZOOM] + np.log(scale), *(corner + scale * view[X:])])


@dataclass(frozen=True)
class Pinhole:
    """In the shape's frame, and in the pixels of its picture, from the top left."""

    matrix: Floats  # [4, 4] as Blender has it: the camera looks along its -Z, with its Y up
    focal_length: float
    principal_point: Floats
    size: tuple[int, int]  # the picture's width and height

    @staticmethod
    def of(view: Floats, size: tuple[int, int], scale: float = 1.0) -> Pinhole:
        """For a shape that has since been scaled by that much."""
        matrix, distance = np.eye(4), 1 / max(float(view[CLOSENESS]), FARTHEST)
        matrix[:3, :3] = axes(view) * [1, -1, 1]
        matrix[:3, 3] = scale * (AIM + distance * matrix[:3, 2])
        return Pinhole(matrix, float(np.exp(view[ZOOM])) * distance, view[X:].copy(), size)

    def project(self, points: Floats) -> Floats:
        """[N, 3] as `project` gives them."""
        seen = (points - self.matrix[:3, 3]) @ self.matrix[:3, :3]
        nearness = -1 / seen[:, 2:]
        flat = self.principal_point + self.focal_length * nearness * seen[:, :2] * [1, -1]
        return np.hstack([flat, nearness])
