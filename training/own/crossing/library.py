"""All the types of part, and which of them can be built on which."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from shapewright.arrays import Flags, Floats
from shapewright.model.description import NONE
from shapewright.model.kit import Assembly, Condition, Kit

from ..templates import part_name
from .exemplars import Exemplar
from .joints import OTHERS, Hosts, Joint
from .types import PartType

CLEARANCE = 0.01  # of a part that does not stand on the floor, in diagonals
MOST_STRAIN = 60.0  # beyond which a joint would wring a part out of shape


class Library:
    def __init__(self, exemplars: Sequence[Exemplar], labels: list[str], is_mirrored: bool) -> None:
        """The `labels` are in the order of building, and every exemplar has the first."""
        self.exemplars, self.labels = exemplars, labels
        self.size = float(np.median([each.size for each in exemplars]))
        self.types = {
            label: [
                PartType(label, e, is_mirrored, labels[:i]) for e in exemplars if label in e.parts
            ]
            for i, label in enumerate(labels)
        }
        self.hosts = {label: Hosts(types) for label, types in self.types.items()}
        self.joints = {part: Joint(part) for types in self.types.values() for part in types}
        self.pairings = {
            (part, host): joint.pairings(self.hosts[host])
            for part, joint in self.joints.items()
            for host in part.hosts
        }
        self.names = {each: f"type{number}" for number, each in enumerate(exemplars, 1)}
        # The model's parts: for each, its type and the number of its material.
        self.parts = {
            part_name(part.label, coat, self.option(part)): (part, coat)
            for part in self.joints
            for coat in range(len(part.real.coats))
        }
        self.ranks = {name: 3 * part.fields.shape[2] for name, (part, _) in self.parts.items()}

    def option(self, part: PartType) -> str:
        """The parts of one exemplar have one name."""
        return self.names[part.exemplar]

    def fitting(self, part: PartType, host: str) -> Flags:
        """Which of that label's types the part can be built on."""
        found, types = self.pairings[part, host], self.types[host]
        is_home = np.array([each.exemplar is part.exemplar for each in types])
        return np.asarray(is_home | ((found.strains < MOST_STRAIN) & (found.gaps < 0.5)))

    def assembled(self, parts: Sequence[PartType]) -> tuple[dict[PartType, Floats], float]:
        """Their codes when they are put together in their order, and the most that any is strained.
        Feet that do not reach the floor count too, and so does anything else that would."""
        codes, worst, soles, others = dict[PartType, Floats](), 0.0, list[float](), list[float]()
        by_label = {part.label: part for part in parts}
        for part in parts:
            joint, targets = self.joints[part], np.zeros(self.joints[part].rows.shape[:2])
            for host in map(by_label.__getitem__, part.hosts):
                found = self.pairings[part, host.label].targets[self.types[host.label].index(host)]
                moved = found[..., : codes[host].shape[1]] @ codes[host][..., None]
                targets += moved[..., 0] + found[..., -1]
            codes[part] = code = (joint.gain @ targets[..., None])[..., 0]
            worst = max(worst, float(joint.strain(code, targets)))
            heights = part.positions[part.lowest, 2] + part.fields[part.lowest, 2] @ code[2]
            (soles if len(part.feet) else others).append(heights.min() / self.size)
        if not soles or min(others, default=np.inf) < max(soles) + CLEARANCE:
            return codes, np.inf
        return codes, max(worst, float(np.ptp(soles) / OTHERS) ** 2)

    def _needs(self, part: PartType) -> Condition:
        needed = {label: [self.option(part)] for label in part.holders}
        for host in part.hosts:
            types = np.flatnonzero(self.fitting(part, host))
            needed[host] = [self.option(self.types[host][i]) for i in types]
        if part.earlier and not part.anchors.hosts:  # nothing says where it would go on another
            needed[self.labels[0]] = [self.option(part)]
        return needed

    @cached_property
    def kit(self) -> Kit:
        groups = {
            label: [NONE] * (len(types) < len(self.exemplars)) + [*map(self.option, types)]
            for label, types in self.types.items()
        }
        needs = [({p.label: [self.option(p)]}, own) for p in self.joints if (own := self._needs(p))]
        rules = [(name, {p.label: [self.option(p)]}) for name, (p, _) in self.parts.items()]
        assemblies = {label: Assembly([label]) for label in self.labels[1:]}
        return Kit(groups, needs, rules, self.labels[:1], assemblies)
