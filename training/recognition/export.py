"""Write the compass and the reader as ONNX graphs, with their weights in half precision."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from shapewright.files.atomic import write_whole
from shapewright.model.loading import load_description
from shapewright.recognition import inputs
from shapewright.recognition.answers import vocabulary
from shapewright.recognition.recogniser import FORMAT

from .trainer import Networks

LARGE = 512  # numbers in a tensor that is worth halving


def _graph(
    network: nn.Module, given: Mapping[str, Tensor], outputs: Sequence[str]
) -> onnx.ModelProto:
    draws, places = torch.export.Dim("draws"), torch.export.Dim("places")
    program = torch.onnx.export(
        network.eval(),
        tuple(given.values()),
        input_names=list(given),
        output_names=list(outputs),
        dynamic_shapes=tuple(
            {0: draws, 1: places} if n == "queries" else {0: draws} for n in given
        ),
        opset_version=18,
        verbose=False,
    )
    assert program
    made: onnx.ModelProto = program.model_proto
    graph, made.ir_version = made.graph, 8
    # These hold paths on the machine that trained it.
    for each in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del each.metadata_props[:]
    del graph.value_info[:]
    for tensor in graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size >= LARGE:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(
                0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
    return made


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
