"""The one rule, member by member: what is lost comes from the mesh's own mirror image where that
has it, and otherwise from the fitted shape.

A member that runs through an opened edge, or along surface that the mesh has, is trimmed. It, or
each piece that is left of it, then comes whole or not at all.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ..arrays import Flags, Floats, Ints, components, sum_by
from ..geometry.boundaries import Boundary, in_one_place, points_along
from ..geometry.clouds import cell_keys, cells_near, surface_points
from ..geometry.loop_cuts import loop_cut
from ..geometry.nearest import nearest
from ..geometry.pieces import Piece
from ..geometry.planes import Plane
from ..geometry.polygons import Polygons
from ..inference.registration.damage import Damage
from ..inference.registration.scan import Scan

Vacancy = Callable[[Floats], tuple[Floats, Floats]]  # as `Damage.vacancy` gives it
LIKELY = 0.4  # the mean chance of a loss, over a piece that comes
UNSEEN = 0.12  # the same, for a member that a cloud shows only in part
VACANT = 0.6  # the share of a member that the mesh must lack, for it to go untrimmed
# In the scan's spacings:
THROUGH = 2.5  # a member this near an opened edge runs through it
MIRROR_SLACK, FIT_SLACK = 0.8, 3.0  # how far each may be from the surface that it stands for
MIRROR_SEAM, SEAM = 0.1, 0.5  # the width of the faces that join each to the mesh


def _means(
    piece: Piece, member: Ints, spacing: float, values: Callable[[Floats], Floats]
) -> Floats:
    """[K, F] for each face, the means over its member of K `values` of places."""
    points, faces = surface_points(piece.mesh, 1.5 * spacing)
    # A member may be too small to have a point.
    firsts = np.unique(member, return_index=True)[1]
    firsts = firsts[~np.isin(member[firsts], member[faces])]
    corners = piece.mesh.positions[piece.mesh.corners[piece.mesh.face_starts[firsts]]]
    owners = member[np.concatenate([faces, firsts])]
    sums = sum_by(owners, values(np.concatenate([points, corners])).T, 0)
    return np.asarray(sums[member].T / np.bincount(owners)[member])


def _verdicts(
    piece: Piece, member: Ints, scan: Scan, vacancy: Vacancy, edges: Boundary
) -> tuple[Flags, Flags]:
    """For each face: whether its member comes whole, and whether it is trimmed."""
    outline = points_along(edges.thinned(2000).edges, scan.spacing)[0]

    def values(points: Floats) -> Floats:
        heights, chances = vacancy(points)
        gaps = nearest(points, outline, scan.device)[1] if len(edges) else heights + np.inf
        return np.stack([heights > 0, chances * (heights > 0), gaps < THROUGH * scan.spacing])

    vacant, lost, through = _means(piece, member, scan.spacing, values)
    is_trimmed = (through > 0) | (vacant < (0.95 if scan.is_cloud else VACANT))
    return ~is_trimmed & (lost > LIKELY * vacant), is_trimmed & (lost > 0.02)


def _likely(piece: Piece, scan: Scan, vacancy: Vacancy) -> Piece:
    """Those of its connected pieces that are probably lost, and are more than flakes."""
    if not len(piece.origins):
        return piece
    mesh = piece.mesh
    member = Polygons(mesh.positions, in_one_place(mesh.positions)[mesh.corners], mesh.face_starts)
    labels = member.face_members()
    (lost,) = _means(piece, labels, scan.spacing, lambda points: vacancy(points)[1][None])
    areas = np.bincount(labels, mesh.face_areas())[labels]
    return piece.faces(lost > LIKELY + 2 * scan.spacing**2 / (areas + 1e-12))


def _past_the_cut(twin: Piece, damage: Damage, cut: Plane) -> Piece:
    """Where its edge has the very vertices of the cut, the two need no faces between them."""
    exact, size = twin.beyond(cut), damage.scan.spacing / 200
    ours = exact.mesh.positions[np.abs(cut.height(exact.mesh.positions)) < size]
    if np.isin(cell_keys(damage.boundary.edges[:, 0], size), cells_near(ours, size)).all():
        return exact
    return exact.beyond(Plane(cut.normal, cut.offset + MIRROR_SEAM * damage.scan.spacing))


def from_its_reflection(damage: Damage, own: Piece, mirror: Plane) -> Piece:
    scan, cut, member = damage.scan, damage.cut, damage.scan.members
    if cut and cut.mirrored(mirror).normal @ cut.normal > 0.999:
        return own.faces(np.zeros(len(member), bool))
    twin, member = own.mirrored(mirror).faces(member >= 0), member[member >= 0]
    if cut:
        return _past_the_cut(twin, damage, cut)
    vacancy = partial(damage.vacancy, slack=MIRROR_SLACK)
    is_whole, is_trimmed = _verdicts(twin, member, scan, vacancy, damage.boundary)
    mesh, size, centres = twin.mesh, scan.spacing / 50, twin.mesh.face_centres()
    is_new = ~np.isin(cell_keys(centres, size), cells_near(mirror.mirror(centres), size))
    # Faces stay as they are, so one comes only if all of it is lost.
    is_trimmed &= is_new
    is_trimmed[is_trimmed] = vacancy(centres[is_trimmed])[0] > 0
    faces = mesh.corner_faces[corners := is_trimmed[mesh.corner_faces]]
    inside = 0.7 * mesh.positions[mesh.corners[corners]] + 0.3 * centres[faces]
    is_covered = (
        np.bincount(faces, vacancy(inside)[0] < -size, len(centres)) > mesh.face_sizes / 2.5
    )
    trimmed = _likely(twin.faces(is_trimmed & ~is_covered), scan, vacancy)
    return Piece.joined([twin.faces(is_whole & is_new), trimmed])


def from_the_fit(damage: Damage, fitted: Piece, mirror: Plane | None, edges: Boundary) -> Piece:
    """What is lost on both sides of the `mirror`; with none, all that is lost."""
    scan, own = damage.scan, partial(damage.vacancy, slack=FIT_SLACK)
    sides: list[Vacancy] = [own, *([lambda points: own(mirror.mirror(points))] if mirror else [])]

    def vacancy(points: Floats) -> tuple[Floats, Floats]:
        heights, chances = np.min([side(points) for side in sides], axis=0)
        return heights, chances

    member = fitted.mesh.face_members()
    if scan.is_cloud and not damage.cut:  # points have no edge at which to trim
        (lost,) = _means(fitted, member, scan.spacing, lambda points: vacancy(points)[1][None])
        return fitted.faces(lost > UNSEEN)
    is_whole, is_trimmed = _verdicts(fitted, member, scan, vacancy, edges)
    trimmed = fitted.faces(is_trimmed)
    if not damage.cut:
        trimmed = loop_cut(trimmed, 2.5 * scan.spacing)
    for side in sides:
        seam = SEAM * scan.spacing * bool(len(edges))
        trimmed = trimmed.where(side(trimmed.mesh.positions)[0] - seam)
    return Piece.joined([fitted.faces(is_whole), _likely(trimmed, scan, vacancy)])


def attached(piece: Piece, to: Floats, spacing: float, least: float) -> Piece:
    """Without what nothing joins to those points, unless it is over the `least` share."""
    if not len(piece.origins):
        return piece
    points, faces = surface_points(piece.mesh, spacing)
    member, anchor = piece.mesh.face_members(), len(piece.mesh.positions)
    firsts = piece.mesh.positions[member]  # for members too small to have a point
    owners = np.concatenate([member[faces], member, np.full(len(to), anchor)])
    points, pairs = np.concatenate([points, firsts, to]), []
    for shift in (0.0, 0.9 * spacing):
        _, first, cell = np.unique(cell_keys(points + shift, 1.8 * spacing), True, True)
        pairs.append(np.stack([owners, owners[first[cell]]], axis=1))
    group = components(np.concatenate(pairs), anchor + 1)
    shares = np.bincount(group[member[faces]], minlength=anchor + 1) / max(len(faces), 1)
    return piece.faces((group[member] == group[anchor]) | (shares[group[member]] > least))
