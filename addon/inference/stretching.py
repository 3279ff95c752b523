"""Sizes that a style's prior does not reach: bar height, or a bench's width.

The model gives a direction for each, along which one dimension changes and nothing else does.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from ..arrays import Floats
from ..model.description import Arrangement, Description, Dimension
from ..model.kit import Condition
from ..model.model import Model
from .departures import stretches
from .dimensions import (
    Values,
    for_each,
    measured_parts,
    named,
    read,
    reading,
    shown,
    title,
    tolerance,
)
from .ranges import read_typical, typical
from .solver import Estimate, Readings, start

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
    read(model, estimate, [dimensions := stretchable(model, estimate.arrangements[0])], detail)
    return {d: reading(model, d, estimate, 0, detail)[0] for d in dimensions}


def _step(
    along: Mapping[str, Floats], values: Values, readings: Readings, detail: str
) -> tuple[list[Floats], bool]:
    """Newton's step along each direction, or none if all the values are met; and whether the parts
    can reach them."""
    steps, is_met = [], True
    for dimension, wanted in values.items():
        value, gradient = readings[dimension, detail]
        gap, direction = wanted - value, along[dimension.name]
        # The slope is 1 by the direction's definition, until these parts can go no further.
        # Pushing on from there would lead to latents that the decoder has never met.
        if (slope := float(gradient @ direction)) < LEAST_SLOPE and abs(gap) > tolerance(dimension):
            return [], False
        steps.append(direction * (gap / min(max(slope, 0.7), 1.4)))
        is_met &= abs(gap) < tolerance(dimension)
    return [] if is_met else steps, True


def stretched(
    model: Model, decoder: str, estimate: Estimate, values: Values | Sequence[Values], detail: str
) -> Estimate:
    """Each candidate, stretched to those of the values that it can be, by Newton's method.
    If its parts cannot reach one of them, it is left as it is."""
    first, along = estimate, [stretches(model, each) for each in estimate.arrangements]
    wanted = [
        {dimension: value for dimension, value in own.items() if dimension.name in directions}
        for own, directions in zip(for_each(values, estimate), along, strict=True)
    ]
    rows = [row for row, own in enumerate(wanted) if own]
    for _ in range(STEPS):
        if not rows:
            break
        read(model, estimate.only(rows), [wanted[row] for row in rows], detail)
        steps = {
            row: _step(along[row], wanted[row], estimate.readings[row], detail) for row in rows
        }
        stuck, rows = [row for row in rows if not steps[row][1]], [r for r in rows if steps[r][0]]
        if stuck:
            estimate = estimate.having(stuck, first.only(stuck))
        if rows:
            own = estimate.only(rows)
            latents = own.latents + [sum(steps[row][0]) for row in rows]
            estimate = estimate.having(rows, start(model, decoder, own.arrangements, latents))
    return estimate


def into_spans(
    model: Model, decoder: str, estimate: Estimate, names: Collection[str], detail: str
) -> Estimate:
    """As `each_into_spans`, for one candidate."""
    return each_into_spans(model, decoder, estimate, [names], detail)


def each_into_spans(
    model: Model, decoder: str, estimate: Estimate, names: Sequence[Collection[str]], detail: str
) -> Estimate:
    """Each of a candidate's named dimensions that is outside its span becomes the style's typical
    one, or if that is outside too, the span's middle."""
    if not (any(names) and (assortment := model.description.assortment)):
        return estimate
    asked = [
        [each for each in stretchable(model, arrangement) if each.name in own] if own else []
        for arrangement, own in zip(estimate.arrangements, names, strict=True)
    ]
    read(model, estimate, asked, detail)
    outside = [
        (row, dimension, span)
        for row, arrangement in enumerate(estimate.arrangements)
        for dimension in asked[row]
        if not (span := assortment.spans_of(arrangement)[dimension.name]).holds(
            reading(model, dimension, estimate, row, detail)[0]
        )
    ]
    read_typical(model, [(dimension, estimate.arrangements[row]) for row, dimension, _ in outside])
    values = [dict[Dimension, float]() for _ in asked]
    for row, dimension, span in outside:
        usual = typical(model, dimension, estimate.arrangements[row])[0]
        values[row][dimension] = usual if span.holds(usual) else (span.low + span.high) / 2
    return stretched(model, decoder, estimate, values, detail)


def differing(description: Description, one: Arrangement, other: Arrangement) -> list[str]:
    """The dimensions for which the two have other size options."""
    if not (assortment := description.assortment):
        return []
    theirs = assortment.spans_of(other)
    return [name for name, span in assortment.spans_of(one).items() if span != theirs.get(name)]
