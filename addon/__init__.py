"""Shapewright invents, completes and edits shapes with learned part-structured models."""

from typing import TYPE_CHECKING, Any

from . import api
from .errors import ShapewrightError

if TYPE_CHECKING:
    from .api.edits import (
        blend,
        explore,
        follow,
        measure,
        more_like_this,
        reroll,
        set_detail,
        set_dimensions,
        take_part,
        toggle_part,
    )
    from .api.finishes import set_finish
    from .api.games import export_game
    from .api.images import from_image, from_seeds
    from .api.meshes import add_part, complete, label_parts, rebuild
    from .api.sampling import generate, remake, sample, save
    from .api.sets import make_set, seat_around

__all__ = [
    "ShapewrightError",
    "add_part",
    "blend",
    "complete",
    "explore",
    "export_game",
    "follow",
    "from_image",
    "from_seeds",
    "generate",
    "label_parts",
    "make_set",
    "measure",
    "more_like_this",
    "rebuild",
    "remake",
    "reroll",
    "sample",
    "save",
    "seat_around",
    "set_detail",
    "set_dimensions",
    "set_finish",
    "take_part",
    "toggle_part",
]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """Blender imports this package on enabling the add-on, which must not wait for numpy."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
