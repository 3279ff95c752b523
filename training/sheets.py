"""Contact sheets, drawn without Blender."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from shapewright.arrays import Floats
from shapewright.model.description import Arrangement
from shapewright.model.finishes import Finish
from shapewright.model.template import Part
from shapewright.shapes.layout import Layout
from shapewright.shapes.shape import Shape
from shapewright.shapes.thumbnail import thumbnail

from .shapes import vertices_of


def as_shape(
    parts: Mapping[str, Part], arrangement: Arrangement, keypoints: Mapping[str, Floats]
) -> Shape:
    """Without UVs or a finish."""
    layout = Layout([parts[name] for name in arrangement.parts], "high")
    positions = vertices_of(layout.parts, keypoints)
    return Shape(arrangement, layout, positions, np.empty((0, 2)), "")


def picture(shape: Shape, finish: Finish, size: int = 128) -> Image.Image:
    return Image.fromarray((255 * thumbnail(shape, finish, size)[::-1]).astype(np.uint8))


def draw_sheet(
    shapes: Sequence[Shape],
    finishes: Finish | Sequence[Finish],
    path: Path,
    columns: int = 8,
    size: int = 180,
) -> None:
    sheet = Image.new("RGB", (columns * size, -(-len(shapes) // columns) * size), (226, 226, 226))
    for index, shape in enumerate(shapes):
        finish = finishes[index] if isinstance(finishes, Sequence) else finishes
        drawn = picture(shape, finish, size)
        sheet.paste(drawn, (index % columns * size, index // columns * size), drawn)
    sheet.save(path, optimize=True)
