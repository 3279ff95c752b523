"""Factor analysis by EM, on data whose blocks may be missing."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor


def low_rank_log_density(residual: Tensor, loading: Tensor, noise: Tensor) -> Tensor:
    """log N(residual | 0, W Wᵀ + diag(noise)), by Woodbury. [N, D], [D, L], [D] -> [N]."""
    scaled = loading / noise[:, None]
    root = torch.linalg.cholesky(torch.eye(loading.shape[1]) + loading.T @ scaled)
    explained = torch.linalg.solve_triangular(root, (residual @ scaled).T, upper=False)
    distance = (residual**2 / noise).sum(1) - (explained**2).sum(0)
    log_det = noise.log().sum() + 2 * root.diagonal().log().sum()
    return -(distance + log_det + len(noise) * math.log(2 * math.pi)) / 2


def conditional_mean(
    x: Tensor, seen: Tensor, mean: Tensor, loading: Tensor, noise: Tensor
) -> Tensor:
    """[N, D] the noiseless mean under that Gaussian, given the coordinates of x that are `seen`."""
    scaled = loading * (seen / noise)[:, None]
    precision = torch.eye(loading.shape[1]) + loading.T @ scaled
    return mean + torch.linalg.solve(precision, ((x - mean) @ scaled).T).T @ loading.T


@dataclass(frozen=True)
class FactorAnalyser:
    """x_s = W_s z + mu_s + N(0, Psi_s) for each block s, with z ~ N(0, I).

    Data are x [N, S, D] with `known` [N, S]; unknown blocks are marginalised out.
    """

    W: Tensor  # [S, D, L]
    mu: Tensor  # [S, D]
    Psi: Tensor  # [S, D]

    def posterior(self, x: Tensor, known: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """z's means [N, L], its covariance for each pattern of `known`, and each row's pattern."""
        patterns, pattern = known.unique(dim=0, return_inverse=True)
        scaled = self.W / self.Psi[..., None]
        precision = torch.einsum("ps,slm->plm", patterns.to(x.dtype), self.W.mT @ scaled)
        covariance = torch.linalg.inv(precision + torch.eye(self.W.shape[-1]))
        evidence = ((x - self.mu) * known[..., None]).flatten(1) @ scaled.flatten(0, 1)
        if len(patterns) == 1:
            return evidence @ covariance[0], covariance, pattern
        return (covariance[pattern] @ evidence[..., None])[..., 0], covariance, pattern

    def em_step(self, x: Tensor, known: Tensor, least_variance: Tensor) -> FactorAnalyser:
        """One step of parameter-expanded EM, which never lowers the likelihood.

        The step also fits z's mean and covariance and folds them back into W and mu. Plain EM
        needs thousands of steps for that when the noise is small.
        """
        mean, covariance, pattern = self.posterior(x, known)
        size, weight = mean.shape[1], known.to(x.dtype)
        z = torch.cat([mean, torch.ones_like(mean[:, :1])], 1)
        counts = weight.new_zeros(len(covariance), weight.shape[1]).index_add(0, pattern, weight)
        moments = (weight.T[..., None] * z).mT @ z
        moments[:, :size, :size] += torch.einsum("ps,plm->slm", counts, covariance)
        seen = x * weight[..., None]
        cross = (seen.flatten(1).T @ z).unflatten(0, x.shape[1:])
        fitted = torch.linalg.solve(moments, cross.mT).mT
        Psi = ((seen**2).sum(0) - (fitted * cross).sum(-1)) / weight.sum(0)[:, None]

        centre = mean.mean(0)
        covariance_sum = (mean - centre).T @ (mean - centre)
        covariance_sum += torch.einsum("p,plm->lm", pattern.bincount().to(x.dtype), covariance)
        W = fitted[..., :size]
        root = torch.linalg.cholesky(covariance_sum / len(x))
        return FactorAnalyser(W @ root, fitted[..., size] + W @ centre, Psi.maximum(least_variance))

    def rotated(self) -> FactorAnalyser:
        """The same model, with its factors in order of how much of x they move."""
        flat = self.W.flatten(0, 1)
        return FactorAnalyser(
            self.W @ torch.linalg.eigh(flat.T @ flat)[1].flip(1), self.mu, self.Psi
        )


def em(x: Tensor, known: Tensor, size: int, least_variance: Tensor) -> Iterator[FactorAnalyser]:
    """Ever better analysers with `size` factors, and noise of at least `least_variance` [S, D].

    The first holds the principal components, in units of that noise.
    """
    weight = known[..., None].to(x.dtype)
    mu = (x * weight).sum(0) / weight.sum(0)
    centred = ((x - mu) * weight / least_variance.sqrt()).flatten(1)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        _, values, vectors = torch.svd_lowrank(centred, min(size + 8, *centred.shape), niter=3)
    W = x.new_zeros(centred.shape[1], size)
    W[:, : len(values)] = (vectors * values)[:, :size] / math.sqrt(len(x))
    left = ((centred**2).mean(0) - (W**2).sum(1)).view_as(mu).clamp(min=1)
    analyser = FactorAnalyser(
        W.unflatten(0, mu.shape) * least_variance.sqrt()[..., None], mu, left * least_variance
    )
    while True:
        yield analyser
        analyser = analyser.em_step(x, known, least_variance)
