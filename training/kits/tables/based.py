"""Tables whose top is screwed to trestles, a column, or steel legs."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ...corpus.curves import MIRROR, X, Y, Z, along, bent, line, spline, steps, xyz
from ...corpus.members import Member, rod, sawn, slab
from ...corpus.turnings import lathe, tulip, turned
from .. import columns, legs
from ..legs import Leg, socketed
from ..shaping import least, most, within
from .framed import REAR
from .top import SHOP, SPLAYED, Top, board

_CLEAT = np.array([-1, -0.8, -0.35, 0.35, 0.8, 1])
_CLEAT_HEIGHTS = np.array([0.5, 0.68, 1, 1, 0.68, 0.5])


def _stations(table: Top, x: float) -> list[float]:
    """Where the supports at x >= 0 stand. A long table has one under its middle."""
    return [x, 0.0] if table.has(width="long") else [x]


def _trestle(table: Top) -> tuple[float, float, float]:
    """Its place in x, its reach in y, and the size of its timber."""
    size = least(most(table.leg, 0.055), 0.13 * table.under)
    return (
        table.half_width - 0.05 - table.overhang - table.ends,
        table.half_depth - table.overhang,
        size,
    )


@SHOP.part("cleats.{width}", "frame", base="trestle")
def cleats(table: Top) -> Iterator[Member]:
    x, reach, size = _trestle(table)
    for at in _stations(table, x):
        yield sawn(
            xyz(at, reach * _CLEAT, table.under + 0.003 - size * _CLEAT_HEIGHTS / 2),
            size,
            size * _CLEAT_HEIGHTS,
            ends=True,
        )


@SHOP.part("feet.trestle_{width}", "frame", base="trestle", legs="board turned")
def soles(table: Top) -> Iterator[Member]:
    x, reach, size = _trestle(table)
    for at in _stations(table, x):
        yield sawn(
            xyz(at, reach * _CLEAT, size * _CLEAT_HEIGHTS / 2),
            size,
            size * _CLEAT_HEIGHTS,
            ends=True,
        )


@SHOP.part("legs.trestle_{legs}_{width}", "frame", base="trestle")
def trestles(table: Top) -> Iterator[Member]:
    x, reach, size = _trestle(table)
    for at in _stations(table, x):
        base, head = xyz(at, 0.0, size / 2), xyz(at, 0.0, table.under - size / 2)
        if table.has(legs="turned"):
            yield turned(base, head, 0.66 * size, "baluster", sides=16)
        elif table.has(legs="board"):
            yield sawn(
                along(base, head, steps(12)),
                0.6 * size,
                0.6 * reach * spline([1, 0.72, 0.6, 0.72, 1], steps(12)),
            )
        else:
            foot, shoulder = xyz(at, -reach, 0.0), xyz(at, 0.62 * reach, table.under - 0.4 * size)
            # Each is thinner than the cleat, and one than the other, so no faces share a plane.
            for end, thinning in ((1, 0.82), (REAR, 0.74)):
                yield sawn(
                    line(foot * end, shoulder * end),
                    thinning * size,
                    size * np.array([1.3, 0.55]),
                    X,
                )


@SHOP.part("stretchers.beam", "frame", stretchers="beam")
def beam(table: Top) -> Iterator[Member]:
    x, _, size = _trestle(table)
    share = 0.36 if table.has(legs="turned") else within(table.d.stretcher, 0.2, 0.55)
    z = (
        (table.under - 0.4 * size) / 1.62
        if table.has(legs="crossed")
        else size / 2 + share * (table.under - size)
    )
    yield sawn(
        line(xyz(-x, 0.0, z), xyz(x, 0.0, z)),
        size * (1.1 if table.has(legs="board") else 0.5),
        0.42 * size,
        Z,
    )


def _spread(table: Top) -> float:
    """The radius of a column's foot."""
    return most(
        table.d.spread * (0.72 * table.half_width + 0.28 * table.half_depth),
        0.15 + 0.05 * table.height,
        0.015,
    )


def _girth(table: Top) -> float:
    return 0.04 + 0.075 * (table.half_width + table.half_depth) * (table.leg / 0.07) ** 0.4


@SHOP.part("aprons.round", "frame", aprons="ring")
def round_apron(table: Top) -> Iterator[Member]:
    yield board(
        table.half_width - 0.05,
        table.half_depth - 0.05,
        table.under + 0.003,
        _ring(table) + 0.003,
        "round",
    )


def _ring(table: Top) -> float:
    return 0.052 * table.has(aprons="ring")


@SHOP.part("base.tulip", "hardware", base="tulip")
def tulip_base(table: Top) -> Iterator[Member]:
    yield tulip(
        _spread(table), 0.3 * _girth(table), 0.3 * table.short_side, table.under - _ring(table)
    )


def _hub(table: Top) -> float:
    return least(0.3 * table.under, 0.23, 0.015)


@SHOP.part("column", "frame", base="four_feet three_feet")
def turned_column(table: Top) -> Iterator[Member]:
    hub, girth = _hub(table), _girth(table)
    yield turned(
        0.7 * hub * Z, (table.under - _ring(table) + 0.005) * Z, 0.56 * girth, "vase", sides=24
    )
    block = [(0.2, 0.54), (0.4, 0.6), (0.5, 0.66), (0.5, 1.12), (0.4, 1.18)]
    yield lathe([(r * girth, z * hub) for r, z in block], sides=24)


@SHOP.part("feet.pedestal_3", "frame", turns=3, base="three_feet")
@SHOP.part("feet.pedestal_4", "frame", turns=4, base="four_feet")
def column_feet(table: Top) -> Iterator[Member]:
    three, hub, t = table.has(base="three_feet"), _hub(table), steps(10)
    out, reach = (Y if three else (X + Y) / np.sqrt(2)), (1.25 if three else 1.15) * _spread(table)
    path = np.outer(0.012 + (reach - 0.012) * t, out) + np.outer(
        hub * spline([0.9, 0.86, 0.5, 0.2, 0.13], t), Z
    )
    thick, toe = 0.36 * _girth(table), 0.94 * reach * out
    yield sawn(path, thick, hub * (0.3 - 0.17 * t), np.cross(out, Z), ease=0.005, ends=True)
    yield rod(line(toe, toe + 0.13 * hub * Z), least(0.34 * thick, 0.04 * reach, 0.001), out)


def _plate(table: Top) -> tuple[float, float]:
    """The height of its underside, and half its side."""
    return table.under - _ring(table) - 0.016, 0.075 + 0.2 * table.short_side


@SHOP.part("mount", "hardware", base=f"{SPLAYED} four_star column")
def mount(table: Top) -> Iterator[Member]:
    bottom, half = _plate(table)
    yield columns.plate(lambda x, _: np.full_like(x, bottom + 0.016), bottom, half)


def _star(table: Top) -> columns.Star:
    return columns.Star(
        1.3 * _spread(table), 0.012, 0.02 + within(table.d.tube, 0.018, 0.04), castors=False
    )


@SHOP.part("base.four_star", "hardware", turns=4, base="four_star")
def star(table: Top) -> list[Member]:
    return _star(table).blade()


@SHOP.part("column.four_star", "hardware", base="four_star")
def star_column(table: Top) -> list[Member]:
    return _star(table).column(_plate(table)[0])


@SHOP.part("base.disc", "hardware", base="column")
def disc(table: Top) -> Iterator[Member]:
    yield columns.disc(0.92 * _spread(table))


@SHOP.part("column.bar", "hardware", base="column")
def post(table: Top) -> Iterator[Member]:
    z = _plate(table)[0]
    yield lathe([(0.03, 0.04), (0.03, z - 0.03), (0.05, z - 0.012), (0.05, z + 0.005)], 24)


def _splayed(table: Top) -> tuple[Leg, Leg]:
    bottom, half = _plate(table)
    size = (
        0.014 + 0.008 * table.short_side
        if table.has(base="wire")
        else within(0.7 * table.leg, 0.03, 0.046)
    )
    foot = xyz(0.1 + 0.5 * table.half_width, -0.1 - 0.5 * table.half_depth, 0.0)
    front, rear = (
        socketed(foot * end, xyz(half - 0.04, 0.04 - half, bottom) * end, 0.011, size)
        for end in (1, REAR)
    )
    return front, rear


@SHOP.part("legs.dowel", "frame", base="dowel")
@SHOP.part("legs.wire", "hardware", base="wire")
def splayed(table: Top) -> Iterator[Member]:
    for leg in _splayed(table):
        yield from leg.members("plain" if table.has(base="dowel") else "steel")


@SHOP.part("stretchers.braces", "hardware", stretchers="braces")
def braces(table: Top) -> list[Member]:
    return legs.braces(_splayed(table))


def _head(table: Top, margin: float) -> Floats:
    corner = {"round": 0.72, "soft": 0.97}.get(table.options["top"], 1.0)
    ends = 0.0 if table.has(top="round") else 0.7 * table.ends
    inset = table.overhang + margin
    return xyz(
        corner * (table.half_width - inset) - ends, corner * (inset - table.half_depth), table.under
    )


@SHOP.part("legs.loops_{width}", "hardware", base="loops")
def loops(table: Top) -> Iterator[Member]:
    tube, outer = within(table.d.tube, 0.02, 0.045), _head(table, 0.03)
    for x in _stations(table, outer[0]):
        head = xyz(x, *outer[1:])
        corners = [head + 0.001 * Z, head * (1 - Z) + tube / 2 * Z]
        yield sawn(
            bent([*corners, *(c * REAR for c in corners[::-1])], 0.6 * tube, 2), 1.5 * tube, tube
        )
        yield sawn(line(head, head * REAR) - (tube / 2 - 0.003) * Z, 1.4 * tube, tube)


@SHOP.part("stretchers.tie", "hardware", stretchers="tie")
def tie(table: Top) -> Iterator[Member]:
    tube = within(table.d.tube, 0.02, 0.045)
    end = _head(table, 0.03) * X + tube / 2 * Z
    yield sawn(line(end * MIRROR, end), 0.8 * tube, tube, Z)


def _hairpin_corners(table: Top) -> Iterator[tuple[Floats, Floats]]:
    """Each leg's corner, and the way in from it along x and y."""
    head = _head(table, 0.02)
    for corner in (head, head * REAR):
        yield corner, -np.sign(corner) * (1 - Z)
    if table.has(width="long"):
        yield head * (1 - X) + 0.06 * X, X + Y
        yield head * (1 - X) * REAR + 0.06 * X, X - Y


def _fork(table: Top) -> float:
    return least(0.105, 0.45 * table.short_side - 0.005)


@SHOP.part("legs.{legs}_{width}", "hardware", base="hairpin", legs="two_rod three_rod")
def hairpins(table: Top) -> Iterator[Member]:
    wire, fork = 0.003 + 0.1 * within(table.d.tube, 0.02, 0.04), _fork(table)
    for corner, inward in _hairpin_corners(table):
        tip = (
            corner * (1 - Z)
            - (0.02 + 0.7 * table.d.splay)
            * table.height
            * inward
            * np.array([corner[0] > 0.061, 1, 0])
            + wire * Z
        )
        a, b = (corner + fork * inward * axis + 0.002 * Z for axis in (X, Y))
        across = 0.012 * inward * (X - Y)
        bend = [tip + np.cos(t) * across + 0.017 * (1 - np.sin(t)) * Z for t in steps(6, 0, np.pi)]
        yield rod(np.array([a, *bend, b]), wire, inward, sides=8, winding=True)
        if table.has(legs="three_rod"):
            yield rod(line(tip, corner + 0.002 * Z), 0.8 * wire, sides=8)


@SHOP.part("plates.{width}", "hardware", base="hairpin")
def plates(table: Top) -> Iterator[Member]:
    half = _fork(table) / 2
    for corner, inward in _hairpin_corners(table):

        def surface(u: Floats, v: Floats, middle: Floats = corner + half * inward) -> Floats:
            return middle + xyz(u, v, 0.0) * (half + 0.016)

        yield slab(surface, 0.008, 0.001, corners=12, cells=(4, 4))
