"""Train every model, score it, and write the paper's table and figures."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.stats import ttest_rel
from torch import Tensor

from shapewright.arrays import Floats
from shapewright.errors import ShapewrightError
from shapewright.model.description import Arrangement
from shapewright.shapes.shape import Shape

from ..checkpoints import Checkpoints
from ..digests import source_digest
from ..experiments.generalisation import nearest_training
from ..own.materials import finishes
from ..parallel import each
from ..shapes import ShapeSet, StyleShapes
from ..sheets import as_shape, draw_sheet
from . import baselines
from .baselines import Baseline, coordinates
from .boxes import LABELS, read_boxes
from .kit_baseline import Choices, KitNeural

OURS, OUR_VAE = "Our ShapeFA", "Our ShapeVAE"
DIAGONAL, NEIGHBOUR = "Diagonal Gaussian", "Nearest neighbour"
PAPERS = (DIAGONAL, "ShapeFA-8", "ShapeFA-32", "ShapeVAE-8", "ShapeVAE-32", "ShapeVAE-64")
COLUMNS = 8


@dataclass(frozen=True)
class Data:
    shapes: ShapeSet  # to train on
    validation: StyleShapes
    test: StyleShapes

    @property
    def training(self) -> StyleShapes:
        return self.shapes.styles[0]

    @property
    def visible(self) -> Tensor:
        """[S, D] the coordinates of the keypoints that are on the left in the mean shape."""
        left = [self.training.keypoints[name].mean(0)[:, 0] < 0 for name in self.test.style.slots]
        return torch.from_numpy(np.repeat(left, 3, axis=1))


@dataclass(frozen=True)
class Result:
    nats: Floats  # [N] for each dimension
    completed: Tensor  # [N, S, D]
    samples: list[tuple[Arrangement, Tensor]]


def _data(boxes: Path) -> Data:
    shapes, split = read_boxes(boxes)
    training, validation, test = (
        shapes.styles[0].subset(np.flatnonzero(split == i)) for i in range(3)
    )
    if min(len(validation), len(test), *map(len, training.rows.values())) < 2:
        raise ShapewrightError(f"{boxes} has too few chairs in one of its three splits.")
    return Data(ShapeSet(shapes.parts, [training]), validation, test)


def _baseline(name: str, data: Data, epochs: int, run: Checkpoints) -> Baseline:
    kind, _, latents = name.partition("-")
    if name == DIAGONAL:
        return baselines.Diagonal(data.training)
    if name == OUR_VAE:
        return KitNeural(data.shapes, data.validation, run, Choices().within(epochs, data.training))
    if kind == "ShapeFA":
        return baselines.Linear(data.shapes, int(latents))
    if kind == "ShapeVAE":
        return baselines.Neural((data.training, data.validation), int(latents), epochs, run)
    return baselines.Ours(data.shapes)


def _result(folder: Path, epochs: int, samples: int, name: str) -> Result:
    data: Data = Checkpoints(folder).load("data")
    run = Checkpoints(folder / f"{name}-{epochs}-epochs")

    def measure() -> Result:
        model, test = _baseline(name, data, epochs, run), data.test
        sizes = coordinates(test).exists.sum(1) * data.visible.shape[1]
        style, random = test.style, torch.Generator().manual_seed(0)
        drawn = np.random.default_rng(0).choice(data.training.arrangements, 3 * COLUMNS)
        return Result(
            (model.log_likelihood(test, samples) / sizes).numpy(),
            model.complete(test, data.visible),
            [(a := style.arrangements[index], model.decode(a, random)) for index in drawn],
        )

    return run.stage(f"result-{samples}", measure)


def _nearest_neighbours(data: Data) -> Tensor:
    """Among the training shapes with the same parts; where there are none, part by part."""
    known, test = coordinates(data.training), coordinates(data.test)
    x, found = known.u * data.visible, torch.zeros_like(test.u)
    apart = torch.cdist((test.u * data.visible).transpose(0, 1), x.transpose(0, 1)) ** 2
    apart = apart.masked_fill(~known.exists.T[:, None], torch.inf)
    for row, exists in enumerate(test.exists):
        own = apart[exists, row]
        rows = own.sum(0).argmin() if own.sum(0).isfinite().any() else own.argmin(1)
        found[row, exists] = known.u[rows, exists.nonzero()[:, 0]]
    return found


def _errors(data: Data, completed: Tensor) -> Floats:
    """[N] the mean distance of the hidden keypoints from the truth."""
    test = coordinates(data.test)
    hidden = test.exists[..., None] & ~data.visible[:, ::3]
    gaps = (completed - test.u).unflatten(2, (-1, 3)).norm(dim=-1)
    return np.asarray(((gaps * hidden).sum((1, 2)) / hidden.sum((1, 2))).numpy())


def _paired(scores: Mapping[str, Floats], one: str, other: str) -> str:
    gaps, test = scores[one] - scores[other], ttest_rel(scores[one], scores[other])
    return (
        f"- {one} less {other}: {gaps.mean():+.4f}, t = {test.statistic:.1f}, p = {test.pvalue:.2g}"
    )


def _tables(data: Data, results: Mapping[str, Result]) -> str:
    nats = {name: result.nats for name, result in results.items()}
    errors = {name: _errors(data, result.completed) for name, result in results.items()}
    errors[NEIGHBOUR] = _errors(data, _nearest_neighbours(data))
    counts = np.bincount(data.training.arrangements)
    lines = [
        f"{len(data.training)} chairs to train on and {len(data.test)} to test, in "
        f"{np.count_nonzero(counts)} arrangements of: {', '.join(data.shapes.parts)}. "
        f"{np.sum(counts >= baselines.COMMON)} arrangements are common.\n",
        "| Model | Nats a dimension | Median | Completion error |\n|---|---|---|---|",
    ]
    for name, error in errors.items():
        own = nats.get(name)
        cells = (
            " | " if own is None else f"{own.mean():.2f} ± {own.std():.2f} | {np.median(own):.2f}"
        )
        lines.append(f"| {name} | {cells} | {error.mean():.4f} ± {error.std():.4f} |")
    best = max(PAPERS, key=lambda name: nats[name].mean())
    closest = min((*PAPERS, NEIGHBOUR), key=lambda name: errors[name].mean())
    lines += ["\nPaired t-tests of the likelihoods:\n", _paired(nats, "ShapeFA-8", "ShapeVAE-32")]
    lines += [_paired(nats, "ShapeFA-32", "ShapeVAE-32"), _paired(nats, OURS, best)]
    lines += [_paired(nats, OUR_VAE, best)]
    lines += ["\nAnd of the completion errors:\n", _paired(errors, OURS, closest)]
    lines += [_paired(errors, OUR_VAE, closest)]
    return "\n".join(lines) + "\n"


def _figures(data: Data, results: Mapping[str, Result], out: Path) -> None:
    parts, test, finish = data.shapes.parts, data.test, finishes(LABELS)["parts"]

    def shape(arrangement: Arrangement, x: Tensor) -> Shape:
        keypoints = dict(zip(arrangement.parts, x.unflatten(1, (-1, 3)).numpy(), strict=True))
        return as_shape(parts, arrangement, keypoints)

    def completions(x: Tensor) -> list[Shape]:
        arrangements = (test.style.arrangements[i] for i in test.arrangements[rows])
        return [
            shape(a, x[i, test.style.slots_of(a)]) for a, i in zip(arrangements, rows, strict=True)
        ]

    drawn = {
        name: [shape(*sample) for sample in result.samples] for name, result in results.items()
    }
    random = np.random.default_rng(0)
    real = [
        as_shape(parts, *data.training.shape(i))
        for i in random.choice(len(data.training), COLUMNS).tolist()
    ]
    shown = (drawn[name][:COLUMNS] for name in ("ShapeVAE-64", "ShapeFA-32", OURS))
    draw_sheet(sum(shown, real), finish, out / "samples.png")

    novel = drawn["ShapeVAE-64"][COLUMNS : 2 * COLUMNS]
    found = (nearest_training(parts, data.training, s.arrangement, s.positions) for s in novel)
    nearest = [replace(s, positions=n[1]) for s, n in zip(novel, found, strict=True) if n]
    draw_sheet(novel + nearest, finish, out / "nearest.png")

    rows, x = random.choice(len(test), COLUMNS).tolist(), coordinates(test).u
    # Hidden keypoints are drawn on top of a visible one.
    first = x.unflatten(2, (-1, 3))[:, range(x.shape[1]), data.visible[:, ::3].int().argmax(1)]
    guesses = [first.repeat(1, 1, x.shape[2] // 3)]
    guesses += [results[name].completed for name in ("ShapeVAE-64", "ShapeFA-32", OURS)]
    filled = [*(torch.where(data.visible, x, guess) for guess in guesses), x]
    draw_sheet([s for each_ in filled for s in completions(each_)], finish, out / "completions.png")


def reproduce(boxes: Path, out: Path, runs: Path, epochs: int, samples: int) -> str:
    """Returns the tables, which are also written to `out` beside the figures."""
    if min(epochs, samples) < 1:
        raise ShapewrightError("--epochs and --samples must be at least 1.")
    digest = hashlib.sha256(
        boxes.read_bytes() + source_digest("own", "models", "kit_model", "paper")
    )
    run = Checkpoints(runs / f"paper-{digest.hexdigest()[:10]}")
    data = run.stage("data", partial(_data, boxes))
    names = (OUR_VAE, *PAPERS[::-1], OURS)  # the slowest first
    found = each(partial(_result, run.folder, epochs, samples), names, "models")
    results = {name: found[names.index(name)] for name in (*PAPERS, OURS, OUR_VAE)}
    out.mkdir(parents=True, exist_ok=True)
    _figures(data, results, out)
    (out / "tables.md").write_text(text := _tables(data, results), encoding="utf-8")
    return text
