"""Part-labelled shapes, whatever file they came from."""

from __future__ import annotations

import hashlib
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shapewright.arrays import Floats, Ints, length, runs, starts, unit
from shapewright.errors import DamageError
from shapewright.geometry.clouds import barycentric, by_area, cell_size, unsigned_normals
from shapewright.geometry.faces import area_normals, triangulate
from shapewright.geometry.polygons import Polygons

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


@dataclass(frozen=True)
class LabelledPart:
    """One part of one shape."""

    positions: Floats  # [V, 3]
    quads: Ints  # [F, 4]; a triangle repeats its last corner, and a cloud has none
    uvs: Floats  # [F, 4, 2]
    in_order: bool = True  # whether its vertices may correspond to another shape's

    @staticmethod
    def of_points(points: Floats, *, in_order: bool) -> LabelledPart:
        return LabelledPart(points, np.empty((0, 4), int), np.empty((0, 4, 2)), in_order)

    @staticmethod
    def of_faces(mesh: Polygons, uvs: Floats, faces: Ints) -> LabelledPart:
        """Some of a mesh's faces. One with more than four corners becomes a fan of quads."""
        counts = (mesh.face_sizes[faces] - 1) // 2
        run, step = runs(0, counts)
        face, turn = faces[run], 2 * step
        around = np.minimum(turn[:, None] + [0, 1, 2, 3], mesh.face_sizes[face, None] - 1)
        corners = mesh.face_starts[face, None] + around * [0, 1, 1, 1]
        used, quads = np.unique(mesh.corners[corners], return_inverse=True)
        return LabelledPart(mesh.positions[used], quads.reshape(-1, 4), uvs[corners])

    @staticmethod
    def joined(surfaces: list[LabelledPart]) -> LabelledPart:
        offsets = starts([len(surface.positions) for surface in surfaces])
        return LabelledPart(
            np.concatenate([surface.positions for surface in surfaces]),
            np.concatenate([s.quads + o for s, o in zip(surfaces, offsets, strict=False)]),
            np.concatenate([surface.uvs for surface in surfaces]),
            all(surface.in_order for surface in surfaces),
        )

    @property
    def area(self) -> float:
        """A cloud's count of points stands for its area."""
        if not len(self.quads):
            return len(self.positions)
        return float(length(area_normals(self.positions, self.quads)).sum())

    @property
    def topology(self) -> str:
        if not self.in_order:
            return ""
        content = np.append(self.quads, len(self.positions)).astype("<i8").tobytes()
        return hashlib.sha256(content).hexdigest()[:16]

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
        # Steps of these irrational sizes cover a square more evenly than random points do.
        u, v = index * 0.7548776662 % 1, index * 0.5698402910 % 1
        u, v = np.where(u + v > 1, [1 - u, 1 - v], [u, v])
        weights = np.stack([1 - u - v, u, v], axis=1)
        return barycentric(weights, self.positions[triangles[chosen]]), unit(faces[chosen])


def by_label(named: Iterable[tuple[str, LabelledPart]]) -> dict[str, LabelledPart]:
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
    read: Callable[[], dict[str, LabelledPart]]

    def surfaces(self, frame: Floats) -> dict[str, LabelledPart]:
        return {k: replace(s, positions=s.positions @ frame) for k, s in self.read().items()}


@dataclass(frozen=True)
class Digest:
    """As much of one part as training needs, so that tens of thousands fit in memory."""

    points: Floats
    normals: Floats
    bounds: Floats  # [2, 3]
    share: float  # of the shape's surface
    topology: str  # empty, if the vertices are not kept
    vertices: Floats


def digest(
    surfaces: dict[str, LabelledPart], samples: int, most_vertices: int
) -> dict[str, Digest]:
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
        digests[label] = Digest(
            points.astype(np.float32), normals.astype(np.float16), bounds, share, topology, vertices
        )
    return digests
