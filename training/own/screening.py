"""Read all the shapes, and set aside those that would spoil a model, each with its reason."""

from __future__ import annotations

import difflib
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from shapewright.arrays import Floats, length
from shapewright.errors import damage, rounded

from ..parallel import each
from .labelled import Digest, Source, digest

LEAST_EXAMPLES = 3  # of a label, or of one type of it
FAR = 0.5  # sizes from the usual place
OUT_OF_SCALE = 3.0
ASTRAY = 0.12  # sizes, on average, from where its parts usually are
TURNS = [
    np.eye(3)[list(order)] * signs
    for order in itertools.permutations(range(3))
    for signs in itertools.product((1, -1), repeat=3)
    if np.linalg.det(np.eye(3)[list(order)] * signs) > 0
]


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

    @property
    def boxes(self) -> Floats:
        """[N, 2, 3]"""
        corners = (np.concatenate([d.bounds for d in shape.values()]) for shape in self.digests)
        return np.array([(own.min(0), own.max(0)) for own in corners])


def _read(frame: Floats, samples: int, most: int, source: Source) -> dict[str, Digest] | str:
    try:
        return digest(source.surfaces(frame), samples, most)
    except Exception as error:  # a damaged file makes its reader raise anything
        return f"unreadable: {damage(error)[:300]}"


def read_all(sources: list[Source], frame: Floats, samples: int, most_vertices: int) -> Shapes:
    results = each(partial(_read, frame, samples, most_vertices), sources, "reading")
    digests = [{} if isinstance(result, str) else result for result in results]
    reasons = [result if isinstance(result, str) else "" for result in results]
    return Shapes(sources, digests, {}).without(reasons)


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


def _misaligned(shapes: Shapes) -> list[str]:
    boxes = shapes.boxes
    centres, sizes = boxes.mean(1), length(boxes[:, 1] - boxes[:, 0])
    labels = sorted({label for shape in shapes.digests for label in shape})
    positions = np.full((len(boxes), len(labels), 3), np.nan)
    for row, shape in enumerate(shapes.digests):
        for label, part in shape.items():
            positions[row, labels.index(label)] = (part.points.mean(0) - centres[row]) / sizes[row]
    usual = np.nanmedian(positions, axis=0)
    astray = np.array([np.nanmean(length(positions @ turn - usual), axis=1) for turn in TURNS])
    ratios = sizes / np.median(sizes)
    away = length(centres - np.median(centres, axis=0)) / np.median(sizes)
    turned = (astray[0] > ASTRAY) & (astray.min(0) < 0.45 * astray[0])
    return [
        f"misaligned: {rounded(ratio)} times the usual size"
        * (not 1 / OUT_OF_SCALE < ratio < OUT_OF_SCALE)
        or "misaligned: turned from the way that the others face" * is_turned
        or "misaligned: far from where the others stand" * (gap > FAR)
        for ratio, gap, is_turned in zip(
            ratios.tolist(), away.tolist(), turned.tolist(), strict=True
        )
    ]


def screened(shapes: Shapes) -> Shapes:
    """Setting shapes aside can make a label rare, so labels are checked until nothing changes."""
    if shapes.digests:
        shapes = shapes.without(_misaligned(shapes))
    while shapes.digests and any(reasons := _oddly_labelled(shapes)):
        shapes = shapes.without(reasons)
    return shapes
