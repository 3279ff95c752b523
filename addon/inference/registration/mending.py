"""Keep a deformed shape sound.

Where a joint opens, a member folds or one comes out through another, points there are tied and the
deformation is solved again. A member that is still at fault goes back towards a sound shape.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ...arrays import Flags, Floats, Ints, box_of, length, unit
from ...geometry.clouds import scatter
from ...geometry.faces import area_normals, sides
from ...geometry.nearest import nearest
from ...steps import Steps, pausable
from .conforming import Deformation, Demands, Probes, Tie
from .soundness import Assembly

# In metres:
SLACKS = (0.001, 0.0005, 0.0002, 0.0001, 0.0001)  # a tie's deviation, in each round
FINE = 0.005  # between the points that may be tied, unless there would be over the most
SUNK = 0.002  # how far a member is pushed into its host
TALLEST = 0.02  # a member that comes out further through its host is following something real
MOST_POINTS = 2000
STEPS = 3  # in which a member goes back from one shape to the next


def _about(shape: Assembly, member: int, box: Floats) -> Probes:
    """Points on those of a member's faces that are in a box, or nearest to it."""
    triangles = shape.triangles[member]
    corners = shape.positions[triangles]
    gaps = np.maximum(corners.min(1) - box[1], box[0] - corners.max(1)).max(1)
    triangles = triangles[gaps < max(float(gaps.min()), 0) + FINE]
    area = float(length(area_normals(shape.positions, triangles)).sum())
    spacing = max(FINE, (area / MOST_POINTS) ** 0.5)
    _, chosen, weights, _ = scatter(shape.positions, triangles, spacing)
    return Probes(triangles[chosen], weights)


def _over(shape: Assembly, points: Floats, probes: Probes) -> tuple[Floats, Floats]:
    """The surface's normal at each probe, and the height of a point over it."""
    normals = unit(area_normals(shape.positions, probes.vertices))
    return normals, np.einsum("ni,ni->n", points - probes.of(shape.positions), normals)


def _closing(now: Assembly, member: int, host: int) -> Tie:
    """The two meet by the shortest way."""
    ours, theirs = _about(now, member, now.boxes[host]), _about(now, host, now.boxes[member])
    points, others = ours.of(now.positions), theirs.of(now.positions)
    match, gap = nearest(points, others)
    closest = np.array([gap.argmin()])
    way = others[match[closest]] - points[closest]
    return Tie(ours.only(closest), theirs.only(match[closest]), way + SUNK * unit(way))


def _unfolding(now: Assembly, sound: Assembly, member: int) -> Tie:
    """The edges where a member has folded become as they were; or all do, if it is only flat."""
    quads, back = sound.layout.quads, sound.positions - now.positions
    is_own = sound.member[quads[:, 0]] == member
    is_folded = is_own & now.is_turned_over(sound)
    first, second = sides(quads[is_folded if is_folded.any() else is_own]).T
    return Tie(Probes.at(first), Probes.at(second), back[first] - back[second])


def _sinking(now: Assembly, sound: Assembly, member: int, host: int) -> Iterator[Tie]:
    """Each piece of a member that has crossed to its host's other side goes back into that."""
    for corners in now.sundered(member, host):
        theirs = _about(now, host, box := box_of(corners))
        match, gap = nearest(corners, theirs.of(now.positions))
        if gap.max() > TALLEST:
            continue
        ours, theirs = _about(now, member, box), theirs.only(match)
        ours = ours.only(nearest(corners, ours.of(now.positions))[0])
        normals, heights = _over(now, corners, theirs)
        before = _over(sound, ours.of(sound.positions), theirs)[1]
        top = np.abs(heights).argmax()
        if heights[top] * before[top] < 0:
            depth = heights[top] + np.copysign(SUNK, heights[top])
            yield Tie(ours, theirs, -depth * normals[top])


def _ties(now: Assembly, sound: Assembly, is_free: Flags) -> Steps[list[Tie]]:
    """A member that is not free moves only as its host does."""
    ties = []
    for member, host in now.parted(sound):
        yield None
        ties.append(_closing(now, member, host))
    ties += [_unfolding(now, sound, member) for member in now.inverted(sound)]
    for member, host in now.neighbours[is_free[now.neighbours].all(1)]:
        yield None
        ties += _sinking(now, sound, member, host)
    return ties


def _at_fault(now: Assembly, sound: Assembly) -> Ints:
    members = now.inverted(sound), now.off_the_floor(sound), now.parted(sound).ravel()
    return np.unique(np.concatenate(members))


def backed_off(now: Assembly, between: Floats, sound: Assembly) -> Floats:
    """Members at fault step back, to the positions `between` and then to the sound ones. So this
    ends, at worst with the sound shape itself."""
    legs = (now.positions, between), (between, sound.positions)
    stops = [a + (b - a) * step / STEPS for a, b in legs for step in range(STEPS)]
    way = np.array([*stops, sound.positions], np.float32)
    steps, vertices = np.zeros(len(sound.solids), int), np.arange(len(between))
    while len(members := _at_fault(now, sound)):
        # Of a joint's two members, the one that has gone back less goes first.
        steps[members[steps[members] == steps[members].min()]] += 1
        now = Assembly(now.layout, way[steps[sound.member], vertices])
    return now.positions


@pausable
def mended(
    deformation: Deformation, demands: Demands, moved: Callable[[Demands], Floats], sound: Assembly
) -> Steps[Floats]:
    """The vertices, as `moved` gives them for some demands, with no fault that `sound` lacks. A
    member may still show through its host."""
    is_free = np.bincount(sound.member, deformation.is_carried) == 0
    now = Assembly(sound.layout, moved(demands))
    for slack in SLACKS:
        yield None
        if not (ties := (yield from _ties(now, sound, is_free))):
            break
        demands = sum((deformation.tied(demands, tie, slack) for tie in ties), demands)
        now = Assembly(sound.layout, moved(demands))
    yield None
    return backed_off(now, deformation.mesh.positions, sound)
