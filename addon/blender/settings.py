"""The properties that the panel and the operators share, and the model that they name."""

from __future__ import annotations

import json
import math
import zlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
import bpy.utils.previews
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..errors import ShapewrightError
from ..model.description import MOST_ADVENTUROUS, MOST_CUTS, USUAL_INVENTION, Description, Dimension
from ..model.folders import find_model, shipped_models
from .deferred import loading

if TYPE_CHECKING:
    from ..model.model import Model

ANY = "ANY"
MOST_OBJECTS = 10_000

# The model of the latest run, whose device the panel shows.
last_run: list[Model] = []
_previews: list[Any] = []


def titled(name: str) -> str:
    return name.replace("_", " ").capitalize()


def option_title(description: Description, group: str, option: str) -> str:
    """A size's first option is the ordinary one, though it is named against the others."""
    is_size = description.assortment and group in description.assortment.size_groups
    return "Standard" if is_size and option == description.groups[group][0] else titled(option)


def model_folder(name: str) -> Path:
    return find_model(bpy.path.abspath(name))


def description_of(name: str) -> Description:
    return loading.load_description(model_folder(name))


def running_model(context: Any, name: str) -> Model:
    last_run.clear()
    model = loading.load_model(model_folder(name), context.window_manager.shapewright_device)
    last_run.append(model)
    return model


def number(name: str) -> int:
    """Blender saves a choice as its number, which must not shift when a model gains styles."""
    return zlib.crc32(name.encode()) % 0xFFFFFF + 1


def previews() -> Any:
    if not _previews:
        _previews.append(bpy.utils.previews.new())
    return _previews[0]


def _icon(path: Path) -> int:
    if str(path) not in previews():
        previews().load(str(path), str(path), "IMAGE")
    return int(previews()[str(path)].icon_id)


def finish_items(description: Description) -> list[tuple[Any, ...]]:
    """Each one's tip names the materials that not all have."""
    finishes = description.finishes
    common = set.intersection(*(set(finish.values()) for finish in finishes.values()))
    return [
        (
            name,
            titled(name),
            ", ".join(m.name for m in own.values() if m not in common),
            number(name),
        )
        for name, own in finishes.items()
    ]


@cache  # Blender does not copy the items' text, so they must stay alive.
def _items(folder: Path, description: Description | None) -> dict[str, list[tuple[Any, ...]]]:
    styles: list[tuple[Any, ...]] = [(ANY, "Any Style", "A mix of all the styles", 0, 0)]
    finishes: list[tuple[Any, ...]] = [(ANY, "To Suit", "A finish that suits each shape", 0)]
    if description:
        pictures = folder / "thumbnails"
        styles[0] = (*styles[0][:3], _icon(pictures / "any.png"), 0)
        for name, style in description.styles.items():
            tip = ", with a choice of ".join(filter(None, [style.title, ", ".join(style.toggles)]))
            styles.append((name, style.title, tip, _icon(pictures / f"{name}.png"), number(name)))
        finishes += finish_items(description)
    return {"styles": styles, "finishes": finishes}


def _choices(kind: str) -> Any:
    def items(self: Any, _context: Any) -> list[tuple[Any, ...]]:
        try:
            return _items(folder := model_folder(self.model), loading.load_description(folder))[
                kind
            ]
        except ShapewrightError:  # Sample reports it
            return _items(Path(), None)[kind]

    return items


DEVICE = EnumProperty(
    name="Device",
    description="Where the model runs",
    items=(
        ("auto", "Automatic", "A GPU if it works and is faster, else the CPU"),
        ("cuda", "CUDA", "An NVIDIA card, with the zip whose name ends in -cuda"),
        ("directml", "DirectML", "Any Direct3D 12 card, in Blender 4.2 to 5.0 on x64 Windows"),
        ("webgpu", "WebGPU", "Any vendor's card, wherever DirectML is not used"),
        ("cpu", "CPU", "The processor"),
    ),
)
DECODER = EnumProperty(
    name="Decoder",
    description="Which of the two shape models to use",
    items=(
        ("vae", "ShapeVAE", "The neural model"),
        ("fa", "ShapeFA", "The linear model"),
    ),
)
# `model` comes first, because the styles and finishes on offer depend on it.
SAMPLING = {
    "model": StringProperty(
        name="Model",
        description="A shipped model's name, or a model folder",
        default="chair",
        search=lambda _self, _context, _text: shipped_models(),
    ),
    "style": EnumProperty(name="Style", description="The kind of shape", items=_choices("styles")),
    "count": IntProperty(
        name="Count",
        description="How many to make",
        default=8,
        min=1,
        max=MOST_OBJECTS,
        soft_max=100,
    ),
    "seed": IntProperty(name="Seed", description="The same seed gives the same shapes", min=0),
    "adventure": FloatProperty(
        name="Adventure",
        description="How far to stray from typical proportions; 1 is the full learned range",
        default=1.0,
        min=0.0,
        max=MOST_ADVENTUROUS,
        subtype="FACTOR",
    ),
    "invention": FloatProperty(
        name="Invention",
        description="Which parts meet: 0 gives textbook examples, and 1 crosses any that fit",
        default=USUAL_INVENTION,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
    ),
    "decoder": DECODER,
    "finish": EnumProperty(name="Finish", description="The materials", items=_choices("finishes")),
    "detail": EnumProperty(
        name="Detail",
        description="How many faces each shape has",
        items=(
            ("high", "High", "For close-ups"),
            ("medium", "Medium", "For a room"),
            ("low", "Low", "For crowds and games"),
        ),
    ),
    "subdivide": IntProperty(
        name="Subdivide",
        description="Cuts along each edge, which round the shape without moving any vertex",
        min=0,
        max=MOST_CUTS,
    ),
    "separate_parts": BoolProperty(
        name="Separate Parts", description="Make an object of each part, under an empty"
    ),
    "mark_assets": BoolProperty(
        name="Mark as Assets", description="Put each shape in the Asset Browser, with a preview"
    ),
}


def _shipped_dimensions(name: str) -> list[Dimension]:
    """Parsing the whole description would double the time that enabling the add-on takes."""
    text = (find_model(name) / "model.json").read_text(encoding="utf-8")
    listed = json.JSONDecoder().raw_decode(text.partition('"dimensions":')[2].lstrip())[0]
    return [Dimension(**dimension) for dimension in listed]


# Blender's properties are fixed when a class is registered, so the shipped models name them.
_IS_ANGLE = {d.name: d.is_angle for name in shipped_models() for d in _shipped_dimensions(name)}


def dimension_properties(*options: str) -> dict[str, Any]:
    return {
        name: FloatProperty(
            name=name.replace("_", " ").title(),
            description=f"The {name.replace('_', ' ')} to meet; 0 leaves it free",
            min=0,
            step=100 if is_angle else 1,
            precision=1 if is_angle else 3,
            subtype="ANGLE" if is_angle else "DISTANCE",
            options=set(options),
        )
        for name, is_angle in _IS_ANGLE.items()
    }


DIMENSIONS = dimension_properties()


def dimensions_of(name: str) -> list[str]:
    """Those that the model has and there is a property for."""
    try:
        description = description_of(name)
    except ShapewrightError:  # Sample reports it
        return []
    return [dimension.name for dimension in description.dimensions if dimension.name in _IS_ANGLE]


def dimension_values(chosen: Any, metres_a_unit: float) -> dict[str, float]:
    """Those that are set, in metres and degrees."""
    return {
        name: math.degrees(value) if is_angle else value * metres_a_unit
        for name, is_angle in _IS_ANGLE.items()
        if (value := getattr(chosen, name))
    }


def options(chosen: Any, metres_a_unit: float) -> dict[str, Any]:
    """For sampling."""
    names = ("seed", "decoder", "adventure", "invention", "style", "detail", "subdivide", "finish")
    given = {name: value for name in names if (value := getattr(chosen, name)) != ANY}
    return given | dimension_values(chosen, metres_a_unit)


class SceneSettings(bpy.types.PropertyGroup):
    """Its properties are attached and taken off by hand. Declared in the class, those with
    callbacks crash the bpy 4.2 module as Python exits."""


PICTURES = {
    name: PointerProperty(name=title, description=tip, type=bpy.types.Image)
    for name, title, tip in (
        ("picture", "Picture", "A photo, a cut-out or a silhouette"),
        ("second_picture", "Second View", "Another picture of the same object"),
        ("third_picture", "Third View", "Another picture of the same object"),
    )
}
_IN_THE_SCENE = SAMPLING | DIMENSIONS | PICTURES


def attach() -> None:
    for name, kind in _IN_THE_SCENE.items():
        setattr(SceneSettings, name, kind)
    bpy.types.Scene.shapewright = PointerProperty(type=SceneSettings)
    bpy.types.WindowManager.shapewright_device = DEVICE


def detach() -> None:
    del bpy.types.Scene.shapewright, bpy.types.WindowManager.shapewright_device
    for name in _IN_THE_SCENE:
        delattr(SceneSettings, name)
    _items.cache_clear()
    last_run.clear()
    while _previews:
        bpy.utils.previews.remove(_previews.pop())
