"""Deform a fitted shape to meet the cut edges of an external mesh. All is in the model's frame.

Outlines have too few points to be worth a GPU, so they are matched on the CPU.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, components, length
from ..geometry.boundaries import Boundary
from ..geometry.clouds import cell_keys, surface_points
from ..geometry.interpolation import extrapolate
from ..geometry.nearest import nearest
from ..geometry.pieces import Piece
from ..geometry.planes import Plane
from ..inference.registration.scan import SPACING
from .sections import BAR, CutSection, sections_of

FURTHEST = 0.06  # metres; a cut section further off than this belongs to something else
BESIDE = 0.02
SNAP_REACH = 0.05  # how far from the cut the exact outline of a section is still felt
COURSE_SHARE = 0.7  # how much of the difference in course a member takes from its section
LONGEST_TURNED = 0.3
STRADDLING = 0.06  # a member that begins this near the cut may just be misplaced
MOST_GIRTH = 0.025
SNAP = 0.012


@dataclass(frozen=True)
class _End:
    """Where a fitted member crosses the cut, and the mesh's boundary that it continues."""

    own: CutSection
    theirs: Floats
    course: Floats | None = None

    @property
    def ring(self) -> Ints:
        return np.unique(self.own.boundary.triangles[:, :2])


def _paired(ours: list[CutSection], theirs: list[CutSection]) -> list[_End]:
    """Bars pair off one to one, nearest first. Broader members share out what boundary is left."""
    ends, free, unpaired = [], dict(enumerate(theirs)), dict(enumerate(ours))
    bars = [
        (float(length(a.centre - b.centre)), i, j)
        for i, a in unpaired.items()
        for j, b in free.items()
        if a.is_bar and b.is_bar
    ]
    for apart, i, j in sorted(bars):
        if apart < FURTHEST and i in unpaired and j in free:
            section = free.pop(j)
            ends.append(_End(unpaired.pop(i), section.outline, section.course))
    broad = [section for section in free.values() if not section.is_bar]
    owners = [own for own in unpaired.values() if not own.is_bar] or list(unpaired.values())
    if broad and owners:
        outlines = np.concatenate([section.outline for section in broad])
        index, gap = nearest(outlines, np.concatenate([own.outline for own in owners]))
        owner = np.repeat(np.arange(len(owners)), [len(own.outline) for own in owners])[index]
        for number, own in enumerate(owners):
            if len(share := outlines[(owner == number) & (gap < FURTHEST)]) > len(own.outline) / 4:
                ends.append(_End(own, share))
    return ends


def _laid(ours: Floats, theirs: Floats) -> tuple[Floats, Floats]:
    """The scale along each axis, and the shift, that lay one outline on another."""
    centre, shift = ours.mean(0), theirs.mean(0) - ours.mean(0)
    moved = ours + shift * (np.ptp(ours, axis=0).max() < BAR)
    for _ in range(6):
        a = np.concatenate([ours, ours[nearest(theirs, moved)[0]]])
        b = np.concatenate([theirs[nearest(moved, theirs)[0]], theirs])
        scale = (((b.var(0) + 1e-5) / (a.var(0) + 1e-5)) ** 0.5).clip(0.4, 2.5)
        shift = b.mean(0) - centre - scale * (a.mean(0) - centre)
        moved = centre + scale * (ours - centre) + shift
    return scale, shift


def _conformed(piece: Piece, cut: Plane, ends: list[_End]) -> Piece:
    """Each member takes its section's position, thickness and course; the others go with them."""
    mesh = piece.mesh
    if not ends:
        return piece
    positions, member = mesh.positions, components(mesh.sides, len(mesh.positions))
    normals, height = mesh.vertex_normals(), cut.height(positions)
    moves, girths, weights = np.zeros((3, *positions.shape))
    targets = positions.copy()
    for end in ends:
        outline, own = end.own.outline, member == member[end.ring[0]]
        scale, shift = _laid(outline, end.theirs)
        # No side of a broad member moves further than a bar's would.
        room = MOST_GIRTH / (np.ptp(outline, axis=0) / 2 + 1e-6)
        scale = scale.clip(1 - room, 1 + room)
        laid = outline.mean(0) + scale * (positions[end.ring] - outline.mean(0)) + shift
        closest, gap = nearest(laid, end.theirs)
        targets[end.ring] = np.where((gap < SNAP)[:, None], end.theirs[closest], laid)
        girth = (scale - 1) * np.ptp(outline, axis=0) / 2
        slant = np.zeros(3) if end.course is None else COURSE_SHARE * (end.course - end.own.course)
        run = np.minimum(height[own], LONGEST_TURNED)[:, None]
        weight = 1 / (nearest(positions[own], outline[::4])[1][:, None] + 0.01) ** 3
        moves[own] += weight * (shift + slant.clip(-0.3, 0.3) * run)
        girths[own] += weight * girth * normals[own]
        weights[own] += weight
    led = weights[:, 0] > 0
    moves[led] /= weights[led]
    girths[led] /= weights[led]
    points, _ = surface_points(piece.faces(led[mesh.corners[mesh.face_starts[:-1]]]).mesh, 0.03)
    points = np.concatenate([points, positions[led]])
    moves[~led] = extrapolate(
        points, extrapolate(positions[led], moves[led], points, 10), positions[~led], 10
    )
    moves += girths
    moves[:, 2] *= np.minimum(positions[:, 2] / 0.15, 1)  # feet stay on the floor
    moved = positions + moves
    seam = np.concatenate([end.ring for end in ends])
    for each in np.unique(member[seam]):
        ring, own = seam[member[seam] == each], member == each
        moved[own] += extrapolate(moved[ring], (targets - moved)[ring], moved[own], SNAP_REACH)
    on_the_cut = np.abs(height) < 1e-4
    moved[on_the_cut] = cut.flattened(moved[on_the_cut])
    return piece.moved(moved)


def _boundary(piece: Piece) -> Boundary:
    return Boundary.of(piece.mesh.positions, piece.mesh.corners[piece.mesh.fans()], weld=False)


def met(piece: Piece, cut: Plane, boundary: Boundary) -> Piece:
    """`piece` lies beyond the cut, and is made to continue the sections that it is near."""
    if not len(piece.origins):
        return piece
    return _conformed(
        piece, cut, _paired(sections_of(_boundary(piece), cut), sections_of(boundary, cut))
    )


def _held(pieces: list[Piece], present: Floats) -> list[Piece]:
    """Without any small member that nothing joins to the mesh."""
    joined = Piece.joined(pieces)
    points, faces = surface_points(joined.mesh, SPACING)
    member = joined.mesh.face_members()
    mesh_itself = len(joined.mesh.positions)
    owners = np.concatenate([member[faces], np.full(len(present), mesh_itself)])
    points, pairs = np.concatenate([points, present]), []
    for shift in (0.0, 0.012):
        _, first, cell = np.unique(cell_keys(points + shift, 0.024), True, True)
        pairs.append(np.stack([owners, owners[first[cell]]], axis=1))
    group = components(np.concatenate(pairs), mesh_itself + 1)
    shares = np.bincount(group[member[faces]], minlength=mesh_itself + 1) / max(len(faces), 1)
    return [joined.faces((group[member] == group[mesh_itself]) | (shares[group[member]] > 0.2))]


def _unbacked(
    ours: list[CutSection], ends: list[_End], sections: list[CutSection], member: Ints
) -> list[int]:
    """The bars that cross the cut where the mesh has no section at all."""
    outlines = np.concatenate([section.outline for section in sections])
    beside = (own for own in ours if np.mean(nearest(own.outline, outlines)[1] < BESIDE) > 0.5)
    backed = [*beside, *(end.own for end in ends), *(own for own in ours if not own.is_bar)]
    crossing, kept = (
        {int(member[own.boundary.triangles[0, 0]]) for own in s} for s in (ours, backed)
    )
    return sorted(crossing - kept)


def continued(
    fitted: Piece, cut: Plane, boundary: Boundary, present: Floats, device: str
) -> list[Piece]:
    """What the whole `fitted` shape has past the cut, where that agrees with the sections.

    A bar with no section is left out, unless it only just crosses the cut; then it comes whole. A
    section that no member continues goes on by itself.
    """
    members = fitted.mesh.face_members()
    beyond = Piece(fitted.mesh, fitted.uvs, members).beyond(cut)
    if not (sections := sections_of(boundary, cut)):
        return [fitted.beyond(cut)]
    ours = sections_of(_boundary(beyond), cut)
    ends, member = _paired(ours, sections), np.zeros(len(beyond.mesh.positions), int)
    member[beyond.mesh.corners] = beyond.origins[beyond.mesh.corner_faces]
    unbacked = _unbacked(ours, ends, sections, member)
    points, faces = surface_points(fitted.mesh, SPACING)
    heights = {label: cut.height(points[members[faces] == label]) for label in unbacked}
    whole = [k for k, h in heights.items() if (h > -STRADDLING).all() or np.mean(h > 0) > 0.75]
    added = _conformed(Piece.joined([beyond, fitted.faces(np.isin(members, whole))]), cut, ends)
    added = added.faces(~np.isin(added.origins, unbacked))
    pieces = [Piece(added.mesh, added.uvs, np.full(len(added.origins), -1))]
    points = surface_points(added.mesh, SPACING)[0]
    taken = cell_keys(np.concatenate([points[:0], *(end.theirs for end in ends)]), 1e-5)
    for section in sections:
        if np.mean(np.isin(cell_keys(section.outline, 1e-5), taken)) < 0.4:
            pieces.append(section.swept(section.run(points, device)))
    return _held(pieces, present[cut.height(present) > -0.15])
