"""Post-and-rail chairs: four legs and aprons, with the rear legs rising to carry the back."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ..curves import (
    MIRROR,
    Scalars,
    X,
    Y,
    Z,
    along,
    bent,
    bezier,
    ellipse,
    horseshoe,
    line,
    spline,
    steps,
    xyz,
)
from ..family import Built, Design, Family, Ranges, fixed, part
from ..finishes import ANTIQUE, COUNTRY, MODERN
from ..members import Member, loop, rod, sawn, slab
from ..turnings import turned
from . import backs

POST_STATIONS = np.concatenate([steps(4, -1, 0), steps(6)[1:]])


class Frame:
    """Where the members of one design lie. Every tenon ends on its host's centre line."""

    def __init__(self, d: Design) -> None:
        self.d = d
        half_depth = (d.seat_depth - d.leg) / 2
        top = d.seat_height - d.seat_thickness
        self.front = xyz((d.seat_width - d.leg) / 2, -half_depth, top)
        self.rear = xyz(self.front[0] - d.narrowing, half_depth, top - d.seat_drop)
        self.foot = xyz(self.front[0] + d.splay, -half_depth - d.splay, 0.0)
        self.knee = self.front - d.apron * Z

    def post(self, t: Scalars) -> Floats:
        """The rear post: t is -1 at the floor, 0 at the aprons and 1 at the top."""
        d, below, above = self.d, np.maximum(-np.asarray(t), 0), np.maximum(t, 0)
        start = self.rear[2] - d.apron / 2
        return xyz(
            self.rear[0] + d.splay * below + d.flare * above**1.5,
            self.rear[1] + d.kick * (0.35 * below + 0.65 * below**2) + d.lean * above**1.6,
            start * (1 - below) + (d.back_height + d.seat_thickness + d.apron / 2) * above,
        )

    def post_size(self, t: Scalars) -> Floats:
        d = self.d
        return d.leg * np.interp(t, [-1, -0.25, 1 / 6, 1], [0.15 + 0.85 * d.foot, 1, 1, d.tip])

    def back(self, u: Scalars, t: Scalars) -> Floats:
        """The bowed surface between the posts, in which every member of the back lies."""
        x, y, z = np.moveaxis(self.post(t), -1, 0)
        return xyz(u * x, y + self.d.bow * (1 - np.square(u)), z)

    def bar(self, path: Floats, size: Scalars, side: Floats = X, *, ends: bool = False) -> Member:
        """A member of the section that the legs have."""
        if self.d.option("legs") == "round":
            return rod(path, size / 2, side, ease=0.004 * ends)
        return sawn(path, size, size, side, ease=self.d.ease, ends=ends)

    @property
    def section(self) -> str:
        return "round" if self.d.option("legs") == "round" else "square"

    def front_legs(self) -> Built:
        d, kind = self.d, self.d.option("legs")
        top = self.front + 0.002 * Z
        if kind in ("square", "round"):
            path = np.array([self.foot, self.knee, top])
            members = [self.bar(path, d.leg * np.array([d.foot, 1, 1]), ends=True)]
        else:
            block = sawn(line(self.knee - 0.012 * Z, top), d.leg, d.leg, ease=d.ease, ends=True)
            lower = turned(self.foot, self.knee - 0.008 * Z, 0.54 * d.leg, "vase", sides=16)
            members = [block, self._cabriole() if kind == "cabriole" else lower]
        return part(f"front_legs.{kind}", "frame", *members)

    def _cabriole(self) -> Member:
        t = np.array([0, 0.02, 0.05, 0.09, 0.16, 0.28, 0.42, 0.56, 0.68, 0.78, 0.86, 0.93, 1])
        swing = np.interp(t, [0, 0.05, 0.16, 0.3, 0.56, 0.78, 0.88, 1], [5, 4, -1, -2, 3, 8, 7, 0])
        radius = np.interp(t, [0, 0.025, 0.1, 0.2, 0.5, 0.82, 1], [42, 54, 33, 28, 42, 66, 44])
        path = along(self.foot, self.knee + 0.004 * Z, t) + np.outer(swing, X - Y) * self.d.leg / 17
        return rod(path, self.d.leg * radius / 100, sides=16)

    def rear_legs(self) -> Built:
        t = POST_STATIONS[:5]
        path = np.concatenate([self.post(t), [self.rear + 0.002 * Z]])
        size = np.append(self.post_size(t), self.d.leg)
        return part(f"rear_legs.{self.section}", "frame", self.bar(path, size, ends=True))

    def posts(self) -> Built:
        member = self.bar(self.post(POST_STATIONS), self.post_size(POST_STATIONS), ends=True)
        return part(f"rear_legs.{self.section}_post", "frame", member)

    def aprons(self) -> Built:
        d, u = self.d, steps(6, -1, 1)
        drop = (d.apron / 2 - 0.0008) * Z
        front, rear = self.front - drop, self.rear - drop
        bowed = xyz(u * front[0], front[1] - d.front_bow * (1 - u**2), front[2])
        paths = (bowed, line(front, rear), line(rear * MIRROR, rear))
        # The side rails are a little shallower, so their faces share no plane with the others.
        heights = (d.apron, d.apron - 0.001, d.apron)
        rails = [
            sawn(path, height, 0.48 * d.leg, Z, ease=0.002)
            for path, height in zip(paths, heights, strict=True)
        ]
        return part("aprons", "frame", *rails)

    def deck(self, u: Floats, v: Floats, margin: float, rear_margin: float) -> Floats:
        """The plane of the aprons' tops, reaching the margins beyond the legs' centres."""
        front = self.front + (X - Y) * margin
        x, y, z = np.moveaxis(along(front, self.rear + (X + Y) * rear_margin, (v + 1) / 2), -1, 0)
        return xyz(u * x, y - self.d.front_bow * (1 - u**2) * (1 - v) / 2, z)

    def seat(self, *, backed: bool) -> Built:
        """Between posts the seat's rear corners are let into them; otherwise it caps the legs."""
        d, padded = self.d, self.d.option("seat") == "padded"
        margin = d.leg / 2 + d.overhang
        rear_margin = 0.33 * d.leg if backed else margin
        thickness = d.seat_thickness + 0.022 * padded
        member = slab(
            lambda u, v: self.deck(u, v, margin, rear_margin) + (thickness / 2 - 0.003) * Z,
            thickness + 0.003,
            (0.014, 0.014, 0.018) if padded else 0.005,
            corners=18 if padded else 26,
            crown=d.crown if padded else -0.3 * d.seat_thickness,
            soft=padded,
            normal=Z,
        )
        name = f"seat.{'padded' if padded else 'board'}{'' if backed else '_open'}"
        return part(name, "upholstery" if padded else "frame", member)

    def cushion(self) -> Built:
        d = self.d
        lift = (d.seat_thickness + 0.4 * d.cushion - 0.005) * Z
        member = slab(
            lambda u, v: self.deck(u, v, 0.004 - 0.3 * d.leg, 0.004 - 0.45 * d.leg) + lift,
            d.cushion,
            0.3 * d.cushion + 0.006,
            corners=9,
            crown=d.crown,
            soft=True,
            normal=Z,
        )
        return part("cushion.pad", "upholstery", member)

    def stretchers(self, kind: str) -> Built:
        d = self.d

        def rungs(height: float) -> tuple[Floats, Floats]:
            return along(self.foot, self.knee, height), self.post(0.93 * height - 1)

        front, rear = rungs(d.stretcher)
        paths = [line(front, rear)]
        if kind == "h":
            middle = along(front, rear, 0.5)
            paths.append(line(middle * MIRROR, middle))
        elif kind == "box":
            paths += [line(end * MIRROR, end) for end in rungs(d.stretcher + 0.12)]
        thin = [1, 0.8 if kind == "h" else 1, 1]
        if self.section == "round":
            members = [rod(p, 0.26 * d.leg * k, Z) for p, k in zip(paths, thin, strict=False)]
        else:
            members = [
                sawn(p, 0.68 * d.leg * k, 0.42 * d.leg, Z, ease=0.002)
                for p, k in zip(paths, thin, strict=False)
            ]
        return part(f"stretchers.{kind}_{self.section}", "frame", *members)

    def arm_root(self) -> Floats:
        d = self.d
        rise = d.seat_thickness + d.apron / 2
        return self.post((d.arm_height + rise) / (d.back_height + rise))

    def arms(self, kind: str) -> Iterator[Built]:
        d, root = self.d, self.arm_root()
        base = self.front - 0.01 * Z
        hand = xyz(base[0] + d.arm_spread, base[1] + 0.012, root[2] + 0.7 * d.seat_drop)
        if kind == "curved":
            path = bent([root, hand, base], 0.07, 6)
            size = d.leg * np.interp(steps(len(path) - 1), [0, 0.3, 1], [0.56, 0.8, 0.72])
            yield part(f"arms.curved_{self.section}", "frame", self.bar(path, size))
            return
        t = np.array([0, 0.15, 0.35, 0.55, 0.75, 0.9, 0.97, 1])
        tip = hand - (0.5 * d.leg + 0.018) * Y
        path = along(root, tip, t) + np.outer(np.sin(np.pi * t), 0.008 * X - 0.005 * Z)
        width = 0.56 * d.leg + d.arm_width * np.array([0, 0.25, 0.6, 0.85, 1, 1, 0.85, 0.55])
        rest = sawn(path, width, 0.012 + 0.3 * d.leg, ease=0.005, ends=True)
        support = self.bar(line(base, hand), d.leg * np.array([0.82, 0.66]))
        yield part(f"arms.flat_{self.section}", "frame", rest, support)
        if kind == "padded":
            start, end = path[2] + 0.017 * Z, path[5] + 0.017 * Z
            half = (0.28 * d.leg + 0.36 * d.arm_width) * X
            pad = slab(
                lambda u, v: along(end, start, (v + 1) / 2) + u[..., None] * half,
                0.028,
                0.01,
                corners=5,
                cells=(2, 6),
                soft=True,
            )
            yield part("arm_pads.frame", "upholstery", pad)

    def back_parts(self, kind: str) -> Iterator[Built]:
        yield self.posts()
        yield from backs.between_posts(self.d, self.back, kind)


class OvalFrame(Frame):
    """Short posts curve in to hold a medallion."""

    def oval(self, angle: Scalars, scale: Scalars = 1.0) -> Floats:
        d = self.d
        low = self.rear + xyz(-self.rear[0], 0.012, d.seat_thickness + 0.085)
        high = xyz(0.0, low[1] + d.lean, self.rear[2] + d.seat_thickness + d.back_height)
        size = np.asarray(scale)[..., None]
        across = (self.rear[0] + d.flare) * X
        return ellipse((low + high) / 2, size * across, size * (high - low) / 2, angle)

    def arm_root(self) -> Floats:
        return self.oval(0.56 * np.pi)

    def back_parts(self, kind: str) -> Iterator[Built]:
        d, joint = self.d, self.oval(0.76 * np.pi)
        above = self.rear + (d.seat_thickness + 0.03) * Z
        neck = spline([above, along(above, joint, 0.5) + 0.006 * X, joint], steps(4))
        path = np.concatenate([self.post(POST_STATIONS[:5]), neck])
        size = np.append(self.post_size(POST_STATIONS[:5]), d.leg * steps(4, 0.95, 0.5))
        yield part("rear_legs.oval_post", "frame", sawn(path, size, size, ease=d.ease, ends=True))
        ring = loop(self.oval(steps(32, 0, 2 * np.pi)[:-1]), 0.46 * d.leg, Y)
        yield part("back_frame.oval", "frame", ring)
        centre = self.oval(0.0, 0.0)
        across, up = self.oval(np.pi / 2) - centre, self.oval(0.0) - centre
        pad = slab(
            lambda u, v: centre + u[..., None] * across + v[..., None] * up,
            0.55 * d.leg,
            0.005,
            corners=2,
            cells=(8, 8),
            crown=0.02 + d.crown / 2,
            soft=True,
        )
        yield part("back.medallion", "upholstery", pad)


class RoundFrame(Frame):
    """One bent rail is both back and arms."""

    def rail(self, u: Scalars) -> Floats:
        d = self.d
        hand = self.front[1] + 0.02
        plan = horseshoe(u, self.front[0] + d.flare, self.rear[1] + 0.1 + d.lean, hand)
        rise = d.arch * np.cos(np.asarray(u) * np.pi / 2) ** 2
        return plan + xyz(0.0, 0.0, d.seat_height + d.arm_height + rise)

    def back_parts(self, kind: str) -> Iterator[Built]:
        d, t = self.d, POST_STATIONS[:5]
        joint, start = self.rail(0.27), self.rear + (d.seat_thickness + 0.02) * Z
        neck = bezier([start, start + 0.09 * Z, joint], steps(4))
        size = np.append(self.post_size(t), d.leg * steps(4, 0.95, 0.58))
        post = self.bar(np.concatenate([self.post(t), neck]), size)
        yield part(f"rear_legs.{self.section}_bow_post", "frame", post)
        u = steps(30, -1, 1)
        blade = 1 + d.top_rail / d.leg * np.exp(-((u / 0.4) ** 4))
        rail = rod(self.rail(u), 0.42 * d.leg, Z, oval=blade, ease=0.005)
        d.comes_with("arms", "bow")
        yield part("top_rail.bow", "frame", rail)
        hand, base = self.rail(0.955), self.front - 0.01 * Z
        support = self.bar(line(base, hand), d.leg * np.array([0.84, 0.56]))
        yield part(f"arms.bow_{self.section}", "frame", support)
        if kind == "wishbone":
            foot, t = self.rear * [0, 1, 1] - d.apron / 2 * Z, steps(6)
            path = bezier([foot, foot + 0.15 * Z, self.rail(0.0)], t) + np.outer(
                0.014 + 0.04 * t**3, X
            )
            yield part("back.wishbone", "frame", sawn(path, 0.026, 0.009, ease=0.002))


def _assemble(frame: Frame) -> Iterator[Built]:
    d = frame.d
    back = d.option("back")
    yield from (frame.front_legs(), frame.aprons(), frame.seat(backed=bool(back)))
    yield from frame.back_parts(back) if back else [frame.rear_legs()]
    if back and (arms := d.option("arms")):
        yield from frame.arms(arms)
    if d.option("legs") != "cabriole" and (stretchers := d.option("stretchers")):
        yield frame.stretchers(stretchers)
    if d.option("seat") == "board" and d.option("cushion"):
        yield frame.cushion()


def joined(d: Design) -> Iterator[Built]:
    return _assemble(Frame(d))


def round_back(d: Design) -> Iterator[Built]:
    return _assemble(RoundFrame(d))


def medallion(d: Design) -> Iterator[Built]:
    return _assemble(OvalFrame(d))


DINING: Ranges = {
    "seat_height": (0.41, 0.49),
    "seat_width": (0.41, 0.55, "size"),
    "seat_depth": (0.38, 0.50, "size"),
    "narrowing": (0.0, 0.045),
    "seat_thickness": (0.018, 0.03, "bulk"),
    "front_bow": (0.0, 0.025, "sweep"),
    "leg": (0.031, 0.05, "bulk"),
    "foot": (0.6, 0.95),
    "tip": (0.72, 0.95),
    "apron": (0.04, 0.075, "bulk"),
    "kick": (0.0, 0.085, "sweep"),
    "back_height": (0.35, 0.6),
    "lean": (0.025, 0.12, "sweep"),
    "flare": (-0.005, 0.025),
    "bow": (0.008, 0.036, "sweep"),
    "top_rail": (0.04, 0.095),
    "arch": (-0.004, 0.03),
    "back_gap": (0.19, 0.34),
    "infill": (0.7, 1.3),
    "stretcher": (0.3, 0.52),
    "arm_height": (0.19, 0.25),
    "arm_width": (0.016, 0.04, "bulk"),
    "cushion": (0.03, 0.05),
    **fixed(seat_drop=0.004, splay=0.002, overhang=0.007, ease=0.003, crown=0.014),
    **fixed(arm_spread=0.012),
}
STRETCHERS = {"none": 3, "h": 2, "box": 2, "side": 1}
ARMS = {"none": 8, "flat": 1.5, "curved": 1}
SEATS = {"seat": {"board": 3, "padded": 2}, "cushion": {"none": 3, "pad": 1}}
PADDED = {"seat": {"padded": 1}}
# A chair keeps its back nearly always; the few without one teach the model to take it off.
RARE = 0.004

FAMILIES = (
    Family(
        "ladder_back",
        "Ladder-back",
        5,
        joined,
        {**DINING, "back_height": (0.4, 0.62), "top_rail": (0.04, 0.075)},
        {
            "back": {"two_rungs": 0.7, "three_rungs": 3, "four_rungs": 2, "none": RARE},
            "legs": {"square": 3, "round": 2, "turned": 1},
            "arms": ARMS,
            "stretchers": STRETCHERS,
            **SEATS,
        },
        COUNTRY,
    ),
    Family(
        "slat_back",
        "Slat-back",
        6,
        joined,
        DINING,
        {
            "back": {"three_slats": 2, "five_slats": 3, "spindles": 2, "none": RARE},
            "legs": {"square": 4, "turned": 1},
            "arms": ARMS,
            "stretchers": STRETCHERS,
            **SEATS,
        },
        COUNTRY,
    ),
    Family(
        "splat_back",
        "Splat-back",
        3,
        joined,
        {**DINING, "back_height": (0.48, 0.64), "arch": (0.01, 0.04), "back_gap": (0.17, 0.22)},
        {
            "back": {"vase": 3, "plank": 2, "none": RARE},
            "legs": {"cabriole": 2, "square": 2, "turned": 1},
            "arms": ARMS,
            "stretchers": {"none": 2, "h": 2},
            **PADDED,
        },
        ANTIQUE,
    ),
    Family(
        "cross_back",
        "Cross-back",
        2,
        joined,
        {**DINING, "back_height": (0.40, 0.54), "back_gap": (0.19, 0.28)},
        {
            "back": {"cross": 3, "double_cross": 1, "none": RARE},
            "legs": {"square": 3, "turned": 1},
            "arms": ARMS,
            "stretchers": STRETCHERS,
            **SEATS,
        },
        COUNTRY,
    ),
    Family(
        "panel_back",
        "Padded frame",
        7,
        joined,
        {
            **DINING,
            "seat_width": (0.42, 0.60, "size"),
            "seat_depth": (0.42, 0.55, "size"),
            "back_height": (0.34, 0.60),
            "top_rail": (0.035, 0.06),
            "back_gap": (0.2, 0.42),
        },
        {
            "back": {"panel": 3, "padded": 3, "none": RARE},
            "legs": {"square": 4, "round": 1, "turned": 1},
            "arms": {"none": 4, "flat": 1.5, "curved": 2, "padded": 1},
            "stretchers": {"none": 5, "h": 1, "side": 1},
            **PADDED,
        },
        (*MODERN, *ANTIQUE),
    ),
    Family(
        "danish",
        "Danish modern",
        4,
        joined,
        {
            **DINING,
            "seat_width": (0.45, 0.57, "size"),
            "seat_depth": (0.42, 0.5, "size"),
            "leg": (0.032, 0.043, "bulk"),
            "foot": (0.55, 0.72),
            "tip": (0.62, 0.78),
            "apron": (0.035, 0.052, "bulk"),
            "splay": (0.004, 0.03),
            "kick": (0.04, 0.1),
            "back_height": (0.31, 0.39),
            "lean": (0.04, 0.09, "sweep"),
            "bow": (0.03, 0.06, "sweep"),
            "back_gap": (0.52, 0.72),
            "arm_height": (0.18, 0.22),
        },
        {
            "back": {"board": 3, "padded": 2, "none": RARE},
            "legs": {"round": 1},
            "arms": {"flat": 3, "curved": 2, "none": 3},
            "stretchers": {"none": 3, "side": 1, "h": 1},
            "seat": {"padded": 3, "board": 1},
            "cushion": {"none": 3, "pad": 1},
        },
        MODERN,
    ),
    Family(
        "round_back",
        "Round-back",
        3,
        round_back,
        {
            **DINING,
            "seat_width": (0.48, 0.58, "size"),
            "seat_depth": (0.4, 0.48, "size"),
            "narrowing": (0.03, 0.06),
            "leg": (0.033, 0.043, "bulk"),
            "foot": (0.58, 0.8),
            "apron": (0.035, 0.052, "bulk"),
            "splay": (0.0, 0.025),
            "lean": (0.0, 0.04),
            "flare": (0.005, 0.03),
            "arm_height": (0.19, 0.25),
            "arch": (0.02, 0.1),
            "top_rail": (0.025, 0.075),
        },
        {
            "back": {"rail": 3, "wishbone": 2, "none": RARE},
            "arms": {"none": 1},
            "legs": {"round": 1},
            "stretchers": {"none": 3, "side": 1, "box": 1},
            "seat": {"padded": 3, "board": 1},
        },
        MODERN,
    ),
    Family(
        "block",
        "Square-cut",
        4,
        joined,
        {
            **DINING,
            "seat_height": (0.4, 0.49),
            "seat_width": (0.4, 0.56, "size"),
            "seat_depth": (0.37, 0.53, "size"),
            "leg": (0.035, 0.058, "bulk"),
            "seat_thickness": (0.02, 0.042, "bulk"),
            "apron": (0.04, 0.085, "bulk"),
            "back_height": (0.34, 0.62),
            "lean": (0.0, 0.07),
            "kick": (0.0, 0.025),
            "top_rail": (0.05, 0.12),
            "back_gap": (0.2, 0.4),
            **fixed(narrowing=0.0, front_bow=0.0, foot=1.0, tip=0.95, flare=0.0, splay=0.0),
            **fixed(bow=0.003, arch=0.0, overhang=0.005, arm_spread=0.0),
        },
        {
            "back": {
                "two_rungs": 1.5,
                "three_rungs": 1.5,
                "three_slats": 2,
                "plank": 1,
                "panel": 2,
                "none": RARE,
            },
            "legs": {"square": 1},
            "arms": {"none": 4, "flat": 1},
            "stretchers": {"none": 4, "side": 1, "h": 1, "box": 1},
            "seat": {"board": 3, "padded": 2},
        },
        (*COUNTRY, "ebonised_tan", "walnut_tan"),
    ),
    Family(
        "oval_back",
        "Oval-back",
        2,
        medallion,
        {
            **DINING,
            "seat_width": (0.46, 0.6, "size"),
            "seat_depth": (0.44, 0.52, "size"),
            "narrowing": (0.04, 0.07),
            "front_bow": (0.02, 0.05),
            "leg": (0.038, 0.05, "bulk"),
            "back_height": (0.5, 0.6, "size"),
            "flare": (0.005, 0.035),
            "crown": (0.018, 0.036),
        },
        {
            "back": {"oval": 1, "none": RARE / 4},
            "legs": {"cabriole": 3, "turned": 2},
            "arms": {"none": 3, "padded": 2, "curved": 1},
            "stretchers": {"none": 4, "h": 1},
            **PADDED,
        },
        ANTIQUE,
    ),
    Family(
        "lounge",
        "Wood-framed lounge",
        5,
        joined,
        {
            **DINING,
            "seat_height": (0.27, 0.35),
            "seat_width": (0.58, 0.76, "size"),
            "seat_depth": (0.56, 0.72, "size"),
            "narrowing": (0.0, 0.02),
            "seat_drop": (0.015, 0.06),
            "leg": (0.04, 0.062, "bulk"),
            "splay": (0.0, 0.025),
            "back_height": (0.44, 0.68),
            "lean": (0.1, 0.22),
            "bow": (0.004, 0.02),
            "back_gap": (0.17, 0.22),
            "arm_height": (0.25, 0.32),
            "arm_width": (0.025, 0.06, "bulk"),
            "cushion": (0.09, 0.14),
            "crown": (0.015, 0.03),
            **fixed(front_bow=0.004, flare=0.0, arch=0.003, overhang=0.005),
        },
        {
            "back": {"cushioned": 1, "none": RARE / 4},
            "legs": {"square": 3, "round": 2},
            "arms": {"flat": 4, "curved": 3, "none": 1},
            "stretchers": {"none": 3, "side": 1},
            "seat": {"board": 1},
            "cushion": {"pad": 1, "none": RARE / 4},
        },
        MODERN,
    ),
    Family(
        "counter_stool",
        "Counter stool",
        1,
        joined,
        {
            **DINING,
            "seat_height": (0.6, 0.78),
            "seat_width": (0.36, 0.44, "size"),
            "seat_depth": (0.33, 0.4, "size"),
            "narrowing": (0.0, 0.012),
            "leg": (0.032, 0.044, "bulk"),
            "foot": (0.8, 1.0),
            "splay": (0.012, 0.04),
            "kick": (0.02, 0.06),
            "back_height": (0.28, 0.38),
            "lean": (0.025, 0.06),
            "top_rail": (0.04, 0.065),
            "back_gap": (0.27, 0.36),
            "stretcher": (0.26, 0.38),
        },
        {
            "back": {"none": 3, "two_rungs": 2, "five_slats": 1},
            "legs": {"square": 3, "round": 1},
            "stretchers": {"box": 1, "none": RARE / 4},
            **SEATS,
        },
        (*COUNTRY, *MODERN),
    ),
)
