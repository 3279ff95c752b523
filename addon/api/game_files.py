"""The steps of an export for games that Blender's operator shares with Python's function."""

from pathlib import Path

from ..batches.job import Output
from ..errors import ShapewrightError
from ..files.paths import PathName, path_of
from ..games.props import Prop
from ..games.writing import GameFile, game_file
from ..steps import Steps, pausable
from .arguments import typed


def game_path(out: PathName) -> Path:
    if (path := path_of("out", out)).is_dir() or path.suffix.lower() != ".glb":
        raise ShapewrightError(f"{path} must be a GLB file.")
    return path


@pausable
def game_of(
    prop: Prop, *, triangles: int = 0, texture_size: int = Output.texture_size
) -> Steps[GameFile]:
    most, size = typed(int, "triangles", triangles), typed(int, "texture_size", texture_size)
    Output("game", triangles=most, texture_size=size).check()
    return game_file.steps(prop, most, size)
