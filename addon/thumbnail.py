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


def _on_faces(shape: Shape, points: Floats, colours: Floats) -> Floats:
    """[N, 6] places and colours, closer together than pixels."""
    layout = shape.layout
    facing = np.flatnonzero(area_normals(points, layout.quads)[:, 2] > 0)
    colours = colours[layout.per_face(np.arange(len(colours)))[facing], None]
    light = (shape.normals() @ _VIEW @ _LIGHT).clip(0)[layout.normal_quads[facing], None]
    corners = np.concatenate(
        [points[layout.quads[facing]], (0.3 + light) * colours + 0.03 * light**6], axis=2
    )
    # A sliver of a triangle needs few samples only if its short side comes first.
    three = np.flatnonzero(layout.quads[facing, 2] == layout.quads[facing, 3])
    shortest = length(corners[three, :3, :2] - corners[three][:, [1, 2, 0], :2]).argmin(1)
    corners[three] = corners[three[:, None], (shortest[:, None] + [0, 1, 2, 2]) % 3]
    edges = length(corners[..., :2] - np.roll(corners[..., :2], -1, axis=1))
    across, down = (1 + 1.5 * np.maximum(edges[:, :2], edges[:, 2:])).astype(int).T
    face = np.repeat(np.arange(len(facing)), across * down)
    row, column = np.divmod(np.arange(len(face)) - starts(across * down)[face], across[face])
    u, v = (column + 0.5) / across[face], (row + 0.5) / down[face]
    weights = np.stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v], axis=1)
    return np.asarray(np.einsum("nc,nck->nk", weights, corners[face]))


def _on_beads(points: Floats, colours: Floats, side: int) -> Floats:
    """The same for a small ball at each point."""
    radius = min(0.45 * side / np.sqrt(len(points)), 0.025 * side)
    flat = np.mgrid[-radius:radius:0.7, -radius:radius:0.7].reshape(2, -1).T
    flat = flat[length(flat) < radius]
    ball = np.column_stack([flat, np.sqrt(radius**2 - length(flat) ** 2)])
    shade = 0.3 + (ball @ _LIGHT / radius).clip(0)[:, None]
    return np.concatenate([points[:, None] + ball, colours[:, None] * shade], axis=2).reshape(-1, 6)


def thumbnail(shape: Shape, finish: Finish, size: int = 128) -> Floats:
    """A three-quarter view as sRGB with alpha [size, size, 4], with row 0 at the bottom."""
    layout, side = shape.layout, 2 * size
    points = shape.positions @ _VIEW
    points -= (points.min(0) + points.max(0)) / 2
    points = side * (0.5 + 0.47 * points / np.abs(points[:, :2]).max())
    colours = np.array([finish[part.role].colour for part in layout.parts])
    if len(layout.quads):
        samples = _on_faces(shape, points, colours)
    else:
        samples = _on_beads(points, colours[layout.per_vertex(np.arange(len(colours)))], side)
    # The nearest sample in a pixel colours it.
    samples = samples[np.argsort(samples[:, 2])]
    image = np.zeros((side, side, 4))
    x, y = samples[:, :2].astype(int).T
    image[y, x, :3], image[y, x, 3] = samples[:, 3:], 1

    image = image.reshape(size, 2, size, 2, 4).mean((1, 3))
    image[..., :3] = (image[..., :3] / np.maximum(image[..., 3:], 0.25)).clip(0, 1) ** (1 / 2.2)
    return image.astype(np.float32)
