"""Garden frames, which make the seat and the back too: flat bars bolted side by side."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats, unit

from ...corpus.curves import MIRROR, X, Y, Z, along, bent, bspline, line, steps, xyz
from ...corpus.members import Member, sawn, slab
from ..fittings import minor, moved
from ..shaping import fan, least, most, where, within
from .options import FANS, SHOP, SLATTED
from .seat import Seat
from .seats import slats_between
from .tubes import cross_bar

LAP = 0.004  # how far bars that lie side by side sink into each other


class _Bolted:
    def __init__(self, seat: Seat, stock: float, breadth: float) -> None:
        self.seat, self.d, self.stock, self.breadth = seat, seat.d, stock, breadth
        self.slat = within(0.6 * seat.d.seat_thickness, 0.011, 0.023)

    def bar(self, path: Floats, scale: float = 1.0) -> Member:
        """A slanting one is cut level at the floor, so it is longer there."""
        depth, rise = np.full(len(path), scale * self.breadth), unit(path[1] - path[0])
        if path[0, 2] == 0:
            path = np.insert(path, 1, path[0] + (0.6 * depth[0] / rise[2] + 0.01) * rise, axis=0)
            depth = np.append(depth[0] / rise[2], depth)
        return sawn(path, self.stock, depth, ease=0.0025, ends=True)


def _canvas(path: list[Floats], cells: int) -> Member:
    """Hung from the rungs at the ends of `path`, whose x is half its width."""

    def surface(u: Floats, v: Floats) -> Floats:
        x, y, z = np.moveaxis(bspline(path, (v + 1) / 2), -1, 0)
        return xyz(u * x, y, z - 0.015 * (1 - u**2) * (1 - v**2))

    return slab(surface, 0.005, 0.002, corners=200, cells=(6, cells))


class Crossed(_Bolted):
    """The outer bars rise from the front feet to the rear of the seat, and on to carry a back."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(
            seat, within(0.52 * seat.leg, 0.011, 0.027), within(0.95 * seat.leg, 0.023, 0.046)
        )
        outer, half = seat.half_width + self.stock / 2, seat.half_depth
        self.inner, z = outer - self.stock + LAP, seat.height - self.slat - 0.024
        self.hip, self.knee = xyz(outer, half - 0.01, z), xyz(self.inner, -half + 0.04, z)
        self.toe = xyz(outer, -half - 0.8 * self.d.splay * z, 0.0)
        self.heel = xyz(
            self.inner, half + (0.2 if seat.has(back="none") else 1) * most(self.d.kick, 0.03), 0.0
        )
        self.elbow = self.hip + 0.06 * (self.hip - self.toe) / z
        self.top = xyz(
            outer,
            self.elbow[1] + 0.7 * self.d.lean,
            seat.height + least(seat.back_height, 0.52, 0.03),
        )
        self.radius, self.edge = 0.27 * self.breadth, self.inner - self.stock / 2 - 0.003
        self.forward = unit(np.cross(X, self.top - self.elbow))

    def fixings(self) -> Floats:
        """The middle of each of the back's slats, where it lies on the outer bar."""
        shares = np.array((0.42, 0.66, 0.9) if self.seat.has(back="slats") else (0.78,))
        return (
            along(self.elbow, self.top, shares)
            + (self.breadth + self.slat - 0.008) / 2 * self.forward
        )


@SHOP.part("back_frame.crossed", "frame", base="crossed", back="slats board")
@SHOP.part("front_legs.crossed", "frame", base="crossed", back="none")
def outer_bars(seat: Seat) -> Iterator[Member]:
    frame = Crossed(seat)
    if seat.has(back="none"):
        yield frame.bar(line(frame.toe, frame.hip + 0.018 * unit(frame.hip - frame.toe)))
    else:
        yield frame.bar(bent([frame.toe, frame.elbow, frame.top], 0.05, 4))


@SHOP.part("back.crossed_{back}", "frame", base="crossed", back="slats board")
def crossed_back(seat: Seat) -> Iterator[Member]:
    frame, u = Crossed(seat), steps(6, -1, 1)
    rise, height = frame.top - frame.elbow, 0.16 if seat.has(back="slats") else 0.38
    for x, y, z in frame.fixings() + (frame.stock / 2 + 0.006) * X:
        path = xyz(u * x, y + within(seat.d.bow, 0.003, 0.03) * (1 - u**2), z)
        yield sawn(path, height * rise[2], frame.slat, unit(rise), ends=True)


@SHOP.part("rear_legs.crossed", "frame", base="crossed")
def inner_bars(seat: Seat) -> Iterator[Member]:
    frame = Crossed(seat)
    yield frame.bar(line(frame.heel, frame.knee + 0.018 * unit(frame.knee - frame.heel)))


@SHOP.part("seat_rails.crossed", "frame", base="crossed")
def crossed_rails(seat: Seat) -> list[Member]:
    frame = Crossed(seat)
    return [cross_bar(end, frame.radius) for end in (frame.hip, frame.knee)]


@SHOP.part("stretchers.crossed", "frame", base="crossed", stretchers="rungs")
def crossed_rungs(seat: Seat) -> list[Member]:
    frame = Crossed(seat)
    ends = (along(frame.toe, frame.hip, 0.16), along(frame.heel, frame.knee, 0.16))
    return [cross_bar(end, 0.85 * frame.radius) for end in ends]


@SHOP.part("foot_rail.crossed", "frame", base="crossed", height="bar")
def crossed_foot_rail(seat: Seat) -> Iterator[Member]:
    frame = Crossed(seat)
    yield cross_bar(along(frame.toe, frame.hip, 0.3), frame.radius)


@SHOP.part("seat.canvas", "upholstery", seat="canvas")
def canvas(seat: Seat) -> Iterator[Member]:
    frame = Crossed(seat)
    ends = [xyz(frame.edge, *end[1:]) + 0.6 * frame.radius * Z for end in (frame.knee, frame.hip)]
    yield _canvas(
        [ends[0], *(along(ends[0], ends[1], t) - 0.018 * Z for t in (0.3, 0.7)), ends[1]], 10
    )


def _deck_ends(frame: Crossed) -> list[Floats]:
    seat = frame.seat
    return [xyz(frame.edge, end * seat.half_depth, seat.height - frame.slat / 2) for end in (-1, 1)]


@SHOP.part("aprons.bearers", "frame", base="crossed", seat=SLATTED)
def bearers(seat: Seat) -> Iterator[Member]:
    frame = Crossed(seat)
    front, rear = np.array(_deck_ends(frame)) + xyz(-0.03, 0.0, -frame.slat / 2 - 0.013 + LAP)
    yield sawn(line(front + 0.012 * Y, rear + 0.008 * Y), frame.stock, 0.026, ends=True)


@SHOP.part("seat.folding_{seat}", "frame", base="crossed", seat=SLATTED)
def folding_slats(seat: Seat) -> Iterator[Member]:
    frame = Crossed(seat)
    front, rear = _deck_ends(frame)
    return slats_between(front, rear, 7 if seat.has(seat="slats") else 3, frame.slat)


class Deck(_Bolted):
    """Two crossed frames, a prop, and a sling from the top of one frame to the top of the other."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat, within(0.54 * seat.leg, 0.017, 0.028), within(seat.leg, 0.032, 0.05))
        d, self.half = seat.d, most(seat.half_width, 0.21)
        middle, reach, lean = (
            self.half + 1.5 * self.stock,
            most(2 * seat.half_depth, 0.38),
            0.1 + 0.9 * most(d.lean, 0.04),
        )
        inner, self.outer = middle - self.stock + LAP, middle + self.stock - LAP
        knee = within(seat.height, 0.28, 0.5)
        self.toe, self.top = (
            xyz(middle, -reach, 0.0),
            xyz(middle, 0.2 + lean, knee + within(seat.back_height, 0.34, 0.68)),
        )
        self.heel, self.knee = xyz(inner, 0.27 + lean + d.kick, 0.0), xyz(inner, 0.06 - reach, knee)
        self.radius = 0.32 * self.breadth
        self.pivot = along(self.toe, self.top, 0.74) * (1 - X) + self.outer * X  # of the prop

    def side(self, foot: Floats, end: Floats, low: float) -> list[Member]:
        rungs = (cross_bar(at, self.radius) for at in (end, along(foot, end, low)))
        return [self.bar(line(foot, along(foot, end, 1.03))), *rungs]


@SHOP.part("back_frame.deck", "frame", base="deck")
def deck_back(seat: Seat) -> list[Member]:
    frame = Deck(seat)
    return frame.side(frame.toe, frame.top, 0.12)


@SHOP.part("rear_legs.deck", "frame", base="deck")
def deck_legs(seat: Seat) -> list[Member]:
    frame = Deck(seat)
    return frame.side(frame.heel, frame.knee, 0.16)


@SHOP.part("prop.deck", "frame", base="deck")
def prop(seat: Seat) -> list[Member]:
    frame = Deck(seat)
    catch = along(frame.heel, frame.knee, 0.22) + 0.55 * frame.breadth * Z
    catch[0] = frame.outer
    return [
        frame.bar(along(catch, frame.pivot, np.array([-0.04, 1.04])), 0.85),
        cross_bar(catch, 0.8 * frame.radius),
    ]


@SHOP.part("arms.deck", "frame", base="deck", arms="flat")
def deck_arms(seat: Seat) -> Iterator[Member]:
    frame = Deck(seat)
    root, foot = (along(frame.toe, frame.top, t) * (1 - X) + frame.outer * X for t in (0.6, 0.17))
    hand = xyz(root[0], foot[1] - 0.02, root[2] - 0.01)
    yield sawn(line(root + 0.03 * Y, hand) + 0.012 * X, frame.stock + 0.028, 0.02, ends=True)
    yield frame.bar(line(foot - 0.02 * Z, along(root, hand, 0.85)), 0.8)


@SHOP.part("seat.sling", "upholstery", seat="sling")
def sling(seat: Seat) -> Iterator[Member]:
    frame = Deck(seat)
    front, rear = (
        xyz(frame.half - 0.004, *end[1:]) + 0.6 * frame.radius * Z
        for end in (frame.knee, frame.top)
    )
    sag = 0.13 + 2 * within(seat.d.cup, 0.01, 0.075)
    hollow = (along(front, rear, t) - k * sag * Z for t, k in ((0.2, 0.7), (0.5, 1.3), (0.8, 0.5)))
    yield _canvas([front, *hollow, rear], 20)


class Stringers(_Bolted):
    """Stringers slope from the front legs to the ground; broad arms hold the back's rail."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(
            seat, within(0.58 * seat.leg, 0.019, 0.034), within(1.9 * seat.leg, 0.065, 0.105)
        )
        d, half, self.x = seat.d, seat.half_depth, seat.half_width + seat.stretch.extra - 0.02
        front = within(seat.height, 0.32, 0.52) + 0.06
        self.heel = xyz(self.x, half + 0.33 + d.kick, 0.0)
        self.knee = xyz(self.x, -half, front - self.slat - self.breadth / 2)
        self.slope = unit(self.heel - self.knee)
        self.hip, self.arm = (
            self.knee + 2 * half * self.slope,
            front + within(d.arm_height, 0.14, 0.23),
        )
        self.toe = xyz(self.x + self.stock - LAP, -half + 0.07, 0.0)
        self.foot = self.hip + 0.02 * self.slope - 0.015 * Z
        self.rise = xyz(0.0, 0.12 + most(d.lean, 0.04), 0.24 + within(seat.back_height, 0.38, 0.68))
        self.behind = (self.slat / 2 + 0.014 - LAP) * unit(np.cross(self.rise, X))
        self.shoulder = self.foot + 0.52 * self.rise + self.behind + 0.085 * X


@SHOP.part("rear_legs.stringer", "frame", base="stringers")
def stringers(seat: Seat) -> Iterator[Member]:
    frame = Stringers(seat)
    yield frame.bar(line(frame.heel, frame.knee))


@SHOP.part("middle_legs.stringer", "frame", base="stringers", width="triple")
def middle_stringer(seat: Seat) -> Iterator[Member]:
    frame = Stringers(seat)
    yield frame.bar(line(frame.heel, frame.knee) * (1 - X))
    top = where(np.array([frame.knee, frame.heel]), 1, frame.toe[1])
    yield sawn(line(frame.toe, top) * (1 - X), frame.stock - 0.006, 0.8 * frame.breadth)


@SHOP.part("seat.sloping_{width}", "frame", base="stringers")
def sloping_planks(seat: Seat) -> Iterator[Member]:
    frame = Stringers(seat)
    lift = ((frame.breadth + frame.slat) / 2 - 2 * LAP) * np.cross(X, frame.slope) + (
        frame.stock / 2 - LAP
    ) * X
    return slats_between(frame.knee + lift - 0.01 * frame.slope, frame.hip + lift, 5, frame.slat)


def _paddle_width(seat: Seat) -> float:
    return within(seat.d.arm_width, 0.09, 0.16)


@SHOP.part("front_legs.plank", "frame", base="stringers")
def plank_legs(seat: Seat) -> Iterator[Member]:
    frame = Stringers(seat)
    yield frame.bar(line(frame.toe, frame.toe + (frame.arm - 0.004) * Z), 0.9)
    # A bracket carries the overhang of the arm.
    t = np.array([0, 0.45, 0.8, 1])
    reach = 0.014 + 0.3 * _paddle_width(seat) * t**2
    path = frame.toe + xyz((frame.stock + reach) / 2 - LAP, 0.0, frame.arm - 0.15 * (1 - t) - 0.004)
    upright = sawn(path * Z, reach, frame.stock, ease=0.0025, ends=True)
    yield minor(moved(upright, np.pad(path, ((1, 1), (0, 0)), "edge") * (1 - Z)))


@SHOP.part("back_frame.rails", "frame", base="stringers")
def fan_rails(seat: Seat) -> Iterator[Member]:
    frame = Stringers(seat)
    for end in (frame.foot + frame.behind + 0.004 * X, frame.shoulder):
        yield sawn(line(end * MIRROR, end), 0.055, 0.028, frame.rise, ends=True)


@SHOP.part("back.{back}_{width}", "frame", back=FANS)
def fanned_planks(seat: Seat) -> Iterator[Member]:
    frame, count = Stringers(seat), int(seat.options["back"][-1])
    count, half = seat.count(count, 2 * count + 1, 4 * count - 1), frame.x - frame.stock / 2
    arch, flare = within(3 * seat.d.arch, 0.0, 0.24), within(seat.d.flare, 0.0, 0.045)
    for u in fan(count, (count + 1) / count):
        low = frame.foot * (1 - X) + u * half * X - 0.04 * frame.rise
        high = low + frame.rise * (1.04 - arch * u**2) + flare * u * X
        yield sawn(
            line(low, high),
            2 * (half + np.array([0, flare])) / count - 0.009,
            frame.slat,
            ease=0.004,
            ends=True,
        )


@SHOP.part("arms.paddle", "frame", arms="paddle")
def paddles(seat: Seat) -> Iterator[Member]:
    frame, t = Stringers(seat), np.array([0, 0.3, 0.6, 0.85, 0.96, 1])
    root, over = frame.shoulder + xyz(-0.03, 0.025, 0.02), frame.toe + xyz(0.02, 0.0, frame.arm)
    hand = over + 0.085 * (over - root) / (root - over)[1]
    widths = _paddle_width(seat) * np.array([0.45, 0.62, 0.88, 1, 0.9, 0.66])
    yield sawn(along(root, hand, t), widths, 0.024, ends=True)
