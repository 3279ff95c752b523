"""What to add to a stranger's mesh. Its own geometry is never changed."""

from __future__ import annotations

import numpy as np

from ..arrays import Flags, Floats, Ints, components
from ..description import NONE
from ..editing import toggled
from ..errors import ShapewrightError
from ..polygons import Polygons
from ..runtime import one_thread
from ..shape import Shape
from .clouds import nearest, surface_points
from .pieces import Piece
from .recognition import SPACING, Recognised
from .scan import Plane, Scan
from .seams import meet, points_along
from .surface import from_model, to_model, turn
from .symmetry import symmetry_plane

PRESENT = 0.025  # surface this near the mesh's own is there already
MISSING = 0.06  # and a region is missing only if it gets this far from it


def _missing_regions(piece: Piece, present: Floats) -> tuple[Ints, Flags]:
    """Label the connected regions of faces that lie away from `present`, and say which labels
    get far enough from it to be more than misfit. Other faces have the label -1."""
    mesh = piece.mesh
    gap = nearest(mesh.positions, present)[1]
    face_gap = np.maximum.reduceat(gap[mesh.corners], mesh.face_starts[:-1])
    face_gap = np.maximum(face_gap, nearest(mesh.face_centres(), present)[1])
    away = face_gap > PRESENT
    region = components(mesh.sides[away[mesh.corner_faces]], len(gap))
    label = region[mesh.corners[mesh.face_starts[:-1]]]
    far = np.bincount(label[away], face_gap[away] > MISSING, len(gap) + 1) > 0
    return np.where(away, label, -1), far


def _whole_members(piece: Piece, chosen: Flags) -> Flags:
    """The chosen faces, and the rest of any member that is mostly chosen, such as its tenons."""
    mesh = piece.mesh
    member = components(mesh.sides, len(mesh.positions))[mesh.corners[mesh.face_starts[:-1]]]
    areas = mesh.face_areas()
    return chosen | (np.bincount(member, areas * chosen) > 0.7 * np.bincount(member, areas))[member]


def _without_a_cut(scan: Scan, own: Piece, fitted: Piece, symmetry: Plane) -> list[Piece]:
    """What the other side has and this one lacks; then what the model has and the mesh has lost,
    as a hole nearby or a missing foot shows."""
    present, rims, pieces = scan.cloud(SPACING).points, points_along(scan.rims, SPACING), []
    if np.mean(nearest(symmetry.mirror(present[::7]), present)[1] < PRESENT) > 0.3:
        twin = own.mirrored(symmetry)
        region, far = _missing_regions(twin, present)
        if far.any():
            pieces.append(twin.faces(_whole_members(twin, far[region])))
            mirrored = surface_points(pieces[0].mesh, SPACING)[0]
            present = np.concatenate([present, mirrored])
            rims = rims[nearest(rims, mirrored)[1] > PRESENT]
    region, far = _missing_regions(fitted, present)
    positions = fitted.mesh.positions
    telling = positions[:, 2] < positions[:, 2].min() + 0.005
    telling &= nearest(positions, present)[1] > 2 * MISSING
    if len(rims):
        telling |= nearest(positions, rims)[1] < PRESENT
    lost = np.isin(region, region[fitted.mesh.corner_faces][telling[fitted.mesh.corners]])
    return [*pieces, fitted.faces(_whole_members(fitted, far[region] & lost))]


def _past_the_cut(
    found: Recognised, cut: Plane, own: Piece, fitted: Piece, symmetry: Plane
) -> list[Piece]:
    """The mesh's own reflection where that reaches, and the fitted shape elsewhere."""
    pose, pieces, fitted = found.pose, [], fitted.beyond(cut)
    if abs(cut.normal @ symmetry.normal) > 0.98:
        pieces.append(own.mirrored(symmetry).beyond(cut))
        fitted = fitted.beyond(Plane(-cut.normal, cut.offset - 2 * symmetry.offset))
    if len(fitted.origins):
        normal = cut.normal @ turn(pose[0])
        plane = Plane(normal, float(cut.offset + pose[1:] @ normal))
        fitted = fitted.moved(to_model(fitted.mesh.positions, pose))
        fitted = meet(fitted, plane, to_model(found.scan.rims, pose))
        fitted = fitted.moved(from_model(fitted.mesh.positions, pose))
    return [*pieces, fitted]


def _as_piece(found: Recognised, shape: Shape) -> Piece:
    """Its faces come from no face of the mesh, which a negative origin marks."""
    uvs = shape.uvs[shape.layout.uv_quads.ravel()]
    return Piece(found.placed(shape), uvs, np.full(len(shape.layout.quads), -1))


def _delivered(scan: Scan, pieces: list[Piece]) -> Piece:
    """As one piece in the mesh's own frame, each face with the mesh's face to look like."""
    added = Polygons.joined([piece.mesh for piece in pieces])
    like, cloud = np.concatenate([piece.origins for piece in pieces]), scan.cloud(SPACING)
    like[like < 0] = cloud.faces[nearest(added.face_centres()[like < 0], cloud.points)[0]]
    uvs = np.concatenate([piece.uvs for piece in pieces])
    return Piece(added.moved(scan.to_source(added.positions)), uvs, like)


@one_thread()
def missing(found: Recognised, uvs: Floats | None = None) -> Piece:
    """Whatever the mesh has lost. Its own `uvs` [C, 2] go with what is mirrored from it."""
    scan, fitted = found.scan, _as_piece(found, found.shape())
    own = Piece.whole(scan.mesh, np.zeros((len(scan.mesh.corners), 2)) if uvs is None else uvs)
    symmetry = symmetry_plane(scan, found.pose, SPACING)
    if scan.cut:
        return _delivered(scan, _past_the_cut(found, scan.cut, own, fitted, symmetry))
    return _delivered(scan, _without_a_cut(scan, own, fitted, symmetry))


def extra_part(found: Recognised, group: str, option: str = "") -> Piece:
    """The parts that the fitted shape gains with that toggle group."""
    current = found.estimate.arrangements[0]
    if current.option(group) != NONE or option == NONE:
        raise ShapewrightError(
            f"Shapewright only adds to a mesh that it did not make, and this one has {group} "
            "already. Rebuild it to change or remove parts."
        )
    wanted = toggled(found.model.description.styles[current.style], current, group, option)
    shape = found.shape(wanted)
    is_new = shape.layout.per_face([name not in current.parts for name in wanted.parts]) > 0
    return _delivered(found.scan, [_as_piece(found, shape).faces(is_new)])


def report(found: Recognised, added: Piece) -> str:
    done = f"Added {len(added.origins)} faces" if len(added.origins) else "Nothing is missing"
    return f"{done} ({found.summary})"
