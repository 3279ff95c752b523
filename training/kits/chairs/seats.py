"""Seats, and the cushions that lie on them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shapewright.arrays import Floats, unit

from ...corpus import padding
from ...corpus.curves import X, Z, along, xyz
from ...corpus.members import Member, Surface, sawn, slab
from ...corpus.padding import Cushion
from ...corpus.tufting import Tufting
from .. import legs
from ..declaring import But
from ..shaping import least, power, within
from .options import BODIES, FRAMED, LEGGED, OPEN_ARMS, POSTED, RIBBONS, SHOP, SLATTED, SQUARE
from .seat import SLAT, Seat

SHOP.word("deck", "cushion", deck="loose", tight="none", buttoned="buttoned")
SHOP.word("shell", "arms", bucket="bucket", side=But("bucket"))


def plan(seat: Seat, side: float, front: float, rear: float, depth: float) -> Surface:
    """A surface in the seat, which reaches those margins beyond its box."""

    def surface(u: Floats, v: Floats) -> Floats:
        y = np.interp(v, [-1, 1], [-seat.half_depth - front, seat.half_depth + rear])
        x = u * (seat.width_at(v * seat.half_depth) + side)
        return seat.point(x, y - seat.bow * (1 - u**2) * (1 - v) / 2, depth)

    return surface


def widened(seat: Seat, surface: Surface) -> Surface:
    """At its true width. Unlike a stretch, this keeps its lines evenly spread."""
    return lambda u, v: surface(u, v) + np.multiply.outer(u * seat.stretch.extra, X)


def end_share(seat: Seat) -> float:
    return seat.half_width / (seat.half_width + seat.stretch.extra)


def rear_margin(seat: Seat, margin: float) -> float:
    """Between posts that are also legs, the seat's rear corners are let into them."""
    return -0.17 * seat.leg if seat.framed and seat.has(back=POSTED) else margin


def overhang(seat: Seat) -> float:
    """Posts and supports that are socketed into a seat need wood round them."""
    return within(seat.d.overhang, 0.004, 0.035) + 0.008 * (not seat.framed)


@SHOP.part("seat.board_{width}", "frame", seat="board", weave="none")
def board(seat: Seat) -> Iterator[Member]:
    margin, thickness = overhang(seat), seat.thickness + 0.003 * seat.framed
    surface = plan(seat, margin, margin, rear_margin(seat, margin), thickness / seat.thickness / 2)
    yield seat.stretch.member(
        slab(surface, thickness, 0.005, corners=26, crown=-0.2 * thickness, normal=Z)
    )


@SHOP.part("seat.padded_{width}", "upholstery", seat="padded")
def padded(seat: Seat) -> Iterator[Member]:
    """It drops in between the posts and the arms' supports."""
    inset, thickness = -0.36 * seat.leg, seat.thickness + 0.005
    rear = -0.72 * seat.leg if seat.has(back=POSTED) else inset
    if seat.has(arms=f"{OPEN_ARMS} bow"):
        inset = -0.66 * seat.leg
    if seat.has(back="none"):
        inset = rear = 0.005
    inset, rear = inset + 0.003, rear + 0.003  # it is pressed in
    surface = plan(seat, inset, inset, rear, thickness / seat.thickness / 2)
    return Cushion(
        widened(seat, surface),
        thickness,
        corners=18,
        ends=end_share(seat),
        shoulder=(0.02, 0.42),
        crown=(0.0, 1.2 * seat.d.crown),
        sag=0.4 * seat.d.crown,
        bulge=0.002,
        creases=0.0009,
        piped=(False, False),
        cells=(seat.count(14, 18, 22), 14),
        normal=Z,
    ).members()


@SHOP.part("aprons.board", "frame", FRAMED, seat="padded")
def seat_board(seat: Seat) -> Iterator[Member]:
    surface = plan(seat, 0.012, 0.012, 0.012, 1 + seat.apron / seat.thickness / 2)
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
    margin = overhang(seat)
    x, reach = seat.half_width + seat.stretch.extra + margin, seat.half_depth + margin + 0.004
    front, rear = (
        seat.point(x, y) for y in (-reach, seat.half_depth + rear_margin(seat, margin) + 0.004)
    )
    return slats_between(
        front - 0.001 * Z, rear - 0.001 * Z, 7 if seat.kind == "slats" else 5, SLAT + 0.003
    )


@SHOP.part("seat.saddle_{width}", "frame", seat="saddle")
@SHOP.part("seat.round", "frame", seat="round", weave="none")
def solid(seat: Seat) -> Iterator[Member]:
    dish = 0.3 * seat.thickness if seat.kind == "saddle" else 0.005
    member = slab(
        plan(seat, 0, 0, 0, 0.5),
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
    surface = plan(seat, 0, 0, 0, 0.5)
    if seat.has(seat="ply", cushion="none"):
        member = slab(surface, seat.thickness, 0.38 * seat.thickness, corners=seat.powers, normal=Z)
        yield seat.stretch.member(member)
        return
    yield from replace(
        padding.pad(widened(seat, surface), seat.thickness, seat.powers),
        ends=end_share(seat),
        crown=(0.0, 0.018),
        sag=0.01,
        cells=(seat.count(14, 18, 22), 14),
        normal=Z,
    ).members()


@SHOP.part("seat.shell_{shell}", "upholstery", seat="shell", base=But(RIBBONS))
def shell(seat: Seat) -> Iterator[Member]:
    corners = power(seat.d.roundness, 12, 2.6) + 1.5, power(seat.d.back_roundness, 12, 2.6)
    yield slab(seat.shell, seat.thickness, 0.4 * seat.thickness, corners=corners, cells=(16, 24))


def _body_plan(seat: Seat, z: float, inset: float = 0) -> Surface:
    def surface(u: Floats, v: Floats) -> Floats:
        y = np.interp(v, [-1, 1], [inset - seat.half_depth, seat.rear_edge - inset])
        return xyz(u * (seat.half_width + 0.016 + 0.1 * seat.d.softness - inset), y, z)

    return surface


def _seat_tufting(seat: Seat) -> Tufting | None:
    """A sofa's plain seat is sewn from a panel for each sitter."""
    if seat.has(cushion="buttoned"):
        depth = least(0.032, 0.3 * seat.thickness, 0.004)
        return Tufting("buttons", seat.count(3, 6, 9), 6 if seat.has(seat="chaise") else 3, depth)
    seams = seat.count(0, 1, 2)
    return Tufting("channel", seams, 0, 0.016, cells=16) if seams else None


def body_cushion(seat: Seat) -> Cushion:
    """A tight seat is domed, and one under a loose cushion is a flat deck."""
    d, bottom = seat.d, seat.height - seat.thickness
    top, tight = seat.height - (seat.loose or 0.012), not seat.loose
    drop = least(0.008 + 0.4 * d.softness, 0.36 * (top - bottom)) if tight else 0.004
    return Cushion(
        widened(seat, _body_plan(seat, (top + bottom) / 2)),
        top - bottom,
        corners=seat.powers,
        ends=end_share(seat),
        shoulder=(0.0, drop / (top - bottom)),
        softness=0.012 + d.softness,
        crown=(0.0, 1.3 * d.crown * tight),
        sag=0.5 * d.crown * tight,
        bulge=0.005,
        taut=0.84,
        creases=0.0007 + 0.0013 * tight,
        tufting=_seat_tufting(seat) if tight else None,
        cells=(seat.count(12, 16, 20) + 4 * tight, 12 + 4 * tight),
        normal=Z,
    )


@SHOP.part("seat.{seat}_{deck}_{width}", "upholstery", seat=BODIES)
def body(seat: Seat) -> Iterator[Member]:
    return body_cushion(seat).members()


@SHOP.part("dust_cover.{seat}", "lining", seat=BODIES, base=But("plinth"))
@SHOP.part("dust_cover.padded", "lining", seat="padded", base=LEGGED)
def dust_cover(seat: Seat) -> Iterator[Member]:
    """Tacked underneath."""
    if seat.has(seat=BODIES):
        surface, corners = (
            _body_plan(seat, seat.height - seat.thickness + 0.001, 0.018),
            seat.powers,
        )
    else:
        inset = -0.62 * seat.leg
        surface, corners = plan(seat, inset, inset, inset, 1 + 0.004 / seat.thickness), (22, 22)
    cloth = slab(surface, 0.008, 0.002, corners=corners, cells=(6, 6), normal=Z)
    yield replace(seat.stretch.member(cloth), levels=2)


def side_by_side(seat: Seat, half: float) -> list[tuple[float, float]]:
    """The middle and the half width of each cushion at x >= 0, that fill a single seat's `half`."""
    count = seat.count(1, 2, 3)
    pitch = 2 * (half + seat.stretch.extra) / count
    return [
        (k * pitch / 2, pitch / 2 + 0.001 * (count > 1)) for k in range(1 - count % 2, count, 2)
    ]


def _boxed(seat: Seat, surface: Surface, thickness: float) -> Cushion:
    return Cushion(
        surface,
        thickness,
        shoulder=(0.1, 0.17),
        softness=0.015 + seat.d.softness,
        crown=(0.0, 1.7 * seat.d.crown),
        sag=0.7 * seat.d.crown,
        bulge=0.1 * thickness,
        creases=0.028 * thickness,
        cells=(20, 20),
        normal=Z,
    )


@SHOP.part("cushion.loose_{width}", "upholstery", seat="upholstered chaise", cushion="loose")
def loose_cushions(seat: Seat) -> Iterator[Member]:
    """They press against each other and the arms, and bow out over the rail."""
    z = seat.height - seat.loose / 2 - 0.008
    for middle, half in side_by_side(seat, seat.half_width + 0.008):

        def surface(u: Floats, v: Floats, middle: float = middle, half: float = half) -> Floats:
            lip = (1 - u**2) * ((1 - v) / 2) ** 4
            y = v * (seat.half_depth + 0.014) - 0.004 - 0.014 * lip
            return xyz(middle + u * (half + 0.003 * (1 - v**2)), y, z - 0.004 * lip)

        yield from _boxed(seat, surface, seat.loose).members()


@SHOP.part("cushion.tub_{width}", "upholstery", seat="tub", cushion="loose")
def tub_cushion(seat: Seat) -> Iterator[Member]:
    surface = plan(seat, 0.006, 0.018, 0.01, (seat.loose / 2 + 0.008) / seat.thickness)
    cushion = _boxed(seat, widened(seat, surface), seat.loose)
    corners = min(seat.powers[0], 14), seat.powers[1]
    return replace(cushion, corners=corners, ends=end_share(seat)).members()


@SHOP.part("cushion.boxed", "upholstery", seat=SQUARE, cushion="pad")
@SHOP.part("cushion.pad", "upholstery", seat="saddle round", cushion="pad")
def pad(seat: Seat) -> Iterator[Member]:
    """It keeps clear of whatever stands in the seat. On a shaped seat it is knife-edged."""
    square = seat.has(seat=SQUARE)
    thickness = within(seat.d.cushion, 0.025, 0.15 if square else 0.07)
    side = front = rear = -0.006
    if not seat.has(back="none pad mesh"):
        rear = -seat.leg + 0.002 if square and seat.has(back=POSTED) else -0.046
        side = -0.72 * seat.leg if square and seat.has(back=POSTED) else -0.044
        front = -0.012 if square else -0.02
    if square and seat.has(arms=f"{OPEN_ARMS} bow"):
        side = -seat.leg + 0.002
    dish = 0.3 * seat.thickness if seat.kind == "saddle" else 0.005
    surface = plan(
        seat, side, front, rear, (0.003 + 0.4 * dish - 0.42 * thickness) / seat.thickness
    )
    cushion = replace(
        _boxed(seat, widened(seat, surface), thickness), ends=end_share(seat), cells=(16, 16)
    )
    if square:
        return cushion.members()
    corners = min(seat.powers[0], 4.5), seat.powers[1]
    crown = 0.007, cushion.crown[1]  # it settles into the seat's hollow
    return replace(
        cushion, corners=corners, shoulder=(0.4, 0.42), crown=crown, knife_edged=True
    ).members()


@SHOP.part("cushion.shell", "upholstery", seat="shell", cushion="pad")
def shell_pad(seat: Seat) -> Iterator[Member]:
    reach, lift = 0.6 if seat.has(arms="bucket") else 0.78, (seat.thickness / 2 + 0.009) * Z
    return Cushion(
        lambda u, v: seat.shell(reach * u, 0.4 * v - 0.5) + lift,
        0.026,
        corners=3.6,
        shoulder=(0.36, 0.42),
        crown=(0.0, 0.01),
        bulge=0.003,
        creases=0.0005,
        knife_edged=True,
        cells=(12, 12),
    ).members()


@SHOP.part("cushion.liner", "upholstery", seat="shell", cushion="padded")
def shell_liner(seat: Seat) -> Iterator[Member]:
    """Quilted across, from the lip to the top."""
    reach = 0.66 if seat.has(arms="bucket") else 0.86
    return Cushion(
        lambda u, v: seat.shell(reach * u, 0.92 * v),
        0.028,
        corners=(power(seat.d.roundness, 9, 2.6) + 1, power(seat.d.back_roundness, 9, 2.6)),
        shoulder=(0.0, 0.6),
        softness=0.016,
        bulge=0.002,
        creases=0.0008,
        piped=(False, True),
        tufting=Tufting("channel", 0, 7, 0.013),
        lift=seat.thickness / 2 + 0.011,
    ).members()
