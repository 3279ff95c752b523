"""The texels of a mesh's `Bake` layer as points on its surface. Rows run upwards, as v does."""

from typing import Any

import numpy as np

from ..arrays import Flags, Floats, Ints, box_of
from ..geometry.clouds import cell_keys, thinned
from ..geometry.nearest import nearest
from ..geometry.raster import nearest_faces
from ..steps import Steps
from . import meshes

CELLS = 128  # along the mesh, among which a texel's nearest is sought
MARGIN = 16  # texels around each island


def corner_positions(mesh: Any) -> Floats:
    polygons = meshes.read_polygons(mesh)
    return polygons.positions[polygons.corners]


def rasterised(mesh: Any, values: Floats, shape: tuple[int, ...]) -> tuple[Flags, Floats]:
    """Which texels lie on a face, and the corners' `values` [C, N] at each."""
    uvs = np.nan_to_num(meshes.read_uvs(mesh, meshes.BAKE)) * shape[::-1]
    points = np.column_stack([uvs, np.zeros(len(uvs)), values]).astype(np.float32)
    faces, found = nearest_faces(points, meshes.read_triangles(mesh), shape)
    return faces >= 0, found[..., 3:].astype(np.float32)


def neighbours(points: Floats, among: Floats) -> Ints:
    """For each point, one of the nearest among the others. They are compared in space, since
    islands that lie side by side in the image need not do so on the mesh."""
    size = float(np.ptp(box_of(among), axis=0).max()) / CELLS or 1.0
    _, first, cell = np.unique(cell_keys(points, size), return_index=True, return_inverse=True)
    few = thinned(cell_keys(among, size))
    return few[nearest(points[first] / size, among[few] / size)[0]][cell]


def padded(pixels: Floats, is_known: Flags) -> Steps[Floats]:
    """With the known texels spread outwards, so that filtering shows no seams."""
    pixels, is_known = pixels.copy(), is_known.copy()
    pixels[~is_known] = pixels[is_known].mean(0, dtype=float)
    pairs = (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])
    for here, there in (*pairs, *(pair[::-1] for pair in pairs)) * MARGIN:
        yield None
        reached = np.nonzero(is_known[there] & ~is_known[here])
        pixels[here][reached], is_known[here][reached] = pixels[there][reached], True
    return pixels


def sampled(pixels: Floats, uvs: Floats) -> Floats:
    """Bilinearly."""
    last = np.array(pixels.shape[1::-1]) - 1
    at = (uvs * (last + 1) - 0.5).clip(0, last)
    (x, y), (right, up) = at.astype(int).T, np.minimum(at.astype(int) + 1, last).T
    s, t = (at % 1).T[..., None]
    low, high = (pixels[row, x] * (1 - s) + pixels[row, right] * s for row in (y, up))
    return np.asarray(low * (1 - t) + high * t)
