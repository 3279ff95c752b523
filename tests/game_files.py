"""Read a game file with trimesh."""

import json
import struct

import numpy as np
import trimesh

from shapewright.geometry.axes import Y_UP


class GameFile:
    def __init__(self, path):
        self.content = content = path.read_bytes()
        self.tree = json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])
        self.scene = trimesh.load_scene(path, process=False)

    def meshes(self, is_wanted):
        """Those that it wants by name. They have Z up, and are in their places."""
        turn, found = np.eye(4), []
        turn[:3, :3] = Y_UP.T
        for node in (name for name in self.scene.graph.nodes_geometry if is_wanted(name)):
            matrix, name = self.scene.graph[node]
            mesh = self.scene.geometry[name].copy(include_cache=True)  # with the file's normals
            found.append(mesh.apply_transform(turn @ matrix))
        return found

    def level(self, number):
        return self.meshes(lambda name: name.endswith(f"_LOD{number}"))

    @property
    def colliders(self):
        return self.meshes(lambda name: name.startswith("UCX_"))

    def texel(self, mesh, kind, faces=slice(None)):
        """What a map has at the middle of each of those triangles."""
        image = np.array(getattr(mesh.visual.material, f"{kind}Texture"))
        u, v = mesh.visual.uv[mesh.faces[faces]].mean(1).T
        return image[((1 - v) * len(image)).astype(int), (u * len(image)).astype(int)].astype(float)

    def uvs(self, name, number):
        (mesh,) = (each for each in self.tree["meshes"] if each["name"] == name)
        accessor = self.tree["accessors"][mesh["primitives"][0]["attributes"][f"TEXCOORD_{number}"]]
        start = 28 + struct.unpack_from("<I", self.content, 12)[0] + accessor["byteOffset"]
        start += self.tree["bufferViews"][accessor["bufferView"]]["byteOffset"]
        return np.frombuffer(self.content, "f4", 2 * accessor["count"], start).reshape(-1, 2)
