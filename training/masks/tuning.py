"""Multi-prediction training (Goodfellow and others, 2013): descend through the mean-field updates,
so that a few of them answer the questions that the add-on asks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from tqdm import trange

from shapewright.arrays import Flags, Floats, Ints
from shapewright.pictures import evidence

from ..checkpoints import Checkpoints
from .machine import ShapeMachine
from .seeds import centres, sigma_for, spreads

ROUNDS = 4
BATCH = 32
RATE = 1.5e-3
UNLABELLED, FROM_SEEDS = 4, 8  # of each batch
LOOSER = 1.5  # sigma, against EM's: a tight one prints its own circles on the parts
STRAY = 0.02  # how far from its part's middle a user puts a seed, as a share of the side


@dataclass(frozen=True)
class Material:
    labels: Ints  # [N, H, W]
    masks: Flags  # [M, H, W] others, which have no labels; M may be 0
    parts: int

    @property
    def sigma(self) -> float:
        return LOOSER * sigma_for(self.labels)

    @cached_property
    def spreads(self) -> Floats:
        some = self.labels[:: len(self.labels) // 2000 + 1]
        return spreads(some, centres(some, self.parts))

    def questions(self, random: np.random.Generator) -> tuple[Floats, Floats]:
        """The evidence that is given, and the evidence that the answer is to agree with."""
        labels = self.labels[random.integers(len(self.labels), size=BATCH)]
        masks, truth = labels > 0, evidence.of_labels(labels, self.parts)
        if len(self.masks):
            masks[-UNLABELLED:] = self.masks[random.integers(len(self.masks), size=UNLABELLED)]
            truth[-UNLABELLED:] = evidence.of_masks(masks[-UNLABELLED:], self.parts)
        side = masks.shape[1]
        given = evidence.of_masks(masks, self.parts, _occluders(side, random))
        seeds = centres(labels[:FROM_SEEDS], self.parts)
        seeds += STRAY * side * random.standard_normal(seeds.shape)
        given[:FROM_SEEDS] = evidence.of_seeds(seeds, (side, side), self.sigma, self.spreads)
        # A drawing settles its pixels a few at a time, so any share of them may be known.
        shares = 1.2 * random.random((FROM_SEEDS, 1, 1, 1)) ** 3 - 0.01
        settled = random.random((FROM_SEEDS, 1, side, side)) < shares / 2
        given[:FROM_SEEDS] += settled * truth[:FROM_SEEDS]
        return given, truth


def _occluders(side: int, random: np.random.Generator) -> Flags:
    """Boxes and ovals, which hide a ninth on average. A few hide nothing."""
    middle = side * random.uniform(0.1, 0.9, (2, BATCH, 1, 1))
    reach = side * random.uniform(0.08, 0.3, (2, BATCH, 1, 1))
    offsets = np.abs(np.indices((side, side))[:, None] - middle) / reach
    kinds = random.random((BATCH, 1, 1))
    return np.asarray(((offsets ** np.where(kinds < 0.5, 20, 2)).sum(0) < 1) & (kinds < 0.85))


def tune(machine: ShapeMachine, material: Material, steps: int, run: Checkpoints) -> ShapeMachine:
    optimiser = torch.optim.AdamW(machine.parameters(), weight_decay=0.01, fused=True)
    done = 0
    if saved := run.load("tuning"):
        done = saved["done"]
        machine.load_state_dict(saved["machine"])
        optimiser.load_state_dict(saved["optimiser"])
    for step in trange(done, steps, desc="tuning", disable=None):
        questions = material.questions(np.random.default_rng(step))
        given, truth = (torch.from_numpy(each).to(machine.a.device) for each in questions)
        h1 = machine.mean_field(given, ROUNDS).h1
        logits = machine.logits(h1, given)
        loss = (logits.logsumexp(1) - (logits + truth).logsumexp(1)).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(machine.parameters(), 0.5)
        optimiser.param_groups[0]["lr"] = RATE * min((1 + step) / 50, 1 - step / steps)
        optimiser.step()
        if (1 + step) % 250 == 0 or 1 + step == steps:
            states = {"machine": machine.state_dict(), "optimiser": optimiser.state_dict()}
            run.save("tuning", {"done": 1 + step, **states})
    return machine
