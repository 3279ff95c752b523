"""Read glTF 2, as text or binary, quantised or not."""

from __future__ import annotations

import base64
import json
import os
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, unit
from ..errors import MOST_BYTES, DamageError
from ..geometry.polygons import Polygons, check_count
from ..model.finishes import to_srgb
from .contents import Contents, Look, Names
from .glb import Document

_COMPRESSIONS = {
    "KHR_draco_mesh_compression": "Draco",
    "EXT_meshopt_compression": "meshopt",
    "KHR_meshopt_compression": "meshopt",
}
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
FLIP_V = np.array([[1, 0, 0], [0, -1, 0], [0, 1, 1]])  # glTF counts v downwards
_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6


def _inline(uri: str) -> bytes | None:
    return base64.b64decode(uri.partition(",")[2]) if uri.startswith("data:") else None


def _buffer(folder: Path, uri: str) -> bytes:
    """Only from within the folder, or a file could carry any of the user's into the output."""
    if (content := _inline(uri)) is not None:
        return content
    for name in (unquote(uri), uri):
        path = Path(os.path.normpath(folder.resolve() / name.replace("\\", "/")))
        if not path.is_relative_to(folder.resolve()):
            raise DamageError(f"its data, {name!r}, is outside its folder")
        if path.is_file() and path.stat().st_size <= MOST_BYTES:
            return path.read_bytes()
    raise DamageError(f"its data, {unquote(uri)!r}, is missing or over {MOST_BYTES // 10**6} MB")


def document(content: bytes, folder: Path) -> Document:
    """With all of its buffers in one."""
    text, binary = content, b""
    if content.startswith(b"glTF"):
        version, _, size = struct.unpack_from("<III", content, 4)
        if version == 1:
            raise DamageError("it is glTF 1, and only glTF 2 is read")
        length = int.from_bytes(content[20 + size : 24 + size], "little")
        text, binary = content[20 : 20 + size], content[28 + size : 28 + size + length]
    made = Document(tree := json.loads(text))
    if not str(tree["asset"]["version"]).startswith("2"):
        raise DamageError(f"it is glTF {tree['asset']['version']}, and only glTF 2 is read")
    for extension in _COMPRESSIONS.keys() & {
        *tree.get("extensionsUsed", []),
        *tree.get("extensionsRequired", []),
    }:
        raise DamageError(
            f"it is compressed with {_COMPRESSIONS[extension]}. Export it without compression"
        )
    if "EXT_mesh_gpu_instancing" in tree.get("extensionsUsed", []):
        raise DamageError("it uses GPU instancing. Export it without")
    offsets = []
    for buffer in tree.pop("buffers", []):
        data = _buffer(folder, buffer["uri"]) if "uri" in buffer else binary
        if len(data) < buffer["byteLength"] or len(made.data) + len(data) > MOST_BYTES:
            raise DamageError(f"its data is cut short, or over {MOST_BYTES // 10**6} MB")
        offsets.append(len(made.data))
        made.data += data + bytes(-len(data) % 4)
    for view in tree.get("bufferViews", []):
        view |= {"byteOffset": view.get("byteOffset", 0) + offsets[view["buffer"]], "buffer": 0}
    return made


def _image(
    source: Document, folder: Path, image: dict[str, Any], missing: list[str]
) -> bytes | None:
    from .images import beside, portable, read_image

    if "uri" not in image:
        view = source.tree["bufferViews"][image["bufferView"]]
        return portable(bytes(source.data[view["byteOffset"] :][: view["byteLength"]]))
    if (content := _inline(uri := image["uri"])) is not None:
        return portable(content)
    return read_image(folder, uri if beside(folder, uri) else unquote(uri), missing)


def embed_images(source: Document, folder: Path, missing: list[str]) -> None:
    """One that is not found keeps its URI."""
    for image in source.tree.get("images", []):
        is_outside = not image.get("uri", "data:").startswith("data:")
        if is_outside and (content := _image(source, folder, image, missing)):
            del image["uri"]
            image |= source.stored_image(content)


def _uv_matrix(texture: dict[str, Any]) -> Floats:
    about = texture.get("extensions", {}).get("KHR_texture_transform", {})
    cos, sin = np.cos(about.get("rotation", 0)), np.sin(about.get("rotation", 0))
    linear = np.diag(about.get("scale", [1, 1])) @ [[cos, -sin], [sin, cos]]
    matrix = np.column_stack([np.vstack([linear, about.get("offset", [0, 0])]), [0, 0, 1]])
    return np.asarray(FLIP_V @ matrix @ FLIP_V)[:, :2]


def _looks(source: Document, folder: Path, missing: list[str]) -> list[Look | None]:
    from .images import channel

    tree, looks = source.tree, []
    for number, material in enumerate(tree.get("materials", [])):
        surface, maps = material.get("pbrMetallicRoughness", {}), {}
        textures = {
            "colour": surface.get("baseColorTexture"),
            "normal": material.get("normalTexture"),
            "emission": material.get("emissiveTexture"),
            "roughness": surface.get("metallicRoughnessTexture"),
        }
        for kind, texture in textures.items():
            about = tree["textures"][texture["index"]] if texture else {}
            about = next(iter(about.get("extensions", {}).values()), {}) | about
            if "source" in about and (
                content := _image(source, folder, tree["images"][about["source"]], missing)
            ):
                maps[kind] = content
        if both := maps.get("roughness"):
            maps |= {"roughness": channel(both, "G"), "metalness": channel(both, "B")}
        matrices = {kind: _uv_matrix(own) for kind, own in textures.items() if own}
        first = next(iter(matrices.values()), np.eye(3, 2))
        scales = {kind: np.hypot(*own[:2].T) for kind, own in matrices.items()}
        unit = np.maximum(np.hypot(*first[:2].T), 1e-9)
        repeats = {kind: tuple((own / unit).round(6).tolist()) for kind, own in scales.items()}
        looks.append(
            Look(
                str(material.get("name") or f"material_{number}"),
                surface.get("baseColorFactor", (1, 1, 1, 1)),
                surface.get("roughnessFactor", 1),
                surface.get("metallicFactor", 1),
                material.get("emissiveFactor", (0, 0, 0)),
                maps,
                first,
                repeats | {"metalness": repeats.get("roughness", (1, 1))},
                "colour" in maps and material.get("alphaMode", "OPAQUE") != "OPAQUE",
            )
        )
    return [None, *looks]


def _stored(
    source: Document, about: dict[str, Any], kind: str, count: int, width: int
) -> NDArray[Any]:
    view, size = source.tree["bufferViews"][about["bufferView"]], np.dtype(kind).itemsize
    start, stride = (
        view["byteOffset"] + about.get("byteOffset", 0),
        view.get("byteStride") or size * width,
    )
    return np.ndarray((count, width), kind, source.data, start, (stride, size)).copy()


def _accessor(source: Document, number: int) -> NDArray[Any]:
    about = source.tree["accessors"][number]
    kind, shape = _COMPONENTS[about["componentType"]], (about["count"], _WIDTHS[about["type"]])
    check_count(about["count"] // 3, "triangles")
    values = (
        _stored(source, about, kind, *shape) if "bufferView" in about else np.zeros(shape, kind)
    )
    if sparse := about.get("sparse"):
        where = _stored(
            source,
            sparse["indices"],
            _COMPONENTS[sparse["indices"]["componentType"]],
            sparse["count"],
            1,
        )
        values[where[:, 0]] = _stored(source, sparse["values"], kind, sparse["count"], shape[1])
    return np.maximum(values / np.iinfo(kind).max, -1) if about.get("normalized") else values


def _matrix(node: dict[str, Any]) -> Floats:
    """For row vectors."""
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).astype(float)
    *axis, w = unit(np.array(node.get("rotation", [0, 0, 0, 1]), float))
    matrix, cross = np.eye(4), np.cross(axis, np.eye(3))
    matrix[:3, :3] = np.diag(node.get("scale", [1, 1, 1])) @ (
        np.eye(3) + 2 * w * cross + 2 * cross @ cross
    )
    matrix[3, :3] = node.get("translation", 0)
    return matrix


def _shown(tree: dict[str, Any]) -> Iterator[tuple[str, Floats, dict[str, Any]]]:
    """Each primitive in the scene, with its node's name and its place."""
    nodes, seen = tree.get("nodes", []), set()
    stack = [(number, np.eye(4)) for number in reversed(Document(tree).roots())]
    while stack:
        number, above = stack.pop()
        if number in seen:
            raise DamageError("one of its nodes has two parents")
        seen.add(number)
        matrix = _matrix(node := nodes[number]) @ above
        stack += [(child, matrix) for child in reversed(node.get("children", []))]
        mesh = tree["meshes"][node["mesh"]] if "mesh" in node else {"primitives": []}
        for primitive in mesh["primitives"]:
            if "POSITION" in primitive["attributes"] and primitive.get("mode", _TRIANGLES) in (
                _POINTS,
                _TRIANGLES,
                _STRIP,
                _FAN,
            ):
                yield str(node.get("name") or mesh.get("name") or number), matrix, primitive


def _triangles(indices: Ints, mode: int) -> Ints:
    if mode == _TRIANGLES:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    i = np.arange(max(len(indices) - 2, 0) * (mode != _POINTS))
    rows = (i, i + 1 + i % 2, i + 2 - i % 2) if mode == _STRIP else (i + 1, i + 2, 0 * i)
    return indices[np.stack(rows, axis=1)]


def _primitive(source: Document, matrix: Floats, primitive: dict[str, Any]) -> Contents:
    def attribute(name: str, width: int) -> Floats:
        if name not in primitive["attributes"]:
            return np.full((count, width), np.nan)
        values = _accessor(source, primitive["attributes"][name]).astype(float)
        return np.pad(values, ((0, 0), (0, width - values.shape[1])), constant_values=1)

    count = source.tree["accessors"][primitive["attributes"]["POSITION"]]["count"]
    points = attribute("POSITION", 3) @ matrix[:3, :3] + matrix[3, :3]
    indices = (
        _accessor(source, primitive["indices"])[:, 0]
        if "indices" in primitive
        else np.arange(count)
    )
    triangles = _triangles(indices.astype(int), primitive.get("mode", _TRIANGLES))
    mirrored = np.linalg.det(matrix[:3, :3]) < 0
    mesh = Contents(Polygons.of(points, triangles[:, ::-1] if mirrored else triangles)).mesh
    normals = unit(attribute("NORMAL", 3) @ np.linalg.pinv(matrix[:3, :3]).T)
    uvs = attribute(f"TEXCOORD_{source.uv_sets(primitive.get('material'))[0]}", 2) * [1, -1] + [
        0,
        1,
    ]
    colours = attribute("COLOR_0", 4)
    colours[:, :3] = to_srgb(colours[:, :3])
    return Contents(mesh, uvs[mesh.corners], normals[mesh.corners], colours)


def read(content: bytes, folder: Path) -> Contents:
    source = document(content, folder)
    tree, shown = source.tree, list(_shown(source.tree))
    # A small file may show one mesh a great many times.
    counts = {_POINTS: 0, _TRIANGLES: 0}
    for _, _, primitive in shown:
        count = tree["accessors"][primitive.get("indices", primitive["attributes"]["POSITION"])][
            "count"
        ]
        mode = primitive.get("mode", _TRIANGLES)
        counts[mode and _TRIANGLES] += count // 3 if mode == _TRIANGLES else count
    check_count(counts[_TRIANGLES], "triangles")
    check_count(counts[_POINTS], "points")
    if not (pieces := [_primitive(source, matrix, primitive) for _, matrix, primitive in shown]):
        return Contents(Polygons.of(np.empty((0, 3)), np.empty((0, 3), int)))

    def joined(name: str) -> Floats | None:
        values = np.concatenate([getattr(piece, name) for piece in pieces])
        return None if np.isnan(values).all() else values

    def by_face(values: list[int] | range) -> Ints:
        return np.repeat(values, [len(piece.mesh.face_sizes) for piece in pieces])

    materials = ["", *map(str, range(len(tree.get("materials", []))))]
    numbers = [materials.index(str(primitive.get("material", ""))) for *_, primitive in shown]
    extras = [primitive.get("extras") for *_, primitive in shown]
    labels = [str(each["part"]) for each in extras if isinstance(each, dict) and "part" in each]
    groupings = [labels] * (len(labels) == len(shown)) + [[name for name, *_ in shown]]
    return Contents(
        Polygons.joined([piece.mesh for piece in pieces]),
        joined("uvs"),
        joined("normals"),
        joined("colours"),
        Names(materials, by_face(numbers)),
        [Names(names, by_face(range(len(shown)))) for names in groupings],
        partial(_looks, source, folder),
    )
