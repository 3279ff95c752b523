"""A model folder, loaded: its description, its template and its decoders."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from .arrays import Floats, Ints, starts
from .description import Arrangement, Description, Style
from .errors import ShapewrightError
from .runtime import Runtime
from .template import DETAILS, Part, load_template

DECODERS = ("vae", "fa")

_HERE = Path(__file__).parent
# pip puts the models inside the package; the extension and a checkout have them beside it.
SHIPPED = (_HERE if (_HERE / "onnx_models").is_dir() else _HERE.parent) / "onnx_models"


@dataclass(frozen=True)
class Decoded:
    """The distribution of the part codes u given z, for B shapes, S slots and codes of length R.

    ShapeFA's variances and Jacobian are the same for all shapes, and have B = 1.
    """

    codes: Floats  # [B, S, R]
    variances: Floats  # [B, S, R]
    jacobian: Floats  # [B, S, R, L], if it was asked for


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/model.json"))


def find_model(name: str | Path) -> Path:
    """A shipped model's name, or the path of a folder."""
    shipped = shipped_models()
    folder = SHIPPED / name if name in shipped else Path(name).resolve()
    if not (folder / "model.json").is_file():
        raise ShapewrightError(
            f"No model {str(name)!r}. Give {' or '.join(shipped)}, or a folder with a model.json."
        )
    return folder


def _stamp(folder: Path) -> int:
    """Keys the caches, so that a folder trained again is read again."""
    return (folder / "model.json").stat().st_mtime_ns


def load_description(folder: Path) -> Description:
    return _read_description(folder, _stamp(folder))


@lru_cache(maxsize=8)
def _read_description(folder: Path, _stamp: int) -> Description:
    try:
        return Description.from_json(json.loads((folder / "model.json").read_bytes()))
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise ShapewrightError(f"{folder / 'model.json'} is damaged: {error!r}.") from error


class Model:
    def __init__(self, folder: Path, device: str) -> None:
        self.folder = folder
        self.description = load_description(folder)
        try:
            template = load_template(dict(self.description.roles), folder / "template.npz")
        except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
            raise ShapewrightError(f"{folder / 'template.npz'} is damaged: {error}.") from error
        self.parts = {part.name: part for part in template}
        self.runtime = Runtime(folder, device)
        self._numbers = {name: number for number, name in enumerate(self.parts)}
        ranks = self.description.ranks
        self._bases = starts([3 * p.keypoint_count * (ranks[p.name] + 2) for p in template])
        self._linear: dict[tuple[str, str], Floats] = {}

    @cached_property
    def _slot_count(self) -> int:
        return max(len(style.slots) for style in self.description.styles.values())

    def _graph(self, decoder: str) -> str:
        if decoder not in DECODERS:
            raise ShapewrightError(f"No decoder {decoder!r}. Choose from: {', '.join(DECODERS)}.")
        return decoder

    def latent_size(self, decoder: str) -> int:
        inputs = self.runtime.session(self._graph(decoder)).get_inputs()
        return next(int(given.shape[1]) for given in inputs if given.name == "latents")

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
        size = latents.shape[1]
        feeds = {
            "style": np.array(list(self.description.styles).index(style.name), np.int32),
            "latents": latents.astype(np.float32),
            "directions": np.eye(size if jacobian else 1, size, dtype=np.float32)[:, None, None],
        }
        if decoder == "vae":
            feeds |= self._structure(style, arrangements)
        codes, variances, slopes = self.runtime.session(self._graph(decoder)).run(None, feeds)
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

    def vertices(self, part: Part, codes: Floats, places: Ints) -> Floats:
        """Where the part's vertices at `places` lie [B, V, 3], given its codes [B, R]."""
        rank, number = self.description.ranks[part.name], self._numbers[part.name]
        rows = np.ones((len(codes), rank + 2), np.float32)
        rows[:, :rank] = codes[:, :rank]
        feeds = {
            "codes": rows,
            "start": self._bases[number : number + 1].astype(np.int64),
            "stop": self._bases[number + 1 : number + 2].astype(np.int64),
            "shape": np.array([rank + 2, -1], np.int64),
            "copies": np.ascontiguousarray(part.copies.reshape(-1, 3).T),
            "sources": part.sources[places],
        }
        vertices: Floats = self.runtime.session("parts").run(None, feeds)[0]
        return vertices

    def texture(self, name: str) -> bytes:
        """The PNG file of a material's texture."""
        return (self.folder / f"{Path(name).name}.png").read_bytes()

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
