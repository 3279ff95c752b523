"""Materials, as a model folder describes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

# How often a texture repeats across the unit square of UVs, which spans about two metres.
TEXTURE_REPEAT = 5.0


@dataclass(frozen=True)
class Material:
    name: str
    colour: tuple[float, float, float]  # linear RGB
    roughness: float
    metalness: float
    texture: str  # a grey image in the model folder that multiplies the colour, or ""


# The material that each role takes.
Finish: TypeAlias = Mapping[str, Material]
