"""The Blender side of Shapewright, and the only code that imports bpy."""

from typing import Any

import bpy

from . import operators, panels, settings

_CLASSES = (
    settings.SceneSettings,
    operators.Sample,
    operators.Complete,
    operators.TogglePart,
    panels.SamplePanel,
    panels.OptionsPanel,
    panels.KindMenu,
    panels.EditPanel,
    panels.DevicePanel,
)
_commands: list[Any] = []


def _command(argv: list[str]) -> int:
    from ..cli import main

    return main(argv)


def register() -> None:
    if _commands:
        return
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Scene.shapewright = bpy.props.PointerProperty(type=settings.SceneSettings)
    bpy.types.WindowManager.shapewright_device = settings.DEVICE
    _commands.append(bpy.utils.register_cli_command("shapewright", _command))


def unregister() -> None:
    if not _commands:
        return
    bpy.utils.unregister_cli_command(_commands.pop())
    del bpy.types.Scene.shapewright, bpy.types.WindowManager.shapewright_device
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
    settings.forget()
