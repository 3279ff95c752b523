"""A trained mask model: it fills in a silhouette, labels it by part, and draws one from seeds."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..errors import ShapewrightError
from ..model import Model
from ..runtime import Runtime
from . import evidence
from .colours import MOST_PARTS
from .frames import THIN, Frame, bounds

FORMAT = 1
DRAWING, COOLING = 24, 0.7  # the rounds of a drawing, and their temperature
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

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    @staticmethod
    def read(folder: Path) -> MaskDescription:
        if not (path := folder / "masks.json").is_file():
            raise ShapewrightError(f"The model in {folder} has no mask model.")
        try:
            data = json.loads(path.read_bytes())
            if (found := data.pop("format")) != FORMAT:
                raise ShapewrightError(
                    f"The mask model has format {found}, and this version of Shapewright reads "
                    f"format {FORMAT}. Update Shapewright."
                )
            described = MaskDescription(**{**data, "labels": tuple(data["labels"])})
            if not len(described.labels) == len(described.seeds) <= MOST_PARTS:
                raise ValueError("its labels do not match its seeds")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ShapewrightError(f"{path} is damaged: {error!r}.") from error
        return described


class MaskModel:
    def __init__(self, folder: Path, device: str = "auto") -> None:
        self.description = MaskDescription.read(folder)
        self.runtime = Runtime(folder, device, "masks")

    def infer(self, known: Floats) -> Floats:
        """From evidence [B, 1 + P, side, side] to the parts' probabilities [B, P, side, side]."""
        return np.asarray(self.runtime.session("masks").run(None, {"evidence": known})[0])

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
        shares = parts + 1e-3 * _blurred(parts) + 1e-9
        return np.where(hidden, parts, mask * shares / shares.sum(0))

    def draw(self, seeds: Mapping[str, tuple[float, float]], seed: int = 0) -> Floats:
        """[P, side, side] a mask, given an x and a y from 0 to 1 for each part that is present.

        Seeds leave much open, and the mean of all that they allow is a blur. So pixels are drawn
        a few at a time, and each round is conditioned on those before it.
        """
        about = self.description
        if unknown := seeds.keys() - set(about.labels):
            raise ShapewrightError(f"No part {min(unknown)!r}. Seed: {', '.join(about.labels)}.")
        if not seeds or not all(0 <= value <= 1 for seed in seeds.values() for value in seed):
            raise ShapewrightError("Give at least one seed, and keep each within the frame.")
        places = about.side * np.array([[seeds.get(name, (np.nan,) * 2) for name in about.labels]])
        shape = (about.side, about.side)
        known = evidence.of_seeds(places, shape, about.sigma, np.array(about.spreads))
        random = np.random.default_rng(seed)
        turns = np.digitize(random.random(shape), np.geomspace(0.004, 0.5, DRAWING))
        for turn in range(DRAWING):
            parts = self.infer(known)
            chances = np.concatenate([1 - parts.sum(1, keepdims=True), parts], axis=1).clip(1e-9)
            drawn = (np.log(chances) + COOLING * random.gumbel(size=chances.shape)).argmax(1)
            known += evidence.of_labels(drawn, len(about.labels)) * (turns == turn)
        return self.infer(known)[0]


def _blurred(parts: Floats) -> Floats:
    whole = Frame(np.zeros(2), max(parts.shape[1:]))
    return np.array([whole.paste(whole.cut(part, 12), part.shape) for part in parts])


@lru_cache(maxsize=4)
def _load(folder: Path, _stamp: int, device: str) -> MaskModel:
    return MaskModel(folder, device)


def mask_model_of(model: Model) -> MaskModel | None:
    """The one in its folder, if there is one, on the same device."""
    if not (path := model.folder / "masks.json").is_file():
        return None
    return _load(model.folder, path.stat().st_mtime_ns, model.runtime.device.name)
