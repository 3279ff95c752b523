"""The decoders of format 2: one network for every style, told only which parts exist.

A shape has at most one part of each label, so a part's slot is its label's number.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, starts
from ..errors import reading
from ..runtime.graph_files import GraphFile
from ..runtime.pullback import add_pullback
from ..runtime.sessions import Derived, Runtime
from .decoder import FEWEST_ROWS, Codes, Decoded, Decoder, equal_batches
from .description import Arrangement, Description
from .priors import Priors

_PARTS, _STYLE = attrgetter("parts"), attrgetter("style")
# Codes are whitened. One whose 4-norm is above this belongs to a wrecked shape.
WILDEST, HALVINGS = 60.0, 3


def _by_part(parts: Ints) -> tuple[Ints, Ints, Ints]:
    """The order that sorts them; batches [W, C] of the indices of equal ones; and in that order,
    each one's row among all those."""
    order = np.argsort(parts, kind="stable")
    items, rows = equal_batches(parts[order])
    return order, order[items], rows


class KitDecoder(Decoder):
    def __init__(
        self, description: Description, runtime: Runtime, priors: Priors, name: str
    ) -> None:
        expected = {"parts": len(description.roles), "latents": priors.size}
        super().__init__(description, runtime, name, expected)
        self.priors, self._slots = priors, np.array([*description.label_numbers.values()])
        self._style_numbers = {style: number for number, style in enumerate(description.styles)}
        self._with_norms = Derived(name, self._norms_graph)

    def _norms_graph(self) -> bytes:
        """The codes, and the sums of their fourth powers."""
        graph, powers = self._graph, "codes"
        for _ in range(2):
            powers = graph.op("Mul", powers, powers)
        axes = graph.add_constant("summed", np.array([2], np.int64))
        return self._without_derivatives(graph.op("ReduceSum", powers, axes))

    @cached_property
    def _reversed(self) -> Derived | None:
        graph = GraphFile(self.runtime.folder, self.name)
        with reading(self.path):
            gradients = add_pullback(graph)
        return Derived(self.name, partial(graph.only, gradients)) if gradients else None

    def _slot(self, style: str, part: str) -> int:
        return self.description.label_numbers[part]

    def footprint(self, arrangement: Arrangement) -> int:
        return 4 * self.sizes.width * len(arrangement.parts)

    def _linear_like(self, arrangement: Arrangement) -> Arrangement:
        return arrangement

    def _parts(self, arrangements: Sequence[Arrangement]) -> tuple[Ints, Ints]:
        """For every part of every shape: the shape's number, and the part's."""
        names = [*map(_PARTS, arrangements)]
        shapes = np.arange(len(names), dtype=np.int32).repeat([*map(len, names)])
        # The shortest type that holds them is the quickest to sort.
        kind = np.min_scalar_type(len(self.part_numbers))
        numbers = map(self.part_numbers.__getitem__, chain.from_iterable(names))
        return shapes, np.fromiter(numbers, kind, len(shapes))

    def _by_style(self, arrangements: Sequence[Arrangement]) -> Iterator[tuple[str, Ints]]:
        styles = map(self._style_numbers.__getitem__, map(_STYLE, arrangements))
        numbers = np.fromiter(styles, np.int32, len(arrangements))
        order, bounds = numbers.argsort(), starts(np.bincount(numbers)).tolist()
        for style, first, last in zip(self._style_numbers, bounds, bounds[1:], strict=False):
            if last > first:
                yield style, order[first:last]

    def _inputs(
        self, arrangements: Sequence[Arrangement], latents: Floats, shapes: Ints, parts: Ints
    ) -> dict[str, Any]:
        """Those that describe the shapes, given their `_parts`."""
        count = max(len(arrangements), FEWEST_ROWS)
        shared = np.zeros((count, self.sizes.latents), np.float32)
        for style, rows in self._by_style(arrangements):
            shared[rows] = self.priors.shared(style, latents.take(rows, axis=0))
        # As wide for any batch, since a sum's length changes how it is rounded.
        present = np.full((count, self._slots.max() + 1), len(self.part_numbers), np.int32)
        present[np.arange(present.shape[1]) < np.bincount(shapes, minlength=count)[:, None]] = parts
        return {"latents": shared, "present": present}

    def _items(self, shapes: Ints, parts: Ints, items: Ints) -> dict[str, Any]:
        """`items` [W, C] are indices into `shapes` and `parts`, of one part in each row."""
        return {"parts": parts[items[:, 0]].astype("i4"), "rows": shapes[items].astype("i4")}

    def _each(
        self, arrangements: Sequence[Arrangement], latents: Floats, wanted: Ints, jacobian: bool
    ) -> tuple[Floats, Floats, Floats]:
        """The codes [W, R], variances and Jacobians [W, R, L] of the `wanted` of their `_parts`."""
        shapes, parts = self._parts(arrangements)
        inputs = self._inputs(arrangements, latents, shapes, parts)
        inputs = {name: each[: len(arrangements)] for name, each in inputs.items()}
        inputs |= self._items(shapes, parts, wanted[:, None])
        directions = self.priors.roots[arrangements[0].style][: None if jacobian else 0]
        inputs["directions"] = directions.astype(np.float32)
        codes, variances, derivatives = self.runtime.run(self.name, inputs)
        return self.finite(codes)[:, 0], variances[:, 0], derivatives[:, 0].swapaxes(1, 2)

    def _run(self, arrangements: Sequence[Arrangement], latents: Floats, jacobian: bool) -> Decoded:
        """The slots of the labels that a shape lacks hold zeros."""
        (shapes, parts), arrays = self._parts(arrangements), []
        for each in self._each(arrangements, latents, np.arange(len(parts)), jacobian):
            arrays.append(np.zeros((len(latents), self._slots.max() + 1, *each.shape[1:]), "f4"))
            arrays[-1][shapes, self._slots[parts]] = each
        return Decoded(*arrays)

    def queue_codes(
        self, runtime: Runtime, arrangements: Sequence[Arrangement], latents: Floats
    ) -> Codes:
        """ShapeVAE's blocks multiply, so far from all that it has learnt they can run away. Such a
        shape is decoded again, from latents that are half as far from its style's mean."""
        (shapes, parts), latents = self._parts(arrangements), latents.copy()
        _, items, rows = _by_part(parts)
        for left in range(HALVINGS * (self.name == "vae"), -1, -1):
            inputs = self._inputs(arrangements, latents, shapes, parts)
            inputs |= self._items(shapes, parts, items)
            tensor, norms = runtime.queue(self._with_norms, inputs, at_once=1)
            is_tame = norms.fetch()[..., 0] < WILDEST**4  # which one that has overflowed is not
            if not left or is_tame.all():
                break
            latents[np.unique(shapes[items[~is_tame]])] /= 2
        return Codes(tensor, np.bincount(parts, minlength=len(self._slots)), rows.astype(np.int32))

    def wildness(self, arrangements: Sequence[Arrangement], latents: Floats) -> Floats:
        if self.name != "vae":
            return super().wildness(arrangements, latents)
        shapes, parts = self._parts(arrangements)
        _, items, _ = _by_part(parts)
        inputs = self._inputs(arrangements, latents, shapes, parts)
        _, norms = self.runtime.run(self._with_norms, inputs | self._items(shapes, parts, items))
        found = np.zeros(len(latents))
        with np.errstate(invalid="ignore"):
            np.maximum.at(found, shapes[items], norms[..., 0])
        return found**0.25 / WILDEST

    def codes(
        self, arrangements: Sequence[Arrangement], latents: Floats, names: Sequence[Sequence[str]]
    ) -> Floats:
        shapes = np.arange(len(names)).repeat([*map(len, names)])
        parts = np.array([self.part_numbers[name] for own in names for name in own])
        order, items, rows = _by_part(parts)
        inputs = self._inputs(arrangements, latents, *self._parts(arrangements))
        (codes,) = self.runtime.run(self._codes_only, inputs | self._items(shapes, parts, items))
        return self.finite(codes.reshape(-1, self.sizes.rank)[rows[order.argsort()]])

    def gradients(
        self, arrangements: Sequence[Arrangement], latents: Floats, names: Sequence[str], by: Floats
    ) -> Floats:
        if not self._reversed:
            return super().gradients(arrangements, latents, names, by)
        parts = np.array([self.part_numbers[name] for name in names])
        order, items, rows = _by_part(parts)
        inputs = self._inputs(arrangements, latents, *self._parts(arrangements))
        if len(items) == 1:  # whose rows would be one product, which is rounded differently
            items = items.repeat(2, axis=0)
        inputs["parts"] = parts[items[:, 0]].astype(np.int32)
        inputs["pulls"] = by[items][:, :, None].astype(np.float32)
        inputs["places"] = np.zeros((len(inputs["latents"]), 1), np.int32)
        inputs["places"][order, 0] = rows
        # ShapeFA's gradients do not depend on the latents.
        needed = {i.name: inputs[i.name] for i in self.runtime.session(self._reversed).get_inputs()}
        (shared,), gradients = self.runtime.run(self._reversed, needed), np.empty(latents.shape)
        for style, own in self._by_style(arrangements):
            gradients[own] = shared[own, 0] @ self.priors.roots[style].T
        return gradients


class PresetDecoder(KitDecoder):
    """ShapeFA for all the slots of a preset at once, which lets a search weigh every textbook
    arrangement from one decoding. Each part is as in the likeliest arrangement that has it."""

    def _linear_like(self, arrangement: Arrangement) -> Arrangement:
        return self.description.styles[arrangement.style].usual

    def _linearised(self, arrangement: Arrangement) -> Decoded:
        style = self.description.styles[arrangement.style]
        hosts = {name: each for each in reversed(style.arrangements) for name in each.parts}
        used = [each for each in style.arrangements if each in hosts.values()]
        parts = self._parts(used)[1]
        wanted = np.array([(parts == self.part_numbers[name]).argmax() for name in style.slots])
        latents = np.zeros((len(used), self.sizes.latents))
        rank = max(self.description.ranks[name] for name in style.slots)
        arrays = self._each(used, latents, wanted, True)
        return Decoded(*(array[None, :, :rank] for array in arrays))
