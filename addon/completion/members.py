"""The one rule, member by member: what is lost comes from the mesh's own mirror image where that
has it, and otherwise from the fitted shape.

A member that runs through an opened edge, or along surface that the mesh has, is trimmed. It, or
each piece that is left of it, then comes whole or not at all.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ..arrays import Flags, Floats, Ints, components, length, sum_by
from ..geometry.boundaries import Boundary, in_one_place, points_along
from ..geometry.chunked import by_rows, is_in
from ..geometry.clouds import cell_keys, cells_near, surface_points
from ..geometry.loop_cuts import loop_cut
from ..geometry.nearest import nearest
from ..geometry.pieces import Piece
from ..geometry.planes import Plane
from ..geometry.polygons import Polygons
from ..inference.registration.damage import Damage
from ..inference.registration.scan import Scan
from ..steps import Steps

Vacancy = Callable[[Floats], tuple[Floats, Floats]]  # as `Damage.vacancy` gives it
LIKELY = 0.4  # the mean chance of a loss, over a piece that comes
VACANT, PAST_A_CUT = 0.6, 0.85  # the share of a member that must be lost, for it to come whole
# In the scan's spacings:
THROUGH = 2.5  # a member this near an opened edge runs through it
MIRROR_SLACK, FIT_SLACK = 0.8, 3.0  # how far each may be from the surface that it stands for
MIRROR_SEAM, SEAM = 0.1, 0.5  # the width of the faces that join each to the mesh


def _means(mesh: Polygons, member: Ints, spread: tuple[Floats, Ints], values: Floats) -> Floats:
    """[K, F] for each face, the means over its member of some `values` [K, N] of points that are
    `spread` over the faces. A member too small to have a point takes the nearest."""
    (points, faces), firsts = spread, np.unique(member, return_index=True)[1]
    firsts = firsts[~np.isin(member[firsts], member[faces])]
    borrowed = nearest(mesh.positions[mesh.corners[mesh.face_starts[firsts]]], points)[0]
    owners = member[np.concatenate([faces, firsts])]
    sums = sum_by(owners, np.hstack([values, values[:, borrowed]]).T, 0)
    return np.asarray(sums[member].T / np.bincount(owners)[member])


def _chances(mesh: Polygons, member: Ints, spacing: float, vacancy: Vacancy) -> Floats:
    """For each face, the mean chance of a loss over its member."""
    spread = surface_points(mesh, 2 * spacing)
    return np.asarray(_means(mesh, member, spread, vacancy(spread[0])[1][None])[0])


def _signs(points: Floats, scan: Scan, vacancy: Vacancy, edges: Boundary) -> Floats:
    """[3, N] whether each place is vacant, the chance that it is lost, and if it is at an edge."""
    heights, chances = vacancy(points)
    outline = points_along(edges.thinned(2000).edges, scan.spacing)[0]
    gaps = nearest(points, outline, scan.device)[1] if len(edges) else heights + np.inf
    return np.stack([heights > 0, chances * (heights > 0), gaps < THROUGH * scan.spacing])


def _verdicts(damage: Damage, vacant: Floats, lost: Floats, through: Floats) -> tuple[Flags, Flags]:
    """From a member's mean signs: whether it comes whole, and whether it is trimmed."""
    if damage.cut:  # the mesh shows every member that crosses it
        is_trimmed = (through > 0) | (damage.scan.is_cloud & (vacant < PAST_A_CUT))
        return ~is_trimmed & (vacant >= PAST_A_CUT), is_trimmed & (vacant > 0)
    is_trimmed = (through > 0) | (vacant < VACANT)
    return ~is_trimmed & (lost > LIKELY * vacant), is_trimmed & (
        lost > np.where(through > 0, 0.005, LIKELY / 2)
    )


def _likely(piece: Piece, scan: Scan, vacancy: Vacancy) -> Steps[Piece]:
    """Those of its connected pieces that are probably lost, and are more than flakes."""
    if not len(piece.origins):
        return piece
    mesh = piece.mesh
    corners = (yield from in_one_place.steps(mesh.positions))[mesh.corners]
    labels = Polygons(mesh.positions, corners, mesh.face_starts).face_members()
    yield None
    lost = _chances(mesh, labels, scan.spacing, vacancy)
    yield None
    areas = np.bincount(labels, mesh.face_areas())[labels]
    return piece.faces(lost > LIKELY + 2 * scan.spacing**2 / (areas + 1e-12))


def _is_among(points: Floats, others: Floats, size: float) -> Flags:
    """Whether each is in the place of one of the `others`, to within about that size."""
    theirs = np.sort(cell_keys(others, size))
    keys = cells_near(points, size)
    is_found = theirs[theirs.searchsorted(keys).clip(max=len(theirs) - 1)] == keys
    return np.asarray(is_found.reshape(8, -1).any(0))


def _past_the_cut(twin: Piece, damage: Damage, cut: Plane) -> Steps[Piece]:
    """Where its edge has the very vertices of the cut, the two need no faces between them."""
    yield None
    exact, size = twin.beyond(cut), damage.scan.spacing / 200
    yield None
    ours = exact.mesh.positions[np.abs(cut.height(exact.mesh.positions)) < size]
    if len(ours) and _is_among(damage.boundary.edges[:, 0], ours, size).all():
        return exact
    return exact.beyond(Plane(cut.normal, cut.offset + MIRROR_SEAM * damage.scan.spacing))


def from_its_reflection(damage: Damage, own: Piece, mirror: Plane) -> Steps[Piece]:
    scan, cut = damage.scan, damage.cut
    if cut and cut.mirrored(mirror).normal @ cut.normal > 0.999:
        return own.faces(np.zeros(len(own.origins), bool))
    member = yield from scan.members()
    yield None
    mesh = own.mesh.moved(mirror.mirror(own.mesh.positions))
    firsts = mesh.corners[mesh.face_starts[:-1]]
    if cut:
        is_past = (
            np.maximum.reduceat(cut.height(mesh.positions)[mesh.corners], mesh.face_starts[:-1]) > 0
        )
        yield None
        twin = own.faces(is_past & (member >= 0)).mirrored(mirror)
        return (yield from _past_the_cut(twin, damage, cut))
    vacancy, cloud = partial(damage.vacancy, slack=MIRROR_SLACK), scan.cloud.only(slice(3500))
    yield None
    signs = _signs(images := mirror.mirror(cloud.points), scan, vacancy, damage.boundary)
    yield None
    is_whole, is_trimmed = _verdicts(
        damage, *_means(mesh, member + 1, (images, cloud.faces), signs)
    )

    def apart(ones: Ints, others: Ints) -> Floats:
        return length(mesh.positions.take(ones, 0) - mesh.positions.take(others, 0))

    # Of a dense mesh, only the faces near a vacant place need be looked at.
    cell, sizes = (
        4 * scan.spacing,
        (yield from by_rows(apart, mesh.corners, firsts[mesh.corner_faces])),
    )
    keys = yield from by_rows(partial(cell_keys, spacing=cell), mesh.positions)
    is_near = (yield from is_in(keys, cells_near(images[signs[0] > 0], cell)))[firsts]
    is_trimmed &= is_near | (np.maximum.reduceat(sizes, mesh.face_starts[:-1]) > 2 * scan.spacing)
    yield None
    some = (is_whole | is_trimmed) & (member >= 0)
    twin, is_whole, is_trimmed = own.faces(some).mirrored(mirror), is_whole[some], is_trimmed[some]
    mesh, size, centres = twin.mesh, scan.spacing / 50, twin.mesh.face_centres()
    yield None
    theirs = own.mesh.face_centres()
    yield None
    is_new = ~_is_among(centres, theirs, size)
    yield None
    # Faces stay as they are, so one comes only if all of it is lost.
    is_trimmed &= is_new
    is_trimmed[is_trimmed] = vacancy(centres[is_trimmed])[0] > 0
    yield None
    is_large = mesh.face_areas() > (scan.spacing / 2) ** 2
    faces = mesh.corner_faces[corners := (is_trimmed & is_large)[mesh.corner_faces]]
    inside = 0.7 * mesh.positions[mesh.corners[corners]] + 0.3 * centres[faces]
    is_covered = (
        np.bincount(faces, vacancy(inside)[0] < -size, len(centres)) > mesh.face_sizes / 2.5
    )
    trimmed = yield from _likely(twin.faces(is_trimmed & ~is_covered), scan, vacancy)
    return Piece.joined([twin.faces(is_whole & is_new), trimmed])


def from_the_fit(
    damage: Damage, fitted: Piece, mirror: Plane | None, edges: Boundary
) -> Steps[Piece]:
    """What is lost on both sides of the `mirror`; with none, all that is lost."""
    scan, own = damage.scan, partial(damage.vacancy, slack=FIT_SLACK)
    sides: list[Vacancy] = [own, *([lambda points: own(mirror.mirror(points))] if mirror else [])]

    def vacancy(points: Floats) -> tuple[Floats, Floats]:
        heights, chances = np.min([side(points) for side in sides], axis=0)
        return heights, chances

    member = fitted.mesh.face_members()
    if scan.is_cloud and not damage.cut:  # with no edge at which to trim, it all comes
        chances = _chances(fitted.mesh, member, scan.spacing, vacancy)
        return fitted.faces(np.full(len(member), chances.max() > LIKELY))
    spread = surface_points(fitted.mesh, 2 * scan.spacing)
    yield None
    signs = _signs(spread[0], scan, vacancy, edges)
    yield None
    is_whole, is_trimmed = _verdicts(damage, *_means(fitted.mesh, member, spread, signs))
    trimmed = fitted.faces(is_trimmed)
    if not damage.cut:
        trimmed = loop_cut(trimmed, 2.5 * scan.spacing)
    for side in sides:
        yield None
        seam = SEAM * scan.spacing * bool(len(edges))
        trimmed = trimmed.where(side(trimmed.mesh.positions)[0] - seam)
    return Piece.joined([fitted.faces(is_whole), (yield from _likely(trimmed, scan, vacancy))])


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
