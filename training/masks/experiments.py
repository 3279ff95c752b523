"""Run every method on every set of masks, and write the tables and sheets."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ..checkpoints import Checkpoints
from ..digests import source_digest
from ..parallel import each
from .baselines import METHODS, SHOWN, Pictures, Scores, Trial, trivial_scores
from .datasets import MaskSet
from .learning import Plan
from .machine import Sizes
from .sheets import draw_masks, one_hot

SAMPLING, SCORING = Sizes(second=100), Sizes(second=200)
# For each score: its heading and its decimal places.
COLUMNS = {
    "completion": ("Completion, % wrong", 2),
    "loss": ("Its log loss", 3),
    "generation": ("From seeds, % wrong", 2),
    "novelty": ("Samples, % new", 1),
}
LABEL_COLUMNS = {"labels": ("Mean IoU", 3), "seeded": ("Given seeds too", 3)}


def _run(runs: Path, trial: Trial) -> tuple[Scores, Pictures]:
    data = trial.data
    key = repr((trial.method, trial.sizes, trial.plan, trial.seed)).encode()
    key += data.train.tobytes() + data.test.tobytes() + source_digest("masks")
    work = trial.samples if trial.sizes == SAMPLING else trial.scores
    return Checkpoints(runs / "masks").stage(hashlib.sha256(key).hexdigest()[:16], work)


def _cell(values: Sequence[float], places: int) -> str:
    if len(values) < 2:
        return "".join(f"{value:.{places}f}" for value in values)
    return f"{np.mean(values):.{places}f} ± {np.std(values, ddof=1):.{places}f}"


def _table(rows: Mapping[str, list[Scores]], columns: Mapping[str, tuple[str, int]]) -> str:
    lines = [["", *(heading for heading, _ in columns.values())], ["---"] * (1 + len(columns))]
    for title, runs in rows.items():
        cells = [_cell([r[k] for r in runs if k in r], n) for k, (_, n) in columns.items()]
        lines += [[title, *cells]] * any(cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _report(data: MaskSet, done: Sequence[tuple[Trial, tuple[Scores, Pictures]]], out: Path) -> str:
    rows: dict[str, list[Scores]] = defaultdict(list)
    sheets: dict[str, Pictures] = defaultdict(dict)
    for trial, (scores, pictures) in done:
        rows[trial.method.title].append(scores)
        for task, masks in pictures.items():
            sheets[task].setdefault(trial.method.title, masks)
    for title, scores in trivial_scores(data).items():
        rows[title].append(scores)
    truth = one_hot(data.test[:SHOWN], int(data.test.max()))
    for task, sheet in sheets.items():
        shown = {"Test masks": truth.sum(1, keepdims=True) if task == "completions" else truth}
        draw_masks(shown | sheet, out / f"{data.title}-{task.replace(' ', '-')}.png")
    tables = [_table(rows, COLUMNS)]
    if data.names:
        tables.append(_table(rows, LABEL_COLUMNS | {name: (name, 2) for name in data.names}))
    sizes = f"{len(data.train)} for training and {len(data.test)} for testing"
    return "\n\n".join(
        [f"## {data.title.capitalize()}", f"{sizes}, in {data.parts} parts.", *tables]
    )


def reproduce(sets: Sequence[MaskSet], out: Path, runs: Path, repeats: int, plan: Plan) -> str:
    """Each trial is a checkpoint, so a stopped run goes on."""
    out.mkdir(parents=True, exist_ok=True)
    reports = []
    for data in sets:
        methods = [method for method in METHODS if data.names or not method.placed]
        trials = [Trial(data, m, SCORING, plan, seed) for seed in range(repeats) for m in methods]
        trials += [Trial(data, m, SAMPLING, plan, 0) for m in methods if "placed" not in m.title]
        results = each(partial(_run, runs), trials, data.title)
        reports.append(_report(data, list(zip(trials, results, strict=True)), out))
        (out / "tables.md").write_text("\n\n".join(reports) + "\n", encoding="utf-8")
    return "\n\n".join(reports)
