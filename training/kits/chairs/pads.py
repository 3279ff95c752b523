"""Padding and cushions on a wooden back."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from shapewright.arrays import Floats

from ...corpus import padding
from ...corpus.curves import Scalars, Y
from ...corpus.members import Member, Surface, slab
from ...corpus.padding import Cushion
from ..shaping import least, most, within
from .infills import Infill
from .options import SHOP, TUBE_BACK
from .posts import Posts
from .seat import Seat
from .seats import side_by_side
from .upholstery import pillow_tufting


@SHOP.part("back.panel_{width}", "upholstery", TUBE_BACK, back="panel", weave="none rush")
def panels(seat: Seat) -> Iterator[Member]:
    """Upholstery stretched inside the frame."""
    back = Infill(seat)
    for bay in back.each_bay():

        def surface(
            u: Floats, v: Floats, bay: Callable[[Scalars, Scalars], Floats] = bay
        ) -> Floats:
            return bay(u, (v + 1) / 2)

        yield slab(
            surface, 0.66 * back.depth, 0.004, corners=40, crown=0.026, cells=(8, 8), soft=True
        )


def oval_surface(seat: Seat) -> Surface:
    posts = Posts(seat)
    centre = posts.oval(0.0, 0.0)
    across, up = posts.oval(np.pi / 2) - centre, posts.oval(0.0) - centre
    return lambda u, v: centre + u[..., None] * across + v[..., None] * up


@SHOP.part("back.medallion", "upholstery", back="oval", weave="none rush")
def medallion(seat: Seat) -> Iterator[Member]:
    yield slab(
        oval_surface(seat),
        0.55 * Posts(seat).size,
        0.005,
        corners=2,
        cells=(8, 8),
        crown=0.02 + seat.d.crown / 2,
        soft=True,
    )


@SHOP.part("back.pad", "upholstery", back="padded")
def pad(seat: Seat) -> Iterator[Member]:
    back = Infill(seat)
    gap = least(most(seat.d.back_gap, back.lowest, 0.02), 0.7, 0.02)
    surface, corners = back.facing(0.03, gap, 0.034)  # so it is pressed onto the posts
    return replace(padding.pad(surface, 0.036, corners), cells=(16, 10)).members()


@SHOP.part("back_cushion.lounge_{tufts}_{width}", "upholstery", back="cushioned")
def loose_cushions(seat: Seat) -> Iterator[Member]:
    posts, thickness = Posts(seat), within(seat.d.cushion, 0.05, 0.13)
    low = (0.8 * seat.d.cushion * seat.has(cushion="pad") - 0.004) / posts.height
    wide = posts.root[0] - 0.5 * posts.size
    for middle, half in side_by_side(seat, wide - seat.stretch.extra):

        def surface(u: Floats, v: Floats, middle: float = middle, half: float = half) -> Floats:
            x = middle + u * half
            points = posts.surface(x / posts.root[0], low + (1.06 - low) * (v + 1) / 2)
            points[..., 0] = x
            return points - (0.45 * thickness + 0.002) * Y

        yield from Cushion(
            surface,
            lambda u, v: thickness * (0.92 - 0.08 * v),
            corners=14,
            shoulder=(0.1, 0.16),
            softness=0.05,
            crown=(0.0, 1.3 * seat.d.crown),
            bulge=0.09 * thickness,
            creases=0.028 * thickness,
            cells=(18, 18),
            tufting=pillow_tufting(seat),
        ).members(centred=not middle)
