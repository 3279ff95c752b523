"""DINOv2, which turns a photo into features. The graph is ours, and takes its weights as inputs."""

from __future__ import annotations

import os
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import IN_ZIP, ShapewrightError, reading
from ..runtime.graph_files import GraphFile
from ..runtime.sessions import PLAIN_GRAPHS, Derived, Runtime
from ..steps import Steps, pausable

GRAPH, FILE = "dinov2", "dinov2-small-1.npz"  # the number is the format's
VARIABLE = "SHAPEWRIGHT_WEIGHTS"
SIDE, PATCH = 224, 14  # pixels
GRID = SIDE // PATCH
WIDTH = 2 * 384  # a token's features, from the middle layer and from the last
CUTS = (4, 8)  # layers before which the CPU pauses, so that Blender can redraw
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


def _with_weights() -> bytes:
    graph = GraphFile(PLAIN_GRAPHS, GRAPH)
    for name, each in weights().items():
        graph.add_constant(name, each)
    return graph.only("features")


_RESIDENT = Derived(GRAPH, _with_weights)


def _stage(number: int) -> bytes:
    """From what enters one of the CUTS to what enters the next."""
    graph = GraphFile(PLAIN_GRAPHS, GRAPH)
    normed = {node.inputs[1]: node.inputs[0] for node in graph.nodes if node.inputs[1:]}
    names = ["colours", *(normed[f"encoder.layer.{n}.norm1.weight"] for n in CUTS), "features"]
    graph.add_input(names[number], np.float32)
    return graph.only(names[number + 1])


_STAGES = [Derived(GRAPH, partial(_stage, number)) for number in range(len(CUTS) + 1)]


@pausable
def features(colours: Floats, runtime: Runtime) -> Steps[Floats]:
    """[1, 1 + GRID², WIDTH] from sRGB [1, SIDE, SIDE, 3]. The first token is of the whole.

    The CPU reads the weights where they are, and a GPU is given a copy that stays.
    """
    if runtime.device.name != "cpu":
        return np.asarray(runtime.run(_RESIDENT, {"colours": colours})[0])
    found, known = colours, weights()
    for stage in _STAGES:
        yield None
        names = (each.name for each in runtime.session(stage).get_inputs())
        (found,) = runtime.run(stage, {name: known.get(name, found) for name in names})
    return found
