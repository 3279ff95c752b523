"""Wavefront OBJ."""

import re
from collections.abc import Iterable

import numpy as np

from ..arrays import Floats, Ints, starts
from ..finishes import Finish, Material
from ..polygons import Polygons
from ..shape import Shape
from .axes import y_up


def _lines(pattern: str, rows: Floats | Ints) -> str:
    return (pattern * len(rows)) % tuple(rows.ravel().tolist())


def _name(text: str) -> str:
    return "_".join(text.split())


def shape_text(shape: Shape, name: str, finish: Finish, library: str) -> str:
    """With quads, UVs, normals and a group for each part."""
    layout = shape.layout
    text = [
        f"mtllib {library}\no {_name(name)}\n",
        _lines("v %.6f %.6f %.6f\n", y_up(shape.positions)),
        _lines("vt %.6f %.6f\n", shape.uvs),
        _lines("vn %.4f %.4f %.4f\n", y_up(shape.normals())),
    ]
    corners = np.stack([layout.quads, layout.uv_quads, layout.normal_quads], axis=-1) + 1
    for index, part in enumerate(layout.parts):
        text.append(f"g {_name(part.label)}\nusemtl {_name(finish[part.role].name)}\n")
        text.append(_lines("f" + " %d/%d/%d" * 4 + "\n", corners[layout.face_range(index)]))
    return "".join(text)


def library_text(materials: Iterable[Material]) -> str:
    text = []
    for material in materials:
        text.append(f"newmtl {_name(material.name)}\n")
        text.append("Kd {} {} {}\n".format(*material.colour))
        text.append(f"Ns {1000 * (1 - material.roughness) ** 2:.0f}\n")
        text.append(f"Pr {material.roughness}\nPm {material.metalness}\n\n")
    return "".join(text)


def appended_text(name: str, mesh: Polygons, earlier: int) -> str:
    """An object to add to the end of a file that has `earlier` vertices."""
    text = [f"\no {name}\n", _lines("v %.9g %.9g %.9g\n", mesh.positions)]
    for size in np.unique(mesh.face_sizes):
        faces = mesh.corners[(mesh.face_sizes == size)[mesh.corner_faces]].reshape(-1, size)
        text.append(_lines("f" + " %d" * size + "\n", faces + earlier + 1))
    return "".join(text)


def read(content: bytes) -> Polygons:
    """The file's polygons as they are, where mesh libraries would split and reorder them."""
    points: list[list[float]] = []
    corners: list[int] = []
    sizes = []
    text = content.decode("utf-8-sig", errors="replace")
    for number, line in enumerate(text.replace("\\\r\n", " ").replace("\\\n", " ").splitlines(), 1):
        kind, *fields = line.partition("#")[0].split() or [""]
        try:
            if kind == "v":
                x, y, z = map(float, fields[:3])
                points.append([x, y, z])
            elif kind == "f" and len(fields) >= 3:
                indices = [int(field.partition("/")[0]) for field in fields]
                corners += [i + len(points) if i < 0 else i - 1 for i in indices]
                sizes.append(len(indices))
        except ValueError as error:
            raise ValueError(f"line {number} is {line.strip()[:60]!r}") from error
    if corners and not 0 <= min(corners) <= max(corners) < len(points):
        raise ValueError("a face uses a vertex that the file does not have")
    return Polygons(np.array(points).reshape(-1, 3), np.array(corners, int), starts(sizes))


def relocated(content: bytes, prefix: str) -> bytes:
    """The file with `prefix` before the path of its material library, unless that is absolute."""
    pattern = rb"(?m)^([ \t]*mtllib[ \t]+)(?![\\/ \t]|\w:)"
    return re.sub(pattern, lambda found: found[1] + prefix.encode(), content)
