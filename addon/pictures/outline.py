"""A picture's outline as an observation: iterated closest points, both ways.

A candidate's pose is its view, and then the weights of a warp.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Flags, Floats, Ints, length, unit
from ..geometry.nearest import factors, least
from ..geometry.raster import windings
from ..inference import icp, warp
from ..inference.solver import Estimate, typical_estimate
from ..model.description import Arrangement
from ..model.model import Model
from ..shapes.layout import Layout, layout_of
from . import camera
from .contours import contours
from .target import SIDE, WAYS, Target, at

DETAIL = "medium"
MEASUREMENTS = 250  # how many independent ones a whole outline counts as, against the prior
OVERLAP = 120  # the cost of a silhouette that misses the object altogether
LACKING = 25  # and of a shape without a part that the mask model sees
FACING = 2.0  # in spacings: what it costs to match edges that face different ways
MISLABELLED = 1.5  # and edges of different parts
SLIDING = 0.1  # the weight of a residual along the outline, against one across it
SCALE = 0.6  # in spacings: that of the robust loss
EXTENT, EXTENT_REACH = 40, 8.0  # the cost of a side of the bounding box that is out by far more
RARITY, STYLE_RARITY = 1.5, 1.5
STIFFNESS = 2.0  # the precision of the warp's prior: a picture leaves one direction unseen
# The mean and deviation of the heading, the elevation and the closeness in pictures of furniture.
USUAL_VIEW = np.array([[0, 0.2, 0.3], [0.8, 0.15, 0.15]])
FURTHEST_ROUND = np.radians(100)  # past this a silhouette is better explained from the front


@dataclass(frozen=True)
class _Member:
    by_warp: Floats  # [V, 3, terms]
    jacobian: Floats  # [V, 3, L + terms]; ShapeFA's, which is near enough to ShapeVAE's


@lru_cache(maxsize=512)
def _member(model: Model, style: str, name: str) -> _Member:
    decoded, vertices = (
        typical_estimate(model, style).decoded,
        model.presets.vertices(style, [name], DETAIL),
    )
    points = vertices.positions(decoded.codes[0])
    normals = layout_of(model, [name], DETAIL).polygons(points).vertex_normals()
    by_warp = warp.terms(points, normals, warp.typical(model, style)[0])
    by_latents = vertices.jacobian(decoded.jacobian[0])
    return _Member(by_warp, np.concatenate([by_latents, by_warp], axis=2))


@dataclass(frozen=True)
class _Match:
    silhouette: Flags
    ends: Ints  # [M, 2] for each point of the shape's outline, the vertices that it lies between
    spots: Floats  # [M, 3] and where it is on the shape
    normals: Floats  # [M, 2]
    pairs: icp.Pairs  # with their gaps along those normals


class Outline:
    """Compares candidates with a target, as points along their outlines at one spacing."""

    def __init__(self, model: Model, target: Target, spacing: float) -> None:
        self.model, self.target, self.spacing = model, target, spacing
        self.edge = target.edge(spacing)
        self.weight = MEASUREMENTS / 2 / len(self.edge.points)
        self._theirs = np.hstack([self.edge.points, FACING * spacing * self.edge.normals])

    def positions(self, estimate: Estimate, row: int, arrangement: Arrangement) -> Floats:
        weights = estimate.pose[row, camera.TERMS :].astype(np.float32)
        members = (_member(self.model, arrangement.style, name) for name in arrangement.parts)
        moves = np.concatenate([m.by_warp.reshape(-1, warp.TERMS) @ weights for m in members])
        unwarped = self.model.positions(arrangement, DETAIL, estimate.decoded.codes[row])
        return unwarped + moves.reshape(-1, 3)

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
        device = self.model.runtime.device.name
        mine, theirs = icp.both_ways(least(left, right, device), least(right, left, device))
        return mine, theirs, np.einsum("pi,pi->p", left.take(theirs, 0), right.take(mine, 0))

    def _match(self, estimate: Estimate, row: int, arrangement: Arrangement) -> _Match:
        layout, edge = layout_of(self.model, arrangement.parts, DETAIL), self.edge
        positions = self.positions(estimate, row, arrangement)
        flat = camera.project(positions, estimate.pose[row])[:, :2]
        layers, ends = contours(layout, flat[None])
        silhouette = windings(flat, ends, layers, 1, (SIDE, SIDE))[0] > 0

        strides = flat[ends[:, 1]] - flat[ends[:, 0]]
        run = np.cumsum(lengths := length(strides))
        marks = np.arange(0.5 * self.spacing, np.minimum(run[-1], 100 * SIDE), 0.8 * self.spacing)
        chosen = run.searchsorted(marks).clip(max=len(run) - 1)
        shares = (1 - (run[chosen] - marks) / lengths[chosen]).astype(np.float32)[:, None]
        points = flat[ends[chosen, 0]] + shares * strides[chosen]
        normals = unit(strides[chosen, ::-1]) * np.array([-1, 1], np.float32)
        outer = np.flatnonzero(at(silhouette, points + 0.8 * normals) == 0)
        if not len(outer):
            outer = np.arange(len(points))
        ends, shares, points, normals = (
            ends[chosen[outer]],
            shares[outer],
            points[outer],
            normals[outer],
        )

        facing = np.hstack([points, FACING * self.spacing * normals])
        ours, theirs, squares = self._pairs(layout, ends[:, 0], facing)
        gaps = np.einsum("pi,pi->p", edge.points[theirs] - points[ours], normals[ours])
        excess, scale = squares - gaps**2 - self.spacing**2 / 2, SCALE * self.spacing
        squared = icp.squared_residuals(gaps, excess, SLIDING, scale)
        weights = self.weight * np.concatenate([edge.weights, at(self.target.framed[1], points)])
        spots = positions[ends[:, 0]] * (1 - shares) + positions[ends[:, 1]] * shares

        # Along a leg every point finds a partner, so only its extent shows one that is too short.
        tips, (reaches, pixel_weights) = (WAYS @ flat.T).argmax(1), self.target.extent
        short = reaches - (flat[tips] * WAYS).sum(1)
        pairs = icp.Pairs(
            np.concatenate([ours, len(points) + np.arange(len(WAYS))]),
            np.concatenate([gaps, short])[:, None],
            np.concatenate([squared, (short / EXTENT_REACH) ** 2]),
            np.concatenate([weights, EXTENT * pixel_weights]),
            np.repeat([scale, EXTENT_REACH], [len(gaps), len(WAYS)]),
        )
        return _Match(
            silhouette,
            np.concatenate([ends, np.column_stack([tips, tips])]),
            np.concatenate([spots, positions[tips]]),
            np.concatenate([normals, WAYS]),
            pairs,
        )

    def _prior(self, pose: Floats) -> tuple[Floats, Floats]:
        """The precision of each of the pose's terms, and how far it is from its mean."""
        precision, offsets = np.full(len(pose), STIFFNESS), pose.copy()
        precision[: camera.TERMS] = [*USUAL_VIEW[1] ** -2, 0, 0, 0]
        offsets[:3] -= USUAL_VIEW[0]
        for term, low, high in (
            (camera.HEADING, -FURTHEST_ROUND, FURTHEST_ROUND),
            (camera.ELEVATION, -0.1, 1.0),
            (camera.CLOSENESS, 0, 0.9),
            (-1, warp.THINNEST, np.inf),
        ):
            if excess := pose[term] - min(max(pose[term], low), high):
                # A wall, which begins at the cost that the Gaussian has there.
                inside = precision[term] * (offsets[term] - excess) ** 2
                precision[term], offsets[term] = 400 + inside / excess**2, excess
        return precision, offsets

    def _jacobian(self, match: _Match, arrangement: Arrangement, pose: Floats) -> Floats:
        """[M, unknowns] of the contour's points, along their normals."""
        by_point, by_view = camera.jacobians(match.spots, match.normals, pose)
        jacobian = _shape_jacobian(self.model, arrangement)
        between = jacobian.take(match.ends[:, 0], axis=0) + jacobian.take(match.ends[:, 1], axis=0)
        by_shape = np.einsum("pi,pil->pl", by_point.astype(np.float32) / 2, between)
        return np.hstack([by_shape[:, : -warp.TERMS], by_view, by_shape[:, -warp.TERMS :]])

    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        hessians, gradients, size = [], [], estimate.latents.shape[1]
        for row, arrangement in enumerate(estimate.arrangements):
            match, pose = self._match(estimate, row, arrangement), estimate.pose[row]
            jacobian = self._jacobian(match, arrangement, pose)
            hessian, gradient = match.pairs.linearise(jacobian[:, None])
            precision, offsets = self._prior(pose)
            hessian[size:, size:] += np.diag(precision.clip(max=1e3))
            gradient[size:] -= precision.clip(max=1e3) * offsets
            hessians.append(hessian)
            gradients.append(gradient)
        return np.array(hessians), np.array(gradients)

    def overlap(self, silhouette: Flags) -> float:
        """Intersection over union, with each pixel's weight."""
        cover, pixel_weights = self.target.framed
        shared = float((pixel_weights * cover)[silhouette].sum())
        return shared / (
            float(pixel_weights[silhouette].sum() + np.vdot(pixel_weights, cover)) - shared
        )

    def cost(self, estimate: Estimate, row: int, arrangement: Arrangement) -> float:
        """Minus the log posterior of one candidate's unknowns, in any arrangement of its style."""
        match, latents = self._match(estimate, row, arrangement), estimate.latents[row]
        total = match.pairs.cost()
        total += OVERLAP * float(self.target.framed[1].max()) * (1 - self.overlap(match.silhouette))
        expected = self.target.expected.items()
        total += LACKING * sum(sure for group, sure in expected if not arrangement.has(group))
        precision, offsets = self._prior(estimate.pose[row])
        share = self.model.description.styles[arrangement.style].share
        rarity = -RARITY * np.log(arrangement.probability) - STYLE_RARITY * np.log(share)
        return float(total + (latents @ latents + precision @ offsets**2) / 2 + rarity)


@lru_cache(maxsize=16)
def _shape_jacobian(model: Model, arrangement: Arrangement) -> Floats:
    return np.concatenate(
        [_member(model, arrangement.style, n).jacobian for n in arrangement.parts]
    )
