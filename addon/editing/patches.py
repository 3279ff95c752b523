"""Complete a saved shape, or change its parts. What stays is moved only to make room for those."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints, components
from ..geometry.interpolation import extrapolate
from ..geometry.planes import FLUSH
from ..inference.keypoints import Keypoints, explain
from ..inference.solver import Estimate
from ..model.description import Arrangement
from ..runtime.cores import one_thread
from ..shapes.layout import Layout, layout_of
from .binding import Binding
from .holes import holes, match_faces
from .moves import Move, mesh_offsets
from .saved import SavedShape
from .stitching import NewFaces, numbered, stitched

SEAM_REACH = 0.25  # metres over which a hand edit at a seam fades into new geometry
POINT_REACH = 0.05  # the same for keypoints, whose residuals are partly noise


@dataclass(frozen=True)
class Patch:
    """How to turn a saved shape's mesh into the shape with `arrangement`."""

    arrangement: Arrangement
    layout: Layout
    rest: Floats  # [V, 3] the whole layout, in the model's frame
    vertex: Ints  # [V] the mesh's vertex that each already is, or -1
    corners: Ints  # [F, 4] the mesh's corners that each quad already has, or -1
    faces: NewFaces
    points: Flags  # [V] the vertices to add that no face has
    flipped: bool  # whether the mesh's faces wind the other way
    removed: Ints  # the mesh's vertices to delete
    move: Move | None = None  # of the mesh's vertices, if the shape has changed but for its faces

    @property
    def is_empty(self) -> bool:
        return not (len(self.faces.sizes) or self.points.any() or len(self.removed) or self.move)

    @property
    def added(self) -> Flags:
        """[F] the template's quads that are added, in whole or in part."""
        return np.bincount(self.faces.template_faces, minlength=len(self.corners)) > 0


def _refined(saved: SavedShape, estimate: Estimate, keypoints: Keypoints) -> Floats:
    """The template's vertices, as near to the seen ones as the parts' own noise lets them be."""
    codes = keypoints.refined_codes(estimate)[0]
    return saved.model.positions(saved.arrangement, saved.detail, codes).astype(float)


def _positions(layout: Layout, vertex: Ints, points: Floats, decoded: Floats) -> Floats:
    """Kept vertices at the mesh's `points`, and the others where the model and their neighbours
    say."""
    kept = vertex >= 0
    residual = np.zeros_like(decoded)
    residual[kept] = points[vertex[kept]] - decoded[kept]
    offsets = residual.copy()
    for index, (part, mesh) in enumerate(zip(layout.parts, layout.meshes, strict=True)):
        span = layout.vertex_range(index)
        if not kept[span].any():
            offsets[span] = extrapolate(decoded[kept], residual[kept], decoded[span], SEAM_REACH)
            # Below all that is kept, the rise fades, so that new feet stay on the floor.
            if (lowest := decoded[kept, 2].min(initial=np.inf)) > FLUSH:
                offsets[span, 2] *= (decoded[span, 2] / lowest).clip(0, 1)
        elif not len(mesh.quads):
            own, new = (np.flatnonzero(flags) + span.start for flags in (kept[span], ~kept[span]))
            offsets[new] = extrapolate(decoded[own], residual[own], decoded[new], POINT_REACH)
        elif not kept[span].all():
            offsets[span] = _part_offsets(
                part.copies,
                part.sources[mesh.template_indices],
                mesh.edges,
                kept[span],
                decoded[span],
                residual[span],
            )
    return np.asarray(decoded + offsets)


def _part_offsets(
    copies: Floats, sources: Ints, edges: Ints, kept: Flags, decoded: Floats, residual: Floats
) -> Floats:
    """A missing vertex takes the residual of its mirror twin, if that is kept; what is then left
    over at the seam is blended in."""
    keypoint, copy = np.divmod(sources, len(copies))
    boundary = _boundary(edges, kept)
    shared = np.zeros((keypoint.max() + 1, 3))
    # The boundary goes first, so that its twins overwrite it and a difference shows as a step.
    for group in (boundary, np.setdiff1d(np.flatnonzero(kept), boundary)):
        shared[keypoint[group]] = np.einsum("vji,vj->vi", copies[copy[group]], residual[group])
    offsets = np.einsum("vij,vj->vi", copies[copy], shared[keypoint])
    known = np.isin(keypoint, keypoint[kept])
    copied = known & ~kept
    offsets[copied] += extrapolate(
        decoded[boundary], (residual - offsets)[boundary], decoded[copied], SEAM_REACH
    )
    offsets[kept] = residual[kept]

    piece, boundary = components(edges, len(kept)), _boundary(edges, known)
    for label in np.unique(piece[~known]):
        seam, new = boundary[piece[boundary] == label], (piece == label) & ~known
        offsets[new] = extrapolate(decoded[seam], offsets[seam], decoded[new], SEAM_REACH)
    return np.asarray(offsets)


def _boundary(edges: Ints, inside: Flags) -> Ints:
    """The vertices inside that have a neighbour outside."""
    return np.unique(edges[inside[edges] & ~inside[edges[:, ::-1]]])


def _dropped(saved: SavedShape, target: Arrangement) -> Ints:
    """The vertices of parts that go, with whatever the user has modelled onto them alone."""
    goes = [part.name not in target.parts for part in saved.layout.parts]
    going = np.append(goes, False)[saved.parts]
    staying = (saved.tagged_parts >= 0) & ~going
    return np.flatnonzero(
        going & ((saved.tagged_parts >= 0) | ~np.isin(saved.islands, saved.islands[staying]))
    )


@one_thread()
def complete(saved: SavedShape, decoder: str, alternative: int = 0) -> Patch:
    """Bring back whatever was deleted: the most probable way, or for any other `alternative`
    than 0, that draw from the posterior."""
    layout, vertex = saved.layout, saved.vertex
    corners, flipped = match_faces(saved, layout, vertex)
    binding = Binding(saved, decoder)
    added = stitched(binding, holes(binding, corners[:, 0] < 0), flipped)
    size = saved.model.decoder(decoder).sizes.latents
    centre = alternative and np.random.default_rng(alternative).standard_normal(size)
    explained = explain(saved.model, decoder, saved.arrangement, binding.seen(), centre)
    rest = _positions(layout, vertex, saved.points, _refined(saved, *explained))
    points, removed = layout.faceless & (vertex < 0), np.empty(0, int)
    return Patch(saved.arrangement, layout, rest, vertex, corners, added, points, flipped, removed)


@one_thread()
def rearrange(
    binding: Binding, before: Estimate, keypoints: Keypoints, after: Estimate, change: Floats
) -> Patch:
    """The shape that was explained as `before`, with the parts of `after`. Those that stay move by
    the `change` of their template, and keep any holes that they have."""
    saved, (target,) = binding.saved, after.arrangements
    layout, old = layout_of(saved.model, target.parts, saved.detail), saved.layout
    is_new = [part.name not in saved.arrangement.parts for part in layout.parts]
    vertex = np.where(layout.per_vertex(is_new), -1, saved.find(layout))
    corners, flipped = match_faces(saved, layout, vertex)

    offsets = made = np.zeros_like(saved.points)
    if change.any():
        moves = [bool(change[old.vertex_range(i)].any()) for i in range(len(old.parts))]
        offsets, made = mesh_offsets(binding, change, old.per_vertex(moves) == 0)
    is_same = target.signature == saved.arrangement.signature and not change.any()
    move = None if is_same else Move.of(binding, change, offsets, made)

    decoded = saved.model.positions(target, saved.detail, after.decoded.codes[0]).astype(float)
    staying = _refined(saved, before, keypoints) + change
    for index, name in enumerate(saved.arrangement.parts):
        if name in target.parts:
            decoded[layout.vertex_range(target.parts.index(name))] = staying[
                old.vertex_range(index)
            ]
    rest = _positions(layout, vertex, saved.points + offsets, decoded)
    added = NewFaces.of(layout, numbered(saved, vertex), layout.per_face(is_new) > 0)
    points = layout.faceless & (layout.per_vertex(is_new) > 0)
    removed = _dropped(saved, target)
    return Patch(target, layout, rest, vertex, corners, added, points, flipped, removed, move)
