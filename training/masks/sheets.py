"""Contact sheets of masks."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from shapewright.arrays import Floats, Ints
from shapewright.pictures.colours import coloured

CAPTION = 130  # pixels


def one_hot(labels: Ints, parts: int) -> Floats:
    return (labels[:, None] == np.arange(1, 1 + parts)[:, None, None]).astype(np.float32)


def draw_masks(rows: Mapping[str, Floats], path: Path) -> None:
    """A captioned row for each batch [B, P, H, W] of the parts' probabilities."""
    strips = [np.hstack([coloured(mask) for mask in masks]) for masks in rows.values()]
    tall, wide = (2 * max(strip.shape[i] for strip in strips) for i in (0, 1))
    sheet = Image.new("RGB", (CAPTION + wide, (tall + 4) * len(rows)), "white")
    for number, (caption, strip) in enumerate(zip(rows, strips, strict=True)):
        picture = Image.fromarray((255 * strip).astype(np.uint8).repeat(2, 0).repeat(2, 1))
        sheet.paste(picture, (CAPTION, number * (tall + 4)))
        ImageDraw.Draw(sheet).text(
            (4, number * (tall + 4) + tall / 2), caption, "black", anchor="lm"
        )
    sheet.quantize(128).save(path, optimize=True)
