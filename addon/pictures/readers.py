"""A model folder's two networks for pictures: one reads photos, and one silhouettes."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError, reading
from ..model.model import Model
from ..recognition.recogniser import log_softmax
from ..runtime.sessions import plain_runtime
from ..steps import Steps, pausable
from . import backbone, camera
from .answers import ANGLE, COARSE, FORMAT, HEADINGS, OUTLINE, PHOTO, spans, vocabulary
from .frames import Frame, bounds
from .prompts import Prompt
from .regions import Rules

NEAR = np.radians(35)  # headings closer than this are one guess
LEAST_CHANCE = 0.12  # of a second guess


def has_reader(model: Model, graph: str) -> bool:
    return (model.folder / f"{graph}.onnx").exists()


def _stated(model: Model, graph: str, key: str) -> Any:
    stated = model.on_the_cpu.session(graph).get_modelmeta().custom_metadata_map
    path = model.folder / f"{graph}.onnx"
    if stated.get("format") != FORMAT or stated.get("vocabulary") != vocabulary(model.description):
        raise ShapewrightError(f"{path} is another model's, or needs a later Shapewright.")
    with reading(path):
        return json.loads(stated[key])


def rules_of(model: Model) -> Rules:
    return dict(_stated(model, PHOTO, "rules"))


@dataclass(frozen=True)
class Guess:
    """What a reader says of a picture, by the names in `answers.spans`."""

    reader: str
    answers: Mapping[str, Floats]
    swatches: Mapping[str, Sequence[str]]

    @staticmethod
    def mean(guesses: Sequence[Guess]) -> Guess:
        """Of the answers that they all have."""
        names = [name for name in guesses[0].answers if all(name in g.answers for g in guesses)]
        means = {name: np.mean([each.answers[name] for each in guesses], axis=0) for name in names}
        return replace(guesses[0], answers=means)

    def mirrored(self) -> Guess:
        """For the picture's mirror image."""
        heading = np.roll(self.answers["heading"][::-1], 1)
        turned = {"heading": heading, "angles": self.answers["angles"] * [1, 1, -1]}
        return replace(self, answers={**self.answers, **turned})

    def log_odds(self, name: str) -> Floats:
        return log_softmax(self.answers[name])

    @property
    def belongs(self) -> float:
        """The probability that the object is of the model's class."""
        return float(np.exp(self.log_odds("kind")[0]))

    @cached_property
    def views(self) -> list[tuple[Floats, float]]:
        """The camera's likeliest angles, each with its probability."""
        turns = np.exp(2j * np.pi * np.arange(HEADINGS) / HEADINGS)
        chances, found = np.exp(self.log_odds("heading")), list[tuple[Floats, float]]()
        is_near = np.abs(np.angle(turns / turns[:, None])) < NEAR
        while (own := chances * is_near[chances.argmax()]).sum() > LEAST_CHANCE or not found:
            angles = np.append(np.angle(own @ turns), ANGLE * self.answers["angles"])
            angles[camera.CLOSENESS] = max(angles[camera.CLOSENESS], 2 * camera.FARTHEST)
            angles[camera.ROLL] *= self.reader == PHOTO
            found.append((angles, float(own.sum())))
            chances = chances - own
        return found[:2]


def _read(model: Model, graph: str, given: Mapping[str, Floats]) -> tuple[Guess, list[Floats]]:
    assert model.priors
    swatches = _stated(model, graph, "swatches")
    where = spans(model.description, model.priors.size, swatches)
    batches = {name: each[None].astype(np.float32) for name, each in given.items()}
    answers, *rest = results = [each[0] for each in model.on_the_cpu.run(graph, batches)]
    is_whole = len(answers) == max(span.stop for span in where.values())
    if not (is_whole and all(np.isfinite(each).all() for each in results)):
        raise ShapewrightError(f"{model.folder / graph}.onnx is damaged.")
    return Guess(graph, {name: answers[span] for name, span in where.items()}, swatches), rest


def read_silhouette(model: Model, cover: Floats) -> Guess:
    """`cover` [H, W] is from 0 to 1."""
    framed = Frame.round(bounds(cover > 0.5)).cut(cover, COARSE)
    own, other = (_read(model, OUTLINE, {"cover": each})[0] for each in (framed, framed[:, ::-1]))
    return Guess.mean([own, other.mirrored()])


@dataclass(frozen=True)
class Look:
    """What the reader of photos makes of one square picture."""

    guess: Guess
    cover: Floats  # [SIDE, SIDE]
    regions: Floats  # [regions, COARSE, COARSE] each as if it were alone


@pausable
def read_photo(model: Model, colours: Floats, prompt: Prompt, device: str) -> Steps[Look]:
    """`colours` are sRGB [SIDE, SIDE, 3], and the prompt is in shares of that side."""
    batch = colours[None].astype(np.float32)
    (features,) = yield from backbone.features.steps(batch, plain_runtime(device))
    yield None
    given = {"features": features, "hints": prompt.hints(), "colours": colours}
    guess, (masks, cover) = _read(model, PHOTO, given)
    return Look(guess, cover, masks[1:])
