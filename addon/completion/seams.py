"""Make a fitted shape go on from a stranger's mesh at the cut. All is in the model's frame.

Outlines have too few points to be worth a GPU, so they are matched on the CPU.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, components, length
from ..geometry.boundaries import Rims
from ..geometry.clouds import cell_keys, surface_points
from ..geometry.interpolation import spread
from ..geometry.nearest import nearest
from ..geometry.pieces import Piece
from ..geometry.planes import Plane
from ..inference.registration.scan import SPACING
from .sections import BAR, Stump, stumps_of

FURTHEST = 0.06  # metres; a stump further off than this belongs to something else
BESIDE = 0.02
SNAP_REACH = 0.05  # how far from the cut the exact outline of a stump is still felt
STEERING = 0.7  # how much of the difference in course a member takes from its stump
LONGEST_STEERED = 0.3
STRADDLING = 0.06  # a member that begins this near the cut may just be misplaced
MOST_GIRTH = 0.025
SNAP = 0.012


@dataclass(frozen=True)
class _End:
    """Where a fitted member crosses the cut, and the part of the mesh's rim that it continues."""

    own: Stump
    theirs: Floats
    course: Floats | None = None

    @property
    def ring(self) -> Ints:
        return np.unique(self.own.rims.triangles[:, :2])


def _paired(ours: list[Stump], theirs: list[Stump]) -> list[_End]:
    """Bars pair off one to one, nearest first. Broader members share out what rim is left."""
    ends, free, unpaired = [], dict(enumerate(theirs)), dict(enumerate(ours))
    bars = [
        (float(length(a.centre - b.centre)), i, j)
        for i, a in unpaired.items()
        for j, b in free.items()
        if a.is_bar and b.is_bar
    ]
    for apart, i, j in sorted(bars):
        if apart < FURTHEST and i in unpaired and j in free:
            stump = free.pop(j)
            ends.append(_End(unpaired.pop(i), stump.outline, stump.course))
    broad = [stump for stump in free.values() if not stump.is_bar]
    owners = [own for own in unpaired.values() if not own.is_bar] or list(unpaired.values())
    if broad and owners:
        rim = np.concatenate([stump.outline for stump in broad])
        index, gap = nearest(rim, np.concatenate([own.outline for own in owners]))
        owner = np.repeat(np.arange(len(owners)), [len(own.outline) for own in owners])[index]
        for number, own in enumerate(owners):
            if len(share := rim[(owner == number) & (gap < FURTHEST)]) > len(own.outline) / 4:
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
    """Each member takes its stump's place, thickness and course; the others go with them."""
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
        slant = np.zeros(3) if end.course is None else STEERING * (end.course - end.own.course)
        run = np.minimum(height[own], LONGEST_STEERED)[:, None]
        weight = 1 / (nearest(positions[own], outline[::4])[1][:, None] + 0.01) ** 3
        moves[own] += weight * (shift + slant.clip(-0.3, 0.3) * run)
        girths[own] += weight * girth * normals[own]
        weights[own] += weight
    led = weights[:, 0] > 0
    moves[led] /= weights[led]
    girths[led] /= weights[led]
    points, _ = surface_points(piece.faces(led[mesh.corners[mesh.face_starts[:-1]]]).mesh, 0.03)
    points = np.concatenate([points, positions[led]])
    moves[~led] = spread(
        points, spread(positions[led], moves[led], points, 10), positions[~led], 10
    )
    moves += girths
    moves[:, 2] *= np.minimum(positions[:, 2] / 0.15, 1)  # feet stay on the floor
    moved = positions + moves
    seam = np.concatenate([end.ring for end in ends])
    for each in np.unique(member[seam]):
        ring, own = seam[member[seam] == each], member == each
        moved[own] += spread(moved[ring], (targets - moved)[ring], moved[own], SNAP_REACH)
    on_the_cut = np.abs(height) < 1e-4
    moved[on_the_cut] = cut.flattened(moved[on_the_cut])
    return piece.moved(moved)


def _rims(piece: Piece) -> Rims:
    return Rims.of(piece.mesh.positions, piece.mesh.corners[piece.mesh.fans()], weld=False)


def met(piece: Piece, cut: Plane, rims: Rims) -> Piece:
    """`piece` lies beyond the cut, and is made to continue the stumps that it is near."""
    if not len(piece.origins):
        return piece
    return _conformed(piece, cut, _paired(stumps_of(_rims(piece), cut), stumps_of(rims, cut)))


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


def _unbacked(ours: list[Stump], ends: list[_End], stumps: list[Stump], member: Ints) -> list[int]:
    """The bars that cross the cut where the mesh has no stump at all."""
    rim = np.concatenate([stump.outline for stump in stumps])
    beside = (own for own in ours if np.mean(nearest(own.outline, rim)[1] < BESIDE) > 0.5)
    backed = [*beside, *(end.own for end in ends), *(own for own in ours if not own.is_bar)]
    crossing, kept = ({int(member[own.rims.triangles[0, 0]]) for own in s} for s in (ours, backed))
    return sorted(crossing - kept)


def continued(fitted: Piece, cut: Plane, rims: Rims, present: Floats, device: str) -> list[Piece]:
    """What the whole `fitted` shape has past the cut, where that agrees with the stumps.

    A bar with no stump is left out, unless it only just crosses the cut; then it comes whole. A
    stump that no member continues goes on by itself.
    """
    members = fitted.mesh.face_members()
    beyond = Piece(fitted.mesh, fitted.uvs, members).beyond(cut)
    if not (stumps := stumps_of(rims, cut)):
        return [fitted.beyond(cut)]
    ours = stumps_of(_rims(beyond), cut)
    ends, member = _paired(ours, stumps), np.zeros(len(beyond.mesh.positions), int)
    member[beyond.mesh.corners] = beyond.origins[beyond.mesh.corner_faces]
    unbacked = _unbacked(ours, ends, stumps, member)
    points, faces = surface_points(fitted.mesh, SPACING)
    heights = {label: cut.height(points[members[faces] == label]) for label in unbacked}
    whole = [k for k, h in heights.items() if (h > -STRADDLING).all() or np.mean(h > 0) > 0.75]
    added = _conformed(Piece.joined([beyond, fitted.faces(np.isin(members, whole))]), cut, ends)
    added = added.faces(~np.isin(added.origins, unbacked))
    pieces = [Piece(added.mesh, added.uvs, np.full(len(added.origins), -1))]
    points = surface_points(added.mesh, SPACING)[0]
    taken = cell_keys(np.concatenate([points[:0], *(end.theirs for end in ends)]), 1e-5)
    for stump in stumps:
        if np.mean(np.isin(cell_keys(stump.outline, 1e-5), taken)) < 0.4:
            pieces.append(stump.swept(stump.run(points, device)))
    return _held(pieces, present[cut.height(present) > -0.15])
