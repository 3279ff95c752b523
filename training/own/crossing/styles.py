"""Each exemplar as a style: the odds that each type of part takes the place of one of its own."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations, islice, product
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from shapewright.arrays import Floats, length
from shapewright.model.description import NONE

from .exposure import Exposure
from .joints import carried
from .library import Library
from .likeness import unlikeness
from .types import PartType

CHOICES, TRIED, MOST_COMBINED = 4, 20, 24  # for each label in a style; and others, to try one with
# Costs are squared distances between traits. A style's own part has the first, so it gives way only
# to parts that are like it. Odds fall by e for each `WARMTH` more.
OWN, DEAREST, WARMTH = 1.6, 2.4, 0.4
PRESENCE, STRAIN = 0.3, 0.03  # the cost of a part more or less, and of each unit of strain
ASTRAY = 0.05  # diagonals, from where its neighbour expects a part: it costs 1
STRAINED = 12.0  # more than this shows
EXPOSED = 0.0005  # likewise, of what was hidden: about the tops of two legs


def _sockets(library: Library, label: str, host: str) -> Floats:
    """[exemplars, exemplars] for each one's `host`: how far the places where its own part of that
    label was joined to it are from those at which the other's is joined, in diagonals."""
    rows = {each: row for row, each in enumerate(library.exemplars)}
    found, types = np.zeros((len(rows), len(rows))), library.types[label]
    joined = [part for part in types if host in part.anchors.hosts]
    boxes = np.array([part.root_box for part in joined]).reshape(-1, 2, 3)
    fold = np.abs if types[0].is_mirrored else np.positive
    sockets = [p.anchors.points[np.array(p.anchors.hosts) == host] for p in joined]
    for part in (part for part in types if part.anchors.hosts):
        placed = carried(part.anchors.points, part.root_box, boxes)
        for own, ours, theirs in zip(joined, placed, sockets, strict=True):
            gaps = ours - theirs[:, None]
            gaps[..., 0] = fold(ours[:, 0]) - fold(theirs[:, :1])
            found[rows[own.exemplar], rows[part.exemplar]] = length(gaps).min(1).mean()
    return found / library.size


def _pair_costs(library: Library, label: str, host: str) -> Floats:
    """[exemplars, exemplars] of the first's `host` with the second's part of that label."""
    costs, exemplars = (_sockets(library, label, host) / ASTRAY) ** 2 / 2, library.exemplars
    rows = [exemplars.index(each.exemplar) for each in library.types[host]]
    for part in library.types[label]:
        if found := library.pairings.get((part, host)):
            own = STRAIN * found.strains + (found.slides / ASTRAY) ** 2
            costs[rows, exemplars.index(part.exemplar)] += own
    return costs


class _Choosing:
    """Options are exemplars, by their rows. One that lacks a label stands for doing without."""

    def __init__(self, library: Library, traits: Floats) -> None:
        self.library, (root, *self.labels) = library, library.labels
        self.types: dict[tuple[str, int], PartType] = {
            (part.label, library.exemplars.index(part.exemplar)): part for part in library.joints
        }
        self.exposure = Exposure(library.joints)
        self.pairs = {
            (host, label): _pair_costs(library, label, host)
            for host, label in combinations(library.labels, 2)
        }
        # [styles, options]. Two parts should be alike, and so should what they are built on.
        self.costs = {}
        for column, label in enumerate(self.labels, 1):
            has = np.array([label in each.parts for each in library.exemplars])
            costs = sum(unlikeness(traits[:, i], traits[:, i]) for i in (0, column))
            self.costs[label] = costs + self.pairs[root, label] + PRESENCE * (has != has[:, None])
            np.fill_diagonal(self.costs[label], OWN)

    def name(self, label: str, row: int) -> str:
        return self.library.option(self.types[label, row]) if (label, row) in self.types else NONE

    def _parts(self, rows: Mapping[str, int]) -> list[PartType]:
        return [self.types[each] for each in rows.items() if each in self.types]

    def _holds(self, rows: Mapping[str, int]) -> bool:
        """Whether those parts can be joined well."""
        present = [each for each in rows.items() if each in self.types]
        pairs = combinations(present[1:], 2)
        return (
            self.library.kit.fits({label: self.name(label, row) for label, row in rows.items()})
            and all(self.pairs[a, b][i, j] < 1 for (a, i), (b, j) in pairs)
            and self.library.assembled(self._parts(rows))[1] < STRAINED
        )

    def _is_finished(self, rows: Mapping[str, int]) -> bool:
        return self.exposure.of(self.library.assembled(self._parts(rows))[0]) < EXPOSED

    def _all_good(self, style: int, options: Mapping[str, Mapping[str, int]]) -> bool:
        """Whether those options make good shapes. Looking is slow, and what shows lies between two
        parts, so only shapes with up to two that are not the style's own are looked at."""
        rows_of = product(*(own.values() for own in options.values()))
        every = [dict(zip(options, rows, strict=True)) for rows in islice(rows_of, MOST_COMBINED)]
        near = (rows for rows in every if sum(row != style for row in rows.values()) <= 2)
        return all(map(self._holds, every)) and all(map(self._is_finished, near))

    def chosen(self, style: int) -> dict[str, dict[str, int]]:
        """The style's options. A group's are drawn regardless of the others', so each one that is
        added must go with all that are there, and the cheapest come first."""
        chosen = {label: {self.name(label, style): style} for label in self.library.labels}
        offers = sorted(
            (self.costs[label][style, row], label, row)
            for label in self.labels
            for row in self.costs[label][style].argsort()[:TRIED].tolist()
        )
        for cost, label, row in offers:
            name = self.name(label, row)
            is_wanted = (
                cost < DEAREST and name not in chosen[label] and len(chosen[label]) < CHOICES
            )
            if is_wanted and self._all_good(style, chosen | {label: {name: row}}):
                chosen[label][name] = row
        return chosen


def _title(name: str) -> str:
    path = PurePosixPath(name.encode(errors="ignore").decode())
    path = path.parent if path.name == "result.json" and path.parent.name else path
    return path.name.partition(".")[0][:40] or path.name


def styles(library: Library, traits: Floats, shares: Floats, finishes: list[str]) -> list[Any]:
    """As model.json has them. `traits` are the exemplars', by the library's labels."""
    choosing, found = _Choosing(library, traits), []
    for row, (exemplar, name) in enumerate(library.names.items()):
        odds, affinities, chosen = {library.labels[0]: {name: 1.0}}, {}, choosing.chosen(row)
        for label in choosing.labels:
            costs = choosing.costs[label][row]
            own = np.exp(-costs[list(chosen[label].values())] / WARMTH)
            shares_of = (own / own.sum()).round(4).clip(1e-4).tolist()
            odds[label] = dict(zip(chosen[label], shares_of, strict=True))
            affinities[label] = {
                choosing.name(label, other): round(float(np.exp(-costs[other])), 3)
                for other in np.argsort(-costs).tolist()
            }
        about = {"name": name, "title": _title(exemplar.name), "share": float(shares[row])}
        found.append(about | {"finishes": finishes, "odds": odds, "affinities": affinities})
    return found
