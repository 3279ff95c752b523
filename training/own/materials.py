"""An example's materials, as a model folder holds them."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Iterator, Mapping, Sequence
from colorsys import hsv_to_rgb
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from PIL import Image

from shapewright.arrays import Floats, Ints
from shapewright.files.contents import Look
from shapewright.files.images import suffix_for
from shapewright.model.finishes import Finish, Map, Maps, Material, to_linear

from .labelled import LabelledPart, label_of
from .surfaces import pieces_of

MOST_MATERIALS, LARGEST_MAP = 4, 1024  # in one part; and pixels a side
CLAY = Material("Clay", (0.6, 0.55, 0.5), 0.7, 0, "")


@dataclass(frozen=True)
class Coat:
    """Those faces of a part that have one material."""

    faces: Ints
    material: Material | None
    files: Mapping[str, bytes]  # its maps


BARE = Coat(np.empty(0, int), None, {})


@lru_cache(maxsize=32)
def _fitted(content: bytes) -> tuple[bytes, Floats]:
    """No larger than it may be, and its mean colour."""
    image = Image.open(io.BytesIO(content))
    if max(image.size) > LARGEST_MAP:
        image.thumbnail((LARGEST_MAP, LARGEST_MAP))
        image.save(file := io.BytesIO(), image.format, quality=90)
        content = file.getvalue()
    pixels = np.asarray(image.convert("RGB").resize((32, 32), Image.Resampling.BOX))
    return content, to_linear(pixels / 255).mean((0, 1)).round(4).clip(1e-3, 1)


def _material(look: Look) -> tuple[Material, dict[str, bytes]]:
    """Its name ends in a digest, since many files use one name for different things."""
    maps, files = {}, {}
    mean: Floats = np.ones(3)
    for kind in sorted(look.maps.keys() & {"colour", "normal", "roughness"}):
        content, colour = _fitted(look.maps[kind])
        name = f"{hashlib.sha256(content).hexdigest()[:12]}.{suffix_for(content)}"
        u, v = (1 / float(np.clip(abs(each), 1e-3, 1e3)) for each in look.repeat(kind))
        maps[kind], files[name] = Map(name, (u, v)), content
        mean = colour if kind == "colour" else mean
    red, green, blue = (mean * np.clip(look.colour[:3], 0, 1)).tolist()
    roughness, metalness = np.clip([look.roughness, look.metalness], 0, 1).tolist()
    metalness *= "metalness" not in look.maps  # there it only multiplies a map, which is not kept
    alpha = "MASK" if look.has_holes and "colour" in maps else "OPAQUE"
    shading = (
        Maps(**maps, mean=(mean[0].item(), mean[1].item(), mean[2].item()), alpha=alpha)
        if maps
        else None
    )
    material = Material("", (red, green, blue), roughness, metalness, "", maps=shading)
    title = label_of(look.name.encode(errors="ignore").decode())[:24] or "material"
    name = f"{title}_{hashlib.sha256(repr(material).encode()).hexdigest()[:6]}"
    return replace(material, name=name), files


def coats(part: LabelledPart, looks: Sequence[Look | None]) -> tuple[LabelledPart, list[Coat]]:
    """Its materials, the largest first, and the part with UVs that lead straight to their maps.
    The smallest of too many give way to the largest."""
    order = np.argsort(-np.bincount(part.face_materials, part.face_areas), kind="stable")
    kept = [number for number in order.tolist() if number in part.face_materials][:MOST_MATERIALS]
    numbers = np.where(np.isin(part.face_materials, kept), part.face_materials, kept[0])
    uvs, found = part.uvs.copy(), dict[Material | None, Coat]()
    for number in kept:
        faces, look = np.flatnonzero(numbers == number), looks[number] if looks else None
        material, files = _material(look) if look else (None, {})
        if look:
            uvs[faces] = uvs[faces] @ look.uv_matrix[:2] + look.uv_matrix[2]
        if material in found:
            faces = np.union1d(faces, found[material].faces)
        found[material] = Coat(faces, material, files)
    return replace(part, uvs=uvs), list(found.values())


def one_to_a_piece(part: LabelledPart) -> LabelledPart:
    """With each connected piece in the material that most of it has. Parts with codes of their own
    could come apart along a shared edge."""
    pieces = pieces_of(part.quads, len(part.positions))
    areas = np.zeros((pieces.max() + 1, part.face_materials.max() + 1))
    np.add.at(areas, (pieces, part.face_materials), part.face_areas)
    return replace(part, materials=areas.argmax(1)[pieces])


def role_of(label: str, coat: Coat) -> str:
    return f"{label} {coat.material.name}" if coat.material else label


def _colours(count: int) -> Iterator[tuple[float, float, float]]:
    for index in range(count):
        red, green, blue = hsv_to_rgb(0.58 + 0.382 * index, 0.72, 0.62)
        yield round(red, 3), round(green, 3), round(blue, 3)


def finishes(labels: Sequence[str], worn: Sequence[tuple[str, Coat]] = ()) -> dict[str, Finish]:
    """One with a colour for each label, one of plain clay, and first the examples' own, if the
    coats that are `worn` by those labels have any."""
    roles = {role_of(label, coat): (label, coat.material) for label, coat in worn}
    roles = roles or {label: (label, None) for label in labels}
    paints = {
        label: Material(label, colour, 0.6, 0, "")
        for label, colour in zip(labels, _colours(len(labels)), strict=True)
    }
    plain: dict[str, Finish] = {
        "parts": {role: paints[label] for role, (label, _) in roles.items()},
        "clay": dict.fromkeys(roles, CLAY),
    }
    if not any(material for _, material in roles.values()):
        return plain
    return {"original": {role: own or CLAY for role, (_, own) in roles.items()}} | plain
