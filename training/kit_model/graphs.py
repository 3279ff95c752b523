"""A kit's decoder as an ONNX graph that also carries derivatives forwards."""

from __future__ import annotations

import numpy as np
import onnx
import torch
from onnx import helper
from torch import Tensor

from ..models.graphs import FLOAT, INT32, Graph, Signature
from .network import Decoder


class _Writer(Graph):
    """Values are [B, width], and their derivatives [B, D, width]."""

    def __init__(self) -> None:
        super().__init__()
        self.one = self.raw(np.ones(1, np.float32))

    def matrix(self, weight: Tensor) -> str:
        return self.constant(weight.T.half())

    def silu(self, x: str) -> tuple[str, str]:
        """And its slope."""
        gate = self.op("Sigmoid", x)
        y = self.op("Mul", x, gate)
        return y, self.op("Add", gate, self.op("Mul", y, self.op("Sub", self.one, gate)))

    def scaled(self, derivative: str, by: str) -> str:
        return self.op("Mul", derivative, self.unsqueeze(by, 1))

    def dense(self, x: tuple[str, str], weight: Tensor, bias: str) -> tuple[str, str]:
        matrix = self.matrix(weight)
        return self.op("Add", self.op("MatMul", x[0], matrix), bias), self.op(
            "MatMul", x[1], matrix
        )


def _features(graph: _Writer, decoder: Decoder) -> tuple[str, str]:
    """As `Decoder.features`."""
    op = graph.op
    context = op("MatMul", "exists", graph.constant(decoder.embedding.T))
    first, second = map(graph.matrix, decoder.mixing)
    mixed = op("MatMul", context, first)
    context = op("Add", context, op("MatMul", op("Mul", mixed, op("Sigmoid", mixed)), second))
    gain, bias = (op("MatMul", context, graph.constant(w.T)) for w in decoder.entry_film)
    gain, entry = op("Add", gain, graph.one), graph.constant(decoder.entry.T)
    h = (
        op("Add", op("Mul", op("MatMul", "latents", entry), gain), bias),
        graph.scaled(op("MatMul", "directions", entry), gain),
    )
    film = (op("MatMul", context, graph.matrix(weight)) for weight in decoder.block_film)
    up = iter(decoder.up)
    for down in decoder.down:
        value = graph.dense(h, next(up), next(film))
        if decoder.architecture.linear:
            gate = op("Mul", shift := next(film), op("Sigmoid", shift))
            derivative = graph.scaled(value[1], gate)
        else:
            opening = graph.dense(h, next(up), next(film))
            gate, slope = graph.silu(opening[0])
            through_gate = graph.scaled(opening[1], op("Mul", slope, value[0]))
            derivative = op("Add", graph.scaled(value[1], gate), through_gate)
        change = graph.dense((op("Mul", value[0], gate), derivative), down, h[0])
        h = change[0], op("Add", h[1], change[1])
    return h


@torch.no_grad()
def decoder_graph(decoder: Decoder) -> onnx.ModelProto:
    """docs/formats.md explains the items."""
    graph, used = _Writer(), decoder.deviations > 0
    op, (parts, rank), (width, latents) = graph.op, used.shape, decoder.entry.shape
    values, derivatives = (op("Gather", x, "rows") for x in _features(graph, decoder))
    places, table = decoder.places.int().numpy(), decoder.heads * decoder.units[used, None]
    heads = graph.pick(table.half(), op("Gather", graph.raw(places), "parts"))
    bias = graph.pick((decoder.head_bias[decoder.places] * decoder.units)[:, None], "parts")
    op("Add", op("MatMul", values, op("Transpose", heads, perm=[0, 2, 1])), bias, name="codes")
    op("Gather", graph.constant(decoder.variances[:, None]), "parts", name="variances")
    turned = op("Transpose", graph.unsqueeze(heads, 1), perm=[0, 1, 3, 2])
    op("MatMul", derivatives, turned, name="derivatives")
    inputs: Signature = {
        "latents": (FLOAT, ["shapes", latents]),
        "exists": (FLOAT, ["shapes", parts]),
        "directions": (FLOAT, ["directions", latents]),
        "parts": (INT32, ["items"]),
        "rows": (INT32, ["items", "rows"]),
    }
    outputs: Signature = {
        "codes": (FLOAT, ["items", "rows", rank]),
        "variances": (FLOAT, ["items", 1, rank]),
        "derivatives": (FLOAT, ["items", "rows", "directions", rank]),
    }
    model = graph.model("shape_fa" if decoder.architecture.linear else "shape_vae", inputs, outputs)
    widest = max(width, decoder.architecture.hidden, rank, latents)
    sizes = {"parts": parts, "rank": rank, "latents": latents, "width": widest}
    helper.set_model_props(model, {key: str(size) for key, size in sizes.items()})
    return model
