"""A prop as one binary glTF file."""

from __future__ import annotations

import io
import re
from dataclasses import dataclass
from typing import Any

from PIL import Image

from ..arrays import Floats, Ints, length, starts
from ..errors import ShapewrightError
from ..files.glb import Document
from ..files.images import png
from ..geometry.axes import y_up
from ..shapes.rigs import Link, Rig
from ..steps import Steps, pausable
from .atlas import Atlas, tangents
from .colliders import colliders
from .levels import levels_of
from .maps import Maps, baked
from .props import GameMesh, Prop
from .texels import GAP

LIGHTMAP_GAP = 1 / 64  # two texels of a lightmap of 128


@dataclass(frozen=True)
class GameFile:
    content: bytes
    triangles: list[int]  # at each level of detail


def _encoded(image: Image.Image) -> bytes:
    if image.mode == "RGBA":
        return png(image)
    image.save(file := io.BytesIO(), "JPEG", quality=93, subsampling=0)
    return file.getvalue()


def _material(document: Document, name: str, maps: Maps) -> int:
    colour, normal, both = (document.texture(_encoded(image)) for image in vars(maps).values())
    surface = {"baseColorTexture": colour, "metallicRoughnessTexture": both}
    item = {"name": name, "pbrMetallicRoughness": surface, "normalTexture": normal}
    item |= {"occlusionTexture": both} | ({"alphaMode": "MASK"} if "A" in maps.colour.mode else {})
    return document.append("materials", item)


class _Nodes:
    def __init__(self, document: Document, name: str, rig: Rig) -> None:
        self._document, self._rig = document, rig
        self.names = [f"{name}_{link.name}" if link.joint else name for link in rig.links]
        self._links = [self._link(*each) for each in zip(self.names, rig.links, strict=True)]
        document.tree |= {"scene": 0, "scenes": [{"name": name, "nodes": self._links[:1]}]}
        for number, link in zip(self._links[1:], rig.links[1:], strict=True):
            self._adopt(link.parent, number)

    def _link(self, name: str, link: Link) -> int:
        item: dict[str, Any] = {"name": name}
        if link.joint:
            joint = {"joint": link.joint.kind, "axis": y_up(link.axis).round(6).tolist()}
            item["translation"] = y_up(self._rig.offset(link)).tolist()
            item["extras"] = joint | ({"limits": link.limits} if link.limits else {})
        return self._document.append("nodes", item)

    def _adopt(self, link: int, node: int) -> None:
        self._document.tree["nodes"][self._links[link]].setdefault("children", []).append(node)

    def add(
        self, link: int, name: str, mesh: tuple[Floats, Ints], material: int, **others: Floats
    ) -> None:
        """Only the first level of detail shows, where an engine can be told so."""
        document, points = self._document, y_up(mesh[0] - self._rig.links[link].pivot)
        (stored,) = document.vertices(starts([len(points)]), points, **others)
        primitives = [document.primitive(stored, mesh[1]) | {"material": material}]
        item: dict[str, Any] = {"name": name}
        item["mesh"] = document.append("meshes", {"name": name, "primitives": primitives})
        if not name.endswith("_LOD0"):
            item["extensions"] = {document.use("KHR_node_visibility"): {"visible": False}}
        self._adopt(link, document.append("nodes", item))


def _attributes(mesh: GameMesh, atlases: tuple[Atlas, Atlas]) -> dict[str, Floats]:
    uvs, lightmap = (atlas.uvs(mesh) for atlas in atlases)
    across = tangents(mesh, uvs)
    across[:, :3] = y_up(across[:, :3])
    sets = {f"TEXCOORD_{n}": each * [1, -1] + [0, 1] for n, each in enumerate((uvs, lightmap))}
    return {"NORMAL": y_up(mesh.normals), "TANGENT": across, **sets}


@pausable
def game_file(prop: Prop, most_triangles: int, texture_size: int) -> Steps[GameFile]:
    if not prop.sections:
        raise ShapewrightError(f"{prop.name} has no faces.")
    name, document = re.sub(r"\W+", "_", prop.name), Document()
    levels = levels_of(prop, most_triangles)
    for mesh in levels:
        mesh.normals[length(mesh.normals) < 0.5] = 0, 0, 1  # where faces have no area
    finest = GameMesh.joined([section.levels[0] for section in prop.sections])
    atlases = Atlas(finest, GAP), Atlas(finest, LIGHTMAP_GAP)
    maps = yield from baked(prop, finest, levels[0], atlases[0], texture_size)
    yield None
    material = _material(document, name, maps)
    yield None
    # A viewer that knows neither the colliders' names nor their visibility must not draw them.
    clear = {"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 0]}}
    unseen, nodes = (
        document.append("materials", {"name": "collision", **clear}),
        _Nodes(document, name, prop.rig),
    )
    for link, title in enumerate(nodes.names):
        own = [mesh.only(mesh.links[mesh.triangles[:, 0]] == link) for mesh in levels]
        if not (own := [mesh for mesh in own if len(mesh.triangles)]):
            continue
        for level, mesh in enumerate(own):
            faces = mesh.positions, mesh.triangles
            nodes.add(link, f"{title}_LOD{level}", faces, material, **_attributes(mesh, atlases))
        # Unreal reads the start of the name, and Godot its end.
        for number, piece in enumerate(colliders(own[-1])):
            nodes.add(link, f"UCX_{title}_LOD0_{number:02}-convcolonly", piece, unseen)
    return GameFile(document.to_bytes(), [len(mesh.triangles) for mesh in levels])
