"""Upholstered arms, and the nails that trim them and the seat's rail."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats, unit

from ...corpus.curves import X, Y, along, steps, xyz
from ...corpus.members import Member
from ...corpus.padding import Cushion, gathers, piping, rim, studs
from ..shaping import evenly, least, where
from .options import SHOP, SOFT_ARMS
from .seat import Seat
from .seats import body_cushion
from .upholstery import Back

NAIL = 0.0062
# Stations along a rolled arm from its front, as metres plus shares of its length.
_STATIONS = np.array(
    [[0, 0.008, 0.03, 0.08, 0, 0, 0, -0.012, 0], [0, 0, 0, 0, 0.35, 0.6, 0.8, 1, 1]]
)
_DRAWN_IN = np.array([0.009, 0.004, 0.001, 0, -0.002, -0.002, 0, 0.001, 0.005])
_GATHERED = np.array([0.2, 1, 0.8, 0, 0, 0, 0, 0, 0])


def _span(seat: Seat, back: Back, z: Floats) -> tuple[float, Floats]:
    """An arm's front and rear. It stands a little proud of the seat and of the back, and a chaise's
    ends where a chair's would."""
    proud = 0.002 if seat.has(skirt="skirt") else 0.012
    front = seat.half_depth - 0.66 if seat.has(seat="chaise") else -seat.half_depth - proud
    return front, back.y(z) + back.thickness / 2 + 0.008


def _boxed(seat: Seat) -> Cushion:
    d, back, thickness = seat.d, Back(seat), seat.arm_thickness
    low, slope = back.bottom - 0.006, d.arm_slope + 0.8 * seat.has(arms="sloped")

    def surface(u: Floats, v: Floats) -> Floats:
        t, rearward = (v + 1) / 2, (u + 1) / 2
        rise = seat.arm_height * (1 + slope * (rearward**1.5 - 0.56))
        z = low + (seat.height + rise - low) * t
        front, rear = _span(seat, back, z)
        x = seat.half_width + seat.stretch.extra + thickness / 2 + d.arm_flare * t**2
        return xyz(x, front + (rear - front) * rearward, z)

    return Cushion(
        surface,
        thickness,
        corners=(60, 16),
        shoulder=(0.1, 0.06),
        crown=(0.12 * thickness, 0.04 * thickness),
        bulge=0.003 + 0.05 * thickness,
        creases=0.0014,
        cells=(14, 10),
        normal=X,
    )


@SHOP.part("arms.{arms}", "upholstery", arms="track sloped")
def boxed_arm(seat: Seat) -> Iterator[Member]:
    return _boxed(seat).members()


def _scroll(stem: float, radii: Floats, height: float) -> Floats:
    """[a, b, 2] a rolled arm's front, in x from its inner side and z from its foot."""
    centre = np.array([radii[0], height - radii[1]])

    def arc(count: int, start: float, stop: float) -> Floats:
        angle = steps(count, start, stop)
        return np.asarray(centre + radii * np.column_stack([np.cos(angle), np.sin(angle)]))

    neck = -np.arccos((stem + 0.008) / radii[0] - 1)
    roll, shares = arc(9, neck, np.pi / 4), np.array([0, 0.02, 0.07, 0.86, 0.97])
    outer = np.vstack([np.column_stack([stem + 0.002 * shares**20, shares * roll[0, 1]]), roll])
    heights = np.append(shares * roll[0, 1], steps(5, roll[0, 1], centre[1])[:-1])
    inner = np.vstack([np.column_stack([0 * heights, heights]), arc(4, np.pi, 0.75 * np.pi)])
    top, across = arc(8, 0.75 * np.pi, np.pi / 4), steps(8)
    grid = along(inner, outer, across[:, None])
    upper = np.clip(steps(14, -1, 1), 0, 1)[:, None] ** 2
    return np.asarray(grid + upper * (top - grid[:, -1])[:, None])


def _rolled(seat: Seat) -> tuple[Floats, Floats]:
    """The arm's lattice, and the outward directions round its front's edge."""
    d, back, thickness = seat.d, Back(seat), seat.arm_thickness
    low = back.bottom - 0.006
    height, wide = seat.height + seat.arm_height + 0.008 - low, 0.62 * thickness + 0.014
    front = _scroll(0.88 * thickness, np.array([wide, least(wide, 0.3 * height)]), height)
    out = np.stack([np.gradient(front, axis=0), np.gradient(front, axis=1)])
    edge = np.ones(front.shape[:2])
    edge[1:-1, 1:-1] = 0
    outward = np.zeros_like(front)
    for side, sign in ((0, -1), (-1, 1)):
        outward[side] += sign * unit(out[1, side])[:, ::-1] * [1, -1]
        outward[:, side] += sign * unit(out[0, :, side])[:, ::-1] * [-1, 1]
    outward = unit(outward)
    pleats = (
        np.add.outer(gathers(9, 3), gathers(15, 4))
        * (steps(14) > 0.3)
        * least(thickness / 0.1, 1, 0.1)
    )
    inset = _DRAWN_IN * least(thickness / 0.1, 1, 0.1) + 0.0035 * pleats[..., None] * _GATHERED
    x, z = np.moveaxis(front[:, :, None] - inset[..., None] * outward[:, :, None], -1, 0)
    t = z / height
    z = low + z + 0.4 * d.arm_slope * seat.arm_height * (_STATIONS[1] ** 1.5 - 0.56) * t
    near, far = _span(seat, back, z)
    y = near + _STATIONS[0] + (far - near) * _STATIONS[1]
    y[..., 0] -= 0.004 * (1 - edge)
    x = x + seat.half_width + seat.stretch.extra + d.arm_flare * t**2
    return xyz(x, y, z), rim(xyz(outward[..., 0], 0.0, outward[..., 1]))


@SHOP.part("arms.rolled", "upholstery", arms="rolled")
def rolled_arm(seat: Seat) -> Iterator[Member]:
    """One surface, gathered into a piped scroll at the front."""
    points, _ = _rolled(seat)
    yield Member(points, "soft")
    yield from (piping(rim(points[:, :, end]), Y) for end in (0, -1))


def _nails(path: Floats, shares: Floats, normal: Floats) -> Iterator[Member]:
    centres = evenly(path, shares)
    return studs(centres, normal + 0 * centres, NAIL, levels=2)


@SHOP.part("arm_nails.{arms}", "hardware", nails="nails", arms=SOFT_ARMS)
def arm_nails(seat: Seat) -> Iterator[Member]:
    """Round the arm's front."""
    if seat.has(arms="rolled"):
        points, outward = _rolled(seat)
        inset = least(0.013, 0.2 * seat.arm_thickness, 0.002)
        path = (rim(points[:, :, 0]) - inset * outward - 0.003 * Y)[9:]
        yield from _nails(path, steps(47), -Y)
    else:
        for side in _boxed(seat).points[0, 1:-2, 1::2].swapaxes(0, 1):
            yield from _nails(side, steps(14, 0.02, 1), -Y)


def _foot(wall: Floats) -> Floats:
    """A line just above the lower seam of one side [n, k, 3] of the seat."""
    return np.array([where(column, 2, column[0, 2] + 0.016) for column in wall])


def _across(seat: Seat, end: int, normal: Floats) -> Iterator[Member]:
    wall, count = body_cushion(seat).points[:, end], seat.count(12, 22, 34)
    half = _foot(wall[len(wall) // 2 :])
    last = 1 - 0.05 / half[-1, 0]
    return _nails(half, last * (np.arange(count) + 0.5) / (count - 0.5), normal)


@SHOP.part("nails.rail_{width}", "hardware", nails="nails")
def rail_nails(seat: Seat) -> Iterator[Member]:
    return _across(seat, 0, -Y)


@SHOP.part("rear_nails.{width}", "hardware", nails="nails", back="none")
def rear_nails(seat: Seat) -> Iterator[Member]:
    return _across(seat, -1, Y)


@SHOP.part("side_nails", "hardware", nails="nails", arms="none t loop")
def side_nails(seat: Seat) -> Iterator[Member]:
    return _nails(_foot(body_cushion(seat).points[-1]), steps(18, 0.07, 0.9), X)
