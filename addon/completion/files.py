"""Complete a mesh file."""

from pathlib import Path

import numpy as np

from ..arrays import sum_by
from ..files.atomic import write_all
from ..files.contents import Contents, Names
from ..files.extending import extended, output_suffix
from ..files.meshes import parse, read_bytes, suffix_of
from ..geometry.nearest import nearest
from ..geometry.pieces import Piece
from ..inference.registration.register import register
from ..model.model import Model
from ..steps import run_to_end
from .additions import missing, report


def _like_its_neighbours(piece: Piece, kept: Contents) -> Contents:
    """Each new face takes the material and the colour of the face that it is to look like."""
    mesh, materials, colours = piece.mesh, None, None
    has_faces = len(kept.mesh.corners) and len(mesh.corners)
    if kept.materials and has_faces:
        materials = Names(kept.materials.names, kept.materials.faces[piece.origins])
    if kept.colours is not None and has_faces:
        firsts = kept.colours[kept.mesh.corners[kept.mesh.face_starts[piece.origins]]]
        sums = sum_by(mesh.corners, firsts[mesh.corner_faces], len(mesh.positions))
        colours = sums / np.maximum(np.bincount(mesh.corners, minlength=len(sums)), 1)[:, None]
    elif kept.colours is not None:
        every = len(kept.colours) // 20_000 + 1
        colours = kept.colours[::every][nearest(mesh.positions, kept.mesh.positions[::every])[0]]
    return Contents(mesh, piece.uvs, mesh.corner_normals(), colours, materials)


def complete_file(model: Model, decoder: str, source: Path, out: Path) -> str:
    """`out` is all that it can hold of `source`, plus one object. Returns a report."""
    output_suffix(out)
    kept = parse(source, content := read_bytes(source))
    says_which_way_is_up = suffix_of(source) not in (".ply", ".stl")
    found = run_to_end(
        register(model, decoder, kept.mesh, kept.mesh.fans(), y_up=says_which_way_is_up)
    )
    piece = missing(found, None if kept.uvs is None else np.nan_to_num(kept.uvs))
    added = _like_its_neighbours(piece, kept)
    if not says_which_way_is_up and found.scan.frame[2, 2]:
        kept, added = kept.with_y_up(), added.with_y_up()
    lacking: list[str] = []
    write_all(extended(source, content, kept, added, out, lacking))
    note = f". Could not read {', '.join(dict.fromkeys(lacking))}" if lacking else ""
    return f"{report(found, piece)}; wrote {out}{note}"
