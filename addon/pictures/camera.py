"""A level camera that looks at a shape, and how the picture moves with it."""

import numpy as np

from ..arrays import Floats

# A view is: the heading from the front and the elevation, in radians; the reciprocal of the
# distance in metres; the log of the pixels in a metre; and where in the picture the aim falls.
HEADING, ELEVATION, CLOSENESS, ZOOM, X, Y = range(TERMS := 6)
AIM = np.array([0, 0, 0.4], np.float32)


def axes(view: Floats) -> Floats:
    """As columns: to the right in the picture, down it, and towards the camera."""
    (cos, level), (sin, rise) = np.cos(view[:2]), np.sin(view[:2])
    rows = [[cos, sin * rise, sin * level], [sin, -cos * rise, -cos * level], [0, -level, rise]]
    return np.array(rows, np.float32)


def _seen(points: Floats, view: Floats) -> tuple[Floats, Floats]:
    """The points in the camera's axes, and how much each is enlarged for being near."""
    seen = (points - AIM) @ axes(view)
    return seen, 1 / np.maximum(1 - float(view[CLOSENESS]) * seen[:, 2:], 0.2)


def project(points: Floats, view: Floats) -> Floats:
    """[N, 3] x and y in pixels, and a nearness that is linear in them across a face."""
    seen, enlarged = _seen(points, view)
    seen *= float(np.exp(view[ZOOM])) * enlarged
    return seen + np.array([view[X], view[Y], 0], np.float32)


def jacobians(points: Floats, directions: Floats, view: Floats) -> tuple[Floats, Floats]:
    """How far each point's image moves along its direction [N, 2], with the point [N, 3] and with
    the view [N, TERMS]."""
    seen, enlarged = _seen(points, view)
    flat = directions * float(np.exp(view[ZOOM])) * enlarged
    outwards = (flat * seen[:, :2]).sum(1)
    by_seen = np.column_stack([flat, outwards * enlarged[:, 0] * view[CLOSENESS]])
    by_point, offsets = by_seen @ axes(view).T, points - AIM
    by_view = [
        by_point[:, 0] * offsets[:, 1] - by_point[:, 1] * offsets[:, 0],
        by_seen[:, 1] * seen[:, 2] - by_seen[:, 2] * seen[:, 1],
        outwards * enlarged[:, 0] * seen[:, 2],
        outwards,
        *directions.T,
    ]
    return by_point, np.stack(by_view, axis=1)


def framing(points: Floats, angles: Floats, middle: Floats, span: float) -> Floats:
    """The view with that heading, elevation and closeness, in which the points' bounding box has
    that middle and that longer side."""
    flat = project(points, np.append(angles, [0, 0, 0]))[:, :2].T.copy()
    low, high = flat.min(1), flat.max(1)
    zoom = span / (high - low).max()
    return np.array([*angles, np.log(zoom), *(middle - zoom * (low + high) / 2)])
