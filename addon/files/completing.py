"""Complete a mesh file."""

import io
import os
from pathlib import Path

import numpy as np

from ..errors import ShapewrightError
from ..fitting.completion import missing, report
from ..fitting.recognition import recognise
from ..model import Model
from ..polygons import Polygons
from ..steps import finish
from . import glb, obj
from .atomic import replacing
from .axes import y_up, z_up

SUFFIXES = (".obj", ".glb")
MOST_BYTES = 500_000_000


def _read_glb(content: bytes) -> Polygons:
    import trimesh  # slow to import, and only this needs it

    scene = trimesh.load_scene(io.BytesIO(content), "glb", process=False, skip_materials=True)
    solids = [solid for solid in scene.dump() if isinstance(solid, trimesh.Trimesh)]
    if not solids:
        raise ValueError("it has no triangles")
    return Polygons.joined([Polygons.of(np.array(s.vertices), np.array(s.faces)) for s in solids])


def _read(path: Path) -> tuple[bytes, Polygons]:
    """The file, and its faces in its own axes."""
    if path.stat().st_size > MOST_BYTES:
        raise ShapewrightError(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    content = path.read_bytes()
    try:
        mesh = (obj.read if path.suffix.lower() == ".obj" else _read_glb)(content)
    except Exception as error:  # trimesh raises whatever it runs into
        raise ShapewrightError(f"{path} cannot be read: {error}.") from error
    if not len(mesh.corners):
        raise ShapewrightError(f"{path} has no faces, or is not saved as UTF-8 or ASCII text.")
    return content, mesh


def _extended(content: bytes, vertices: int, suffix: str, name: str, mesh: Polygons) -> bytes:
    """A file's content, which may be empty, with one more object after its `vertices`."""
    if not len(mesh.corners):
        return content
    if suffix == ".obj":
        return content + obj.appended_text(name, mesh, vertices).encode()
    document = glb.Document(content)
    document.node(name, [document.primitive(mesh.positions, mesh.corners[mesh.fans()])])
    return document.to_bytes()


def complete_file(model: Model, decoder: str, source: Path, out: Path) -> str:
    """In the same format, `out` is `source` as it was, plus one object. Returns a report."""
    for path in (source, out):
        if path.suffix.lower() not in SUFFIXES:
            raise ShapewrightError(f"{path} must be an OBJ or a GLB file.")
    content, kept = _read(source)
    found = finish(recognise(model, decoder, kept.moved(z_up(kept.positions)), kept.fans()))
    piece = missing(found)
    suffix = out.suffix.lower()
    if suffix != source.suffix.lower():
        content = _extended(b"", 0, suffix, "kept", kept)
    elif suffix == ".obj" and source.resolve().parent != out.resolve().parent:
        # There is no relative path between two Windows drives.
        home, there = source.resolve().parent, out.resolve().parent
        way = os.path.relpath(home, there) if home.anchor == there.anchor else home
        content = obj.relocated(content, f"{Path(way).as_posix()}/")
    added = piece.mesh.moved(y_up(piece.mesh.positions))
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as partial:
        partial.write_bytes(_extended(content, len(kept.positions), suffix, "added", added))
    return f"{report(found, piece)}; wrote {out}"
