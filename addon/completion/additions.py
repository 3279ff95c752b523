"""What to add to an external mesh. Its own geometry is never changed."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError
from ..geometry.boundaries import Boundary
from ..geometry.clouds import cell_keys, cells_near, surface_points
from ..geometry.nearest import nearest
from ..geometry.pieces import Piece
from ..geometry.planes import Plane
from ..geometry.polygons import Polygons
from ..inference.registration.pose import from_model, plane_to_model, to_model
from ..inference.registration.register import Registration
from ..inference.registration.scan import SPACING, Scan
from ..inference.registration.symmetry import mirror_near
from ..model.description import NONE
from ..model.toggles import toggled
from ..runtime.cores import one_thread
from ..shapes.shape import Shape
from . import seams
from .gaps import PRESENT, gaps

TWO_FACED = 0.85  # the share of a shape that its front must mirror of its rear, as a stool's does


def _mirror_across(found: Registration, opening: Plane, fitted: Piece) -> Plane | None:
    """The plane that reflects the mesh into its own missing side, if the fitted shape has one."""
    sides, ends = found.middle(0), found.middle(1)
    if opening.is_square_to(sides.normal):
        return mirror_near(found.scan, sides)
    if opening.is_square_to(ends.normal):
        points = surface_points(fitted.mesh, 2 * SPACING)[0]
        middle = Plane(ends.normal, float(np.mean(np.quantile(points @ ends.normal, [0, 1]))))
        if (
            np.mean(nearest(middle.mirror(points), points, found.scan.device)[1] < 0.035)
            > TWO_FACED
        ):
            return mirror_near(found.scan, middle)
    return None


def _met(found: Registration, piece: Piece, cut: Plane, boundary: Boundary) -> Piece:
    """Seams are matched in the model's frame, in which members are square to the axes."""
    pose = found.pose
    piece = piece.moved(to_model(piece.mesh.positions, pose))
    piece = seams.met(
        piece, plane_to_model(cut, pose), boundary.moved(to_model(boundary.positions, pose))
    )
    return piece.moved(from_model(piece.mesh.positions, pose))


def _past_the_cut(found: Registration, cut: Plane, own: Piece, fitted: Piece) -> list[Piece]:
    """The mesh's own reflection where that reaches, and the fitted shape elsewhere."""
    scan, pose = found.scan, found.pose
    mirror = _mirror_across(found, cut, fitted)
    if not len(own.origins):  # a cloud has neither faces to mirror nor cut sections to meet
        return [(fitted.mirrored(mirror) if mirror else fitted).beyond(cut)]
    if mirror:
        middle = fitted.beyond(cut).beyond(Plane(-cut.normal, cut.offset - 2 * mirror.offset))
        return [own.mirrored(mirror).beyond(cut), _met(found, middle, cut, scan.boundary)]
    pieces = seams.continued(
        fitted.moved(to_model(fitted.mesh.positions, pose)),
        plane_to_model(cut, pose),
        scan.boundary.moved(to_model(scan.boundary.positions, pose)),
        to_model(scan.cloud().points, pose),
        scan.device,
    )
    return [piece.moved(from_model(piece.mesh.positions, pose)) for piece in pieces]


def _past_the_tear(found: Registration, tear: Plane, own: Piece, fitted: Piece) -> list[Piece]:
    """As past a cut, but each member is cut where the mesh's own ends."""
    scan, pieces = found.scan, [own.faces(np.zeros(len(own.origins), bool))]
    present = scan.cloud().points
    if mirror := _mirror_across(found, tear, fitted):
        twin = own.mirrored(mirror)
        twin = twin.faces(tear.height(twin.mesh.face_centres()) > -PRESENT)
        centres, theirs = twin.mesh.face_centres(), own.mesh.face_centres()
        pieces = [twin.faces(~np.isin(cell_keys(centres, 0.002), cells_near(theirs, 0.002)))]
        present = np.concatenate([present, surface_points(pieces[0].mesh, SPACING)[0]])
    member = fitted.mesh.face_members()
    for label in np.unique(member):
        piece = fitted.faces(member == label)
        points = surface_points(piece.mesh, SPACING)[0]
        if mirror and np.abs(mirror.height(points)).min() > PRESENT:
            continue  # only what crosses the middle can be missing from both sides
        past = points[tear.height(points) > 0]
        if not len(past) or np.mean(nearest(past, present, scan.device)[1] > PRESENT) < 0.4:
            continue
        boundary = scan.boundary.only(
            nearest(scan.boundary.edges.mean(1), points, scan.device)[1] < PRESENT
        )
        if np.mean(nearest(points, present, scan.device)[1] > PRESENT) < 0.75 and len(boundary):
            cut = Plane(tear.normal, float(np.quantile(boundary.edges @ tear.normal, 0.1)))
            flat = boundary.positions.copy()
            flat[boundary.triangles[:, :2]] = cut.flattened(boundary.edges)
            piece = _met(found, piece.beyond(cut), cut, boundary.moved(flat))
        pieces.append(piece)
    return pieces


def _keypoints(found: Registration, fitted: Piece) -> Piece:
    """A model with no faces adds those of its points that lie past the opening."""
    points, opening = fitted.mesh.positions, found.scan.opening
    return fitted.moved(points[opening.height(points) > 0] if opening else points[:0])


def _as_piece(found: Registration, shape: Shape) -> Piece:
    """Its faces come from no face of the mesh, which a negative origin marks."""
    uvs = shape.uvs[shape.layout.uv_quads.ravel()[shape.layout.corners]]
    return Piece(found.placed(shape), uvs, np.full(len(shape.layout.quads), -1))


def _uv_density(piece: Piece) -> float:
    flat = np.pad(piece.uvs, ((0, 0), (0, 1)))
    in_uv = Polygons(flat, np.arange(len(flat)), piece.mesh.face_starts).face_areas().sum()
    return float(np.sqrt(in_uv / (piece.mesh.face_areas().sum() + 1e-12)))


def _delivered(scan: Scan, pieces: list[Piece], own: Piece | None = None) -> Piece:
    """As one piece in the mesh's own frame, each face with the mesh's face to look like. The
    model's UVs take the scale of the mesh's `own` there."""
    added, cloud = Piece.joined(pieces), scan.cloud()
    like, new = added.origins.copy(), added.origins < 0
    like[new] = cloud.faces[nearest(added.mesh.face_centres()[new], cloud.points, scan.device)[0]]
    uvs = added.uvs
    if own and new.any() and own.uvs.any():
        theirs = _uv_density(own.faces(np.bincount(like[new], minlength=len(own.origins)) > 0))
        if theirs and (ours := _uv_density(added.faces(new))):
            uvs = np.where(new[added.mesh.corner_faces, None], uvs * theirs / ours, uvs)
    return Piece(added.mesh.moved(scan.to_source(added.mesh.positions)), uvs, like)


@one_thread()
def missing(found: Registration, uvs: Floats | None = None) -> Piece:
    """Whatever the mesh has lost. Its own `uvs` [C, 2] go with what is mirrored from it."""
    scan, fitted = found.scan, _as_piece(found, found.shape)
    own = Piece.whole(scan.mesh, np.zeros((len(scan.mesh.corners), 2)) if uvs is None else uvs)
    if not len(fitted.origins):
        return _delivered(scan, [_keypoints(found, fitted)])
    if scan.cut:
        return _delivered(scan, _past_the_cut(found, scan.cut, own, fitted), own)
    if scan.opening:
        return _delivered(scan, _past_the_tear(found, scan.opening, own, fitted), own)
    return _delivered(scan, gaps(found, own, fitted), own)


def extra_part(found: Registration, group: str, option: str = "") -> Piece:
    """The parts that the fitted shape gains with that toggle group."""
    current = found.estimate.arrangements[0]
    if current.has(group) or option == NONE:
        has = f", and this one has {group} already" * current.has(group)
        raise ShapewrightError(
            f"Shapewright only adds to a mesh that it did not make{has}. Rebuild it to change or "
            "remove parts."
        )
    wanted = toggled(found.model.description, current, group, option)
    shape = found.shape_in(wanted)
    piece, is_new = _as_piece(found, shape), [name not in current.parts for name in wanted.parts]
    if len(piece.origins):
        return _delivered(found.scan, [piece.faces(shape.layout.per_face(is_new) > 0)])
    points = piece.mesh.positions[shape.layout.per_vertex(is_new) > 0]
    return _delivered(found.scan, [piece.moved(points)])
