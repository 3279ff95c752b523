"""A training loop that reports, and goes on from its checkpoint."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .checkpoints import Checkpoints
from .kit_model.soap import Soap


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    warming: float  # the share of the run in which the rate rises
    cooling: float  # and in which it falls
    refresh: int  # steps between new bases for the optimiser
    weights: Mapping[str, float]  # of the losses, where they are not 1


def optimise(
    name: str,
    network: nn.Module,
    optimiser: Soap,
    losses_after: Callable[[int], Iterable[Mapping[str, Tensor]]],
    schedule: Schedule,
    checkpoints: Checkpoints,
) -> None:
    """`losses_after` gives each step's losses, given how many steps are done."""
    done, steps = 0, schedule.steps
    if saved := checkpoints.load(name):
        done = saved["step"]
        network.load_state_dict(saved["networks"])
        optimiser.load_state_dict(saved["optimiser"])
    totals, reported = defaultdict[str, list[Tensor]](list), time.monotonic()
    for step, each in zip(range(done + 1, steps + 1), losses_after(done), strict=False):
        losses = {key: loss.mean() for key, loss in each.items()}
        total = torch.stack([schedule.weights.get(key, 1) * losses[key] for key in losses]).sum()
        rising, falling = step / steps / schedule.warming, (1 - step / steps) / schedule.cooling
        optimiser.rate.fill_(schedule.rate * min(rising, falling + 0.01, 1))
        optimiser.step(torch.autograd.grad(total, optimiser.trained))
        if step < 10 or not step % schedule.refresh:
            optimiser.refresh()
        for key, loss in losses.items():
            totals[key].append(loss.detach())
        if step == steps or time.monotonic() > reported + 60:
            means = (f"{key} {torch.stack(own).mean():.3f}" for key, own in totals.items())
            print(f"Step {step:,} of {steps:,}:", ", ".join(means), flush=True)
            state = {"networks": network.state_dict(), "optimiser": optimiser.state_dict()}
            checkpoints.save(name, {"step": step, **state})
            reported = time.monotonic()
            totals.clear()
    network.cpu().eval()
