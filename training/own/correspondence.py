"""Dense keypoints in correspondence, for parts that share no mesh.

A label is split into types of like form. Each type's most typical example is its template, whose
keypoints are carried to every other example by a smooth deformation, coarse to fine.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor

from shapewright.arrays import Floats, Ints, length

from ..devices import best_device
from .labelled import Digest

UNLIKE = 0.5  # how far apart two groups' forms are when one template cannot serve both; at most √2
REACHES = np.geomspace(0.5, 0.06, 12)  # of the deformation at each step, in sizes of the part
FACING = 0.05  # in sizes: what it costs to match surfaces that face different ways
SLACK = 1.5  # in spacings
PAIRS = 4_000_000  # of points, compared at once


def find_types(parts: Sequence[Digest], most: int, least_examples: int) -> list[Ints]:
    """The examples of each type, commonest type first, each beginning with its most typical."""
    forms = np.array([part.form for part in parts])
    random = np.random.default_rng(0)

    def split(group: Ints) -> tuple[float, list[Ints]]:
        best: tuple[float, list[Ints]] = (0.0, [group])
        for _ in range(
            4 * (len(group) >= 2 * least_examples and np.ptp(forms[group], axis=0).any())
        ):
            centres, side = kmeans2(forms[group], 2, minit="++", seed=random)
            halves, apart = [group[side == 0], group[side == 1]], length(centres[0] - centres[1])
            if min(map(len, halves)) >= least_examples and apart > UNLIKE:
                gain = float(apart**2 * len(halves[0]) * len(halves[1]) / len(group))
                best = max(best, (gain, halves), key=lambda pair: pair[0])
        return best

    everything: Ints = np.arange(len(parts))
    groups = [(everything, *split(everything))]
    while len(groups) < most and (best := max(groups, key=lambda group: group[1]))[1] > 0:
        groups = [g for g in groups if g is not best] + [(half, *split(half)) for half in best[2]]
    ordered = sorted((group[0] for group in groups), key=len, reverse=True)
    return [rows[np.argsort(length(forms[rows] - forms[rows].mean(0)))] for rows in ordered]


def _farthest_points(points: Floats, count: int) -> Ints:
    """Farthest points first, so that any leading share of them covers the part."""
    nearest, chosen = np.full(len(points), np.inf), [int(points[:, 2].argmin())]
    while len(chosen) < min(count, len(points)):
        nearest = np.minimum(nearest, length(points - points[chosen[-1]]))
        chosen.append(int(nearest.argmax()))
    return np.array(chosen)


def _pick(values: Tensor, index: Tensor) -> Tensor:
    return values.gather(1, index[..., None].expand(-1, -1, values.shape[-1]))


def _pull(gaps: Tensor, normals: Tensor, spacing: Tensor) -> Tensor:
    """Each gap, then a weight of 1. Along the surface, a small gap is only chance."""
    through = normals * (gaps * normals).sum(-1, keepdim=True)
    along = gaps - through
    along *= (1 - SLACK * spacing / along.norm(dim=-1, keepdim=True).clamp(min=1e-9)).clamp(min=0)
    return torch.nn.functional.pad(through + along, (0, 1), value=1)


def _deformed(x: Tensor, facing: Tensor, y: Tensor, n: Tensor, kernels: Sequence[Tensor]) -> Tensor:
    """Move keypoints x [B, K, 3] onto the points y [B, M, 3] with normals n, all in part sizes."""
    theirs, share = torch.cat([y, FACING * n.abs()], -1), x.shape[1] / y.shape[1]
    ours = FACING * facing.abs().expand_as(x)
    spacing = torch.cdist(y[:, ::8], y[:, 1::2]).min(2).values.mean(1)[:, None, None]
    for kernel in kernels:
        distances = torch.cdist(torch.cat([x, ours], -1), theirs)
        claimed = distances.min(1).indices
        # Each keypoint is drawn to its nearest point, and by every point whose nearest it is.
        nearest = distances.min(2).indices
        pulls = _pull(_pick(y, nearest) - x, _pick(n, nearest), spacing)
        claims = _pull(y - _pick(x, claimed), n, spacing)
        smooth = kernel @ pulls.scatter_add(1, claimed[..., None].expand_as(claims), share * claims)
        x = x + smooth[..., :3] / smooth[..., 3:]
    # Onto the surface, but not onto the sample itself, whose place on it is only chance.
    nearest = torch.cdist(torch.cat([x, ours], -1), theirs).min(2).indices
    foot, normal = _pick(y, nearest), _pick(n, nearest)
    return x + _pull(foot - x, normal, spacing)[..., :3]


def keypoints(parts: Sequence[Digest], count: int, reaches: Floats = REACHES) -> Floats:
    """[N, K, 3] for the examples of one type, of which the first is the template."""
    device, template = best_device(), parts[0]
    chosen = _farthest_points(template.points, count)

    def tensor(values: object) -> Tensor:
        return torch.tensor(np.array(values), dtype=torch.float32, device=device)

    sizes = np.ptp(template.bounds, axis=0)
    offsets = template.points[chosen] - template.bounds.mean(0)
    in_sizes = tensor(offsets / (length(sizes) + 1e-12))
    apart = torch.cdist(in_sizes, in_sizes)
    kernels = [torch.exp(-((apart / float(reach)).clamp(max=8) ** 2)) for reach in reaches]
    in_box, facing = tensor(offsets / (sizes + 1e-12)), tensor(template.normals[chosen])
    samples = max(int(np.quantile([len(part.points) for part in parts], 0.75)), 2)
    found, batch = (
        [],
        max(1, PAIRS * (64 if device.type == "cuda" else 1) // (samples * len(chosen))),
    )
    for first in range(0, len(parts), batch):
        some = parts[first : first + batch]
        picks = [np.arange(samples) * len(part.points) // samples for part in some]
        y = tensor([part.points[pick] for part, pick in zip(some, picks, strict=True)])
        n = tensor([part.normals[pick] for part, pick in zip(some, picks, strict=True)])
        low, high = tensor([part.bounds for part in some]).split(1, 1)
        middle, size = (low + high) / 2, (high - low).norm(dim=-1, keepdim=True) + 1e-12
        x = _deformed(in_box * (high - low) / size, facing, (y - middle) / size, n, kernels)
        found.append((x * size + middle).cpu())
    return np.asarray(torch.cat(found).numpy())
