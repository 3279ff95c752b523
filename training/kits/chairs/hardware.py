"""What joins a seat to a base that does not reach its edges."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shapewright.arrays import Floats

from ...corpus.curves import X, Z, xyz
from ...corpus.members import Member, slab
from ...corpus.turnings import lathe
from ..fittings import moved, screw, spun
from . import glides, screws, swivels
from .bases import TULIP_HEAD, four_legs, plate_reach
from .options import LEGGED, SHOP, STARS, THIN
from .seat import Seat
from .tubes import HUB, underslung_radius

__all__ = ["glides", "screws", "swivels"]

SHEET = 0.006  # the thickness of a spider plate
SUNK = 0.0035  # how far a mount is let into the seat


def _seated(seat: Seat, member: Member) -> Member:
    """With its upper end shaped to the seat's underside."""
    points = member.points.copy()
    points[:, :, -1, 2] = seat.underside(points[:, :, -1, 0], points[:, :, -1, 1]) + SUNK
    return replace(member, points=points)


def _spider(
    seat: Seat, radius: float = 0.019, margin: float = 0.03, drop: float = -0.002
) -> Iterator[Member]:
    """Four shock mounts of that `radius`, and a waisted plate that reaches a `margin` beyond their
    centres. Mounts that take legs reach `drop` below it."""
    reach, z = plate_reach(seat), seat.plate_bottom
    half, waist = reach + margin, 0.24 * seat.has(width="single")

    def surface(u: Floats, v: Floats) -> Floats:
        x, y = u * (1 - waist * (1 - v**2)), v * (1 - waist * (1 - u**2))
        return xyz(half * x, half * y, z + SHEET / 2)

    yield seat.stretch.member(slab(surface, SHEET, 0.002, corners=7, cells=(4, 4), normal=Z))
    puck = spun([(radius - 0.002, z - drop), (radius, z - drop + 0.003), (radius, z + 0.02)], 12)
    for x in (reach, 0.0)[: seat.count(1, 1, 2)]:
        for y in (-reach, reach):
            seated = _seated(seat, moved(puck, xyz(x, y, 0.0)))
            yield moved(seated, seat.stretch(x * X) - x * X)


@SHOP.part("mount.sockets", "rubber", base="dowel wire")
@SHOP.part("mount.sockets_{span}", "rubber", seat=THIN, base=f"{LEGGED} steel_legs")
def sockets(seat: Seat) -> Iterator[Member]:
    """The plate is only a web between them."""
    size = four_legs(seat)[0].size
    radius = 0.014 + size * (0.66 if seat.has(legs="square") else 0.48)
    return _spider(seat, radius, 0.4 * radius, 0.004)


@SHOP.part("mount.hub_{width}", "rubber", base="tube_legs sled")
def hub(seat: Seat) -> Iterator[Member]:
    """The tubes run in under the plate, and meet in a cap. A bench has one for each runner."""
    yield from _spider(seat)
    z = seat.plate_bottom
    low = z - 2 * underslung_radius(seat) - 0.002
    cap = spun([(HUB - 0.005, low), (HUB, low + 0.004), (HUB, z + 0.003)], 20)
    for x in (seat.stretch.extra, 0.0)[: seat.count(1, 1, 2)]:
        yield moved(cap, x * X)


@SHOP.part("mount.swivel", "rubber", base=f"{STARS} column")
def swivel_plate(seat: Seat) -> Iterator[Member]:
    yield from _spider(seat)
    reach = plate_reach(seat)
    for y in (-reach, reach):
        yield screw(xyz(reach, y, seat.plate_bottom), -Z, 0.008)


@SHOP.part("mount.collar", "hardware", base="pedestal")
def collar(seat: Seat) -> Iterator[Member]:
    """The pedestal flares on into the seat."""
    z = seat.plate_bottom
    flare = np.array([(-0.012, -0.001), (0.001, 0.003), (0.009, 0.011), (0.015, 0.02)])
    yield _seated(seat, lathe([(TULIP_HEAD + r, z + h) for r, h in flare], 40))
