"""A shape as matter: its mass, its convex pieces, and the surface that shows."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, length, unit
from ..errors import ShapewrightError
from ..geometry.clouds import barycentric, by_area
from ..geometry.faces import area_normals
from ..geometry.planes import FLUSH
from ..model.model import Model
from ..model.template import DETAILS, Part
from ..runtime.library import manifold
from .members import member_triangles
from .shape import Shape

HOLLOW = 0.015  # metres; a piece is split while its hull stands further than this off its faces
SPLITS = 4  # deep, so a member has at most 16 pieces


def hull(points: Floats) -> tuple[Floats, Ints]:
    mesh = manifold().Manifold.hull_points(points.astype(float)).to_mesh()
    return np.array(mesh.vert_properties), np.array(mesh.tri_verts, np.int32)


def _hollowness(positions: Floats, triangles: Ints) -> float:
    """How far the faces can move outwards, at most, before they leave their hull."""
    corners, faces = hull(positions[np.unique(triangles)])
    areas = area_normals(corners, faces)
    room = (
        np.einsum("fi,fi->f", areas, corners[faces[:, 0]]) - positions[triangles].mean(1) @ areas.T
    )
    speeds = unit(area_normals(positions, triangles)) @ areas.T
    reach = np.where(speeds > 0.05 * length(areas), room / np.maximum(speeds, 1e-12), 1)
    return float(reach.min(1, initial=1).max())


def _hull_volume(positions: Floats, triangles: Ints) -> float:
    """Infinite for a flat hull, which no simulator takes."""
    volume = float(manifold().Manifold.hull_points(positions[np.unique(triangles)]).volume())
    return volume if volume > 1e-8 else np.inf


def nearly_convex(
    positions: Floats, triangles: Ints, depth: int = SPLITS, hollow: float = HOLLOW
) -> list[Ints]:
    """The vertices of a member's pieces. Each cut is across whichever axis leaves least volume."""
    if not depth or len(triangles) < 16 or _hollowness(positions, triangles) < hollow:
        return [np.unique(triangles)]
    middles = positions[triangles].mean(1)
    axes = np.vstack([np.eye(3), np.linalg.eigh(np.cov(middles.T))[1][:, -1]])
    best, halves = np.inf, []
    for along in axes @ middles.T:
        for share in (0.25, 0.5, 0.75):
            low = along < along.min() + share * np.ptp(along)
            if 4 <= low.sum() <= len(low) - 4:
                both = [triangles[low], triangles[~low]]
                if (volume := sum(_hull_volume(positions, half) for half in both)) < best:
                    best, halves = volume, both
    return [p for half in halves for p in nearly_convex(positions, half, depth - 1, hollow)] or [
        np.unique(triangles)
    ]


@lru_cache(maxsize=1024)
def _pieces(model: Model, part: Part, detail: str) -> list[Ints]:
    """Every shape's part is split as the mean one is."""
    mean = model.bases.form(part, detail)[..., -1].astype(float)
    mesh = part.meshes[DETAILS.index(detail)]
    # Nails and piping, which the lowest level lacks, would only slow a simulator. Glides matter.
    matters = np.isin(mesh.template_indices, part.meshes[-1].template_indices) | (
        mean[:, 2] < FLUSH
    )
    members = (triangles for triangles in member_triangles(mesh) if matters[triangles].any())
    return [piece for triangles in members for piece in nearly_convex(mean, triangles)]


class ConvexPiece(NamedTuple):
    label: str
    corners: Floats
    triangles: Ints
    vertex: int  # one of the shape's that it holds


def convex_pieces(model: Model, shape: Shape) -> list[ConvexPiece]:
    layout, hulls = shape.layout, []
    for index, part in enumerate(layout.parts):
        for own in _pieces(model, part, layout.detail):
            vertices = own + layout.vertex_starts[index]
            hulls.append(ConvexPiece(part.label, *hull(shape.positions[vertices]), vertices[0]))
    return [piece for piece in hulls if len(piece.triangles)]


def _outside(shape: Shape) -> tuple[Floats, Ints]:
    """The triangles [T, 3, 3] of the union of the closed members, and of any open ones, and the
    part of each."""
    library, layout, solids, corners, parts = manifold(), shape.layout, [], [], []
    for index, mesh in enumerate(layout.meshes):
        points = shape.positions[layout.vertex_range(index)]
        tagged = np.column_stack([points, np.full(len(points), index)]).astype(np.float32)
        for triangles in member_triangles(mesh):
            solid = library.Manifold(library.Mesh(tagged, triangles.astype(np.uint32)))
            if solid.is_empty():
                corners.append(points[triangles])
                parts.append(np.full(len(triangles), index))
            else:
                solids.append(solid)
    if solids:
        union = library.Manifold.batch_boolean(solids, library.OpType.Add).to_mesh()
        tagged = np.array(union.vert_properties)[np.array(union.tri_verts)]
        corners.append(tagged[..., :3])
        parts.append(np.rint(tagged[:, 0, 3]).astype(int))
    if not corners:
        raise ShapewrightError(
            "That model's shapes are points, with no surface. Write them as PLY."
        )
    return np.concatenate(corners), np.concatenate(parts)


def outer_points(
    shape: Shape, count: int, random: np.random.Generator
) -> tuple[Floats, Floats, Ints]:
    """Points spread by area, none of them buried in a joint, with their normals and their parts."""
    corners, parts = _outside(shape)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    chosen = by_area(normals, (random.permutation(count) + random.random(count)) / count)
    points = barycentric(random.dirichlet(np.ones(3), count), corners[chosen])
    return points.astype(np.float32), unit(normals[chosen]).astype(np.float32), parts[chosen]
