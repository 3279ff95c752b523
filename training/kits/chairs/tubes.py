"""Bases of bent steel tube, and the panel back that such a tube carries."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats, unit

from ...corpus import padding
from ...corpus.curves import MIRROR, Scalars, X, Y, Z, along, bent, line, mirrored, xyz
from ...corpus.members import Member, rod, slab
from .. import legs
from ..declaring import But
from ..fittings import shod
from ..legs import Leg
from ..shaping import least, most, power, within
from .bases import AT_THE_FEET, four_legs, rung_heights
from .options import BODIES, SHOP, TUBE_BACK, TUBULAR
from .seat import PLY, Seat

HUB = 0.052  # the radius of the cap in which tubes meet under a seat


def cross_bar(end: Floats, radius: float) -> Member:
    return rod(line(end * MIRROR, end), radius, Z)


def underslung_radius(seat: Seat) -> float:
    """Of the tubes that run in under a mounting plate."""
    if seat.has(base="sled"):
        return 0.62 * seat.tube_radius + 0.01 * seat.thickness * seat.has(seat=BODIES)
    return 0.85 * seat.tube_radius


def _underslung(seat: Seat, leg: Leg, share: float) -> Leg:
    """It rises to a knee that `share` of the way out to its foot, and runs in to the hub."""
    radius = underslung_radius(seat)
    z = (seat.plate_bottom + 0.003 - radius) * Z
    end = 0.4 * HUB * np.sign(leg.knee) * (1 - Z) + seat.stretch.extra * X
    return Leg(leg.foot, along(leg.knee, leg.foot, share) * (1 - Z) + z, end + z, 2 * radius)


def bent_legs(seat: Seat) -> tuple[Leg, Leg]:
    front, rear = (_underslung(seat, leg, 0.55) for leg in four_legs(seat))
    return front, rear


@SHOP.part("legs.tube", "hardware", base="tube_legs")
def tube_legs(seat: Seat) -> Iterator[Member]:
    for leg in bent_legs(seat):
        path = bent([leg.foot, leg.knee, leg.top], 0.045)
        yield shod(rod(path, leg.size / 2, np.cross(Z, leg.foot - leg.top)))


@SHOP.part("stretchers.foot_rail_{height}", "hardware", stretchers="foot_rail")
def surrounding_rails(seat: Seat) -> list[Member]:
    pair = bent_legs(seat)
    z = rung_heights(seat, pair[0])[seat.has(height="bar")]
    return legs.stretchers("box", "steel", pair, z, z)


def sled_corners(seat: Seat) -> tuple[list[Floats], float]:
    radius, (front, rear) = underslung_radius(seat), four_legs(seat)
    front, rear = _underslung(seat, front, 0.68), _underslung(seat, rear, 0.5)
    feet = [leg.foot + radius * Z for leg in (front, rear)]
    return [front.top, front.knee, *feet, rear.knee, rear.top], radius


@SHOP.part("legs.sled", "hardware", base="sled")
def sled(seat: Seat) -> Iterator[Member]:
    corners, radius = sled_corners(seat)
    yield rod(bent(corners, 0.036), radius, Z, winding=True)


@SHOP.part("stretchers.sled", "hardware", stretchers="bar")
def sled_bar(seat: Seat) -> Iterator[Member]:
    corners, radius = sled_corners(seat)
    yield cross_bar(
        along(corners[2], corners[1], 0.68 if seat.has(height="bar") else 0.6), 0.8 * radius
    )


@SHOP.part("middle_legs.sled", "hardware", base="sled", width="triple")
def middle_sled(seat: Seat) -> Iterator[Member]:
    corners, radius = sled_corners(seat)
    yield rod(bent(np.array(corners) * (1 - X), 0.036), radius, X)


class SideFrames:
    """A rail under each side of the seat. With a panel back, each turns up to carry it."""

    def __init__(self, seat: Seat) -> None:
        self.seat, d, self.radius = seat, seat.d, seat.tube_radius
        self.backed = seat.has(**TUBE_BACK)
        front, rear = -seat.half_depth + 0.03, seat.rear_edge + (0.028 if self.backed else -0.035)
        self.front, self.rear = seat.side_rail(front), seat.side_rail(rear)
        self.top = self.rear + xyz(0.0, d.lean, seat.back_height + seat.thickness * 0.5)
        self.bend = within(d.bend, 0.03, 0.09)
        self.kick = most(d.kick + 0.02 * (not self.backed), seat.balance + 0.11 - rear)

    def stacking(self) -> tuple[Leg, Leg]:
        splay, size = (0.02 + self.seat.d.splay) * self.front[2], 2 * self.radius
        toe = self.front * (1 - Z) + splay * (0.4 * X - Y)
        heel = self.rear * (1 - Z) + self.kick * Y + 0.4 * splay * X
        knee = self.rear - 0.05 * (unit(self.top - self.rear) if self.backed else Z)
        return Leg(toe, self.front, self.front, 0.94 * size), Leg(heel, knee, self.rear, size)

    def middle_legs(self) -> tuple[Leg, Leg]:
        front, rear = self.stacking()
        knee = self.rear - 0.03 * Y
        return front.centred(), Leg(rear.foot, knee, knee, front.size).centred()

    def cantilever(self) -> list[Floats]:
        x, _, z = self.front
        heel = xyz(x, self.rear[1] + self.kick - 0.03, self.radius)
        return [
            heel * (1 - X),
            heel,
            xyz(x, self.front[1] - 0.4 * self.seat.d.splay * z, self.radius),
            self.front,
        ]


@SHOP.part("frame.cantilever", "hardware", base="cantilever", **TUBE_BACK)
@SHOP.part("frame.cantilever_low", "hardware", TUBE_BACK, base="cantilever")
def cantilever(seat: Seat) -> Iterator[Member]:
    frames = SideFrames(seat)
    corners = [*frames.cantilever(), frames.rear, *[frames.top] * frames.backed]
    yield rod(mirrored(bent(corners, frames.bend)), frames.radius, Z, ease=0.002, winding=True)


@SHOP.part("seat_rails.{base}", "hardware", base=TUBULAR)
def seat_rails(seat: Seat) -> Iterator[Member]:
    frames = SideFrames(seat)
    for t in (0.26, 0.76):
        yield cross_bar(
            along(frames.front, frames.rear, t) + 0.2 * frames.radius * Z, 0.7 * frames.radius
        )


@SHOP.part("front_legs.tube", "hardware", base="stacking")
def stacking_front(seat: Seat) -> Iterator[Member]:
    frames = SideFrames(seat)
    leg = frames.stacking()[0]
    path = bent([leg.foot, frames.front, frames.rear], frames.bend)
    yield shod(rod(path, leg.size / 2, ease=0.002))


@SHOP.part("rear_legs.tube_post", "hardware", base="stacking", **TUBE_BACK)
@SHOP.part("rear_legs.tube", "hardware", TUBE_BACK, base="stacking")
def stacking_rear(seat: Seat) -> Iterator[Member]:
    """The bend lies clear of the rail, so that the rail meets a straight length of tube."""
    frames = SideFrames(seat)
    leg = frames.stacking()[1]
    top = frames.top if frames.backed else frames.rear + (frames.radius + 0.001) * Z
    yield shod(rod(bent([leg.foot, leg.knee, top], 0.028, 3), frames.radius, ease=0.002))


@SHOP.part("middle_legs.tube", "hardware", base="stacking", width="triple")
def stacking_middle(seat: Seat) -> Iterator[Member]:
    """One bent tube, which carries both of the seat's rails."""
    front, rear = SideFrames(seat).middle_legs()
    path = bent([front.foot, front.knee, rear.knee, rear.foot], 0.04)
    yield shod(rod(path, front.size / 2, ease=0.002))


@SHOP.part(
    "stretchers.{stretchers}_tube_{height}", "hardware", base="stacking", stretchers="h box side"
)
def stacking_stretchers(seat: Seat) -> list[Member]:
    pair = SideFrames(seat).stacking()
    low, high = rung_heights(seat, pair[1])
    return legs.stretchers(
        seat.options["stretchers"], "steel", pair, low, least(high, pair[0].knee[2] - 0.09)
    )


@SHOP.part(
    "foot_rail.tube", "hardware", AT_THE_FEET, base=f"tube_legs sled {TUBULAR}", height="bar"
)
def foot_rail(seat: Seat) -> Iterator[Member]:
    if seat.has(base="sled"):
        corners, radius = sled_corners(seat)
        leg = Leg(corners[2], corners[1], corners[1], 2.4 * radius)
    elif seat.has(base="cantilever"):
        *_, toe, knee = SideFrames(seat).cantilever()
        leg = Leg(toe, knee, knee, 2 * seat.tube_radius)
    else:
        leg = (bent_legs(seat) if seat.has(base="tube_legs") else SideFrames(seat).stacking())[0]
    yield cross_bar(leg.at_height(seat.foot_height), 0.35 * leg.size)


@SHOP.part("back_posts.tube", "hardware", base=But(f"{TUBULAR} folding sprung"), **TUBE_BACK)
def uprights(seat: Seat) -> Iterator[Member]:
    frames = SideFrames(seat)
    path = bent([along(frames.rear, frames.front, 0.5), frames.rear, frames.top], 0.045)
    yield rod(path, frames.radius, ease=0.002)


class Panel:
    """Plywood or a pad, on the front of the uprights. Heights are shares of theirs."""

    def __init__(self, seat: Seat) -> None:
        self.seat, self.frames = seat, SideFrames(seat)
        self.thickness = seat.thickness if seat.has(cushion="padded") else PLY
        lowest = (seat.thickness + 0.04) / (self.frames.top - self.frames.rear)[2]
        self.gap = least(most(seat.d.back_gap + 0.1, lowest, 0.02), 0.7, 0.02)
        self.upright = self.frames.rear[0] - seat.stretch.extra

    def surface(self, reach: Floats, share: Scalars) -> Floats:
        """Its middle, on a single seat. The uprights are at a `reach` of ±1."""
        _, y, z = np.moveaxis(along(self.frames.rear, self.frames.top, share), -1, 0)
        forward = self.frames.radius + 0.38 * self.thickness - 0.003
        hollow = within(self.seat.d.bow, 0.0, 0.045) * (1 - reach**2)
        return xyz(reach * self.upright, y - forward + hollow, z)


@SHOP.part("back.{ply}_panel", "{ply_role}", base=But("folding"), **TUBE_BACK)
def panel(seat: Seat) -> Iterator[Member]:
    back, soft = Panel(seat), seat.has(cushion="padded")
    reach = (seat.half_width + 0.008) / back.upright
    top = 1 + 0.036 / (back.frames.top - back.frames.rear)[2]  # it hides the uprights' ends
    corners = power(seat.d.back_roundness, 16, 4.5)

    def surface(u: Floats, v: Floats) -> Floats:
        return back.surface(u * reach, back.gap + (top - back.gap) * (v + 1) / 2)

    if soft:
        cushion = padding.pad(lambda u, v: seat.stretch(surface(u, v)), back.thickness, corners)
        yield from cushion.members()
    else:
        yield seat.stretch.member(slab(surface, PLY, 0.38 * PLY, corners=corners))
