"""What a mesh file holds, whatever its format."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Floats, Ints
from ..errors import DamageError
from ..geometry.axes import y_up
from ..geometry.polygons import Polygons

MAPS = ("colour", "normal", "emission", "roughness", "metalness")


@dataclass(frozen=True)
class Look:
    """A material, as far as both OBJ and glTF can hold it. Colours are linear."""

    name: str
    colour: Sequence[float] = (1, 1, 1, 1)
    roughness: float = 0.5
    metalness: float = 0.0
    emission: Sequence[float] = (0, 0, 0)
    maps: Mapping[str, bytes] = field(default_factory=dict)  # PNG or JPEG files, for any of MAPS
    uv_matrix: Floats = field(default_factory=lambda: np.eye(3, 2))  # from [u, v, 1] to the maps'
    # For some kinds of map, how often it repeats across the colour map.
    repeats: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    has_holes: bool = False  # where the colour map is transparent
    specular: float | None = None  # as a `Material` has it
    keywords: Mapping[str, str] = field(default_factory=dict)  # MTL's, where not the usual ones

    def repeat(self, kind: str) -> tuple[float, float]:
        return self.repeats.get(kind, (1, 1))


@dataclass(frozen=True)
class Names:
    """A name for each face."""

    names: Sequence[str]
    faces: Ints  # [F] indices into the names


@dataclass(frozen=True)
class Contents:
    """In the file's own axes. A row of NaN stands for what a corner or a vertex does not have."""

    mesh: Polygons
    uvs: Floats | None = None  # [C, 2] with v upwards
    normals: Floats | None = None  # [C, 3]
    colours: Floats | None = None  # [V, 4] sRGB and alpha, from 0 to 1
    materials: Names | None = None  # a face that has none has the name ""
    groupings: Sequence[Names] = ()  # such as its groups and its objects
    # Reads the materials and their images, in the order of their names. It adds the name of each
    # file that it misses to the list that it is given.
    looks: Callable[[list[str]], Sequence[Look | None]] = lambda _missing: ()

    def __post_init__(self) -> None:
        corners = self.mesh.corners
        if corners.size and not 0 <= corners.min() <= corners.max() < len(self.mesh.positions):
            raise DamageError("a face uses a vertex that the file does not have")

    def with_y_up(self) -> Contents:
        """From Z up."""
        normals = None if self.normals is None else y_up(self.normals)
        return replace(self, mesh=self.mesh.moved(y_up(self.mesh.positions)), normals=normals)

    def parts(self, key: Callable[[str], str] = str) -> Names:
        """The first of the groupings that tell most apart, by their names' `key`."""
        one = Names([""], np.zeros(len(self.mesh.face_sizes), int))
        return max(
            self.groupings,
            key=lambda each: len({key(each.names[i]) for i in np.unique(each.faces).tolist()}),
            default=one,
        )
