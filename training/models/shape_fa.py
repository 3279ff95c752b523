"""ShapeFA: a factor analyser for each part, and one over the parts' codes for each style."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from shapewright.arrays import Floats
from shapewright.model.description import Arrangement, Style

from ..shapes import ShapeSet, StyleShapes
from .factor_analysis import FactorAnalyser, em, low_rank_log_density


@dataclass(frozen=True)
class StyleCodes:
    """One style's shapes as part codes u, padded with zeros to a common length R."""

    u: Tensor  # [N, S, R]
    known: Tensor  # [N, S]
    exists: Tensor  # [N, S] the paper's e
    least_variance: Tensor  # [S, R] the variance of a code that stands for the least noise


def existences(style: Style, arrangements: Sequence[Arrangement]) -> Tensor:
    return torch.tensor([[slot in a.parts for slot in style.slots] for a in arrangements])


def _storable(analyser: FactorAnalyser) -> FactorAnalyser:
    """Round the loadings to half precision, so that the exported model is this one exactly."""
    return FactorAnalyser(analyser.W.half().double(), analyser.mu, analyser.Psi)


def fit_parts(
    shapes: ShapeSet, rank: int, noise: float, steps: int = 3
) -> dict[str, FactorAnalyser]:
    """Equation 3. `noise`, in metres, is the least deviation of a coordinate.

    A factor that moves a part by less than a tenth of that is dropped.
    """
    analysers = {}
    for name in tqdm(shapes.parts, "part analysers", disable=None):
        examples = [s.keypoints[name] for s in shapes.styles if name in s.keypoints]
        x = torch.from_numpy(np.concatenate(examples)).flatten(1)[:, None].double()
        known, least_variance = (
            torch.ones(len(x), 1, dtype=torch.bool),
            torch.full_like(x[0], noise**2),
        )
        first = next(em(x, known, rank, least_variance))
        needed = max(1, int((first.W[0].square().mean(0).sqrt() > noise / 10).sum()))
        analyser = FactorAnalyser(first.W[..., :needed], first.mu, first.Psi)
        for _ in range(steps):
            analyser = analyser.em_step(x, known, least_variance)
        analysers[name] = _storable(analyser.rotated())
    return analysers


def encode(
    parts: Mapping[str, FactorAnalyser], shapes: StyleShapes, rank: int, noise: float
) -> StyleCodes:
    """The posterior mean of each part's code, which the top level then takes as its data."""
    slots = shapes.style.slots
    u = torch.zeros(len(shapes), len(slots), rank, dtype=torch.float64)
    known, least_variance = torch.zeros(u.shape[:2], dtype=torch.bool), torch.ones_like(u[0])
    for slot, name in enumerate(slots):
        analyser, rows = parts[name], torch.from_numpy(shapes.rows[name])
        x = torch.from_numpy(shapes.keypoints[name]).flatten(1)[:, None].double()
        size = analyser.W.shape[-1]
        if len(rows):
            u[rows, slot, :size] = analyser.posterior(x, torch.ones(len(x), 1, dtype=torch.bool))[0]
        known[rows, slot] = True
        # A part that never varies has no loadings to speak of.
        least_variance[slot, :size] = noise**2 / analyser.W[0].square().mean(0).clamp(
            min=noise**2 / 100
        )
    exists = existences(shapes.style, shapes.style.arrangements)[shapes.arrangements]
    return StyleCodes(u, known, exists, least_variance)


def fit_top(codes: StyleCodes, size: int, steps: int) -> FactorAnalyser:
    """p(u_v | z, e), shared by a style's arrangements. With only one, it is the paper's."""
    return _storable(
        next(islice(em(codes.u, codes.known, size, codes.least_variance), steps, None))
    )


def arrangement_prior(top: FactorAnalyser, codes: StyleCodes) -> Floats:
    """Regress the latents on the parts present, for a style's `prior`."""
    z, covariance, pattern = top.posterior(codes.u, codes.exists)
    e = codes.exists.double()
    shifts = torch.linalg.solve(e.T @ e + 0.05 * torch.eye(e.shape[1]), e.T @ z)
    left = z - e @ shifts
    covariance_sum = left.T @ left + torch.einsum(
        "p,plm->lm", pattern.bincount().double(), covariance
    )
    return np.asarray(torch.cat([shifts, torch.linalg.cholesky(covariance_sum / len(z)).T]).numpy())


@dataclass(frozen=True)
class ShapeFA:
    styles: Mapping[str, Style]
    parts: Mapping[str, FactorAnalyser]
    tops: Mapping[str, FactorAnalyser]

    def codes(self, style: str, z: Tensor) -> Tensor:
        """The mean of u given z. [B, L] -> [B, S, R]."""
        top = self.tops[style]
        return torch.einsum("srl,bl->bsr", top.W, z.to(top.W)) + top.mu

    def keypoints(self, part: str, u: Tensor) -> Tensor:
        """The mean of x_k given u_k. [B, R] -> [B, K, 3]."""
        W, mu = self.parts[part].W[0], self.parts[part].mu[0]
        return (u[:, : W.shape[1]].to(W) @ W.T + mu).unflatten(1, (-1, 3))

    def gaussian(self, arrangement: Arrangement) -> tuple[Tensor, Tensor, Tensor]:
        """p(x_v | e) as a mean, loadings and noise. The loadings of z come before those of u."""
        top, slots = self.tops[arrangement.style], self.styles[arrangement.style].slots
        means, shared, own = [], [], []
        for name in arrangement.parts:
            W, slot = self.parts[name].W[0], slots.index(name)
            rank = W.shape[1]
            means.append(W @ top.mu[slot, :rank] + self.parts[name].mu[0])
            shared.append(W @ top.W[slot, :rank])
            own.append(W * top.Psi[slot, :rank].sqrt())
        loading = torch.cat([torch.cat(shared), torch.block_diag(*own)], 1)
        noise = torch.cat([self.parts[name].Psi[0] for name in arrangement.parts])
        return torch.cat(means), loading, noise

    def log_likelihood(self, arrangement: Arrangement, x: Tensor) -> Tensor:
        """log p(x_v | e) of equation 2, exactly. `x` [N, D] has the parts in order."""
        mean, loading, noise = self.gaussian(arrangement)
        return low_rank_log_density(x - mean, loading, noise)
