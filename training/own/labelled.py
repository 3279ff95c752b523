"""Part-labelled shapes, whatever file they came from."""

from __future__ import annotations

import hashlib
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from scipy.ndimage import gaussian_filter

from shapewright.arrays import Flags, Floats, Ints, box_of, length, starts, unit
from shapewright.errors import DamageError
from shapewright.files.contents import Look
from shapewright.geometry.clouds import barycentric, by_area, cell_size, unsigned_normals
from shapewright.geometry.faces import area_normals, real_corners, triangulate
from shapewright.geometry.pieces import Piece
from shapewright.geometry.polygons import Polygons

from .ngons import quad_corners

GRID = 8  # cells a side, of the histogram that describes a part's form
LEAST_SAMPLES = 96  # for a part, however small
LONGEST_LABEL = 63  # bytes, as for a vertex group's name


def label_of(name: str, *, numbered: bool = False) -> str:
    """`Back`, `back `, `back.001` and `back_2` are all `back`. If parts are `numbered`, the last
    is `back2`; those that are only called `part` always are."""
    name = re.sub(r"(\.\d{3})+$", "", unicodedata.normalize("NFC", name).strip().casefold())
    stem = re.sub(r"([\s._-]+\d+)+$", "", name)
    if numbered or stem == "part":
        stem += "_".join(str(int(number)) for number in re.findall(r"\d+", name[len(stem) :]))
    # In many scripts, vowels and tones are marks.
    letters = (c if unicodedata.category(c)[0] in "LMN" else " " for c in stem)
    if len(whole := (label := "_".join("".join(letters).split())).encode()) > LONGEST_LABEL:
        return whole[: LONGEST_LABEL - 9].decode(errors="ignore") + f"_{zlib.crc32(whole):08x}"
    return label


Looks: TypeAlias = Callable[[list[str]], Sequence[Look | None]]  # as `Contents` has them


def no_looks(_missing: list[str]) -> Sequence[Look | None]:
    return ()


def spread_weights(index: Floats) -> Floats:
    """[N, 3] barycentric weights, of which any run covers a triangle more evenly than random ones
    do, since the steps are of irrational sizes."""
    u, v = index * 0.7548776662 % 1, index * 0.5698402910 % 1
    u, v = np.where(u + v > 1, [1 - u, 1 - v], [u, v])
    return np.stack([1 - u - v, u, v], axis=1)


@dataclass(frozen=True)
class LabelledPart:
    """One part of one shape."""

    positions: Floats  # [V, 3]
    quads: Ints  # [F, 4]; a triangle repeats its last corner, and a cloud has none
    uvs: Floats  # [F, 4, 2]
    in_order: bool = True  # whether its vertices may correspond to another shape's
    materials: Ints | int = 0  # for each face, or for all: which of the `looks`
    looks: Looks = no_looks
    polygons: bytes = b""  # its faces before they were divided, which depends on their form

    @staticmethod
    def of_points(points: Floats, *, in_order: bool) -> LabelledPart:
        return LabelledPart(points, np.empty((0, 4), int), np.empty((0, 4, 2)), in_order)

    @staticmethod
    def of_faces(
        mesh: Polygons,
        uvs: Floats | None = None,
        materials: Ints | int = 0,
        looks: Looks = no_looks,
    ) -> LabelledPart:
        """A face with more than four corners is divided."""
        corners, faces = quad_corners(mesh)
        used, quads = np.unique(mesh.corners[corners], return_inverse=True)
        return LabelledPart(
            mesh.positions[used],
            quads.reshape(-1, 4),
            np.zeros((len(corners), 4, 2)) if uvs is None else uvs[corners],
            True,
            np.broadcast_to(materials, len(mesh.face_sizes))[faces],
            looks,
            np.append(used.searchsorted(mesh.corners), mesh.face_sizes).astype("<i4").tobytes(),
        )

    @staticmethod
    def joined(surfaces: list[LabelledPart]) -> LabelledPart:
        offsets = starts([len(surface.positions) for surface in surfaces])
        return LabelledPart(
            np.concatenate([surface.positions for surface in surfaces]),
            np.concatenate([s.quads + o for s, o in zip(surfaces, offsets, strict=False)]),
            np.concatenate([surface.uvs for surface in surfaces]),
            all(surface.in_order for surface in surfaces),
            np.concatenate([surface.face_materials for surface in surfaces]),
            surfaces[0].looks,
            b"".join(surface.polygons for surface in surfaces),
        )

    def moved(self, matrix: Floats) -> LabelledPart:
        """By a `matrix` [4, 3], for rows that end in 1."""
        return replace(self, positions=self.positions @ matrix[:3] + matrix[3])

    def with_faces(self, mesh: Polygons, uvs: Floats, origins: Ints) -> LabelledPart:
        """Another mesh, whose faces have the materials of these `origins`."""
        return LabelledPart.of_faces(mesh, uvs, self.face_materials[origins], self.looks)

    def only(self, faces: Ints | Flags) -> LabelledPart:
        used, quads = np.unique(self.quads[faces], return_inverse=True)
        own = self.positions[used], quads.reshape(-1, 4), self.uvs[faces]
        return LabelledPart(*own, self.in_order, self.face_materials[faces], self.looks)

    @property
    def face_materials(self) -> Ints:
        return np.broadcast_to(self.materials, len(self.quads))

    @property
    def face_areas(self) -> Floats:
        return length(area_normals(self.positions, self.quads))

    @property
    def piece(self) -> Piece:
        return Piece.whole(
            Polygons.of_quads(self.positions, self.quads), self.uvs[real_corners(self.quads)]
        )

    @property
    def area(self) -> float:
        """A cloud's count of points stands for its area."""
        if not len(self.quads):
            return len(self.positions)
        return float(self.face_areas.sum())

    @property
    def topology(self) -> str:
        if not self.in_order:
            return ""
        return hashlib.sha256(b"%b %d" % (self.polygons, len(self.positions))).hexdigest()[:16]

    def samples(self, count: int) -> tuple[Floats, Floats]:
        """Evenly spread points and their normals. A cloud gives its own, up to that count."""
        if not len(self.quads):
            points = self.positions[
                np.random.default_rng(0).permutation(len(self.positions))[:count]
            ]
            if self.in_order:  # it will need no matching, and so no normals
                return points, 0 * points
            least = max(float(np.ptp(points, axis=0).max()), 1e-9) / 64
            return points, unsigned_normals(points, cell_size(points, least))
        triangles = triangulate(self.quads)
        faces = area_normals(self.positions, triangles)
        index = np.arange(count) + 0.5
        chosen = by_area(faces, index / count)
        points = barycentric(spread_weights(index), self.positions[triangles[chosen]])
        return points, unit(faces[chosen])


Parts: TypeAlias = dict[str, LabelledPart]


def by_label(named: Iterable[tuple[str, LabelledPart]]) -> Parts:
    """Surfaces whose names mean one label are joined, in the order of those names."""
    groups, pairs = defaultdict(list), sorted(named, key=lambda pair: pair[0])
    if any(re.search("[\ud800-\udfff]", name) for name, _ in pairs):
        raise DamageError("its parts' names are not in UTF-8; save it as that")
    # Numbers count where nothing else tells the parts apart.
    numbered = len({label_of(name) for name, _ in pairs}) == 1 < len(pairs)
    for name, surface in pairs:
        groups[label_of(name, numbered=numbered)].append(surface)
    return {label: LabelledPart.joined(surfaces) for label, surfaces in groups.items()}


@dataclass(frozen=True)
class Source:
    """A shape that is yet to be read."""

    name: str
    path: Path
    read: Callable[[], Parts]
    steps: tuple[Callable[[Parts], Parts], ...] = ()  # that label it or align it, once it is read

    def then(self, step: Callable[[Parts], Parts]) -> Source:
        return replace(self, steps=(*self.steps, step))

    def surfaces(self, frame: Floats) -> Parts:
        parts = moved(np.vstack([frame, np.zeros(3)]), self.read())
        for step in self.steps:
            parts = step(parts)
        return parts


def moved(matrix: Floats, parts: Parts) -> Parts:
    return {label: part.moved(matrix) for label, part in parts.items()}


@dataclass(frozen=True)
class Digest:
    """As much of one part as training needs, so that tens of thousands fit in memory."""

    points: Floats
    normals: Floats
    bounds: Floats  # [2, 3]
    share: float  # of the shape's surface
    topology: str  # empty, if the vertices are not kept
    vertices: Floats
    has_faces: bool

    @property
    def form(self) -> Floats:
        """Where its surface lies in its own box. A thin axis is not stretched all the way."""
        sizes = np.ptp(self.bounds, axis=0)
        points = (self.points - self.bounds.mean(0)) / np.maximum(sizes, 0.3 * sizes.max() + 1e-12)
        counts = np.histogramdd(points, GRID, [(-0.501, 0.501)] * 3)[0]
        return np.asarray(np.sqrt(gaussian_filter(counts, 0.7).ravel() / len(points)), np.float32)

    def moved(self, matrix: Floats) -> Digest:
        """Turned, scaled and shifted by a `matrix` [4, 3]."""
        turn = unit(matrix[:3])
        points, vertices = (
            (each @ matrix[:3] + matrix[3]).astype(np.float32)
            for each in (self.points, self.vertices)
        )
        corners = self.bounds @ matrix[:3] + matrix[3]
        is_square = np.abs(turn).max(1).min() > 0.9999
        bounds = box_of(corners if is_square else vertices if len(vertices) else points)
        normals = (self.normals @ turn).astype(np.float16)
        return replace(self, points=points, normals=normals, bounds=bounds, vertices=vertices)


def digest(surfaces: Parts, samples: int, most_vertices: int) -> dict[str, Digest]:
    """Raises DamageError with the reason, for a shape that cannot be learnt from."""
    if not all(np.isfinite(surface.positions).all() for surface in surfaces.values()):
        raise DamageError("some vertices are at infinity or not a number")
    areas = {label: area for label, surface in surfaces.items() if (area := surface.area) > 0}
    if not areas:
        raise DamageError("it has no surface")
    small = sum(len(surface.positions) for surface in surfaces.values()) <= most_vertices
    digests = {}
    for label, area in areas.items():
        surface, share = surfaces[label], area / sum(areas.values())
        points, normals = surface.samples(max(round(samples * share), LEAST_SAMPLES))
        bounds = np.array([surface.positions.min(0), surface.positions.max(0)])
        topology = surface.topology * small
        vertices = surface.positions[: None if topology else 0].astype(np.float32)
        sampled = points.astype(np.float32), normals.astype(np.float16)
        digests[label] = Digest(
            *sampled, bounds, share, topology, vertices, bool(len(surface.quads))
        )
    return digests
