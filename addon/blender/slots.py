"""A mesh's material slots: one for each role, then one for each wooden role's end grain.

Where every type of part brings its own materials there are hundreds of roles, and a mesh has slots
only for those that it uses.
"""

from __future__ import annotations

from collections.abc import Container, Sequence, Sized
from functools import lru_cache

import numpy as np

from ..arrays import Ints
from ..model.description import Description
from ..model.finishes import Finish, Material
from ..shapes.layout import Layout

FEW = 16


@lru_cache(maxsize=8)
def _every(description: Description) -> list[tuple[str, bool]]:
    finishes = list(description.finishes.values())
    wooden = [role for role in finishes[0] if any(each[role].end_grain for each in finishes)]
    return [(role, False) for role in finishes[0]] + [(role, True) for role in wooden]


def are_fixed(description: Description) -> bool:
    """Whether every mesh has them all."""
    return len(next(iter(description.finishes.values()))) <= max(len(description.labels), FEW)


def listed(description: Description, used: Container[str] | None = None) -> list[tuple[str, bool]]:
    """Each slot's role, and whether it is for the ends, in a mesh that has `used` those roles."""
    if used is None or are_fixed(description):
        return _every(description)
    return [slot for slot in _every(description) if slot[0] in used]


def listed_for(description: Description, layout: Layout) -> list[tuple[str, bool]]:
    return listed(description, {part.role for part in layout.parts})


def contents(slots: Sequence[tuple[str, bool]], finish: Finish) -> list[Material]:
    return [finish[role].ends if is_end else finish[role] for role, is_end in slots]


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
