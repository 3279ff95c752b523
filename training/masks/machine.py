"""The multinomial Shape Boltzmann Machine. With one part it is the binary one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

REST = 0.25  # the activity about which hidden units are centred


@dataclass(frozen=True)
class Sizes:
    first: int = 1000  # hidden units, over all patches
    second: int = 200
    grid: int = 2  # patches along each side
    overlap: int = 4  # pixels

    def stride(self, pixels: int) -> int:
        if (pixels - self.overlap) % self.grid:
            raise ValueError(f"{self.grid} equal patches cannot cover {pixels} pixels")
        return (pixels - self.overlap) // self.grid


class State(NamedTuple):
    """Values of all the units, or their probabilities."""

    m: Tensor  # [B, P, H, W], one-hot over the parts, and all zero on the background
    h1: Tensor  # [B, J], patch by patch
    h2: Tensor  # [B, K]


class ShapeMachine(nn.Module):
    """p(m, h1, h2) ∝ exp(a m + m W1 h1 + c1 h1 + h1 W2 h2 + c2 h2).

    Each unit of h1 sees one patch, and all patches share W1. In the two products each layer has
    its usual value taken off, which only redefines the biases, and conditions the gradients.
    """

    usual: Tensor

    def __init__(self, usual: Tensor, sizes: Sizes, random: torch.Generator) -> None:
        """`usual` [P, H, W] is how often each pixel has each part."""
        super().__init__()
        parts, rows, columns = usual.shape
        self.sizes, self.strides = sizes, (sizes.stride(rows), sizes.stride(columns))
        self.patch = (parts, *(stride + sizes.overlap for stride in self.strides))
        self.register_buffer("usual", usual.clone())
        own, inputs = sizes.first // sizes.grid**2, self.patch[0] * self.patch[1] * self.patch[2]
        rest = float(torch.tensor(REST).logit())

        def weights(*shape: int) -> nn.Parameter:
            normal = torch.randn(shape, generator=random, device=random.device)
            return nn.Parameter(0.01 * normal)

        self.a = nn.Parameter(((usual + 0.002) / (1.002 - usual.sum(0))).log())
        self.W1, self.W2 = weights(inputs, own), weights(own * sizes.grid**2, sizes.second)
        self.c1, self.c2 = (nn.Parameter(torch.full((n,), rest)) for n in self.W2.shape)
        self.to(usual.device)

    def _patches(self, m: Tensor) -> Tensor:
        """[B patches, pixels of a patch]"""
        centred = m - self.usual
        windows = centred.unfold(2, self.patch[1], self.strides[0])
        windows = windows.unfold(3, self.patch[2], self.strides[1])
        return windows.permute(0, 2, 3, 1, 4, 5).reshape(-1, len(self.W1))

    def from_below(self, m: Tensor) -> Tensor:
        """The mask's input to h1."""
        return (self._patches(m) @ self.W1).view(len(m), -1)

    def from_above(self, h2: Tensor) -> Tensor:
        return (h2 - REST) @ self.W2.T

    def top(self, h1: Tensor) -> Tensor:
        """p(h2 = 1 | h1)"""
        return torch.sigmoid(self.c2 + (h1 - REST) @ self.W2)

    def middle(self, inputs: Tensor) -> Tensor:
        """p(h1 = 1 | the inputs from below and above, summed)"""
        return torch.sigmoid(self.c1 + inputs)

    def logits(self, h1: Tensor, evidence: Tensor | float = 0.0) -> Tensor:
        """[B, 1 + P, H, W] log p(m_i | h1, evidence), up to a constant for each pixel."""
        grid, (down, across), (_, tall, wide) = self.sizes.grid, self.strides, self.patch
        patches = (h1 - REST).view(-1, self.W1.shape[1]) @ self.W1.T
        field = (with_background(self.a) + evidence).expand(len(h1), -1, -1, -1).contiguous()
        for number, patch in enumerate(patches.view(len(h1), -1, *self.patch).unbind(1)):
            y, x = number // grid * down, number % grid * across
            field[:, 1:, y : y + tall, x : x + wide] += patch
        return field

    def mask(self, h1: Tensor, evidence: Tensor | float = 0.0) -> Tensor:
        return self.logits(h1, evidence).softmax(1)[:, 1:]

    def energy(self, state: State) -> Tensor:
        m, h1, h2 = state
        coupled = (self.from_below(m) + self.from_above(h2)) * (h1 - REST)
        return -(m * self.a).sum((1, 2, 3)) - h1 @ self.c1 - h2 @ self.c2 - coupled.sum(1)

    def statistic(self, parameter: str, state: State) -> Tensor:
        """Minus the energy's gradient for that parameter, as a mean over the batch."""
        m, h1, h2 = state
        if parameter == "W1":
            return self._patches(m).T @ ((h1 - REST) / len(m)).view(-1, self.W1.shape[1])
        if parameter == "W2":
            return (h1 - REST).T @ ((h2 - REST) / len(m))
        return {"a": m, "c1": h1, "c2": h2}[parameter].mean(0)

    def guess(self, evidence: Tensor) -> Tensor:
        """The mask's probabilities if the hidden units had no say."""
        return (with_background(self.a) + evidence).softmax(1)[:, 1:]

    def mean_field(self, evidence: Tensor, rounds: int, *, settled: bool = False) -> State:
        """The E-step: the fully factorised q nearest to p(m, h1, h2 | evidence).

        If the evidence has `settled` every pixel's label, only the hidden layers are updated.
        """
        m = self.guess(evidence)
        below = self.from_below(m)
        h2 = self.top(self.middle(2 * below))  # doubled, for want of input from above
        for number in range(rounds):
            if number and not settled:
                below = self.from_below(m)
            h1 = self.middle(below + self.from_above(h2))
            h2 = self.top(h1)
            if not settled:
                m = self.mask(h1, evidence)
        return State(m, h1, h2)

    def gibbs(self, h1: Tensor, random: torch.Generator, evidence: Tensor | float = 0.0) -> State:
        """Draw m and h2 given h1, and then h1 again."""
        m, h2 = draw_labels(self.mask(h1, evidence), random), draw(self.top(h1), random)
        return State(m, draw(self.middle(self.from_below(m) + self.from_above(h2)), random), h2)


def with_background(logits: Tensor) -> Tensor:
    return nn.functional.pad(logits, (0, 0, 0, 0, 1, 0))


def _uniform(like: Tensor, random: torch.Generator) -> Tensor:
    return torch.rand(like.shape, generator=random, device=like.device)


def draw(probabilities: Tensor, random: torch.Generator) -> Tensor:
    return (_uniform(probabilities, random) < probabilities).float()


def draw_labels(m: Tensor, random: torch.Generator) -> Tensor:
    past = m.cumsum(1) - _uniform(m[:, :1], random)
    return ((past > 0) & (past <= m)).float()
