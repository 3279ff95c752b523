"""The decoders of a model of crossed parts, as ONNX graphs: the kit's network, then the joints.

A part's code goes field by field, with the three axes of each together. The joints are linear, and
their matrices are looked up by the types that a shape has, so a code's value [B, 1, R] and its
derivatives [B, directions, R] pass through the same products.
"""

from __future__ import annotations

from functools import partial, reduce
from typing import TypeAlias

import numpy as np
import onnx
import torch

from shapewright.arrays import Floats

from ...kit_model.graphs import Writer, decoder_model, features
from ...kit_model.network import Decoder
from ...models.graphs import INT32
from ..surfaces import TOUCHING
from .library import Library
from .proportions import free_weights
from .types import DOWN, allowed_fields

Code: TypeAlias = tuple[str, str]  # the names of a value and of its derivatives


def _entries(library: Library, label: str, deviations: Floats) -> Floats:
    """[types + 1, 3 F, R] from the network's code to what the joints leave of it."""
    size, types = library.hosts[label].fields.shape[2], library.types[label]
    table = np.zeros((len(types) + 1, size, 3, len(deviations)))
    for row, part in zip(table[1:], types, strict=True):
        weights = deviations[:, None] * part.symmetries[free_weights(part.is_mirrored)]
        weights = (weights.reshape(-1, 8, 3) * part.halves).transpose(2, 0, 1)
        weights = np.take_along_axis(weights, allowed_fields(part.is_mirrored)[:, None], 2)
        kept = weights @ library.joints[part].kept[:, : weights.shape[2]]
        row[: kept.shape[2]] = kept.transpose(2, 0, 1)
    return table.reshape(len(table), 3 * size, -1)


def _effects(library: Library, label: str, host: str) -> Floats:
    """[(types + 1) (host's types + 1), F, 3, host's F + 1]."""
    ours, theirs = (library.hosts[k].fields.shape[2] for k in (label, host))
    counts = (len(library.types[k]) + 1 for k in (label, host))
    table = np.zeros((*counts, ours, 3, theirs + 1), np.float32)
    for row, part in zip(table[1:], library.types[label], strict=True):
        if found := library.pairings.get((part, host)):
            effects = (library.joints[part].gain @ found.targets).swapaxes(1, 2)
            row[1:, : effects.shape[1]] = effects
    return table.reshape(-1, *table.shape[2:])


def _soles(library: Library, label: str) -> tuple[Floats, Floats]:
    """The heights of the points that may be a part's lowest: how they follow its code
    [types + 1, points, 3 F], and at rest [types + 1, 1, points]. An absent part's are far up."""
    size, types = library.hosts[label].fields.shape[2], library.types[label]
    slopes = np.zeros((len(types) + 1, len(DOWN), size, 3))
    for row, part in zip(slopes[1:], types, strict=True):
        row[:, : part.fields.shape[2], 2] = part.fields[part.lowest, 2]
    heights = [np.full(len(DOWN), 100 * library.size), *(p.positions[p.lowest, 2] for p in types)]
    return slopes.reshape(*slopes.shape[:2], -1), np.array(heights)[:, None]


class _Writer(Writer):
    def array(self, values: Floats) -> str:
        return self.constant(torch.from_numpy(values.astype(np.float32)))

    def table(self, values: Floats, index: str) -> str:
        return self.op("Gather", self.array(values), index)

    def index(self, values: Floats) -> str:
        """[B] the sum of the values of each shape's parts."""
        own, axis = self.table(values, "present"), self.raw(np.array([1], np.int64))
        return self.op("Cast", self.op("ReduceSum", own, axis, keepdims=0), to=INT32)

    def turned(self, matrices: str) -> str:
        return self.op("Transpose", matrices, perm=[0, 2, 1])

    def times(self, x: Code, matrix: str, bias: str = "") -> Code:
        value = self.op("MatMul", x[0], matrix)
        return self.op("Add", value, bias) if bias else value, self.op("MatMul", x[1], matrix)

    def sum(self, *codes: Code) -> Code:
        values, derivatives = zip(*codes, strict=True)
        add = partial(self.op, "Add")
        return reduce(add, values), reduce(add, derivatives)


class Tables:
    """What both decoders share."""

    def __init__(self, library: Library, deviations: Floats) -> None:
        self.library, labels = library, library.labels
        self.entries = {k: _entries(library, k, d) for k, d in zip(labels, deviations, strict=True)}
        pairs = dict.fromkeys((part.label, host) for part, host in library.pairings)
        self.effects = {pair: _effects(library, *pair) for pair in pairs}
        # By label, for each of the model's parts and then for none: its type's number from 1. Of a
        # type with several materials, only the first part counts.
        self.numbers = {label: np.zeros(len(library.parts) + 1) for label in labels}
        for row, (part, coat) in enumerate(library.parts.values()):
            self.numbers[part.label][row] = (library.types[part.label].index(part) + 1) * (not coat)

    def _from_host(self, graph: _Writer, label: str, host: str, code: Code) -> Code:
        """Each axis follows only the same axis of the host, so the rest is not stored."""
        effects, count = self.effects[label, host], len(self.library.types[host]) + 1
        pair = graph.index(self.numbers[label] * count + self.numbers[host])
        slopes = graph.table(effects[..., :-1, None].astype(np.float16), pair)
        slopes = graph.op("Mul", slopes, graph.array(np.eye(3)[:, None]))
        matrix = graph.turned(graph.reshape(slopes, 0, 3 * effects.shape[1], -1))
        shifts = graph.table(effects[..., -1].reshape(len(effects), 1, -1), pair)
        return graph.times(code, matrix, shifts)

    def _codes(self, graph: _Writer, decoder: Decoder) -> dict[str, Code]:
        labels, codes = self.library.labels, dict[str, Code]()
        exists = torch.from_numpy(np.array([*self.numbers.values()]).T[:-1] > 0)
        values, derivatives = features(graph, decoder, exists.float() @ decoder.embedding.T)
        found = graph.unsqueeze(values, 1), derivatives
        for label, places, units in zip(labels, decoder.places, decoder.units, strict=True):
            heads, bias = decoder.heads[places].T * units, decoder.head_bias[places] * units
            own = graph.times(found, graph.constant(heads), graph.constant(bias))
            entry = graph.turned(graph.table(self.entries[label], graph.index(self.numbers[label])))
            hosts = (host for host in codes if (label, host) in self.effects)
            pulls = [self._from_host(graph, label, host, codes[host]) for host in hosts]
            codes[label] = graph.sum(graph.times(own, entry), *pulls)
        return codes

    def _floor(self, graph: _Writer, codes: dict[str, Code]) -> Code:
        """The height of the shape's lowest point."""
        each, count = [], len(DOWN)
        for slot, (label, code) in enumerate(codes.items()):
            index = graph.index(self.numbers[label])
            slopes, rest = (graph.table(own, index) for own in _soles(self.library, label))
            spread = graph.array(np.eye(count, count * len(codes), count * slot))
            each.append(graph.times(graph.times(code, graph.turned(slopes), rest), spread))
        heights = graph.sum(*each)
        depths = graph.op("Mul", heights[0], graph.array(np.array([-2e4 / self.library.size])))
        return graph.times(heights, graph.turned(graph.op("Softmax", depths, axis=2)))

    @torch.no_grad()
    def graph(self, decoder: Decoder) -> onnx.ModelProto:
        graph, library = _Writer(), self.library
        op, codes = graph.op, self._codes(graph, decoder)
        rank, labels = max(library.ranks.values()), library.labels
        # [labels, rank, labels rank] picks each label's code from the whole shape's.
        picks = np.eye(len(labels) * rank).reshape(len(labels), rank, -1)
        placed = [
            graph.times(code, graph.array(pick[: self.entries[label].shape[1]]))
            for (label, code), pick in zip(codes.items(), picks, strict=True)
        ]
        # A code's third number is how far all of its part rises.
        sinking = graph.times(self._floor(graph, codes), graph.array(-picks[None, :, 2].sum(1)))
        values, derivatives = graph.sum(*placed, sinking)
        slots = np.array([labels.index(part.label) for part, _ in library.parts.values()], np.int32)
        own = graph.table(picks, op("Gather", graph.raw(slots), "parts"))
        values = op("Gather", graph.reshape(values, 0, -1), "rows")
        op("MatMul", values, graph.turned(own), name="codes")
        turned = op("Transpose", graph.unsqueeze(own, 1), perm=[0, 1, 3, 2])
        op("MatMul", op("Gather", derivatives, "rows"), turned, name="derivatives")
        variances = np.full((len(slots), 1, rank), (TOUCHING * library.size / 4) ** 2)
        op("Gather", graph.array(variances), "parts", name="variances")
        return decoder_model(graph, decoder, len(slots), rank, rank * max(rank, len(labels)))
