"""UVs in metres follow a move, so that a texture keeps its size on a shape that is stretched."""

import numpy as np

from ..arrays import Floats, Ints, components, length, unique_rows
from ..geometry.interpolation import interpolate
from ..geometry.polygons import Polygons
from .moves import Move
from .saved import SavedShape

NEAR = 0.015  # metres; a UV further than this from where it was made has been moved by hand
INTACT = 0.75  # the share of an island's points that must be in place, for it to follow
VOTERS, KNOTS = 48, 150


def _matched(saved: SavedShape, made: Floats, uvs: Floats) -> tuple[Ints, Floats]:
    """Which of the template's UV points each corner has, or -1; and the shape's own shift.

    As complex numbers, since rows of two are slow to gather."""
    vertices = saved.template_vertex[saved.mesh.corners]
    candidates = saved.layout.vertex_uvs.take(vertices, axis=1)
    gaps = uvs.view(np.complex64)[:, 0] - made.view(np.complex64)[:, 0].take(candidates)
    ours = np.flatnonzero(vertices >= 0)
    votes = np.append(gaps[:, ours[:: len(ours) // VOTERS + 1]], np.complex64(0))
    shift = votes[(np.abs(votes - votes[:, None]) < NEAR / 10).sum(1).argmax()]
    found, least = np.full(len(uvs), -1), np.where(vertices >= 0, NEAR, 0)
    for points, gap in zip(candidates, np.abs(gaps - shift), strict=True):
        found, least = np.where(gap < least, points, found), np.minimum(gap, least)
    return found, np.array([shift.real, shift.imag])


def _charts(mesh: Polygons, uvs: Floats) -> Ints:
    """For each corner, a number that all share whose UVs are joined."""
    points = unique_rows(np.column_stack([mesh.corners, np.nan_to_num(uvs).round(5)]))[1]
    return components(np.stack([points, points[mesh.following]], 1), len(points))[points]


def moved_uvs(move: Move, uvs: Floats) -> Floats:
    """The UVs [C, 2] of the mesh's corners. An island that its owner has moved, turned or scaled
    stays as it is."""
    saved, layout = move.saved, move.saved.layout
    if not (layout.in_metres and len(uvs) and length(np.diff(move.template, axis=0)).any()):
        return uvs
    uvs, (before, after) = np.ascontiguousarray(uvs, np.float32), layout.measured(move.template)
    points, shift = _matched(saved, before, uvs)
    islands, is_hit = layout.uv_islands, np.zeros(len(before) + 1, bool)
    is_hit[points] = True
    there = np.bincount(islands, saved.vertex[layout.uv_vertices] >= 0)
    follows = np.bincount(islands, is_hit[:-1]) >= INTACT * there
    own = np.append(np.where(follows[islands], islands, -1), np.int32(-1))[points]
    change = np.vstack([(after - before) * follows[islands, None], np.zeros(2, np.float32)])
    moved = uvs + change.take(points, axis=0)
    if (points >= 0).all():
        return moved

    charts, of_charts = _charts(saved.mesh, uvs), np.full(len(uvs), -1)
    np.maximum.at(of_charts, charts, own)
    for island in np.unique(of_charts[charts[points < 0]]):
        if island >= 0:
            knots = np.random.default_rng(0).permutation(np.flatnonzero(islands == island))[:KNOTS]
            asked = of_charts[charts] == island
            at, to = (np.pad(x, ((0, 0), (0, 1))) for x in (before[knots] + shift, uvs[asked]))
            moved[asked] = uvs[asked] + interpolate(at, change[knots], to)
    return moved
