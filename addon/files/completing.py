"""Complete a mesh file."""

import os
from pathlib import Path

from ..arrays import starts
from ..errors import ShapewrightError
from ..fitting.completion import missing, report
from ..fitting.recognition import recognise
from ..model import Model
from ..polygons import Polygons
from ..steps import finish
from . import glb, obj
from .atomic import write_whole
from .meshes import parse, read_bytes, suffix_of


def _extended(content: bytes, vertices: int, suffix: str, name: str, mesh: Polygons) -> bytes:
    """A file's content, which may be empty, with one more object after its `vertices`."""
    if not len(mesh.positions):
        return content
    if suffix == ".obj":
        return content + obj.appended_text(name, mesh, vertices).encode()
    document = glb.Document(content)
    document.node(
        name,
        document.primitives(
            [mesh.corners[mesh.fans()]], starts([len(mesh.positions)]), mesh.positions
        ),
    )
    return document.to_bytes()


def complete_file(model: Model, decoder: str, source: Path, out: Path) -> str:
    """In the same format, `out` is `source` as it was, plus one object. Returns a report."""
    if (suffix := out.suffix.lower()) not in (".obj", ".glb"):
        raise ShapewrightError(f"{out} must be an OBJ or a GLB file.")
    kept = parse(source, content := read_bytes(source))
    found = finish(recognise(model, decoder, kept, kept.fans(), y_up=True))
    piece = missing(found)
    if suffix != suffix_of(source):
        content = _extended(b"", 0, suffix, "kept", kept)
    elif suffix == ".obj" and source.resolve().parent != out.resolve().parent:
        # There is no relative path between two Windows drives.
        home, there = source.resolve().parent, out.resolve().parent
        way = os.path.relpath(home, there) if home.anchor == there.anchor else home
        content = obj.relocated(content, f"{Path(way).as_posix()}/")
    out.parent.mkdir(parents=True, exist_ok=True)
    write_whole(out, _extended(content, len(kept.positions), suffix, "added", piece.mesh))
    return f"{report(found, piece)}; wrote {out}"
