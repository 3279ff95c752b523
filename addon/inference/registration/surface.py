"""An external mesh's surface as an observation: iterated closest points, both ways."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints
from ...geometry.clouds import (
    barycentric,
    cell_size,
    scatter,
    thinned_to,
    unsigned_normals,
)
from ...geometry.faces import triangulate
from ...geometry.nearest import factors, least
from ...geometry.planes import MIDDLE
from ...model.bases import LinearPoints
from ...model.model import Model
from ...model.template import DETAILS
from ...runtime.keeping import kept
from .. import icp, warp
from ..solver import Estimate
from .damage import Damage
from .pose import RIGID, from_model, to_model, turn
from .scan import Cloud

MEASUREMENTS = 1200  # how many independent ones a whole surface counts as, against the prior
DAMAGED = 0.16  # their share where some is gone: a closer fit guesses that worse
FACING = 0.4  # in spacings: what it costs to match surfaces that face different ways
SLIDING = 0.12  # the weight of a residual along the surface, against one through it
UNSEEN = 0.55  # the cost of model surface that the mesh lacks, against the reverse
AT_THE_CUT = 3.0  # extra weight there, since every member that the cut crosses must go on
APART = 0.5  # in spacings: how far apart points on one surface are by chance
SCALE = 0.8  # in spacings: that of the robust loss
BOX = 10.0  # how much surer a side of the box is taken to be, as the surface's residuals are too
_ENDS, _AXES = np.array([0, 1, 1]), np.array([1, 1, 2])  # of the box's front, rear and top


@dataclass(frozen=True)
class _Probes:
    """Points spread over some parts."""

    points: LinearPoints
    normals: Floats  # [M, 3], of the parts' mean shapes


@kept(4096)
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


@kept(256)
def _probes(
    model: Model, style: str, parts: tuple[str, ...], spacing: float, half: bool
) -> _Probes:
    forms, normals = zip(*(_part_probes(model, name, spacing, half) for name in parts), strict=True)
    slots = model.slots(style)
    points = LinearPoints(forms, [slots[name] for name in parts])
    return _Probes(points, np.concatenate(normals))


def with_facing(points: Floats, normals: Floats, reach: float) -> Floats:
    """[N, 9] points that are `reach` further apart if their normals are square to each other. The
    normals' signs make no difference."""
    products = (normals * normals / 2**0.5, normals * np.roll(normals, 1, axis=1))
    return np.hstack([points, *(reach * each for each in products)], dtype=np.float32)


@dataclass(frozen=True)
class _Match:
    points: Floats  # [M, 3] the model's
    normals: Floats
    by_warp: Floats  # [M, 3, terms]
    pairs: icp.Pairs
    extremes: Ints  # the points that are furthest towards each side of the box that is observed
    overshoots: Floats  # of those, in deviations


class SurfaceObservation:
    """Compares a candidate with a scan, as clouds of the same spacing.

    Given the whole shape's `box`, with its deviations, the scan is in the model's frame. Both its
    sides are then folded on to one, and the candidate moves only forwards and back.
    """

    def __init__(
        self, model: Model, damage: Damage, spacing: float, box: tuple[Floats, Floats] | None = None
    ) -> None:
        self.model, self.damage, self.spacing, self.box = model, damage, spacing, box
        cloud = damage.scan.cloud
        if box:
            sides = np.where(cloud.points[:, :1] < 0, [-1, 1, 1], 1)
            cloud = Cloud(cloud.points * sides, cloud.normals * sides, cloud.faces)
        cloud = cloud.thinned(spacing / 1.25)
        self.targets, self.normals = cloud.points, cloud.normals
        self.weight = (1 if damage.is_none else DAMAGED) * MEASUREMENTS / len(self.targets)
        self.importance = self._importance(self.targets)

    def _importance(self, points: Floats) -> Floats:
        if not (cut := self.damage.cut):
            return np.ones(len(points))
        return np.asarray(1 + AT_THE_CUT * np.exp(-((cut.height(points) / self.spacing) ** 2)))

    def _probes(self, estimate: Estimate) -> _Probes:
        (own,) = estimate.arrangements
        return _probes(self.model, own.style, own.parts, self.spacing, self.box is not None)

    def _match(self, estimate: Estimate) -> _Match:
        pose, probes, device = estimate.pose[0], self._probes(estimate), self.damage.scan.device
        points, normals = probes.points.positions(estimate.decoded.codes[0]), probes.normals
        waist = warp.typical(self.model, estimate.arrangements[0].style)[0]
        by_warp = warp.terms(points, normals, waist)[..., : len(pose) - RIGID]
        points = points + by_warp @ pose[RIGID:].astype(np.float32)
        placed = from_model(points, pose)
        seen = self.damage.presence(placed)
        if self.box:
            seen = np.maximum(seen, self.damage.presence(MIDDLE.mirror(placed)))
        # What lies where the mesh is lost must not explain it, or it would be drawn towards it.
        chosen = np.flatnonzero(seen >= min(0.15, float(seen.max())))
        targets, facing = to_model(self.targets, pose), self.normals @ turn(pose[0])
        reach = FACING * self.spacing
        rows = factors(
            with_facing(targets, facing, reach), with_facing(points[chosen], normals[chosen], reach)
        )
        ours, theirs = icp.both_ways(least(*rows, device), least(*rows[::-1], device))
        gaps, own = targets[theirs] - points[ours := chosen[ours]], normals[ours]
        across = np.einsum("pi,pi->p", gaps, own)
        excess = np.einsum("pi,pi->p", gaps, gaps) - (APART * self.spacing) ** 2
        squared = icp.squared_residuals(across, excess, SLIDING, SCALE * self.spacing)
        squared += 0.15 * (1 - np.einsum("pi,pi->p", own, facing[theirs]) ** 2)
        unseen = UNSEEN * (seen * self._importance(placed))[chosen]
        # Four components: the gap along each axis, which counts little, and along the normal.
        pairs = icp.Pairs(
            ours,
            np.column_stack([SLIDING**0.5 * gaps, across]),
            squared,
            self.weight * np.concatenate([self.importance, unseen]),
            SCALE * self.spacing,
        )
        extremes = np.array([placed[:, 1].argmin(), *placed[:, 1:].argmax(0)])
        overshoots = (
            placed[extremes, _AXES] - self.box[0][_ENDS, _AXES] if self.box else np.zeros(3)
        )
        return _Match(points, normals, by_warp, pairs, extremes, overshoots * self._precisions)

    @cached_property
    def _precisions(self) -> Floats:
        """Of the box's front, rear and top, where the scan does not show those itself."""
        if not self.box:
            return np.zeros(3)
        is_lost = np.abs(self.box[0] - self.damage.scan.box)[_ENDS, _AXES] > self.spacing / 2
        return np.asarray(is_lost * BOX / (self.box[1][_ENDS, _AXES] + 0.005))

    def _jacobian(self, estimate: Estimate, match: _Match) -> Floats:
        """[M, 3, unknowns] of the points, as seen from the mesh. The floor stays where it is."""
        by_latents = self._probes(estimate).points.jacobian(estimate.decoded.jacobian[0])
        by_pose = np.zeros((len(match.points), 3, RIGID), np.float32)
        by_pose[:, 1, 2] = -1
        if not self.box:
            by_pose[:, 0, 1] = -1
            by_pose[:, :2, 0] = (match.points - estimate.pose[0, 1:RIGID])[:, 1::-1] * [1, -1]
        return np.concatenate([by_latents, by_pose, match.by_warp], 2)

    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        jacobian = self._jacobian(estimate, match := self._match(estimate))
        rows = [np.float32(SLIDING**0.5) * jacobian, match.normals[:, None] @ jacobian]
        hessian, gradient = match.pairs.linearise(np.concatenate(rows, 1))
        ends = jacobian[match.extremes, _AXES] * self._precisions[:, None]
        gradient = gradient - match.overshoots @ ends
        gradient[estimate.latents.shape[1] + RIGID :] -= estimate.pose[
            0, RIGID:
        ]  # the warp's prior
        return (hessian + ends.T @ ends)[None], gradient[None]

    def cost(self, estimate: Estimate) -> float:
        """Minus the log posterior of the candidate's unknowns."""
        match = self._match(estimate)
        unknowns = np.concatenate([estimate.latents[0], estimate.pose[0, RIGID:], match.overshoots])
        return match.pairs.cost() + float(unknowns @ unknowns) / 2
