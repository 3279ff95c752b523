"""Whole shapes to be harmed: the model's own, real ones, and things of neither kind."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
import trimesh

from shapewright.arrays import Flags, Floats, Ints, box_of, components, length, pair_keys, unit
from shapewright.files.meshes import read_mesh
from shapewright.geometry.axes import Y_UP
from shapewright.geometry.boundaries import welded
from shapewright.geometry.clouds import barycentric, cell_keys, random_on, thinned
from shapewright.geometry.faces import area_normals, sides, triangulate
from shapewright.geometry.planes import UP
from shapewright.inference import warp
from shapewright.inference.sampling import Request, Sampler
from shapewright.model.loading import load_model
from shapewright.model.model import Model
from shapewright.recognition.inputs import FINENESS, KINDS, rotation_by
from shapewright.shapes.shape import Shape, build_shapes

from ..real.listing import OTHER_KINDS, Listed

UNKNOWN = -1
MOST_POINTS = 7000
BOXED, CLUTTERED, OPENED = 0.15, 0.12, 0.3  # shares of the model's shapes
TURNED = 0.6  # and of its star bases
# A label names what a point does. Above the seat, a part that runs from the floor takes these:
# at the rear, and elsewhere.
RISING = dict.fromkeys(("rear_legs", "front_legs", "legs", "frame", "base"), ("back_posts", "arms"))
RISING["shell"] = ("back", "arms")
LYING = {"shell": "seat", "frame": "legs"}
SWIVELLING = ("base", "castors", "glides")


@dataclass(frozen=True)
class Specimen:
    """In metres and standing on the floor, with Z up, the front towards -Y and its middle at 0."""

    positions: Floats
    triangles: Ints
    edges: Ints  # [E, 2] vertices
    edge_triangles: Ints  # [E, 2] on either side; an open edge has its one twice
    members: Ints  # [T]
    points: Floats  # spread evenly, in random order
    normals: Floats
    owners: Ints  # each point's triangle
    is_hidden: Flags  # each point, from every side
    labels: Ints  # of each point
    kind: int
    has_true_size: bool = True
    style: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    latents: Floats | None = None  # those that all styles share

    @cached_property
    def box(self) -> Floats:
        return box_of(self.points)

    @property
    def diagonal(self) -> float:
        return float(length(self.box[1] - self.box[0]))


def seen_from(points: Floats, rotation: Floats, pixel: float) -> Flags:
    """Which points a depth picture shows."""
    view = points @ rotation
    cells = ((view[:, ::2] - box_of(view)[0, ::2]) / pixel).astype(int)
    cells = cells[:, 0] * (cells[:, 1].max() + 1) + cells[:, 1]
    first = np.full(cells.max() + 1, np.inf, view.dtype)
    np.minimum.at(first, cells, view[:, 1])
    return np.asarray(view[:, 1] < first[cells] + 1.2 * pixel)


def specimen(
    positions: Floats, triangles: Ints, kind: str, random: np.random.Generator
) -> Specimen:
    positions = positions.astype(np.float32)
    areas = area_normals(positions, triangles)
    owners, weights = random_on(areas, 4 * MOST_POINTS, random)
    points = barycentric(weights.astype(np.float32), positions[triangles[owners]])
    spacing = float(length(np.ptp(points, axis=0))) / FINENESS
    kept = random.permutation(thinned(cell_keys(points, spacing)))[:MOST_POINTS]
    points, owners = points[kept], owners[kept]
    views = (rotation_by(3 * random.standard_normal(3)).astype("f4") for _ in range(14))
    is_seen = np.any([seen_from(points, view, 1.5 * spacing) for view in views], axis=0)
    every = sides(triangles)
    keys = pair_keys(np.sort(every))
    first = np.unique(keys, return_index=True)[1]
    last = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
    return Specimen(
        positions,
        triangles.astype(np.int32),
        every[first].astype(np.int32),
        (np.stack([first, last], axis=1) // 3).astype(np.int32),
        components(every[first], len(positions))[triangles[:, 0]].astype(np.int32),
        points,
        unit(areas[owners]),
        owners.astype(np.int32),
        ~is_seen,
        np.full(len(points), UNKNOWN, np.int8),
        KINDS.index(kind),
    )


def with_open_ends(whole: Specimen, random: np.random.Generator) -> Specimen:
    """Modellers leave out the faces that are inside another member, or under a foot."""
    corners, members = whole.positions[whole.triangles], np.unique(whole.members)
    lows, highs = corners.min(1), corners.max(1)
    is_gone = (highs[:, 2] < 0.002) & (random.random() < 0.5)
    is_small = length(highs - lows) < 0.1
    for host in members[random.random(len(members)) < random.uniform(0.3, 1)]:
        own = whole.members == host
        low, high = lows[own].min(0), highs[own].max(0)
        if (high - low).min() < 0.1:  # or its box says little
            is_gone |= ~own & is_small & ((low < lows) & (highs < high)).all(1)
    first, second = is_gone[whole.edge_triangles].T
    kept = np.where(first, whole.edge_triangles[:, 1], whole.edge_triangles[:, 0])
    sides_ = np.where((first != second)[:, None], kept[:, None], whole.edge_triangles)
    return replace(whole, edge_triangles=sides_)


def real(listed: Listed) -> Specimen:
    mesh = read_mesh(listed.path)
    positions = mesh.positions @ Y_UP
    triangles = mesh.corners[mesh.fans()]
    triangles = welded(positions, triangles)[0]
    kind = "neither" if listed.kind in OTHER_KINDS else "table" if listed.kind == "table" else ""
    made = specimen(positions, triangles, kind or KINDS[0], np.random.default_rng(0))
    return replace(made, has_true_size=listed.true_size)


def _joined(meshes: Sequence[trimesh.Trimesh]) -> trimesh.Trimesh:
    return cast("trimesh.Trimesh", trimesh.util.concatenate(meshes))


def _boxed(member: trimesh.Trimesh) -> trimesh.Trimesh:
    """As a low-poly modeller has it, unless no box is like it."""
    middle = member.vertices.mean(0)
    boxes = []
    for axes in (np.eye(3), np.linalg.eigh(np.cov(member.vertices.T))[1]):
        axes[:, 0] *= np.linalg.det(axes)
        along = (member.vertices - middle) @ axes
        box = trimesh.creation.box(bounds=[along.min(0), along.max(0)])
        boxes.append(trimesh.Trimesh(box.vertices @ axes.T + middle, box.faces, process=False))
    box = min(boxes, key=lambda each: each.area)
    return box if box.area < 2.2 * member.area else member


def primitive(size: Floats, random: np.random.Generator) -> trimesh.Trimesh:
    made = (
        lambda: trimesh.creation.box(),
        lambda: trimesh.creation.icosphere(2, 0.5),
        lambda: trimesh.creation.cylinder(0.5, 1, sections=16),
        lambda: trimesh.creation.cone(0.5, 1, sections=16),
        lambda: trimesh.creation.torus(0.5, random.uniform(0.05, 0.3), 16, 8),
    )[random.integers(5)]()
    vertices = (made.vertices - made.bounds.mean(0)) / made.extents * size
    return trimesh.Trimesh(vertices, made.faces, process=False)


def _clutter(positions: Floats, random: np.random.Generator) -> list[trimesh.Trimesh]:
    """What a whole chair has on one side alone: a pillow or a lever, or a tablet on a stem."""
    if random.random() < 0.5:
        extra = primitive(np.exp(random.uniform(-3.5, -1, 3)), random)
        extra.vertices = extra.vertices @ rotation_by(random.normal(0, 0.3, 3))
        extra.vertices += random.choice(positions[positions[:, 2] > 0.4 * positions[:, 2].max()])
        return [extra]
    foot = np.array([positions[:, 0].max(), random.normal(-0.03, 0.06), random.uniform(0.35, 0.45)])
    top, girth = foot + UP * random.uniform(0.2, 0.33), random.uniform(0.008, 0.018)
    middle = top + random.uniform([-0.1, -0.2, 0], [0.12, 0, 0])
    half = random.uniform([0.09, 0.11, 0.004], [0.17, 0.22, 0.012])
    boxes = ([foot - girth, top + girth], [middle - half, middle + half])
    return [trimesh.creation.box(bounds=bounds) for bounds in boxes]


def _labels(model: Model, shape: Shape, made: Specimen, own: Ints) -> Ints:
    """From the label of each point's part."""
    names, labels = model.description.labels, own.copy()
    seat = warp.waist(shape.positions, shape.quads)
    is_above = made.points[:, 2] > seat + 0.05
    is_rear = made.points[:, 1] > np.quantile(shape.positions[:, 1], [0, 1]) @ [0.38, 0.62]
    is_rear |= shape.arrangement.option("arms") == "none"
    for number, name in enumerate(names):
        if name in RISING:
            rear, other, lying = map(names.index, (*RISING[name], LYING.get(name, name)))
            labels[own == number] = np.where(is_above, np.where(is_rear, rear, other), lying)[
                own == number
            ]
    return labels


def _disguised(model: Model, shape: Shape, kind: str, random: np.random.Generator) -> Specimen:
    """Made to look like someone else's."""
    numbers = [model.description.label_numbers[part.name] for part in shape.layout.parts]
    positions, triangles = shape.positions.copy(), triangulate(shape.quads)
    labels = shape.layout.per_vertex(numbers)
    if "star" in shape.arrangement.option("base") and random.random() < TURNED:
        turning = shape.layout.per_vertex([p.label in SWIVELLING for p in shape.layout.parts]) > 0
        middle = positions[turning].mean(0) * [1, 1, 0]
        rotation = rotation_by(np.array([0, 0, random.uniform(0, np.pi)]))
        positions[turning] = (positions[turning] - middle) @ rotation + middle
    pieces = [(trimesh.Trimesh(positions, triangles, process=False), labels)]
    if random.random() < BOXED:
        member, pieces = shape.layout.members[triangles[:, 0]], []
        for each in np.unique(member):
            used, faces = np.unique(triangles[member == each], return_inverse=True)
            box = _boxed(trimesh.Trimesh(positions[used], faces.reshape(-1, 3), process=False))
            pieces.append((box, np.full(len(box.vertices), labels[each])))
    if random.random() < CLUTTERED:
        pieces += [
            (one, np.full(len(one.vertices), UNKNOWN)) for one in _clutter(positions, random)
        ]
    whole = _joined([mesh for mesh, _ in pieces])
    made = specimen(np.array(whole.vertices), np.array(whole.faces), kind, random)
    if random.random() < OPENED:
        made = with_open_ends(made, random)
    if kind != KINDS[0]:
        return made
    own = np.concatenate([labels for _, labels in pieces])[made.triangles[made.owners, 0]]
    return replace(made, labels=_labels(model, shape, made, own).astype(np.int8))


def varied_requests(model: Model, seed: int) -> Iterator[Request]:
    """Rare styles nearly as often as common ones, and now and then in another size."""
    description, random = model.description, np.random.default_rng(seed)
    sizes = ("width=double", "width=triple", "height=bar")
    styles = list(description.styles.values())
    # A stool is easily taken for a chair that has lost its back.
    shares = np.array([s.share**0.5 * (1 if s.usual.has("back") else 2.5) for s in styles])
    while True:
        request = Request(
            int(random.integers(1 << 30)),
            adventure=random.uniform(1, 1.4),
            detail=random.choice(["low", "medium"]),
            invention=random.uniform(0.1, 0.6),
        )
        if "double" in description.groups.get("width", ()) and random.random() < 0.13:
            yield replace(request, with_parts=(str(random.choice(sizes, p=[0.42, 0.38, 0.2])),))
        else:
            number = random.choice(len(styles), p=shares / shares.sum())
            yield replace(request, style=styles[number].name)


def sampled(task: tuple[Path, str, int, int]) -> list[Specimen]:
    """For a model's folder, its kind, a seed and a count."""
    folder, kind, seed, count = task
    model, random, made = load_model(folder, "cpu"), np.random.default_rng(seed), []
    assert model.priors
    for _, request in zip(range(count), varied_requests(model, seed), strict=False):
        drawn = Sampler(model, request).drawn(0)
        (arrangement,) = drawn.arrangements
        (shape,) = build_shapes(model, "vae", [arrangement], drawn.latents, [""], request.detail)
        made.append(_disguised(model, shape, kind, random))
        if kind == KINDS[0]:
            latents = model.priors.shared(arrangement.style, drawn.latents[0])
            about = {"style": arrangement.style, "options": dict(arrangement.options)}
            made[-1] = replace(made[-1], latents=latents, **about)  # type: ignore[arg-type]
    return made


def benches(seats: Sequence[Specimen], count: int) -> list[Specimen]:
    """Low seats with no back, drawn out to a bench's length. They are easily taken for tables."""
    random, made = np.random.default_rng(0), []
    low = [each for each in seats if 0.35 < each.box[1, 2] < 0.56]
    for number in random.integers(len(low), size=count).tolist() if low else ():
        positions, (width, depth, _) = low[number].positions.copy(), np.ptp(low[number].box, axis=0)
        positions[:, 1] *= min(random.uniform(0.3, 0.5) / depth, 1)
        more = max(random.uniform(0.9, 1.9) - width, 0) / 2
        positions[:, 0] += more * np.clip(positions[:, 0] / (0.15 * width), -1, 1)
        made.append(specimen(positions, low[number].triangles, KINDS[0], random))
    return made


def jumbles(seeds: Sequence[int]) -> list[Specimen]:
    """Heaps and stacks of primitives."""
    made = []
    for random in map(np.random.default_rng, seeds):
        pieces = [primitive(np.exp(random.uniform(-1.2, 0.3, 3)), random)]
        is_stack = random.random() < 0.5
        for _ in range(random.choice([0, 0, 1, 2, 3, 5, 8])):
            host = pieces[random.integers(len(pieces))]
            extra = primitive(np.exp(random.uniform(-3, 0, 3)), random)
            extra.vertices = extra.vertices @ rotation_by(random.normal(0, 1 - is_stack, 3))
            extra.vertices += random.choice(host.vertices) * [1 - is_stack, 1 - is_stack, 1]
            pieces.append(extra)
        whole = _joined(pieces)
        positions = whole.vertices - [*whole.bounds.mean(0)[:2], whole.bounds[0, 2]]
        made.append(specimen(np.array(positions), np.array(whole.faces), "neither", random))
    return made
