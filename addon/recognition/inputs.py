"""What the recogniser's networks are shown of a surface. Training uses the same functions."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, box_of, length
from ..geometry.nearest import nearest

FINENESS = 80  # points along the diagonal of a shape's box
PATCH, SURFACE_PATCHES, BOUNDARY_PATCHES = 8, 64, 8  # points in a patch, and patches
REFERENCE, BOUNDARY_REFERENCE = 2048, 256  # points from which distances are measured
CHANNELS, FACTS, QUERY_CHANNELS = 8, 7, 17
FAR = 0.06  # in half diagonals: a distance that is half way to "far"
HOVERING = (0.04, 1.6)  # half diagonals above z = 0, at which a mesh may have lost its legs
KINDS = ("seating", "table", "neither")
HARMS = ("none", "cut", "capped", "corner", "hole", "member", "view")
_FLIP = np.array([-1, 1, 1], np.float32)


@dataclass(frozen=True)
class Samples:
    """Points spread evenly over a surface, in random order, and others along its open edges."""

    points: Floats  # [N, 3]
    normals: Floats  # [N, 3] of either sign
    boundary: Floats  # [E, 3]
    outwards: Floats  # [E, 3] the way that the surface would go on from those
    boundary_length: float
    is_cloud: bool

    @cached_property
    def box(self) -> Floats:
        return box_of(self.points)

    @cached_property
    def centre(self) -> Floats:
        return np.asarray(self.box.mean(0))

    @cached_property
    def radius(self) -> float:
        return float(length(self.box[1] - self.box[0])) / 2

    def turned(self, rotation: Floats) -> Samples:
        rotation = rotation.astype(np.float32)
        vectors = ("points", "normals", "boundary", "outwards")
        return replace(self, **{name: getattr(self, name) @ rotation for name in vectors})

    def normalised(self, points: Floats) -> Floats:
        return ((points - self.centre) / self.radius).astype(np.float32)

    def _squashed(self, distances: Floats) -> Floats:
        return np.asarray(distances / (np.abs(distances) + FAR * self.radius))

    def to_surface(self, points: Floats) -> Floats:
        """[M, 5] the way to the nearest surface, its distance, and the distance through it."""
        match, gap = nearest(points, self.points[:REFERENCE])
        offsets = self.points[match] - points
        through = np.abs(np.einsum("ni,ni->n", offsets, self.normals[match]))
        way = offsets / (gap + FAR * self.radius)[:, None]
        return np.column_stack([way, self._squashed(gap), self._squashed(through)])

    def to_boundary(self, points: Floats) -> Floats:
        """[M, 5] the way to the nearest open edge, its distance, and how far it is past that."""
        if not len(self.boundary):
            return np.tile([0.0, 0, 0, 1, 0], (len(points), 1))
        match, gap = nearest(points, self.boundary[:BOUNDARY_REFERENCE])
        offsets = self.boundary[match] - points
        past = -np.einsum("ni,ni->n", offsets, self.outwards[match])
        way = offsets / (gap + FAR * self.radius)[:, None]
        return np.column_stack([way, self._squashed(gap), self._squashed(past)])


def mirrored(points: Floats, middle: float) -> Floats:
    """In the plane where x is `middle`."""
    return points * _FLIP + np.array([2 * middle, 0, 0], np.float32)


def _in_patches(points: Floats, count: int) -> Ints:
    """Indices [count, PATCH] of neighbours, by halving each patch along its widest axis."""
    order, columns = np.arange(len(points))[None], np.ascontiguousarray(points.T)
    while len(order) < count:
        own, rows = columns.take(order, axis=1), np.arange(len(order))
        own -= own @ np.full((order.shape[1], 1), 1 / order.shape[1], own.dtype)
        along = own[np.einsum("ipn,ipn->ip", own, own).argmax(0), rows]
        order = order[rows[:, None], along.argsort(1)].reshape(2 * len(order), -1)
    return order


def patches(samples: Samples, middle: float | None = None, draw: int = 0) -> Floats:
    """[patches, PATCH, CHANNELS]: each point's position and direction; and, if the `middle` is
    known, how far its mirror image is from the like. Each `draw` takes other points."""
    result = np.zeros((SURFACE_PATCHES + BOUNDARY_PATCHES, PATCH, CHANNELS), np.float32)
    for own, points, directions, distances in (
        (result[:SURFACE_PATCHES], samples.points, samples.normals, samples.to_surface),
        (result[SURFACE_PATCHES:], samples.boundary, samples.outwards, samples.to_boundary),
    ):
        if len(points):
            count = len(own) * PATCH
            chosen = (np.arange(count) + draw * count) % len(points)
            chosen = chosen[_in_patches(points[chosen], len(own))]
            own[..., :3] = samples.normalised(points := points.take(chosen, axis=0))
            own[..., 3:6] = directions.take(chosen, axis=0)
            if middle is not None:
                images = mirrored(points.reshape(-1, 3), middle)
                own[..., 6:] = distances(images)[:, 3:].reshape(len(own), PATCH, 2)
    return result


def facts(samples: Samples, middle: float | None, metres: float) -> Floats:
    """[FACTS]. `metres` is the radius at life size, as far as the file's numbers tell it."""
    offset = 0.0 if middle is None else (middle - samples.centre[0]) / samples.radius
    openness = np.log1p(4 * samples.boundary_length / samples.radius) / 3
    height = samples.box[0, 2] / samples.radius
    hovering = [1, 2 * height] if HOVERING[0] < height < HOVERING[1] else [0, 0]
    known = [samples.is_cloud, middle is not None, offset, openness, *hovering, np.log(metres)]
    return np.array(known, np.float32)


def queries(samples: Samples, middle: float, points: Floats) -> Floats:
    """[M, QUERY_CHANNELS] for the places that the network is asked about."""
    both = samples.to_surface(np.concatenate([points, mirrored(points, middle)]))
    offsets = (points[:, :1] - middle) / samples.radius
    own, images = both[: len(points)], both[len(points) :]
    return np.hstack(
        [
            samples.normalised(points),
            own,
            samples.to_boundary(points),
            images[:, 3:],
            offsets,
            np.abs(offsets),
        ],
        dtype=np.float32,
    )


def quarter_turns() -> Floats:
    """The 24 rotations [24, 3, 3] that take axes to axes. Each four in a row share the way up."""
    axes = np.concatenate([np.eye(3), -np.eye(3)])[[2, 1, 0, 5, 4, 3]]
    pairs = [(side, up) for up in axes for side in axes[::-1] if not side @ up]
    return np.array([np.stack([side, np.cross(up, side), up], axis=1) for side, up in pairs])


def rotation_by(vector: Floats) -> Floats:
    """About that axis, by its length in radians; for row vectors."""
    angle = math.hypot(*vector)
    x, y, z = vector / (angle or 1)
    cross = np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]])
    return np.asarray(np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross)
