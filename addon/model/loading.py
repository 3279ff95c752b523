"""Find a model, and put it on a device that has shown that it can run it."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..runtime.choice import on_device
from .decoding import decode_vertices
from .folders import find_model
from .model import DECODERS, Model, stamp


def _trial(model: Model) -> Floats:
    """Runs every graph, as sampling does and as the solver does."""
    usual, results = [next(iter(model.description.styles.values())).usual] * 2, []
    for decoder in DECODERS:
        latents = np.random.default_rng(0).standard_normal((2, model.latent_size(decoder)))
        results.append(model.decode(decoder, usual, latents, jacobian=True).jacobian)
        vertices = decode_vertices(model, decoder, usual, latents, "low").values()
        results += [100 * part for part in vertices]  # so that the tolerance is in centimetres
    return np.concatenate(results, axis=None)


@lru_cache(maxsize=4)
def _load(folder: Path, _stamp: int, device: str) -> Model:
    return on_device(device, partial(Model, folder), _trial)


def load_model(name: str | Path = "chair", device: str = "auto") -> Model:
    folder = find_model(name)
    return _load(folder, stamp(folder), device)
