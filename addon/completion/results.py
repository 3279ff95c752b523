"""What the features for external meshes return. Positions are in the input's own frame."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Ints, sum_by
from ..errors import ShapewrightError
from ..files.atomic import write_all
from ..files.contents import Contents, Names
from ..files.extending import extended
from ..files.meshes import ExternalMesh
from ..files.paths import PathName, path_of, refuse_to_replace
from ..files.saving import shape_files
from ..geometry.axes import Y_UP
from ..geometry.nearest import nearest
from ..geometry.pieces import Piece
from ..geometry.polygons import Polygons
from ..inference.registration.register import Registration
from ..shapes.shape import Shape


def _like_its_neighbours(piece: Piece, kept: Contents) -> Contents:
    """Each new face takes the material and the colour of the face that it is to look like."""
    mesh, materials = piece.mesh, None
    colours: Floats | None = None
    has_faces = len(kept.mesh.corners) and len(mesh.corners)
    if kept.materials and has_faces:
        materials = Names(kept.materials.names, kept.materials.faces[piece.origins])
    if kept.colours is not None and has_faces:
        firsts = kept.colours[kept.mesh.corners[kept.mesh.face_starts[piece.origins]]]
        sums = sum_by(mesh.corners, firsts[mesh.corner_faces], len(mesh.positions))
        colours = sums / np.maximum(np.bincount(mesh.corners, minlength=len(sums)), 1)[:, None]
    elif kept.colours is not None:
        every = len(kept.colours) // 20_000 + 1
        colours = kept.colours[::every][nearest(mesh.positions, kept.mesh.positions[::every])[0]]
    return Contents(mesh, piece.uvs, mesh.corner_normals(), colours, materials)


@dataclass(frozen=True, repr=False, eq=False)
class MeshResult:
    source: ExternalMesh
    registration: Registration

    @cached_property
    def mesh(self) -> Polygons:
        return self.source.contents.mesh

    @property
    def positions(self) -> Floats:
        """[V, 3]"""
        return self.mesh.positions

    @property
    def faces(self) -> list[list[int]]:
        """Each face's vertices."""
        corners, bounds = self.mesh.corners.tolist(), self.mesh.face_starts.tolist()
        return [corners[start:stop] for start, stop in pairwise(bounds)]

    @property
    def triangles(self) -> Ints:
        """[T, 3] the faces, as fans."""
        return self.mesh.corners[self.mesh.fans()]

    @property
    def _is_saved_turned(self) -> bool:
        """A mesh that has Z up, and no format to say so, is given Y up for OBJ and glTF."""
        return bool(not self.source.is_y_up and self.registration.is_z_up)


@dataclass(frozen=True, repr=False, eq=False)
class Completion(MeshResult):
    """The input's vertices and faces, followed by those that were `added`."""

    added: Piece

    @cached_property
    def mesh(self) -> Polygons:
        return Polygons.joined([self.source.contents.mesh, self.added.mesh])

    @property
    def added_faces(self) -> int:
        return len(self.added.origins)

    @property
    def report(self) -> str:
        faces, points = self.added_faces, len(self.added.mesh.positions)
        done = f"Added {faces} faces" if faces else f"Added {points} points"
        return f"{done if points else 'Nothing is missing'} ({self.registration.summary})"

    def save(self, out: PathName) -> str:
        """All that an OBJ or a GLB file can hold of the input, plus one object. Returns a report,
        which names any texture that could not be read."""
        source, kept, lacking = self.source, self.source.contents, list[str]()
        added, out = _like_its_neighbours(self.added, kept), path_of("out", out)
        if self._is_saved_turned:
            kept, added = kept.with_y_up(), added.with_y_up()
        write_all(extended(source.path, source.content, kept, added, out, lacking))
        note = f". Could not read {', '.join(dict.fromkeys(lacking))}" if lacking else ""
        return f"{self.report}; wrote {out}{note}"


@dataclass(frozen=True, repr=False, eq=False)
class PartLabels(MeshResult):
    """The input, with a part for each face, or for each point of a cloud."""

    parts: list[str]
    face_parts: Ints  # indices into `parts`

    @property
    def report(self) -> str:
        return f"Labelled the parts ({self.registration.summary})"


@dataclass(frozen=True, repr=False, eq=False)
class Rebuilt(MeshResult):
    """The model's shape that is nearest to the input."""

    shape: Shape  # in the model's frame, for editing

    def with_shape(self, shape: Shape) -> Rebuilt:
        """An edit of the `shape`, put in the input's frame."""
        if not isinstance(shape, Shape):
            raise ShapewrightError(f"`shape` must be a Shape, not a {type(shape).__name__}.")
        return replace(self, shape=shape)

    @property
    def matrix(self) -> Floats:
        """[4, 4] from the model's frame to the input's, for column vectors."""
        return self.registration.matrix()

    @cached_property
    def mesh(self) -> Polygons:
        shape, matrix = self.shape, self.matrix[:3]
        return shape.layout.polygons(shape.positions @ matrix[:, :3].T + matrix[:, 3])

    @property
    def report(self) -> str:
        return f"Rebuilt ({self.registration.summary})"

    def save(self, out: PathName) -> str:
        """As an OBJ or a GLB file, in the input's place. Returns a report."""
        refuse_to_replace(self.source.path, out := path_of("out", out))
        # A shape has Z up, and the writers turn it.
        positions = self.positions if self._is_saved_turned else self.positions @ Y_UP
        shape = replace(self.shape, positions=positions.astype(np.float32))
        write_all(shape_files(self.registration.model, shape, out))
        return f"{self.report}; wrote {out}"
