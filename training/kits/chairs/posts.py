"""Backs on a pair of posts. On a framed seat the posts are the rear legs too."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats, unit

from ...corpus.curves import MIRROR, Scalars, X, Y, Z, along, bezier, ellipse, horseshoe, steps, xyz
from ...corpus.members import Member, loop, rod, sawn
from .. import legs
from ..declaring import But
from ..shaping import evenly, fan, least, most, within
from .bases import POSTS, four_legs
from .options import BETWEEN_POSTS, FRAMED, ROUND_RAILS, SHOP, SQUARE, TUBE_BACK, WHOLE_FRAMES
from .seat import Seat


def section(seat: Seat) -> str:
    return "round" if seat.has(legs="round sabre plain baluster bamboo") else "square"


def support(seat: Seat, foot: Floats, top: Floats, size: float, tip: float) -> Member:
    """Under an arm. It rises in line with the front leg, and tapers to that share of its `size`."""
    t = steps(4)
    path = bezier([foot, foot + 0.55 * (top - foot)[2] * Z, top], t)
    return legs.bar(section(seat), path, size * (0.9 + (tip - 0.9) * t**1.5))


class Posts:
    """Heights on the back are shares: 0 at the seat and 1 at the top."""

    def __init__(self, seat: Seat) -> None:
        self.seat, d = seat, seat.d
        self.size = seat.leg if seat.has(seat=SQUARE) else least(0.85 * seat.leg, 0.036, 0.003)
        self.tip, self.height = within(d.tip, 0.6, 1.02), seat.back_height
        if seat.has(seat=SQUARE):
            sunk = 0.5 * seat.apron if seat.apron else -0.4 * seat.thickness
            self.root, self.sag = seat.corners[1] - sunk * Z, 0.0
        else:
            self.root = seat.socket(1.0, 0.016 + 0.6 * self.size) - 0.1 * seat.thickness * Z
            self.sag = seat.socket(0.0, 0.016 + 0.6 * self.size)[1] - self.root[1]
        self.level = float(seat.point(0.0, self.root[1], 0.0)[2])
        self.start = (self.root[2] - self.level) / self.height
        self.flare = d.flare + 0.035 * seat.has(seat="round saddle")
        # A board or a pad on their faces lies above the arms, and hides their ends.
        rooted = not seat.has(arms="none t loop")
        self.above_arms = (seat.arm_height + 0.04) / self.height if rooted else -1.0
        self.crest = most(1.06, self.above_arms + 0.1 / self.height, 0.02)
        self.end = self.crest - 0.036 / self.height if seat.has(back="board padded") else 1.0

    def at(self, share: Scalars) -> Floats:
        d, t = self.seat.d, np.maximum((np.asarray(share) - self.start) / (1 - self.start), 0)
        lean = d.lean * t**1.6 - 0.6 * d.lumbar * np.sin(np.pi * t) ** 2
        return xyz(
            self.root[0] + self.flare * t**1.5,
            self.root[1] + lean,
            self.level + self.height * np.asarray(share),
        )

    def surface(self, u: Scalars, share: Scalars) -> Floats:
        """The bowed surface between the posts, in which every member of the back lies."""
        x, y, z = np.moveaxis(self.at(share), -1, 0)
        if self.seat.has(width="single"):
            hollow = most(within(self.seat.d.bow, 0.0, 0.07), 0.7 * self.sag) * (1 - np.square(u))
        else:
            hollow = self.sag * (1 - np.asarray(u) ** 4)
        return xyz(u * x, y + hollow, z)

    def _neck(self, joint: Floats, last: float) -> tuple[Floats, Floats]:
        """A short post that curves to a joint."""
        above = self.root * (1 - Z) + (self.level + 0.012) * Z
        path = bezier([above, above + 0.4 * (joint - above)[2] * Z, joint], steps(5))
        return np.vstack([self.root, path]), self.size * np.append(1, steps(5, 0.97, last))

    def upright(self) -> tuple[Floats, Floats]:
        """The post's centre line and sizes, from its root."""
        if self.seat.has(back="oval"):
            return self._neck(self.oval(0.76 * np.pi), 0.48)
        if self.seat.has(back=ROUND_RAILS):
            return self._neck(self.rail(0.3), 0.52)
        shares = steps(6, self.start, self.end)
        return self.at(shares), self.size * np.interp(steps(6), [1 / 6, 1], [1, self.tip])

    def oval(self, angle: Scalars, scale: Scalars = 1.0) -> Floats:
        low = xyz(
            0.0,
            self.root[1] + 0.012,
            self.level + 0.075 + 0.6 * self.seat.d.cushion * self.seat.has(cushion="pad"),
        )
        high = xyz(0.0, low[1] + self.seat.d.lean, self.level + most(self.height, 0.42, 0.02))
        size, across = np.asarray(scale)[..., None], (self.root[0] + self.flare) * X
        return ellipse((low + high) / 2, size * across, size * (high - low) / 2, angle)

    def rail(self, u: Scalars) -> Floats:
        """One bent rail that is both back and arms."""
        seat, d = self.seat, self.seat.d
        hand = seat.arm_foot(0.035) - seat.stretch.extra * X
        rear = most(self.root[1] + 0.085, seat.half_depth + 0.035) + 0.35 * d.lean
        plan = horseshoe(
            u, most(hand[0], seat.half_width - 0.02) + 0.012 + 0.5 * d.flare, rear, hand[1] + 0.012
        )
        arm = most(d.arm_height, 0.18 + 0.6 * d.cushion * seat.has(cushion="pad"))
        rise = (
            within(0.6 * (seat.back_height - arm), 0.015, 0.2)
            * np.cos(np.asarray(u) * np.pi / 2) ** 2
        )
        return seat.stretch(plan + xyz(0.0, 0.0, seat.height + arm + rise))


SHOP.word("post", "back", post=BETWEEN_POSTS, oval_post="oval", bow_post=ROUND_RAILS)


@SHOP.part("rear_legs.{section}_{post}{stance}", "frame", **POSTS)
def rear_posts(seat: Seat) -> Iterator[Member]:
    leg, (path, sizes), t = four_legs(seat)[1], Posts(seat).upright(), steps(4)[:-1]
    lower = leg.at(t * 1.1)
    sizes = np.append(0.15 * leg.size + 0.85 * leg.sizes(t * 1.2), sizes)
    yield legs.bar(section(seat), np.vstack([lower, path]), sizes, ends=True)


@SHOP.part("back_posts.{section}_{post}", "frame", FRAMED, TUBE_BACK, base=But(WHOLE_FRAMES))
def socketed_posts(seat: Seat) -> Iterator[Member]:
    yield legs.bar(section(seat), *Posts(seat).upright(), ends=True)


@SHOP.part("back_frame.oval", "frame", back="oval")
def oval_frame(seat: Seat) -> Iterator[Member]:
    posts = Posts(seat)
    yield loop(posts.oval(steps(40, 0, 2 * np.pi)[:-1]), 0.46 * posts.size, Y)


@SHOP.part("top_rail.bow", "frame", back=ROUND_RAILS)
def round_rail(seat: Seat) -> Iterator[Member]:
    posts, u = Posts(seat), steps(40, -1, 1)
    blade = 1 + within(seat.d.top_rail, 0.015, 0.085) / posts.size * np.exp(-((u / 0.42) ** 4))
    # Each end runs on past its support, and is rounded off.
    path, nose = posts.rail(u), np.array([0.008, 0.015, 0.023])
    hand = path[-1] + np.outer(nose, unit(path[-1] - path[-2]))
    radii = posts.size * np.concatenate([[0.3, 0.41], np.full(len(u) + 2, 0.44), [0.41, 0.3]])
    path = np.vstack([hand[::-1] * MIRROR, path, hand])
    yield rod(path, radii, Z, oval=np.pad(blade, 3, "edge"), ease=0.003)


@SHOP.part("arms.bow_{section}", "frame", back=ROUND_RAILS)
def round_rail_supports(seat: Seat) -> Iterator[Member]:
    posts = Posts(seat)
    yield support(seat, seat.arm_foot(0.035), posts.rail(0.95), posts.size, 0.54)


def _rear_edge(seat: Seat, posts: Posts, share: float) -> Floats:
    """Where a splat is let in, that share of the way from the middle to a post."""
    if seat.has(seat=SQUARE):
        return posts.root * [share, 1, 1]
    return seat.socket(share, 0.016 + 0.6 * posts.size)


@SHOP.part("back.{back}_{width}", "frame", back="wishbone slotted")
def splats(seat: Seat) -> Iterator[Member]:
    posts, t = Posts(seat), steps(6)
    between, wishbone = posts.rail(steps(60, 0, 0.3)), seat.has(back="wishbone")
    count = seat.count(1, 2, 4) if wishbone else seat.count(5, 11, 19)
    for share in fan(count, (count + 1) / count if wishbone else 0.98):
        foot, top = _rear_edge(seat, posts, share), evenly(between, share)
        path = bezier([foot, foot + 0.55 * (top - foot)[2] * Z, top], t)
        if not wishbone:
            pitch = 2 * np.array([posts.root[0], between[-1, 0]]) / (count + 1)
            following = evenly(between, share + 0.02) - evenly(between, most(share - 0.02, 0, 1e-4))
            side = along(X, unit(following) if share else X, t**2)
            yield sawn(path, np.interp(t, [0, 1], 0.62 * pitch), 0.009, side, ease=0.002)
            continue
        for way in (1, -1)[: 1 + (share > 0)]:
            tip = evenly(between, share + way * 0.052 / between[-1, 0])
            arm = path + np.outer(1 - t**3, way * 0.0125 * X) + np.outer(t**3, tip - top)
            yield sawn(arm, 0.026, 0.009 - 0.0006 * (way < 0), ease=0.002)
