"""Ask a trained ShapeVAE of one style how likely a shape is, and what its hidden part is."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from .shape_vae import ShapeVAE, log_normal
from .vae_training import Batches

CHUNK = 500  # samples at once, which stay in the processor's cache


@torch.no_grad()
def log_likelihood(vae: ShapeVAE, shapes: Batches, samples: int) -> Tensor:
    """[N] log p(x_v | e), by importance sampling from the encoder. It errs low."""
    device = vae.W.device
    style, random = (
        torch.zeros(1, dtype=torch.long, device=device),
        torch.Generator().manual_seed(0),
    )
    x, e, centre, root = shapes.rows(torch.arange(len(shapes.x))[None], device)
    means, roots = vae.propose(x, e, centre, root)
    estimates = []
    for row in range(len(shapes.x)):
        slots, weights = e[0, :, row].nonzero()[:, 0], []
        for first in range(0, samples, CHUNK):
            noise = torch.randn(min(CHUNK, samples - first), means.shape[-1], generator=random)
            z = means[0, row] + (noise := noise.to(device)) @ roots[0, row].T
            exists = e[..., row, None].expand(-1, -1, len(z))
            mean, variance = vae.decode(style, z[None], exists, slots)
            fit = log_normal(x[0, slots, row, None], mean[0], variance[0]).sum((0, 2))
            weights.append(fit + (noise.square() - z.square()).sum(1) / 2)
        volume = roots[0, row].diagonal().log().sum()
        estimates.append(torch.cat(weights).logsumexp(0) + volume - math.log(samples))
    return torch.stack(estimates).cpu()


def complete(vae: ShapeVAE, x: Tensor, e: Tensor, visible: Tensor, steps: int = 200) -> Tensor:
    """The paper's completion: optimise z for the `visible` [S, D] coordinates, and decode it.

    `x` is [N, S, D] and `e` [N, S]. Adam starts from the prior's mean.
    """
    device = vae.W.device
    x, e, visible = x.float().to(device), e.to(device), visible.to(device)
    style, completed = torch.zeros(1, dtype=torch.long, device=device), torch.zeros_like(x)
    for pattern in e.unique(dim=0):
        rows, slots = (e == pattern).all(1).nonzero()[:, 0], pattern.nonzero()[:, 0]
        seen, shown = x[rows][:, slots].transpose(0, 1), visible[slots, None]
        exists = pattern[None, :, None].expand(-1, -1, len(rows))
        z = torch.zeros(len(rows), vae.W.shape[2], device=device, requires_grad=True)
        optimiser = torch.optim.Adam([z], 0.05)
        for _ in range(steps):
            mean, variance = vae.decode(style, z[None], exists, slots)
            loss = z.square().sum() / 2 - (log_normal(seen, mean[0], variance[0]) * shown).sum()
            (z.grad,) = torch.autograd.grad(loss, z)
            optimiser.step()
        completed[rows[:, None], slots] = mean[0].detach().transpose(0, 1)
    return completed.cpu()
