"""The ways in which people harm a mesh. Each gives the points that go and the edges that open."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from shapewright.arrays import Flags, Floats, Ints, length, unit
from shapewright.geometry.faces import area_normals
from shapewright.geometry.nearest import nearest
from shapewright.recognition.inputs import FINENESS, rotation_by

from .specimens import Specimen, seen_from

Random = np.random.Generator
# What a cut takes away: the axis, the side, between which shares of the box, and how often.
CUTS = (
    (0, 1, 0.42, 0.8, 0.1),
    (0, -1, 0.42, 0.8, 0.12),
    (0, 1, 0.5, 0.5, 0.03),
    (0, -1, 0.5, 0.5, 0.03),
    (1, 1, 0.35, 0.8, 0.17),
    (1, -1, 0.35, 0.8, 0.17),
    (2, 1, 0.5, 0.88, 0.19),
    (2, -1, 0.52, 0.88, 0.19),
)


def _nothing(*shape: int) -> Floats:
    return np.zeros((0, *shape), np.float32)


@dataclass(frozen=True)
class Harm:
    is_lost: Flags  # each of the specimen's points
    edges: Floats = field(default_factory=lambda: _nothing(2, 3))
    outwards: Floats = field(default_factory=lambda: _nothing(3))
    cap: Floats = field(default_factory=lambda: _nothing(3))  # points
    normal: Floats | None = None  # of a cut


def outwards_from(whole: Specimen, edges: Floats, triangles: Ints) -> Floats:
    """Across each edge [E, 2, 3], away from the triangle of that number."""
    away = edges[:, 0] - whole.positions[whole.triangles[triangles]].mean(1)
    along = unit(edges[:, 1] - edges[:, 0])
    return unit(away - along * (away * along).sum(1, keepdims=True))


def none(whole: Specimen, _: Random) -> Harm:
    return Harm(np.zeros(len(whole.points), bool))


def cut(whole: Specimen, random: Random) -> Harm:
    axis, side, low, high, _ = CUTS[random.choice(len(CUTS), p=[each[-1] for each in CUTS])]
    slant = random.normal(0, 0.35, 3) * (random.random() < 0.12)
    normal = unit(side * np.eye(3)[axis] + slant).astype(np.float32)
    along = whole.points @ normal
    offset = along.min() + random.uniform(low, high) * np.ptp(along)
    heights = (whole.positions @ normal - offset).astype(np.float32)
    is_past = (heights > 0).view(np.int8)[whole.triangles]
    crossing = whole.triangles[(is_past[:, 0] + is_past[:, 1] + is_past[:, 2]) % 3 > 0]
    ends = np.roll(crossing, 1, axis=1)
    crosses = (heights[crossing] > 0) != (heights[ends] > 0)
    a, b = crossing[crosses], ends[crosses]
    share = (heights[a] / (heights[a] - heights[b]))[:, None]
    edges = whole.positions[a] + share * (whole.positions[b] - whole.positions[a])
    facing = unit(area_normals(whole.positions, crossing))
    outwards = unit(normal - facing * (facing @ normal)[:, None])
    return Harm(along > offset, edges.reshape(-1, 2, 3), outwards, normal=normal)


def capped(whole: Specimen, random: Random) -> Harm:
    """Each cap is a fan, from the middle of its outline."""
    harm = cut(whole, random)
    if not len(harm.edges):
        return none(whole, random)
    starts = harm.edges[:, 0]
    member = whole.members[whole.owners[nearest(starts, whole.points[:1500])[0]]]
    number = np.unique(member, return_inverse=True)[1]
    middles = np.stack([np.bincount(number, x) for x in starts.T], 1) / np.bincount(number)[:, None]
    fans = np.concatenate([harm.edges, middles[number, None]], axis=1)
    a, b, c = fans.swapaxes(0, 1)
    areas = length(np.cross(a - c, b - c)) / 2 + 1e-12
    spacing = whole.diagonal / FINENESS
    count = min(int(0.7 * areas.sum() / spacing**2), 1500)
    chosen = fans[areas.cumsum().searchsorted(areas.sum() * random.random(count) * 0.9999)]
    cap = np.einsum("nc,nci->ni", random.dirichlet(np.ones(3), count), chosen).astype(np.float32)
    # Where a member was open already, or members overlap, a cap leaves some edges open.
    is_open = (random.random(len(middles)) < 0.3 * (random.random() < 0.4))[number]
    is_open &= random.random(len(number)) < random.random()
    return Harm(harm.is_lost, harm.edges[is_open], harm.outwards[is_open], cap, harm.normal)


def _without(whole: Specimen, is_gone: Flags) -> Harm:
    """Those triangles."""
    first, second = is_gone[whole.edge_triangles].T
    opened = np.flatnonzero(first != second)
    edges = whole.positions[whole.edges[opened]]
    kept = whole.edge_triangles[opened, first[opened].astype(int)]
    return Harm(is_gone[whole.owners], edges, outwards_from(whole, edges, kept))


def corner(whole: Specimen, random: Random) -> Harm:
    """The vertices in a box, with their faces. The box is open along one axis, or two."""
    low, high = whole.box
    places = ((whole.positions - low) / (high - low) - 0.5) * random.choice([-1, 1], 3)
    axes = ([0, 2], [0, 2], [1, 2], [1, 2], [0, 1], [0, 1, 2], [0], [1], [2], [2])
    chosen = axes[random.integers(len(axes))]
    is_gone = (places[:, chosen] > random.uniform(-0.12, 0.28, len(chosen))).all(1)
    a, b, c = is_gone[whole.triangles].T
    return _without(whole, a | b | c)


def hole(whole: Specimen, random: Random) -> Harm:
    """A ball is bitten from a dense mesh."""
    diagonal = whole.diagonal
    radius, spacing = random.uniform(0.07, 0.27) * diagonal, diagonal / FINENESS
    inwards = whole.points[random.integers(len(whole.points))] - whole.points
    heights = radius - length(inwards)
    is_near = np.abs(heights) < spacing / 2
    normals, inwards = whole.normals[is_near], unit(inwards[is_near])
    outwards = unit(inwards - normals * (normals * inwards).sum(1, keepdims=True))
    half = np.cross(normals, outwards) * spacing * random.uniform(0.5, 0.9)
    edges = whole.points[is_near, None] + np.stack([-half, half], axis=1)
    ragged = random.normal(0, random.uniform(0, 0.7), outwards.shape)
    ragged -= normals * (normals * ragged).sum(1, keepdims=True)
    return Harm(heights > 0, edges, unit(outwards + ragged))


def member(whole: Specimen, random: Random) -> Harm:
    """One connected piece, with its like if it is one of a pair, or two pieces."""
    owners = whole.members[whole.owners]
    members, counts = np.unique(owners, return_counts=True)
    fit = members[(counts > 0.012 * len(owners)) & (counts < 0.3 * len(owners))]
    if not len(fit):
        return none(whole, random)
    chosen = list(random.choice(fit, 1 + (random.random() < 0.12)))
    if random.random() < 0.35:
        image = whole.points[owners == chosen[0]].mean(0) * [-1, 1, 1]
        chosen.append(min(fit, key=lambda m: length(whole.points[owners == m].mean(0) - image)))
    return _without(whole, np.isin(whole.members, chosen))


def view(whole: Specimen, random: Random) -> Harm:
    heading, pitch = random.uniform(0, 2 * np.pi), random.uniform(0, 0.9)
    rotation = rotation_by(np.array([0, 0, heading])) @ rotation_by(np.array([pitch, 0, 0]))
    spacing = whole.diagonal / FINENESS
    is_seen = seen_from(whole.points, rotation.astype(np.float32), 1.4 * spacing)
    return Harm(~is_seen | whole.is_hidden)


# In the order of the recogniser's HARMS, each with its share of the examples.
HARMS: tuple[tuple[Callable[[Specimen, Random], Harm], float], ...] = (
    (none, 0.17),
    (cut, 0.28),
    (capped, 0.1),
    (corner, 0.13),
    (hole, 0.08),
    (member, 0.15),
    (view, 0.09),
)
