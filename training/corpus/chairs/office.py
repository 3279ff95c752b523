"""Desk chairs: separate seat and back pads on a swivel base."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ..curves import Scalars, X, Y, Z, bent, line, xyz
from ..family import Built, Design, Family, Ranges, part
from ..finishes import EXECUTIVE, TASK
from ..members import rod, sawn, slab
from . import bases


class Desk:
    def __init__(self, d: Design) -> None:
        self.d = d
        self.underside = d.seat_height - d.seat_thickness

    def seat(self) -> Built:
        d = self.d

        def surface(u: Floats, v: Floats) -> Floats:
            z = d.cup * u**4 - 0.022 * np.minimum(v, 0) ** 4
            x = u * d.seat_width / 2 * (1 - 0.03 * v)
            return xyz(x, v * d.seat_depth / 2, z + d.seat_height - d.seat_thickness / 2)

        edge = 0.4 * d.seat_thickness
        member = slab(surface, d.seat_thickness, edge, corners=d.corners, crown=0.014, soft=True)
        return part("seat.desk", "upholstery", member)

    def back(self, u: Scalars, v: Scalars) -> Floats:
        d, t = self.d, (np.asarray(v) + 1) / 2
        lumbar = d.lumbar * np.sin(2 * np.pi * t) * (1 - 0.5 * t)
        y = d.seat_depth / 2 + 0.012 + d.lean * t - lumbar - d.wrap * np.square(u) * (1 - 0.4 * t)
        width = d.back_width * d.seat_width / 2 * (1 - d.back_taper * t**2)
        return xyz(u * width, y, d.seat_height + d.back_gap + (d.back_height - d.back_gap) * t)

    def back_parts(self) -> Iterator[Built]:
        d = self.d
        edge, cells = 0.4 * d.back_thickness, (10, 12)
        pad = slab(
            self.back,
            d.back_thickness,
            edge,
            corners=d.corners,
            cells=cells,
            crown=0.014,
            soft=True,
        )
        yield part("back.desk", "upholstery", pad)
        # The spine runs behind the pad's lower edge, then leans into it.
        heel = self.back(0.0, -1.0)[1] + d.back_thickness / 2 + 0.022
        z = self.underside - 0.011
        hip = xyz(0.0, heel, self.back(0.0, -0.7)[2])
        path = bent([xyz(0.0, 0.06, z), xyz(0.0, heel, z), hip, self.back(0.0, -0.2)], 0.045, 4)
        yield part("spine", "frame", sawn(path, 0.068, 0.016, ease=0.005))
        if d.option("headrest"):
            top = self.back(0.0, 1.0)
            centre = top + xyz(0.0, 0.0, 0.095)
            rest = slab(
                lambda u, v: centre + xyz(0.145 * u, -0.022 * u**2, 0.068 * v),
                0.052,
                0.02,
                corners=4,
                cells=(8, 6),
                crown=0.01,
                soft=True,
            )
            yield part("headrest", "upholstery", rest)
            stem = rod(line(self.back(0.0, 0.86), centre) + 0.05 * X + 0.002 * Y, 0.006, sides=8)
            yield part("headrest_stems", "hardware", stem)

    def arms(self, kind: str) -> Iterator[Built]:
        d = self.d
        x, top = d.seat_width / 2 + 0.035, d.seat_height + d.arm_height
        z, reach = self.underside - 0.009, d.arm_length / 2
        if kind == "t":
            path = bent([xyz(0.06, 0.03, z), xyz(x, 0.03, z), xyz(x + 0.008, 0.02, top)], 0.05)
            yield part("arms.t", "frame", sawn(path, 0.044, 0.016, Y, ease=0.005))
        else:
            low = z + 0.002
            ring = [xyz(x, 0.11, low), xyz(x, reach + 0.04, top - 0.008)]
            ring += [xyz(x, -reach - 0.04, top - 0.008), xyz(x, -0.08, low)]
            path = bent([xyz(0.06, 0.08, low), *ring, xyz(0.06, -0.06, low)], 0.048, 4)
            yield part("arms.loop", "frame", rod(path, 0.0115, Z, winding=True))
        pad = slab(
            lambda u, v: xyz(
                x + 0.004 + d.arm_width / 2 * u, reach * v, top + 0.006 - 0.004 * v**2
            ),
            0.028,
            0.011,
            corners=5,
            cells=(4, 6),
            soft=True,
        )
        yield part("arm_pads.desk", "frame", pad)


def desk_chair(d: Design) -> Iterator[Built]:
    desk = Desk(d)
    yield from (desk.seat(), bases.flat_plate(desk.underside))
    yield from bases.build(d, d.option("base"), desk.underside - bases.PLATE_DEPTH, "frame")
    if d.option("back"):
        yield from desk.back_parts()
    if arms := d.option("arms"):
        yield from desk.arms(arms)


DESK: Ranges = {
    **bases.RANGES,
    "seat_height": (0.42, 0.56),
    "seat_width": (0.43, 0.55, "size"),
    "seat_depth": (0.42, 0.51, "size"),
    "seat_thickness": (0.045, 0.085, "bulk"),
    "cup": (0.0, 0.022),
    "corners": (3.0, 7.5),
    "back_height": (0.4, 0.64),
    "back_gap": (0.02, 0.15),
    "back_width": (0.82, 1.0),
    "back_taper": (-0.04, 0.2),
    "back_thickness": (0.036, 0.066, "bulk"),
    "lean": (0.02, 0.1),
    "lumbar": (0.002, 0.018),
    "wrap": (0.02, 0.06),
    "arm_height": (0.17, 0.24),
    "arm_length": (0.2, 0.29),
    "arm_width": (0.05, 0.085),
}

FAMILIES = (
    Family(
        "office_task",
        "Office task",
        7,
        desk_chair,
        DESK,
        {
            "base": {"five_star": 12, "four_star": 1, "sled": 0.5, "tube_legs": 0.5},
            "back": {"pad": 1, "none": 0.01},
            "arms": {"t": 4, "loop": 2, "none": 3},
            "headrest": {"none": 9, "pad": 1},
        },
        TASK,
    ),
    Family(
        "typist",
        "Typist's chair",
        2.5,
        desk_chair,
        {
            **DESK,
            "seat_width": (0.4, 0.48, "size"),
            "seat_depth": (0.38, 0.46, "size"),
            "corners": (2.6, 5.5),
            "back_height": (0.37, 0.5),
            "back_gap": (0.1, 0.19),
            "back_width": (0.76, 0.96),
            "lean": (0.01, 0.06),
            "lumbar": (0.0, 0.006),
            "star": (0.24, 0.31, "size"),
        },
        {
            "base": {"five_star": 6, "four_star": 1},
            "back": {"pad": 1, "none": 0.05},
            "arms": {"none": 4, "t": 1, "loop": 1},
        },
        TASK,
    ),
    Family(
        "drafting",
        "Draughtsman's chair",
        1,
        desk_chair,
        {
            **DESK,
            "seat_height": (0.62, 0.8),
            "seat_width": (0.37, 0.46, "size"),
            "seat_depth": (0.36, 0.43, "size"),
            "corners": (2.4, 5.0),
            "back_height": (0.3, 0.44),
            "back_gap": (0.08, 0.15),
            "back_width": (0.76, 0.96),
            "lean": (0.01, 0.05),
            "lumbar": (0.0, 0.006),
            "spread": (0.21, 0.26, "size"),
        },
        {
            "base": {"column": 1, "five_star": 1},
            "back": {"pad": 1, "none": 0.05},
            "arms": {"none": 6, "t": 1},
            "stretchers": {"foot_ring": 4, "none": 1},
        },
        TASK,
    ),
    Family(
        "executive",
        "Executive",
        5,
        desk_chair,
        {
            **DESK,
            "seat_width": (0.49, 0.59, "size"),
            "seat_depth": (0.47, 0.56, "size"),
            "seat_thickness": (0.075, 0.125, "bulk"),
            "corners": (5.0, 11.0),
            "back_height": (0.52, 0.78),
            "back_gap": (-0.05, -0.01),
            "back_width": (0.92, 1.04),
            "back_thickness": (0.06, 0.11, "bulk"),
            "lean": (0.06, 0.17),
            "arm_length": (0.25, 0.34),
            "star": (0.31, 0.37, "size"),
        },
        {
            "base": {"five_star": 9, "four_star": 1},
            "back": {"pad": 1, "none": 0.005},
            "arms": {"loop": 5, "t": 3, "none": 0.6},
            "headrest": {"none": 5, "pad": 1},
        },
        EXECUTIVE,
    ),
)
