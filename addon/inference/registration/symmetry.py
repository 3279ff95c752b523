"""Find the planes in which an external mesh is, or was, its own mirror image."""

import numpy as np

from ...arrays import Floats, length
from ...geometry.clouds import cell_keys, thinned
from ...geometry.interpolation import squared_distances
from ...geometry.nearest import nearest
from ...geometry.planes import FLUSH, Plane, compass
from .scan import SPACING, Scan

TWIN = 0.003  # metres within which a vertex is another's reflection
TWINLESS = 0.4  # the share of vertices that have none
MOST_VERTICES = 100_000  # among more, any vertex has one by chance
PLANE_DEVIATION = 0.025  # how far a fitted shape's plane usually is from the true one
FURTHEST = 0.12  # and how far it may be
STEP = 0.004
HALVED = 1.0  # nats for a cut along the middle itself, which is how people delete a half


def _misses(scan: Scan, points: Floats, normals: Floats, tolerance: float) -> Floats:
    """From 0 to 1: how far each point is from the surface."""
    cloud = scan.cloud()
    match = nearest(points, cloud.points, scan.device)[0]
    gaps, theirs = points - cloud.points[match], cloud.normals[match]
    # The mean of both normals measures across a curved surface without the chord's error.
    between = (theirs + normals * np.sign((theirs * normals).sum(1, keepdims=True))) / 2
    distances = np.abs((gaps * between).sum(1)) + np.maximum(length(gaps) - SPACING, 0)
    return np.minimum(distances / tolerance, 1)


def _mismatch(scan: Scan, plane: Plane) -> float:
    cloud = scan.cloud()
    some = slice(None, None, len(cloud.points) // 300 + 1)
    normals = Plane(plane.normal, 0.0).mirror(cloud.normals[some])
    return float(_misses(scan, plane.mirror(cloud.points[some]), normals, 0.01).mean())


def own_mirror(scan: Scan) -> tuple[Plane, float]:
    """The upright plane in which what is left of the mesh best mirrors itself, and the mismatch
    there, from 0 to 1."""
    points, opening = scan.cloud().points, scan.opening
    if opening and opening.is_upright:
        angles = [np.arctan2(opening.normal[1], opening.normal[0]) + np.pi / 2]
    else:
        # A symmetric shape can only lean along its plane.
        lean = (scan.vertices[:, 2] - scan.vertices[:, 2].mean()) @ scan.vertices
        angles = [scan.square, scan.square + np.pi / 2, np.arctan2(lean[0], -lean[1])]
    planes = []
    for normal in compass(np.array(angles)):
        along = scan.vertices @ normal
        # A lever or a tray on one side moves the ends more than the bulk.
        middles = (along.min() + along.max()) / 2, np.quantile(points @ normal, [0.2, 0.8]).mean()
        planes += [Plane(normal, float(middle)) for middle in middles]
    scores = [_mismatch(scan, plane) + 0.03 * (i % 2) for i, plane in enumerate(planes)]
    return planes[int(np.argmin(scores))], min(scores)


def _twins(scan: Scan, normal: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """For each offset, the evidence in nats that vertices pair up about it; and each pair's middle.

    Modellers mirror their meshes, so this is exact where the surface alone says little.
    """
    vertices, lost, end = scan.vertices, scan.vertices[:0], offsets[0] + 4 * FURTHEST
    if cut := scan.cut:
        vertices, lost = vertices[cut.height(vertices) < -FLUSH], scan.boundary.lost_corners(cut)
        end = cut.offset
    vertices = vertices[thinned(cell_keys(vertices, TWIN / 4))]
    if not (len(scan.mesh.corners) and 0 < len(vertices) < MOST_VERTICES):
        return 0 * offsets, offsets[:0]
    slab = vertices[np.abs(vertices @ normal - offsets[0]) < end - offsets[0]]
    tried = np.concatenate([some[:: len(some) // 150 + 1] for some in (slab, lost)])
    flat, along = Plane(normal, 0.0).flattened, tried @ normal
    across = squared_distances(*(flat(points).astype(np.float32) for points in (tried, vertices)))
    one, other = np.nonzero(across < (1.5 * TWIN) ** 2)
    halves = (along[one] - vertices[other] @ normal) / 2
    one, middles = (a[np.abs(halves) > TWIN] for a in (one, along[one] - halves))
    matches = np.zeros((len(tried), len(offsets)))
    np.maximum.at(matches, one, np.exp(-(((middles[:, None] - offsets) / TWIN) ** 2)))
    # A vertex ought to have a twin wherever the plane would put that on the mesh's side of the cut.
    expected = (2 * offsets - along[:, None] < end) & (np.abs(offsets - along[:, None]) > TWIN)
    odds = np.log(TWINLESS + (1 - TWINLESS) * matches / (matches.mean(1, keepdims=True) + 0.03))
    evidence = (odds * expected)[np.unique(one)].sum(0) / 2  # pairs are counted from both ends
    # Only a peak counts, and none for very much, since evenly spaced slats have several.
    nearby = np.abs(offsets - offsets[:, None]) < 0.02
    evidence -= nearby @ evidence / nearby.sum(1)
    return evidence * min(1, 7 / max(evidence.max(), 1e-9)), middles


def _dips(scan: Scan, normal: Floats, offsets: Floats) -> Floats:
    """For evenly spaced offsets, the surface's evidence in nats that each is the middle.

    A straight length matches its reflection wherever the plane is. So what counts is not how well
    points match, but how much better than with the plane a little to either side.
    """
    cloud = scan.cloud()
    along = cloud.points @ normal
    chosen = np.flatnonzero(along > offsets[0] + STEP)
    chosen = chosen[:: len(chosen) // 300 + 1]
    heights = along[chosen] - offsets[:, None]
    counted = heights > STEP
    mirrored = (cloud.points[chosen] - 2 * heights[..., None] * normal)[counted]
    normals = Plane(normal, 0.0).mirror(cloud.normals[chosen])[np.nonzero(counted)[1]]
    misses = np.full(counted.shape, np.nan)
    misses[counted] = _misses(scan, mirrored, normals, 0.004)
    aside = np.pad(misses, ((3, 3), (0, 0)), constant_values=np.nan)
    return np.asarray(8 * np.tanh(np.nansum((aside[6:] + aside[:-6]) / 2 - misses, axis=1) / 16))


def mirror_near(scan: Scan, fitted: Plane) -> Plane:
    """A fitted shape's mirror plane, shifted to where the mesh best matches its reflection."""
    cut = scan.cut
    squared_up = [cut.normal] if cut else compass(scan.square + np.arange(2) * np.pi / 2)
    normal = next((n for n in squared_up if fitted.is_square_to(n)), fitted.normal)
    if (opening := scan.opening) and opening.normal @ normal < 0:
        normal = -normal
    guess = float(fitted.flattened(scan.vertices.mean(0)) @ normal)
    end = cut.offset if cut else np.inf
    around = min(guess, end)
    grid = around + STEP * np.arange(-20, 21)
    offsets = np.append(around + np.arange(-FURTHEST, FURTHEST, TWIN / 2), [guess, min(end, 2)])
    twins, middles = _twins(scan, normal, offsets)
    evidence = twins + np.interp(offsets, grid, _dips(scan, normal, grid), 0, 0)
    evidence[-1] += HALVED
    doubt = np.minimum(2 * np.log1p(((offsets - guess) / PLANE_DEVIATION) ** 2), 6)
    # Past the cut the middle itself is gone, and less would be left to go by.
    best = offsets[(evidence - doubt - 1.5 * (offsets > end)).argmax()]
    exact = middles[np.abs(middles - best) < TWIN]
    return Plane(normal, float(np.median(exact) if len(exact) > 1 else best))
