"""Pictures into and out of Blender's images."""

import io
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from PIL import Image

from ..arrays import Floats
from ..errors import ShapewrightError
from ..pictures.reading import SIDE, decode, open_picture, reduced

__all__ = ["new_image", "open_picture", "read_image"]


def read_image(image: Any, side: int = SIDE) -> Floats:
    """From its file where that is up to date, since Blender ignores a photo's orientation."""
    if (
        image.source == "FILE"
        and not image.is_dirty
        and image.file_format not in ("OPEN_EXR", "HDR")
    ):
        if image.packed_file:
            return decode(io.BytesIO(image.packed_file.data), image.name, side).pixels
        path = Path(bpy.path.abspath(image.filepath, library=image.library))
        return open_picture(path, side).pixels
    wide, tall = image.size
    if not wide or image.channels != 4:
        raise ShapewrightError(f"{image.name} has no pixels that can be read. Save it as a PNG.")
    pixels = np.empty((tall, wide, 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    pixels = np.nan_to_num(pixels[::-1]).clip(0, 1)
    if image.is_float:
        pixels[..., :3] **= 1 / 2.2
    return reduced(Image.fromarray((255 * pixels + 0.5).astype(np.uint8)), side)


def new_image(name: str, pixels: Floats) -> Any:
    """Packed, so that it is saved with the file."""
    image = bpy.data.images.new(name, pixels.shape[1], pixels.shape[0], alpha=True)
    image.pixels.foreach_set(np.ascontiguousarray(pixels[::-1], np.float32).ravel())
    image.pack()
    return image
