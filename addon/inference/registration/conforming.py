"""One smooth deformation, which lays a fitted shape's members on a real surface or on its edges.

The displacement is linear in its weights. Some terms span the whole shape. Each member has its own
as well, which shift, turn, thicken and bend it. Members that touch are drawn to move together.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Flags, Floats, Ints, box_of, length, pair_keys, sum_by, unit
from ...geometry.chunked import nearest_in_steps, searched
from ...geometry.clouds import barycentric, cell_keys, scatter, thinned
from ...geometry.faces import area_normals
from ...geometry.interpolation import gaussians
from ...geometry.nearest import factors, least
from ...geometry.polygons import Polygons
from ...steps import Steps, pausable
from .. import icp
from .surface import with_facing

# The prior's deviations, in metres.
OVERALL, SHIFT, BEND, SWELL, JOINT = 0.012, 0.018, 0.008, 0.003, 0.007
GIRTH = 0.35  # of a member's own half thickness
THINNEST = 0.35  # the least share of its volume that a member keeps
GLIDE = 0.0025  # metres; a foot this near the floor lacks only its trim
ON_THE_FLOOR = 0.1  # metres; below this a point moves less and less up or down


@dataclass(frozen=True)
class Probes:
    """Points on a mesh, each a blend of some vertices."""

    vertices: Ints  # [N, 3], or [N, 1]
    weights: Floats

    @staticmethod
    def at(vertices: Ints) -> Probes:
        return Probes(vertices[:, None], np.ones((len(vertices), 1)))

    def of(self, values: Floats) -> Floats:
        return barycentric(self.weights.astype(values.dtype), values[self.vertices])

    def only(self, chosen: Flags | Ints) -> Probes:
        return Probes(self.vertices[chosen], self.weights[chosen])


@dataclass(frozen=True)
class Tie:
    """Pairs of points, and how far each first one should move as seen from the other."""

    ones: Probes
    others: Probes
    shifts: Floats  # [N, 3], or [3] for all


@dataclass(frozen=True)
class Demands:
    """The normal equations of a deformation's weights. Those of several demands add up."""

    hessian: Floats
    gradient: Floats  # [terms, 3]

    def __add__(self, other: Demands) -> Demands:
        return Demands(self.hessian + other.hessian, self.gradient + other.gradient)

    @cached_property
    def solved(self) -> Floats:
        return np.linalg.solve(self.hessian, self.gradient)


def _bumps(points: Floats, among: Floats, size: float) -> Floats:
    """Gaussians around some of the points `among`."""
    centres = among[thinned(cell_keys(among - among.min(0), size))]
    bumps = gaussians(points, centres, size)
    return np.asarray(bumps / np.maximum(length(bumps).max(), 1e-9))


def _blurred(values: Floats, points: Floats, size: float) -> Floats:
    weights = gaussians(points, points, size).astype(np.float32)
    return np.asarray(weights @ values / weights.sum(1, keepdims=True))


class Deformation:
    @staticmethod
    @pausable
    def of(
        mesh: Polygons, spacing: float, grain: float, is_trim: Flags | None = None
    ) -> Steps[Deformation]:
        yield from (made := Deformation())._build(mesh, spacing, grain, is_trim)
        return made

    def _build(
        self, mesh: Polygons, spacing: float, grain: float, is_trim: Flags | None
    ) -> Steps[None]:
        """A member bends over lengths of `grain`. Vertices that are trim, such as piping and
        nails, go with the member that they lie on."""
        self.mesh, self.spacing = mesh, spacing
        positions, triangles = mesh.positions, mesh.corners[mesh.fans()]
        self.member, normals = mesh.vertex_members(), mesh.vertex_normals()
        self.is_sole = np.abs(positions[:, 2]) < GLIDE
        if is_trim is not None:
            self.is_sole &= not (self.is_sole & is_trim).any()  # glides must not be flattened
            triangles = triangles[~is_trim[triangles[:, 0]]]
        self.points, chosen, weights, self.normals = scatter(positions, triangles, spacing)
        self.triangles, self.probes = triangles, Probes(triangles[chosen], weights)
        owners = self.member[triangles[chosen, 0]]
        size = float(length(np.ptp(box_of(positions), axis=0)))
        # A swelling of the whole lets a member that is lost grow as those that are there do.
        bumps = OVERALL * _bumps(positions, self.points, size / 4)
        blocks = [(np.arange(len(positions)), np.hstack([bumps, 2 * SWELL * normals]))]
        thickens = [False] * bumps.shape[1] + [True] * 3
        for each in np.unique(owners):
            yield None
            own = np.flatnonzero(self.member == each)
            terms, girths = self._terms(positions[own], self.points[owners == each], grain)
            blocks.append((own, np.hstack([terms, girths, SWELL * normals[own]])))
            thickens += [False] * terms.shape[1] + [True] * (girths.shape[1] + 3)
        self.basis, self.thickens = (
            np.zeros((len(positions), len(thickens)), "f4"),
            np.array(thickens),
        )
        column = 0
        for own, block in blocks:
            self.basis[own, column : (column := column + block.shape[1])] = block
        self.is_carried = ~np.isin(self.member, owners)
        if self.is_carried.any():
            yield from self._carry(triangles[~self.is_carried[triangles[:, 0]]])
        yield None
        self.joints = self._joints(owners)

    def _carry(self, triangles: Ints) -> Steps[None]:
        """A member with no terms of its own goes with the one that most of it lies on."""
        positions, carried = self.mesh.positions, np.flatnonzero(self.is_carried)
        yield None
        points, chosen, weights, _ = yield from scatter.steps(
            positions, triangles, self.spacing / 2.5
        )
        probes, hosts = Probes(triangles[chosen], weights), self.member[triangles[chosen, 0]]
        beneath = hosts[(yield from nearest_in_steps(positions[carried], points))]
        members = self.member[carried]
        for each in np.unique(members):
            own, host = carried[members == each], np.bincount(beneath[members == each]).argmax()
            under = yield from nearest_in_steps(positions[own], points[hosts == host])
            basis = probes.only(hosts == host).only(under).of(self.basis)
            # Each section of it moves as one, or a crease beneath could turn it inside out.
            self.basis[own] = _blurred(basis, positions[own], self.spacing / 2)
            self.member[own] = host

    @staticmethod
    def _terms(vertices: Floats, surface: Floats, grain: float) -> tuple[Floats, Floats]:
        """One member's: those that move it, and those that change its thickness."""
        centred = vertices - vertices.mean(0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1]
        halves = np.ptp(along, axis=0) / 2 + 1e-6
        sizes = np.minimum(GIRTH * halves, SHIFT)
        linear, is_thin = (along - along.min(0) - halves) / halves * sizes, sizes < SHIFT
        terms = [np.full((len(vertices), 1), SHIFT), linear[:, ~is_thin]]
        if halves.max() > grain * 0.75:
            terms.append(BEND * _bumps(vertices, surface, grain))
        return np.hstack(terms), linear[:, is_thin]

    def _joints(self, owners: Ints) -> Floats:
        """The precision that holds each two members together where they touch."""
        pairs = []
        for shift in (0, self.spacing / 2):
            _, first, cell = np.unique(cell_keys(self.points + shift, self.spacing), True, True)
            pairs.append(np.stack([np.arange(len(cell)), first[cell]], axis=1))
        touching = np.concatenate(pairs)
        first_owner, second_owner = owners[touching].T
        touching = touching[first_owner != second_owner]
        _, joint, counts = np.unique(pair_keys(np.sort(owners[touching])), False, True, True)
        a, b = (Probes(self.probes.vertices[i], self.probes.weights[i]) for i in touching.T)
        rows = (a.of(self.basis) - b.of(self.basis)) * counts[joint, None].astype("f4") ** -0.25
        return np.asarray(rows.T @ rows / JOINT**2)

    def _volumes(self, positions: Floats) -> Floats:
        owners = self.member[self.triangles[:, 0]]
        middles = sum_by(self.member, positions, 0) / np.bincount(self.member).clip(1)[:, None]
        own = positions[self.triangles[:, 0]] - middles[owners]
        cones = (own * area_normals(positions, self.triangles)).sum(1)
        return np.bincount(owners, cones, len(middles)).astype(float)

    def moved(self, demands: Demands) -> Floats:
        """The vertices. Members keep some thickness, and what stands on the floor stays there."""
        positions, weights = self.mesh.positions, demands.solved.astype(np.float32)
        girths = self.basis[:, self.thickens] @ weights[self.thickens]
        moves = self.basis @ weights - girths
        least_volumes = THINNEST * self._volumes(positions + moves)
        shares = np.ones(len(least_volumes))
        for _ in range(3):
            shares /= 1 + (
                self._volumes(positions + moves + shares[self.member, None] * girths)
                < least_volumes
            )
        moves = moves + shares[self.member, None] * girths
        # One that has folded flat is only shifted.
        is_flat = self._volumes(positions + moves) < THINNEST**2 * self._volumes(positions)
        means = sum_by(self.member, moves, 0) / np.bincount(self.member).clip(1)[:, None]
        moves = np.where(is_flat[self.member, None], means[self.member], moves)
        moves[:, 2] *= np.clip(positions[:, 2] / ON_THE_FLOOR, 0, 1)
        moves[self.is_sole, 2] = -positions[self.is_sole, 2]
        return np.asarray(positions + moves)

    def tied(self, so_far: Demands, tie: Tie, slack: float) -> Demands:
        """That the tie's shifts be added to what is demanded `so_far`, to within the `slack`."""
        rows = tie.ones.of(self.basis).astype(float) - tie.others.of(self.basis)
        weighted = rows.T / (len(rows) * slack**2)
        return Demands(weighted @ rows, weighted @ (rows @ so_far.solved + tie.shifts))

    def drawn(
        self,
        probes: Probes,
        own: Floats,
        weights: Floats,
        targets: tuple[Floats, Floats],
        scales: Sequence[float],
        slack: float,
        freedom: float,
        device: str,
    ) -> Steps[Demands]:
        """That the `probes` lie on the `targets`, as in `drawn_onto`. The prior's deviations are
        multiplied by the `freedom`."""
        basis, first = probes.of(self.basis), probes.of(self.mesh.positions)
        prior = np.eye(basis.shape[1]) / freedom**2 + self.joints
        return drawn_onto.steps(basis, prior, (first, own), weights, targets, scales, slack, device)


@pausable
def drawn_onto(
    basis: Floats,
    prior: Floats,
    probes: tuple[Floats, Floats],
    weights: Floats,
    targets: tuple[Floats, Floats],
    scales: Sequence[float],
    slack: float,
    device: str,
) -> Steps[Demands]:
    """That the `probes` lie on the `targets`, when they move by `basis` [N, terms] times weights
    whose precision is the `prior`. Both are points with normals.

    There is a round of closest points for each of the `scales`, beyond which a pair pulls little.
    Points may be `slack` apart along a surface. `weights` say how sure it is that each probe has a
    target.
    """
    (first, own), (points, facing) = probes, targets
    share = len(first) / len(points)
    demands = None
    for scale in scales:
        moves = basis @ demands.solved.astype(np.float32) if demands else 0 * first
        now, reach = first + moves, max(scale, slack)
        rows = factors(with_facing(points, facing, reach), with_facing(now, own, reach))
        forth = yield from searched(least, *rows, device)
        ours, theirs = icp.both_ways(forth, (yield from searched(least, *rows[::-1], device)))
        yield None
        gaps = points[theirs] - now[ours]
        normals = np.concatenate([own[ours[: len(points)]], facing[theirs[len(points) :]]])
        across = normals * np.einsum("pi,pi->p", gaps, normals)[:, None]
        along = gaps - across
        gaps = across + unit(along) * np.maximum(length(along) - slack, 0)[:, None]
        pulls = weights[ours] / (1 + (length(gaps) / scale) ** 2) ** 2 / (0.6 * scale) ** 2
        pulls[: len(points)] *= share
        totals = np.bincount(ours, pulls, len(now))
        wanted = sum_by(ours, gaps * pulls[:, None], len(now)) + totals[:, None] * moves
        weighted = basis * np.sqrt(totals, dtype=np.float32)[:, None]
        demands = Demands(weighted.T @ weighted + prior, basis.T @ wanted.astype("f4"))
    assert demands
    return demands
