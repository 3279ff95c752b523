"""Read and check a model folder, and put it on a device that has shown that it can run it."""

import io
import json
from functools import lru_cache, partial
from pathlib import Path
from threading import RLock

import numpy as np

from ..arrays import Floats
from ..errors import reading
from ..runtime.choice import on_device
from ..runtime.folder_files import read_model_file
from ..runtime.sessions import Runtime
from .decoder import DECODERS
from .decoding import decode_parts
from .description import Description
from .folders import find_model
from .model import Model
from .surfaces import comparable
from .template import Part, load_template
from .validation import check_description
from .wiring import LINKS

MOST_KEPT = 4  # models that stay loaded, since a shape knows its model only by name
_loaded: dict[tuple[Path, int, str], Model] = {}  # the last used comes last
_LOCK = RLock()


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
        return load_template(roles, io.BytesIO(content))


def _trial(model: Model, runtime: Runtime) -> Floats:
    """Runs every graph, as sampling does. Lengths are in centimetres, to suit the tolerance."""
    usual, results = [next(iter(model.description.styles.values())).usual] * 2, list[Floats]()
    for name in DECODERS:
        latents = np.random.default_rng(0).standard_normal((2, model.decoder(name).sizes.latents))
        only = frozenset(usual[0].parts)
        decoded = decode_parts(model, runtime, name, usual, latents, "low", tuple(LINKS), only)
        for kind, parts in decoded.items():
            own = np.hstack([parts[part] for part in usual[0].parts])
            results.append(comparable(own) if kind == "normals" else 100 * own)
    return np.concatenate(results, axis=None)


def _chosen(model: Model) -> Runtime:
    return on_device(model.choice, partial(Runtime, model.folder), partial(_trial, model))


def _model(folder: Path, device: str) -> Model:
    model = Model(folder, load_description(folder), read_template(folder), device, _chosen)
    if device != "auto":
        _ = model.runtime  # one that is named must run
    return model


def load_model(name: str | Path = "chair", device: str = "auto") -> Model:
    folder = find_model(name)
    key = folder, _stamp(folder), device
    with _LOCK:
        model = _loaded[key] = _loaded.pop(key) if key in _loaded else _model(folder, device)
        replaced = [each for each in _loaded if each[0] == folder and each[1] != key[1]]
        for each in {*replaced, *list(_loaded)[:-MOST_KEPT]}:
            _loaded.pop(each).release()
    return model
