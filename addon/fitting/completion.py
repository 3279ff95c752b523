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
from .clouds import cell_keys, nearest, surface_points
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
    member, areas = piece.mesh.face_members(), piece.mesh.face_areas()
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
    rims = found.scan.rims
    if cut.is_square_to(symmetry.normal):
        middle = fitted.beyond(cut).beyond(Plane(-cut.normal, cut.offset - 2 * symmetry.offset))
        return [own.mirrored(symmetry).beyond(cut), _meeting(found, middle, cut, rims)]
    # A member with no stump at the cut would hang in the air, so it goes on to the mesh.
    points, faces = surface_points(fitted.mesh, SPACING)
    member, height = fitted.mesh.face_members(), cut.height(points)
    present = (nearest(points, found.scan.cloud(SPACING).points)[1] < PRESENT) & (height < 0)
    pieces, stumped = [], np.ones(len(member), bool)
    for label in np.unique(member[faces[height > 0]]):
        depth = height[present & (member[faces] == label)].max(initial=-10)
        if depth < -PRESENT:
            stumped &= member != label
            deeper = Plane(cut.normal, cut.offset + depth - 1.5 * PRESENT)
            pieces.append(fitted.faces(member == label).beyond(deeper))
    return [*pieces, _meeting(found, fitted.faces(stumped).beyond(cut), cut, rims)]


def _meeting(found: Recognised, piece: Piece, cut: Plane, rims: Floats) -> Piece:
    """Seams are matched in the model's frame, in which members are square to the axes."""
    if not len(piece.origins):
        return piece
    pose = found.pose
    normal = cut.normal @ turn(pose[0])
    plane = Plane(normal, float(cut.offset + pose[1:] @ normal))
    met = meet(piece.moved(to_model(piece.mesh.positions, pose)), plane, to_model(rims, pose))
    return met.moved(from_model(met.mesh.positions, pose))


def _past_the_tear(
    found: Recognised, tear: Plane, own: Piece, fitted: Piece, symmetry: Plane
) -> list[Piece]:
    """As past a cut, but each member is cut where the mesh's own ends."""
    scan, pieces = found.scan, [own.faces(np.zeros(len(own.origins), bool))]
    present, rims = scan.cloud(SPACING).points, scan.rims
    if sideways := tear.is_square_to(symmetry.normal):
        twin = own.mirrored(symmetry)
        twin = twin.faces(tear.height(twin.mesh.face_centres()) > -PRESENT)
        centres, theirs = twin.mesh.face_centres(), own.mesh.face_centres()
        pieces = [twin.faces(~np.isin(cell_keys(centres, 0.002), _cells_near(theirs, 0.002)))]
        if len(pieces[0].origins):
            present = np.concatenate([present, surface_points(pieces[0].mesh, SPACING)[0]])
    member = fitted.mesh.face_members()
    for label in np.unique(member):
        piece = fitted.faces(member == label)
        points = surface_points(piece.mesh, SPACING)[0]
        if sideways and np.abs(symmetry.height(points)).min() > PRESENT:
            continue  # only what crosses the middle can be missing from both sides
        past = points[tear.height(points) > 0]
        if not len(past) or np.mean(nearest(past, present)[1] > PRESENT) < 0.4:
            continue
        own_rims = rims[nearest(rims.mean(1), points)[1] < PRESENT]
        if np.mean(nearest(points, present)[1] > PRESENT) < 0.75 and len(own_rims):
            cut = Plane(tear.normal, float(np.quantile(own_rims @ tear.normal, 0.1)))
            flattened = own_rims - cut.height(own_rims)[..., None] * cut.normal
            piece = _meeting(found, piece.beyond(cut), cut, flattened)
        pieces.append(piece)
    return pieces


def _cells_near(points: Floats, size: float) -> Ints:
    """The cells that hold a point or come within half a cell of one."""
    shifts = size * (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5)
    return np.concatenate([cell_keys(points + shift, size) for shift in shifts])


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
    scan, fitted = found.scan, _as_piece(found, found.shape)
    own = Piece.whole(scan.mesh, np.zeros((len(scan.mesh.corners), 2)) if uvs is None else uvs)
    symmetry = symmetry_plane(scan, found.pose, SPACING)
    if scan.cut:
        return _delivered(scan, _past_the_cut(found, scan.cut, own, fitted, symmetry))
    if scan.opening:
        return _delivered(scan, _past_the_tear(found, scan.opening, own, fitted, symmetry))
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
    shape = found.shape_in(wanted)
    is_new = shape.layout.per_face([name not in current.parts for name in wanted.parts]) > 0
    return _delivered(found.scan, [_as_piece(found, shape).faces(is_new)])


def report(found: Recognised, added: Piece) -> str:
    done = f"Added {len(added.origins)} faces" if len(added.origins) else "Nothing is missing"
    return f"{done} ({found.summary})"
