"""How samples compare with real shapes: coverage, 1-NNA, and the distance to the nearest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial import KDTree

from shapewright.arrays import Floats, box_of
from shapewright.shapes.shape import Shape

from .labelled import Digest, LabelledPart

DENSE, ASKED = 4096, 192  # points that stand for a surface, and those of them that are compared


class Cloud:
    """A shape's surface, centred and scaled to a longest side of 1."""

    def __init__(self, points: Floats, normals: Floats, weights: Floats) -> None:
        """`weights` are the points' shares of the surface."""
        box = box_of(points)
        self.points, self.normals = (points - box.mean(0)) / np.ptp(box, axis=0).max(), normals
        self.tree = KDTree(self.points, balanced_tree=False)
        shares = (np.arange(ASKED) + 0.5) / ASKED * weights.sum()
        self.asked = self.points[weights.cumsum().searchsorted(shares)]
        self.spacing = float(self.tree.query(self.asked, [4])[0].mean())

    @staticmethod
    def of_digests(shape: Mapping[str, Digest]) -> Cloud:
        each = (
            (p.points, p.normals, np.full(len(p.points), p.share / len(p.points)))
            for p in shape.values()
        )
        return Cloud(*map(np.concatenate, zip(*each, strict=True)))

    @staticmethod
    def of_shape(shape: Shape) -> Cloud:
        surface = LabelledPart(shape.positions, shape.quads, np.empty((0, 4, 2)), in_order=False)
        points, normals = surface.samples(DENSE)
        return Cloud(points, normals, np.ones(len(points)))

    def gaps(self, points: Floats) -> Floats:
        """From its surface. Along that, a gap of less than its points' spacing is only chance: with
        plain distances, even a copy would seem new."""
        distances, nearest = self.tree.query(points, eps=0.1)
        through = ((points - self.points[nearest]) * self.normals[nearest]).sum(-1)
        return np.maximum(np.abs(through), distances - self.spacing)


def chamfer(ours: Sequence[Cloud], theirs: Sequence[Cloud]) -> Floats:
    """[N, M] the mean distance between two surfaces, both ways."""

    def one_way(sources: Sequence[Cloud], targets: Sequence[Cloud]) -> Floats:
        asked = np.array([each.asked for each in sources])
        return np.array([each.gaps(asked).mean(1) for each in targets])

    return (one_way(theirs, ours) + one_way(ours, theirs).T) / 2


def realism(samples: Sequence[Cloud], real: Sequence[Cloud]) -> tuple[float, float]:
    """Coverage and 1-NNA in percent. Both need as many samples as real shapes, so they are averaged
    over the groups of that many."""
    count, scores = min(len(samples), len(real)), []
    is_real = np.arange(2 * count) >= count
    for first in range(0, len(samples) - count + 1, count):
        both = [*samples[first : first + count], *real[:count]]
        distances = chamfer(both, both)
        np.fill_diagonal(distances, np.inf)
        covered = len(set(distances[:count, count:].argmin(1).tolist())) / count
        scores.append([covered, (is_real[distances.argmin(1)] == is_real).mean()])
    coverage, accuracy = 100 * np.mean(scores, axis=0)
    return float(coverage), float(accuracy)


def novelty(shapes: Sequence[Cloud], training: Sequence[Cloud]) -> float:
    """The median distance to the nearest training shape, in percent of the longest side."""
    return 100 * float(np.median(chamfer(shapes, training).min(1)))
