"""A stranger's surface as an observation: iterated closest points, both ways."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Ints, starts, sum_by, triangulate
from ..blending import squared_distances
from ..description import Arrangement
from ..model import Model
from ..solver import Estimate
from .clouds import scatter
from .scan import Scan

MEASUREMENTS = 500  # how many independent ones a whole surface counts as, against the prior
RARITY = 5.0  # the weight of an arrangement's log probability, since misfits are far from random
LEAST_CUT = 0.12  # metres; a shape that ends nearer the cut than this has not explained it
FACING = 0.3  # in spacings: what it costs to match surfaces that face different ways
SLIDING = 0.12  # the weight of a misfit along the surface, against one through it
UNSEEN = 0.7  # the cost of model surface that the mesh lacks, against the reverse
UNSEEN_UNCUT = 0.35  # the same where no cut says which side is missing
AT_THE_CUT = 3.0  # extra weight there, since every member that the cut crosses must go on


@dataclass(frozen=True)
class _Probes:
    """Points on a part, which like its vertices are linear in its code."""

    form: Floats  # [3 N, rank + 1]
    normals: Floats  # [N, 3], of the part's mean shape


@lru_cache(maxsize=2048)
def _probes(model: Model, name: str, spacing: float) -> _Probes:
    mesh, form = model.parts[name].meshes[1], model.linear_form(model.parts[name])
    triangles = mesh.places[triangulate(mesh.quads)]
    _, chosen, weights, normals = scatter(form[..., -1], triangles, spacing)
    mixed = np.einsum("nc,ncik->nik", weights.astype(np.float32), form[triangles[chosen]])
    return _Probes(mixed.reshape(-1, form.shape[-1]), normals.astype(np.float32))


def turn(heading: float) -> Floats:
    """For row vectors."""
    cos, sin = np.cos(heading), np.sin(heading)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def to_model(points: Floats, pose: Floats) -> Floats:
    """A pose is a turn about the vertical and then a shift along x, y and z."""
    return np.asarray(points @ turn(pose[0]) + pose[1:])


def from_model(points: Floats, pose: Floats) -> Floats:
    return np.asarray((points - pose[1:]) @ turn(pose[0]).T)


@dataclass(frozen=True)
class _Match:
    points: Floats  # [M, 3] the model's
    normals: Floats
    targets: Floats  # [N, 3] the mesh's, in the model's frame
    target_normals: Floats
    squares: Floats  # [N, M]
    seen: Floats  # [M] how much each model point ought to be on the mesh


class Surface:
    """Compares candidates of one style with a scan, as clouds of the same spacing."""

    def __init__(self, model: Model, scan: Scan, spacing: float) -> None:
        self.model, self.scan, self.spacing = model, scan, spacing
        self.cloud = scan.cloud(spacing)
        self.weight = MEASUREMENTS / len(self.cloud.points)
        self.importance = np.maximum(self._importance(self.cloud.points), 1)

    def _importance(self, points: Floats) -> Floats:
        if not self.scan.opening:
            return np.ones(len(points))
        height = self.scan.opening.height(points)
        return np.asarray(
            (height <= 0) * (1 + AT_THE_CUT * np.exp(-((height / self.spacing) ** 2)))
        )

    def _apply(self, estimate: Estimate, parts: Sequence[str], per_slot: Floats) -> Floats:
        """Map [S, R, ...] through the parts' probes, to [M, 3, ...]."""
        numbers = self.model.description.styles[estimate.arrangements[0].style].slot_numbers
        forms = [_probes(self.model, name, self.spacing).form for name in parts]
        rows = [
            f[:, :-1] @ per_slot[numbers[n], : f.shape[1] - 1]
            for n, f in zip(parts, forms, strict=True)
        ]
        return np.concatenate(rows).reshape(-1, 3, *per_slot.shape[2:])

    def points(self, estimate: Estimate, row: int, parts: Sequence[str]) -> Floats:
        means = np.concatenate([_probes(self.model, n, self.spacing).form[:, -1] for n in parts])
        return self._apply(estimate, parts, estimate.decoded.codes[row]) + means.reshape(-1, 3)

    def _match(self, estimate: Estimate, row: int, parts: Sequence[str]) -> _Match:
        pose, cut = estimate.pose[row], self.scan.opening
        points = self.points(estimate, row, parts)
        normals = np.concatenate([_probes(self.model, n, self.spacing).normals for n in parts])
        targets = to_model(self.cloud.points, pose).astype(np.float32)
        facing = (self.cloud.normals @ turn(pose[0])).astype(np.float32)
        reach = np.float32(FACING * self.spacing)
        squares = squared_distances(
            np.hstack([targets, reach * facing]), np.hstack([points, reach * normals])
        )
        seen = (UNSEEN if cut else UNSEEN_UNCUT) * self._importance(from_model(points, pose))
        return _Match(points, normals, targets, facing, squares, seen)

    def _misfit(self, gaps: Floats, normals: Floats) -> Floats:
        """Squared, in units of the distance at which a match is half believed."""
        through = np.einsum("...i,...i->...", gaps, normals)
        along = np.einsum("...i,...i->...", gaps, gaps)
        return np.asarray((through**2 + SLIDING * along) / (0.55 * self.spacing) ** 2)

    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        curvatures, gradients, parts = [], [], estimate.arrangements[0].parts
        jacobians = [self._apply(estimate, parts, j) for j in estimate.decoded.jacobian]
        for row, pose in enumerate(estimate.pose):
            match = self._match(estimate, row, parts)
            count = len(match.points)
            ours = np.concatenate([match.squares.argmin(1), np.arange(count)])
            theirs = np.concatenate([np.arange(len(match.targets)), match.squares.argmin(0)])
            gaps = match.targets[theirs] - match.points[ours]
            # The weights that make least squares minimise the Geman-McClure loss of `costs`.
            weights = np.concatenate([self.importance, match.seen])
            weights *= (
                2
                * self.weight
                / (0.55 * self.spacing * (1 + self._misfit(gaps, match.normals[ours]))) ** 2
            )
            pull, total = sum_by(ours, gaps * weights[:, None], count), np.bincount(ours, weights)

            by_pose = np.zeros((count, 3, 4), np.float32)
            by_pose[:, :, 1:] = -np.eye(3)
            by_pose[:, :2, 0] = (match.points - pose[1:])[:, 1::-1] * [1, -1]
            by_pose[:, 2, 3] = 0  # the floor stays where the candidate put it
            jacobian = np.concatenate([jacobians[row % len(jacobians)], by_pose], axis=2)
            through = (match.normals[:, None] @ jacobian)[:, 0]
            rows = np.concatenate([np.float32(SLIDING**0.5) * jacobian, through[:, None]], axis=1)
            rows = (rows * np.sqrt(total, dtype=np.float32)[:, None, None]).reshape(4 * count, -1)
            curvatures.append(rows.T @ rows)
            pull = SLIDING * pull + match.normals * (pull * match.normals).sum(1, keepdims=True)
            gradients.append(pull.ravel().astype(np.float32) @ jacobian.reshape(3 * count, -1))
        return np.array(curvatures), np.array(gradients)

    def costs(self, estimate: Estimate, row: int, arrangements: Sequence[Arrangement]) -> Floats:
        """Minus the log posterior of one candidate's unknowns, in each of these arrangements."""
        parts = sorted({name for arrangement in arrangements for name in arrangement.parts})
        match = self._match(estimate, row, parts)
        bounds = starts([len(_probes(self.model, name, self.spacing).normals) for name in parts])

        def loss(ours: Ints, theirs: Ints) -> Floats:
            misfit = self._misfit(match.targets[theirs] - match.points[ours], match.normals[ours])
            facing = np.einsum("...i,...i->...", match.normals[ours], match.target_normals[theirs])
            misfit += 0.15 * (1 - facing**2)
            return misfit / (1 + misfit)

        closest = np.array([a + match.squares[:, a:b].argmin(1) for a, b in pairwise(bounds)])
        unexplained = loss(closest, np.arange(len(match.targets))[None]) * self.importance
        unseen = loss(np.arange(len(match.points)), match.squares.argmin(0)) * match.seen
        unseen = np.add.reduceat(unseen, bounds[:-1])
        slots = [[parts.index(name) for name in arrangement.parts] for arrangement in arrangements]
        misfit = np.array([unexplained[s].min(0).sum() + unseen[s].sum() for s in slots])
        if cut := self.scan.opening:
            height = cut.height(from_model(match.points, estimate.pose[row]))
            depths = np.maximum.reduceat(height, bounds[:-1])
            misfit += [
                MEASUREMENTS / self.weight * 0.3 * max(1 - depths[s].max() / LEAST_CUT, 0)
                for s in slots
            ]
        share = self.model.description.styles[arrangements[0].style].share
        prior = np.log([share * arrangement.probability for arrangement in arrangements])
        return np.asarray(
            self.weight * misfit
            + estimate.latents[row] @ estimate.latents[row] / 2
            - RARITY * prior
        )
