"""The paths that users give."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias

from ..errors import ShapewrightError

PathName: TypeAlias = str | PathLike[str]


def path_of(name: str, value: PathName) -> Path:
    """`name` is the argument's."""
    if not isinstance(value, str | PathLike):
        raise ShapewrightError(f"`{name}` must be a path, not {value!r}.")
    return Path(value).expanduser()


def output_suffix(out: Path) -> str:
    if out.is_dir():
        raise ShapewrightError(f"{out} is a folder.")
    if (suffix := out.suffix.lower()) not in (".obj", ".glb"):
        raise ShapewrightError(f"{out} must be an OBJ or a GLB file.")
    return suffix


def refuse_to_replace(source: Path | None, out: Path) -> None:
    if source and source.exists() and out.exists() and out.samefile(source):
        raise ShapewrightError(f"{out} is the input, which would be lost. Choose another file.")
