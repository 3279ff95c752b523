"""Write binary glTF, new or added to someone else's."""

from __future__ import annotations

import json
import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, pair_keys, starts, triangulate
from ..errors import ShapewrightError
from ..finishes import TEXTURE_REPEAT, Finish, Material
from ..shape import Shape
from ..template import PartMesh
from .axes import y_up

_FLOAT, _INTEGERS = 5126, {2: 5123, 4: 5125}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


class Document:
    def __init__(self, existing: bytes | None = None) -> None:
        self.tree: dict[str, Any] = {"asset": {"version": "2.0", "generator": "Shapewright"}}
        self.data = bytearray()
        if existing:
            (size,) = struct.unpack_from("<I", existing, 12)
            self.tree = json.loads(existing[20 : 20 + size])
            # Whatever follows the binary chunk is padding, or chunks that no reader knows.
            length = int.from_bytes(existing[20 + size : 24 + size], "little")
            self.data += existing[28 + size : 28 + size + length] + bytes(-length % 4)
            if "uri" in self.tree.get("buffers", [{}])[0]:
                raise ShapewrightError("That GLB keeps its mesh in another file. Export it again.")

    def _add(self, kind: str, item: dict[str, Any]) -> int:
        self.tree.setdefault(kind, []).append(item)
        return len(self.tree[kind]) - 1

    def _view(self, content: bytes, **target: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(content), **target}
        self.data += content
        self.data += bytes(-len(content) % 4)
        return self._add("bufferViews", view)

    def primitives(
        self, triangles: Sequence[Ints], bounds: Ints, positions: Floats, **others: Floats
    ) -> list[dict[str, Any]]:
        """One for each run of vertices within `bounds`, whose triangles count from its start."""
        columns, firsts = np.ascontiguousarray(positions.T, np.float32), bounds[:-1].tolist()
        lows, highs = (
            f.reduceat(columns, firsts, axis=1).T.tolist() for f in (np.minimum, np.maximum)
        )
        counts = np.diff(bounds).tolist()
        made: list[dict[str, Any]] = [{"attributes": {}} for _ in triangles]
        for name, array in {"POSITION": positions, **others}.items():
            stride, kind = 4 * array.shape[1], f"VEC{array.shape[1]}"
            content = array.astype(np.float32, copy=False).tobytes()
            view = self._view(content, target=_VERTEX_BUFFER, byteStride=stride)
            for primitive, first, count, low, high in zip(
                made, firsts, counts, lows, highs, strict=True
            ):
                item: dict[str, Any] = {
                    "bufferView": view,
                    "byteOffset": stride * first,
                    "count": count,
                }
                item |= {"min": low, "max": high} if name == "POSITION" else {}
                primitive["attributes"][name] = self._add(
                    "accessors", item | {"componentType": _FLOAT, "type": kind}
                )
        for primitive, count, own in zip(made, counts, triangles, strict=True):
            if not len(own):
                primitive["mode"] = 0  # points
                continue
            indices = own.astype(np.uint16 if count < 0xFFFF else np.uint32, copy=False)
            item = {
                "bufferView": self._view(indices.tobytes(), target=_INDEX_BUFFER),
                "count": own.size,
            }
            item |= {"componentType": _INTEGERS[indices.itemsize], "type": "SCALAR"}
            primitive["indices"] = self._add("accessors", item)
        return made

    def material(self, material: Material, texture: Callable[[str], bytes]) -> int:
        surface: dict[str, Any] = {
            "baseColorFactor": [*material.colour, 1.0],
            "roughnessFactor": material.roughness,
            "metallicFactor": material.metalness,
        }
        if material.texture:
            image = texture(material.texture)
            source = self._add("images", {"bufferView": self._view(image), "mimeType": "image/png"})
            surface["baseColorTexture"] = {
                "index": self._add("textures", {"source": source}),
                "extensions": {"KHR_texture_transform": {"scale": [TEXTURE_REPEAT] * 2}},
            }
            self.tree["extensionsUsed"] = ["KHR_texture_transform"]
        return self._add("materials", {"name": material.name, "pbrMetallicRoughness": surface})

    def node(self, name: str, primitives: list[dict[str, Any]]) -> None:
        mesh = self._add("meshes", {"name": name, "primitives": primitives})
        scene = self.tree.setdefault("scenes", [{}])[self.tree.setdefault("scene", 0)]
        scene.setdefault("nodes", []).append(self._add("nodes", {"name": name, "mesh": mesh}))

    def to_bytes(self) -> bytes:
        self.tree.setdefault("buffers", [{}])[0]["byteLength"] = len(self.data)
        text = json.dumps(self.tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        total = 28 + len(text) + len(self.data)
        head = struct.pack("<4sIII4s", b"glTF", 2, total, len(text), b"JSON")
        return b"".join([head, text, struct.pack("<I4s", len(self.data), b"BIN\0"), self.data])


@lru_cache(maxsize=512)
def _split(mesh: PartMesh) -> tuple[Ints, Ints]:
    """glTF has one UV and one normal to a vertex. For each such vertex: the mesh's vertex, normal
    and UV point [3, N]; and the triangles between them."""
    corners = np.array([mesh.quads.ravel(), mesh.normal_quads.ravel(), mesh.uv_quads.ravel()])
    _, first, quads = np.unique(pair_keys(corners[:0:-1].T), return_index=True, return_inverse=True)
    triangles = triangulate(quads.reshape(-1, 4))
    return corners[:, first], triangles.astype(np.min_scalar_type(max(len(first) + 1, 256)))


def _primitives(document: Document, shape: Shape) -> list[dict[str, Any]]:
    layout, positions = shape.layout, y_up(shape.positions)
    if not all(len(mesh.quads) for mesh in layout.meshes):
        triangles = [triangulate(mesh.quads) for mesh in layout.meshes]
        return document.primitives(triangles, layout.vertex_starts, positions)
    picks, triangles = map(list, zip(*map(_split, layout.meshes), strict=True))
    sizes = np.array([(len(m.places), m.normal_count, len(m.uv_vertices)) for m in layout.meshes])
    counts = [each.shape[1] for each in picks]
    vertices, normals, points = np.hstack(picks) + np.repeat(
        (sizes.cumsum(0) - sizes).T, counts, axis=1
    )
    uvs = shape.uvs.take(points, axis=0)
    uvs[:, 1] = 1 - uvs[:, 1]
    return document.primitives(
        triangles,
        starts(counts),
        positions.take(vertices, axis=0),
        NORMAL=y_up(shape.normals()).take(normals, axis=0),
        TEXCOORD_0=uvs,
    )


def shape_bytes(shape: Shape, name: str, finish: Finish, texture: Callable[[str], bytes]) -> bytes:
    """One mesh, with a primitive for each part, which `extras.part` names."""
    parts, document = shape.layout.parts, Document()
    primitives = _primitives(document, shape)
    used = dict.fromkeys(finish[part.role] for part in parts)
    materials = {material: document.material(material, texture) for material in used}
    for part, primitive in zip(parts, primitives, strict=True):
        primitive |= {"material": materials[finish[part.role]], "extras": {"part": part.label}}
    document.node(name, primitives)
    return document.to_bytes()
