"""Edit a shape that is in memory, as blender/patching.py does one that is in a scene."""

import math
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..model.model import Model
from ..shapes.shape import Shape
from ..shapes.subdivision import subdivided
from .moves import Move
from .patches import Patch
from .saved import SavedShape, Tags


def as_saved(model: Model, shape: Shape, positions: Floats) -> SavedShape:
    """With its vertices at `positions`, as if they had been moved there by hand."""
    tags = Tags.of(shape.arrangement, shape.layout, shape.positions)
    return SavedShape(
        model, shape.arrangement, shape.layout.polygons(positions), tags, np.eye(4, 3)
    )


def applied(shape: Shape, saved: SavedShape, plan: Move | Patch) -> Shape:
    """A move keeps the UVs. Other parts need room, so a patch unwraps the shape again."""
    if isinstance(plan, Move):
        return replace(shape, positions=(saved.mesh.positions + plan.offsets).astype(np.float32))
    layout, positions = plan.layout, saved.from_model(plan.rest).astype(np.float32)
    moved = shape.positions + plan.move.offsets if plan.move else shape.positions
    positions[plan.vertex >= 0] = moved[plan.vertex[plan.vertex >= 0]]
    new = replace(
        shape,
        arrangement=plan.arrangement,
        layout=layout,
        positions=positions,
        uvs=layout.unwrap(positions),
    )
    sides = math.isqrt(len(shape.quads) // max(len(saved.layout.quads), 1))
    return subdivided(new, sides - 1) if sides > 1 else new
