"""Write binary glTF, new or added to someone else's."""

from __future__ import annotations

import json
import struct
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, length, starts, unique_rows, unit
from ..model.finishes import to_linear
from .contents import Contents, Look
from .obj import word

_COMPONENTS: dict[np.dtype[Any], int] = {
    np.dtype(kind): number
    for kind, number in {"i1": 5120, "u2": 5123, "u4": 5125, "f4": 5126}.items()
}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


class Document:
    def __init__(self, tree: dict[str, Any] | None = None) -> None:
        self.tree = tree or {"asset": {"version": "2.0", "generator": "Shapewright"}}
        self.data = bytearray()
        self._textures: dict[bytes | str, int] = {}

    def append(self, kind: str, item: dict[str, Any]) -> int:
        self.tree.setdefault(kind, []).append(item)
        return len(self.tree[kind]) - 1

    def _view(self, content: bytes | NDArray[Any], **target: int) -> int:
        raw = content if isinstance(content, bytes) else np.ravel(content).view(np.uint8).data
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(raw), **target}
        self.data += raw
        self.data += bytes(-len(raw) % 4)
        return self.append("bufferViews", view)

    def use(self, extension: str, *, required: bool = False) -> str:
        for key in ("extensionsUsed", "extensionsRequired")[: 1 + required]:
            if extension not in self.tree.setdefault(key, []):
                self.tree[key].append(extension)
        return extension

    def vertices(
        self, bounds: Ints, positions: Floats, **others: NDArray[Any]
    ) -> list[dict[str, int]]:
        """The attributes of each run of vertices within `bounds`. Integers are normalised."""
        columns, firsts = np.ascontiguousarray(positions.T, np.float32), bounds[:-1].tolist()
        lows, highs = (
            f.reduceat(columns, firsts, axis=1).T.tolist() for f in (np.minimum, np.maximum)
        )
        runs = list(zip(firsts, np.diff(bounds).tolist(), lows, highs, strict=True))
        made: list[dict[str, int]] = [{} for _ in runs]
        for name, given in {"POSITION": positions, **others}.items():
            is_float = given.dtype.kind == "f"
            array = given.astype(np.float32, copy=False) if is_float else given
            kind = {"componentType": _COMPONENTS[array.dtype], "type": f"VEC{array.shape[1]}"}
            kind |= {} if is_float else {"normalized": True}
            if spare := -array.shape[1] * array.itemsize % 4:  # each starts on four bytes
                zeros = [np.zeros(len(array), array.dtype)] * (spare // array.itemsize)
                array = np.stack([*array.T, *zeros], axis=1)
            stride = array.shape[1] * array.itemsize
            view = self._view(array, target=_VERTEX_BUFFER, byteStride=stride)
            for attributes, (first, count, low, high) in zip(made, runs, strict=True):
                item = {"bufferView": view, "byteOffset": stride * first, "count": count, **kind}
                item |= {"min": low, "max": high} if name == "POSITION" else {}
                attributes[name] = self.append("accessors", item)
        return made

    def primitive(self, attributes: dict[str, int], triangles: Ints) -> dict[str, Any]:
        """Without triangles, it is of points."""
        if not len(triangles):
            return {"attributes": attributes, "mode": 0}
        count = self.tree["accessors"][attributes["POSITION"]]["count"]
        indices = triangles.astype(np.uint16 if count < 0xFFFF else np.uint32, copy=False)
        item = {
            "bufferView": self._view(indices, target=_INDEX_BUFFER),
            "count": indices.size,
            "componentType": _COMPONENTS[indices.dtype],
            "type": "SCALAR",
        }
        return {"attributes": attributes, "indices": self.append("accessors", item)}

    def stored_image(self, content: bytes) -> dict[str, Any]:
        kind = "png" if content.startswith(b"\x89PNG") else "jpeg"
        return {"bufferView": self._view(content), "mimeType": f"image/{kind}"}

    def texture(self, image: bytes | str, repeat: Sequence[float] = (1, 1)) -> dict[str, Any]:
        """From an image file's content, or from its URI. Materials share each."""
        if image not in self._textures:
            source = {"uri": image} if isinstance(image, str) else self.stored_image(image)
            self._textures[image] = self.append(
                "textures", {"source": self.append("images", source)}
            )
        reference: dict[str, Any] = {"index": self._textures[image]}
        if tuple(repeat) != (1, 1):
            # v runs down from 1, so the offset keeps the tile's corner where Blender has it.
            transform = {"offset": [0, 1 - repeat[1]], "scale": list(repeat)}
            reference["extensions"] = {self.use("KHR_texture_transform"): transform}
        return reference

    def look(self, look: Look) -> int:
        from .images import green_and_blue

        maps, surface = look.maps, {"baseColorFactor": list(look.colour)}
        factors = {"roughnessFactor": look.roughness, "metallicFactor": look.metalness}
        material: dict[str, Any] = {
            "name": word(look.name),
            "pbrMetallicRoughness": surface | factors,
        }
        material |= {"emissiveFactor": list(look.emission), "doubleSided": True}
        material |= {"alphaMode": "BLEND"} if look.colour[3] < 1 or look.has_holes else {}
        surface = material["pbrMetallicRoughness"]
        for owner, key, kind in (
            (surface, "baseColorTexture", "colour"),
            (material, "normalTexture", "normal"),
            (material, "emissiveTexture", "emission"),
        ):
            owner |= {key: self.texture(maps[kind], look.repeat(kind))} if kind in maps else {}
        if "roughness" in maps or "metalness" in maps:
            both = green_and_blue(maps.get("roughness"), maps.get("metalness"))
            surface["metallicRoughnessTexture"] = self.texture(both, look.repeat("roughness"))
        return self.append("materials", material)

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
        (stored,) = self.vertices(
            starts([len(rows)]),
            contents.mesh.positions[vertices[rows]],
            **{key: values[rows] for key, values in attributes.items()},
        )
        primitive = self.primitive(stored, numbers[: fans.size].reshape(-1, 3))
        return primitive | ({"material": int(material)} if material else {})

    def roots(self) -> list[int]:
        """The nodes of the scene that is shown, which a file need not have."""
        if not self.tree.get("scenes"):
            nodes = self.tree.get("nodes", [])
            children = {child for node in nodes for child in node.get("children", [])}
            self.tree["scenes"] = [{"nodes": [i for i in range(len(nodes)) if i not in children]}]
        return self.tree["scenes"][self.tree.setdefault("scene", 0)].setdefault("nodes", [])

    def node(self, name: str, primitives: list[dict[str, Any]]) -> None:
        mesh = self.append("meshes", {"name": name, "primitives": primitives})
        self.roots().append(self.append("nodes", {"name": name, "mesh": mesh}))

    def to_bytes(self) -> bytes:
        self.tree.setdefault("buffers", [{}])[0]["byteLength"] = len(self.data)
        text = json.dumps(self.tree, separators=(",", ":"), check_circular=False).encode()
        text += b" " * (-len(text) % 4)
        total = 28 + len(text) + len(self.data)
        head = struct.pack("<4sIII4s", b"glTF", 2, total, len(text), b"JSON")
        return b"".join([head, text, struct.pack("<I4s", len(self.data), b"BIN\0"), self.data])
