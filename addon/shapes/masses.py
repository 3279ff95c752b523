"""What a shape weighs, and how that is spread."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Flags, Floats, box_of, length
from ..errors import ShapewrightError
from ..geometry.faces import area_normals, halves
from ..model.finishes import Finish
from ..model.mechanics import Mechanics
from ..model.template import DETAILS
from ..runtime.library import manifold
from .members import member_numbers, member_triangles, shared_vertices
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
    library, layout = manifold(), shape.layout
    level, shares = max(DETAILS.index(layout.detail), 1), np.ones(len(shape.positions))
    solids: list[Any] = []
    boxes = np.empty((0, 2, 3))
    for index in np.argsort(-densities, kind="stable").tolist():
        part, own, span = layout.parts[index], layout.meshes[index], layout.vertex_range(index)
        vertices = shared_vertices(part, own, part.meshes[level])
        points, numbers = shape.positions[span][vertices], member_numbers(part, own)
        for triangles in member_triangles(part.meshes[level]):
            mesh = library.Mesh(points.astype(np.float32), triangles.astype(np.uint32))
            if (volume := (solid := library.Manifold(mesh)).volume()) <= 0:
                continue
            box = box_of(points[triangles.ravel()])
            meets = ((boxes[:, 0] < box[1]) & (boxes[:, 1] > box[0])).all(1)
            shared = sum((solid ^ solids[other]).volume() for other in np.flatnonzero(meets))
            is_own = numbers == numbers[vertices[triangles[0, 0]]]
            shares[span][is_own] = max(1 - shared / volume, BURIED)
            solids.append(solid)
            boxes = np.concatenate([boxes, box[None]])
    return shares


class Masses:
    """Each part has its material's density, within what the model says of its build. Where members
    overlap, the denser one counts."""

    def __init__(self, shape: Shape, finish: Finish, mechanics: Mechanics) -> None:
        layout, triangles = shape.layout, halves(shape.quads)
        self._corners = shape.positions[triangles].astype(float)
        # Each triangle stands for the tetrahedron between it and the origin.
        a, b, c = self._corners.swapaxes(0, 1)
        volumes = np.einsum("ti,ti->t", a, np.cross(b, c)) / 6
        areas, parts = length(area_normals(shape.positions, triangles)), shape.face_parts.repeat(2)
        densities = np.array([finish[part.role].density for part in layout.parts], float)
        for index, part in enumerate(layout.parts):
            volume, area = volumes[parts == index].sum(), areas[parts == index].sum()
            if (build := mechanics.build(part)) and volume > 0:
                least, most = build.least * area / volume, build.most * area / volume
                densities[index] = min(max(densities[index], least), most)
        self._masses = volumes * densities[parts] * _unshared(shape, densities)[triangles[:, 0]]

    def inertia(self, faces: Flags | None = None) -> Inertia:
        """Of the members with those faces, or of all."""
        own = slice(None) if faces is None else faces.repeat(2)
        corners, masses = self._corners[own], self._masses[own]
        if not (mass := float(masses.sum())) > 0:
            raise ShapewrightError("That model's shapes enclose no volume, so they have no mass.")
        sums = corners.sum(1)
        centre, rows = masses @ sums / (4 * mass), np.concatenate([corners, sums[:, None]], axis=1)
        moments = (rows * masses[:, None, None]).reshape(-1, 3).T @ rows.reshape(-1, 3) / 20
        moments -= mass * np.outer(centre, centre)
        return Inertia(mass, centre, moments.trace() * np.eye(3) - moments)
