"""What to add to an external mesh. Its own geometry is never changed."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..arrays import Floats, length
from ..errors import ShapewrightError
from ..geometry.boundaries import Boundary
from ..geometry.chunked import by_rows, nearest_in_steps
from ..geometry.clouds import scatter, surface_points
from ..geometry.faces import area_normals
from ..geometry.nearest import nearest
from ..geometry.pieces import Piece
from ..geometry.planes import MIDDLE, Plane
from ..inference.registration.damage import Damage
from ..inference.registration.register import Registration
from ..inference.registration.scan import Scan
from ..inference.registration.symmetry import mirror_near
from ..model.description import NONE, Arrangement, label_of
from ..model.toggles import offered, toggled
from ..runtime.cores import one_thread
from ..shapes.shape import Shape
from ..steps import Steps, pausable
from . import members, seams
from .sections import continued

TWO_FACED = 0.85  # the share of a shape that its front must mirror of its rear, as a stool's does
MIRROR_REACH, FIT_REACH = 1.5, 3.0  # in spacings: how far apart two edges are that get joined


def _as_piece(shape: Shape) -> Piece:
    """Its faces come from no face of the mesh, which a negative origin marks."""
    layout = shape.layout
    uvs = shape.uvs[layout.uv_quads.ravel()[layout.corners]]
    return Piece(
        layout.polygons(shape.positions.astype(float)), uvs, np.full(len(layout.quads), -1)
    )


def _points_on(piece: Piece, spacing: float) -> Steps[Floats]:
    """Its `surface_points`. A mirror image may have as many faces as the mesh."""
    yield None
    mesh = piece.mesh
    if not len(triangles := mesh.corners[mesh.fans()]):
        return mesh.positions
    normals = yield from by_rows(partial(area_normals, mesh.positions), triangles)
    points = scatter(mesh.positions, triangles, spacing, normals)[0]
    yield None
    return points


def _mirror(found: Registration, fitted: Piece) -> Steps[Plane]:
    """The plane that reflects the mesh into what it has lost."""
    scan, cut = found.scan, found.damage.cut
    if cut and cut.is_square_to(np.array([0.0, 1, 0])):
        points = surface_points(fitted.mesh, 2 * scan.spacing)[0]
        middle = Plane(cut.normal, float(np.mean(np.quantile(points @ cut.normal, [0, 1]))))
        gaps = nearest(middle.mirror(points), points, scan.device)[1]
        if np.mean(gaps < 2.5 * scan.spacing) > TWO_FACED:
            return (yield from mirror_near.steps(scan, cut, middle, 2 * scan.spacing))
    return MIDDLE


def _delivered(scan: Scan, added: Piece, own: Piece | None = None) -> Steps[Piece]:
    """In the mesh's own frame, each face with the mesh's face to look like. The model's UVs take
    the scale of the mesh's `own` there."""
    cloud, like, new, uvs = scan.cloud, added.origins.copy(), added.origins < 0, added.uvs
    yield None
    centres = added.mesh.face_centres()[new]
    like[new] = cloud.faces[(yield from nearest_in_steps(centres, cloud.points, scan.device))]
    if own and new.any() and own.uvs.any():
        yield None
        alike = own.faces(np.bincount(like[new], minlength=len(own.origins)) > 0)
        theirs = yield from alike.uv_density()
        if theirs and (ours := (yield from added.faces(new).uv_density())):
            uvs = np.where(new[added.mesh.corner_faces, None], uvs * theirs / ours, uvs)
    return Piece(added.mesh.moved(scan.to_source(added.mesh.positions)), uvs, like)


def _left_open(twin: Piece, edges: Boundary, mirror: Plane, reach: float) -> Steps[Boundary]:
    """The `edges`, and their mirror images on the twin."""
    if not len(twin.origins) or not len(edges):
        return edges
    images = edges.moved(mirror.mirror(edges.positions))
    images = Boundary(images.positions, images.triangles[:, [1, 0, 2]], images.around)
    match = yield from nearest_in_steps(ends := images.edges[:, 0], twin.mesh.positions)
    gaps = length(ends - twin.mesh.positions[match])
    return Boundary.joined(edges, images.only(gaps < reach / 100))


def _modelled(
    damage: Damage, fitted: Piece, twin: Piece, mirror: Plane, edges: Boundary
) -> Steps[Piece]:
    """What the `twin` leaves for the fitted shape to supply, joined to the `edges` still open."""
    scan, spacing = damage.scan, damage.scan.spacing
    new = yield from members.from_the_fit(damage, fitted, mirror, edges)
    new = yield from seams.meeting(new, edges, damage.cut, spacing)
    new, is_met = yield from seams.joined(new, edges, FIT_REACH * spacing)
    if len(edges := edges.only(~is_met)):
        points = yield from _points_on(Piece.joined([twin, new]), spacing)
        new = Piece.joined([new, *continued(edges, damage.cut, points, scan.device)])
    present = np.concatenate([scan.cloud.points, (yield from _points_on(twin, spacing))])
    return members.attached(new, present, spacing, 0.2)


def _lost(found: Registration, own: Piece, fitted: Piece) -> Steps[Piece]:
    damage, scan, spacing = found.damage, found.scan, found.scan.spacing
    if scan.is_cloud:  # it has neither faces to mirror nor edges to meet
        added = yield from members.from_the_fit(damage, fitted, None, damage.boundary)
        return added.faces(np.full(len(added.origins), not damage.is_doubtful))
    mirror = yield from _mirror(found, fitted)
    added = yield from members.from_its_reflection(damage, own, mirror)
    yield None
    added, is_met = yield from seams.joined(added, damage.boundary, MIRROR_REACH * spacing)
    if not damage.is_doubtful:
        edges = yield from _left_open(added, damage.boundary.only(~is_met), mirror, spacing)
        added = Piece.joined([added, (yield from _modelled(damage, fitted, added, mirror, edges))])
    yield None
    is_slight = not is_met.any() and (
        added.mesh.face_areas().sum() < damage.slight * (yield from scan.area())
    )
    return added.faces(np.zeros(len(added.origins), bool)) if is_slight else added


@pausable
def missing(
    found: Registration, uvs: Floats | None = None, where: Floats | None = None
) -> Steps[Piece]:
    """Whatever the mesh has lost, or only what reaches into the box `where`. The mesh's own `uvs`
    [C, 2] go with what is mirrored from it."""
    with one_thread():
        return (yield from _missing(found, uvs, where))


def _missing(found: Registration, uvs: Floats | None, where: Floats | None) -> Steps[Piece]:
    scan = found.scan
    own = Piece.whole(scan.mesh, np.zeros((len(scan.mesh.corners), 2)) if uvs is None else uvs)
    if found.damage.is_none:
        return own.faces(np.zeros(len(own.origins), bool))
    yield None
    fitted = _as_piece((yield from found.fitted()))
    yield None
    if not len(fitted.origins):  # a model with no faces adds points
        points = fitted.mesh.positions
        is_lost = found.damage.vacancy(points, members.FIT_SLACK)[1] > 0.5
        return (yield from _delivered(scan, fitted.moved(points[is_lost])))
    added = yield from _lost(found, own, fitted)
    if where is not None and len(added.origins):
        points = yield from _points_on(added, scan.spacing)
        places, margin = scan.to_source(points), 2 * scan.spacing / np.linalg.norm(scan.matrix[0])
        is_inside = ((where[0] - margin < places) & (places < where[1] + margin)).all(1)
        added = members.attached(added, points[is_inside], scan.spacing, 1)
    return (yield from _delivered(scan, added, own))


def _gaining(found: Registration, group: str, option: str) -> tuple[Arrangement, list[bool]]:
    """An arrangement with that group, and which of its parts are new. Another form of a part that
    the mesh has, such as a shell that rises into arms, cannot be added to it."""
    description, current = found.model.description, found.arrangement
    wanted, had = toggled(description, current, group, option), set(map(label_of, current.parts))
    others = [] if option else offered(description, current, group)
    for each in (wanted, *(toggled(description, current, group, o) for o in others if o != NONE)):
        if any(is_new := [label_of(name) not in had for name in each.parts]):
            return each, is_new
    raise ShapewrightError(
        f"That would change the shape of what this {description.name} has. Rebuild it first."
    )


def extra_part(found: Registration, group: str, option: str = "") -> Steps[Piece]:
    """The parts that the fitted shape gains with that toggle group."""
    current = found.arrangement
    if current.has(group) or option == NONE:
        has = f", and this one has {group} already" * current.has(group)
        raise ShapewrightError(
            f"Shapewright only adds to a mesh that it did not make{has}. Rebuild it to change or "
            "remove parts."
        )
    wanted, is_new = _gaining(found, group, option)
    shape, vertices = yield from found.with_parts(wanted, is_new)
    if len((piece := _as_piece(shape)).origins):
        piece = piece.faces(shape.layout.per_face(is_new) > 0)
    else:
        piece = piece.moved(piece.mesh.positions[vertices])
    return (yield from _delivered(found.scan, piece))
