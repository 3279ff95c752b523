"""Read all the shapes, and set aside those that would spoil a model, each with its reason."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from shapewright.arrays import Floats, Ints
from shapewright.errors import ShapewrightError, damage

from ..parallel import each
from .labelled import Digest, Parts, Source, digest

LEAST_EXAMPLES = 3  # of a label, or of one type of it


@dataclass(frozen=True)
class Shapes:
    sources: list[Source]
    digests: list[dict[str, Digest]]
    set_aside: dict[str, str]  # the reason, for each shape's name

    def without(self, reasons: Sequence[str]) -> Shapes:
        """Each shape has a reason, which is empty if it stays."""
        kept = [row for row, reason in enumerate(reasons) if not reason]
        more = {s.name: reason for s, reason in zip(self.sources, reasons, strict=True) if reason}
        sources, digests = [self.sources[i] for i in kept], [self.digests[i] for i in kept]
        return Shapes(sources, digests, self.set_aside | more)

    def only(self, rows: Ints) -> Shapes:
        return Shapes([self.sources[i] for i in rows], [self.digests[i] for i in rows], {})

    @property
    def boxes(self) -> Floats:
        """[N, 2, 3]"""
        corners = (np.concatenate([d.bounds for d in shape.values()]) for shape in self.digests)
        return np.array([(own.min(0), own.max(0)) for own in corners])


# Given a shape's parts, the step that labels them afresh.
Labeller: TypeAlias = Callable[[Parts], Callable[[Parts], Parts]]


def _read(
    frame: Floats, samples: int, most: int, labeller: Labeller | None, source: Source
) -> tuple[Source, dict[str, Digest], str]:
    try:
        parts = source.surfaces(frame)
        found = digest(parts, *((1, 0) if labeller else (samples, most)))
    except Exception as error:  # a damaged file makes its reader raise anything
        return source, {}, f"unreadable: {damage(error)[:300]}"
    if not labeller:
        return source, found, ""
    try:
        step = labeller(parts)
    except ShapewrightError as error:
        return source, {}, f"not recognised: {error}"
    return source.then(step), digest(step(parts), samples, 0), ""


def read_all(
    sources: list[Source],
    frame: Floats,
    samples: int,
    most_vertices: int,
    labeller: Labeller | None = None,
) -> Shapes:
    work = partial(_read, frame, samples, most_vertices, labeller)
    read, digests, reasons = zip(
        *each(work, sources, "labelling" if labeller else "reading"), strict=True
    )
    return Shapes(list(read), list(digests), {}).without(reasons)


def _oddly_labelled(shapes: Shapes) -> list[str]:
    counts = Counter(label for shape in shapes.digests for label in shape)
    usual = float(np.median([len(shape) for shape in shapes.digests]))

    def reason(label: str) -> str:
        if not label:
            return "oddly labelled: some of it has no part's name"
        commoner = [other for other, count in counts.items() if count > 5 * counts[label]]
        for like in difflib.get_close_matches(label, commoner, 1, 0.8):
            if not any({label, like} <= shape.keys() for shape in shapes.digests):
                return f"oddly labelled: {label!r} may mean {like!r}"
        if counts[label] < LEAST_EXAMPLES:
            return f"oddly labelled: fewer than {LEAST_EXAMPLES} shapes have {label!r}"
        return ""

    reasons = {label: reason(label) for label in counts}
    return [
        "oddly labelled: it is all one part" * (len(shape) == 1 and usual >= 3)
        or next((reasons[label] for label in shape if reasons[label]), "")
        for shape in shapes.digests
    ]


def screened(shapes: Shapes) -> Shapes:
    """Setting shapes aside can make a label rare, so labels are checked until nothing changes."""
    while shapes.digests and any(reasons := _oddly_labelled(shapes)):
        shapes = shapes.without(reasons)
    return shapes
