"""Tables on four legs, joined by aprons under the top, and desks on chests of drawers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shapewright.arrays import Floats

from ...corpus.curves import MIRROR, X, Y, Z, line, xyz
from ...corpus.members import Member, rod, sawn, slab
from ...corpus.turnings import turned
from .. import legs
from ..declaring import But
from ..legs import Leg
from ..shaping import least, most, within
from .top import CHESTS, JOINED, SHOP, Top, board

REAR = np.array([1.0, -1.0, 1.0])
FRAMED = "legs steel_legs"
COUNTS = {"one": 1, "two": 2, "three": 3, "four": 4}
FOOT_DROP = 0.78  # from a high table's top to its foot rail

SHOP.word("rung", "legs", **legs.RUNGS)
SHOP.word("role", "legs", frame=But("none"), hardware="none")
SHOP.word("pattern", "legs", steel="none", **{name: name for name in JOINED.split()})


def _apron(table: Top) -> float:
    if table.has(base="steel_legs"):
        return 0.034
    return least(
        most(table.d.apron, 0.038 if table.has(drawers="none") else 0.08), 0.26 * table.under
    )


def four_legs(table: Top) -> tuple[Leg, Leg]:
    """The front and the rear one at x > 0."""
    d, steel = table.d, table.has(base="steel_legs")
    size = within(d.tube, 0.02, 0.045) * 1.15 if steel else table.leg
    inset, corner = (
        table.overhang + size / 2,
        {"round": 0.707, "soft": 0.965}.get(table.options["top"], 1.0),
    )
    ends = 0.0 if table.has(top="round") else 0.6 * table.ends
    head = xyz(
        corner * (table.half_width - inset) - ends, corner * (inset - table.half_depth), table.under
    )
    splay = d.splay * table.height * (
        not table.has(legs="cabriole")
    ) + 0.06 * table.height * table.has(legs="sabre")
    front = Leg(
        head * (1 - Z) + splay * (X - 0.6 * Y),
        head - _apron(table) * Z,
        head + 0.003 * Z,
        size,
        within(d.foot, 0.5, 1.05),
        d.swell,
        0.85 * table.has(legs="sabre"),
    )
    return front, replace(
        front, foot=front.foot * REAR, knee=front.knee * REAR, top=front.top * REAR
    )


def _members(table: Top, leg: Leg) -> list[Member]:
    return leg.members("steel" if table.has(legs="none") else table.options["legs"], blocked=True)


@SHOP.part("legs.{pattern}", "{role}", base=FRAMED)
def corner_legs(table: Top) -> Iterator[Member]:
    for leg in four_legs(table):
        yield from _members(table, leg)


@SHOP.part("middle_legs.{pattern}", "{role}", base=FRAMED, width="long")
def middle_legs(table: Top) -> Iterator[Member]:
    for leg in four_legs(table):
        yield from _members(table, leg.centred())


@SHOP.part("aprons", "frame", base="legs")
@SHOP.part("aprons.steel", "hardware", base="steel_legs")
def aprons(table: Top) -> list[Member]:
    front, rear = four_legs(table)
    return legs.aprons(
        front.top - 0.002 * Z, rear.top - 0.002 * Z, _apron(table), 0.45 * front.size
    )


def _rung_height(table: Top, leg: Leg) -> float:
    if table.has(height="bar"):
        return table.height - FOOT_DROP
    return leg.knee[2] * (
        0.35 if table.has(legs="baluster bamboo") else within(table.d.stretcher, 0.16, 0.45)
    )


@SHOP.part("stretchers.{stretchers}_{rung}", "{role}", stretchers="h box side")
def stretchers(table: Top) -> list[Member]:
    pair = four_legs(table)
    z, thinner = _rung_height(table, pair[0]), [replace(leg, size=leg.size * 0.78) for leg in pair]
    section = legs.rung_section(table.options["legs"])
    return legs.stretchers(table.options["stretchers"], section, (thinner[0], thinner[1]), z, z)


@SHOP.part("shelf", "top", shelf="board")
def shelf(table: Top) -> Iterator[Member]:
    leg = four_legs(table)[0]
    x, y, z = leg.at_height(_rung_height(table, leg))
    yield board(x + 0.1 * leg.size, 0.1 * leg.size - y, z + 0.009, 0.018)


def _chest(table: Top) -> tuple[float, float, float, float]:
    """Its middle and half width in x, its half depth, and the height of its base."""
    half = within(table.d.chest, 0.3, 0.45) / 2
    overhang = 0.5 * table.overhang
    return (
        table.half_width - overhang - half,
        half,
        table.half_depth - overhang,
        within(table.d.plinth, 0.05, 0.19),
    )


def _drawers(table: Top) -> tuple[list[Floats], float, float]:
    """The middles of their fronts at x >= 0, and half a front's width and height."""
    count = COUNTS[table.options["drawers"]]
    if table.has(base=CHESTS):
        x, half, y, plinth = _chest(table)
        pitch = (table.under - plinth - 0.02) / count
        return (
            [xyz(x, -y, plinth + 0.01 + (k + 0.5) * pitch) for k in range(count)],
            half - 0.014,
            pitch / 2 - 0.004,
        )
    leg, apron = four_legs(table)[0], _apron(table)
    face = leg.knee * (1 - X) + apron / 2 * Z - 0.225 * leg.size * Y
    if table.has(width="long"):  # as many again, on each side of the middle legs
        room = (leg.knee[0] - leg.size - 0.012) / count / 2
        places = leg.size / 2 + 0.006 + room * np.arange(1, 2 * count, 2)
    else:
        room = (leg.knee[0] - leg.size / 2 - 0.006) / count
        places = room * np.arange(1 - count % 2, count, 2)
    return [face + x * X for x in places], room - 0.008, apron / 2 - 0.012


@SHOP.part("drawers.apron_{drawers}_{width}", "frame", base="legs", drawers=But("none"))
@SHOP.part("drawers.chest_{drawers}", "frame", base=CHESTS)
def drawers(table: Top) -> Iterator[Member]:
    """Each stands proud of the face in which its middle lies."""
    middles, x, z = _drawers(table)
    for middle in middles:

        def surface(u: Floats, v: Floats, middle: Floats = middle) -> Floats:
            return middle + xyz(u * x, 0.0, v * z)

        yield slab(surface, 0.011, 0.0025, corners=300, cells=(2, 2))


@SHOP.part("knobs.apron_{drawers}_{width}", "hardware", base="legs", drawers=But("none"))
@SHOP.part("knobs.chest_{drawers}", "hardware", base=CHESTS)
def knobs(table: Top) -> Iterator[Member]:
    reach, radii = np.array([[0, 12, 16, 21, 27, 30], [6, 5, 9, 13, 11, 5]]) / 1000
    for middle in _drawers(table)[0]:
        yield rod(middle - np.outer(reach, Y), radii, ease=0.0005)


@SHOP.part("chests", "frame", base=CHESTS)
def chests(table: Top) -> Iterator[Member]:
    x, half, y, plinth = _chest(table)
    middle, height = (table.under + plinth + 0.003) / 2, table.under - plinth + 0.003
    yield slab(
        lambda u, v: xyz(x + u * half, v * y, middle),
        height,
        0.003,
        corners=300,
        cells=(2, 2),
        normal=Z,
    )


@SHOP.part("base.plinth", "frame", base="plinth")
def plinths(table: Top) -> Iterator[Member]:
    x, half, y, plinth = _chest(table)
    yield sawn(line(x * X, xyz(x, 0.0, plinth + 0.01)), 2 * half - 0.05, 2 * y - 0.05, ends=True)


@SHOP.part("base.feet", "frame", base="feet")
def feet(table: Top) -> Iterator[Member]:
    x, half, y, plinth = _chest(table)
    for foot in (xyz(x + a * (half - 0.04), b * (y - 0.04), 0.0) for a in (-1, 1) for b in (-1, 1)):
        yield turned(foot, foot + (plinth + 0.01) * Z, 0.021, "plain")


@SHOP.part("panel", "frame", panel="board")
def modesty_panel(table: Top) -> Iterator[Member]:
    x, _, y, _ = _chest(table)
    end = xyz(x, y - 0.05, table.under - 0.16)
    yield sawn(line(end * MIRROR, end), 0.326, 0.018, Z, ease=0.002)
