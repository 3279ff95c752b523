"""A material's colour map, for formats that cannot tint a texture or cannot repeat it."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image

from ..arrays import Floats
from ..model.finishes import Colour, to_linear, to_srgb
from . import images

LARGEST = 1536  # pixels a side of an image whose repeats are drawn out


def tinted_levels(tint: Colour | Floats) -> Floats:
    """[3, 256] what each sRGB byte of each channel becomes, times the linear `tint`."""
    linear = np.outer(tint, to_linear(np.arange(256) / 255))
    return np.rint(255 * to_srgb(linear))


def _repeated(image: Image.Image, repeat: tuple[float, float]) -> Image.Image:
    counts = [max(round(times), 1) for times in repeat]
    width, height = (
        min(side, max(LARGEST // count, 1)) for side, count in zip(image.size, counts, strict=True)
    )
    tile = image.resize((width, height))
    whole = tile.resize((width * counts[0], height * counts[1]), Image.Resampling.NEAREST)
    for column, row in np.ndindex(*counts):
        whole.paste(tile, (column * width, row * height))
    return whole


@lru_cache(maxsize=64)
def flattened(content: bytes, tint: Colour, repeat: tuple[float, float] = (1, 1)) -> bytes:
    """An image file of the same kind, times the linear `tint`, that fills the unit square."""
    if min(tint) == 1 and repeat == (1, 1):
        return content
    image = Image.open(io.BytesIO(content))
    levels = tinted_levels(tint)
    is_png = image.format == "PNG"
    if is_png and image.mode == "L":  # a palette keeps it as small as the grey one
        whole = _repeated(image, repeat)
        whole.putpalette(levels.T.astype(np.uint8).tobytes())
        return images.png(whole)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    table = [*levels.astype(int).ravel().tolist(), *range(256 * (mode == "RGBA"))]
    whole = _repeated(image.convert(mode).point(table), repeat)
    if is_png:
        return images.png(whole)
    whole.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()
