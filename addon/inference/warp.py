"""Freedoms that a fit has beyond the model's own: a smooth warp of space, and a swelling.

Members that share a joint move together under a warp, so joints stay closed. Each term keeps the
floor and the mirror symmetry, and bends an upright member only at the shape's waist, which is the
height at which most of it faces up: a chair's seat, or a table's top.
"""

import numpy as np

from ..arrays import Floats, Ints, box_of
from ..geometry.faces import area_normals
from ..geometry.planes import FLUSH
from ..model.description import Arrangement
from ..model.model import Model
from ..runtime.keeping import kept
from ..shapes.layout import layout_of
from ..shapes.shape import Shape
from .solver import typical_estimate

TERMS = 12  # their weights are in deviations of the prior, and the swelling's comes last
SWELLING = 0.004  # metres along the normal
THINNEST = -0.25  # the least swelling: less could turn a thin member inside out
_AXES = (0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2)


def waist(positions: Floats, quads: Ints) -> float:
    if not len(quads):
        return float(max(np.median(positions[:, 2]), 0.1 * positions[:, 2].max()))
    heights = positions[quads, 2].mean(1)
    facing_up = np.maximum(area_normals(positions, quads)[:, 2], 0)
    areas, edges = np.histogram(heights, 60, weights=facing_up)
    best = np.convolve(areas, [1, 2, 3, 2, 1], "same").argmax()
    return float(max(edges[best + 1], 0.1 * positions[:, 2].max()))


@kept(256)
def typical(model: Model, style: str) -> tuple[float, Floats]:
    """The waist and the box of a style's typical shape."""
    usual = model.description.styles[style].usual
    layout = layout_of(model, usual.parts, "medium")
    positions = model.presets.positions(
        usual, layout.detail, typical_estimate(model, style).decoded.codes[0]
    )
    return waist(positions, layout.quads), box_of(positions)


def terms(points: Floats, normals: Floats, waist: float) -> Floats:
    """[N, 3, TERMS] how far each term moves each point."""
    x, y, z = points.T
    below, above = np.maximum(1 - z / waist, 0), np.maximum(z - waist, 0)
    widen = (0.07 * x, 0.25 * x * y, 0.06 * x * below, 0.15 * x * above)
    deepen = (0.07 * y, 0.06 * y * below, 0.07 * above, x * x * above)
    lift = (0.06 * (z - above), 0.1 * above, 0.04 * y * (1 - below))
    moves = np.zeros((len(points), 3, TERMS), points.dtype)
    moves[:, _AXES, range(TERMS - 1)] = np.stack([*widen, *deepen, *lift], axis=1)
    moves[..., -1] = SWELLING * normals
    return moves


def shape_of(
    model: Model,
    decoder: str,
    arrangement: Arrangement,
    latents: Floats,
    weights: Floats,
    detail: str = "high",
) -> Shape:
    """The warped shape."""
    layout, style = layout_of(model, arrangement.parts, detail), arrangement.style
    codes = model.decoder(decoder).decode([arrangement], latents).codes[0]
    positions = model.positions(arrangement, layout.detail, codes)
    normals = layout.polygons(positions).vertex_normals()
    weights = np.append(weights[:-1], max(weights[-1], THINNEST))
    moved = positions + terms(positions, normals, typical(model, style)[0]) @ weights
    moved[:, 2] = np.where(positions[:, 2] < FLUSH, positions[:, 2], np.maximum(moved[:, 2], 0))
    finish = model.description.styles[style].finishes[0]
    origin = model.reference, model.choice
    return Shape(arrangement, layout, moved, layout.unwrap(moved), finish, *origin)
