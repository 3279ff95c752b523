"""Mounts, mechanisms, screws and glides."""

from collections.abc import Iterator

from ...corpus.members import Member
from .. import columns
from .options import LEGGED, PLATED, SHOP, THIN
from .seat import Seat


@SHOP.part("mount", "hardware", base=PLATED)
@SHOP.part("mount", "hardware", seat=THIN, base=f"{LEGGED} steel_legs")
def mount(seat: Seat) -> Iterator[Member]:
    half = min(columns.PLATE, 0.78 * seat.half_depth)
    yield seat.stretch.member(columns.plate(seat.underside, seat.plate_bottom, half))
