"""Make other people's faces fit to be a template: joined, wound one way, capped and few enough."""

from __future__ import annotations

from dataclasses import replace

import fast_simplification
import numpy as np

from shapewright.arrays import (
    Flags,
    Floats,
    Ints,
    components,
    length,
    pair_keys,
    sum_by,
    unique_rows,
    unit,
)
from shapewright.geometry.boundaries import in_one_place
from shapewright.geometry.faces import area_normals, halves, real_corners, sides, triangulate
from shapewright.geometry.polygons import Polygons

from .labelled import LabelledPart
from .surfaces import Surfaces, diagonal, pieces_of

TWO_SIDED = 0.3  # of its faces lie on others, in a mesh that stores each side
CREASED = np.cos(np.radians(50))
_NEXT = np.array([1, 2, 3, 0])


def _following(corners: Ints) -> Ints:
    return corners - corners % 4 + _NEXT[corners % 4]


def _pairs(quads: Ints, corners: Ints) -> Ints:
    """[E, 2] of those corners, the two that leave each edge which has just two."""
    keys = pair_keys(np.sort(sides(quads)[corners]))
    order = keys.argsort(kind="stable")
    _, first, uses = np.unique(keys[order], return_index=True, return_counts=True)
    return corners[order[first[uses == 2, None] + np.arange(2)]]


def twins(quads: Ints) -> Ints:
    """[E, 2] the corners that leave each edge with two faces."""
    return _pairs(quads, np.flatnonzero(real_corners(quads)))


def _once(part: LabelledPart, places: Ints) -> Ints:
    """The faces that have three corners or more, and repeat no other."""

    def firsts(quads: Ints) -> Ints:
        return np.sort(unique_rows(np.sort(np.where(real_corners(quads), quads, -1)))[0])

    welded = places[part.quads]
    kept = firsts(welded)
    if len(kept) > (1 - TWO_SIDED) * len(welded):
        kept = firsts(part.quads)
    distinct = 1 + (np.diff(np.sort(welded[kept])) > 0).sum(1)
    return kept[(distinct >= 3) & (distinct == real_corners(welded[kept]).sum(1))]


def _turned_over(part: LabelledPart, pairs: Ints, agree: Flags) -> Flags:
    """The faces to reverse, so that neighbours `agree` and each piece faces outwards."""
    count, (one, other) = len(part.quads), (pairs // 4).T
    # A node for each side of each face. Those on one side of a piece are connected.
    links = [(one + count * side, other + count * (side ^ ~agree)) for side in (0, 1)]
    front, back = components(np.concatenate(links, axis=1).T, 2 * count).reshape(2, -1)
    piece, signs = np.minimum(front, back), np.where(front <= back, 1, -1)
    centres, areas = part.positions[part.quads].mean(1), part.face_areas
    middles = sum_by(piece, centres * areas[:, None], count)
    middles /= np.bincount(piece, areas, count)[:, None] + 1e-300
    cones = ((centres - middles[piece]) * area_normals(part.positions, part.quads)).sum(1)
    # A flat sheet encloses nothing, and stays as most of it is.
    votes = signs * (cones + 1e-4 * diagonal(part.positions) * areas)
    return np.asarray(signs * np.bincount(piece, votes)[piece] < 0)


def stitched(part: LabelledPart) -> tuple[LabelledPart, Ints]:
    """With each face once, joined to its neighbours and facing outwards; and which those are.

    Faces that share an edge in the file stay so. Other edges are joined where just two lie in one
    place, so solids that only meet remain separate pieces.
    """
    places = in_one_place(part.positions)
    kept = _once(part, places)
    part = replace(
        part, quads=part.quads[kept], uvs=part.uvs[kept], materials=part.face_materials[kept]
    )
    welded = places[part.quads]
    real = real_corners(welded).ravel()
    pairs = _pairs(part.quads, np.flatnonzero(real))
    is_free = real & (np.bincount(pairs.ravel(), minlength=len(real)) == 0)
    one, other = (pairs := np.concatenate([pairs, _pairs(welded, np.flatnonzero(is_free))])).T
    agree, doubled = welded.ravel()[one] != welded.ravel()[other], np.flatnonzero(~real)
    joins = [
        (one, np.where(agree, _following(other), other)),
        (_following(one), np.where(agree, other, _following(other))),
        (doubled, _following(doubled)),
    ]
    fans = components(np.concatenate(joins, axis=1).T, len(real))
    firsts, vertices = np.unique(fans, return_inverse=True)
    mesh = replace(part, positions=part.positions[welded.ravel()[firsts]])
    mesh = replace(mesh, quads=vertices.reshape(-1, 4))
    order = np.where(_turned_over(mesh, pairs, agree)[:, None], [0, 3, 2, 1], [0, 1, 2, 3])
    # A triangle's repeated corner goes last.
    is_real = real_corners(np.take_along_axis(mesh.quads, order, 1))
    order = np.take_along_axis(order, np.argsort(~is_real, axis=1, kind="stable"), 1)
    order[:, 3] = np.where(is_real.all(1), order[:, 3], order[:, 2])
    rows = np.arange(len(order))[:, None]
    return replace(mesh, quads=mesh.quads[rows, order], uvs=mesh.uvs[rows, order]), kept


def _loops(whole: LabelledPart, edges: Ints) -> tuple[Ints, Floats, Floats]:
    """For directed edges [E, 2] round holes: each one's loop, and each loop's middle and normal."""
    loops = components(edges, len(whole.positions))[edges[:, 0]]
    loop, (a, b) = np.unique(loops, return_inverse=True)[1], whole.positions[edges.T]
    middles = sum_by(loop, (a + b) / 2 * length(b - a)[:, None], 0)
    middles /= np.bincount(loop, length(b - a))[:, None]
    return loop, middles, unit(sum_by(loop, np.cross(a - middles[loop], b - middles[loop]), 0))


def evened(whole: LabelledPart, labels: Ints) -> LabelledPart:
    """Where labels meet on a smooth surface they zigzag along its triangles, which would show as
    teeth beside another part. Those vertices slide into line. A border along a crease stays."""
    pairs, positions = twins(whole.quads), whole.positions.copy()
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    pairs = pairs[labels[pairs[:, 0] // 4] < labels[pairs[:, 1] // 4]]
    if not len(pairs):
        return whole
    edges, facing = sides(whole.quads)[pairs[:, 0]], unit(area_normals(positions, whole.quads))
    loop, _, normals = _loops(whole, edges)
    is_creased = (facing[pairs[:, 0] // 4] * facing[pairs[:, 1] // 4]).sum(1) < CREASED
    is_smooth = (np.bincount(loop, is_creased) < 0.3 * np.bincount(loop))[loop]
    edges, normals = edges[is_smooth], normals[loop[is_smooth]]
    if not len(moving := np.unique(edges)):
        return whole
    triangles = triangulate(whole.quads)
    surface = Surfaces(whole.positions, triangles, 0 * triangles[:, 0], diagonal(positions) / 100)
    for _ in range(6):
        rises = normals * (np.diff(positions[edges], axis=1)[:, 0] * normals).sum(1, keepdims=True)
        pulls = sum_by(edges.T.ravel(), np.concatenate([rises, -rises]), len(positions))
        positions[moving] = surface.closest(positions[moving] + pulls[moving] / 4, 0)[0]
    return replace(whole, positions=positions)


def capped(whole: LabelledPart, faces: Flags) -> LabelledPart:
    """Those faces of a stitched mesh, with a fan across each hole that taking them out leaves. The
    mesh's own holes stay."""
    pairs = twins(whole.quads)
    cut = pairs[faces[pairs // 4] & ~faces[pairs[:, ::-1] // 4]]
    if not len(cut):
        return whole.only(faces)
    loop, middles, _ = _loops(whole, edges := sides(whole.quads)[cut, ::-1])
    fans = np.column_stack([edges, *[len(whole.positions) + loop] * 2])
    # A cap shows the colours at its edge.
    uvs = whole.uvs.reshape(-1, 2)[np.column_stack([_following(cut), cut, cut, cut])]
    return replace(
        whole,
        positions=np.concatenate([whole.positions, middles]),
        quads=np.concatenate([whole.quads[faces], fans]),
        uvs=np.concatenate([whole.uvs[faces], uvs]),
        materials=whole.face_materials[np.append(np.flatnonzero(faces), cut // 4)],
    ).only(np.arange(faces.sum() + len(cut)))


def simplified(whole: LabelledPart, labels: Ints, most: int) -> tuple[LabelledPart, Ints]:
    """A stitched mesh with about `most` triangles, if it has more, and each face's label. The edges
    of its labels, materials and UV islands stay as they are."""
    is_real = real_corners(halves(whole.quads)[:, [0, 1, 2, 2]]).sum(1) == 3
    if is_real.sum() <= most:
        return whole, labels
    kinds = np.column_stack([labels, whole.face_materials]).repeat(4, 0)
    corners = np.column_stack([whole.quads.ravel(), whole.uvs.reshape(-1, 2), kinds])
    firsts, split = unique_rows(corners)
    positions = whole.positions[whole.quads.ravel()[firsts]]
    triangles, size = halves(split.reshape(-1, 4))[is_real], diagonal(positions)
    owners, islands = pieces_of(triangles, len(positions)), np.zeros(len(positions), int)
    islands[triangles] = owners[:, None]
    # The simplifier keeps nothing but positions, so each island has a cell of a grid to itself.
    # Its thresholds suit a mesh some ten units across.
    grid, low = (int(owners.max() ** (1 / 3)) + 2,) * 3, positions.min(0) - size / 2
    cells = np.transpose(np.unravel_index(islands, grid))
    apart = 20 * cells + 10 * (positions - low) / size
    apart, fewer = fast_simplification.simplify(apart, triangles, None, most, preserve_border=True)
    theirs = np.ravel_multi_index(tuple((apart // 20).astype(int).T), grid, "clip")
    points = low + apart % 20 * size / 10
    surfaces = Surfaces(positions, triangles, owners, size / 150)
    feet, faces = surfaces.closest(points, theirs)
    uvs = surfaces.blend(corners[firsts, 1:3], feet, faces)
    origins = np.flatnonzero(is_real)[faces[fewer[:, 0]]] // 2
    mesh = whole.with_faces(Polygons.of(points, fewer), uvs[fewer.ravel()], origins)
    mesh, kept = stitched(mesh)
    return mesh, labels[origins[kept]]
