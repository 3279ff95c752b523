"""How well a shape's roles divide a picture's colours, since each role will have only one."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, sum_by
from ..model.swatches import ROLES
from ..shapes.layout import Layout
from .colouring import CLEAR, shown_parts
from .target import SHOWN, SIDE, Target

SHADING = 0.5  # the share of a change in brightness that is put down to the light
GRAIN = 0.003  # the variance of colours that one material has
# A role that cannot be dyed goes with the frame, so that it explains nothing.
_PATCHES = dict.fromkeys(ROLES["fabric"], 1) | dict.fromkeys(ROLES["metal"], 2)


class Patchwork:
    def __init__(self, target: Target, colours: Floats) -> None:
        framed = np.dstack([target.frame.cut(each, SIDE) for each in colours.transpose(2, 0, 1)])
        self.colours = framed - SHADING * framed.mean(2, keepdims=True)
        self.is_clear = (target.framed[0] > CLEAR) & (target.framed[1] > SHOWN)

    def unexplained(self, layout: Layout, points: Floats) -> float:
        """The log of the share of the colours' variance that is left within the roles. The
        vertices are projected into the target's frame."""
        parts = shown_parts(layout, points, (SIDE, SIDE))
        if not len(colours := self.colours[both := self.is_clear & (parts >= 0)]):
            return 0.0
        patches = np.array([_PATCHES.get(part.role, 0) for part in layout.parts])[parts[both]]
        means = sum_by(patches, colours, 0) / np.bincount(patches).clip(1)[:, None]
        left = (colours - means[patches]).var(0).sum()
        return float(np.log((left + GRAIN) / (colours.var(0).sum() + GRAIN)))
