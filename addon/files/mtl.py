"""The material libraries of OBJ files."""

import io
import re
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np

from ..finishes import TEXTURE_REPEAT, Material
from .obj import word

TILE = 256  # pixels a side of each of a texture's repeats


@lru_cache(maxsize=64)
def tinted(grey: bytes, material: Material, *, repeated: bool = False) -> bytes:
    """A PNG file, for formats that cannot multiply a texture by a colour, or cannot repeat it."""
    from PIL import Image

    image = Image.open(io.BytesIO(grey)).convert("L")
    if repeated:
        tile = np.asarray(image.resize((TILE, TILE)))
        image = Image.fromarray(np.tile(tile, [int(TEXTURE_REPEAT)] * 2))
    image.putpalette(np.rint(np.outer(range(256), material.srgb)).astype(np.uint8).tobytes())
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def image_name(material: Material, prefix: str = "material") -> str:
    return re.sub(r"[^\w.-]", "_", f"{prefix}_{material.name}.png")


def image(material: Material, texture: Callable[[str], bytes]) -> bytes:
    """With its repeats drawn out, since few readers heed the option that scales a map."""
    return tinted(texture(material.texture), material, repeated=True)


def library_text(materials: Iterable[Material], prefix: str = "material") -> str:
    """A reader may multiply a map by the colour, so a material with a map is white."""
    text = []
    for material in materials:
        text.append(f"newmtl {word(material.name)}\n")
        text.append("Kd {} {} {}\n".format(*((1, 1, 1) if material.texture else material.colour)))
        text.append(f"map_Kd {image_name(material, prefix)}\n" * bool(material.texture))
        text.append(f"Ns {1000 * (1 - material.roughness) ** 2:.0f}\n")
        text.append(f"Pr {material.roughness}\nPm {material.metalness}\n\n")
    return "".join(text)
