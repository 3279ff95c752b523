"""Give a saved shape another level of detail, and carry over what has been done to it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Flags, Floats, Ints, length
from ..geometry.chunked import nearest_in_steps
from ..geometry.clouds import roughly_nearest, surface_points
from ..geometry.interpolation import interpolate
from ..inference.keypoints import Keypoints, rows_of
from ..runtime.cores import one_thread
from ..shapes.layout import Layout, layout_of
from ..steps import Steps, pausable
from .binding import SPACING, STIFFNESS, Binding
from .holes import holes, match_faces
from .patches import Patch
from .saved import SavedShape
from .stitching import NewFaces, numbered

MODELLED = 0.012  # metres; a vertex that its owner has added this far off the surface is their work
SETTLED = 0.0002  # metres; a member that is nearer than this to the model's has not been changed


@dataclass(frozen=True)
class Redetailing:
    patch: Patch  # which removes the earlier level; its `rest` has the hand edits
    rest: Floats  # [V, 3] where the new level's vertices are made, in the model's frame
    like_vertices: Ints  # [V] the mesh's vertex that is nearest to each
    # [F] the nearest face of the earlier layout. Finding them is slow, and seldom needed.
    like_faces: Callable[[], Steps[Ints]]
    old_rest: Floats  # the earlier layout's vertices
    old_corners: Ints  # the mesh's corners that each of its quads has, or -1
    spared: int  # how many pieces of the mesh stay as they are, since they have been modelled on


def _in_highest(layout: Layout, highest: Layout) -> Ints:
    """Each vertex's number at the highest level, which has all of every level's."""
    return highest.vertex_starts[layout.vertex_parts] + layout.template_indices


class _Levels:
    """Two layouts of the same parts, with their members numbered alike."""

    def __init__(self, saved: SavedShape, new: Layout) -> None:
        highest = layout_of(saved.model, saved.arrangement.parts, "high")
        self.old, self.new = saved.layout, new
        before, after = _in_highest(self.old, highest), _in_highest(new, highest)
        self.old_members, self.members = highest.members[before], highest.members[after]
        numbers = np.full(len(highest.members), -1)
        numbers[before] = np.arange(len(before))
        self.same = numbers[after]  # the old vertex that each new one is, or -1
        self.is_extra = ~np.isin(self.members, self.old_members)  # of members that only it has

    def carried(self, offsets: Floats, old: Floats, new: Floats, least: float) -> Floats:
        """Offsets of the `old` vertices, for the `new`. Those under the `least` are not spread."""
        found = np.where(self.same[:, None] >= 0, offsets[self.same], 0.0)
        changed = np.unique(self.old_members[length(offsets) > least])
        for member in np.intersect1d(changed, self.members[self.same < 0]):
            own, asked = self.old_members == member, (self.members == member) & (self.same < 0)
            found[asked] = interpolate(old[own], offsets[own], new[asked])
        if len(changed) and self.is_extra.any():
            found[self.is_extra] = interpolate(old, offsets, new[self.is_extra], STIFFNESS)
        return found

    def nearest(self, old: Floats, old_members: Ints, new: Floats, members: Ints) -> Steps[Ints]:
        """For each new point, the nearest old one of its own member, or else of any."""
        found, is_extra = np.zeros(len(new), int), ~np.isin(members, old_members)
        found[is_extra] = yield from nearest_in_steps(new[is_extra], old)
        for member in np.unique(members[~is_extra]):
            own, asked = np.flatnonzero(old_members == member), members == member
            found[asked] = own[(yield from nearest_in_steps(new[asked], old[own]))]
        return found

    def nearest_faces(self, old: Floats, new: Floats) -> Steps[Ints]:
        yield None
        points, faces = surface_points(self.old.polygons(old), SPACING)
        points = np.concatenate([points, old[self.old.quads].mean(1)])
        faces = np.append(faces, np.arange(len(self.old.quads)))
        owners, centres = self.old_members[self.old.quads[faces, 0]], new[self.new.quads].mean(1)
        members = self.members[self.new.quads[:, 0]]
        return faces[(yield from self.nearest(points, owners, centres, members))]


def _spared(binding: Binding, surface: Floats) -> Flags:
    """The mesh's vertices in pieces that have been modelled on. `surface` is the template's, with
    its hand edits."""
    saved = binding.saved
    added = (binding.members >= 0) & ~binding.duplicates
    added[saved.vertex[saved.vertex >= 0]] = False
    if added.any():
        points = surface_points(saved.layout.polygons(surface), SPACING)[0]
        found = points[roughly_nearest(saved.points[added], points, SPACING / 3, "cpu")]
        added[added] = length(saved.points[added] - found) > MODELLED
    return np.isin(saved.islands, saved.islands[added])


def _decoded(binding: Binding, detail: str) -> tuple[Floats, Floats]:
    """The model's own vertices at the shape's level and at another, as it was made."""
    saved, codes = binding.saved, binding.estimate.decoded.codes
    if seen := saved.layout.by_part(saved.vertex >= 0, saved.tags.rest[saved.vertex]):
        keypoints = Keypoints(saved.model, saved.arrangement.style, rows_of(saved.model, seen))
        codes = keypoints.refined_codes(binding.estimate)
    old, new = (
        saved.model.positions(saved.arrangement, d, codes[0]) for d in (saved.detail, detail)
    )
    return old.astype(float), new.astype(float)


@pausable
def with_detail(saved: SavedShape, decoder: str, detail: str) -> Steps[Redetailing]:
    """A vertex that both levels have stays exactly where it is. The others are the model's, moved
    as their neighbours have been. What was deleted stays away."""
    with one_thread():
        return (yield from _redetailing(saved, decoder, detail))


def _redetailing(saved: SavedShape, decoder: str, detail: str) -> Steps[Redetailing]:
    binding, layout = (
        Binding(saved, decoder),
        layout_of(saved.model, saved.arrangement.parts, detail),
    )
    levels, (old, new), kept = _Levels(saved, layout), _decoded(binding, detail), saved.vertex >= 0
    yield None
    old_rest = np.where(kept[:, None], saved.tags.rest[saved.vertex], old)
    drag = np.where(kept[:, None], saved.points[saved.vertex] - old_rest, 0)
    rest = new + levels.carried(old_rest - old, old, new, SETTLED)
    points = rest + levels.carried(drag, old, new, SETTLED / 10)

    corners, flipped = match_faces(saved, saved.layout, saved.vertex)
    spared, is_ours = (
        _spared(binding, old_rest + drag),
        (binding.members >= 0) & ~binding.duplicates,
    )
    staying = np.isin(levels.members, levels.old_members[binding.members[spared & is_ours]])
    like_faces, is_hole = partial(levels.nearest_faces, old, new), np.zeros(len(layout.quads), bool)
    if (were_holes := holes(binding, corners[:, 0] < 0)).any():
        is_hole = were_holes[(yield from like_faces())]
    none = np.full(len(new), -1)
    patch = Patch(
        saved.arrangement,
        layout,
        points,
        none,
        np.full(layout.quads.shape, -1),
        NewFaces.of(layout, numbered(saved, none), ~(is_hole | staying[layout.quads[:, 0]])),
        layout.faceless & (levels.same >= 0) & kept[levels.same],
        flipped,
        np.flatnonzero(is_ours & ~spared),
    )

    own = np.flatnonzero(binding.members >= 0)
    owners = levels.old_members[binding.members[own]]
    like_vertices = own[
        (yield from levels.nearest(saved.points[own], owners, points, levels.members))
    ]
    count = len(np.unique(saved.islands[spared]))
    return Redetailing(patch, rest, like_vertices, like_faces, old_rest, corners, count)
