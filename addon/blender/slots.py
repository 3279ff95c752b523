"""A mesh's material slots: one for each role, then one for each wooden role's end grain."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from functools import lru_cache

import numpy as np

from ..arrays import Ints
from ..model.description import Description
from ..model.finishes import Finish, Material
from ..shapes.layout import Layout


@lru_cache(maxsize=8)
def listed(description: Description) -> list[tuple[str, bool]]:
    """Each slot's role, and whether it is for the ends."""
    finishes = list(description.finishes.values())
    wooden = [role for role in finishes[0] if any(each[role].end_grain for each in finishes)]
    return [(role, False) for role in finishes[0]] + [(role, True) for role in wooden]


def contents(description: Description, finish: Finish) -> list[Material]:
    return [finish[role].ends if is_end else finish[role] for role, is_end in listed(description)]


def for_faces(
    description: Description, layout: Layout, chosen: Sequence[int], materials: Sized | None = None
) -> Ints:
    """From a slot for each part to one for each face. A part that is in its role's own slots has
    its ends in the further one, if that is among the mesh's `materials`."""
    slots = listed(description)
    own = slots[: None if materials is None else len(materials)]
    sides, ends = list(chosen), list(chosen)
    for index, part in enumerate(layout.parts):
        if (part.role, True) in own:
            pair = own.index((part.role, False)), own.index((part.role, True))
            if chosen[index] in pair:
                sides[index], ends[index] = pair
    return np.where(layout.end_grain, layout.per_face(ends), layout.per_face(sides))
