"""Read anyone's mesh or point cloud."""

import gzip
import io
import zlib
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import EXPECTED, ShapewrightError
from ..folders import MOST_BYTES
from ..polygons import Polygons, check_count
from . import obj

SUFFIXES = (".obj", ".glb", ".gltf", ".ply", ".stl")


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """Unpacked, if the name ends in .gz."""
    too_large = ShapewrightError(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    if path.stat().st_size > MOST_BYTES:
        raise too_large
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content: bytes = file.read(MOST_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ShapewrightError(f"{path} cannot be read: {error}.") from error
    if len(content) > MOST_BYTES:
        raise too_large
    return content


def objects_in(
    path: Path, content: bytes, *, with_uvs: bool = False
) -> list[tuple[str, Polygons, Floats]]:
    """For any format but OBJ: each object's name, its mesh, and its corners' UVs."""
    import trimesh  # slow to import, and OBJ does without it

    scene = trimesh.load_scene(
        io.BytesIO(content),
        suffix_of(path)[1:],
        trimesh.resolvers.FilePathResolver(str(path)),
        process=False,
        skip_materials=not with_uvs,
    )
    # A small file may show one mesh a great many times.
    shown = [g for n, g in scene.geometry.items() for _ in scene.graph.geometry_nodes.get(n, [])]
    faces = sum(len(getattr(geometry, "faces", ())) for geometry in shown)
    check_count(faces or sum(len(g.vertices) for g in shown), "triangles" if faces else "points")
    objects, parents = [], scene.graph.transforms.parents
    for name, geometry in scene.geometry.items():
        for node in scene.graph.geometry_nodes.get(name, []):
            item = geometry.copy().apply_transform(scene.graph[node][0])
            corners = np.array(getattr(item, "faces", np.empty((0, 3))), int)
            if corners.size and not 0 <= corners.min() <= corners.max() < len(item.vertices):
                raise ValueError("a face uses a vertex that the file does not have")
            uvs = getattr(geometry.visual, "uv", None)
            uvs = np.zeros((corners.size, 2)) if uvs is None else np.array(uvs)[corners.ravel()]
            # Each of a mesh's several primitives gets a made-up name, under the mesh's own node.
            owner = parents[node] if geometry.metadata.get("from_gltf_primitive") else node
            objects.append((str(owner), Polygons.of(np.array(item.vertices), corners), uvs))
    return objects


def parse(path: Path, content: bytes) -> Polygons:
    """In the file's own axes."""
    if suffix_of(path) not in SUFFIXES:
        raise ShapewrightError(f"{path} must be one of: {', '.join(SUFFIXES)}.")
    try:
        if suffix_of(path) == ".obj":
            mesh = obj.read(content)
        else:
            mesh = Polygons.joined([mesh for _, mesh, _ in objects_in(path, content)])
    except EXPECTED:
        raise
    except Exception as error:  # trimesh raises whatever it runs into
        raise ShapewrightError(f"{path} cannot be read: {error}.") from error
    if not len(mesh.positions):
        raise ShapewrightError(f"{path} has no vertices, or is not saved as UTF-8 or ASCII text.")
    return mesh


def read_mesh(path: Path) -> Polygons:
    return parse(path, read_bytes(path))
