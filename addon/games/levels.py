"""Choose each section's mesh for each level of detail."""

import heapq
import math
from collections.abc import Sequence

from ..errors import ShapewrightError
from .props import GameMesh, Prop, Section


def _counts(sections: Sequence[Section]) -> list[list[int]]:
    return [[len(mesh.triangles) for mesh in section.levels] for section in sections]


def _within(sections: Sequence[Section], budget: int, finest: Sequence[int]) -> list[int]:
    """From the coarsest up, it refines whichever section regains most area for a triangle."""
    counts = _counts(sections)
    chosen, spent = [len(own) - 1 for own in counts], sum(own[-1] for own in counts)

    def step(index: int) -> tuple[float, int, int]:
        level = chosen[index]
        finer, coarser = (float(m.areas.sum()) for m in sections[index].levels[level - 1 :][:2])
        cost = counts[index][level - 1] - counts[index][level]
        return -abs(finer - coarser) / max(cost, 1), cost, index

    steps = sorted(step(index) for index, level in enumerate(chosen) if level > finest[index])
    while steps:
        _, cost, index = heapq.heappop(steps)
        if spent + cost <= budget:
            spent, chosen[index] = spent + cost, chosen[index] - 1
            if chosen[index] > finest[index]:
                heapq.heappush(steps, step(index))
    return chosen


def levels_of(prop: Prop, most: int = 0) -> list[GameMesh]:
    """Three, of which the first has no more than the `most` triangles, if that is given."""
    sections, counts = prop.sections, _counts(prop.sections)
    last, every = [len(own) - 1 for own in counts], sum(own[0] for own in counts)
    if 0 < most < (least := sum(own[-1] for own in counts)):
        raise ShapewrightError(f"{prop.name} needs {least:,} triangles or more, not {most:,}.")
    first = _within(sections, most or every, [0] * len(counts))
    spent = sum(own[level] for own, level in zip(counts, first, strict=True))
    if spent == every and min(last) > 1:
        second = [1] * len(counts)
    else:
        second = _within(sections, math.isqrt(spent * sum(own[-1] for own in counts)), first)
    return [
        GameMesh.joined([own.levels[i] for own, i in zip(sections, chosen, strict=True)])
        for chosen in (first, second, last)
    ]
