"""A model folder, loaded: its description, its template and its decoders."""

from __future__ import annotations

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from ..arrays import Flags, Floats, Ints, starts
from ..errors import ShapewrightError, reading
from ..runtime.folder_files import read_member
from ..runtime.sessions import Device, Held, Runtime
from .description import Arrangement, Description
from .folders import SHIPPED
from .template import DETAILS, Part, load_template
from .validation import check_description, check_part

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
    """What a decoder says of itself."""

    styles: int
    slots: int  # of the style that has most
    rank: int  # of the longest code
    latents: int
    width: int  # of its widest layer


def stamp(folder: Path) -> int:
    """Keys the caches, so that a folder trained again is read again."""
    return (folder / "model.json").stat().st_mtime_ns


def load_description(folder: Path) -> Description:
    return _read_description(folder, stamp(folder))


@lru_cache(maxsize=8)
def _read_description(folder: Path, _stamp: int) -> Description:
    with reading(folder / "model.json"):
        description = Description.from_json(json.loads(read_member(folder, "model.json")))
        check_description(description)
    return description


class Model:
    def __init__(self, folder: Path, device: Device) -> None:
        self.folder = folder
        self.description = load_description(folder)
        content = read_member(folder, "template.npz")
        with reading(folder / "template.npz"):
            template = load_template(dict(self.description.roles), io.BytesIO(content))
            for part in template:
                check_part(part)
        self.parts = {part.name: part for part in template}
        self.runtime = Runtime(folder, device)
        self._numbers = {name: number for number, name in enumerate(self.parts)}
        ranks = self.description.ranks
        self._bases = starts([3 * p.keypoint_count * (ranks[p.name] + 2) for p in template])
        self._textures: dict[str, bytes] = {}
        self._sizes: dict[str, Sizes] = {}
        self._structures: dict[Arrangement, Ints] = {}
        self._analysers: dict[str, Decoded] = {}
        self._held: dict[tuple[str, str], tuple[Held, Held]] = {}
        self._linear: dict[tuple[str, str], Floats] = {}

    @property
    def reference(self) -> str:
        """What `load_model` finds it by in another process."""
        return self.folder.name if self.folder.parent == SHIPPED else str(self.folder)

    def sizes(self, decoder: str) -> Sizes:
        if decoder not in DECODERS:
            raise ShapewrightError(f"No decoder {decoder!r}. Choose from: {', '.join(DECODERS)}.")
        if decoder not in self._sizes:
            said = self.runtime.session(decoder).get_modelmeta().custom_metadata_map
            try:
                sizes = Sizes(*(int(said[field.name]) for field in fields(Sizes)))
            except (KeyError, ValueError) as error:
                raise ShapewrightError(f"{self.folder / decoder}.onnx is not a decoder.") from error
            # A GPU reads past the end of a table without a word.
            fits = (sizes.styles, sizes.slots) == self.slot_parts.shape
            if not (fits and sizes.rank >= max(self.description.ranks.values())):
                raise ShapewrightError(f"{self.folder / decoder}.onnx is another model's.")
            self._sizes[decoder] = sizes
        return self._sizes[decoder]

    def latent_size(self, decoder: str) -> int:
        return self.sizes(decoder).latents

    def finite(self, decoder: str, results: Floats) -> Floats:
        if not np.isfinite(results).all():
            raise ShapewrightError(f"{self.folder / decoder}.onnx or parts.onnx is damaged.")
        return results

    @cached_property
    def slot_parts(self) -> Ints:
        """[styles, slots] the number of the part in each slot, padded with 0."""
        styles = self.description.styles.values()
        table = np.zeros((len(styles), max(len(style.slots) for style in styles)), np.int32)
        for row, style in zip(table, styles, strict=True):
            row[: len(style.slots)] = [self._numbers[name] for name in style.slots]
        return table

    def structure(self, arrangements: Sequence[Arrangement]) -> tuple[Ints, Flags]:
        """Each one's style by number [B], and which slots it fills [B, slots]."""
        for new in set(arrangements).difference(self._structures):
            row = np.zeros(1 + self.slot_parts.shape[1], np.int32)
            row[0] = list(self.description.styles).index(new.style)
            row[1:][self.description.styles[new.style].slots_of(new)] = 1
            self._structures[new] = row
        rows = np.array([self._structures[arrangement] for arrangement in arrangements])
        return rows[:, 0], rows[:, 1:] > 0

    def decoder_inputs(
        self, decoder: str, styles: Ints, exists: Flags, latents: Floats, wanted: Flags
    ) -> dict[str, Floats | Ints]:
        """For G tiles of C shapes: their `styles` [G], `exists` [G, C, slots] and `latents`
        [G, C, L]. The items are the `wanted` slots [G, slots], tile by tile."""
        tiles, slots = np.nonzero(wanted)
        slots += styles[tiles] * wanted.shape[1]
        spare = 0 if self.runtime.device.provider.empty_tensors else 1
        inputs: dict[str, Floats | Ints] = {
            "latents": np.ascontiguousarray(latents, np.float32),
            "directions": np.zeros((spare, self.latent_size(decoder)), np.float32),
            "tiles": tiles.astype(np.int32),
            "slots": slots.astype(np.int32),
        }
        if decoder == "vae":
            inputs["styles"] = styles.astype(np.int32)
            inputs["exists"] = exists.astype(np.float32)
            inputs["parts"] = self.slot_parts.take(slots)
        return inputs

    def _tile(
        self, decoder: str, arrangements: Sequence[Arrangement], latents: Floats, directions: int
    ) -> tuple[Floats, Floats, Floats]:
        styles, exists = self.structure(arrangements)
        used = len(self.description.styles[arrangements[0].style].slots)
        wanted = np.arange(exists.shape[1])[None] < used
        inputs = self.decoder_inputs(decoder, styles[:1], exists[None], latents[None], wanted)
        if directions:
            inputs["directions"] = np.eye(directions, dtype=np.float32)
        codes, variances, slopes = self.runtime.run(decoder, inputs)
        self.finite(decoder, codes)
        return codes.swapaxes(0, 1), variances.swapaxes(0, 1), slopes.transpose(1, 0, 3, 2)

    def _analyser(self, style: str) -> Decoded:
        """ShapeFA is linear, so its answer at zero serves for every step of every fit."""
        if style not in self._analysers:
            size, usual = self.latent_size("fa"), self.description.styles[style].usual
            arrays = [
                array.copy() for array in self._tile("fa", [usual], np.zeros((1, size)), size)
            ]
            for array in arrays:
                array.flags.writeable = False
            self._analysers[style] = Decoded(*arrays)
        return self._analysers[style]

    def decode(
        self,
        decoder: str,
        arrangements: Sequence[Arrangement],
        latents: Floats,
        *,
        jacobian: bool = False,
    ) -> Decoded:
        """Decode `latents` [B, L] in B arrangements of one style, for all of its slots."""
        sizes, style = self.sizes(decoder), arrangements[0].style
        if decoder == "fa":
            at_zero = self._analyser(style)
            moves = at_zero.jacobian @ latents.astype(np.float32)[:, None, :, None]
            return replace(at_zero, codes=self.finite("fa", at_zero.codes + moves[..., 0]))
        directions = sizes.latents * jacobian
        each = 4 * sizes.width * sizes.slots * (directions + 1)
        most = max(self.runtime.device.budget // each, 1)
        tiles = [
            self._tile(decoder, arrangements[i : i + most], latents[i : i + most], directions)
            for i in range(0, len(latents), most)
        ]
        return Decoded(*map(np.concatenate, zip(*tiles, strict=True)))

    def _part_inputs(self, part: Part, rows: Floats, places: Ints) -> dict[str, Floats | Ints]:
        """Each of the `rows` is a code, and then twice the weight of the part's mean."""
        number = self._numbers[part.name]
        return {
            "codes": rows.astype(np.float32),
            "start": self._bases[number : number + 1].astype(np.int64),
            "stop": self._bases[number + 1 : number + 2].astype(np.int64),
            "shape": np.array([rows.shape[1], -1], np.int64),
            "copies": np.ascontiguousarray(part.copies.reshape(-1, 3).T),
            "sources": part.sources[places],
        }

    def vertices(self, part: Part, codes: Floats, places: Ints) -> Floats:
        """Where the part's vertices at `places` lie [B, V, 3], given its codes [B, R]."""
        rows = np.ones((len(codes), (rank := self.description.ranks[part.name]) + 2))
        rows[:, :rank] = codes[:, :rank]
        return np.asarray(self.runtime.run("parts", self._part_inputs(part, rows, places))[0])

    def held_form(self, part: Part, detail: str = "") -> tuple[Held, Held]:
        """The part's basis [rank, V, 3] and mean [1, V, 3], which stay on the device. They are for
        that level of detail, or by default for every place."""
        if (key := (part.name, detail)) not in self._held:
            rank, every = self.description.ranks[part.name], np.arange(len(part.sources))
            places = part.meshes[DETAILS.index(detail)].places if detail else every
            basis, mean = (
                self.runtime.queue("parts", self._part_inputs(part, rows, places), "vertices")
                for rows in (np.eye(rank, rank + 2), np.eye(rank + 2)[rank:].sum(0, keepdims=True))
            )
            self._held[key] = basis, mean
        return self._held[key]

    def texture(self, name: str) -> bytes:
        """The PNG file of a material's texture."""
        if name not in self._textures:
            self._textures[name] = read_member(self.folder, f"{name}.png")
        return self._textures[name]

    def linear_form(self, part: Part, detail: str = "") -> Floats:
        """[V, 3, rank + 1]: times a code followed by 1, it gives the part's vertices at that level
        of detail, or by default at every place."""
        if (key := (part.name, detail)) not in self._linear:
            rows = np.concatenate([held.fetch() for held in self.held_form(part, detail)])
            self._linear[key] = np.ascontiguousarray(rows.transpose(1, 2, 0))
        return self._linear[key]
