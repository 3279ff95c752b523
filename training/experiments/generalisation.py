"""Whether samples are new: how far each is from the nearest training shape."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from shapewright.arrays import Floats, length
from shapewright.description import Arrangement
from shapewright.model import Model
from shapewright.shape import Shape
from shapewright.thumbnail import thumbnail

from ..shapes import StyleShapes


def nearest_training(
    model: Model, training: StyleShapes, arrangement: Arrangement, positions: Floats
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
            model.parts[name].vertices(
                training.keypoints[name][training.rows[name].searchsorted(rows)]
            )
            for name in arrangement.parts
        ],
        axis=1,
    )
    distances = length(candidates - positions).mean(1)
    return float(distances.min()), candidates[distances.argmin()]


def draw_pairs(
    model: Model, pairs: Sequence[tuple[Shape, Shape]], path: Path, size: int = 200
) -> None:
    """The paper's Figure 3: samples above, and their nearest training shapes below."""
    columns = [
        np.concatenate(
            [thumbnail(s, model.description.finishes[s.finish], size)[::-1] for s in pair]
        )
        for pair in pairs
    ]
    pixels = np.concatenate(columns, axis=1)
    on_grey = pixels[..., :3] * pixels[..., 3:] + 0.86 * (1 - pixels[..., 3:])
    Image.fromarray((255 * on_grey).astype(np.uint8)).save(path, optimize=True)
