"""Read anyone's mesh or point cloud."""

from __future__ import annotations

import gzip
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Ints
from ..errors import MOST_BYTES, ShapewrightError, reading
from ..geometry.polygons import Polygons, check_count
from . import gltf_reading, obj_reading, ply_reading
from .contents import Contents


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """Unpacked, if the name ends in .gz."""
    too_large = ShapewrightError(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    if path.stat().st_size > MOST_BYTES:
        raise too_large
    with reading(path), (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        content: bytes = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise too_large
    return content


def _stl(content: bytes, _folder: Path) -> Contents:
    from trimesh.exchange.stl import load_stl  # slow to import, and the others do without it

    loaded = load_stl(io.BytesIO(content))
    solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    points = np.concatenate([np.empty((0, 3)), *(solid["vertices"] for solid in solids)])
    check_count(len(points) // 3, "triangles")
    return Contents(Polygons.of(points, np.arange(len(points)).reshape(-1, 3)))


READERS: dict[str, Callable[[bytes, Path], Contents]] = {
    ".obj": obj_reading.read,
    ".glb": gltf_reading.read,
    ".gltf": gltf_reading.read,
    ".ply": ply_reading.read,
    ".stl": _stl,
}


def parse(path: Path, content: bytes) -> Contents:
    if suffix_of(path) not in READERS:
        raise ShapewrightError(f"{path} must be one of: {', '.join(READERS)}.")
    with reading(path), np.errstate(all="ignore"):
        contents = READERS[suffix_of(path)](content, path.parent)
    if not len(contents.mesh.positions):
        raise ShapewrightError(f"{path} has no vertices, or is not saved as UTF-8 or ASCII text.")
    return contents


def read_mesh(path: Path) -> Polygons:
    return parse(path, read_bytes(path)).mesh


@dataclass(frozen=True)
class ExternalMesh:
    """A mesh or a cloud that Shapewright did not make, from a file, a scene or arrays."""

    contents: Contents
    triangles: Ints  # [T, 3] corners that cover its faces
    path: Path = Path("The mesh")  # as messages name it, if it is no file
    content: bytes = b""

    @staticmethod
    def read(path: Path) -> ExternalMesh:
        contents = parse(path, content := read_bytes(path))
        return ExternalMesh(contents, contents.mesh.fans(), path, content)

    @property
    def is_y_up(self) -> bool:
        """By the convention of its format. The others have none, and mostly have Z up."""
        return suffix_of(self.path) in (".obj", ".glb", ".gltf")
