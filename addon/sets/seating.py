"""Chairs round a table. Each is given a place, and then pushed in until it meets something."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, box_of
from ..errors import ShapewrightError
from ..steps import Steps
from .edges import Edge, Outline, top_of
from .occupancy import CELL, Occupancy
from .spacing import room_along, shared_out

# In metres, and radians.
ELBOW_ROOM = 0.6  # along the edge, for each sitter
BETWEEN = 0.06  # the least between two chairs' places
PUSH = 0.02  # at a time
DRAWN_OUT = 0.05  # from the edge to the front of a chair that is not pushed in
KNEES = 0.14  # how far in a chair must go at a place, if it can anywhere
LAP = 0.2  # from a top down to what is under the sitter
RUG = 0.03  # what is lower than this is no obstacle
NARROW = 0.66  # a top that is no deeper than this, and twice as long, is a counter
MOST_TURN, MOST_SLIDE, MOST_PULL = 0.45, 0.04, 0.4  # at full untidiness
SHORTFALL = 2.0  # the cost of a chair that stops short, against one that is as far out of line
_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
_AXES = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


def pitch_of(width: float, elbow_room: float) -> float:
    return max(elbow_room, width + BETWEEN)


def _turn(heading: float) -> Floats:
    """For rows."""
    cosine, sine = math.cos(heading), math.sin(heading)
    return np.array([[cosine, sine], [-sine, cosine]])


@dataclass(frozen=True)
class Placement:
    """The chair is turned about Z by the `heading`, in radians, and moved to the `location`."""

    location: tuple[float, float, float]
    heading: float

    @property
    def matrix(self) -> Floats:
        """[4, 4], for columns."""
        matrix = np.eye(4)
        matrix[:2, :2], matrix[:3, 3] = _turn(self.heading).T, self.location
        return matrix


@dataclass
class _Chair:
    centre: Floats
    heading: float
    inwards: Floats
    left: float  # how much further it is to be pushed
    shadow: Floats  # [2, A] its extent from its centre, along each of the axes

    def touches(self, other: _Chair, step: Floats | float = 0.0) -> bool:
        ours, theirs = (
            self.shadow + (self.centre + step) @ _AXES,
            other.shadow + other.centre @ _AXES,
        )
        return not ((ours[0] > theirs[1]) | (theirs[0] > ours[1])).any()


class Seating:
    """All meshes are triangles [T, 3, 3] in metres, with Z up. The chair faces -Y."""

    @classmethod
    def of(cls, table: Floats, chair: Floats, **options: Any) -> Steps[Seating]:
        yield from (seating := cls())._survey(table, chair, **options)
        return seating

    def _survey(
        self,
        table: Floats,
        chair: Floats,
        *,
        obstacles: Floats | None = None,
        elbow_room: float = ELBOW_ROOM,
        counter: bool | None = None,
        near: Floats | None = None,
    ) -> Steps[None]:
        """A `counter` has chairs along the one long side that is `near` a point on the floor."""
        if not (len(table) and len(chair)):
            raise ShapewrightError("Both the table and the chair need faces.")
        outline, box = Outline(top := top_of(table)), box_of(chair.reshape(-1, 3)).astype(float)
        width, depth, height = box[1] - box[0]
        if not 0.1 < min(width, depth, height) <= max(width, depth, height) < 4:
            raise ShapewrightError("A chair must be from 0.1 to 4 m each way. Check its scale.")
        # A top with no legs, such as a shelf on a wall, is over the floor that the point is on.
        lowest, near = float(table[..., 2].min()), np.array([0, -1e6, 0]) if near is None else near
        self._floor = lowest if top[0, 0, 2] - lowest > 0.25 else float(near[2])
        self._pitch, self._origin = (
            pitch_of(width, elbow_room),
            np.append(box.mean(0)[:2], box[0, 2]),
        )
        yield from (own := Occupancy(box - self._origin)).add(chair - self._origin)
        self._columns, self._bits = own.columns()
        self._start = depth / 2 + DRAWN_OUT  # from the edge to its centre
        self._depth = DRAWN_OUT + min(depth / 2, outline.sizes[1] / 2 - CELL)

        reach = max(width, depth) * 1.3 + MOST_PULL + 2 * DRAWN_OUT
        low, high = box_of(outline.corners) + np.array([[-reach], [reach]])
        around = np.array([[*low, self._floor], [*high, self._floor + height]])
        self._things = Occupancy(around)
        yield from self._things.add(table)
        if obstacles is not None:
            yield from self._things.add(obstacles, RUG)
        self._things.widen()
        # Places are chosen by what is under the sitter, since arms may meet the apron everywhere.
        self._lower = self._bits & self._things.under(float(top[0, 0, 2]) - LAP)
        self._outline = outline

        if counter is None:
            counter = bool(outline.sizes[1] <= NARROW and outline.sizes[0] > 2 * outline.sizes[1])
        self._edges = outline.sides() if outline.is_oblong or counter else [outline.ring()]
        choices = [[edge] for edge in self._edges[:2]] if counter else [self._edges]
        choices.sort(key=lambda edges: -float(edges[0].normals[0] @ (near[:2] - outline.centre)))
        depths: list[list[Floats]] = [[] for _ in choices]
        for edges, found in zip(choices, depths, strict=True):
            for edge in edges:
                found.append((yield from self._depths(edge, width)))
        deepest = [max(float(each.max()) for each in found) for found in depths]
        # The far side of a counter, if only that has room for knees.
        side = int(min(deepest[-1], KNEES + DRAWN_OUT) > deepest[0] + 0.05) * (len(choices) - 1)
        self._edges, best = choices[side], deepest[side]
        least = max(min(best, KNEES + DRAWN_OUT) - 0.03, 0)
        self._costs = [
            np.where(d < least, np.inf, SHORTFALL * (best - d) ** 2) for d in depths[side]
        ]

    def _free_steps(self, chair: _Chair, far: float, *, is_whole: bool = True) -> int:
        """How many poses are free, a push apart, from the chair's own on."""
        path = chair.centre + np.outer(np.arange(0, far + 1e-6, PUSH), chair.inwards)
        x, y = (self._columns @ _turn(chair.heading)).T[:, None] + path.T[..., None]
        meets = self._things.meets(x, y, self._bits if is_whole else self._lower)
        return int(np.append(meets.any(1), True).argmax())

    def _depths(self, edge: Edge, width: float) -> Steps[Floats]:
        """How far a chair can be pushed at each place; below 0 where it cannot even stand."""
        is_open = self._outline.has_top_at(edge.points - 0.1 * edge.normals)
        if not edge.is_closed:
            is_open &= np.abs(edge.along) <= max(edge.length - width, 0) / 2
        steps = np.zeros(len(is_open))
        for place in np.flatnonzero(is_open).tolist():
            yield None
            if self._free_steps(chair := self._chair(edge, place, np.zeros(3)), 0):
                steps[place] = self._free_steps(chair, chair.left, is_whole=False)
        return PUSH * (steps - 1)

    def _chair(self, edge: Edge, place: int, mess: Floats) -> _Chair:
        """Drawn out. `mess` is its turn, its slide, and how much less it is to be pushed in."""
        (turn, slide, pull), normal = mess.tolist(), edge.normals[place]
        heading = math.atan2(-normal[0], normal[1]) + turn
        spans = self._columns @ _turn(heading) @ _AXES
        shadow = np.array([spans.min(0) - CELL, spans.max(0) + CELL])
        more = max(pull - self._depth, 0.4 * abs(turn))  # a corner swings towards the table
        centre = edge.points[place] + (self._start + more) * normal + slide * normal[::-1] * [-1, 1]
        return _Chair(centre, heading, -normal, self._depth + more - pull, shadow)

    def _drawn_out(self, count: int, mess: Floats) -> list[_Chair]:
        places = shared_out(self._edges, self._costs, count, self._pitch) or []
        spots = [
            (edge, place) for edge, own in zip(self._edges, places, strict=False) for place in own
        ]
        chairs = [self._chair(*spot, np.zeros(3)) for spot in spots]
        if any(one.touches(other) for i, one in enumerate(chairs) for other in chairs[:i]):
            return []
        for index, spot in enumerate(spots):
            others = chairs[:index] + chairs[index + 1 :]
            for share in (1, 0.5, 0.25):
                new = self._chair(*spot, share * mess[index])
                if self._free_steps(new, 0) and not any(map(new.touches, others)):
                    chairs[index] = new
                    break
        return chairs

    def placed(self, count: int, untidiness: float = 0.0, seed: int = 0) -> list[Placement]:
        """Exactly that many, or none."""
        if count > self.room:
            return []
        mess = np.random.default_rng(seed).uniform(-1, 1, (count, 3))
        mess[:, 2] **= 2  # most are pushed well in
        chairs = self._drawn_out(count, untidiness * mess * [MOST_TURN, MOST_SLIDE, MOST_PULL])
        steps = [self._free_steps(chair, chair.left) for chair in chairs]
        for step in range(1, max(steps, default=0)):
            for index, chair in enumerate(chairs):
                others, push = chairs[:index] + chairs[index + 1 :], PUSH * chair.inwards
                if step < steps[index] and not any(chair.touches(other, push) for other in others):
                    chair.centre = chair.centre + push
                else:
                    steps[index] = 0
        return [self._placement(chair) for chair in chairs]

    def _placement(self, chair: _Chair) -> Placement:
        x, y = (chair.centre - self._origin[:2] @ _turn(chair.heading)).tolist()
        return Placement((x, y, self._floor - float(self._origin[2])), chair.heading)

    @property
    def room(self) -> int:
        """For how many, if nothing is in the way."""
        return sum(room_along(edge, self._pitch) for edge in self._edges)

    def at_most(self, count: int | None, untidiness: float, seed: int) -> Steps[list[Placement]]:
        for each in range(min(count or self.room, self.room), 0, -1):
            yield None
            if placements := self.placed(each, untidiness, seed):
                return placements
        return []
