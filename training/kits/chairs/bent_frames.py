"""Frames that make the back too: a folding one of steel, and those that spring on bent plywood."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ...corpus.curves import MIRROR, X, Y, Z, along, bent, bspline, line, mirrored, steps, xyz
from ...corpus.members import Member, rod, sawn, slab
from ..fittings import shod
from ..shaping import least, most, power, where, within
from .options import RIBBONS, SHOP
from .seat import PLY, Seat
from .tubes import SideFrames, cross_bar

GLIDE = 0.005


class Folding:
    """One hoop runs from the front feet to the top of the back, and the rear legs prop it."""

    def __init__(self, seat: Seat) -> None:
        d, self.radius, x = seat.d, seat.tube_radius, seat.half_width + 0.004
        self.prop_radius = 0.84 * self.radius
        self.thickness = least(seat.thickness, 0.04, 0.003) if seat.has(cushion="padded") else PLY
        self.lift = self.radius + 0.38 * self.thickness - 0.0036
        self.foot = xyz(x, -seat.half_depth - 0.02 - d.splay * seat.height, 0.0)
        height = seat.height + within(seat.back_height, 0.3, 0.48)
        self.top = xyz(x, seat.half_depth + 0.6 * d.lean, height)
        self.pivot = along(self.foot, self.top, (seat.height + 0.1) / height)
        self.heel = xyz(x, seat.half_depth + most(d.kick, 0.06), 0.0)
        self.sides = np.array([[self.foot, self.top], [self.heel, self.pivot]])
        self.rests = [
            where(side, 2, seat.height - self.lift - self.thickness / 2 + 0.002)
            for side in self.sides
        ]


@SHOP.part("frame.folding", "hardware", base="folding")
def folding_hoop(seat: Seat) -> Iterator[Member]:
    frame = Folding(seat)
    path = bent(
        [frame.top * (1 - X), frame.top, frame.foot], 1.6 * within(seat.d.bend, 0.035, 0.08), 6
    )
    yield shod(rod(mirrored(path), frame.radius, Y, ease=0.002))


@SHOP.part("rear_legs.folding", "hardware", base="folding")
def folding_legs(seat: Seat) -> Iterator[Member]:
    frame = Folding(seat)
    yield shod(rod(frame.sides[1], frame.prop_radius, ease=0.002))


@SHOP.part("seat_rails.folding", "hardware", base="folding")
def folding_rails(seat: Seat) -> list[Member]:
    frame = Folding(seat)
    return [cross_bar(end, 0.68 * frame.radius) for end in frame.rests]


@SHOP.part("stretchers.folding", "hardware", base="folding", stretchers="rungs")
def folding_rungs(seat: Seat) -> list[Member]:
    frame = Folding(seat)
    return [
        cross_bar(where(side, 2, z), 0.66 * frame.radius)
        for side, z in zip(frame.sides, (0.12, 0.11), strict=True)
    ]


@SHOP.part("foot_rail.folding", "hardware", base="folding", height="bar")
def folding_foot_rail(seat: Seat) -> Iterator[Member]:
    frame = Folding(seat)
    yield cross_bar(where(frame.sides[0], 2, seat.foot_height + 0.02), 0.7 * frame.radius)


@SHOP.part("seat.folding_{ply}", "{ply_role}", base="folding")
def folding_seat(seat: Seat) -> Iterator[Member]:
    frame, soft = Folding(seat), seat.has(cushion="padded")
    half, (_, rear, z) = frame.foot[0] - frame.radius - 0.004, frame.rests[1]

    def surface(u: Floats, v: Floats) -> Floats:
        return xyz(u * half, rear + 0.035 + seat.half_depth * (v - 1), z + frame.lift - 0.002)

    yield slab(
        surface, frame.thickness, 0.38 * frame.thickness, corners=8, crown=0.012 * soft, soft=soft
    )


@SHOP.part("back.folding_{ply}", "{ply_role}", base="folding")
def folding_back(seat: Seat) -> Iterator[Member]:
    frame, soft = Folding(seat), seat.has(cushion="padded")
    height = 0.2 * (1 - within(seat.d.back_gap, 0.2, 0.6))

    def surface(u: Floats, v: Floats) -> Floats:
        _, y, z = np.moveaxis(
            where(frame.sides[0], 2, frame.top[2] - 0.042 - height * (1 - v) / 2), -1, 0
        )
        return xyz(
            u * (frame.foot[0] + frame.radius),
            y - frame.lift + 0.5 * within(seat.d.bow, 0.0, 0.04) * (1 - u**2),
            z,
        )

    yield slab(
        surface, frame.thickness, 0.38 * frame.thickness, corners=8, crown=0.012 * soft, soft=soft
    )


class Ribbon:
    """One sheet is foot, stem, seat and back. Its stem rises from the toe, or from the heel."""

    def __init__(self, seat: Seat) -> None:
        d, half, top = seat.d, seat.half_depth, seat.back_height
        self.thickness = within(d.shell, 0.012, 0.03)
        self.floor, z = GLIDE + self.thickness / 2, seat.height - self.thickness / 2
        heel, self.toe, tuck = half + most(d.kick, 0.03), -half - 0.01, 0.4 * d.splay
        toe, lean, waist = self.toe, most(d.lean, 0.03), 0.5 + d.waist / 2
        if seat.has(base="toe"):
            foot = [(y, self.floor) for y in (heel, 0.5 * heel, 0.0, 0.6 * toe, toe)]
            stem = [(toe - 0.02, 0.2 * z), (toe + tuck, 0.55 * z), (toe - 0.04, 0.88 * z)]
            self.glides = (heel - 0.035, 0.3 * toe)
        else:
            foot = [(y, self.floor) for y in (toe, 0.5 * toe, 0.0, 0.6 * heel, heel + 0.03)]
            stem = [(heel, 0.17 * z), (0.3 * heel - tuck, 0.5 * z), (toe - 0.03, 0.82 * z)]
            self.glides = (toe + 0.035, 0.45 * heel)
        middle = [(toe - 0.02, z + 0.015), (-0.5 * half, z + 0.006), (0.4 * half, z - 0.008)]
        back = [(half + 0.01, z - 0.012), (half + 0.3 * lean, z + 0.25 * top)]
        back += [(half + 0.55 * lean, z + 0.7 * top), (half + lean, z + top)]
        widths = [1.04] * 5 + [1, waist, 1, 1, 1, 0.98, 0.95, waist, d.shoulder, 0.95 * d.shoulder]
        self.path: Floats = np.column_stack(
            [seat.half_width * np.array(widths), np.array([*foot, *stem, *middle, *back])]
        )
        self.cups: Floats = (
            0.7 * d.cup * np.array([(0, 0)] * 8 + [(0, 0.2), (0, 0.5), (0, 0.7), *[(-1, 0.3)] * 4])
        )

    def surface(self, u: Floats, v: Floats) -> Floats:
        x, y, z = np.moveaxis(bspline(self.path, (v + 1) / 2), -1, 0)
        forward, up = np.moveaxis(bspline(self.cups, (v + 1) / 2), -1, 0) * u**2
        return xyz(u * x, y + forward, z + up)


@SHOP.part("shell.ribbon_{base}", "upholstery", base=RIBBONS)
def ribbon(seat: Seat) -> Iterator[Member]:
    sheet = Ribbon(seat)
    corners = 90, power(seat.d.back_roundness, 36, 10)
    yield slab(
        sheet.surface, sheet.thickness, 0.35 * sheet.thickness, corners=corners, cells=(8, 56)
    )


@SHOP.part("glides.ribbon", "rubber", base=RIBBONS)
def glides(seat: Seat) -> Iterator[Member]:
    sheet = Ribbon(seat)
    for y in sheet.glides:
        end = xyz(0.8 * seat.half_width, y, 0.0)
        yield rod(line(end, end + (sheet.floor + 0.002) * Z), 0.013, sides=8)


@SHOP.part("foot_rail.ribbon", "hardware", base=RIBBONS, height="bar")
def ribbon_foot_rail(seat: Seat) -> Iterator[Member]:
    sheet = Ribbon(seat)
    root = where(sheet.surface(np.full(21, 0.7), steps(20, -0.42, 0.05)), 2, seat.foot_height)
    corner = xyz(root[0], sheet.toe - 0.075, root[2])
    yield rod(mirrored(bent([corner * (1 - X), corner, root], 0.025, 4)), 0.0055, Z)


def band_frame(seat: Seat) -> tuple[SideFrames, list[Floats], list[Floats]]:
    """Each side is one band, from the heel round to the arm. Its corners, and its rails' ends."""
    frames, d = SideFrames(seat), seat.d
    ply = 2 * frames.radius
    x = seat.half_width + 0.012 + band_width(seat) / 2
    root = (
        where(np.array([frames.rear, frames.top]), 2, seat.height + most(seat.arm_height, 0.18))
        + 0.8 * ply * Y
    )
    joint = along(frames.front, frames.rear, 0.14) - 0.8 * ply * Z
    root[0] = joint[0] = x
    toe = xyz(x, joint[1] - 0.02 - 0.3 * d.splay, ply / 2)
    heel = xyz(x, frames.rear[1] + most(frames.kick, 0.07), ply / 2)
    hand = along(toe, joint, (root[2] + 0.03 - toe[2]) / (joint[2] - toe[2]))
    return frames, [heel, toe, hand, along(hand, root, 1.05)], [joint, root, along(toe, heel, 0.85)]


def band_width(seat: Seat) -> float:
    return within(seat.d.arm_width, 0.04, 0.075)


@SHOP.part("arms.band", "frame", base="sprung")
def bands(seat: Seat) -> Iterator[Member]:
    frames, corners, _ = band_frame(seat)
    yield sawn(
        bent(corners, 0.03 + frames.bend, 6),
        band_width(seat),
        2 * frames.radius,
        ease=0.002,
        ends=True,
    )


@SHOP.part("seat_rails.sprung", "frame", base="sprung")
def sprung_rails(seat: Seat) -> Iterator[Member]:
    """The one behind the back is bent to follow it."""
    frames, (heel, toe, hand, elbow), (joint, root, foot) = band_frame(seat)
    u, size = steps(8, -1, 1), 1.36 * frames.radius
    hollow = within(seat.d.bow, 0.0, 0.045) * (1 - u**2) ** 2
    yield sawn(line(joint * MIRROR, joint), 1.4 * frames.radius, size, hand - toe)
    yield sawn(
        line(root * MIRROR, root, 8) + np.outer(hollow, Y), 1.6 * frames.radius, size, elbow - hand
    )
    yield sawn(line(foot * MIRROR, foot), 4 * frames.radius, size, heel - toe)


@SHOP.part("back_frame.cradle", "frame", base="sprung")
def cradle(seat: Seat) -> Iterator[Member]:
    frames = SideFrames(seat)
    yield sawn(
        bent([frames.front, frames.rear, frames.top], 0.07), 0.04, 2.3 * frames.radius, X, ends=True
    )
