"""Small pictures of shapes, drawn without a renderer, so that they can be made anywhere."""

import numpy as np

from .arrays import Floats, area_normals, length, starts, unit
from .finishes import Finish
from .shape import Shape

_TURN, _TILT = np.radians(32), np.radians(16)
_RIGHT = np.array([np.cos(_TURN), np.sin(_TURN), 0])
_TOWARDS = np.array([np.sin(_TURN), -np.cos(_TURN), np.tan(_TILT)]) * np.cos(_TILT)
_VIEW = np.stack([_RIGHT, np.cross(_TOWARDS, _RIGHT), _TOWARDS], axis=1)
_LIGHT = unit(np.array([-0.4, 0.7, 0.6]))


def thumbnail(shape: Shape, finish: Finish, size: int = 128) -> Floats:
    """A three-quarter view as sRGB with alpha [size, size, 4], with row 0 at the bottom."""
    layout, side = shape.layout, 2 * size
    points = shape.positions @ _VIEW
    points -= (points.min(0) + points.max(0)) / 2
    points = side * (0.5 + 0.47 * points / np.abs(points[:, :2]).max())
    facing = np.flatnonzero(area_normals(points, layout.quads)[:, 2] > 0)
    colours = np.array([finish[part.role].colour for part in layout.parts])
    colours = colours[layout.per_face(np.arange(len(colours)))[facing], None]
    light = (shape.normals() @ _VIEW @ _LIGHT).clip(0)[layout.normal_quads[facing], None]
    corners = np.concatenate(
        [points[layout.quads[facing]], (0.3 + light) * colours + 0.03 * light**6], axis=2
    )

    # Cover each quad with points closer than a pixel; the nearest point in a pixel colours it.
    edges = length(corners[..., :2] - np.roll(corners[..., :2], -1, axis=1))
    across, down = (1 + 1.5 * np.maximum(edges[:, :2], edges[:, 2:])).astype(int).T
    face = np.repeat(np.arange(len(facing)), across * down)
    row, column = np.divmod(np.arange(len(face)) - starts(across * down)[face], across[face])
    u, v = (column + 0.5) / across[face], (row + 0.5) / down[face]
    weights = np.stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v], axis=1)
    samples = np.einsum("nc,nck->nk", weights, corners[face])
    samples = samples[np.argsort(samples[:, 2])]
    image = np.zeros((side, side, 4))
    x, y = samples[:, :2].astype(int).T
    image[y, x, :3], image[y, x, 3] = samples[:, 3:], 1

    image = image.reshape(size, 2, size, 2, 4).mean((1, 3))
    image[..., :3] = (image[..., :3] / np.maximum(image[..., 3:], 0.25)).clip(0, 1) ** (1 / 2.2)
    return image.astype(np.float32)
