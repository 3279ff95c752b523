"""The swatches of the active shape's model, as properties with icons."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty, PointerProperty

from ..errors import EXPECTED
from ..model.description import Description
from ..model.finishes import Material
from ..model.swatches import COLOUR
from ..runtime.folder_files import read_model_file
from . import settings
from .deferred import loading, swatch_pictures
from .materials import MARK

KEEP, ICON = "KEEP", 96
CHOICES = {
    "finish": "A whole set of materials",
    "wood": "The frame's wood, paint or plastic",
    "top": "A table's top, if it is not to be of the frame's wood",
    "fabric": "The upholstery, or a moulded shell",
    "metal": "The metal parts",
}
_KEPT = (KEEP, "Keep", "Leave it as it is", "PANEL_CLOSE", 0)


def _icon(folder: Path, material: Material) -> int:
    previews, key = settings.previews(), f"{folder}/{material}"
    if key not in previews and not bpy.app.background:
        picture = swatch_pictures.swatch_picture(
            material, lambda name: read_model_file(folder, name), ICON
        )
        preview = previews.new(key)
        preview.image_size = preview.icon_size = (ICON, ICON)
        for pixels in (preview.image_pixels_float, preview.icon_pixels_float):
            pixels.foreach_set(picture.ravel())
    return int(previews[key].icon_id) if key in previews else 0


@cache  # Blender does not copy the items' text, so they must stay alive.
def _items(folder: Path, description: Description, choice: str) -> list[tuple[Any, ...]]:
    if choice == "finish":
        return [(*_KEPT[:3], 0), *settings.finish_items(description)]
    own = description.swatches.offered.get(choice, {})
    return [
        _KEPT,
        *((k, m.name, m.name, _icon(folder, m), settings.number(k)) for k, m in own.items()),
    ]


def _model_in_view(context: Any) -> str:
    """That of the active shape, or of any that is selected; else the panel's."""
    for item in filter(None, (context.object, *context.selected_objects)):
        for each in item.children if item.type == "EMPTY" and MARK in item else (item,):
            if each.type == "MESH" and MARK in each.data:
                return str(each.data[MARK].get("model", ""))
    return str(context.scene.shapewright.model)


def offered(context: Any) -> list[str]:
    """The choices that the model has swatches for."""
    try:
        return list(settings.description_of(_model_in_view(context)).swatches.offered)
    except EXPECTED:  # Set Finish reports it
        return []


def _listing(choice: str) -> Any:
    def items(_self: Any, _context: Any) -> list[tuple[Any, ...]]:
        try:
            folder = settings.model_folder(_model_in_view(bpy.context))
            return _items(folder, loading.load_description(folder), choice)
        except EXPECTED:  # Set Finish reports it
            return [_KEPT]

    return items


def properties(*options: str) -> dict[str, Any]:
    own = {
        name: EnumProperty(
            name=name.title(), description=tip, items=_listing(name), options=set(options)
        )
        for name, tip in CHOICES.items()
    }
    own[COLOUR] = FloatVectorProperty(
        name="Colour",
        description="The colour to dye the fabric",
        subtype="COLOR",
        default=(0.3, 0.08, 0.04),
        min=0,
        max=1,
        options=set(options),
    )
    return own


def chosen(owner: Any, name: str) -> str:
    """Empty for Keep, and for a swatch that the present model lacks."""
    return "" if (key := getattr(owner, name)) == KEEP else str(key)


class Choices(bpy.types.PropertyGroup):
    """What the panel shows. Its properties are attached by hand, as the scene's are."""


_IN_THE_PANEL = properties() | {
    "dye": BoolProperty(name="Dye", description="Give the fabric a colour of your own")
}


def attach() -> None:
    for name, kind in _IN_THE_PANEL.items():
        setattr(Choices, name, kind)
    bpy.types.WindowManager.shapewright_swatches = PointerProperty(type=Choices)


def detach() -> None:
    del bpy.types.WindowManager.shapewright_swatches
    for name in _IN_THE_PANEL:
        delattr(Choices, name)
    _items.cache_clear()
