"""A rectangle of surface that tiles, and the random fields that are drawn on it.

Lengths are in millimetres. x runs along u, and y along v, which is the grain's direction.
"""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np
from scipy import fft
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from shapewright.arrays import Floats


def ramp(values: Any, low: float, high: float) -> Floats:
    """Rises smoothly from 0 at `low` to 1 at `high`."""
    share = np.clip((values - low) / (high - low), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def bell(values: Any, width: Any) -> Floats:
    return np.asarray(np.exp(-np.minimum((values / width) ** 2, 50)))


def tones(*layers: tuple[Floats, tuple[float, float, float]]) -> Floats:
    """A colour [H, W, 3] from fields, each with how much it darkens red, green and blue. Stains
    absorb, so their effects multiply."""
    return np.asarray(np.exp(-sum(field[..., None] * np.array(rgb, "f4") for field, rgb in layers)))


class Canvas:
    def __init__(self, seed: str, size: tuple[float, float], pixels: tuple[int, int]) -> None:
        self.random = np.random.default_rng(zlib.crc32(seed.encode()))
        (self.width, self.height), self.shape = size, pixels[::-1]
        self.dx, self.dy = size[0] / pixels[0], size[1] / pixels[1]
        self.x = (np.arange(pixels[0], dtype=np.float32)[None] + 0.5) * self.dx
        self.y = (np.arange(pixels[1], dtype=np.float32)[:, None] + 0.5) * self.dy

    def blurred(self, field: Floats, across: float, along: float = 0, angle: float = 0) -> Floats:
        """By a Gaussian with those deviations, turned by `angle` radians."""
        u = fft.rfftfreq(self.shape[1], self.dx).astype(np.float32)[None]
        v = fft.fftfreq(self.shape[0], self.dy).astype(np.float32)[:, None]
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        reach = np.hypot(across * (cos * u + sin * v), (along or across) * (cos * v - sin * u))
        return np.asarray(fft.irfft2(fft.rfft2(field) * bell(reach, 0.225), self.shape))

    def noise(self, across: float, along: float = 0, angle: float = 0) -> Floats:
        """Of mean 0 and deviation 1, with features about four times those lengths."""
        field = self.blurred(self.random.random(self.shape, np.float32) - 0.5, across, along, angle)
        return np.asarray((field - field.mean()) / field.std())

    def clouds(self, largest: float, octaves: int, gain: float = 0.7) -> Floats:
        """Noise with finer and finer detail."""
        field = np.sum([gain**i * self.noise(largest / 2**i) for i in range(octaves)], 0)
        return np.asarray(field / field.std())

    def even(self, field: Floats, reach: float) -> Floats:
        """Without the broad blotches by which the eye finds a tile's repeats."""
        return np.asarray(field - self.blurred(field, reach) + field.mean())

    def warped(self, field: Floats, distance: float, reach: float) -> Floats:
        rows = (self.y + distance * self.noise(reach)) / self.dy
        columns = (self.x + distance * self.noise(reach)) / self.dx
        return np.asarray(map_coordinates(field, [rows, columns], order=1, mode="grid-wrap"))

    def cells(self, spacing: float) -> Floats:
        """How far inside its Voronoi cell each pixel is, as a share of the `spacing`."""
        size = np.array([self.width, self.height])
        sites = self.random.random((int(size.prod() / spacing**2), 2)) * size
        pixels = np.stack(np.broadcast_arrays(self.x, self.y), -1)
        distances = KDTree(sites, boxsize=size).query(pixels, 2)[0]
        return np.asarray(np.diff(distances)[..., 0] / spacing, np.float32)

    def folds(self, width: float, length: float, count: int = 4) -> Floats:
        """Soft ridges, in patches that each run their own way."""
        turns = np.pi * (np.arange(count) + 0.6 * self.random.random(count)) / count
        patches = (self.noise(width, length, a) * ramp(self.noise(length), 0, 1.8) for a in turns)
        return self.warped(np.sum([*patches], 0), 0.8 * width, 0.7 * length)

    def creases(self, width: float, spacing: float, length: float, count: int = 3) -> Floats:
        """From 0 to 1: thin lines that fade in and out, in several directions."""
        lines = np.zeros(self.shape, np.float32)
        for angle in np.pi * (np.arange(count) + 0.5 * self.random.random(count)) / count:
            field = self.noise(spacing, length, angle) + 0.1 * self.noise(spacing / 3)
            shown = ramp(self.noise(spacing, length / 2, angle) + self.noise(2 * length), 0.2, 2.6)
            lines = np.maximum(lines, shown * bell(field, width / spacing))
        return lines

    def normals(self, height: Floats) -> Floats:
        """[H, W, 3] in tangent space, with green up the picture, as glTF and Blender take it."""
        right = (np.roll(height, -1, 1) - np.roll(height, 1, 1)) / (2 * self.dx)
        down = (np.roll(height, -1, 0) - np.roll(height, 1, 0)) / (2 * self.dy)
        normals = np.dstack([-right, down, np.ones_like(right)])
        return np.asarray(normals / np.linalg.norm(normals, axis=2, keepdims=True))
