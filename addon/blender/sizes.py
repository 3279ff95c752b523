"""Dimensions as they are in the world, where an object may be scaled, and in the model's frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Floats
from ..editing.saved import SavedShape
from ..inference.dimensions import named, scaled, shown
from .scene import units_a_metre


def _scale(context: Any, target: Any, saved: SavedShape) -> Floats:
    """Metres in the world for one along each of the model's axes."""
    linear = saved.frame[:3] @ np.array(target.matrix_world)[:3, :3].T
    return np.linalg.norm(linear, axis=1) / units_a_metre(context)


def shown_in_world(
    context: Any, target: Any, saved: SavedShape, values: Mapping[str, float]
) -> dict[str, str]:
    scale, description = _scale(context, target, saved), saved.model.description
    own = {named(description, name): value for name, value in values.items()}
    return {d.name: shown(d, scaled(d, value, scale)) for d, value in own.items()}


def in_model_frame(
    context: Any, target: Any, saved: SavedShape, values: Mapping[str, float]
) -> dict[str, float]:
    scale, description = 1 / _scale(context, target, saved), saved.model.description
    return {name: scaled(named(description, name), value, scale) for name, value in values.items()}
