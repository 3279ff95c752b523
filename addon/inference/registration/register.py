"""Register an external mesh: bring it into the model's frame, and find the shape that fits it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Flags, Floats, Ints
from ...errors import ShapewrightError
from ...geometry.clouds import surface_points
from ...geometry.nearest import nearest
from ...geometry.polygons import Polygons
from ...model.description import Arrangement
from ...model.model import Model
from ...recognition.recogniser import has_recogniser
from ...runtime.cores import one_thread
from ...shapes.layout import Layout
from ...shapes.shape import Shape
from ...steps import Steps, scaled
from ..solver import Estimate
from ..warp import shape_of
from . import plain
from .damage import Damage
from .following import CLOSELY, FAITHFULLY, ROUGHLY, can_follow, following
from .pose import RIGID
from .recognised import Frame, Recognised
from .scan import Scan
from .search import QUICK, Effort, finished, search
from .soundness import Assembly

WORST_FIT = 0.06  # metres; beyond this mean distance, the mesh is not of the model's class
CLOSE_FIT = 0.012  # and within this, no other frame need be tried


@dataclass(frozen=True)
class Registration:
    """The scan is in the model's frame, but for a shift forwards or back."""

    model: Model
    decoder: str
    damage: Damage
    estimate: Estimate
    frame: Frame | None = None  # of the recogniser's reading, if there is one

    @property
    def scan(self) -> Scan:
        return self.damage.scan

    @property
    def arrangement(self) -> Arrangement:
        return self.estimate.arrangements[0]

    @property
    def is_z_up(self) -> bool:
        """Whether the mesh came that way."""
        return bool(self.scan.matrix[:3, 2].argmax() == 2)

    @property
    def shift(self) -> Floats:
        """From the scan's frame to the model's."""
        return self.estimate.pose[0, 1:RIGID].astype(np.float32)

    def placed(self, arrangement: Arrangement, detail: str) -> Shape:
        """As the model has it, in the scan's frame."""
        unknowns = self.estimate.latents, self.estimate.pose[0, RIGID:]
        shape = shape_of(self.model, self.decoder, arrangement, *unknowns, detail)
        return replace(shape, positions=shape.positions - self.shift)

    def with_parts(
        self, arrangement: Arrangement, is_new: list[bool]
    ) -> Steps[tuple[Shape, Flags]]:
        """In the scan's frame, with the new parts carried by the others; and their vertices."""
        shape = self.placed(arrangement, "high")
        vertices = shape.layout.per_vertex(is_new) > 0
        return (yield from following.steps(shape, self.damage, ROUGHLY, vertices)), vertices

    def fitted(self) -> Steps[Shape]:
        """Without trim, and roughly on the surface, in the scan's frame."""
        closeness = CLOSELY if self.scan.is_cloud else ROUGHLY  # a cloud gets whole members
        return following.steps(self.placed(self.arrangement, "medium"), self.damage, closeness)

    def _sound(self, layout: Layout) -> Steps[Assembly]:
        """The fit without its warp, in the scan's frame. Far latents may give a shape that is not
        sound, so they are drawn in until one is. If the model has none, they stay as they are."""
        decoder, tried = self.model.decoder(self.decoder), []
        for share in (1.0, 0.75, 0.5, 0.0):
            yield None
            codes = decoder.decode([self.arrangement], share * self.estimate.latents).codes[0]
            positions = self.model.positions(self.arrangement, layout.detail, codes)
            tried.append(Assembly(layout, positions - self.shift))
            if tried[-1].is_sound:
                return tried[-1]
        return tried[0]

    def rebuilt(self) -> Steps[Shape]:
        """In full detail, close to the surface and sound, in the model's frame."""
        shape = self.placed(self.arrangement, "high")
        if can_follow(shape.layout):
            sound = yield from self._sound(shape.layout)
            shape = yield from following.steps(shape, self.damage, FAITHFULLY, sound=sound)
        return replace(shape, positions=(shape.positions + self.shift) / self.model.bases.scale)

    def error_of(self, shape: Shape) -> float:
        """The mean distance between the mesh and a shape in its frame, both ways, in metres. What
        lies where the mesh is lost is left out."""
        ours = surface_points(shape.layout.polygons(shape.positions), self.scan.spacing)[0]
        presence, theirs = self.damage.presence(ours), self.scan.cloud.points
        ours = ours[presence >= min(0.5, float(presence.max()))]
        both = ((ours, theirs), (theirs, ours))
        gaps = (nearest(a[:: len(a) // 600 + 1], b, self.scan.device)[1] for a, b in both)
        return float(np.mean([each.mean() for each in gaps]))

    @cached_property
    def error(self) -> float:
        """Of the model's own shape."""
        return self.error_of(self.placed(self.arrangement, "low"))

    @property
    def millimetres(self) -> float:
        """That error, at the model's true size."""
        return 1000 * self.error / self.model.bases.scale

    @property
    def summary(self) -> str:
        style = self.model.description.styles[self.arrangement.style]
        return f"nearest style: {style.title}, within {self.millimetres:.0f} mm"

    def matrix(self) -> Floats:
        """[4, 4] from the model's frame to the mesh's own, for column vectors."""
        corners = self.scan.to_source(self.model.bases.scale * np.eye(4, 3) - self.shift)
        matrix = np.eye(4)
        matrix[:3] = np.vstack([corners[:3] - corners[3], corners[3]]).T
        return matrix


def _plainly(model: Model, decoder: str, scan: Scan, y_up: bool, pick: int) -> Steps[Registration]:
    tried: list[Registration] = []
    for guide in plain.frames(model, scan, y_up):
        left = 0.25 ** len(tried)  # how many tries are needed is not known yet
        fits = yield from scaled(search(model, guide, QUICK), 1 - left, 0.75 * left)
        yield None
        estimate = finished(model, decoder, guide, fits[pick % len(fits)], pick)
        shape = shape_of(
            model, decoder, estimate.arrangements[0], estimate.latents, estimate.pose[0, RIGID:]
        )
        points = surface_points(shape.layout.polygons(shape.positions), guide.damage.scan.spacing)[
            0
        ]
        yield None
        damage, pose = plain.settled(guide.damage.scan, estimate.pose[0], points)
        tried.append(Registration(model, decoder, damage, replace(estimate, pose=pose[None])))
        if tried[-1].error < CLOSE_FIT:
            break
    return min(tried, key=lambda each: each.error * (1 + 0.5 * (each is not tried[0])))


def register(
    model: Model,
    decoder: str,
    mesh: Polygons,
    triangles: Ints,
    *,
    y_up: bool = False,
    where: Floats | None = None,
    alternative: int = 0,
    effort: Effort = QUICK,
) -> Steps[Registration]:
    """`triangles` [T, 3] are corners of the mesh, and cover its faces. A mesh with none is a point
    cloud. `where` is a box [2, 3] in which it is known to have lost something."""
    scan = yield from Scan.of.steps(mesh, triangles, model.device.name)
    if has_recogniser(model):
        yield 0.1
        with one_thread():
            guide = yield from scaled(Recognised.of(model, scan, y_up, where), 0.1, 0.3)
        fits = yield from scaled(search(model, guide, effort), 0.4, 0.6)
        yield None
        estimate = finished(model, decoder, guide, fits[alternative % len(fits)], alternative)
        found = Registration(model, decoder, guide.damage, estimate, guide.frame)
    else:
        found = yield from _plainly(plain.at_working_size(model), decoder, scan, y_up, alternative)
    yield None
    if found.error > WORST_FIT:
        raise ShapewrightError(
            f"This does not look like a {model.description.name}: the nearest one is "
            f"{found.millimetres:.0f} mm from it on average."
        )
    return found
