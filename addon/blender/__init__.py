"""The Blender side of Shapewright, and the only code that imports bpy."""

import atexit
import sys
from typing import Any

import bpy

from ..errors import explained
from . import (
    collection_export,
    finish_operator,
    form_operators,
    game_operator,
    panels,
    part_operators,
    picture_marking,
    picture_operators,
    sample_operator,
    set_operators,
    settings,
    skin,
    slow_redo,
    swatches,
)

_CLASSES = (
    settings.SceneSettings,
    swatches.Choices,
    sample_operator.Sample,
    part_operators.Complete,
    part_operators.TogglePart,
    part_operators.LabelParts,
    part_operators.Rebuild,
    part_operators.Update,
    form_operators.SetDimensions,
    form_operators.Reroll,
    form_operators.MoreLikeThis,
    form_operators.Blend,
    form_operators.TakePart,
    form_operators.Explore,
    form_operators.Follow,
    form_operators.SetDetail,
    finish_operator.SetFinish,
    picture_operators.FromPicture,
    picture_marking.MarkObject,
    picture_marking.PaintOut,
    picture_operators.PlaceSeeds,
    picture_operators.FromSeeds,
    set_operators.MakeSet,
    set_operators.SeatAround,
    game_operator.ExportGame,
    skin.Skin,
    slow_redo.SlowRedo,
    collection_export.ExportCollection,
    panels.SamplePanel,
    panels.DimensionsPanel,
    panels.OptionsPanel,
    panels.KindMenu,
    panels.AddPartMenu,
    panels.TakePartMenu,
    panels.EditPanel,
    panels.FormPanel,
    panels.FinishPanel,
    panels.PicturePanel,
    panels.SeedsPanel,
    panels.UsePanel,
    panels.TrainingPanel,
    panels.DevicePanel,
)
_commands: list[Any] = []


def _command(argv: list[str]) -> int:
    if argv == ["worker"]:
        from .writers import work

        work()
        return 0
    try:
        from ..cli import main
    except ImportError as error:
        print(f"shapewright: {explained(error)}", file=sys.stderr)
        return 1
    return main(argv)


def register() -> None:
    if _commands:
        return
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    settings.attach()
    swatches.attach()
    _commands.append(bpy.utils.register_cli_command("shapewright", _command))
    # The bpy module crashes as Python exits if a command is still registered.
    atexit.register(unregister)


def unregister() -> None:
    if not _commands:
        return
    atexit.unregister(unregister)
    bpy.utils.unregister_cli_command(_commands.pop())
    swatches.detach()
    settings.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
