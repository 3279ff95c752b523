"""A shape for a game engine."""

from __future__ import annotations

from ..batches.job import Output
from ..editing.rigging import shape_rig
from ..files.atomic import write_all
from ..files.paths import PathName
from ..games.sampled import prop_of
from ..shapes.rigs import Rig
from .arguments import model_of, typed
from .edits import ShapeLike, shape_of
from .game_files import game_of, game_path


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
    path, shape = game_path(out), shape_of(shape)
    model = model_of(shape.model, shape.device)
    rig = shape_rig(model, shape) if typed(bool, "articulated", articulated) else Rig()
    prop = prop_of(model, shape, path.stem, rig)
    file = game_of(prop, triangles=triangles, texture_size=texture_size)
    write_all({path: file.content})
    return file.triangles
