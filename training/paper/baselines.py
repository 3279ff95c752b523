"""The models that are compared. All see the same coordinates, and have the same least noise."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from shapewright.model.description import Arrangement

from ..checkpoints import Checkpoints
from ..devices import best_device
from ..models import inference
from ..models.factor_analysis import FactorAnalyser, conditional_mean, low_rank_log_density
from ..models.shape_fa import ShapeFA, StyleCodes, encode, existences, fit_parts, fit_top
from ..models.shape_vae import Architecture, log_normal
from ..models.vae_training import Batches, Schedule, make_vae, train
from ..shapes import ShapeSet, StyleShapes

NOISE = 0.005  # the least deviation of any coordinate, in the data's units
CODE_SHARE = 15  # a part has this many coordinates for each number in its code
COMMON = 50  # examples that an arrangement needs for a model of its own
# Chosen on the validation split: the length of our codes and latents, and the noise's scales.
OUR_SIZE, CAUTION = 48, 3.0
SCALES = [2 ** (step / 2) for step in range(-8, 9)]


def coordinates(shapes: StyleShapes) -> StyleCodes:
    """The keypoints themselves, [N, S, D]."""
    slots = shapes.style.slots
    x = torch.zeros(len(shapes), len(slots), 3 * shapes.keypoints[slots[0]].shape[1]).double()
    for slot, name in enumerate(slots):
        x[shapes.rows[name], slot] = torch.from_numpy(shapes.keypoints[name]).flatten(1).double()
    exists = existences(shapes.style, shapes.style.arrangements)[shapes.arrangements]
    return StyleCodes(x, exists, exists, torch.full_like(x[0], NOISE**2))


def _groups(shapes: StyleShapes) -> Iterator[tuple[Arrangement, Tensor, list[int]]]:
    """Each arrangement that occurs, with its shapes' rows and its slots."""
    for index in np.unique(shapes.arrangements):
        arrangement = shapes.style.arrangements[index]
        rows = torch.from_numpy(np.flatnonzero(shapes.arrangements == index))
        yield arrangement, rows, shapes.style.slots_of(arrangement)


def _select(codes: StyleCodes, rows: Tensor, slots: list[int]) -> StyleCodes:
    u, known, exists = (a[rows][:, slots] for a in (codes.u, codes.known, codes.exists))
    return StyleCodes(u, known, exists, codes.least_variance[slots])


def _independent(codes: StyleCodes, latents: int) -> FactorAnalyser:
    """Each coordinate's own mean and variance, and no factors."""
    weight = codes.known[..., None].double()
    mu = (codes.u * weight).sum(0) / weight.sum(0)
    Psi = (((codes.u - mu) * weight) ** 2).sum(0) / weight.sum(0)
    return FactorAnalyser(mu.new_zeros(*mu.shape, latents), mu, Psi.maximum(codes.least_variance))


class Baseline(Protocol):
    def log_likelihood(self, shapes: StyleShapes, samples: int) -> Tensor:
        """[N] log p(x_v | e)."""

    def complete(self, shapes: StyleShapes, visible: Tensor) -> Tensor:
        """[N, S, D], given the coordinates that are `visible` [S, D]."""

    def decode(self, arrangement: Arrangement, random: torch.Generator) -> Tensor:
        """[parts, D] a sample's mean."""


class Diagonal:
    """One for each arrangement. The rare ones share one, which has seen all the shapes."""

    def __init__(self, training: StyleShapes) -> None:
        self.style, codes = training.style, coordinates(training)
        self.shared = _independent(codes, 0)
        self.own = {
            arrangement.parts: _independent(_select(codes, rows, slots), 0)
            for arrangement, rows, slots in _groups(training)
            if len(rows) >= COMMON
        }

    def _moments(self, arrangement: Arrangement) -> tuple[Tensor, Tensor]:
        if own := self.own.get(arrangement.parts):
            return own.mu, own.Psi
        slots = self.style.slots_of(arrangement)
        return self.shared.mu[slots], self.shared.Psi[slots]

    def log_likelihood(self, shapes: StyleShapes, samples: int) -> Tensor:
        x = coordinates(shapes).u
        scores = x.new_zeros(len(x))
        for arrangement, rows, slots in _groups(shapes):
            scores[rows] = log_normal(x[rows][:, slots], *self._moments(arrangement)).sum((1, 2))
        return scores

    def complete(self, shapes: StyleShapes, visible: Tensor) -> Tensor:
        means = torch.zeros_like(coordinates(shapes).u)
        for arrangement, rows, slots in _groups(shapes):
            means[rows[:, None], slots] = self._moments(arrangement)[0]
        return means

    def decode(self, arrangement: Arrangement, random: torch.Generator) -> Tensor:
        return self._moments(arrangement)[0]


def _completed(
    shapes: StyleShapes,
    visible: Tensor,
    gaussian: Callable[[Arrangement], tuple[Tensor, Tensor, Tensor]],
    caution: float,
) -> Tensor:
    """For a linear model, the best latents have a closed form."""
    x = coordinates(shapes).u
    for arrangement, rows, slots in _groups(shapes):
        (mean, loading, noise), own = gaussian(arrangement), x[rows][:, slots]
        seen = visible[slots].flatten()
        filled = conditional_mean(own.flatten(1), seen, mean, loading, caution * noise)
        x[rows[:, None], slots] = filled.view_as(own)
    return x


def _drawn(fa: ShapeFA, arrangement: Arrangement, random: torch.Generator) -> Tensor:
    mean, loading, _ = fa.gaussian(arrangement)
    z = torch.randn(fa.tops[arrangement.style].W.shape[-1], generator=random).double()
    return (mean + loading[:, : len(z)] @ z).view(len(arrangement.parts), -1)


class Linear:
    """ShapeFA, with a top-level analyser for each arrangement. The rare ones share one."""

    def __init__(self, shapes: ShapeSet, latents: int) -> None:
        (training,) = shapes.styles
        self.style, size = training.style, coordinates(training).u.shape[-1]
        parts = fit_parts(shapes, size // CODE_SHARE, NOISE, steps=30)
        # The parts' analysers hold the least noise, so the codes need none to speak of.
        codes = encode(parts, training, size // CODE_SHARE, NOISE / size)
        styles, tops = {"": self.style}, {"": fit_top(codes, latents, 100)}
        for arrangement, rows, slots in _groups(training):
            if len(rows) >= COMMON:
                name = " ".join(arrangement.parts)
                styles[name] = replace(self.style, slots=arrangement.parts)
                tops[name] = fit_top(_select(codes, rows, slots), latents, 100)
        self.fa = ShapeFA(styles, parts, tops)

    def _own(self, arrangement: Arrangement) -> Arrangement:
        name = " ".join(arrangement.parts)
        return replace(arrangement, style=name if name in self.fa.tops else "")

    def log_likelihood(self, shapes: StyleShapes, samples: int) -> Tensor:
        x = coordinates(shapes).u
        scores = x.new_zeros(len(x))
        for arrangement, rows, slots in _groups(shapes):
            scores[rows] = self.fa.log_likelihood(
                self._own(arrangement), x[rows][:, slots].flatten(1)
            )
        return scores

    def complete(self, shapes: StyleShapes, visible: Tensor) -> Tensor:
        return _completed(shapes, visible, lambda a: self.fa.gaussian(self._own(a)), 1.0)

    def decode(self, arrangement: Arrangement, random: torch.Generator) -> Tensor:
        return _drawn(self.fa, self._own(arrangement), random)


class Ours:
    """ShapeFA as `fit` trains it: longer codes, and one top-level analyser for all arrangements.

    Some chairs stray much further from any model than others, so its noise also has a scale for
    each chair, which is summed out.
    """

    def __init__(self, shapes: ShapeSet) -> None:
        (training,) = shapes.styles
        parts = fit_parts(shapes, OUR_SIZE, NOISE, steps=30)
        codes = encode(parts, training, OUR_SIZE, NOISE / coordinates(training).u.shape[-1])
        name = training.style.name
        self.fa = ShapeFA({name: training.style}, parts, {name: fit_top(codes, OUR_SIZE, 100)})
        fits, self.odds = self._by_scale(training), torch.zeros(len(SCALES)).double()
        for _ in range(20):  # EM, with one made-up shape at each scale
            self.odds = ((fits + self.odds).softmax(1).sum(0) + 1).log().log_softmax(0)

    def _by_scale(self, shapes: StyleShapes) -> Tensor:
        x = coordinates(shapes).u
        scores = x.new_zeros(len(x), len(SCALES))
        for arrangement, rows, slots in _groups(shapes):
            mean, loading, noise = self.fa.gaussian(arrangement)
            residual = x[rows][:, slots].flatten(1) - mean
            for column, scale in enumerate(SCALES):
                raised = (scale * noise).clamp(min=NOISE**2)
                scores[rows, column] = low_rank_log_density(residual, loading, raised)
        return scores

    def log_likelihood(self, shapes: StyleShapes, samples: int) -> Tensor:
        return (self._by_scale(shapes) + self.odds).logsumexp(1)

    def complete(self, shapes: StyleShapes, visible: Tensor) -> Tensor:
        """Neighbouring keypoints' residuals are not independent, so the noise is taken larger."""
        return _completed(shapes, visible, self.fa.gaussian, CAUTION)

    def decode(self, arrangement: Arrangement, random: torch.Generator) -> Tensor:
        return _drawn(self.fa, arrangement, random)


class Neural:
    """ShapeVAE as in the paper. An analyser with no factors only standardises the coordinates."""

    def __init__(
        self, splits: tuple[StyleShapes, StyleShapes], latents: int, epochs: int, run: Checkpoints
    ) -> None:
        training, validation = map(coordinates, splits)
        self.slots, self.analyser = splits[0].style.slots, _independent(training, latents)
        architecture = Architecture(256, training.u.shape[-1] // CODE_SHARE, "tanh", head_gain=1.0)
        schedule = Schedule(-(-epochs * len(training.u) // 256), 256, 1e-3, every=1000, tuned=False)
        # `make_vae` lets the networks go down to a quarter of the variance that it is given.
        raised = replace(training, least_variance=4 * training.least_variance)
        self.vae = make_vae(architecture, [self.analyser], [raised], [range(len(self.slots))])
        batches = (Batches([self.analyser], [codes]) for codes in (training, validation))
        train(self.vae, next(batches), next(batches), schedule, run)
        self.vae.to(best_device())

    def log_likelihood(self, shapes: StyleShapes, samples: int) -> Tensor:
        batches = Batches([self.analyser], [coordinates(shapes)])
        return inference.log_likelihood(self.vae, batches, samples).double()

    def complete(self, shapes: StyleShapes, visible: Tensor) -> Tensor:
        codes = coordinates(shapes)
        return inference.complete(self.vae, codes.u, codes.exists, visible).double()

    @torch.no_grad()
    def decode(self, arrangement: Arrangement, random: torch.Generator) -> Tensor:
        e = torch.tensor([name in arrangement.parts for name in self.slots])
        z = torch.randn(1, 1, self.vae.W.shape[2], generator=random)
        given = (torch.tensor([0]), z, e[None, :, None])
        return self.vae.decode(*(a.to(self.vae.W.device) for a in given))[0][0, :, 0].cpu()[e]
