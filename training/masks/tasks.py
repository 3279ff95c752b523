"""What a trained machine is asked to do in the experiments."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from shapewright.arrays import Flags, Floats
from shapewright.pictures import evidence

from .machine import ShapeMachine, draw

ROUNDS = 10
BATCH = 64


def segments(shape: tuple[int, ...]) -> Flags:
    """[9, H, W] the thirds across and down."""
    row, column = (np.arange(side) * 3 // side for side in shape)
    return np.asarray(3 * row[:, None] + column == np.arange(9)[:, None, None])


def _tensor(machine: ShapeMachine, known: Floats) -> Tensor:
    return torch.from_numpy(known).to(machine.a.device)


@torch.no_grad()
def inferred(machine: ShapeMachine, known: Floats) -> Floats:
    """[B, P, H, W] q(m) given that evidence."""
    batches = _tensor(machine, known).split(BATCH)
    return torch.cat([machine.mean_field(batch, ROUNDS).m for batch in batches]).cpu().numpy()


def completed(machine: ShapeMachine, masks: Flags) -> Floats:
    """[B, H, W] the probability of the object in each segment, given the other eight."""
    parts, result = len(machine.a), np.zeros(masks.shape, np.float32)
    for hidden in segments(masks.shape[1:]):
        result += hidden * inferred(machine, evidence.of_masks(masks, parts, hidden)).sum(1)
    return result


@torch.no_grad()
def sampled(machine: ShapeMachine, known: Floats, steps: int, kept: int, seed: int) -> Floats:
    """[B, P, H, W] p(m | h1), as a mean over the last `kept` steps of a Gibbs chain for each."""
    given, random = _tensor(machine, known), torch.Generator(machine.a.device).manual_seed(seed)
    h1, total = draw(machine.mean_field(given, 1).h1, random), torch.zeros_like(given[:, 1:])
    for step in range(steps):
        h1 = machine.gibbs(h1, random, given).h1
        if step >= steps - kept:
            total += machine.mask(h1, given) / kept
    return total.cpu().numpy()
