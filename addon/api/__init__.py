"""Every feature, once: for Python, the command line and Blender's operators.

A module is imported when one of its functions is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .edits import *  # noqa: F403
    from .finishes import *  # noqa: F403
    from .game_files import *  # noqa: F403
    from .games import *  # noqa: F403
    from .images import *  # noqa: F403
    from .meshes import *  # noqa: F403
    from .sampling import *  # noqa: F403
    from .sets import *  # noqa: F403

_FUNCTIONS = {
    "sampling": ("sample", "sampler", "generate", "remake", "save"),
    "meshes": ("complete", "add_part", "label_parts", "rebuild"),
    "finishes": ("set_finish",),
    "games": ("export_game",),
    "game_files": ("game_of", "game_path"),
    "sets": ("make_set", "plan_set", "seat_around", "plan_seating"),
    "images": ("from_image", "from_seeds"),
    "edits": (
        "toggle_part",
        "take_part",
        "more_like_this",
        "plan_variations",
        "plan_completion",
        "plan_following",
        "plan_same_toggle",
        "measure",
        "set_detail",
        "set_dimensions",
        "reroll",
        "blend",
        "explore",
        "follow",
    ),
}


def __getattr__(name: str) -> Any:
    for module, functions in _FUNCTIONS.items():
        if name in functions:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(name)
