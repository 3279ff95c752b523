"""UVs for added faces, which go on from those that the mesh has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, starts, sum_by
from ..geometry.polygons import Polygons
from ..shapes.layout import Layout
from ..shapes.packing import islands_at
from .detailing import Redetailing
from .patches import Patch
from .saved import SavedShape
from .stitching import numbered

CELLS = 128  # a side of the unit square, when looking for free room
ALIKE = 0.12  # UVs in metres that are scaled or turned by less than this have not been edited


class _Room:
    """Which cells of UV space are taken. It extends upwards from the unit square as needed."""

    def __init__(self, uvs: Floats, face_starts: Ints) -> None:
        self.taken = np.zeros((CELLS, CELLS), bool)
        if len(uvs):
            low, high = (
                f.reduceat(np.nan_to_num(uvs), face_starts[:-1]) for f in (np.minimum, np.maximum)
            )
            (u0, v0), (u1, v1) = (
                c.clip(0, [CELLS, 4 * CELLS]).astype(int).T
                for c in (np.floor(low * CELLS), np.ceil(high * CELLS))
            )
            marks = np.zeros((max(v1.max(), CELLS) + 1, CELLS + 1), int)
            for v, u, sign in ((v0, u0, 1), (v0, u1, -1), (v1, u0, -1), (v1, u1, 1)):
                np.add.at(marks, (v, u), sign)
            self.taken = marks.cumsum(0).cumsum(1)[:-1, :-1] > 0

    def take(self, size: Floats) -> Floats:
        """The lowest free corner for an island of that size."""
        width, height = np.ceil(size * CELLS + 0.25).astype(int).clip(1, CELLS)
        while True:
            sums = np.zeros(np.add(self.taken.shape, 1), np.int32)
            self.taken.cumsum(1, np.int32).cumsum(0, np.int32, out=sums[1:, 1:])
            used = (
                sums[height:, width:]
                - sums[:-height, width:]
                - sums[height:, :-width]
                + sums[:-height, :-width]
            )
            v, u = np.unravel_index(used.argmin(), used.shape)
            if not used[v, u]:
                self.taken[v : v + height, u : u + width] = True
                return (np.array([u, v]) + 0.125) / CELLS
            self.taken = np.pad(self.taken, ((0, height), (0, 0)))


def _root_area(uvs: Floats) -> float:
    """The square root of the area of quads [F, 4, 2]."""
    a, b, c, d = _complex(uvs).T
    return float(np.sqrt(np.abs(((c - a).conj() * (d - b)).imag).sum() / 2))


def _complex(uvs: Floats) -> NDArray[np.complex128]:
    return np.ascontiguousarray(uvs, float).view(complex)[..., 0]


class _Placing:
    """How a mesh's UVs lie, against those that unwrapping its template gives."""

    def __init__(self, layout: Layout, rest: Floats, corners: Ints, uvs: Floats) -> None:
        """`corners` [F, 4] are those of the mesh's `uvs` that each quad has, or -1."""
        self.fresh, there = layout.unwrap(rest).astype(float), corners[:, 0] >= 0
        kept, points = uvs.take(corners[there], axis=0), layout.uv_quads[there]
        self.placed = np.full_like(self.fresh, np.nan)
        _complex(self.placed)[points] = _complex(kept)
        known = ~np.isnan(_complex(self.placed))
        self.scale = (
            _root_area(kept) / _root_area(self.fresh.take(points, 0)) if there.any() else 1.0
        )

        # As complex numbers, the turn and the scale between two islands are one ratio.
        islands, count = layout.uv_islands[known], int(layout.island_starts[-1])
        sizes = np.bincount(islands, minlength=count)
        self.is_known = sizes > 0

        def mean(values: NDArray[Any]) -> NDArray[Any]:
            real, imaginary = (np.bincount(islands, x, count) for x in (values.real, values.imag))
            return np.asarray((real + 1j * imaginary) / sizes.clip(1))

        ours, theirs = (_complex(each)[known] for each in (self.fresh, self.placed))
        centred = ours - mean(ours)[islands]
        self.ratios = mean(centred.conj() * theirs) / (mean(centred.conj() * centred) + 1e-30)
        if layout.in_metres:
            self.scale = 1.0 if not abs(self.scale - 1) > ALIKE else self.scale
            self.ratios[abs(self.ratios - 1) < ALIKE] = 1
            self.ratios[~self.is_known] = self.scale
        self.offsets = mean(theirs) - self.ratios * mean(ours)
        if known.any():
            usual = self.offsets[self.is_known]
            self.offsets[~self.is_known] = complex(np.median(usual.real), np.median(usual.imag))

    def __call__(self, fresh: Floats, islands: Ints) -> Floats:
        """Points of those islands, placed as the mesh's are."""
        points = _complex(fresh) * self.ratios[islands] + self.offsets[islands]
        return np.stack([points.real, points.imag], axis=1)


def template_uvs(patch: Patch, mesh: Polygons, uvs: Floats) -> Floats:
    """The UV points of the patch's added quads, given those of the mesh's corners [C, 2].

    A cut island is continued. A new one has the density of the rest, and goes into free room unless
    the UVs are in metres.
    """
    layout = patch.layout
    if layout.fixed_uvs is not None:
        return layout.fixed_uvs
    placing, islands = _Placing(layout, patch.rest, patch.corners, uvs), layout.uv_islands
    fresh, placed, scale = placing.fresh, placing.placed, placing.scale
    asked = np.isnan(_complex(placed)) & (placing.is_known[islands] | layout.in_metres)
    placed[asked] = placing(fresh[asked], islands[asked])
    if layout.in_metres:
        return placed

    bounds, added = starts(layout.island_sizes), np.unique(islands[layout.uv_quads[patch.added, 0]])
    homeless = [slice(*bounds[i : i + 2]) for i in added[~placing.is_known[added]]]
    staying = ~np.isin(mesh.corners[mesh.face_starts[:-1]], patch.removed)
    continued = placed[layout.uv_quads[patch.added]]
    continued = continued[~np.isnan(continued).any((1, 2))]
    sizes = np.concatenate([mesh.face_sizes[staying], np.full(len(continued), 4)])
    occupied = np.concatenate([uvs[np.repeat(staying, mesh.face_sizes)], continued.reshape(-1, 2)])
    room = _Room(occupied, starts(sizes))
    for span in sorted(homeless, key=lambda span: -np.ptp(fresh[span], axis=0).prod()):
        island = (fresh[span] - fresh[span].min(0)) * scale
        placed[span] = island + room.take(island.max(0))
    return placed


def redetailed_uvs(plan: Redetailing, saved: SavedShape, uvs: Floats) -> Floats:
    """The new layout's UV points. In metres, each island lies where the mesh's did."""
    fresh = (layout := plan.patch.layout).unwrap(plan.rest)
    if not layout.in_metres:
        return fresh
    placing = _Placing(saved.layout, plan.old_rest, plan.old_corners, uvs)
    return placing(fresh, layout.uv_islands)


def repacked(patch: Patch, saved: SavedShape, uvs: Floats) -> Floats:
    """The mesh's UVs for baking [C, 2], with each island where the patch's parts put it."""
    old, new, mesh = saved.layout, patch.layout, saved.mesh
    (before, old_side), (after, side) = old.bake_islands, new.bake_islands
    numbers = np.full(len(before), -1)
    for index, part in enumerate(old.parts):
        if part in new.parts:
            first, last = new.island_starts[new.parts.index(part) :][:2]
            numbers[slice(*old.island_starts[index : index + 2])] = np.arange(first, last)
    flat = np.nan_to_num(uvs) * old_side
    centres = sum_by(mesh.corner_faces, flat, len(mesh.face_sizes)) / mesh.face_sizes[:, None]
    islands = islands_at(before, centres)[mesh.corner_faces]
    is_ours = (saved.parts[mesh.corners] >= 0) & (numbers[islands] >= 0)
    moved = np.where(is_ours[:, None], (flat + (after[numbers] - before)[islands]) / side, uvs)
    there = patch.corners[:, 0] >= 0
    assert new.bake_uvs is not None
    moved[patch.corners[there]] = new.bake_uvs[new.uv_quads[there]]
    return moved


def corner_uvs(patch: Patch, saved: SavedShape, points: Floats) -> Floats:
    """The UVs [C, 2] of the new faces' corners, from the layout's UV `points`. A corner that is not
    the template's own takes the UV of its place in the plane of the template's face."""
    faces, layout = patch.faces, patch.layout
    sources = faces.template_faces[faces.polygons.corner_faces]
    own = 4 * sources + faces.turns % 4
    others = faces.corners != numbered(saved, patch.vertex).take(layout.quads.take(own))
    others &= faces.corners < len(saved.points)
    placed = points.take(layout.uv_quads.take(own), axis=0)
    if others.any():
        corners = patch.rest[layout.quads[sources[others]]]
        quads = points[layout.uv_quads[sources[others]]]
        middles, centres = corners.mean(1, keepdims=True), quads.mean(1, keepdims=True)
        # Two axes only, or a quad that is slightly twisted would be taken for a solid.
        axes = np.linalg.svd(corners - middles, full_matrices=False)[2][:, :2].swapaxes(1, 2)
        maps = axes @ np.linalg.pinv((corners - middles) @ axes) @ (quads - centres)
        placed[others] = ((saved.points[faces.corners[others], None] - middles) @ maps + centres)[
            :, 0
        ]
    return placed
