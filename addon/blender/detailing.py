"""Put another level of detail in the place of a saved shape's own, in the same mesh."""

from dataclasses import fields
from typing import Any

import numpy as np

from ..arrays import Ints
from ..editing.detailing import Redetailing
from ..editing.patch_uvs import redetailed_uvs
from ..editing.saved import SavedShape, Tags
from ..steps import Steps
from . import meshes, patching


def face_slots(mesh: Any, saved: SavedShape, plan: Redetailing) -> Steps[Ints]:
    """For each new face its part's slot, unless the user has given that place another."""
    used = meshes.read(mesh, "material_index", "INT", len(mesh.polygons))
    first = plan.old_corners[:, 0]
    own = np.where(first >= 0, np.append(used[saved.mesh.corner_faces], np.int32(-1))[first], -1)
    own[own == patching.material_slots(mesh, saved, saved.layout)] = -1
    usual = patching.material_slots(mesh, saved, plan.patch.layout)
    if not (own >= 0).any():
        return usual
    chosen = own[(yield from plan.like_faces())]
    return np.where(chosen >= 0, chosen, usual)


def apply(target: Any, saved: SavedShape, plan: Redetailing, slots: Ints) -> None:
    mesh, patch, name = target.data, plan.patch, meshes.uv_name(target.data)
    uvs = redetailed_uvs(plan, saved, meshes.read_uvs(mesh, name)) if name else None
    with meshes.scratch() as extra:
        used = patching.fill_added(extra, mesh, saved, patch, slots, uvs)
        new = used - len(saved.points)
        meshes.append(mesh, extra, {}, patch.removed, plan.like_vertices[new].tolist())
    kept = np.delete(np.arange(len(saved.points)), patch.removed)

    made = Tags.of(patch.arrangement, patch.layout, plan.rest)
    columns = ((getattr(saved.tags, f.name), getattr(made, f.name)) for f in fields(Tags))
    tags = Tags(*(np.concatenate([old[kept], own[new]]) for old, own in columns))
    tags.detail[tags.part != 0] = made.detail[0]
    meshes.write_tags(mesh, tags)
    # A new vertex has its neighbour's weights, and the neighbour may be another part's.
    added = list(range(len(kept), len(tags.part)))
    for part in patch.layout.parts:
        if part.label in target.vertex_groups:
            target.vertex_groups[part.label].remove(added)
    patching.regroup(target, (), patch.layout, new)
