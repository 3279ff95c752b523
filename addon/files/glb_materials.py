"""A model's materials as glTF has them."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from ..model.finishes import SHEEN_ROUGHNESS, Map, Material
from .glb import Document

SHARED = "textures"  # the folder of a batch's shared images
_KEYS = {
    "colour": "baseColorTexture",
    "roughness": "metallicRoughnessTexture",
    "normal": "normalTexture",
}


def _images(material: Material) -> Iterator[tuple[str, Map, str]]:
    """Each map with its kind and its image's name. glTF reads metalness from the blue of the
    roughness image, so a metal cannot use the grey one as it is."""
    for kind, own in material.shading.by_kind().items():
        is_metal = kind == "roughness" and material.metalness > 0
        yield kind, own, f"{own.file.rpartition('.')[0]}_metal.png" if is_metal else own.file


@lru_cache(maxsize=16)
def _for_metal(roughness: bytes) -> bytes:
    from .images import green_and_blue  # Pillow is slow to import

    return green_and_blue(roughness, None)


def _content(own: Map, name: str, texture: Callable[[str], bytes]) -> bytes:
    return texture(name) if name == own.file else _for_metal(texture(own.file))


def shared_files(
    materials: Iterable[Material], texture: Callable[[str], bytes]
) -> dict[str, bytes]:
    images = (image for material in materials for image in _images(material))
    return {f"{SHARED}/{name}": _content(own, name, texture) for _, own, name in images}


def add_material(
    document: Document, material: Material, texture: Callable[[str], bytes] | None
) -> int:
    """With no `texture` to read them by, it refers to the shared images. It is one-sided, as is
    the default, so that a thin slab shows one layer of its holes."""
    maps = material.shading
    surface: dict[str, Any] = {
        "baseColorFactor": [*material.tint, 1.0],
        "roughnessFactor": 1.0 if maps.roughness else material.roughness,
        "metallicFactor": material.metalness,
    }
    item: dict[str, Any] = {"name": material.name, "pbrMetallicRoughness": surface}
    for kind, own, name in _images(material):
        image = _content(own, name, texture) if texture else f"{SHARED}/{quote(name)}"
        (item if kind == "normal" else surface)[_KEYS[kind]] = document.texture(image, own.repeat)
    if maps.alpha != "OPAQUE":
        item["alphaMode"] = maps.alpha
    if material.sheen:
        item.setdefault("extensions", {})[document.use("KHR_materials_sheen")] = {
            "sheenColorFactor": list(material.sheen_colour),
            "sheenRoughnessFactor": SHEEN_ROUGHNESS,
        }
    if material.specular != 1:
        specular = {"specularFactor": material.specular}
        item.setdefault("extensions", {})[document.use("KHR_materials_specular")] = specular
    return document.append("materials", item)
