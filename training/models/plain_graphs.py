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


def tiles_graph() -> onnx.ModelProto:
    """The vertices of many parts in many shapes. `addon/model/tiles.py` explains the tiles, and
    makes constants of the `rank`, the `bases` and the `means`."""
    graph = Graph()
    op, (zero, two) = graph.op, (graph.raw(np.array([n], np.int64)) for n in (0, 2))
    codes = op("Slice", op("Gather", op("Flatten", "codes", axis=2), "rows"), zero, "rank", two)
    moves = op("MatMul", op("Gather", codes, "items"), op("Gather", "bases", "tiles"))
    products = op("Flatten", op("Add", moves, op("Gather", "means", "tiles")), axis=2)
    op("Gather", products, "order", name="vertices")
    inputs: Signature = {
        "codes": (FLOAT, ["decoded", "decoded_rows", "padded"]),
        "rows": (INT32, ["batches", "rows"]),
        "items": (INT32, ["products"]),
        "tiles": (INT32, ["products"]),
        "order": (INT32, ["wanted"]),
        "rank": (INT64, [1]),
        "bases": (FLOAT, ["stored", "rank", "coordinates"]),
        "means": (FLOAT, ["stored", 1, "coordinates"]),
    }
    return graph.model("tiles", inputs, {"vertices": (FLOAT, ["wanted", "coordinates"])})


def nearest_graph() -> onnx.ModelProto:
    """For each row, the column with which its product is least."""
    graph = Graph()
    graph.op("ArgMin", graph.op("MatMul", "rows", "columns"), axis=1, keepdims=0, name="least")
    inputs: Signature = {"rows": (FLOAT, ["n", "terms"]), "columns": (FLOAT, ["terms", "m"])}
    return graph.model("nearest", inputs, {"least": (INT64, ["n"])})


def plain_graphs() -> dict[str, onnx.ModelProto]:
    models = vertices_graph(), tiles_graph(), nearest_graph()
    return {f"{model.graph.name}.onnx": model for model in models}


if __name__ == "__main__":
    for name, graph in plain_graphs().items():
        onnx.save(graph, PLAIN_GRAPHS / name)
