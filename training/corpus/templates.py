"""A part's template, from examples of it as its builder makes them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from shapewright.arrays import Floats, Ints, starts
from shapewright.model.template import Part

from .family import Built
from .islands import islands_of
from .lattice import Storage, outside, own_mirrors, surface_points
from .levels import plane_levels, spans
from .meshing import part_meshes
from .refining import Refinement


@dataclass(frozen=True)
class Template:
    part: Part
    members: Sequence[Refinement]
    stored: Ints  # which points on the outside of the finer lattices are the part's keypoints

    def refined(self, surfaces: Floats, curved: bool = True) -> Floats:
        """The keypoints [N, K, 3] for `surface_points` [N, S, 3]; linear unless `curved`."""
        found, first = [], 0
        for fine in self.members:
            coarse = outside(fine.member.points.shape[:3], fine.member.kind)
            lattices = np.zeros((len(surfaces), *coarse.shape, 3))
            lattices[:, coarse] = surfaces[:, first : (first := first + int(coarse.sum()))]
            found.append(fine(lattices, curved)[:, fine.outside])
        return np.concatenate(found, axis=1)[:, self.stored]

    def keypoints(self, built: Built) -> Floats:
        return np.asarray(self.refined(surface_points(built)[None])[0])


def make_part(
    usual: Sequence[Built], varied: Sequence[Built] = (), refine: bool = True
) -> Template:
    """The `usual` examples decide where the lattices need more planes, and which of them each level
    keeps. With the `varied` ones, they decide which planes no level needs."""
    first = usual[0]
    members, surfaces, across, levels = [], [], [], []
    for index, member in enumerate(first.members):
        coarse = np.array([each.members[index].points for each in (*usual, *varied)])
        fine = Refinement.of(member, coarse[: len(usual)]) if refine else Refinement.none(member)
        points = fine(coarse)
        own = [c.clip(int(not refine)) for c in plane_levels(fine, points[: len(usual)], points)]
        kept = np.ix_(*(counts > 0 for counts in own))
        fine = Refinement(member, tuple(p[c > 0] for p, c in zip(fine.planes, own, strict=True)))
        members.append(fine)
        surfaces.append(np.array([each[kept][fine.outside] for each in points[: len(usual)]]))
        across.append(spans(coarse[: len(usual)]))
        levels.append(reduce(np.minimum.outer, own)[kept][fine.outside].clip(max=member.levels))

    storage = Storage.of([each[0] for each in surfaces], own_mirrors(first), first.turns)
    owners, sources = zip(*storage.pieces, strict=True)
    bare = Part(first.name, first.role, storage.copies, np.concatenate(sources), ())
    positions = bare.vertices(np.concatenate(surfaces, axis=1).mean(0)[storage.keypoints])
    counts = np.concatenate([levels[owner] for owner in owners])
    vertices = np.split(np.arange(len(counts)), starts([*map(len, sources)])[1:-1])
    islands = [
        island
        for owner, piece in zip(owners, vertices, strict=True)
        for island in islands_of(members[owner], across[owner], piece, positions, counts)
    ]
    part = replace(bare, meshes=part_meshes(islands, positions, counts))
    return Template(part, members, storage.keypoints)
