"""The scene's units, free places in it, and its selection."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..arrays import Floats
from .materials import MARK

ELBOW_ROOM = 1.25  # grid spacing, in widths of the widest shape


def units_a_metre(context: Any) -> float:
    units = context.scene.unit_settings
    return 1.0 if units.system == "NONE" else float(1 / units.scale_length)


def _free_places(context: Any, new: list[Any], spacing: float, origin: Floats) -> Iterator[Floats]:
    """Grid places from the origin on, leaving out those where an earlier shape stands."""
    columns, fresh = math.ceil(math.sqrt(len(new))), set(new)
    standing = [o.location for o in context.scene.objects if MARK in o and o not in fresh]
    cells = (np.reshape(standing, (-1, 3)) - origin) / spacing
    taken = {
        tuple(near)
        for shift in ((-0.4, -0.4, 0), (-0.4, 0.4, 0), (0.4, -0.4, 0), (0.4, 0.4, 0))
        for near in np.rint(cells + shift).astype(int).tolist()
    }
    for index in count():
        if (cell := (index % columns, index // columns, 0)) not in taken:
            yield origin + spacing * np.array(cell)


def place_in_grid(context: Any, new: list[Any], width: float, origin: Any) -> None:
    places = _free_places(context, new, ELBOW_ROOM * width, np.array(origin))
    for made, place in zip(new, places, strict=False):
        made.location = place


def place_in_row(context: Any, new: list[Any], width: float) -> None:
    """From the 3D cursor, or to the right of all earlier shapes, so that none hides another."""
    place, fresh = context.scene.cursor.location.copy(), set(new)
    ends = [o.location.x + width for o in context.scene.objects if MARK in o and o not in fresh]
    place.x = max([place.x, *ends])
    for made in new:
        made.location = place
        place.x += width


def placement(root: Any) -> Any:
    """Where it stands, and its turn about the vertical. Any other turn is what stands it up, as
    importers leave it."""
    matrix = root.matrix_world
    side = matrix.col[0].xyz.normalized() * (-1 if matrix.is_negative else 1)
    if abs(side.z) > 0.9:
        side = matrix.col[1].xyz.cross((0, 0, 1))
    return Matrix.Translation(matrix.translation) @ Matrix.Rotation(
        math.atan2(side.y, side.x), 4, "Z"
    )


def families() -> Callable[[Any], list[Any]]:
    """Gives an object and all below it. Blender itself looks through the whole file each time that
    it is asked for an object's children."""
    children = defaultdict(list)
    for item in bpy.data.objects:
        children[item.parent].append(item)

    def family(item: Any) -> list[Any]:
        return [item, *(member for child in children[item] for member in family(child))]

    return family


def selected_families(context: Any) -> dict[Any, list[Any]]:
    """The meshes that show, at and below each selected object that is below no other. One part of
    a sampled shape stands for the whole."""
    family, roots = families(), {}
    for each in context.selected_objects:
        root = each.parent if each.parent and not each.parent.data and MARK in each.parent else each
        roots[root] = [m for m in family(root) if m.type == "MESH" and m.visible_get()]
    below = {member for root in roots for member in family(root)[1:]}
    return {root: members for root, members in roots.items() if members and root not in below}


def select_only(context: Any, new: list[Any]) -> None:
    for selected in context.selected_objects:
        selected.select_set(False)
    if new[-1].visible_get():
        for made in new:
            made.select_set(True)
        context.view_layer.objects.active = new[-1]
