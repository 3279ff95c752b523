"""A shape for a game engine."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..batches.job import Output
from ..editing.rigging import shape_rig
from ..errors import ShapewrightError
from ..files.atomic import write_all
from ..files.paths import PathName, path_of
from ..games.props import Prop
from ..games.sampled import prop_of
from ..games.writing import GameFile, game_file
from ..shapes.rigs import Rig
from .arguments import model_of, typed

if TYPE_CHECKING:
    from .edits import ShapeLike


def game_path(out: PathName) -> Path:
    if (path := path_of("out", out)).is_dir() or path.suffix.lower() != ".glb":
        raise ShapewrightError(f"{path} must be a GLB file.")
    return path


def game_of(prop: Prop, *, triangles: int = 0, texture_size: int = Output.texture_size) -> GameFile:
    most, size = typed(int, "triangles", triangles), typed(int, "texture_size", texture_size)
    Output("game", triangles=most, texture_size=size).check()
    return game_file(prop, most, size)


def export_game(
    shape: ShapeLike,
    out: PathName,
    *,
    triangles: int = 0,
    texture_size: int = Output.texture_size,
    articulated: bool = False,
) -> list[int]:
    """Write a GLB file with three levels of detail, one baked material, lightmap UVs and colliders.
    `triangles` is the most that the first level may have. Returns each level's count of them."""
    from .edits import shape_of  # slow to import, and Blender's export needs none of it

    path, shape = game_path(out), shape_of(shape)
    model = model_of(shape.model, shape.device)
    rig = shape_rig(model, shape) if typed(bool, "articulated", articulated) else Rig()
    prop = prop_of(model, shape, path.stem, rig)
    file = game_of(prop, triangles=triangles, texture_size=texture_size)
    write_all({path: file.content})
    return file.triangles
