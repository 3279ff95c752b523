"""The heads of screws and bolts, where boards are fixed and where frames fold."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats, unit

from ...corpus.curves import X, Y, Z, along
from ...corpus.members import Member
from ..declaring import But
from ..fittings import screw
from ..shaping import where
from .bent_frames import Folding, band_frame, band_width
from .garden import Crossed, Deck, Stringers
from .infills import BOARD, Infill
from .options import SHOP, TUBE_BACK, TUBULAR, WHOLE_FRAMES
from .seat import Seat
from .tubes import Panel


def _bolt(centre: Floats, stock: float, radius: float = 0.007) -> Member:
    """On the outer side of a bar that is `stock` thick."""
    return screw(centre + stock / 2 * X, X, radius, Z)


def _crossing(one: tuple[Floats, Floats], other: tuple[Floats, Floats]) -> Floats:
    """The point of one line at which the other crosses it, as seen from the side."""
    (a, b), (c, d) = one, other
    return along(a, b, np.cross(c - a, d - c)[0] / np.cross(b - a, d - c)[0])


@SHOP.part("screws.board", "hardware", back="board", base=But(WHOLE_FRAMES))
def back_board(seat: Seat) -> Iterator[Member]:
    back = Infill(seat)
    low = back.board_gap + 0.028 / back.height
    for share in (low, back.posts.end - 0.012 / back.height):
        at, beside, above = back.fronting(
            np.array([1, 1.01, 1]), share + np.array([0, 0, 0.01]), BOARD
        )
        out = unit(np.cross(beside - at, above - at))
        yield screw(at + BOARD / 2 * out, out, 0.0045)


@SHOP.part("screws.seat", "hardware", {"back": "panel"}, seat="ply", cushion="none", base=TUBULAR)
def ply_seat(seat: Seat) -> Iterator[Member]:
    x = seat.side_rail(0.0)[0] - seat.stretch.extra
    for y in (-0.45 * seat.half_depth, 0.55 * seat.half_depth):
        yield screw(seat.point(x, y, 0.0) + seat.stretch.extra * X, Z)


@SHOP.part(
    "screws.panel",
    "hardware",
    {"cushion": "none", "base": TUBULAR},
    base=But("folding sprung"),
    **TUBE_BACK,
)
def panel(seat: Seat) -> Iterator[Member]:
    """Through the face of plywood, or from behind into a pad."""
    back = Panel(seat)
    frames = back.frames
    forward = unit(np.cross(X, frames.top - frames.rear))
    for share in along([back.gap], [1.0], np.array([0.25, 0.8]))[:, 0]:
        if seat.has(cushion="padded"):
            yield screw(
                along(frames.rear, frames.top, share) - (frames.radius - 0.0005) * forward, -forward
            )
        else:
            at, beside = back.surface(np.array([1, 1.01]), share)
            out = unit(np.cross(beside - at, frames.top - frames.rear))
            yield screw(at + back.thickness / 2 * out + seat.stretch.extra * X, out)


@SHOP.part("screws.seat_and_panel", "hardware", cushion="none", base=TUBULAR, **TUBE_BACK)
def seat_and_panel(seat: Seat) -> list[Member]:
    return [*ply_seat(seat), *panel(seat)]


@SHOP.part("screws.folding", "hardware", base="folding")
def folding(seat: Seat) -> Iterator[Member]:
    frame = Folding(seat)
    for centre in (frame.pivot, frame.rests[0]):
        yield _bolt(centre, 2 * frame.radius - 0.001, 0.0055)
    yield _bolt(frame.rests[1], 2 * frame.prop_radius - 0.001, 0.005)


@SHOP.part("screws.crossed_{back}", "hardware", base="crossed")
def crossed(seat: Seat) -> Iterator[Member]:
    frame = Crossed(seat)
    yield _bolt(_crossing((frame.toe, frame.hip), (frame.heel, frame.knee)), frame.stock)
    yield _bolt(frame.hip, frame.stock, 0.005)
    yield _bolt(frame.knee, frame.stock, 0.005)
    if not seat.has(back="none"):
        for centre in frame.fixings():
            yield screw(centre + (frame.slat / 2 - 0.0008) * frame.forward, frame.forward, 0.0045)


@SHOP.part("screws.deck", "hardware", base="deck")
def deck(seat: Seat) -> Iterator[Member]:
    frame = Deck(seat)
    yield _bolt(_crossing((frame.toe, frame.top), (frame.heel, frame.knee)), frame.stock)
    yield _bolt(frame.pivot, frame.stock)


@SHOP.part("screws.stringers", "hardware", base="stringers")
def stringers(seat: Seat) -> Iterator[Member]:
    """Carriage bolts through each front leg."""
    frame = Stringers(seat)
    centre = where(np.array([frame.knee, frame.heel]), 1, frame.toe[1])
    centre[0] = frame.toe[0]
    for way in (1, -1):
        yield _bolt(centre + way * 0.2 * frame.breadth * (Y + Z), frame.stock, 0.008)


@SHOP.part("screws.sprung", "hardware", base="sprung")
def sprung(seat: Seat) -> Iterator[Member]:
    for end in band_frame(seat)[2]:
        yield _bolt(end, band_width(seat), 0.005)
