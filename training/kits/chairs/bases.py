"""What a chair stands on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shapewright.arrays import Floats
from shapewright.inference.registration.pose import turn

from ...corpus.curves import (
    MIRROR,
    Scalars,
    X,
    Y,
    Z,
    circle,
    smoothstep,
    steps,
    xyz,
)
from ...corpus.members import Member, loop, sawn, slab
from ...corpus.turnings import tulip
from .. import columns, legs
from ..declaring import But, When
from ..fittings import shod
from ..legs import Leg, socketed
from ..shaping import least, most, within
from .options import BENTWOOD, BODIES, COLUMNS, FRAMED, LEGGED, POSTED, RADIAL, SHOP, STARS, TURNED
from .seat import Seat

RUNNER = 0.036  # the height of a rocker's runner
TULIP_HEAD = 0.085  # the radius of a pedestal's top
POSTS: When = {**FRAMED, "back": POSTED}  # where the rear legs rise to carry the back
BLOCKED: When = {**FRAMED, "legs": f"cabriole {TURNED}"}
AT_THE_FEET = {"stretchers": "box rungs ring foot_rail foot_ring"}  # these serve as a foot rail

SHOP.word("span", "width", short=But("triple"), long="triple")


def plate_reach(seat: Seat) -> float:
    """From the middle of a mounting plate to its fixings, along and across."""
    return least(columns.PLATE, 0.78 * seat.half_depth, 0.002) - 0.034


def _leg_tops(seat: Seat) -> tuple[Floats, Floats]:
    """Where legs enter an underside that has no aprons."""
    if seat.plated:
        reach = plate_reach(seat)
        x = float(seat.stretch(reach * X)[0])
        return xyz(x, -reach, seat.plate_bottom), xyz(x, reach, seat.plate_bottom)
    if seat.has(seat="upholstered chaise"):
        carried = 0.8 * seat.arm_thickness * float(smoothstep(seat.arm_thickness / 0.06 - 0.8))
        x, inset = seat.half_width - 0.006 - seat.leg / 2, 0.024 + seat.leg / 2
        front = seat.below(x + carried * seat.has(seat="upholstered"), inset - seat.half_depth)
        return front, seat.below(x + carried, seat.rear_edge - inset)
    inset = 0.03 + 0.5 * seat.leg + 0.02 * seat.has(seat="saddle") - 0.016 * seat.has(seat="tub")
    inset -= 0.018 * seat.has(legs="sabre")
    front, rear = (seat.below(*seat.rim(angle * np.pi, inset)[:2]) for angle in (0.75, 0.25))
    if seat.has(**BENTWOOD):  # the rear legs pass the seat's edge
        rear = seat.below(*seat.rim(0.25 * np.pi, 0.002)[:2])
    return front, rear


def _feet(seat: Seat, front: Floats, rear: Floats) -> tuple[Floats, Floats]:
    d, z = seat.d, front[2]
    splay = d.splay * z * (0.25 if seat.has(seat=BODIES, legs="square bun cabriole") else 1)
    kick = d.kick * least(z / 0.42, 1.15, 0.05) * (not seat.has(legs="bun cabriole"))
    kick *= 0.3 if seat.has(back="none") else 1
    if seat.plated:
        x = 0.84 * seat.half_width + seat.stretch.extra + d.spread + 0.06 * (z - 0.4) + 0.012
        y = 0.92 * seat.half_depth + d.spread + 0.06 * (z - 0.4) + 0.012
        return xyz(x, -y, 0.0), xyz(x, most(y + 0.01, seat.balance + 0.12), 0.0)
    if not (seat.framed or seat.has(seat=BODIES) or seat.has(legs="cabriole")):
        splay += 0.07 * z  # legs that are set in from the edge must reach back out
    return front * (1 - Z) + splay * (X - Y), rear * (1 - Z) + splay * (X + 0.5 * Y) + kick * Y


def _runner(seat: Seat, front: Floats, rear: Floats, y: Scalars) -> Floats:
    """The centre line of a rocker that passes under those two feet."""
    lowest = 0.35 * seat.balance + 0.3 * (front[1] + rear[1])
    rise = (0.2 + 2.8 * within(seat.d.bend, 0.03, 0.1)) * (np.asarray(y) - lowest) ** 2
    x = front[0] + (rear[0] - front[0]) * (np.asarray(y) - front[1]) / (rear[1] - front[1])
    return xyz(x, y, RUNNER / 2 + rise)


def four_legs(seat: Seat) -> tuple[Leg, Leg]:
    """The front and the rear leg at x > 0, of any base that has four straight ones."""
    d, steel = seat.d, seat.has(legs="none")
    size = {
        "steel_legs": 2 * seat.tube_radius,
        "wire": 0.0116 + 0.004 * (not seat.has(seat="shell ply", height="low")),
        "dowel": 0.012 + 0.55 * seat.leg,
    }.get(seat.options["base"], seat.leg)
    size = least(size, 0.044, 0.003) if seat.plated else size
    plain = seat.has(legs="square round")
    curve = 0.85 if seat.has(legs="sabre") else d.sabre * plain
    form = {"taper": 1.0 if steel else within(d.foot, 0.45, 1.08), "swell": d.swell, "curve": curve}
    tops = seat.corners if seat.framed else _leg_tops(seat)
    feet = _feet(seat, *tops)
    if seat.has(base="rockers"):
        feet = tuple(_runner(seat, *feet, foot[1]) for foot in feet)  # type: ignore[assignment]
        form["taper"] = least(form["taper"], 0.027 / size, 0.05)
    if seat.framed:
        front, rear = (
            Leg(foot, top - seat.apron * Z, top + 0.002 * Z, size, **form)
            for foot, top in zip(feet, tops, strict=True)
        )
        swept = plain or seat.has(**POSTS)
        return front, replace(rear, curve=0.6) if swept and not seat.has(back="none") else rear
    depth = (
        0.013 if seat.plated or seat.kind == "padded" else least(0.42 * seat.thickness, 0.02, 0.003)
    )
    front, rear = (
        socketed(foot, top, depth, size, **form) for foot, top in zip(feet, tops, strict=True)
    )
    return front, rear


def _members(seat: Seat, leg: Leg) -> list[Member]:
    pattern = {"none": "steel", "cabriole": "carved"}.get(
        seat.options["legs"], seat.options["legs"]
    )
    members = leg.members(pattern, blocked=seat.has(**BLOCKED))
    return [*map(shod, members)] if pattern == "steel" else members


@SHOP.part("front_legs.{legs}{stance}", "frame", BLOCKED, base=LEGGED)
@SHOP.part("front_legs.{legs}_block{stance}", "frame", **BLOCKED)
@SHOP.part("front_legs.steel", "hardware", base="steel_legs")
def front_legs(seat: Seat) -> list[Member]:
    return _members(seat, four_legs(seat)[0])


@SHOP.part("rear_legs.{legs}{stance}", "frame", BLOCKED, POSTS, BENTWOOD, base=LEGGED)
@SHOP.part("rear_legs.{legs}_block{stance}", "frame", POSTS, **BLOCKED)
@SHOP.part("rear_legs.steel", "hardware", base="steel_legs")
def rear_legs(seat: Seat) -> list[Member]:
    return _members(seat, four_legs(seat)[1])


@SHOP.part("middle_legs.{legs}", "frame", BLOCKED, base="legs", width="triple")
@SHOP.part("middle_legs.{legs}_block", "frame", width="triple", **BLOCKED)
@SHOP.part("middle_legs.steel", "hardware", base="steel_legs", width="triple")
def middle_legs(seat: Seat) -> Iterator[Member]:
    for leg in four_legs(seat):
        straight = leg if seat.has(legs="square round sabre") else replace(leg, curve=0)
        yield from _members(seat, straight.centred())


@SHOP.part("runners", "frame", base="rockers")
def runners(seat: Seat) -> Iterator[Member]:
    """Its lowest point is one of its stations."""
    front, rear = (leg.foot for leg in four_legs(seat))
    lowest = 0.35 * seat.balance + 0.3 * (front[1] + rear[1])
    first, last = front[1] - 0.08, most(rear[1] + 0.19, front[1] + 0.62)
    y = np.append(steps(6, first, lowest), steps(8, lowest, last)[1:])
    heights = RUNNER * (1 - 1.1 * (steps(14) - 6 / 14) ** 2)
    yield sawn(_runner(seat, front, rear, y), 0.038, heights, ends=True)


def rung_heights(seat: Seat, leg: Leg) -> tuple[float, float]:
    """Of the side stretchers, and of the front and rear ones."""
    foot, span = leg.foot[2], leg.knee[2] - leg.foot[2]
    if seat.has(height="bar"):
        return seat.foot_height + 0.065, seat.foot_height
    share = within(seat.d.stretcher, 0.24, 0.62)
    if seat.has(legs="baluster bamboo"):  # in the swelling of the turning
        return foot + 0.35 * span, foot + 0.63 * span
    return foot + share * span, foot + (share + 0.14) * span


@SHOP.part(
    "stretchers.{stretchers}_{rung}_{height}",
    "{rung_role}",
    base=f"{LEGGED} steel_legs",
    stretchers="h box side rungs",
)
def stretchers(seat: Seat) -> list[Member]:
    pair = four_legs(seat)
    low, high = rung_heights(seat, pair[0])
    kind = seat.options["stretchers"]
    return legs.stretchers(
        kind, legs.rung_section(seat.options["legs"]), pair, high if kind == "rungs" else low, high
    )


@SHOP.part("stretchers.ring_{height}", "frame", base="legs", legs="sabre round", stretchers="ring")
def wooden_ring(seat: Seat) -> Iterator[Member]:
    """Drawn in a little, so that it is let into the legs."""
    pair = four_legs(seat)
    z = (
        seat.foot_height
        if seat.has(height="bar")
        else within(seat.d.stretcher, 0.3, 0.76) * pair[0].knee[2]
    )
    yield legs.ring(pair, z, -0.14 * seat.leg, 0.27 * seat.leg)


@SHOP.part(
    "foot_ring.legs_{height}",
    "hardware",
    base="legs steel_legs",
    legs=But("sabre round"),
    stretchers="ring",
)
def steel_ring(seat: Seat) -> Iterator[Member]:
    pair = four_legs(seat)
    yield legs.ring(
        pair, rung_heights(seat, pair[0])[seat.has(height="bar")], 0.34 * pair[0].size, 0.0085
    )


@SHOP.part(
    "foot_rail.{rung}", "{rung_role}", AT_THE_FEET, height="bar", base="legs steel_legs dowel wire"
)
def foot_rail(seat: Seat) -> Iterator[Member]:
    front = four_legs(seat)[0]
    end = front.at_height(seat.foot_height)
    if seat.has(legs="cabriole"):  # whose shin swings aside
        end += 0.02 * seat.leg * (X - Y)
    size = {"wire": 0.017, "dowel": 0.022}.get(seat.options["base"], front.size)
    yield legs.rung(
        legs.rung_section(seat.options["legs"]),
        end * MIRROR,
        end,
        size * (0.8 if seat.has(legs="cabriole") else 1),
    )


@SHOP.part("legs.dowel", "frame", base="dowel")
@SHOP.part("legs.wire", "hardware", base="wire")
def splayed(seat: Seat) -> Iterator[Member]:
    for leg in four_legs(seat):
        yield from map(shod, leg.members("plain" if seat.has(base="dowel") else "steel"))


@SHOP.part("stretchers.braces", "hardware", stretchers="braces")
def braces(seat: Seat) -> list[Member]:
    return legs.braces(four_legs(seat))


def _radial(seat: Seat) -> tuple[Leg, Floats, int]:
    turns = 3 if seat.has(base="three_legs") else 4
    out = Y if turns == 3 else (X + Y) / np.sqrt(2)
    radius, z = seat.half_depth, seat.height - seat.thickness
    reach = radius - 0.03 + (0.11 + 0.6 * seat.d.splay) * z * (1.25 if turns == 3 else 1)
    leg = socketed(
        reach * out,
        (radius - 0.056) * out + z * Z,
        0.4 * seat.thickness,
        least(seat.leg, 0.05),
        taper=within(seat.d.foot, 0.5, 1.1),
    )
    return leg, out, turns


@SHOP.part("legs.{legs}_3", "frame", turns=3, base="three_legs")
@SHOP.part("legs.{legs}_4", "frame", turns=4, base="four_legs")
def stool_legs(seat: Seat) -> list[Member]:
    return _radial(seat)[0].members(seat.options["legs"])


@SHOP.part("stretchers.three_{height}", "frame", turns=3, base="three_legs", stretchers="rungs")
@SHOP.part("stretchers.four_{height}", "frame", turns=4, base="four_legs", stretchers="rungs")
def stool_rungs(seat: Seat) -> Iterator[Member]:
    leg, _, turns = _radial(seat)
    joint = leg.at_height(rung_heights(seat, leg)[seat.has(height="bar")])
    yield legs.rung("round", joint, joint @ turn(2 * np.pi / turns), leg.size)


@SHOP.part("foot_ring.stool_{height}", "hardware", base=RADIAL, stretchers="ring")
@SHOP.part("foot_rail.stool", "hardware", base=RADIAL, stretchers="none", height="bar")
def stool_ring(seat: Seat) -> Iterator[Member]:
    """A high stool that has no ring outside its legs has a light one within them."""
    leg = _radial(seat)[0]
    x, y, z = leg.at_height(rung_heights(seat, leg)[seat.has(height="bar")])
    offset, radius = (
        (0.36 * leg.size, 0.0085) if seat.has(stretchers="ring") else (-0.1 * leg.size, 0.007)
    )
    yield loop(circle(np.hypot(x, y) + offset, z), radius, Z)


@SHOP.part("base.plinth", "frame", base="plinth")
def plinth(seat: Seat) -> Iterator[Member]:
    x, height = (
        seat.half_width - 0.02 + 0.85 * seat.arm_thickness,
        seat.height - seat.thickness + 0.012,
    )

    def surface(u: Floats, v: Floats) -> Floats:
        return xyz(
            u * x,
            np.interp(v, [-1, 1], [0.03 - seat.half_depth, seat.rear_edge - 0.02]),
            height / 2,
        )

    yield seat.stretch.member(slab(surface, height, 0.004, corners=seat.powers, normal=Z))


def _footprint(seat: Seat) -> float:
    """The radius within which a column's foot must hold the floor."""
    size = 0.5 * (seat.half_width + seat.half_depth) + 0.4 * seat.arm_thickness
    return most(
        0.105 + 0.56 * size + seat.d.spread + 0.05 * (seat.height - 0.45),
        seat.balance + 0.085,
        0.015,
    )


def star_of(seat: Seat) -> columns.Star:
    castors = seat.has(base="five_star")
    rise = least(0.9 * seat.d.bend - 0.018, 0.3 * seat.plate_bottom - 0.04)
    return columns.Star(
        _footprint(seat) * (1.3 if castors else 1.38), rise, 0.014 + 2 * seat.tube_radius, castors
    )


@SHOP.part("column.{base}", "hardware", base=STARS)
def star_column(seat: Seat) -> list[Member]:
    return star_of(seat).column(seat.plate_bottom)


@SHOP.part("base.five_star", "hardware", turns=5, base="five_star")
@SHOP.part("base.four_star", "hardware", turns=4, base="four_star")
def star(seat: Seat) -> list[Member]:
    return [*map(shod, star_of(seat).blade())]


@SHOP.part("base.disc", "hardware", base="column")
def disc(seat: Seat) -> Iterator[Member]:
    yield columns.disc(_footprint(seat) - 0.012)


@SHOP.part("column.bar", "hardware", base="column")
def column(seat: Seat) -> Iterator[Member]:
    yield columns.gas_lift(0.03, seat.plate_bottom)


@SHOP.part("base.pedestal", "hardware", base="pedestal")
def pedestal(seat: Seat) -> Iterator[Member]:
    yield tulip(_footprint(seat), 0.012 + 1.4 * seat.tube_radius, TULIP_HEAD, seat.plate_bottom)


@SHOP.part("foot_ring.column", "hardware", stretchers="foot_ring")
def foot_ring(seat: Seat) -> list[Member]:
    return columns.foot_ring(most(seat.foot_height, 0.21), 0.09 + 0.5 * seat.half_depth)


@SHOP.part("foot_rail.hoop", "hardware", base=COLUMNS, stretchers="none", height="bar")
def foot_hoop(seat: Seat) -> list[Member]:
    lowest = 0.45 * seat.plate_bottom if seat.has(base="pedestal") else 0.21
    return columns.foot_hoop(most(seat.foot_height, lowest), seat.half_depth + 0.01)
