"""Put other materials on shapes in a scene, and on no others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Flags, Ints, components
from ..editing.saved import part_key
from ..errors import ShapewrightError
from ..model.finishes import Material
from ..model.model import Model
from . import meshes, patching, slots
from .materials import name_of


@dataclass(frozen=True)
class Refinishing:
    materials: dict[int, Material]  # for the slots that change, some of which may be new
    faces: Ints  # each one's slot


def _face_roles(model: Model, mesh: Any, roles: list[str]) -> Ints:
    """Each face's index in `roles`, or -1. Vertices without tags, as subdividing and remodelling
    add them, take their member's."""
    count, polygons = len(mesh.vertices), meshes.read_polygons(mesh)
    known = {part_key(part): roles.index(part.role) for part in model.parts.unchecked.values()}
    keys, which = np.unique(meshes.read(mesh, "shapewright_part", "INT", count), False, True)
    own = np.array([known.get(key, -1) for key in keys.tolist()], int)[which]
    if (own < 0).any():
        members = components(meshes.read(mesh, ".edge_verts", "INT32_2D", len(mesh.edges)), count)
        np.maximum.at(theirs := np.full(count, -1), members, own)
        own = np.where(own < 0, theirs[members], own)
    return np.asarray(own[polygons.corners[polygons.face_starts[:-1]]])


def _slot_for(usual: int, faces: Flags, used: Ints, others: Flags, count: int) -> int:
    """The `usual` one, or else one that those faces have to themselves, or else a new one. Faces
    that have no role, and share a slot with these, change with them."""
    mine = np.unique(used[faces]).tolist()
    taken = {*np.unique(used[others]).tolist(), *(set(np.unique(used).tolist()) - set(mine))}
    return next(slot for slot in (usual, *mine, count) if slot not in taken)


def planned(model: Model, target: Any, finish: str, choices: Mapping[str, str]) -> Refinishing:
    """Roles that the shape lacks change too, ready for a part that is added later."""
    patching.check_current(model, target)
    about, mesh = model.description, target.data
    roles = [role for role, is_end in slots.listed(about) if not is_end]
    of_faces = _face_roles(model, mesh, roles)
    listed = slots.listed(about, {roles[i] for i in np.unique(of_faces[of_faces >= 0])})
    if len(of_faces) and of_faces.max() < 0:
        raise ShapewrightError(f"Shapewright did not make {target.name}. Rebuild it first.")
    count = len(mesh.materials)
    used = meshes.read(mesh, "material_index", "INT", len(of_faces)).clip(0, max(count - 1, 0))
    by_name = {material.name: material for material in about.materials}
    there = [by_name.get(name_of(each).partition(" #")[0]) for each in mesh.materials] or [None]
    ends = [material.end_grain for material in about.materials if material.end_grain]
    further = [slot for slot, (_, is_end) in enumerate(listed) if is_end and there[slot:][:1]]
    is_end = np.isin(used, [i for i, m in enumerate(there) if m in ends or (m and i in further)])

    now = {}
    for number, role in enumerate(roles):
        slot = patching.commonest_slot(mesh, number, (of_faces == number) & ~is_end)
        if material := there[min(slot, len(there) - 1)]:
            now[role] = material
    changes = about.swatches.changes(finish, choices, now)
    materials: dict[int, Material] = {}
    for usual, (role, for_ends) in enumerate(listed):
        if role in changes:
            faces = of_faces == roles.index(role)
            faces &= is_end == for_ends if (role, True) in listed else True
            fresh = max(count, len(listed), *(slot + 1 for slot in materials))
            slot = _slot_for(usual, faces, used, (of_faces >= 0) & ~faces, fresh)
            if faces.any() or slot == usual:
                materials[slot] = changes[role].ends if for_ends else changes[role]
                used[faces] = slot
    return Refinishing(materials, used)


def apply(
    plan: Refinishing, targets: Sequence[Any], made: Mapping[Material, Any], *, is_shared: bool
) -> None:
    """The `targets` have one mesh, and `made` has the Blender materials. If other objects use that
    mesh too it is left to those, and the targets share a copy."""
    mesh = targets[0].data.copy() if is_shared else targets[0].data
    for slot, material in plan.materials.items():
        while len(mesh.materials) <= slot:
            mesh.materials.append(None)
        mesh.materials[slot] = made[material]
    meshes.write(mesh, "material_index", "INT", "FACE", plan.faces)
    mesh.update()
    for target in targets:
        target.data = mesh
        for slot in plan.materials:
            target.material_slots[slot].link = "DATA"
