"""Train a model of crossed parts, and write its folder, of format 2."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from shapewright.arrays import Floats
from shapewright.errors import ShapewrightError
from shapewright.model.description import FORMAT, Description

from ...checkpoints import Checkpoints
from ...export import About, write_assets, write_credits, write_graphs, write_thumbnails, writing
from ...kit_model.folder import write_description, write_priors
from ...models.graphs import parts_graph
from ...parallel import each
from ..alignment import is_mirrored
from ..screening import Shapes
from ..templates import about, coated_part
from .exemplars import Exemplar, exemplar
from .graphs import Tables
from .library import Library
from .likeness import representatives, traits, unlikeness
from .proportions import Proportions, changes, free_weights, learn
from .styles import styles
from .types import building_order

MOST_EXEMPLARS = 72
PAIRS, MOST_PAIRS, MOST_PARTNERS = 400, 4000, 6  # of shapes, to learn proportions from


@dataclass(frozen=True)
class Examples:
    """All that training needs of the files."""

    exemplars: list[Exemplar]
    shares: Floats
    labels: list[str]
    traits: Floats  # the exemplars'
    is_mirrored: bool
    changes: tuple[Floats, Floats]  # towards training shapes, and towards those held out
    unused: dict[str, str]  # why a shape that was meant to be an exemplar is none


def _changes(
    shapes: Shapes, own: Shapes, ours: Floats, labels: list[str], is_symmetric: bool
) -> Floats:
    """Between each of the `shapes` and its nearest exemplars, half of them each way round."""
    some = np.random.default_rng(0).permutation(len(shapes.digests))[:MOST_PAIRS]
    distances = unlikeness(traits([shapes.digests[i] for i in some], labels), ours)
    count, pairs = int(np.clip(PAIRS // len(some), 1, MOST_PARTNERS)), list[Any]()
    for row, order in zip(some, distances.argsort(1), strict=True):
        others = [i for i in order[: count + 1] if own.sources[i] is not shapes.sources[row]]
        for other in others[:count]:
            pairs.append((own.digests[other], shapes.digests[row])[:: 1 - 2 * (len(pairs) % 2)])
    found = np.array([changes(labels, pair) for pair in pairs])
    return found[..., free_weights(is_symmetric)]


def examples(training: Shapes, held_out: Shapes, frame: Floats) -> Examples:
    every = sorted({label for shape in training.digests for label in shape})
    rows, shares = representatives(traits(training.digests[:20_000], every), MOST_EXEMPLARS)
    is_symmetric, own = is_mirrored(training.digests), training.only(rows)
    made = each(partial(exemplar, frame, is_symmetric), own.sources, "parts")
    root = building_order(made)[0]
    kept = np.flatnonzero([root in one.parts for one in made])
    reason = f"it has no {root!r}, on which the other parts are built"
    unused = {one.name: reason for one in made if root not in one.parts}
    made, own = [made[i] for i in kept], own.only(kept)
    if len(made) < 2:
        raise ShapewrightError("The shapes have no part in common, to build the others on.")
    labels = sorted(building_order(made), key=lambda label: label != root)
    ours = traits(own.digests, labels)
    towards, unseen = (_changes(s, own, ours, labels, is_symmetric) for s in (training, held_out))
    return Examples(made, shares[kept], labels, ours, is_symmetric, (towards, unseen), unused)


def _write_templates(folder: Path, library: Library, told: About) -> Description:
    template, bases = [], []
    for name, (part, coat) in library.parts.items():
        made, vertices = coated_part(name, part.label, part.real.mesh, part.real.coats[coat])
        basis = np.einsum("vaf,ab->favb", part.fields[vertices], np.eye(3))
        basis, mean = (
            basis.reshape(library.ranks[name], -1),
            part.positions[vertices].reshape(1, -1),
        )
        template.append(made)
        bases.append((torch.from_numpy(basis).half(), torch.from_numpy(mean)))
    write_graphs(folder, {"parts": parts_graph(bases)})
    write_assets(folder, told.finishes, template, told.files)
    roles = {part.name: part.role for part in template}
    return Description(told.name, "", roles, library.ranks, {}, told.finishes, told.dimensions)


def build(data: Examples, name: str, out: Path, seconds: float, run: Checkpoints) -> Proportions:
    learnt = learn(*data.changes, seconds, run)
    library = Library(data.exemplars, data.labels, data.is_mirrored)
    worn = [(part.label, part.real.coats[coat]) for part, coat in library.parts.values()]
    told, tables = about(name, data.labels, worn), Tables(library, learnt.deviations)
    listed = styles(library, data.traits, data.shares, list(told.finishes)[:1])
    odds = {group: dict.fromkeys(own, 1 / len(own)) for group, own in library.kit.groups.items()}
    latents = learnt.decoders["vae"].latents
    with writing(out) as staged:
        description = _write_templates(staged, library, told).to_json()
        write_graphs(staged, {k: tables.graph(decoder) for k, decoder in learnt.decoders.items()})
        roots = np.tile(np.eye(latents), (len(listed), 1, 1))
        write_priors(staged, 0 * roots[:, 0], roots, np.empty((0, latents)))
        description |= {"format": FORMAT, "kit": library.kit.to_json(), "styles": listed}
        write_description(staged, description | {"odds": odds, "spans": []})
        write_credits(staged, told.credits)
        write_thumbnails(staged)
    return learnt
