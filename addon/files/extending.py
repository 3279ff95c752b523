"""Someone's mesh file with one more object in it, as OBJ or GLB."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import reading
from . import gltf_reading, mtl, obj, obj_reading
from .contents import Contents, Look, Names
from .glb import Document
from .meshes import suffix_of
from .paths import output_suffix


def _way_back(source: Path, out: Path) -> str:
    """From the output's folder to the input's. There is no relative path between two drives."""
    home, there = source.resolve().parent, out.resolve().parent
    way = os.path.relpath(home, there) if home.anchor == there.anchor else home
    return "" if home == there else f"{Path(way).as_posix()}/"


def _converted(contents: Contents, looks: list[Look | None], names: list[str]) -> Contents:
    """With its materials' new names, and with UVs that their maps take as they are."""
    if not contents.materials:
        return contents
    uvs, numbers = contents.uvs, contents.materials.faces
    if uvs is not None:
        matrices = np.array([look.uv_matrix if look else np.eye(3, 2) for look in looks])
        own = matrices[numbers[contents.mesh.corner_faces]]
        uvs = np.einsum("ci,cij->cj", uvs, own[:, :2]) + own[:, 2]
    return replace(contents, uvs=uvs, materials=Names(names, numbers))


def _as_glb(
    source: Path, content: bytes, kept: Contents, added: Contents, missing: list[str]
) -> bytes:
    if suffix_of(source) in (".glb", ".gltf"):
        document = gltf_reading.document(content, source.parent)
        gltf_reading.embed_images(document, source.parent, missing)
    else:
        document, looks = Document(), list(kept.looks(missing))
        numbers = [str(document.look(look)) if look else "" for look in looks]
        document.add(_converted(kept, looks, numbers), "kept")
        added = _converted(added, looks, numbers)
    document.add(added, "added")
    return document.to_bytes()


def extended(
    source: Path, content: bytes, kept: Contents, added: Contents, out: Path, missing: list[str]
) -> dict[Path, bytes]:
    """The files to write. In its own format, the source's `content` stays as it is; in another,
    what was `kept` of it is written anew. Files that it names in vain are added to `missing`."""
    with reading(source):
        if output_suffix(out) == ".glb":
            return {out: _as_glb(source, content, kept, added, missing)}
        files: dict[Path, bytes] = {}
        if suffix_of(source) != ".obj":
            looks = list(kept.looks(missing))
            names, files = mtl.library_beside(out, looks)
            library = "".join(f"mtllib {path.name}\n" for path in list(files)[:1])
            content = (library + obj.text(_converted(kept, looks, names), "kept")).encode()
            added = _converted(added, looks, names)
        elif way := _way_back(source, out):
            content = obj_reading.relocated(content, way)
        text = obj.text(added, "added", obj_reading.counts(content))
        return files | {out: content + text.encode(errors="surrogateescape")}
