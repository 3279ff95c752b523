"""Bases that bolt to a plate under the seat, so that any such seat can take any of them."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ..curves import MIRROR, X, Y, Z, along, bent, circle, line, steps, xyz
from ..family import Built, Design, Ranges, part
from ..members import Member, Surface, loop, rod, sawn, slab
from ..turnings import lathe, tulip, turned

PLATE = 0.115  # half the side of the mounting plate
PLATE_DEPTH = 0.024
FOOT_RAIL_ABOVE = 0.52  # only a seat higher than this leaves feet needing a rest

RANGES: Ranges = {
    "spread": (0.195, 0.26, "size"),
    "star": (0.27, 0.35, "size"),
    "star_rise": (0.01, 0.06),
    "tube": (0.015, 0.023, "bulk"),
}


def plate(form: str, underside: Surface, bottom: float) -> Built:
    """A block that is flat below, and above follows `underside(x, y)`, a height, into the seat."""

    def top(u: Floats, v: Floats) -> Floats:
        return underside(u * PLATE, v * PLATE) + 0.003

    member = slab(
        lambda u, v: xyz(u * PLATE, v * PLATE, (top(u, v) + bottom) / 2),
        lambda u, v: top(u, v) - bottom,
        0.003,
        corners=10,
        cells=(6, 6),
        normal=Z,
    )
    return part(f"mount.{form}", "hardware", member)


def flat_plate(underside: float) -> Built:
    return plate("flat", lambda x, y: np.full_like(x, underside + 0.005), underside - PLATE_DEPTH)


def _gas_lift(low: float, top: float) -> Member:
    step = low + 0.58 * (top - low)
    profile = [(0.024, low), (0.027, low + 0.004), (0.027, step), (0.024, step + 0.004)]
    return lathe([*profile, (0.0145, step + 0.005), (0.0145, top - 0.03), (0.03, top + 0.004)])


def _splayed(d: Design, z: float, kind: str) -> Iterator[Built]:
    """Four straight legs of wood or wire, with crossed wire braces."""
    tops = [xyz(0.085, 0.085 * end, z + 0.0125) for end in (-1, 1)]
    feet = [xyz(d.spread, d.spread * end + 0.01, 0.0) for end in (-1, 1)]
    ends = list(zip(feet, tops, strict=True))
    if kind == "dowel":
        legs = [turned(foot, top, 0.011 + 0.26 * d.tube, "plain") for foot, top in ends]
    else:
        legs = [rod(line(foot, top), 0.0058, sides=8) for foot, top in ends]
    yield part(f"legs.{kind}", "frame" if kind == "dowel" else "hardware", *legs)
    if d.option("stretchers"):
        (front_low, rear_low), (front_high, rear_high) = (
            [along(foot, top, t) for foot, top in ends] for t in (0.48, 0.88)
        )
        spans = [(front_low, rear_high), (rear_low, front_high)]
        spans += [(front_low, front_high * MIRROR), (rear_low, rear_high * MIRROR)]
        braces = [rod(line(a, b), 0.0036, Z, sides=8) for a, b in spans]
        yield part("stretchers.braces", "hardware", *braces)


def _tube_legs(d: Design, z: float) -> Iterator[Built]:
    legs, rests = [], []
    for end in (-1, 1):
        out = xyz(1.0, 0.95 * end, 0.0)
        foot, knee = d.spread * out, 0.72 * d.spread * out + z * Z
        path = bent([foot, knee, 0.05 * out + (z + 0.002) * Z], 0.045)
        legs.append(rod(path, d.tube / 2, np.cross(Z, out)))
        rests.append(along(foot, knee, 0.38))
    yield part("legs.tube", "hardware", *legs)
    if z > FOOT_RAIL_ABOVE and d.option("stretchers"):
        spans = [rests, *([rest * MIRROR, rest] for rest in rests)]
        yield part(
            "stretchers.foot_rail",
            "hardware",
            *(rod(line(a, b), 0.36 * d.tube, Z) for a, b in spans),
        )


def _sled(d: Design, z: float) -> Iterator[Built]:
    radius, x = 0.36 * d.tube, d.spread
    front = [xyz(0.03, -0.08, z + 0.002), xyz(0.82 * x, -0.15, z), xyz(x, -x, radius)]
    rear = [xyz(x, x + 0.02, radius), xyz(0.78 * x, 0.11, z), xyz(0.03, 0.07, z + 0.002)]
    yield part("legs.sled", "hardware", rod(bent([*front, *rear], 0.04), radius, Z, winding=True))
    if d.option("stretchers"):
        end = along(front[2], front[1], 0.62)
        yield part("stretchers.sled", "hardware", rod(line(end * MIRROR, end), 0.8 * radius, Z))


def _star(d: Design, z: float, wheel_role: str, *, castors: bool) -> Iterator[Built]:
    out, tip = (Y, 0.072) if castors else ((X + Y) / np.sqrt(2), 0.022)
    hub = 0.6 * tip + 0.044 + d.star_rise
    # Four feet must reach further than five, for the same margin against tipping.
    t, reach = steps(5), d.star * (1.0 if castors else 1.05)
    path = along(0.018 * out, (reach + 0.014) * out, t)
    path[:, 2] = tip + (hub - tip) * (1 - t**1.6)
    across = np.cross(out, Z)
    width, height = (0.014 + d.tube) * (1.15 - 0.35 * t), 0.04 - 0.021 * t
    blade = sawn(path, width, height, across, ease=0.006, ends=True)
    boss = [(0.034, hub - 0.03), (0.04, hub - 0.025), (0.04, hub + 0.023), (0.034, hub + 0.028)]
    form = "five_star" if castors else "four_star"
    yield part(f"column.{form}", "hardware", lathe(boss), _gas_lift(hub - 0.04, z))
    end = reach * out
    if not castors:
        glide = rod(line(end, end + tip * Z), 0.0095, out, sides=8)
        yield part("base.four_star", "hardware", blade, glide, turns=4)
        return
    yield part("base.five_star", "hardware", blade, turns=5)
    axle = end + 0.012 * X + 0.026 * Z
    wheels = [
        rod(line(axle + a * Y, axle + b * Y), 0.026, Z, sides=16, ease=0.003) for a, b in TYRES
    ]
    hood = rod(line(axle - 0.008 * Y, axle + 0.008 * Y) + 0.005 * Z, 0.0255, Z)
    stem = rod(line(end + 0.04 * Z, end + tip * Z), 0.0062, sides=8)
    yield part(f"castors.{wheel_role}", wheel_role, *wheels, hood, stem, turns=5)


TYRES = ((-0.024, -0.006), (0.006, 0.024))


def bar_column(d: Design, underside: float) -> Iterator[Built]:
    """A disc foot and a tall column, with a foot ring on four spokes."""
    foot = d.spread
    disc = [(foot - 0.002, 0.0), (foot, 0.003), (foot, 0.008), (foot - 0.006, 0.012)]
    disc += [(0.5 * foot, 0.022), (0.06, 0.034), (0.038, 0.05), (0.034, 0.075)]
    yield part("base.disc", "hardware", lathe(disc, 40))
    top = lathe([(0.08, underside - 0.008), (0.085, underside - 0.005), (0.085, underside + 0.003)])
    yield part("column.bar", "hardware", _gas_lift(0.03, underside - 0.008), top)
    if d.option("stretchers"):
        z = 0.4 * underside
        spokes = [
            rod(line(z * Z + 0.01 * a, z * Z + 0.17 * a), 0.006, Z, sides=8) for a in (X, Y, -Y)
        ]
        yield part("foot_ring.column", "hardware", loop(circle(0.17, z), 0.0095, Z), *spokes)


def build(d: Design, kind: str | None, z: float, wheel_role: str = "hardware") -> Iterator[Built]:
    """The base of that kind, reaching up into a plate whose underside is at height `z`."""
    if kind in ("dowel", "wire"):
        yield from _splayed(d, z, kind)
    elif kind == "tube_legs":
        yield from _tube_legs(d, z)
    elif kind == "column":
        yield from bar_column(d, z)
    elif kind == "sled":
        yield from _sled(d, z)
    elif kind == "pedestal":
        yield part(
            "base.pedestal", "hardware", tulip(d.spread + 0.015, 0.012 + 0.7 * d.tube, 0.095, z)
        )
    else:
        yield from _star(d, z, wheel_role, castors=kind == "five_star")
