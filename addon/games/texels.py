"""The texels of an atlas, as points on a mesh's triangles. Rows run upwards, as v does."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from ..geometry.clouds import barycentric
from ..geometry.raster import covering_faces
from .props import gradients

GAP = 1 / 128  # of the side, between islands: 8 texels of 1,024


def _padded(faces: Ints, steps: int) -> Ints:
    pairs = (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])
    for here, there in (*pairs, *(pair[::-1] for pair in pairs)) * steps:
        # Where it is -1, with every bit set, it takes its neighbour's: far quicker than `np.where`.
        faces[here] &= faces[there] | ~(faces[here] >> 31)
    return faces


class Texels:
    """Those in the gap round an island continue the nearest triangle, so no seam shows."""

    def __init__(self, uvs: Floats, triangles: Ints, size: int) -> None:
        self.size, self.triangles, self.corners = size, triangles, size * uvs[triangles]
        faces = covering_faces(size * uvs, triangles, (size, size))
        # A triangle may be too small to cover any texel's middle.
        x, y = self.corners.mean(1).astype(int).clip(0, size - 1).T
        faces[y, x] = np.where(faces[y, x] < 0, np.arange(len(triangles)), faces[y, x])
        every = _padded(faces, max(round(size * GAP / 2), 1)).ravel()
        self.used = np.flatnonzero(every >= 0)  # in the flattened image
        self.faces = every.take(self.used).astype(np.intp)
        rows = (used := self.used.astype(np.int32)) // size
        self.x, self.y = (each.astype(np.float32) + 0.5 for each in (used - rows * size, rows))

    def slopes(self, values: Floats) -> Floats:
        """[T, 2, K] how the corners' `values` [T, 3, K] change from one texel to the next."""
        along, areas = gradients(self.corners.astype(float), values)
        return along / np.where(areas > 1e-6, areas, np.inf)[:, None, None]

    def extended(self, values: Floats) -> list[Floats]:
        """Each of the K values at every texel, even beyond its triangle."""
        slopes, faces, x, y = self.slopes(values), self.faces, self.x, self.y
        base = values[:, 0] - np.einsum("ti,tik->tk", self.corners[:, 0], slopes)
        terms = np.array([slopes[:, 0].T, slopes[:, 1].T, base.T], np.float32).swapaxes(0, 1)
        return [a.take(faces) * x + b.take(faces) * y + c.take(faces) for a, b, c in terms]

    def interpolated(self, values: Floats) -> Floats:
        """From the vertices' `values` [N, K] to those at a point of each texel's triangle."""
        corners = np.broadcast_to(np.eye(3), (len(self.triangles), 3, 3))
        weights = np.maximum(np.stack(self.extended(corners), axis=1), 1e-6)
        weights /= weights.sum(1, keepdims=True)
        own = values.astype(np.float32).take(self.triangles.take(self.faces, axis=0), axis=0)
        return barycentric(weights, own)

    def image(self, values: Floats, background: float) -> Floats:
        """[size, size] from a value for each texel that is used."""
        pixels = np.full(self.size**2, background, np.float32)
        pixels[self.used] = values
        return pixels.reshape(self.size, self.size)
