"""One real shape, taken apart: its parts as tidy meshes, and the places where they touch."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from shapewright.arrays import Floats, Ints, box_of, components, length
from shapewright.errors import ShapewrightError
from shapewright.geometry.faces import halves, triangulate
from shapewright.geometry.planes import MIDDLE
from shapewright.inference.registration.scan import Scan
from shapewright.inference.registration.symmetry import closest_mirror

from ..labelled import LabelledPart, Source, no_looks
from ..materials import Coat, coats
from ..surfaces import TOUCHING, Approaches, Surfaces, diagonal, pieces_of
from ..tidying import capped, evened, simplified, stitched

MOST_TRIANGLES = 12_000  # in a shape
CRUMB = 0.06  # of a part's area: a smaller island of it belongs to the part that it lies on
STRAY = 0.03  # of a shape's area: less than this, far from the rest, is dropped


@dataclass(frozen=True)
class RealPart:
    mesh: LabelledPart
    coats: list[Coat]
    islands: Ints  # for each vertex. An island is pieces of the part that touch each other


@dataclass(frozen=True, eq=False)
class Exemplar:
    name: str
    parts: dict[str, RealPart]
    labels: list[str]
    # For each place where two parts touch, both ways round: the point, and of each side its index
    # in the `labels` and its island.
    points: Floats  # [N, 3]
    sides: Ints  # [N, 2, 2]
    size: float


def _centred(mesh: LabelledPart, is_mirrored: bool) -> LabelledPart:
    """On the floor above the origin, with its own mirror plane as x = 0 if it has one near that."""
    (low, high), size = box_of(mesh.positions), diagonal(mesh.positions)
    mesh = replace(mesh, positions=mesh.positions - [*(low + high)[:2] / 2, low[2]])
    if not is_mirrored:
        return mesh
    triangles, points = triangulate(mesh.quads), mesh.samples(400)[0]
    surface = Surfaces(mesh.positions, triangles, 0 * triangles[:, 0], size / 100)

    def error(images: Floats) -> float:
        """Some of it, such as a lever, may have no image."""
        return float(length(surface.closest(images, 0)[0] - images).clip(max=size / 100).mean())

    if (before := error(MIDDLE.mirror(points))) < TOUCHING * size / 10:
        return mesh
    polygons = mesh.piece.mesh
    try:
        scan = Scan.of(polygons.moved(mesh.positions / size), polygons.fans(), "cpu")
    except ShapewrightError:  # it is flat
        return mesh
    plane = closest_mirror(scan, MIDDLE, 0.01)
    if error(size * plane.mirror(points / size)) > 0.8 * before:
        return mesh
    return mesh.moved(scan.centred_on(plane).matrix * [[1], [1], [1], [size]])


def _gathered(found: Approaches, areas: Floats, size: float) -> tuple[Floats, Approaches, Ints]:
    """Close the slight gaps that modellers leave. Returns how far each piece moves, the places
    where pieces then touch, and the pieces that are too far from the rest for that."""
    is_touching = found.gaps <= TOUCHING * size / 4
    groups = components(found.pieces[is_touching], len(areas))
    is_held = groups == np.bincount(groups, areas).argmax()
    shifts, points = np.zeros((len(areas), 3)), found.points.copy()
    while (crossing := np.flatnonzero(np.ptp(is_held[found.pieces].astype(int), axis=1))).size:
        best = crossing[found.gaps[crossing].argmin()]
        held = int(is_held[found.pieces[best, 1]])
        moving = groups == groups[found.pieces[best, 1 - held]]
        shifts[moving] = shifts[found.pieces[best, held]] + points[best, held]
        shifts[moving] -= points[best, 1 - held]
        is_held |= moving
        is_touching[best] = True
    touching = Approaches(found.pieces, points + shifts[found.pieces]).only(is_touching)
    return shifts, touching, np.flatnonzero(~is_held)


def _islands(touching: Approaches, labels: Ints) -> Ints:
    return components(touching.pieces[np.ptp(labels[touching.pieces], axis=1) == 0], len(labels))


def _without_crumbs(touching: Approaches, labels: Ints, areas: Floats) -> Ints:
    islands, totals, labels = _islands(touching, labels), np.bincount(labels, areas), labels.copy()
    sizes, pairs = (
        np.bincount(islands, areas),
        np.vstack([touching.pieces, touching.pieces[:, ::-1]]),
    )
    largest = np.zeros(len(totals))
    np.maximum.at(largest, labels, sizes[islands])
    is_crumb = (sizes[islands] < CRUMB * totals[labels]) & (sizes[islands] < largest[labels] / 3)
    for island in np.unique(islands[is_crumb]):
        hosts = pairs[(islands[pairs[:, 0]] == island) & ~is_crumb[pairs[:, 1]], 1]
        if len(hosts):
            labels[islands == island] = np.bincount(labels[hosts]).argmax()
    return labels


def exemplar(frame: Floats, is_mirrored: bool, source: Source) -> Exemplar:
    named = {label: part for label, part in source.surfaces(frame).items() if part.area > 0}
    mesh, kept = stitched(LabelledPart.joined(list(named.values())))
    labels: Ints = np.repeat(np.arange(len(named)), [len(part.quads) for part in named.values()])[
        kept
    ]
    mesh, labels = simplified(evened(mesh, labels), labels, MOST_TRIANGLES)
    mesh, looks = _centred(mesh, is_mirrored), mesh.looks([])
    size, corners = diagonal(mesh.positions), mesh.quads * len(named) + labels[:, None]
    used, corners = np.unique(corners, return_inverse=True)
    triangles, positions = halves(corners.reshape(-1, 4)), mesh.positions[used // len(named)]
    pieces = pieces_of(triangles, len(used))[::2]
    is_real = triangles[:, 1] != triangles[:, 2]
    surfaces = Surfaces(positions, triangles[is_real], pieces.repeat(2)[is_real], size / 150)

    areas = np.bincount(pieces, mesh.face_areas).astype(float)
    shifts, touching, far = _gathered(Approaches.of(surfaces, size / 70, 48), areas, size)
    owners = _without_crumbs(touching, labels[np.unique(pieces, return_index=True)[1]], areas)
    islands = _islands(touching, owners)
    if areas[far].sum() < STRAY * areas.sum():
        owners[far] = -1
    of_vertices = np.zeros(len(mesh.positions), int)
    of_vertices[mesh.quads] = pieces[:, None]
    mesh, parts = replace(mesh, positions=mesh.positions + shifts[of_vertices]), {}
    for number, label in enumerate(named):
        if (faces := owners[pieces] == number).any():
            part, own = coats(capped(mesh, faces), looks)
            # Its caps come after its own faces, and belong to the pieces that they close.
            members = pieces_of(part.quads, len(part.positions))
            joined, theirs = np.zeros(members.max() + 1, int), np.zeros(len(part.positions), int)
            joined[members[: faces.sum()]] = islands[pieces[faces]]
            theirs[part.quads] = joined[members, None]
            parts[label] = RealPart(replace(part, looks=no_looks, polygons=b""), own, theirs)
    touching = touching.only(np.ptp(owners[touching.pieces], axis=1) > 0)
    sides = np.stack([owners[touching.pieces], islands[touching.pieces]], axis=2)
    points = np.concatenate(touching.points.swapaxes(0, 1))
    return Exemplar(
        source.name, parts, list(named), points, np.vstack([sides, sides[:, ::-1]]), size
    )
