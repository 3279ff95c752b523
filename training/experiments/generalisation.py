"""Whether samples are new: how far each is from the nearest training shape."""

from collections.abc import Mapping

import numpy as np

from shapewright.arrays import Floats, length
from shapewright.model.description import Arrangement
from shapewright.model.template import Part

from ..shapes import StyleShapes


def nearest_training(
    parts: Mapping[str, Part], training: StyleShapes, arrangement: Arrangement, positions: Floats
) -> tuple[float, Floats] | None:
    """The mean vertex distance to the nearest training shape that has these parts, and that
    shape's vertices."""
    rows = np.arange(len(training))
    for name in arrangement.parts:
        rows = np.intersect1d(rows, training.rows[name])
    if not len(rows):
        return None
    candidates = np.concatenate(
        [
            parts[name].vertices(training.keypoints[name][training.rows[name].searchsorted(rows)])
            for name in arrangement.parts
        ],
        axis=1,
    )
    distances = length(candidates - positions).mean(1)
    return float(distances.min()), candidates[distances.argmin()]
