"""What a viewer calls each face of a seat, whichever part it belongs to."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ..arrays import Floats, Ints
from ..inference.warp import waist
from ..shapes.layout import Layout

REGIONS = ("legs", "seat", "back", "arms")
LEGS, SEAT, BACK, ARMS = range(1, 5)
# For each part's label: its own region, then those for where it rises above the seat, behind and
# in front.
Rules: TypeAlias = Mapping[str, Sequence[int]]


def face_regions(rules: Rules, layout: Layout, positions: Floats) -> Ints:
    by_part = np.array([rules[part.label] for part in layout.parts])
    own, behind, before = by_part[layout.per_face(np.arange(len(by_part)))].T
    _, y, z = positions[layout.quads].mean(1).T
    level = waist(positions, layout.quads[own == SEAT])
    risen = z > level + np.where(own == SEAT, 0.07, 0.02)
    return np.where(risen, np.where(y > 0.08, behind, before), own)
