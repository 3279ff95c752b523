"""ShapeVAE: a variational auto-encoder with the structure of the parts.

Tensors run over styles G, a style's slots S, a batch B and a part's coordinates D, all padded.
A batch takes as many shapes from each style, so that every layer is one batched product.

The networks may work on top of a factor analyser, in units in which it leaves N(0, I): then they
learn only what is not linear, and joints come out exact in minutes of training. With an
analyser that has no factors, and tanh, this is the paper's model.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from .factor_analysis import FactorAnalyser

ALL = slice(None)
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "silu": nn.functional.silu,
    "tanh": torch.tanh,
}


@dataclass(frozen=True)
class Architecture:
    width: int = 128  # of the layers that all parts share
    part_width: int = 24  # of a part's representation u_k
    activation: Literal["silu", "tanh"] = "silu"
    head_gain: float = (
        0.01  # small, so that training starts at the analyser; 1 if that has no factors
    )


def log_normal(x: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    return ((x - mean).square() / variance + variance.log() + math.log(2 * math.pi)) / -2


class Layers(nn.Module):
    """A linear layer for each part, or for each style."""

    def __init__(self, count: int, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(count, inputs, outputs) * gain / math.sqrt(inputs))
        self.bias = nn.Parameter(torch.zeros(count, 1, outputs))

    def forward(self, x: Tensor, which: Tensor) -> Tensor:
        weight, bias = (
            p.index_select(0, which.flatten()).unflatten(0, which.shape)
            for p in (self.weight, self.bias)
        )
        return x @ weight + bias


class ShapeVAE(nn.Module):
    W: Tensor  # [G, S, L, D] the analysers' loadings,
    mu: Tensor  # [G, S, 1, D] means
    Psi: Tensor  # and noise
    least_variance: Tensor  # [G, S, 1, D] the least variance of a coordinate
    part: Tensor  # [G, S] which part fills each slot

    def __init__(
        self,
        architecture: Architecture,
        analysers: FactorAnalyser,
        least_variance: Tensor,
        part: Tensor,
    ) -> None:
        """`analysers` has one for each style, stacked."""
        super().__init__()
        self.architecture = architecture
        self.activation = ACTIVATIONS[architecture.activation]
        self.register_buffer("W", analysers.W.mT.float().contiguous())
        for name, value in (
            ("mu", analysers.mu),
            ("Psi", analysers.Psi),
            ("least_variance", least_variance),
        ):
            self.register_buffer(name, value[:, :, None].float())
        self.register_buffer("part", part)
        styles, slots, latents, coordinates = self.W.shape
        parts, width, u = int(part.max()) + 1, architecture.width, architecture.part_width

        self.part_encoder = Layers(parts, coordinates, u)
        self.missing = nn.Parameter(torch.zeros(parts, 1, u))
        self.merge = Layers(parts, u, width, gain=slots**-0.5)
        self.encoder_trunk = nn.Linear(width, width)
        self.posterior = Layers(styles, width, 2 * latents, architecture.head_gain)

        self.entry = Layers(styles, latents + slots, width)
        self.decoder_trunk = nn.Linear(width, width)
        self.split = Layers(parts, width, u, gain=2.0)
        self.part_decoder = Layers(parts, u, u, gain=1.5)
        self.mean_head = Layers(parts, u, coordinates, architecture.head_gain)
        self.variance_head = Layers(parts, u, coordinates, gain=0.01)

    def encode(self, style: Tensor, x: Tensor, e: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log variance [G, B, L] of q(z | x), relative to the analyser's posterior.

        `style` is [G], `x` [G, S, B, D] and `e` [G, S, B].
        """
        part, act = self.part[style], self.activation
        deviation = (self.W[style].square().sum(2, keepdim=True) + self.Psi[style]).sqrt()
        present = act(self.part_encoder((x - self.mu[style]) / deviation, part))
        u = torch.where(e[..., None], present, self.missing[part])  # equation 4
        hidden = act(self.encoder_trunk(act(self.merge(u, part).sum(1))))
        mean, log_variance = self.posterior(hidden, style).chunk(2, -1)
        return mean, log_variance

    def decode(
        self, style: Tensor, z: Tensor, e: Tensor, slots: Tensor | slice = ALL
    ) -> tuple[Tensor, Tensor]:
        """The mean and variance [G, S, B, D] of those slots' coordinates, given `z` [G, B, L]."""
        part, W, mu, Psi, least_variance = (
            a[style][:, slots] for a in (self.part, self.W, self.mu, self.Psi, self.least_variance)
        )
        act = self.activation
        hidden = act(self.entry(torch.cat([z, e.mT.to(z)], -1), style))
        u = act(self.split(act(self.decoder_trunk(hidden))[:, None], part))
        h = act(self.part_decoder(u, part))
        mean = torch.addcmul(z[:, None] @ W + mu, Psi.sqrt(), self.mean_head(h, part))
        return mean, torch.addcmul(least_variance, Psi, self.variance_head(h, part).exp())

    def propose(self, x: Tensor, e: Tensor, centre: Tensor, root: Tensor) -> tuple[Tensor, Tensor]:
        """The mean [G, B, L] of q(z | x) and a triangular root of its covariance, for all styles.

        `centre` and `root` are the same for the analyser's posterior.
        """
        shift, log_variance = self.encode(torch.arange(len(x), device=x.device), x, e)
        mean = centre + (root @ shift[..., None])[..., 0]
        return mean, root * (log_variance / 2).exp()[..., None, :]

    def elbo(self, x: Tensor, e: Tensor, centre: Tensor, root: Tensor) -> Tensor:
        """The evidence lower bound [G, B] on log p(x_v | e), from one sample."""
        mean, scaled = self.propose(x, e, centre, root)
        z = mean + (scaled @ torch.randn_like(mean)[..., None])[..., 0]
        log_det = 2 * scaled.diagonal(dim1=-2, dim2=-1).log().sum(-1)
        divergence = (mean.square().sum(-1) + scaled.square().sum((-2, -1)) - log_det) / 2
        fit = log_normal(x, *self.decode(torch.arange(len(x), device=x.device), z, e))
        return (fit.sum(-1) * e).sum(1) - divergence + mean.shape[-1] / 2
