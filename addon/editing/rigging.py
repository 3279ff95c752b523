"""The moving parts of a shape at any level of detail, in memory or in a scene."""

import numpy as np

from ..model.model import Model
from ..shapes.rigs import Rig, rig_of
from ..shapes.shape import Shape
from .applying import as_saved
from .detailing import with_detail
from .saved import SavedShape


def saved_rig(saved: SavedShape) -> Rig:
    """In the model's frame. Its joints follow any edits."""
    if not (mechanism := saved.model.mechanics.mechanism(saved.arrangement)):
        return Rig()
    finest = with_detail(saved, "vae", "high").patch
    return rig_of(mechanism, finest.layout, finest.rest)


def shape_rig(model: Model, shape: Shape) -> Rig:
    if not (mechanism := model.mechanics.mechanism(shape.arrangement)):
        return Rig()
    if shape.layout.detail == "high":
        return rig_of(mechanism, shape.layout, shape.positions)
    rig = saved_rig(as_saved(model, shape, shape.positions))
    return rig.transformed(shape.scale * np.eye(3), np.zeros(3))
