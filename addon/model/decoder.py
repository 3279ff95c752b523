"""ShapeVAE's or ShapeFA's decoder: from latents to the parts' codes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..errors import ShapewrightError
from ..runtime.sessions import Runtime
from .description import Arrangement, Description

DECODERS = ("vae", "fa")


@dataclass(frozen=True)
class Decoded:
    """The distribution of the part codes u given z, for B shapes, S slots and codes of length R.

    ShapeFA's variances and Jacobian are the same for all shapes, and have B = 1.
    """

    codes: Floats  # [B, S, R]
    variances: Floats  # [B, S, R]
    jacobian: Floats  # [B, S, R, L], if it was asked for


@dataclass(frozen=True)
class Sizes:
    """What a decoder's file says of itself."""

    styles: int
    slots: int  # of the style that has most
    rank: int  # of the longest code
    latents: int
    width: int  # of its widest layer


def _slot_parts(description: Description) -> Ints:
    """[styles, slots] the number of the part in each slot, padded with 0."""
    styles = description.styles.values()
    numbers = {name: number for number, name in enumerate(description.roles)}
    table = np.zeros((len(styles), max(len(style.slots) for style in styles)), np.int32)
    for row, style in zip(table, styles, strict=True):
        row[: len(style.slots)] = [numbers[name] for name in style.slots]
    return table


class Decoder:
    """Runs `name`.onnx, and packs its inputs as docs/formats.md describes them."""

    def __init__(self, description: Description, runtime: Runtime, name: str) -> None:
        if name not in DECODERS:
            raise ShapewrightError(f"No decoder {name!r}. Choose from: {', '.join(DECODERS)}.")
        self.description, self.runtime, self.name = description, runtime, name
        self.path, self.slot_parts = runtime.folder / f"{name}.onnx", _slot_parts(description)
        stated = runtime.session(name).get_modelmeta().custom_metadata_map
        try:
            self.sizes = Sizes(*(int(stated[field.name]) for field in fields(Sizes)))
        except (KeyError, ValueError) as error:
            raise ShapewrightError(f"{self.path} is not a decoder.") from error
        # A GPU reads past the end of a table without an error.
        fits = (self.sizes.styles, self.sizes.slots) == self.slot_parts.shape
        if not (fits and self.sizes.rank >= max(description.ranks.values())):
            raise ShapewrightError(f"{self.path} is another model's.")
        self._structure_row = cache(self._structure_of)
        self._at_zero = cache(self._decode_at_zero)

    def finite(self, results: Floats) -> Floats:
        if not np.isfinite(results).all():
            raise ShapewrightError(f"{self.path} or parts.onnx is damaged.")
        return results

    def _structure_of(self, arrangement: Arrangement) -> Ints:
        row, styles = np.zeros(1 + self.sizes.slots, np.int32), self.description.styles
        row[0] = list(styles).index(arrangement.style)
        row[1:][styles[arrangement.style].slots_of(arrangement)] = 1
        return row

    def structure(self, arrangements: Sequence[Arrangement]) -> tuple[Ints, Flags]:
        """Each one's style by number [B], and which slots it fills [B, slots]."""
        rows = np.array([*map(self._structure_row, arrangements)])
        return rows[:, 0], rows[:, 1:] > 0

    def inputs(
        self, styles: Ints, exists: Flags, latents: Floats, wanted: Flags
    ) -> dict[str, Floats | Ints]:
        """For G batches of C shapes: their `styles` [G], `exists` [G, C, slots] and `latents`
        [G, C, L]. The items are the `wanted` slots [G, slots], batch by batch."""
        batches, slots = np.nonzero(wanted)
        slots += styles[batches] * wanted.shape[1]
        spare = 0 if self.runtime.device.provider.empty_tensors else 1
        inputs: dict[str, Floats | Ints] = {
            "latents": np.ascontiguousarray(latents, np.float32),
            "directions": np.zeros((spare, self.sizes.latents), np.float32),
            "tiles": batches.astype(np.int32),
            "slots": slots.astype(np.int32),
        }
        if self.name == "vae":
            inputs["styles"] = styles.astype(np.int32)
            inputs["exists"] = exists.astype(np.float32)
            inputs["parts"] = self.slot_parts.take(slots)
        return inputs

    def _run(
        self, arrangements: Sequence[Arrangement], latents: Floats, directions: int
    ) -> tuple[Floats, Floats, Floats]:
        styles, exists = self.structure(arrangements)
        used = len(self.description.styles[arrangements[0].style].slots)
        wanted = np.arange(exists.shape[1])[None] < used
        inputs = self.inputs(styles[:1], exists[None], latents[None], wanted)
        if directions:
            inputs["directions"] = np.eye(directions, dtype=np.float32)
        codes, variances, derivatives = self.runtime.run(self.name, inputs)
        self.finite(codes)
        return codes.swapaxes(0, 1), variances.swapaxes(0, 1), derivatives.transpose(1, 0, 3, 2)

    def _decode_at_zero(self, style: str) -> Decoded:
        size, usual = self.sizes.latents, self.description.styles[style].usual
        arrays = [array.copy() for array in self._run([usual], np.zeros((1, size)), size)]
        for array in arrays:
            array.flags.writeable = False
        return Decoded(*arrays)

    def decode(
        self, arrangements: Sequence[Arrangement], latents: Floats, *, jacobian: bool = False
    ) -> Decoded:
        """Decode `latents` [B, L] in B arrangements of one style, for all of its slots."""
        if self.name == "fa":  # it is linear, so one run serves for every step of every fit
            at_zero = self._at_zero(arrangements[0].style)
            moves = at_zero.jacobian @ latents.astype(np.float32)[:, None, :, None]
            return replace(at_zero, codes=self.finite(at_zero.codes + moves[..., 0]))
        directions = self.sizes.latents * jacobian
        each = 4 * self.sizes.width * self.sizes.slots * (directions + 1)
        most = max(self.runtime.device.budget // each, 1)
        results = [
            self._run(arrangements[i : i + most], latents[i : i + most], directions)
            for i in range(0, len(latents), most)
        ]
        return Decoded(*map(np.concatenate, zip(*results, strict=True)))
