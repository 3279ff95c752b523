"""Small pictures of shapes, drawn without a renderer, so that they can be made anywhere."""

import numpy as np

from ..arrays import Floats, length, unit
from ..geometry.faces import area_normals, halves
from ..geometry.raster import nearest_faces, view_from
from ..model.finishes import Finish
from .shape import Shape

_VIEW = view_from(32, 16)
_LIGHT = unit(np.array([-0.4, 0.7, 0.6]))


def _faces(shape: Shape, points: Floats, colours: Floats, side: int) -> Floats:
    """[side, side, 4] linear colour and cover."""
    layout = shape.layout
    # A vertex for each normal, which carries its light.
    vertices = np.empty(layout.normal_quads.max() + 1, int)
    vertices[layout.normal_quads] = layout.quads
    lit = np.column_stack([points[vertices], (shape.normals() @ _VIEW @ _LIGHT).clip(0)])
    facing = np.flatnonzero(area_normals(points, layout.quads)[:, 2] > 0)
    triangles, shown = nearest_faces(lit, halves(layout.normal_quads[facing]), (side, side))
    light, own = shown[..., 3:], colours[shape.face_parts[facing[triangles // 2]]]
    shaded = np.dstack([(0.3 + light) * own + 0.03 * light**6, np.ones((side, side))])
    shaded[triangles < 0] = 0
    return shaded


def _beads(points: Floats, colours: Floats, side: int) -> Floats:
    """The same for a small ball at each point."""
    radius = min(0.45 * side / np.sqrt(len(points)), 0.025 * side)
    flat = np.mgrid[-radius:radius:0.7, -radius:radius:0.7].reshape(2, -1).T
    flat = flat[length(flat) < radius]
    ball = np.column_stack([flat, np.sqrt(radius**2 - length(flat) ** 2)])
    shade = 0.3 + (ball @ _LIGHT / radius).clip(0)[:, None]
    samples = np.concatenate([points[:, None] + ball, colours[:, None] * shade], axis=2).reshape(
        -1, 6
    )
    samples, image = samples[np.argsort(samples[:, 2])], np.zeros((side, side, 4))
    x, y = samples[:, :2].astype(int).T
    image[y, x, :3], image[y, x, 3] = samples[:, 3:], 1  # the nearest is written last
    return image


def thumbnail(shape: Shape, finish: Finish, size: int = 128) -> Floats:
    """A three-quarter view as sRGB with alpha [size, size, 4], with row 0 at the bottom."""
    layout, side = shape.layout, 2 * size
    points = shape.positions @ _VIEW
    points -= (points.min(0) + points.max(0)) / 2
    points = side * (0.5 + 0.47 * points / np.abs(points[:, :2]).max())
    colours = np.array([finish[part.role].colour for part in layout.parts])
    if len(layout.quads):
        image = _faces(shape, points, colours, side)
    else:
        image = _beads(points, colours[layout.per_vertex(np.arange(len(colours)))], side)
    image = image.reshape(size, 2, size, 2, 4).mean((1, 3))
    image[..., :3] = (image[..., :3] / np.maximum(image[..., 3:], 0.25)).clip(0, 1) ** (1 / 2.2)
    return image.astype(np.float32)
