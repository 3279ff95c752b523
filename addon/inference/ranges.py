"""Which values a shape's dimensions can be given, by ShapeFA's linear view of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError
from ..model.description import Arrangement, Dimension
from ..model.model import Model
from ..runtime.keeping import kept
from .departures import REACH, stretches
from .dimensions import Values, measured_parts, read, reading, shown, title
from .solver import Estimate, Readings, start

Range: TypeAlias = tuple[float, float]
# How many of the dimensions were tried, the last of those, and the values that it could have.
Refusal: TypeAlias = tuple[int, Dimension, list[Range]]


@kept(4096)
def _typical(model: Model, style: str, parts: tuple[str, ...]) -> Estimate:
    return start(model, "fa", [Arrangement(style, {}, parts, 1)])


def _measured(model: Model, dimension: Dimension, arrangement: Arrangement) -> tuple[Estimate, str]:
    """The typical shape, and the level of detail at which to measure it."""
    # Only in a kit does a part depend on the others.
    parts = arrangement.parts if model.priors else measured_parts(dimension, arrangement)
    # A top may be any part's, so every arrangement is measured; its coarsest mesh will do.
    return _typical(model, arrangement.style, parts), "low" if dimension.kind == "top" else "high"


def typical(model: Model, dimension: Dimension, arrangement: Arrangement) -> tuple[float, Floats]:
    """The dimension of the typical shape, and its gradient [L]."""
    estimate, detail = _measured(model, dimension, arrangement)
    return reading(model, dimension, estimate, 0, detail)


def read_typical(model: Model, asked: Iterable[tuple[Dimension, Arrangement]]) -> None:
    """Measures in one batch what `typical` is about to be asked."""
    groups: dict[tuple[Dimension, str], dict[Arrangement, Readings]] = {}
    for dimension, arrangement in asked:
        own, detail = _measured(model, dimension, arrangement)
        groups.setdefault((dimension, detail), {})[own.arrangements[0]] = own.readings[0]
    for (dimension, detail), readings in groups.items():
        every = replace(start(model, "fa", list(readings)), readings=list(readings.values()))
        read(model, every, [[dimension]] * len(readings), detail)


def _reach(middle: float, variance: float) -> Range:
    return middle - REACH * variance**0.5, middle + REACH * variance**0.5


def refusal(
    model: Model, arrangement: Arrangement, values: Values, centre: Floats | float = 0.0
) -> Refusal | None:
    """Takes each dimension in turn, given those before it, up to the first that cannot be met.
    Those that can be stretched come first. The prior's mean is at `centre`."""
    size, assortment = model.decoder("fa").sizes.latents, model.description.assortment
    mean, covariance, along = np.zeros(size) + centre, np.eye(size), stretches(model, arrangement)
    for count, dimension in enumerate(sorted(values, key=lambda d: d.name not in along), 1):
        if not measured_parts(dimension, arrangement):
            return count, dimension, []
        usual, gradient = typical(model, dimension, arrangement)
        pull = covariance @ gradient
        middle, variance = float(usual + gradient @ mean), float(gradient @ pull) + 1e-12
        ranges = [_reach(middle, variance)]
        direction: Floats = pull / variance
        if assortment and dimension.name in along:
            span, direction = (
                assortment.spans_of(arrangement)[dimension.name],
                along[dimension.name],
            )
            is_own = dimension.name not in assortment.foreign_sizes(arrangement)
            ranges = [(span.low, span.high), *[_reach(usual, variance)] * is_own]
        if not any(low <= values[dimension] <= high for low, high in ranges):
            return count, dimension, ranges
        mean = mean + direction * (values[dimension] - middle)
        covariance = covariance - np.outer(pull, pull) / variance
    return None


def impossible(model: Model, values: Values, refusals: Sequence[Refusal]) -> ShapewrightError:
    """Gives the values that are possible, with any of the model's sizes."""
    furthest, dimension, _ = max(refusals, key=lambda each: each[0])
    ranges = [
        each
        for count, last, own in refusals
        if (count, last) == (furthest, dimension)
        for each in own
    ]
    if not ranges:
        return ShapewrightError(f"That {model.description.name} has no {title(dimension)}.")
    assortment, value = model.description.assortment, values[dimension]
    if assortment and not assortment.sizes_for(dimension.name, value):
        ranges += [(s.low, s.high) for s in assortment.spans if s.dimension == dimension.name]
    merged: list[list[float]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], high)
        else:
            merged.append([low, high])
    others = furthest > 1 and not (
        assortment and any(s.dimension == dimension.name for s in assortment.spans)
    )
    return ShapewrightError(
        f"The {title(dimension)} cannot be {shown(dimension, value)}"
        f"{' with the other dimensions given' * others}. It can be from "
        + " or from ".join(f"{shown(dimension, a)} to {shown(dimension, b)}" for a, b in merged)
        + "."
    )


def able(model: Model, arrangements: Sequence[Arrangement], values: Values) -> list[Arrangement]:
    """Those that can have these dimensions. It is an error if none can."""
    read_typical(model, ((dimension, each) for each in arrangements for dimension in values))
    refusals = {each: refusal(model, each, values) for each in arrangements}
    if kept := [each for each, refused in refusals.items() if not refused]:
        return kept
    raise impossible(model, values, list(filter(None, refusals.values())))
