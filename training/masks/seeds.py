"""Part seeds: found without labels, taken from labels, and grown into labels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from scipy.cluster.vq import kmeans
from torch import Tensor
from torch.nn.functional import conv2d, pad

from shapewright.arrays import Flags, Floats, Ints
from shapewright.pictures.evidence import squared_reach

ROUNDS = 8
SIGMA = 0.1  # of p(s | m), as a share of the mask's side
WINDOW = 0.2  # a template's reach, as a share of the mask's side
SPRING = 6.0  # the cost of straying by a whole side, against a window that differs everywhere
OUTSIDE = 8.0  # the length of a step over the background, against one over the object


def _features(masks: Flags, reach: int) -> Tensor:
    blurred = ndimage.gaussian_filter(masks.astype(np.float32), (0, 0.8, 0.8), mode="constant")
    return pad(torch.from_numpy(blurred)[:, None], (reach,) * 4)


@dataclass(frozen=True)
class Detector:
    """A deformable part model: each part is a template, on a spring from its usual place."""

    templates: Tensor  # [P, 1, side, side]
    anchors: Floats  # [P, 2]

    def seeds(self, masks: Flags) -> Floats:
        """[B, P, 2] each part's best place on each object."""
        side = self.templates.shape[-1]
        features, ones = _features(masks, side // 2), torch.ones(1, 1, side, side)
        residual = conv2d(features**2, ones) - 2 * conv2d(features, self.templates)
        strain = squared_reach(self.anchors[None], masks.shape[1:]) / masks[0].size
        costs = residual.numpy() / side**2 + SPRING * strain + ~masks[:, None]
        row, column = np.divmod(costs.reshape(*costs.shape[:2], -1).argmin(2), masks.shape[2])
        return np.stack([column, row], axis=-1) + 0.5

    @staticmethod
    def learn(masks: Flags, parts: int) -> Detector:
        """Anchors start spread over the objects. Then finding the parts alternates with averaging
        what was found, so that each template sharpens into something that all masks have."""
        masks, reach = masks[:2000], round(WINDOW * masks[0].size ** 0.5)
        pixels = np.argwhere(masks)[:, :0:-1] + 0.5
        anchors = kmeans(pixels[:: len(pixels) // 5000 + 1], parts, rng=0)[0]
        anchors = anchors[np.lexsort(anchors.T)]
        windows = _features(masks, reach).unfold(2, 2 * reach + 1, 1).unfold(3, 2 * reach + 1, 1)
        seeds = np.repeat(anchors[None], len(masks), axis=0)
        for _ in range(ROUNDS):
            column, row = torch.from_numpy(seeds).long().unbind(-1)
            found = windows[torch.arange(len(masks))[:, None], :, row, column]
            detector = Detector(found.mean(0), anchors)
            seeds = detector.seeds(masks)
        return detector


def sigma_for(masks: Flags | Ints) -> float:
    return float(SIGMA * masks[0].size ** 0.5)


def centres(labels: Ints, parts: int) -> Floats:
    """[B, P, 2] the middle of each part, or NaN where it is absent."""
    own = labels[:, None] == np.arange(1, 1 + parts)[:, None, None]
    sums = [own.sum(axis) @ (np.arange(own.shape[5 - axis]) + 0.5) for axis in (2, 3)]
    areas = own.sum((2, 3))
    sizes = np.where(areas, areas, np.nan)[..., None]
    middles: Floats = np.stack(sums, axis=-1) / sizes
    return middles


def spreads(labels: Ints, seeds: Floats) -> Floats:
    """[P] the mean squared distance of each part's pixels from its seed."""
    own = labels[:, None] == np.arange(1, 1 + seeds.shape[1])[:, None, None]
    reach = np.nan_to_num(squared_reach(seeds, labels.shape[1:]))
    return np.asarray((reach * own).sum((0, 2, 3)) / np.maximum(own.sum((0, 2, 3)), 1))


def _reach(masks: Flags, seeds: Floats) -> Floats:
    return np.nan_to_num(squared_reach(seeds, masks.shape[1:]), nan=1e9)


def straight_labels(masks: Flags, seeds: Floats) -> Ints:
    """Euc1: each pixel of the object takes the nearest seed."""
    return np.asarray((1 + _reach(masks, seeds).argmin(1)) * masks)


def path_labels(masks: Flags, seeds: Floats) -> Ints:
    """Euc2: the same, by the length of the shortest path, which shuns the background."""
    rows, columns = masks.shape[1:]
    step = np.where(masks, 1, OUTSIDE).astype(np.float32)[:, None]
    distance = np.where(_reach(masks, seeds) <= 0.5, 0, 1e9).astype(np.float32)
    while True:
        before = np.pad(distance, ((0, 0), (0, 0), (1, 1), (1, 1)), mode="edge")
        for y, x in np.ndindex(3, 3):
            onwards = float(np.hypot(y - 1, x - 1)) * step
            distance = np.minimum(distance, before[..., y : y + rows, x : x + columns] + onwards)
        if (distance == before[..., 1:-1, 1:-1]).all():
            return np.asarray((1 + distance.argmin(1)) * masks)
