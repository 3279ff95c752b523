"""Tie every vertex of a saved shape's mesh to the model, whatever has been done to that mesh.

Bevelling, decimating and duplicating leave vertices that are not the template's. Each goes with
the member that it lies on: one of the template's connected pieces, such as a leg or a slat.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np

from ..arrays import Flags, Floats, Ints, pair_keys, unit
from ..geometry.clouds import (
    barycentric,
    roughly_nearest,
    scatter,
    surface_points,
)
from ..geometry.faces import area_normals, triangulate
from ..geometry.interpolation import interpolate
from ..geometry.nearest import nearest
from ..inference.keypoints import Keypoints, Seen, explain, settled
from ..inference.solver import Estimate, start
from ..model.description import Arrangement
from ..model.model import Model
from ..shapes.layout import layout_of
from .saved import SavedShape

SPACING = 0.01  # metres between the points that stand for the template's surface
TOUCHING = 0.02  # the user's own geometry goes with the shape if it comes this near
ROUNDS, SLIDING = 8, 0.3  # of iterated closest points, and a residual's weight along the surface
STIFFNESS = 0.05  # metres; how far the motion of the whole shape is smoothed between its members

# Points on a part's template, as triangles and barycentric weights; and on its mesh, if closed.
_Probes: TypeAlias = tuple[Ints, Floats, Floats]


def _commonest(groups: Ints, values: Ints) -> Ints:
    """For each item, the value that is commonest in its group."""
    pairs, counts = np.unique(pair_keys(np.stack([groups, values], 1)), return_counts=True)
    pairs = pairs[np.lexsort((counts, pairs >> 32))]
    return pairs[(pairs >> 32).searchsorted(groups, "right") - 1] & 0xFFFFFFFF


@lru_cache(maxsize=1)
def _as_made(
    model: Model, decoder: str, arrangement: Arrangement, detail: str, vertices: bytes
) -> Estimate:
    """From the template's `vertices`, which are NaN where the mesh lacks them. Every step of a
    slider starts from the same mesh, so the last answer is kept."""
    made = np.frombuffer(vertices).reshape(-1, 3)
    seen = layout_of(model, arrangement.parts, detail).by_part(~np.isnan(made[:, 0]), made)
    if not seen:
        return start(model, decoder, [arrangement])
    return explain(model, decoder, arrangement, seen)[0]


class Binding:
    def __init__(self, saved: SavedShape, decoder: str) -> None:
        self.saved, self.decoder = saved, decoder

    @cached_property
    def estimate(self) -> Estimate:
        """From where the vertices were made, so that hand edits do not count as form."""
        saved, model = self.saved, self.saved.model
        made = np.where(saved.vertex[:, None] >= 0, saved.tags.rest[saved.vertex], np.nan)
        estimate = _as_made(
            model, self.decoder, saved.arrangement, saved.detail, made.astype(float).tobytes()
        )
        probes: dict[int, _Probes] = {}
        for _ in range(ROUNDS * self.is_blurred):
            matches = Keypoints(
                model, saved.arrangement.style, dict(self._matches(estimate, probes))
            )
            estimate = settled(model, self.decoder, estimate, matches, 3)
        return estimate

    @cached_property
    def is_blurred(self) -> bool:
        """Whether so many vertices have been replaced that the rest say too little."""
        saved, kept = self.saved, np.count_nonzero(self.saved.vertex >= 0)
        if saved.is_plain or kept > 0.9 * len(saved.vertex):
            return False
        replaced = np.count_nonzero((saved.tagged_parts >= 0) & (saved.template_vertex < 0))
        return bool(replaced > kept / 2)

    def _probes(self, own: Flags, ours: Floats, triangles: Ints) -> _Probes:
        """For the part that has the mesh's `own` vertices, and a template with `ours`."""
        saved, (_, chosen, weights, _) = self.saved, scatter(ours, triangles, SPACING)
        theirs = saved.welded.corners[saved.welded.fans()]
        is_closed = (
            len(theirs := theirs[own[theirs].all(1)]) and not saved.welded.is_open[own].any()
        )
        left = scatter(saved.anchors, theirs, SPACING)[0] if is_closed else ours[:0]
        return triangles[chosen], weights, left

    def _matches(
        self, estimate: Estimate, probes: dict[int, _Probes]
    ) -> Iterator[tuple[str, Floats]]:
        """Each part's vertices against the closest points of its template, mostly along the normal.
        A closed mesh has lost nothing, so its template must reach no further either.

        Each part's `probes` are kept from round to round."""
        saved, layout, surface = self.saved, self.saved.layout, self.decode(estimate)
        for index, (part, mesh) in enumerate(zip(layout.parts, layout.meshes, strict=True)):
            anchors = saved.anchors[own := saved.tagged_parts == index]
            if not (len(anchors) and len(mesh.quads)):
                continue
            anchors, ours = anchors[:: len(anchors) // 300 + 1], surface[layout.vertex_range(index)]
            if index not in probes:
                probes[index] = self._probes(own, ours, triangulate(mesh.quads))
            triangles, weights, left = probes[index]
            points = barycentric(weights, ours[triangles])
            found = nearest(anchors, points)[0]
            if len(left):
                some = np.arange(0, len(points), len(points) // 300 + 1)
                anchors = np.concatenate([anchors, left[nearest(points[some], left)[0]]])
                found = np.append(found, some)
            normals = unit(area_normals(ours, triangles[found]))
            form = saved.model.bases.form(part, layout.detail)[triangles[found]]
            rows = barycentric(weights[found], form)
            rows[..., -1] -= anchors
            rows = np.concatenate([normals[:, None] @ rows, SLIDING * rows], axis=1)
            yield part.name, rows.reshape(-1, rows.shape[-1])

    def decode(self, estimate: Estimate) -> Floats:
        saved, codes = self.saved, estimate.decoded.codes[0]
        return saved.model.positions(saved.arrangement, saved.layout.detail, codes).astype(float)

    @cached_property
    def surface(self) -> Floats:
        """The template's vertices, as they were made."""
        return self.decode(self.estimate)

    @cached_property
    def _samples(self) -> tuple[Floats, Ints]:
        """Points all over the template, and a vertex of the face that each is on."""
        layout, every = self.saved.layout, np.arange(len(self.surface))
        if not len(layout.quads):
            return self.surface, every
        points, faces = surface_points(layout.polygons(self.surface), SPACING)
        return np.concatenate([points, self.surface]), np.append(layout.quads[faces, 0], every)

    @cached_property
    def members(self) -> Ints:
        """For each of the mesh's vertices, its member's first template vertex; or -1."""
        saved, layout = self.saved, self.saved.layout
        members = np.where(saved.template_vertex >= 0, layout.members[saved.template_vertex], -1)
        if (members >= 0).all():
            return members
        low, high = np.full(len(members), len(layout.members)), np.full(len(members), -1)
        np.minimum.at(low, saved.islands[members >= 0], members[members >= 0])
        np.maximum.at(high, saved.islands, members)
        members = np.where((low == high)[saved.islands], high[saved.islands], members)
        # What is left of a part that this level of detail lacks counts as the user's own.
        unknown = (members < 0) & np.isin(saved.parts, layout.vertex_parts)
        for part in np.unique(saved.parts[unknown]):
            points, vertices = self._samples
            own, asked = layout.vertex_parts[vertices] == part, unknown & (saved.parts == part)
            found = roughly_nearest(saved.anchors[asked], points[own], SPACING / 2, "cpu")
            members[asked] = layout.members[vertices[own][found]]
        untagged = unknown & (high[saved.islands] < 0)
        members[untagged] = _commonest(saved.islands[untagged], members[untagged])
        return members

    @cached_property
    def duplicates(self) -> Flags:
        """The vertices of islands that duplicate a member."""
        saved = self.saved
        has_original = np.isin(saved.islands, saved.islands[saved.vertex[saved.vertex >= 0]])
        return np.isin(saved.islands, saved.islands[saved.template_vertex >= 0]) & ~has_original

    @cached_property
    def _attached(self) -> Flags:
        """The vertices of the user's own islands that touch the shape."""
        saved, own = self.saved, np.flatnonzero(self.members < 0)
        if not len(own := own[np.isfinite(saved.points[own]).all(1)]):
            return self.members < -1
        points = self._samples[0]
        gaps = (
            saved.points[own] - points[roughly_nearest(saved.points[own], points, SPACING, "cpu")]
        )
        return np.isin(saved.islands, saved.islands[own[(gaps**2).sum(1) < TOUCHING**2]])

    def along_members(self, change: Floats) -> Floats:
        """A change of the template's vertices, for each of the mesh's where it was made."""
        saved, layout = self.saved, self.saved.layout
        offsets = np.where(saved.template_vertex[:, None] >= 0, change[saved.template_vertex], 0)
        between = (saved.template_vertex < 0) & (self.members >= 0)
        for member in np.unique(self.members[between]):
            own, asked = layout.members == member, between & (self.members == member)
            offsets[asked] = interpolate(self.surface[own], change[own], saved.anchors[asked])
        return offsets

    def displaced(self, change: Floats) -> Floats:
        """What copies and the user's own islands gain besides, for lying where they do."""
        saved, offsets = self.saved, np.zeros_like(self.saved.points)
        if saved.is_plain:
            return offsets
        moved, copies = self.duplicates | self._attached, self.duplicates
        if moved.any():
            points = np.concatenate([saved.points[moved], saved.anchors[copies]])
            field = interpolate(self.surface, change, points, STIFFNESS)
            offsets[moved] = field[: moved.sum()]
            offsets[copies] -= field[moved.sum() :]
        return offsets

    def seen(self) -> Seen:
        """Where the template's vertices are. If tags are blurred, those that lie on the mesh are
        taken to be where they were made."""
        saved, known = self.saved, self.saved.vertex >= 0
        positions = saved.points[saved.vertex]
        if self.is_blurred:
            on_mesh = (
                nearest(self.surface, surface_points(saved.mesh.moved(saved.anchors), SPACING)[0])[
                    1
                ]
                < SPACING
            )
            positions, known = np.where(known[:, None], positions, self.surface), known | on_mesh
        return saved.layout.by_part(known, positions)
