"""Add what a stranger's mesh lacks. Its own geometry is never changed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints, components
from ..errors import ShapewrightError
from ..model import Model
from ..polygons import Polygons
from ..runtime import one_thread
from ..shape import build_shapes
from .clouds import nearest, scatter
from .pieces import Piece
from .scan import Plane, Scan
from .seams import meet, points_along
from .search import search
from .surface import from_model, to_model, turn
from .symmetry import symmetry_plane

SPACING = 0.014  # metres between the points that say where there is surface already
PRESENT = 0.025  # surface this near the mesh's own is there already
MISSING = 0.06  # and a region is missing only if it gets this far from it
WORST_FIT = 0.06  # the mean distance from mesh to model beyond which it is not of the class


@dataclass(frozen=True)
class Completion:
    added: Polygons  # in the mesh's frame
    uvs: Floats  # [C, 2]
    like: Ints  # [F] the mesh's face that each added face should look like
    style: str
    error: float  # the mean distance from the mesh to the fitted shape, in metres

    @property
    def report(self) -> str:
        done = f"Added {len(self.like)} faces" if len(self.like) else "Nothing is missing"
        return f"{done} (nearest style: {self.style}, within {1000 * self.error:.0f} mm)"


def _face_centres(mesh: Polygons) -> Floats:
    sums = np.add.reduceat(mesh.positions[mesh.corners], mesh.face_starts[:-1])
    return np.asarray(sums / mesh.face_sizes[:, None])


def _surface_points(mesh: Polygons, spacing: float) -> tuple[Floats, Ints]:
    """Points on a mesh, and the face of each."""
    fans = mesh.fans()
    chosen, weights, _ = scatter(mesh.positions, mesh.corners[fans], spacing)
    points = np.einsum("nc,nci->ni", weights, mesh.positions[mesh.corners[fans[chosen]]])
    return points, mesh.corner_faces[fans[chosen, 0]]


def _missing_regions(piece: Piece, present: Floats) -> tuple[Ints, Flags]:
    """Label the connected regions of faces that lie away from `present`, and say which labels
    get far enough from it to be more than misfit. Other faces have the label -1."""
    mesh = piece.mesh
    gap = nearest(mesh.positions, present)[1]
    face_gap = np.maximum.reduceat(gap[mesh.corners], mesh.face_starts[:-1])
    face_gap = np.maximum(face_gap, nearest(_face_centres(mesh), present)[1])
    away = face_gap > PRESENT
    label = components(mesh.sides[away[mesh.corner_faces]], len(gap))[
        mesh.corners[mesh.face_starts[:-1]]
    ]
    far = np.bincount(label[away], face_gap[away] > MISSING, len(gap) + 1) > 0
    return np.where(away, label, -1), far


def _without_a_cut(scan: Scan, own: Piece, fitted: Piece, symmetry: Plane) -> list[Piece]:
    """What the other side has and this one lacks; then what the model has and the mesh has lost,
    as a hole nearby or a missing floor contact shows."""
    present = scan.cloud(SPACING).points
    rims = points_along(scan.rims, SPACING)
    pieces = []
    if np.mean(nearest(symmetry.mirror(present[::7]), present)[1] < PRESENT) > 0.3:
        twin = own.mirrored(symmetry)
        region, far = _missing_regions(twin, present)
        pieces.append(twin.faces(far[region]))
        if len(pieces[0].origins):
            present = np.concatenate([present, _surface_points(pieces[0].mesh, SPACING)[0]])
            rims = rims[nearest(rims, present[len(scan.cloud(SPACING).points) :])[1] > PRESENT]
    region, far = _missing_regions(fitted, present)
    positions, floor = fitted.mesh.positions, fitted.mesh.positions[:, 2].min()
    telling = positions[:, 2] < floor + 0.005
    telling &= nearest(positions, present)[1] > 2 * MISSING
    if len(rims):
        telling |= nearest(positions, rims)[1] < PRESENT
    corner_region = region[fitted.mesh.corner_faces]
    lost = np.isin(region, corner_region[telling[fitted.mesh.corners]])
    return [*pieces, fitted.faces(far[region] & lost)]


def _past_the_cut(
    scan: Scan, own: Piece, fitted: Piece, symmetry: Plane, pose: Floats
) -> list[Piece]:
    """The mesh's own reflection where that reaches, and the fitted shape elsewhere."""
    assert scan.cut
    cut, pieces = scan.cut, []
    fitted = fitted.beyond(cut)
    if abs(cut.normal @ symmetry.normal) > 0.98:
        pieces.append(own.mirrored(symmetry).beyond(cut))
        if symmetry.offset <= cut.offset:
            return pieces
        fitted = fitted.beyond(Plane(-cut.normal, cut.offset - 2 * symmetry.offset))
    if not len(fitted.origins):
        return [*pieces, fitted]
    normal = cut.normal @ turn(pose[0])
    plane = Plane(normal, float(cut.offset + pose[1:] @ normal))
    met = meet(
        fitted.moved(to_model(fitted.mesh.positions, pose)), plane, to_model(scan.rims, pose)
    )
    return [*pieces, met.moved(from_model(met.mesh.positions, pose))]


@one_thread()
def complete_mesh(
    model: Model, decoder: str, mesh: Polygons, triangles: Ints, uvs: Floats | None = None
) -> Completion:
    """`mesh` is upright and in metres; `triangles` [T, 3] are its corners, and cover its faces."""
    scan = Scan(mesh, mesh.corners[triangles])
    estimate = search(model, decoder, scan)
    pose, style = estimate.pose[0], model.description.styles[estimate.arrangements[0].style]
    (shape,) = build_shapes(
        model, estimate.arrangements, list(estimate.decoded.codes), [""], "high"
    )
    whole = Polygons.of(from_model(shape.positions, pose), shape.layout.quads)
    cloud = scan.cloud(SPACING)
    error = float(nearest(cloud.points[::8], _surface_points(whole, SPACING)[0])[1].mean())
    if error > WORST_FIT:
        raise ShapewrightError(
            f"This does not look like an upright, life-size {model.description.name}: the nearest "
            f"one is {1000 * error:.0f} mm from it on average."
        )

    own = Piece.whole(scan.mesh, np.zeros((len(mesh.corners), 2)) if uvs is None else uvs)
    # The fitted shape's faces come from no face of the mesh, which a negative origin marks.
    fitted = Piece(
        whole, shape.uvs[shape.layout.uv_quads.ravel()], np.full(len(whole.face_sizes), -1)
    )
    symmetry = symmetry_plane(scan, pose, SPACING)
    pieces = (
        _past_the_cut(scan, own, fitted, symmetry, pose)
        if scan.cut
        else _without_a_cut(scan, own, fitted, symmetry)
    )
    added = Polygons.joined([piece.mesh for piece in pieces])
    like = np.concatenate([piece.origins for piece in pieces])
    if (like < 0).any():
        closest = nearest(_face_centres(added)[like < 0], cloud.points)[0]
        like[like < 0] = mesh.corner_faces[triangles[cloud.triangles[closest], 0]]
    uvs = np.concatenate([piece.uvs for piece in pieces])
    return Completion(added.moved(added.positions + scan.centre), uvs, like, style.title, error)
