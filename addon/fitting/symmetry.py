"""Find the plane in which a stranger's mesh is, or was, its own mirror image."""

from functools import cache

import numpy as np

from ..arrays import Floats, length
from .clouds import cell_keys, nearest
from .scan import FLUSH, Cloud, Plane, Scan
from .surface import from_model, turn

TRUST = 0.25  # metres from the fitted plane at which a perfect match loses to none at all
ASIDE = 0.015
HALVED = 0.006  # in favour of a cut along the middle itself, which is how people delete a half
TWIN = 0.0004  # metres within which a vertex is another's reflection
FURTHEST = 0.12  # how far the fitted plane may be out


def _mismatch(cloud: Cloud, plane: Plane, spacing: float) -> float:
    """From 0 to 1: how badly the thinner side and the slab opposite reflect onto each other."""
    height = plane.height(cloud.points)
    depth = min(height.max(), -height.min())
    near, slab = (np.flatnonzero(np.abs(height) < depth + extra) for extra in (spacing, 0))
    if len(slab) < 8:
        return 0.0
    mirrored = plane.mirror(cloud.points[slab[:: len(slab) // 400 + 1]])
    match = near[nearest(mirrored, cloud.points[near])[0]]
    gaps = mirrored - cloud.points[match]
    through = np.abs((gaps * cloud.normals[match]).sum(1))
    return float(np.minimum((through + np.maximum(length(gaps) - spacing, 0)) / 0.01, 1).mean())


def _twinned_offsets(scan: Scan, normal: Floats, around: float) -> list[tuple[float, int]]:
    """Offsets about which the vertices themselves pair up, each with its number of vertices.

    Modellers mirror their meshes, so this is exact where the surface alone says little.
    """
    vertices = scan.vertices[np.unique(cell_keys(scan.vertices, TWIN / 4), return_index=True)[1]]
    if scan.cut:
        vertices = vertices[scan.cut.height(vertices) < -FLUSH]
    if len(vertices) < 2:
        return []
    along = vertices @ normal
    across = vertices - along[:, None] * normal
    # Vertices in a row along the normal; each row's ends, and its neighbours, vote for a middle.
    row = cell_keys(across + 0.37 * TWIN, TWIN)
    order = np.lexsort((along, row))
    row, along = row[order], along[order]
    votes = [along]
    for step in (1, 2, 3, 5, 8):
        votes.append((along[step:] + along[:-step])[row[step:] == row[:-step]] / 2)
    middles = np.concatenate(votes)
    middles = middles[np.abs(middles - around) < FURTHEST]
    _, first, counts = np.unique(np.rint(middles / TWIN), return_index=True, return_counts=True)

    found, end = [], scan.cut.offset if scan.cut else along.max()
    for offset in middles[first[np.argsort(-counts)[:60]]].tolist():
        slab = np.flatnonzero(np.abs(along - offset) < end - offset - 2 * FLUSH)
        if len(slab) >= 4 and offset < end - ASIDE / 2:
            points = vertices[order[slab]]
            tried = Plane(normal, offset).mirror(points[:: len(slab) // 200 + 1])
            if np.mean(nearest(tried, points)[1] < 2 * TWIN) > 0.75:
                found.append((offset, len(slab)))
    return found


def symmetry_plane(scan: Scan, pose: Floats, spacing: float) -> Plane:
    """The fitted shape's centre plane, shifted to where the mesh best matches its reflection."""
    normal, cut, centre = turn(pose[0])[:, 0], scan.cut, from_model(np.zeros(3), pose)
    if cut and not cut.is_square_to(normal):
        return Plane(normal, float(centre @ normal))
    squared_up = [cut.normal] if cut else [turn(heading)[:, 0] for heading in scan.headings]
    normal = next((n for n in squared_up if Plane(n, 0).is_square_to(normal)), normal)
    fitted, end = float(centre @ normal), cut.offset if cut else np.inf

    @cache
    def mismatch(offset: float) -> float:
        return _mismatch(scan.cloud(spacing), Plane(normal, offset), spacing)

    def cost(offset: float) -> float:
        """A thin slab matches its reflection wherever the plane is, so what counts is not how low
        the mismatch is, but how far it dips below that on either side."""
        prior = ((offset - fitted) / TRUST) ** 2
        if offset > end - 1.2 * ASIDE:
            return prior - HALVED * (offset == end)
        aside = [mismatch(round(offset + shift, 4)) for shift in (-ASIDE, ASIDE)]
        return prior + mismatch(round(offset, 4)) - float(np.mean(aside))

    if twinned := _twinned_offsets(scan, normal, fitted):
        best = min(twinned, key=lambda pair: cost(pair[0]) - 0.03 * np.log(pair[1]))[0]
        if mismatch(best) < 0.3:
            return Plane(normal, best)
    if fitted > end + FURTHEST / 2:  # the middle itself is gone
        return Plane(normal, fitted)
    best = fitted
    for step, count in ((0.005, 12), (0.001, 3)):
        best = min(np.minimum(best + step * np.arange(-count, count + 1), end).tolist(), key=cost)
    return Plane(normal, best)
