"""Where a cushion's lattice lines run, and how its face is drawn in along them.

Every fold lies on a lattice line, so that it is crisp however few lines there are.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from shapewright.arrays import Floats

from .curves import Scalars, steps

CELLS = 6  # between one fold and the next, or the seam
DIAMOND_CELLS = 4  # a diamond spans two of its folds
ZIGZAG = 0.48  # of the way to the next fold; at 0.5, two would meet under a button


def crowded(cells: int) -> Floats:
    """Lines from -1 to 1 that crowd towards the seams, where a cover turns and creases."""
    t = steps(cells, -1, 1)
    return np.asarray(0.05 * t + 0.95 * np.sin(np.pi / 2 * t))


def _through(folds: Floats, between: int) -> Floats:
    """Lines [..., L] from -1 to 1 that include the folds [..., F], and crowd towards each."""
    ends = np.ones_like(folds[..., :1])
    knots = np.concatenate([-ends, folds, ends], -1)[..., None]
    cells = [CELLS, *[between] * (folds.shape[-1] - 1), CELLS]
    shares = {count: (crowded(count)[:-1] + 1) / 2 for count in set(cells)}
    runs = [
        knots[..., i, :] + shares[count] * (knots[..., i + 1, :] - knots[..., i, :])
        for i, count in enumerate(cells)
    ]
    return np.concatenate([*runs, ends], -1)


def _puff(count: Floats) -> Floats:
    """0 at each whole number, and round between them."""
    return np.asarray(np.abs(np.sin(np.pi * count)).round(9) ** 0.6)


@dataclass(frozen=True)
class Tufting:
    """`columns` and `rows` count the folds, which share the face evenly above v = `low`.

    Channels have only columns or only rows, and `cells` the other way. A diamond's buttons stand
    on every other crossing, and its columns must be odd.
    """

    pattern: Literal["buttons", "diamond", "channel"]
    columns: int
    rows: int
    depth: float
    low: float = -1.0
    cells: int = 14

    @property
    def _pitch(self) -> tuple[float, float]:
        margins = 1.6 if self.pattern == "diamond" else 1
        return 2 / (self.columns + margins), (1 - self.low) / (self.rows + 1)

    def _u(self, column: Scalars) -> Floats:
        return np.asarray((column - (self.columns - 1) / 2) * self._pitch[0])

    def _v(self, row: Scalars) -> Floats:
        return np.asarray(self.low + (row + 1) * self._pitch[1])

    @cached_property
    def grid(self) -> tuple[Floats, Floats]:
        """u and v, each [a, b]."""
        between = DIAMOND_CELLS if self.pattern == "diamond" else CELLS
        v = _through(self._v(np.arange(self.rows)), between) if self.rows else crowded(self.cells)
        if self.pattern == "diamond":
            sway = np.interp(v, self._v(np.arange(self.rows)), (-1) ** np.arange(self.rows))
            fold = np.arange(self.columns - 1)
            u = _through(self._u(fold + 0.5 + ZIGZAG * np.outer(sway, (-1) ** fold)), between).T
        else:
            across = _through(self._u(np.arange(self.columns)), between) if self.columns else None
            u = (crowded(self.cells) if across is None else across)[:, None]
        return u + 0 * v, v + 0 * u

    @property
    def buttons(self) -> tuple[Floats, Floats]:
        """u and v."""
        column, row = np.indices((self.columns, self.rows)).reshape(2, -1)
        kept = (column + row) % 2 >= (self.pattern == "diamond")
        return self._u(column[kept]), self._v(row[kept])

    def hollow(self, u: Floats, v: Floats) -> Floats:
        """How far the face is drawn in. Past the last button, a fold runs on to the seam."""
        x, y = u / self._pitch[0] + (self.columns - 1) / 2, (v - self.low) / self._pitch[1] - 1
        if self.pattern == "channel":
            count, folds = (x, self.columns) if self.columns else (y, self.rows)
            return self.depth * (1 - _puff(count.clip(-0.5, folds - 0.5)))
        inner_x, inner_y = x.clip(0, self.columns - 1), y.clip(0, self.rows - 1)
        if self.pattern == "diamond":
            a, b = (inner_x + inner_y + 1) / 2, (inner_x - inner_y + 1) / 2
            folds_share, beyond = 0.55, np.hypot(x - inner_x, y - inner_y)
            distance = np.hypot(np.hypot(a - a.round(), b - b.round()), 0.6 * beyond)
            puff = 1 - (1 - (_puff(a) * _puff(b)) ** 0.8) * np.exp(-0.6 * beyond)
        else:
            folds_share, distance = 0.3, np.hypot(x - inner_x.round(), y - inner_y.round())
            across, up = x.clip(-0.5, self.columns - 0.5), y.clip(-0.5, self.rows - 0.5)
            puff = 1 - (1 - _puff(across) * _puff(up)) * np.exp(-1.5 * distance)
        dimple = np.exp(-distance / 0.2)
        return np.asarray(self.depth * (folds_share * (1 - puff) + (1 - folds_share) * dimple))
