"""Read a picture as its owner sees it."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageOps, UnidentifiedImageError

from ..arrays import Floats
from ..errors import ShapewrightError

SUFFIXES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".webp",
    ".avif",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".pbm",
    ".pgm",
    ".tga",
)
# Only these are tried, since some of Pillow's other readers start other programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "BMP", "GIF", "TIFF", "PPM", "TGA")
MOST_PIXELS = 110_000_000
SIDE = 512  # pixels; a larger picture is reduced to this


@dataclass(frozen=True)
class Picture:
    pixels: Floats  # sRGB and alpha [H, W, 4] from 0 to 1, upright, with row 0 on top
    size: tuple[int, int]  # its width and height before it was reduced

    @property
    def reduction(self) -> float:
        return max(self.size) / max(self.pixels.shape[:2])


def _eight_bits(image: Image.Image) -> Image.Image:
    """Masks are also saved as labels 0 and 1, and with 16 or 32 bits, so those are stretched."""
    deep = image.mode == "F" or image.mode.startswith("I")
    if not deep and (image.mode not in ("L", "RGB") or np.max(image.getextrema()) > 8):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
    return Image.fromarray((values * (255 / np.maximum(values.max(), 1e-9))).astype(np.uint8))


def reduced(image: Image.Image, side: int = SIDE) -> Floats:
    image = _eight_bits(image)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((side, side), Image.Resampling.BOX)
    return np.asarray(image.convert("RGBA"), np.float32) / 255


def decode(file: BinaryIO, name: str, side: int = SIDE) -> Picture:
    too_large = ShapewrightError(f"{name} has over {MOST_PIXELS // 10**6} megapixels. Reduce it.")
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(file, formats=_FORMATS)
            if image.width * image.height > MOST_PIXELS:
                raise too_large
            stored = image.size
            image.draft(None, (side, side))
            upright = ImageOps.exif_transpose(image)
            wide, tall = stored if upright.size == image.size else stored[::-1]
            return Picture(reduced(upright, side), (wide, tall))
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        kinds = ", ".join(_FORMATS)
        raise ShapewrightError(f"{name} is not a picture. Save it as one of: {kinds}.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise ShapewrightError(f"{name} is damaged or cut short. Save it again.") from error


def open_picture(path: Path, side: int = SIDE) -> Picture:
    with path.open("rb") as file:
        return decode(file, str(path), side)


def read_picture(path: Path) -> Floats:
    return open_picture(path).pixels


def from_array(array: ArrayLike) -> Picture:
    """From [H, W] or [H, W, 3 or 4]. White is 1, or 255 if any value is over 2."""
    wrong = ShapewrightError("A picture must be a path, or numbers [H, W], [H, W, 3] or [H, W, 4].")
    try:
        values = np.asarray(array)
    except ValueError as error:
        raise wrong from error
    values = values[..., 0] if values.shape[2:] == (1,) else values
    is_picture = values.ndim == 2 or values.shape[2:] in ((3,), (4,))
    if not (is_picture and values.size and values.dtype.kind in "biuf"):
        raise wrong
    if values.shape[0] * values.shape[1] > MOST_PIXELS:
        raise ShapewrightError(f"The picture has over {MOST_PIXELS // 10**6} megapixels.")
    if values.dtype != np.uint8:
        values = np.nan_to_num(values.astype(np.float32), posinf=0)
        white = max(values.max(), 255) if values.max() > 2 else 1
        values = (values * (255 / white) + 0.5).clip(0, 255).astype(np.uint8)
    return Picture(reduced(image := Image.fromarray(values)), image.size)
