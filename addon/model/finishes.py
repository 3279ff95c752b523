"""Materials, as a model folder describes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

# How often a texture repeats across the unit square of UVs, which spans about two metres.
TEXTURE_REPEAT = 5.0


def to_srgb(linear: Any) -> Any:
    """For a number or an array."""
    dark = linear < 0.0031308
    return dark * 12.92 * linear + (1 - dark) * (1.055 * abs(linear) ** (1 / 2.4) - 0.055)


def to_linear(srgb: Any) -> Any:
    dark = srgb < 0.04045
    return dark * srgb / 12.92 + (1 - dark) * (abs(srgb + 0.055) / 1.055) ** 2.4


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
        return [to_srgb(channel) for channel in self.colour]


# The material that each role takes.
Finish: TypeAlias = Mapping[str, Material]
