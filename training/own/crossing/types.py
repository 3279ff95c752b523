"""A type of part: a real example's mesh, the ways in which it may deform, and where it is held.

Along each axis, a vertex moves by a weighted sum of *fields*. Those of the whole part are products
of its box's coordinates, so they stretch, lean and taper it. Each further island can also shift.
The weights, in metres, are the part's code.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.linalg import matrix_power

from shapewright.arrays import Floats, Ints, box_of, length, sum_by
from shapewright.geometry.faces import triangulate
from shapewright.geometry.planes import MIDDLE

from ..surfaces import TOUCHING, Surfaces, diagonal
from .exemplars import Exemplar, RealPart

POWERS = np.array([[0, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1]])
POWERS = np.concatenate([POWERS, POWERS + np.array([1, 0, 0])])  # of x, y and z in each field
THINNEST = 0.15  # of a box's longest side, as far as its fields go
MOST_ISLANDS, MOST_ANCHORS = 4, 10  # that shift by themselves, but for the largest; in a part
APART = 0.035  # the least distance between anchors, in a shape's diagonals
STANDING = 0.006  # how near the floor a foot is, likewise
ALIKE = 0.012  # of a part's half diagonal: the mean distance from an image that counts as itself
# What a part stays unchanged by, if it is so at rest: mirroring in x or in y, and a quarter turn.
SYMMETRIES = np.diag([-1, 1, 1]), np.diag([1, -1, 1]), np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]])
# A part is lowest along one of these, however it is tilted.
DOWN = np.array([[x, y, -1] for x in (0, -0.25, 0.25) for y in (0, -0.25, 0.25)])


def box_fields(points: Floats, box: Floats) -> tuple[Floats, Floats]:
    """[N, 8] at those points, and the box's half sides."""
    halves = np.ptp(box, axis=0) / 2
    halves = np.maximum(halves, THINNEST * halves.max() + 1e-12)
    return (((points - box.mean(0)) / halves)[:, None] ** POWERS).prod(2), halves


def allowed_fields(is_mirrored: bool) -> Ints:
    """[3, F] for each axis. To keep a mirror plane, x moves oddly in x, and the others evenly."""
    return np.arange(8).reshape(2, 4)[[1, 0, 0]] if is_mirrored else np.tile(np.arange(8), (3, 1))


@dataclass(frozen=True)
class Anchors:
    """Points of a part that lie on the parts which it is built on, its *hosts*."""

    points: Floats  # [A, 3]
    fields: Floats  # [A, 3, F]
    hosts: list[str]
    is_first: list[bool]  # of its island, which hangs by that one


@dataclass(frozen=True, eq=False)
class PartType:
    label: str
    exemplar: Exemplar
    is_mirrored: bool  # the set is
    earlier: Sequence[str]  # the labels that it may be built on

    @property
    def real(self) -> RealPart:
        return self.exemplar.parts[self.label]

    @property
    def positions(self) -> Floats:
        return self.real.mesh.positions

    @cached_property
    def box(self) -> Floats:
        box = box_of(self.positions)
        if self.is_mirrored:
            box[:, 0] = np.abs(box[:, 0]).max() * np.array([-1, 1])
        return box

    @cached_property
    def root_box(self) -> Floats:
        """That of the part on which all of its exemplar is built."""
        return box_of(self.exemplar.parts[[*self.earlier, self.label][0]].mesh.positions)

    @cached_property
    def halves(self) -> Floats:
        return box_fields(self.box, self.box)[1]

    @cached_property
    def triangles(self) -> Ints:
        return triangulate(self.real.mesh.quads)

    @cached_property
    def surface(self) -> Surfaces:
        """By island."""
        owners = self.real.islands[self.triangles[:, 0]]
        return Surfaces(self.positions, self.triangles, owners, diagonal(self.positions) / 40)

    @cached_property
    def symmetries(self) -> Floats:
        """[24, 24] takes weights [8, 3] of its box's fields to the nearest that keep them."""
        surface, middle = self.surface, self.box.mean(0)
        points = surface.points[:: len(surface.points) // 100 + 1] - middle
        corners, projection = 2.0 * POWERS - 1, np.eye(24)
        for symmetry in SYMMETRIES:
            images = points @ symmetry + middle
            gaps = [length(surface.closest(images, i)[0] - images) for i in list(self.twins)[:8]]
            if np.min(gaps, axis=0).mean() < ALIKE * length(self.halves):
                both = (corners, corners @ symmetry)
                before, after = (box_fields(each, box_of(corners))[0] for each in both)
                action = np.kron(np.linalg.solve(before, after).T, symmetry.T)
                projection = projection @ sum(matrix_power(action, n) for n in range(4)) / 4
        return projection

    @cached_property
    def twins(self) -> dict[int, int]:
        """For each island, the largest first: an earlier one that mirrors it, or else itself."""
        mesh, islands = self.real.mesh, self.real.islands
        areas = np.bincount(islands[mesh.quads[:, 0]], mesh.face_areas)
        order = [i for i in np.argsort(-areas, kind="stable").tolist() if i in islands]
        boxes = {island: box_of(self.positions[islands == island]) for island in order}
        found: dict[int, int] = {}
        for island in order:
            image = np.sort(MIDDLE.mirror(boxes[island]), axis=0)
            gaps = {other: np.abs(boxes[other] - image).max() for other in found}
            near = (o for o, gap in gaps.items() if gap < TOUCHING * self.exemplar.size / 2)
            found[island] = next(near, island) if self.is_mirrored else island
        return found

    @cached_property
    def fields(self) -> Floats:
        """[V, 3, F]."""
        islands, own = self.real.islands, allowed_fields(self.is_mirrored)
        columns = [box_fields(self.positions, self.box)[0][:, own]]
        middles = sum_by(islands, self.positions, 0)[:, 0] / np.bincount(islands).clip(1)
        sides = np.sign(middles) * (np.abs(middles) > 10 * TOUCHING * self.exemplar.size)
        for first in list(dict.fromkeys(self.twins.values()))[1 : 1 + MOST_ISLANDS]:
            shifts = np.isin(islands, [i for i, twin in self.twins.items() if twin == first])
            columns.append(np.tile(shifts[:, None, None], (1, 3, 1)).astype(float))
            columns[-1][:, 0, 0] *= sides[islands] if self.is_mirrored else 1
        return np.concatenate(columns, axis=2)

    def deformed(self, code: Floats) -> Floats:
        """Its vertices, for a `code` [3, F]."""
        return self.positions + np.einsum("vaf,af->va", self.fields, code)

    @cached_property
    def lowest(self) -> Ints:
        """The vertices of which one stays its lowest."""
        return np.asarray((self.positions @ DOWN.T).argmax(0))

    @cached_property
    def feet(self) -> Ints:
        """Those of them that stood on the floor."""
        return self.lowest[self.positions[self.lowest, 2] < STANDING * self.exemplar.size]

    def _contacts(self) -> tuple[Floats, Ints, list[str]]:
        """Each one's point, its own island, and the other's label."""
        own = self.exemplar
        chosen = own.sides[:, 0, 0] == own.labels.index(self.label)
        sides = own.sides[chosen]
        return own.points[chosen], sides[:, 0, 1], [own.labels[i] for i in sides[:, 1, 0]]

    @cached_property
    def holders(self) -> set[str]:
        """The later labels without whose own examples some of its islands would be loose."""
        _, islands, others = self._contacts()
        held = {i for i, other in zip(islands, others, strict=True) if other in self.earlier}
        held = held if self.earlier else {next(iter(self.twins))}
        loose = (
            Counter(other for i, other in zip(islands, others, strict=True) if i == island)
            for island in self.twins.keys() - held
        )
        return {touched.most_common(1)[0][0] for touched in loose if touched}

    @cached_property
    def anchors(self) -> Anchors:
        """Each island's first is on the earliest label that it touches. The others are as far from
        each other as they can be."""
        points, islands, others = self._contacts()
        ranks = np.array([[*self.earlier, other].index(other) for other in others], int)
        is_open = (ranks < len(self.earlier)) & np.isin(islands, list(self.twins.values()))
        points, islands, ranks = points[is_open], islands[is_open], ranks[is_open]
        folded = (
            np.column_stack([np.abs(points[:, 0]), points[:, 1:]]) if self.is_mirrored else points
        )
        chosen = []
        for island in np.unique(islands):
            own = np.flatnonzero((islands == island) & (ranks == ranks[islands == island].min()))
            chosen.append(own[folded[own, 0].argmax()])
        firsts = len(chosen)
        while 0 < len(chosen) < MOST_ANCHORS:
            gaps = length(folded[:, None] - folded[chosen]).min(1) / self.exemplar.size
            if (gaps := np.where(gaps > APART, gaps / (1 + ranks), 0)).max() == 0:
                break
            chosen.append(gaps.argmax())
        if not chosen:
            return Anchors(points, self.fields[:0], [], [])
        points, faces = self.surface.closest(points[chosen], islands[chosen])
        hosts = [self.earlier[rank] for rank in ranks[chosen]]
        fields = self.surface.blend(self.fields, points, faces)
        return Anchors(points, fields, hosts, [i < firsts for i in range(len(chosen))])

    @property
    def stands_beside(self) -> str:
        """The first earlier label that stood on the floor with it, if any did."""
        parts, floor = self.exemplar.parts, STANDING * self.exemplar.size
        standing = (
            k for k in self.earlier if k in parts and parts[k].mesh.positions[:, 2].min() < floor
        )
        return next(standing, "") if len(self.feet) else ""

    @property
    def hosts(self) -> list[str]:
        return [k for k in self.earlier if k in (*self.anchors.hosts, self.stands_beside)]


def building_order(exemplars: Sequence[Exemplar]) -> list[str]:
    """First the label that most shapes have and that touches most others. Each further one is that
    which most often touches those before it."""
    counts = Counter(label for each in exemplars for label in each.parts)
    touches = Counter(
        (each.labels[ours], each.labels[theirs])
        for each in exemplars
        for ours, theirs in np.unique(each.sides[:, :, 0], axis=0)
    )
    order = [max(counts, key=lambda a: counts[a] + sum(touches[a, b] for b in counts) / 4)]
    while left := [label for label in counts if label not in order]:
        order.append(max(left, key=lambda a: max(touches[a, b] for b in order)))
    return order
