"""The graphs that have no weights, and so belong to the add-on and not to a model.

Running this module writes them to `addon/runtime/graphs/`.
"""

import numpy as np
import onnx

from shapewright.model.wired_tiles import ENTRIES, offsets_name
from shapewright.model.wiring import LINKS
from shapewright.runtime.sessions import PLAIN_GRAPHS

from .graphs import FLOAT, INT32, INT64, Graph, Signature
from .surface_graphs import recorded

_WIDE = ("middle", "wide_fan")  # the links that have a second axis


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


def _joined_links(graph: Graph, kind: str, inputs: Signature) -> dict[str, str]:
    """From the tables of `addon/model/wired_tiles.py`. It adds to the `inputs` what those need."""
    op, links = graph.op, {}
    for name, (along, into) in LINKS[kind].items():
        tiles, places = f"{along}_tiles", f"{along}_batches"
        shape: list[int | str] = [f"stored_{along}", f"{along}_entries", f"{name}_width"]
        inputs |= {tiles: (INT32, [tiles]), places: (INT32, [tiles, 1, 1])}
        inputs[name], link = (INT32 if into else FLOAT, shape), op("Gather", name, tiles)
        if into[1:]:
            inputs[f"{name}_lists"] = INT32, shape
            places = op("Add", places, op("Gather", f"{name}_lists", tiles))
        if into:
            inputs[offsets_name(into)] = INT32, ["offsets"]
            link = op("Add", link, op("Gather", offsets_name(into), places))
        links[name] = op("Flatten", link, axis=2) if name in _WIDE else graph.reshape(link, -1)
    return links


def tiles_graph() -> onnx.ModelProto:
    """The vertices, UVs and normals of many parts in many shapes. `addon/model/tiles.py` explains
    the tiles, makes constants of the tables, and keeps the outputs that are wanted."""
    graph = Graph()
    op, (zero, two) = graph.op, (graph.raw(np.array([n], np.int64)) for n in (0, 2))
    codes = op("Slice", op("Gather", op("Flatten", "codes", axis=2), "rows"), zero, "rank", two)
    moves = op("MatMul", op("Gather", codes, "items"), op("Gather", "bases", "tiles"))
    products = op("Add", moves, op("Gather", "means", "tiles"))
    inputs: Signature = {
        "codes": (FLOAT, ["decoded", "decoded_rows", "padded"]),
        "rows": (INT32, ["batches", "rows"]),
        "items": (INT32, ["products"]),
        "tiles": (INT32, ["products"]),
        "rank": (INT64, [1]),
        "bases": (FLOAT, ["stored", "rank", "coordinates"]),
        "means": (FLOAT, ["stored", 1, "coordinates"]),
        "room": (INT64, [3]),
    }
    results = {"vertices": products}
    vertices = graph.reshape(op("Transpose", products, perm=[0, 2, 1]), -1, 3, 0)
    vertices = op("Transpose", vertices, perm=[1, 0, 2])
    for kind in LINKS:
        links = _joined_links(graph, kind, inputs) | {"room": "room"}
        found = recorded(graph, kind, vertices, links)
        if kind == "uvs":
            found = graph.reshape(graph.unsqueeze(found, 0), -1, ENTRIES, 0)
        else:
            found = graph.reshape(op("Transpose", found, perm=[1, 0, 2]), -1, 3 * ENTRIES, 0)
        results[kind] = op("Transpose", found, perm=[0, 2, 1])
    outputs: Signature = {}
    for kind, tiles in results.items():
        op("Gather", op("Flatten", tiles, axis=2), f"{kind}_order", name=kind)
        inputs[f"{kind}_order"] = INT32, [f"wanted_{kind}"]
        outputs[kind] = FLOAT, [f"wanted_{kind}", f"{kind}_numbers"]
    return graph.model("tiles", inputs, outputs)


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
