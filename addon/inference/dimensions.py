"""Named dimensions as observations: measure a shape, and find the nearest one that has others."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from itertools import accumulate
from operator import itemgetter
from typing import TypeAlias, TypeVar

import numpy as np

from ..arrays import Floats, length
from ..errors import ShapewrightError
from ..geometry.measuring import Measured
from ..model.description import Arrangement, Description, Dimension
from ..model.model import Model
from ..runtime.keeping import kept
from ..shapes.layout import layout_of
from ..shapes.shape import Shape
from .departures import REACH, origin
from .solver import SETTLED, Estimate, Observation, newton_step, start

T = TypeVar("T")
Values: TypeAlias = Mapping[Dimension, float]  # in metres and degrees
STEPS, SETTLING, AIMS = 6, 12, 4
BENT = (1.5 * REACH) ** 2  # the most that one dimension may add to the latents' squared length
HOPELESS = 1.5  # times that at the first attempt, and no other is made


def tolerance(dimension: Dimension) -> float:
    return 0.1 if dimension.is_angle else 0.001


def shown(dimension: Dimension, value: float) -> str:
    return f"{value:.1f}°" if dimension.is_angle else f"{value:.3f} m"


def scaled(dimension: Dimension, value: float, scale: Floats) -> float:
    """The value once the shape is scaled along x, y and z."""
    if dimension.is_angle:
        return float(np.degrees(np.arctan(np.tan(np.radians(value)) * scale[1] / scale[2])))
    return float(value * scale[{"width": 0, "depth": 1}.get(dimension.kind, 2)])


def title(dimension: Dimension) -> str:
    return dimension.name.replace("_", " ")


def named(description: Description, name: str) -> Dimension:
    known = {dimension.name: dimension for dimension in description.dimensions}
    if name not in known:
        raise ShapewrightError(f"No dimension {name!r}. Choose from: {', '.join(known)}.")
    return known[name]


def wanted(description: Description, values: Mapping[str, float]) -> Values:
    return {named(description, name): value for name, value in values.items()}


def measured_parts(dimension: Dimension, arrangement: Arrangement) -> tuple[str, ...]:
    """Empty, if the dimension does not apply to this arrangement."""
    return tuple(filter(_matches(dimension).__getitem__, arrangement.parts))


class _Matches(dict[str, bool]):
    """For any part's name, whether it fits one of the patterns."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = patterns

    def __missing__(self, name: str) -> bool:
        return self.setdefault(name, any(fnmatchcase(name, each) for each in self._patterns))


@kept()
def _matches(dimension: Dimension) -> _Matches:
    return _Matches(dimension.parts)


def _by_parts(
    dimensions: Collection[Dimension], arrangement: Arrangement
) -> dict[tuple[str, ...], list[Dimension]]:
    """Those that apply, by the parts that they measure."""
    groups = defaultdict(list)
    for dimension in dimensions:
        if names := measured_parts(dimension, arrangement):
            groups[names].append(dimension)
    return groups


def measure(
    description: Description,
    arrangement: Arrangement,
    surface: Callable[[list[int]], Measured],
    only: Collection[Dimension] | None = None,
) -> dict[str, float]:
    """Each dimension that a shape has, given the `surface` of its parts by their indices."""
    values: dict[str, float] = {}
    wanted = description.dimensions if only is None else only
    for names, dimensions in _by_parts(wanted, arrangement).items():
        measured = surface([arrangement.parts.index(name) for name in names])
        if len(measured.points):  # a lower level of detail may lack all those parts
            values |= {each.name: measured.reading(each.kind)[0] for each in dimensions}
    return values


def measure_shape(
    description: Description, shape: Shape, only: Collection[Dimension] | None = None
) -> dict[str, float]:
    def surface(parts: list[int]) -> Measured:
        if len(parts) == len(layout.parts):
            return Measured(shape.positions, layout.quads)
        points = [shape.positions[layout.vertex_range(index)] for index in parts]
        offsets = accumulate(map(len, points), initial=0)
        quads = [layout.meshes[i].quads + offset for i, offset in zip(parts, offsets, strict=False)]
        return Measured(np.concatenate(points), np.concatenate(quads))

    layout = shape.layout
    return measure(description, shape.arrangement, surface, only)


def _pulls(
    model: Model, names: tuple[str, ...], codes: Floats, dimensions: list[Dimension], detail: str
) -> Iterator[tuple[float, dict[str, Floats]]]:
    """For some parts with those `codes`: each dimension's value, and its gradient in the code of
    each part that decides it."""
    if not (layout := layout_of(model, names, detail)).vertex_starts[-1]:
        layout = layout_of(model, names, "high")
    bases, bounds = [model.bases.rows(p, layout.detail) for p in layout.parts], layout.vertex_starts
    points, first = np.empty(3 * bounds[-1], np.float32), bounds.tolist()
    for rows, code, a, b in zip(bases, codes, first, first[1:], strict=False):
        flat = rows.reshape(len(rows), 3 * (b - a))
        np.add(code[: len(rows) - 1] @ flat[:-1], flat[-1], out=points[3 * a : 3 * b])
    measured = Measured(points.reshape(-1, 3), layout.quads)
    for dimension in dimensions:
        value, gradient = measured.reading(dimension.kind)
        vertices, by_position = gradient()
        pulls = defaultdict[str, Floats](lambda: np.zeros(codes.shape[1]))
        for vertex, pull in zip(vertices.tolist(), by_position, strict=True):
            rows = bases[index := bisect(first, vertex) - 1]
            pulls[names[index]][: len(rows) - 1] += rows[:-1, vertex - first[index]] @ pull
        yield value, pulls


def read(
    model: Model, estimate: Estimate, asked: Sequence[Collection[Dimension]], detail: str
) -> None:
    """Adds what is `asked` of each candidate to its `readings`, in two calls of the decoder."""
    groups = [
        (row, *group)
        for row, (own, known) in enumerate(zip(asked, estimate.readings, strict=True))
        for group in _by_parts(
            [each for each in own if (each, detail) not in known], estimate.arrangements[row]
        ).items()
    ]
    if not groups:
        return
    groups.sort(key=itemgetter(1))  # so that a basis is still in the processor's cache
    some = estimate.only([row for row, _, _ in groups])
    codes = some.decoder.codes(some.arrangements, some.latents, [names for _, names, _ in groups])
    found, pulled = list[tuple[int, Dimension, float]](), list[tuple[int, str, Floats]]()
    for row, names, dimensions in groups:
        own, codes = codes[: len(names)], codes[len(names) :]
        each = _pulls(model, names, own, dimensions, detail)
        for dimension, (value, pulls) in zip(dimensions, each, strict=True):
            pulled += [(len(found), *pull) for pull in pulls.items()]
            found.append((row, dimension, value))
    numbers, parts, by_code = zip(*pulled, strict=True)
    some = estimate.only([found[number][0] for number in numbers])
    shares = some.decoder.gradients(some.arrangements, some.latents, parts, np.array(by_code))
    gradients = np.add.reduceat(shares, np.searchsorted(numbers, range(len(found))))
    for (row, dimension, value), gradient in zip(found, gradients, strict=True):
        estimate.readings[row][dimension, detail] = value, gradient


def reading(
    model: Model, dimension: Dimension, estimate: Estimate, row: int, detail: str = "high"
) -> tuple[float, Floats]:
    """One candidate's dimension, and its gradient [L] in the latents."""
    if (dimension, detail) not in estimate.readings[row]:
        read(model, estimate.only([row]), [[dimension]], detail)
    return estimate.readings[row][dimension, detail]


def for_each(values: Values | Sequence[Values], estimate: Estimate) -> Sequence[Values]:
    return [values] * len(estimate.latents) if isinstance(values, Mapping) else values


class Dimensions:
    """Values that the candidates are to have: the same for all, or each its own."""

    def __init__(self, model: Model, values: Values | Sequence[Values], detail: str) -> None:
        self.model, self.wanted, self.detail = model, values, detail

    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        read(self.model, estimate, every := for_each(self.wanted, estimate), self.detail)
        jacobian = np.zeros((len(every), max(map(len, every)), estimate.latents.shape[1]))
        gaps = np.zeros(jacobian.shape[:2])
        for row, values in enumerate(every):
            for column, (dimension, wanted) in enumerate(values.items()):
                noise = tolerance(dimension) / 5
                value, gradient = estimate.readings[row][dimension, self.detail]
                jacobian[row, column] = gradient / noise
                gaps[row, column] = (wanted - value) / noise
        return np.einsum("bdk,bdl->bkl", jacobian, jacobian), np.einsum(
            "bd,bdl->bl", gaps, jacobian
        )


def meet(
    model: Model,
    decoder: str,
    estimate: Estimate,
    values: Values | Sequence[Values],
    detail: str,
    others: Sequence[Observation] = (),
) -> Estimate:
    """The candidates, changed as little as will give them these dimensions at that detail. Each
    leaves the batch when it has settled, so that none depends on the others."""
    every, first = for_each(values, estimate), estimate.latents
    # A value that the parts cannot have draws a kit's latents out to where its decoder is wild.
    radius = 2.5 * REACH * len(every[0]) ** 0.5
    rows, taken = np.flatnonzero([*map(len, every)]), np.zeros(len(first), int)
    while len(rows):
        own, is_early = estimate.only(rows.tolist()), taken[rows] < STEPS
        # Where two vertices vie to be the highest, steps from one centre would swap them for ever.
        centre = np.where(is_early[:, None], first[rows], own.latents)
        observations = [Dimensions(model, [every[row] for row in rows.tolist()], detail), *others]
        latents = own.latents + (step := newton_step(own, observations, centre))
        if model.priors:
            away = latents - first[rows]
            latents = first[rows] + away * (radius / np.maximum(length(away), radius))[:, None]
        estimate = estimate.having(rows.tolist(), start(model, decoder, own.arrangements, latents))
        # A kit's candidate has mostly been stretched to its values, and so settles at once.
        may_stop = ~is_early | ((taken[rows] == 0) & bool(model.priors))
        is_moving = ~may_stop | (abs(latents - own.latents).max(1) >= SETTLED)
        taken[rows] = np.where(is_early & (abs(step).max(1) < SETTLED), STEPS, taken[rows] + 1)
        rows = rows[is_moving & (taken[rows] < STEPS + SETTLING)]
    return estimate


def _missed(values: Values, reached: Mapping[str, float]) -> list[Dimension]:
    return [
        d
        for d, value in values.items()
        if not abs(value - reached.get(d.name, value)) <= tolerance(d)
    ]


def checked_together(
    model: Model,
    values: Values,
    first: Estimate,
    attempt: Callable[
        [list[int], list[Values]], tuple[Estimate, Sequence[T], Sequence[Mapping[str, float]]]
    ],
) -> list[T | Dimension]:
    """For each candidate, a result that is plausible and has these values; or else a dimension
    that it fails in.

    `attempt` solves some rows, each for its values, and returns the solutions, the results and
    their measurements. Hand edits and subdividing make those differ from the model's, so later
    attempts aim off. All count as missed if the latents went further from typical than meeting
    them can take, since the shape has then been bent to cheat a measurement.
    """
    centres = np.array([*map(partial(origin, model), first.arrangements, first.latents)])
    aims, found = dict.fromkeys(range(len(centres)), values), dict[int, T | Dimension]()
    before, most = length(first.latents - centres) ** 2, len(values) * BENT
    for number in range(AIMS):
        met, results, every = attempt(rows := list(aims), list(aims.values()))
        bends = length(met.latents - centres[rows]) ** 2 - before[rows]
        for row, bend, result, reached in zip(rows, bends, results, every, strict=True):
            missed = _missed(values, reached) if bend <= most else list(values)
            found[row], own = missed[0] if missed else result, aims.pop(row)
            if missed and (number or bend <= HOPELESS * most):
                aims[row] = {d: own[d] + v - reached.get(d.name, v) for d, v in values.items()}
        if not aims:
            break
    return list(found.values())


def checked(
    model: Model,
    values: Values,
    first: Estimate,
    attempt: Callable[[Values], tuple[Estimate, T, Mapping[str, float]]],
) -> T | Dimension:
    """The same for one candidate."""

    def alone(
        _: list[int], aims: list[Values]
    ) -> tuple[Estimate, list[T], list[Mapping[str, float]]]:
        met, result, reached = attempt(*aims)
        return met, [result], [reached]

    return checked_together(model, values, first, alone)[0]
