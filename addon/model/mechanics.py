"""How a model's shapes move and how they are built, as `mechanics.json` has it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, TypeAlias

from .description import Arrangement
from .kit import Condition
from .template import Part

FILE, FORMAT = "mechanics.json", 1
KINDS = ("turn", "roll", "slide", "fold")
_NAME = re.compile(r"[a-z][a-z0-9_]*")

# For each pattern of parts' names, the numbers of some members; with none, all of them.
Members: TypeAlias = Mapping[str, Sequence[int]]


@dataclass(frozen=True)
class Anchor:
    """A point in the box round some members of one part."""

    part: str  # a pattern
    members: Sequence[int] = ()
    at: Sequence[float] = (0.5, 0.5, 0.5)  # shares of the box


@dataclass(frozen=True)
class Joint:
    """A link, and how it moves against its parent. In metres, radians and newtons."""

    name: str
    parent: str
    kind: str
    members: Members
    pivot: Anchor
    axis: Sequence[float] = (0, 0, 1)
    axle: Sequence[Anchor] = ()  # two points, in place of the axis
    travel: Sequence[float] = (0, 0)  # of a slide
    # A fold turns the line from its pivot to the first point, until that is `gap` short of the
    # line from the second point to the third.
    closes: Sequence[Anchor] = ()
    gap: float = 0.0
    follows: str = ""  # an earlier fold, with which it opens and closes
    damping: float = 0.0
    friction: float = 0.0

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Joint:
        lines = {key: [Anchor(**each) for each in data.get(key, ())] for key in ("axle", "closes")}
        return Joint(**{**data, **lines, "pivot": Anchor(**data["pivot"])})


@dataclass(frozen=True)
class Mechanism:
    """A member goes with the first link that names it, and else with the root."""

    when: Condition
    root: str
    joints: Sequence[Joint]
    fixed: Members = field(default_factory=dict)  # what the root names

    def checks(self) -> Iterator[tuple[bool, str]]:
        names, folds = [self.root], [""]
        for joint in self.joints:
            yield joint.parent in names, f"{joint.name!r} must come after its parent"
            yield joint.kind in KINDS, f"a joint's kind is one of {', '.join(KINDS)}"
            yield joint.follows in folds, f"{joint.name!r} can only follow an earlier fold"
            yield len(joint.closes) == 3 * (joint.kind == "fold"), "a fold closes by three points"
            yield len(joint.axle) in (0, 2), "an axle has two points"
            yield len(joint.axis) == 3 and any(joint.axis), "an axis has three numbers"
            low, high = joint.travel
            sizes = (-low, high, joint.gap, joint.damping, joint.friction, *map(abs, joint.axis))
            yield all(0 <= x < math.inf for x in sizes), f"{joint.name!r} has no such limits"
            points = (joint.pivot, *joint.axle, *joint.closes)
            yield all(len(p.at) == 3 and math.isfinite(sum(p.at)) for p in points), "no such point"
            names.append(joint.name)
            folds += [joint.name] * (joint.kind == "fold")
        yield all(map(_NAME.fullmatch, names)), "a link's name must be one word, in lower case"
        yield len(set(names)) == len(names), "two links have one name"


@dataclass(frozen=True)
class Build:
    """What some parts weigh for each square metre of their surface, in kilograms. The least stands
    for a frame inside, and the most for a hollow."""

    parts: Sequence[str]  # patterns
    role: str = ""  # or any
    least: float = 0.0
    most: float = 1000.0


@dataclass(frozen=True, eq=False)
class Mechanics:
    mechanisms: Sequence[Mechanism] = ()
    builds: Sequence[Build] = ()

    def mechanism(self, arrangement: Arrangement) -> Mechanism | None:
        return next((each for each in self.mechanisms if arrangement.meets(each.when)), None)

    def build(self, part: Part) -> Build | None:
        alike = (each for each in self.builds if each.role in ("", part.role))
        return next((b for b in alike if any(fnmatchcase(part.name, p) for p in b.parts)), None)

    def checks(self) -> Iterator[tuple[bool, str]]:
        for mechanism in self.mechanisms:
            yield from mechanism.checks()
        for build in self.builds:
            yield 0 <= build.least <= build.most and build.most > 0, "a build has no such weight"

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Mechanics:
        mechanisms = [
            Mechanism(**{**each, "joints": [*map(Joint.from_json, each["joints"])]})
            for each in data["mechanisms"]
        ]
        return Mechanics(mechanisms, [Build(**each) for each in data["builds"]])
