"""Where the middle of a cut mesh is, by the profiles of its surface that run up to the cut.

A profile that rises and then falls in the same way tells where its middle is, however slightly it
curves. One that only rises tells where the middle is not, and a level one tells nothing.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats
from ...geometry.planes import UP, Plane
from ...geometry.raster import nearest_faces
from ...steps import Steps
from .scan import Scan

ROWS = 32  # profiles in each of four views
# In metres:
STEP = 0.003  # along a profile
NOISE, JUMP = 0.0002, 0.03  # the least difference in depth that counts, and the most
SPAN, BEYOND = 50, 6  # in steps: how far to each side a profile is compared, and carried on
# Twins differ in depth by these shares of their distance from the middle and of the relief between.
SLANT, WARP = 0.015, 0.1
LOPSIDED = 0.3  # the share of points that have no twin
INDEPENDENT = 60  # the weight of their mean evidence
TAIL = 3.0  # nats; evidence against a middle grows slowly past this, as profiles err together


def _depths(scan: Scan, end: Plane, count: int) -> Steps[Floats]:
    """[profiles, count] seen from above, below, before and behind, from the `end` backwards."""
    positions, views = scan.mesh.positions, []
    columns = -end.height(positions) / STEP
    triangles = scan.triangles[(columns < count)[scan.triangles].any(1)]
    level = np.cross(UP, end.normal)
    for across, towards in ((level, UP), (UP, level)):
        extent, depth = scan.vertices @ across, positions @ towards
        rows = ROWS * (positions @ across - extent.min()) / np.ptp(extent)
        for nearness in (depth, -depth):
            yield None
            points = np.column_stack([columns, rows, nearness])
            faces, shown = nearest_faces(points, triangles, (ROWS, count))
            views.append(np.where(faces < 0, nearness.min() - 1, shown[..., 2]))
    return np.concatenate(views, dtype=np.float32)


def _carried_on(depths: Floats) -> Floats:
    """Straight past the end, so that a middle which would leave a crease there is doubted."""
    first, second = depths[:, :1] - depths[:, 1:2], depths[:, 1:2] - depths[:, 2:3]
    slopes = np.median([first, second, 0 * first], axis=0)  # a jump is no slope
    steps = np.arange(BEYOND, 0, -1, dtype=np.float32)
    return np.hstack([depths[:, :1] + slopes * steps, depths])


def profile_evidence(scan: Scan, end: Plane, offsets: Floats) -> Steps[Floats]:
    """In nats, that the middle is at each of these `offsets` along the normal of an upright plane,
    up to which the mesh is whole. One past that `end` is as likely as one at it."""
    wanted = (end.offset - offsets) / STEP - 0.5
    count = BEYOND + max(int(wanted.max()), 0) + 2
    depths = _carried_on((yield from _depths(scan, end, count + SPAN)))
    highest, lowest = depths[:, :count].copy(), depths[:, :count].copy()
    evidence = np.zeros(count)
    for steps in range(1, min(SPAN, count)):
        ones, others = depths[:, : count - steps], depths[:, 2 * steps : count + steps]
        high, low = highest[:, steps:], lowest[:, steps:]
        np.maximum(high, np.maximum(ones, others), out=high)
        np.minimum(low, np.minimum(ones, others), out=low)
        relief, gaps = np.minimum(high - low, JUMP), np.minimum(np.abs(ones - others), JUMP)
        # A gap has a Laplace distribution, of one scale between twins and another by chance.
        noise = NOISE + SLANT * STEP * steps
        twins, chance = noise + WARP * relief, noise + relief
        odds = chance / twins * np.exp(gaps / chance - gaps / twins)
        mixed: Floats = LOPSIDED + (1 - LOPSIDED) * odds
        # Each doubling of the distance tells about as much again.
        evidence[steps:] += np.log(mixed).mean(0) / steps
    nats = INDEPENDENT * np.interp(wanted, np.arange(count - BEYOND), evidence[BEYOND:])
    peak = float(nats.max())
    against: Floats = (peak - nats) / TAIL
    return np.asarray(peak - TAIL * np.log1p(against))
