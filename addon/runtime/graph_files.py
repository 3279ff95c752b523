"""Read an ONNX file's nodes and constants, and write a graph that is made from them.

The `onnx` package would do this, but it and protobuf are too large for the zip. The numbers are
those of the fields in onnx.proto.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import ShapewrightError, reading
from .folder_files import read_model_file

_TYPES = {1: "<f4", 3: "i1", 6: "<i4", 7: "<i8", 10: "<f2"}
_NUMBERS = {np.dtype(name): number for number, name in _TYPES.items()}
_Bytes = bytes | memoryview


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] > 127 and shift < 64:
        value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def _fields(message: _Bytes) -> dict[int, list[Any]]:
    """The values of each field: numbers, or views of the message."""
    data, at, found = memoryview(message), 0, defaultdict[int, list[Any]](list)
    while at < len(data):
        key, at = _varint(data, at)
        value: int | memoryview
        if key & 7 == 0:
            value, at = _varint(data, at)
        else:
            size, at = _varint(data, at) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], at)
            if len(value := data[at : (at := at + size)]) < size:
                raise EOFError
        found[key >> 3].append(value)
    return found


def _number(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _number(value >> 7)


def _pieces(fields: Mapping[int, Iterable[int | str | _Bytes]]) -> list[_Bytes]:
    pieces: list[_Bytes] = []
    for field, values in fields.items():
        for value in values:
            if isinstance(value, int):
                pieces += _number(field << 3), _number(value)
            else:
                content = value.encode() if isinstance(value, str) else value
                pieces += _number(field << 3 | 2), _number(len(content)), content
    return pieces


def _message(fields: Mapping[int, Iterable[int | str | _Bytes]]) -> bytes:
    return b"".join(_pieces(fields))


def _texts(values: Iterable[memoryview]) -> list[str]:
    return [str(value, "utf-8") for value in values]


def _by_name(messages: Iterable[memoryview], field: int) -> dict[str, _Bytes]:
    return {_texts(_fields(message)[field])[0]: message for message in messages}


def _declared(name: str, kind: type) -> bytes:
    return _message({1: [name], 2: [_message({1: [_message({1: [_NUMBERS[np.dtype(kind)]]})]})]})


def _refuse_other_files(path: Path, content: _Bytes) -> None:
    """A tensor with this key takes its data from another file, even if read from bytes."""
    if b"location" in bytes(content):
        raise ShapewrightError(f"{path} refers to other files. Save it as one.")


def read_graph(folder: Path, name: str) -> bytes:
    _refuse_other_files(folder / f"{name}.onnx", content := read_model_file(folder, f"{name}.onnx"))
    return content


class Node(NamedTuple):
    kind: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    message: _Bytes


class GraphFile:
    """A graph to which nodes, inputs and constants can be added."""

    def __init__(self, folder: Path, name: str) -> None:
        self.path = folder / f"{name}.onnx"
        content = read_model_file(folder, self.path.name)
        with reading(self.path):
            model = _fields(content)
            (graph,), self._versions = map(_fields, model[7]), {1: model[1], 8: model[8]}
            self.stated = {_texts(e[1])[0]: _texts(e[2])[0] for e in map(_fields, model[14])}
            self.nodes = [
                Node(_texts(own[4])[0], _texts(own[1]), _texts(own[2]), message)
                for message, own in zip(graph[1], map(_fields, graph[1]), strict=True)
            ]
            self._constants, self._inputs = _by_name(graph[5], 8), _by_name(graph[11], 1)
            for constant in map(_fields, graph[5]):
                _refuse_other_files(self.path, b"".join(constant[13]))
        self._makers = {name: node for node in self.nodes for name in node.outputs}

    def maker(self, name: str) -> Node | None:
        return self._makers.get(name)

    @property
    def constant_names(self) -> list[str]:
        return list(self._constants)

    def constant(self, name: str) -> NDArray[Any]:
        own = _fields(self._constants[name])
        return np.frombuffer(own[9][0], _TYPES[own[2][0]]).reshape(own[1])

    def add_input(self, name: str, kind: type) -> str:
        """It takes the place of any node's output of that name."""
        self._inputs[name] = _declared(name, kind)
        return name

    def add_constant(self, name: str, array: NDArray[Any]) -> str:
        """It takes the place of any input of that name."""
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        own: Any = {1: array.shape, 2: [_NUMBERS[array.dtype]], 8: [name], 9: [data]}
        self._constants[name] = _message(own)
        self._inputs.pop(name, None)
        return name

    def op(self, kind: str, *inputs: str, **attributes: int) -> str:
        name = f"added{len(self.nodes)}"
        own = [_message({1: [key], 3: [value], 20: [2]}) for key, value in attributes.items()]
        message = _message({1: inputs, 2: [name], 4: [kind], 5: own})
        self.nodes.append(Node(kind, inputs, [name], message))
        return name

    def only(self, *results: str) -> bytes:
        """The file of a graph that has only what those float outputs need."""
        needed, nodes = {*results}, list[_Bytes]()
        for node in reversed(self.nodes):
            if any(name in needed and name not in self._inputs for name in node.outputs):
                needed.update(node.inputs)
                nodes.append(node.message)
        constants, inputs = (
            [message for name, message in each.items() if name in needed]
            for each in (self._constants, self._inputs)
        )
        _refuse_other_files(self.path, b"".join(nodes))
        outputs = [_declared(name, np.float32) for name in results]
        graph = _pieces(
            {1: nodes[::-1], 2: [self.path.stem], 5: constants, 11: inputs, 12: outputs}
        )
        start = _number(7 << 3 | 2) + _number(sum(map(len, graph)))
        return b"".join([*_pieces(self._versions), start, *graph])
