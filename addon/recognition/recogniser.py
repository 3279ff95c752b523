"""A model folder's two networks for external meshes: the compass and the reader."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError
from ..model.model import Model
from . import inputs
from .answers import LEAST_SCALE, UNIT, spans, vocabulary
from .inputs import Samples, quarter_turns, rotation_by

GRAPHS = ("compass", "reader")
FORMAT = "1"
DRAWS = 4  # sets of points, whose answers are averaged
ASKED = 2048  # places in one call
TURNS = quarter_turns()
# The way up that a file's format names, the other of Y and Z, and each of the four left.
ODDS_OF_UP = (0.85, 0.13, 0.005)


def has_recogniser(model: Model) -> bool:
    return any((model.folder / f"{graph}.onnx").exists() for graph in GRAPHS)


def log_softmax(logits: Floats) -> Floats:
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))


def _run(model: Model, graph: str, given: Mapping[str, Floats]) -> list[Floats]:
    stated = model.on_the_cpu.session(graph).get_modelmeta().custom_metadata_map
    path = model.folder / f"{graph}.onnx"
    if stated.get("format") != FORMAT or stated.get("vocabulary") != vocabulary(model.description):
        raise ShapewrightError(f"{path} is another model's, or needs a later Shapewright.")
    results = model.on_the_cpu.run(graph, given)
    if not all(np.isfinite(each).all() for each in results):
        raise ShapewrightError(f"{path} is damaged.")
    return results


def _turn(model: Model, samples: Samples, shown: Floats, log_odds: Floats) -> Floats:
    """One estimate of the rotation, from the samples turned each of the `shown` ways."""
    patches = [inputs.patches(samples.turned(t), draw=i)[..., :6] for i, t in enumerate(shown)]
    logits, rests = _run(model, "compass", {"patches": np.stack(patches)})
    # Which answer stands for each turn of the samples themselves.
    same = np.einsum("sij,tik,ajk->sta", shown, TURNS, TURNS, optimize=True).argmax(2)
    votes = np.take_along_axis(log_softmax(logits), same, axis=1)
    best = int((2 * votes.mean(0) + log_odds).argmax())
    rest = np.einsum("sj,sij->si", rests[np.arange(len(shown)), same[:, best]], shown)
    return np.asarray(rotation_by(-np.median(rest, axis=0)) @ TURNS[best])


def upright(model: Model, samples: Samples, y_up: bool) -> Floats:
    """The rotation that gives the samples Z up and their front towards -Y."""
    first, second, other = ODDS_OF_UP
    odds = np.repeat([*((second, first) if y_up else (first, second)), *[other] * 4], 4)
    rotation = _turn(model, samples, TURNS, np.log(odds))
    for _ in range(2):
        stays_up = np.where(np.arange(len(TURNS)) < 4, 0, -np.inf)
        rotation = rotation @ _turn(
            model, samples.turned(rotation), TURNS[[*range(4)] * 2], stays_up
        )
    return rotation


@dataclass(frozen=True)
class Reading:
    """What the reader says of samples that stand right, in their own frame."""

    model: Model
    samples: Samples
    middle: float | None  # where x is in the mirror plane, if that is known
    metres: float  # in one of their units, as far as the file tells

    @cached_property
    def _shown(self) -> dict[str, Floats]:
        patches = [inputs.patches(self.samples, self.middle, draw) for draw in range(DRAWS)]
        facts = inputs.facts(self.samples, self.middle, self.metres * self.samples.radius)
        return {"patches": np.stack(patches), "facts": np.tile(facts, (DRAWS, 1))}

    def _read(self, queries: Floats, draws: int) -> list[Floats]:
        given = {name: each[:draws] for name, each in self._shown.items()}
        given["queries"] = np.tile(queries, (draws, 1, 1))
        return [each.mean(0) for each in _run(self.model, "reader", given)]

    @cached_property
    def _answers(self) -> dict[str, Floats]:
        kinds, answers, _ = self._read(np.zeros((1, inputs.QUERY_CHANNELS), np.float32), DRAWS)
        assert self.model.priors
        where = spans(self.model.description, self.model.priors.size)
        return {"kind": kinds} | {name: answers[span] for name, span in where.items()}

    def log_odds(self, name: str) -> Floats:
        """Of each "kind", "harm" or "style", or of a group's options, as in ":arms"."""
        return log_softmax(self._answers[name])

    @property
    def latents(self) -> Floats:
        """Those that all styles share."""
        return self._answers["latents"]

    @property
    def _measures(self) -> Floats:
        """Their medians, and their standard deviations."""
        scales = UNIT * np.exp(self._answers["scales"]) + LEAST_SCALE
        return np.array([UNIT * self._answers["measures"], 2**0.5 * scales])

    @property
    def box(self) -> tuple[Floats, Floats]:
        """The whole shape's least and greatest coordinates [2, 3], and their deviations."""
        beyond, deviations = self.samples.radius * self._measures[:, :6].reshape(2, 2, 3)
        return self.samples.box + beyond.clip(0) * [[-1], [1]], deviations

    @property
    def likely_middle(self) -> tuple[float, float]:
        """And its deviation."""
        offset, deviation = self.samples.radius * self._measures[:, 6]
        return float(self.samples.centre[0] + offset), float(deviation)

    @property
    def life_size(self) -> tuple[float, float]:
        """The metres in one of the samples' units, and the deviation of its logarithm."""
        logarithm, deviation = self._measures[:, 7]
        return float(np.exp(logarithm) / self.samples.radius), float(deviation)

    def ask(self, points: Floats) -> Floats:
        """[M, 2 + labels] the logits that the whole shape's surface nearest to each place is lost,
        that the place is on that surface, and of each label."""
        assert self.middle is not None
        queries = inputs.queries(self.samples, self.middle, points)
        batches = np.array_split(queries, len(queries) // ASKED + 1)
        return np.concatenate([self._read(batch, 2)[2] for batch in batches])
