"""What a shape weighs, and how that is spread."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from ..errors import ShapewrightError
from ..geometry.faces import halves
from ..model.finishes import Finish
from ..model.mechanics import Mechanics
from ..model.template import DETAILS
from .layout import Layout
from .members import shared_vertices
from .overlaps import Solids, members_of
from .shape import Shape

BURIED = 0.01  # the share that counts of a member that lies wholly in others


@dataclass(frozen=True)
class Inertia:
    mass: float
    centre: Floats
    tensor: Floats  # [3, 3] about the centre


def _unshared(shape: Shape, densities: Floats) -> Floats:
    """For each vertex, the share of its member that lies in no denser one. It is measured at the
    medium level, which is several times quicker than the highest."""
    layout = shape.layout
    coarse = Layout(layout.parts, DETAILS[max(DETAILS.index(layout.detail), 1)])
    shared = np.concatenate([*map(shared_vertices, layout.parts, layout.meshes, coarse.meshes)])
    points = shape.positions.take(shared + coarse.per_vertex(layout.vertex_starts[:-1]), axis=0)
    shares = np.maximum(Solids(coarse, points).unshared(densities), BURIED)
    return shares.take(members_of(layout)[0])


class Masses:
    """Each part has its material's density, within what the model says of its build. Where members
    overlap, the denser one counts."""

    def __init__(self, shape: Shape, finish: Finish, mechanics: Mechanics) -> None:
        layout, triangles = shape.layout, np.ascontiguousarray(halves(shape.quads).T, np.intp)
        self._corners = np.ascontiguousarray(shape.positions.T, float).take(triangles, axis=1)
        a, b, c = self._corners.swapaxes(0, 1)
        (x, y, z), (u, v, w) = b - a, c - a
        normals = np.array([y * w - z * v, z * u - x * w, x * v - y * u])
        # Each triangle stands for the tetrahedron between it and the origin.
        volumes, areas = (a * normals).sum(0) / 6, np.sqrt((normals * normals).sum(0)) / 2
        densities = np.array([finish[part.role].density for part in layout.parts], float)
        for index, part in enumerate(layout.parts):
            own = slice(*2 * layout.face_starts[index : index + 2])
            volume, area = volumes[own].sum(), areas[own].sum()
            if (build := mechanics.build(part)) and volume > 0:
                least, most = build.least * area / volume, build.most * area / volume
                densities[index] = min(max(densities[index], least), most)
        at_vertices = densities.take(layout.vertex_parts) * _unshared(shape, densities)
        self._masses = volumes * at_vertices.take(triangles[0])

    def inertia(self, faces: Flags | None = None) -> Inertia:
        """Of the members with those faces, or of all."""
        corners, masses = self._corners, self._masses
        if faces is not None and not faces.all():
            own = np.flatnonzero(faces.repeat(2))
            corners, masses = corners.take(own, axis=2), masses.take(own)
        if not (mass := float(masses.sum())) > 0:
            raise ShapewrightError("That model's shapes enclose no volume, so they have no mass.")
        sums = corners.sum(1)
        centre = sums @ masses / (4 * mass)
        moments = sum(each * masses @ each.T for each in (*corners.swapaxes(0, 1), sums)) / 20
        moments -= mass * np.outer(centre, centre)
        return Inertia(mass, centre, moments.trace() * np.eye(3) - moments)
