"""From screened shapes to parts in correspondence: by their shared meshes, or else by keypoints."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from shapewright.arrays import Floats, Ints, pair_keys, unit
from shapewright.geometry.faces import area_normals, real_corners, sides
from shapewright.model.description import NONE, Arrangement, Dimension, Style
from shapewright.model.template import DETAILS, Part, PartMesh, normal_quads

from ..export import About
from ..shapes import ShapeSet, StyleShapes
from .correspondence import find_types, keypoints
from .labelled import Digest, LabelledPart
from .materials import BARE, Coat, coats, finishes, one_to_a_piece, role_of
from .screening import LEAST_EXAMPLES, Shapes

MOST_MESHES = 24  # for one label
SHARED = 0.8  # of the shapes must be made of shared meshes, for those to be kept
SHUFFLED = 0.2  # vertices that stray this far, in their part's box, are not in one order
SMOOTH = np.cos(np.radians(40))
UNSEEN = 0.02  # how many shapes' worth of probability the arrangements that only toggles reach have
STYLE = "usual"


@dataclass(frozen=True)
class Kind:
    """One type of one label; or of one that has several materials, what has one of them."""

    label: str
    part: Part
    rows: Ints  # ascending
    keypoints: Floats
    coat: Coat = BARE


def _examples(shapes: Shapes) -> dict[str, list[tuple[int, Digest]]]:
    examples = defaultdict(list)
    for row, shape in enumerate(shapes.digests):
        for label, part in shape.items():
            examples[label].append((row, part))
    return dict(sorted(examples.items()))


def _kind(label: str, number: int, meshes: Sequence[PartMesh], rows: Ints, points: Floats) -> Kind:
    name, order = f"{label}.type{number + 1}", np.argsort(rows)
    part = Part(name, label, np.eye(3)[None], np.arange(points.shape[1]), tuple(meshes))
    return Kind(label, part, rows[order], points[order])


def by_keypoints(
    shapes: Shapes, count: int, most_types: int, *, evenly: bool = False
) -> list[Kind]:
    """A shape has about `count` keypoints, shared out by area; or `evenly`, that many a part."""
    kinds = []
    for label, examples in tqdm(_examples(shapes).items(), "correspondence", disable=None):
        rows, parts = np.array([row for row, _ in examples]), [part for _, part in examples]
        least = max(2 * LEAST_EXAMPLES, len(parts) // 25)
        for number, chosen in enumerate(find_types(parts, most_types, least)):
            own = [parts[i] for i in chosen]
            share = float(np.median([part.share for part in own]))
            points = keypoints(own, count if evenly else max(round(count * share), 32))
            counts = (-(-points.shape[1] // 2**level) for level in range(len(DETAILS)))
            meshes = [PartMesh.of_points(np.arange(count)) for count in counts]
            kinds.append(_kind(label, number, meshes, rows[chosen], points))
    return kinds


def _is_in_order(parts: Sequence[Digest]) -> bool:
    """Two boxes have the same faces, whichever corner each begins at."""
    sizes = np.array([np.ptp(part.bounds, axis=0) for part in parts])
    sizes = np.maximum(sizes, 0.3 * sizes.max(1, keepdims=True) + 1e-12)
    placed = np.array([part.vertices - part.bounds.mean(0) for part in parts]) / sizes[:, None]
    return bool(np.abs(placed - np.median(placed, axis=0)).mean((0, 1)).max() < SHUFFLED)


def with_shared_meshes(shapes: Shapes) -> Shapes | None:
    """The shapes whose parts all have a mesh that others have too, if most are such."""
    count, reason = len(shapes.digests), "its {!r} has a mesh that too few others have"
    while True:
        usual: set[tuple[str, str]] = set()
        for label, examples in _examples(shapes).items():
            for topology, uses in Counter(p.topology for _, p in examples).most_common(MOST_MESHES):
                some = [part for _, part in examples if part.topology == topology][:200]
                if topology and uses >= LEAST_EXAMPLES and _is_in_order(some):
                    usual.add((label, topology))
        reasons = [
            next(
                (reason.format(k) for k, part in shape.items() if (k, part.topology) not in usual),
                "",
            )
            for shape in shapes.digests
        ]
        shapes = shapes.without(reasons)
        if len(shapes.digests) < SHARED * count:
            return None
        if not any(reasons):
            return shapes


def _mesh(surface: LabelledPart) -> PartMesh:
    """Its own faces and UVs, shaded smoothly except across sharp edges."""
    quads = surface.quads
    keys, normals = pair_keys(np.sort(sides(quads))), unit(area_normals(surface.positions, quads))
    real = np.flatnonzero(real_corners(quads))
    order = real[np.argsort(keys[real])]
    one, other = order[:-1], order[1:]
    smooth = (keys[one] == keys[other]) & (
        (normals[one // 4] * normals[other // 4]).sum(1) > SMOOTH
    )
    smooth &= quads.ravel()[one] != quads.ravel()[other]
    corners = np.column_stack([quads.ravel(), surface.uvs.reshape(-1, 2)])
    points, uv_quads = np.unique(corners, axis=0, return_inverse=True)
    return PartMesh(
        np.arange(len(surface.positions)),
        quads,
        normal_quads(quads, one[smooth], other[smooth]),
        uv_quads.reshape(-1, 4),
        np.empty((0, 3), int),
        points[:, 1:],
    )


def part_name(label: str, coat: int, option: str) -> str:
    """A part has one material, so each further one of a type is a part with a numbered label."""
    return f"{label}_{coat + 1}.{option}" if coat else f"{label}.{option}"


def coated_part(name: str, label: str, surface: LabelledPart, coat: Coat) -> tuple[Part, Ints]:
    """The template for those of the surface's faces that have the coat, and their vertices."""
    vertices, mesh = np.unique(surface.quads[coat.faces]), _mesh(surface.only(coat.faces))
    sources, meshes = np.arange(len(vertices)), (mesh,) * len(DETAILS)
    return Part(name, role_of(label, coat), np.eye(3)[None], sources, meshes), vertices


def by_meshes(shapes: Shapes, frame: Floats) -> list[Kind]:
    """Each mesh of a label is a type, with the faces, UVs and materials of its first example."""
    kinds = []
    for label, examples in _examples(shapes).items():
        topologies = Counter(part.topology for _, part in examples).most_common()
        for number, (topology, _) in enumerate(topologies, 1):
            rows = np.array([row for row, part in examples if part.topology == topology])
            points = np.array([shapes.digests[row][label].vertices for row in rows])
            surface, option = shapes.sources[rows[0]].surfaces(frame)[label], f"type{number}"
            if not len(surface.quads):
                meshes = [PartMesh.of_points(np.arange(points.shape[1]))] * len(DETAILS)
                kinds.append(_kind(label, number - 1, meshes, rows, points))
                continue
            surface, worn = coats(one_to_a_piece(surface), surface.looks([]))
            for index, coat in enumerate(worn):
                part, vertices = coated_part(part_name(label, index, option), label, surface, coat)
                kinds.append(Kind(label, part, rows, points[:, vertices], coat))
    return kinds


def _toggled(options: tuple[str, ...], groups: list[list[str]]) -> Iterator[tuple[str, ...]]:
    for index, group in enumerate(groups):
        yield from ((*options[:index], other, *options[index + 1 :]) for other in group)


def shape_set(kinds: Sequence[Kind], count: int, title: str) -> ShapeSet:
    """One style, in which each label is a toggle group and its types are the options."""
    labels = list(dict.fromkeys(kind.label for kind in kinds))
    table = np.full((count, len(labels)), NONE, object)
    for kind in kinds:
        table[kind.rows, labels.index(kind.label)] = kind.part.name.partition(".")[2]
    own = [tuple(row) for row in table]
    weights: dict[tuple[str, ...], float] = dict(Counter(own).most_common())
    groups = [sorted(set(column)) for column in table.T]
    reached = {other for options in list(weights)[:100] for other in _toggled(options, groups)}
    unseen = sorted(options for options in reached - weights.keys() if set(options) != {NONE})
    weights |= {options: UNSEEN / len(unseen) for options in unseen}
    total, numbers = sum(weights.values()), {options: i for i, options in enumerate(weights)}
    arrangements = []
    for options, weight in weights.items():
        chosen = dict(zip(labels, options, strict=True))
        parts = tuple(
            k.part.name for k in kinds if k.part.name.partition(".")[2] == chosen[k.label]
        )
        arrangements.append(Arrangement(STYLE, chosen, parts, weight / total))
    named = {kind.part.name: kind for kind in kinds}
    looks = ("original",) if any(kind.coat.material for kind in kinds) else ("parts", "clay")
    style = Style(STYLE, title, 1.0, tuple(named), looks, tuple(arrangements))
    shapes = StyleShapes(
        style,
        np.array([numbers[options] for options in own]),
        {name: kind.rows for name, kind in named.items()},
        {name: kind.keypoints for name, kind in named.items()},
    )
    return ShapeSet({name: kind.part for name, kind in named.items()}, [shapes])


def about(name: str, labels: Sequence[str], worn: Sequence[tuple[str, Coat]] = ()) -> About:
    """`worn` has the label and the material of each part that has faces."""
    return About(
        name,
        finishes(labels, worn),
        [Dimension("height", "top", ("*",))],
        ["Trained on its owner's shapes, whose terms apply to it."],
        {file: content for _, coat in worn for file, content in coat.files.items()},
    )
