"""Legs, aprons and stretchers, for chairs and tables alike. Tenons end on centre lines."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapewright.arrays import Floats, length, unit

from ..corpus.curves import MIRROR, Scalars, X, Y, Z, along, circle, line, steps, xyz
from ..corpus.members import Member, loop, rod, sawn
from ..corpus.turnings import profile, turned
from .shaping import least

# Each turned pattern's profile, and its greatest radius as a share of the leg's size.
TURNINGS = {
    "turned": ("vase", 0.54),
    "vase": ("urn", 0.56),
    "bun": ("bun", 0.7),
    "plain": ("plain", 0.5),
    "baluster": ("baluster", 0.53),
    "bamboo": ("bamboo", 0.5),
}
# A cabriole with a pad foot, whose knee grows out of a square block. Each station has its place
# from foot to knee, its swing, its radius in hundredths of the leg's size, and its section's power.
CARVED = [
    *[(0, 4.5, 40, 2), (0.012, 4.6, 50, 2), (0.032, 4.4, 53, 2), (0.058, 3, 44, 2)],
    *[(0.095, 1, 34, 2), (0.15, -0.7, 29, 2), (0.24, -1.6, 29, 2), (0.36, -1.2, 33, 2.1)],
    *[(0.5, 0.6, 40, 2.2), (0.63, 2.9, 48, 2.4), (0.74, 4.8, 56, 2.7), (0.83, 5.5, 62, 3)],
    *[(0.9, 4.7, 64, 3.5), (0.96, 2.6, 61, 4.5), (1, 0.3, 54, 8), (1, 0, 40, 6)],
]
# The section of a stretcher, and the legs that it goes with. A steel leg has no pattern.
RUNGS = {
    "sawn": "square turned vase cabriole",
    "round": "round sabre",
    "turned": "plain baluster bamboo",
    "steel": "none",
}


def rung_section(pattern: str) -> str:
    return next(section for section, patterns in RUNGS.items() if pattern in patterns.split())


@dataclass(frozen=True)
class Leg:
    """Above the `knee` it is straight, and is let into whatever it carries."""

    foot: Floats
    knee: Floats
    top: Floats
    size: float
    taper: float = 1.0  # its size at the foot, as a share
    swell: float = 0.0  # the share that it gains halfway
    curve: float = 0.0  # from 0, straight, to 1, upright at the knee

    def at(self, t: Scalars) -> Floats:
        """The centre line, from the foot (0) to the knee (1)."""
        below = 1 - np.asarray(t, float)[..., None]
        return self.knee + (self.foot - self.knee) * (
            below - self.curve * below * (1 - below) * (1 - Z)
        )

    def at_height(self, z: float) -> Floats:
        return self.at((z - self.foot[2]) / (self.knee[2] - self.foot[2]))

    def sizes(self, t: Floats) -> Floats:
        return self.size * (self.taper + (1 - self.taper) * t + self.swell * np.sin(np.pi * t))

    def centred(self) -> Self:
        """The leg that stands in line with this one, under the middle of a long piece."""
        return replace(
            self, foot=self.foot * (1 - X), knee=self.knee * (1 - X), top=self.top * (1 - X)
        )

    def _swung(self, t: Floats, swing: Floats, radius: Floats, power: Scalars = 2.0) -> Member:
        """Out to its corner by `swing`. Its section is a superellipse of that `power`."""
        scale = least(self.size / 17, self.knee[2] / 110, 0.0002)
        path = (
            along(self.foot, self.knee, t) + np.outer(swing, np.sign(self.knee) * (1 - Z)) * scale
        )
        path[-1] += 0.008 * Z
        # Its sections are level, or those of a short one would cut each other and the floor.
        upright = rod(path * Z, self.size * radius / 100, sides=16)
        x, y, _ = np.moveaxis(np.abs(upright.points) + 1e-12, -1, 0)
        squared = (x**2 + y**2) ** 0.5 / (x**power + y**power) ** (1 / power)
        points = upright.points * xyz(squared, squared, 1.0)
        return replace(upright, points=points + path * (1 - Z))

    def _cabriole(self) -> Member:
        t = np.array([0, 0.02, 0.05, 0.09, 0.16, 0.28, 0.42, 0.56, 0.68, 0.78, 0.86, 0.93, 1])
        swing = np.interp(t, [0, 0.05, 0.16, 0.3, 0.56, 0.78, 0.88, 1], [5, 4, -1, -2, 3, 8, 7, 0])
        radius = np.interp(t, [0, 0.025, 0.1, 0.2, 0.5, 0.82, 1], [42, 54, 33, 28, 42, 66, 44])
        return self._swung(t, swing, radius)

    def members(self, pattern: str, *, blocked: bool = False) -> list[Member]:
        """A `blocked` leg is square at the top, where aprons join it."""
        if pattern == "steel":
            return [rod(line(self.foot, self.top), self.size / 2)]
        if pattern in ("square", "round", "sabre"):
            t = steps(6 if pattern == "sabre" else 4)
            path, sizes = np.vstack([self.at(t), self.top]), np.append(self.sizes(t), self.size)
            return [bar(pattern, path, sizes, ends=True)]
        if pattern == "cabriole":
            lower = self._cabriole()
        elif pattern == "carved":
            lower = self._swung(*np.array(CARVED).T)
        else:
            name, share = TURNINGS[pattern]
            end = self.knee - 0.006 * Z if blocked else self.top
            lower = turned(self.foot, end, share * self.size, name, sides=16)
        if not blocked:
            return [lower]
        shoulder = self.knee - (0.003 if pattern == "carved" else 0.012) * Z
        return [sawn(line(shoulder, self.top), self.size, self.size, ends=True), lower]


def bar(
    section: str, path: Floats, size: Scalars, side: Floats = X, *, ends: bool = False
) -> Member:
    """A member of square section, or else of round."""
    if section == "square":
        return sawn(path, size, size, side, ends=ends)
    return rod(path, size / 2, side, ease=0.003 * ends)


def aprons(
    front: Floats, rear: Floats, height: float, thickness: float, bow: float = 0
) -> list[Member]:
    """Rails that hang from the level of those two corners."""
    u, drop = steps(6, -1, 1), (height / 2 - 0.0008) * Z
    front, rear = front - drop, rear - drop
    bowed = xyz(u * front[0], front[1] - bow * (1 - u**2), front[2])
    # The side rails are a little shallower, so their faces share no plane with the others.
    spans = (
        (bowed, height),
        (line(front, rear), height - 0.001),
        (line(rear * MIRROR, rear), height),
    )
    return [sawn(path, size, thickness, Z, ease=0.002) for path, size in spans]


def rung(section: str, a: Floats, b: Floats, size: float) -> Member:
    """A level bar between legs of that `size`."""
    if section == "sawn":
        return sawn(line(a, b), 0.66 * size, 0.4 * size, Z, ease=0.002)
    if section == "turned":
        t, radii = profile("rung")
        return rod(along(a, b, t), 0.26 * size * radii, Z, sides=8)
    return rod(line(a, b), (0.34 if section == "steel" else 0.25) * size, Z)


def stretchers(
    kind: str, section: str, legs: tuple[Leg, Leg], low: float, high: float
) -> list[Member]:
    """Along the sides at the height `low`. A box has its front and rear ones at `high`."""
    (front, rear), size = (leg.at_height(low) for leg in legs), legs[0].size
    members = [rung(section, front, rear, size)]
    if kind == "h":
        middle = along(front, rear, 0.5)
        members.append(rung(section, middle * MIRROR, middle, 0.8 * size))
    elif kind != "side":
        ends = [leg.at_height(high) for leg in legs]
        members += [rung(section, end * MIRROR, end, 0.97 * size) for end in ends]
    return members


def ring(legs: tuple[Leg, Leg], z: float, offset: float, radius: float) -> Member:
    """`offset` outside the circle through all four legs' centres."""
    front, rear = (leg.at_height(z)[:2] for leg in legs)
    middle = (rear @ rear - front @ front) / (2 * (rear[1] - front[1]))
    return loop(circle(float(length(front - [0, middle])) + offset, z) + middle * Y, radius, Z)


def braces(legs: tuple[Leg, Leg]) -> list[Member]:
    """Crossed wires on all four sides."""
    (front_low, rear_low), (front_high, rear_high) = (
        [leg.at(t) for leg in legs] for t in (0.48, 0.88)
    )
    spans = [(front_low, rear_high), (rear_low, front_high)]
    spans += [(front_low, front_high * MIRROR), (rear_low, rear_high * MIRROR)]
    return [rod(line(a, b), 0.0036, Z, sides=8) for a, b in spans]


def socketed(foot: Floats, underside: Floats, depth: float, size: float, **form: float) -> Leg:
    """A leg that goes on straight, that far up into a seat or a plate."""
    rise = unit(underside - foot) * (1 - form.get("curve", 0)) + form.get("curve", 0) * Z
    return Leg(foot, underside, underside + depth * rise / rise[2], size, **form)
