"""Cut each quad into a grid that curves as the shading does.

Unlike Catmull-Clark this moves no vertex, so members keep their thickness and joints stay closed.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ..arrays import Floats, Ints, length
from ..errors import ShapewrightError
from ..geometry.faces import sides
from ..model.template import PartMesh, edge_table
from ..runtime.cores import one_thread
from ..runtime.keeping import kept
from .layout import Layout
from .shape import Shape


@cache
def _weights(cuts: int, axes: int) -> list[Floats]:
    """The points along an edge from its two ends and its bulge [3 A, cuts A], and those inside a
    quad from its four corners and its sides' bulges [8 A, cuts² A], as a Coons patch.

    Repeated for each of the A axes, they make all quads one matrix product, not one each."""
    t = np.linspace(0, 1, cuts + 2, dtype=np.float32)[1:-1]
    u, v = np.tile(t, cuts), t.repeat(cuts)
    corners = [(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v]
    across, down = u * (1 - u), v * (1 - v)
    bulges = [across * (1 - v), down * u, across * v, down * (1 - u)]
    each = np.eye(axes, dtype=np.float32)
    return [np.kron(rows, each) for rows in ([1 - t, t, t * (1 - t)], corners + bulges)]


@dataclass(frozen=True)
class _Grid:
    """Cut quads. Their points are the old ones, then each edge's, then each quad's."""

    cuts: int
    old: Ints  # [F, 4]
    edges: Ints  # [E, 2]
    quad_edges: Ints  # [F, 4]
    quads: Ints

    @staticmethod
    def of(old: Ints, cuts: int) -> _Grid:
        ends = sides(old)
        first, numbers = edge_table(old)
        count, steps = int(old.max()) + 1, np.arange(cuts)
        forwards = (ends[:, :1] == ends[first[numbers.ravel()], :1]).reshape(-1, 4, 1)
        edge_points = count + cuts * numbers[..., None] + np.where(forwards, steps, steps[::-1])
        grid = np.empty((len(old), cuts + 2, cuts + 2), np.int32)
        inner = count + cuts * len(first) + np.arange(len(old) * cuts**2)
        grid[:, 1:-1, 1:-1] = inner.reshape(-1, cuts, cuts)
        for side in range(4):
            top = np.rot90(grid, side, (1, 2))[:, 0]
            top[:, 0], top[:, 1:-1] = old[:, side], edge_points[:, side]
        corners = (grid[:, :-1, :-1], grid[:, :-1, 1:], grid[:, 1:, 1:], grid[:, 1:, :-1])
        quads = np.stack(corners, axis=-1).reshape(-1, 4)
        return _Grid(cuts, old, ends[first], numbers, quads)

    def points(self, old: Floats, bulges: Floats) -> list[Floats]:
        given = (
            np.hstack([old.take(self.edges, 0), bulges[:, None]]),
            np.hstack([old.take(self.old, 0), bulges.take(self.quad_edges, 0)]),
        )
        return [old] + [
            (rows.reshape(len(rows), -1) @ weights).reshape(-1, old.shape[1])
            for rows, weights in zip(given, _weights(self.cuts, old.shape[1]), strict=True)
        ]


@kept(1)
def _cut(mesh: PartMesh, cuts: int) -> tuple[PartMesh, _Grid, _Grid]:
    """New vertices have no template index."""
    if not (len(mesh.quads) and mesh.all_quads):
        raise ShapewrightError("Only a model whose faces are all quads can be subdivided.")
    space, shading, flat = (
        _Grid.of(q, cuts) for q in (mesh.quads, mesh.normal_quads, mesh.uv_quads)
    )
    straight = np.zeros((len(flat.edges), 2), np.float32)
    indices = np.full(space.quads.max() + 1, -1, np.int32)
    indices[: len(mesh.template_indices)] = mesh.template_indices
    finer = replace(
        mesh,
        template_indices=indices,
        quads=space.quads,
        normal_quads=shading.quads,
        uv_quads=flat.quads,
        uvs=np.concatenate(flat.points(mesh.uvs, straight)) if len(mesh.uvs) else mesh.uvs,
    )
    return finer, space, flat


def _curving(lengths: Floats, grid: _Grid) -> Floats:
    """[F, 4] from 1 for a side that is one of a run of like steps, to 0 for one between two bevels.
    Those tilt its normals as an arch would, but a rail is straight."""
    depths = (np.roll(lengths, 1, axis=1) + np.roll(lengths, -1, axis=1)) / 2
    thinnest = np.full(len(grid.edges), np.inf, depths.dtype)
    np.minimum.at(thinnest, grid.quad_edges.ravel(), depths.ravel())
    across = thinnest.take(grid.quad_edges)
    beyond = np.maximum(np.roll(across, 1, axis=1), np.roll(across, -1, axis=1))
    return np.minimum(2 * beyond / np.maximum(lengths, 1e-9), 1) ** 2


def _bulges(points: Floats, normals: Floats, grid: _Grid) -> Floats:
    """[E, 3] for each edge, the parabola that best meets the normals [F, 4, 3] at its ends."""
    corners, next_normals = points.take(grid.old, 0), np.roll(normals, -1, axis=1)
    steps = np.roll(corners, -1, axis=1) - corners
    leaving, arriving = (np.einsum("fci,fci->fc", steps, n) for n in (normals, next_normals))
    # Only as much as both ends agree on, so that a long, flat face beside a bevel stays flat.
    bend = np.where(leaving * arriving < 0, np.sign(arriving), 0) * np.minimum(
        abs(leaving), abs(arriving)
    )
    bend *= _curving(length(steps), grid)
    wishes = (bend[..., None] * (normals + next_normals) / 2).reshape(-1, 3).astype(np.float32)
    # Where a flat face meets a curved one, the edge follows the curved one.
    order, bulges = np.abs(bend).ravel().argsort(), np.empty((len(grid.edges), 3), np.float32)
    bulges[grid.quad_edges.ravel()[order]] = wishes[order]
    return bulges


@one_thread()
def subdivided(shape: Shape, cuts: int) -> Shape:
    layout, meshes, positions, uvs, first_uv = shape.layout, [], [], [], 0
    normals = shape.normals().take(layout.normal_quads, 0)
    for index, mesh in enumerate(layout.meshes):
        if not len(mesh.template_indices):
            meshes.append(mesh)
            continue
        finer, space, flat = _cut(mesh, cuts)
        points = shape.positions[layout.vertex_range(index)]
        meshes.append(finer)
        positions += space.points(points, _bulges(points, normals[layout.face_range(index)], space))
        own = shape.uvs[first_uv : (first_uv := first_uv + len(mesh.uv_vertices))]
        uvs += flat.points(own, np.zeros((len(flat.edges), 2), np.float32))
    moved = np.concatenate(positions)
    np.maximum(moved[:, 2], shape.positions[:, 2].min(), out=moved[:, 2])
    finest = Layout(layout.parts, layout.detail, meshes)
    return replace(shape, layout=finest, positions=moved, uvs=np.concatenate(uvs))
