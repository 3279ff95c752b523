"""Write a mask model: the mean-field updates as one ONNX graph, and its description."""

from pathlib import Path

import numpy as np
import onnx
import torch

from shapewright.files.atomic import write_whole
from shapewright.pictures.mask_model import MaskDescription

from ..models.graphs import FLOAT, Graph
from .machine import REST, ShapeMachine, with_background


@torch.no_grad()
def masks_graph(machine: ShapeMachine, rounds: int) -> onnx.ModelProto:
    """The same as `mean_field`. Patches that share weights are a strided convolution, which lists
    h1 unit by unit and not patch by patch."""
    graph, grid = Graph(), machine.sizes.grid
    op, (parts, *shape) = graph.op, machine.a.shape

    def by_unit(values: torch.Tensor) -> torch.Tensor:
        return values.unflatten(0, (grid**2, -1)).transpose(0, 1).flatten(0, 1)

    W1 = graph.constant(machine.W1.T.reshape(-1, *machine.patch).half())
    W2 = graph.constant(by_unit(machine.W2).half())
    c1, c2, usual = map(graph.constant, (by_unit(machine.c1), machine.c2, machine.usual))
    rest, down = graph.raw(np.full(1, REST, np.float32)), op("Transpose", W2)
    known = op("Add", "evidence", graph.constant(with_background(machine.a)))
    one, end = (graph.raw(np.array([value], np.int64)) for value in (1, 1 + parts))
    pads = graph.raw(np.array([0, 1, 0, 0, 0, 0, 0, 0], np.int64))

    def mask(logits: str, name: str = "") -> str:
        return op("Slice", op("Softmax", logits, axis=1), one, end, one, name=name)

    def from_below(m: str) -> str:
        return graph.reshape(op("Conv", op("Sub", m, usual), W1, strides=machine.strides), 0, -1)

    def centred(inputs: str, bias: str) -> str:
        return op("Sub", op("Sigmoid", op("Add", inputs, bias)), rest)

    below = from_below(mask(known))
    h1 = centred(op("Add", below, below), c1)
    for left in reversed(range(rounds)):
        h2 = centred(op("MatMul", h1, W2), c2)
        h1 = centred(op("Add", below, op("MatMul", h2, down)), c1)
        field = op(
            "ConvTranspose", graph.reshape(h1, 0, -1, grid, grid), W1, strides=machine.strides
        )
        m = mask(op("Add", known, op("Pad", field, pads)), "" if left else "parts")
        below = from_below(m) if left else ""
    return graph.model(
        "masks",
        {"evidence": (FLOAT, ["batch", 1 + parts, *shape])},
        {"parts": (FLOAT, ["batch", parts, *shape])},
    )


def export(
    folder: Path, machine: ShapeMachine, rounds: int, description: MaskDescription, credits: str
) -> None:
    """The folder may hold a shape model, which then has this for its mask model."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in (
        ("masks.onnx", masks_graph(machine.cpu(), rounds).SerializeToString()),
        ("masks.credits.txt", credits.encode()),
        ("masks.json", description.to_json().encode()),
    ):
        write_whole(folder / name, content)
