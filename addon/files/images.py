"""The images that other people's materials name."""

import io
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import Image

from ..errors import MOST_BYTES
from ..model.finishes import to_srgb


def png(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


@lru_cache(maxsize=16)
def halved(content: bytes) -> bytes:
    """A file of the same kind, with half as many pixels each way."""
    image = Image.open(io.BytesIO(content))
    smaller = image.resize((-(-image.width // 2), -(-image.height // 2)))
    smaller.save(file := io.BytesIO(), image.format, quality=85, subsampling=0, optimize=True)
    return file.getvalue()


def suffix_for(content: bytes) -> str:
    return "png" if content.startswith(b"\x89PNG") else "jpg"


def portable(content: bytes) -> bytes | None:
    """As a PNG or JPEG file; or None, if it is no picture and so must not be copied anywhere."""
    try:
        image = Image.open(io.BytesIO(content))
        return content if image.format in ("PNG", "JPEG") else png(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def beside(folder: Path, name: str) -> Path | None:
    """The file that a mesh in that folder names. A path from its author's machine counts by its
    last part, and none leads onto the network."""
    windows = PureWindowsPath(name)
    paths = [folder / windows.as_posix()] * (not windows.as_posix().startswith("//"))
    for path in (*paths, folder / windows.name):
        if "\0" not in name and path.is_file() and path.stat().st_size <= MOST_BYTES:
            return path
    return None


def read_image(folder: Path, name: str, missing: list[str]) -> bytes | None:
    if not (content := (path := beside(folder, name)) and portable(path.read_bytes())):
        missing.append(name)
    return content or None


def tinted(content: bytes, colour: Sequence[float]) -> bytes:
    """Times a linear colour."""
    if min(colour[:3]) == 1:
        return content
    pixels = np.array(Image.open(io.BytesIO(content)).convert("RGBA"))
    pixels[..., :3] = np.rint(pixels[..., :3] * to_srgb(np.array(colour[:3])))
    return png(Image.fromarray(pixels))


def channel(content: bytes, band: str) -> bytes:
    return png(Image.open(io.BytesIO(content)).convert("RGB").getchannel(band))


def green_and_blue(green: bytes | None, blue: bytes | None) -> bytes:
    """Grey images as the channels of one. What is not given is white."""
    bands = [c and Image.open(io.BytesIO(c)).convert("L") for c in (None, green, blue)]
    size = max(band.size for band in bands if band)
    return png(
        Image.merge("RGB", [b.resize(size) if b else Image.new("L", size, 255) for b in bands])
    )
