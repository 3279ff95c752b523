"""Write binary glTF, new or added to someone else's."""

from __future__ import annotations

import json
import struct
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, length, pair_keys, starts, unique_rows, unit
from ..geometry.axes import y_up
from ..geometry.faces import triangulate
from ..model.finishes import TEXTURE_REPEAT, Finish, Material, to_linear
from ..model.template import PartMesh
from ..shapes.shape import Shape
from .contents import Contents, Look
from .obj import word

_FLOAT, _INTEGERS = 5126, {2: 5123, 4: 5125}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


class Document:
    def __init__(self, tree: dict[str, Any] | None = None) -> None:
        self.tree = tree or {"asset": {"version": "2.0", "generator": "Shapewright"}}
        self.data = bytearray()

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

    def stored_image(self, content: bytes) -> dict[str, Any]:
        kind = "png" if content.startswith(b"\x89PNG") else "jpeg"
        return {"bufferView": self._view(content), "mimeType": f"image/{kind}"}

    def _texture(self, content: bytes) -> dict[str, Any]:
        source = self._add("images", self.stored_image(content))
        return {"index": self._add("textures", {"source": source})}

    def look(self, look: Look) -> int:
        from .images import green_and_blue

        maps, surface = look.maps, {"baseColorFactor": list(look.colour)}
        factors = {"roughnessFactor": look.roughness, "metallicFactor": look.metalness}
        material: dict[str, Any] = {
            "name": word(look.name),
            "pbrMetallicRoughness": surface | factors,
        }
        material |= {"emissiveFactor": list(look.emission), "doubleSided": True}
        material |= {"alphaMode": "BLEND"} if look.colour[3] < 1 else {}
        surface = material["pbrMetallicRoughness"]
        for owner, key, kind in (
            (surface, "baseColorTexture", "colour"),
            (material, "normalTexture", "normal"),
            (material, "emissiveTexture", "emission"),
        ):
            owner |= {key: self._texture(maps[kind])} if kind in maps else {}
        if "roughness" in maps or "metalness" in maps:
            both = green_and_blue(maps.get("roughness"), maps.get("metalness"))
            surface["metallicRoughnessTexture"] = self._texture(both)
        return self._add("materials", material)

    def uv_sets(self, material: int | None) -> list[int]:
        """Those that its textures use, beginning with the base colour's; or 0."""
        about = {} if material is None else self.tree["materials"][material]
        owners = [
            about.get("pbrMetallicRoughness", {}),
            about,
            *about.get("extensions", {}).values(),
        ]
        textures = [
            t for owner in owners for key, t in sorted(owner.items()) if key.endswith("Texture")
        ]
        return [min(int(texture.get("texCoord", 0)), 7) for texture in textures] or [0]

    def add(self, contents: Contents, name: str) -> None:
        """A node for each of its parts, or one with that `name`. Its materials' names are their
        numbers here."""
        mesh, parts, materials = contents.mesh, contents.parts(), contents.materials
        if not len(fans := mesh.fans()):
            if len(mesh.positions):
                self.node(name, [self._primitive(contents, fans, "")])
            return
        faces, nodes = mesh.corner_faces[fans[:, 0]], defaultdict(list)
        kinds = np.stack([parts.faces, materials.faces if materials else 0 * parts.faces], 1)[faces]
        rows, numbers = unique_rows(kinds)
        runs = np.split(
            fans[np.argsort(numbers, kind="stable")], np.bincount(numbers).cumsum()[:-1]
        )
        for (part, material), own in zip(kinds[rows].tolist(), runs, strict=True):
            primitive = self._primitive(
                contents, own, materials.names[material] if materials else ""
            )
            nodes[word(parts.names[part]) or name].append(primitive)
        for title, primitives in nodes.items():
            self.node(title, primitives)

    def _primitive(self, contents: Contents, fans: Ints, material: str) -> dict[str, Any]:
        """Of those corners; or with none, of every point."""
        corners, attributes = fans.ravel(), {}
        vertices = (
            contents.mesh.corners[corners] if len(fans) else np.arange(len(contents.mesh.positions))
        )
        normals = None if contents.normals is None else unit(contents.normals[corners])
        if len(fans) and normals is not None and (length(normals) > 0.999).all():
            attributes["NORMAL"] = normals
        if (
            len(fans)
            and contents.uvs is not None
            and np.isfinite(uvs := contents.uvs[corners]).any()
        ):
            for number in range(1 + max(self.uv_sets(int(material) if material else None))):
                attributes[f"TEXCOORD_{number}"] = np.nan_to_num(uvs) * [1, -1] + [0, 1]
        if (
            contents.colours is not None
            and np.isfinite(colours := contents.colours[vertices]).any()
        ):
            colours = np.nan_to_num(colours, nan=1).clip(0, 1)
            attributes["COLOR_0"] = np.hstack([to_linear(colours[:, :3]), colours[:, 3:]]).clip(
                0, 1
            )
        rows, numbers = unique_rows(np.column_stack([vertices, *attributes.values()]))
        (primitive,) = self.primitives(
            [numbers[: fans.size].reshape(-1, 3)],
            starts([len(rows)]),
            contents.mesh.positions[vertices[rows]],
            **{key: values[rows] for key, values in attributes.items()},
        )
        return primitive | ({"material": int(material)} if material else {})

    def roots(self) -> list[int]:
        """The nodes of the scene that is shown, which a file need not have."""
        if not self.tree.get("scenes"):
            nodes = self.tree.get("nodes", [])
            children = {child for node in nodes for child in node.get("children", [])}
            self.tree["scenes"] = [{"nodes": [i for i in range(len(nodes)) if i not in children]}]
        return self.tree["scenes"][self.tree.setdefault("scene", 0)].setdefault("nodes", [])

    def material(self, material: Material, texture: Callable[[str], bytes]) -> int:
        surface: dict[str, Any] = {
            "baseColorFactor": [*material.colour, 1.0],
            "roughnessFactor": material.roughness,
            "metallicFactor": material.metalness,
        }
        if material.texture:
            image = texture(material.texture)
            scaled = {"KHR_texture_transform": {"scale": [TEXTURE_REPEAT] * 2}}
            surface["baseColorTexture"] = self._texture(image) | {"extensions": scaled}
            self.tree["extensionsUsed"] = ["KHR_texture_transform"]
        return self._add("materials", {"name": material.name, "pbrMetallicRoughness": surface})

    def node(self, name: str, primitives: list[dict[str, Any]]) -> None:
        mesh = self._add("meshes", {"name": name, "primitives": primitives})
        self.roots().append(self._add("nodes", {"name": name, "mesh": mesh}))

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
    sizes = np.array(
        [(len(m.template_indices), m.normal_count, len(m.uv_vertices)) for m in layout.meshes]
    )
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
