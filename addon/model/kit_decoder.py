"""The decoders of format 2: one network for every style, told only which parts exist.

A shape has at most one part of each label, so a part's slot is its label's number.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..runtime.sessions import DeviceTensor, Runtime
from .decoder import FEWEST_ROWS, Decoded, Decoder, equal_batches
from .description import Arrangement, Description
from .priors import Priors


class KitDecoder(Decoder):
    def __init__(
        self, description: Description, runtime: Runtime, priors: Priors, name: str
    ) -> None:
        expected = {"parts": len(description.roles), "latents": priors.size}
        super().__init__(description, runtime, name, expected)
        self.priors, self._slots = priors, np.array([*description.label_numbers.values()])

    def footprint(self, arrangement: Arrangement) -> int:
        return 4 * self.sizes.width * len(arrangement.parts)

    def _linear_like(self, arrangement: Arrangement) -> Arrangement:
        return arrangement

    def _parts(self, arrangements: Sequence[Arrangement]) -> tuple[Ints, Ints]:
        """For every part of every shape: the shape's number, and the part's."""
        shapes = np.repeat(np.arange(len(arrangements)), [len(each.parts) for each in arrangements])
        return shapes, np.array([self.part_numbers[n] for each in arrangements for n in each.parts])

    def _inputs(
        self, shared: Floats, shapes: Ints, parts: Ints, items: Ints
    ) -> dict[str, Floats | Ints]:
        """`items` [W, C] are indices into `shapes` and `parts`, of one part in each row."""
        rows = np.arange(max(len(shared), FEWEST_ROWS if items.shape[1] > 1 else 1))
        places = np.arange(len(shapes)) - shapes.searchsorted(shapes)
        # As wide for any batch, since a sum's length changes how it is rounded.
        present = np.full((len(shared), self._slots.max() + 1), len(self.part_numbers), np.int32)
        present[shapes, places] = parts
        return {
            "latents": shared.astype(np.float32).take(rows, axis=0, mode="clip"),
            "present": present.take(rows, axis=0, mode="clip"),
            "directions": self._no_directions,
            "parts": parts[items[:, 0]].astype(np.int32),
            "rows": shapes[items].astype(np.int32),
        }

    def _each(
        self, style: str, latents: Floats, shapes: Ints, parts: Ints, wanted: Ints, jacobian: bool
    ) -> tuple[Floats, Floats, Floats]:
        """The codes [W, R], variances and Jacobians [W, R, L] of the `wanted` of those parts."""
        inputs = self._inputs(self.priors.shared(style, latents), shapes, parts, wanted[:, None])
        if jacobian:
            inputs["directions"] = self.priors.roots[style].astype(np.float32)
        codes, variances, derivatives = self.runtime.run(self.name, inputs)
        return self.finite(codes)[:, 0], variances[:, 0], derivatives[:, 0].swapaxes(1, 2)

    def _run(self, arrangements: Sequence[Arrangement], latents: Floats, jacobian: bool) -> Decoded:
        """The slots of the labels that a shape lacks hold zeros."""
        (shapes, parts), arrays = self._parts(arrangements), []
        style, wanted = arrangements[0].style, np.arange(len(parts))
        for each in self._each(style, latents, shapes, parts, wanted, jacobian):
            arrays.append(np.zeros((len(latents), self._slots.max() + 1, *each.shape[1:]), "f4"))
            arrays[-1][shapes, self._slots[parts]] = each
        return Decoded(*arrays)

    def queue_codes(
        self, arrangements: Sequence[Arrangement], latents: Floats
    ) -> tuple[DeviceTensor, Ints, Ints]:
        styles, shared = np.array([each.style for each in arrangements]), np.empty(latents.shape)
        for style in np.unique(styles):
            shared[styles == style] = self.priors.shared(style, latents[styles == style])
        shapes, parts = self._parts(arrangements)
        order = np.argsort(parts, kind="stable")
        items, rows = equal_batches(parts[order])
        inputs = self._inputs(shared, shapes, parts, order[items])
        return self.runtime.queue(self.name, inputs, "codes"), parts, rows[np.argsort(order)]


class PresetDecoder(KitDecoder):
    """ShapeFA for all the slots of a preset at once, which lets a search weigh every textbook
    arrangement from one decoding. Each part is as in the likeliest arrangement that has it."""

    def _linear_like(self, arrangement: Arrangement) -> Arrangement:
        return self.description.styles[arrangement.style].usual

    def _linearised(self, arrangement: Arrangement) -> Decoded:
        style = self.description.styles[arrangement.style]
        hosts = {name: each for each in reversed(style.arrangements) for name in each.parts}
        used = [each for each in style.arrangements if each in hosts.values()]
        shapes, parts = self._parts(used)
        wanted = np.array([(parts == self.part_numbers[name]).argmax() for name in style.slots])
        latents = np.zeros((len(used), self.sizes.latents))
        rank = max(self.description.ranks[name] for name in style.slots)
        arrays = self._each(style.name, latents, shapes, parts, wanted, True)
        return Decoded(*(array[None, :, :rank] for array in arrays))
