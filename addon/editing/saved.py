"""A sampled shape as it lives on in a user's scene, where its vertices are the truth.

Each vertex carries tags that say what it is. All else is worked out from those and from where the
vertices now lie, so any edit, undo, duplicate or reload leaves nothing stale.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, components, length, pair_keys, starts, unique_rows
from ..errors import ShapewrightError
from ..geometry.nearest import nearest
from ..geometry.polygons import Polygons
from ..model.bases import EVERY_INDEX
from ..model.description import Arrangement
from ..model.model import Model
from ..model.template import DETAILS, Part
from ..runtime.keeping import kept
from ..shapes.layout import Layout, layout_of
from .frames import applied_frame

_BLURRED = 1 << 14  # how near its key a tag stays when Blender interpolates it


def key_of(content: bytes) -> int:
    # Odd and above 2^24, so no float holds it: where Blender interpolates tags for a vertex that
    # the user adds, the result matches no key.
    return zlib.crc32(content) & 0x3FFFFFFF | 0x40000001


@kept()
def part_key(part: Part) -> int:
    """The same in every model that has a part of this name and lattice."""
    return key_of(part.name.encode() + part.sources.astype("<i4").tobytes())


def arrangement_key(arrangement: Arrangement) -> int:
    return key_of(arrangement.signature.encode())


@dataclass(frozen=True)
class Tags:
    """One row for each vertex. The user's own vertices have zeros."""

    part: Ints
    template_index: Ints
    detail: Ints
    arrangement: Ints
    rest: Floats  # where the vertex was made, in the model's frame

    @staticmethod
    def of(arrangement: Arrangement, layout: Layout, rest: Floats) -> Tags:
        return Tags(
            layout.per_vertex([part_key(part) for part in layout.parts])
            * (layout.template_indices >= 0),
            layout.template_indices,
            np.full(len(rest), DETAILS.index(layout.detail), np.int32),
            np.full(len(rest), arrangement_key(arrangement), np.int32),
            rest,
        )


def near(tags: Ints, keys: Ints) -> Ints:
    """The index of the key that each tag is, or was before it was interpolated; else -1."""
    order = keys.argsort()
    found = order[((keys[order[1:]] + keys[order[:-1]]) // 2).searchsorted(tags)]
    return np.where(np.abs(keys[found] - tags) < _BLURRED, found, -1)


JOINED = "The mesh holds more than one shape. Separate them (P in Edit Mode) and try again."


_ACROSS = np.array([-1, 1, 1])


@kept()
def _twins(model: Model, part: Part) -> Ints:
    """For each of the part's template indices, the one that mirrors it, or -1."""
    mean = model.bases.form(part, EVERY_INDEX)[..., -1].astype(float)
    twins, gaps = nearest(mean * _ACROSS, mean)
    return np.where(gaps < 1e-3, twins, -1)


class SavedShape:
    """What is left of one sampled shape in a mesh."""

    def __init__(
        self,
        model: Model,
        arrangement: Arrangement,
        mesh: Polygons,
        tags: Tags,
        frame: Floats | None = None,
    ) -> None:
        """`frame` [4, 3] takes the model's frame to the mesh's. By default it is inferred."""
        self.model, self.arrangement, self.mesh, self.tags = model, arrangement, mesh, tags
        self._keys = np.array([part_key(model.parts[name]) for name in arrangement.parts], np.int64)
        ours = self.tagged_parts >= 0
        self.detail = DETAILS[int(np.median(tags.detail[ours]).clip(0, len(DETAILS) - 1))]
        self.layout = layout_of(model, arrangement.parts, self.detail)
        if not (np.isfinite(mesh.positions).all() and np.isfinite(tags.rest).all()):
            raise ShapewrightError("Some of the mesh's vertices are at infinity or not a number.")
        # The template's vertex that each one is, or -1.
        self.template_vertex = self._template_vertex(self.layout)
        if frame is None:
            frame = applied_frame(tags.rest[ours].astype(float), mesh.positions[ours].astype(float))
        self.frame = frame
        self.points = (mesh.positions - self.frame[3]) @ np.linalg.inv(self.frame[:3])
        self._unmirror()
        self.vertex = self.find(self.layout)
        self.is_plain = np.count_nonzero(self.vertex >= 0) == len(self.points)
        if not self.is_plain and self._is_several():
            raise ShapewrightError(JOINED)

    def _template_vertex(self, layout: Layout) -> Ints:
        keys = layout.per_vertex([part_key(part) for part in layout.parts])
        wanted = pair_keys(np.stack([keys, layout.template_indices], 1))
        have, order = (
            pair_keys(np.stack([self.tags.part, self.tags.template_index], 1)),
            wanted.argsort(),
        )
        found = order[wanted.searchsorted(have, sorter=order).clip(max=len(order) - 1)]
        return np.where(wanted[found] == have, found, -1)

    def find(self, layout: Layout) -> Ints:
        """The mesh's vertex for each of the layout's, or -1. Of duplicates, that which is nearest
        to where it was made counts, and then the oldest."""
        template_vertex = (
            self.template_vertex if layout is self.layout else self._template_vertex(layout)
        )
        tagged = np.flatnonzero(template_vertex >= 0)
        strayed = length(self.points[tagged] - self.tags.rest[tagged]).round(5)
        last_to_first = tagged[np.argsort(strayed, kind="stable")][::-1]
        vertex = np.full(len(layout.template_indices), -1)
        vertex[template_vertex[last_to_first]] = last_to_first
        return vertex

    def _unmirror(self) -> None:
        """Mirror and Symmetrize give one side the other's tags, and this gives it its own. Its
        edges run the opposite way from where they were made, unlike a moved member's."""
        tags, points = self.tags, self.points
        across = (tags.part != 0) | (tags.arrangement != 0)
        across &= points[:, 0] * tags.rest[:, 0] < -1e-8
        if not across.any():
            return
        # A straight rail has no edge of its own on that side, but those to where it was cut.
        beyond = across | (np.abs(points[:, 0]) < 1e-5)
        a, b = self.mesh.sides[beyond[self.mesh.sides].all(1) & across[self.mesh.sides].any(1)].T
        agreement = (points[a, 0] - points[b, 0]) * (tags.rest[a, 0] - tags.rest[b, 0])
        across &= (np.bincount(self.islands[a], agreement, len(points)) < 0)[self.islands]
        indices = tags.template_index.copy()
        for index, part in enumerate(self.layout.parts):
            own = (
                across
                & (self.template_vertex >= 0)
                & (self.layout.vertex_parts[self.template_vertex] == index)
            )
            indices[own] = _twins(self.model, part)[indices[own]]
        self.tags = replace(
            tags,
            template_index=indices,
            rest=np.where(across[:, None], tags.rest * _ACROSS, tags.rest),
        )
        self.template_vertex = self._template_vertex(self.layout)

    def _is_several(self) -> bool:
        """Whether most of the parts are there a second time, apart from the first."""
        tagged = np.flatnonzero(self.template_vertex >= 0)
        again = self.islands[tagged] != self.islands[self.vertex[self.template_vertex[tagged]]]
        again &= (
            length(self.points[tagged] - self.points[self.vertex[self.template_vertex[tagged]]])
            > 0.05
        )
        shares = np.bincount(
            self.layout.vertex_parts[np.unique(self.template_vertex[tagged[again]])]
        )
        whole = shares > 0.75 * np.diff(self.layout.vertex_starts)[: len(shares)]
        return bool(whole.sum() > np.count_nonzero(np.diff(self.layout.vertex_starts)) / 2)

    @property
    def welded(self) -> Polygons:
        """The mesh, in which like vertices that lie in one place are one, as before Edge Split,
        and each face is there once, as before Mirror without Bisect."""
        return self._welding[0]

    @property
    def welded_corners(self) -> Ints:
        """The mesh's corner for each of those."""
        return self._welding[1]

    @cached_property
    def _welding(self) -> tuple[Polygons, Ints]:
        mesh = self.mesh
        if self.is_plain or not len(mesh.corners):
            return mesh, np.arange(len(mesh.corners))
        rows = np.column_stack([np.rint(self.points * 1e5), self.template_vertex])
        first, same = unique_rows(rows)
        first[same[self.vertex[self.vertex >= 0]]] = self.vertex[self.vertex >= 0]
        corners = first[same][mesh.corners]
        codes = np.random.default_rng(0).integers(2**56, size=len(rows))
        faces = np.sort(np.unique(np.add.reduceat(codes[corners], mesh.face_starts[:-1]), True)[1])
        kept = np.flatnonzero(np.isin(mesh.corner_faces, faces))
        return Polygons(mesh.positions, corners[kept], starts(mesh.face_sizes[faces])), kept

    @cached_property
    def islands(self) -> Ints:
        """For each of the mesh's vertices, the lowest that it is connected to."""
        return components(self.mesh.sides, len(self.points))

    @cached_property
    def tagged_parts(self) -> Ints:
        """For each of the mesh's vertices, the index of the part that its tag names, or -1."""
        return near(self.tags.part, self._keys)

    @cached_property
    def parts(self) -> Ints:
        """For each of the mesh's vertices, its part's index in the layout, or that of a part that
        it is connected to; else -1."""
        own, of_islands = self.tagged_parts, np.full(len(self.points), -1)
        if (own >= 0).all():
            return own
        np.maximum.at(of_islands, self.islands, own)
        return np.where(own >= 0, own, of_islands[self.islands])

    @cached_property
    def anchors(self) -> Floats:
        """Where each of the mesh's vertices was made, if its tags say; else where it is."""
        return np.where(self.tagged_parts[:, None] >= 0, self.tags.rest, self.points)

    def from_model(self, points: Floats) -> Floats:
        return np.asarray(points @ self.frame[:3] + self.frame[3])
