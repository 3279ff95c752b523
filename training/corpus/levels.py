"""Which planes of a member's lattice each level of detail keeps."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from shapewright.arrays import Floats, Ints, length, unit

from .refining import Refinement

# How far each level may stray from the full surface: in metres, and as a share of the member's
# thickness, which keeps thin members inside their joints.
TOLERANCES = ((0.00002, 0.01), (0.0019, 0.16), (0.011, 0.3))
# A shell rests on mounts, so at the lowest level it counts thrice within this height of its foot.
RESTING, SHELL_HEIGHT = 0.04, 0.25
SHEET = 0.0085  # metres; a thinner slab, such as canvas, hangs by its rim and may stray further


def spans(points: Floats) -> list[float]:
    """The mean distance across lattices [N, a, b, n, 3], along each axis."""
    ends = (np.diff(points.take([0, -1], axis), axis=axis) for axis in (1, 2, 3))
    return [float(length(across).mean()) for across in ends]


def _simplified(lines: Floats, counted: Floats, tolerance: float, kept: list[int]) -> list[int]:
    """Douglas-Peucker on the planes of [n, N, a, b, 3], from those that are `kept` already."""
    error, fresh = np.zeros(len(lines)), set(kept)
    while True:
        for a, b in pairwise(kept):
            if b > a + 1 and (a in fresh or b in fresh):
                chord, offset = unit(lines[b] - lines[a]), lines[a + 1 : b] - lines[a]
                away = length(offset - (offset * chord).sum(-1, keepdims=True) * chord)
                error[a + 1 : b] = (away.mean(1) * counted[a + 1 : b]).max((1, 2))
        error[kept] = 0
        if error.max() <= tolerance:
            return kept
        # Planes that tie come in together, so a symmetric member stays symmetric.
        fresh = set(np.flatnonzero(error > error.max() - 1e-7).tolist())
        kept = sorted([*kept, *fresh])


def _needed(fine: Refinement, points: Floats) -> list[set[int]]:
    """The planes that every level keeps, so as to touch what the member does."""
    heights = np.where(fine.outside, points[..., 2].mean(0), np.inf).round(5)
    a, b, n = heights.shape
    corner = heights[:: a - 1, :: b - 1, :: n - 1].min()
    lowest = heights.argmin() * (heights.min() < 0.001 < corner - 0.0005)
    needed = [{0, int(plane)} for plane in np.unravel_index(lowest, heights.shape)]
    # A runner keeps both ends of the length that it stands on, and of what it rocks onto.
    for height in (0.001, 0.012):
        low = np.flatnonzero(heights.min((0, 1)) < height)
        if len(low) and length(np.ptp(points.mean((0, 1, 2))[low], axis=0)) > 0.1:
            needed[2] |= {int(low[0]), int(low[-1])}
    # An eased end is narrower than its rod, which would otherwise shrink along its whole length.
    if fine.member.kind == "rod" and fine.member.eased:
        needed[2].add(int(fine.planes[2].searchsorted(1)))
    # A cushion that drops into a frame touches it where it is widest.
    if fine.member.kind == "soft":
        needed[2].add(int(fine.planes[2].searchsorted(fine.planes[2][-1] / 2)))
    return needed


def plane_levels(fine: Refinement, usual: Floats, varied: Floats) -> list[Ints]:
    """For each axis, how many levels keep each plane, from the highest.

    Both are examples of the fine lattice. A plane is in no level if not even the `varied` ones
    bend there.
    """
    member, across, found = fine.member, spans(usual), []
    is_slab = member.kind in ("board", "soft")
    thickness = across[2] if is_slab else min(across[:2])
    is_sheet = member.kind == "board" and thickness < SHEET
    heights = usual[..., 2].mean(0) - usual[..., 2].mean(0).min()
    resting = (heights < RESTING) * (member.kind == "board" and heights.max() > SHELL_HEIGHT)
    for axis, needed in enumerate(_needed(fine, usual)):
        levels = np.zeros(len(fine.planes[axis]), int)
        kept = sorted({i for plane in needed for i in (plane, len(levels) - 1 - plane)})
        for level, (metres, share) in reversed([*enumerate(TOLERANCES)]):
            allowed = metres if is_sheet else min(metres, share * thickness)
            lines = np.moveaxis(usual if level else varied, axis + 1, 0)
            counted = fine.outside * (1.0 + 2 * resting * (level == len(TOLERANCES) - 1))
            kept = _simplified(lines, np.moveaxis(counted, axis, 0), allowed, kept)
            levels[kept] += 1
        # A ring's two ends are not its mirror images, and a round section's axes may be.
        if member.kind == "loop" or (member.kind == "rod" and axis < 2):
            levels = levels.clip(1)
        found.append(levels)
    return found
