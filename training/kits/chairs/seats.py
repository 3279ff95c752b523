"""Seats, and the cushions that lie on them."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats, unit

from ...corpus.curves import Z, along, xyz
from ...corpus.members import Member, Surface, sawn, slab
from .. import legs
from ..declaring import But
from ..shaping import power, within
from .options import BODIES, FRAMED, LEGGED, POSTED, RIBBONS, SHOP, SLATTED, SQUARE
from .seat import SLAT, Seat

SHOP.word("deck", "cushion", deck="loose", tight="none")
SHOP.word("shell", "arms", bucket="bucket", side=But("bucket"))


def _plan(seat: Seat, side: float, front: float, rear: float, depth: float) -> Surface:
    """A surface in the seat, which reaches those margins beyond its box."""

    def surface(u: Floats, v: Floats) -> Floats:
        y = np.interp(v, [-1, 1], [-seat.half_depth - front, seat.half_depth + rear])
        x = u * (seat.width_at(v * seat.half_depth) + side)
        return seat.point(x, y - seat.bow * (1 - u**2) * (1 - v) / 2, depth)

    return surface


def _rear_margin(seat: Seat, margin: float) -> float:
    """Between posts that are also legs, the seat's rear corners are let into them."""
    return -0.17 * seat.leg if seat.framed and seat.has(back=POSTED) else margin


def _overhang(seat: Seat) -> float:
    """Posts and supports that are socketed into a seat need wood round them."""
    return within(seat.d.overhang, 0.004, 0.035) + 0.008 * (not seat.framed)


@SHOP.part("seat.board_{width}", "frame", seat="board")
def board(seat: Seat) -> Iterator[Member]:
    margin, thickness = _overhang(seat), seat.thickness + 0.003 * seat.framed
    surface = _plan(
        seat, margin, margin, _rear_margin(seat, margin), thickness / seat.thickness / 2
    )
    yield seat.stretch.member(
        slab(surface, thickness, 0.005, corners=26, crown=-0.2 * thickness, normal=Z)
    )


@SHOP.part("seat.padded_{width}", "upholstery", seat="padded")
def padded(seat: Seat) -> Iterator[Member]:
    """It drops in between the posts and the arms' supports."""
    inset, thickness = -0.36 * seat.leg, seat.thickness + 0.005
    rear = -0.58 * seat.leg if seat.has(back=POSTED) else inset
    if seat.has(back="none"):
        inset = rear = 0.005
    surface = _plan(seat, inset, inset, rear, thickness / seat.thickness / 2)
    pad = slab(
        surface,
        thickness,
        (0.012, 0.012, 0.018),
        corners=18,
        crown=seat.d.crown,
        soft=True,
        normal=Z,
    )
    yield seat.stretch.member(pad)


@SHOP.part("aprons.board", "frame", FRAMED, seat="padded")
def seat_board(seat: Seat) -> Iterator[Member]:
    surface = _plan(seat, 0.012, 0.012, 0.012, 1 + seat.apron / seat.thickness / 2)
    yield seat.stretch.member(slab(surface, seat.apron, 0.005, corners=26, normal=Z))


@SHOP.part("aprons", "frame", **FRAMED)
def aprons(seat: Seat) -> list[Member]:
    return legs.aprons(*seat.corners, seat.apron, 0.48 * seat.leg, seat.bow)


def slats_between(front: Floats, rear: Floats, count: int, thickness: float) -> Iterator[Member]:
    """An odd number, so that one lies under the sitter's centre."""
    width = (rear - front)[1] / count - 0.009
    for end in along(front, rear, (np.arange(count) + 0.5) / count):
        yield sawn(
            np.array([end * [-1, 1, 1], end]), width, thickness, unit(rear - front), ends=True
        )


@SHOP.part("seat.{seat}_{width}", "frame", seat=SLATTED, base=LEGGED)
def slats(seat: Seat) -> Iterator[Member]:
    margin = _overhang(seat)
    x, reach = seat.half_width + seat.stretch.extra + margin, seat.half_depth + margin + 0.004
    front, rear = (
        seat.point(x, y) for y in (-reach, seat.half_depth + _rear_margin(seat, margin) + 0.004)
    )
    return slats_between(
        front - 0.001 * Z, rear - 0.001 * Z, 7 if seat.kind == "slats" else 5, SLAT + 0.003
    )


@SHOP.part("seat.saddle_{width}", "frame", seat="saddle")
@SHOP.part("seat.round", "frame", seat="round")
def solid(seat: Seat) -> Iterator[Member]:
    dish = 0.3 * seat.thickness if seat.kind == "saddle" else 0.005
    member = slab(
        _plan(seat, 0, 0, 0, 0.5),
        seat.thickness,
        0.008,
        corners=seat.powers,
        cells=(12, 12),
        crown=-dish,
        normal=Z,
    )
    yield seat.stretch.member(member)


@SHOP.part("seat.desk", "upholstery", seat="desk")
@SHOP.part("seat.{ply}_panel_{width}", "{ply_role}", seat="ply", base=But("folding"))
def moulded_pad(seat: Seat) -> Iterator[Member]:
    soft = not seat.has(seat="ply", cushion="none")
    surface, edge = _plan(seat, 0, 0, 0, 0.5), 0.38 * seat.thickness
    member = slab(
        surface, seat.thickness, edge, corners=seat.powers, crown=0.013 * soft, soft=soft, normal=Z
    )
    yield seat.stretch.member(member)


@SHOP.part("seat.shell_{shell}", "upholstery", seat="shell", base=But(RIBBONS))
def shell(seat: Seat) -> Iterator[Member]:
    corners = power(seat.d.roundness, 12, 2.6) + 1.5, power(seat.d.back_roundness, 12, 2.6)
    yield slab(seat.shell, seat.thickness, 0.4 * seat.thickness, corners=corners, cells=(16, 24))


@SHOP.part("seat.{seat}_{deck}_{width}", "upholstery", seat=BODIES)
def body(seat: Seat) -> Iterator[Member]:
    d, bottom = seat.d, seat.height - seat.thickness
    top = seat.height - (seat.loose or 0.012)

    def surface(u: Floats, v: Floats) -> Floats:
        y = np.interp(v, [-1, 1], [-seat.half_depth, seat.rear_edge])
        return xyz(u * (seat.half_width + 0.016 + 0.1 * d.softness), y, (top + bottom) / 2)

    edge, crown = (0.014, 0.0) if seat.loose else (0.008 + 0.5 * d.softness, d.crown)
    reach = (edge, edge, min(edge, 0.022))
    yield seat.stretch.member(
        slab(surface, top - bottom, reach, corners=seat.powers, crown=crown, soft=True, normal=Z)
    )


def side_by_side(seat: Seat, half: float) -> list[tuple[float, float]]:
    """The middle and the half width of each cushion at x >= 0, that fill a single seat's `half`."""
    count = seat.count(1, 2, 3)
    pitch = 2 * (half + seat.stretch.extra) / count
    return [
        (k * pitch / 2, pitch / 2 + 0.001 * (count > 1)) for k in range(1 - count % 2, count, 2)
    ]


@SHOP.part("cushion.loose_{width}", "upholstery", seat="upholstered chaise", cushion="loose")
def loose_cushions(seat: Seat) -> Iterator[Member]:
    z, edge = seat.height - seat.loose / 2 - 0.008, 0.012 + 0.55 * seat.d.softness
    for middle, half in side_by_side(seat, seat.half_width + 0.004):

        def surface(u: Floats, v: Floats, middle: float = middle, half: float = half) -> Floats:
            return xyz(middle + u * half, v * (seat.half_depth + 0.012) - 0.004, z)

        yield slab(surface, seat.loose, edge, corners=12, crown=seat.d.crown, soft=True, normal=Z)


@SHOP.part("cushion.tub", "upholstery", seat="tub", cushion="loose")
def tub_cushion(seat: Seat) -> Iterator[Member]:
    surface = _plan(seat, 0.004, 0.016, 0.008, (seat.loose / 2 + 0.008) / seat.thickness)
    corners, edge = (min(seat.powers[0], 12), seat.powers[1]), 0.012 + 0.55 * seat.d.softness
    yield seat.stretch.member(
        slab(surface, seat.loose, edge, corners=corners, crown=seat.d.crown, soft=True, normal=Z)
    )


@SHOP.part("cushion.pad", "upholstery", seat=f"board {SLATTED} saddle round", cushion="pad")
def pad(seat: Seat) -> Iterator[Member]:
    """It keeps clear of whatever stands in the seat."""
    square = seat.has(seat=SQUARE)
    thickness = within(seat.d.cushion, 0.025, 0.15 if square else 0.07)
    side = front = rear = -0.006
    if not seat.has(back="none pad mesh"):
        rear = -seat.leg + 0.002 if square and seat.has(back=POSTED) else -0.046
        side = -0.72 * seat.leg if square and seat.has(back=POSTED) else -0.044
        front = -0.012 if square else -0.02
    dish = 0.3 * seat.thickness if seat.kind == "saddle" else 0.005
    surface = _plan(
        seat, side, front, rear, (0.003 + 0.4 * dish - 0.42 * thickness) / seat.thickness
    )
    corners = (9.0, 9.0) if square else (min(seat.powers[0], 4.5), seat.powers[1])
    member = slab(
        surface,
        thickness,
        0.3 * thickness + 0.005,
        corners=corners,
        crown=seat.d.crown,
        soft=True,
        normal=Z,
    )
    yield seat.stretch.member(member)


@SHOP.part("cushion.shell", "upholstery", seat="shell", cushion="pad")
def shell_pad(seat: Seat) -> Iterator[Member]:
    reach, lift = 0.6 if seat.has(arms="bucket") else 0.78, (seat.thickness / 2 + 0.009) * Z
    yield slab(
        lambda u, v: seat.shell(reach * u, 0.4 * v - 0.5) + lift,
        0.024,
        0.011,
        corners=3.6,
        crown=0.01,
        soft=True,
    )
