"""Backs on a spine, as desk chairs have them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shapewright.arrays import Floats

from ...corpus import padding
from ...corpus.curves import Scalars, X, Y, Z, bent, line, steps, xyz
from ...corpus.members import Member, loop, rod, sawn, slab
from ...corpus.tufting import Tufting
from ..shaping import least, most, power, within
from .options import SHOP, SPINED
from .seat import Seat


def _thickness(seat: Seat) -> float:
    return 0.024 if seat.has(back="mesh") else within(0.75 * seat.d.back_thickness, 0.03, 0.115)


def _corners(seat: Seat) -> float:
    return power(seat.d.back_roundness, 12, 2.6)


def _surface(seat: Seat, u: Scalars, v: Scalars) -> Floats:
    d, t = seat.d, (np.asarray(v) + 1) / 2
    lumbar = d.lumbar * np.sin(2 * np.pi * t) * (1 - 0.5 * t)
    y = (
        seat.half_depth
        + 0.012
        + d.lean * t
        - lumbar
        - (0.012 + d.bow) * np.square(u) * (1 - 0.4 * t)
    )
    width = seat.half_width * (d.waist + (d.shoulder - 0.06 - d.waist) * t**2)
    gap = within(d.back_gap, -0.1, 0.45) * seat.back_height
    if not seat.has(seat="desk", back="pad"):
        gap = most(gap, 0.035 + 0.6 * d.cushion * seat.has(cushion="pad"))
    return xyz(u * width, y, seat.height + gap + (most(seat.back_height, 0.3) - gap) * t)


@SHOP.part("back.desk_{tufts}", "upholstery", back="pad")
def pad(seat: Seat) -> Iterator[Member]:
    thickness = _thickness(seat)
    depth = least(0.024, 0.3 * thickness, 0.003)
    return replace(
        padding.pad(lambda u, v: _surface(seat, u, v), thickness, _corners(seat)),
        shoulder=(0.16, 0.3),
        tufting={
            "buttons": Tufting("buttons", 2, 3, depth),
            "diamond": Tufting("diamond", 5, 5, depth),
            "channel": Tufting("channel", 0, 4, 0.7 * depth),
        }.get(seat.options["tufting"]),
    ).members()


@SHOP.part("back.mesh", "mesh", back="mesh")
def mesh(seat: Seat) -> Iterator[Member]:
    yield slab(
        lambda u, v: _surface(seat, u, v), 0.005, 0.002, corners=_corners(seat), cells=(10, 12)
    )


@SHOP.part("back_frame.mesh", "frame", back="mesh")
def mesh_frame(seat: Seat) -> Iterator[Member]:
    """A rim that the mesh is stretched in, and a bar across the small of the back."""
    angle, p = steps(48, 0, 2 * np.pi)[:-1], _corners(seat)
    u, v = np.sin(angle), np.cos(angle)
    scale = (np.abs(u) ** p + np.abs(v) ** p) ** (-1 / p)
    yield loop(_surface(seat, u * scale, v * scale), 0.0135, Y)
    u = steps(10, -1, 1)
    path = _surface(seat, u * (1 - 0.3**p) ** (1 / p), -0.3) + np.outer(0.03 * np.sqrt(1 - u**4), Y)
    yield sawn(path, 0.045 - 0.027 * u**2, 0.012, Z, ease=0.004)


@SHOP.part("spine", "frame", back=SPINED)
def spine(seat: Seat) -> Iterator[Member]:
    """It runs behind the back's lower edge, then leans into it."""
    mesh, low = seat.has(back="mesh"), _surface(seat, 0.0, -1.0)
    heel = most(low[1] + _thickness(seat) / 2, seat.half_depth + 0.012) + 0.024
    start = seat.half_depth - seat.leg / 2 - 0.016 if seat.framed else 0.05
    first, last = (seat.below(0.0, y) - 0.004 * Z for y in (start, seat.half_depth))
    end = _surface(seat, 0.0, -0.3) + 0.03 * Y if mesh else _surface(seat, 0.0, -0.2)
    hip = xyz(0.0, heel, _surface(seat, 0.0, -0.75)[2])
    yield sawn(
        bent([first, xyz(0.0, heel, last[2]), hip, end], 0.04, 4),
        0.06,
        0.016 - 0.006 * mesh * steps(11) ** 4,
        ease=0.004,
    )


def _headrest_centre(seat: Seat) -> Floats:
    return _surface(seat, 0.0, 1.0) + 0.095 * Z


@SHOP.part("headrest", "upholstery", headrest="pad")
def headrest(seat: Seat) -> Iterator[Member]:
    centre = _headrest_centre(seat)
    cushion = padding.pad(lambda u, v: centre + xyz(0.145 * u, -0.022 * u**2, 0.068 * v), 0.052, 4)
    return replace(cushion, shoulder=(0.24, 0.3), cells=(10, 8)).members()


@SHOP.part("headrest_stems", "hardware", headrest="pad")
def headrest_stems(seat: Seat) -> Iterator[Member]:
    u, p = 0.2, _corners(seat)
    foot = _surface(seat, u, (1 - u**p) ** (1 / p) if seat.has(back="mesh") else 0.86)
    yield rod(line(foot, _headrest_centre(seat) + foot[0] * X), 0.006, sides=8)
