"""Planes: where a mesh was cut, and where it mirrors itself."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

FLUSH = 0.0005  # metres within which a vertex lies in a plane
UP: Floats = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Plane:
    """As a cut, it took away whatever had a positive `height`."""

    normal: Floats
    offset: float

    def height(self, points: Floats) -> Floats:
        return np.asarray(points @ self.normal - self.offset)

    def mirrored(self, mirror: "Plane") -> "Plane":
        normal = Plane(mirror.normal, 0.0).mirror(self.normal)
        return Plane(normal, float(mirror.mirror(self.offset * self.normal) @ normal))

    def is_square_to(self, direction: Floats) -> bool:
        """Whether its normal is that direction or the opposite, give or take a fit's error."""
        return bool(abs(self.normal @ direction) > 0.98)

    def mirror(self, points: Floats) -> Floats:
        return np.asarray(points - 2 * self.height(points)[..., None] * self.normal)

    def flattened(self, points: Floats) -> Floats:
        return np.asarray(points - self.height(points)[..., None] * self.normal)


MIDDLE = Plane(np.array([1.0, 0, 0]), 0.0)  # in which a model's shapes mirror themselves
