"""A kit's decoder as an ONNX graph that also carries derivatives forwards."""

from __future__ import annotations

import numpy as np
import onnx
import torch
from onnx import helper
from torch import Tensor

from ..models.graphs import FLOAT, INT32, Graph, Signature
from .network import BENDS, QUICK, Decoder, Entry


class Writer(Graph):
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


def _entry(graph: Writer, entry: Entry, context: str) -> tuple[str, str]:
    """As `Entry.forward`, in full precision, since all else is built on it."""
    op = graph.op

    def times(x: str, weight: Tensor, bias: Tensor | float = 0.0) -> str:
        product = op("MatMul", x, graph.constant(weight.T))
        return op("Add", product, graph.constant(bias + 0 * weight[:, 0]))

    def projected(value: str, derivative: str, weight: Tensor) -> tuple[str, str]:
        matrix = graph.constant(weight.T)
        return op("MatMul", value, matrix), op("MatMul", derivative, matrix)

    scales = times(context, entry.scales, 0.5)
    h = projected(op("Mul", "latents", scales), graph.scaled("directions", scales), entry.weight)
    if not entry.linear:
        slopes = torch.eye(len(entry.scales)).repeat(len(BENDS), 1) * QUICK * entry.slopes[:, None]
        x, moves = projected("latents", "directions", slopes)
        shift = times(context, entry.bend_film[0], QUICK * entry.offsets)
        bent, slope = graph.silu(op("Add", x, shift))
        scale = times(context, entry.bend_film[1] / 2, 0.25)
        moves = graph.scaled(moves, op("Mul", slope, scale))
        bends = projected(op("Mul", bent, scale), moves, entry.bend_weight)
        h = op("Add", h[0], bends[0]), op("Add", h[1], bends[1])
    gain, bias = times(context, entry.film[0], 1.0), times(context, entry.film[1])
    return op("Add", op("Mul", h[0], gain), bias), graph.scaled(h[1], gain)


def features(graph: Writer, decoder: Decoder, embeddings: Tensor) -> tuple[str, str]:
    """As `Decoder.features`, given each part's embedding [P, context]."""
    op = graph.op
    table = torch.nn.functional.pad(embeddings, (0, 0, 0, 1))
    context = op(
        "ReduceSum", graph.pick(table, "present"), graph.raw(np.array([1], np.int64)), keepdims=0
    )
    first, second = map(graph.matrix, decoder.mixing)
    mixed = op("MatMul", context, first)
    context = op("Add", context, op("MatMul", op("Mul", mixed, op("Sigmoid", mixed)), second))
    h = _entry(graph, decoder.entry, context)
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
    graph, used = Writer(), decoder.deviations > 0
    op, found = graph.op, features(graph, decoder, decoder.embedding.T)
    values, derivatives = (op("Gather", x, "rows") for x in found)
    places, table = decoder.places.int().numpy(), decoder.heads * decoder.units[used, None]
    heads = graph.pick(table.half(), op("Gather", graph.raw(places), "parts"))
    bias = graph.pick((decoder.head_bias[decoder.places] * decoder.units)[:, None], "parts")
    op("Add", op("MatMul", values, op("Transpose", heads, perm=[0, 2, 1])), bias, name="codes")
    op("Gather", graph.constant(decoder.variances[:, None]), "parts", name="variances")
    turned = op("Transpose", graph.unsqueeze(heads, 1), perm=[0, 1, 3, 2])
    op("MatMul", derivatives, turned, name="derivatives")
    return decoder_model(graph, decoder, *used.shape)


def decoder_model(
    graph: Writer, decoder: Decoder, parts: int, rank: int, least_width: int = 0
) -> onnx.ModelProto:
    """Of a graph that has a decoder's outputs."""
    width, latents = decoder.entry.weight.shape
    inputs: Signature = {
        "latents": (FLOAT, ["shapes", latents]),
        "present": (INT32, ["shapes", "places"]),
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
    widest = max(width, decoder.architecture.hidden, rank, len(BENDS) * latents, least_width)
    sizes = {"parts": parts, "rank": rank, "latents": latents, "width": widest}
    helper.set_model_props(model, {key: str(size) for key, size in sizes.items()})
    return model
