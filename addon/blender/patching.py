"""Read a saved shape from an object, and write changes back into its mesh."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from ..arrays import Flags, Floats, Ints, pair_keys
from ..editing.identity import FORMAT, Record, is_former, record_of, saved_arrangement
from ..editing.moved_uvs import moved_uvs
from ..editing.moves import Move
from ..editing.patch_uvs import corner_uvs, repacked, template_uvs
from ..editing.patches import Patch
from ..editing.saved import SavedShape, Tags, arrangement_key
from ..errors import ShapewrightError
from ..geometry.polygons import Polygons
from ..model.model import Model
from ..shapes.layout import Layout
from . import baked, meshes, slots
from .materials import MARK, blender_material, name_of


def record(mesh: Any) -> Record:
    own: Record = mesh.get(MARK, {})
    if own.get("format", FORMAT) > FORMAT:
        raise ShapewrightError("A newer Shapewright made this shape. Update Shapewright.")
    return own


def model_name(mesh: Any, default: str) -> str:
    """The model that made the mesh, if one did."""
    return str(record(mesh).get("model", default))


def is_ours(mesh: Any) -> bool:
    return "shapewright_part" in mesh.attributes


def needs_updating(model: Model, mesh: Any) -> bool:
    """Whether the model's predecessor made it."""
    tags = meshes.read(mesh, "shapewright_arrangement", "INT", len(mesh.vertices))
    return is_former(model, record(mesh), tags)


def check_current(model: Model, target: Any) -> None:
    if needs_updating(model, target.data):
        raise ShapewrightError(f"An earlier model made {target.name}. Update it first.")


def check_joined(target: Any) -> None:
    root = target.parent
    siblings = root.children if root and root.type == "EMPTY" and MARK in root else ()
    if sum(sibling.type == "MESH" and MARK in sibling.data for sibling in siblings) > 1:
        raise ShapewrightError("This is one part of a shape. Join its parts (Ctrl+J) first.")


def read_saved(model: Model, target: Any) -> SavedShape | None:
    check_joined(target)
    if not is_ours(target.data):
        return None
    tags = meshes.read_tags(target.data)
    arrangement = saved_arrangement(model, record(target.data), tags.part, tags.arrangement)
    if not arrangement:
        return None
    return SavedShape(model, arrangement, meshes.read_polygons(target.data), tags)


def sampled_shape(model: Model, target: Any) -> SavedShape:
    if target.data.library:
        raise ShapewrightError(f"{target.name} is linked from another file. Make it local first.")
    if not (saved := read_saved(model, target)):
        check_current(model, target)
        raise ShapewrightError(f"Shapewright did not make {target.name}. Rebuild it first.")
    return saved


def commonest_slot(mesh: Any, default: int, *faces: Flags) -> int:
    """The material slot that most of the first of those sets of faces use that is not empty."""
    used = meshes.read(mesh, "material_index", "INT", len(mesh.polygons)).clip(0)
    votes = next((used[each] for each in faces if each.any()), None)
    return (
        min(default, max(len(mesh.materials) - 1, 0))
        if votes is None
        else int(np.bincount(votes).argmax())
    )


def _own_slot(mesh: Any, model: Model, role: str, taken: Sequence[int]) -> int:
    """One with that role's material, in the finish that the mesh has. If there is none, it takes
    one that an earlier part has left, or is added."""
    about, there = model.description, [name_of(each) for each in mesh.materials]
    finish = max(
        about.finishes.values(), key=lambda f: len({m.name for m in f.values()} & {*there})
    )
    if finish[role].name in there:
        return there.index(finish[role].name)
    used = {*taken, *meshes.read(mesh, "material_index", "INT", len(mesh.polygons)).tolist()}
    ours = {material.name for material in about.materials}
    slot = next((i for i, name in enumerate(there) if i not in used and name in ours), len(there))
    if slot == len(there):
        mesh.materials.append(None)
    mesh.materials[slot] = blender_material(model, finish[role])
    return slot


def material_slots(mesh: Any, saved: SavedShape, layout: Layout) -> Ints:
    """For each of its faces, the slot that the part's surviving faces use; else its role's."""
    theirs = saved.parts[saved.mesh.corners[saved.mesh.face_starts[:-1]]]
    roles = list(next(iter(saved.model.description.finishes.values())))
    chosen = []
    for part in layout.parts:
        same = np.array([*(old is part for old in saved.layout.parts), False])
        alike = np.array([*(old.role == part.role for old in saved.layout.parts), False])
        if slots.are_fixed(saved.model.description) or alike[theirs].any():
            chosen.append(commonest_slot(mesh, roles.index(part.role), same[theirs], alike[theirs]))
        else:
            chosen.append(_own_slot(mesh, saved.model, part.role, chosen))
    return slots.for_faces(saved.model.description, layout, chosen, mesh.materials)


def fill_added(
    extra: Any, mesh: Any, saved: SavedShape, patch: Patch, face_slots: Ints, uvs: Floats | None
) -> Ints:
    """Put the new faces in the empty mesh `extra`. Returns the patch's number for each vertex.

    The material slots and the UV points are the whole layout's."""
    layout, faces, count = patch.layout, patch.faces, len(saved.points)
    used = np.union1d(faces.corners, count + np.flatnonzero(patch.points))
    positions = np.concatenate([saved.mesh.positions, saved.from_model(patch.rest)])[used]
    order = faces.polygons.backwards if patch.flipped else slice(None)
    polygons = Polygons(
        positions, used.searchsorted(faces.corners)[order], faces.polygons.face_starts
    )
    meshes.fill(extra, polygons, *polygons.edges)
    sources = faces.template_faces[polygons.corner_faces]
    sharp = layout.sharp[layout.quad_edges[sources, faces.turns]] & (faces.turns >= 0)
    sharp_keys = pair_keys(np.sort(used.searchsorted(faces.polygons.sides[sharp])))
    is_sharp = np.isin(pair_keys(np.sort(polygons.edges[0])), sharp_keys)
    meshes.write(extra, "sharp_edge", "BOOLEAN", "EDGE", is_sharp)
    meshes.write(extra, "material_index", "INT", "FACE", face_slots[faces.template_faces])
    meshes.write_tags(extra, Tags.of(patch.arrangement, layout, patch.rest), (used - count).clip(0))
    for name, points in ((meshes.uv_name(mesh), uvs), (meshes.BAKE, layout.bake_uvs)):
        if points is not None and name in mesh.uv_layers:
            meshes.write(extra, name, "FLOAT2", "CORNER", corner_uvs(patch, saved, points)[order])
    return used


def apply_patch(target: Any, saved: SavedShape, patch: Patch) -> int:
    """Returns the number of vertices added."""
    mesh, layout = target.data, patch.layout
    repack = (
        layout.in_metres and meshes.BAKE in mesh.uv_layers and layout.parts != saved.layout.parts
    )
    with baked.following(mesh) if repack else nullcontext():
        return _apply_patch(target, saved, patch, repack=repack)


def _apply_patch(target: Any, saved: SavedShape, patch: Patch, *, repack: bool) -> int:
    mesh, layout, before = target.data, patch.layout, len(saved.points)
    if patch.move and patch.move.offsets.any():
        apply_move(mesh, patch.move)
    else:
        meshes.write_tags(mesh, saved.tags)
    if repack:
        uvs = repacked(patch, saved, meshes.read_uvs(mesh, meshes.BAKE))
        meshes.write(mesh, meshes.BAKE, "FLOAT2", "CORNER", uvs)
    name = meshes.uv_name(mesh)
    points = template_uvs(patch, saved.mesh, meshes.read_uvs(mesh, name)) if name else None
    with meshes.scratch() as extra:
        used = fill_added(extra, mesh, saved, patch, material_slots(mesh, saved, layout), points)
        meshes.append(mesh, extra, dict(enumerate(used[used < before].tolist())), patch.removed)
    mesh[MARK] = record_of(model_name(mesh, saved.model.reference), patch.arrangement)

    count, new = len(mesh.vertices), used[used >= before] - before
    is_ours = meshes.read(mesh, "shapewright_arrangement", "INT", count) != 0
    key = arrangement_key(patch.arrangement)
    meshes.write(mesh, "shapewright_arrangement", "INT", "POINT", is_ours * key)
    regroup(target, [part.label for part in saved.layout.parts], layout, new)
    return len(new)


def regroup(target: Any, before: Collection[str], layout: Layout, new: Ints) -> None:
    """Give the layout's `new` vertices, which are the mesh's last, their parts' vertex groups. Of
    the groups that it had `before`, those go that no part has now."""
    groups, labels = target.vertex_groups, [part.label for part in layout.parts]
    active, first = groups.active_index, len(target.data.vertices) - len(new)
    for label in before:
        if label not in labels and label in groups:
            groups.remove(groups[label])
    part_of = layout.vertex_parts[new]
    for index in np.unique(part_of):
        group = groups.get(labels[index]) or groups.new(name=labels[index])
        group.add((first + np.flatnonzero(part_of == index)).tolist(), 1, "REPLACE")
    groups.active_index = min(max(active, 0), len(groups) - 1)


def apply(target: Any, saved: SavedShape, plan: Move | Patch) -> None:
    if isinstance(plan, Move):
        apply_move(target.data, plan)
    else:
        apply_patch(target, saved, plan)


def apply_move(mesh: Any, move: Move) -> None:
    positions = meshes.read(mesh, "position", "FLOAT_VECTOR", len(mesh.vertices))
    meshes.write(mesh, "position", "FLOAT_VECTOR", "POINT", positions + move.offsets)
    meshes.write_tags(mesh, move.tags)
    if move.saved.layout.in_metres and (name := meshes.uv_name(mesh)):
        meshes.write(mesh, name, "FLOAT2", "CORNER", moved_uvs(move, meshes.read_uvs(mesh, name)))
    for key in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
        key.data.foreach_get("co", positions.ravel())
        key.data.foreach_set("co", (positions + move.offsets).astype(np.float32).ravel())
    mesh.update()
