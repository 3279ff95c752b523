"""Edit a shape that is in memory, as blender/patching.py does one that is in a scene."""

import math
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..model.model import Model
from ..shapes.shape import Shape
from ..shapes.subdivision import subdivided
from .detailing import Redetailing
from .moved_uvs import moved_uvs
from .moves import Move
from .patch_uvs import redetailed_uvs, template_uvs
from .patches import Patch
from .saved import SavedShape, Tags


def as_saved(model: Model, shape: Shape, positions: Floats) -> SavedShape:
    """With its vertices at `positions`, as if they had been moved there by hand."""
    tags = Tags.of(shape.arrangement, shape.layout, shape.rest)
    return SavedShape(
        model, shape.arrangement, shape.layout.polygons(positions), tags, shape.scale * np.eye(4, 3)
    )


def _moved(shape: Shape, saved: SavedShape, move: Move) -> Shape:
    uvs = shape.uvs
    if shape.layout.in_metres:
        uvs, points = uvs.copy(), shape.layout.uv_quads.ravel()
        uvs[points] = moved_uvs(move, uvs.take(points, axis=0))
    return replace(
        shape, positions=(saved.mesh.positions + move.offsets).astype(np.float32), uvs=uvs
    )


def _corner_uvs(shape: Shape) -> Floats:
    return shape.uvs.take(shape.layout.uv_quads.ravel()[shape.layout.corners], axis=0)


def _patched(shape: Shape, saved: SavedShape, patch: Patch) -> tuple[Floats, Floats]:
    """Its positions and UVs. In the unit square other parts need room, so all are laid out anew."""
    moved = _moved(shape, saved, patch.move) if patch.move else shape
    positions = saved.from_model(patch.rest).astype(np.float32)
    positions[patch.vertex >= 0] = moved.positions[patch.vertex[patch.vertex >= 0]]
    if patch.layout.in_metres:
        return positions, template_uvs(patch, saved.mesh, _corner_uvs(moved))
    return positions, patch.layout.unwrap(positions)


def applied(shape: Shape, saved: SavedShape, plan: Move | Patch | Redetailing) -> Shape:
    if isinstance(plan, Move):
        return _moved(shape, saved, plan)
    if isinstance(plan, Patch):
        patch, arrays = plan, _patched(shape, saved, plan)
    else:
        patch, arrays = (
            plan.patch,
            (saved.from_model(plan.patch.rest), redetailed_uvs(plan, saved, _corner_uvs(shape))),
        )
    positions, uvs = (each.astype(np.float32) for each in arrays)
    new = replace(
        shape, arrangement=patch.arrangement, layout=patch.layout, positions=positions, uvs=uvs
    )
    sides = math.isqrt(len(shape.quads) // max(len(saved.layout.quads), 1))
    return subdivided(new, sides - 1) if sides > 1 else new
