"""Which of the template's faces a saved shape's mesh still has, and which have left a hole."""

import numpy as np

from ..arrays import Flags, Ints, components, pair_keys
from ..geometry.faces import real_corners, sides
from ..shapes.layout import Layout
from .binding import Binding
from .saved import SavedShape


def match_faces(saved: SavedShape, layout: Layout, vertex: Ints) -> tuple[Ints, bool]:
    """The mesh's corners [F, 4] that each of the layout's quads has, or -1; and whether the
    mesh's faces wind the other way. Faces are found by a checksum of their vertices."""
    mesh, quads = saved.welded, vertex[layout.quads]
    matched = np.full(quads.shape, -1)
    if len(mesh.corners):
        codes = np.random.default_rng(0).integers(2**28, size=len(mesh.positions) + 1)
        theirs = np.add.reduceat(codes[mesh.corners], mesh.face_starts[:-1])[mesh.corner_faces]
        ours = np.repeat((codes[quads] * real_corners(layout.quads)).sum(1), 4)
        have = pair_keys(np.stack([theirs, mesh.corners], 1))
        wanted, order = pair_keys(np.stack([ours, quads.ravel()], 1)), np.argsort(have)
        found = order[have.searchsorted(wanted, sorter=order).clip(max=len(have) - 1)]
        matched[:] = np.where(have[found] == wanted, found, -1).reshape(-1, 4)
        matched[(matched < 0).any(1)] = -1
    there = matched[:, 0] >= 0
    if not there.any():
        return matched, bool(np.linalg.det(saved.frame[:3]) < 0)
    flipped = np.mean(mesh.sides[matched[there, 0], 1] != quads[there, 1]) > 0.5
    return np.where(there[:, None], saved.welded_corners[matched], -1), bool(flipped)


def holes(binding: Binding, absent: Flags) -> Flags:
    """Which absent quads leave a gap. Those that the user has dissolved, subdivided, bevelled or
    triangulated are absent too, but the surface there is closed."""
    saved, layout = binding.saved, binding.saved.layout
    quads, vertex, mesh = layout.quads, saved.vertex, saved.welded
    closed = (vertex >= 0) & ~mesh.is_open[vertex]
    absent = absent & ~closed[quads].any(1)
    # A quad between four boundary vertices may have been split in two rather than deleted.
    diagonals = vertex[quads[:, [0, 2, 1, 3]]].reshape(-1, 2)
    split = np.isin(pair_keys(diagonals), pair_keys(mesh.sides)).reshape(-1, 2).any(1)
    absent &= ~(split & real_corners(quads).all(1))
    region = components(sides(quads[absent]), len(vertex))
    at_a_boundary = np.bincount(region, vertex >= 0, len(vertex)) > 0
    is_gone = ~np.isin(layout.members, binding.members)
    return np.asarray(absent & (at_a_boundary[region] | is_gone)[quads[:, 0]])
