"""What a model folder keeps of the model that it replaced, for the shapes that users have saved."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..errors import DamageError, ShapewrightError, reading
from ..geometry.measuring import KINDS
from ..runtime.folder_files import read_model_file
from .description import Dimension
from .kit import Options

FILE, FORMAT = "former.json", 1


@dataclass(frozen=True, eq=False)
class Former:
    """Parts and arrangements are known by the keys that a saved shape's tags hold."""

    version: str
    source: str  # where to get it, in words
    parts: Mapping[int, tuple[str, str]]  # each one's name and material role
    arrangements: Mapping[int, tuple[str, Options]]  # each one's style and options
    dimensions: Sequence[Dimension]


@lru_cache(maxsize=4)
def _read(folder: Path, _stamp: int) -> Former:
    with reading(folder / FILE):
        data = json.loads(read_model_file(folder, FILE))
        if data["format"] != FORMAT:
            raise ShapewrightError(
                f"A newer Shapewright wrote {folder / FILE}. Update Shapewright."
            )
        arrangements = {
            int(key): (name, dict(zip(style["groups"], options.split(), strict=True)))
            for name, style in data["styles"].items()
            for key, options in style["arrangements"].items()
        }
        parts = {int(key): (str(name), str(role)) for key, (name, role) in data["parts"].items()}
        dimensions = [
            Dimension(d["name"], d["kind"], (*map(str, d["parts"]),)) for d in data["dimensions"]
        ]
        if not (parts and arrangements and all(each.kind in KINDS for each in dimensions)):
            raise DamageError("it lacks parts or arrangements, or has an unknown kind of dimension")
        if not all(0 < key < 2**31 for key in (*parts, *arrangements)):
            raise DamageError("a key is out of range")
        return Former(data["version"], data["source"], parts, arrangements, dimensions)


def former_of(folder: Path) -> Former | None:
    path = folder / FILE
    return _read(folder, path.stat().st_mtime_ns) if path.exists() else None


def whereabouts(folder: Path, version: object) -> str:
    """Another version of the folder's model, in words."""
    former = former_of(folder)
    known = f" ({former.source})" if former and former.version == version else ""
    return f"that version's folder{known}"
