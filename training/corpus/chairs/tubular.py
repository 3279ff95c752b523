"""Chairs of bent steel tube."""

from collections.abc import Callable, Iterator

import numpy as np

from shapewright.arrays import Floats

from ..curves import MIRROR, Scalars, X, Y, Z, along, bent, line, mirrored, xyz
from ..family import Built, Design, Family, Ranges, fixed, part
from ..finishes import MODERN, MOULDED
from ..members import Member, rod, slab

PLY = 0.012


class TubeFrame:
    """Two side frames, with a seat that lies on their rails and a back on their uprights."""

    def __init__(self, d: Design) -> None:
        self.d, self.radius = d, d.tube / 2
        x, z = d.seat_width / 2 - 0.022, d.seat_height - 0.03
        self.front = xyz(x, -d.seat_depth / 2 + 0.015, z)
        self.rear = xyz(x, d.seat_depth / 2 + 0.01, z - d.seat_drop)
        self.top = self.rear + xyz(0.0, d.lean, d.back_height)

    def tube(self, path: Floats, scale: float = 1.0) -> Member:
        return rod(path, scale * self.radius, X, ease=0.002)

    def cross_bar(self, end: Floats) -> Member:
        return rod(line(end * MIRROR, end), 0.7 * self.radius, Z)

    def panel(self, name: str, surface: Callable[[Floats, Floats, float], Floats]) -> Built:
        """Plywood or a pad. `surface` takes how far its middle stands from the tubes' centres."""
        d, padded = self.d, self.d.option("cushion") is not None
        thickness = d.pad if padded else PLY
        member = slab(
            lambda u, v: surface(u, v, self.radius + 0.38 * thickness - 0.0036),
            thickness,
            0.38 * thickness,
            corners=d.corners,
            crown=0.012 * padded,
            soft=padded,
        )
        form, role = ("padded", "upholstery") if padded else ("ply", "frame")
        return part(f"{name}.tube_{form}", role, member)

    def seat(self) -> Built:
        def surface(u: Floats, v: Floats, lift: float) -> Floats:
            x, y, z = np.moveaxis(
                along(self.front - 0.03 * Y, self.rear - 0.03 * Y, (v + 1) / 2), -1, 0
            )
            shaping = 0.008 * (1.15 * u**2 - 1) - 0.012 * np.minimum(v, 0) ** 6
            return xyz(u * (x + 0.024), y, z + lift + shaping)

        return self.panel("seat", surface)

    def back(self) -> Built:
        d = self.d

        def surface(u: Floats, v: Floats, lift: float) -> Floats:
            t = d.back_gap + (1.05 - d.back_gap) * (v + 1) / 2
            x, y, z = np.moveaxis(along(self.rear, self.top, t), -1, 0)
            reach = u * (x + 0.03) / x
            return xyz(reach * x, y - lift + d.bow * (1 - reach**2), z)

        return self.panel("back", surface)

    def arms(self, foot: Floats) -> Iterator[Built]:
        """A bent tube from the upright, out and forward, and down to `foot` on the side frame."""
        d = self.d
        root = along(self.rear, self.top, d.arm_height / d.back_height)
        x = root[0] + 0.058
        elbow, hand = (
            xyz(x, root[1] + 0.004, root[2]),
            xyz(x, foot[1] - 0.01, root[2] + d.seat_drop),
        )
        path = bent([root, elbow, hand, xyz(x, foot[1], foot[2]), foot], (0.025, 0.06, 0.025), 4)
        yield part("arms.tube", "hardware", rod(path, 0.88 * self.radius, X, winding=True))
        start, end = (along(hand, elbow, t) + (self.radius + 0.001) * Z for t in (0.13, 0.86))
        pad = slab(
            lambda u, v: along(start, end, (v + 1) / 2) + 0.023 * u[..., None] * X,
            0.018,
            0.006,
            corners=6,
            cells=(4, 6),
        )
        yield part("arm_pads.tube", "frame", pad)

    def upper(self, *, backed: bool) -> Iterator[Built]:
        yield self.seat()
        if backed:
            yield self.back()
            if self.d.option("arms"):
                yield from self.arms(along(self.front, self.rear, 0.22))


def cantilever(d: Design) -> Iterator[Built]:
    frame = TubeFrame(d)
    x, floor = frame.front[0], frame.radius
    heel = xyz(x, frame.rear[1] + d.kick, floor)
    corners = [
        heel * [0, 1, 1],
        heel,
        xyz(x, frame.front[1] - d.splay, floor),
        frame.front,
        frame.rear,
    ]
    backed = bool(d.option("back"))
    path = mirrored(bent([*corners, frame.top] if backed else corners, d.bend))
    member = rod(path, frame.radius, Z, ease=0.002, winding=True)
    yield part("frame.cantilever" if backed else "frame.cantilever_low", "hardware", member)
    yield part(
        "seat_rails.cantilever",
        "hardware",
        frame.cross_bar(along(frame.front, frame.rear, 0.7)),
    )
    yield from frame.upper(backed=backed)


def stacking(d: Design) -> Iterator[Built]:
    frame = TubeFrame(d)
    front_foot = frame.front * [1, 1, 0] + d.splay * (0.4 * X - Y)
    rear_foot = frame.rear * [1, 1, 0] + d.kick * Y + 0.4 * d.splay * X
    yield part(
        "front_legs.tube",
        "hardware",
        frame.tube(bent([front_foot, frame.front, frame.rear], d.bend), 0.94),
    )
    backed = bool(d.option("back"))
    if backed:
        # The bend lies above the rail, so that the rail meets a straight length of tube.
        path = np.array(
            [
                rear_foot,
                frame.rear - 0.035 * Z,
                frame.rear,
                along(frame.rear, frame.top, 0.1),
                frame.top,
            ]
        )
        yield part("rear_legs.tube_post", "hardware", frame.tube(path))
    else:
        yield part(
            "rear_legs.tube",
            "hardware",
            frame.tube(np.array([rear_foot, frame.rear - 0.035 * Z, frame.rear + 0.014 * Z])),
        )
    bars = [frame.cross_bar(along(frame.front, frame.rear, t)) for t in (0.24, 0.85)]
    yield part("seat_rails.stacking", "hardware", *bars)
    if d.option("stretchers"):
        ends = along(front_foot, frame.front, 0.45), along(rear_foot, frame.rear - 0.035 * Z, 0.5)
        yield part("stretchers.tube", "hardware", rod(line(*ends), 0.66 * frame.radius, Z))
    yield from frame.upper(backed=backed)


def folding(d: Design) -> Iterator[Built]:
    """One hoop runs from the front feet to the top of the back, and the rear legs prop it."""
    d.comes_with("back", "panel")
    frame = TubeFrame(d)
    radius, x = frame.radius, d.seat_width / 2 + 0.004
    foot = xyz(x, -d.seat_depth / 2 - d.splay, 0.0)
    top = xyz(x, d.seat_depth / 2 + d.lean, d.seat_height + d.back_height)
    hoop = mirrored(bent([top * [0, 1, 1], top, foot], 1.6 * d.bend, 6))
    yield part("frame.folding", "hardware", rod(hoop, radius, Y, ease=0.002))
    pivot = along(foot, top, (d.seat_height + 0.1) / top[2])
    heel = xyz(x, d.seat_depth / 2 + d.kick, 0.0)
    yield part("rear_legs.folding", "hardware", frame.tube(line(heel, pivot), 0.88))
    rail = d.seat_height - 0.03
    rests = [along(a, b, rail / b[2]) for a, b in ((foot, top), (heel, pivot))]
    yield part("seat_rails.folding", "hardware", *map(frame.cross_bar, rests))
    if d.option("stretchers"):
        rungs = (along(foot, top, 0.16), along(heel, pivot, 0.2))
        yield part("stretchers.folding", "hardware", *map(frame.cross_bar, rungs))

    def seat(u: Floats, v: Floats, lift: float) -> Floats:
        rear = rests[1][1] + 0.035
        return xyz(u * (x - radius - 0.004), rear + d.seat_depth * (v - 1) / 2, rail + lift - 0.002)

    def back(u: Scalars, v: Scalars, lift: float) -> Floats:
        _, y, z = np.moveaxis(
            along(foot, top, 0.95 - (1 - d.back_gap) * (1 - np.asarray(v)) / 5), -1, 0
        )
        return xyz(u * (x + radius), y - lift + 0.5 * d.bow * (1 - np.square(u)), z)

    for name, surface in (("seat", seat), ("back", back)):
        built = frame.panel(name, surface)
        yield part(built.name.replace("tube", "folding"), built.role, *built.members)


TUBE: Ranges = {
    "seat_height": (0.42, 0.49),
    "seat_width": (0.4, 0.53, "size"),
    "seat_depth": (0.39, 0.49, "size"),
    "seat_drop": (0.0, 0.025),
    "tube": (0.02, 0.027, "bulk"),
    "bend": (0.04, 0.075),
    "splay": (0.005, 0.05),
    "kick": (0.03, 0.11),
    "back_height": (0.33, 0.52),
    "back_gap": (0.3, 0.62),
    "lean": (0.04, 0.12),
    "bow": (0.012, 0.04, "sweep"),
    "corners": (5.0, 12.0),
    "pad": (0.03, 0.06, "bulk"),
    "arm_height": (0.21, 0.26),
}
LOW: Ranges = {
    **TUBE,
    "seat_height": (0.33, 0.43),
    "seat_width": (0.54, 0.72, "size"),
    "seat_depth": (0.5, 0.64, "size"),
    "seat_drop": (0.025, 0.07),
    "tube": (0.023, 0.03, "bulk"),
    "kick": (0.08, 0.17),
    "back_height": (0.44, 0.68),
    "back_gap": (0.14, 0.24),
    "lean": (0.1, 0.26),
    "pad": (0.05, 0.095, "bulk"),
    "corners": (8.0, 14.0),
}
BACK = {"panel": 1, "none": 0.002}

FAMILIES = (
    Family(
        "cantilever",
        "Tubular cantilever",
        4,
        cantilever,
        {
            **TUBE,
            "seat_width": (0.44, 0.58, "size"),
            "seat_depth": (0.42, 0.54, "size"),
            "back_height": (0.38, 0.58),
            "back_gap": (0.16, 0.52),
            "kick": (0.0, 0.07),
            "splay": (-0.005, 0.025),
        },
        {"back": BACK, "arms": {"none": 1, "tube": 1}, "cushion": {"padded": 5, "none": 1}},
        (*MODERN, "office_black", "office_charcoal"),
    ),
    Family(
        "stacking",
        "Stacking school chair",
        6,
        stacking,
        TUBE,
        {
            "back": BACK,
            "arms": {"none": 3, "tube": 1},
            "cushion": {"none": 1, "padded": 1},
            "stretchers": {"none": 3, "side": 1},
        },
        (*MODERN, *MOULDED[:3], "sage_linen"),
    ),
    Family(
        "tube_lounge",
        "Tubular lounge",
        2.5,
        stacking,
        LOW,
        {
            "back": BACK,
            "arms": {"none": 1, "tube": 1},
            "cushion": {"padded": 6, "none": 1},
            "stretchers": {"none": 3, "side": 1},
        },
        (*MODERN, "office_black"),
    ),
    Family(
        "cantilever_lounge",
        "Cantilever lounge",
        1.5,
        cantilever,
        {**LOW, "splay": (0.0, 0.04)},
        {"back": BACK, "arms": {"none": 1, "tube": 2}, "cushion": {"padded": 9, "none": 1}},
        (*MODERN, "office_black"),
    ),
    Family(
        "folding",
        "Folding",
        1.5,
        folding,
        {
            **TUBE,
            "seat_width": (0.39, 0.46, "size"),
            "seat_depth": (0.36, 0.42, "size"),
            "back_height": (0.33, 0.42),
            "back_gap": (0.4, 0.62),
            "lean": (0.02, 0.07),
            "splay": (0.02, 0.07),
            "kick": (0.06, 0.12),
            "pad": (0.024, 0.036),
            **fixed(corners=8),
        },
        {"cushion": {"none": 2, "padded": 1}, "stretchers": {"rungs": 6, "none": 1}},
        (*MODERN, "sage_linen", "chalk_grey", "office_charcoal"),
    ),
)
