"""What a game file is made from. All is in metres, with Z up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from PIL import Image

from ..arrays import Flags, Floats, Ints, length, starts
from ..geometry.faces import area_normals
from ..shapes.rigs import Rig

_PER_VERTEX = ("positions", "normals", "charts", "islands", "links")


@dataclass(frozen=True)
class GameMesh:
    """Triangles whose vertices each have one normal and one place on one UV island."""

    positions: Floats  # [N, 3]
    normals: Floats  # [N, 3]
    charts: Floats  # [N, 2] within the island, in any unit
    islands: Ints  # [N]
    links: Ints  # [N]
    triangles: Ints  # [T, 3]

    @staticmethod
    def joined(meshes: Sequence[GameMesh]) -> GameMesh:
        columns = {key: np.concatenate([getattr(m, key) for m in meshes]) for key in _PER_VERTEX}
        offsets = starts([len(mesh.positions) for mesh in meshes])
        each = (m.triangles.astype(int) + first for m, first in zip(meshes, offsets, strict=False))
        return GameMesh(**columns, triangles=np.concatenate(list(each)))

    def only(self, kept: Flags) -> GameMesh:
        """Those triangles, and just their vertices."""
        used = np.bincount(self.triangles[kept].ravel(), minlength=len(self.positions)) > 0
        columns = {key: getattr(self, key)[used] for key in _PER_VERTEX}
        return GameMesh(**columns, triangles=(used.cumsum() - 1)[self.triangles[kept]])

    @cached_property
    def areas(self) -> Floats:
        return length(area_normals(self.positions, self.triangles))


@dataclass(frozen=True)
class Section:
    """Some of a prop, such as a part, that takes its level of detail as a whole."""

    levels: Sequence[GameMesh]  # the finest first; the others have only islands that it has
    uvs: Floats  # [T, 3, 2] by which the finest one's materials are read
    paints: Ints  # [T]

    def after(self, islands: int) -> Section:
        """With its islands numbered after that many others."""
        return replace(self, levels=[replace(m, islands=m.islands + islands) for m in self.levels])


@dataclass(frozen=True)
class Layer:
    image: Image.Image
    matrix: Floats  # [3, 2] from [u, v, 1] to the image's unit square, which repeats


@dataclass(frozen=True)
class Paint:
    """A material. A layer multiplies the colour, and takes the place of any other number."""

    colour: Sequence[float] = (0.8, 0.8, 0.8)  # linear
    roughness: float = 0.5
    metalness: float = 0.0
    # Any of "colour" and "normal", and in grey "roughness", "metalness" and "alpha".
    layers: Mapping[str, Layer] = field(default_factory=dict)


@dataclass(frozen=True)
class Prop:
    name: str
    sections: Sequence[Section]
    paints: Sequence[Paint]
    rig: Rig = field(default_factory=Rig)


def numbered(sections: Sequence[Section]) -> list[Section]:
    """Those that have faces, with no island's number in two of them."""
    kept = [section for section in sections if len(section.paints)]
    firsts = starts([int(section.levels[0].islands.max()) + 1 for section in kept]).tolist()
    return [section.after(first) for section, first in zip(kept, firsts, strict=False)]


def gradients(corners: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Over triangles with those `corners` [T, 3, 2] in a plane: how `values` [T, 3, K] change along
    its axes [T, 2, K], times twice each triangle's area there; and that double area [T]."""
    (a, b), (c, d) = ((corners[:, i] - corners[:, 0]).T[..., None] for i in (1, 2))
    first, second = values[:, 1] - values[:, 0], values[:, 2] - values[:, 0]
    area = a * d - b * c
    both = np.stack([first * d - second * b, second * a - first * c], axis=1)
    return both * np.sign(area)[:, None], np.abs(area[:, 0])
