"""Points spread evenly over a surface."""

import itertools

import numpy as np

from ..arrays import Floats, Ints, length, sum_by, unit
from ..steps import Steps, pausable
from .faces import area_normals
from .nearest import nearest
from .polygons import Polygons

DRAWS_A_CELL = 8
NEIGHBOURS = 6


def cell_keys(points: Floats, spacing: float) -> Ints:
    cells = np.floor(points / spacing).astype(np.int64) & 0x1FFFFF
    return cells[:, 0] << 42 | cells[:, 1] << 21 | cells[:, 2]


def cells_near(points: Floats, size: float) -> Ints:
    """The cells that hold a point or come within half a cell of one."""
    shifts = size * (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5)
    return np.concatenate([cell_keys(points + shift, size) for shift in shifts])


def thinned(keys: Ints) -> Ints:
    """The first with each key, in their own order."""
    return np.sort(np.unique(keys, return_index=True)[1])


def thinned_to(points: Floats, spacing: float) -> Ints:
    """Of a cloud, about as many points as `scatter` puts on a surface."""
    return thinned(cell_keys(points, spacing / 1.3))


def by_area(normals: Floats, shares: Floats) -> Ints:
    """The face at each of these `shares` of the total area, for faces with those `area_normals`."""
    area = np.cumsum(length(normals), dtype=float)
    return area.searchsorted(area[-1] * shares)


def random_on(normals: Floats, count: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Uniformly random points on triangles: the triangle of each, and its barycentric weights."""
    return by_area(normals, random.random(count)), random.dirichlet(np.ones(3), count)


def barycentric(weights: Floats, corners: Floats) -> Floats:
    """Points [N, ...] from their `weights` [N, 3] and their triangles' `corners` [N, 3, ...]."""
    return np.asarray(np.einsum("nc,nc...->n...", weights, corners))


def spread_directions(count: int) -> Floats:
    """Evenly over the upper half of a sphere, on a Fibonacci spiral."""
    z, turn = (np.arange(count) + 0.5) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z])


@pausable
def scatter(
    positions: Floats, triangles: Ints, spacing: float, normals: Floats | None = None
) -> Steps[tuple[Floats, Ints, Floats, Floats]]:
    """About one point in each cell of that size, for each way that the surface there faces.

    Returns the points, and each one's triangle, its barycentric weights [N, 3] and its normal.
    `normals` are the triangles' `area_normals`, if they are at hand.
    """
    if normals is None:
        normals = area_normals(positions, triangles)
    draws = min(int(DRAWS_A_CELL * length(normals).sum(dtype=float) / spacing**2) + 16, 400_000)
    chosen, weights = random_on(normals, draws, np.random.default_rng(0))
    yield None
    points = barycentric(weights, positions[triangles[chosen]])
    normals = unit(normals[chosen])
    keys = 2 * cell_keys(points, spacing) + (normals @ [0.41, 0.53, 0.74] > 0)
    yield None
    kept = thinned(keys)
    return points[kept], chosen[kept], weights[kept], normals[kept]


def surface_points(mesh: Polygons, spacing: float) -> tuple[Floats, Ints]:
    """Points on a mesh, and the face of each. With no faces, its vertices and their numbers."""
    if not len(fans := mesh.fans()):
        return mesh.positions, np.arange(len(mesh.positions))
    points, chosen, _, _ = scatter(mesh.positions, mesh.corners[fans], spacing)
    return points, mesh.corner_faces[fans[chosen, 0]]


def roughly_nearest(points: Floats, among: Floats, within: float, device: str) -> Ints:
    """One lookup for each cell, so that a dense mesh takes no longer than a plain one."""
    _, first, cell = np.unique(cell_keys(points, within), return_index=True, return_inverse=True)
    return np.asarray(nearest(points[first], among, device)[0][cell])


def cell_size(points: Floats, least: float) -> float:
    """The size of cells that hold enough of the points to show which way their surface faces."""
    size, enough = least, min(NEIGHBOURS, len(points) / 8)
    while len(points) < enough * len(np.unique(cell_keys(points, size))):
        size *= 1.25
    return size


def unsigned_normals(points: Floats, size: float) -> Floats:
    """The direction in which each point's neighbours spread least, over eight shifted grids."""
    moments = np.zeros((len(points), 9))
    for shift in itertools.product((0, size / 2), repeat=3):
        cell = np.unique(cell_keys(points + shift, size), return_inverse=True)[1]
        count = np.bincount(cell)
        offsets = points - (sum_by(cell, points, len(count)) / count[:, None])[cell]
        squares = (offsets[:, :, None] * offsets[:, None]).reshape(-1, 9)
        moments += sum_by(cell, squares, len(count))[cell]
    return np.asarray(np.linalg.eigh(moments.reshape(-1, 3, 3))[1][..., 0])
