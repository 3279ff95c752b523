"""A model folder's optional files, which change none of its shapes and so not its version."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ..errors import DamageError, ShapewrightError, reading
from ..runtime.folder_files import read_model_file


class Checked(Protocol):
    def checks(self) -> Iterator[tuple[bool, str]]: ...


T = TypeVar("T", bound=Checked)


def read_annotation(
    folder: Path, name: str, newest: int, parse: Callable[[Mapping[str, Any]], T]
) -> T | None:
    """None, if the folder has no such file. `newest` is the last format that is known."""
    if not (path := folder / name).exists():
        return None
    with reading(path):
        data = json.loads(read_model_file(folder, name))
        if data["format"] > newest:
            raise ShapewrightError(f"A newer Shapewright wrote {path}. Update Shapewright.")
        parsed = parse(data)
        for holds, fault in parsed.checks():
            if not holds:
                raise DamageError(fault)
    return parsed
