"""The modules that need numpy or a model. Enabling the add-on must not wait for those, so each is
imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

    from ..api import edits
    from ..editing import identity
    from ..files import obj, swatch_pictures
    from ..geometry import interpolation
    from ..model import loading
    from ..pictures import mask_model, paint
    from ..shapes import layout
    from . import (
        baking,
        detailing,
        external,
        furnishing,
        game_props,
        images,
        meshes,
        objects,
        patching,
        refinishing,
        scene,
        sizes,
        updating,
    )
else:

    class _Deferred:
        def __init__(self, name: str) -> None:
            self._name = name

        def __getattr__(self, attribute: str) -> Any:
            return getattr(import_module(self._name, __package__), attribute)

    np, obj, loading = _Deferred("numpy"), _Deferred("..files.obj"), _Deferred("..model.loading")
    identity, updating = _Deferred("..editing.identity"), _Deferred(".updating")
    edits, interpolation = _Deferred("..api.edits"), _Deferred("..geometry.interpolation")
    mask_model, paint = _Deferred("..pictures.mask_model"), _Deferred("..pictures.paint")
    external, images, meshes = _Deferred(".external"), _Deferred(".images"), _Deferred(".meshes")
    objects, patching = _Deferred(".objects"), _Deferred(".patching")
    refinishing, swatch_pictures = _Deferred(".refinishing"), _Deferred("..files.swatch_pictures")
    detailing, layout = _Deferred(".detailing"), _Deferred("..shapes.layout")
    baking, scene, sizes = _Deferred(".baking"), _Deferred(".scene"), _Deferred(".sizes")
    furnishing, game_props = _Deferred(".furnishing"), _Deferred(".game_props")

__all__ = [
    "baking",
    "detailing",
    "edits",
    "external",
    "furnishing",
    "game_props",
    "identity",
    "images",
    "interpolation",
    "layout",
    "loading",
    "mask_model",
    "meshes",
    "np",
    "obj",
    "objects",
    "paint",
    "patching",
    "refinishing",
    "scene",
    "sizes",
    "swatch_pictures",
    "updating",
]
