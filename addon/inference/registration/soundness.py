"""What a deformation has done to a sound shape's members and joints."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Flags, Floats, Ints, box_of, length
from ...geometry.faces import area_normals, triangulate
from ...geometry.planes import FLUSH
from ...runtime.library import manifold
from ...shapes.layout import Layout

# Metres. Members this near each other touch, and one this near the floor stands on it.
TOUCHING, STANDING = 0.0008, 0.0015
FLATTENED = 0.1  # of its volume: a member with less is as good as inside out
FOLDED = 0.1  # and so is one with more of its surface turned over
SHOWING = 0.002**3  # m³


@dataclass(frozen=True, eq=False)
class Assembly:
    """A shape's members, as solids. They are numbered in the order of their vertices."""

    layout: Layout
    positions: Floats

    @cached_property
    def member(self) -> Ints:
        """Of each vertex."""
        return np.unique(self.layout.members, return_inverse=True)[1]

    @cached_property
    def triangles(self) -> list[Ints]:
        """Of each member."""
        triangles = triangulate(self.layout.quads)
        owners = self.member[triangles[:, 0]]
        return [triangles[owners == each] for each in range(self.member.max() + 1)]

    @cached_property
    def solids(self) -> list[Any]:
        """That of an open member is empty."""
        library, solids = manifold(), []
        for triangles in self.triangles:
            used, own = np.unique(triangles, return_inverse=True)
            mesh = library.Mesh(self.positions[used].astype("f4"), own.reshape(-1, 3).astype("u4"))
            solids.append(library.Manifold(mesh))
        return solids

    @cached_property
    def volumes(self) -> Floats:
        return np.array([each.volume() for each in self.solids])

    @cached_property
    def boxes(self) -> Floats:
        return np.array([box_of(self.positions[own.ravel()]) for own in self.triangles])

    @cached_property
    def _is_near(self) -> Flags:
        """[members, members]"""
        is_near = np.asarray((self.boxes[:, None, 0] < self.boxes[:, 1] + TOUCHING).all(2))
        return np.asarray(is_near & is_near.T & ~np.eye(len(is_near), dtype=np.bool_))

    def _touch(self, one: int, other: int) -> bool:
        a, b = self.solids[one], self.solids[other]
        return bool(a.min_gap(b, 2 * TOUCHING) <= TOUCHING)

    @cached_property
    def neighbours(self) -> Ints:
        """[N, 2] the members whose boxes meet, the smaller first."""
        pairs = np.argwhere(np.triu(self._is_near))
        return np.take_along_axis(pairs, self.volumes[pairs].argsort(1), axis=1)

    @cached_property
    def groups(self) -> Ints:
        """For each member, a label that those which hold together share."""
        groups = np.arange(len(self.solids))
        for one, other in self.neighbours:
            if groups[one] != groups[other] and self._touch(one, other):
                groups[groups == groups[one]] = groups[other]
        return groups

    @property
    def is_sound(self) -> bool:
        is_standing = abs(self.positions[:, 2].min()) < STANDING
        return bool(is_standing and self.volumes.min() > 0 and not np.ptp(self.groups))

    def is_turned_over(self, sound: Assembly) -> Flags:
        """For each face."""
        ours, theirs = (area_normals(each.positions, self.layout.quads) for each in (self, sound))
        return np.asarray(np.einsum("fi,fi->f", ours, theirs) < 0)

    def inverted(self, sound: Assembly) -> Ints:
        quads = self.layout.quads
        owners, areas = self.member[quads[:, 0]], length(area_normals(self.positions, quads))
        folded = np.bincount(owners, areas * (self.is_turned_over(sound) - FOLDED))
        is_flat = np.sign(sound.volumes) * self.volumes < FLATTENED * np.abs(sound.volumes)
        return np.flatnonzero(is_flat | (folded > 0))

    def off_the_floor(self, sound: Assembly) -> Ints:
        """The feet that are above it, and whatever is below it."""
        ours, theirs = self.boxes[:, 0, 2], sound.boxes[:, 0, 2]
        is_lifted = (theirs < theirs.min() + FLUSH) & (ours > np.maximum(theirs, STANDING))
        return np.flatnonzero(is_lifted | (ours < np.minimum(theirs, -STANDING)))

    def parted(self, sound: Assembly) -> Ints:
        """[K, 2] the joints without which it is in pieces."""
        first, second = self.groups[sound.neighbours.T]
        pairs = sound.neighbours[first != second]
        return pairs[np.array([sound._touch(*pair) for pair in pairs], bool)]

    def sundered(self, member: int, host: int) -> list[Floats]:
        """If a host parts a member in two or more: the corners of each piece that shows."""
        pieces = (self.solids[member] - self.solids[host]).decompose()
        if len(pieces := [piece for piece in pieces if piece.volume() > 0]) < 2:
            return []
        for other in np.flatnonzero(self._is_near[member]):
            if other != host:
                pieces = [each - self.solids[other] for each in pieces if each.volume() > SHOWING]
        shown = (piece.to_mesh() for piece in pieces if piece.volume() > SHOWING)
        return [np.array(mesh.vert_properties) for mesh in shown]
