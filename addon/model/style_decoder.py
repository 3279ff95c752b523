"""The decoders of format 1, in which each style has its own weights and its own slots."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..runtime.sessions import Runtime
from .decoder import Codes, Decoded, Decoder, equal_batches
from .description import Arrangement, Description


class StyleDecoder(Decoder):
    def __init__(self, description: Description, runtime: Runtime, name: str) -> None:
        styles = description.styles.values()
        shape = len(styles), max(len(style.slots) for style in styles)
        super().__init__(description, runtime, name, {"styles": shape[0], "slots": shape[1]})
        self._slot_parts = np.zeros(shape, np.int32)  # the number of the part in each slot
        for row, style in zip(self._slot_parts, styles, strict=True):
            row[: len(style.slots)] = [self.part_numbers[name] for name in style.slots]
        self._structure_row = lru_cache(maxsize=4096)(self._structure_of)

    def footprint(self, arrangement: Arrangement) -> int:
        return 4 * self.sizes.width * len(self.description.styles[arrangement.style].slots)

    def _linear_like(self, arrangement: Arrangement) -> Arrangement:
        return self.description.styles[arrangement.style].usual

    def _slot(self, style: str, part: str) -> int:
        return self.description.styles[style].slot_numbers[part]

    def _structure_of(self, arrangement: Arrangement) -> Ints:
        row, styles = np.zeros(1 + self._slot_parts.shape[1], np.int32), self.description.styles
        row[0] = list(styles).index(arrangement.style)
        row[1:][styles[arrangement.style].slots_of(arrangement)] = 1
        return row

    def structure(self, arrangements: Sequence[Arrangement]) -> tuple[Ints, Flags]:
        """Each one's style by number [B], and which slots it fills [B, slots]."""
        rows = np.array([*map(self._structure_row, arrangements)])
        return rows[:, 0], rows[:, 1:] > 0

    def _inputs(
        self, styles: Ints, exists: Flags, latents: Floats, wanted: Flags
    ) -> dict[str, Floats | Ints]:
        """For G batches of C shapes: their `styles` [G], `exists` [G, C, slots] and `latents`
        [G, C, L]. The items are the `wanted` slots [G, slots], batch by batch."""
        batches, slots = np.nonzero(wanted)
        slots += styles[batches] * wanted.shape[1]
        inputs: dict[str, Floats | Ints] = {
            "latents": np.ascontiguousarray(latents, np.float32),
            "tiles": batches.astype(np.int32),
            "slots": slots.astype(np.int32),
        }
        if self.name == "vae":
            inputs["styles"] = styles.astype(np.int32)
            inputs["exists"] = exists.astype(np.float32)
            inputs["parts"] = self._slot_parts.take(slots)
        return inputs

    def _run(self, arrangements: Sequence[Arrangement], latents: Floats, jacobian: bool) -> Decoded:
        """For all of the style's slots."""
        styles, exists = self.structure(arrangements)
        used = len(self.description.styles[arrangements[0].style].slots)
        wanted = np.arange(exists.shape[1])[None] < used
        inputs = self._inputs(styles[:1], exists[None], latents[None], wanted)
        inputs["directions"] = np.eye(self.sizes.latents * jacobian, self.sizes.latents, dtype="f4")
        codes, variances, derivatives = self.runtime.run(self.name, inputs)
        self.finite(codes)
        return Decoded(
            codes.swapaxes(0, 1), variances.swapaxes(0, 1), derivatives.transpose(1, 0, 3, 2)
        )

    def codes(
        self, arrangements: Sequence[Arrangement], latents: Floats, names: Sequence[Sequence[str]]
    ) -> Floats:
        found = []
        for arrangement, own, wanted in zip(arrangements, latents, names, strict=True):
            slots = [self._slot(arrangement.style, name) for name in wanted]
            found.append(self.decode([arrangement], own[None]).codes[0, slots])
        return np.concatenate(found)

    def queue_codes(
        self, runtime: Runtime, arrangements: Sequence[Arrangement], latents: Floats
    ) -> Codes:
        numbers = {each: number for number, each in enumerate(dict.fromkeys(arrangements))}
        kinds = np.fromiter(map(numbers.__getitem__, arrangements), np.intp, len(arrangements))
        styles, exists = self.structure(list(numbers))
        styles, exists = styles[kinds], exists[kinds]
        # Shapes of one arrangement go together, so that a batch needs few slots.
        order = np.argsort(styles.astype(np.intp) * len(numbers) + kinds)
        batches, positions = equal_batches(styles[order])
        batches, positions = order[batches], positions[np.argsort(order)]
        wanted = np.asarray((present := exists[batches]).any(1))
        inputs = self._inputs(styles[batches[:, 0]], present, latents[batches], wanted)
        (codes,) = runtime.queue(self._codes_only, inputs)

        shapes, slots = np.nonzero(exists)
        batch, row = np.divmod(positions, batches.shape[1])
        items = wanted.cumsum().reshape(wanted.shape)[batch[shapes], slots] - 1
        rows = items * batches.shape[1] + row[shapes]
        parts = self._slot_parts[styles[shapes], slots]
        counts = np.bincount(parts, minlength=len(self.part_numbers))
        return Codes(codes, counts, rows[parts.argsort(kind="stable")].astype(np.int32))
