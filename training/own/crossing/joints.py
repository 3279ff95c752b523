"""How each type of part follows each type that it may be built on.

A part's code u starts from its proportions u0, and takes the least change that brings its anchors
to their targets: u = u0 + K (t - A u0), axis by axis. Each target is a point of the host's surface,
which is linear in the host's code. So a joint holds for any latents.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapewright.arrays import Floats, length, starts

from ..surfaces import TOUCHING, Surfaces, diagonal
from .types import POWERS, PartType, allowed_fields

# Deviations of a code's change: by a field's degree, in the part's half sides; of an island's
# shift, and of the anchors from their targets, in the shape's diagonals.
FREEDOM, SHIFT = np.array([30, 0.2, 0.08, 0.04]), 0.03
FIRST, OTHERS, SLIDING = 2e-5, 0.002, (0.012, 0.005)
LEANING, LOPSIDED = 0.5, 0.25  # factors for a shear, and for a field that spoils a symmetry


@dataclass(frozen=True)
class Pairings:
    """Of one type with each type of one host label. H is their number."""

    targets: Floats  # [H, 3, rows, host's F + 1] t, from the host's code followed by 1
    strains: Floats  # [H] how unlikely the deformation is that the joint needs, and what it leaves
    slides: Floats  # [H] how far the anchors are from where they belong, in diagonals
    gaps: Floats  # [H] the furthest that an island is left from its host, in `TOUCHING`s


def carried(points: Floats, box: Floats, others: Floats) -> Floats:
    """[H, N, 3] to the same places in the `others` [H, 2, 3], or as far outside them."""
    inside = points.clip(*box)
    shares = (inside - box[0]) / (box[1] - box[0] + 1e-12)
    return others[:, :1] + shares * (others[:, 1:] - others[:, :1]) + points - inside


@dataclass(frozen=True)
class Joint:
    part: PartType

    @cached_property
    def variances(self) -> Floats:
        """[3, F]."""
        part, powers = self.part, POWERS[fields := allowed_fields(self.part.is_mirrored)]
        degrees, is_own = powers.sum(2), powers[np.arange(3), :, np.arange(3)] > 0
        whole = FREEDOM[degrees] * part.halves[:, None] * np.where(is_own, 1, LEANING)
        is_lopsided = part.symmetries.diagonal().reshape(8, 3).T < 0.1
        whole *= np.where(np.take_along_axis(is_lopsided, fields, 1), LOPSIDED, 1)
        whole[degrees == 0] = part.exemplar.size
        islands = np.full((3, part.fields.shape[2] - whole.shape[1]), SHIFT * part.exemplar.size)
        return np.hstack([whole, islands]) ** 2

    @cached_property
    def rows(self) -> Floats:
        """[3, anchors + feet, F] what is held: the anchors; the first foot's height, if the part
        stands beside another; and the other feet's heights above that."""
        part = self.part
        feet = part.fields[part.feet] * np.array([0, 0, 1])[:, None]
        feet[1:] -= feet[:1]
        feet[:1] *= bool(part.stands_beside)
        return np.concatenate([part.anchors.fields, feet]).swapaxes(0, 1)

    def _gain(self, noise: Floats) -> Floats:
        """K [3, F, rows], for anchors with those deviations."""
        feet = np.full(len(self.part.feet), 10 * FIRST)
        variances = (np.append(noise, feet) * self.part.exemplar.size) ** 2
        spread = self.rows * self.variances[:, None]
        return np.linalg.solve(spread @ self.rows.mT + np.diag(variances), spread).mT

    @cached_property
    def noise(self) -> Floats:
        return np.where(self.part.anchors.is_first, FIRST, OTHERS)

    @cached_property
    def gain(self) -> Floats:
        return self._gain(self.noise)

    def strain(self, codes: Floats, targets: Floats) -> Floats:
        """Of `codes` [..., 3, F] that were solved for those `targets` [..., 3, rows]."""
        left = ((self.rows @ codes[..., None])[..., 0] - targets) / self.part.exemplar.size
        misfit = (left**2).sum((-2, -1)) / max(left.shape[-1], 1) / (2 * OTHERS) ** 2
        return np.asarray((codes**2 / self.variances).sum((-2, -1)) + misfit)

    @cached_property
    def kept(self) -> Floats:
        """[3, F, F] what the joints leave of u0, as a row vector."""
        return (np.eye(self.gain.shape[1]) - self.gain @ self.rows).mT

    def pairings(self, hosts: Hosts) -> Pairings:
        """The anchors start where they belong, as seen from the part that all is built on. They
        slide over each host's surface to where the part is least strained."""
        part, anchors, size = self.part, self.part.anchors, self.part.exemplar.size
        own, count = np.array([k == hosts.label for k in anchors.hosts], bool), len(hosts.types)
        targets = np.zeros((count, 3, self.rows.shape[1], hosts.fields.shape[2] + 1))
        slides, gaps, held = np.zeros(count), np.zeros(count), np.flatnonzero(own)
        if part.stands_beside == hosts.label:
            soles = hosts.firsts[:-1] + [each.lowest[0] for each in hosts.types]
            heights = hosts.positions[soles, 2] - part.positions[part.feet[0], 2]
            targets[:, 2, len(own)] = np.column_stack([hosts.fields[soles, 2], heights])
        if own.any():
            rest, owners = anchors.points[own], np.arange(count).repeat(len(held))
            first = placed = carried(rest, part.root_box, hosts.root_boxes)
            for slack in (*SLIDING, 0):
                points, faces = hosts.surfaces.closest(placed.reshape(-1, 3), owners)
                points = points.reshape(placed.shape)
                targets[:, :, held, -1] = (points - rest).mT
                gain = self._gain(np.where(own, slack or self.noise, 1e3))
                placed = rest + (self.rows[:, held] @ gain @ targets[..., -1:])[..., 0].mT
            fields = hosts.surfaces.blend(hosts.fields, points.reshape(-1, 3), faces)
            targets[:, :, held, :-1] = fields.reshape(count, len(rest), 3, -1).swapaxes(1, 2)
            slides = length(points - first).mean(1) / size
            gaps = (length(placed - points) * (self.noise == FIRST)[own]).max(1) / size / TOUCHING
        codes = (self._gain(np.where(own, self.noise, 1e3)) @ targets[..., -1:])[..., 0]
        # Other hosts' anchors count as met.
        wanted = (self.rows @ codes[..., None])[..., 0]
        wanted[..., held] = targets[..., held, -1]
        return Pairings(targets, self.strain(codes, wanted), slides, gaps)


class Hosts:
    """All the types of one label, in one search tree."""

    def __init__(self, types: Sequence[PartType]) -> None:
        self.types, self.label = types, types[0].label
        self.firsts = starts([len(each.positions) for each in types])
        self.positions = np.concatenate([each.positions for each in types])
        most = max(each.fields.shape[2] for each in types)
        self.fields = np.concatenate(
            [np.pad(t.fields, ((0, 0), (0, 0), (0, most - t.fields.shape[2]))) for t in types]
        )
        self.root_boxes = np.array([each.root_box for each in types])

    @cached_property
    def surfaces(self) -> Surfaces:
        types = self.types
        triangles = [
            each.triangles + first for each, first in zip(types, self.firsts, strict=False)
        ]
        owners = np.arange(len(types)).repeat([*map(len, triangles)])
        spacing = float(np.median([diagonal(each.positions) for each in types])) / 50
        return Surfaces(self.positions, np.concatenate(triangles), owners, spacing, len(types))
