"""Make a fitted shape follow the real surface, member by member."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Flags, Floats, length
from ...geometry.clouds import cell_keys
from ...geometry.planes import MIDDLE
from ...model.template import DETAILS
from ...runtime.cores import one_thread
from ...shapes.layout import Layout
from ...shapes.shape import Shape
from ...steps import Steps, pausable
from .conforming import Deformation, Demands
from .damage import Damage
from .mending import mended
from .scan import Cloud
from .soundness import Assembly

LOPSIDED = 0.004  # metres; a member that differs less from its mirror image is made to match it


@dataclass(frozen=True)
class Closeness:
    """In the scan's spacings."""

    probes: float
    targets: float
    grain: float
    freedom: float  # a factor
    scales: tuple[float, ...]


ROUGHLY = Closeness(2.8, 1.8, 14, 1.0, (4, 3, 2, 1.5, 1.2, 1, 0.8))
CLOSELY = Closeness(
    1.5, 1.1, 7, 1.7, (5, 4, 3.3, 2.7, 2.2, 1.8, 1.5, 1.2, 1, 0.8, 0.7, 0.6, 0.5, 0.5)
)
FAITHFULLY = replace(CLOSELY, freedom=3.0)  # for a shape that is kept sound


def _trim(layout: Layout) -> Flags:
    """The vertices of members that the lowest level of detail does without."""
    is_low = [
        np.isin(own.template_indices, part.meshes[len(DETAILS) - 1].template_indices)
        for part, own in zip(layout.parts, layout.meshes, strict=True)
    ]
    return np.asarray(np.bincount(layout.members, np.concatenate(is_low))[layout.members] == 0)


def _symmetric(layout: Layout, before: Floats, after: Floats) -> Floats:
    keys, wanted = (cell_keys(each + 3e-5, 1e-4) for each in (before, MIDDLE.mirror(before)))
    order = keys.argsort()
    twin = order[keys.searchsorted(wanted, sorter=order).clip(max=len(keys) - 1)]
    halves = (MIDDLE.mirror(after[twin]) - after) / 2 * (keys[twin] == wanted)[:, None]
    sizes = np.bincount(layout.members, length(halves)) / np.bincount(layout.members).clip(1)
    return np.asarray(after + halves * (sizes < LOPSIDED)[layout.members, None])


def _with_its_reflection(damage: Damage) -> Cloud:
    cloud = damage.scan.cloud
    if damage.is_none:
        return cloud
    twin = cloud.only(damage.presence(MIDDLE.mirror(cloud.points)) < 0.7)
    images = MIDDLE.mirror(twin.points), MIDDLE.mirror(twin.normals), twin.faces
    both: list[Any] = [*map(np.concatenate, zip(vars(cloud).values(), images, strict=True))]
    return Cloud(*both)


def can_follow(layout: Layout) -> bool:
    """Parts that are only points cannot."""
    return bool(len(layout.quads) and not layout.faceless.any())


@pausable
def following(
    shape: Shape,
    damage: Damage,
    closeness: Closeness,
    is_new: Flags | None = None,
    sound: Assembly | None = None,
) -> Steps[Shape]:
    """The `shape` stands in the scan's frame. Vertices that are new have no surface to follow.
    The result is kept as sound as the same members are in `sound`, if that is given.
    """
    if not can_follow(shape.layout):
        return shape
    with one_thread():
        return (yield from _following(shape, damage, closeness, is_new, sound))


def _following(
    shape: Shape, damage: Damage, closeness: Closeness, is_new: Flags | None, sound: Assembly | None
) -> Steps[Shape]:
    layout, scan = shape.layout, damage.scan
    yield None
    mesh, spacing = layout.polygons(shape.positions.astype(float)), scan.spacing
    deformation = yield from Deformation.of.steps(
        mesh, closeness.probes * spacing, closeness.grain * spacing, _trim(layout)
    )
    yield None
    points, probes = deformation.points, deformation.probes
    seen = np.maximum(damage.presence(points), damage.presence(MIDDLE.mirror(points)))
    if is_new is not None:
        seen *= ~is_new[probes.vertices[:, 0]]
    chosen = seen >= min(0.25, float(seen.max()))
    cloud = _with_its_reflection(damage).thinned(closeness.targets * spacing)
    demands = yield from deformation.drawn(
        probes.only(chosen),
        deformation.normals[chosen],
        seen[chosen],
        (cloud.points, cloud.normals),
        [scale * spacing for scale in closeness.scales],
        0.6 * closeness.probes * spacing,
        closeness.freedom,
        scan.device,
    )

    def moved(demands: Demands) -> Floats:
        return _symmetric(layout, mesh.positions, deformation.moved(demands)).astype(np.float32)

    yield None
    positions = (
        (yield from mended.steps(deformation, demands, moved, sound)) if sound else moved(demands)
    )
    return replace(shape, positions=positions, uvs=layout.unwrap(positions))
