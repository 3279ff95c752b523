"""A trained mask model: it fills in a silhouette, labels it by part, and draws one from seeds."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..errors import DamageError, ShapewrightError, reading
from ..model.model import Model
from ..runtime.choice import on_device
from ..runtime.folder_files import read_model_file
from ..runtime.keeping import kept
from ..runtime.sessions import Runtime
from ..steps import Steps, run_to_end
from . import evidence
from .colours import MOST_PARTS
from .filters import blurred
from .frames import THIN, Frame, bounds

FORMAT = 1
DRAWING, COOLING = 24, 0.7  # the rounds of a drawing, and their temperature
BOLD = 0.35  # the probability that puts a pixel in a drawing, where legs are never sure
GROWTH = 0.25  # how far past what shows an object may reach, as a share of its size


def labels_of(parts: Floats) -> Ints:
    """From probabilities [..., P, H, W]: the likeliest part where the object is likelier than not,
    and 0 elsewhere."""
    return np.asarray((1 + parts.argmax(-3)) * (parts.sum(-3) > 0.5))


@dataclass(frozen=True)
class MaskDescription:
    labels: tuple[str, ...]
    side: int  # pixels
    sigma: float
    spreads: tuple[float, ...]  # each part's usual mean squared distance from its seed
    seeds: tuple[tuple[float, float], ...]  # a usual mask's, from 0 to 1 across and down
    parts: Mapping[str, tuple[str, ...]]  # the labels that each part of the shape model may have

    def check(self) -> None:
        numbers = np.column_stack([self.seeds, self.spreads]).astype(float)
        names = [*self.labels, *(label for labels in self.parts.values() for label in labels)]
        if not (
            numbers.shape == (len(self.labels), 3)
            and len(self.labels) <= MOST_PARTS
            and np.isfinite(numbers).all()
            and all(isinstance(name, str) for name in names)
            and type(self.side) is int
            and 4 <= self.side <= 512
            and 0.01 < self.sigma < 1e4
        ):
            raise DamageError("its labels, seeds and sizes do not agree")

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    @staticmethod
    def read(folder: Path) -> MaskDescription:
        if not (path := folder / "masks.json").is_file():
            raise ShapewrightError(f"The model in {folder} has no mask model.")
        with reading(path):
            data = json.loads(read_model_file(folder, path.name))
            if (found := data.pop("format")) != FORMAT:
                raise ShapewrightError(
                    f"The mask model has format {found}, and this version of Shapewright reads "
                    f"format {FORMAT}. Update Shapewright."
                )
            described = MaskDescription(**{**data, "labels": tuple(data["labels"])})
            described.check()
        return described


class MaskModel:
    def __init__(self, folder: Path, device: str = "auto") -> None:
        self.description = about = MaskDescription.read(folder)
        blank = np.zeros((1, 1 + len(about.labels), about.side, about.side), np.float32)
        self.runtime = on_device(
            device, partial(Runtime, folder), lambda on: on.run("masks", {"evidence": blank})[0]
        )

    def infer(self, known: Floats) -> Floats:
        """From evidence [B, 1 + P, side, side] to the parts' probabilities [B, P, side, side]."""
        return np.asarray(self.runtime.run("masks", {"evidence": known})[0])

    def _within(self, frame: Frame, mask: Flags, hidden: Flags) -> Floats:
        side, parts = self.description.side, len(self.description.labels)
        unknown = frame.cut(hidden, side) > 0.25
        known = evidence.of_masks(frame.cut(mask, side)[None] >= THIN, parts, unknown)
        return np.array([frame.paste(part, mask.shape) for part in self.infer(known)[0]])

    def complete(self, mask: Flags, hidden: Flags | None = None) -> Floats:
        """[P, H, W] each part's probability at each pixel of a mask of any size. Where the mask is
        not `hidden`, they add up to it."""
        hidden = np.zeros_like(mask) if hidden is None else hidden
        if not (mask := mask & ~hidden).any():
            raise ShapewrightError("None of the mask shows.")
        parts = self._within(Frame.round(box := bounds(mask)), mask, hidden)
        # What was hidden may have set the object's size, and so its frame.
        reach = box + GROWTH * np.ptp(box, axis=0).max() * np.array([[-1], [1]])
        for _ in range(2):
            grown = bounds(mask | hidden & (parts.sum(0) > 0.5)).clip(*reach)
            if (grown != box).any():
                parts = self._within(Frame.round(box := grown), mask, hidden)
        # A member too thin for the model's pixels takes the label that is usual near it.
        shares = (
            parts
            + 1e-3 * np.array([blurred(part, len(mask) // 24 + 1) for part in parts]).clip(0)
            + 1e-9
        )
        return np.where(hidden, parts, mask * shares / shares.sum(0))

    def seeded(self, seeds: Mapping[str, tuple[float, float]]) -> Floats:
        """The evidence of seeds as `draw` takes them."""
        about = self.description
        if unknown := seeds.keys() - set(about.labels):
            raise ShapewrightError(f"No part {min(unknown)!r}. Seed: {', '.join(about.labels)}.")
        if not seeds or not all(0 <= value <= 1 for seed in seeds.values() for value in seed):
            raise ShapewrightError("Give at least one seed, and keep each within the frame.")
        pixels = about.side * np.array([[seeds.get(name, (np.nan,) * 2) for name in about.labels]])
        return evidence.of_seeds(pixels, (about.side,) * 2, about.sigma, np.array(about.spreads))

    def draw(self, seeds: Mapping[str, tuple[float, float]], seed: int = 0) -> Floats:
        """[P, side, side] a mask, given an x and a y from 0 to 1 for each part that it has."""
        return run_to_end(self.drawing(seeds, seed))

    def drawing(self, seeds: Mapping[str, tuple[float, float]], seed: int) -> Steps[Floats]:
        """Seeds leave much open, and the mean of all that they allow is a blur. So pixels are drawn
        a few at a time, and each round is conditioned on those before it."""
        about, seeded = self.description, self.seeded(seeds)
        self.runtime.session("masks")  # opening it is a step's work
        shape = (about.side, about.side)
        random, known = np.random.default_rng(seed), np.zeros_like(seeded)
        turns = np.digitize(random.random(shape), np.geomspace(0.004, 0.9, DRAWING))
        for turn in range(DRAWING):
            yield None
            parts = self.infer(seeded + known)
            chances = np.concatenate([1 - parts.sum(1, keepdims=True), parts], axis=1).clip(1e-9)
            drawn = (np.log(chances) + COOLING * random.gumbel(size=chances.shape)).argmax(1)
            known += evidence.of_labels(drawn, len(about.labels)) * (turns == turn)
        # Each pixel is then foretold from the others, which clears the specks that chance left.
        quarters = (np.indices(shape) % 2 * [[[1]], [[2]]]).sum(0) == np.arange(4)[:, None, None]
        parts = np.zeros_like(parts[0])
        for left_out in quarters:
            yield None
            parts += self.infer(seeded + known * ~left_out)[0] * left_out
        return np.asarray(parts / np.maximum(parts.sum(0), 2 * BOLD))


@kept(1)
def _load(model: Model, _stamp: int) -> MaskModel:
    return MaskModel(model.folder, "cpu" if model.choice == "auto" else model.choice)


def mask_model_of(model: Model) -> MaskModel | None:
    """The one in its folder, if there is one. It runs on a GPU only if that was named, since a
    picture's few calls take the CPU less time than a GPU takes to start."""
    if not (path := model.folder / "masks.json").is_file():
        return None
    return _load(model, path.stat().st_mtime_ns)
