"""Train a kit's model: first its decoder at the shapes' anchors, then all of it by the ELBO."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache, partial

import torch
from torch import Tensor
from tqdm import trange

from ..checkpoints import Checkpoints
from .network import Batch, Decoder, KitVAE
from .soap import Soap
from .table import Table

WARM_UP = 100  # steps
CURVE_SHAPES = 4096
Curve = list[tuple[int, float, float]]  # a step, and `_score` on training and on unseen shapes


@dataclass(frozen=True)
class Schedule:
    steps: int = 20_000
    batch: int = 1024
    rate: float = 4e-3
    decay: float = 0.03
    warm_start: float = 0.95  # the share of the steps that come before the ELBO's
    tail: float = 1.0  # the power of a part's distance in the loss
    checkpoints: int = 20
    seconds: float = math.inf  # it hurries to end within this

    def shortened(self, share: float) -> Schedule:
        return replace(self, steps=math.ceil(share * self.steps), seconds=share * self.seconds)


def _loss(model: KitVAE, batch: Batch, tail: float, variational: bool) -> Tensor:
    """Given anchors, each part's distance from its truth is always counted: the likelihood alone
    would give up on a hard code by raising its noise, and leave a joint open."""
    decoder, means = model.decoder, model.at_anchors(batch)
    if not model.anchored:
        return -model.elbo(batch, means.detach()).mean()
    distance = (1 + decoder.distances(batch, means) / decoder.noise**2) ** (tail / 2) / tail
    fit = model.elbo(batch, means).sum() if variational else decoder.noise_fit(batch, means)
    return (distance.sum() - fit) / len(batch.exists)


def _step(
    model: KitVAE, optimiser: Soap, table: Table, schedule: Schedule, variational: bool
) -> None:
    loss = _loss(model, table.draw(schedule.batch), schedule.tail, variational)
    optimiser.step(torch.autograd.grad(loss, optimiser.trained, allow_unused=True))


def _replayed(step: Callable[[], None]) -> Callable[[], None]:
    """As a CUDA graph: launching a step's small kernels one by one takes longer than they do."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        step()
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph):
        step()
    return graph.replay


@contextmanager
def _precision(name: str) -> Iterator[None]:
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision(name)
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


@torch.no_grad()
def errors(decoder: Decoder, table: Table, limit: int | None = None) -> tuple[Tensor, Tensor]:
    """For each part of each shape: its number, and the root mean square distance of its decoded
    keypoints from those of its code."""
    parts, distances = [], []
    for batch in table.batches(limit=limit):
        squares = decoder.distances(batch, decoder(batch.anchors, batch.exists, batch.rows))
        parts.append(batch.present.nonzero()[:, 0])
        distances.append(squares[batch.present > 0].sqrt())
    return torch.cat(parts).cpu(), torch.cat(distances).cpu()


@torch.no_grad()
def _score(model: KitVAE, table: Table) -> float:
    """A part's mean error; or without anchors, the negative ELBO."""
    if model.anchored:
        return float(errors(model.decoder, table, CURVE_SHAPES)[1].mean())
    torch.manual_seed(0)
    bounds = [model.elbo(b, model.at_anchors(b)) for b in table.batches(limit=CURVE_SHAPES)]
    return -float(torch.cat(bounds).mean())


def train(
    model: KitVAE,
    tables: tuple[Table, Table],
    schedule: Schedule,
    run: Checkpoints,
    feed: Callable[[float], None] = lambda progress: None,
) -> Curve:
    """Train in place on the first table, resuming if `run` has a checkpoint. `feed` is told the
    share of the training that is done, and may add to that table.

    It ends with the checkpoint that did best on the second table: early stopping.
    """
    table, begun = tables[0], time.monotonic()
    on_gpu = table.codes.is_cuda
    optimiser = Soap(model.to(table.codes.device).parameters(), schedule.decay)
    curve: Curve = []
    best = model.state_dict()
    if saved := run.load("training"):
        weights, moments, curve, best = saved
        model.load_state_dict(weights)
        optimiser.load_state_dict(moments)

    @cache
    def stepper(variational: bool) -> Callable[[], None]:
        step = partial(_step, model, optimiser, table, schedule, variational)
        if not on_gpu:
            return step
        with _precision("high"):
            return _replayed(step)

    start = curve[-1][0] if curve else 0
    bar = trange(start, schedule.steps, initial=start, total=schedule.steps, disable=None)
    torch.manual_seed(start)
    for step in bar:
        progress = max(step / schedule.steps, (time.monotonic() - begun) / schedule.seconds)
        feed(progress)
        if step and step % min(10 + step // 200 * 10, 400 if on_gpu else 40) == 0:
            optimiser.refresh()
        optimiser.rate.fill_(schedule.rate * max(min((step + 1) / WARM_UP, 1 - progress), 0))
        stepper(progress >= schedule.warm_start)()
        last = step + 1 == schedule.steps or progress >= 1
        if last or progress * schedule.checkpoints >= len(curve) + 1:
            seen, unseen = (_score(model, each) for each in tables)
            if all(unseen < point[2] for point in curve):
                best = deepcopy(model.state_dict())
            curve.append((schedule.steps if last else step + 1, seen, unseen))
            bar.set_postfix(training=seen, unseen=unseen)
            run.save("training", (model.state_dict(), optimiser.state_dict(), curve, best))
            torch.manual_seed(step + 1)  # so that a resumed run is the same as an unbroken one
        if last:
            break
    model.load_state_dict(best)
    return curve
