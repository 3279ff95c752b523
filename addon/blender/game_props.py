"""An object and its children as a prop for a game, with their modifiers, edits and materials.

A member that still has its template's faces takes the template's coarser levels and islands. All
other faces are charted and decimated.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ..arrays import Flags, Floats, Ints, components, unit
from ..editing.holes import match_faces
from ..editing.identity import saved_arrangement
from ..editing.rigging import saved_rig
from ..editing.saved import SavedShape
from ..errors import ShapewrightError
from ..games.charts import charted, from_corners
from ..games.props import GameMesh, Paint, Prop, Section, numbered
from ..games.sampled import part_levels
from ..geometry.faces import halves
from ..geometry.nearest import nearest
from ..geometry.polygons import Polygons
from ..model.model import Model
from ..shapes.rigs import Rig
from . import meshes, patching, procedural, scene
from .paints import paint_of
from .reducing import with_reductions

Levels = tuple[list[GameMesh], Ints]  # and the mesh's corners [T, 3] under the finest
VOTERS = 15  # of a member's vertices, which say which link it is nearest to


def _saved(model: Model, target: Any, mesh: Any) -> SavedShape | None:
    """What is left of a sampled shape in the target's evaluated mesh."""
    tags = meshes.read_tags(mesh)
    with suppress(ShapewrightError):  # such as several shapes in one mesh
        if kind := saved_arrangement(
            model, patching.record(target.data), tags.part, tags.arrangement
        ):
            return SavedShape(model, kind, meshes.read_polygons(mesh), tags)
    return None


def _intact(saved: SavedShape, corners: Ints) -> Flags:
    """The template's vertices in members that have all of their faces, and no others."""
    layout, mesh = saved.layout, saved.mesh
    members, count = layout.members[layout.quads[:, 0]], len(layout.members)
    theirs = np.bincount(
        saved.islands[mesh.corners[mesh.face_starts[:-1]]], minlength=len(mesh.positions)
    )
    is_whole = np.bincount(members, corners[:, 0] < 0, count) == 0
    is_whole &= np.bincount(members, minlength=count) == theirs[saved.islands[saved.vertex]]
    return is_whole[layout.members]


def _stock(saved: SavedShape, points: Floats, rig: Rig) -> list[Levels]:
    layout, found = saved.layout, []
    corners, is_flipped = match_faces(saved, layout, saved.vertex)
    if is_flipped or not layout.in_metres:
        return []
    placed = np.where(_intact(saved, corners)[:, None], points[saved.vertex], np.nan)
    for index, (part, mesh) in enumerate(zip(layout.parts, layout.meshes, strict=True)):
        if len(mesh.quads):
            levels = part_levels(part, mesh, layout.detail, placed[layout.vertex_range(index)], rig)
            kept = [np.isfinite(m.positions[m.triangles[:, 0], 0]) for m in levels]
            _, second, third = halves(mesh.quads).T
            under = halves(corners[layout.face_range(index)])[second != third]
            found.append(([*map(GameMesh.only, levels, kept)], under[kept[0]]))
    return found


def _custom(
    polygons: Polygons, normals: Floats, corners: Ints, link_of: Callable[[Floats], Ints]
) -> Levels:
    triangles, points = polygons.corners[corners], polygons.positions
    _, members = np.unique(components(polygons.sides, len(points))[triangles[:, 0]], False, True)
    order, counts = members.argsort(kind="stable"), np.bincount(members)
    voters = (counts.cumsum() - counts)[:, None] + counts[:, None] * np.arange(VOTERS) // VOTERS
    votes = link_of(points[triangles[order[voters.ravel()], 0]]).reshape(-1, VOTERS)
    winners = (votes[..., None] == np.arange(votes.max() + 1)).sum(1).argmax(1)
    charts, islands = charted(points, triangles)
    finest = from_corners(points[triangles], normals[corners], charts, islands, winners[members])
    return with_reductions(finest), corners


def _paintwork(target: Any, mesh: Any, size: int) -> tuple[list[Paint], Ints, Floats]:
    """The paints, and each corner's paint and UV."""
    materials = [slot.material for slot in target.material_slots] or [None]
    slots = meshes.read(mesh, "material_index", "INT", len(mesh.polygons))
    slots = slots.clip(0, len(materials) - 1)[meshes.read_polygons(mesh).corner_faces]
    usual = next((layer.name for layer in mesh.uv_layers if layer.active_render), "")
    paints, uvs, unread = [Paint()] * len(materials), np.zeros((len(slots), 2)), []
    for slot in np.unique(slots).tolist():
        if found := paint_of(materials[slot]):
            paints[slot] = found[0]
            uvs[slots == slot] = meshes.read_uvs(mesh, found[1] or usual)[slots == slot]
        else:
            unread.append(slot)
    if unread:
        corners, is_unread = meshes.read_triangles(mesh), np.isin(slots, unread)
        made, own = procedural.rendered(
            target, mesh, materials, corners[is_unread[corners[:, 0]]], size
        )
        paints = [made[slot] if slot in unread else paint for slot, paint in enumerate(paints)]
        uvs[is_unread] = own[is_unread]
    return paints, slots, np.nan_to_num(uvs, posinf=0, neginf=0)


class _Maker:
    def __init__(self, context: Any, root: Any, model: Model, size: int) -> None:
        self._context, self._model, self._size = context, model, size
        self._frame = np.array(scene.placement(root).inverted())[:3] / scene.units_a_metre(context)
        self.rig, self._joints = Rig(), (np.zeros((1, 3)), np.zeros(1, int))
        self.sections: list[Section] = []
        self.paints: list[Paint] = []

    def _matrix(self, target: Any) -> Floats:
        """[4, 3] for rows, from its mesh to the prop."""
        return (self._frame @ np.array(target.matrix_world)).T

    def articulate(self, target: Any) -> None:
        if patching.is_ours(target.data) and (saved := patching.read_saved(self._model, target)):
            rig, matrix = saved_rig(saved), self._matrix(target)
            linear, origin = saved.frame[:3] @ matrix[:3], saved.frame[3] @ matrix[:3] + matrix[3]
            self.rig, kept = rig.transformed(linear, origin), saved.vertex >= 0
            points = saved.points[saved.vertex[kept]] @ linear + origin
            self._joints = points, rig.of_vertices(saved.layout)[kept]

    def _link_of(self, points: Floats) -> Ints:
        return self._joints[1][nearest(points, self._joints[0])[0]]

    def add(self, target: Any, mesh: Any, *, is_root: bool) -> None:
        matrix, local = self._matrix(target), meshes.read_polygons(mesh)
        polygons = local.moved(local.positions @ matrix[:3] + matrix[3])
        if not (np.isfinite(polygons.positions).all() and (turn := np.linalg.det(matrix[:3]))):
            raise ShapewrightError(f"{target.name} has a scale of 0, or vertices at infinity.")
        saved = _saved(self._model, target, mesh) if turn > 0 else None
        found = _stock(saved, polygons.positions, self.rig if is_root else Rig()) if saved else []
        is_left = np.ones(len(polygons.corners), bool)
        for _, corners in found:
            is_left[corners] = False
        corners = meshes.read_triangles(mesh)[:, :: 1 if turn > 0 else -1]
        if len(corners := corners[is_left[corners[:, 0]]]):
            normals = unit(meshes.read_normals(mesh.corner_normals) @ np.linalg.inv(matrix[:3]).T)
            found.append(_custom(polygons, normals, corners, self._link_of))
        paints, slots, uvs = _paintwork(target, mesh, self._size)
        slots = slots + len(self.paints)
        self.sections += [Section(levels, uvs[own], slots[own[:, 0]]) for levels, own in found]
        self.paints += paints


def prop_of(
    context: Any, root: Any, members: Sequence[Any], model: Model, size: int, *, articulated: bool
) -> Prop:
    """Its origin is the root's, and its axes the world's but for the root's heading."""
    maker = _Maker(context, root, model, size)
    if articulated and members:
        maker.articulate(members[0])
    for target in members:
        graph = context.evaluated_depsgraph_get()
        mesh = bpy.data.meshes.new_from_object(
            target.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph
        )
        try:
            if mesh.polygons:
                maker.add(target, mesh, is_root=target == members[0])
        finally:
            bpy.data.meshes.remove(mesh)
    return Prop(root.name, numbered(maker.sections), maker.paints, maker.rig)
