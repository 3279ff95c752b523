"""The graphs that have no weights, and so belong to the add-on and not to a model.

Running this module writes them to `addon/runtime/graphs/`.
"""

import numpy as np
import onnx

from shapewright.runtime.sessions import PLAIN_GRAPHS

from .graphs import FLOAT, INT32, INT64, Graph, Signature


def vertices_graph() -> onnx.ModelProto:
    """One part's vertices in many shapes, from some rows of a decoder's codes."""
    graph = Graph()
    op, (zero, one) = graph.op, (graph.raw(np.array([n], np.int64)) for n in (0, 1))
    codes = op("Slice", op("Gather", op("Flatten", "codes", axis=2), "rows"), zero, "rank", one)
    op("Gemm", codes, op("Flatten", "basis"), op("Flatten", "mean"), name="vertices")
    inputs: Signature = {
        "codes": (FLOAT, ["items", "tile", "padded"]),
        "rows": (INT32, ["batch"]),
        "rank": (INT64, [1]),
        "basis": (FLOAT, ["rank", "points", 3]),
        "mean": (FLOAT, [1, "points", 3]),
    }
    return graph.model("vertices", inputs, {"vertices": (FLOAT, ["batch", "coordinates"])})


def nearest_graph() -> onnx.ModelProto:
    """For each row, the column with which its product is least."""
    graph = Graph()
    graph.op("ArgMin", graph.op("MatMul", "rows", "columns"), axis=1, keepdims=0, name="least")
    inputs: Signature = {"rows": (FLOAT, ["n", "terms"]), "columns": (FLOAT, ["terms", "m"])}
    return graph.model("nearest", inputs, {"least": (INT64, ["n"])})


def plain_graphs() -> dict[str, onnx.ModelProto]:
    return {f"{model.graph.name}.onnx": model for model in (vertices_graph(), nearest_graph())}


if __name__ == "__main__":
    for name, graph in plain_graphs().items():
        onnx.save(graph, PLAIN_GRAPHS / name)
