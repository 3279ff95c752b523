"""Write Wavefront OBJ."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Floats, Ints, unique_rows
from ..geometry.axes import y_up
from ..geometry.polygons import Polygons
from ..model.finishes import Finish
from ..shapes.layout import Layout
from ..shapes.shape import Shape
from .contents import Contents
from .numerals import lines, runs_of_lines

_VERTEX, _NORMAL = "v %.6f %.6f %.6f\n", "vn %.4f %.4f %.4f\n"


def _lines(pattern: str, rows: Floats | Ints) -> str:
    return lines(pattern, rows).decode()


def word(text: str) -> str:
    return "_".join(re.sub(r"[#\\\ud800-\udfff]", " ", text).split())


def _faces(layout: Layout, runs: Ints) -> list[list[bytes | bytearray]]:
    """The lines of the quads and then of the triangles, for each of a part's two `runs` [F]."""
    corners = np.stack([layout.quads, layout.uv_quads, layout.normal_quads], axis=-1)
    corners += 1
    three, order, both = layout.quads[:, 2] == layout.quads[:, 3], runs.argsort(kind="stable"), []
    for size, faces in ((4, order[~three[order]]), (3, order[three[order]])):
        counts = np.bincount(runs[faces], minlength=2 * len(layout.parts))
        rows = corners.take(faces, axis=0)[:, :size]
        both.append(runs_of_lines("f" + " %d/%d/%d" * size + "\n", rows, counts))
    return [list(filter(None, pair)) for pair in zip(*both, strict=True)]


def shape_bytes(shape: Shape, name: str, finish: Finish, library: str) -> bytes:
    """With quads, UVs, normals and a group for each part."""
    layout, materials = shape.layout, [finish[part.role] for part in shape.layout.parts]
    text: list[bytes | bytearray] = [
        f"mtllib {library}\no {word(name)}\n".encode(),
        lines(_VERTEX, y_up(shape.positions)),
        lines("vt %.6f %.6f\n", shape.uvs),
        lines(_NORMAL, y_up(shape.normals())),
    ]
    is_end = layout.end_grain & layout.per_face([bool(each.end_grain) for each in materials])
    faces = _faces(layout, 2 * shape.face_parts + is_end)
    for index, (part, material) in enumerate(zip(layout.parts, materials, strict=True)):
        runs = [(material, faces[2 * index]), (material.ends, faces[2 * index + 1])]
        if not len(part.meshes[0].quads):  # it is of points, and not just left out
            span = layout.vertex_range(index)
            points = lines("p %d\n", np.arange(span.start, span.stop) + 1)
            runs = [(material, [points])]
        if runs := [(own, some) for own, some in runs if some]:
            text.append(f"g {word(part.label)}\n".encode())
        for own, some in runs:
            text += [f"usemtl {word(own.name)}\n".encode(), *some]
    return b"".join(text)


def shaded_bytes(points: Floats, triangles: Ints, normals: Floats) -> bytes:
    """A mesh with a normal for each point, in the points' own axes."""
    faces = lines("f %d//%d %d//%d %d//%d\n", (triangles + 1).repeat(2, axis=1))
    return b"".join([lines(_VERTEX, points), lines(_NORMAL, normals), faces])


def bare_files(meshes: Sequence[tuple[Floats, Ints]]) -> list[bytes]:
    """One for each mesh's points and triangles, in the points' own axes."""
    if not meshes:
        return []
    points, triangles = zip(*meshes, strict=True)
    vertices = runs_of_lines(_VERTEX, np.concatenate(points), [*map(len, points)])
    faces = runs_of_lines("f %d %d %d\n", np.concatenate(triangles) + 1, [*map(len, triangles)])
    return [b"".join(pair) for pair in zip(vertices, faces, strict=True)]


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
