"""Garden and folding furniture: flat bars bolted side by side, under slats or canvas."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats, unit

from ..curves import MIRROR, X, Y, Z, along, bent, bspline, line, steps, xyz
from ..family import Built, Design, Family, Ranges, part
from ..finishes import GARDEN
from ..members import Member, rod, sawn, slab
from .backs import fan

LAP = 0.004  # how far bars that lie side by side sink into each other


def bar(d: Design, path: Floats, scale: float = 1.0) -> Member:
    """A side frame's bar. A slanting one is cut level at the floor, so it is longer there."""
    depth, rise = np.full(len(path), scale * d.bar), unit(path[1] - path[0])
    if path[0, 2] == 0:
        path = np.insert(path, 1, path[0] + (0.6 * depth[0] / rise[2] + 0.01) * rise, axis=0)
        depth = np.append(depth[0] / rise[2], depth)
    return sawn(path, d.stock, depth, ease=0.0025, ends=True)


def rung(end: Floats, radius: float) -> Member:
    return rod(line(end * MIRROR, end), radius, Z)


def slat(d: Design, end: Floats, width: float, across: Floats, bow: float = 0.0) -> Member:
    u = steps(6 if bow else 1, -1, 1)
    path = xyz(u * end[0], end[1] + bow * (1 - u**2), end[2])
    return sawn(path, width, d.slat, across, ease=0.003, ends=True)


def seat_slats(d: Design, front: Floats, rear: Floats, count: int) -> Built:
    """An odd number, so that one lies under the sitter's centre."""
    width = (rear - front)[1] / count - 0.009
    ends = along(front, rear, (np.arange(count) + 0.5) / count)
    members = (slat(d, end, width, unit(rear - front)) for end in ends)
    return part(f"seat.slats_{count}", "frame", *members)


def canvas(name: str, path: list[Floats], cells: int) -> Built:
    """Hung from the rungs at the ends of `path`, whose x is half its width."""

    def surface(u: Floats, v: Floats) -> Floats:
        x, y, z = np.moveaxis(bspline(path, (v + 1) / 2), -1, 0)
        return xyz(u * x, y, z - 0.015 * (1 - u**2) * (1 - v**2))

    return part(name, "upholstery", slab(surface, 0.005, 0.002, corners=200, cells=(6, cells)))


def crossed(d: Design) -> Iterator[Built]:
    """The outer bars rise from the front feet to the rear of the seat, and on to carry a back."""
    outer, half = (d.seat_width + d.stock) / 2, d.seat_depth / 2
    inner, z = outer - d.stock + LAP, d.seat_height - d.slat - 0.014
    hip, knee = xyz(outer, half - 0.01, z), xyz(inner, -half + 0.04, z - 0.012)
    toe, heel = xyz(outer, -half - d.splay, 0.0), xyz(inner, half + d.kick, 0.0)
    back, seat = d.option("back"), d.option("seat")
    if back:
        elbow = along(toe, hip, 1.14)
        top = xyz(outer, elbow[1] + d.lean, d.seat_height + d.back_height)
        yield part("back_frame.crossed", "frame", bar(d, bent([toe, elbow, top], 0.05, 4)))
        rise = top - elbow
        forward = (d.bar + d.slat - 0.008) / 2 * unit(np.cross(X, rise))
        shares, height = {"slats": ((0.42, 0.66, 0.9), 0.16), "board": ((0.78,), 0.38)}[back]
        ends = along(elbow, top, np.array(shares)) + forward + (d.stock / 2 + 0.006) * X
        slats = (slat(d, end, height * rise[2], unit(rise), d.bow) for end in ends)
        yield part(f"back.crossed_{back}", "frame", *slats)
    else:
        yield part("front_legs.crossed", "frame", bar(d, line(toe, along(toe, hip, 1.035))))
    yield part("rear_legs.crossed", "frame", bar(d, line(heel, along(heel, knee, 1.035))))
    radius = 0.27 * d.bar
    yield part("seat_rails.crossed", "frame", rung(hip, radius), rung(knee, radius))
    if d.option("stretchers"):
        rungs = (along(toe, hip, 0.2), along(heel, knee, 0.2))
        yield part("stretchers.crossed", "frame", *(rung(end, 0.85 * radius) for end in rungs))
    x = inner - d.stock / 2 - 0.003
    if seat == "canvas":
        ends = np.array([xyz(x, *end[1:]) + 0.6 * radius * Z for end in (knee, hip)])
        sag = [along(ends[0], ends[1], t) - 0.018 * Z for t in (0.3, 0.7)]
        yield canvas("seat.canvas", [ends[0], *sag, ends[1]], 10)
        return
    front, rear = (xyz(x, end * half, d.seat_height - d.slat / 2) for end in (-1, 1))
    inset = xyz(-0.03, 0.0, -d.slat / 2 - 0.019 + LAP)
    bearer = line(front + inset + 0.012 * Y, rear + inset + 0.008 * Y)
    yield part("aprons.bearers", "frame", sawn(bearer, d.stock, 0.038, ends=True))
    yield seat_slats(d, front, rear, 7 if seat == "slats" else 3)


def deck_chair(d: Design) -> Iterator[Built]:
    """Two crossed frames, a prop, and a sling from the top of one frame to the top of the other."""
    d.comes_with("back", "sling")
    middle = d.seat_width / 2 + 1.5 * d.stock
    inner, outer = middle - d.stock + LAP, middle + d.stock - LAP
    toe, top = xyz(middle, -d.reach, 0.0), xyz(middle, 0.2 + d.lean, d.height)
    heel, knee = xyz(inner, 0.3 + d.lean + d.kick, 0.0), xyz(inner, 0.06 - d.reach, d.knee)
    radius = 0.32 * d.bar
    for name, foot, end, low in (("back_frame", toe, top, 0.12), ("rear_legs", heel, knee, 0.16)):
        rungs = (rung(end, radius), rung(along(foot, end, low), radius))
        yield part(f"{name}.deck", "frame", bar(d, line(foot, along(foot, end, 1.03))), *rungs)
    pivot, catch = along(toe, top, 0.74), along(heel, knee, 0.22) + 0.55 * d.bar * Z
    pivot[0] = catch[0] = outer
    prop = bar(d, along(catch, pivot, np.array([-0.04, 1.04])), 0.85)
    yield part("prop.deck", "frame", prop, rung(catch, 0.8 * radius))
    if d.option("arms"):
        root = along(toe, top, 0.6) * [0, 1, 1] + outer * X
        hand, foot = root + xyz(0.0, -0.42, -0.01), along(toe, top, 0.17) * [0, 1, 1] + outer * X
        rest = sawn(line(root + 0.03 * Y, hand) + 0.012 * X, d.stock + 0.026, 0.018, ends=True)
        post = bar(d, line(foot - 0.02 * Z, along(root, hand, 0.85)), 0.8)
        yield part("arms.deck", "frame", rest, post)
    x = d.seat_width / 2 - 0.004
    front, rear = (xyz(x, *end[1:]) + 0.6 * radius * Z for end in (knee, top))
    hollow = [
        along(front, rear, t) - k * d.sag * Z for t, k in ((0.2, 0.7), (0.5, 1.3), (0.8, 0.5))
    ]
    yield canvas("seat.sling", [front, *hollow, rear], 20)


def adirondack(d: Design) -> Iterator[Built]:
    """Stringers slope from the front legs to the ground; broad arms hold the back's rail."""
    x, half = d.seat_width / 2 - 0.02, d.seat_depth / 2
    heel = xyz(x, half + d.kick, 0.0)
    knee = xyz(x, -half, d.seat_height - d.slat - d.bar / 2)
    yield part("rear_legs.stringer", "frame", bar(d, line(heel, knee)))
    slope = unit(heel - knee)
    up = np.cross(X, slope)
    lift = ((d.bar + d.slat) / 2 - 2 * LAP) * up + (d.stock / 2 - LAP) * X
    hip = knee + d.seat_depth * slope
    yield seat_slats(d, knee + lift - 0.01 * slope, hip + lift, 5)

    height = d.seat_height + d.arm_height
    toe = xyz(x + d.stock - LAP, -half + 0.07, 0.0)
    yield part("front_legs.plank", "frame", bar(d, line(toe, toe + height * Z), 0.9))
    foot, rise = hip + 0.02 * slope - 0.015 * Z, xyz(0.0, d.lean, d.back_height)
    behind = (d.slat / 2 + 0.014 - LAP) * unit(np.cross(rise, X))
    shoulder = along(foot, foot + rise, 0.52) + behind + 0.085 * X
    rails = (line(end * MIRROR, end) for end in (foot + behind + 0.004 * X, shoulder))
    yield part(
        "back_frame.rails", "frame", *(sawn(r, 0.055, 0.028, rise, ends=True) for r in rails)
    )
    count, slats = int((d.option("back") or "").partition("_")[2]), []
    for u in fan(count, (count + 1) / count):
        low = foot * [0, 1, 1] + u * (x - d.stock / 2) * X - 0.04 * rise
        high = low + rise * (1.04 - d.arch * u**2) + d.flare * u * X
        widths = 2 * (x - d.stock / 2 + np.array([0, d.flare])) / count - 0.009
        slats.append(sawn(line(low, high), widths, d.slat, ease=0.004, ends=True))
    yield part(f"back.fan_{count}", "frame", *slats)
    d.comes_with("arms", "paddle")
    t = np.array([0, 0.3, 0.6, 0.85, 0.96, 1])
    root, hand = shoulder + xyz(-0.03, 0.025, 0.02), toe + xyz(0.02, -0.085, height + 0.006)
    widths = d.arm_width * np.array([0.45, 0.62, 0.88, 1, 0.9, 0.66])
    yield part("arms.paddle", "frame", sawn(along(root, hand, t), widths, 0.022, ends=True))


CROSSED: Ranges = {
    "seat_height": (0.42, 0.48),
    "seat_width": (0.36, 0.47, "size"),
    "seat_depth": (0.32, 0.42, "size"),
    "stock": (0.012, 0.024, "bulk"),
    "bar": (0.024, 0.042, "bulk"),
    "slat": (0.012, 0.018, "bulk"),
    "splay": (0.0, 0.06),
    "kick": (0.03, 0.11),
    "back_height": (0.33, 0.48),
    "lean": (0.025, 0.09),
    "bow": (0.006, 0.028),
}

FAMILIES = (
    Family(
        "bistro",
        "Slatted folding",
        2,
        crossed,
        CROSSED,
        {
            "back": {"slats": 3, "board": 2, "none": 0.005},
            "seat": {"slats": 3, "planks": 1},
            "stretchers": {"rungs": 8, "none": 1},
        },
        GARDEN,
    ),
    Family(
        "camp_stool",
        "Camp stool",
        0.4,
        crossed,
        {**CROSSED, "seat_height": (0.38, 0.48), "splay": (-0.01, 0.02), "kick": (-0.01, 0.02)},
        {"seat": {"canvas": 3, "slats": 1}, "stretchers": {"rungs": 3, "none": 1}},
        GARDEN,
    ),
    Family(
        "deck",
        "Deck chair",
        0.8,
        deck_chair,
        {
            "seat_width": (0.46, 0.58, "size"),
            "stock": (0.018, 0.026, "bulk"),
            "bar": (0.034, 0.048, "bulk"),
            "reach": (0.4, 0.54, "size"),
            "lean": (0.16, 0.34),
            "height": (0.72, 0.98),
            "knee": (0.32, 0.42),
            "kick": (-0.04, 0.08),
            "sag": (0.16, 0.28),
        },
        {"arms": {"none": 3, "flat": 1}},
        GARDEN,
    ),
    Family(
        "adirondack",
        "Adirondack",
        1.5,
        adirondack,
        {
            "seat_height": (0.36, 0.43),
            "seat_width": (0.5, 0.6, "size"),
            "seat_depth": (0.44, 0.52, "size"),
            "stock": (0.02, 0.032, "bulk"),
            "bar": (0.07, 0.1, "bulk"),
            "slat": (0.016, 0.022, "bulk"),
            "kick": (0.33, 0.45),
            "back_height": (0.7, 0.86),
            "lean": (0.22, 0.36),
            "arch": (0.02, 0.2),
            "flare": (0.0, 0.04),
            "arm_height": (0.16, 0.21),
            "arm_width": (0.1, 0.15),
        },
        {"back": {"fan_5": 1, "fan_7": 1}},
        GARDEN,
    ),
)
