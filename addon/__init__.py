"""Shapewright invents, completes and edits shapes with learned part-structured models."""

from typing import TYPE_CHECKING, Any

from .errors import ShapewrightError

if TYPE_CHECKING:
    from .api import generate, remake, sample

__all__ = ["ShapewrightError", "generate", "remake", "sample"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """Blender imports this package on enabling the add-on, which must not wait for numpy."""
    if name not in __all__:
        raise AttributeError(name)
    from . import api

    return getattr(api, name)
