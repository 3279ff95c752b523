"""Cut long quads into short ones, ring by ring, so that they stay joined."""

import numpy as np

from ..arrays import Floats, components, length, runs, starts
from .clouds import cell_keys
from .pieces import Piece
from .polygons import Polygons


def loop_cut(piece: Piece, longest: float) -> Piece:
    """Each face is a quad, or a triangle that stands for one."""
    mesh = piece.mesh
    if not len(piece.origins):
        return piece
    corners = mesh.face_starts[:-1, None] + np.minimum(np.arange(4), mesh.face_sizes[:, None] - 1)
    edges, numbers = mesh.edges
    own = numbers[corners]
    rings = components(np.concatenate([own[:, 0::2], own[:, 1::2]]), len(edges))
    counts = np.ones(len(edges), int)
    lengths = length(mesh.positions[edges[:, 0]] - mesh.positions[edges[:, 1]])
    np.maximum.at(counts, rings, np.ceil(lengths / longest).astype(int))
    across, along = counts[rings[own[:, :2]]].T
    face, cell = runs(0, across * along)
    u = (cell % across[face])[:, None] + np.array([0, 1, 1, 0])
    v = (cell // across[face])[:, None] + np.array([0, 0, 1, 1])
    u, v = u / across[face, None], v / along[face, None]
    weights = np.stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v], axis=2)

    def blended(values: Floats) -> Floats:
        return np.asarray((weights @ values[corners[face]]).reshape(-1, values.shape[1]))

    # Members may touch, and must not be joined there.
    points, apart = blended(mesh.positions[mesh.corners]), np.repeat(mesh.face_members()[face], 4)
    keys = cell_keys(points + 3.7e-7, 1e-6) + apart * 0x1E3779B97F4A7C15
    _, first, quads = np.unique(keys, return_index=True, return_inverse=True)
    is_real = (quads.reshape(-1, 4) != np.roll(quads.reshape(-1, 4), -1, axis=1)).ravel()
    cut = Polygons(points[first], quads[is_real], starts(is_real.reshape(-1, 4).sum(1)))
    made = Piece(cut, blended(piece.uvs)[is_real], piece.origins[face])
    return made.faces(cut.face_sizes > 2)
