"""The add-on's formulas for UVs and normals, recorded as nodes of a graph."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partialmethod

import numpy as np

from shapewright.model.surfaces import FORMULAS, Operations

from .graphs import Graph


@dataclass(frozen=True)
class _Node:
    """Arithmetic on it adds nodes."""

    graph: Graph
    name: str

    def op(self, kind: str, *others: _Node | float, **attributes: int) -> _Node:
        names = (
            each.name if isinstance(each, _Node) else self.graph.raw(_number(each))
            for each in others
        )
        return _Node(self.graph, self.graph.op(kind, self.name, *names, name="", **attributes))

    __add__, __sub__, __mul__, __truediv__ = (
        partialmethod(op, "Add"),
        partialmethod(op, "Sub"),
        partialmethod(op, "Mul"),
        partialmethod(op, "Div"),
    )

    def __iter__(self) -> Iterator[_Node]:
        return (self.op("Gather", axis) for axis in range(3))

    def summed(self, axis: int) -> _Node:
        axes = _Node(self.graph, self.graph.raw(np.array([axis], np.int64)))
        return self.op("ReduceSum", axes, keepdims=0)

    def led(self) -> _Node:
        """By an axis of length 1."""
        return _Node(self.graph, self.graph.unsqueeze(self.name, 0))


def _number(value: float) -> np.ndarray:
    return np.array(value, np.int32 if isinstance(value, int) else np.float32)


class _Recording(Operations):
    def take(self, table: _Node, link: str) -> _Node:
        return table.op("Gather", self.links[link], axis=-2)

    def joined(self, *lists: _Node) -> _Node:
        return lists[0].op("Concat", *lists[1:], axis=-2)

    def vectors(self, *axes: _Node) -> _Node:
        first, *others = (axis.led() for axis in axes)
        return first.op("Concat", *others, axis=0)

    def dot(self, a: _Node, b: _Node) -> _Node:
        return a.op("Mul", b).summed(0)

    def root(self, squares: _Node) -> _Node:
        return squares.op("Sqrt")

    def running_sums(self, numbers: _Node) -> _Node:
        """Afresh in each tile, whose shape [-1, entries, 0] is the link `room`."""
        tiles = numbers.led().op("Reshape", self.links["room"])
        return tiles.op("CumSum", 1).op("Flatten", axis=2)

    def row_sums(self, vectors: _Node) -> _Node:
        return vectors.summed(2)


def recorded(graph: Graph, kind: str, vertices: str, links: dict[str, str]) -> str:
    """The UVs [2 U, C] or the normals [3, N, C], for vertices [3, V, C]."""
    operations = _Recording({link: _Node(graph, name) for link, name in links.items()})
    return str(FORMULAS[kind](operations, _Node(graph, vertices)).name)
