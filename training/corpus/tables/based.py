"""Tables whose top is screwed to trestles, a column, or steel legs."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ..curves import MIRROR, X, Y, Z, along, bent, line, spline, steps, xyz
from ..family import Built, Design, part
from ..members import Member, rod, sawn, slab
from ..turnings import lathe, tulip, turned
from .framed import REAR
from .tops import board, top


def trestle(d: Design) -> Iterator[Built]:
    yield top(d, d.option("top") or "square")
    x, under, reach = d.width / 2 - d.ends, d.height - d.top, d.depth / 2 - d.overhang
    t = np.array([-1, -0.8, -0.35, 0.35, 0.8, 1])
    heights = d.leg * np.array([0.5, 0.68, 1, 1, 0.68, 0.5])
    cleat = sawn(xyz(x, reach * t, under + 0.003 - heights / 2), d.leg, heights, ends=True)
    yield part("cleats", "frame", cleat)
    kind, head = d.option("legs"), xyz(x, 0.0, under - d.leg / 2)
    if kind == "crossed":
        foot, shoulder = xyz(x, -reach, 0.0), xyz(x, 0.62 * reach, under - 0.3 * d.leg)
        # Each is thinner than the cleat, and one than the other, so that no faces share a plane.
        legs = [
            sawn(line(foot * end, shoulder * end), k * d.leg, d.leg * np.array([1.3, 0.6]), X)
            for end, k in ((1, 0.82), (REAR, 0.74))
        ]
        joint = along(foot, shoulder, 1 / 1.62)
    else:
        sole = sawn(xyz(x, reach * t, heights / 2), d.leg, heights, ends=True)
        yield part("feet.trestle", "frame", sole)
        base = xyz(x, 0.0, d.leg / 2)
        joint = along(base, head, d.stretcher)
        if kind == "turned":
            legs = [turned(base, head, 0.66 * d.leg, "baluster", sides=16)]
            joint = along(base, head, 0.36)
        else:
            waist = 0.6 * reach * spline([1, 0.72, 0.6, 0.72, 1], steps(12))
            legs = [sawn(along(base, head, steps(12)), 0.6 * d.leg, waist)]
    yield part(f"legs.trestle_{kind}", "frame", *legs)
    if d.option("stretchers"):
        height = d.leg * (1.1 if kind == "board" else 0.55)
        beam = sawn(line(joint * MIRROR, joint), height, 0.45 * d.leg, Z)
        yield part(f"stretchers.beam_{kind}", "frame", beam)


def pedestal(d: Design) -> Iterator[Built]:
    yield top(d, "round")
    under, radius, base = d.height - d.top, d.width / 2, d.option("base")
    if d.option("aprons"):
        ring = board(radius - 0.05, radius - 0.05, under + 0.003, 0.055, "round")
        yield part("aprons.round", "frame", ring)
    if base == "tulip":
        column = tulip(d.spread * radius, 0.3 * d.leg, 0.3 * radius, under)
        yield part("base.tulip", "hardware", column)
        return
    turns, hub = {"three_feet": 3, "four_feet": 4}[base or ""], 0.3 * under
    column = turned(0.62 * hub * Z, (under + 0.003) * Z, 0.56 * d.leg, "vase", sides=24)
    block = [(0.2, 0.54), (0.4, 0.6), (0.5, 0.66), (0.5, 1.12), (0.4, 1.18)]
    yield part("column", "frame", column, lathe([(r * d.leg, z * hub) for r, z in block], sides=24))
    out, t = (Y if turns == 3 else (X + Y) / np.sqrt(2)), steps(10)
    reach = (1.25 if turns == 3 else 1.15) * d.spread * radius
    path = (reach * t)[:, None] * out + hub * spline([0.9, 0.86, 0.5, 0.2, 0.13], t)[:, None] * Z
    thick = 0.36 * d.leg
    foot = sawn(path, thick, hub * (0.3 - 0.17 * t), np.cross(out, Z), ease=0.005, ends=True)
    pad = rod(line(0.94 * reach * out, 0.94 * reach * out + 0.13 * hub * Z), 0.34 * thick, out)
    yield part(f"feet.pedestal_{turns}", "frame", foot, pad, turns=turns)


def _plate(middle: Floats) -> Member:
    return slab(
        lambda u, v: middle + xyz(0.068 * u, 0.068 * v, 0.0), 0.005, 0.001, corners=12, cells=(4, 4)
    )


def steel(d: Design) -> Iterator[Built]:
    yield top(d, d.option("top") or "square")
    under, kind = d.height - d.top, d.option("legs")
    head = xyz(d.width / 2 - d.overhang - d.ends, d.overhang - d.depth / 2, under)
    if kind == "loops":
        corners = [head, head * [1, 1, 0] + d.tube / 2 * Z]
        path = bent([*corners, *(c * REAR for c in corners[::-1])], 0.6 * d.tube, 2)
        bar = line(head, head * REAR) - (d.tube / 2 - 0.002) * Z
        members = (sawn(path, 1.5 * d.tube, d.tube), sawn(bar, 1.4 * d.tube, d.tube))
        yield part("legs.loops", "hardware", *members)
        if d.option("stretchers"):
            end = head * [1, 0, 0] + d.tube / 2 * Z
            tie = sawn(line(end * MIRROR, end), 0.8 * d.tube, d.tube, Z)
            yield part("stretchers.tie", "hardware", tie)
        return
    legs, plates, wire = [], [], 0.003 + 0.1 * d.tube
    for corner in (head, head * REAR):
        inward = np.sign(corner) * [-1, -1, 0]
        tip = corner * [1, 1, 0] - d.splay * d.height * inward + wire * Z
        a, b = (corner + 0.105 * inward * axis + 0.002 * Z for axis in (X, Y))
        across = 0.012 * inward * (X - Y)
        bend = [tip + np.cos(t) * across + 0.017 * (1 - np.sin(t)) * Z for t in steps(6, 0, np.pi)]
        legs.append(rod(np.array([a, *bend, b]), wire, inward, sides=8, winding=True))
        if kind == "three_rod":
            legs.append(rod(line(tip, corner + 0.002 * Z), 0.9 * wire, sides=8))
        plates.append(_plate(corner + 0.052 * inward - 0.001 * Z))
    yield part(f"legs.{kind}", "hardware", *legs)
    yield part("plates", "hardware", *plates)
