"""From a model folder and a listing of real meshes to that folder's recogniser."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shapewright.errors import ShapewrightError
from shapewright.files.atomic import write_whole
from shapewright.model.folders import find_model
from shapewright.model.loading import load_description
from shapewright.recognition.inputs import KINDS

from ..checkpoints import Checkpoints
from ..parallel import each
from ..real.fits import LONG_KINDS, WORST_ERROR, fit_all
from ..real.listing import Listed
from .examples import Stock
from .export import export
from .specimens import Specimen, benches, jumbles, real, sampled
from .trainer import Recipe, train

CHUNK = 100  # specimens for one worker at a time
CREDITS = "recogniser.credits.txt"
_NOTICE = (
    "The compass and the reader learnt from the model's own shapes and from the meshes below.\n"
    "Each mesh had its materials removed, and was turned, scaled, deformed and damaged.\n"
    "No author endorses this use."
)


def _drawn(folder: Path, kind: str, count: int) -> list[Specimen]:
    tasks = [(folder, kind, first, min(CHUNK, count - first)) for first in range(0, count, CHUNK)]
    return [made for chunk in each(sampled, tasks, f"specimens of {kind}") for made in chunk]


def with_fits(folder: Path, listed: Sequence[Listed]) -> list[Specimen]:
    """A seat that the model fits well is labelled with that fit's style and options."""
    made = dict(zip(listed, each(real, listed, "real specimens"), strict=True))
    seats = [one for one in listed if not made[one].kind and one.kind not in LONG_KINDS]
    for fit in fit_all(folder, seats):
        if fit.error < WORST_ERROR:
            made[fit.listed] = replace(made[fit.listed], style=fit.style, options=fit.options)
    return list(made.values())


def _stocks(folder: Path, listed: Sequence[Listed], count: int) -> list[Stock]:
    theirs = with_fits(folder, listed)
    seats, tables, others = ([s for s in theirs if s.kind == i] for i in range(len(KINDS)))
    stocks = [
        Stock(own := _drawn(folder, KINDS[0], count), 0.59, 0.7),
        Stock(benches([*own[: count // 8], *seats], count // 40), 0.03, 1),
        Stock(seats, 0.27, 1.3),
        Stock(tables, 0.035, 1),
        Stock(_drawn(find_model("table"), KINDS[1], count // 25 + 1), 0.01, 1),
        Stock(others, 0.05, 1.3),
        Stock(jumbles(range(count // 20 + 1)), 0.025, 1.5),
    ]
    return [stock for stock in stocks if stock.specimens]


def write_credits(folder: Path, listed: Sequence[Listed]) -> None:
    entries = sorted(one.credit for one in listed)
    write_whole(folder / CREDITS, "\n\n".join([_NOTICE, *entries]).encode() + b"\n")


def build(
    folder: Path, listed: Sequence[Listed], count: int, recipe: Recipe, checkpoints: Checkpoints
) -> None:
    """With `count` of the model's own shapes."""
    if not (description := load_description(folder)).assortment:
        raise ShapewrightError(f"{folder} was not trained on a kit, which a recogniser needs.")
    stocks = checkpoints.stage("stocks", lambda: _stocks(folder, listed, count))
    export(train(description, stocks, recipe, checkpoints), folder)
    if listed:
        write_credits(folder, listed)
