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
    density: float = 650.0  # kg/m³ of a member as it is modelled, which is solid

    @property
    def srgb(self) -> list[float]:
        return [12.92 * c if c < 0.0031308 else 1.055 * c ** (1 / 2.4) - 0.055 for c in self.colour]


# The material that each role takes.
Finish: TypeAlias = Mapping[str, Material]
