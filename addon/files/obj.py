"""Write Wavefront OBJ."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Floats, Ints, unique_rows
from ..geometry.axes import y_up
from ..geometry.polygons import Polygons
from ..model.finishes import Finish
from ..shapes.shape import Shape
from .contents import Contents


def _lines(pattern: str, rows: Floats | Ints) -> str:
    return (pattern * len(rows)) % tuple(rows.ravel().tolist())


def word(text: str) -> str:
    return "_".join(re.sub(r"[#\\\ud800-\udfff]", " ", text).split())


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
        span, material = layout.face_range(index), finish[part.role]
        if not len(faces := corners[span]):
            if not len(part.meshes[0].quads):  # it is of points, and not just left out
                points = layout.vertex_range(index)
                text.append(f"g {word(part.label)}\nusemtl {word(material.name)}\n")
                text.append(_lines("p %d\n", np.arange(points.start, points.stop) + 1))
            continue
        text.append(f"g {word(part.label)}\n")
        is_end = layout.end_grain[span] & bool(material.end_grain)
        for own, some in ((material, faces[~is_end]), (material.ends, faces[is_end])):
            text.append(f"usemtl {word(own.name)}\n" * bool(len(some)))
            three = some[:, 2, 0] == some[:, 3, 0]
            for rows in (some[~three], some[three, :3]):
                text.append(_lines("f" + " %d/%d/%d" * rows.shape[1] + "\n", rows))
    return "".join(text)


def triangles_text(points: Floats, triangles: Ints, normals: Floats | None = None) -> str:
    """A bare mesh in the points' own axes."""
    text = _lines("v %.6f %.6f %.6f\n", points)
    if normals is None:
        return text + _lines("f %d %d %d\n", triangles + 1)
    faces = _lines("f %d//%d %d//%d %d//%d\n", (triangles + 1).repeat(2, axis=1))
    return text + _lines("vn %.4f %.4f %.4f\n", normals) + faces


def _table(keyword: str, values: Floats | None, earlier: int) -> tuple[str, Ints]:
    """The lines of the corners' different UVs or normals, and each corner's number; 0 for none."""
    if values is None:
        return "", np.zeros(1, int)
    known, numbers = np.isfinite(values).all(1), np.zeros(len(values), int)
    rows, inverse = unique_rows(values[known])
    numbers[known] = earlier + 1 + inverse
    return _lines(keyword + " %.7g" * values.shape[1] + "\n", values[known][rows]), numbers


def text(contents: Contents, name: str, earlier: Sequence[int] = (0, 0, 0)) -> str:
    """For the end of a file that has `earlier` vertices, UVs and normals. `name` is for any of its
    faces that have none of their own."""
    mesh, parts, materials = contents.mesh, contents.parts(), contents.materials
    if not len(points := mesh.positions):
        return ""
    if contents.colours is not None:
        points = np.hstack([points, np.nan_to_num(contents.colours[:, :3], nan=1).round(4)])
    uv_lines, uvs = _table("vt", contents.uvs, earlier[1])
    normal_lines, normals = _table("vn", contents.normals, earlier[2])
    heading = parts.names[parts.faces[0]] if len(parts.faces) else ""
    pieces = [
        f"\no {word(heading) or name}\n",
        _lines("v" + " %.9g" * points.shape[1] + "\n", points),
    ]
    pieces += [uv_lines, normal_lines]
    corners = np.stack(np.broadcast_arrays(mesh.corners + earlier[0] + 1, uvs, normals), axis=1)
    firsts = corners[mesh.face_starts[:-1]] > 0
    kinds = np.column_stack(
        [
            parts.faces,
            materials.faces if materials else 0 * parts.faces,
            mesh.face_sizes,
            firsts[:, 1:],
        ]
    )
    rows, inverse = unique_rows(kinds)
    order, material = np.argsort(inverse[mesh.corner_faces], kind="stable"), None
    runs = np.split(corners[order], np.bincount(inverse[mesh.corner_faces]).cumsum()[:-1])
    for (part, number, size, has_uvs, has_normals), run in zip(
        kinds[rows].tolist(), runs, strict=False
    ):
        if parts.names[part] != heading:
            pieces.append(f"o {word(heading := parts.names[part]) or name}\n")
        if materials and any(materials.names) and number != material:
            pieces.append(f"usemtl {materials.names[material := number] or '(null)'}\n")
        pattern = " %d" + f"/{'%d' * has_uvs}/{'%d' * has_normals}".rstrip("/")
        used = run[:, [True, bool(has_uvs), bool(has_normals)]]
        pieces.append(_lines("f" + pattern * size + "\n", used.reshape(len(run) // size, -1)))
    return "".join(pieces)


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
