"""Complete a saved shape, or change its parts, without moving any vertex that stays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints, components
from ..geometry.interpolation import extrapolate
from ..inference.keypoints import explain
from ..inference.solver import start
from ..model.description import Arrangement
from ..runtime.cores import one_thread
from ..shapes.layout import Layout, layout_of
from .binding import Binding
from .holes import holes, match_faces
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

    @property
    def is_empty(self) -> bool:
        return not (len(self.faces.sizes) or self.points.any() or len(self.removed))

    @property
    def added(self) -> Flags:
        """[F] the template's quads that are added, in whole or in part."""
        return np.bincount(self.faces.template_faces, minlength=len(self.corners)) > 0


@one_thread()
def _positions(
    binding: Binding,
    target: Arrangement,
    layout: Layout,
    vertex: Ints,
    alternative: int = 0,
) -> Floats:
    """Kept vertices where they are, and the others where the model and their neighbours say."""
    saved, decoder, model = binding.saved, binding.decoder, binding.saved.model
    centre = alternative and np.random.default_rng(alternative).standard_normal(
        model.decoder(decoder).sizes.latents
    )
    estimate, keypoints = explain(model, decoder, saved.arrangement, binding.seen(), centre)
    codes = keypoints.refined_codes(start(model, decoder, [target], estimate.latents))[0]
    decoded = model.positions(target, layout.detail, codes).astype(float)
    kept = vertex >= 0
    residual = np.zeros_like(decoded)
    residual[kept] = saved.points[vertex[kept]] - decoded[kept]
    offsets = residual.copy()
    for index, (part, mesh) in enumerate(zip(layout.parts, layout.meshes, strict=True)):
        span = layout.vertex_range(index)
        if not kept[span].any():
            offsets[span] = extrapolate(decoded[kept], residual[kept], decoded[span], SEAM_REACH)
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


def _faceless(layout: Layout) -> Flags:
    return layout.per_vertex([not len(mesh.quads) for mesh in layout.meshes]) > 0


def _dropped(saved: SavedShape, target: Arrangement) -> Ints:
    """The vertices of parts that go, with whatever the user has modelled onto them alone."""
    goes = [part.name not in target.parts for part in saved.layout.parts]
    going = np.append(goes, False)[saved.parts]
    staying = (saved.tagged_parts >= 0) & ~going
    return np.flatnonzero(
        going & ((saved.tagged_parts >= 0) | ~np.isin(saved.islands, saved.islands[staying]))
    )


def complete(saved: SavedShape, decoder: str, alternative: int = 0) -> Patch:
    """Bring back whatever was deleted: the most probable way, or for any other `alternative`
    than 0, that draw from the posterior."""
    layout, vertex = saved.layout, saved.vertex
    corners, flipped = match_faces(saved, layout, vertex)
    binding = Binding(saved, decoder)
    added = stitched(binding, holes(binding, corners[:, 0] < 0), flipped)
    rest = _positions(binding, saved.arrangement, layout, vertex, alternative)
    points, removed = _faceless(layout) & (vertex < 0), np.empty(0, int)
    return Patch(saved.arrangement, layout, rest, vertex, corners, added, points, flipped, removed)


def rearrange(saved: SavedShape, decoder: str, target: Arrangement) -> Patch:
    """The same shape with other parts. Holes in the parts that stay are left as they are."""
    layout = layout_of(saved.model, target.parts, saved.detail)
    is_new = [part.name not in saved.arrangement.parts for part in layout.parts]
    vertex = np.where(layout.per_vertex(is_new), -1, saved.find(layout))
    corners, flipped = match_faces(saved, layout, vertex)
    rest = _positions(Binding(saved, decoder), target, layout, vertex)
    added = NewFaces.of(layout, numbered(saved, vertex), layout.per_face(is_new) > 0)
    points = _faceless(layout) & (layout.per_vertex(is_new) > 0)
    removed = _dropped(saved, target)
    return Patch(target, layout, rest, vertex, corners, added, points, flipped, removed)
