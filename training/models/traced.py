"""A PyTorch module as an ONNX graph, with its weights in half precision."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

LARGE = 512  # numbers in a tensor that is worth halving


def traced(
    network: nn.Module, given: Mapping[str, Tensor], outputs: Sequence[str], free: Any = None
) -> onnx.ModelProto:
    """`free` names the inputs' sides that may vary, as `torch.export` takes them."""
    program = torch.onnx.export(
        network.eval(),
        tuple(given.values()),
        input_names=list(given),
        output_names=list(outputs),
        dynamic_shapes=free,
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
