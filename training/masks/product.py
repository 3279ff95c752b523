"""Train mask models for the add-on: on views of chairs, or on a folder of anyone's masks."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from shapewright.arrays import Flags
from shapewright.errors import ShapewrightError
from shapewright.model.description import label_of
from shapewright.model.loading import load_model
from shapewright.pictures.colours import MOST_PARTS
from shapewright.pictures.frames import THIN, Frame, bounds
from shapewright.pictures.mask_model import MaskDescription, MaskModel, labels_of
from shapewright.pictures.reading import SUFFIXES, read_picture
from shapewright.pictures.sightings import mask_of

from ..checkpoints import Checkpoints
from ..digests import source_digest
from ..kit_model.designs import TRAINING
from ..kit_model.sources import Source
from ..parallel import each
from ..real.listing import Listed
from . import tasks
from .export import export
from .learning import Plan, labelled, learn, seeded
from .machine import ShapeMachine, Sizes
from .seeds import Detector, centres
from .sheets import draw_masks, one_hot
from .tuning import ROUNDS, Material, tune
from .views import LABELS, Viewing, corpus_views, mesh_views, rule

FEWEST_MASKS, SIDES = 20, range(16, 129, 2)


@dataclass(frozen=True)
class MaskRecipe:
    side: int
    sizes: Sizes
    plan: Plan
    tuning: int  # steps

    def checkpoints(self, runs: Path, *data: bytes) -> Checkpoints:
        digest = hashlib.sha256(b"".join([repr(self).encode(), source_digest("masks"), *data]))
        return Checkpoints(runs / f"masks-{digest.hexdigest()[:10]}")


SHIPPED = MaskRecipe(48, Sizes(1600, 400), Plan((4000, 1500, 2500), decay=2e-4), 4000)


def _write(
    out: Path,
    machine: ShapeMachine,
    material: Material,
    labels: Sequence[str],
    parts: Mapping[str, tuple[str, ...]],
    credits: Sequence[str],
) -> None:
    side, some = material.labels.shape[1], material.labels[:: len(material.labels) // 500 + 1]
    seeds = centres(some, material.parts).reshape(len(some), -1) / side
    # Masks that face both ways would average to a pile, so only one way's are taken.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a part may be absent
        apart = np.nan_to_num(seeds - np.nanmean(seeds, 0))[:, ::2]
        leaning = apart @ np.linalg.svd(apart, full_matrices=False)[2][0]
        usual = np.nan_to_num(np.nanmedian(seeds[leaning >= np.quantile(leaning, 0.7)], 0), nan=0.5)
    description = MaskDescription(
        tuple(labels),
        side,
        round(material.sigma, 2),
        tuple(material.spreads.round(2).tolist()),
        tuple(map(tuple, usual.reshape(-1, 2).round(2).tolist())),
        parts,
    )
    export(out, machine, ROUNDS + 1, description, "\n\n".join(credits) + "\n")


def train_on_views(
    source: Source,
    real: Sequence[Listed],
    out: Path,
    runs: Path,
    shapes: int = 5000,
    recipe: MaskRecipe = SHIPPED,
) -> None:
    """The corpus's views have true labels. The real meshes' have none, and join in the tuning."""
    names = repr([shapes, source]).encode() + source.code()
    meshes = [listed.path for listed in real]
    run = recipe.checkpoints(runs, names, *map(Path.read_bytes, meshes))

    def viewing(count: int) -> Viewing:
        return Viewing(recipe.side, count, sloppiness=0.15)

    labels = run.stage("views", partial(corpus_views, source, shapes, TRAINING, viewing(4)))
    others = run.stage("real", partial(each, partial(mesh_views, viewing(24)), meshes, "meshes"))
    examples = labelled(labels, len(LABELS))
    machine = run.stage("machine", partial(learn, examples, recipe.sizes, recipe.plan))
    material = Material(labels, np.concatenate([labels[:0], *others]) > 0, len(LABELS))
    allowed = {
        label: tuple(LABELS[number - 1] for number in sorted(set(rule(label))))
        for label in sorted({label_of(part) for part, _ in source.catalogue.kit.rules})
    }
    opening = "Trained on silhouettes of Shapewright's own procedural corpus" + (
        ", and of these meshes. Their authors do not endorse this model." if real else "."
    )
    credits = [opening, *sorted(listed.credit for listed in real)]
    _write(out, tune(machine, material, recipe.tuning, run), material, LABELS, allowed, credits)


def _framed(side: int, path: Path) -> Flags | str:
    """The mask, or why there is none."""
    try:
        mask = mask_of(load_model("chair", "cpu"), read_picture(path))
    except ShapewrightError as error:
        return str(error) if str(path) in str(error) else f"{path}: {error}"
    return np.asarray(Frame.round(bounds(mask)).cut(mask, side) >= THIN)


def read_masks(folder: Path, side: int) -> tuple[Flags, list[str]]:
    """The masks in a folder and below it, each framed alike, and why any were left out."""
    if not folder.is_dir():
        raise ShapewrightError(f"{folder} is not a folder.")
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and not any(name.startswith(".") for name in path.relative_to(folder).parts)
    ]
    read = each(partial(_framed, side), paths, "reading")
    masks, faults = ([m for m in read if isinstance(m, str) == bad] for bad in (False, True))
    if len(masks) < FEWEST_MASKS:
        raise ShapewrightError(
            f"Training needs {FEWEST_MASKS} masks or more, and {folder} has {len(masks)} that can "
            f"be read. {''.join(map(str, faults[:1]))}".strip()
        )
    return np.array(masks), list(map(str, faults))


def train_on_folder(folder: Path, parts: int, out: Path, runs: Path, recipe: MaskRecipe) -> str:
    """Seeds are detected, EM finds the parts, and the tuning takes those for the labels."""
    if not 1 <= parts <= MOST_PARTS:
        raise ShapewrightError(f"A mask model has from 1 to {MOST_PARTS} parts, not {parts}.")
    if recipe.side not in SIDES:
        raise ShapewrightError(f"The side must be even, and from {SIDES[0]} to {SIDES[-1]}.")
    masks, faults = read_masks(folder, recipe.side)
    run = recipe.checkpoints(runs, masks.tobytes(), bytes([parts]))
    examples = seeded(masks, Detector.learn(masks, parts).seeds(masks))
    machine = run.stage("machine", partial(learn, examples, recipe.sizes, recipe.plan))

    def label() -> Material:
        batches = np.array_split(np.arange(len(masks)), len(masks) // 512 + 1)
        found = [labels_of(tasks.inferred(machine, examples.evidence(rows))) for rows in batches]
        return Material(np.concatenate(found).astype(np.uint8), masks[:0], parts)

    material = run.stage("labels", label)
    names = [f"part_{number}" for number in range(1, 1 + parts)]
    credits = [f"Trained on {len(masks)} masks from the folder {folder.resolve().name}."]
    _write(out, tune(machine, material, recipe.tuning, run), material, names, {}, credits)
    _draw_report(MaskModel(out, "cpu"), masks[:: len(masks) // 16 + 1], out / "masks.png")
    return "\n".join(
        [*(f"Left out {fault}" for fault in faults), f"Wrote {out}. Look at masks.png."]
    )


def _draw_report(model: MaskModel, masks: Flags, path: Path) -> None:
    hidden = tasks.segments(masks.shape[1:])[np.arange(len(masks)) % 9]
    rows = {
        "Labelled": np.array([model.complete(mask) for mask in masks]),
        "A ninth hidden": one_hot((masks & ~hidden).astype(int), 1),
        "Filled in": np.array([model.complete(*pair) for pair in zip(masks, hidden, strict=True)]),
    }
    draw_masks(rows, path)
