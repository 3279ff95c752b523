"""A shape's moving parts: which members each link has, and where its joint is."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

import numpy as np

from ..arrays import Floats, Ints, box_of, length, unit
from ..errors import ShapewrightError
from ..model.mechanics import Anchor, Joint, Mechanism
from ..model.template import Part, PartMesh
from .layout import Layout
from .members import member_numbers

GROUND_CLEARANCE = 0.012  # metres, at which a slide stops


@dataclass(frozen=True)
class Link:
    """At rest, in the shape's frame. Its own frame has those axes, and its pivot for an origin."""

    name: str
    parent: int = -1
    joint: Joint | None = None
    pivot: Floats = field(default_factory=lambda: np.zeros(3))
    axis: Floats = field(default_factory=lambda: np.array([0.0, 0, 1]))
    limits: tuple[float, float] | None = None  # metres or radians


@dataclass(frozen=True)
class Rig:
    """By default, one rigid body."""

    links: Sequence[Link] = (Link("body"),)
    owners: Mapping[str, Ints] = field(default_factory=dict)  # by part, each member's link

    def of_part(self, part: Part, mesh: PartMesh) -> Ints:
        """Each vertex's link."""
        if part.name not in self.owners:
            return np.zeros(len(mesh.template_indices), int)
        return self.owners[part.name][member_numbers(part, mesh)]

    def of_vertices(self, layout: Layout) -> Ints:
        return np.concatenate([*map(self.of_part, layout.parts, layout.meshes)])

    def transformed(self, linear: Floats, origin: Floats) -> Rig:
        """For the shape's points times `linear` [3, 3], plus `origin`. The root keeps its place."""
        links, hand = [self.links[0]], np.sign(np.linalg.det(linear))
        for link in self.links[1:]:
            axis, limits = link.axis @ linear, link.limits
            if link.joint and link.joint.kind == "slide" and limits:
                limits = limits[0] * float(length(axis)), limits[1] * float(length(axis))
            else:
                axis *= hand
            pivot = link.pivot @ linear + origin
            links.append(replace(link, pivot=pivot, axis=unit(axis), limits=limits))
        return Rig(links, self.owners)

    def offset(self, link: Link) -> Floats:
        """Of its origin from its parent's."""
        return link.pivot - self.links[max(link.parent, 0)].pivot

    def leader(self, link: Link) -> tuple[Link, float] | None:
        """The link that it folds with, and its own angle for each radian of that one's."""
        for other in self.links:
            if link.joint and link.joint.follows == other.name and link.limits and other.limits:
                return other, link.limits[1] / other.limits[1]
        return None


def _owners(mechanism: Mechanism, part: Part) -> Ints:
    numbers = np.arange(member_numbers(part, part.meshes[0]).max() + 1)
    owners = np.full(len(numbers), -1)
    for link, members in enumerate([mechanism.fixed, *(j.members for j in mechanism.joints)]):
        for pattern, named in members.items():
            if fnmatchcase(part.name, pattern):
                owners[(owners < 0) & np.isin(numbers, named or numbers)] = link
    return owners.clip(0)


def _point(layout: Layout, positions: Floats, anchor: Anchor) -> Floats:
    for index, (part, mesh) in enumerate(zip(layout.parts, layout.meshes, strict=True)):
        if fnmatchcase(part.name, anchor.part):
            numbers = member_numbers(part, mesh)
            points = positions[layout.vertex_range(index)][
                np.isin(numbers, anchor.members or numbers)
            ]
            if len(points):
                low, high = box_of(points.astype(float))
                return low + (high - low) * anchor.at
    raise ShapewrightError(f"The model has a joint on {anchor.part!r}, which the shape lacks.")


def _angle(axis: Floats, start: Floats, end: Floats) -> float:
    """Anticlockwise about the axis."""
    across = start @ end - (start @ axis) * (end @ axis)
    return math.atan2(axis @ np.cross(start, end), across) % math.tau


def rig_of(mechanism: Mechanism, layout: Layout, positions: Floats) -> Rig:
    """From the shape at its highest level of detail, which alone has the bolts."""
    links = [Link(mechanism.root)]
    rig = Rig(links, {part.name: _owners(mechanism, part) for part in layout.parts})
    owners = rig.of_vertices(layout)
    folded = [np.zeros(3)]  # each link's rotation vector once all are closed, about parallel axes
    for number, joint in enumerate(mechanism.joints, 1):
        if not (own := owners == number).any():
            raise ShapewrightError(
                f"The model's link {joint.name!r} has none of the shape's parts."
            )
        parent = [link.name for link in links].index(joint.parent)
        pivot, *points = (
            _point(layout, positions, each) for each in (joint.pivot, *joint.axle, *joint.closes)
        )
        axis = unit(points[1] - points[0] if joint.axle else np.array(joint.axis, float))
        limits, angle = None, 0.0
        if joint.kind == "slide":
            room = max(float(positions[own, 2].min()) - GROUND_CLEARANCE, 0)
            limits = max(joint.travel[0], -room), joint.travel[1]
        elif joint.kind == "fold":
            tip, start, end = points[-3:]
            angle = _angle(axis, tip - pivot, end - start) - joint.gap
            angle = max(angle - float(axis @ folded[parent]), 0.01)
            limits = 0.0, angle
        folded.append(folded[parent] + angle * axis)
        links.append(Link(joint.name, parent, joint, pivot, axis, limits))
    return rig
