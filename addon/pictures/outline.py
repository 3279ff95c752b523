"""A picture's outlines as an observation: iterated closest points, both ways.

The object has one, and so may each of its regions. A candidate's pose is the weights of a warp, and
then a view for each picture.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints, length, unit
from ..geometry.nearest import factors, least
from ..geometry.raster import windings
from ..inference import icp, warp
from ..inference.solver import Estimate
from ..model.description import Arrangement
from ..model.model import Model
from ..runtime.keeping import kept
from ..shapes.layout import Layout, layout_of
from . import camera
from .contours import contours
from .regions import face_regions
from .target import SIDE, SPARSER, WAYS, Target, at

DETAIL = "medium"
MEASUREMENTS = 250  # how many independent ones a whole outline counts as, against the prior
REGIONAL = 0.7  # the weight of a point round a region, against one round the whole
OVERLAP = 120  # the cost of a silhouette that misses the object altogether
LACKING = 25  # and of a shape without a part that a network sees
# A slat that is a little out of place is wrong both ways, and one that is missing only one way. So
# candidates are ranked mostly by the points of the object's outline that have none of theirs near.
# These weigh the loss, at its own scale and at FAR times that: of a point of a candidate's, of one
# round a region, and of one round the object.
STRAY, ASTRAY, UNEXPLAINED, FAR = (0.3, 0.4), (0.8, 0.2), (0.7, 1.6), 3.0
FACING = 2.0  # in spacings: what it costs to match edges that face different ways
MISLABELLED = 1.5  # and edges of different parts
SLIDING = 0.1  # the weight of a residual along the outline, against one across it
SCALE = 0.6  # in spacings: that of the robust loss
EXTENT, EXTENT_REACH = 40, 8.0  # the cost of a side of the bounding box that is out by far more


def view_terms(number: int) -> slice:
    """Where that picture's view is in a pose."""
    return slice(first := warp.TERMS + number * camera.TERMS, first + camera.TERMS)


@kept(1024)
def _normals(model: Model, name: str) -> Floats:
    """Of the part's mean shape."""
    mean = model.bases.form(model.parts[name], DETAIL)[..., -1]
    return layout_of(model, [name], DETAIL).polygons(mean).vertex_normals().astype(np.float32)


@dataclass(frozen=True)
class Candidate:
    """The first shape of an estimate, warped."""

    layout: Layout
    positions: Floats
    by_warp: Floats  # [V, 3, terms]

    @staticmethod
    def of(model: Model, estimate: Estimate) -> Candidate:
        arrangement = estimate.arrangements[0]
        plain = model.positions(arrangement, DETAIL, estimate.decoded.codes[0])
        normals = np.concatenate([_normals(model, name) for name in arrangement.parts])
        by_warp = warp.terms(plain, normals, warp.typical(model, arrangement.style)[0])
        moves = by_warp.reshape(-1, warp.TERMS) @ estimate.pose[0, : warp.TERMS].astype(np.float32)
        layout = layout_of(model, arrangement.parts, DETAIL)
        return Candidate(layout, plain + moves.reshape(-1, 3), by_warp)


@dataclass(frozen=True)
class Match:
    silhouette: Flags
    ends: Ints  # [M, 2] for each point of the shape's outline, the vertices that it lies between
    spots: Floats  # [M, 3] and where it is on the shape
    normals: Floats  # [M, 2]
    pairs: icp.Pairs  # with their gaps along those normals


class Outline:
    """Compares one candidate with a target, as points along their outlines at one spacing."""

    def __init__(self, model: Model, target: Target, spacing: float, number: int = 0) -> None:
        self.model, self.target, self.spacing = model, target, spacing
        self.edge, self.view = target.edge(spacing), view_terms(number)
        self.weight = MEASUREMENTS / 2 / (self.edge.layers == 0).sum()
        self._theirs = self._keys(self.edge.points, self.edge.normals, self.edge.layers)
        self._layers = np.unique(self.edge.layers)  # a region that is not seen may yet be there
        self._among: dict[Layout, Flags] = {}

    def _keys(self, points: Floats, normals: Floats, layers: Ints) -> Floats:
        """Points that are near only if they face alike, on the same outline."""
        columns = [points, FACING * self.spacing * normals, SIDE * layers[:, None]]
        return np.hstack(columns, dtype=np.float32)

    def _faces(self, layout: Layout, positions: Floats) -> Flags:
        """[layers, F]"""
        if layout not in self._among:
            among = np.ones((len(self._layers), len(layout.quads)), bool)
            if len(self._layers) > 1:
                regions = face_regions(self.target.rules, layout, positions)
                among[1:] = regions == self._layers[1:, None]
            self._among[layout] = among
        return self._among[layout]

    def _pairs(self, layout: Layout, vertices: Ints, ours: Floats) -> tuple[Ints, Ints, Floats]:
        """Each of the target's points with the nearest of ours, and then the reverse: our index,
        theirs, and the squared distance. Ours lie at those `vertices`."""
        left, right = factors(self._theirs, ours)
        if self.target.allowed:
            allowed = np.array([self.target.allowed[part.label] for part in layout.parts])
            costs = (MISLABELLED * self.spacing) ** 2 * (1 - allowed)
            costs = costs[layout.vertex_starts.searchsorted(vertices, "right") - 1]
            left = np.hstack([left, self.edge.parts], dtype=np.float32)
            right = np.hstack([right, costs], dtype=np.float32)
        mine, theirs = icp.both_ways(least(left, right, "cpu"), least(right, left, "cpu"))
        return mine, theirs, np.einsum("pi,pi->p", left.take(theirs, 0), right.take(mine, 0))

    def match(self, layout: Layout, positions: Floats, view: Floats) -> Match:
        flat, edge = camera.project(positions, view)[:, :2], self.edge
        rows, ends = contours(layout, flat[None], self._faces(layout, positions))
        covers = windings(flat, ends, rows, len(self._layers), (SIDE, SIDE)) > 0

        strides = flat[ends[:, 1]] - flat[ends[:, 0]]
        run = np.cumsum(lengths := length(strides) / np.where(rows, SPARSER, 1))
        marks = np.arange(0.5 * self.spacing, np.minimum(run[-1], 200 * SIDE), 0.8 * self.spacing)
        chosen = run.searchsorted(marks).clip(max=len(run) - 1)
        shares = (1 - (run[chosen] - marks) / lengths[chosen]).astype(np.float32)[:, None]
        points = flat[ends[chosen, 0]] + shares * strides[chosen]
        normals = unit(strides[chosen, ::-1]) * np.array([-1, 1], np.float32)
        is_covered = at(covers, points + 0.8 * normals)[rows[chosen], np.arange(len(chosen))]
        outer = np.flatnonzero(is_covered == is_covered.min())
        ends, layers = ends[chosen[outer]], self._layers[rows[chosen[outer]]]
        shares, points, normals = shares[outer], points[outer], normals[outer]

        ours, theirs, squares = self._pairs(layout, ends[:, 0], self._keys(points, normals, layers))
        gaps = np.einsum("pi,pi->p", edge.points[theirs] - points[ours], normals[ours])
        is_regional = np.concatenate([edge.layers, layers]) > 0
        spacings = self.spacing * np.where(is_regional, SPARSER, 1)
        excess, scales = squares - gaps**2 - spacings**2 / 2, SCALE * spacings
        squared = icp.squared_residuals(gaps, excess, SLIDING, 1.0) / scales**2
        weights = np.concatenate([edge.weights, at(self.target.framed[1], points)])
        weights = self.weight * weights * np.where(is_regional, REGIONAL, 1)
        spots = positions[ends[:, 0]] * (1 - shares) + positions[ends[:, 1]] * shares

        # Along a leg every point finds a partner, so only its extent shows one that is too short.
        tips, (reaches, pixel_weights) = (WAYS @ flat.T).argmax(1), self.target.extent
        short = reaches - (flat[tips] * WAYS).sum(1)
        pairs = icp.Pairs(
            np.concatenate([ours, len(points) + np.arange(len(WAYS))]),
            np.concatenate([gaps, short])[:, None],
            np.concatenate([squared, (short / EXTENT_REACH) ** 2]),
            np.concatenate([weights, EXTENT * pixel_weights]),
            np.append(scales, [EXTENT_REACH] * len(WAYS)),
        )
        return Match(
            covers[0],
            np.concatenate([ends, np.column_stack([tips, tips])]),
            np.concatenate([spots, positions[tips]]),
            np.concatenate([normals, WAYS]),
            pairs,
        )

    def _jacobian(self, candidate: Candidate, match: Match, estimate: Estimate) -> Floats:
        """[M, unknowns] of the contour's points, along their normals."""
        (arrangement,), (pose,) = estimate.arrangements, estimate.pose
        by_point, by_view = camera.jacobians(match.spots, match.normals, pose[self.view])
        vertices = self.model.vertices(arrangement.style, arrangement.parts, DETAIL)
        by_latents, by_warp = (
            np.einsum("pi,pil->pl", by_point.astype(np.float32) / 2, each[match.ends].sum(1))
            for each in (vertices.jacobian(estimate.decoded.jacobian[0]), candidate.by_warp)
        )
        by_pose = np.zeros((len(by_view), len(pose)), np.float32)
        by_pose[:, : warp.TERMS], by_pose[:, self.view] = by_warp, by_view
        return np.hstack([by_latents, by_pose])

    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        candidate = Candidate.of(self.model, estimate)
        match = self.match(candidate.layout, candidate.positions, estimate.pose[0, self.view])
        jacobian = self._jacobian(candidate, match, estimate)
        hessian, gradient = match.pairs.linearise(jacobian[:, None])
        return hessian[None], gradient[None]

    def overlap(self, silhouette: Flags) -> float:
        """Intersection over union, with each pixel's weight."""
        cover, pixel_weights = self.target.framed
        shared = float((pixel_weights * cover)[silhouette].sum())
        return shared / (
            float(pixel_weights[silhouette].sum() + np.vdot(pixel_weights, cover)) - shared
        )

    def cost(self, arrangement: Arrangement, candidate: Candidate, pose: Floats) -> float:
        """What candidates are ranked by, as minus a log likelihood."""
        match = self.match(candidate.layout, candidate.positions, pose[self.view])
        missed = float(self.target.framed[1].max()) * (1 - self.overlap(match.silhouette))
        expected = self.target.expected.items()
        lacking = sum(sure for group, sure in expected if not arrangement.has(group))
        pairs, count = match.pairs, len(self.edge.points)
        shares = np.full((len(pairs.squared), 2), STRAY)
        shares[:count] = np.where(self.edge.layers[:, None], ASTRAY, UNEXPLAINED)
        losses = (shares * icp.loss(pairs.squared[:, None] / np.array([1, FAR**2]))).sum(1)
        return float(pairs.weights @ losses + OVERLAP * missed + LACKING * lacking)
