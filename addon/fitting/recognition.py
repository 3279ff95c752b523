"""Recognise a stranger's mesh: its units, its pose, and the shape that fits it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..description import Arrangement
from ..errors import ShapewrightError
from ..model import Model
from ..polygons import Polygons
from ..shape import Shape, build_shapes
from ..solver import Estimate
from ..steps import Steps
from .clouds import nearest, surface_points
from .scan import Scan, checked_size
from .search import search
from .surface import from_model

SPACING = 0.014  # metres between the points that say where there is surface
UNITS = (1.0, 0.01, 0.0254, 0.001)  # metres, centimetres, inches and millimetres, in metres
SIZES = (0.3, 2.0)  # metres; the longest side of what could be a life-size piece
Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
CONVINCING = 0.015  # a mean distance, in metres, that no mesh lying on its back fits within
WORST_FIT = 0.06  # beyond this, the mesh is not of the model's class
LYING_DOWN = 60  # nats against the mesh being Y up


@dataclass(frozen=True)
class Recognised:
    model: Model
    decoder: str
    scan: Scan
    estimate: Estimate

    @cached_property
    def shape(self) -> Shape:
        """The fitted shape, in the model's frame."""
        return self.shape_in(self.estimate.arrangements[0])

    def shape_in(self, arrangement: Arrangement) -> Shape:
        codes = self.model.decode(self.decoder, [arrangement], self.estimate.latents).codes
        finish = self.model.description.styles[arrangement.style].finishes[0]
        return build_shapes(self.model, [arrangement], list(codes), [finish], "high")[0]

    @property
    def pose(self) -> Floats:
        return self.estimate.pose[0]

    def placed(self, shape: Shape) -> Polygons:
        """In the scan's frame."""
        return Polygons.of(from_model(shape.positions, self.pose), shape.layout.quads)

    @cached_property
    def error(self) -> float:
        """The mean distance from the mesh to the fitted shape, in metres."""
        ours = surface_points(self.placed(self.shape), SPACING)[0]
        theirs = self.scan.cloud(SPACING).points
        return float(nearest(theirs[:: len(theirs) // 1500 + 1], ours)[1].mean())

    @property
    def summary(self) -> str:
        style = self.model.description.styles[self.estimate.arrangements[0].style]
        return f"nearest style: {style.title}, within {1000 * self.error:.0f} mm"

    def face_labels(self) -> tuple[list[str], Ints]:
        """The fitted parts' labels, and for each of the mesh's faces, the one that it lies on."""
        shape = self.shape
        points, faces = surface_points(self.placed(shape), SPACING)
        parts = shape.layout.per_face(np.arange(len(shape.layout.parts)))
        labels = [part.label for part in shape.layout.parts]
        return labels, parts[faces[nearest(self.scan.mesh.face_centres(), points)[0]]]

    def matrix(self) -> Floats:
        """[4, 4] from the model's frame to the mesh's own, for column vectors."""
        corners = self.scan.to_source(from_model(np.eye(4, 3), self.pose))
        matrix = np.eye(4)
        matrix[:3] = np.vstack([corners[:3] - corners[3], corners[3]]).T
        return matrix


def _scaled(
    steps: Steps[tuple[Estimate, float]], start: float, share: float
) -> Steps[tuple[Estimate, float]]:
    try:
        while True:
            yield start + share * next(steps)
    except StopIteration as done:
        return done.value


def recognise(model: Model, decoder: str, mesh: Polygons, triangles: Ints) -> Steps[Recognised]:
    """`triangles` [T, 3] are corners of the mesh, and cover its faces.

    Every unit that makes the mesh life-size is tried; Y up only if Z up does not convince.
    """
    size = checked_size(mesh, triangles)
    if not (units := [unit for unit in UNITS if SIZES[0] < unit * size < SIZES[1]]):
        raise ShapewrightError(
            f"The mesh is {size:.3g} units across, which is not life size in metres, centimetres, "
            "millimetres or inches. Scale it."
        )
    found: list[tuple[float, Recognised]] = []
    for up, odds in ((np.eye(3), 0), (Y_UP, LYING_DOWN)):
        for unit in units:
            scan = Scan(mesh, triangles, unit * up)
            left = 0.25 ** len(found)  # how many tries are needed is not known yet
            estimate, cost = yield from _scaled(search(model, decoder, scan), 1 - left, 0.75 * left)
            found.append((cost + odds, Recognised(model, decoder, scan, estimate)))
        best = min(found, key=lambda pair: pair[0])[1]
        if best.error < CONVINCING:
            break
    if best.error > WORST_FIT:
        raise ShapewrightError(
            f"This does not look like a {model.description.name}: the nearest one is "
            f"{1000 * best.error:.0f} mm from it on average."
        )
    return best
