"""Which pieces a set has and what they share, as `sets.json` has it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .kit import Condition

FILE, FORMAT = "sets.json", 1
Bounds: TypeAlias = Mapping[str, Sequence[float]]  # the least and the most of some measurements


@dataclass(frozen=True)
class SeatRule:
    name: str
    options: Condition  # which it must have
    dimensions: Bounds  # as users measure them, which are met
    measurements: Bounds = field(default_factory=dict)  # of the design, which latents stand for
    spares: Condition = field(default_factory=dict)  # options that will do if no kin does
    at_table: bool = False  # whether it must go under the table


@dataclass(frozen=True)
class TableRule:
    when: Condition  # of the chair
    style: str
    options: (
        Condition  # each group has the first of these that the chair has too, or else the first
    )
    most: int = 99  # places


@dataclass(frozen=True, eq=False)
class SetRules:
    seats: Sequence[SeatRule]
    # The groups that all seats share, the weightiest first, with the kin that may stand in for some
    # of their options.
    shared: Mapping[str, Condition]
    lowered: Mapping[str, float]  # the measurements that bring arms down, each with its least
    table_model: str
    tables: Sequence[TableRule]
    table_heights: Sequence[float]  # the usual, and the most
    table_measurements: Bounds
    profiles: Mapping[str, float]  # measurements that the table has from the chair, times these
    overhead: Sequence[str]  # the labels of the table's parts that arms must pass under

    def checks(self) -> Iterator[tuple[bool, str]]:
        bounds = [self.table_heights, *self.table_measurements.values()]
        for seat in self.seats:
            yield seat.name.isidentifier(), "a piece's name must be one word"
            bounds += [*seat.dimensions.values(), *seat.measurements.values()]
        yield (
            all(math.isfinite(high - low) and low <= high for low, high in bounds),
            "no such bounds",
        )
        yield math.isfinite(sum([*self.profiles.values(), *self.lowered.values()])), "no such share"
        yield self.table_model.isidentifier(), "its table's model must be a name"

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> SetRules:
        own = {key: value for key, value in data.items() if key != "format"}
        own["seats"] = [SeatRule(**each) for each in data["seats"]]
        own["tables"] = [TableRule(**each) for each in data["tables"]]
        return SetRules(**own)
