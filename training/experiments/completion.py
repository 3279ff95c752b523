"""How well the missing half of a held-out shape comes back."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Flags, Floats, length
from shapewright.editing import patches
from shapewright.editing.saved import SavedShape, Tags
from shapewright.geometry.polygons import Polygons
from shapewright.model.description import Arrangement
from shapewright.model.model import Model
from shapewright.shapes.layout import layout_of

from ..shapes import StyleShapes
from ..sheets import as_shape

# The axis of each half, and its side of the bounding box's middle.
HALVES = {"left": (0, -1), "right": (0, 1), "front": (1, -1), "rear": (1, 1), "upper": (2, 1)}


def remains(model: Model, arrangement: Arrangement, positions: Floats, kept: Flags) -> SavedShape:
    """The shape as Blender would hold it after deleting the other vertices."""
    layout = layout_of(model, arrangement.parts, "high")
    quads = (np.cumsum(kept) - 1)[layout.quads[kept[layout.quads].all(1)]]
    tags = Tags(
        *(column[kept] for column in vars(Tags.of(arrangement, layout, positions)).values())
    )
    return SavedShape(model, arrangement, Polygons.of_quads(positions[kept], quads), tags)


def half_errors(
    model: Model, decoder: str, arrangement: Arrangement, truth: Floats, mean: Floats
) -> Floats:
    """[halves, 2]: the mean error of the completion, and of the `mean` shape."""
    middle, results = (truth.min(0) + truth.max(0)) / 2, []
    for axis, side in HALVES.values():
        missing = side * (truth[:, axis] - middle[axis]) > 0
        if missing.all() or not missing.any():  # a flat shape has no such half
            results.append([np.nan, np.nan])
            continue
        completed = patches.complete(remains(model, arrangement, truth, ~missing), decoder).rest
        results.append([length(guess - truth)[missing].mean() for guess in (completed, mean)])
    return np.array(results)


def errors(
    model: Model, decoder: str, training: StyleShapes, held_out: StyleShapes, rows: list[int]
) -> Iterator[Floats]:
    """`half_errors` for each of those shapes, against the training shapes' mean."""
    means = {name: points.mean(0) for name, points in training.keypoints.items()}
    for arrangement, keypoints in map(held_out.shape, rows):
        truth, mean = (
            as_shape(model.parts, arrangement, points).positions for points in (keypoints, means)
        )
        yield half_errors(model, decoder, arrangement, truth, mean)
