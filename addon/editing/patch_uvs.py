"""UVs for added faces, which leave every existing UV where it is."""

import numpy as np

from ..arrays import Floats, Ints, length, starts
from ..geometry.faces import area_normals
from ..geometry.polygons import Polygons
from .patches import Patch
from .saved import SavedShape
from .stitching import numbered

CELLS = 128  # a side of the unit square, when looking for free room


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
    flat = np.pad(uvs.reshape(-1, 2), ((0, 0), (0, 1)))
    return float(np.sqrt(length(area_normals(flat, np.arange(len(flat)).reshape(-1, 4))).sum()))


def _template_uvs(patch: Patch, mesh: Polygons, uvs: Floats) -> Floats:
    """The UV points of the patch's added quads, given those of the mesh's corners [C, 2].

    A cut island is continued. A new one goes into free room, at the density of the rest.
    """
    layout, there = patch.layout, patch.corners[:, 0] >= 0
    if layout.fixed_uvs is not None:
        return layout.fixed_uvs
    fresh = layout.unwrap(patch.rest).astype(float)
    kept = uvs[patch.corners[there]]
    scale = _root_area(kept) / _root_area(fresh[layout.uv_quads[there]]) if there.any() else 1.0
    placed = np.full_like(fresh, np.nan)
    placed[layout.uv_quads[there]] = kept

    bounds = starts(layout.island_sizes)
    islands = np.unique(bounds.searchsorted(layout.uv_quads[patch.added, 0], "right") - 1)
    homeless = []
    for span in (slice(*bounds[i : i + 2]) for i in islands):
        known = ~np.isnan(placed[span, 0])
        if known.any():
            # As complex numbers, the turn and the scale between the two layouts are one ratio.
            ours, theirs = (uv[span] @ [1, 1j] for uv in (fresh, placed))
            ours -= ours[known].mean()
            ratio = np.vdot(ours[known], theirs[known]) / np.vdot(ours[known], ours[known])
            guess = ours[~known] * ratio + theirs[known].mean()
            placed[span][~known] = np.stack([guess.real, guess.imag], axis=1)
        else:
            homeless.append(span)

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


def patch_uvs(patch: Patch, saved: SavedShape, uvs: Floats) -> Floats:
    """The UVs [C, 2] of the new faces' corners. One that is not the template's own takes the UV
    of its place in the plane of the template's face."""
    faces, layout = patch.faces, patch.layout
    sources = faces.template_faces[faces.polygons.corner_faces]
    others = faces.corners != numbered(saved, patch.vertex)[layout.quads[sources, faces.turns]]
    others &= faces.corners < len(saved.points)
    quads = _template_uvs(patch, saved.mesh, uvs)[layout.uv_quads[sources]]
    placed = quads[np.arange(len(quads)), faces.turns]
    if others.any():
        corners, quads = patch.rest[layout.quads[sources[others]]], quads[others]
        middles, centres = corners.mean(1, keepdims=True), quads.mean(1, keepdims=True)
        # Two axes only, or a quad that is slightly twisted would be taken for a solid.
        axes = np.linalg.svd(corners - middles, full_matrices=False)[2][:, :2].swapaxes(1, 2)
        maps = axes @ np.linalg.pinv((corners - middles) @ axes) @ (quads - centres)
        placed[others] = ((saved.points[faces.corners[others], None] - middles) @ maps + centres)[
            :, 0
        ]
    return placed
