"""Lathe profiles: places along a member, from foot to top, with the radius at each."""

import numpy as np

from shapewright.arrays import Floats

from .curves import Point, X, along, steps, xyz
from .members import Member, rod

PROFILES = {
    "plain": [(0, 0.62), (0.3, 0.84), (0.62, 1.0), (0.85, 0.96), (1, 0.86)],
    "cigar": [(0, 0.66), (0.2, 0.9), (0.45, 1.0), (0.7, 0.94), (1, 0.66)],
    "spindle": [(0, 0.85), (0.12, 1.05), (0.26, 1.25), (0.45, 0.95), (0.7, 0.78), (1, 0.7)],
    "rung": [(0, 0.68), (0.2, 0.8), (0.38, 1.08), (0.5, 1.15), (0.62, 1.08), (0.8, 0.8), (1, 0.68)],
    "vase": [
        *[(0, 0.5), (0.05, 0.64), (0.075, 0.56), (0.09, 0.74), (0.11, 0.74), (0.125, 0.62)],
        *[(0.3, 0.76), (0.52, 0.94), (0.66, 1.02), (0.73, 0.97), (0.78, 0.78), (0.8, 0.62)],
        *[(0.82, 0.86), (0.84, 0.94), (0.86, 0.86), (0.88, 0.64), (0.92, 0.66), (0.95, 0.9)],
        *[(0.975, 0.94), (1, 0.8)],
    ],
    "urn": [
        *[(0, 0.5), (0.08, 0.62), (0.12, 0.55), (0.16, 0.7), (0.2, 0.6), (0.42, 0.84), (0.6, 1.0)],
        *[(0.7, 0.94), (0.77, 0.66), (0.82, 0.9), (0.87, 0.92), (0.91, 0.8), (1, 0.8)],
    ],
    "baluster": [
        *[(0, 0.52), (0.2, 0.76), (0.36, 0.98), (0.42, 0.96), (0.45, 0.72), (0.47, 0.62)],
        *[(0.485, 0.84), (0.505, 0.84), (0.52, 0.62), (0.56, 0.86), (0.61, 1.04), (0.66, 1.0)],
        *[(0.74, 0.7), (0.81, 0.56), (0.825, 0.82), (0.845, 0.82), (0.86, 0.6), (0.9, 0.78)],
        (1, 0.66),
    ],
    "bamboo": [
        *[(0, 0.6), (0.16, 0.7), (0.3, 0.92), (0.335, 1.0), (0.345, 0.9), (0.355, 1.0)],
        *[(0.4, 0.9), (0.52, 0.82), (0.63, 0.9), (0.675, 1.0), (0.685, 0.9), (0.695, 1.0)],
        *[(0.74, 0.88), (0.86, 0.75), (1, 0.7)],
    ],
    "bun": [(0, 0.6), (0.12, 0.84), (0.3, 0.98), (0.48, 1.0), (0.66, 0.84), (0.76, 0.62), (1, 0.8)],
}


def profile(name: str) -> tuple[Floats, Floats]:
    places, radii = np.array(PROFILES[name]).T
    return places, radii


def turned(
    foot: Point, top: Point, radius: float, pattern: str, side: Point = X, *, sides: int = 12
) -> Member:
    places, radii = profile(pattern)
    return rod(along(foot, top, places), radius * radii, side, sides=sides)


def lathe(profile: list[tuple[float, float]], sides: int = 16) -> Member:
    """A solid of revolution about the vertical, from (radius, height) pairs going up."""
    radius, z = np.array(profile).T
    return rod(xyz(0.0, 0.0, z), radius, sides=sides)


def tulip(foot: float, waist: float, head: float, z: float) -> Member:
    """A flared column with those radii, from the floor to just above `z`."""
    flare = [
        (waist + (foot - waist) * (1 - t) ** 4.5, 0.011 + 0.55 * z * t**1.7) for t in steps(10)
    ]
    neck = [(waist + (head - waist) * t**3, z * (0.62 + 0.38 * t) + 0.004) for t in steps(5)]
    rim = [(foot - 0.001, 0.0), (foot + 0.002, 0.003), (foot + 0.002, 0.008)]
    return lathe([*rim, *flare, *neck], 40)
