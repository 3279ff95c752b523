"""Where surfaces are, as a grid of columns with a bit for each layer. It errs towards occupied, so
two things that it finds apart do not touch."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats
from ..steps import Steps

CELL = 0.01  # metres
WORDS = 2
LAYERS = 64 * WORDS
# The bits of all the layers under each.
_UNDER = np.packbits(np.tri(LAYERS + 1, LAYERS, -1, dtype=bool), axis=1).view(np.uint64)
_AT_ONCE = 50_000  # triangles


def _small_boxes(corners: Floats, box: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Round pieces of the triangles that reach into the `box`, each no wider than a cell."""
    waiting = [corners.astype(np.float32)]
    while waiting:
        corners = waiting.pop()
        if len(corners) > _AT_ONCE:
            waiting += np.array_split(corners, 2)
            continue
        a, b, c = corners.swapaxes(0, 1)
        low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        inside = ((high >= box[0]) & (low <= box[1])).all(1)
        is_small = np.maximum(*(high - low).T[:2]) <= 1
        yield low[inside & is_small], high[inside & is_small]
        if len(corners := corners[inside & ~is_small]):
            x, y, _ = (np.roll(corners, -1, axis=1) - corners).transpose(2, 0, 1)
            longest, rows = (x * x + y * y).argmax(1), np.arange(len(corners))
            a, b, c = (corners[rows, (longest + turn) % 3] for turn in range(3))
            middle = (a + b) / 2
            waiting.append(np.vstack([np.stack([end, middle, c], axis=1) for end in (a, b)]))


class Occupancy:
    """Within a box [2, 3]. Its layers fill the box's height."""

    def __init__(self, box: Floats) -> None:
        self.origin, self._scale = box[0], np.array([CELL, CELL, np.ptp(box[:, 2]) / LAYERS])
        self.shape = np.ceil((box[1] - box[0]) / self._scale)[:2].astype(int) + 1
        self.bits = np.zeros((*self.shape, WORDS), np.uint64)

    def add(self, corners: Floats, above: float = 0.0) -> Steps[None]:
        """Triangles [T, 3, 3]. What is no more than `above` the box's floor does not count."""
        last = np.append(self.shape, LAYERS) - 1
        box = np.array([[0, 0, above / self._scale[2] - 1e-3], last + 1])
        for ends in _small_boxes((corners - self.origin) / self._scale, box):
            yield None
            low, high = (np.clip(end, 0, last).astype(np.intp).T for end in ends)
            masks = _UNDER[high[2] + 1] ^ _UNDER[low[2]]
            cells = [x * self.shape[1] + y for x in (low[0], high[0]) for y in (low[1], high[1])]
            for word, cell in np.ndindex(WORDS, len(cells)):
                np.bitwise_or.at(self.bits.ravel(), WORDS * cells[cell] + word, masks[:, word])

    def under(self, height: float) -> NDArray[np.uint64]:
        """The bits of the layers under it."""
        return _UNDER[int(np.clip((height - self.origin[2]) / self._scale[2], 0, LAYERS))]

    def columns(self) -> tuple[Floats, NDArray[np.uint64]]:
        """The middles [N, 2] of those that are occupied, and their bits."""
        cells = np.argwhere(self.bits.any(2))
        return self.origin[:2] + CELL * (cells + 0.5), self.bits[cells[:, 0], cells[:, 1]]

    def widen(self) -> None:
        """By a cell, which is more than a column of another grid reaches from its middle."""
        for bits in (self.bits, self.bits.swapaxes(0, 1)):
            before = bits.copy()
            bits[1:] |= before[:-1]
            bits[:-1] |= before[1:]

    def meets(self, x: Floats, y: Floats, bits: NDArray[np.uint64]) -> Flags:
        """Whether each of those columns [..., N] does."""
        i, j = (
            ((along - float(start)) * (1 / CELL)).astype(np.int32).clip(0, size - 1)
            for along, start, size in zip((x, y), self.origin, self.shape, strict=False)
        )
        shared = self.bits.reshape(-1, WORDS).take(i * self.shape[1] + j, axis=0) & bits
        return (shared[..., 0] | shared[..., 1]) != 0
