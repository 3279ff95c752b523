"""A small picture of a material, drawn without a renderer."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from ..arrays import Floats, unit
from ..model.finishes import Map, Material, to_linear, to_srgb

SPAN = 0.08  # metres of the material that it shows
_LIGHT = unit(np.array([-0.45, 0.55, 0.7]))
_HALFWAY = unit(_LIGHT + np.array([0, 0, 1]))


def _patch(content: bytes, own: Map, side: int) -> Floats:
    """[side, side, 3] from 0 to 1, with row 0 at the bottom."""
    image = Image.open(io.BytesIO(content)).convert("RGB")
    width, height = (min(SPAN / tile, 1) for tile in own.tile)
    box = (0, 0, width * image.width, height * image.height)
    return np.asarray(image.resize((side, side), box=box))[::-1] / 255


def swatch_picture(material: Material, texture: Callable[[str], bytes], side: int) -> Floats:
    """A small cushion of it, as sRGB with alpha [side, side, 4], with row 0 at the bottom."""
    maps = material.shading
    x, y = np.meshgrid(*[np.linspace(-1.04, 1.04, side)] * 2)
    normals: Floats = np.dstack([0.25 * x + 1.1 * x**7, 0.25 * y + 1.1 * y**7, np.ones_like(x)])
    colour: Any = np.array(material.tint)
    if maps.colour:
        colour = colour * to_linear(_patch(texture(maps.colour.file), maps.colour, side))
    if maps.normal:
        normals[..., :2] += 2 * _patch(texture(maps.normal.file), maps.normal, side)[..., :2] - 1
    normals = unit(normals)
    lit, facing = (normals @ _LIGHT).clip(0)[..., None], (normals @ _HALFWAY).clip(0)[..., None]
    gleam = facing ** (2 / max(material.roughness, 0.3) ** 4) * (1 - material.roughness)
    plain = (0.35 + 0.85 * lit) * colour + 0.2 * material.specular * gleam
    plain += (1 - normals[..., 2:]) * material.sheen_colour
    metallic = (0.15 + 0.45 * lit**3 + gleam) * colour
    light = plain + material.metalness * (metallic - plain)
    cover = (side / 16 * (1 - x**8 - y**8)).clip(0, 1)
    return np.dstack([to_srgb(light.clip(0, 1)), cover]).astype(np.float32)
