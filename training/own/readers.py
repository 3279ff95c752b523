"""Find the labelled shapes in a folder, and read each kind of file."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from os.path import commonpath
from pathlib import Path
from typing import Any

import numpy as np

from shapewright.arrays import Floats
from shapewright.errors import ShapewrightError
from shapewright.files import glb, obj
from shapewright.files.meshes import objects_in, read_bytes, read_mesh, suffix_of
from shapewright.polygons import Polygons

from .labelled import Source, Surface, by_label, label_of

Surfaces = dict[str, Surface]


def _obj(path: Path) -> Surfaces:
    """Its groups name the parts, unless its objects tell more parts apart."""
    mesh = obj.read(content := read_bytes(path))
    current = {"g": "", "o": ""}
    names: dict[str, list[str]] = {"g": [], "o": []}
    table, corners = [[0.0, 0.0]], []
    for _, kind, fields in obj.statements(content):
        if kind in current:
            current[kind] = " ".join(fields)
        elif kind == "vt":
            table.append([float(value) for value in [*fields, "0"][:2]])
        elif kind == "f" and len(fields) >= 3:
            indices = (int([*field.split("/"), ""][1] or 0) for field in fields)
            corners += [index + len(table) if index < 0 else index for index in indices]
            for key, name in current.items():
                names[key].append(name)
    chosen = np.array(max(names.values(), key=lambda column: len(set(map(label_of, set(column))))))
    uvs = np.array(table)[corners]
    return by_label(
        (str(name), Surface.of_faces(mesh, uvs, np.flatnonzero(chosen == name)))
        for name in np.unique(chosen)
    )


def _gltf(path: Path) -> Surfaces:
    """Its nodes name the parts; or, as in Shapewright's own files, its primitives' extras do."""
    content = read_bytes(path)
    objects = objects_in(path, content, with_uvs=True)
    tree = glb.Document(content).tree if suffix_of(path) == ".glb" else json.loads(content)
    primitives = [p for mesh in tree.get("meshes", []) for p in mesh["primitives"]]
    extras = [primitive.get("extras", {}).get("part") for primitive in primitives]
    names = [name for name, _, _ in objects]
    if len(extras) == len(objects) and all(extras):
        names = extras
    return by_label(
        (name, Surface.of_faces(mesh, uvs, np.arange(len(mesh.face_sizes))))
        for name, (_, mesh, uvs) in zip(names, objects, strict=True)
    )


def _columns(path: Path) -> Floats:
    text = read_bytes(path).decode("utf-8-sig")
    if re.search(r"\d,\d+[ \t;]+-?\d", text):
        raise ValueError("it has decimal commas; save it with decimal points")
    return np.loadtxt(re.sub(r"[,;]", " ", text).splitlines(), ndmin=2)


def _cloud(path: Path, labels: Path | None) -> Surfaces:
    """ShapeNetPart's two layouts: the label last on each line, or in a file of its own."""
    table = _columns(path)
    numbers = (_columns(labels) if labels else table)[:, -1]
    if table.shape[1] < 3 + (not labels) or len(numbers) != len(table) or (numbers % 1).any():
        raise ValueError("each point needs x, y, z and a whole number for its label")
    return {
        f"part{number:.0f}": Surface.of_points(table[numbers == number, :3], in_order=False)
        for number in np.unique(numbers)
    }


def _leaves(node: dict[str, Any]) -> list[str]:
    return node.get("objs") or [
        name for child in node.get("children", []) for name in _leaves(child)
    ]


def _partnet(path: Path) -> Surfaces:
    """The first level of the hierarchy at which it branches names the parts."""
    nodes = json.loads(read_bytes(path))
    while len(nodes) == 1 and "children" in nodes[0]:
        nodes = nodes[0]["children"]
    named = []
    for node in nodes:
        files = (path.parent / "objs" / f"{Path(name).name}.obj" for name in _leaves(node))
        mesh = Polygons.joined([read_mesh(file) for file in files])
        uvs, faces = np.zeros((len(mesh.corners), 2)), np.arange(len(mesh.face_sizes))
        named.append((node["name"], Surface.of_faces(mesh, uvs, faces)))
    return by_label(named)


@lru_cache(maxsize=1)
def _arrays(path: Path, _stamp: int) -> dict[str, Any]:
    with np.load(path) as file:
        return dict(file)


def _parts_of(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """An archive's vertices [N, V, 3] and any faces [F, n], by part."""
    arrays = _arrays(path, path.stat().st_mtime_ns)
    parts = {name: a for name, a in arrays.items() if not name.endswith("_faces")}
    if len({a.shape[:1] for a in parts.values()}) != 1 or any(
        a.ndim != 3 or a.shape[2] != 3 for a in parts.values()
    ):
        raise ValueError("each part must be an array [shapes, points, 3], all with as many shapes")
    return parts, {name: arrays.get(f"{name}_faces") for name in parts}


def _row(path: Path, row: int) -> Surfaces:
    parts, faces = _parts_of(path)
    named = []
    for name, points in parts.items():
        if np.isnan(points[row]).all():
            continue
        surface = Surface.of_points(points[row], in_order=True)
        if faces[name] is not None:
            mesh = Polygons.of(points[row], faces[name])
            uvs = np.zeros((len(mesh.corners), 2))
            surface = Surface.of_faces(mesh, uvs, np.arange(len(mesh.face_sizes)))
        named.append((name, surface))
    return by_label(named)


def _unreadable(error: Exception) -> Surfaces:
    raise error


def _sources_in(folder: Path, path: Path, labels: dict[str, list[Path]]) -> Iterator[Source]:
    name, suffix = path.relative_to(folder).as_posix(), suffix_of(path)
    if path.name == "result.json":
        yield Source(name, path, partial(_partnet, path))
    elif suffix == ".obj" and not (path.parent.parent / "result.json").exists():
        yield Source(name, path, partial(_obj, path))
    elif suffix in (".glb", ".gltf"):
        yield Source(name, path, partial(_gltf, path))
    elif suffix in (".txt", ".pts"):
        # Several folders may each have a cloud of this name.
        nearest = max(labels[path.stem], key=lambda p: len(commonpath([p, path])), default=None)
        yield Source(name, path, partial(_cloud, path, nearest))
    elif suffix == ".npz":
        try:
            count = len(next(iter(_parts_of(path)[0].values())))
        except Exception as error:  # whatever numpy runs into is told with the other files' faults
            yield Source(name, path, partial(_unreadable, ValueError(str(error))))
        else:
            yield from (Source(f"{name}[{i}]", path, partial(_row, path, i)) for i in range(count))


def find_sources(folder: Path, skipped: list[Path]) -> list[Source]:
    """Hidden files, and anything in `skipped` folders within it, are passed over."""
    if not folder.exists():
        raise ShapewrightError(f"There is no folder {folder}.")
    paths = [folder] if folder.is_file() else sorted(p for p in folder.rglob("*") if p.is_file())
    folder = folder if folder.is_dir() else folder.parent
    skipped = [p.resolve() for p in skipped if not folder.resolve().is_relative_to(p.resolve())]
    paths = [
        path
        for path in paths
        if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and not any(map(path.resolve().is_relative_to, skipped))
    ]
    labels = defaultdict(list)
    for path in (path for path in paths if path.suffix == ".seg"):
        labels[path.stem].append(path)
    return [source for path in paths for source in _sources_in(folder, path, labels)]
