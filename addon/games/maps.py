"""Bake all of a prop's materials into the three images of one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from ..arrays import Floats, Ints, unit
from ..files.colour_maps import tinted_levels
from ..steps import Steps
from .atlas import Atlas, tangents
from .occlusion import openness
from .props import GameMesh, Layer, Paint, Prop
from .texels import Texels

OCCLUSION_SIZE = 256  # texels a side, which are then enlarged
DARKEST = 0.15  # of the occlusion, since light also bounces
BURIED = 0.1  # of the light, below which a texel is taken to lie inside another member
FINER = 2  # than the atlas, at which a layer is read
LARGEST_LAYER = 4096
LEAST_TILE = 18  # texels across a weave's tile; with fewer, its holes are left closed


@dataclass(frozen=True)
class Maps:
    colour: Image.Image  # with alpha only if some of it is cut out
    normal: Image.Image
    surface: Image.Image  # occlusion, roughness and metalness


class _Reader:
    """Reads layers at the texels of one paint."""

    def __init__(self, uvs: list[Floats], step: float) -> None:
        """`step` is the usual distance in those `uvs` from one texel to the next."""
        self._uv, self._step = uvs, step

    def resolves(self, layer: Layer) -> bool:
        return bool(self._step * np.abs(layer.matrix[:2]).max() < 1 / LEAST_TILE)

    def _filtered(self, layer: Layer, mode: str) -> Image.Image:
        """With no detail that the atlas cannot hold, and smooth between its texels."""
        steps = np.maximum(self._step * np.linalg.norm(layer.matrix[:2], axis=0), 1e-9)
        width, height = np.ceil(1 / steps).clip(1, LARGEST_LAYER // FINER).astype(int).tolist()
        size = min(width, layer.image.width), min(height, layer.image.height)
        small = layer.image.convert(mode).resize(size, Image.Resampling.HAMMING)
        return small.resize((FINER * width, FINER * height), Image.Resampling.BILINEAR)

    def __call__(
        self, layer: Layer, mode: str, table: list[int] | None = None
    ) -> NDArray[np.uint8]:
        """[n] for a grey `mode`, and else [n, 4]. A `table` changes each band's levels first."""
        image, (u, v), index = self._filtered(layer, mode), self._uv, np.int32(0)
        image = ImageOps.flip(image.point(table) if table else image)
        for (a, b, c), side in zip(layer.matrix.T[::-1].tolist(), image.size[::-1], strict=True):
            along = a * u + b * v + c
            along -= np.floor(along)
            index = index * side + np.minimum((along * side).astype(np.int32), side - 1)
        if mode == "L":
            return np.asarray(image).ravel().take(index)
        words = np.frombuffer(image.convert("RGBA").tobytes(), np.uint32)
        return words.take(index).view(np.uint8).reshape(-1, 4)


def _colours(read: _Reader, paint: Paint) -> NDArray[np.uint8]:
    levels = tinted_levels(np.clip(paint.colour, 0, 1))
    if layer := paint.layers.get("colour"):
        return read(layer, "RGB", levels.astype(int).ravel().tolist())
    return np.array([[*levels[:, -1], 255]], np.uint8)


def _tilts(read: _Reader, layer: Layer, slopes: Floats, faces: Ints) -> list[Floats]:
    """A normal map's x and y, turned from the axes of the paint's UVs to those of the atlas."""
    x, y = (read(layer, "RGB")[:, :2].T.astype(np.float32, order="C") - 127.5) / 127.5
    turns = unit(slopes.swapaxes(1, 2) + 1e-12).T.astype(np.float32, order="C")
    return [by_u.take(faces) * x + by_v.take(faces) * y for by_u, by_v in turns]


def _enlarged(pixels: Floats, size: int) -> Floats:
    return np.asarray(Image.fromarray(pixels).resize((size, size), Image.Resampling.BILINEAR))


def _occlusion(finest: GameMesh, atlas: Atlas, has_holes: NDArray[np.bool_], size: int) -> Floats:
    texels = Texels(atlas.uvs(finest), finest.triangles, OCCLUSION_SIZE)
    both = texels.interpolated(np.hstack([finest.positions, finest.normals]))
    spacing, is_solid = atlas.side / OCCLUSION_SIZE, ~has_holes[texels.faces]
    lit = openness(both[:, :3], unit(both[:, 3:]), is_solid, spacing)
    # What is buried in a joint never shows, and must not darken its neighbours when it is filtered.
    pixels = np.pad(texels.image(lit, 0), 1)
    shifted = [pixels[y:, x:][: texels.size, : texels.size] for y, x in np.ndindex(3, 3)]
    brightest = np.max(shifted, axis=0).take(texels.used)
    lit = np.where(lit < BURIED, brightest, lit)
    return _enlarged(texels.image(DARKEST + (1 - DARKEST) * lit, 1), size)


def _lost_form(finest: GameMesh, shown: GameMesh, atlas: Atlas, size: int) -> list[Floats]:
    """The x and y of the finest mesh's normals, in the frames of the one that is shown. The two
    share their islands, so no rays are needed."""
    uvs = atlas.uvs(shown)
    theirs = Texels(atlas.uvs(finest), finest.triangles, size // 2)
    ours = Texels(uvs, shown.triangles, size // 2)
    normals = np.zeros((ours.size**2, 3), np.float32)
    normals[theirs.used] = unit(theirs.interpolated(finest.normals))
    frames = ours.interpolated(np.hstack([shown.normals, tangents(shown, uvs)]))
    across = unit(frames[:, 3:6])
    along = np.cross(unit(frames[:, :3]), across) * np.sign(frames[:, 6:])
    tilts = (np.einsum("ni,ni->n", normals[ours.used], axis) for axis in (across, along))
    return [_enlarged(ours.image(tilt, 0), size) for tilt in tilts]


def _picture(*bands: NDArray[np.generic]) -> Image.Image:
    """From levels of 0 to 255."""
    grey = [Image.fromarray(band[::-1].astype(np.uint8)) for band in bands]
    return Image.merge("RGBA"[: len(grey)], grey)


def _normal_picture(x: Floats, y: Floats) -> Image.Image:
    z = np.sqrt(np.maximum(1 - x * x - y * y, 0.04))
    scale = 127.5 / np.sqrt(x * x + y * y + z * z)
    return _picture(*(np.minimum(band * scale + 128, 255) for band in (x, y, z)))


def baked(prop: Prop, finest: GameMesh, shown: GameMesh, atlas: Atlas, size: int) -> Steps[Maps]:
    """For the mesh that is `shown` at the first level of detail."""
    yield None
    texels = Texels(atlas.uvs(finest), finest.triangles, size)
    yield None
    uvs = np.concatenate([section.uvs for section in prop.sections]).astype(float)
    paints = np.concatenate([section.paints for section in prop.sections])
    slopes, of_texels = texels.slopes(uvs), paints.astype(np.int16).take(texels.faces)
    steps, at_texels = np.sqrt((slopes**2).sum((1, 2)) / 2), texels.extended(uvs)
    colour, tilts = np.zeros(size**2, np.uint32), np.zeros((2, size**2), np.float32)
    greys = {kind: np.zeros(size**2, np.uint8) for kind in ("roughness", "metalness", "alpha")}
    # The commonest paint goes first, and fills the space between the islands too.
    for rank, number in enumerate(np.argsort(-np.bincount(of_texels), kind="stable").tolist()):
        if not len(among := np.flatnonzero(of_texels == number)):
            continue
        yield None
        paint, places, faces = prop.paints[number], texels.used[among], texels.faces[among]
        read = _Reader(
            [each.take(among) for each in at_texels], float(np.median(steps[faces[::16]]))
        )
        colours = _colours(read, paint)
        if not rank:
            colour[:] = colours[::16].mean(0).astype(np.uint8).view(np.uint32)
        colour[places] = colours.view(np.uint32)[:, 0]
        for (kind, grey), usual in zip(
            greys.items(), (paint.roughness, paint.metalness, 1), strict=True
        ):
            level, layer = round(255 * min(max(usual, 0), 1)), paint.layers.get(kind)
            if not rank:
                grey[:] = level
            is_read = layer and (kind != "alpha" or read.resolves(layer))
            grey[places] = read(layer, "L") if layer and is_read else level
        if layer := paint.layers.get("normal"):
            tilts[0, places], tilts[1, places] = _tilts(read, layer, slopes, faces)

    yield None
    square = tilts.reshape(2, size, size)
    if len(shown.triangles) < len(finest.triangles):
        square += _lost_form(finest, shown, atlas, size)
    yield None
    has_holes = np.array(["alpha" in paint.layers for paint in prop.paints])[paints]
    roughness, metalness, alpha = (grey.reshape(size, size) for grey in greys.values())
    red, green, blue, _ = np.moveaxis(colour.view(np.uint8).reshape(size, size, 4), 2, 0)
    return Maps(
        _picture(red, green, blue, *[alpha] * bool(alpha.min() < 128)),
        _normal_picture(*square),
        _picture(255 * _occlusion(finest, atlas, has_holes, size), roughness, metalness),
    )
