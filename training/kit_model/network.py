"""The kit's ShapeVAE: one encoder and one decoder, told only which parts exist.

Tensors run over a batch of shapes B, all parts P, and codes padded to the longest rank R. Codes
are grouped by part, [P, C, R], beside the `rows` [P, C] of the batch that they belong to, so that
all parts' heads are one batched product.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from ..models.shape_vae import log_normal

HEAD_UNIT = 0.02  # metres
BENDS = ((2.5, -2.0), (-2.5, -1.0), (2.5, -5.0))  # the first slope and offset of each, for a latent
OWN_SHARE = 0.2  # of a part's embedding, against what its options give
RANKS = (8, 16)  # of the classes of short codes
QUICK = 10  # amplifies parameters that have much further to go than a weight has


@dataclass(frozen=True)
class Architecture:
    width: int = 256  # of the residual stream, which the heads read
    hidden: int = 128  # of a block
    blocks: int = 4
    context: int = 96  # the length of the existences' embedding
    linear: bool = False  # in z, for given parts: then the model is a ShapeFA


@dataclass(frozen=True)
class Batch:
    anchors: Tensor  # [B, L] the mean of each shape's prior
    exists: Tensor  # [B, P]
    rows: Tensor  # [P, C]
    present: Tensor  # [P, C] 0 where a row only pads
    codes: Tensor  # [P, C, R]


def _weights(*shape: int, gain: float = 1.0) -> nn.Parameter:
    """[..., outputs, inputs]."""
    return nn.Parameter(torch.randn(shape) * gain / math.sqrt(shape[-1]))


def _picked(table: Tensor, rows: Tensor) -> Tensor:
    return table.index_select(0, rows.flatten()).unflatten(0, rows.shape)


def _by_shape(values: Tensor, batch: Batch) -> Tensor:
    """[P, C, X] -> [B, X], summed over each shape's parts."""
    total = values.new_zeros(len(batch.exists), values.shape[-1])
    return total.index_add(0, batch.rows.flatten(), values.flatten(0, 1))


class Entry(nn.Module):
    """The first layer. Each latent is scaled by the existences, and has a few bends of its own,
    since the parts decide which measurements count and where they meet their limits."""

    def __init__(self, latents: int, width: int, context: int, linear: bool) -> None:
        super().__init__()
        slopes, offsets = torch.tensor(BENDS).T.repeat_interleave(latents, 1) / QUICK
        self.linear = linear
        self.scales = _weights(latents, context, gain=0.1)
        self.weight = _weights(width, latents, gain=0.5)
        self.film = _weights(2, width, context, gain=0.2)
        self.slopes, self.offsets = nn.Parameter(slopes.clone()), nn.Parameter(offsets.clone())
        self.bend_film = _weights(2, len(slopes), context, gain=0.1)
        self.bend_weight = _weights(width, len(slopes), gain=0.1)

    def forward(self, z: Tensor, context: Tensor) -> Tensor:
        h = (z * (0.5 + context @ self.scales.T)) @ self.weight.T
        if not self.linear:
            shift, scale = (context @ weight.T for weight in self.bend_film)
            x = torch.addcmul(self.offsets, z.repeat(1, len(BENDS)), self.slopes)
            h = torch.addmm(h, silu(QUICK * x + shift) * (0.5 + scale) / 2, self.bend_weight.T)
        gain, bias = (context @ weight.T for weight in self.film)
        return torch.addcmul(bias, h, 1 + gain)


class Decoder(nn.Module):
    """p(u | z, e). The existences steer the first layer, and shift every block's gated linear
    unit, whose products suit geometry: a length times a slope, a profile times a radius."""

    deviations: Tensor  # [P, R] how far a unit of each code moves its part; 0 past the part's rank
    units: Tensor  # [P, R] of the heads' outputs
    least_variance: Tensor  # [P, R]
    options: Tensor  # [P, O]
    by_rank: Tensor  # [P] the parts, from the shortest code to the longest
    places: Tensor  # [P, R] each code's row of the heads, which have none for padding

    def __init__(
        self,
        architecture: Architecture,
        latents: int,
        deviations: Tensor,
        noise: float,
        options: Tensor | None = None,
    ) -> None:
        """`noise` is the least distance by which a code's noise moves its part. `options` [P, O]
        takes a kit's existences to the options that they imply."""
        super().__init__()
        self.architecture, self.latents, self.noise = architecture, latents, noise
        width, hidden, blocks, context, linear = vars(architecture).values()
        used = deviations > 0
        parts, codes = len(used), int(used.sum())
        safe = torch.where(used, deviations, 1)
        self.register_buffer("deviations", deviations.float())
        # Halfway between equal steps in distance and in each code's own deviation.
        self.register_buffer("units", (HEAD_UNIT / safe).sqrt().float() * used)
        self.register_buffer("places", (used.flatten().cumsum(0) - 1).clamp(min=0).view_as(used))
        # Most codes are short, so parts are decoded in classes, each padded to its own rank.
        ranks, order = used.sum(1).sort(stable=True)
        self.register_buffer("by_rank", order, persistent=False)
        ends = {
            min(rank, used.shape[1]): int((ranks <= rank).sum()) for rank in (*RANKS, used.shape[1])
        }
        spans = zip(ends, pairwise([0, *ends.values()]), strict=True)
        self._classes = {rank: (low, high) for rank, (low, high) in spans if low < high}
        self.register_buffer("least_variance", (noise / safe).square().float())
        self.register_buffer("options", torch.eye(parts) if options is None else options.float())
        self.part_embedding = nn.Parameter(torch.randn(context, parts) * 0.3)
        self.option_embedding = nn.Parameter(torch.randn(context, self.options.shape[1]) * 0.2)
        self.mixing = _weights(2, context, context)
        self.entry = Entry(latents, width, context, linear)
        self.block_film = _weights(2 * blocks, hidden, context, gain=0.5)
        self.up = _weights(blocks * (1 if linear else 2), hidden, width)
        self.down = _weights(blocks, width, hidden, gain=0.2)
        self.heads = _weights(codes, width, gain=0.01)
        self.head_bias = nn.Parameter(torch.zeros(codes))
        self.log_variance = nn.Parameter(torch.zeros(codes))

    @property
    def variances(self) -> Tensor:
        """[P, R]."""
        return self.least_variance + _picked((QUICK * self.log_variance).exp(), self.places)

    @property
    def embedding(self) -> Tensor:
        """[context, P]. Most of it comes by way of the options, so that a rare part need not learn
        for itself what it implies, such as that the seat is high."""
        return OWN_SHARE * self.part_embedding + self.option_embedding @ self.options.T

    def features(self, z: Tensor, e: Tensor) -> Tensor:
        """[B, L] and [B, P] -> [B, width]."""
        context = e @ self.embedding.T
        first, second = self.mixing
        context = context + silu(context @ first.T) @ second.T
        h = self.entry(z, context)
        film, up = iter(self.block_film), iter(self.up)
        for down in self.down:
            value = torch.addmm(context @ next(film).T, h, next(up).T)
            gate = context @ next(film).T
            if not self.architecture.linear:
                gate = torch.addmm(gate, h, next(up).T)
            h = torch.addmm(h, value * silu(gate), down.T)
        return h

    def forward(self, z: Tensor, e: Tensor, rows: Tensor) -> Tensor:
        """[P, C, R] the codes' means."""
        features, means = self.features(z, e), z.new_zeros(*rows.shape, self.units.shape[1])
        for rank, (low, high) in self._classes.items():
            parts = self.by_rank[low:high]
            places = self.places[parts, :rank]
            units = self.units[parts, :rank, None]
            heads, bias = (
                _picked(table, places) * units for table in (self.heads, self.head_bias[:, None])
            )
            outputs = torch.baddbmm(bias.mT, _picked(features, rows[parts]), heads.mT)
            means[parts, :, :rank] = outputs
        return means

    def log_density(self, batch: Batch, means: Tensor) -> Tensor:
        """[B] log p(u | z, e)."""
        each = log_normal(batch.codes, means, self.variances[:, None])
        each = (each * (self.deviations > 0)[:, None]).sum(-1) * batch.present
        return _by_shape(each[..., None], batch)[:, 0]

    def distances(self, batch: Batch, means: Tensor) -> Tensor:
        """[P, C] the squares of the root mean square distances between the parts' keypoints."""
        squares = (means - batch.codes).square()
        return (squares @ self.deviations.square()[..., None])[..., 0] * batch.present

    def noise_fit(self, batch: Batch, means: Tensor) -> Tensor:
        """The sum of `log_density` over the batch, up to a constant, for the variances alone."""
        squares = (batch.present[:, None] @ (means.detach() - batch.codes).square_())[:, 0]
        variances, counts = self.variances, batch.present.sum(1, keepdim=True)
        return ((squares / variances + counts * variances.log()) * (self.deviations > 0)).sum() / -2


class Encoder(nn.Module):
    """q(z | u, e) relative to the prior. Each part has a layer of its own, and a missing part a
    learned bias (equation 4)."""

    def __init__(self, latents: int, parts: int, rank: int, width: int) -> None:
        super().__init__()
        self.parts = nn.Parameter(torch.randn(parts * rank, width) * 0.2 / math.sqrt(rank))
        self.missing = _weights(width, parts, gain=0.1)
        self.trunk = _weights(2, width, width)
        self.posterior = _weights(2 * latents, width, gain=0.01)

    def forward(self, batch: Batch, residuals: Tensor) -> tuple[Tensor, Tensor]:
        """The shift of the mean and the log variance, each [B, L]."""
        each = residuals @ self.parts.unflatten(0, (len(residuals), -1))
        h = _by_shape(each * batch.present[..., None], batch) + (1 - batch.exists) @ self.missing.T
        first, second = self.trunk
        shift, log_variance = ((h + silu(h @ first.T) @ second.T) @ self.posterior.T).chunk(2, -1)
        return shift, log_variance


class KitVAE(nn.Module):
    """The prior is N(anchor, spread² I): close about a shape's own standardised measurements where
    they are known, and N(0, I) where they are not."""

    def __init__(self, decoder: Decoder, spread: float, encoder_width: int = 64) -> None:
        super().__init__()
        self.decoder, self.spread = decoder, spread
        parts, rank = decoder.units.shape
        self.encoder = Encoder(decoder.latents, parts, rank, encoder_width)

    @property
    def anchored(self) -> bool:
        return self.spread < 1

    def at_anchors(self, batch: Batch) -> Tensor:
        return self.decoder(batch.anchors, batch.exists, batch.rows)

    def posterior(self, batch: Batch, at_anchors: Tensor) -> tuple[Tensor, Tensor]:
        """In the prior's units. The encoder is shown what the prior's mean leaves unexplained."""
        deviation = (self.decoder.variances[:, None] + self.spread**2).sqrt()
        return self.encoder(batch, ((batch.codes - at_anchors) / deviation).detach().asinh())

    def elbo(self, batch: Batch, at_anchors: Tensor) -> Tensor:
        """[B] the evidence lower bound on log p(u | e), from one sample."""
        shift, log_variance = self.posterior(batch, at_anchors)
        offset = shift + (log_variance / 2).exp() * torch.randn_like(shift)
        means = self.decoder(batch.anchors + self.spread * offset, batch.exists, batch.rows)
        divergence = (shift.square() + log_variance.exp() - log_variance - 1).sum(1) / 2
        return self.decoder.log_density(batch, means) - divergence
