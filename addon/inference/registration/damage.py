"""Where an external mesh has lost surface."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats, unit
from ...geometry.boundaries import Boundary, points_along
from ...geometry.clouds import cell_keys, thinned
from ...geometry.nearest import nearest
from ...geometry.planes import Plane
from ...steps import Steps
from .scan import Scan

# For places [M, 3], the logits that the whole shape's surface nearest to each is lost.
Field = Callable[[Floats], Floats]
PAST = 1.5  # in spacings: how far past an edge or a cap the field is asked
BESIDE, ON_SURFACE, FLAT = 2.0, 0.2, 0.03  # in spacings
SURE = 8.0  # as a logit
BEHIND = 0.12  # the mean chance of a loss behind a plane, above which that is no clean cut
CAPPED = 0.7  # the mean chance of a loss in front of a cap
DIRECTIONS = np.random.default_rng(0).standard_normal((60, 3))
MANY = 4000  # places


def nowhere(points: Floats) -> Floats:
    return np.full(len(points), -SURE)


def chance(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def edge_chances(scan: Scan, lost: Field) -> Floats:
    """For each point of the scan's outline, that the surface went on from it."""
    points, edges = scan.outline
    if not len(points):
        return np.zeros(0)
    return chance(lost(points + PAST * scan.spacing * scan.boundary.outwards[edges]))


def open_cut(scan: Scan, lost: Field) -> Plane | None:
    """The plane that holds the opened edges, if what is lost all lies past it."""
    (points, edges), weights = scan.outline, np.rint(edge_chances(scan, lost))
    if not weights.any():
        return None
    drawn = np.random.default_rng(0).choice(len(points), (3, 100), p=weights / weights.sum())
    a, b, c = points[drawn]
    normals = unit(np.cross(b - a, c - a))
    normals = np.concatenate([np.eye(3), -np.eye(3), normals, -normals])
    some, along = scan.vertices[:: len(scan.vertices) // 5000 + 1], points @ normals.T
    is_flush = along > np.maximum((some @ normals.T).max(0), along.max(0)) - FLAT * scan.spacing
    # Edges that are open on purpose face every way, and so cancel out.
    leaving = weights[:, None] * (scan.boundary.outwards[edges] @ normals.T)
    within = (leaving * is_flush).sum(0)
    best = int(within.argmax())
    if within[best] < max(0.85 * leaving[:, best].sum(), 0.2 * weights.sum()):
        return None
    cut = Plane(normals[best], float((scan.vertices @ normals[best]).max()))
    places = np.random.default_rng(0).uniform(scan.box[0], scan.box[1], (400, 3))
    places = places[cut.height(places) < -4 * scan.spacing]
    return cut if chance(lost(places)).sum() <= BEHIND * len(places) else None


def uncapped(scan: Scan, lost: Field) -> Steps[Scan]:
    """Without the flat faces that close a cut: those with all of the mesh behind them, and lost
    surface in front."""
    cloud, flush = scan.dense, FLAT * scan.spacing
    # Each face that is furthest in some direction is tried, and some others.
    ends = (scan.cloud.points @ DIRECTIONS.T).argmax(0)
    normals = np.concatenate([scan.cloud.normals[ends], scan.cloud.normals[:100], np.eye(3)])
    normals = np.concatenate([normals, -normals])
    normals = normals[thinned(cell_keys(normals + 5e-4, 1e-3))]
    offsets = (scan.vertices[:: len(scan.vertices) // 20_000 + 1] @ normals.T).max(0)
    caps = []
    for plane in map(Plane, normals, offsets):
        flat = np.flatnonzero(plane.height(cloud.points) > -flush)
        if len(flat := flat[np.abs(cloud.normals[flat] @ plane.normal) > 0.999]) > 3:
            past = cloud.points[np.resize(flat, 24)] + PAST * scan.spacing * plane.normal
            caps.append((plane, len(flat), past))
    if not caps:
        return scan
    planes, sizes, places = zip(*caps, strict=True)
    chances = chance(lost(np.concatenate(places))).reshape(len(caps), -1).mean(1)
    if (evidence := (chances - CAPPED) * np.sqrt(sizes)).max() <= 0:
        return scan
    best = planes[evidence.argmax()]
    yield None
    is_flush = best.height(scan.mesh.positions) > -flush
    return (yield from scan.without(is_flush[scan.triangles].all(1)))


@dataclass(frozen=True)
class Damage:
    scan: Scan
    lost: Field = nowhere
    cut: Plane | None = None  # if all past one plane is gone, and nothing else
    slight: float = 0.0  # the share of the surface below which only the mirror image is believed
    is_doubtful: bool = False  # whether nothing else is believed at all

    @property
    def is_none(self) -> bool:
        return self.lost is nowhere and not self.cut

    @cached_property
    def boundary(self) -> Boundary:
        """The edges that it opened. Modellers leave others open on purpose."""
        boundary, (points, edges) = self.scan.boundary, self.scan.outline
        if self.cut or not len(points):
            return boundary.within(self.cut) if self.cut else boundary.only(slice(0))
        chances, loop = edge_chances(self.scan, self.lost), boundary.loop
        own = chances[nearest(boundary.edges.mean(1), points, self.scan.device)[0]]
        # A loop goes as one, but for a length that is plainly unlike the rest.
        counts = np.bincount(loop[edges], minlength=loop.max() + 1)
        shared = (np.bincount(loop[edges], chances, len(counts))[loop] + own) / (counts[loop] + 1)
        return boundary.only(2 * shared + own > 1.5)

    @cached_property
    def _outline(self) -> tuple[Floats, Floats]:
        step = max(0.004, float(self.boundary.lengths.sum()) / 3000)
        points, edges = points_along(self.boundary.edges, step)
        every = len(points) // 6000 + 1
        return points[::every], self.boundary.outwards[edges[::every]]

    def _vacancy(self, points: Floats, slack: float) -> Floats:
        cloud, spacing = self.scan.cloud, self.scan.spacing
        match, gap = nearest(points, cloud.points, self.scan.device)
        through = np.abs(((points - cloud.points[match]) * cloud.normals[match]).sum(1))
        is_there = (gap < spacing) & ((through < ON_SURFACE * spacing) | self.scan.is_cloud)
        logits = np.full(len(points), -SURE)
        if len(asked := np.flatnonzero(~is_there)):
            logits[asked] = self.lost(points[asked])
        is_free = (gap > slack * spacing) | (logits > 0)
        heights, apart = np.where(is_free, gap, -np.maximum(gap, spacing)), gap + np.inf
        if len(self.boundary):
            match, apart = nearest(points, self._outline[0], self.scan.device)
            past = ((points - self._outline[0][match]) * self._outline[1][match]).sum(1)
            # Beside an opened edge, its own geometry is surer than the field.
            is_beside = (apart < gap + spacing / 2) & (apart < max(slack, BESIDE) * spacing)
            is_beside &= (past > 0) | (logits < 0) | (gap < spacing)
            heights = np.where(is_beside, past, heights)
            logits = np.where(is_beside & (past > 0), np.maximum(logits, 1), logits)
        return np.stack([heights, chance(logits), apart])

    def vacancy(self, points: Floats, slack: float) -> tuple[Floats, Floats]:
        """For each place: roughly how far it is from where the mesh has surface, or a negative
        number if it is there; and the chance that surface is lost from it. A place within `slack`
        spacings may be the mesh's own surface, misplaced."""
        if self.cut:
            return self.cut.height(points), 1.0 * (self.cut.height(points) > 0)
        found: Floats = np.zeros((3, len(points)))
        size, near = self.scan.spacing, np.arange(len(points))
        if len(points) > MANY:  # once for each cell, except beside the opened edges
            _, first, cell = np.unique(cell_keys(points, size), True, True)
            found = self._vacancy(points[first], slack)[:, cell]
            near = np.flatnonzero(found[2] < 2 * size)
        if len(near):
            found[:, near] = self._vacancy(points[near], slack)
        return found[0], found[1]

    @cached_property
    def _grid(self) -> tuple[Floats, Floats, Floats]:
        """The field's chances on a lattice around the mesh, with its corner and its steps."""
        low, high = self.scan.box + 8 * self.scan.spacing * np.array([[-1], [1]])
        count = 13
        places = low + np.indices((count,) * 3).reshape(3, -1).T * (high - low) / (count - 1)
        return chance(self.lost(places)).reshape((count,) * 3), low, (high - low) / (count - 1)

    def presence(self, points: Floats) -> Floats:
        """Quickly and coarsely: the chance that the mesh would show surface at each place."""
        if self.cut or self.is_none:
            return 1.0 * (self.cut.height(points) < 0) if self.cut else np.ones(len(points))
        chances, low, steps = self._grid
        cells = np.rint((points - low) / steps).astype(int).clip(0, len(chances) - 1)
        return np.asarray(1 - chances[tuple(cells.T)])
