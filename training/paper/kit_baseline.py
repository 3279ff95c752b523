"""The shipped models' ShapeVAE, on the paper's task."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from shapewright.model.description import Arrangement

from ..checkpoints import Checkpoints
from ..kit_model.examples import Examples
from ..kit_model.network import Architecture, Batch, Decoder, KitVAE
from ..kit_model.table import Table
from ..kit_model.trainer import Schedule, train
from ..models.shape_fa import fit_parts
from ..models.shape_vae import log_normal
from ..shapes import ShapeSet, StyleShapes
from .baselines import CAUTION, NOISE, OUR_SIZE, coordinates

CPU = torch.device("cpu")
CHUNK = 2000  # samples at once


@dataclass(frozen=True)
class Choices:
    """Made on the validation split."""

    rank: int = OUR_SIZE
    latents: int = 32
    architecture: Architecture = field(default_factory=lambda: Architecture(96, 64, 2, 16))
    schedule: Schedule = field(default_factory=lambda: Schedule(2000, 256, 3e-3, 1.5))

    def within(self, epochs: int, training: StyleShapes) -> Choices:
        """With no more steps than the paper's models get."""
        steps = min(self.schedule.steps, -(-epochs * len(training) // self.schedule.batch))
        return replace(self, schedule=replace(self.schedule, steps=steps))


class KitNeural:
    """Boxes have no measurements, so the prior is N(0, I), and all training is by the ELBO.

    The parts' factor analysers make the codes. With their factors turned so that Wᵀ Ψ⁻¹ W is
    diagonal, a part's likelihood is that of its least-squares code, times a term that is free of z.
    """

    def __init__(
        self, shapes: ShapeSet, validation: StyleShapes, run: Checkpoints, choices: Choices
    ) -> None:
        self.slots, self.latents = validation.style.slots, choices.latents
        parts = fit_parts(shapes, choices.rank, NOISE, steps=30)
        self.mu = torch.cat([parts[name].mu for name in self.slots])
        self.Psi = torch.cat([parts[name].Psi for name in self.slots])
        W = torch.zeros(*self.mu.shape, choices.rank).double()
        for padded, name in zip(W, self.slots, strict=True):
            padded[:, : parts[name].W.shape[-1]] = parts[name].W[0]
        precision, turn = torch.linalg.eigh(W.mT @ (W / self.Psi[..., None]))
        self.W, self.precision = W @ turn, precision * (precision > 1e-6)
        with torch.random.fork_rng():
            torch.manual_seed(0)
            deviations = NOISE * self.precision.sqrt()
            self.vae = KitVAE(Decoder(choices.architecture, self.latents, deviations, NOISE), 1.0)
        tables = self._table(shapes.styles[0]), self._table(validation)
        self.curve = train(self.vae, tables, choices.schedule, run)

    def _codes(self, x: Tensor) -> Tensor:
        """[N, S, D] -> [N, S, R]."""
        evidence = torch.einsum("nsd,sdr->nsr", (x - self.mu) / self.Psi, self.W)
        return torch.where(self.precision > 0, evidence / self.precision, 0)

    def _keypoints(self, codes: Tensor) -> Tensor:
        return torch.einsum("nsr,sdr->nsd", codes.double(), self.W) + self.mu

    def _decoded(self, z: Tensor, exists: Tensor) -> Tensor:
        """[N, S, R]."""
        rows = torch.arange(len(z)).expand(len(self.slots), -1)
        return self.vae.decoder(z, exists.float().expand(len(z), -1), rows).transpose(0, 1)

    def _table(self, shapes: StyleShapes) -> Table:
        known = coordinates(shapes)
        codes = self._codes(known.u)[known.exists].float().numpy()
        anchors = np.zeros((len(shapes), self.latents), np.float32)
        return Table.of(Examples(anchors, known.exists.numpy(), codes), CPU)

    @torch.no_grad()
    def log_likelihood(self, shapes: StyleShapes, samples: int) -> Tensor:
        """By importance sampling from the encoder, which errs low."""
        known, random = coordinates(shapes), torch.Generator().manual_seed(0)
        rest = log_normal(known.u, self._keypoints(self._codes(known.u)), self.Psi).sum(-1)
        rest += torch.where(self.precision > 0, 2 * math.pi / self.precision, 1).log().sum(1) / 2
        batches = self._table(shapes).batches(1)
        codes = torch.stack([self._of_codes(batch, samples, random) for batch in batches])
        return (rest * known.exists).sum(1) + codes

    def _of_codes(self, one: Batch, samples: int, random: torch.Generator) -> Tensor:
        mean, log_variance = self.vae.posterior(one, self.vae.at_anchors(one))
        weights = []
        for noise in torch.randn(samples, self.latents, generator=random).split(CHUNK):
            z = mean + (log_variance / 2).exp() * noise
            rows = torch.arange(len(z)).expand(len(self.slots), -1)
            many = Batch(z, one.exists.expand(len(z), -1), rows, one.present, one.codes)
            fit = self.vae.decoder.log_density(many, self.vae.at_anchors(many))
            weights.append(fit + (noise.square() + log_variance - z.square()).sum(1) / 2)
        return torch.cat(weights).logsumexp(0) - math.log(samples)

    def complete(self, shapes: StyleShapes, visible: Tensor, steps: int = 200) -> Tensor:
        """Optimise the latents and the codes' own noise, with the same caution as `Ours`."""
        known, deviation = coordinates(shapes), self._code_deviations()
        z = torch.zeros(len(shapes), self.latents, requires_grad=True)
        own = torch.zeros(len(shapes), *deviation.shape, requires_grad=True)
        optimiser = torch.optim.Adam([z, own], 0.05)
        for _ in range(steps):
            x = self._keypoints(self._decoded(z, known.exists) + deviation * own)
            fit = log_normal(known.u, x, CAUTION * self.Psi) * visible * known.exists[..., None]
            loss = (z.square().sum() + own.square().sum()) / 2 - fit.sum()
            z.grad, own.grad = torch.autograd.grad(loss, (z, own))
            optimiser.step()
        return x.detach()

    @torch.no_grad()
    def _code_deviations(self) -> Tensor:
        return (self.vae.decoder.variances - self.vae.decoder.least_variance).clamp(min=0).sqrt()

    @torch.no_grad()
    def decode(self, arrangement: Arrangement, random: torch.Generator) -> Tensor:
        exists = torch.tensor([name in arrangement.parts for name in self.slots])
        z = torch.randn(1, self.latents, generator=random)
        return self._keypoints(self._decoded(z, exists))[0, exists]
