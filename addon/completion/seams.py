"""Make new surface meet the edges that the damage opened, and join the two with a strip of faces.

Outlines have too few points to be worth a GPU, so they are matched on the CPU.
"""

from __future__ import annotations

import math

import numpy as np

from ..arrays import Flags, Floats, Ints, length, starts, unit
from ..geometry.boundaries import Boundary, points_along, welded
from ..geometry.clouds import scatter
from ..geometry.interpolation import extrapolate
from ..geometry.nearest import nearest
from ..geometry.pieces import Piece
from ..geometry.planes import Plane
from ..geometry.polygons import Polygons
from ..inference.registration.conforming import Deformation, Probes
from ..steps import Steps
from .members import SEAM

# In the scan's spacings:
SCALES = (4, 3, 2, 1.5, 1, 0.7, 0.5)  # of the rounds of closest points
SNAP, FADE = (
    1.2,
    4.0,
)  # how near an edge is brought exactly on to the other, and how far that is felt
FREEDOM, GRAIN = 2.5, 25
STEP, COURSE = 0.35, 7


def open_edges(piece: Piece) -> Boundary:
    return Boundary.of(piece.mesh.positions, piece.mesh.corners[piece.mesh.fans()])


def _along(edges: Boundary, spacing: float) -> tuple[Floats, Ints]:
    points, edge = points_along(edges.edges, max(STEP * spacing, float(edges.lengths.sum()) / 1200))
    return points[:: len(points) // 2000 + 1], edge[:: len(points) // 2000 + 1]


def meeting(piece: Piece, theirs: Boundary, cut: Plane | None, spacing: float) -> Steps[Piece]:
    """Deformed so that its own open edges lie just past `theirs`, in their section. Nothing moves
    towards a `cut` or away from it."""
    if not len(piece.origins) or not len(theirs) or not len(ours := open_edges(piece)):
        return piece
    (points, edge), (targets, their_edge) = _along(ours, spacing), _along(theirs, spacing)
    targets = targets + SEAM * spacing * theirs.onwards[their_edge]
    shares = length(points - ours.edges[edge, 0]) / (ours.lengths[edge] + 1e-12)
    # Near the edge, new surface also keeps the course of the old.
    mesh, triangles = piece.mesh, piece.mesh.corners[piece.mesh.fans()]
    near, chosen, weights, normals = scatter(mesh.positions, triangles, spacing)
    yield None
    is_near = nearest(near, points)[1] < COURSE * spacing
    probes = Probes(
        np.concatenate([ours.triangles[edge], triangles[chosen[is_near]]]),
        np.concatenate([np.column_stack([1 - shares, shares, 0 * shares]), weights[is_near]]),
    )
    some = slice(None, None, 3)
    runs = spacing * np.arange(1, COURSE + 1)[:, None, None] * theirs.onwards[their_edge[some]]
    facing = theirs.normals[np.concatenate([their_edge, *[their_edge[some]] * COURSE])]
    deformation = yield from Deformation.of.steps(mesh, 3 * spacing, GRAIN * spacing)
    demands = yield from deformation.drawn(
        probes,
        np.concatenate([ours.normals[edge], normals[is_near]]),
        np.full(len(probes.vertices), 0.5),
        (np.concatenate([targets, *(targets[some] + runs)]), facing),
        [scale * spacing for scale in SCALES],
        STEP * 2 * spacing,
        FREEDOM,
        "cpu",
    )
    moved = deformation.moved(demands)
    if cut:
        moved = moved - (cut.height(moved) - cut.height(mesh.positions))[:, None] * cut.normal
    ends, member = np.unique(ours.triangles[:, :2]), piece.mesh.vertex_members()
    match, gap = nearest(moved[ends], targets)
    left = (targets[match] - moved[ends]) * (gap < SNAP * spacing)[:, None]
    for each in np.unique(member[ends]):
        yield None
        own, ring = member == each, member[ends] == each
        moved[own] += extrapolate(moved[ends[ring]], left[ring], moved[own], FADE * spacing)
    return piece.moved(moved)


def _way(
    neighbours: dict[int, list[int]], positions: Floats, first: int, last: int, longest: float
) -> list[int]:
    """The vertices along open edges from one to another. With no way that short, it leaps."""
    ways, best = [([first], 0.0)], ([first, last], longest)
    for way, so_far in ways:
        if way[-1] == last and so_far < best[1]:
            best = way, so_far
        elif so_far < best[1] and len(ways) < 200:
            steps = (each for each in neighbours[way[-1]] if each not in way[-2:])
            ways += [
                ([*way, n], so_far + math.dist(positions[n], positions[way[-1]])) for n in steps
            ]
    return best[0]


def joined(piece: Piece, theirs: Boundary, reach: float) -> Steps[tuple[Piece, Flags]]:
    """With a face from each of `theirs` that is within `reach` to its own open edges. Also returns
    which of them are met. The new faces have the very vertices of both."""
    is_met = np.zeros(len(theirs), bool)
    if not len(piece.origins) or not len(theirs):
        return piece, is_met
    mesh = piece.mesh
    triangles, _ = yield from welded.steps(mesh.positions, mesh.corners[mesh.fans()])
    if not len(ours := (yield from Boundary.of.steps(mesh.positions, triangles))):
        return piece, is_met
    points, edge = points_along(ours.edges, reach / 8)
    yield None
    is_met = nearest(theirs.edges.mean(1), points)[1] < reach
    used, ends = np.unique(theirs.triangles[is_met, :2], return_inverse=True)
    theirs_at, ends = theirs.positions[used], ends.reshape(-1, 2)
    # Each of their vertices goes to the nearer end of the nearest edge.
    yield None
    both = ours.triangles[edge[nearest(theirs_at, points)[0]], :2]
    gaps = length(mesh.positions[both] - theirs_at[:, None])
    match = both[np.arange(len(both)), gaps.argmin(1)]
    exact = np.unique(ours.triangles[:, :2])
    closest, gap = nearest(theirs_at, mesh.positions[exact])
    is_same = gap < reach / 200
    match[is_same] = exact[closest[is_same]]
    positions = np.concatenate([mesh.positions, theirs_at[~is_same]])
    positions[match[is_same]] = theirs_at[is_same]
    number = np.where(is_same, match, len(mesh.positions) + np.cumsum(~is_same) - 1)

    yield None
    neighbours: dict[int, list[int]] = {}
    for a, b in [*ours.triangles[:, :2].tolist(), *ours.triangles[:, 1::-1].tolist()]:
        neighbours.setdefault(a, []).append(b)
    faces, firsts = [], []
    for (a, b), (first, last) in zip(number[ends].tolist(), match[ends].tolist(), strict=True):
        way = [first, last]
        if first != last and last not in neighbours[first]:
            yield None
            longest = 1.6 * math.dist(positions[first], positions[last]) + reach / 4
            way = _way(neighbours, positions, first, last, longest)
        if len(face := list(dict.fromkeys([a, *way, b]))) > 2:
            faces.append(face)
            firsts.append(first)
    if not faces:
        return piece.moved(positions[: len(mesh.positions)]), is_met
    yield None
    strip = Polygons(positions, np.concatenate(faces), starts([len(face) for face in faces]))
    beside = np.zeros(len(mesh.positions), int)
    beside[mesh.corners] = np.arange(len(mesh.corners))
    beside = beside[firsts]
    whole = Polygons(
        positions,
        np.concatenate([mesh.corners, strip.corners]),
        starts(np.concatenate([mesh.face_sizes, strip.face_sizes])),
    )
    density = yield from piece.uv_density()
    uvs = piece.uvs[beside[strip.corner_faces]] + density * _flattened(strip)
    origins = np.concatenate([piece.origins, piece.origins[mesh.corner_faces[beside]]])
    return Piece(whole, np.concatenate([piece.uvs, uvs]), origins), is_met


def _flattened(strip: Polygons) -> Floats:
    """[C, 2] each corner in its face's own plane, from that face's middle."""
    offsets = strip.positions[strip.corners] - strip.face_centres()[strip.corner_faces]
    along = unit(offsets[strip.face_starts[1:] - 1] - offsets[strip.face_starts[:-1]])
    first = (offsets * along[strip.corner_faces]).sum(1)
    rest = offsets - first[:, None] * along[strip.corner_faces]
    across = unit(rest[strip.face_starts[:-1]])[strip.corner_faces]
    return np.stack([first, (rest * across).sum(1)], axis=1)
