"""UVs at a shape's true size. Seams are fixed; the islands follow the shape's lengths."""

import numpy as np

from ..arrays import Floats
from ..model.surfaces import uvs_of
from ..model.template import PartMesh

SHIFT = 0.1  # metres, by which a shape's grain usually differs from another's


def from_corners(mesh: PartMesh, uv: Floats) -> tuple[Floats, Floats]:
    """For packing: a part's UV points [B, U, 2] with each island from its own corner, and the
    islands' widths and heights [B, I, 2]."""
    uv = uv.transpose(2, 0, 1).copy()
    low, high = (f.reduceat(uv, mesh.island_starts[:-1], axis=2) for f in (np.minimum, np.maximum))
    uv -= np.repeat(low, mesh.island_sizes, axis=2)
    return np.stack(list(uv), axis=-1), np.stack(list(high - low), axis=-1)


def cornered(mesh: PartMesh, positions: Floats) -> tuple[Floats, Floats]:
    """The same from its vertices [B, V, 3]."""
    return from_corners(mesh, uvs_of(mesh, positions))


def grain_shift(latents: Floats) -> Floats:
    """[..., 2] for latents [..., L], so that shapes of one finish differ."""
    halves = np.stack([latents[..., 0::2].sum(-1), latents[..., 1::2].sum(-1)], axis=-1)
    return np.asarray(SHIFT * halves / np.sqrt(latents.shape[-1] / 2), np.float32)
