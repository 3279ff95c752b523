"""Small bought-in pieces. The coarser levels of detail do without them."""

from dataclasses import replace

import numpy as np

from shapewright.arrays import Floats, unit

from ..corpus.curves import Point, X, Z, line, xyz
from ..corpus.members import Member, rod, sawn
from ..corpus.turnings import lathe

CLEAR = 0.0008  # between a glide's underside and its foot's, so that they share no plane


def moved(member: Member, offset: Floats) -> Member:
    return replace(member, points=member.points + offset)


def minor(member: Member) -> Member:
    """One that is left out of the lowest level of detail."""
    return replace(member, levels=2)


def spun(profile: list[tuple[float, float]], sides: int = 16) -> Member:
    """A solid of revolution whose ends are finished, and may show."""
    return replace(lathe(profile, sides), eased=True)


def screw(at: Floats, out: Floats, radius: float = 0.005, side: Point = X) -> Member:
    """A domed head on a face whose normal is `out`, which must not lie along `side`."""
    path = at + np.outer([-0.003, 0.001, 0.0012 + 0.3 * radius], unit(out))
    head = rod(path, radius * np.array([1, 1, 0.6]), side, sides=8)
    return replace(head, eased=True, levels=1)


def ferrule(foot: Floats, above: Floats, radius: float, height: float = 0.02) -> Member:
    """A cap on the foot of a round leg of that `radius`, which rises towards `above`."""
    cap = spun([(radius + 0.003, 0.0), (radius + 0.0026, height), (radius, height + 0.002)], 12)
    lean = (above - foot) / above[2] - Z
    return minor(moved(cap, foot + cap.points[..., 2:] * lean))


def shod(leg: Member) -> Member:
    """A leg that stands in a `ferrule`."""
    return replace(leg, points=np.maximum(leg.points, [-np.inf, -np.inf, CLEAR]))


def skid(under: Floats, run: Floats, radius: float) -> Member:
    """A saddle clipped to a tube of that `radius`, which lies along `run` on the floor."""
    height, half = 1.25 * radius, (0.012 + 0.7 * radius) * unit(run)
    middle = xyz(under[0], under[1], CLEAR + height / 2)
    path = line(middle - half, middle + half)
    return minor(sawn(path, height, 2 * radius + 0.006, Z, ease=0.002, ends=True))
