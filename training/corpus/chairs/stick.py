"""Stick chairs and stools: a solid seat, into which the legs and the back are socketed."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats
from shapewright.inference.registration.pose import turn

from ..curves import MIRROR, Scalars, X, Y, Z, along, circle, horseshoe, line, spline, steps, xyz
from ..family import Built, Design, Family, Ranges, fixed, part
from ..finishes import CAFE, COUNTRY, MODERN
from ..members import loop, rod, sawn, slab
from ..turnings import turned
from . import bases
from .backs import fan

RUNNER = 0.036  # the height of a rocker's runner


class Stick:
    def __init__(self, d: Design, *, rocks: bool) -> None:
        self.d = d
        self.half_width, self.half_depth = d.seat_width / 2, d.seat_depth / 2
        x, y = self.half_width - 0.075, self.half_depth - 0.075
        self.tops = (self.seat_point(x, -y, 0.6), self.seat_point(0.8 * x, 0.92 * y, 0.6))
        front = xyz(x + d.splay, -y - 0.7 * d.splay, 0.0)
        rear = xyz(0.8 * x + d.splay, 0.92 * y + d.rake, 0.0)
        self.feet = (front, rear)
        if rocks:
            self.feet = (self.runner(0.13), self.runner(0.7))
        self.rocks = rocks

    def seat_point(self, x: Scalars, y: Scalars, depth: float = 0.5) -> Floats:
        """A point inside the seat, `depth` of the way down through it."""
        d = self.d
        return xyz(x, y, d.seat_height - depth * d.seat_thickness - d.tilt * np.asarray(y))

    def runner(self, t: Scalars) -> Floats:
        d = self.d
        x = self.half_width - 0.075 + d.splay - 0.05 * np.asarray(t)
        y = -self.half_depth - 0.075 + (d.seat_depth + 0.4) * np.asarray(t)
        return xyz(x, y, RUNNER / 2 + d.rock * (np.asarray(t) - 6 / 14) ** 2)

    def seat(self) -> Built:
        d = self.d
        member = slab(
            lambda u, v: self.seat_point(u * self.half_width * (1 - 0.04 * v), v * self.half_depth),
            d.seat_thickness,
            0.008,
            corners=(d.squareness, 3.0),
            cells=(12, 12),
            crown=-0.4 * d.seat_thickness,
            normal=Z,
        )
        return part("seat.saddle", "frame", member)

    def cushion(self) -> Built:
        x, y = self.half_width - 0.055, self.half_depth - 0.045
        member = slab(
            lambda u, v: self.seat_point(u * x, v * y - 0.022, 0.0) + 0.006 * Z,
            0.046,
            0.018,
            corners=(4.0, 2.8),
            crown=0.012,
            soft=True,
        )
        return part("cushion.saddle", "upholstery", member)

    def legs(self, pattern: str) -> Iterator[Built]:
        for name, foot, top in zip(("front_legs", "rear_legs"), self.feet, self.tops, strict=True):
            leg = turned(foot, top, self.d.leg / 2 * (0.9 if self.rocks else 1), pattern)
            yield part(f"{name}.{pattern}{'_short' * self.rocks}", "frame", leg)
        if self.rocks:
            t = steps(14)
            height = RUNNER * (1 - 1.1 * (t - 6 / 14) ** 2)
            yield part("runners", "frame", sawn(self.runner(t), 0.034, height, ends=True))

    def stretchers(self, kind: str) -> Built:
        def rungs(height: float) -> list[Floats]:
            return [along(a, b, height) for a, b in zip(self.feet, self.tops, strict=True)]

        front, rear = rungs(0.34)
        ends = [along(front, rear, 0.5)] if kind == "h" else rungs(0.58)
        radius = 0.27 * self.d.leg
        cross = [turned(end * MIRROR, end, 0.9 * radius, "rung", Z, sides=8) for end in ends]
        side = turned(front, rear, radius, "rung", Z, sides=8)
        return part(f"stretchers.{kind}_turned", "frame", side, *cross)

    def socket(self, u: Scalars) -> Floats:
        """Where the back's sticks enter the seat, from post (u = ±1) to post."""
        x = (self.half_width - 0.062) * np.asarray(u)
        return self.seat_point(x, self.half_depth - 0.03 - 0.075 * np.abs(u) ** 2.4)

    def crest(self, u: Scalars) -> Floats:
        d = self.d
        rise = xyz(d.flare * np.asarray(u), d.lean + 0.02 * np.square(u), d.back_height)
        return self.socket(u) + rise

    def comb(self, count: int) -> Iterator[Built]:
        d, u = self.d, steps(14, -1.14, 1.14)
        heights = d.crest + d.arch * (1 - u**2)
        up = self.crest(0.0) - self.socket(0.0)
        rail = sawn(self.crest(u), heights, 0.026, up, ease=0.006, ends=True)
        yield part("top_rail.comb", "frame", rail)
        post = turned(self.socket(1.0), self.crest(1.0), 0.0128, "spindle")
        yield part("back_posts", "frame", post)
        sticks = [
            turned(self.socket(u), self.crest(u), d.stick / 2, "spindle", sides=8)
            for u in fan(count)
        ]
        yield part(f"back.comb_{count}", "frame", *sticks)

    def bow(self, u: Scalars) -> Floats:
        """A hoop that leaves the seat at u = ±1."""
        d, foot = self.d, self.socket(1.0)
        wide = 0.96 * foot[0] + d.flare
        reach = spline(
            [0, 0.56 * wide, 0.93 * wide, wide + 0.01, foot[0] + 0.015, foot[0]], np.abs(u)
        )
        rise = spline([1, 0.965, 0.8, 0.55, 0.27, 0], np.abs(u))
        return foot + xyz(
            np.sign(u) * reach - foot[0], (d.lean + 0.06) * rise, (d.back_height + 0.02) * rise
        )

    def hoop(self, count: int) -> Iterator[Built]:
        u = steps(32, -1, 1)
        yield part("back_frame.bow", "frame", rod(self.bow(u * (0.7 + 0.3 * u**2)), 0.0118, Y))
        sticks = [
            turned(self.socket(at), self.bow(0.46 * at), self.d.stick / 2, "spindle", sides=8)
            for at in fan(count)
        ]
        yield part(f"back.bow_{count}", "frame", *sticks)

    def captain(self) -> Iterator[Built]:
        """A low rail that runs on to form the arms."""
        d = self.d
        d.comes_with("arms", "bow")

        def rail(u: Scalars) -> Floats:
            plan = horseshoe(u, self.half_width + 0.012, self.half_depth + 0.03, -0.15)
            rise = 0.05 * np.cos(np.asarray(u) * np.pi / 2) ** 2
            return plan + xyz(0.0, 0.0, d.seat_height + d.arm_height + rise)

        u = steps(30, -1, 1)
        hump = np.exp(-((u / 0.42) ** 4))
        member = sawn(
            rail(u), 0.024 + d.crest * hump / 1.6, 0.046 - 0.016 * hump, Z, ease=0.008, ends=True
        )
        yield part("top_rail.captain", "frame", member)
        sticks = []
        for place in fan(8, 1.1):
            x, y, _ = horseshoe(place, self.half_width - 0.036, self.half_depth - 0.028, -0.15)
            sticks.append(turned(self.seat_point(x, y), rail(place), 0.0098, "spindle", sides=8))
        yield part("back.captain", "frame", *sticks)

    def arms(self, back: str) -> Built:
        d = self.d
        share = d.arm_height / d.back_height
        post = along(self.socket(1.0), self.crest(1.0), share)
        root = post if back == "comb" else self.bow(1 - 0.72 * share)
        hand = xyz(self.half_width + 0.022, -self.half_depth + 0.09, root[2] + 0.3 * d.tilt)
        t = np.array([0, 0.12, 0.3, 0.5, 0.7, 0.86, 0.95, 1])

        def rest(t: Scalars) -> Floats:
            return along(root, hand, t) + np.multiply.outer(
                np.sin(np.pi * np.asarray(t)), 0.022 * X
            )

        width = np.array([15, 26, 32, 38, 48, 54, 46, 28]) / 1000
        members = [sawn(rest(t), width, 0.019, ease=0.005, ends=True)]
        for place, y, radius in ((0.86, -0.085, 0.0115), (0.45, 0.015, d.stick / 2)):
            foot = self.seat_point(self.half_width - 0.032, y)
            members.append(turned(foot, rest(place), radius, "spindle", sides=8))
        return part(f"arms.{back}", "frame", *members)

    def parts(self) -> Iterator[Built]:
        d = self.d
        yield self.seat()
        yield from self.legs(d.option("legs") or "plain")
        if stretchers := d.option("stretchers"):
            yield self.stretchers(stretchers)
        if d.option("cushion"):
            yield self.cushion()
        kind, _, count = (d.option("back") or "").partition("_")
        if kind == "captain":
            yield from self.captain()
        elif kind:
            yield from (self.comb if kind == "comb" else self.hoop)(int(count))
            if d.option("arms"):
                yield self.arms(kind)


def stick_chair(d: Design) -> Iterator[Built]:
    return Stick(d, rocks=False).parts()


def rocker(d: Design) -> Iterator[Built]:
    return Stick(d, rocks=True).parts()


def disc(radius: float, middle: float, thickness: float, edge: float, crown: float) -> Built:
    """A round seat, or if it is crowned and not dished, its cushion."""
    member = slab(
        lambda u, v: xyz(radius * u, radius * v, middle),
        thickness,
        edge,
        corners=2,
        cells=(12, 12),
        crown=crown,
        soft=crown > 0,
    )
    return part(
        *(("cushion.round", "upholstery") if crown > 0 else ("seat.round", "frame")), member
    )


def stool(d: Design) -> Iterator[Built]:
    radius, under = d.seat_width / 2, d.seat_height - d.seat_thickness

    yield disc(radius, under + d.seat_thickness / 2, d.seat_thickness, 0.008, -0.005)
    if d.option("cushion"):
        yield disc(radius - 0.004, d.seat_height - 0.014 + d.cushion / 2, d.cushion, 0.02, 0.012)
    base = d.option("base")
    if base == "column":
        yield from bases.bar_column(d, under)
        return
    turns, metal = (3 if base == "three_legs" else 4), base == "steel_legs"
    out = Y if turns == 3 else (X + Y) / np.sqrt(2)
    top = out * (radius - 0.05) + (under + 0.4 * d.seat_thickness) * Z
    foot = out * (radius - 0.03 + d.splay * d.seat_height * (1.25 if turns == 3 else 1))
    if metal:
        yield part("legs.stool_steel", "hardware", rod(line(foot, top), 0.011, out), turns=4)
    else:
        pattern = d.option("legs") or "plain"
        leg = turned(foot, top, d.leg / 2, pattern, out, sides=16)
        yield part(f"legs.stool_{pattern}_{turns}", "frame", leg, turns=turns)
    kind, joint = d.option("stretchers"), along(foot, top, 0.36)
    if kind == "ring":
        reach = np.hypot(*joint[:2]) + (0.009 if metal else 0.42 * d.leg)
        ring = loop(circle(reach, joint[2]), 0.0085, Z)
        yield part(f"foot_ring.{base}", "hardware", ring)
    elif kind:
        following = joint @ turn(2 * np.pi / turns)
        rung = rod(line(joint, following), 0.0075 if metal else 0.25 * d.leg, Z)
        yield part(f"stretchers.{base}", "hardware" if metal else "frame", rung, turns=turns)


STICK: Ranges = {
    "seat_height": (0.42, 0.47),
    "seat_width": (0.42, 0.54, "size"),
    "seat_depth": (0.39, 0.47, "size"),
    "seat_thickness": (0.03, 0.046, "bulk"),
    "squareness": (4.0, 7.0),
    "leg": (0.033, 0.048, "bulk"),
    "splay": (0.04, 0.09, "sweep"),
    "rake": (0.06, 0.13, "sweep"),
    "back_height": (0.36, 0.58),
    "lean": (0.06, 0.14),
    "flare": (0.01, 0.06, "sweep"),
    "crest": (0.045, 0.095),
    "arch": (0.0, 0.03),
    "stick": (0.012, 0.017, "bulk"),
    "arm_height": (0.2, 0.25),
    **fixed(tilt=0.02),
}
STOOL: Ranges = {
    "seat_height": (0.42, 0.52),
    "seat_width": (0.29, 0.39, "size"),
    "seat_thickness": (0.026, 0.048, "bulk"),
    "leg": (0.032, 0.046, "bulk"),
    "splay": (0.11, 0.19),
    "cushion": (0.045, 0.075),
}
CUSHION = {"none": 5, "pad": 1}

FAMILIES = (
    Family(
        "windsor",
        "Windsor",
        3,
        stick_chair,
        {**STICK, "back_height": (0.46, 0.62)},
        {
            "back": {"bow_7": 3, "bow_5": 2, "captain": 2, "none": 0.005},
            "legs": {"baluster": 3, "bamboo": 2, "plain": 1},
            "arms": {"none": 3, "flat": 2},
            "stretchers": {"h": 5, "box": 1, "none": 0.05},
            "cushion": CUSHION,
        },
        (*COUNTRY, "ebonised_tan"),
    ),
    Family(
        "spindle_back",
        "Spindle-back",
        3,
        stick_chair,
        STICK,
        {
            "back": {"comb_4": 2, "comb_5": 3, "comb_6": 2, "none": 0.005},
            "legs": {"plain": 4, "baluster": 1, "bamboo": 1},
            "arms": {"none": 4, "flat": 1},
            "stretchers": {"h": 3, "box": 2, "none": 2},
            "cushion": CUSHION,
        },
        (*COUNTRY, "ebonised_tan", "teak_black"),
    ),
    Family(
        "rocking",
        "Rocking",
        1.5,
        rocker,
        {
            **STICK,
            "seat_height": (0.39, 0.44),
            "seat_width": (0.48, 0.56, "size"),
            "seat_depth": (0.44, 0.5, "size"),
            "splay": (0.035, 0.065),
            "back_height": (0.56, 0.74),
            "lean": (0.14, 0.23),
            "tilt": (0.06, 0.12),
            "rock": (0.26, 0.38),
        },
        {
            "back": {"comb_5": 2, "comb_6": 2, "bow_7": 1},
            "legs": {"plain": 1, "baluster": 1},
            "arms": {"flat": 5, "none": 1},
            "stretchers": {"h": 1, "box": 2, "none": 0.05},
            "cushion": {"none": 2, "pad": 1},
        },
        (*COUNTRY, "mahogany_oxblood"),
    ),
    Family(
        "round_stool",
        "Round stool",
        0.7,
        stool,
        STOOL,
        {
            "base": {"four_legs": 3, "three_legs": 2, "steel_legs": 1},
            "legs": {"plain": 3, "baluster": 1},
            "stretchers": {"none": 1, "rungs": 1},
            "cushion": {"none": 3, "pad": 1},
        },
        (*COUNTRY, *MODERN),
    ),
    Family(
        "bar_stool",
        "Bar stool",
        0.8,
        stool,
        {**STOOL, "seat_height": (0.64, 0.8), "splay": (0.1, 0.15), "spread": (0.19, 0.24)},
        {
            "base": {"four_legs": 3, "steel_legs": 2, "column": 2},
            "legs": {"plain": 3, "bamboo": 1},
            "stretchers": {"ring": 3, "rungs": 1, "none": 0.02},
            "cushion": {"none": 1, "pad": 1},
        },
        (*CAFE, *MODERN),
    ),
)
