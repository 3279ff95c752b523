"""One map of a material: how it is drawn, how large it is in the world, and its file."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from PIL import Image

from shapewright.arrays import Floats
from shapewright.model.finishes import Colour, Map, Maps, to_srgb

from .canvas import Canvas

LAYERS: dict[str, Layer] = {}  # all that are declared, by their files' names


@dataclass(frozen=True)
class Layer:
    name: str  # also the seed, so that layers of one name can draw the same fibres
    draw: Callable[[Canvas], Floats]
    size: tuple[float, float]  # in millimetres
    pixels: tuple[int, int]
    step: int = 12  # JPEG's quantisation, in levels of 255: larger is smaller and coarser
    kind: ClassVar[str]

    def __post_init__(self) -> None:
        LAYERS[self.file] = self

    @property
    def file(self) -> str:
        return f"{self.name}_{self.kind}.jpg"

    @property
    def map(self) -> Map:
        return Map(self.file, (self.size[0] / 1000, self.size[1] / 1000))

    def _values(self, _canvas: Canvas, drawn: Floats) -> Floats:
        return drawn

    @cached_property
    def content(self) -> bytes:
        canvas, file = Canvas(self.name, self.size, self.pixels), io.BytesIO()
        values = self._values(canvas, self.draw(canvas))
        image = Image.fromarray(np.rint(255 * values.clip(0, 1)).astype(np.uint8))
        if self.file.endswith(".png"):
            image.save(file, "PNG", optimize=True)
        else:
            # The usual tables discard fine detail, which a magnified texture lives on, and
            # their coarse means show as blocks in a highlight.
            table = [min(2 + 3 * (i // 8 + i % 8), self.step) for i in range(64)]
            image.save(file, "JPEG", qtables=[table], subsampling=0, optimize=True)
        return file.getvalue()


@dataclass(frozen=True)
class ColourLayer(Layer):
    """Drawn in linear light of any brightness: grey, RGB, or RGB and alpha. A tile should go into
    a metre a whole number of times, because OBJ files have its repeats drawn out."""

    mean: Colour = (0.75, 0.75, 0.75)  # what it is scaled to; no material of it can be lighter
    alpha: str = "OPAQUE"
    kind = "colour"

    @property
    def file(self) -> str:
        return super().file if self.alpha == "OPAQUE" else f"{self.name}_{self.kind}.png"

    def _values(self, _canvas: Canvas, drawn: Floats) -> Floats:
        if drawn.ndim == 2:
            return np.asarray(to_srgb(drawn * (self.mean[0] / drawn.mean())))
        colour, cover = drawn[..., :3], drawn[..., 3:]
        mean = np.average(colour, (0, 1), cover[..., 0] if cover.size else None)
        return np.dstack([to_srgb(colour * np.float32(self.mean / mean)), cover])


class NormalLayer(Layer):
    """Drawn as a height in millimetres."""

    kind = "normal"

    def _values(self, canvas: Canvas, drawn: Floats) -> Floats:
        return (canvas.normals(drawn) + 1) / 2


class RoughnessLayer(Layer):
    kind = "roughness"


def maps(
    colour: ColourLayer | None = None,
    normal: NormalLayer | None = None,
    roughness: RoughnessLayer | None = None,
) -> Maps:
    own = [layer.map if layer else None for layer in (colour, normal, roughness)]
    return Maps(own[0], own[1], own[2], *((colour.mean, colour.alpha) if colour else ()))


def mottled(name: str, roughness: float, spread: float, side: float) -> RoughnessLayer:
    """The uneven gloss that handling leaves."""

    def draw(canvas: Canvas) -> Floats:
        return roughness + spread * canvas.clouds(side / 24, 4, 0.8)

    return RoughnessLayer(name, draw, (side, side), (128, 128), 8)
