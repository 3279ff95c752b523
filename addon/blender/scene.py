"""The scene's units, free places in it, and its selection."""

import math
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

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


def select_only(context: Any, new: list[Any]) -> None:
    for selected in context.selected_objects:
        selected.select_set(False)
    context.view_layer.update()
    if new[-1].visible_get():
        for made in new:
            made.select_set(True)
        context.view_layer.objects.active = new[-1]
