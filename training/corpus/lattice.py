"""The points on the outside of members' lattices, and which of them a model has to store."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from shapewright.arrays import Flags, Floats, Ints
from shapewright.inference.registration.pose import turn

from .curves import MIRROR
from .family import Built
from .members import Member

SAME = 1e-7  # metres


@cache
def outside(shape: tuple[int, ...], kind: str) -> Flags:
    flags = np.ones(shape, bool)
    flags[1:-1, 1:-1, slice(None) if kind == "loop" else slice(1, -1)] = False
    return flags


def surface(member: Member) -> Floats:
    return member.points[outside(member.points.shape[:3], member.kind)]


def surface_points(built: Built) -> Floats:
    """The outside of every member that was built, end to end."""
    return np.concatenate([surface(member) for member in built.members])


def own_mirrors(built: Built) -> list[bool]:
    """Which members are their own mirror images."""
    return [not built.turns and bool(_twins(surface(m))[0].all()) for m in built.members]


def _twins(points: Floats) -> tuple[Flags, Ints]:
    gap, twin = KDTree(points).query(points * MIRROR)
    return gap < SAME, twin


def _copies(turns: int) -> Floats:
    if not turns:
        return np.array([np.eye(3), np.diag(MIRROR)])
    return np.array([turn(2 * np.pi * number / turns).T for number in range(turns)])


@dataclass(frozen=True)
class Storage:
    """A member is stored once for all its copies, and only half of one that is its own mirror."""

    copies: Floats  # as in `Part`
    keypoints: Ints  # which of the members' points, end to end, are stored
    pieces: Sequence[
        tuple[int, Ints]
    ]  # for each copy of a member: the member, and its `Part.sources`

    @staticmethod
    def of(surfaces: Sequence[Floats], halved: Sequence[bool], turns: int) -> Storage:
        copies, chosen, pieces, offset, base = _copies(turns), [], [], 0, 0
        for index, (points, is_halved) in enumerate(zip(surfaces, halved, strict=True)):
            stored = own = np.arange(len(points))
            if is_halved:
                twin = np.where(*_twins(points), own)
                stored, keypoint = np.unique(np.minimum(own, twin), return_inverse=True)
                pieces.append((index, 2 * (base + keypoint) + (twin < own)))
            else:
                pieces += [(index, len(copies) * (base + own) + c) for c in range(len(copies))]
            chosen.append(offset + stored)
            offset, base = offset + len(points), base + len(stored)
        return Storage(copies, np.concatenate(chosen), pieces)


def stored_points(built: Built) -> Ints:
    """Which of the `surface_points` decide all the others."""
    surfaces = [surface(member) for member in built.members]
    return Storage.of(surfaces, own_mirrors(built), built.turns).keypoints
