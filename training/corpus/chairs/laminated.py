"""Chairs that spring on bent plywood."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ..curves import MIRROR, X, Y, Z, along, bent, bspline, line, xyz
from ..family import Built, Design, Family, part
from ..finishes import MODERN, MOULDED
from ..members import rod, sawn, slab
from .tubular import LOW, TubeFrame

GLIDE = 0.005


def ribbon(d: Design) -> Iterator[Built]:
    """One sheet is foot, stem, seat and back. Its stem rises from the toe, or from the heel."""
    d.comes_with("back", "shell")
    half, floor, z = d.seat_depth / 2, GLIDE + d.shell / 2, d.seat_height - d.shell / 2
    base, heel, toe = d.option("base"), half + d.kick, -half - 0.01
    if base == "toe":
        foot = [(y, floor) for y in (heel, 0.5 * heel, 0.0, 0.6 * toe, toe)]
        stem = [(toe - 0.02, 0.2 * z), (toe + d.tuck, 0.55 * z), (toe - 0.04, 0.88 * z)]
        glides = (heel - 0.035, 0.3 * toe)
    else:
        foot = [(y, floor) for y in (toe, 0.5 * toe, 0.0, 0.6 * heel, heel + 0.03)]
        stem = [(heel, 0.17 * z), (0.3 * heel - d.tuck, 0.5 * z), (toe - 0.03, 0.82 * z)]
        glides = (toe + 0.035, 0.45 * heel)
    seat = [(toe - 0.02, z + 0.015), (-0.5 * half, z + 0.006), (0.4 * half, z - 0.008)]
    back = [(half + 0.01, z - 0.012), (half + 0.3 * d.lean, z + 0.25 * d.back_height)]
    back += [(half + 0.55 * d.lean, z + 0.7 * d.back_height), (half + d.lean, z + d.back_height)]
    widths = [1.04] * 5 + [1, d.waist, 1, 1, 1, 0.98, 0.95, d.waist, d.shoulder, 0.95 * d.shoulder]
    path = np.column_stack([d.seat_width / 2 * np.array(widths), [*foot, *stem, *seat, *back]])
    cups = d.cup * np.array([(0, 0)] * 8 + [(0, 0.2), (0, 0.5), (0, 0.7), *[(-1, 0.3)] * 4])

    def surface(u: Floats, v: Floats) -> Floats:
        x, y, z = np.moveaxis(bspline(path, (v + 1) / 2), -1, 0)
        forward, up = np.moveaxis(bspline(cups, (v + 1) / 2), -1, 0) * u**2
        return xyz(u * x, y + forward, z + up)

    sheet = slab(surface, d.shell, 0.35 * d.shell, corners=(90, d.corners), cells=(8, 56))
    yield part(f"shell.ribbon_{base}", "upholstery", sheet)
    ends = [xyz(0.4 * d.seat_width, y, 0.0) for y in glides]
    feet = (rod(line(end, end + (floor + 0.002) * Z), 0.013, sides=8) for end in ends)
    yield part(f"glides.ribbon_{base}", "hardware", *feet)


def sprung(d: Design) -> Iterator[Built]:
    """Each side is one band, from the heel round to the arm. A cradle hangs between them."""
    frame, ply = TubeFrame(d), d.tube
    x = frame.front[0] + 0.03 + d.band / 2
    rest = along(frame.rear, frame.top, d.arm_height / d.back_height) + 0.8 * ply * Y
    root, perch = xyz(x, rest[1], rest[2]), along(frame.front, frame.rear, 0.16) - 0.8 * ply * Z
    toe, heel = xyz(x, perch[1] - d.splay, ply / 2), xyz(x, frame.rear[1] + d.kick, ply / 2)
    joint = xyz(x, perch[1], perch[2])
    hand = along(toe, joint, 1.75)
    band = bent([heel, toe, hand, along(hand, root, 1.05)], d.bend, 6)
    d.comes_with("arms", "band")
    yield part("arms.band", "frame", sawn(band, d.band, ply, ease=0.002, ends=True))
    ends = (joint, root, along(toe, heel, 0.85))
    rails = (sawn(line(end * MIRROR, end), 0.7 * ply, 0.7 * ply, Z) for end in ends)
    yield part("seat_rails.sprung", "frame", *rails)
    cradle = bent([frame.front, frame.rear, frame.top], 0.07)
    yield part("back_frame.cradle", "frame", sawn(cradle, 0.04, 1.15 * ply, X, ends=True))
    d.comes_with("back", "panel")
    yield from (frame.seat(), frame.back())


FAMILIES = (
    Family(
        "ribbon",
        "One-piece cantilever",
        2,
        ribbon,
        {
            "seat_height": (0.41, 0.47),
            "seat_width": (0.4, 0.52, "size"),
            "seat_depth": (0.39, 0.47, "size"),
            "back_height": (0.33, 0.52),
            "lean": (0.04, 0.14),
            "kick": (0.03, 0.1),
            "tuck": (0.0, 0.05, "sweep"),
            "cup": (0.0, 0.045, "sweep"),
            "waist": (0.86, 1.0),
            "shoulder": (0.82, 1.0),
            "corners": (12.0, 30.0),
            "shell": (0.013, 0.022, "bulk"),
        },
        {"base": {"toe": 1, "heel": 1}},
        MOULDED,
    ),
    Family(
        "sprung",
        "Bent-ply armchair",
        2,
        sprung,
        {
            **LOW,
            "seat_width": (0.5, 0.62, "size"),
            "tube": (0.02, 0.026, "bulk"),
            "bow": (0.003, 0.012),
            "band": (0.045, 0.07, "bulk"),
            "bend": (0.08, 0.12),
            "splay": (0.02, 0.07),
            "arm_height": (0.22, 0.28),
            "back_height": (0.48, 0.74),
        },
        {"cushion": {"padded": 9, "none": 1}},
        MODERN,
    ),
)
