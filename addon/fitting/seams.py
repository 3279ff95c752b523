"""Make new geometry meet a stranger's mesh at the cut."""

import numpy as np

from ..arrays import Floats, components, length, starts
from ..blending import spread
from .clouds import nearest
from .pieces import Piece
from .scan import FLUSH, Plane

FURTHEST = 0.05  # metres; a rim further off than this belongs to something else
RIM_STEP = 0.003
SNAP_REACH = 0.05  # how far from the cut the exact outline of a rim is still felt


def points_along(edges: Floats, step: float = RIM_STEP) -> Floats:
    """Points along edges [E, 2, 3], no further apart than `step`."""
    counts = (length(edges[:, 1] - edges[:, 0]) / step).astype(int) + 1
    edge = np.repeat(np.arange(len(edges)), counts)
    share = (np.arange(len(edge)) - starts(counts)[edge]) / counts[edge]
    return np.asarray(edges[edge, 0] + share[:, None] * (edges[edge, 1] - edges[edge, 0]))


def _stretch(ours: Floats, theirs: Floats) -> tuple[Floats, Floats]:
    """The scale along each axis, and the shift, that lay one outline on another."""
    moved, centre = ours, ours.mean(0)
    for _ in range(6):
        a = np.concatenate([ours, ours[nearest(theirs, moved)[0]]])
        b = np.concatenate([theirs[nearest(moved, theirs)[0]], theirs])
        scale = ((b.var(0) + 1e-5) / (a.var(0) + 1e-5)) ** 0.5
        scale = scale.clip(0.5, 2.0)
        shift = b.mean(0) - centre - scale * (a.mean(0) - centre)
        moved = centre + scale * (ours - centre) + shift
    return scale, shift


def meet(piece: Piece, plane: Plane, rims: Floats) -> Piece:
    """Shift and thicken each cut member to continue the rim that it is nearest.

    `piece` lies in the model's frame, beyond `plane`; `rims` [E, 2, 3] are the mesh's open edges.
    """
    mesh = piece.mesh
    edges = mesh.open_edges[(np.abs(plane.height(mesh.positions)) < FLUSH)[mesh.open_edges].all(1)]
    rims = rims[(np.abs(plane.height(rims)) < 2 * FLUSH).all(1)]
    if not len(edges) or not len(rims):
        return piece
    loop, member = (components(pairs, len(mesh.positions)) for pairs in (edges, mesh.sides))
    loops = np.unique(loop[edges])
    outlines = [
        points_along(mesh.positions[edges[loop[edges[:, 0]] == each]], 2 * RIM_STEP)
        for each in loops
    ]
    theirs = points_along(rims, 2 * RIM_STEP)
    index, gap = nearest(theirs, np.concatenate(outlines))
    owner = np.repeat(loops, [len(outline) for outline in outlines])[index]

    coarse, fine = np.zeros((2, *mesh.positions.shape))
    for each, outline in zip(loops, outlines, strict=True):
        own = theirs[(owner == each) & (gap < FURTHEST)]
        if len(own) < len(outline) / 3:
            continue
        ring, centre = mesh.positions[loop == each], outline.mean(0)
        scale, shift = _stretch(outline, own)
        laid = centre + scale * (ring - centre) + shift
        closest, distance = nearest(laid, own)
        coarse[loop == each] = laid - ring
        fine[loop == each] = (own[closest] - laid) * (distance < FURTHEST / 4)[:, None]

    positions, seam = mesh.positions.copy(), np.unique(edges)
    for each in np.unique(member[seam]):
        anchors, own = seam[member[seam] == each], member == each
        for offsets, reach in ((coarse, 0.2), (fine, SNAP_REACH)):
            positions[own] += spread(
                mesh.positions[anchors], offsets[anchors], mesh.positions[own], reach
            )
    # A member must neither leave the cut nor the floor.
    positions[seam] -= plane.height(positions[seam])[:, None] * plane.normal
    return piece.moved(positions)
