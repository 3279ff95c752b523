"""A shape as a simulator takes it: a rigid body for each link, each in its own frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..geometry.faces import triangulate
from ..model.finishes import Finish, Material
from ..model.model import Model
from .masses import Inertia, Masses
from .rigs import Link, Rig
from .shape import Shape
from .solids import convex_pieces


@dataclass(frozen=True)
class Visual:
    """The faces of one material role, since a simulator gives a mesh one colour."""

    number: int  # the role's
    material: Material
    points: Floats
    triangles: Ints
    normals: Floats


@dataclass(frozen=True)
class Body:
    link: Link
    inertia: Inertia
    visuals: Sequence[Visual]
    pieces: Sequence[tuple[str, Floats]]  # each one's name, and the points whose hull it is
    radius: float  # of the ball that a wheel collides as, since its facets would not roll; or 0


def _visuals(
    shape: Shape, finish: Finish, normals: Floats, among: Flags, origin: Floats
) -> Iterator[Visual]:
    layout = shape.layout
    roles = layout.per_face([list(finish).index(part.role) for part in layout.parts])
    for number, material in enumerate(finish.values()):
        if len(faces := np.flatnonzero(among & (roles == number))):
            corners, vertices = layout.normal_quads.take(faces, axis=0), np.full(len(normals), -1)
            vertices[corners] = layout.quads.take(faces, axis=0)
            used = np.flatnonzero(is_used := vertices >= 0)
            points = shape.positions.take(vertices[used], axis=0) - origin
            triangles = triangulate((is_used.cumsum() - 1).take(corners))
            yield Visual(number, material, points, triangles, normals.take(used, axis=0))


def bodies_of(model: Model, shape: Shape, rig: Rig) -> list[Body]:
    finish, owners = model.description.finish(shape.finish), rig.of_vertices(shape.layout)
    masses, normals, bodies = Masses(shape, finish, model.mechanics), shape.normals(), []
    every = convex_pieces(model, shape)
    for number, link in enumerate(rig.links):
        faces = owners[shape.quads[:, 0]] == number
        inertia = masses.inertia(faces)
        radius = float(link.pivot[2]) if link.joint and link.joint.kind == "roll" else 0.0
        pieces = [
            (f"{piece.label}_{index}", piece.points - link.pivot)
            for index, piece in enumerate(every)
            if owners[piece.vertex] == number and not radius
        ]
        visuals = list(_visuals(shape, finish, normals, faces, link.pivot))
        inertia = replace(inertia, centre=inertia.centre - link.pivot)
        bodies.append(Body(link, inertia, visuals, pieces, radius))
    return bodies
