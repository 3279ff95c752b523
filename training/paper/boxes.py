"""Chairs made of labelled boxes, as keypoints in correspondence."""

from __future__ import annotations

import zipfile
from functools import partial
from pathlib import Path

import numpy as np

from shapewright.arrays import Floats, Ints
from shapewright.errors import ShapewrightError
from shapewright.geometry.axes import Y_UP

from ..own import templates
from ..own.labelled import LabelledPart, Source, by_label
from ..own.screening import read_all
from ..shapes import ShapeSet

LABELS = ("back", "seat", "leg", "arm")
KEYS = ("offset", "center", "axes", "size", "label", "split")
KEYPOINTS, TYPES = 80, 3  # for each part, and at most for each label
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
FACES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)


def _chair(corners: Floats, labels: Ints) -> dict[str, LabelledPart]:
    return by_label(
        (LABELS[label], LabelledPart(box, FACES, np.zeros((6, 4, 2)), in_order=False))
        for box, label in zip(corners, labels, strict=True)
    )


def read_boxes(path: Path) -> tuple[ShapeSet, Ints]:
    """The chairs, and each one's split: 0 to train on, 1 to validate, 2 to test."""
    try:
        with np.load(path) as file:
            offset, centre, axes, size, label, split = (file[key] for key in KEYS)
        corners = centre[:, None] + (CORNERS * size[:, None]) @ axes
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ShapewrightError(f"{path} must hold {', '.join(KEYS)}.") from error
    spans = map(slice, offset[:-1], offset[1:])
    sources = [
        Source(str(i), path, partial(_chair, corners[s], label[s])) for i, s in enumerate(spans)
    ]
    shapes = read_all(sources, Y_UP, 12 * KEYPOINTS, 0)
    for name, reason in shapes.set_aside.items():
        print(f"Left out chair {name}: {reason}")
    kinds = templates.by_keypoints(shapes, KEYPOINTS, TYPES, evenly=True)
    kept = [int(source.name) for source in shapes.sources]
    return templates.shape_set(kinds, len(kept), "Chair"), split[kept]
