"""Shapes in correspondence: what the models learn from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shapewright.arrays import Floats, Ints
from shapewright.model.description import Arrangement, Style
from shapewright.model.template import Part


def vertices_of(parts: Iterable[Part], keypoints: Mapping[str, Floats]) -> Floats:
    """[..., V, 3] those parts' vertices, end to end."""
    return np.concatenate([part.vertices(keypoints[part.name]) for part in parts], axis=-2)


@dataclass(frozen=True)
class StyleShapes:
    """The shapes of one style. A shape may be known in more parts than its arrangement has."""

    style: Style
    arrangements: Ints  # [N] indices into the style's arrangements
    rows: Mapping[str, Ints]  # for each part, the shapes in which it is known, ascending
    keypoints: Mapping[str, Floats]  # for each part, [len(rows), K, 3]

    def __len__(self) -> int:
        return len(self.arrangements)

    def subset(self, rows: Ints) -> StyleShapes:
        """`rows` ascend."""
        kept = {name: np.isin(own, rows) for name, own in self.rows.items()}
        return StyleShapes(
            self.style,
            self.arrangements[rows],
            {name: rows.searchsorted(own[kept[name]]) for name, own in self.rows.items()},
            {name: points[kept[name]] for name, points in self.keypoints.items()},
        )

    def known(self, row: int) -> dict[str, Floats]:
        """Every part in which that shape is known."""
        indices = {name: np.searchsorted(rows, row) for name, rows in self.rows.items()}
        return {
            name: self.keypoints[name][index]
            for name, index in indices.items()
            if row in self.rows[name][index : index + 1]
        }

    def shape(self, row: int) -> tuple[Arrangement, dict[str, Floats]]:
        arrangement = self.style.arrangements[self.arrangements[row]]
        known = self.known(row)
        return arrangement, {name: known[name] for name in arrangement.parts}


@dataclass(frozen=True)
class ShapeSet:
    parts: Mapping[str, Part]
    styles: Sequence[StyleShapes]
