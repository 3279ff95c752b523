"""Upholstered backs, wings and skirts. Their blocks overlap, and no two end in one plane."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats, length

from ...corpus.curves import Scalars, X, Y, Z, along, horseshoe, smoothstep, steps, xyz
from ...corpus.members import Member, sawn, slab
from ...corpus.padding import Cushion, piping
from ...corpus.tufting import Tufting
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
            + 0.018 * seat.has(wings="wings")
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


def _tufting(seat: Seat, bottom: float, more: int = 0) -> Tufting | None:
    """Of a back that starts at the height `bottom`, above the seat. A wall has `more` columns."""
    low = 1 - 2 * (seat.back_height - 0.02) / (seat.height + seat.back_height - bottom)
    depth = least(0.046, 0.42 * seat.back_thickness, 0.004)
    return {
        "buttons": Tufting("buttons", seat.count(3, 6, 9) + more, 2, 0.8 * depth, low),
        "diamond": Tufting("diamond", seat.count(7, 13, 21), 4, depth, low),
        "channel": Tufting("channel", seat.count(5, 10, 16) + 2 * more, 0, 0.7 * depth, low),
    }.get(seat.options["tufting"])


@SHOP.part(
    "back.upholstered_{tufts}_{width}",
    "upholstery",
    back="upholstered",
    seat=But("tub"),
    pillow="none",
)
@SHOP.part("back.upholstered_bare", "upholstery", pillow=But("none"))
def square_back(seat: Seat) -> Iterator[Member]:
    back, extra, bare = Back(seat), seat.stretch.extra, not seat.has(pillow="none")
    roundness = seat.d.back_roundness * (0.1 if seat.has(wings="wings") else 1)
    return Cushion(
        lambda u, v: back.surface(u, v) + np.multiply.outer(u * extra, X),
        lambda u, v: back.thickness * (0.9 - 0.1 * v),
        corners=(40, power(roundness, 26, 5)),
        ends=back.half_width / (back.half_width + extra),
        shoulder=(0.04, 0.14 if bare else 0.3),
        softness=0.012 + back.softness,
        crown=(0.0, seat.d.crown * (0.3 if bare else 1.3)),
        bulge=0.002 + 0.16 * back.softness,
        cells=(16 if bare else seat.count(16, 22, 28), 16),
        tufting=None if bare else _tufting(seat, back.bottom),
    ).members()


def pillow_tufting(seat: Seat) -> Tufting | None:
    return Tufting("buttons", 2, 2, 0.046) if seat.has(tufting="buttons") else None


@SHOP.part("back_cushion.{pillow}_{tufts}_{width}", "upholstery", pillow=But("none"))
def pillows(seat: Seat) -> Iterator[Member]:
    """They slump: their filling settles low, and their top edges dip between the corners."""
    back, knife = Back(seat), seat.has(pillow="knife")
    for middle, half in side_by_side(seat, seat.half_width + 0.004):

        def surface(u: Floats, v: Floats, middle: float = middle, half: float = half) -> Floats:
            t, dip = (v + 1) / 2, (0.022 if knife else 0.012) * (1 - u**2)
            z = seat.height - 0.03 + (seat.back_height + 0.06 - 0.5 * back.arch - dip) * t
            x = middle + u * (half - 0.014 * knife * (1 - v**2) * t)
            return xyz(x, back.y(z) - 0.42 * back.thickness - 0.04 - 0.012 * (1 - v), z)

        yield from Cushion(
            surface,
            lambda u, v: 0.112 - 0.014 * v,
            corners=22 if knife else 12,
            shoulder=(0.44, 0.44) if knife else (0.13, 0.15),
            softness=0.085 if knife else 0.05,
            crown=(0.01, 0.046),
            bulge=0.005 if knife else 0.009,
            creases=0.0055 if knife else 0.0035,
            knife_edged=knife,
            cells=(20, 20),
            tufting=pillow_tufting(seat),
        ).members(centred=not middle)


@SHOP.part("wings", "upholstery", wings="wings")
def wings(seat: Seat) -> Iterator[Member]:
    """Each carries the back's top forwards, and sweeps down and out into the arm."""
    back, reach = Back(seat), seat.d.wing * least(seat.back_height / 0.55, 1, 0.1)
    armed, high = seat.has(arms=SOFT_ARMS), back.top - back.arch - 0.002
    low = seat.height + 0.3 * seat.arm_height if armed else back.bottom + 0.004
    elbow = seat.height + (0.9 * seat.arm_height if armed else 0)
    thickness = least(0.08, 0.8 * seat.arm_thickness + 0.008) if armed else 0.06

    def surface(u: Floats, v: Floats) -> Floats:
        t, forward = (v + 1) / 2, (1 - u) / 2
        z = low + (high - low - 0.03 * forward**2) * t
        rise = (z - elbow) / (high - elbow)
        ear = 0.55 + 0.5 * np.exp(-(((rise - 0.76) / 0.36) ** 2))
        sweep = 0.85 * armed / (1 + np.exp(11 * (rise - 0.04)))
        rear = back.y(z) + back.thickness * (0.46 - 0.08 * t)
        front = back.y(z) - 0.4 * back.thickness - reach * (ear + sweep)
        lean = (most(back.flare, 0.0) + 0.04 * forward**2) * smoothstep(rise)
        x = seat.half_width + seat.stretch.extra + thickness / 2 + 0.004
        return xyz(x + lean + armed * seat.d.arm_flare * 0.7, rear + (front - rear) * forward, z)

    return Cushion(
        surface,
        thickness,
        corners=(30, 7),
        shoulder=(0.3, 0.1),
        crown=(0.008, 0.0),
        bulge=0.012,
        creases=0.001,
        piped=(False, True),
        cells=(10, 22),
    ).members()


@SHOP.part("skirt", "upholstery", skirt="skirt")
def skirt(seat: Seat) -> Iterator[Member]:
    """Flaps that hang from a cord nearly to the floor, with a pleat behind each corner."""
    back, flare = Back(seat), 0.12 * seat.d.arm_flare * seat.has(arms=SOFT_ARMS)
    side = seat.arm_thickness * (0.88 if seat.has(arms="rolled") else 1)
    x = seat.half_width + seat.stretch.extra + most(side, 0.02, 0.001) + flare + 0.003
    front, top = -seat.half_depth - 0.002 - 0.003 * seat.has(arms=SOFT_ARMS), back.bottom + 0.04
    rear = seat.rear_edge if seat.has(back="none") else back.front + back.thickness + 0.005
    corners = np.array([[-x, front, 0], [x, front, 0], [x, rear, 0], [-x, rear, 0]])
    for a, b, out in zip(corners, corners[1:], (-Y, X, Y), strict=False):

        def surface(
            u: Floats, v: Floats, a: Floats = a, b: Floats = b, out: Floats = out
        ) -> Floats:
            drop, wave = (1 - v) / 2, 0.005 * np.cos(3 * np.pi * u) + 0.003 * np.cos(17 * u)
            swing = drop * (0.011 + wave) - 0.003 * (1 - drop) ** 4
            hem = along(a, b, (u + 1) / 2) + swing[..., None] * out
            return hem + xyz(0.0, 0.0, top * (1 - drop) + 0.012 * drop)

        yield slab(surface, 0.008, 0.003, corners=300, cells=(26, 3), normal=out)
    for corner in corners[1:3] - 0.016 * np.array([[1, -1, 0], [1, 1, 0]]):
        yield sawn(
            np.array([corner + 0.016 * Z, corner + (top - 0.004) * Z]), 0.034, 0.034, ends=True
        )
    near = [
        corner + 0.008 * (other - corner) / length(other - corner)
        for i, corner in enumerate(corners)
        for other in (corners[i - 1], corners[i - 3])
    ]
    yield piping(np.array(near) + top * Z, Z)


SHOP.word("wall", "arms", tub="wrapped", curved="none")


@SHOP.part("back.{wall}_{tufts}_{width}", "upholstery", back="upholstered", seat="tub")
def tub_wall(seat: Seat) -> Iterator[Member]:
    """One wall that is the back, and may be the arms too."""
    d, thickness, low = seat.d, seat.back_thickness, seat.height - seat.thickness - 0.005
    wrapped = seat.has(arms="wrapped")

    def wall(place: Floats, t: Scalars) -> Floats:
        out = thickness / 2 + (0.006 + d.arm_flare) * t**1.5
        plan = horseshoe(
            place,
            seat.half_width + out,
            seat.half_depth + out + 0.7 * d.lean * t**1.5,
            -seat.half_depth - 0.006,
        )
        fall = (seat.back_height - seat.arm_height) * smoothstep(1.25 * np.abs(place) - 0.15)
        z = low + (seat.height + seat.back_height - fall - low) * t
        return seat.stretch(plan + xyz(0.0, 0.0, z))

    places = steps(120, 0, 1.0 if wrapped else 0.52)
    run = np.append(0, length(np.diff(wall(places, 0.6)[:, :2], axis=0)).cumsum())
    return Cushion(
        lambda u, v: wall(np.sign(u) * np.interp(abs(u), run / run[-1], places), (v + 1) / 2),
        thickness,
        corners=(80, 16),
        ends=0.3 / run[-1] if wrapped else 0.24 / run[-1],
        shoulder=(0.06, 0.26),
        bulge=0.004 + 0.07 * thickness,
        creases=0.0012,
        cells=(seat.count(20, 30, 38) + 16 * wrapped, 10),
        tufting=_tufting(seat, low, 1 + 3 * wrapped),
    ).members()
