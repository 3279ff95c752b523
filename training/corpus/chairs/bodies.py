"""Chairs whose body is wholly upholstered, on legs, feet or a swivel."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ..curves import MIRROR, Scalars, X, Y, Z, along, horseshoe, line, smoothstep, xyz
from ..family import Built, Design, part
from ..members import Member, Surface, rod, sawn, slab
from ..turnings import turned
from . import bases


class Body:
    """A square body. Its blocks overlap, and no two end in one plane."""

    form = "square"
    corners: tuple[float, float] = (22, 22)

    def __init__(self, d: Design) -> None:
        self.d = d
        self.half_width, self.half_depth = d.seat_width / 2, d.seat_depth / 2
        self.bottom = d.leg_height
        self.rear = self.half_depth + d.back_thickness

    def soft(self, surface: Surface, thickness: float, crown: float) -> Member:
        """A cushion that lies flat."""
        edge = 0.012 + 0.55 * self.d.softness
        corners = (10.0, min(self.corners[1], 10))
        return slab(surface, thickness, edge, corners=corners, crown=crown, soft=True, normal=Z)

    def deck(self, *, cushioned: bool) -> Built:
        d = self.d
        top = d.seat_height - (d.cushion if cushioned else 0.012)
        rear = self.half_depth + 0.6 * d.back_thickness

        def surface(u: Floats, v: Floats) -> Floats:
            y = np.where(v < 0, self.half_depth, rear) * v
            return xyz(
                u * (self.half_width + 0.016 + 0.25 * d.softness), y, (top + self.bottom) / 2
            )

        member = slab(
            surface,
            top - self.bottom,
            0.014 if cushioned else 0.008 + 0.5 * d.softness,
            corners=self.corners,
            crown=0.0 if cushioned else d.crown,
            soft=True,
            normal=Z,
        )
        return part(f"seat.{self.form}_{'deck' if cushioned else 'tight'}", "upholstery", member)

    def cushion(self) -> Built:
        d = self.d
        z = d.seat_height - d.cushion / 2 - 0.008
        member = self.soft(
            lambda u, v: xyz(
                u * (self.half_width + 0.004), v * (self.half_depth + 0.012) - 0.004, z
            ),
            d.cushion,
            d.crown,
        )
        return part(f"cushion.{self.form}", "upholstery", member)

    def back_y(self, z: Scalars) -> Floats:
        """The middle of the back at height z. It is upright below the seat."""
        d = self.d
        t = np.maximum(np.asarray(z) - d.seat_height + 0.12, 0) / (d.back_height + 0.12)
        return np.asarray(self.half_depth + d.back_thickness / 2 + d.lean * t**1.25)

    def back(self) -> Built:
        d, low = self.d, self.bottom - 0.003

        def surface(u: Floats, v: Floats) -> Floats:
            t = (v + 1) / 2
            z = low + (d.seat_height + d.back_height - d.arch * u**2 - low) * t
            x = u * (self.half_width + 0.022 + 0.25 * d.softness + d.flare * t**2)
            return xyz(x, self.back_y(z) - d.wrap * u**2 * t, z)

        member = slab(
            surface,
            lambda u, v: d.back_thickness * (0.9 - 0.1 * v),
            (d.softness * 0.7, d.softness * 0.7, d.softness * 0.8),
            corners=(30, d.corners),
            cells=(10, 12),
            crown=d.crown,
            soft=True,
        )
        return part("back.upholstered", "upholstery", member)

    def back_cushion(self) -> Built:
        d = self.d

        def surface(u: Floats, v: Floats) -> Floats:
            z = d.seat_height - 0.025 + (d.back_height + 0.045) * (v + 1) / 2
            y = self.back_y(z) - 0.42 * d.back_thickness - 0.04 - 0.012 * (1 - v)
            return xyz(u * (self.half_width + 0.002), y, z)

        member = slab(surface, 0.105, 0.042, corners=8, crown=0.035, soft=True)
        return part("back_cushion.loose", "upholstery", member)

    def arm(self, kind: str) -> Built:
        """It stands a little proud of the seat in front, and of the back behind."""
        d, low = self.d, self.bottom - 0.006
        roll = (0.56 * d.arm_width + 0.008) * (kind == "rolled")

        def surface(u: Scalars, v: Scalars) -> Floats:
            t, rearward = (np.asarray(v) + 1) / 2, (np.asarray(u) + 1) / 2
            rise = d.arm_height * (1 + (kind == "sloped") * (0.8 * rearward**1.5 - 0.45))
            z = low + (d.seat_height + rise - 0.6 * roll - low) * t
            front, rear = -self.half_depth - 0.008, self.back_y(z) + d.back_thickness / 2 + 0.008
            x = self.half_width + d.arm_width * (0.44 if roll else 0.5) + d.arm_flare * t**2
            return xyz(x, front + (rear - front) * rearward, z)

        width, edge = (0.88 * d.arm_width, 0.016) if roll else (d.arm_width, 0.006 + d.softness / 2)
        corners = (40, 40 if roll else 14)
        members = [slab(surface, width, edge, corners=corners, cells=(8, 6), soft=True, normal=X)]
        if roll:
            front, rear = (
                surface(u, 1.0) + xyz(0.2 * roll, 0.007 * u, -0.3 * roll) for u in (-1, 1)
            )
            t = np.array([0, 0.006, 0.018, 0.04, 0.5, 0.96, 0.982, 0.994, 1])
            radii = roll * (1 - 0.08 * t) - np.array([20, 9, 3, 0, 0, 0, 3, 9, 20]) / 1000
            members.append(Member(rod(along(front, rear, t), radii, sides=24).points, "soft"))
        return part(f"arms.{kind}", "upholstery", *members)

    def wings(self) -> Built:
        d = self.d
        low, high = d.seat_height + 0.35 * d.arm_height, d.seat_height + d.back_height - d.arch

        def surface(u: Floats, v: Floats) -> Floats:
            t, forward = (v + 1) / 2, (1 - u) / 2
            z = low + (high - low - 0.035 * forward**2) * t
            reach = 0.4 * d.back_thickness + d.wing * (0.72 + 0.42 * np.sin(np.pi * t**2.2))
            x = self.half_width + 0.042 + d.flare * t**2 + 0.035 * forward * t
            return xyz(x, self.back_y(z) + 0.3 * d.back_thickness - reach * forward, z)

        member = slab(surface, 0.06, 0.025, corners=(12, 6), cells=(6, 10), soft=True)
        return part("wings", "upholstery", member)

    def upper(self) -> Iterator[Built]:
        d = self.d
        if d.option("back"):
            yield self.back()
            if d.option("pillow"):
                yield self.back_cushion()
            if arms := d.option("arms"):
                yield self.arm(arms)
                if d.option("wings"):
                    yield self.wings()

    def leg_tops(self) -> tuple[str, list[Floats]]:
        """The legs stand under the arms where there are any."""
        d = self.d
        wide = d.taken.get("arms", "none") != "none" and d.arm_width_carried > 0
        x = self.half_width - 0.004 - 0.5 * d.leg + wide * d.arm_width_carried * d.arm_width
        front, rear = (
            -self.half_depth + 0.02 + 0.5 * d.leg,
            self.half_depth + 0.6 * d.back_thickness,
        )
        z = self.bottom + 0.016
        return "_wide" * wide, [xyz(x, front, z), xyz(x, rear - 0.02 - 0.5 * d.leg, z)]

    def legs(self, kind: str) -> Iterator[Built]:
        d = self.d
        suffix, tops = self.leg_tops()
        splay = d.splay * d.leg_height * (kind == "round")
        rakes = (splay * (X - Y), splay * (X + Y) + d.kick * d.leg_height * (kind != "bun") * Y)
        feet = [top * [1, 1, 0] + rake for top, rake in zip(tops, rakes, strict=True)]
        for name, foot, top in zip(("front_legs", "rear_legs"), feet, tops, strict=True):
            size = d.leg * np.array([d.foot, 1])
            if kind == "square":
                member = sawn(line(foot, top), size, size, ends=True)
            elif kind == "round":
                member = rod(line(foot, top), size / 2, sides=16, ease=0.003)
            else:
                member = turned(foot, top, (0.7 if kind == "bun" else 0.55) * d.leg, kind, sides=16)
            yield part(f"{name}.under_{kind}{suffix}", "frame", member)
        if kind == "square" and d.option("stretchers"):
            front, rear = (along(foot, top, 0.42) for foot, top in zip(feet, tops, strict=True))
            middle = along(front, rear, 0.5)
            spans = ((front, rear, 0.62), (middle * MIRROR, middle, 0.5))
            bars = [sawn(line(a, b), k * d.leg, 0.4 * d.leg, Z, ease=0.002) for a, b, k in spans]
            yield part(f"stretchers.under{suffix}", "frame", *bars)

    def parts(self) -> Iterator[Built]:
        d = self.d
        cushioned = bool(d.option("cushion"))
        yield self.deck(cushioned=cushioned)
        if cushioned:
            yield self.cushion()
        yield from self.upper()
        base = d.option("base")
        if base == "plinth":
            suffix, (corner, _) = self.leg_tops()
            x, y = corner[0] + 0.01, self.half_depth - 0.015
            height = self.bottom + 0.01
            block = slab(
                lambda u, v: xyz(
                    u * x, v * (y + 0.2 * d.back_thickness) + 0.3 * d.back_thickness, height / 2
                ),
                height,
                0.004,
                corners=self.corners,
            )
            yield part(f"base.plinth{suffix}", "frame", block)
        elif base == "legs":
            yield from self.legs(d.option("legs") or "square")
        else:
            yield bases.flat_plate(self.bottom)
            yield from bases.build(d, base, self.bottom - bases.PLATE_DEPTH)


class Tub(Body):
    """A D-shaped seat, with one wall that is both back and arms."""

    form = "tub"
    corners = (12, 2.15)

    def upper(self) -> Iterator[Built]:
        d, low = self.d, self.bottom - 0.005
        if not d.option("back"):
            return
        arms = bool(d.option("arms"))

        def surface(u: Floats, v: Floats) -> Floats:
            t, place = (v + 1) / 2, u * (1.0 if arms else 0.52)
            out = d.back_thickness / 2 + d.arm_flare * t**1.5
            plan = horseshoe(
                place,
                self.half_width + out,
                self.half_depth + out + d.lean * t**1.5,
                -self.half_depth - 0.006,
            )
            fall = (d.back_height - d.arm_height) * smoothstep(1.25 * np.abs(place) - 0.15)
            return plan + xyz(0.0, 0.0, low + (d.seat_height + d.back_height - fall - low) * t)

        edge = 0.36 * d.back_thickness
        member = slab(surface, d.back_thickness, edge, corners=(60, 18), cells=(28, 6), soft=True)
        yield part("back.tub" if arms else "back.curved", "upholstery", member)

    def leg_tops(self) -> tuple[str, list[Floats]]:
        x, y, z = self.half_width, self.half_depth, self.bottom + 0.016
        return "_tub", [xyz(x - 0.035, -y + 0.055, z), xyz(0.68 * x, 0.68 * y, z)]


def square(d: Design) -> Iterator[Built]:
    return Body(d).parts()


def tub(d: Design) -> Iterator[Built]:
    return Tub(d).parts()
