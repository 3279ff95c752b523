"""What goes between a chair's two posts. A bench has the same in each of its bays."""

from collections.abc import Callable, Iterator

import numpy as np

from shapewright.arrays import Floats, unit

from ...corpus.curves import Scalars, Y, spline, steps
from ...corpus.members import Member, Surface, rod, sawn, slab
from ...corpus.turnings import profile
from ..declaring import But
from ..shaping import fan, least, most, power, within
from .options import INFILLS, RUNGS, SHOP, TUBE_BACK, WHOLE_FRAMES
from .posts import Posts
from .seat import Seat

BOARD = 0.014  # the thickness of a back board
SLATS = {"three_slats": 3, "five_slats": 5, "spindles": 7, "cushioned": 3}
SPLATS = {
    "vase": (0.36, 0.3, 0.17, 0.2, 0.38, 0.5, 0.42, 0.24, 0.36),
    "plank": (0.3, 0.315, 0.33, 0.345, 0.36, 0.375, 0.39, 0.405, 0.42),
}


class Infill:
    def __init__(self, seat: Seat) -> None:
        self.seat, self.d, self.posts = seat, seat.d, Posts(seat)
        self.height = self.posts.height
        self.top_rail = least(within(self.d.top_rail, 0.028, 0.12), 0.22 * self.height)
        self.top = 1 - (0.012 + self.top_rail / 2) / self.height
        self.depth = 0.48 * self.posts.size * self.posts.tip + 0.003
        self.arch, self.density = (
            within(self.d.arch, -0.008, 0.05),
            within(self.d.infill, 0.55, 1.45),
        )
        self.lowest = (0.038 + seat.has(cushion="pad") * 0.4 * self.d.cushion) / self.height
        self.gap = least(most(self.d.back_gap, self.lowest, 0.02), 0.38, 0.03)
        self.bays = seat.count(1, 2, 4)

    def arched(self, u: Scalars, t: Scalars) -> Floats:
        """The back's surface, lifted in the middle as the top rail is."""
        hump = np.cos(np.asarray(u) * np.pi / 2) ** 2 * 0.5 + (1 - np.square(u)) * 0.5
        return self.posts.surface(u, t + 0.6 * self.arch * hump * np.square(t) / self.height)

    def rail(self, t: float, height: float, swell: float = 0.0) -> Member:
        u = steps(12, -1, 1)
        up = self.posts.surface(0.0, t + 0.02) - self.posts.surface(0.0, t - 0.02)
        return sawn(self.arched(u, t), height + swell * (1 - u**2), self.depth, unit(up))

    def between_rails(self, u: Scalars, share: Scalars) -> Floats:
        return self.arched(u, self.gap + (self.top - self.gap) * np.asarray(share))

    def each_bay(self) -> Iterator[Callable[[Scalars, Scalars], Floats]]:
        """For each bay at x >= 0, from across it (-1 to 1) and up it (0 to 1) to a point."""
        for middle in fan(self.bays, (self.bays + 1) / self.bays):
            yield lambda u, share, at=middle: self.between_rails(
                at + np.asarray(u) / self.bays, share
            )  # type: ignore[misc]

    def across(self, places: Floats) -> Floats:
        """Places at x >= 0 in a single back, as a bay of a bench has them on both its sides."""
        return places if self.bays == 1 else np.union1d(-places, places)

    @property
    def board_gap(self) -> float:
        return most(within(self.d.back_gap, 0.3, 0.72), self.posts.above_arms, 0.02)

    def fronting(self, u: Floats, t: Floats, thickness: float) -> Floats:
        """The middle of something of that thickness which lies on the posts' faces."""
        posts = self.posts
        size = posts.size * (1 + (posts.tip - 1) * np.clip(t / posts.end, 0, 1))
        return self.arched(u, t) - np.multiply.outer(size / 2 + thickness / 2 - 0.005, Y)

    def facing(self, thickness: float, gap: float, margin: float) -> tuple[Surface, float]:
        """The middle and the corners of a board or a pad on the front of the posts."""
        posts = self.posts
        reach, gap = 1 + margin / posts.root[0], most(gap, posts.above_arms, 0.001)

        def surface(u: Floats, v: Floats) -> Floats:
            return self.fronting(u * reach, gap + (posts.crest - gap) * (v + 1) / 2, thickness)

        return surface, power(self.d.back_roundness, 18, 4.5) * self.seat.count(1, 2, 3)


@SHOP.part("top_rail", "frame", TUBE_BACK, back=f"{RUNGS} {INFILLS} panel")
def top_rail(seat: Seat) -> Iterator[Member]:
    back = Infill(seat)
    yield back.rail(back.top, back.top_rail, 0.8 * back.arch)


@SHOP.part("low_rail", "frame", TUBE_BACK, back=f"{INFILLS} panel")
def low_rail(seat: Seat) -> Iterator[Member]:
    back = Infill(seat)
    yield back.rail(back.gap, 0.018 + 0.45 * back.posts.size)


@SHOP.part(
    "back_frame.stiles_{width}",
    "frame",
    TUBE_BACK,
    back=f"{RUNGS} {INFILLS} panel",
    width="double triple",
)
@SHOP.part("back_frame.props_{width}", "frame", back="board padded", width="double triple")
def stiles(seat: Seat) -> Iterator[Member]:
    """Between the bays. The rails pass through them."""
    back = Infill(seat)
    faced = seat.has(back="board padded")
    start = back.posts.start if seat.has(seat="padded") else -0.55 * seat.thickness / back.height
    size, shares = (
        back.posts.size * back.posts.tip,
        steps(6, start, back.posts.end if faced else back.top),
    )
    depths = np.full(7, size if faced else back.depth + 0.005)
    depths[0] = least(0.42 * back.posts.size, depths[0], 0.001)
    depths[-1] = size if faced else back.depth - 0.004
    for u in fan(back.bays - 1):
        path = back.arched(u, shares)
        path[0] = back.posts.surface(u, shares[0])
        yield sawn(path, 0.8 * size, depths, ends=faced)


@SHOP.part("back.{back}", "frame", back=RUNGS)
def rungs(seat: Seat) -> Iterator[Member]:
    """Those below the top rail, sized from the room there so that they never meet."""
    back, count = Infill(seat), RUNGS.split().index(seat.options["back"]) + 2
    low, high = 0.8 * back.gap + 0.27 - 0.055 * count, back.top - back.top_rail / 2 / back.height
    pitch = (high - low) / (count - 1)
    height = most(
        pitch * back.height * (0.1 * count + 0.06) * (0.4 + 0.6 * back.density), 0.012, 0.002
    )
    for number in range(count - 1):
        yield back.rail(low + (number + 0.25) * pitch, height, 0.3 * back.arch * pitch / 0.25)


@SHOP.part("back.{back}_{width}", "frame", back=" ".join(SLATS))
def slats(seat: Seat) -> Iterator[Member]:
    back, count = Infill(seat), SLATS[seat.options["back"]]
    for bay in back.each_bay():
        for u in back.across(fan(count, 0.95)):
            across = bay(u + 0.01, 0.5) - bay(u - 0.01, 0.5)
            if seat.has(back="spindles"):
                t, radii = profile("cigar")
                yield rod(bay(u, t), 0.42 * back.depth * radii, across, sides=8)
            else:
                width = (
                    back.density
                    * 0.36
                    * seat.half_width
                    * 2
                    / count
                    * (1 if back.bays == 1 else 0.85)
                )
                yield sawn(bay(u, steps(5)), width, 0.5 * back.depth, across, ease=0.0015)


@SHOP.part("back.{back}_{width}", "frame", back=" ".join(SPLATS))
def splat(seat: Seat) -> Iterator[Member]:
    back, outline = Infill(seat), SPLATS[seat.options["back"]]
    for bay in back.each_bay():

        def surface(
            u: Floats, v: Floats, bay: Callable[[Scalars, Scalars], Floats] = bay
        ) -> Floats:
            return bay(u * back.density * spline(outline, (v + 1) / 2), (v + 1) / 2)

        yield slab(
            surface,
            0.5 * back.depth,
            0.002,
            corners=60,
            cells=(2, 22 if seat.has(back="vase") else 6),
        )


@SHOP.part("back.cross_single", "frame", turns=1, back="cross", width="single")
@SHOP.part("back.cross_{width}", "frame", back="cross", width="double triple")
@SHOP.part("back.double_cross_{width}", "frame", back="double_cross")
def crosses(seat: Seat) -> Iterator[Member]:
    """Each bar is thinner than the last, so that a crossing has no faces in one plane."""
    back, t = Infill(seat), steps(6)
    middles, reach = (
        ([0.0], 0.76) if seat.has(back="cross") else (back.across(np.array([0.42])), 0.3)
    )
    for bay in back.each_bay():
        for middle in middles:
            for way, depth in ((1, 0.58), (-1, 0.44)):
                path = bay(middle + way * reach * (2 * t - 1), t)
                normal = np.cross(
                    bay(middle + reach * (2 * t - 1) * way + 0.01, t) - path,
                    bay(middle + way * reach * (2 * t - 1), t + 0.01) - path,
                )
                yield sawn(
                    path,
                    depth * back.depth,
                    least(0.024 * back.density, 0.026, 0.002),
                    -unit(normal),
                    ease=0.0015,
                )


@SHOP.part("back.board", "frame", back="board", base=But(WHOLE_FRAMES))
def board(seat: Seat) -> Iterator[Member]:
    back = Infill(seat)
    surface, corners = back.facing(BOARD, back.board_gap, 0.04)
    yield slab(surface, BOARD, 0.36 * BOARD, corners=corners, cells=(12, 8))
