"""The decoders as ONNX graphs.

They are written out node by node, because each also carries derivatives forwards, and because
traced graphs compute shapes at run time, which GPU providers hand back to the CPU.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from .shape_vae import Layers, ShapeVAE

Signature = dict[str, tuple[int, list[int | str]]]
FLOAT, INT32, INT64 = TensorProto.FLOAT, TensorProto.INT32, TensorProto.INT64
BLOCK = 192  # numbers that share a scale, where they are stored in bytes


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{kind.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def raw(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def constant(self, value: Tensor) -> str:
        """Stored in half precision where that loses nothing; the runtime widens it on loading."""
        value = value.detach().float().contiguous()
        if torch.equal(value.half().float(), value):
            return self.op("Cast", self.raw(value.half().numpy()), to=FLOAT)
        return self.raw(value.numpy())

    def compact(self, values: Tensor, step: float) -> str:
        """A long row of half precision, followed by some zeros. Each block of it that a byte's
        steps can span is stored in bytes, if those are no longer than `step`."""
        blocks = np.pad(values.float().numpy(), (0, -len(values) % BLOCK)).reshape(-1, BLOCK)
        steps = (np.abs(blocks).max(1, keepdims=True) / 127).clip(1e-12)
        is_small = steps[:, 0] <= step
        if is_small.all() or not is_small.any():
            return self.constant(values)
        small = self.raw((blocks / steps)[is_small].round().astype(np.int8))
        small = self.op("Mul", self.op("Cast", small, to=FLOAT), self.raw(steps[is_small]))
        both = self.op("Concat", self.constant(torch.tensor(blocks[~is_small])), small, axis=0)
        order = is_small.argsort(kind="stable").argsort().astype(np.int32)
        return self.reshape(self.op("Gather", both, self.raw(order)), -1)

    def pick(self, table: Tensor, index: str) -> str:
        return self.op("Gather", self.constant(table), index)

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.raw(np.array(shape, np.int64)))

    def unsqueeze(self, x: str, axis: int) -> str:
        return self.op("Unsqueeze", x, self.raw(np.array([axis], np.int64)))

    def model(self, name: str, inputs: Signature, outputs: Signature) -> onnx.ModelProto:
        ends = (
            [helper.make_tensor_value_info(k, *v) for k, v in s.items()] for s in (inputs, outputs)
        )
        graph = helper.make_graph(self.nodes, name, next(ends), next(ends), self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        onnx.checker.check_model(model, full_check=True)
        return model


def _decoder(graph: Graph, name: str, vae: ShapeVAE, rows: int | str) -> onnx.ModelProto:
    """docs/formats.md explains the tiles and the items."""
    styles, slots, latents, rank = vae.W.shape
    inputs: Signature = {
        "styles": (INT32, ["tiles"]),
        "exists": (FLOAT, ["tiles", "rows", slots]),
        "latents": (FLOAT, ["tiles", "rows", latents]),
        "directions": (FLOAT, ["directions", latents]),
        **{each: (INT32, ["items"]) for each in ("tiles", "slots", "parts")},
    }
    outputs: Signature = {
        "codes": (FLOAT, ["items", "rows", rank]),
        "variances": (FLOAT, ["items", rows, rank]),
        "derivatives": (FLOAT, ["items", rows, "directions", rank]),
    }
    used = {name for node in graph.nodes for name in node.input}
    model = graph.model(name, {k: v for k, v in inputs.items() if k in used}, outputs)
    width = max(vae.architecture.width, vae.architecture.part_width, rank, latents)
    sizes = {"styles": styles, "slots": slots, "rank": rank, "latents": latents, "width": width}
    helper.set_model_props(model, {key: str(size) for key, size in sizes.items()})
    return model


def _linear(graph: Graph, vae: ShapeVAE, *names: str) -> tuple[str, str, str]:
    """The styles' factor analysers: their mean, noise and derivatives."""
    mean, noise, derivative = names or ("", "", "")
    W = graph.pick(vae.W.flatten(0, 1), "slots")
    moved = graph.op("MatMul", graph.op("Gather", "latents", "tiles"), W)
    return (
        graph.op("Add", moved, graph.pick(vae.mu.flatten(0, 1), "slots"), name=mean),
        graph.op("Gather", graph.constant(vae.Psi.flatten(0, 1)), "slots", name=noise),
        graph.op("MatMul", "directions", graph.unsqueeze(W, 1), name=derivative),
    )


def fa_graph(vae: ShapeVAE) -> onnx.ModelProto:
    """ShapeFA's top level, from the stacked copy that `vae` works on top of."""
    graph = Graph()
    _linear(graph, vae, "codes", "variances", "derivatives")
    return _decoder(graph, "shape_fa", vae, 1)


def vae_graph(vae: ShapeVAE) -> onnx.ModelProto:
    graph = Graph()
    op, latents = graph.op, vae.W.shape[2]
    one = graph.raw(np.ones(1, np.float32))

    def dense(x: Sequence[str], weight: str, bias: str) -> tuple[str, str]:
        """Values are [N, C, width], and their derivatives [N, C, directions, width]."""
        derivative = op("MatMul", x[1], graph.unsqueeze(weight, -3))
        return op("Add", op("MatMul", x[0], weight), bias), derivative

    def by_part(x: Sequence[str], layers: Layers) -> tuple[str, str]:
        return dense(x, graph.pick(layers.weight, "parts"), graph.pick(layers.bias, "parts"))

    def activate(x: Sequence[str]) -> tuple[str, str]:
        if vae.architecture.activation == "tanh":
            y = op("Tanh", x[0])
            derivative = op("Sub", one, op("Mul", y, y))
        else:
            gate = op("Sigmoid", x[0])
            y = op("Mul", x[0], gate)
            derivative = op("Add", gate, op("Mul", y, op("Sub", one, gate)))
        return y, op("Mul", x[1], graph.unsqueeze(derivative, 2))

    entry, trunk = vae.entry, vae.decoder_trunk
    presence = op("MatMul", "exists", graph.pick(entry.weight[:, latents:], "styles"))
    bias = op("Add", presence, graph.pick(entry.bias, "styles"))
    x = activate(
        dense(("latents", "directions"), graph.pick(entry.weight[:, :latents], "styles"), bias)
    )
    x = activate(dense(x, graph.constant(trunk.weight.T), graph.constant(trunk.bias)))
    x = op("Gather", x[0], "tiles"), op("Gather", x[1], "tiles")
    x = activate(by_part(activate(by_part(x, vae.split)), vae.part_decoder))
    mean, noise, derivative = _linear(graph, vae)
    deviation = op("Sqrt", noise)
    correction, correction_derivative = by_part(x, vae.mean_head)
    op("Add", mean, op("Mul", correction, deviation), name="codes")
    correction_derivative = op("Mul", correction_derivative, graph.unsqueeze(deviation, 2))
    op("Add", derivative, correction_derivative, name="derivatives")
    weight, bias = (
        graph.pick(p, "parts") for p in (vae.variance_head.weight, vae.variance_head.bias)
    )
    scale = op("Exp", op("Add", op("MatMul", x[0], weight), bias))
    least_variance = graph.pick(vae.least_variance.flatten(0, 1), "slots")
    op("Add", least_variance, op("Mul", noise, scale), name="variances")
    return _decoder(graph, "shape_vae", vae, "rows")


def parts_graph(parts: Iterable[tuple[Tensor, Tensor]], step: float = 0) -> onnx.ModelProto:
    """From one part's codes to its vertices, given each part's loadings [R, D] and mean [1, D].

    The parts' bases lie end to end in half precision. Each ends in two rows that add up to the
    part's mean, which one such row could not hold; their codes are 1. Small numbers may be rounded
    to multiples of a `step`, which halves their size.
    """
    bases = []
    for W, mu in parts:
        bases.append(torch.cat([W.half(), mu.half(), (mu - mu.half()).half()]))
    graph = Graph()
    table = graph.compact(torch.cat([basis.flatten() for basis in bases]), step)
    basis = graph.op("Reshape", graph.op("Slice", table, "start", "stop"), "shape")
    keypoints = graph.reshape(graph.op("MatMul", "codes", basis), 0, -1, 3)
    copied = graph.reshape(graph.op("MatMul", keypoints, "copies"), 0, -1, 3)
    graph.op("Gather", copied, "sources", axis=1, name="vertices")
    inputs: Signature = {
        "codes": (FLOAT, ["batch", "rows"]),
        "start": (INT64, [1]),
        "stop": (INT64, [1]),
        "shape": (INT64, [2]),
        "copies": (FLOAT, [3, "copied"]),
        "sources": (INT32, ["vertices"]),
    }
    return graph.model("parts", inputs, {"vertices": (FLOAT, ["batch", "vertices", 3])})
