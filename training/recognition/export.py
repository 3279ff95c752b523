"""Write the compass and the reader as ONNX graphs, with their weights in half precision."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import torch
from onnx import helper
from torch import Tensor, nn

from shapewright.files.atomic import write_whole
from shapewright.model.loading import load_description
from shapewright.recognition import inputs
from shapewright.recognition.answers import vocabulary
from shapewright.recognition.recogniser import FORMAT

from ..models.traced import traced
from .trainer import Networks


def _graph(
    network: nn.Module, given: Mapping[str, Tensor], outputs: Sequence[str]
) -> onnx.ModelProto:
    draws, places = torch.export.Dim("draws"), torch.export.Dim("places")
    free = tuple({0: draws, 1: places} if name == "queries" else {0: draws} for name in given)
    return traced(network, given, outputs, free)


def export(networks: Networks, folder: Path) -> None:
    count = inputs.SURFACE_PATCHES + inputs.BOUNDARY_PATCHES
    patches = torch.zeros(3, count, inputs.PATCH, inputs.CHANNELS)
    asked = {
        "facts": torch.zeros(3, inputs.FACTS),
        "queries": torch.zeros(3, 5, inputs.QUERY_CHANNELS),
    }
    graphs = {
        "compass": _graph(
            networks.compass, {"patches": patches[..., :6].clone()}, ["turns", "rests"]
        ),
        "reader": _graph(networks, {"patches": patches, **asked}, ["kinds", "answers", "replies"]),
    }
    for name, graph in graphs.items():
        stated = {"format": FORMAT, "vocabulary": vocabulary(load_description(folder))}
        helper.set_model_props(graph, stated)
        write_whole(folder / f"{name}.onnx", graph.SerializeToString())
