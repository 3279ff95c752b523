"""Share chairs out along edges: evenly, but for elbow room and what is in the way."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from ..arrays import Floats
from .edges import STEP, Edge

# Costs are in square metres by which chairs stray from even spacing.
ASYMMETRY, CROWDING = 0.02, 0.05
ENDS = 0.4  # how much of its length an oblong's end counts for, so that the sides fill first
Choice = tuple[float, list[int]]  # a cost, and places along an edge


def _nearest(along: Floats, costs: Floats, ideal: Floats, pitch: float) -> Choice:
    """One place for each ideal, at least a `pitch` after the last, by dynamic programming."""
    before = along.searchsorted(along - pitch + 1e-6, "right")
    totals: list[Floats] = []
    for aim in ideal:
        earlier = np.append(np.inf, np.minimum.accumulate(totals[-1]))[before] if totals else 0
        totals.append(costs + (along - aim) ** 2 + earlier)
    if not totals or np.isinf(totals[-1].min(initial=np.inf)):
        return (np.inf if totals else 0.0), []
    places = [int(totals[-1].argmin())]
    for total in totals[-2::-1]:
        places.append(int(total[: before[places[-1]]].argmin()))
    return float(totals[-1].min()), places[::-1]


def _round(edge: Edge, costs: Floats, count: int, pitch: float) -> Choice:
    spacing, size, best = edge.length / count, len(edge.along), (np.inf, list[int]())
    along = np.concatenate([edge.along + turn * edge.length for turn in (-1, 0, 1)])
    for number, phase in enumerate([0, spacing / 2, *np.arange(STEP, spacing, 2 * STEP)]):
        # Within this window, the last is a pitch from the first too.
        first = phase - (spacing - pitch) / 2
        own = np.flatnonzero((along >= first) & (along <= first + edge.length - pitch))
        cost, places = _nearest(
            along[own], costs[own % size], phase + spacing * np.arange(count), pitch
        )
        best = min(best, (cost + ASYMMETRY * min(number, 2), (own[places] % size).tolist()))
    return best


def _straight(edge: Edge, costs: Floats, count: int, pitch: float) -> Choice:
    ideal = (np.arange(count) - (count - 1) / 2) * edge.length / max(count, 1)
    return _nearest(edge.along, costs, ideal, pitch)


def room_along(edge: Edge, pitch: float) -> int:
    """For how many, if nothing is in the way. At a corner, an elbow may stick out."""
    return int(edge.length / pitch + (0 if edge.is_closed else 0.25))


def shared_out(
    edges: Sequence[Edge], costs: Sequence[Floats], count: int, pitch: float
) -> list[list[int]] | None:
    """Each edge's places, given what each place `costs`. None, if so many do not fit."""

    @cache
    def choice(number: int, own: int) -> Choice:
        edge = edges[number]
        cost, places = (_round if edge.is_closed else _straight)(edge, costs[number], own, pitch)
        share = ENDS if edge.length < 0.85 * edges[0].length else 1
        return cost + CROWDING * own**2 / (share * edge.length), places

    def total(counts: tuple[int, ...]) -> float:
        uneven = sum(abs(a - b) for a, b in zip(counts[::2], counts[1::2], strict=False))
        return sum(choice(*each)[0] for each in enumerate(counts)) + ASYMMETRY * uneven

    *others, last = (range(room_along(edge, pitch) + 1) for edge in edges)
    ways = [(*some, count - sum(some)) for some in product(*others) if count - sum(some) in last]
    if not ways or np.isinf(total(best := min(ways, key=total))):
        return None
    return [choice(*each)[1] for each in enumerate(best)]
