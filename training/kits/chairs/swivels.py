"""The works of a swivel chair: its tilt, its gas lift's lever and cover, and its castors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shapewright.arrays import unit

from ...corpus.curves import X, Y, Z, along, bent, ellipse, steps, xyz
from ...corpus.members import Member, rod, sawn
from ..declaring import But
from ..fittings import minor, moved, screw, spun
from ..shaping import least, within
from .bases import plate_reach, star_of
from .options import SHOP, STARS
from .seat import Seat

WHEEL = 0.026  # a castor's radius


def _housing_depth(seat: Seat) -> float:
    """A low seat has less room above its base."""
    return within(0.3 * (seat.plate_bottom - 0.125), 0.018, 0.046)


def _cover(seat: Seat) -> Member:
    """Three sleeves that slide in each other, from the hub up into the housing."""
    low, high = star_of(seat).hub + 0.02, seat.plate_bottom
    first, second = along([low], [high], np.array([0.36, 0.64]))[:, 0]
    lip = 0.012 * (high - low)
    profile = [(0.036, low), (0.036, first), (0.033, first + lip), (0.033, second)]
    return minor(spun([*profile, (0.03, second + lip), (0.03, high)]))


@SHOP.part("mechanism.tilt_{base}", "rubber", base=STARS, back=But("none"))
def tilt(seat: Seat) -> Iterator[Member]:
    """A housing that is deepest at the column, its pivot, and the knob that tensions its spring."""
    depth, z, reach = _housing_depth(seat), seat.plate_bottom + 0.003, plate_reach(seat)
    y, depths = reach * np.array([-1.45, -1.1, -0.4, 0.45, 1.0]), [0.62, 0.85, 1, 1, 0.55]
    housing = sawn(xyz(0.0, y, -depth / 2), 0.088, depth, ease=0.005, ends=True)
    hung = housing.points * xyz(1.0, 1.0, np.interp(housing.points[..., 1], y, depths))
    yield replace(housing, points=hung + z * Z)
    yield screw(xyz(0.044, -0.5 * reach, z - 0.5 * depth), X, 0.2 * depth, Z)
    knob = [(0.02, -1.95), (0.026, -1.85), (0.027, -1.2), (0.016, -1.05), (0.016, -0.4)]
    yield minor(moved(spun([(r, z + h * depth) for r, h in knob]), -1.06 * reach * Y))
    if seat.has(base="five_star"):
        yield _cover(seat)


@SHOP.part("mechanism.lift", "rubber", base="column")
@SHOP.part("mechanism.lift", "rubber", base=STARS, back="none")
def socket(seat: Seat) -> Iterator[Member]:
    """The cone that the gas lift is pressed into."""
    depth, z = _housing_depth(seat), seat.plate_bottom + 0.003
    yield spun([(0.03, z - depth), (0.035, z - 0.88 * depth), (0.044, z - 0.2 * depth), (0.05, z)])


@SHOP.part("lever", "rubber", base="five_star column")
@SHOP.part("lever", "rubber", base="four_star", height="bar")
def lever(seat: Seat) -> Iterator[Member]:
    """One under each hand, for the height and for the lock, forward of the arm's bracket."""
    root = xyz(-0.015, 0.0, seat.plate_bottom - 0.45 * _housing_depth(seat))
    reach = least(seat.half_width - 0.012, 0.27)
    elbow, tip = root + xyz(-0.4 * reach, -0.012, 0.0), xyz(-reach, -0.075, root[2] - 0.014)
    yield minor(rod(bent([root, elbow, along(elbow, tip, 0.8)], 0.02, 2), 0.0045, Z, sides=8))
    out = unit(tip - elbow)
    paddle = along(elbow, tip, 0.8) + np.outer([-0.022, 0.0, 0.028, 0.042], out)
    widths = np.array([0.016, 0.03, 0.038, 0.028])
    yield minor(sawn(paddle, 0.013, widths, Z, ease=0.004, ends=True))


@SHOP.part("castors.twin", "rubber", turns=5, base="five_star")
def castors(seat: Seat) -> Iterator[Member]:
    """Two wheels trail behind a swivelling barrel, under one hood."""
    star = star_of(seat)
    end = star.reach * Y
    axle = end + 0.018 * X + WHEEL * Z
    for way in (Y, -Y):
        path = axle + np.outer([0.004, 0.021, 0.024], way)
        wheel = rod(path, WHEEL * np.array([1, 1, 0.85]), Z, sides=16)
        yield replace(wheel, eased=True)
    yield moved(spun([(0.007, 0.018), (0.0105, 0.03), (0.0105, 0.058), (0.007, star.tip)], 8), end)
    arc = ellipse(axle, (WHEEL + 0.001) * X, (WHEEL + 0.001) * Z, steps(5, -1.5, 1.0))
    yield minor(sawn(arc, 0.044, 0.006, Y, ease=0.002))
