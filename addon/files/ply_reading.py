"""Read PLY. Mesh libraries refuse a binary file whose faces differ in size, as Blender's do."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, starts
from ..errors import DamageError
from ..geometry.polygons import Polygons, check_count
from .contents import Contents, Look, Names

_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8"}
# An element's values by their properties' names. A list's lengths are under `NAME#`.
Table: TypeAlias = dict[str, NDArray[Any]]
Properties: TypeAlias = dict[
    str, list[np.dtype[Any]]
]  # a value's type, or a length's and an item's


def _rows(data: bytes, start: int, properties: Properties, most: int) -> NDArray[Any]:
    """As many rows as have lists of the same lengths as the first."""
    fields: list[tuple[Any, ...]] = []
    for name, (*length, item) in properties.items():
        if length:
            size = np.frombuffer(data, length[0], 1, start + np.dtype(fields).itemsize)[0]
            fields.append((f"{name}#", length[0]))
        fields.append((name, item, int(size) if length else ()))
    kind = np.dtype(fields)
    rows = np.frombuffer(data, kind, max(min(most, (len(data) - start) // kind.itemsize), 1), start)
    for name in (field[0] for field in fields if field[0].endswith("#")):
        rows = rows[: (rows[name] != rows[name][0]).argmax() or None]
    return rows


def _table(data: bytes, start: int, properties: Properties, count: int) -> tuple[Table, int]:
    """And where the next element begins."""
    columns, ahead = defaultdict(list), count
    while count > 0:
        rows = _rows(data, start, properties, min(count, ahead))
        for name in rows.dtype.names or ():
            columns[name].append(rows[name].ravel())
        start, count, ahead = start + rows.nbytes, count - len(rows), 8 * len(rows) + 64
    return {name: np.concatenate(column) for name, column in columns.items()}, start


def _elements(header: str, data: bytes) -> dict[str, Table]:
    order = ">" if "binary_big_endian" in header else "<"
    if is_text := bool(re.search(r"format\s+ascii", header)):
        data = np.loadtxt([b" ".join(data.splitlines())], ndmin=1).tobytes()
    tables, start = {}, 0
    for name, count, text in re.findall(
        r"(?s)\nelement\s+(\w+)\s+(\d+)(.*?)(?=\nelement|$)", header
    ):
        check_count(
            int(count) * (name in ("vertex", "face")), "faces" if name == "face" else "points"
        )
        properties: Properties = {}
        for words in map(str.split, re.findall(r"\nproperty\s+(?:list\s)?(.*)", text)):
            kinds = (
                np.dtype(order + np.dtype(_TYPES.get(word, word)).str[1:]) for word in words[:-1]
            )
            properties[words[-1]] = [np.dtype(float) if is_text else kind for kind in kinds]
        tables[name], start = _table(data, start, properties, int(count) * bool(properties))
    return tables


def _columns(table: Table, *choices: str) -> Floats | None:
    names = next((each.split() for each in choices if set(each.split()) <= table.keys()), None)
    return np.stack([table[name] for name in names], 1).astype(float) if names else None


def _colours(table: Table) -> Floats | None:
    found = _columns(
        table,
        "red green blue alpha",
        "red green blue",
        "r g b",
        "diffuse_red diffuse_green diffuse_blue",
    )
    if found is None:
        return None
    found /= 255 if found.max() > 1 or not (found % 1).any() else 1
    return np.pad(found, ((0, 0), (0, 4 - found.shape[1])), constant_values=1)


def read(content: bytes, folder: Path) -> Contents:
    if not (content.startswith(b"ply") and (end := re.search(rb"end_header[ \t]*\r?\n", content))):
        raise DamageError("it is not a PLY file")
    header = content[: end.start()].decode(errors="surrogateescape").replace("\r", "")
    tables = _elements(header, content[end.end() :])
    vertices, faces = tables.get("vertex", {}), tables.get("face", {})
    if (points := _columns(vertices, "x y z")) is None:
        return Contents(Polygons.of(np.empty((0, 3)), np.empty((0, 3), int)))
    name = "vertex_index" if "vertex_index" in faces else "vertex_indices"
    corners, sizes = (faces.get(key, np.empty(0)).astype(int) for key in (name, f"{name}#"))
    if (sizes < 3).any():
        raise DamageError("a face has fewer than three corners")
    mesh = Contents(Polygons(points, corners, starts(sizes))).mesh
    uvs, normals = (
        None if values is None else values[corners]
        for values in (
            _columns(vertices, "s t", "u v", "texture_u texture_v"),
            _columns(vertices, "nx ny nz"),
        )
    )
    if len(faces.get("texcoord", ())) == 2 * len(corners) > 0:
        uvs = faces["texcoord"].reshape(-1, 2).astype(float)
    colours = _colours(vertices)
    if colours is None and (of_faces := _colours(faces)) is not None:
        mesh = Polygons(points[corners], np.arange(len(corners)), mesh.face_starts)
        colours = of_faces[mesh.corner_faces]
    images = re.findall(r"(?i)\ncomment\s+TextureFile\s+(.*\S)", header)
    numbers: Ints = faces.get("texnumber", 0 * sizes).astype(int).clip(0, len(images) - 1)

    def looks(missing: list[str]) -> list[Look]:
        from .images import read_image

        found = {name: read_image(folder, name, missing) for name in images}
        return [Look(Path(n).stem, maps={"colour": c} if (c := found[n]) else {}) for n in images]

    return Contents(
        mesh, uvs, normals, colours, Names(images, numbers) if images else None, (), looks
    )
