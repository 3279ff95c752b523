"""A shape as matter: its mass, its convex pieces, and the surface that shows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Floats, Ints, components, length, unit
from ..errors import ShapewrightError
from ..geometry.clouds import barycentric, by_area
from ..geometry.faces import area_normals, halves, triangulate
from ..geometry.planes import FLUSH
from ..model.finishes import Finish
from ..model.model import Model
from ..model.template import DETAILS, Part, PartMesh
from ..runtime.library import manifold
from .shape import Shape

HOLLOW = 0.015  # metres; a piece is split while its hull stands further than this off its faces
SPLITS = 4  # deep, so a member has at most 16 pieces


@lru_cache(maxsize=1024)
def _members(mesh: PartMesh) -> list[Ints]:
    """The triangles of each connected piece."""
    triangles = triangulate(mesh.quads)
    owners = components(mesh.edges, len(mesh.template_indices))[triangles[:, 0]]
    return [triangles[owners == owner] for owner in np.unique(owners)]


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


def _split(positions: Floats, triangles: Ints, depth: int) -> list[Ints]:
    """Halve across whichever axis leaves the least volume, until each half is nearly convex."""
    if not depth or len(triangles) < 16 or _hollowness(positions, triangles) < HOLLOW:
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
    return [p for half in halves for p in _split(positions, half, depth - 1)] or [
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
    members = (triangles for triangles in _members(mesh) if matters[triangles].any())
    return [piece for triangles in members for piece in _split(mean, triangles, SPLITS)]


def convex_pieces(model: Model, shape: Shape) -> list[tuple[str, Floats, Ints]]:
    """Each piece's part, corners and triangles."""
    layout = shape.layout
    hulls = [
        (part.label, *hull(shape.positions[layout.vertex_range(index)][vertices]))
        for index, part in enumerate(layout.parts)
        for vertices in _pieces(model, part, layout.detail)
    ]
    return [piece for piece in hulls if len(piece[2])]


@dataclass(frozen=True)
class Inertia:
    mass: float
    centre: Floats
    tensor: Floats  # [3, 3] about the centre


def inertia(shape: Shape, finish: Finish) -> Inertia:
    """Each part is solid, at its material's density. Where members overlap, both count."""
    layout = shape.layout
    densities = np.array([finish[part.role].density for part in layout.parts])
    corners = shape.positions[halves(layout.quads)].astype(float)
    # Each triangle stands for the tetrahedron between it and the origin.
    masses = np.einsum("ti,ti->t", corners[:, 0], np.cross(corners[:, 1], corners[:, 2])) / 6
    masses *= densities[shape.face_parts].repeat(2)
    if not (mass := float(masses.sum())) > 0:
        raise ShapewrightError("That model's shapes enclose no volume, so they have no mass.")
    sums = corners.sum(1)
    centre, rows = masses @ sums / (4 * mass), np.concatenate([corners, sums[:, None]], axis=1)
    moments = (rows * masses[:, None, None]).reshape(-1, 3).T @ rows.reshape(-1, 3) / 20
    moments -= mass * np.outer(centre, centre)
    return Inertia(mass, centre, moments.trace() * np.eye(3) - moments)


def _outside(shape: Shape) -> tuple[Floats, Ints]:
    """The triangles [T, 3, 3] of the union of the closed members, and of any open ones, and the
    part of each."""
    library, layout, solids, corners, parts = manifold(), shape.layout, [], [], []
    for index, mesh in enumerate(layout.meshes):
        points = shape.positions[layout.vertex_range(index)]
        tagged = np.column_stack([points, np.full(len(points), index)]).astype(np.float32)
        for triangles in _members(mesh):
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
