"""Stand an external mesh right, and say where the search should start, by a model's recogniser."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats, unit
from ...errors import ShapewrightError
from ...geometry.planes import MIDDLE, Plane
from ...model.description import Arrangement
from ...model.model import Model
from ...recognition.inputs import HARMS, KINDS
from ...recognition.recogniser import Reading, upright
from ...steps import Steps, run_to_end
from .. import warp
from ..proposals import Proposals
from .damage import Damage, Field, open_cut, uncapped
from .pose import RIGID, turn
from .scan import Scan
from .search import Fit
from .symmetry import closest_mirror, mirror_near, mirrored_heading

UNITS = (1.0, 0.01, 0.0254, 0.001)  # metres, centimetres, inches and millimetres, in metres
USUAL_RADIUS = 0.7  # metres
SNAP = math.cos(math.radians(10))  # the compass errs by less, so what is this near is meant
LEVEL = math.cos(math.radians(15))
FURTHEST_TURN = math.radians(35)
BELIEVED = 3.0  # deviations within which the file's own unit and floor are taken as true
SEATING = 0.7  # the least chance of being that, since few of its examples were other things
# The chances that nothing is lost, above which only a mirror image is added, and then nothing.
DOUBTFUL, WHOLE = 0.18, 0.4
UNCUT = 0.05  # below this chance of a cut, edges that lie in one plane do so by accident
SLIGHT = 0.02  # of a mesh's surface: a deleted member or corner that is smaller may be none
TOLD = 4.0  # added to the logit of a loss, where the user says that there is one


@dataclass(frozen=True)
class Frame:
    """How a reading's frame lies in the model's."""

    reading: Reading
    scale: float = 1.0
    origin: Floats | float = 0.0

    def ask(self, points: Floats) -> Floats:
        return self.reading.ask((points / self.scale + self.origin).astype(np.float32))

    def lost(self, points: Floats) -> Floats:
        return self.ask(points)[:, 0]


def _read(model: Model, scan: Scan, middle: float | None) -> Reading:
    """In the unit that makes the file's numbers most like a life-size shape's."""
    radius = scan.samples.radius / np.linalg.norm(scan.matrix[0])
    metres = min(UNITS, key=lambda each: abs(math.log(each * radius / USUAL_RADIUS)))
    metres = float(np.clip(metres * radius, USUAL_RADIUS / 3, USUAL_RADIUS * 3))
    return Reading(model, scan.samples, middle, metres / scan.samples.radius)


def _stood(model: Model, scan: Scan, y_up: bool) -> Steps[Scan]:
    """Upright, facing the front and at about life size. The file's origin stays where it is."""
    side, _, up = upright(model, scan.samples, y_up).T
    if np.abs(up).max() > LEVEL:
        up = np.rint(up)
    side = unit(side - up * (side @ up))
    yield None
    scan = scan.moved(np.stack([side, np.cross(up, side), up], axis=1))
    scale = _read(model, scan, None).life_size[0]
    yield None
    heading = None if scan.is_cloud else mirrored_heading(scan, FURTHEST_TURN)
    if heading is None:
        heading = scan.square * (math.cos(scan.square) > SNAP)
    return scan.moved(turn(-heading), scale)


def kind_of(model: Model, scan: Scan) -> str:
    """The likeliest of `KINDS`."""
    stood = run_to_end(_stood(model, scan, False))
    return KINDS[_read(model, stood, None).log_odds("kind").argmax()]


def _harm(reading: Reading) -> str:
    chances = np.exp(reading.log_odds("harm"))
    return HARMS[0] if chances[0] > WHOLE else HARMS[1 + chances[1:].argmax()]


def _cut(scan: Scan, reading: Reading, lost: Field) -> Plane | None:
    if not scan.is_cloud:
        odds = reading.log_odds("harm")[[HARMS.index("cut"), HARMS.index("capped")]]
        return open_cut(scan, lost) if np.exp(odds).sum() > UNCUT else None
    if _harm(reading) != "cut":
        return None
    end, axis = divmod(int(np.abs(reading.box[0] - reading.samples.box).argmax()), 3)
    normal = np.eye(3)[axis] * (2 * end - 1)
    return Plane(normal, float(np.quantile(scan.vertices @ normal, 0.999)))


def _facing(middle: float, is_positive: bool) -> Plane:
    """Where x is the `middle`, with its normal that way along x."""
    sign = 1 if is_positive else -1
    return Plane(sign * MIDDLE.normal, sign * middle)


def _surveyed(model: Model, scan: Scan) -> tuple[Reading, Reading]:
    """A reading that finds the middle, and one that is told of it."""
    first = _read(model, scan, None)
    return first, _read(model, scan, first.likely_middle[0])


def _centred(model: Model, scan: Scan) -> Steps[Scan]:
    """Its mirror plane becomes x = 0. It loses any caps, as a cut tells far more without them."""
    first, reading = _surveyed(model, scan)
    yield None
    is_harmed = not scan.is_cloud and _harm(reading) != "none"
    if is_harmed and (opened := (yield from uncapped(scan, Frame(reading).lost))) is not scan:
        scan, (first, reading) = opened, _surveyed(model, opened)
    (middle, deviation), beyond = first.likely_middle, np.abs(first.box[0] - scan.box)[:, 0]
    yield None
    cut = _cut(scan, reading, Frame(reading).lost)
    yield None
    if cut and abs(cut.normal[0]) > math.cos(FURTHEST_TURN):
        guess = _facing(middle, cut.normal[0] > 0)
        plane = yield from mirror_near.steps(scan, cut, guess, deviation / 2)
    elif beyond.max() > 0.25 * np.ptp(scan.box[:, 0]) and not scan.is_cloud:
        guess = _facing(middle, beyond[1] > beyond[0])
        plane = yield from mirror_near.steps(scan, None, guess, deviation / 2)
    else:
        plane = closest_mirror(scan, _facing(middle, True), deviation)
    yield None
    return scan.centred_on(plane)


def _frame(scan: Scan, reading: Reading, is_whole: bool) -> Frame:
    """Life size, with the floor at z = 0 and the whole shape's box centred above the origin."""
    (box, deviations), (scale, doubt) = reading.box, reading.life_size
    own = np.array(UNITS) / np.linalg.norm(scan.matrix[0])
    if (errors := np.abs(np.log(own / scale))).min() < BELIEVED * max(doubt, 0.08):
        scale = float(own[errors.argmin()])
    floor, bottom = float(box[0, 2]), float(scan.box[0, 2])
    if is_whole or bottom - floor < 2 * scan.spacing:
        floor = bottom
    elif bottom > 2 * scan.spacing and abs(floor) < BELIEVED * max(
        deviations[0, 2], 2 * scan.spacing
    ):
        floor = 0.0
    return Frame(reading, scale, np.array([0, box[:, 1].mean(), floor]))


@dataclass(frozen=True)
class Recognised:
    """A scan in the model's frame, and what the recogniser makes of it."""

    model: Model
    frame: Frame
    damage: Damage

    @staticmethod
    def of(model: Model, scan: Scan, y_up: bool, where: Floats | None) -> Steps[Recognised]:
        """`where` is a box [2, 3] in the mesh's own frame, in which there is known to be a loss."""
        scan = yield from _stood(model, scan, y_up)
        yield 0.3
        scan = yield from _centred(model, scan)
        yield 0.8
        reading = _read(model, scan, 0.0)
        if (odds := reading.log_odds("kind"))[0] < math.log(SEATING):
            kind = 1 + int(odds[1:].argmax())
            hint = " Use the model 'table'." * (KINDS[kind] == "table")
            like = ", but like a table" * (KINDS[kind] == "table")
            raise ShapewrightError(
                f"This does not look like a {model.description.name}{like}.{hint}"
            )
        is_whole = _harm(reading) == "none" and where is None
        frame = _frame(scan, reading, is_whole)
        scan = scan.moved(np.eye(3), frame.scale, frame.origin)
        yield None
        if is_whole:
            return Recognised(model, frame, Damage(scan))

        def lost(points: Floats) -> Floats:
            if where is None:
                return frame.lost(points)
            own = scan.to_source(points)
            return frame.lost(points) + TOLD * ((where[0] < own) & (own < where[1])).all(1)

        cut = _cut(scan, reading, lost)
        is_doubtful = where is None and bool(reading.log_odds("harm")[0] > math.log(DOUBTFUL))
        is_sure = cut or where is not None or _harm(reading) in ("hole", "view")
        return Recognised(
            model, frame, Damage(scan, lost, cut, SLIGHT * (not is_sure), is_doubtful)
        )

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """The whole shape's, and the deviations."""
        box, deviations = self.frame.reading.box
        return self.frame.scale * (box - self.frame.origin), self.frame.scale * deviations

    @cached_property
    def _proposals(self) -> Proposals:
        return Proposals(self.model.description, self.frame.reading.log_odds)

    def rarity(self, arrangement: Arrangement) -> float:
        return self._proposals.rarity(arrangement)

    def alternatives(self, arrangement: Arrangement, least_chance: float) -> Sequence[Arrangement]:
        return self._proposals.alternatives(arrangement, least_chance)

    def starts(self, count: int) -> list[Fit]:
        """The reader's latents count as a measurement, as far out as the styles are apart."""
        priors, fits = self.model.priors, []
        assert priors
        for style in [*self._proposals.styles][:count]:
            root = priors.roots[style] / priors.deviations
            gaps = (self.frame.reading.latents - priors.means[style]) / priors.deviations
            latents = np.linalg.solve(root @ root.T + 0.3 * np.eye(len(root)), root @ gaps)
            kind = self._proposals.likeliest(style) or self.model.description.styles[style].usual
            fits.append(Fit(kind, latents, np.zeros(RIGID + warp.TERMS), 0.0))
        return fits
