"""Named dimensions as observations: measure a shape, and find the nearest one that has others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from itertools import accumulate
from typing import TypeAlias, TypeVar

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError
from ..geometry.measuring import Measured
from ..model.description import Arrangement, Description, Dimension
from ..model.model import Model
from ..shapes.layout import layout_of
from ..shapes.shape import Shape
from .departures import REACH, origin
from .solver import Estimate, Observation, solve

T = TypeVar("T")
Values: TypeAlias = Mapping[Dimension, float]  # in metres and degrees
STEPS, SETTLING, AIMS = 6, 12, 4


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
    return tuple(name for name in arrangement.parts if _matches(name, dimension.parts))


@cache
def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


@lru_cache(maxsize=1024)
def _measured_parts(
    description: Description, arrangement: Arrangement
) -> dict[tuple[str, ...], list[Dimension]]:
    """The dimensions that apply, by the parts that they measure."""
    groups = defaultdict(list)
    for dimension in description.dimensions:
        if names := measured_parts(dimension, arrangement):
            groups[names].append(dimension)
    return groups


def measure(
    description: Description, arrangement: Arrangement, surface: Callable[[list[int]], Measured]
) -> dict[str, float]:
    """Each dimension that a shape has, given the `surface` of its parts by their indices."""
    values: dict[str, float] = {}
    for names, dimensions in _measured_parts(description, arrangement).items():
        measured = surface([arrangement.parts.index(name) for name in names])
        if len(measured.points):  # a lower level of detail may lack all those parts
            values |= {each.name: measured.reading(each.kind)[0] for each in dimensions}
    return values


def measure_shape(description: Description, shape: Shape) -> dict[str, float]:
    def surface(parts: list[int]) -> Measured:
        if len(parts) == len(layout.parts):
            return Measured(shape.positions, layout.quads)
        points = [shape.positions[layout.vertex_range(index)] for index in parts]
        offsets = accumulate(map(len, points), initial=0)
        quads = [layout.meshes[i].quads + offset for i, offset in zip(parts, offsets, strict=False)]
        return Measured(np.concatenate(points), np.concatenate(quads))

    layout = shape.layout
    return measure(description, shape.arrangement, surface)


def reading(
    model: Model, dimension: Dimension, estimate: Estimate, row: int, detail: str = "high"
) -> tuple[float, Floats]:
    """One candidate's dimension, and its gradient [L] in the latents."""
    arrangement, decoded = estimate.arrangements[row], estimate.decoded
    parts = measured_parts(dimension, arrangement)
    if not any(model.parts[name].exists_at(detail) for name in parts):
        detail = "high"
    layout = layout_of(model, parts, detail)
    points = model.vertices(arrangement.style, parts, detail)
    measured = Measured(points.positions(decoded.codes[row]), layout.quads)
    value, vertices, by_position = measured.reading(dimension.kind)
    jacobian = decoded.jacobian[row % len(decoded.jacobian)]
    gradient = np.zeros(estimate.latents.shape[1])
    owner = layout.vertex_starts.searchsorted(vertices, "right") - 1
    for index in np.unique(owner).tolist():
        rows = points.forms[index][vertices[owner == index] - layout.vertex_starts[index], :, :-1]
        by_code = np.tensordot(by_position[owner == index], rows, 2)
        gradient += by_code @ jacobian[points.slots[index], : len(by_code)]
    return value, gradient


class Dimensions:
    """Values that every candidate is to have."""

    def __init__(self, model: Model, values: Values, detail: str) -> None:
        self.model, self.wanted, self.detail = model, values, detail

    def linearise(self, estimate: Estimate) -> tuple[Floats, Floats]:
        jacobian = np.zeros((len(estimate.latents), len(self.wanted), estimate.latents.shape[1]))
        gaps = np.zeros(jacobian.shape[:2])
        for column, (dimension, wanted) in enumerate(self.wanted.items()):
            noise = tolerance(dimension) / 5
            for row in range(len(jacobian)):
                value, gradient = reading(self.model, dimension, estimate, row, self.detail)
                jacobian[row, column], gaps[row, column] = (
                    gradient / noise,
                    (wanted - value) / noise,
                )
        return jacobian.swapaxes(1, 2) @ jacobian, np.einsum("bd,bdl->bl", gaps, jacobian)


def meet(
    model: Model,
    decoder: str,
    estimate: Estimate,
    values: Values,
    detail: str,
    others: Sequence[Observation] = (),
) -> Estimate:
    """The candidates, changed as little as will give them these dimensions at that detail."""
    observations = [Dimensions(model, values, detail), *others]
    # A value that the parts cannot have draws a kit's latents out to where its decoder is wild.
    ball = (estimate.latents, 2.5 * REACH * len(values) ** 0.5) if model.priors else None
    estimate = solve(model, decoder, estimate, observations, STEPS, estimate.latents, ball)
    # Where two vertices vie to be the highest, steps from one centre would swap them for ever.
    for _ in range(SETTLING):
        before, estimate = (
            estimate,
            solve(model, decoder, estimate, observations, 1, estimate.latents, ball),
        )
        if np.abs(estimate.latents - before.latents).max() < 0.01:
            break
    return estimate


def failures(
    model: Model, values: Values, first: Estimate, met: Estimate, reached: Mapping[str, float]
) -> list[Dimension]:
    """The dimensions that were missed. All count as missed if the latents went further from typical
    than meeting them can take, since the shape has then been bent to cheat a measurement."""
    centre = origin(model, first.arrangements[0], first.latents[0])
    before, after = (np.sum((each.latents - centre) ** 2) for each in (first, met))
    if not after <= before + len(values) * (1.5 * REACH) ** 2:
        return list(values)
    return [
        d
        for d, value in values.items()
        if not abs(value - reached.get(d.name, value)) <= tolerance(d)
    ]


def checked(
    model: Model,
    values: Values,
    first: Estimate,
    attempt: Callable[[Values], tuple[Estimate, T, Mapping[str, float]]],
) -> T | Dimension:
    """A result that is plausible and has these values; or else a dimension that it fails in.

    `attempt` solves for some values, and returns the solution, the result and its measurements.
    Hand edits and subdividing make those differ from the model's, so later attempts aim off.
    """
    aims = values
    for _ in range(AIMS):
        met, result, reached = attempt(aims)
        if not (missed := failures(model, values, first, met, reached)):
            return result
        aims = {d: aims[d] + values[d] - reached.get(d.name, values[d]) for d in values}
    return missed[0]
