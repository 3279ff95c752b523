"""Sizes that a style's prior does not reach: bar height, or a bench's width.

The model gives a direction for each, along which one dimension changes and nothing else does.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from ..model.description import Arrangement, Description, Dimension
from ..model.kit import Condition
from ..model.model import Model
from .departures import stretches
from .dimensions import Values, measured_parts, named, reading, shown, title, tolerance
from .ranges import typical
from .solver import Estimate, start

STEPS, LEAST_SLOPE = 6, 0.3


def sizes_for(description: Description, values: Values) -> Condition:
    """For each size group, the options that can be stretched to these values, if any can."""
    if not (assortment := description.assortment):
        return {}
    each = (assortment.sizes_for(dimension.name, value) for dimension, value in values.items())
    return {group: options for sizes in each for group, options in sizes.items()}


def worded(description: Description, values: Values) -> list[str]:
    """Those that a size group serves, as in `a seat height of 0.750 m`."""
    sized = (d for d, value in values.items() if sizes_for(description, {d: value}))
    return [f"a {title(d)} of {shown(d, values[d])}" for d in sized]


def stretchable(model: Model, arrangement: Arrangement) -> list[Dimension]:
    dimensions = (named(model.description, name) for name in stretches(model, arrangement))
    return [dimension for dimension in dimensions if measured_parts(dimension, arrangement)]


def sizes_of(model: Model, estimate: Estimate, detail: str) -> Mapping[Dimension, float]:
    """One candidate's dimensions, of those that can be stretched."""
    dimensions = stretchable(model, estimate.arrangements[0])
    return {d: reading(model, d, estimate, 0, detail)[0] for d in dimensions}


def stretched(
    model: Model, decoder: str, estimate: Estimate, values: Values, detail: str
) -> Estimate:
    """One candidate, stretched to those of the values that it can be, by Newton's method.
    If its parts cannot reach one of them, it is left as it is."""
    along = stretches(model, estimate.arrangements[0])
    if not (wanted := [dimension for dimension in values if dimension.name in along]):
        return estimate
    first = estimate
    for _ in range(STEPS):
        step, is_met = np.zeros_like(estimate.latents), True
        for dimension in wanted:
            value, gradient = reading(model, dimension, estimate, 0, detail)
            gap, direction = values[dimension] - value, along[dimension.name]
            # The slope is 1 by the direction's definition, until these parts can go no further.
            # Pushing on from there would lead to latents that the decoder has never met.
            if (slope := gradient @ direction) < LEAST_SLOPE and abs(gap) > tolerance(dimension):
                return first
            step += direction * gap / np.clip(slope, 0.7, 1.4)
            is_met &= abs(gap) < tolerance(dimension)
        if is_met:
            break
        estimate = start(model, decoder, estimate.arrangements, estimate.latents + step)
    return estimate


def into_spans(
    model: Model, decoder: str, estimate: Estimate, names: Collection[str], detail: str
) -> Estimate:
    """Each of those dimensions that is outside its span becomes the style's typical one, or if
    that is outside too, the span's middle."""
    if not (names and (assortment := model.description.assortment)):
        return estimate
    values, spans = {}, assortment.spans_of(arrangement := estimate.arrangements[0])
    for dimension, value in sizes_of(model, estimate, detail).items():
        if dimension.name in names and not (span := spans[dimension.name]).holds(value):
            usual = typical(model, dimension, arrangement)[0]
            values[dimension] = usual if span.holds(usual) else (span.low + span.high) / 2
    return stretched(model, decoder, estimate, values, detail)


def differing(description: Description, one: Arrangement, other: Arrangement) -> list[str]:
    """The dimensions for which the two have other size options."""
    if not (assortment := description.assortment):
        return []
    theirs = assortment.spans_of(other)
    return [name for name, span in assortment.spans_of(one).items() if span != theirs.get(name)]
