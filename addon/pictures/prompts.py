"""Which object the user means."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from .backbone import GRID

SLACK = 0.04  # of a box's sides


@dataclass(frozen=True)
class Prompt:
    """Each is in x and y, from the top left."""

    box: Floats | None = None  # [2, 2] the corners of a box round it
    point: Floats | None = None  # [2] on it

    @property
    def is_empty(self) -> bool:
        return self.box is None and self.point is None

    def allowed(self, shape: tuple[int, ...]) -> Flags:
        """The pixels in its box, or just outside it."""
        if self.box is None:
            return np.ones(shape, bool)
        places, slack = np.indices(shape)[::-1].T + 0.5, SLACK * np.ptp(self.box, axis=0)
        return np.asarray(
            ((self.box[0] - slack < places) & (places < self.box[1] + slack)).all(2).T
        )

    def moved(self, corner: Floats | float, scale: Floats | float) -> Prompt:
        """To where that corner is the origin, and then scaled."""
        return Prompt(
            *(None if v is None else (v - corner) * scale for v in (self.box, self.point))
        )

    def hints(self) -> Floats:
        """[GRID², 2] as the network takes it, from a prompt in shares of the picture's side."""
        cells, hints = np.arange(GRID)[:, None], np.zeros((GRID, GRID, 2), np.float32)
        if self.box is not None:
            low, high = (GRID * self.box[:, None] - cells).clip(0, 1)
            across, down = (high - low).T
            hints[..., 0] = 2 * np.outer(down, across) - 1
        if self.point is not None:
            across, down = np.exp(-((GRID * self.point - cells - 0.5) ** 2) / 4).T
            hints[..., 1] = 3 * np.outer(down, across)
        return hints.reshape(-1, 2)
