"""Register an external mesh: find its units, its pose, and the shape that fits it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints
from ...errors import ShapewrightError, rounded
from ...geometry.axes import Y_UP
from ...geometry.clouds import roughly_nearest, surface_points
from ...geometry.nearest import nearest
from ...geometry.planes import Plane
from ...geometry.polygons import Polygons
from ...model.description import Arrangement
from ...model.model import Model
from ...shapes.shape import Shape
from ...steps import Steps, T
from ..solver import Estimate
from ..warp import shape_of, typical
from .point_scan import scan_of
from .pose import RIGID, from_model, turn
from .scan import SPACING, Scan, checked_size
from .search import search

UNITS = (1.0, 0.01, 0.0254, 0.001)  # metres, centimetres, inches and millimetres, in metres
SIZES = (0.55, 1.75)  # what a life-size piece's longest side may be, against the styles' own
# Costs, in nats, that no mesh lying on its back fits within: without a sure opening, and with one.
CONVINCING = (125, 300)
WORST_FIT = 0.06  # metres; beyond this mean distance, the mesh is not of the model's class
UNLIKELY = (275, 560)  # nor is it beyond these costs: without an opening, and with one
LYING_DOWN = (60, 160)  # and these count against the less usual way up
CUT_IGNORED = 200  # against a way up in which a clean cut is neither level nor upright
LEAST_LOSS = 0.08  # metres


@dataclass(frozen=True)
class Registration:
    model: Model
    decoder: str
    scan: Scan
    estimate: Estimate

    @cached_property
    def shape(self) -> Shape:
        """The fitted shape, in the model's frame."""
        return self.shape_in(self.estimate.arrangements[0])

    def shape_in(self, arrangement: Arrangement) -> Shape:
        latents, weights = self.estimate.latents, self.pose[RIGID:]
        return shape_of(self.model, self.decoder, arrangement, latents, weights)

    @property
    def pose(self) -> Floats:
        return self.estimate.pose[0]

    def middle(self, axis: int) -> Plane:
        """The plane in which the model's x or y is 0, in the scan's frame."""
        normal = turn(self.pose[0])[:, axis]
        return Plane(normal, float(from_model(np.zeros(3), self.pose) @ normal))

    def placed(self, shape: Shape) -> Polygons:
        """In the scan's frame."""
        return shape.layout.polygons(from_model(shape.positions, self.pose))

    @cached_property
    def error(self) -> float:
        """The mean distance between the mesh and the fitted shape, both ways, in metres. What lies
        past an opening is left out."""
        ours, theirs = surface_points(self.placed(self.shape), SPACING)[0], self.scan.cloud().points
        if opening := self.scan.opening:
            heights = opening.height(ours)
            ours = ours[heights <= max(float(heights.min()), 0)]
        both = ((ours, theirs), (theirs, ours))
        gaps = (nearest(a[:: len(a) // 800 + 1], b, self.scan.device)[1] for a, b in both)
        return float(np.mean([each.mean() for each in gaps]))

    @property
    def summary(self) -> str:
        style = self.model.description.styles[self.estimate.arrangements[0].style]
        return f"nearest style: {style.title}, within {1000 * self.error:.0f} mm"

    def face_labels(self) -> tuple[list[str], Ints]:
        """The fitted parts' labels, and for each of the mesh's faces, or a cloud's points, the one
        that it lies on."""
        shape = self.shape
        points, faces = surface_points(self.placed(shape), SPACING)
        repeat = shape.layout.per_face if len(shape.layout.quads) else shape.layout.per_vertex
        parts = repeat(np.arange(len(shape.layout.parts)))
        labels = [part.label for part in shape.layout.parts]
        mesh = self.scan.mesh
        theirs = mesh.face_centres() if len(mesh.corners) else mesh.positions
        return labels, parts[faces[roughly_nearest(theirs, points, SPACING / 3, self.scan.device)]]

    def matrix(self) -> Floats:
        """[4, 4] from the model's frame to the mesh's own, for column vectors."""
        corners = self.scan.to_source(from_model(np.eye(4, 3), self.pose))
        matrix = np.eye(4)
        matrix[:3] = np.vstack([corners[:3] - corners[3], corners[3]]).T
        return matrix


def _scaled(steps: Steps[T], start: float, share: float) -> Steps[T]:
    try:
        while True:
            yield start + share * next(steps)
    except StopIteration as done:
        return done.value


def _fitted(model: Model, decoder: str, scan: Scan) -> Steps[tuple[float, Registration]]:
    """A doubtful opening that the best fit does not go on past was none."""
    estimate, cost = yield from search(model, decoder, scan)
    found = Registration(model, decoder, scan, estimate)
    if not scan.opening or scan.is_surely_open:
        return cost, found
    if scan.opening.height(found.placed(found.shape).positions).max() > LEAST_LOSS:
        return cost, found
    return (yield from _scaled(_fitted(model, decoder, scan.as_whole()), 1, 0))


def register(
    model: Model, decoder: str, mesh: Polygons, triangles: Ints, *, y_up: bool = False
) -> Steps[Registration]:
    """`triangles` [T, 3] are corners of the mesh, and cover its faces.

    Every unit that makes the mesh life-size is tried; the other way up only if the first does not
    convince. A mesh with no faces is a point cloud.
    """
    size = checked_size(mesh, triangles)
    usual = [typical(model, style)[1] for style in model.description.styles]
    low, high = SIZES[0] * min(usual), SIZES[1] * max(usual)
    if not (units := [unit for unit in UNITS if low < unit * size < high]):
        raise ShapewrightError(
            f"The mesh is {rounded(size)} units across, which is not life size in metres, "
            "centimetres, millimetres or inches. Scale it."
        )
    found: list[tuple[float, Registration]] = []
    ups = (Y_UP, np.eye(3)) if y_up else (np.eye(3), Y_UP)
    for up in ups:
        for unit in units:
            scan = scan_of(mesh, triangles, unit * up, model.runtime.device.name)
            left = 0.25 ** len(found)  # how many tries are needed is not known yet
            cost, fit = yield from _scaled(_fitted(model, decoder, scan), 1 - left, 0.75 * left)
            if not scan.is_surely_open and any(other.scan.is_surely_open for _, other in found):
                cost += CUT_IGNORED
            if up is not ups[0]:
                cost += LYING_DOWN[fit.scan.is_surely_open]
            found.append((cost, fit))
        least, best = min(found, key=lambda pair: pair[0])
        if least < CONVINCING[best.scan.is_surely_open]:
            break
    if best.error > WORST_FIT or least > UNLIKELY[best.scan.opening is not None]:
        raise ShapewrightError(
            f"This does not look like a {model.description.name}: the nearest one is "
            f"{1000 * best.error:.0f} mm from it on average."
        )
    return best
