"""Materials, as a model folder describes them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, TypeAlias

from ..errors import ShapewrightError

Colour: TypeAlias = tuple[float, float, float]  # linear RGB
GREY_TILE = (0.2, 0.2)  # a plain `texture` repeats five times across the unit square
SHEEN_ROUGHNESS = 0.38


def to_srgb(linear: Any) -> Any:
    """For a number or an array."""
    dark = linear < 0.0031308
    return dark * 12.92 * linear + (1 - dark) * (1.055 * abs(linear) ** (1 / 2.4) - 0.055)


def to_linear(srgb: Any) -> Any:
    dark = srgb < 0.04045
    return dark * srgb / 12.92 + (1 - dark) * (abs(srgb + 0.055) / 1.055) ** 2.4


def from_hex(text: str) -> Colour:
    if not (found := re.fullmatch(r"#?([0-9a-fA-F]{6})", text)):
        raise ShapewrightError(f"A colour is six hexadecimal digits, as in #a4553a, not {text!r}.")
    red, green, blue = (round(to_linear(byte / 255), 4) for byte in bytes.fromhex(found[1]))
    return red, green, blue


def to_hex(colour: Colour) -> str:
    return "#" + bytes(round(255 * to_srgb(channel)) for channel in colour).hex()


@dataclass(frozen=True)
class Map:
    file: str  # a PNG or JPEG file in the model folder
    tile: tuple[float, float]  # how much of u and v it covers, which for most models is in metres

    @property
    def repeat(self) -> tuple[float, float]:
        return 1 / self.tile[0], 1 / self.tile[1]


@dataclass(frozen=True)
class Maps:
    colour: Map | None = None
    normal: Map | None = None  # in tangent space, with green along v
    roughness: Map | None = None  # grey; it takes the place of the material's number
    mean: Colour = (1.0, 1.0, 1.0)  # of the colour map
    alpha: str = "OPAQUE"  # what the colour map's alpha means, as glTF's `alphaMode` says it

    def by_kind(self) -> dict[str, Map]:
        return {kind: each for kind, each in vars(self).items() if isinstance(each, Map)}

    @staticmethod
    def from_json(data: dict[str, Any]) -> Maps:
        own: dict[str, Any] = {
            kind: Map(each["file"], tuple(each["tile"]))
            for kind in ("colour", "normal", "roughness")
            if (each := data.get(kind))
        }
        own["mean"] = tuple(data["mean"])
        return Maps(**data | own)


@dataclass(frozen=True)
class Material:
    name: str
    colour: Colour  # on average
    roughness: float
    metalness: float
    texture: str  # in place of `maps`, a grey PNG file's stem, which multiplies the colour; or ""
    density: float = 650.0  # kg/m³ of a member as it is modelled, which is solid
    maps: Maps | None = None
    sheen: float = 0.0  # how brightly its fibres catch grazing light
    specular: float = 1.0  # its share of a smooth dielectric's reflection
    end_grain: Material | None = None

    @property
    def key(self) -> str:
        """What users type."""
        return self.name.lower().replace(" ", "_")

    @property
    def srgb(self) -> list[float]:
        return [to_srgb(channel) for channel in self.colour]

    @property
    def shading(self) -> Maps:
        """Its maps, whichever way they are given."""
        return self.maps or Maps(Map(f"{self.texture}.png", GREY_TILE) if self.texture else None)

    @property
    def files(self) -> list[str]:
        return [each.file for each in self.shading.by_kind().values()]

    @property
    def tint(self) -> Colour:
        """What multiplies the colour map."""
        pairs = zip(self.colour, self.shading.mean, strict=True)
        red, green, blue = (min(ours / mean, 1.0) for ours, mean in pairs)
        return red, green, blue

    @property
    def sheen_colour(self) -> Colour:
        """Paler than the cloth, since light that grazes the fibres meets little dye."""
        red, green, blue = (self.sheen * channel**0.5 for channel in self.colour)
        return red, green, blue

    @property
    def ends(self) -> Material:
        """What the ends of a member show."""
        return self.end_grain or self

    def dyed(self, colour: Colour) -> Material:
        return replace(self, name=f"{self.name} {to_hex(colour)}", colour=colour)

    def checks(self) -> Iterator[tuple[bool, str]]:
        """What must hold of its names and maps, each with the fault if it does not."""
        maps, texts = self.shading, [self.name, self.texture, *self.files]
        yield all(isinstance(text, str) for text in texts), "a material's names must be text"
        yield 0 <= self.sheen <= 1 and 0 <= self.specular <= 1, "a sheen must be from 0 to 1"
        tiles = [each.tile for each in maps.by_kind().values()]
        fits = all(len(tile) == 2 and all(1e-3 <= x < math.inf for x in tile) for tile in tiles)
        yield fits, "a map's tile must have two lengths, each a millimetre or more"
        yield len(maps.mean) == 3 and all(0 < x <= 1 for x in maps.mean), "a map has no such mean"
        modes = ("OPAQUE", "MASK", "BLEND") if maps.colour else ("OPAQUE",)
        yield maps.alpha in modes, f"{self.name!r} has no such alpha"

    def to_json(self) -> dict[str, Any]:
        """Without what is at its default, so that a plain material is as format 1 has it."""
        unused = {f.name for f in fields(self) if getattr(self, f.name) == f.default} - {"density"}
        data = {name: value for name, value in asdict(self).items() if name not in unused}
        return data | ({"end_grain": self.end_grain.to_json()} if self.end_grain else {})

    @staticmethod
    def from_json(data: dict[str, Any]) -> Material:
        own: dict[str, Any] = {"colour": tuple(data["colour"])}
        if "maps" in data:
            own["maps"] = Maps.from_json(data["maps"])
        if "end_grain" in data:
            own["end_grain"] = Material.from_json(data["end_grain"])
        return Material(**data | own)


# The material that each role takes.
Finish: TypeAlias = Mapping[str, Material]


def materials_of(finishes: Iterable[Finish]) -> list[Material]:
    """Each once, with their end grains."""
    own = (material for finish in finishes for material in finish.values())
    return list(dict.fromkeys(each for material in own for each in (material, material.ends)))


def finishes_to_json(finishes: Mapping[str, Finish]) -> dict[str, Any]:
    own = dict.fromkeys(material for finish in finishes.values() for material in finish.values())
    return {
        "materials": [material.to_json() for material in own],
        "finishes": {
            name: {role: material.name for role, material in finish.items()}
            for name, finish in finishes.items()
        },
    }


def finishes_from_json(data: dict[str, Any]) -> dict[str, Finish]:
    materials = {each["name"]: Material.from_json(each) for each in data["materials"]}
    return {
        name: {role: materials[material] for role, material in finish.items()}
        for name, finish in data["finishes"].items()
    }
