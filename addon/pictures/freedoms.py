"""How a fitted shape may depart from the model, to follow a picture more closely.

Space is warped by Gaussians in mirrored pairs, so that joints stay closed and the side that is
hidden follows the one that shows. Thin parts also swell or shrink. A picture leaves one direction
unseen, so the prior keeps bars straight, the seat level, and the form of what is turned on an axis.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints, box_of, length
from ..geometry.clouds import cell_keys, thinned
from ..geometry.faces import area_normals
from ..geometry.interpolation import gaussians
from ..geometry.planes import MIDDLE
from ..inference.warp import waist
from ..shapes.layout import Layout

# Lengths are shares of the diagonal of the shape's box.
BUMPS = ((0.3, 0.03), (0.12, 0.006))  # the width and the deviation of each size of Gaussian
ON_THE_FLOOR = 0.08  # below this a point moves less and less up or down
STRAIGHT = 0.001  # how far a thin bar may bend
PLIANT = 0.06  # and how much further any member may, as a share of its width
LEVEL, BAND = 0.002, 0.03  # how far it may tilt at its waist, and within what height of that
STOUT = 0.03  # a part that is much thicker than this is left to the warp
GIRTH = 0.2  # the deviation of a part's swelling, as a share of its thickness
THINNEST, THICKEST = -1.2, 3.0  # its limits, in deviations
PROBES = 40  # vertices that stand for a member


def _probes(vertices: Ints) -> Ints:
    return vertices[np.linspace(0, len(vertices) - 1, PROBES).astype(int)]


class Freedoms:
    """The weights are those of the Gaussians along x, y and z, and then each part's swelling."""

    def __init__(self, layout: Layout, positions: Floats) -> None:
        self.layout, self.positions = layout, positions.astype(np.float32)
        self.size = size = float(length(np.ptp(box_of(positions), axis=0)))
        half = self.positions[positions[:, 0] >= np.median(positions[:, 0])]
        own, mirrored = list[Floats](), list[Floats]()
        for width, deviation in BUMPS:
            centres = half[thinned(cell_keys(half - half.min(0), width * size))]
            for each, side in ((own, centres), (mirrored, MIDDLE.mirror(centres).astype("f4"))):
                each.append(deviation * size * gaussians(self.positions, side, width * size))
        one, other = np.hstack(own), np.hstack(mirrored)
        free = (self.positions[:, 2:] / (ON_THE_FLOOR * size)).clip(0, 1)
        self.bumps = one - other, one + other, (one + other) * free  # [V, Gaussians] for each axis
        normals = layout.polygons(self.positions).vertex_normals().astype(np.float32)
        normals[:, 2:] *= free
        self.swellings = normals * self._girths()[layout.vertex_parts, None]
        self.warping = 3 * one.shape[1]

    def _girths(self) -> Floats:
        layout, positions = self.layout, self.positions
        normals, count = area_normals(positions, layout.quads), len(layout.parts)
        parts = layout.per_face(np.arange(count))
        volumes = np.bincount(parts, (positions[layout.quads].mean(1) * normals).sum(1) / 3, count)
        thickness = 2 * volumes.clip(0) / np.bincount(parts, length(normals), count).clip(1e-12)
        return (GIRTH * thickness * np.exp(-((thickness / (STOUT * self.size)) ** 2))).astype("f4")

    def _bending(self, vertices: Ints, is_turned: bool) -> Floats:
        """[3, probes, Gaussians] how far a member departs from an affine map, in deviations."""
        vertices = _probes(vertices)
        centred = (points := self.positions[vertices]) - points.mean(0)
        ways, extents, _ = np.linalg.svd(centred, full_matrices=False)
        deviation = STRAIGHT * self.size + PLIANT * extents[1] / PROBES**0.5 * (not is_turned)
        moves = np.array([each[vertices] for each in self.bumps])
        moves -= moves.mean(1, keepdims=True)
        if not is_turned:
            moves -= ways @ (ways.T @ moves)
        return np.asarray(moves / (deviation * PROBES**0.5))

    def _tilting(self) -> Floats:
        """[probes, Gaussians] how unevenly the shape rises at its waist, in deviations."""
        gaps = np.abs(self.positions[:, 2] - waist(self.positions, self.layout.quads))
        rises = self.bumps[2][_probes(np.flatnonzero(gaps <= gaps.min() + BAND * self.size))]
        return np.asarray((rises - rises.mean(0)) / (LEVEL * self.size * PROBES**0.5))

    def precision(self) -> Floats:
        """Of the weights' prior."""
        layout, count = self.layout, self.warping // 3
        is_turned = layout.per_vertex([len(part.copies) > 2 for part in layout.parts]) > 0
        members = np.where(is_turned, -1 - layout.vertex_parts, layout.members)
        each = (self._bending(np.flatnonzero(members == m), m < 0) for m in np.unique(members))
        precision = np.eye(self.warping + len(layout.parts))
        across, along, up = np.concatenate([*each], axis=1)
        for axis, rows in enumerate((across, along, np.vstack([up, self._tilting()]))):
            own = slice(axis * count, (axis + 1) * count)
            precision[own, own] += rows.T @ rows
        return precision

    def jacobian(self, ends: Ints, directions: Floats) -> Floats:
        """[N, weights] how far the points between those vertices [N, 2] move along directions."""
        by_parts = np.zeros((len(ends), len(self.layout.parts)))
        swollen = (self.swellings[ends].mean(1) * directions).sum(1)
        by_parts[np.arange(len(ends)), self.layout.vertex_parts[ends[:, 0]]] = swollen
        by_bumps = (own[ends].mean(1) * directions[:, [i]] for i, own in enumerate(self.bumps))
        return np.hstack([*by_bumps, by_parts], dtype=np.float32)

    def limited(self, weights: Floats, thinning: float = 1.0) -> Floats:
        """With that share of the thinning that is allowed."""
        girths = weights[self.warping :].clip(thinning * THINNEST, THICKEST)
        return np.concatenate([weights[: self.warping], girths])

    def moved(self, weights: Floats) -> Floats:
        """The vertices."""
        by_axis, girths = np.split(weights.astype(np.float32), [self.warping])
        moves = [bumps @ own for bumps, own in zip(self.bumps, by_axis.reshape(3, -1), strict=True)]
        swollen = girths[self.layout.vertex_parts, None] * self.swellings
        return np.asarray(self.positions + np.column_stack(moves) + swollen)
