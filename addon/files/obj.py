"""Wavefront OBJ."""

import io
import re
from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from ..arrays import Floats, Ints, starts
from ..finishes import Finish
from ..polygons import Polygons, check_count
from ..shape import Shape
from .axes import y_up


def _lines(pattern: str, rows: Floats | Ints) -> str:
    return (pattern * len(rows)) % tuple(rows.ravel().tolist())


def word(text: str) -> str:
    return "_".join(re.sub(r"[#\\]", " ", text).split())


def shape_text(shape: Shape, name: str, finish: Finish, library: str) -> str:
    """With quads, UVs, normals and a group for each part."""
    layout = shape.layout
    text = [
        f"mtllib {library}\no {word(name)}\n",
        _lines("v %.6f %.6f %.6f\n", y_up(shape.positions)),
        _lines("vt %.6f %.6f\n", shape.uvs),
        _lines("vn %.4f %.4f %.4f\n", y_up(shape.normals())),
    ]
    corners = np.stack([layout.quads, layout.uv_quads, layout.normal_quads], axis=-1) + 1
    for index, part in enumerate(layout.parts):
        text.append(f"g {word(part.label)}\nusemtl {word(finish[part.role].name)}\n")
        faces = corners[layout.face_range(index)]
        three = faces[:, 2, 0] == faces[:, 3, 0]
        for rows in (faces[~three], faces[three, :3]):
            text.append(_lines("f" + " %d/%d/%d" * rows.shape[1] + "\n", rows))
        if not len(faces):
            span = layout.vertex_range(index)
            text.append(_lines("p %d\n", np.arange(span.start, span.stop) + 1))
    return "".join(text)


def triangles_text(points: Floats, triangles: Ints, normals: Floats | None = None) -> str:
    """A bare mesh in the points' own axes."""
    text = _lines("v %.6f %.6f %.6f\n", points)
    if normals is None:
        return text + _lines("f %d %d %d\n", triangles + 1)
    faces = _lines("f %d//%d %d//%d %d//%d\n", (triangles + 1).repeat(2, axis=1))
    return text + _lines("vn %.4f %.4f %.4f\n", normals) + faces


def appended_text(name: str, mesh: Polygons, earlier: int) -> str:
    """An object to add to the end of a file that has `earlier` vertices."""
    text = [f"\no {name}\n", _lines("v %.9g %.9g %.9g\n", mesh.positions)]
    for size in np.unique(mesh.face_sizes):
        faces = mesh.corners[(mesh.face_sizes == size)[mesh.corner_faces]].reshape(-1, size)
        text.append(_lines("f" + " %d" * size + "\n", faces + earlier + 1))
    return "".join(text)


def statements(content: bytes) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number, keyword and fields."""
    joined = io.BytesIO(content.replace(b"\\\r\n", b" ").replace(b"\\\n", b" "))
    for number, line in enumerate(io.TextIOWrapper(joined, "utf-8-sig", "replace"), 1):
        if fields := line.partition("#")[0].split():
            yield number, fields[0], fields[1:]


def read(content: bytes) -> Polygons:
    """The file's polygons as they are, where mesh libraries would split and reorder them."""
    # Counting takes a hundredth of the time that reading does.
    faces, vertices = (content.count(b"\n%b " % kind) for kind in (b"f", b"v"))
    check_count(faces or vertices, "faces" if faces else "points")
    points, corners, sizes = array("d"), array("q"), array("i")
    for number, kind, fields in statements(content):
        try:
            if kind == "v":
                x, y, z = map(float, fields[:3])
                points.extend((x, y, z))
            elif kind == "f" and len(fields) >= 3:
                indices = [int(field.partition("/")[0]) for field in fields]
                corners.extend([i + len(points) // 3 if i < 0 else i - 1 for i in indices])
                sizes.append(len(indices))
        except (ValueError, OverflowError) as error:
            raise ValueError(f"line {number} is {' '.join([kind, *fields])[:60]!r}") from error
    if corners and not 0 <= min(corners) <= max(corners) < len(points) // 3:
        raise ValueError("a face uses a vertex that the file does not have")
    return Polygons(
        np.array(points).reshape(-1, 3), np.array(corners, int), starts(np.array(sizes))
    )


def relocated(content: bytes, prefix: str) -> bytes:
    """The file with `prefix` before the path of its material library, unless that is absolute."""
    pattern = rb"(?m)^([ \t]*mtllib[ \t]+)(?![\\/ \t]|\w:)"
    return re.sub(pattern, lambda found: found[1] + prefix.encode(), content)


def groups_text(groups: Iterable[tuple[str, Polygons, Floats]]) -> str:
    """A group for each name, mesh and UVs [C, 2], with its faces in their own order."""
    text, vertices, corners = [], 1, 1
    for name, mesh, uvs in groups:
        text += [f"g {word(name)}\n", _lines("v %.7g %.7g %.7g\n", y_up(mesh.positions))]
        pairs = np.stack([mesh.corners + vertices, np.arange(len(uvs)) + corners], axis=1)
        pattern = "".join("f" + " %d/%d" * size + "\n" for size in mesh.face_sizes.tolist())
        text += [_lines("vt %.6f %.6f\n", uvs), pattern % tuple(pairs.ravel().tolist())]
        vertices, corners = vertices + len(mesh.positions), corners + len(uvs)
    return "".join(text)
