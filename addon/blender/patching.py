"""Read a saved shape from an object, and write changes back into its mesh."""

from typing import Any

import numpy as np

from ..arrays import Ints, pair_keys
from ..editing.latent_editing import Move
from ..editing.patch_uvs import patch_uvs
from ..editing.patches import Patch
from ..editing.saved import FORMAT, SavedShape, Tags, arrangement_key, saved_arrangement
from ..errors import ShapewrightError
from ..geometry.polygons import Polygons
from ..model.model import Model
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


def sampled_shape(model: Model, target: Any) -> SavedShape:
    if target.data.library:
        raise ShapewrightError(f"{target.name} is linked from another file. Make it local first.")
    if not (saved := read_saved(model, target)):
        raise ShapewrightError(f"Shapewright did not make {target.name}. Rebuild it first.")
    return saved


def _material_slots(mesh: Any, saved: SavedShape, patch: Patch) -> Ints:
    """For each face, the slot that its part's surviving faces use; else its role's."""
    layout, theirs = patch.layout, saved.parts[saved.mesh.corners[saved.mesh.face_starts[:-1]]]
    used = meshes.read(mesh, "material_index", "INT", len(mesh.polygons)).clip(0)
    roles = list(next(iter(saved.model.description.finishes.values())))
    names = np.array([*saved.arrangement.parts, ""])[theirs]
    role_of = np.array([*(roles.index(part.role) for part in saved.layout.parts), -1])[theirs]
    slots = []
    for part in layout.parts:
        role = roles.index(part.role)
        fallback = [min(role, max(len(mesh.materials) - 1, 0))]
        votes = next(
            v for v in (used[names == part.name], used[role_of == role], fallback) if len(v)
        )
        slots.append(int(np.bincount(votes).argmax()))
    return layout.per_face(slots)


def _added_mesh(mesh: Any, saved: SavedShape, patch: Patch) -> tuple[Any, Ints]:
    """The new faces as a mesh of their own, and the patch's number for each of its vertices."""
    layout, faces, count = patch.layout, patch.faces, len(saved.points)
    used = np.union1d(faces.corners, count + np.flatnonzero(patch.points))
    positions = np.concatenate([saved.mesh.positions, saved.from_model(patch.rest)])[used]
    order = faces.polygons.backwards if patch.flipped else slice(None)
    polygons = Polygons(
        positions, used.searchsorted(faces.corners)[order], faces.polygons.face_starts
    )
    extra = meshes.new_mesh("patch", polygons, *polygons.edges)
    sources = faces.template_faces[polygons.corner_faces]
    sharp = layout.sharp[layout.quad_edges[sources, faces.turns]] & (faces.turns >= 0)
    sharp_keys = pair_keys(np.sort(used.searchsorted(faces.polygons.sides[sharp])))
    is_sharp = np.isin(pair_keys(np.sort(polygons.edges[0])), sharp_keys)
    meshes.write(extra, "sharp_edge", "BOOLEAN", "EDGE", is_sharp)
    slots = _material_slots(mesh, saved, patch)[faces.template_faces]
    meshes.write(extra, "material_index", "INT", "FACE", slots)
    meshes.write_tags(extra, Tags.of(patch.arrangement, layout, patch.rest), (used - count).clip(0))
    if name := meshes.uv_name(mesh):
        uvs = patch_uvs(patch, saved, meshes.read(mesh, name, "FLOAT2", len(mesh.loops)))
        meshes.write(extra, name, "FLOAT2", "CORNER", uvs[order])
    return extra, used


def apply_patch(target: Any, saved: SavedShape, patch: Patch) -> int:
    """Returns the number of vertices added."""
    mesh, layout, before = target.data, patch.layout, len(saved.points)
    extra, used = _added_mesh(mesh, saved, patch)
    meshes.write_tags(mesh, saved.tags)
    meshes.append(mesh, extra, dict(enumerate(used[used < before].tolist())), patch.removed)

    count, new = len(mesh.vertices), used[used >= before] - before
    is_ours = meshes.read(mesh, "shapewright_arrangement", "INT", count) != 0
    key = arrangement_key(patch.arrangement)
    meshes.write(mesh, "shapewright_arrangement", "INT", "POINT", is_ours * key)
    groups, labels = target.vertex_groups, [part.label for part in layout.parts]
    active = groups.active_index
    for part in saved.layout.parts:
        if part.label not in labels and part.label in groups:
            groups.remove(groups[part.label])
    part_of = layout.vertex_parts[new]
    for index in np.unique(part_of):
        group = groups.get(labels[index]) or groups.new(name=labels[index])
        group.add((count - len(new) + np.flatnonzero(part_of == index)).tolist(), 1, "REPLACE")
    groups.active_index = min(max(active, 0), len(groups) - 1)
    return len(new)


def apply_move(mesh: Any, move: Move) -> None:
    positions = meshes.read(mesh, "position", "FLOAT_VECTOR", len(mesh.vertices))
    meshes.write(mesh, "position", "FLOAT_VECTOR", "POINT", positions + move.offsets)
    meshes.write_tags(mesh, move.tags)
    for key in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
        key.data.foreach_get("co", positions.ravel())
        key.data.foreach_set("co", (positions + move.offsets).astype(np.float32).ravel())
    mesh.update()
