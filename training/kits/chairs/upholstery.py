"""Upholstered backs, arms, wings and skirts. Their blocks overlap, and no two end in one plane."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ...corpus.curves import Scalars, X, Y, along, horseshoe, smoothstep, xyz
from ...corpus.members import Member, rod, slab
from ..declaring import But
from ..shaping import least, most, power, within
from .options import SHOP, SOFT_ARMS
from .seat import Seat
from .seats import side_by_side


class Back:
    """A square one, behind the seat."""

    def __init__(self, seat: Seat) -> None:
        self.seat, d, self.thickness = seat, seat.d, seat.back_thickness
        self.softness = least(within(d.softness, 0.015, 0.075), 0.55 * self.thickness)
        self.bottom = float(seat.underside(0.0, seat.half_depth))
        self.front = seat.half_depth - (0.6 * seat.leg + 0.004) * seat.has(seat="padded")
        self.half_width = (
            float(seat.width_at(seat.half_depth))
            + 0.022
            + 0.25 * self.softness
            - 0.014 * seat.has(seat="padded")
        )
        self.arch, self.flare = within(d.arch, -0.005, 0.08), within(d.flare, -0.03, 0.04)
        self.top = seat.height + seat.back_height

    def y(self, z: Scalars) -> Floats:
        """Its middle at that height. It is upright below the seat."""
        seat = self.seat
        t = np.maximum(np.asarray(z) - seat.height + 0.12, 0) / (seat.back_height + 0.12)
        return np.asarray(self.front + self.thickness / 2 + seat.d.lean * t**1.25)

    def surface(self, u: Scalars, v: Scalars) -> Floats:
        u, t, low = np.asarray(u), (np.asarray(v) + 1) / 2, self.bottom - 0.003
        z = low + (self.top - self.arch * u**2 - low) * t
        wrap = within(self.seat.d.bow, 0.0, 0.05) * (0.3 if self.seat.has(arms=SOFT_ARMS) else 1)
        flare = (
            most(self.flare, 0.0)
            if self.seat.has(arms=SOFT_ARMS) or self.seat.has(wings="wings")
            else self.flare
        )
        return xyz(u * (self.half_width + flare * t**2), self.y(z) - wrap * u**2 * t, z)


@SHOP.part("back.upholstered", "upholstery", back="upholstered", seat=But("tub"))
def square_back(seat: Seat) -> Iterator[Member]:
    back = Back(seat)
    member = slab(
        back.surface,
        lambda u, v: back.thickness * (0.9 - 0.1 * v),
        (back.softness * 0.7, back.softness * 0.7, back.softness * 0.8),
        corners=(30, power(seat.d.back_roundness, 26, 5)),
        cells=(10, 12),
        crown=seat.d.crown * (0.3 if seat.has(pillow="loose") else 1),
        soft=True,
    )
    yield seat.stretch.member(member)


@SHOP.part("back_cushion.loose_{width}", "upholstery", pillow="loose")
def pillows(seat: Seat) -> Iterator[Member]:
    back = Back(seat)
    for middle, half in side_by_side(seat, seat.half_width + 0.002):

        def surface(u: Floats, v: Floats, middle: float = middle, half: float = half) -> Floats:
            z = seat.height - 0.025 + (seat.back_height + 0.045) * (v + 1) / 2
            return xyz(
                middle + u * half, back.y(z) - 0.42 * back.thickness - 0.04 - 0.012 * (1 - v), z
            )

        yield slab(surface, 0.105, 0.042, corners=8, crown=0.035, soft=True)


def _arm_front(seat: Seat) -> float:
    """A chaise's arms end where a chair's would."""
    return seat.half_depth - 0.66 if seat.has(seat="chaise") else -seat.half_depth - 0.008


@SHOP.part("arms.{arms}", "upholstery", arms=SOFT_ARMS)
def soft_arm(seat: Seat) -> Iterator[Member]:
    """It stands a little proud of the seat in front, and of the back behind."""
    d, back, thickness = seat.d, Back(seat), seat.arm_thickness
    low, roll = back.bottom - 0.006, (0.56 * thickness + 0.008) * seat.has(arms="rolled")
    slope = d.arm_slope + 0.8 * seat.has(arms="sloped") if not roll else 0.4 * d.arm_slope

    def surface(u: Scalars, v: Scalars) -> Floats:
        t, rearward = (np.asarray(v) + 1) / 2, (np.asarray(u) + 1) / 2
        rise = seat.arm_height * (1 + slope * (rearward**1.5 - 0.56))
        z = low + (seat.height + rise - 0.6 * roll - low) * t
        front, rear = _arm_front(seat), back.y(z) + back.thickness / 2 + 0.008
        x = (
            seat.half_width
            + seat.stretch.extra
            + thickness * (0.44 if roll else 0.5)
            + d.arm_flare * t**2
        )
        return xyz(x, front + (rear - front) * rearward, z)

    edge = 0.016 if roll else least(0.006 + d.softness / 2, 0.42 * thickness, 0.003)
    yield slab(
        surface,
        thickness * (0.88 if roll else 1),
        edge,
        corners=(40, 40 if roll else 14),
        cells=(8, 6),
        soft=True,
        normal=X,
    )
    if roll:
        front, rear = (surface(u, 1.0) + xyz(0.2 * roll, 0.007 * u, -0.3 * roll) for u in (-1, 1))
        t = np.array([0, 0.006, 0.018, 0.04, 0.5, 0.96, 0.982, 0.994, 1])
        radii = roll * (1 - 0.08 * t) - np.array([20, 9, 3, 0, 0, 0, 3, 9, 20]) / 1000 * least(
            roll / 0.06, 1, 0.1
        )
        yield Member(rod(along(front, rear, t), radii, sides=24).points, "soft")


@SHOP.part("wings", "upholstery", wings="wings")
def wings(seat: Seat) -> Iterator[Member]:
    back, reach = Back(seat), seat.d.wing * least(seat.back_height / 0.55, 1, 0.1)
    low, high = (
        seat.height + (0.35 * seat.arm_height if seat.has(arms=SOFT_ARMS) else -0.04 - seat.loose),
        back.top - back.arch,
    )

    def surface(u: Floats, v: Floats) -> Floats:
        t, forward = (v + 1) / 2, (1 - u) / 2
        z = low + (high - low - 0.035 * forward**2) * t
        ahead = 0.4 * back.thickness + reach * (0.72 + 0.42 * np.sin(np.pi * t**2.2))
        x = (
            seat.half_width
            + seat.stretch.extra
            + 0.036
            + most(back.flare, 0.0) * t**2
            + 0.035 * forward * t
        )
        return xyz(x, back.y(z) + 0.3 * back.thickness - ahead * forward, z)

    yield slab(surface, 0.06, 0.025, corners=(12, 6), cells=(6, 10), soft=True)


@SHOP.part("skirt", "upholstery", skirt="skirt")
def skirt(seat: Seat) -> Iterator[Member]:
    """Flaps that hang nearly to the floor, and part at the corners."""
    back, x = (
        Back(seat),
        seat.half_width
        + seat.stretch.extra
        + most(seat.arm_thickness * (0.88 if seat.has(arms="rolled") else 1), 0.017, 0.001),
    )
    front = -seat.half_depth - 0.004 * seat.has(arms=SOFT_ARMS)
    rear = seat.rear_edge if seat.has(back="none") else back.front + back.thickness + 0.002
    corners = [xyz(-x, front, 0), xyz(x, front, 0), xyz(x, rear, 0), xyz(-x, rear, 0)]
    for a, b, out in zip(corners, corners[1:], (-Y, X, Y), strict=False):

        def surface(
            u: Floats, v: Floats, a: Floats = a, b: Floats = b, out: Floats = out
        ) -> Floats:
            drop = (1 - v) / 2
            swing = 0.002 + drop * (0.012 + 0.004 * np.cos(3 * np.pi * u)) - 0.008 * (1 - drop) ** 4
            return (
                along(a, b, (u + 1) / 2)
                + swing[..., None] * out
                + xyz(0.0, 0.0, (back.bottom + 0.045) * (1 - drop) + 0.012 * drop)
            )

        yield slab(surface, 0.008, 0.003, corners=300, cells=(14, 4), normal=out)


SHOP.word("wall", "arms", tub="wrapped", curved="none")


@SHOP.part("back.{wall}", "upholstery", back="upholstered", seat="tub")
def tub_wall(seat: Seat) -> Iterator[Member]:
    """One wall that is the back, and may be the arms too."""
    d, thickness, low = seat.d, seat.back_thickness, seat.height - seat.thickness - 0.005

    def surface(u: Floats, v: Floats) -> Floats:
        t, place = (v + 1) / 2, u * (1.0 if seat.has(arms="wrapped") else 0.52)
        out = thickness / 2 + (0.006 + d.arm_flare) * t**1.5
        plan = horseshoe(
            place,
            seat.half_width + out,
            seat.half_depth + out + 0.7 * d.lean * t**1.5,
            -seat.half_depth - 0.006,
        )
        fall = (seat.back_height - seat.arm_height) * smoothstep(1.25 * np.abs(place) - 0.15)
        return plan + xyz(0.0, 0.0, low + (seat.height + seat.back_height - fall - low) * t)

    yield seat.stretch.member(
        slab(surface, thickness, 0.36 * thickness, corners=(60, 18), cells=(32, 6), soft=True)
    )
