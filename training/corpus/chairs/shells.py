"""Moulded chairs: one shell that is seat and back, on a base."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ..curves import Z, bezier, spline, steps, xyz
from ..family import Built, Design, Family, Ranges, part
from ..finishes import LOUNGE, MOULDED
from ..members import slab
from . import bases


class Shell:
    """The surface swept from the centre line out to the rim. v runs from the lip to the top."""

    def __init__(self, d: Design, *, arms: bool) -> None:
        self.d, self.arms = d, arms
        front, rear, top = -0.54 * d.seat_depth, 0.46 * d.seat_depth, d.back_height
        centre = [(front, -0.006), (0.62 * front, 0.012), (-0.02, 0.0), (0.52 * rear, 0.001)]
        centre += [(rear - 0.012, 0.05), (rear + 0.3 * d.lean + 0.008, 0.08 + 0.24 * top)]
        centre += [(rear + 0.6 * d.lean + 0.008, 0.04 + 0.63 * top), (rear + d.lean + 0.01, top)]
        self.centre = np.array(centre)
        if arms:
            arm, crest = d.arm_height, rear + d.lean - 0.05
            rim = [(front + 0.012, 0.012, 0), (0.9 * front, 1.25 * arm, 0), (0.0, 1.05 * arm, 0)]
            rim += [(rear - 0.06, 0.7 * arm, 0), (crest - 0.03, 0.75 * top, 0), (crest, top, 0)]
            self.rim = bezier(rim, steps(7))[:, :2]
            widths = [1.04, 1.18, 1.25, 1.27, 1.25, 1.2, 0.6 + 0.57 * d.shoulder, 1.1 * d.shoulder]
        else:
            lift = [(0, 0.25), (0, 0.55), (0, 0.9), (-0.25, 1.1), (-1, 0.9), (-1.2, 0.2), (-1, 0)]
            self.rim = self.centre + d.cup * np.array([*lift, (-0.8, 0)])
            waist = d.waist
            widths = [0.98, 1, 1, 0.5 + waist / 2, waist, waist, d.shoulder, 0.95 * d.shoulder]
        self.half_widths = d.seat_width / 2 * np.array(widths)

    def surface(self, u: Floats, v: Floats) -> Floats:
        t, wrap = (v + 1) / 2, 1.3 if self.arms else 0.6
        rise = (0.35 * u**2 + 0.65 * u**4 if self.arms else u**2)[..., None]
        y, z = np.moveaxis(spline(self.centre, t) * (1 - rise) + spline(self.rim, t) * rise, -1, 0)
        x = spline(self.half_widths, t) * np.sin(wrap * u) / np.sin(wrap)
        return xyz(x, y, z + self.d.seat_height)

    def height(self, x: Floats, y: Floats) -> Floats:
        """The height of the mid-surface over a point of the seat, by fixed-point iteration."""
        u, v = np.zeros_like(x), np.full_like(x, -0.45)
        for _ in range(8):
            point = self.surface(u, v)
            u, v = u + (x - point[..., 0]) / 0.36, v + (y - point[..., 1]) / 0.44
        return self.surface(u, v)[..., 2]


def moulded(d: Design) -> Iterator[Built]:
    shell = Shell(d, arms=bool(d.option("arms")))
    d.comes_with("back", "shell")
    form = "bucket" if shell.arms else "side"
    corners = (d.corners + 1.5, d.corners)
    member = slab(shell.surface, d.shell, 0.4 * d.shell, corners=corners, cells=(16, 24))
    yield part(f"seat.shell_{form}", "upholstery", member)
    bottom = d.seat_height - d.shell / 2 - bases.PLATE_DEPTH
    yield bases.plate(form, lambda x, y: shell.height(x, y) - d.shell / 2, bottom)
    yield from bases.build(d, d.option("base"), bottom)
    if d.option("cushion"):

        def pad(u: Floats, v: Floats) -> Floats:
            return shell.surface(0.6 * u if shell.arms else 0.78 * u, 0.43 * v - 0.47) + lift

        lift = (d.shell / 2 + 0.009) * Z
        member = slab(pad, 0.024, 0.011, corners=3.6, crown=0.01, soft=True)
        yield part(f"cushion.{form}", "upholstery", member)


SHELL: Ranges = {
    **bases.RANGES,
    "seat_height": (0.41, 0.47),
    "seat_width": (0.42, 0.53, "size"),
    "seat_depth": (0.39, 0.47, "size"),
    "back_height": (0.33, 0.5),
    "lean": (0.035, 0.11),
    "cup": (0.015, 0.06, "sweep"),
    "waist": (0.72, 1.0),
    "shoulder": (0.8, 1.02),
    "corners": (3.2, 7.0),
    "shell": (0.009, 0.015, "bulk"),
    "arm_height": (0.15, 0.22),
}
CUSHION = {"none": 5, "pad": 1}

FAMILIES = (
    Family(
        "shell",
        "Moulded shell",
        6,
        moulded,
        SHELL,
        {
            "base": {"dowel": 3, "wire": 1.5, "tube_legs": 5, "five_star": 0.8},
            "arms": {"none": 3, "bucket": 1},
            "stretchers": {"braces": 4, "none": 1},
            "cushion": CUSHION,
        },
        MOULDED,
    ),
    Family(
        "pedestal",
        "Pedestal shell",
        2,
        moulded,
        {**SHELL, "corners": (2.8, 4.4), "cup": (0.035, 0.07), "shell": (0.011, 0.022)},
        {
            "base": {"pedestal": 3, "four_star": 2},
            "arms": {"none": 1, "bucket": 1},
            "cushion": {"none": 1, "pad": 2},
        },
        MOULDED,
    ),
    Family(
        "sled",
        "Sled base",
        2.5,
        moulded,
        {**SHELL, "corners": (5.0, 10.0), "waist": (0.88, 1.0), "shell": (0.01, 0.03)},
        {
            "base": {"sled": 1, "tube_legs": 0.02},
            "arms": {"none": 3, "bucket": 1},
            "stretchers": {"bar": 1, "none": 1},
            "cushion": CUSHION,
        },
        (*MOULDED, "walnut_tan", "ash_grey"),
    ),
    Family(
        "bar_chair",
        "Bar chair",
        1.5,
        moulded,
        {
            **SHELL,
            "seat_height": (0.64, 0.78),
            "seat_width": (0.39, 0.46, "size"),
            "seat_depth": (0.36, 0.42, "size"),
            "back_height": (0.24, 0.38),
            "lean": (0.025, 0.06),
            "spread": (0.21, 0.25, "size"),
            "tube": (0.018, 0.024, "bulk"),
        },
        {
            "base": {"tube_legs": 3, "column": 2},
            "stretchers": {"foot_rail": 1, "none": 0.02},
            "cushion": CUSHION,
        },
        MOULDED,
    ),
    Family(
        "swivel_lounge",
        "Padded shell lounge",
        3,
        moulded,
        {
            **SHELL,
            "seat_height": (0.34, 0.42),
            "seat_width": (0.52, 0.66, "size"),
            "seat_depth": (0.5, 0.6, "size"),
            "back_height": (0.36, 0.66),
            "lean": (0.09, 0.22),
            "waist": (0.9, 1.0),
            "shell": (0.035, 0.06, "bulk"),
            "arm_height": (0.17, 0.25),
            "spread": (0.25, 0.31, "size"),
            "star": (0.31, 0.38, "size"),
            "tube": (0.022, 0.03, "bulk"),
        },
        {
            "base": {"four_star": 3, "pedestal": 1, "dowel": 2, "sled": 1, "tube_legs": 1},
            "arms": {"bucket": 3, "none": 2},
            "cushion": {"none": 2, "pad": 1},
        },
        LOUNGE,
    ),
    Family(
        "high_shell",
        "High shell lounge",
        1.5,
        moulded,
        {
            **SHELL,
            "seat_height": (0.3, 0.39),
            "seat_width": (0.54, 0.66, "size"),
            "seat_depth": (0.52, 0.62, "size"),
            "back_height": (0.62, 0.8),
            "lean": (0.12, 0.24),
            "waist": (0.92, 1.0),
            "shoulder": (0.95, 1.1),
            "cup": (0.05, 0.1, "sweep"),
            "shell": (0.04, 0.065, "bulk"),
            "arm_height": (0.24, 0.34),
            "spread": (0.27, 0.32, "size"),
            "star": (0.35, 0.41, "size"),
            "tube": (0.022, 0.03, "bulk"),
        },
        {
            "base": {"four_star": 3, "pedestal": 1},
            "arms": {"bucket": 5, "none": 1},
            "cushion": {"none": 1, "pad": 2},
        },
        LOUNGE,
    ),
)
