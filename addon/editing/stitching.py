"""New faces for a saved shape, joined to whatever boundary its mesh has.

Deleting vertices leaves a boundary along the template's own edges. Bisect does not, nor does any
cut once the mesh has been bevelled, decimated or subdivided. There, the template's faces past the
boundary are added, and those that cross it end on it instead.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias, TypeVar

import numpy as np

from ..arrays import Flags, Floats, Ints, components, length, pair_keys, starts, unit
from ..errors import ShapewrightError
from ..geometry.boundaries import points_along
from ..geometry.clouds import scatter, surface_points
from ..geometry.faces import real_corners, sides
from ..geometry.nearest import nearest
from ..geometry.polygons import Polygons
from ..shapes.layout import Layout
from .binding import Binding
from .saved import SavedShape

T = TypeVar("T")
_Face: TypeAlias = tuple[int, list[tuple[int, int]]]  # its source; each corner's vertex and turn
CORRECTIONS = 20
# Metres. Vertices this near a jagged boundary may be left out, so that the faces do not tangle.
CLEARANCES = (0, 0.003, 0.008, 0.02)
SPACING = 0.004  # metres between the points that stand for the mesh's surface
FACING = 0.05  # metres that it costs a point to match surface that faces another way


@dataclass(frozen=True)
class NewFaces:
    """Their vertices are the mesh's N own, and then N + v for the template's vertex v. They wind
    as the template's do."""

    corners: Ints  # [C] each corner's vertex
    sizes: Ints  # [F]
    template_faces: Ints  # [F] the template's face that each is, or lies on
    turns: Ints  # [C] which of that face's edges leaves each, or -1

    @staticmethod
    def of(layout: Layout, numbers: Ints, faces: Flags) -> NewFaces:
        """`numbers` gives the vertex for each of the template's."""
        real = real_corners(layout.quads[faces])
        corners = numbers[layout.quads[faces][real]]
        return NewFaces(corners, real.sum(1), np.flatnonzero(faces), np.nonzero(real)[1])

    @staticmethod
    def joined(some: list[NewFaces]) -> NewFaces:
        columns = ([getattr(faces, field.name) for faces in some] for field in fields(NewFaces))
        return NewFaces(*(np.concatenate(column).astype(int) for column in columns))

    @cached_property
    def polygons(self) -> Polygons:
        return Polygons(np.empty((0, 3)), self.corners, starts(self.sizes))


@dataclass(frozen=True)
class _Crossing:
    """A face of the template with some lost corners, which run on from one that is covered."""

    face: int
    entry: tuple[int, int]  # that covered vertex, and the first lost one
    turn: int  # the covered one's corner
    turns: list[int]  # the lost ones'


def numbered(saved: SavedShape, vertex: Ints) -> Ints:
    return np.where(vertex >= 0, vertex, len(saved.points) + np.arange(len(vertex)))


def _unclosed(binding: Binding, faces: NewFaces) -> Ints:
    """The closed members of the template that those faces do not close in the mesh."""
    saved, layout = binding.saved, binding.saved.layout
    edges = np.concatenate([saved.welded.sides, faces.polygons.sides])
    _, inverse, uses = np.unique(pair_keys(np.sort(edges)), False, True, True)
    is_new = np.arange(len(edges)) >= len(saved.welded.sides)
    wrong = edges[(uses[inverse] == 1) | is_new & (uses[inverse] > 2), 0]
    if not len(wrong):
        return wrong
    members = np.append(np.where(binding.duplicates, -1, binding.members), layout.members)[wrong]
    # A part from a user's own mesh may be open, or have more than two faces on an edge.
    template, numbers = layout.polygons(binding.surface).edges
    sheets = layout.members[template[np.bincount(numbers) != 2]]
    return np.setdiff1d(members, np.append(sheets, -1))


def _loops(mesh: Polygons) -> list[list[int]]:
    """The closed loops of open edges, each running as a face that fills it would. An open edge that
    is in none was modelled so, as a flap is."""
    faces_on = dict(zip(map(tuple, mesh.sides.tolist()), mesh.following.tolist(), strict=True))
    leaving = defaultdict(list)
    for start, end in (edges := mesh.open_edges.tolist()):
        leaving[start].append(end)

    def after(start: int, vertex: int) -> tuple[int, int]:
        """Where two holes touch, this stays in one, and so leaves the faces that it came along."""
        if len(ends := leaving[vertex]) == 2:
            end = int(mesh.sides[faces_on[start, vertex], 1])
            for _ in range(64):
                if (end, vertex) in faces_on:
                    end = int(mesh.sides[faces_on[end, vertex], 1])
            ends = [other for other in ends if other != end]
        return vertex, ends[0] if ends else -1

    cycles = _cycles({(start, end): after(start, end) for start, end in edges})
    return [[start for start, _ in reversed(cycle)] for cycle in cycles]


def _cycles(following: dict[T, T]) -> Iterator[list[T]]:
    while following:
        path = [next(iter(following))]
        while path[-1] in following:
            path.append(following.pop(path[-1]))
        if path.pop() == path[0]:
            yield path


class _Repair:
    """Of one member, in the place where it was made."""

    def __init__(self, binding: Binding, member: int, mesh: Polygons) -> None:
        saved = self.saved = binding.saved
        self.surface = binding.surface
        self.layout, self.mesh = saved.layout, mesh
        self.vertices = self.layout.members == member
        self.faces = np.flatnonzero(self.vertices[self.layout.quads[:, 0]])
        self.own = (binding.members == member) & ~binding.duplicates
        self.numbers = numbered(saved, saved.vertex)
        label = self.layout.parts[self.layout.vertex_parts[member]].label.replace("_", " ")
        self.refusal = ShapewrightError(
            f"The cut in the {label} is too ragged to join. Delete more around it, or that whole "
            "piece, and try again."
        )

    def _beyond(self, loops: list[list[int]]) -> Floats:
        """How far past the boundary each of the template's vertices is, if that is its nearest
        point of what is left; else -1."""
        saved, mesh = self.saved, self.mesh
        has_faces = np.bincount(mesh.corners, minlength=len(self.own)) > 0
        lost = self.vertices & ((saved.vertex < 0) | ~has_faces[saved.vertex])
        triangles, points = mesh.corners[mesh.fans()], self.surface[lost]
        left, _, _, theirs = scatter(mesh.positions, triangles[self.own[triangles[:, 0]]], SPACING)
        ours = self.layout.polygons(self.surface).vertex_normals()[lost]
        match = nearest(np.hstack([points, FACING * ours]), np.hstack([left, FACING * theirs]))[0]
        edges = mesh.positions[np.concatenate([sides(np.array([loop])) for loop in loops])]
        gaps, beyond = (
            nearest(points, points_along(edges, SPACING / 4)[0])[1],
            np.full(len(lost), -1.0),
        )
        beyond[lost] = np.where(gaps < length(points - left[match]), gaps, -1)
        return beyond

    def _bands(self, lost: Flags) -> list[list[_Crossing]]:
        """The rings of faces that the boundary of the lost vertices passes through."""
        crossings: dict[tuple[int, int], _Crossing] = {}
        for face in self.faces[lost[self.layout.quads[self.faces]].sum(1) % 4 > 0].tolist():
            quad = self.layout.quads[face].tolist() * 2
            for turn in (i for i in range(4) if lost[quad[i + 1]] and not lost[quad[i]]):
                end = next(i for i in range(turn + 2, 8) if not lost[quad[i]])
                turns = [i % 4 for i in range(turn + 1, end) if quad[i] != quad[i + 1]]
                entry = quad[turn], quad[turn + 1]
                crossings[quad[end], quad[end - 1]] = _Crossing(face, entry, turn, turns)
        cycles = _cycles({exit_: crossing.entry for exit_, crossing in crossings.items()})
        return [[crossings[exit_] for exit_ in cycle] for cycle in cycles]

    def _distances(self, band: list[_Crossing], loop: list[int]) -> Floats:
        """From each of the band's edges to each of the loop's vertices."""
        covered, beyond = self.surface[np.array([crossing.entry for crossing in band]).T][
            :, :, None
        ]
        offsets, way = self.mesh.positions[loop] - covered, beyond - covered
        along = ((offsets * way).sum(-1) / ((way * way).sum(-1) + 1e-12)).clip(0, 1)
        return length(offsets - along[..., None] * way)

    def _paired(self, lost: Flags, loops: list[list[int]]) -> dict[int, list[_Crossing]]:
        """A band for some of the loops. One that has no loop goes round vertices that were
        misjudged, and those are put right in `lost`."""
        for _ in range(CORRECTIONS):
            paired: dict[int, list[_Crossing]] = {}
            for band in sorted(self._bands(lost), key=len, reverse=True):
                gaps = [self._distances(band, loop).min(1).mean() for loop in loops]
                if paired.setdefault(int(np.argmin(gaps)), band) is not band:
                    edges = self.layout.edges
                    region = components(edges[lost[edges[:, 0]] == lost[edges[:, 1]]], len(lost))
                    lost ^= min((region == region[end] for end in band[0].entry), key=np.sum)
                    break
            else:
                return paired
        raise self.refusal

    def _zipped(self, band: list[_Crossing], loop: list[int]) -> Iterator[_Face]:
        """Each of the band's edges ends on a near vertex of the loop, and they keep their order."""
        distances = self._distances(band, loop)
        row, column = np.unravel_index(distances.argmin(), distances.shape)
        band, loop = band[row + 1 :] + band[: row + 1], loop[column:] + loop[: column + 1]
        distances = np.roll(distances, (-row - 1, -column), (0, 1))
        costs = np.hstack([distances, distances[:, :1]])
        for before, after in pairwise(costs):
            after += np.minimum.accumulate(before)
        stops = [len(loop) - 1]
        for earlier in costs[-2::-1]:
            stops.append(int(earlier[: stops[-1] + 1].argmin()))
        for crossing, (start, stop) in zip(band, pairwise([0, *stops[::-1]]), strict=True):
            quad = self.numbers[self.layout.quads[crossing.face]]
            corners = [(vertex, -1) for vertex in loop[start:stop]] + [(loop[stop], crossing.turn)]
            yield crossing.face, corners + [(quad[turn], turn) for turn in crossing.turns]

    def _cap(self, loop: list[int]) -> _Face:
        """For a hole with none of the template's vertices in it, unless it cuts right through."""
        points, quads = self.mesh.positions[loop], self.layout.quads[self.faces]
        facing = unit(np.cross(points - points[0], np.roll(points - points[0], -1, axis=0)).sum(0))
        if self.mesh.vertex_normals()[loop].mean(0) @ facing < 0.2:
            raise self.refusal
        samples, faces = surface_points(Polygons.of(self.surface, quads), SPACING)
        source = self.faces[faces[length(samples - points.mean(0)).argmin()]]
        return int(source), [(vertex, -1) for vertex in loop]

    def faces_to_add(self, every_loop: list[list[int]]) -> list[NewFaces]:
        if not (loops := [loop for loop in every_loop if self.own[loop].any()]):
            return []
        if not self.own[np.concatenate(loops)].all():  # it has been fused with another member
            raise self.refusal
        beyond = self._beyond(loops)
        for clearance in CLEARANCES:
            with suppress(ShapewrightError):
                return [self._joined(beyond >= clearance, loops)]
        raise self.refusal

    def _joined(self, lost: Flags, loops: list[list[int]]) -> NewFaces:
        bands = self._paired(lost, loops)
        faces: list[_Face] = []
        for number, loop in enumerate(loops):
            faces += self._zipped(bands[number], loop) if number in bands else [self._cap(loop)]
        faces = [face for face in faces if len(face[1]) > 2]
        corners, turns = np.array([corner for _, own in faces for corner in own]).reshape(-1, 2).T
        sizes, sources = np.array([(len(own), source) for source, own in faces]).reshape(-1, 2).T
        whole = NewFaces.of(self.layout, self.numbers, np.asarray(lost[self.layout.quads].all(1)))
        made = NewFaces.joined([whole, NewFaces(corners, sizes, sources, turns)])
        if not _is_sound(made, self.mesh.sides):
            raise self.refusal
        return made


def _is_sound(faces: NewFaces, old: Ints) -> bool:
    """Whether no face meets itself, and each of their edges has one other face, the right way."""
    edges = faces.polygons.sides
    corners = pair_keys(np.stack([faces.polygons.corner_faces, faces.corners], 1))
    ours, every = pair_keys(edges), pair_keys(np.concatenate([old, edges]))
    return (
        all(len(np.unique(keys)) == len(keys) for keys in (corners, ours))
        and not np.isin(ours, pair_keys(old)).any()
        and bool(np.isin(pair_keys(edges[:, ::-1]), every).all())
    )


def stitched(binding: Binding, holes: Flags, flipped: bool) -> NewFaces:
    """The template's faces in those `holes`, for each member that they close; else what does."""
    saved, layout = binding.saved, binding.saved.layout
    numbers = numbered(saved, saved.vertex)
    faces = NewFaces.of(layout, numbers, holes)
    if not len(unclosed := _unclosed(binding, faces)):
        return faces
    fitting = holes & ~np.isin(layout.members[layout.quads[:, 0]], unclosed)
    mesh = saved.welded.moved(saved.anchors)
    if flipped:
        mesh = replace(mesh, corners=mesh.corners[mesh.backwards])
    loops, repairs = _loops(mesh), (_Repair(binding, each, mesh) for each in unclosed.tolist())
    mended = (faces for repair in repairs for faces in repair.faces_to_add(loops))
    return NewFaces.joined([NewFaces.of(layout, numbers, fitting), *mended])
