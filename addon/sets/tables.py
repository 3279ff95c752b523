"""The table of a set: on the chair's legs, and as large as its places need."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np

from ..geometry.faces import triangulate
from ..inference import dimensions, stretching
from ..inference.solver import start
from ..model.description import Arrangement
from ..model.finishes import Finish
from ..model.model import Model
from ..model.sets import SetRules, TableRule
from ..model.swatches import COLOURS, ROLES
from ..shapes.shape import Shape, build_shapes
from ..steps import Steps
from .designs import Design
from .seating import ELBOW_ROOM, Seating, pitch_of
from .seats import Seat

# In metres: what the legs take from a side, the least length, and the usual depth.
LEGS, SMALLEST, DEPTH = 0.28, 0.72, 0.85
GROWTH = (0, 0.12, 0.24)  # tried in turn, until the chairs fit


def table_finish(table: Model, chair: Finish) -> str:
    """The text of the table's finish that has the chair's materials, as far as it can."""
    swatches, choices = table.description.swatches, dict[str, str]()
    for dye, choice in COLOURS.items():
        if material := chair.get(ROLES[choice][0]):
            key, _, colour = material.key.partition("_#")
            if key in swatches.offered.get(choice, ()):
                choices |= {choice: key} | ({dye: colour} if colour else {})
    return swatches.renamed("", next(iter(swatches.finishes)), choices)


def clearance(table: Shape, rules: SetRules) -> float:
    """The height of its apron from the floor."""
    own = table.layout.per_vertex([label in rules.overhead for label in table.parts]) > 0
    return float(table.positions[own if own.any() else slice(None), 2].min())


def _sizes(places: int, width: float, *, is_round: bool) -> Iterator[dict[str, float]]:
    """For chairs of that `width`."""
    pitch = pitch_of(width, ELBOW_ROOM)
    for more, ends in product(GROWTH, (2, 0) if places > 4 and not is_round else (0,)):
        if is_round:
            yield {"width": max(places * pitch / math.pi + 0.15, SMALLEST) + more}
            continue
        along = math.ceil((places - ends) / 2)
        length = (along - 1) * pitch + width + LEGS + 0.12 * (along > 1) + 0.12 * ends + more
        depth = max(DEPTH, width + LEGS + more / 2) if ends else DEPTH if along > 1 else SMALLEST
        yield {"width": max(length, SMALLEST), "depth": depth}


class Tables:
    """Makes tables for one chair."""

    def __init__(
        self,
        model: Model,
        rules: SetRules,
        chair: Arrangement,
        measurements: Mapping[str, float],
        look: tuple[str, str, str],
    ) -> None:
        """`look` is the tables' decoder, finish and level of detail."""
        self._model, self._rules, self._chair, self._look = model, rules, chair, look
        self._profiles = {
            name: share * measurements[name]
            for name, share in rules.profiles.items()
            if name in measurements
        }

    def _made(self, rule: TableRule, sizes: Mapping[str, float]) -> Shape | None:
        """None, if such a table cannot be so large."""
        model, (decoder, finish, detail) = self._model, self._look
        about, values = model.description, dimensions.wanted(model.description, sizes)
        if not (assortment := about.assortment):
            return None
        wishes = {
            group: [option if (option := self._chair.option(group)) in own else own[0]]
            for group, own in rule.options.items()
        }
        spans = [assortment.sizes_for(name, size) for name, size in sizes.items()]
        if not all(spans):
            return None
        wishes |= {group: list(own[:1]) for each in spans[::-1] for group, own in each.items()}
        if not (kind := assortment.likeliest(about.style(rule.style).name, wishes)):
            return None
        design = Design(model, rule.style, np.zeros(model.decoder(decoder).sizes.latents))
        design.measurements |= {k: v for k, v in self._profiles.items() if k in design.measurements}
        design.keep_within(self._rules.table_measurements)
        first = start(model, decoder, [kind], design.latents)
        latents = stretching.stretched(model, decoder, first, values, detail).latents
        (shape,) = build_shapes(model, decoder, [kind], latents, [finish], detail)
        reached = dimensions.measure_shape(about, shape)
        return shape if all(abs(reached[n] - size) < 0.005 for n, size in sizes.items()) else None

    def for_places(self, places: int, width: float, height: float) -> Iterator[Shape]:
        """The best first."""
        for rule in self._rules.tables:
            if self._chair.meets(rule.when) and places <= rule.most:
                is_round = "round" in rule.options.get("top", ())
                for sizes in _sizes(places, width, is_round=is_round):
                    if table := self._made(rule, sizes | {"height": height}):
                        yield table

    def seating(self, places: int, seat: Seat, height: float) -> Steps[Shape | None]:
        """The first at which that many of those seats fit."""
        chair = seat.points[seat.triangles]
        for table in self.for_places(places, float(np.ptp(chair[..., 0])), height):
            seating = yield from Seating.of(table.positions[triangulate(table.quads)], chair)
            if seating.placed(places):
                return table
        return None
