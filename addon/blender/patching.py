"""Read a saved shape from an object, and write changes back into its mesh."""

from typing import Any

import numpy as np

from ..arrays import Ints, real_corners
from ..editing import Patch
from ..errors import ShapewrightError
from ..model import Model
from ..patch_uvs import patch_uvs
from ..polygons import Polygons
from ..saved import FORMAT, SavedShape, Tags, arrangement_key, saved_arrangement
from ..steering import Move
from . import meshes
from .materials import MARK


def model_name(mesh: Any, default: str) -> str:
    """The model that made the mesh, if one did."""
    record = mesh.get(MARK, {"format": FORMAT, "model": default})
    if record["format"] > FORMAT:
        raise ShapewrightError("A newer Shapewright made this shape. Update Shapewright.")
    return str(record["model"])


def is_ours(mesh: Any) -> bool:
    return "shapewright_part" in mesh.attributes


def read_saved(model: Model, target: Any) -> SavedShape | None:
    root = target.parent
    siblings = root.children if root and root.type == "EMPTY" and MARK in root else ()
    if sum(sibling.type == "MESH" and MARK in sibling.data for sibling in siblings) > 1:
        raise ShapewrightError("This is one part of a shape. Join its parts (Ctrl+J) first.")
    tags = meshes.read_tags(target.data)
    arrangement = saved_arrangement(model, tags.part, tags.arrangement)
    if not arrangement:
        return None
    return SavedShape(model, arrangement, meshes.read_polygons(target.data), tags)


def _material_slots(mesh: Any, saved: SavedShape, patch: Patch) -> Ints:
    """For each face, the slot that its part's surviving faces use; else its role's."""
    layout, there = patch.layout, patch.corners[:, 0] >= 0
    used = meshes.read(mesh, "material_index", "INT", len(mesh.polygons)).clip(0)
    used = used[saved.mesh.face_starts.searchsorted(patch.corners[there, 0], "right") - 1]
    roles = list(next(iter(saved.model.description.finishes.values())))
    role_of = np.array([roles.index(part.role) for part in layout.parts])
    part_of = layout.per_face(np.arange(len(role_of)))[there]
    slots = []
    for index, role in enumerate(role_of):
        fallback = [min(role, max(len(mesh.materials) - 1, 0))]
        votes = next(
            v for v in (used[part_of == index], used[role_of[part_of] == role], fallback) if len(v)
        )
        slots.append(int(np.bincount(votes).argmax()))
    return layout.per_face(slots)


def _added_mesh(mesh: Any, saved: SavedShape, patch: Patch) -> tuple[Any, Ints]:
    """The added faces as a mesh of their own, and the layout's vertex for each of its vertices."""
    layout, added = patch.layout, patch.added
    corner_order, edge_order = (
        ([0, 3, 2, 1], [3, 2, 1, 0]) if patch.flipped else ([0, 1, 2, 3],) * 2
    )
    slots = _material_slots(mesh, saved, patch)[added]
    uv_name = meshes.uv_name(mesh)
    if uv_name:
        uvs = patch_uvs(patch, saved.mesh, meshes.read(mesh, uv_name, "FLOAT2", len(mesh.loops)))
    quads = layout.quads[added][:, corner_order]
    used, real = np.union1d(quads, np.flatnonzero(patch.points)), real_corners(quads)
    edges, corner_edges = np.unique(
        layout.quad_edges[added][:, edge_order][real], return_inverse=True
    )
    polygons = Polygons.of_quads(saved.from_model(patch.rest[used]), used.searchsorted(quads))
    extra = meshes.new_mesh("patch", polygons, used.searchsorted(layout.edges[edges]), corner_edges)
    meshes.write(extra, "sharp_edge", "BOOLEAN", "EDGE", layout.sharp[edges])
    meshes.write(extra, "material_index", "INT", "FACE", slots)
    meshes.write_tags(extra, Tags.of(patch.arrangement, layout, patch.rest), used)
    if uv_name:
        meshes.write(extra, uv_name, "FLOAT2", "CORNER", uvs[:, corner_order][real])
    return extra, used


def apply_patch(target: Any, saved: SavedShape, patch: Patch) -> int:
    """Returns the number of vertices added."""
    mesh, layout = target.data, patch.layout
    extra, used = _added_mesh(mesh, saved, patch)
    existing = patch.vertex[used]
    welds = {int(ours): int(existing[ours]) for ours in np.flatnonzero(existing >= 0)}
    meshes.append(mesh, extra, welds, patch.removed)

    count, new = len(mesh.vertices), used[existing < 0]
    is_ours = meshes.read(mesh, "shapewright_part", "INT", count) != 0
    meshes.write(
        mesh,
        "shapewright_arrangement",
        "INT",
        "POINT",
        is_ours * arrangement_key(patch.arrangement),
    )
    groups, labels = target.vertex_groups, [part.label for part in layout.parts]
    active = groups.active_index
    for part in saved.layout.parts:
        if part.label not in labels and part.label in groups:
            groups.remove(groups[part.label])
    part_of = layout.per_vertex(np.arange(len(labels)))[new]
    for index in np.unique(part_of):
        group = groups.get(labels[index]) or groups.new(name=labels[index])
        group.add((count - len(new) + np.flatnonzero(part_of == index)).tolist(), 1, "REPLACE")
    groups.active_index = min(max(active, 0), len(groups) - 1)
    return len(new)


def apply_move(mesh: Any, move: Move) -> None:
    positions = meshes.read(mesh, "position", "FLOAT_VECTOR", len(mesh.vertices))
    meshes.write(mesh, "position", "FLOAT_VECTOR", "POINT", positions + move.offsets)
    meshes.write(mesh, "shapewright_rest", "FLOAT_VECTOR", "POINT", move.rest)
    for key in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
        key.data.foreach_get("co", positions.ravel())
        key.data.foreach_set("co", (positions + move.offsets).astype(np.float32).ravel())
    mesh.update()
