"""Layer-wise pre-training, then variational EM. Both climb by stochastic approximation."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from shapewright.arrays import Flags, Floats, Ints
from shapewright.pictures import evidence

from ..devices import best_device
from .machine import ShapeMachine, Sizes, State, draw, draw_labels
from .seeds import sigma_for


@dataclass(frozen=True)
class Examples:
    """Whatever is known of each training mask: its labels, or its outline and perhaps seeds."""

    count: int
    evidence: Callable[[Ints], Floats]
    settled: bool  # whether that leaves no pixel's label in doubt


def labelled(labels: Ints, parts: int) -> Examples:
    return Examples(len(labels), lambda rows: evidence.of_labels(labels[rows], parts), settled=True)


def seeded(masks: Flags, seeds: Floats) -> Examples:
    """The joint model's data: binary masks b, and seeds s [N, P, 2]."""

    def known(rows: Ints) -> Floats:
        pull = evidence.of_seeds(seeds[rows], masks.shape[1:], sigma_for(masks))
        return evidence.of_masks(masks[rows], seeds.shape[1]) + pull

    return Examples(len(masks), known, settled=False)


@dataclass(frozen=True)
class Plan:
    steps: tuple[int, int, int] = (600, 300, 600)  # the first layer, the second, and both
    rates: tuple[float, float, float] = (2.5e-3, 1e-3, 4e-4)
    decay: float = 5e-3
    batch: int = 40  # and as many persistent chains
    rounds: int = 4  # of mean-field updates in an E-step

    @staticmethod
    def of(steps: int) -> Plan:
        return Plan((steps, steps // 2, steps))


class _Learner:
    def __init__(self, examples: Examples, sizes: Sizes, plan: Plan, seed: int) -> None:
        self.examples, self.plan, self.device = examples, plan, best_device()
        self.order = np.random.default_rng(seed)
        self.random = torch.Generator(self.device).manual_seed(seed)
        some = self._evidence(self.order.permutation(examples.count)[:2000])
        self.machine = ShapeMachine(some.softmax(1)[:, 1:].mean(0), sizes, self.random)

    def _evidence(self, rows: Ints) -> Tensor:
        return torch.from_numpy(self.examples.evidence(rows)).to(self.device)

    def _batch(self) -> Tensor:
        return self._evidence(self.order.integers(self.examples.count, size=self.plan.batch))

    def _first_guess(self) -> tuple[Tensor, Tensor]:
        """Labels by the evidence alone, and the first layer's answer to them."""
        m = self._batch().softmax(1)[:, 1:]
        return m, self.machine.middle(2 * self.machine.from_below(m))

    def first_layer(self) -> Iterator[tuple[State, State]]:
        """A restricted machine of m and h1. Its input is doubled, as it will have h2's as well."""
        machine, random = self.machine, self.random
        h1 = self._first_guess()[1]
        h2 = machine.top(h1)
        while True:
            m = draw_labels(machine.mask(draw(h1, random)), random)
            h1 = machine.middle(2 * machine.from_below(m))
            yield State(*self._first_guess(), h2), State(m, h1, h2)

    def second_layer(self) -> Iterator[tuple[State, State]]:
        """The same for h1 and h2."""
        machine, random = self.machine, self.random
        h2 = machine.top(self._first_guess()[1])
        while True:
            m, seen = self._first_guess()
            h1 = draw(machine.middle(2 * machine.from_above(draw(h2, random))), random)
            h2 = machine.top(h1)
            yield State(m, seen, machine.top(seen)), State(m, h1, h2)

    def jointly(self) -> Iterator[tuple[State, State]]:
        """The E-step's q for a batch, and one more step of the persistent chains."""
        machine, h1 = self.machine, draw(self._first_guess()[1], self.random)
        while True:
            _, h1, _ = chains = machine.gibbs(h1, self.random)
            q = machine.mean_field(self._batch(), self.plan.rounds, settled=self.examples.settled)
            yield q, chains

    def climb(self, stage: int, phases: Iterator[tuple[State, State]], *names: str) -> None:
        """The M-step: the gradient is the statistics under the data, less those of the chains."""
        machine, steps = self.machine, self.plan.steps[stage]
        parameters = {name: machine.get_parameter(name) for name in names}
        optimiser = torch.optim.Adam(parameters.values(), betas=(0.5, 0.99), eps=1e-4, fused=True)
        for step, (data, chains) in zip(range(steps), phases, strict=False):
            for name, parameter in parameters.items():
                parameter.grad = machine.statistic(name, chains) - machine.statistic(name, data)
                if name.startswith("W"):
                    parameter.grad.add_(parameter, alpha=self.plan.decay)
            optimiser.param_groups[0]["lr"] = self.plan.rates[stage] * (1 - step / steps)
            optimiser.step()


@torch.no_grad()
def learn(examples: Examples, sizes: Sizes, plan: Plan, seed: int = 0) -> ShapeMachine:
    learner = _Learner(examples, sizes, plan, seed)
    learner.climb(0, learner.first_layer(), "a", "W1", "c1")
    learner.climb(1, learner.second_layer(), "W2", "c2")
    learner.climb(2, learner.jointly(), "a", "W1", "c1", "W2", "c2")
    return learner.machine
