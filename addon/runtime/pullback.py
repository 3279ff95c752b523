"""Turn a graph that carries derivatives forwards into one that carries them backwards.

A decoder's Jacobian takes a pass for each latent. The gradient of one measurement takes one pass
in reverse. The nodes that follow the directions are linear in them, so reversing those nodes is
transposing each in turn.
"""

from __future__ import annotations

import numpy as np

from .graph_files import GraphFile, Node


def _transposed(graph: GraphFile, matrix: str) -> str:
    maker = graph.maker(matrix)
    return maker.inputs[0] if maker and maker.kind == "Transpose" else graph.op("Transpose", matrix)


def _pulled(graph: GraphFile, node: Node, pull: str) -> str:
    """The pull on a node's input, given that on its output."""
    if node.kind == "Add":
        return pull
    if node.kind == "Mul":
        return graph.op("Mul", pull, node.inputs[1])
    if node.kind == "MatMul":
        return graph.op("MatMul", pull, _transposed(graph, node.inputs[1]))
    rows = graph.op("Flatten", pull, axis=2)
    return graph.op("Gather", rows, graph.add_input("places", np.int32))


def _is_reversible(node: Node, linear: set[str]) -> bool:
    if node.kind == "Add":
        return linear.issuperset(node.inputs)
    if node.kind == "Gather":
        return node.inputs[1] == "rows"
    return node.kind in ("Mul", "MatMul") and node.inputs[1] not in linear


def add_pullback(graph: GraphFile) -> str | None:
    """Adds the input `pulls` on the `derivatives` [W, C, 1, R], and returns the name of the
    gradients [B, 1, L]. Each of the B shapes is pulled in one place, which the input `places`
    [B, 1] gives. None, if the derivatives pass through other nodes than a kit's network has."""
    linear, nodes = {"directions"}, []
    for node in graph.nodes:
        if not linear.isdisjoint(node.inputs):
            linear.update(node.outputs)
            nodes.append(node)
    if not all(_is_reversible(node, linear) for node in nodes):
        return None
    pulls = {"derivatives": graph.add_input("pulls", np.float32)}
    for node in reversed(nodes):
        pull = _pulled(graph, node, pulls[node.outputs[0]])
        for name in filter(linear.__contains__, node.inputs):
            pulls[name] = graph.op("Add", pulls[name], pull) if name in pulls else pull
    return pulls["directions"]
