"""Seats and backs of cane or rush. Their materials give the weave."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ...corpus.curves import Z, along, steps
from ...corpus.members import Member, Surface, rounded_outline, slab
from ...corpus.padding import Cushion, rim
from ...corpus.tufting import crowded
from .infills import Infill
from .options import SHOP
from .pads import oval_surface
from .seat import Seat
from .seats import overhang, plan, rear_margin

WEBBING = 0.003
_EASED = np.array([0, 0.07, 0.93, 1])


def _within(seat: Seat, inset: float, depth: float) -> Surface:
    margin = overhang(seat) * seat.has(seat="board")
    return plan(seat, margin - inset, margin - inset, rear_margin(seat, margin) - inset, depth)


def _corners(seat: Seat) -> float:
    return 26 if seat.has(seat="board") else 2


@SHOP.part("seat_frame.{seat}", "frame", weave="cane")
def cane_frame(seat: Seat) -> Iterator[Member]:
    """Broad enough for legs, posts and arms to be let into it."""
    lines = crowded(12) if seat.has(seat="board") else np.tan(steps(12, -1, 1) * np.pi / 4)
    place = rim(rounded_outline(*np.meshgrid(lines, lines, indexing="ij"), _corners(seat)))
    breadth = 0.052 if seat.framed else 0.05 + 0.6 * seat.leg
    outer, inner = (_within(seat, inset, 0.0)(*place.T) for inset in (0, breadth))
    across, down = np.meshgrid(_EASED, np.array([0, 0.14, 0.86, 1]), indexing="ij")
    across[[0, 0, -1, -1], [0, -1, 0, -1]] = [0.025, 0.025, 0.975, 0.975]
    down[[0, 0, -1, -1], [0, -1, 0, -1]] = [0.05, 0.95, 0.05, 0.95]
    drop = down[..., None, None] * (seat.thickness + 0.003 * seat.framed) * Z
    yield Member(along(outer, inner, across[..., None]) - drop, "loop")


@SHOP.part("seat.cane_{seat}", "cane", weave="cane")
def cane_seat(seat: Seat) -> Iterator[Member]:
    surface = _within(seat, 0.04, 0.005 / seat.thickness)
    yield slab(surface, WEBBING, 0.001, corners=_corners(seat), cells=(6, 6), normal=Z)


@SHOP.part("back.cane_{back}", "cane", weave="cane", back="panel oval")
def cane_back(seat: Seat) -> Iterator[Member]:
    if seat.has(back="oval"):
        yield slab(oval_surface(seat), WEBBING, 0.001, corners=2, cells=(6, 6))
    else:
        back = Infill(seat)
        yield slab(
            lambda u, v: back.between_rails(u, (v + 1) / 2),
            WEBBING,
            0.001,
            corners=60,
            cells=(6, 6),
        )


@SHOP.part("seat.rush", "rush", weave="rush")
def rush(seat: Seat) -> Iterator[Member]:
    """Wound over each rail towards the middle, so the four sides meet in diagonal valleys."""
    thickness = seat.thickness + 0.012
    whole = plan(seat, -0.002, -0.002, -0.3 * seat.leg, thickness / seat.thickness / 2)
    widest = 1 - 0.9 * seat.leg / seat.half_width  # clear of the legs
    for out in np.array([[0.0, -1], [1, 0], [0, 1]]):

        def surface(u: Floats, v: Floats, out: Floats = out) -> Floats:
            reach = 0.48 - 0.52 * v
            across = -0.03 * u * np.logaddexp(-(0.07 + 0.96 * reach) / 0.03, -widest / 0.03)
            x, y = (reach * out[i] + across * (-out[1], out[0])[i] for i in range(2))
            return whole(x, y) - np.multiply.outer(0.005 * (1 - reach), Z)

        yield from Cushion(
            surface,
            thickness,
            corners=60,
            shoulder=(0.1, 0.34),
            softness=0.012,
            bulge=0.003,
            creases=0,
            piped=(False, False),
            cells=(8, 8),
            normal=Z,
        ).members()
