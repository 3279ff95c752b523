"""An external mesh's surface as an observation: iterated closest points, both ways."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ...arrays import Floats, Ints, starts
from ...geometry.clouds import (
    barycentric,
    cell_size,
    scatter,
    thinned_to,
    unsigned_normals,
)
from ...geometry.faces import triangulate
from ...geometry.nearest import factors, least
from ...geometry.planes import Plane
from ...model.bases import LinearPoints
from ...model.description import Arrangement
from ...model.model import Model
from ...model.template import DETAILS
from .. import icp, warp
from ..solver import Estimate
from .pose import RIGID, plane_to_model, to_model, turn
from .scan import Scan

MEASUREMENTS = 500  # how many independent ones a whole surface counts as, against the prior
CUT_WEIGHT = 0.5  # their share where a side is gone: a closer fit guesses that side worse
RARITY = 2.5  # the weight of an arrangement's log probability, as residuals are far from random
LEAST_CUT = 0.12  # metres; a shape that ends nearer the cut than this has not explained it
FACING = 0.3  # in spacings: what it costs to match surfaces that face different ways
SLIDING = 0.12  # the weight of a residual along the surface, against one through it
UNSEEN = 0.6  # the cost of model surface that the mesh lacks, against the reverse
INSIDE = 0.25  # its share for surface behind the mesh's, such as a tenon, which may not be modelled
UNSEEN_UNCUT = 0.35  # the same where no cut says which side is missing
AT_THE_CUT = 3.0  # extra weight there, since every member that the cut crosses must go on
APART = 0.5  # in spacings: how far apart points on one surface are by chance
SCALE = 0.8  # in spacings: that of the robust loss


@dataclass(frozen=True)
class _Probes:
    """Points spread over some parts."""

    points: LinearPoints
    normals: Floats  # [M, 3], of the parts' mean shapes
    bounds: Ints  # where each part's points begin


@lru_cache(maxsize=4096)
def _part_probes(model: Model, name: str, spacing: float, half: bool) -> tuple[Floats, Floats]:
    part = model.parts[name]
    detail = "medium" if part.exists_at("medium") and len(part.meshes[0].quads) else "high"
    form = model.bases.form(part, detail)
    if len(triangles := triangulate(part.meshes[DETAILS.index(detail)].quads)):
        _, chosen, weights, normals = scatter(form[..., -1], triangles, spacing)
        form = barycentric(weights.astype(np.float32), form[triangles[chosen]])
    else:
        points = form[..., -1]
        chosen = thinned_to(points, spacing)
        form, normals = form[chosen], unsigned_normals(points, cell_size(points, 0.01))[chosen]
    x = form[:, 0, -1]
    kept = x >= (min(0, float(x.max())) if half else -np.inf)
    return form[kept], normals[kept].astype(np.float32)


@lru_cache(maxsize=256)
def _probes(
    model: Model, style: str, parts: tuple[str, ...], spacing: float, half: bool
) -> _Probes:
    forms, normals = zip(*(_part_probes(model, name, spacing, half) for name in parts), strict=True)
    slots = model.slots(style)
    points = LinearPoints(forms, [slots[name] for name in parts])
    return _Probes(points, np.concatenate(normals), starts([len(form) for form in forms]))


@dataclass(frozen=True)
class _Match:
    heights: Floats  # of all the model's points, above the opening
    chosen: Ints  # [M] those that ought to be on the mesh
    points: Floats  # [M, 3]
    normals: Floats
    by_warp: Floats  # [M, 3, terms]
    seen: Floats  # [M] how much each one matters
    targets: Floats  # [N, 3] the mesh's, in the model's frame
    target_normals: Floats
    factors: tuple[Floats, Floats]  # of the squared distances from the targets to the points
    partners: Ints  # [M] the nearest target


class SurfaceObservation:
    """Compares candidates of one style with a scan, as clouds of the same spacing.

    Given the scan's `mirror` plane it compares one half, and leaves the candidates square to it.
    """

    def __init__(
        self, model: Model, scan: Scan, spacing: float, mirror: Plane | None = None
    ) -> None:
        self.model, self.scan, self.spacing, self.mirror = model, scan, spacing, mirror
        cloud = scan.cloud(spacing)
        # Like the model's, the mesh's points past a ragged opening are left out.
        heights = self._heights(cloud.points, scan.opening)
        half = heights <= max(0.25 * spacing, float(np.median(heights)))
        if mirror:
            half &= mirror.height(cloud.points) >= 0
        self.targets, self.normals = cloud.points[half], cloud.normals[half]
        self.weight_share = CUT_WEIGHT if scan.opening else 1.0
        self.weight = self.weight_share * MEASUREMENTS / len(self.targets)
        self.importance = self._importance(self._heights(self.targets, scan.opening))

    def _heights(self, points: Floats, opening: Plane | None) -> Floats:
        return opening.height(points) if opening else np.full(len(points), -1e3)

    def _importance(self, heights: Floats) -> Floats:
        return np.asarray(1 + AT_THE_CUT * np.exp(-((heights / self.spacing) ** 2)))

    def _probes(self, estimate: Estimate, parts: tuple[str, ...]) -> _Probes:
        style = estimate.arrangements[0].style
        return _probes(self.model, style, parts, self.spacing, self.mirror is not None)

    def points(self, estimate: Estimate, row: int, parts: tuple[str, ...]) -> Floats:
        """Before any warp."""
        return self._probes(estimate, parts).points.positions(estimate.decoded.codes[row])

    def _match(self, estimate: Estimate, row: int, parts: tuple[str, ...]) -> _Match:
        pose, opening = estimate.pose[row], self.scan.opening
        points, normals = self.points(estimate, row, parts), self._probes(estimate, parts).normals
        waist = warp.typical(self.model, estimate.arrangements[0].style)[0]
        by_warp = warp.terms(points, normals, waist)[..., : len(pose) - RIGID]
        points = points + by_warp @ pose[RIGID:].astype(np.float32)
        heights = self._heights(points, opening and plane_to_model(opening, pose))
        # What lies past the opening must not explain the mesh, or it would be drawn towards it.
        chosen = np.flatnonzero(heights <= max(float(heights.min()), 0.25 * self.spacing))
        points, normals = points[chosen], normals[chosen]
        targets = to_model(self.targets, pose).astype(np.float32)
        facing = (self.normals @ turn(pose[0])).astype(np.float32)
        if self.mirror and plane_to_model(self.mirror, pose).normal[0] < 0:
            targets[:, 0], facing[:, 0] = -targets[:, 0], -facing[:, 0]
        reach = np.float32(FACING * self.spacing)
        theirs, ours = factors(
            np.hstack([targets, reach * facing]), np.hstack([points, reach * normals])
        )
        unseen = UNSEEN if opening or self.scan.is_whole else UNSEEN_UNCUT
        seen = unseen * self._importance(heights[chosen])
        seen *= heights[chosen] <= 0
        partners = least(ours, theirs, self.scan.device)
        behind = np.einsum("pi,pi->p", targets[partners] - points, facing[partners]) > 0
        seen *= np.where(behind, INSIDE, 1)
        return _Match(
            heights,
            chosen,
            points,
            normals,
            by_warp[chosen],
            seen,
            targets,
            facing,
            (theirs, ours),
            partners,
        )

    def _squared(self, gaps: Floats, normals: Floats) -> Floats:
        across = np.einsum("...i,...i->...", gaps, normals)
        excess = np.einsum("...i,...i->...", gaps, gaps) - (APART * self.spacing) ** 2
        return icp.squared_residuals(across, excess, SLIDING, SCALE * self.spacing)

    def _jacobian(self, match: _Match, by_latents: Floats, pose: Floats) -> Floats:
        """[M, 3, unknowns] of the matched points, as seen from the mesh.

        The floor stays where the candidate put it, and so does a known mirror plane.
        """
        by_pose = np.zeros((len(match.points), 3, RIGID), np.float32)
        by_pose[:, 1, 2] = -1
        if not self.mirror:
            by_pose[:, 0, 1] = -1
            by_pose[:, :2, 0] = (match.points - pose[1:RIGID])[:, 1::-1] * [1, -1]
        return np.concatenate([by_latents[match.chosen], by_pose, match.by_warp], 2)

    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        hessians, gradients, parts = [], [], estimate.arrangements[0].parts
        points, sliding = self._probes(estimate, parts).points, np.float32(SLIDING**0.5)
        jacobians = [points.jacobian(each) for each in estimate.decoded.jacobian]
        for row, pose in enumerate(estimate.pose):
            match = self._match(estimate, row, parts)
            ours, theirs = icp.both_ways(least(*match.factors, self.scan.device), match.partners)
            gaps, normals = match.targets[theirs] - match.points[ours], match.normals[ours]
            # Four components: the gap along each axis, which counts little, and along the normal.
            pairs = icp.Pairs(
                ours,
                np.column_stack([sliding * gaps, (gaps * normals).sum(1)]),
                self._squared(gaps, normals),
                self.weight * np.concatenate([self.importance, match.seen]),
                SCALE * self.spacing,
            )
            jacobian = self._jacobian(match, jacobians[row % len(jacobians)], pose)
            jacobian = np.concatenate([sliding * jacobian, match.normals[:, None] @ jacobian], 1)
            hessian, gradient = pairs.linearise(jacobian)
            hessians.append(hessian)
            gradient[estimate.latents.shape[1] + RIGID :] -= pose[RIGID:]  # the warp's own prior
            gradients.append(gradient)
        return np.array(hessians), np.array(gradients)

    def costs(self, estimate: Estimate, row: int) -> Callable[[Arrangement], float]:
        """Minus the log posterior of one candidate's unknowns, in any of its style's
        arrangements."""
        style = self.model.description.styles[estimate.arrangements[row].style]
        match = self._match(estimate, row, style.slots)
        every = self._probes(estimate, style.slots).bounds
        bounds = match.chosen.searchsorted(every)

        def loss(ours: Ints, theirs: Ints) -> Floats:
            gaps, normals = match.targets[theirs] - match.points[ours], match.normals[ours]
            facing = np.einsum("...i,...i->...", normals, match.target_normals[theirs])
            return icp.loss(self._squared(gaps, normals) + 0.15 * (1 - facing**2))

        (targets, points), device = match.factors, self.scan.device
        closest = [a + least(targets, points[a:b], device) for a, b in pairwise(bounds) if a < b]
        unexplained = np.ones((len(style.slots), len(match.targets)), np.float32)
        unexplained[np.diff(bounds) > 0] = loss(np.array(closest), np.arange(len(match.targets)))
        unseen = loss(np.arange(len(match.points)), match.partners) * match.seen
        unseen = np.diff(np.append(0, np.cumsum(unseen))[bounds])
        short = np.maximum(1 - np.maximum.reduceat(match.heights, every[:-1]) / LEAST_CUT, 0)
        short *= 0.3 * self.weight_share * MEASUREMENTS * self.scan.is_surely_open
        unknowns = np.append(estimate.latents[row], estimate.pose[row, RIGID:])
        prior = unknowns @ unknowns / 2 - np.log(style.share)

        def cost(arrangement: Arrangement) -> float:
            slots = style.slots_of(arrangement)
            total = unexplained[slots].min(0) @ self.importance + unseen[slots].sum()
            rarity = -RARITY * np.log(arrangement.probability)
            return float(self.weight * total + short[slots].min() + rarity + prior)

        return cost
