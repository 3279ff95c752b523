"""Find the planes in which an external mesh is, or was, its own mirror image."""

import numpy as np

from ...arrays import Floats, length, unit
from ...geometry.clouds import cell_keys, thinned
from ...geometry.interpolation import squared_distances
from ...geometry.nearest import nearest
from ...geometry.planes import FLUSH, UP, Plane
from ...steps import Steps, pausable
from .profiles import profile_evidence
from .scan import Scan

TWIN = 0.003  # metres within which a vertex is another's reflection
TWINLESS = 0.4  # the share of vertices that have none
MOST_VERTICES = 100_000  # among more, any vertex has one by chance
FURTHEST = 0.12  # that the true plane may be from the surest guess
FEW = 4
ALIKE = 0.001  # radians
ASKEW = 0.08  # radians, by which a guess at the heading may be out
TAIL = 8  # nats, past which the doubt of a middle far from the guess grows slowly
STEP = 0.004
AT_THE_ORIGIN = 5.0  # nats for the plane through the file's origin, where modellers put it
SQUARE = 5.0  # nats for a middle that is parallel to the cut
NEAR_ENOUGH = 0.012  # metres by which the middle may be out, and the reflection still look right
HALVED = 3.0  # nats for a cut along the middle itself, which is how people delete a half


def _misses(scan: Scan, points: Floats, normals: Floats, tolerance: float) -> Floats:
    """From 0 to 1: how far each point is from the surface."""
    cloud = scan.cloud
    match = nearest(points, cloud.points, scan.device)[0]
    gaps, theirs = points - cloud.points[match], cloud.normals[match]
    # The mean of both normals measures across a curved surface without the chord's error.
    between = (theirs + normals * np.sign((theirs * normals).sum(1, keepdims=True))) / 2
    distances = np.abs((gaps * between).sum(1)) + np.maximum(length(gaps) - scan.spacing, 0)
    return np.minimum(distances / tolerance, 1)


def _twins(scan: Scan, cut: Plane | None, limit: Plane, offsets: Floats) -> tuple[Floats, Floats]:
    """For each offset, the evidence in nats that vertices pair up about it; and each pair's middle.

    Modellers mirror their meshes, so this is exact where the surface alone says little. The offsets
    are along the normal of the `limit`, where the mesh ends.
    """
    vertices, lost, normal = scan.vertices, scan.vertices[:0], limit.normal
    end = limit.offset if cut else offsets[0] + 2 * np.ptp(offsets[:-3])
    if cut:
        vertices, lost = vertices[cut.height(vertices) < -FLUSH], scan.boundary.lost_corners(cut)
    vertices = vertices[thinned(cell_keys(vertices, TWIN / 4))]
    if not (len(scan.mesh.corners) and 0 < len(vertices) < MOST_VERTICES):
        return 0 * offsets, offsets[:0]
    slab = vertices[np.abs(vertices @ normal - offsets[0]) < end - offsets[0]]
    tried = np.concatenate([some[:: len(some) // 150 + 1] for some in (slab, lost)])
    flat, along = Plane(normal, 0.0).flattened, tried @ normal
    across = squared_distances(*(flat(points).astype(np.float32) for points in (tried, vertices)))
    one, other = np.nonzero(across < (1.5 * TWIN) ** 2)
    halves = (along[one] - vertices[other] @ normal) / 2
    is_pair = np.abs(halves) > TWIN
    one, middles = one[is_pair], (along[one] - halves)[is_pair]
    paired, firsts = np.unique(one, return_index=True)
    misses = np.minimum.reduceat(np.abs(middles - offsets[:, None]), firsts, axis=1).T
    matches, along = np.exp(-((misses / TWIN) ** 2)), along[paired]
    # A vertex ought to have a twin wherever the plane would put that on the mesh's side of the cut.
    expected = (2 * offsets - along[:, None] < end) & (np.abs(offsets - along[:, None]) > TWIN)
    odds = np.log(TWINLESS + (1 - TWINLESS) * matches / (matches.mean(1, keepdims=True) + 0.03))
    evidence = (odds * expected).sum(0) / 2  # pairs are counted from both ends
    # Only a peak counts, and none for very much, since evenly spaced slats have several.
    nearby = np.abs(offsets - offsets[:, None]) < 0.02
    evidence -= nearby @ evidence / nearby.sum(1)
    return evidence * min(1, 7 / max(evidence.max(), 1e-9)), middles


def _dips(scan: Scan, normal: Floats, offsets: Floats) -> Floats:
    """For evenly spaced offsets, the surface's evidence in nats that each is the middle.

    A straight length matches its reflection wherever the plane is. So what counts is not how well
    points match, but how much better than with the plane a little to either side.
    """
    cloud = scan.cloud
    along = cloud.points @ normal
    chosen = np.flatnonzero(along > offsets[0] + STEP)
    chosen = chosen[:: len(chosen) // 200 + 1]
    heights = along[chosen] - offsets[:, None]
    counted = heights > STEP
    mirrored = (cloud.points[chosen] - 2 * heights[..., None] * normal)[counted]
    normals = Plane(normal, 0.0).mirror(cloud.normals[chosen])[np.nonzero(counted)[1]]
    misses = np.full(counted.shape, np.nan)
    misses[counted] = _misses(scan, mirrored, normals, 0.004)
    aside = np.pad(misses, ((3, 3), (0, 0)), constant_values=np.nan)
    return np.asarray(8 * np.tanh(np.nansum((aside[6:] + aside[:-6]) / 2 - misses, axis=1) / 16))


def _is_at_its_origin(scan: Scan, normal: Floats) -> bool:
    """Whether it is square to its file's axes, and stands over their origin."""
    is_square = np.abs(unit(scan.matrix[:3] @ normal)).max() > np.cos(ALIKE * 10)
    low, high = scan.box[:, :2] + scan.spacing * np.array([[-1], [1]])
    return bool(is_square and ((low < scan.matrix[3, :2]) & (scan.matrix[3, :2] < high)).all())


def _surface_evidence(
    scan: Scan, cut: Plane | None, around: Plane, offsets: Floats
) -> Steps[Floats]:
    """In nats, that the middle is at each of those offsets."""
    normal = around.normal
    if cut and len(edges := scan.boundary.within(cut).edges):
        end = Plane(normal, float((edges @ normal).min()))
        return (yield from profile_evidence(scan, end, offsets))
    grid = around.offset + STEP * np.arange(-20, 21)
    return np.interp(offsets, grid, _dips(scan, normal, grid), 0, 0)


def _shifted(
    scan: Scan, cut: Plane | None, guess: Plane, deviation: float
) -> Steps[tuple[float, Plane]]:
    """Of the planes that are parallel to the guess: the log odds of the best, and that plane."""
    normal = guess.normal
    end = float(cut.flattened(scan.box.mean(0)) @ normal) if cut else np.inf
    around = min(guess.offset, end)
    # A sofa may have any number of seats.
    reach = max(FURTHEST, 5 * deviation)
    near = around + np.arange(-reach, reach, TWIN / 2)
    is_at_origin = _is_at_its_origin(scan, normal)
    origin = scan.matrix[3] @ normal if is_at_origin else guess.offset
    offsets = np.append(near, [guess.offset, origin, min(end, near[-1])])
    twins, middles = _twins(scan, cut, Plane(normal, end), offsets)
    yield None
    evidence = twins + (yield from _surface_evidence(scan, cut, Plane(normal, around), offsets))
    evidence[-2:] += AT_THE_ORIGIN * is_at_origin, HALVED * (end < near[-1])
    errors: Floats = (offsets - guess.offset) / deviation
    doubt = TAIL * np.log1p(errors**2 / TAIL)
    # Past the cut the middle itself is gone, and less would be left to go by.
    odds = evidence - doubt - 1.5 * (offsets > end)
    # A broad rise may be likelier than a higher spike.
    apart: Floats = (offsets[:, None] - offsets) / NEAR_ENOUGH
    nearness: Floats = np.exp(-(apart**2))
    masses = nearness @ np.exp(odds - odds.max())
    best = offsets[np.where(nearness[masses.argmax()] > 0.5, odds, -np.inf).argmax()]
    exact = middles[np.abs(middles - best) < TWIN]
    offset = float(np.median(exact) if len(exact) > 1 else best)
    return float(odds.max() + np.log(masses.max())), Plane(normal, offset)


@pausable
def mirror_near(scan: Scan, cut: Plane | None, guess: Plane, deviation: float) -> Steps[Plane]:
    """For a mesh that has lost much of the `guess`'s positive side, and so overlaps its reflection
    little: the plane where the two match best. It is parallel to the cut, or else to the guess."""
    if not cut:
        return (yield from _shifted(scan, cut, guess, deviation))[1]
    normal = unit(cut.normal * (1 - UP))
    square = Plane(normal, float(guess.flattened(scan.box.mean(0)) @ normal))
    odds, plane = yield from _shifted(scan, cut, square, deviation)
    if normal @ guess.normal > np.cos(ASKEW):
        return plane
    other_odds, other = yield from _shifted(scan, cut, guess, deviation)
    return other if other_odds > odds + SQUARE else plane


def mirrored_heading(scan: Scan, within: float) -> float | None:
    """The direction, that near to x, along which the vertices pair up; if a modeller mirrored them.

    Twins have the same height, which few other vertices share. So any few pairs that are left tell
    the heading exactly, even of a round seat.
    """
    vertices = scan.vertices[scan.vertices[:, 2].argsort()]
    level = np.append(0, np.diff(vertices[:, 2]) > scan.spacing / 2000).cumsum()
    is_rare = np.bincount(level)[level] <= FEW
    vertices, level = vertices[is_rare], level[is_rare]
    apart = np.concatenate([vertices[n:] - vertices[:-n] for n in range(1, FEW)])
    is_level = np.concatenate([level[n:] == level[:-n] for n in range(1, FEW)])
    steps = apart[is_level]
    angles = np.angle((steps[:, 0] + 1j * steps[:, 1]) ** 2) / 2
    angles = np.sort(angles[(np.abs(angles) < within) & (length(steps) > 2 * scan.spacing)])
    ends = angles.searchsorted(angles + ALIKE)
    agreeing = ends - np.arange(len(angles))
    if agreeing.max(initial=0) < max(FEW, len(angles) / 10):
        return None
    return float(np.median(angles[agreeing.argmax() : ends[agreeing.argmax()]]))


def _stepped(plane: Plane, points: Floats, normals: Floats, gaps: Floats, weights: Floats) -> Plane:
    """The upright plane that closes the `gaps`, along the `normals`, from the points' images."""
    along = np.cross(UP, plane.normal)
    across = normals @ plane.normal
    turning = (points @ along) * across + plane.height(points) * (normals @ along)
    rows = 2 * np.column_stack([-turning, across])
    angle, shift = np.linalg.solve((rows.T * weights) @ rows + np.eye(2), (weights * gaps) @ rows)
    return Plane(unit(plane.normal + angle * along), plane.offset + float(shift))


def closest_mirror(scan: Scan, guess: Plane, deviation: float) -> Plane:
    """By iterated closest points, and then exactly, if the mesh's vertices have twins. The guess
    has that standard deviation."""
    cloud, plane = scan.cloud, guess
    points = cloud.points[:300]
    for scale in np.geomspace(max(2 * deviation, 0.02), 0.003, 10).tolist():
        match, gap = nearest(images := plane.mirror(points), cloud.points, scan.device)
        normals = cloud.normals[match]
        gaps = ((cloud.points[match] - images) * normals).sum(1)
        squared = (gaps**2 + np.maximum(gap - scan.spacing, 0) ** 2) / scale**2
        plane = _stepped(plane, points, normals, gaps, 1 / (scale * (1 + squared)) ** 2)
    vertices = scan.vertices
    points = vertices[:: len(vertices) // 150 + 1]
    for scale in () if scan.is_cloud or len(vertices) > MOST_VERTICES else (TWIN, TWIN / 10):
        match, gap = nearest(images := plane.mirror(points), vertices, scan.device)
        if np.mean(gap < scale) > 1 - 2 * TWINLESS:
            weights = np.repeat(1 / (scale * (1 + (2 * gap / scale) ** 2)) ** 2, 3)
            axes, gaps = np.tile(np.eye(3), (len(points), 1)), (vertices[match] - images).ravel()
            plane = _stepped(plane, np.repeat(points, 3, axis=0), axes, gaps, weights)
    return plane
