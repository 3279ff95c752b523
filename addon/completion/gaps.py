"""What a mesh has lost when no whole side is gone: a member, or a patch of one.

A whole chair is never quite the fitted one, nor quite symmetric, so a difference alone is not
enough. Something else must show that it is a loss.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..arrays import Flags, Floats, components
from ..geometry.boundaries import points_along
from ..geometry.clouds import roughly_nearest, surface_points
from ..geometry.nearest import nearest
from ..geometry.pieces import Piece
from ..geometry.planes import Plane, compass
from ..inference.registration.register import Registration
from ..inference.registration.scan import SPACING, Scan
from ..inference.registration.symmetry import mirror_near, own_mirror

PRESENT = 0.025  # surface this near the mesh's own is there already
MISSING = 0.06  # and a region is missing only if it gets this far from it
TENON = 0.12  # the furthest that a member goes on into others
CLOSE_FIT = 0.95  # the share of the mesh that a fit must follow to be believed over it
CASTORS = 0.18  # below this height, things such as castors and star bases face any way
MOSTLY_MIRRORED = 0.78
LARGE = 0.05  # m² of surface


def _regions(piece: Piece, present: Floats, device: str) -> Iterator[tuple[Flags, Floats]]:
    """Each connected region of faces that gets far from `present`, and its points that are away."""
    mesh = piece.mesh
    points, faces = surface_points(mesh, SPACING)
    gap = nearest(points, present, device)[1]
    # A face too small to have a point of its own goes with the nearest one.
    face_gap = np.zeros(len(piece.origins))
    bare = np.bincount(faces, minlength=len(face_gap)) == 0
    if (gap > MISSING).any():
        face_gap[bare] = gap[roughly_nearest(mesh.face_centres()[bare], points, SPACING, device)]
    np.maximum.at(face_gap, faces, gap)
    away = face_gap > PRESENT
    region = components(mesh.sides[away[mesh.corner_faces]], len(mesh.positions))
    label = np.where(away, region[mesh.corners[mesh.face_starts[:-1]]], -1)
    for each in np.unique(label[face_gap > MISSING]):
        if (own := (label[faces] == each) & (gap > PRESENT)).sum() > 10:
            yield label == each, points[own]


def _whole_members(piece: Piece, regions: list[Flags], share: float, device: str) -> Piece:
    """The regions, and the rest of any member with that `share` in them, if that is only its
    tenons. What runs on further is a length that the mesh still has."""
    mesh, chosen = piece.mesh, np.any([np.zeros(len(piece.origins), bool), *regions], axis=0)
    if chosen.any():
        member, areas = mesh.face_members(), mesh.face_areas()
        mostly = np.bincount(member, areas * chosen) > share * np.bincount(member, areas)
        asked = np.flatnonzero((mostly[member] & ~chosen)[mesh.corner_faces])
        if len(asked):
            lost = mesh.positions[mesh.corners[chosen[mesh.corner_faces]]]
            is_far = nearest(mesh.positions[mesh.corners[asked]], lost, device)[1] > TENON
            mostly[member[mesh.corner_faces[asked[is_far]]]] = False
        chosen |= mostly[member]
    return piece.faces(chosen)


def _stands(points: Floats) -> bool:
    """Whether its feet reach well beyond its middle on every side."""
    feet = points[points[:, 2] < points[:, 2].min() + 0.025] - points.mean(0)
    return bool((feet @ compass(np.arange(24) * np.pi / 12).T).max(0).min() > 0.04)


def _one_sided_holes(scan: Scan, mirror: Plane) -> Floats:
    """Points on the holes that only one side has. Modellers leave the others open on purpose."""
    boundary = points_along(scan.boundary.thinned(5000).edges, SPACING)
    return (
        boundary[nearest(mirror.mirror(boundary), boundary, scan.device)[1] > PRESENT]
        if len(boundary)
        else boundary
    )


def _bare(scan: Scan, points: Floats) -> Flags:
    """Which points are far from the mesh, and not inside it."""
    cloud = scan.cloud()
    match, gap = nearest(points, cloud.points, scan.device)
    outside = ((points - cloud.points[match]) * cloud.normals[match]).sum(1) > -0.5 * gap
    return np.asarray((gap > MISSING) & outside)


def _share_near(scan: Scan, points: Floats, others: Floats, reach: float = PRESENT) -> float:
    return float(np.mean(nearest(points, others, scan.device)[1] < reach)) if len(points) else 0.0


def _from_the_other_side(found: Registration, own: Piece, expected: Floats) -> list[Piece]:
    """Where the fitted shape has it too, or it would close a hole, or the mesh cannot stand."""
    scan, present = found.scan, found.scan.cloud().points
    planes = (mirror_near(scan, found.middle(0)), own_mirror(scan)[0])
    shares = [_share_near(scan, plane.mirror(present[::7]), present, SPACING) for plane in planes]
    if max(shares) < MOSTLY_MIRRORED:
        return []
    mirror = planes[int(np.argmax(shares))]
    twin, holes, stands = own.mirrored(mirror), _one_sided_holes(scan, mirror), _stands(present)

    def is_lost(points: Floats) -> bool:
        if _share_near(scan, holes, points, 2 * PRESENT) > 0.25:
            return True
        if points[:, 2].min() < scan.bottom + PRESENT and not stands:
            return True
        if points[:, 2].max() < scan.bottom + CASTORS:
            return False
        return _share_near(scan, points, expected) > 0.75 and bool(_bare(scan, points).mean() > 0.4)

    lost = [faces for faces, points in _regions(twin, present, scan.device) if is_lost(points)]
    return [_whole_members(twin, lost, 0.7, scan.device)]


def gaps(found: Registration, own: Piece, fitted: Piece) -> list[Piece]:
    """First what the mesh's other side has; then fitted legs, if it cannot stand without them, and
    a close fit's seat or top."""
    scan, expected = found.scan, surface_points(fitted.mesh, SPACING)[0]
    pieces = _from_the_other_side(found, own, expected) if len(own.origins) else []
    mirrored = [surface_points(piece.mesh, SPACING)[0] for piece in pieces]
    present, floor = np.concatenate([scan.cloud().points, *mirrored]), expected[:, 2].min()
    stands = _stands(present) and present[:, 2].min() < floor + MISSING
    close = _share_near(scan, present[::7], expected, 1.4 * SPACING) > CLOSE_FIT

    def is_lost(points: Floats) -> bool:
        if points[:, 2].min() < floor + 2 * MISSING:
            return not stands and bool(points[:, 2].min() < floor + PRESENT)
        is_level = np.ptp(points[:, :2], axis=0).min() > max(0.2, 2 * float(np.ptp(points[:, 2])))
        return bool(close and is_level and _bare(scan, points).sum() * SPACING**2 > LARGE)

    lost = [faces for faces, points in _regions(fitted, present, scan.device) if is_lost(points)]
    return [*pieces, _whole_members(fitted, lost, 0.35, scan.device)]
