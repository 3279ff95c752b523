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
    pieces: Sequence[tuple[str, Floats, Ints]]  # each one's name, corners and triangles
    radius: float  # of the ball that a wheel collides as, since its facets would not roll; or 0


def _visuals(
    shape: Shape, finish: Finish, normals: Floats, among: Flags, origin: Floats
) -> Iterator[Visual]:
    layout = shape.layout
    for number, (role, material) in enumerate(finish.items()):
        if (faces := among & (layout.per_face([p.role == role for p in layout.parts]) > 0)).any():
            used, first, quads = np.unique(layout.normal_quads[faces], True, True)
            points = shape.positions[layout.quads[faces].ravel()[first]] - origin
            yield Visual(number, material, points, triangulate(quads.reshape(-1, 4)), normals[used])


def bodies_of(model: Model, shape: Shape, rig: Rig) -> list[Body]:
    finish, owners = model.description.finish(shape.finish), rig.of_vertices(shape.layout)
    masses, normals, bodies = Masses(shape, finish, model.mechanics), shape.normals(), []
    every = convex_pieces(model, shape)
    for number, link in enumerate(rig.links):
        faces = owners[shape.quads[:, 0]] == number
        inertia = masses.inertia(faces)
        radius = float(link.pivot[2]) if link.joint and link.joint.kind == "roll" else 0.0
        pieces = [
            (f"{piece.label}_{index}", piece.corners - link.pivot, piece.triangles)
            for index, piece in enumerate(every)
            if owners[piece.vertex] == number and not radius
        ]
        visuals = list(_visuals(shape, finish, normals, faces, link.pivot))
        inertia = replace(inertia, centre=inertia.centre - link.pivot)
        bodies.append(Body(link, inertia, visuals, pieces, radius))
    return bodies
