"""The methods that the experiments compare, and how each is scored."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from shapewright.arrays import Flags, Floats, Ints
from shapewright.geometry.interpolation import squared_distances
from shapewright.pictures import evidence
from shapewright.pictures.mask_model import labels_of

from . import tasks
from .datasets import MaskSet
from .learning import Plan, labelled, learn, seeded
from .machine import ShapeMachine, Sizes
from .seeds import path_labels, sigma_for, spreads, straight_labels
from .sheets import one_hot

SHOWN = 12
Scores = dict[str, float]
Pictures = dict[str, Floats]


@dataclass(frozen=True)
class Method:
    title: str
    source: str  # of the part labels: none, seeds by EM, euc1, euc2, or the truth
    placed: bool = False  # whether its seeds come from the true labels


METHODS = (
    Method("SBM", "none"),
    Method("MSBM", "seeds"),
    Method("Euc1", "euc1"),
    Method("Euc2", "euc2"),
    Method("MSBM, placed", "seeds", placed=True),
    Method("Euc1, placed", "euc1", placed=True),
    Method("MSBM ML", "truth", placed=True),
)


def _percent(wrong: Flags) -> float:
    return 100 * float(wrong.mean())


def _confusion(found: Ints, truth: Ints, parts: int) -> Ints:
    pairs = found.ravel().astype(int) * (1 + parts) + truth.ravel()
    return np.bincount(pairs, minlength=(1 + parts) ** 2).reshape(1 + parts, -1)[1:, 1:]


def part_ious(found: Ints, truth: Ints, parts: int) -> Floats:
    """[found, true] each pair of parts' intersection over union, over all the masks together."""
    shared = _confusion(found, truth, parts)
    return shared / np.maximum(shared.sum(0) + shared.sum(1, keepdims=True) - shared, 1)


def _label_scores(data: MaskSet, found: Ints, order: Ints | slice = slice(None)) -> Scores:
    ious = part_ious(found, data.test, data.parts)[order].diagonal()
    return {"labels": float(ious.mean()), **dict(zip(data.names, ious.tolist(), strict=True))}


@dataclass(frozen=True)
class Trial:
    data: MaskSet
    method: Method
    sizes: Sizes
    plan: Plan
    seed: int

    @property
    def parts(self) -> int:
        return 1 if self.method.source == "none" else self.data.parts

    @cached_property
    def seeds(self) -> Floats:
        return self.data.seeds(self.data.train, placed=self.method.placed)

    @cached_property
    def machine(self) -> ShapeMachine:
        masks, source = self.data.train > 0, self.method.source
        if source == "seeds":
            return learn(seeded(masks, self.seeds), self.sizes, self.plan, self.seed)
        heuristics = {"euc1": straight_labels, "euc2": path_labels}
        if source in heuristics:
            labels = heuristics[source](masks, self.seeds)
        else:
            labels = self.data.train.clip(0, self.parts)
        return learn(labelled(labels, self.parts), self.sizes, self.plan, self.seed)

    def _labelled(self, masks: Flags, seeds: Floats | None = None) -> Ints:
        known = evidence.of_masks(masks, self.parts)
        if seeds is not None:
            known += evidence.of_seeds(seeds, masks.shape[1:], sigma_for(masks))
        return labels_of(tasks.inferred(self.machine, known))

    @cached_property
    def _own_labels(self) -> Ints:
        return self._labelled(self.data.train > 0, self.seeds)

    def _from_seeds(self, seeds: Floats) -> Floats:
        """The binary model has no parts, so it is told only that the object covers each seed."""
        shape = self.data.test.shape[1:]
        if self.parts == 1:
            covered = np.asarray((evidence.squared_reach(seeds, shape) <= 0.5).any(1))
            known = evidence.of_masks(covered, 1, ~covered)
        else:
            usual = spreads(self._own_labels, self.seeds)
            known = evidence.of_seeds(seeds, shape, sigma_for(self.data.test), usual)
        return tasks.sampled(self.machine, known, 60, 40, self.seed)

    def samples(self) -> tuple[Scores, Pictures]:
        nothing = np.zeros((50, 1 + self.parts, *self.data.test.shape[1:]), np.float32)
        drawn = tasks.sampled(self.machine, nothing, 500, 1, self.seed)
        return {"novelty": _novelty(drawn.sum(1) > 0.5, self.data)}, {"samples": drawn[:SHOWN]}

    def scores(self) -> tuple[Scores, Pictures]:
        data, masks = self.data, self.data.test > 0
        seeds = data.seeds(data.test, placed=self.method.placed)
        filled, drawn = tasks.completed(self.machine, masks), self._from_seeds(seeds)
        likelihoods = np.where(masks, filled, 1 - filled).clip(1e-4)
        scores = {
            "completion": _percent((filled > 0.5) != masks),
            "loss": float(-np.log(likelihoods).mean()),
            "generation": _percent((drawn.sum(1) > 0.5) != masks),
        }
        pictures = {"completions": filled[:SHOWN, None], "from seeds": drawn[:SHOWN]}
        if data.names and self.parts > 1:
            # Parts found without labels take their names from the training masks.
            order = linear_sum_assignment(-part_ious(self._own_labels, data.train, data.parts).T)[1]
            scores |= _label_scores(data, labels := self._labelled(masks), order)
            scores["seeded"] = _label_scores(data, self._labelled(masks, seeds), order)["labels"]
            pictures["labels"] = one_hot(labels[:SHOWN], data.parts)[:, order]
        return scores, pictures


def _flat(masks: Flags | Floats) -> Floats:
    return masks.reshape(len(masks), -1).astype(np.float32)


def _novelty(masks: Flags, data: MaskSet) -> float:
    """The share of pixels in which a mask differs from the nearest training mask."""
    differences = squared_distances(_flat(masks), _flat(data.train > 0)).min(1)
    return 100 * float(differences.mean()) / masks[0].size


def _nearest(queries: Flags | Floats, among: Flags | Floats) -> Ints:
    return np.asarray(squared_distances(_flat(queries), _flat(among)).argmin(1))


def trivial_scores(data: MaskSet) -> dict[str, Scores]:
    """The mean mask, the nearest neighbour, and for samples, the test masks themselves."""
    train, test = data.train > 0, data.test > 0
    mean, filled = train.mean(0), np.zeros_like(test)
    for hidden in tasks.segments(test.shape[1:]):
        filled |= hidden & train[_nearest(test[:, ~hidden], train[:, ~hidden])]
    seeds = [data.seeds(labels, placed=False) for labels in (data.test, data.train)]
    wrong = _percent((mean > 0.5) != test)
    loss = float(-np.log(np.where(test, mean, 1 - mean).clip(1e-4)).mean())
    average = {"completion": wrong, "loss": loss, "generation": wrong}
    neighbour = {
        "completion": _percent(filled != test),
        "generation": _percent(train[_nearest(*seeds)] != test),
    }
    if data.names:
        commonest = (1 + one_hot(data.train, data.parts).sum(0).argmax(0)) * test
        borrowed = data.train[_nearest(test, train)] * test
        average |= _label_scores(data, commonest)
        neighbour |= _label_scores(data, np.where(borrowed, borrowed, commonest))
    held_out = {"novelty": _novelty(test, data)}
    return {"Mean mask": average, "Nearest neighbour": neighbour, "Test masks": held_out}
