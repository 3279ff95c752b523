"""Arms that run from the side of a back to the seat, and those that stand on the seat alone."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ...corpus.curves import Scalars, X, Y, Z, along, bent, spline, steps, xyz
from ...corpus.members import Member, rod, sawn, slab
from ...corpus.turnings import turned
from .. import legs
from ..declaring import But
from ..fittings import minor, screw
from ..shaping import least, most, where, within
from . import sticks, upholstery
from .options import BOWS, COMBS, HOOPS, SHOP, SQUARE, STICK_BACKS, TUBE_BACK, TUBULAR
from .posts import Posts, section, support
from .seat import Seat
from .tubes import SideFrames


def _root(seat: Seat) -> tuple[Floats, float]:
    """Where an arm is let into the back, and how thick the back is there."""
    z = seat.height + seat.arm_height - seat.slope * seat.half_depth
    if seat.has(**TUBE_BACK):
        frames = SideFrames(seat)
        side, size = np.array([frames.rear, frames.top]), 2 * frames.radius
    elif seat.has(back=COMBS):
        side, size = sticks.comb_post(seat), 0.023
    elif seat.has(back=f"{BOWS} {HOOPS}"):
        side, size = sticks.hoop(seat)[:5:-1], 1.75 * sticks.hoop_radius(seat)
    elif seat.has(back="upholstered"):
        back = upholstery.Back(seat)
        side, size = seat.stretch(back.surface(1 - 0.03 / back.half_width, steps(12, -1, 1))), 0.04
    elif seat.has(back="oval"):
        posts = Posts(seat)
        side, size = posts.oval(steps(16, 0.9 * np.pi, 0.1 * np.pi)), 0.85 * posts.size
        z = most(z, posts.oval(0.66 * np.pi)[2])
    else:
        posts = Posts(seat)
        side, size = posts.upright()[0], posts.size * (0.45 + 0.55 * posts.tip) * 0.92
    return where(side, 2, z), size


def _size(seat: Seat) -> float:
    return seat.leg if seat.has(seat=SQUARE) else least(0.85 * seat.leg, 0.036, 0.003)


def _hand(seat: Seat, root: Floats) -> tuple[Floats, Floats]:
    """The foot of the arm's support, and its top."""
    foot = seat.arm_foot(0.034)
    x = most(foot[0], seat.half_width + seat.stretch.extra - 0.025) + 0.004 + 0.6 * seat.d.arm_flare
    z = root[2] + 0.7 * seat.slope * 2 * seat.half_depth - 0.12 * seat.d.arm_slope
    return foot, xyz(
        x, foot[1] + 0.012 * seat.has(seat=SQUARE) - 0.02 * seat.has(seat="round saddle"), z
    )


def _rest(seat: Seat, t: Scalars) -> Floats:
    """The centre line of a flat arm, which reaches past its support."""
    root, _ = _root(seat)
    tip = _hand(seat, root)[1] - (0.5 * _size(seat) + 0.018) * Y
    swing = 0.008 + 0.014 * seat.has(back=STICK_BACKS)
    return along(root, tip, t) + np.multiply.outer(
        np.sin(np.pi * np.asarray(t)), swing * X - 0.005 * Z
    )


def _breadth(seat: Seat) -> float:
    return within(0.004 + 0.36 * seat.d.arm_width, 0.012, 0.065)


def _flat_rest(seat: Seat) -> Member:
    t, tenon = np.array([0, 0.15, 0.35, 0.55, 0.75, 0.9, 0.97, 1]), 0.62 * _root(seat)[1]
    widest = 0.56 * _size(seat) + _breadth(seat)
    widths = tenon + (widest - tenon) * np.array([0, 0.3, 0.62, 0.86, 1, 1, 0.85, 0.55])
    return sawn(_rest(seat, t), widths, 0.012 + 0.28 * _size(seat), ease=0.005, ends=True)


def _under_rest(seat: Seat, y: float) -> Floats:
    return where(_rest(seat, steps(20, 1, 0)), 1, y)


@SHOP.part("arms.flat_{section}", "frame", arms="flat padded", back=But(f"{STICK_BACKS} sling"))
def flat(seat: Seat) -> Iterator[Member]:
    foot, hand = _hand(seat, _root(seat)[0])
    yield _flat_rest(seat)
    yield support(seat, foot, _under_rest(seat, hand[1]), _size(seat), 0.62)


@SHOP.part("arms.spindles", "frame", arms="flat padded", back=STICK_BACKS)
def on_spindles(seat: Seat) -> Iterator[Member]:
    yield _flat_rest(seat)
    for angle, t, radius in ((0.62, 0.86, 0.0115), (0.47, 0.45, 0.0072)):
        angle += 0.1 * seat.has(seat="board") * (t > 0.5)
        foot = seat.stretch(seat.rim(angle * np.pi, 0.028))
        yield turned(foot, _rest(seat, t), radius, "spindle", sides=8)


@SHOP.part("arm_pads.frame", "upholstery", arms="padded")
def arm_pads(seat: Seat) -> Iterator[Member]:
    half, lift = (0.25 * _size(seat) + 0.36 * _breadth(seat)) * X, (0.011 + 0.14 * _size(seat)) * Z
    yield slab(
        lambda u, v: _rest(seat, 0.62 - 0.25 * v) + lift + u[..., None] * half,
        0.026,
        0.01,
        corners=5,
        cells=(2, 6),
        soft=True,
    )


@SHOP.part("arms.curved_{section}", "frame", arms="curved")
def curved(seat: Seat) -> Iterator[Member]:
    root, host = _root(seat)
    foot, hand = _hand(seat, root)
    size, rise = _size(seat), 0.3 * (hand - foot)[2] * Z
    path = np.insert(bent([root, hand, foot + rise], 0.07, 6), 1, along(root, hand, 0.3), axis=0)
    tenon = least(0.62 * size, (0.74 if section(seat) == "round" else 0.66) * host, 0.001)
    sizes = np.interp(
        steps(len(path), 0, len(path)), [0, 2, len(path)], [tenon, 0.8 * size, 0.9 * size]
    )
    yield legs.bar(section(seat), np.vstack([path, foot]), sizes)


@SHOP.part("arms.bentwood", "frame", arms="bent")
def steamed(seat: Seat) -> Iterator[Member]:
    root, host = _root(seat)
    foot = seat.arm_foot(0.026)
    x, top = seat.half_width + seat.stretch.extra + 0.026, root[2] - 0.012
    middle = 0.5 * (root[1] + foot[1])
    points = [
        root,
        xyz(x, middle + 0.035, top),
        xyz(x + 0.006, foot[1] + 0.02, top - 0.022),
        xyz(0.6 * x + 0.4 * foot[0], foot[1] - 0.018, 0.5 * (top + foot[2]) - 0.005),
        foot,
    ]
    radius = within(0.36 * seat.leg, 0.009, 0.014)
    yield rod(
        spline(points, steps(18)),
        np.interp(steps(18), [0, 0.15], [least(radius, 0.4 * host, 0.0005), radius]),
    )


def _tube_arm(seat: Seat) -> tuple[list[Floats], float]:
    (root, host), radius = _root(seat), 0.86 * seat.tube_radius
    radius = least(radius, 0.44 * host, 0.0005) * (0.92 if seat.has(base=TUBULAR) else 1)
    inner, outer = seat.bracket(-0.52 * seat.half_depth, 2 * radius)
    x = most(outer[0] + 0.012, root[0] + 0.055)
    hand = xyz(x, outer[1] - 0.012, root[2] + seat.slope * seat.half_depth)
    return [root, xyz(x, root[1] + 0.004, root[2]), hand, xyz(x, *outer[1:]), inner], radius


@SHOP.part("arms.tube", "hardware", arms="tube")
def tube(seat: Seat) -> Iterator[Member]:
    """From the back, out and forward, and down to the underside."""
    corners, radius = _tube_arm(seat)
    yield rod(bent(corners, (0.025, 0.06, 0.025), 4), radius, X, winding=True)


@SHOP.part("arm_pads.tube", "frame", arms="tube")
def tube_pads(seat: Seat) -> Iterator[Member]:
    (_, elbow, hand, *_), radius = _tube_arm(seat)
    start, end = (along(hand, elbow, t) + (radius + 0.003) * Z for t in (0.16, 0.86))
    yield slab(
        lambda u, v: along(start, end, (v + 1) / 2) + 0.023 * u[..., None] * X,
        0.018,
        0.006,
        corners=6,
        cells=(4, 6),
    )


def _bracket(seat: Seat, y: float, size: float) -> tuple[Floats, Floats]:
    """Under a shell it runs well in, to reach any kind of mount."""
    inner, outer = seat.bracket(y, size)
    return inner * [0.6, 0.6, 1] if seat.has(seat="shell") else inner, outer


def _office_arm(seat: Seat) -> tuple[float, float, float]:
    """The middle of its pad in x and z, and half the pad's length."""
    x = seat.bracket(0.0, 0.02)[1][0] + 0.008 + 0.5 * seat.thickness * seat.has(seat="shell")
    return (
        x,
        seat.height + most(seat.arm_height, 0.17),
        0.5 * seat.half_depth + 0.1 * seat.d.arm_slope + 0.01,
    )


@SHOP.part("arms.t", "frame", arms="t")
def t_arm(seat: Seat) -> Iterator[Member]:
    (x, top, _), (inner, outer) = _office_arm(seat), _bracket(seat, 0.02, 0.016)
    yield sawn(
        bent([inner, xyz(x - 0.004, *outer[1:]), xyz(x, 0.015, top)], 0.03),
        0.044,
        least(0.016, 1.3 * seat.tube_radius, 0.001) if seat.has(base=TUBULAR) else 0.016,
        Y,
        ease=0.005,
        ends=True,
    )
    # The pad slides up and down in a sleeve, which a button frees.
    post = along(xyz(x - 0.004, *outer[1:]), xyz(x, 0.015, top), np.array([0.46, 0.9, 0.94, 1]))
    widths = np.array([0.054, 0.056, 0.07, 0.1])
    yield minor(sawn(post + 0.002 * X - 0.004 * Z, widths, 0.028, Y, ease=0.007, ends=True))
    yield screw(along(post[0], post[1], 0.8) + 0.016 * X, X, 0.011, Z)


@SHOP.part("arms.loop", "frame", arms="loop")
def loop_arm(seat: Seat) -> Iterator[Member]:
    x, top, reach = _office_arm(seat)
    (rear_in, rear), (front_in, front) = (_bracket(seat, y, 0.022) for y in (0.08, -0.065))
    ring = [
        xyz(x, *rear[1:]),
        xyz(x, reach + 0.04, top - 0.008),
        xyz(x, -reach - 0.04, top - 0.008),
        xyz(x, *front[1:]),
    ]
    yield rod(
        bent([rear_in, *ring, front_in], (0.028, 0.045, 0.045, 0.028), 4),
        least(0.011, 0.85 * seat.tube_radius, 0.0005) if seat.has(base=TUBULAR) else 0.011,
        Z,
        ease=0.003,
        winding=True,
    )


@SHOP.part("arm_pads.desk", "frame", arms="t loop")
def office_pads(seat: Seat) -> Iterator[Member]:
    (x, top, reach), half = _office_arm(seat), within(seat.d.arm_width, 0.04, 0.09) / 2
    yield slab(
        lambda u, v: xyz(x + half * u, reach * v, top + 0.006 - 0.004 * v**2),
        0.028,
        0.011,
        corners=5,
        cells=(4, 6),
        soft=True,
    )
