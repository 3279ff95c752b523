"""What a crossing shows of its parts, against what their own shapes showed.

A part is unfinished where its neighbours hid it: there it is cut off, left open or run into them.
So a good crossing hides what was hidden.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from shapewright.arrays import Flags, Floats, box_of, length, starts
from shapewright.geometry.raster import nearest_faces, view_from

from .exemplars import Exemplar
from .types import PartType

SIDE = 144  # pixels, across a shape's diagonal
DEPTH = 0.75  # pixels: a point that is further behind a surface is hidden by it
SOCKET = 0.2  # how much a bare patch of the main part counts, beside the loose end of another

# Twice round, high and low in turn. A crossing is seen from the first round alone.
ANGLES = [(35, 35), (120, 8), (205, 35), (290, 8), (75, 8), (160, 35), (245, 8), (330, 35)]
VIEWS = [view_from(*angles) for angles in ANGLES]


class _Sight:
    """Parts, each at the given positions, as they look from several sides."""

    def __init__(self, parts: Mapping[PartType, Floats], views: int) -> None:
        positions = np.concatenate([*parts.values()])
        box, firsts = box_of(positions), starts([*map(len, parts.values())])
        self.middle, self.scale = box.mean(0), (SIDE - 2) / float(length(np.ptp(box, axis=0)))
        triangles = np.concatenate([p.triangles + i for p, i in zip(parts, firsts, strict=False)])
        owners = np.arange(len(parts)).repeat([len(part.triangles) for part in parts])
        rest = np.concatenate([part.positions for part in parts])
        self.depths, shown = [], []
        for view in VIEWS[:views]:
            points = np.hstack([self._pixels(positions, view), rest]).astype(np.float32)
            faces, values = nearest_faces(points, triangles, (SIDE, SIDE))
            self.depths.append(np.where(faces < 0, -np.inf, values[..., 2]))
            shown.append((owners[faces[faces >= 0]], values[faces >= 0, 3:]))
        # For each pixel that shows anything: the part, and where that point of it is at rest.
        self.owners, self.rest = map(np.concatenate, zip(*shown, strict=True))

    def _pixels(self, points: Floats, view: Floats) -> Floats:
        return (points - self.middle) @ view * self.scale + SIDE / 2

    def hides(self, points: Floats) -> Flags:
        """Whether all four pixels round each point show something nearer, from every side."""
        hidden = np.arange(len(points))
        for view, depths in zip(VIEWS, self.depths, strict=False):
            at = self._pixels(points[hidden], view)
            x, y = (at[:, :2] - 0.5).astype(int).clip(0, SIDE - 2).T
            furthest = np.min([depths[y + i, x + j] for i in (0, 1) for j in (0, 1)], axis=0)
            hidden = hidden[at[:, 2] < furthest - DEPTH]
        return np.isin(np.arange(len(points)), hidden)


class Exposure:
    def __init__(self, types: Iterable[PartType]) -> None:
        shapes: dict[Exemplar, dict[PartType, Floats]] = {}
        for part in types:
            shapes.setdefault(part.exemplar, {})[part] = part.positions
        self._homes = {each: _Sight(parts, len(VIEWS)) for each, parts in shapes.items()}

    def of(self, codes: Mapping[PartType, Floats]) -> float:
        """Of all that shows of those parts with those codes, the share that was hidden."""
        sight = _Sight({part: part.deformed(code) for part, code in codes.items()}, len(VIEWS) // 2)
        homes = enumerate(self._homes[part.exemplar] for part in codes)
        root, *others = (home.hides(sight.rest[sight.owners == i]).sum() for i, home in homes)
        return float((SOCKET * root + sum(others)) / len(sight.rest))
