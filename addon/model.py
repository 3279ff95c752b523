"""A model folder, loaded: its description, its template and its decoders."""

from __future__ import annotations

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from .arrays import Floats, Ints, starts
from .description import Arrangement, Description, Style
from .errors import ShapewrightError
from .folders import SHIPPED, find_model, read_member
from .runtime import Runtime
from .template import DETAILS, Part, load_template
from .validation import check_description, check_part

DECODERS = ("vae", "fa")
# A product with one row is rounded differently, and a shape must not depend on its batch.
_FEWEST_ROWS = 2


@dataclass(frozen=True)
class Decoded:
    """The distribution of the part codes u given z, for B shapes, S slots and codes of length R.

    ShapeFA's variances and Jacobian are the same for all shapes, and have B = 1.
    """

    codes: Floats  # [B, S, R]
    variances: Floats  # [B, S, R]
    jacobian: Floats  # [B, S, R, L], if it was asked for


def _stamp(folder: Path) -> int:
    """Keys the caches, so that a folder trained again is read again."""
    return (folder / "model.json").stat().st_mtime_ns


def load_description(folder: Path) -> Description:
    return _read_description(folder, _stamp(folder))


@lru_cache(maxsize=8)
def _read_description(folder: Path, _stamp: int) -> Description:
    try:
        description = Description.from_json(json.loads(read_member(folder, "model.json")))
        check_description(description)
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        cause = error if isinstance(error, ValueError) else repr(error)
        raise ShapewrightError(f"{folder / 'model.json'} is damaged: {cause}.") from error
    return description


class Model:
    def __init__(self, folder: Path, device: str) -> None:
        self.folder = folder
        self.description = load_description(folder)
        content = read_member(folder, "template.npz")
        try:
            template = load_template(dict(self.description.roles), io.BytesIO(content))
            for part in template:
                check_part(part)
        except Exception as error:  # zipfile, zlib and numpy each raise errors of their own
            raise ShapewrightError(f"{folder / 'template.npz'} is damaged: {error}.") from error
        self.parts = {part.name: part for part in template}
        self.runtime = Runtime(folder, device)
        self._numbers = {name: number for number, name in enumerate(self.parts)}
        ranks = self.description.ranks
        self._bases = starts([3 * p.keypoint_count * (ranks[p.name] + 2) for p in template])
        self._textures: dict[str, bytes] = {}
        self._linear: dict[tuple[str, str], Floats] = {}

    @property
    def reference(self) -> str:
        """What `load_model` finds it by in another process."""
        return self.folder.name if self.folder.parent == SHIPPED else str(self.folder)

    @cached_property
    def _slot_count(self) -> int:
        return max(len(style.slots) for style in self.description.styles.values())

    @cached_property
    def _rank(self) -> int:
        return max(self.description.ranks.values())

    def _graph(self, decoder: str) -> str:
        if decoder not in DECODERS:
            raise ShapewrightError(f"No decoder {decoder!r}. Choose from: {', '.join(DECODERS)}.")
        return decoder

    def latent_size(self, decoder: str) -> int:
        inputs = self.runtime.session(self._graph(decoder)).get_inputs()
        if not (sizes := [int(given.shape[1]) for given in inputs if given.name == "latents"]):
            raise ShapewrightError(f"{self.folder / decoder}.onnx is not a decoder.")
        return sizes[0]

    def decode(
        self,
        decoder: str,
        arrangements: Sequence[Arrangement],
        latents: Floats,
        *,
        jacobian: bool = False,
    ) -> Decoded:
        """Decode `latents` [B, L] in B arrangements of one style."""
        style = self.description.styles[arrangements[0].style]
        count, size = latents.shape
        if count < _FEWEST_ROWS and not jacobian:
            twice = self.decode(decoder, [*arrangements] * 2, latents.repeat(2, axis=0))
            return Decoded(twice.codes[:1], twice.variances[:1], twice.jacobian[:1])
        feeds = {
            "style": np.array(list(self.description.styles).index(style.name), np.int32),
            "latents": latents.astype(np.float32),
            "directions": np.eye(size if jacobian else 1, size, dtype=np.float32)[:, None, None],
        }
        if decoder == "vae":
            feeds |= self._structure(style, arrangements)
        codes, variances, slopes = self.runtime.run(self._graph(decoder), feeds)
        fits = len(codes) == self._slot_count and codes.shape[-1] >= self._rank
        if not (fits and np.isfinite(codes).all()):
            raise ShapewrightError(f"{self.folder / decoder}.onnx is damaged, or another model's.")
        return Decoded(codes.swapaxes(0, 1), variances.swapaxes(0, 1), slopes.transpose(2, 1, 3, 0))

    def _structure(
        self, style: Style, arrangements: Sequence[Arrangement]
    ) -> dict[str, Floats | Ints]:
        parts = np.zeros(self._slot_count, np.int32)
        parts[: len(style.slots)] = [self._numbers[name] for name in style.slots]
        exists = np.zeros((len(arrangements), self._slot_count), np.float32)
        for row, arrangement in zip(exists, arrangements, strict=True):
            row[style.slots_of(arrangement)] = 1
        return {"parts": parts, "exists": exists}

    def part_inputs(self, part: Part, codes: Floats, places: Ints) -> dict[str, Floats | Ints]:
        rank, number = self.description.ranks[part.name], self._numbers[part.name]
        rows = np.ones((max(len(codes), _FEWEST_ROWS), rank + 2), np.float32)
        rows[: len(codes), :rank] = codes[:, :rank]
        return {
            "codes": rows,
            "start": self._bases[number : number + 1].astype(np.int64),
            "stop": self._bases[number + 1 : number + 2].astype(np.int64),
            "shape": np.array([rank + 2, -1], np.int64),
            "copies": np.ascontiguousarray(part.copies.reshape(-1, 3).T),
            "sources": part.sources[places],
        }

    def vertices(self, part: Part, codes: Floats, places: Ints) -> Floats:
        """Where the part's vertices at `places` lie [B, V, 3], given its codes [B, R]."""
        vertices: Floats = self.runtime.run("parts", self.part_inputs(part, codes, places))[0]
        return vertices[: len(codes)]

    def texture(self, name: str) -> bytes:
        """The PNG file of a material's texture."""
        if name not in self._textures:
            self._textures[name] = read_member(self.folder, f"{name}.png")
        return self._textures[name]

    def linear_form(self, part: Part, detail: str = "") -> Floats:
        """[V, 3, rank + 1]: times a code followed by 1, it gives the part's vertices at that level
        of detail, or by default at every place."""
        if (key := (part.name, detail)) not in self._linear:
            rank, every = self.description.ranks[part.name], np.arange(len(part.sources))
            places = part.meshes[DETAILS.index(detail)].places if detail else every
            probes = self.vertices(part, np.eye(rank + 1, rank), places)
            probes[:-1] -= probes[-1]
            self._linear[key] = np.ascontiguousarray(probes.transpose(1, 2, 0))
        return self._linear[key]


@lru_cache(maxsize=4)
def _load(folder: Path, _stamp: int, device: str) -> Model:
    return Model(folder, device)


def load_model(name: str | Path = "chair", device: str = "auto") -> Model:
    folder = find_model(name)
    return _load(folder, _stamp(folder), device)
