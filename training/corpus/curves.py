"""Centre lines and profiles.

Most are linear in their control points. A joint placed at a fixed parameter of such a curve is a
linear constraint on the keypoints, which the models then keep exactly.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import BSpline, CubicSpline

from shapewright.arrays import Floats, length, unit

Scalars: TypeAlias = float | NDArray[Any]
Point: TypeAlias = Floats | Sequence[float]

X, Y, Z = np.eye(3)
MIRROR = np.array([-1.0, 1.0, 1.0])


def xyz(x: Scalars, y: Scalars, z: Scalars) -> Floats:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)


def steps(count: int, start: float = 0.0, stop: float = 1.0) -> Floats:
    """`count` even intervals, so `count + 1` values."""
    return start + (stop - start) * np.arange(count + 1) / count


def along(a: Point, b: Point, t: Scalars) -> Floats:
    return np.asarray(a) + np.asarray(t)[..., None] * (np.asarray(b) - a)


def line(a: Point, b: Point, count: int = 1) -> Floats:
    return along(a, b, steps(count))


@cache
def _spline_weights(count: int) -> CubicSpline:
    return CubicSpline(steps(count - 1), np.eye(count), bc_type="natural")


def spline(values: Sequence[Point] | Sequence[float] | Floats, t: Scalars) -> Floats:
    """The smooth curve through `values`, which lie evenly over 0 <= t <= 1."""
    return np.asarray(_spline_weights(len(values))(t) @ np.asarray(values))


def bspline(points: Sequence[Point] | Floats, t: Scalars) -> Floats:
    """A curve that follows the polygon without overshooting it, and shares its ends."""
    knots = np.pad(steps(len(points) - 3), 3, mode="edge")
    return np.asarray(BSpline(knots, np.asarray(points), 3)(t))


def bezier(points: Sequence[Point], t: Scalars) -> Floats:
    while len(points) > 1:
        points = [along(points[i], points[i + 1], t) for i in range(len(points) - 1)]
    return np.asarray(points[0])


def bent(
    corners: Sequence[Point] | Floats, reach: float | Sequence[float], count: int = 5
) -> Floats:
    """Straight runs between `corners`, joined by bends that begin `reach` before each."""
    points = np.array(corners, dtype=float)
    runs = np.diff(points, axis=0)
    path = [points[:1]]
    for i, wanted in enumerate(np.broadcast_to(reach, len(points) - 2)):
        before, after = (min(wanted, 0.48 * length(run)) * unit(run) for run in runs[i : i + 2])
        corner = points[i + 1]
        # 0.45 of the reach makes a right-angled bend a quarter circle.
        handles = [corner - before, corner - 0.45 * before, corner + 0.45 * after, corner + after]
        path.append(bezier(handles, steps(count)))
    return np.concatenate([*path, points[-1:]])


def mirrored(half: Floats) -> Floats:
    """The whole of a symmetric path, given its half from the centre plane outwards."""
    return np.concatenate([half[:0:-1] * MIRROR, half])


def ellipse(centre: Point, a: Floats, b: Floats, angle: Scalars) -> Floats:
    turn = np.asarray(angle)[..., None]
    return np.asarray(centre) + a * np.sin(turn) + b * np.cos(turn)


def horseshoe(u: Scalars, half_width: Scalars, rear: Scalars, front: Scalars) -> Floats:
    """A U in plan: u = 0 is at y = `rear`, and u = ±1 are its tips at y = `front`."""
    angle = np.clip(np.asarray(u) / 0.6, -1, 1) * np.pi / 2
    run = np.maximum(np.abs(u) - 0.6, 0) / 0.4
    return xyz(half_width * np.sin(angle), rear * np.cos(angle) + front * run, 0.0)


def smoothstep(t: Scalars) -> Floats:
    t = np.clip(t, 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


def circle(radius: float, z: float, count: int = 32) -> Floats:
    return ellipse(z * Z, radius * X, radius * Y, steps(count, 0, 2 * np.pi)[:-1])
