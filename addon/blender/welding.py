"""Join new surface to a user's mesh along the boundary loops that it closes."""

from typing import Any

import numpy as np
from mathutils.kdtree import KDTree

from ..arrays import Flags, Floats, Ints, box_of, components, pair_keys, sum_by, unit
from ..geometry.clouds import cell_keys, cells_near
from ..geometry.faces import area_normals
from ..geometry.polygons import SMOOTH_WITHIN, Polygons
from . import meshes

SAME_PLACE = 1e-5  # of the mesh's size


def _places(own: Floats, new: Floats, size: float) -> tuple[Ints, Ints]:
    """A number for each point, which points in one place share. It is -1 for an own point that has
    no new one there."""
    # Blender stores single precision, which is coarse far from the origin.
    reach = SAME_PLACE * size + 2 * float(np.spacing(np.abs(own).max()))
    distinct, numbers = np.unique(new.astype(np.float32), axis=0, return_inverse=True)
    tree = KDTree(len(distinct))
    for number, point in enumerate(distinct.tolist()):
        tree.insert(point, number)
    tree.balance()

    def place(point: Floats) -> int:
        return min((found[1] for found in tree.find_range(point, reach)), default=-1)

    is_near = np.isin(cell_keys(own, 4 * reach), cells_near(distinct, 4 * reach))
    places = np.full(len(own), -1)
    places[is_near] = [*map(place, own[is_near])]
    return places, np.array([*map(place, distinct)])[numbers.ravel()]


def seam_corners(own: Polygons, new: Polygons) -> tuple[Ints, Ints]:
    """The corners of each from which the same edge leaves, in opposite directions. Only whole
    loops of `own` count, and only those that neither branch nor touch another."""
    if not len(own.corners) or not len(new.corners):
        return np.empty(0, int), np.empty(0, int)
    edges, theirs = own.open_edges, new.open_edges[:, ::-1]
    if not len(edges) or not len(theirs):
        return np.empty(0, int), np.empty(0, int)
    size, count = float(np.ptp(box_of(own.positions), axis=0).max()), len(own.positions)
    places = _places(own.positions[edges.ravel()], new.positions[theirs.ravel()], size)
    wanted, offered = (pair_keys(each.reshape(-1, 2)) for each in places)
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
    return own.open_corners[is_good], new.open_corners[match[is_good]]


def _normals(mesh: Polygons, corners: Ints) -> Floats:
    """Of those corners' faces."""
    fans = mesh.fans()
    areas = area_normals(mesh.positions, mesh.corners[fans])
    normals = sum_by(mesh.corner_faces[fans[:, 0]], areas, len(mesh.face_sizes))
    return unit(normals[mesh.corner_faces[corners]] / (np.abs(normals).max() or 1))


def _sharp_edges(mesh: Any) -> Flags:
    return meshes.read(mesh, "sharp_edge", "BOOLEAN", len(mesh.edges))


def _edges_from(mesh: Any, corners: Ints) -> Ints:
    return meshes.read(mesh, ".corner_edge", "INT", len(mesh.loops))[corners]


def append_welded(target: Any, extra: Any, new: Polygons) -> None:
    """Move the mesh `extra`, whose geometry is `new`, into `target`."""
    own = meshes.read_polygons(target)
    ours, theirs = seam_corners(own, new)
    if len(ours):
        is_sharp = (_normals(own, ours) * _normals(new, theirs)).sum(1) < np.cos(SMOOTH_WITHIN)
        # Custom normals are stored relative to each smooth fan of faces, so no fan may grow.
        is_sharp |= target.has_custom_normals
        is_sharp |= _sharp_edges(target)[_edges_from(target, ours)]
        # A welded edge is smooth if either of the two was.
        for mesh, corners in ((target, ours), (extra, theirs)):
            sharp = _sharp_edges(mesh)
            sharp[_edges_from(mesh, corners)] = is_sharp
            meshes.write(mesh, "sharp_edge", "BOOLEAN", "EDGE", sharp)
    # From Blender 4.5 on, custom normals may be plain vectors, which would be zero on new faces.
    if (free := target.attributes.get("custom_normal")) and free.data_type == "FLOAT_VECTOR":
        domain = {"POINT": "vertex", "FACE": "polygon", "CORNER": "corner"}[free.domain]
        normals = meshes.read_normals(getattr(extra, f"{domain}_normals"))
        meshes.write(extra, free.name, free.data_type, free.domain, normals)
    welds = zip(new.sides[theirs, ::-1].flat, own.sides[ours].flat, strict=True)
    meshes.append(target, extra, {int(a): int(b) for a, b in welds}, np.empty(0, int))
