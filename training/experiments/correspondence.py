"""How good computed keypoints are, on corpus shapes, whose true correspondence is known."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from scipy.spatial import KDTree

from shapewright.arrays import Floats, Ints, length
from shapewright.geometry.clouds import barycentric, random_on
from shapewright.geometry.faces import area_normals, triangulate
from shapewright.shapes.layout import Layout

from ..kit_model.corpus import Corpus
from ..kits.catalogue import Design, KitCatalogue, Preset
from ..own.correspondence import REACHES, keypoints
from ..own.labelled import Digest, LabelledPart, digest

PRESETS = ("slat_back", "windsor", "club", "shell", "cantilever", "office_task")
# As coarse as users' labels: by how the names of the corpus's parts begin, and otherwise legs.
LABELS = {
    "arms": ("arm",),
    "seat": ("seat", "cushion", "apron", "mount"),
    "back": ("back", "top_rail", "low_rail", "spine", "headrest"),
}
SHAPES, KEYPOINTS, DENSE = 30, 2048, 60_000


def remeshed(positions: Floats, quads: Ints, random: np.random.Generator) -> LabelledPart:
    """The same surface as triangles, a random half of them split at a random point, and with its
    vertices and faces shuffled."""
    triangles = triangulate(quads)
    split = random.random(len(triangles)) < 0.5
    inner = np.einsum(
        "tc,tci->ti", random.dirichlet([3] * 3, split.sum()), positions[triangles[split]]
    )
    new = len(positions) + np.arange(len(inner))
    fans = (np.column_stack([triangles[split, i - 1], triangles[split, i], new]) for i in range(3))
    faces = random.permutation(np.concatenate([triangles[~split], *fans]))
    order = random.permutation(len(positions) + len(inner))
    faces = np.argsort(order)[faces][:, [0, 1, 2, 2]]
    return LabelledPart(
        np.concatenate([positions, inner])[order], faces, np.zeros((*faces.shape, 2))
    )


def _errors(found: Floats, truth: Floats, quads: Ints) -> Floats:
    """[K] how far each keypoint's true positions are, once carried to the mean shape, from their
    own mean. `found` is [N, K, 3], and `truth` [N, V, 3]."""
    random, triangles, mean = np.random.default_rng(0), triangulate(quads), truth.mean(0)
    chosen, weights = random_on(area_normals(mean, triangles), DENSE, random)
    dense = [barycentric(weights, vertices[triangles[chosen]]) for vertices in (mean, *truth)]
    positions = np.array(
        [dense[0][KDTree(own).query(k)[1]] for own, k in zip(dense[1:], found, strict=True)]
    )
    return np.asarray(length(positions - positions.mean(0)).mean(0))


def measure(catalogue: KitCatalogue, preset: Preset, count: int) -> dict[str, Floats]:
    """For shapes with the preset's usual parts: the errors with only their boxes lined up, and
    deformed."""
    random, groups, corpus = np.random.default_rng(0), defaultdict(list), Corpus(catalogue)
    drawn = [catalogue.options(preset, random) for _ in range(100)]
    options = max(drawn, key=drawn.count)
    sizes = (catalogue.measurements(preset, random) for _ in range(count))
    shapes = [corpus.shape(Design(preset, options, each)) for each in sizes]
    layout, positions = shapes[0].layout, np.array([shape.positions for shape in shapes])
    for number, part in enumerate(layout.parts):
        label = next((k for k, starts in LABELS.items() if part.name.startswith(starts)), "legs")
        groups[label].append(number)
    numbers = layout.per_vertex(np.arange(len(layout.parts)))
    truth = {label: positions[:, np.isin(numbers, own)] for label, own in groups.items()}
    quads = {
        label: Layout([layout.parts[i] for i in own], "high").quads for label, own in groups.items()
    }
    parts: dict[str, list[Digest]] = defaultdict(list)
    for row in range(len(shapes)):
        surfaces = {name: remeshed(truth[name][row], quads[name], random) for name in groups}
        for name, digested in digest(surfaces, 2 * KEYPOINTS, 0).items():
            parts[name].append(digested)
    errors = defaultdict(list)
    for method, reaches in (("boxes only", REACHES[:0]), ("deformed", REACHES)):
        for name, own in parts.items():
            found = keypoints(own, max(round(KEYPOINTS * own[0].share), 32), reaches)
            errors[method].append(_errors(found, truth[name], quads[name]))
    return {method: np.concatenate(values) for method, values in errors.items()}


def report(catalogue: KitCatalogue) -> str:
    lines = [f"{'mean error, mm':16}{'boxes only':>12}{'deformed':>12}"]
    for preset in (preset for preset in catalogue.presets if preset.name in PRESETS):
        errors = measure(catalogue, preset, SHAPES).values()
        lines.append(f"{preset.name:16}" + "".join(f"{1000 * e.mean():12.1f}" for e in errors))
    return "\n".join(lines)
