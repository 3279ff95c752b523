"""From a model folder and a listing of real meshes to that folder's readers of pictures."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from onnx import helper
from torch import Tensor, nn

from shapewright.errors import ShapewrightError
from shapewright.files.atomic import write_whole
from shapewright.model.loading import load_model
from shapewright.model.model import Model
from shapewright.pictures.answers import COARSE, FORMAT, OUTLINE, PHOTO, vocabulary
from shapewright.pictures.backbone import GRID, SIDE, WIDTH

from ..checkpoints import Checkpoints
from ..masks.views import rule
from ..models.traced import traced
from ..parallel import each
from ..real.listing import Listed
from ..recognition.recipe import with_fits
from . import outlines, scenes, trainer
from .networks import OutlineReader, PhotoReader
from .scenes import Cast, Example
from .subjects import of_specimen

CREDITS = "pictures.credits.txt"
_NOTICE = (
    "The readers of photos and of silhouettes learnt from pictures of the model's own shapes and\n"
    "of the meshes below. Each mesh had its materials replaced, and was turned and stretched.\n"
    "No author endorses this use."
)


@dataclass(frozen=True)
class Recipe:
    photos: int
    photo_steps: int
    silhouettes: int
    silhouette_steps: int


def _write(
    model: Model,
    name: str,
    network: nn.Module,
    given: Mapping[str, Tensor],
    outputs: Sequence[str],
    swatches: Mapping[str, list[str]],
) -> None:
    graph, about = traced(network, given, outputs), model.description
    stated = {"swatches": swatches, "rules": {label: rule(label) for label in about.labels}}
    texts = {key: json.dumps(value) for key, value in stated.items()}
    helper.set_model_props(graph, {"format": FORMAT, "vocabulary": vocabulary(about), **texts})
    write_whole(model.folder / f"{name}.onnx", graph.SerializeToString())


def write_photo_reader(model: Model, network: PhotoReader) -> None:
    given = {
        "features": torch.zeros(1, 1 + GRID**2, WIDTH),
        "hints": torch.zeros(1, GRID**2, 2),
        "colours": torch.zeros(1, SIDE, SIDE, 3),
    }
    _write(model, PHOTO, network, given, ["answers", "masks", "cover"], trainer.swatches(model))


def write_outline_reader(model: Model, network: OutlineReader) -> None:
    _write(model, OUTLINE, network, {"cover": torch.zeros(1, COARSE, COARSE)}, ["answers"], {})


def write_credits(folder: Path, listed: Sequence[Listed]) -> None:
    entries = sorted(one.credit for one in listed)
    write_whole(folder / CREDITS, "\n\n".join([_NOTICE, *entries]).encode() + b"\n")


def _chunk(
    make: Callable[[Cast, int, int], Example], cast: Cast, run: Checkpoints, task: tuple[int, int]
) -> Example:
    return run.stage(f"{make.__name__}-{task[0]}", partial(make, cast, *task))


def _made(
    make: Callable[[Cast, int, int], Example], cast: Cast, count: int, chunk: int, run: Checkpoints
) -> Example:
    tasks = [*enumerate(min(chunk, count - first) for first in range(0, count, chunk))]
    chunks = each(partial(_chunk, make, cast, run), tasks, make.__name__)
    return {name: np.concatenate([one.pop(name) for one in chunks]) for name in [*chunks[0]]}


def build(folder: Path, listed: Sequence[Listed], recipe: Recipe, run: Checkpoints) -> None:
    if not (model := load_model(folder, "cpu")).priors:
        raise ShapewrightError(f"{folder} was not trained on a kit, which these readers need.")
    cast = Cast(folder, run.stage("real", lambda: [*map(of_specimen, with_fits(folder, listed))]))
    photos = _made(scenes.photos, cast, recipe.photos, 250, run)
    write_photo_reader(model, trainer.train_on_photos(model, photos, recipe.photo_steps, run))
    drawn = _made(outlines.silhouettes, cast, recipe.silhouettes, 5000, run)
    steps = recipe.silhouette_steps
    write_outline_reader(model, trainer.train_on_silhouettes(model, drawn, steps, run))
    if listed:
        write_credits(folder, listed)
