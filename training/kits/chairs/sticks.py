"""Backs of sticks and bent rods, which are socketed into a solid seat."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats, unit

from ...corpus.curves import MIRROR, Scalars, X, Y, Z, along, bezier, horseshoe, spline, steps, xyz
from ...corpus.members import Member, rod, sawn, slab
from ...corpus.turnings import turned
from ..shaping import evenly, fan, least, most, where, within
from .bases import four_legs
from .options import BARRELS, BENTWOOD, BOWS, COMBS, HOOPS, SHOP
from .seat import Seat


def _stick(seat: Seat) -> float:
    """Its radius."""
    return 0.002 + 0.125 * least(seat.leg, 0.05)


def _inset(seat: Seat) -> float:
    return 0.028 + 0.008 * seat.has(seat="board")


def _sticks(seat: Seat) -> Floats:
    count = int(seat.options["back"][-1])
    return fan(seat.count(count, 2 * count + 2, 4 * count + 3))


def crest(seat: Seat, u: Scalars) -> Floats:
    d = seat.d
    flare = most(d.flare, 0.0) + 0.012 + 0.02 * seat.has(seat="round")
    hollow = (
        within(d.bow, 0.0, 0.05)
        * seat.has(width="single")
        * (seat.has(seat="board") - 0.6)
        * (1 - np.square(u))
    )
    return seat.socket(u, _inset(seat)) + xyz(
        flare * np.asarray(u), most(d.lean, 0.03) + 0.02 + hollow, seat.back_height - 0.02
    )


def comb_post(seat: Seat) -> Floats:
    return np.array([seat.socket(1.0, _inset(seat)), crest(seat, 1.0)])


@SHOP.part("top_rail.comb", "frame", back=COMBS)
def comb(seat: Seat) -> Iterator[Member]:
    foot, top = comb_post(seat)
    u = np.sin(steps(18, -1, 1) * 1.2) / np.sin(1.2) * (1 + 0.028 / top[0])
    heights = within(seat.d.top_rail, 0.035, 0.11) + within(seat.d.arch, 0.0, 0.04) * (1 - u**2)
    yield sawn(crest(seat, u), heights, 0.027, (top - foot) * (1 - X), ease=0.006, ends=True)


@SHOP.part("back_posts.comb", "frame", back=COMBS)
def comb_posts(seat: Seat) -> Iterator[Member]:
    foot, top = comb_post(seat)
    yield turned(foot, top, 0.0128, "spindle")


@SHOP.part("back.{back}_{width}", "frame", back=COMBS)
def comb_sticks(seat: Seat) -> Iterator[Member]:
    for u in _sticks(seat):
        yield turned(seat.socket(u, _inset(seat)), crest(seat, u), _stick(seat), "spindle", sides=8)


def hoop(seat: Seat) -> Floats:
    """Half of a bent rod, from its crown down to the seat."""
    d, u = seat.d, steps(18)
    u *= 0.7 + 0.3 * u**2
    foot = four_legs(seat)[1].top if seat.has(**BENTWOOD) else seat.socket(1.0, _inset(seat))
    x = foot[0] - seat.stretch.extra
    wide = x + within(d.flare, 0.005, 0.07) + 0.012 * seat.has(seat="round")
    reach = spline([0, 0.57 * wide, 0.94 * wide, wide + 0.004, 0.6 * x + 0.4 * wide, x], u)
    rise = spline([1, 0.965, 0.8, 0.545, 0.27, 0], u)
    lean = most(d.lean, 0.035) + 0.045 * seat.has(back=BOWS)
    y = foot[1] + lean * np.abs(rise) ** 1.15 + 0.03 * (1 - np.square(reach / wide)) * rise
    return seat.stretch(
        xyz(reach, y, foot[2] + (most(seat.back_height, 0.33, 0.02) + 0.015) * rise)
    )


def hoop_radius(seat: Seat) -> float:
    return 0.0118 if seat.has(back=BOWS) else within(seat.leg, 0.022, 0.034) / 2


def _whole(half: Floats) -> Floats:
    return np.concatenate([half[:0:-1] * MIRROR, half])


@SHOP.part("back_frame.bow", "frame", back=BOWS)
@SHOP.part("back_frame.hoop", "frame", BENTWOOD, back=HOOPS)
def socketed_hoop(seat: Seat) -> Iterator[Member]:
    yield rod(_whole(hoop(seat)), hoop_radius(seat) * (0.88 if seat.has(back=HOOPS) else 1), Y)


@SHOP.part("rear_legs.hoop", "frame", **BENTWOOD)
def hoop_and_legs(seat: Seat) -> Iterator[Member]:
    leg, half = four_legs(seat)[1], hoop(seat)
    lower = leg.at(steps(6, 5 / 6, 0))
    hip = bezier([half[-3], half[-1], lower[0]], np.array([0.28, 0.62]))
    path = _whole(np.vstack([half[:-2], hip, lower]))
    radii = np.append(
        hoop_radius(seat) * steps(len(half) - 1, 0.86, 1),
        least(leg.size / 2, 0.019) * steps(6, 1, 0.82),
    )
    yield rod(path, np.append(radii[:0:-1], radii), Y, ease=0.002)


def _under_hoop(seat: Seat, share: float) -> Floats:
    """The point of the hoop that lies that share of the way out to its shoulder."""
    upper = hoop(seat)[:10]
    return where(upper, 0, share * upper[-1, 0])


@SHOP.part("back.{back}_{width}", "frame", back=BOWS)
def bow_sticks(seat: Seat) -> Iterator[Member]:
    for u in _sticks(seat):
        top = _under_hoop(seat, u * (1.1 if seat.has(width="single") else 1.01))
        yield turned(seat.socket(u, _inset(seat)), top, _stick(seat), "spindle", sides=8)


@SHOP.part("back.loop", "frame", back="loop")
def inner_loop(seat: Seat) -> Iterator[Member]:
    u, half, radius = steps(26, -1, 1), hoop(seat), hoop_radius(seat)
    foot, wide = seat.socket(0.33, _inset(seat) - 0.008), 0.52 * float(half[:, 0].max())
    x = spline(
        [0, 0.72 * wide, wide, 0.88 * wide, 0.3 * wide + 0.6 * float(foot[0]), float(foot[0])],
        np.abs(u),
    )
    path = along(
        foot, half[0] - 1.2 * radius * Z, spline([1, 0.93, 0.73, 0.49, 0.24, 0], np.abs(u))
    )
    path[:, 0] = np.sign(u) * x
    yield rod(path, 0.66 * radius, Y)


@SHOP.part("back.fan", "frame", back="fan")
def fanned_rods(seat: Seat) -> Iterator[Member]:
    t = steps(6)
    for u in (0.0, 0.5, 1.0):
        path = along(seat.socket(0.44 * u, _inset(seat) - 0.008), _under_hoop(seat, 0.72 * u), t)
        yield rod(
            path - np.outer(np.sin(np.pi * t), 0.011 * u * X + 0.006 * Y),
            0.46 * hoop_radius(seat),
            sides=8,
        )


@SHOP.part("back.band", "frame", back="band")
def band(seat: Seat) -> Iterator[Member]:
    half = hoop(seat)

    def surface(u: Floats, v: Floats) -> Floats:
        x, y, z = np.moveaxis(spline(half, 0.6 - 0.07 * v), -1, 0)
        return xyz(u * x, y + 0.028 * (1 - u**2), z)

    yield slab(surface, 0.009, 0.003, corners=40, cells=(12, 4))


def _barrel(seat: Seat) -> tuple[Floats, Floats]:
    """Half of a rail that runs on to form the arms, and of the line of sockets under it."""
    d, u, wicker = seat.d, steps(20), seat.has(back="wicker")
    arm = most(d.arm_height, 0.18 + 0.6 * d.cushion * seat.has(cushion="pad"))
    rise = within(seat.back_height - arm, 0.08, 0.36) if wicker else 0.05
    out, front = 0.014 + 0.03 * wicker, -0.68 * seat.half_depth
    plan = horseshoe(
        u, seat.half_width + out, seat.half_depth + 0.016 + out + 0.5 * d.lean * wicker, front
    )
    rail = plan + xyz(0.0, 0.0, seat.height + arm + rise * np.cos(u * np.pi / 2) ** 2)
    return seat.stretch(rail), seat.stretch(
        seat.rim(steps(40, 0, 0.65 * np.pi), _inset(seat) - 0.002)
    )


@SHOP.part("top_rail.captain", "frame", back="captain")
def captains_rail(seat: Seat) -> Iterator[Member]:
    hump = np.exp(-((steps(40, -1, 1) / 0.42) ** 4))
    height = 0.024 + within(seat.d.top_rail, 0.03, 0.1) * hump / 1.6
    yield sawn(_whole(_barrel(seat)[0]), height, 0.046 - 0.014 * hump, Z, ease=0.008, ends=True)


@SHOP.part("back.{back}_{width}", "frame", back=BARRELS)
def barrel_sticks(seat: Seat) -> Iterator[Member]:
    rail, sockets = _barrel(seat)
    wicker = seat.has(back="wicker")
    count = seat.count(21, 31, 47) if wicker else seat.count(8, 13, 20)
    for share in fan(count, (count + 1) / (count - 1)):
        foot, top = (
            evenly(sockets, 0.93 * share if wicker else share),
            evenly(rail, (0.9 if wicker else 0.95) * share),
        )
        if wicker:
            yield rod(_cane(foot, top, steps(4)), 0.0052, sides=8)
        else:
            yield turned(foot, top, 0.0098, "spindle", sides=8)


def _cane(foot: Floats, top: Floats, t: Scalars) -> Floats:
    """It leaves the seat upright, and bends outwards."""
    t = np.asarray(t)[..., None]
    return foot + (top - foot) * (t - 0.5 * t * (1 - t) * (1 - Z))


@SHOP.part("top_rail.wicker", "frame", back="wicker")
def wicker_rail(seat: Seat) -> Iterator[Member]:
    """A thick cane that turns down into the seat, and a thin one that binds the uprights."""
    rail, sockets = _barrel(seat)
    hand, foot = rail[-1], sockets[-1]
    ahead = hand + 0.065 * unit(hand - rail[-2])
    turn = bezier([hand, ahead, along(ahead, foot, 0.45) - 0.02 * Y, foot], steps(8)[1:] ** 1.3)
    yield rod(_whole(np.vstack([rail, turn])), 0.0135, Z, winding=True)
    shares = steps(24)
    binding = _cane(
        evenly(sockets, 0.93 * shares), evenly(rail, 0.9 * shares), np.full(len(shares), 0.5)
    )
    yield rod(_whole(np.vstack([binding, turn[5]])), 0.0068, Z, sides=8)
