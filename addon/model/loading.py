"""Read and check a model folder, and put it on a device that has shown that it can run it."""

import io
import json
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import reading
from ..runtime.choice import on_device
from ..runtime.folder_files import read_model_file
from .decoder import DECODERS
from .decoding import decode_vertices
from .description import Description
from .folders import find_model
from .model import Model
from .template import Part, load_template
from .validation import check_description, check_part


def _stamp(folder: Path) -> int:
    """Keys the caches, so that a folder trained again is read again."""
    return (folder / "model.json").stat().st_mtime_ns


@lru_cache(maxsize=8)
def _description(folder: Path, _stamp: int) -> Description:
    with reading(folder / "model.json"):
        description = Description.from_json(json.loads(read_model_file(folder, "model.json")))
        check_description(description)
    return description


def load_description(folder: Path) -> Description:
    return _description(folder, _stamp(folder))


def read_template(folder: Path) -> list[Part]:
    roles, content = dict(load_description(folder).roles), read_model_file(folder, "template.npz")
    with reading(folder / "template.npz"):
        template = load_template(roles, io.BytesIO(content))
        for part in template:
            check_part(part)
    return template


def _trial(model: Model) -> Floats:
    """Runs every graph, as sampling does and as the solver does."""
    usual, results = [next(iter(model.description.styles.values())).usual] * 2, []
    for name in DECODERS:
        decoder = model.decoder(name)
        latents = np.random.default_rng(0).standard_normal((2, decoder.sizes.latents))
        results.append(decoder.decode(usual, latents, jacobian=True).jacobian)
        vertices = decode_vertices(model, name, usual, latents, "low").values()
        results += [100 * part for part in vertices]  # so that the tolerance is in centimetres
    return np.concatenate(results, axis=None)


@lru_cache(maxsize=4)
def _model(folder: Path, _stamp: int, device: str) -> Model:
    on = partial(Model, folder, load_description(folder), read_template(folder), device)
    return on_device(device, on, _trial)


def load_model(name: str | Path = "chair", device: str = "auto") -> Model:
    folder = find_model(name)
    return _model(folder, _stamp(folder), device)
