"""Train ShapeVAE by auto-encoding variational Bayes, with checkpoints."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import torch
from torch import Tensor
from tqdm import trange

from ..checkpoints import Checkpoints
from ..devices import best_device
from .factor_analysis import FactorAnalyser
from .shape_fa import StyleCodes
from .shape_vae import Architecture, ShapeVAE


@dataclass(frozen=True)
class Schedule:
    steps: int = 2500
    batch: int = 16  # shapes of each style
    rate: float = 3e-3
    every: int = 250  # steps between checkpoints
    seconds: float = math.inf  # it hurries to end within this
    # Otherwise, as in the paper: Adam's defaults, a constant rate, and the last step's weights.
    tuned: bool = True


def stack(tensors: Sequence[Tensor], fill: float = 0.0) -> Tensor:
    """Stack along a new first axis, padding the styles' slots to one length."""
    return torch.nn.utils.rnn.pad_sequence(list(tensors), batch_first=True, padding_value=fill)


def make_vae(
    architecture: Architecture,
    analysers: Sequence[FactorAnalyser],
    codes: Sequence[StyleCodes],
    slot_parts: Sequence[Sequence[int]],
) -> ShapeVAE:
    stacked = FactorAnalyser(
        stack([a.W for a in analysers]),
        stack([a.mu for a in analysers]),
        stack([a.Psi for a in analysers], 1.0),
    )
    # The networks may halve the analyser's least deviation, and no more.
    least_variance = stack([c.least_variance / 4 for c in codes], 1.0)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return ShapeVAE(
            architecture, stacked, least_variance, stack([torch.tensor(p) for p in slot_parts])
        )


class Batches:
    """All styles' shapes in one table, with the analysers' posteriors worked out once."""

    def __init__(self, analysers: Sequence[FactorAnalyser], codes: Sequence[StyleCodes]) -> None:
        centres, roots = [], []
        for analyser, style in zip(analysers, codes, strict=True):
            centre, covariance, pattern = analyser.posterior(style.u, style.exists)
            centres.append(centre.float())
            roots.append(torch.linalg.cholesky(covariance).float()[pattern])
        self.centre, self.root = torch.cat(centres), torch.cat(roots)
        self.x = stack([row for style in codes for row in style.u.float()])
        self.e = stack([row for style in codes for row in style.exists])
        self.counts = torch.tensor([len(style.u) for style in codes])[:, None]

    def draw(self, size: int, device: torch.device) -> list[Tensor]:
        first = self.counts.cumsum(0) - self.counts
        return self.rows(first + (torch.rand(len(first), size) * self.counts).long(), device)

    def rows(self, rows: Tensor, device: torch.device) -> list[Tensor]:
        """The arguments of the bound, for `rows` [G, B]."""
        batch = self.x[rows].transpose(1, 2), self.e[rows].mT, self.centre[rows], self.root[rows]
        return [tensor.to(device).contiguous() for tensor in batch]


def _bound(model: ShapeVAE, shapes: Batches, device: torch.device) -> float:
    """On the same draws each time, so that checkpoints compare fairly."""
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        size = max(128, 1024 // len(shapes.counts))
        return float(model.elbo(*shapes.draw(size, device)).mean())


def train(
    model: ShapeVAE, training: Batches, held_out: Batches, schedule: Schedule, run: Checkpoints
) -> list[tuple[int, float, float]]:
    """Train in place, resuming if `run` has a checkpoint. A tuned schedule ends with the weights
    that did best on the held-out shapes, which for a few shapes may be the analyser's own.

    Returns the curve: each checkpoint's step, and its bound on training and on held-out shapes.
    """
    device, begun = best_device(), time.monotonic()
    betas = (0.9, 0.99 if schedule.tuned else 0.999)
    optimiser = torch.optim.Adam(model.to(device).parameters(), schedule.rate, betas, fused=True)
    if saved := run.load("vae"):
        weights, moments, curve, best = saved
        model.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    else:
        curve = [(0, _bound(model, training, device), _bound(model, held_out, device))]
        best = deepcopy(model.state_dict())
    start = curve[-1][0]
    bar = trange(
        start, schedule.steps, initial=start, total=schedule.steps, desc="ShapeVAE", disable=None
    )
    for step in bar:
        if step % schedule.every == 0:
            torch.manual_seed(step)  # so that a resumed run is the same as an unbroken one
        spent = (time.monotonic() - begun) / max(schedule.seconds, 1e-3)
        if schedule.tuned:
            decay = (1 + math.cos(math.pi * min(max(step / schedule.steps, spent), 1))) / 2
            optimiser.param_groups[0]["lr"] = schedule.rate * min((step + 1) / 100, decay)
        optimiser.zero_grad()
        (-model.elbo(*training.draw(schedule.batch, device)).mean()).backward()
        optimiser.step()
        if (step + 1) % schedule.every == 0 or step + 1 == schedule.steps or spent >= 1:
            seen, unseen = (_bound(model, shapes, device) for shapes in (training, held_out))
            if not schedule.tuned or unseen > max(point[2] for point in curve):
                best = deepcopy(model.state_dict())
            curve.append((step + 1, seen, unseen))
            bar.set_postfix(training=seen, held_out=unseen)
            run.save("vae", (model.state_dict(), optimiser.state_dict(), curve, best))
        if spent >= 1:
            break
    model.cpu().load_state_dict(best)
    if schedule.tuned:
        for parameter in model.parameters():
            parameter.data = parameter.data.half().float()  # as it will be exported
    return list(curve)
