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
from ..family import Built, Design, part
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
        shares = np.interp(t, [-1, -0.25, 1 / 6, 1], [0.15 + 0.85 * d.foot, 1, 1, d.tip])
        return np.asarray(d.leg * shares)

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


class StoolFrame(Frame):
    """The rear legs are as the front ones."""

    def post(self, t: Scalars) -> Floats:
        return along(self.knee, self.foot, -np.asarray(t)) * [1, -1, 1]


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


def joint_stool(d: Design) -> Iterator[Built]:
    return _assemble(StoolFrame(d))


def round_back(d: Design) -> Iterator[Built]:
    return _assemble(RoundFrame(d))


def medallion(d: Design) -> Iterator[Built]:
    return _assemble(OvalFrame(d))
