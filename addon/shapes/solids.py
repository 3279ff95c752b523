"""The convex pieces that a shape collides as."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, unit
from ..geometry.clouds import spread_directions
from ..geometry.faces import area_normals
from ..geometry.planes import FLUSH
from ..model.model import Model
from ..model.template import DETAILS, Part
from ..runtime.keeping import kept
from ..runtime.library import manifold
from .members import member_triangles
from .shape import Shape

HOLLOW = 0.015  # metres; a piece is split while its hull stands further than this off its faces
SPLITS = 4  # deep, so a member has at most 16 pieces
_AXES = np.eye(3)
_OUTWARDS = np.vstack([spread_directions(48), _AXES])  # each with its opposite
_BLOCK = 32  # triangles that are tested against a hull at once


def hull(points: Floats) -> tuple[Floats, Ints]:
    mesh = manifold().Manifold.hull_points(points.astype(float)).to_mesh()
    return np.array(mesh.vert_properties), np.array(mesh.tri_verts, np.int32)


def extremes(points: Floats, axes: Floats = _AXES) -> Floats:
    """The furthest along each of about a hundred directions, spread evenly in those `axes`."""
    heights = _OUTWARDS @ axes @ points.T
    return points[_among(np.append(heights.argmax(1), heights.argmin(1)))]


def _among(indices: Ints) -> Ints:
    """As `np.unique`, which sorts or hashes and so takes far longer."""
    return np.flatnonzero(np.bincount(indices.ravel()))


def _is_hollow(positions: Floats, triangles: Ints, hollow: float) -> bool:
    """Whether any face can move that far outwards before it leaves their hull."""
    corners, faces = hull(positions[_among(triangles)])
    outwards = unit(area_normals(corners.astype(float), faces))
    heights = np.einsum("fi,fi->f", outwards, corners[faces[:, 0]])
    normals = unit(area_normals(positions, triangles))
    moved = positions[triangles].mean(1) + hollow * normals
    # Each block is spread over the whole, so the first nearly always finds any hollow.
    for first in range(blocks := -(-len(triangles) // _BLOCK)):
        some = slice(first, None, blocks)
        leaves = (moved[some] @ outwards.T > heights) & (normals[some] @ outwards.T > 0.05)
        if not leaves.any(1).all():
            return True
    return False


def _hull_volume(positions: Floats, triangles: Ints) -> float:
    """Near enough to choose a cut by. Infinite for a flat hull, which no simulator takes."""
    if len(points := positions[_among(triangles)]) > 2 * len(_OUTWARDS):
        # In these axes a bar or a board is round, so the directions do not all meet its ends.
        centred = points - points.mean(0)
        spreads, axes = np.linalg.eigh(centred.T @ centred)
        points = extremes(points, (axes / np.sqrt(np.maximum(spreads, 1e-12))).T)
    volume = float(manifold().Manifold.hull_points(points).volume())
    return volume if volume > 1e-8 else np.inf


def nearly_convex(
    positions: Floats, triangles: Ints, depth: int = SPLITS, hollow: float = HOLLOW
) -> list[Ints]:
    """The vertices of a member's pieces. Each cut is across whichever axis leaves least volume."""
    if not depth or len(triangles) < 16 or not _is_hollow(positions, triangles, hollow):
        return [_among(triangles)]
    middles = positions[triangles].mean(1)
    axes = np.vstack([_AXES, np.linalg.eigh(np.cov(middles.T))[1][:, -1]])
    best, halves = np.inf, []
    for along in axes @ middles.T:
        for share in (0.25, 0.5, 0.75):
            low = along < along.min() + share * np.ptp(along)
            if 4 <= low.sum() <= len(low) - 4:
                both = [triangles[low], triangles[~low]]
                if (volume := sum(_hull_volume(positions, half) for half in both)) < best:
                    best, halves = volume, both
    return [p for half in halves for p in nearly_convex(positions, half, depth - 1, hollow)] or [
        _among(triangles)
    ]


@kept()
def _pieces(model: Model, part: Part, detail: str) -> list[Ints]:
    """Every shape's part is split as the mean one is."""
    mean = model.bases.form(part, detail)[..., -1].astype(float)
    mesh = part.meshes[DETAILS.index(detail)]
    # Nails and piping, which the lowest level lacks, would only slow a simulator. Glides matter.
    matters = np.isin(mesh.template_indices, part.meshes[-1].template_indices) | (
        mean[:, 2] < FLUSH
    )
    members = (triangles for triangles in member_triangles(mesh) if matters[triangles].any())
    pieces = (piece for triangles in members for piece in nearly_convex(mean, triangles))
    return [piece for piece in pieces if len(hull(extremes(mean[piece]))[1])]  # none that is flat


class ConvexPiece(NamedTuple):
    label: str
    points: Floats  # it is their hull
    vertex: int  # one of the shape's that it holds


def convex_pieces(model: Model, shape: Shape) -> list[ConvexPiece]:
    layout, pieces = shape.layout, []
    for index, part in enumerate(layout.parts):
        for own in _pieces(model, part, layout.detail):
            vertices = own + layout.vertex_starts[index]
            pieces.append(ConvexPiece(part.label, shape.positions.take(vertices, 0), vertices[0]))
    return pieces
