"""UV islands for faces that have no template: each is flat on to the axis that it faces."""

import numpy as np

from ..arrays import Floats, Ints, components, pair_keys, unique_rows, unit
from ..geometry.faces import area_normals, sides
from .props import GameMesh

_ACROSS = np.array([[1, 2], [2, 0], [0, 1], [2, 1], [0, 2], [1, 0]])  # for +X, +Y, +Z, -X, -Y, -Z


def charted(
    positions: Floats, triangles: Ints, normals: Floats | None = None
) -> tuple[Floats, Ints]:
    """Each corner's place on its island [T, 3, 2], and each triangle's island. With their
    polygons' `normals`, the triangles of each stay together."""
    normals = area_normals(positions, triangles) if normals is None else normals
    facing = np.hstack([normals, -normals]).argmax(1)
    welded = unique_rows(positions)[1][triangles]
    keys, faces = pair_keys(np.sort(sides(welded))), np.arange(triangles.size) // 3
    order = np.lexsort([facing[faces], keys])
    pairs = np.column_stack([faces[order[:-1]], faces[order[1:]]])
    joins = (keys[order[:-1]] == keys[order[1:]]) & (facing[pairs[:, 0]] == facing[pairs[:, 1]])
    islands = np.unique(components(pairs[joins], len(triangles)), return_inverse=True)[1]
    return np.take_along_axis(positions[triangles], _ACROSS[facing][:, None], axis=2), islands


def from_corners(
    positions: Floats, normals: Floats, charts: Floats, islands: Ints, links: Ints
) -> GameMesh:
    """From three arrays [T, 3, K] for the corners, and two for the triangles."""
    columns = [each.reshape(-1, each.shape[-1]) for each in (positions, normals, charts)]
    islands, links = islands.repeat(3), links.repeat(3)
    first, numbers = unique_rows(np.column_stack([*columns, islands]))
    points, ups, places = (column[first] for column in columns)
    return GameMesh(points, unit(ups), places, islands[first], links[first], numbers.reshape(-1, 3))
