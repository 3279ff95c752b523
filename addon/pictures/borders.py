"""The bars and mats round a picture."""

import numpy as np

from ..arrays import Floats, length

ALIKE = 0.1  # the most that a colour differs from its bar's, from 0 to 1
FRINGE = 2  # pixels in which a bar blends with the picture
SMALLEST = 16  # pixels, of a picture's sides


def _peeled(colours: Floats, bar: Floats) -> tuple[slice, slice] | None:
    """Without the lines that are mostly of that colour, which may hold a caption. None, unless
    that leaves a rectangle with sharp corners, from which nothing sticks out."""
    is_bar, spans = length(colours - bar) < ALIKE, []
    for shares in (is_bar.mean(1), is_bar.mean(0)):
        if not len(kept := np.flatnonzero(shares < 0.5 * (1 + shares.min()))):
            return None
        low, high = int(kept[0]), int(kept[-1]) + 1
        spans.append(slice(low + FRINGE * (low > 0), max(high - FRINGE * (high < len(shares)), 0)))
    rows, columns = spans
    if min((inner := is_bar[rows, columns]).shape) < SMALLEST or inner.shape == is_bar.shape:
        return None
    beside = [
        lines[number]
        for lines, span in ((is_bar[:, columns], rows), (is_bar[rows].T, columns))
        for number in (span.start - 2 * FRINGE, span.stop + 2 * FRINGE - 1)
        if 0 <= number < len(lines)
    ]
    is_sharp = not inner[np.ix_([0, -1], [0, -1])].any()
    is_straight = all(edge.mean() < 0.2 for edge in (*inner[[0, -1]], *inner.T[[0, -1]]))
    return (rows, columns) if is_sharp and is_straight and all(map(np.all, beside)) else None


def inside_borders(pixels: Floats) -> tuple[slice, slice]:
    """The rows and the columns of a picture [H, W, 4] that are within all its borders."""
    opaque = pixels[..., 3] >= 0.5 * pixels[..., 3].max()
    rows, columns = (range(*np.flatnonzero(opaque.any(axis))[[0, -1]] + [0, 1]) for axis in (1, 0))
    while True:
        inside = slice(rows.start, rows.stop), slice(columns.start, columns.stop)
        colours = pixels[inside][..., :3]
        sides = (*colours[[0, -1]], *colours.swapaxes(0, 1)[[0, -1]])
        bars = (bar for side in sides if length(side - (bar := side.mean(0))).max() < ALIKE)
        if not (less := next(filter(None, (_peeled(colours, bar) for bar in bars)), None)):
            return inside
        rows, columns = rows[less[0]], columns[less[1]]
