"""A stranger's surface as an observation: iterated closest points, both ways."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ...arrays import Floats, Ints, starts, sum_by
from ...geometry.clouds import cell_size, scatter, thinned_to, unsigned_normals
from ...geometry.faces import triangulate
from ...geometry.nearest import factors, least
from ...geometry.planes import Plane
from ...model.description import Arrangement
from ...model.model import Model
from .. import warp
from ..solver import Estimate
from .pose import RIGID, plane_to_model, to_model, turn
from .scan import Scan

MEASUREMENTS = 500  # how many independent ones a whole surface counts as, against the prior
CUT_TRUST = 0.5  # their share where a side is gone: a closer fit guesses that side worse
RARITY = 2.5  # the weight of an arrangement's log probability, since misfits are far from random
LEAST_CUT = 0.12  # metres; a shape that ends nearer the cut than this has not explained it
FACING = 0.3  # in spacings: what it costs to match surfaces that face different ways
SLIDING = 0.12  # the weight of a misfit along the surface, against one through it
UNSEEN = 0.6  # the cost of model surface that the mesh lacks, against the reverse
INSIDE = 0.25  # its share for surface behind the mesh's, such as a tenon, which may not be modelled
UNSEEN_UNCUT = 0.35  # the same where no cut says which side is missing
AT_THE_CUT = 3.0  # extra weight there, since every member that the cut crosses must go on
APART = 0.5
SHARP = 0.8


@dataclass(frozen=True)
class _Probes:
    """Points on some parts, which like their vertices are linear in the parts' codes."""

    forms: list[Floats]  # for each part, [3 N, rank]
    means: Floats  # [M, 3]
    normals: Floats  # [M, 3], of the parts' mean shapes
    bounds: Ints  # where each part's points begin


@lru_cache(maxsize=4096)
def _part_probes(model: Model, name: str, spacing: float, half: bool) -> tuple[Floats, Floats]:
    mesh, form = model.parts[name].meshes[1], model.linear_form(model.parts[name])
    if len(triangles := mesh.places[triangulate(mesh.quads)]):
        _, chosen, weights, normals = scatter(form[..., -1], triangles, spacing)
        form = np.einsum("nc,ncik->nik", weights.astype(np.float32), form[triangles[chosen]])
    else:
        points = form[..., -1]
        chosen = thinned_to(points, spacing)
        form, normals = form[chosen], unsigned_normals(points, cell_size(points, 0.01))[chosen]
    x = form[:, 0, -1]
    kept = x >= (min(0, x.max()) if half else -np.inf)
    return form[kept], normals[kept].astype(np.float32)


@lru_cache(maxsize=256)
def _probes(model: Model, parts: tuple[str, ...], spacing: float, half: bool) -> _Probes:
    forms, normals = zip(*(_part_probes(model, name, spacing, half) for name in parts), strict=True)
    return _Probes(
        [form.reshape(-1, form.shape[-1])[:, :-1] for form in forms],
        np.concatenate([form[..., -1] for form in forms]),
        np.concatenate(normals),
        starts([len(form) for form in forms]),
    )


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


class Surface:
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
        self.trust = CUT_TRUST if scan.opening else 1.0
        self.weight = self.trust * MEASUREMENTS / len(self.targets)
        self.importance = self._importance(self._heights(self.targets, scan.opening))

    def _heights(self, points: Floats, opening: Plane | None) -> Floats:
        return opening.height(points) if opening else np.full(len(points), -1e3)

    def _importance(self, heights: Floats) -> Floats:
        return np.asarray(1 + AT_THE_CUT * np.exp(-((heights / self.spacing) ** 2)))

    def _probes(self, parts: tuple[str, ...]) -> _Probes:
        return _probes(self.model, parts, self.spacing, self.mirror is not None)

    def _apply(self, estimate: Estimate, parts: tuple[str, ...], per_slot: Floats) -> Floats:
        """Map [S, R, ...] through the parts' probes, to [M, 3, ...]."""
        numbers = self.model.description.styles[estimate.arrangements[0].style].slot_numbers
        forms = zip(parts, self._probes(parts).forms, strict=True)
        rows = [form @ per_slot[numbers[name], : form.shape[1]] for name, form in forms]
        return np.concatenate(rows).reshape(-1, 3, *per_slot.shape[2:])

    def points(self, estimate: Estimate, row: int, parts: tuple[str, ...]) -> Floats:
        """Before any warp."""
        return self._apply(estimate, parts, estimate.decoded.codes[row]) + self._probes(parts).means

    def _match(self, estimate: Estimate, row: int, parts: tuple[str, ...]) -> _Match:
        pose, opening = estimate.pose[row], self.scan.opening
        points, normals = self.points(estimate, row, parts), self._probes(parts).normals
        waist = warp.typical(self.model, estimate.arrangements[0].style)[0]
        by_warp = warp.terms(points, normals, waist)[..., : len(pose) - RIGID]
        points = points + by_warp @ pose[RIGID:].astype(np.float32)
        heights = self._heights(points, opening and plane_to_model(opening, pose))
        # What lies past the opening must not explain the mesh, or it would be drawn towards it.
        chosen = np.flatnonzero(heights <= max(heights.min(), 0.25 * self.spacing))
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

    def _misfit(self, gaps: Floats, normals: Floats) -> Floats:
        """Squared, in units of the distance at which a match is half believed."""
        through = np.einsum("...i,...i->...", gaps, normals)
        # Points on one surface are this far apart by chance.
        along = np.maximum(np.einsum("...i,...i->...", gaps, gaps) - (APART * self.spacing) ** 2, 0)
        return np.asarray((through**2 + SLIDING * along) / (SHARP * self.spacing) ** 2)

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
        curvatures, gradients, parts = [], [], estimate.arrangements[0].parts
        jacobians = [self._apply(estimate, parts, j) for j in estimate.decoded.jacobian]
        for row, pose in enumerate(estimate.pose):
            match = self._match(estimate, row, parts)
            count = len(match.points)
            ours = np.concatenate([least(*match.factors, self.scan.device), np.arange(count)])
            theirs = np.concatenate([np.arange(len(match.targets)), match.partners])
            gaps = match.targets[theirs] - match.points[ours]
            # The weights that make least squares minimise the Geman-McClure loss of `costs`.
            scale = SHARP * self.spacing * (1 + self._misfit(gaps, match.normals[ours]))
            weights = np.concatenate([self.importance, match.seen]) * 2 * self.weight / scale**2
            pull, total = sum_by(ours, gaps * weights[:, None], count), np.bincount(ours, weights)

            jacobian = self._jacobian(match, jacobians[row % len(jacobians)], pose)
            through = (match.normals[:, None] @ jacobian)[:, 0]
            rows = np.concatenate([np.float32(SLIDING**0.5) * jacobian, through[:, None]], axis=1)
            rows = (rows * np.sqrt(total, dtype=np.float32)[:, None, None]).reshape(4 * count, -1)
            curvatures.append(rows.T @ rows)
            pull = SLIDING * pull + match.normals * (pull * match.normals).sum(1, keepdims=True)
            gradient = pull.ravel().astype(np.float32) @ jacobian.reshape(3 * count, -1)
            gradient[estimate.latents.shape[1] + RIGID :] -= pose[RIGID:]  # the warp's own prior
            gradients.append(gradient)
        return np.array(curvatures), np.array(gradients)

    def costs(self, estimate: Estimate, row: int) -> Callable[[Arrangement], float]:
        """Minus the log posterior of one candidate's unknowns, in any of its style's
        arrangements."""
        style = self.model.description.styles[estimate.arrangements[row].style]
        match, every = self._match(estimate, row, style.slots), self._probes(style.slots).bounds
        bounds = match.chosen.searchsorted(every)

        def loss(ours: Ints, theirs: Ints) -> Floats:
            misfit = self._misfit(match.targets[theirs] - match.points[ours], match.normals[ours])
            facing = np.einsum("...i,...i->...", match.normals[ours], match.target_normals[theirs])
            misfit += 0.15 * (1 - facing**2)
            return misfit / (1 + misfit)

        (targets, points), device = match.factors, self.scan.device
        closest = [a + least(targets, points[a:b], device) for a, b in pairwise(bounds) if a < b]
        unexplained = np.ones((len(style.slots), len(match.targets)), np.float32)
        unexplained[np.diff(bounds) > 0] = loss(np.array(closest), np.arange(len(match.targets)))
        unseen = loss(np.arange(len(match.points)), match.partners) * match.seen
        unseen = np.diff(np.append(0, np.cumsum(unseen))[bounds])
        short = np.maximum(1 - np.maximum.reduceat(match.heights, every[:-1]) / LEAST_CUT, 0)
        short *= 0.3 * self.trust * MEASUREMENTS * self.scan.is_surely_open
        unknowns = np.append(estimate.latents[row], estimate.pose[row, RIGID:])
        prior = unknowns @ unknowns / 2 - np.log(style.share)

        def cost(arrangement: Arrangement) -> float:
            slots = style.slots_of(arrangement)
            misfit = unexplained[slots].min(0) @ self.importance + unseen[slots].sum()
            rarity = -RARITY * np.log(arrangement.probability)
            return float(self.weight * misfit + short[slots].min() + rarity + prior)

        return cost
