"""Steam-bent café chairs, whose rear legs and back are one rod."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ..curves import Scalars, X, Y, Z, along, circle, spline, steps, xyz
from ..family import Built, Design, Family, part
from ..finishes import CAFE
from ..members import loop, rod, slab
from .stick import disc

FRONT, REAR = np.radians(138), np.radians(44)  # where the legs stand, measured from the rear


class Bentwood:
    def __init__(self, d: Design) -> None:
        self.d, self.radius = d, d.seat_width / 2
        self.rail = d.seat_height - d.seat_thickness / 2

    def leg(self, angle: float, t: Scalars) -> Floats:
        """A sabre leg, from the floor (0) to the seat (1)."""
        d, rear = self.d, angle == REAR
        start = self.radius + (-0.002 if rear else -0.034)
        reach = start + (d.kick if rear else d.splay) * (1 - np.asarray(t)) ** 1.8
        return xyz(reach * np.sin(angle), reach * np.cos(angle), self.rail * np.asarray(t))

    def upright(self, x: Scalars, rise: Scalars) -> Floats:
        """A point of the back, which leans and is a little hollow."""
        d, foot = self.d, self.leg(REAR, 1.0)
        hollow = 0.03 * (1 - np.square(x / (foot[0] + d.flare))) * np.asarray(rise)
        y = foot[1] + d.lean * np.abs(rise) ** 1.25 + hollow
        return xyz(x, y, self.rail + d.back_height * np.asarray(rise))

    def hoop(self, u: Scalars) -> Floats:
        d, foot = self.d, self.leg(REAR, 1.0)[0]
        wide = foot + d.flare
        x = spline(
            [0, 0.58 * wide, 0.95 * wide, wide - 0.1 * d.flare, foot + 0.4 * d.flare, foot],
            np.abs(u),
        )
        return self.upright(np.sign(u) * x, spline([1, 0.965, 0.8, 0.54, 0.27, 0], np.abs(u)))

    def back(self, kind: str) -> Iterator[Built]:
        d, t, u = self.d, steps(6)[:-1], steps(32, -1, 1)
        leg = self.leg(REAR, t)
        path = np.concatenate([leg * [-1, 1, 1], self.hoop(u * (0.7 + 0.3 * u**2)), leg[::-1]])
        taper = np.interp(np.abs(steps(len(path) - 1, -1, 1)), [0, 0.7, 1], [0.84, 1, 0.8])
        yield part("rear_legs.hoop", "frame", rod(path, d.leg / 2 * taper, Y, ease=0.002))

        def socket(x: float) -> Floats:
            return xyz(x, np.sqrt((self.radius - 0.017) ** 2 - x**2), self.rail)

        if kind == "loop":
            u, top = steps(22, -1, 1), self.hoop(0.0)
            wide = 0.52 * self.hoop(0.5)[0]
            x = spline([0, 0.72 * wide, wide, 0.88 * wide, 0.62 * wide, 0.05], np.abs(u))
            rise = spline([1, 0.93, 0.73, 0.49, 0.24, 0], np.abs(u))
            path = along(socket(0.05), top - 0.62 * d.leg * Z, rise)
            path[:, 0] = np.sign(u) * x
            yield part("back.loop", "frame", rod(path, 0.33 * d.leg, Y))
        elif kind == "fan":
            t = steps(6)
            rods = [
                rod(
                    along(socket(0.16 * u), self.hoop(0.55 * u), t)
                    - np.outer(np.sin(np.pi * t), 0.025 * u * X + 0.006 * Y),
                    0.24 * d.leg,
                    sides=8,
                )
                for u in (0.0, 0.22, 0.44)
            ]
            yield part("back.fan", "frame", *rods)
        else:

            def band(u: Floats, v: Floats) -> Floats:
                x, y, z = np.moveaxis(self.hoop(0.56 - 0.075 * v), -1, 0)
                return xyz(u * x, y + 0.028 * (1 - u**2), z)

            yield part("back.band", "frame", slab(band, 0.01, 0.003, corners=40, cells=(12, 4)))

    def arms(self) -> Built:
        root = self.hoop(0.6)
        x, top = self.radius + 0.035, root[2] - 0.012
        foot = xyz(self.radius - 0.018, -0.045, self.rail)
        points = [
            root,
            xyz(x, 0.07, top),
            xyz(x + 0.008, -0.07, top - 0.02),
            xyz(x - 0.012, -0.1, self.rail + 0.11),
            foot,
        ]
        return part("arms.bentwood", "frame", rod(spline(points, steps(16)), 0.37 * self.d.leg))


def bentwood(d: Design) -> Iterator[Built]:
    chair = Bentwood(d)

    yield disc(chair.radius, chair.rail, d.seat_thickness, 0.009, -0.008)
    if d.option("cushion"):
        yield disc(chair.radius - 0.032, d.seat_height + 0.002, 0.026, 0.009, 0.016)
    t = steps(6)
    radii = d.leg / 2 * (0.76 + 0.34 * t)
    yield part("front_legs.sabre", "frame", rod(chair.leg(FRONT, t), radii, ease=0.002))
    if back := d.option("back"):
        yield from chair.back(back)
        if d.option("arms"):
            yield chair.arms()
    else:
        yield part("rear_legs.sabre", "frame", rod(chair.leg(REAR, t), radii, ease=0.002))
    if d.option("stretchers"):
        front, rear = (chair.leg(angle, d.stretcher) for angle in (FRONT, REAR))
        # The circle through all four legs, drawn in a little so that it is let into them.
        middle = (rear[:2] @ rear[:2] - front[:2] @ front[:2]) / (2 * (rear[1] - front[1]))
        reach = np.hypot(front[0], front[1] - middle) - 0.12 * d.leg
        yield part(
            "stretchers.ring", "frame", loop(circle(reach, front[2]) + middle * Y, 0.3 * d.leg, Z)
        )


FAMILIES = (
    Family(
        "bentwood",
        "Bentwood café",
        2,
        bentwood,
        {
            "seat_height": (0.44, 0.48),
            "seat_width": (0.38, 0.45, "size"),
            "seat_thickness": (0.032, 0.046, "bulk"),
            "leg": (0.026, 0.033, "bulk"),
            "splay": (0.04, 0.085, "sweep"),
            "kick": (0.04, 0.1, "sweep"),
            "back_height": (0.38, 0.5),
            "lean": (0.06, 0.12),
            "flare": (0.02, 0.065),
            "stretcher": (0.52, 0.74),
        },
        {
            "back": {"loop": 3, "fan": 1.5, "band": 1.5, "none": 0.02},
            "arms": {"none": 4, "bent": 1},
            "stretchers": {"ring": 9, "none": 1},
            "cushion": {"none": 2, "pad": 1},
        },
        CAFE,
    ),
)
