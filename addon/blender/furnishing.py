"""Put the pieces of a set, and copies of a chair, into a scene."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from mathutils import Matrix, Vector

from ..arrays import Floats, box_of, length
from ..editing.saved import SavedShape
from ..errors import ShapewrightError
from ..model.model import Model
from ..sets.seating import Placement
from . import meshes, patching, scene, slots
from .draft import Draft
from .materials import MARK

APART = 0.3  # metres between the pieces of a set
NEARBY = 3.0  # metres from a table, within which things may be in a chair's way
_SURFACES = ("MESH", "CURVE", "SURFACE", "FONT", "META")


def _moved(points: Floats, matrix: Any) -> Floats:
    matrix = np.array(matrix)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _bounds(target: Any, matrix: Any) -> Floats:
    return box_of(_moved(np.array(target.bound_box), matrix))


def _ball(target: Any, matrix: Any) -> tuple[Any, float]:
    """The centre and the radius of one that holds it, which is far quicker than its `_bounds`."""
    box = target.bound_box
    low, high = Vector(box[0]), Vector(box[6])
    x, y, z = (high - low) / 2
    across, along, up, _ = matrix.col
    return matrix @ ((low + high) / 2), x * across.length + y * along.length + z * up.length


def frame_of(target: Any, saved: SavedShape) -> Any:
    """From the model's frame to the world."""
    return target.matrix_world @ Matrix(np.column_stack([saved.frame, [0, 0, 0, 1]]).T.tolist())


def share_materials(table: Any, model: Model, chair: Any, saved: SavedShape) -> None:
    """The table takes the chair's own, whatever they are. Its top takes the frame's."""
    theirs, layout = slots.listed(saved.model.description), saved.layout
    used, own = patching.material_slots(chair.data, saved, layout), chair.material_slots
    for slot, (role, is_end) in enumerate(slots.listed(model.description)):
        if (key := ("frame" if role == "top" else role, is_end)) in theirs:
            faces = layout.per_face([part.role == key[0] for part in layout.parts]) > 0
            sides = used[faces & ~layout.end_grain]
            number = (
                int(np.bincount(sides).argmax()) if len(sides) else theirs.index((key[0], False))
            )
            number = theirs.index(key) if number == theirs.index((key[0], False)) else number
            if number < len(own) and own[number].material:
                table.data.materials[slot] = own[number].material


def line_up(context: Any, pieces: Mapping[Any, Any]) -> None:
    """From those matrices, to the right of all earlier shapes."""
    earlier = (o for o in context.scene.objects if o.type == "MESH" and MARK in o.data)
    balls = [(o, *_ball(o, o.matrix_world)) for o in earlier if o not in pieces]
    least = max((centre.x for _, centre, _ in balls), default=0)
    last = (o for o, centre, radius in balls if centre.x + radius >= least)
    ends = [_bounds(o, o.matrix_world)[1, 0] for o in last]
    x, apart = max(ends, default=0), APART * scene.units_a_metre(context)
    for made, matrix in pieces.items():
        low, high = box_of(_moved(meshes.read_polygons(made.data).positions, matrix))[:, 0]
        made.matrix_world = Matrix.Translation((x + apart - low, 0, 0)) @ matrix
        x += apart + high - low


def _triangles(evaluated: Any, matrix: Any) -> Floats:
    try:
        if not (mesh := evaluated.to_mesh()):
            return np.empty((0, 3, 3))
        polygons = meshes.read_polygons(mesh)
        return _moved(polygons.positions, matrix)[polygons.corners[meshes.read_triangles(mesh)]]
    finally:
        evaluated.to_mesh_clear()


def triangles_of(context: Any, members: Iterable[Any]) -> Floats:
    """[T, 3, 3] in the world, in metres."""
    graph = context.evaluated_depsgraph_get()
    each = [_triangles(member.evaluated_get(graph), member.matrix_world) for member in members]
    return np.concatenate(each) / scene.units_a_metre(context)


def obstacles(context: Any, table: Floats, members: Sequence[Any]) -> Floats:
    """The triangles of all else that shows near a table, instances too."""
    units = scene.units_a_metre(context)
    found: list[Floats] = [np.empty((0, 3, 3))]
    low, high = units * (box_of(table.reshape(-1, 3)) + np.array([[-NEARBY], [NEARBY]]))
    middle, reach = Vector((low + high) / 2), float(length(high - low)) / 2
    for each in context.evaluated_depsgraph_get().object_instances:
        own = each.object
        if own.type in _SURFACES and (each.is_instance or own.original not in members):
            centre, radius = _ball(own, each.matrix_world)
            if (centre - middle).length > reach + radius:
                continue
            box = _bounds(own, each.matrix_world)
            if (box[0] < high).all() and (box[1] > low).all():
                found.append(_triangles(own, each.matrix_world))
    return np.concatenate(found) / units


def _kind(member: Any, models: Mapping[Any, Model]) -> int:
    """1 for a sampled chair, -1 for another sampled shape, and 0 for anything else."""
    return (1 if models[member].set_rules else -1) if member in models else 0


def the_chair(families: Mapping[Any, Sequence[Any]], models: Mapping[Any, Model]) -> Any:
    """The root of the one sampled chair; or failing that, of whatever covers least floor."""

    def rank(root: Any) -> tuple[int, float]:
        boxes = np.vstack([_bounds(member, member.matrix_world) for member in families[root]])
        return -_kind(families[root][0], models), float(np.ptp(boxes, axis=0)[:2].prod())

    ranks = {root: rank(root) for root in families}
    if len(ranks) < 2 or sum(kind < 0 for kind, _ in ranks.values()) > 1:
        raise ShapewrightError("Select one chair, and one table or more.")
    return min(ranks, key=ranks.__getitem__)


class Chair:
    """One that is to be copied. Unless it was sampled, its front is its own -Y."""

    def __init__(
        self, context: Any, root: Any, members: Sequence[Any], model: Model | None
    ) -> None:
        self.root, self._units, frame = root, scene.units_a_metre(context), scene.placement(root)
        if model and root.type == "MESH" and (saved := patching.read_saved(model, root)):
            x, y, _ = frame_of(root, saved).to_3x3() @ Vector((0, 1, 0))
            frame = Matrix.Translation(frame.translation) @ Matrix.Rotation(
                math.atan2(-x, y), 4, "Z"
            )
        self._inverse, world = frame.inverted(), triangles_of(context, members)
        self.triangles = _moved(world * self._units, self._inverse) / self._units
        self.place = box_of(world.reshape(-1, 3))[0] if len(world) else np.zeros(3)

    def at(self, placement: Placement) -> Floats:
        return _moved(self.triangles, placement.matrix)

    def copies(self, draft: Draft, placements: Iterable[Placement]) -> list[Any]:
        """They share its meshes. Returns their roots."""
        family, roots = scene.families()(self.root), []
        for placement in placements:
            made = {each: draft.add(each.copy()) for each in family}
            for each in family[1:]:
                made[each].parent = made[each.parent]
                made[each].matrix_parent_inverse = each.matrix_parent_inverse
            matrix = Matrix(placement.matrix.tolist())
            matrix.translation *= self._units
            roots.append(root := made[self.root])
            root.parent, root.matrix_world = None, matrix @ self._inverse @ self.root.matrix_world
        return roots
