"""Bases of one column, for chairs and tables alike. Each reaches up to a height `z`."""

from dataclasses import dataclass, replace

import numpy as np

from shapewright.arrays import Floats

from ..corpus.curves import X, Y, Z, along, bent, circle, line, mirrored, steps, xyz
from ..corpus.members import Member, Surface, loop, rod, sawn, slab
from ..corpus.turnings import lathe

PLATE = 0.115  # half the side of a mounting plate
PLATE_DEPTH = 0.022


def plate(underside: Surface, bottom: float, half: float = PLATE) -> Member:
    """A block that is flat below, and above follows `underside(x, y)`, a height, into its load."""

    def top(u: Floats, v: Floats) -> Floats:
        return underside(u * half, v * half) + 0.004

    return slab(
        lambda u, v: xyz(u * half, v * half, (top(u, v) + bottom) / 2),
        lambda u, v: top(u, v) - bottom,
        0.004,
        corners=8,
        cells=(6, 6),
        normal=Z,
    )


def gas_lift(low: float, z: float) -> Member:
    step, neck = along([low], [z], np.array([0.58, 0.9]))[:, 0]
    profile = [(0.024, low), (0.027, low + 0.004), (0.027, step), (0.024, step + 0.004)]
    return lathe([*profile, (0.0145, step + 0.005), (0.0145, neck), (0.03, z + 0.005)])


def disc(radius: float) -> Member:
    rim = [(radius - 0.002, 0.0), (radius, 0.003), (radius, 0.008), (radius - 0.006, 0.012)]
    return lathe([*rim, (0.5 * radius, 0.022), (0.06, 0.034), (0.038, 0.05), (0.034, 0.075)], 40)


def _collar(z: float) -> Member:
    """It clamps a foot rest to the column."""
    profile = [(0.036, -0.02), (0.04, -0.016), (0.04, 0.016), (0.036, 0.02)]
    return replace(lathe([(r, z + h) for r, h in profile]), eased=True)


def foot_ring(z: float, radius: float) -> list[Member]:
    """On four spokes, from a collar."""
    spokes = (line(z * Z + 0.004 * a, z * Z + radius * a) for a in (X, Y, -Y))
    hoop, collar = loop(circle(radius, z), 0.0095, Z), replace(_collar(z), levels=2)
    return [hoop, *(rod(path, 0.006, Z, sides=8) for path in spokes), collar]


def foot_hoop(z: float, reach: float) -> list[Member]:
    """In front of the column alone, on a collar."""
    corners = [xyz(0.0, -reach, z), xyz(0.19, -reach, z), xyz(0.012, -0.008, z)]
    return [rod(mirrored(bent(corners, 0.07, 6)), 0.009, Z), _collar(z)]


@dataclass(frozen=True)
class Star:
    """Five blades on castors, or four on glides."""

    reach: float
    rise: float  # of the hub, above the least that clears the floor
    breadth: float
    castors: bool

    @property
    def _out(self) -> Floats:
        return Y if self.castors else (X + Y) / np.sqrt(2)

    @property
    def tip(self) -> float:
        return 0.072 if self.castors else 0.022

    @property
    def foot(self) -> Floats:
        return self.reach * self._out

    @property
    def hub(self) -> float:
        return 0.6 * self.tip + 0.044 + self.rise

    def column(self, z: float) -> list[Member]:
        boss = [(0.034, -0.03), (0.04, -0.025), (0.04, 0.023), (0.034, 0.028)]
        return [lathe([(r, self.hub + h) for r, h in boss]), gas_lift(self.hub - 0.02, z)]

    def blade(self) -> list[Member]:
        t, end = steps(5), self.foot
        path = along(0.018 * self._out, end + (0.002 if self.castors else 0.014) * self._out, t)
        path[:, 2] = self.tip + (self.hub - self.tip) * (1 - t**1.6)
        width, height = self.breadth * (1.15 - 0.35 * t), 0.04 - 0.021 * t
        blade = sawn(path, width, height, np.cross(self._out, Z), ease=0.006, ends=True)
        if self.castors:
            radius = 0.4 * self.breadth + 0.003  # of the boss that takes the castor's stem
            boss = line(end + (self.tip - 0.012) * Z, end + (self.tip + 0.0145) * Z)
            return [blade, replace(rod(boss, radius, ease=0.003), levels=2)]
        return [blade, rod(line(end, end + self.tip * Z), 0.0095, self._out, sides=8)]
