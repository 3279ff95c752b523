"""DINOv2, which turns a photo into features. The graph is ours, and takes its weights as inputs."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import IN_ZIP, ShapewrightError, reading
from ..runtime.sessions import PLAIN_GRAPHS, plain_runtime

GRAPH, FILE = "dinov2", "dinov2-small-1.npz"  # the number is the format's
VARIABLE = "SHAPEWRIGHT_WEIGHTS"
SIDE, PATCH = 224, 14  # pixels
GRID = SIDE // PATCH
WIDTH = 2 * 384  # a token's features, from the middle layer and from the last
SCALES = ":scales"  # after the name of a matrix that is stored as bytes


def weights_folder() -> Path:
    """The zip has them beside the graph."""
    if (PLAIN_GRAPHS / FILE).is_file():
        return PLAIN_GRAPHS
    return Path(os.environ.get(VARIABLE) or "~/.cache/shapewright").expanduser()


def has_weights() -> bool:
    return (weights_folder() / FILE).is_file()


@lru_cache(maxsize=1)
def _unpacked(path: Path, _stamp: int) -> dict[str, Floats]:
    with reading(path), np.load(path) as file:
        names = [name for name in file if not name.endswith(SCALES)]
        return {name: file[name] * file.get(name + SCALES, np.float32(1)) for name in names}


def weights() -> dict[str, Floats]:
    if not has_weights():
        remedy = "Install Shapewright's zip again" if IN_ZIP else "Run `shapewright download` once"
        raise ShapewrightError(
            f"A photo needs the image model, which is not in {weights_folder()}. {remedy}. "
            "Silhouettes, filled sketches and cut-outs need none."
        )
    return _unpacked(path := weights_folder() / FILE, path.stat().st_mtime_ns)


def features(colours: Floats, device: str) -> Floats:
    """[1, 1 + GRID², WIDTH] from sRGB [1, SIDE, SIDE, 3]. The first token is of the whole."""
    given: dict[str, Any] = {"colours": colours, **weights()}
    return np.asarray(plain_runtime(device).run(GRAPH, given)[0])
