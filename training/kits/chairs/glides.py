"""What keeps steel off the floor: ferrules on feet, and skids on runners."""

from collections.abc import Iterator

from ...corpus.curves import Z, along
from ...corpus.members import Member
from ..fittings import ferrule, skid
from ..legs import Leg
from .bases import four_legs, star_of
from .bent_frames import Folding
from .options import SHOP
from .seat import Seat
from .tubes import SideFrames, bent_legs, sled_corners


def _ferrule(leg: Leg, share: float = 1.0) -> Member:
    return ferrule(leg.foot, leg.knee, share * leg.size / 2)


@SHOP.part("glides.legs", "rubber", base="dowel wire")
@SHOP.part("glides.steel_{span}", "rubber", base="steel_legs")
def straight_legs(seat: Seat) -> Iterator[Member]:
    for leg in four_legs(seat):
        yield _ferrule(leg, 0.65 if seat.has(base="dowel") else 1)
        if seat.has(width="triple"):
            yield _ferrule(leg.centred())


@SHOP.part("glides.tube", "rubber", base="tube_legs")
def tube_legs(seat: Seat) -> list[Member]:
    return [_ferrule(leg) for leg in bent_legs(seat)]


@SHOP.part("glides.stacking_{span}", "rubber", base="stacking")
def stacking(seat: Seat) -> Iterator[Member]:
    frames = SideFrames(seat)
    yield from map(_ferrule, frames.stacking())
    if seat.has(width="triple"):
        yield from map(_ferrule, frames.middle_legs())


@SHOP.part("glides.folding", "rubber", base="folding")
def folding(seat: Seat) -> Iterator[Member]:
    frame = Folding(seat)
    yield ferrule(frame.foot, frame.top, frame.radius)
    yield ferrule(frame.heel, frame.pivot, frame.prop_radius)


@SHOP.part("glides.sled", "rubber", base="sled")
@SHOP.part("glides.cantilever", "rubber", base="cantilever")
def runners(seat: Seat) -> Iterator[Member]:
    """Just clear of the bends."""
    if seat.has(base="sled"):
        (_, _, toe, heel, *_), radius = sled_corners(seat)
        bend = 0.036
    else:
        frames = SideFrames(seat)
        (_, heel, toe, _), radius, bend = frames.cantilever(), frames.radius, frames.bend
    share = (bend + 0.022) / (heel - toe)[1]
    for t in (share, 1 - share):
        yield skid(along(toe, heel, t), heel - toe, radius)


@SHOP.part("glides.star", "rubber", turns=4, base="four_star")
def star(seat: Seat) -> Iterator[Member]:
    foot = star_of(seat).foot
    yield ferrule(foot, foot + Z, 0.0105, 0.011)
