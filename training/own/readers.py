"""Find the labelled shapes in a folder, and read each kind of file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from shapewright.errors import DamageError, ShapewrightError, damage
from shapewright.files.meshes import READERS, parse, read_bytes, read_mesh, suffix_of
from shapewright.geometry.pieces import Piece
from shapewright.geometry.polygons import Polygons

from .clouds import CLOUDS, LabelFiles, read_cloud
from .labelled import LabelledPart, Parts, Source, by_label, label_of


def _mesh(path: Path) -> Parts:
    contents = parse(path, read_bytes(path))
    mesh, parts = contents.mesh, contents.parts(label_of)
    if len({label_of(parts.names[number]) for number in np.unique(parts.faces).tolist()}) == 1:
        parts = contents.parts(partial(label_of, numbered=True))
    if not len(mesh.corners):
        return {}
    uvs = np.zeros((len(mesh.corners), 2)) if contents.uvs is None else np.nan_to_num(contents.uvs)
    whole, named = Piece.whole(mesh, uvs), []
    for number in np.unique(parts.faces).tolist():
        own = whole.faces(parts.faces == number)
        materials = contents.materials.faces[own.origins] if contents.materials else 0
        surface = LabelledPart.of_faces(own.mesh, own.uvs, materials, contents.looks)
        named.append((parts.names[number], surface))
    return by_label(named)


def _leaves(node: dict[str, Any]) -> list[str]:
    return node.get("objs") or [
        name for child in node.get("children", []) for name in _leaves(child)
    ]


def _partnet(path: Path) -> Parts:
    """The first level of the hierarchy at which it branches names the parts."""
    nodes = json.loads(read_bytes(path))
    while len(nodes) == 1 and "children" in nodes[0]:
        nodes = nodes[0]["children"]
    named = []
    for node in nodes:
        files = (path.parent / "objs" / f"{Path(name).name}.obj" for name in _leaves(node))
        mesh = Polygons.joined([read_mesh(file) for file in files])
        named.append((node["name"], LabelledPart.of_faces(mesh)))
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
        raise DamageError("each part must be an array [shapes, points, 3], all with as many shapes")
    return parts, {name: arrays.get(f"{name}_faces") for name in parts}


def _row(path: Path, row: int) -> Parts:
    parts, faces = _parts_of(path)
    named = []
    for name, points in parts.items():
        if np.isnan(points[row]).all():
            continue
        surface = LabelledPart.of_points(points[row], in_order=True)
        if faces[name] is not None:
            surface = LabelledPart.of_faces(Polygons.of(points[row], faces[name]))
        named.append((name, surface))
    return by_label(named)


def _unreadable(error: Exception) -> Parts:
    raise error


def _sources_in(folder: Path, path: Path, labels: LabelFiles) -> Iterator[Source]:
    name, suffix = path.relative_to(folder).as_posix(), suffix_of(path)
    if path.name == "result.json":
        yield Source(name, path, partial(_partnet, path))
    elif suffix in READERS:
        yield Source(name, path, partial(_mesh, path))
    elif suffix in CLOUDS:
        yield Source(name, path, partial(read_cloud, path, labels.of(path)))
    elif suffix == ".npz":
        try:
            count = len(next(iter(_parts_of(path)[0].values())))
        except Exception as error:  # whatever numpy runs into is told with the other files' faults
            yield Source(name, path, partial(_unreadable, DamageError(damage(error))))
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
    # All else in a PartNet folder belongs to its one shape.
    partnet = {
        path.parent
        for path in paths
        if path.name == "result.json" and (path.parent / "objs").is_dir()
    }
    paths = [p for p in paths if p.name == "result.json" or partnet.isdisjoint(p.parents)]
    labels = LabelFiles(paths)
    return [source for path in paths for source in _sources_in(folder, path, labels)]
