"""Measure a model against the corpus that it was trained on."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from shapewright.arrays import Floats
from shapewright.inference.sampling import Request, Sampler
from shapewright.model.decoder import DECODERS
from shapewright.model.model import Model

from ..corpus.catalogue import HELD_OUT, TRAINING
from ..sheets import as_shape, draw_sheet
from ..shipped import Recipe
from . import completion
from .generalisation import nearest_training

SHAPES_A_STYLE = 10
FIGURE_COLUMNS = 8


def report(model: Model, recipe: Recipe, figure: Path) -> str:
    """`recipe` is the one that the model was trained by."""
    corpus, augmentations, random = recipe.corpus, recipe.learnt[1], np.random.default_rng(0)
    errors: dict[str, list[Floats]] = {decoder: [] for decoder in DECODERS}
    distances: dict[str, list[float]] = {name: [] for name in ("held out", *DECODERS)}
    unpicked, pairs = list(Sampler(model, Request()).shapes(range(FIGURE_COLUMNS))), []
    for family in tqdm(recipe.catalogue.families, "measuring", disable=None):
        training = corpus.draw_style(family, recipe.shapes, TRAINING)
        odds = [variant.probability for variant in corpus.variants[family.name]]
        chosen = random.choice(len(odds), SHAPES_A_STYLE, p=odds)
        held_out, rows = corpus.draw_variants(family, chosen, HELD_OUT), list(range(SHAPES_A_STYLE))
        if augmentation := augmentations.get(family.name):
            training, held_out = (
                augmentation.augmented(training, TRAINING),
                augmentation.augmented(held_out, HELD_OUT),
            )

        tried = {
            "held out": [
                (a, as_shape(model.parts, a, k).positions) for a, k in map(held_out.shape, rows)
            ]
        }
        for decoder in DECODERS:
            errors[decoder] += completion.errors(model, decoder, training, held_out, rows)
            sampler = Sampler(model, Request(1, decoder, style=family.name))
            tried[decoder] = [
                (shape.arrangement, shape.positions) for shape in sampler.shapes(rows)
            ]
        for name, group in tried.items():
            distances[name] += [
                n[0] for each in group if (n := nearest_training(model.parts, training, *each))
            ]
        for shape in unpicked:
            if shape.arrangement.style == family.name and (
                found := nearest_training(model.parts, training, shape.arrangement, shape.positions)
            ):
                pairs.append((shape, replace(shape, positions=found[1])))
    drawn = [shape for row in zip(*pairs, strict=True) for shape in row]
    finishes = [model.description.finishes[shape.finish] for shape in drawn]
    draw_sheet(drawn, finishes, figure, len(pairs))

    lines = [
        "Mean error of the missing vertices, mm",
        f"{'':12}" + "".join(f"{h:>8}" for h in completion.HALVES),
    ]
    table = {decoder: np.mean(errors[decoder], axis=0)[:, 0] for decoder in DECODERS}
    table["mean shape"] = np.mean(errors[DECODERS[0]], axis=0)[:, 1]
    lines += [
        f"{name:12}" + "".join(f"{1000 * e:8.2f}" for e in row) for name, row in table.items()
    ]
    lines += ["", "Distance to the nearest training shape, mm: 5th, 50th and 95th percentiles"]
    for name, values in distances.items():
        lines.append(
            f"{name:12}" + "".join(f"{1000 * d:8.1f}" for d in np.percentile(values, (5, 50, 95)))
        )
    return "\n".join(lines)
