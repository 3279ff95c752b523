"""A picture's object, framed, as a fit sees it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Ints, unit
from .frames import Frame, bounds
from .regions import Rules

SIDE = 112  # pixels; all of a fit's lengths are in these
FINER = 2  # the outline is traced at this many times that
SPARSER = 2  # how much further apart points are round a region than round the whole
SHOWN = 0.25  # a pixel with less weight has been filled in
WAYS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)], np.float32)


@dataclass(frozen=True)
class Edge:
    """Points along an outline."""

    points: Floats  # [N, 2]
    normals: Floats  # [N, 2] outwards
    weights: Floats  # [N]
    parts: Floats  # [N, P] the probabilities of the labels just inside
    layers: Ints  # [N] 0 on the whole object's, or else a region's number

    def take(self, rows: Ints) -> Edge:
        return Edge(*(each[rows] for each in vars(self).values()))


def at(image: Floats | Flags, points: Floats) -> Floats:
    """The pixels of framed images [..., SIDE, SIDE] under those points."""
    column, row = points.astype(np.int32).clip(0, SIDE - 1).T
    return np.asarray(image[..., row, column])


@dataclass(frozen=True, eq=False)
class Target:
    cover: Floats  # [H, W] how likely the object is at each pixel of the picture
    weights: Floats  # [H, W] from 1 where the picture shows that, to 0 where nothing is known
    parts: Floats  # [P, H, W] the labels' probabilities; P may be 0
    allowed: Mapping[str, Floats] = field(default_factory=dict)  # the labels [P] of a shape's parts
    expected: Mapping[str, float] = field(default_factory=dict)  # toggle groups, from -1 to 1
    regions: Mapping[int, Floats] = field(default_factory=dict)  # each as if it were alone [H, W]
    rules: Rules = field(default_factory=dict)  # that give a shape's faces their regions

    @cached_property
    def box(self) -> Floats:
        return bounds(self.cover > 0.5)

    @cached_property
    def is_shown(self) -> Flags:
        """And not filled in."""
        return np.asarray(self.weights > SHOWN)

    @cached_property
    def frame(self) -> Frame:
        return Frame.round(self.box)

    @cached_property
    def framed(self) -> tuple[Floats, Floats]:
        """The cover and the weights, in the frame."""
        return self.frame.cut(self.cover, SIDE), 1 - self.frame.cut(1 - self.weights, SIDE)

    def _traced(self, layer: int, cover: Floats) -> Edge:
        """A point wherever the cover passes a half between two neighbouring pixels."""
        cover = self.frame.cut(cover, FINER * SIDE)
        gradients = np.array(np.gradient(cover))[::-1]
        for axis in (1, 2):
            gradients = 2 * gradients + np.roll(gradients, 1, axis) + np.roll(gradients, -1, axis)
        points, normals = [], []
        for step in np.eye(2, dtype=int):
            beside = np.roll(cover, (-step[::-1]).tolist(), (0, 1))
            row, column = np.nonzero((cover > 0.5) != (beside > 0.5))
            rise = (beside - cover)[row, column]
            share = (0.5 - cover[row, column]) / rise
            points.append(np.column_stack([column, row]) + 0.5 + share[:, None] * step)
            # Across a line one pixel wide the gradients cancel, and the step alone says which way.
            normals.append(gradients[:, row, column].T + 4 * rise[:, None] * step)
        crossings = (np.concatenate(points) / FINER).astype(np.float32)
        outwards = -unit(np.concatenate(normals)).astype(np.float32)
        parts = np.array([self.frame.cut(part, SIDE) for part in self.parts]).reshape(
            -1, SIDE, SIDE
        )
        inside = at(parts, crossings - 0.4 * outwards).T.astype(np.float32) + np.float32(1e-4)
        weights = np.minimum(*(at(self.framed[1], crossings + way * outwards) for way in (-1, 1)))
        labels, layers = inside / inside.sum(1, keepdims=True), np.full(len(crossings), layer)
        return Edge(crossings, outwards, weights, labels, layers)

    @cached_property
    def _outline(self) -> Edge:
        edges = (self._traced(*each) for each in {0: self.cover, **self.regions}.items())
        return Edge(
            *map(np.concatenate, zip(*(vars(edge).values() for edge in edges), strict=True))
        )

    @cached_property
    def extent(self) -> tuple[Floats, Floats]:
        """How far the object reaches in each of the four WAYS, and the least weight out there."""
        reaches = (self._outline.points[self._outline.layers == 0] @ WAYS.T).max(0)
        middles = np.indices((SIDE, SIDE))[::-1] + 0.5
        past = np.tensordot(WAYS, middles, 1) > reaches[:, None, None] - 2
        return reaches, np.where(past, self.framed[1], 1).min((1, 2))

    def edge(self, spacing: float) -> Edge:
        """About one point in each cell of that size, for each way that the outline there faces."""
        whole = self._outline
        spacings = spacing * np.where(whole.layers, SPARSER, 1)[:, None]
        cells = (whole.points // spacings).astype(int) @ [2, 2 * SIDE] + 2 * SIDE**2 * whole.layers
        return whole.take(np.unique(cells + (whole.normals @ [0.8, 0.6] > 0), return_index=True)[1])
