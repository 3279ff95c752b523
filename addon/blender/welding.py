"""Join new surface to a user's mesh along the boundary loops that it closes."""

from functools import partial
from typing import Any

import numpy as np
from mathutils.kdtree import KDTree

from ..arrays import Flags, Floats, Ints, box_of, components, pair_keys, runs, starts, sum_by, unit
from ..geometry.chunked import by_rows, is_in
from ..geometry.clouds import cell_keys, cells_near
from ..geometry.faces import area_normals
from ..geometry.polygons import SMOOTH_WITHIN, Polygons, open_corners_of
from ..steps import Steps, pausable
from . import meshes
from .growing import grow

SAME_PLACE = 1e-5  # of the mesh's size
LOOKUPS = 4096  # in a step


def _places(own: Floats, new: Floats, size: float) -> Steps[tuple[Ints, Ints]]:
    """A number for each point, which points in one place share. It is -1 for an own point that has
    no new one there."""
    # Blender stores single precision, which is coarse far from the origin.
    reach = SAME_PLACE * size + 2 * float(np.spacing(np.abs(own).max()))
    distinct, numbers = np.unique(new.astype(np.float32), axis=0, return_inverse=True)
    tree = KDTree(len(distinct))
    for number, point in enumerate(distinct.tolist()):
        tree.insert(point, number)
        if not number % LOOKUPS:
            yield None
    tree.balance()

    def places_of(points: Floats) -> Ints:
        found = (tree.find_range(point, reach) for point in points.tolist())
        return np.array([min((each[1] for each in near), default=-1) for near in found], int)

    keys = yield from by_rows(partial(cell_keys, spacing=4 * reach), own)
    is_near = yield from is_in(keys, cells_near(distinct, 4 * reach))
    places = np.full(len(own), -1)
    places[is_near] = yield from by_rows(places_of, own[is_near], rows=LOOKUPS)
    return places, (yield from by_rows(places_of, distinct, rows=LOOKUPS))[numbers.ravel()]


@pausable
def seam_corners(own: Polygons, new: Polygons) -> Steps[tuple[Ints, Ints]]:
    """The corners of each from which the same edge leaves, in opposite directions. Only whole
    loops of `own` count, and only those that neither branch nor touch another."""
    if not len(own.corners) or not len(new.corners):
        return np.empty(0, int), np.empty(0, int)
    own_corners = yield from open_corners_of.steps(own)
    new_corners = yield from open_corners_of.steps(new)
    edges, theirs = own.sides.take(own_corners, 0), new.sides[new_corners, ::-1]
    if not len(edges) or not len(theirs):
        return np.empty(0, int), np.empty(0, int)
    size, count = float(np.ptp(box_of(own.positions), axis=0).max()), len(own.positions)
    ends = yield from by_rows(lambda some: own.positions[some], edges.ravel())
    places = yield from _places(ends, new.positions[theirs.ravel()], size)
    # In soup every edge is open, and nearly all are far from the new surface.
    near = np.flatnonzero(np.maximum(places[0][0::2], places[0][1::2]) >= 0)
    edges, own_corners = edges[near], own_corners[near]
    wanted, offered = pair_keys(places[0].reshape(-1, 2)[near]), pair_keys(places[1].reshape(-1, 2))
    yield None
    order = np.argsort(offered)
    match = order[offered.searchsorted(wanted, sorter=order).clip(max=len(order) - 1)]
    is_simple = np.all([np.bincount(ends, minlength=count) == 1 for ends in edges.T], axis=0)
    is_good = (offered[match] == wanted) & is_simple[edges].all(1)
    loop = components(edges, count)[edges[:, 0]]
    is_good = ~np.isin(loop, loop[~is_good])

    # One new vertex cannot become two of the mesh's.
    pairs = np.unique(np.stack([theirs[match], edges], 2)[is_good].reshape(-1, 2), axis=0)
    is_torn = np.bincount(pairs[:, 0], minlength=len(new.positions)) > 1
    is_good &= ~np.isin(loop, loop[is_good & is_torn[theirs[match]].any(1)])
    return own_corners[is_good], new_corners[match[is_good]]


def _normals(mesh: Polygons, corners: Ints) -> Floats:
    """Of those corners' faces."""
    faces = mesh.face_starts.searchsorted(corners, "right") - 1
    sizes = mesh.face_sizes[faces]
    some = Polygons(
        mesh.positions, mesh.corners[runs(mesh.face_starts[faces], sizes)[1]], starts(sizes)
    )
    fans = some.fans()
    areas = area_normals(some.positions, some.corners[fans])
    normals = sum_by(some.corner_faces[fans[:, 0]], areas, len(faces))
    return unit(normals / (np.abs(normals).max(initial=0) or 1))


def _sharp_edges(mesh: Any) -> Flags:
    return meshes.read(mesh, "sharp_edge", "BOOLEAN", len(mesh.edges))


def append_welded(target: Any, extra: Any, new: Polygons) -> Steps[None]:
    """Copy the mesh `extra`, whose geometry is `new`, into `target`, in the last step."""
    own = meshes.read_polygons(target)
    ours, theirs = yield from seam_corners.steps(own, new)
    yield None
    seam = meshes.read(target, ".corner_edge", "INT", len(target.loops))[ours]
    is_sharp = (_normals(own, ours) * _normals(new, theirs)).sum(1) < np.cos(SMOOTH_WITHIN)
    # Custom normals are stored relative to each smooth fan of faces, so no fan may grow.
    is_sharp |= target.has_custom_normals
    is_sharp |= _sharp_edges(target)[seam]
    # From Blender 4.5 on, custom normals may be plain vectors, which would be zero on new faces.
    if (free := target.attributes.get("custom_normal")) and free.data_type == "FLOAT_VECTOR":
        domain = {"POINT": "vertex", "FACE": "polygon", "CORNER": "corner"}[free.domain]
        normals = meshes.read_normals(getattr(extra, f"{domain}_normals"))
        meshes.write(extra, free.name, free.data_type, free.domain, normals)
    welds = zip(new.sides[theirs, ::-1].flat, own.sides[ours].flat, strict=True)
    yield from grow(target, extra, {int(a): int(b) for a, b in welds})
    if len(seam):
        (sharp := _sharp_edges(target))[seam] = is_sharp
        meshes.write(target, "sharp_edge", "BOOLEAN", "EDGE", sharp)
