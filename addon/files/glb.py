"""Write binary glTF, new or added to someone else's."""

from __future__ import annotations

import json
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, triangulate
from ..finishes import TEXTURE_REPEAT, Finish, Material
from ..shape import Shape
from .axes import y_up

_COMPONENTS = {"float32": 5126, "uint16": 5123, "uint32": 5125}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


class Document:
    def __init__(self, existing: bytes | None = None) -> None:
        self.tree: dict[str, Any] = {"asset": {"version": "2.0", "generator": "Shapewright"}}
        self.data = bytearray()
        if existing:
            (size,) = struct.unpack_from("<I", existing, 12)
            self.tree = json.loads(existing[20 : 20 + size])
            self.data += existing[28 + size :]

    def _add(self, kind: str, item: dict[str, Any]) -> int:
        self.tree.setdefault(kind, []).append(item)
        return len(self.tree[kind]) - 1

    def _view(self, content: bytes, **target: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(content), **target}
        self.data += content + bytes(-len(content) % 4)
        return self._add("bufferViews", view)

    def accessor(self, array: NDArray[Any], **bounds: list[float]) -> int:
        is_index = array.ndim == 1
        view = self._view(array.tobytes(), target=_INDEX_BUFFER if is_index else _VERTEX_BUFFER)
        kind = "SCALAR" if is_index else f"VEC{array.shape[1]}"
        component = _COMPONENTS[array.dtype.name]
        item = {"bufferView": view, "componentType": component, "count": len(array), "type": kind}
        return self._add("accessors", item | bounds)

    def primitive(self, positions: Floats, triangles: Ints, **others: Floats) -> dict[str, Any]:
        points = np.ascontiguousarray(positions, np.float32)
        columns = np.ascontiguousarray(points.T)
        bounds = {"min": columns.min(1).tolist(), "max": columns.max(1).tolist()}
        attributes = {name: self.accessor(a.astype(np.float32)) for name, a in others.items()}
        indices = triangles.ravel().astype(np.uint16 if len(points) < 0xFFFF else np.uint32)
        attributes["POSITION"] = self.accessor(points, **bounds)
        if not len(indices):
            return {"attributes": attributes, "mode": 0}  # points
        return {"attributes": attributes, "indices": self.accessor(indices)}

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


def shape_bytes(shape: Shape, name: str, finish: Finish, texture: Callable[[str], bytes]) -> bytes:
    """One mesh, with a primitive for each part, which `extras.part` names."""
    layout, document = shape.layout, Document()
    positions, normals = y_up(shape.positions), y_up(shape.normals())
    uvs = np.stack([shape.uvs[:, 0], 1 - shape.uvs[:, 1]], axis=1)
    materials = {
        role: document.material(finish[role], texture)
        for role in dict.fromkeys(part.role for part in layout.parts)
    }
    primitives = []
    for index, (part, mesh) in enumerate(zip(layout.parts, layout.meshes, strict=True)):
        corners, quads = mesh.split_corners
        picked = 4 * layout.face_starts[index] + corners
        if len(quads):
            primitive = document.primitive(
                positions.take(layout.quads.take(picked), axis=0),
                triangulate(quads),
                NORMAL=normals.take(layout.normal_quads.take(picked), axis=0),
                TEXCOORD_0=uvs.take(layout.uv_quads.take(picked), axis=0),
            )
        else:
            primitive = document.primitive(positions[layout.vertex_range(index)], quads)
        primitives.append(
            primitive | {"material": materials[part.role], "extras": {"part": part.label}}
        )
    document.node(name, primitives)
    return document.to_bytes()
