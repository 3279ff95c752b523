"""Race the solver against the paper's way to complete a shape: Adam on the latents, in PyTorch.

A small model is trained first, so that both run the same weights. Each held-out chair loses its
rear half. Adam gets the best of three learning rates for each chair, and its clock stops when its
error on the kept half first comes within 5% of its lowest. The solver's clock stops after its whole
run, which includes turning the kept vertices into an observation.
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from shapewright.arrays import Flags, Floats, length
from shapewright.inference.keypoints import explain
from shapewright.model.description import Arrangement
from shapewright.model.loading import load_model
from shapewright.model.model import Model
from shapewright.runtime.cores import one_thread
from shapewright.shapes.layout import layout_of
from shapewright_training.kit_model.corpus import Corpus
from shapewright_training.kit_model.designs import TEST, generator
from shapewright_training.kit_model.examples import Coding
from shapewright_training.kit_model.network import Architecture, Decoder
from shapewright_training.kit_model.recipe import Recipe
from shapewright_training.kit_model.sources import Source
from shapewright_training.kit_model.trainer import Schedule
from shapewright_training.sheets import as_shape

PRESETS = ("slat_back", "club", "shell", "office_task")
CHAIRS_A_PRESET, STEPS, RATES = 3, 400, (0.03, 0.1, 0.3)
NOISE = 0.003  # metres


def adam(
    decoder: Decoder,
    coding: Coding,
    prior: tuple[Floats, Floats],
    keypoints: dict[str, Floats],
    rate: float,
) -> tuple[float, dict[str, Floats]]:
    """Its seconds, and the keypoints that it ends at. `prior` is the style's mean and root."""
    mean, root = (torch.tensor(each).float() for each in prior)
    numbers = [list(coding.bases).index(name) for name in keypoints]
    e = torch.tensor([[name in keypoints for name in coding.bases]]).float()
    bases = [coding.bases[name] for name in keypoints]
    W, mu = (
        [torch.tensor(getattr(b, key)).float() for b in bases] for key in ("part_W", "part_mu")
    )
    places, units = decoder.places[numbers], decoder.units[numbers]
    heads, bias = decoder.heads[places], decoder.head_bias[places]  # of these parts alone
    x = torch.from_numpy(np.concatenate(list(keypoints.values()))).float()
    z, kept = torch.zeros(1, len(mean), requires_grad=True), x[:, 1] < 0
    optimiser, errors, begun = torch.optim.Adam([z], rate), [], time.perf_counter()
    for _ in range(STEPS):
        u = (heads @ decoder.features(mean + z @ root, e)[0] + bias) * units
        parts = [code[: len(w)] @ w + m for w, m, code in zip(W, mu, u, strict=True)]
        squares = (torch.cat(parts).view(-1, 3) - x)[kept].square().sum()
        optimiser.zero_grad()
        (squares / NOISE**2 + z.square().sum()).backward()
        optimiser.step()
        errors.append((squares.item() ** 0.5, time.perf_counter() - begun))
    seconds = next(t for error, t in errors if error < 1.05 * min(errors)[0])
    ended = (part.detach().view(-1, 3).numpy() for part in parts)
    return seconds, dict(zip(keypoints, ended, strict=True))


@one_thread()
def solver(
    model: Model, arrangement: Arrangement, truth: Floats, kept: Flags
) -> tuple[float, Floats]:
    layout, begun = layout_of(model, arrangement.parts, "high"), time.perf_counter()
    estimate, keypoints = explain(model, "vae", arrangement, layout.by_part(kept, truth))
    codes = keypoints.refined_codes(estimate)[0]
    return time.perf_counter() - begun, model.positions(arrangement, layout.detail, codes)


def main(folder: Path) -> None:
    source, sizes = (
        Source("chair", PRESETS),
        (Architecture(128, 96, 3, 32), Schedule(3000, 256, 5e-3)),
    )
    recipe = Recipe(source, folder, 1500, 100, *sizes)
    recipe.train(folder / "model")
    decoder, coding = recipe.decoders()[0]["vae"].requires_grad_(False), recipe.coding
    model = load_model(folder / "model", "cpu")
    torch.set_num_threads(1)
    assortment, priors = model.description.assortment, model.priors
    assert assortment
    assert priors
    corpus, random, rows = Corpus(source.catalogue), generator(TEST), []
    for preset in source.catalogue.presets:
        prior = priors.means[preset.name], priors.roots[preset.name]
        for _ in range(CHAIRS_A_PRESET):
            keypoints = corpus.keypoints(design := source.catalogue.textbook(preset, random))
            arrangement = assortment.arrangement(preset.name, design.options)
            truth = as_shape(model.parts, arrangement, keypoints).positions
            kept = truth[:, 1] < 0
            runs = [adam(decoder, coding, prior, keypoints, rate) for rate in RATES]
            tried = [
                (t, length(as_shape(model.parts, arrangement, k).positions - truth))
                for t, k in runs
            ]
            least = min(error[kept].mean() for _, error in tried)
            theirs = min((t for t in tried if t[1][kept].mean() < 1.05 * least), key=lambda t: t[0])
            solver(model, arrangement, truth, kept)  # loads the parts, as Adam's are loaded
            seconds, positions = solver(model, arrangement, truth, kept)
            both = (theirs, (seconds, length(positions - truth)))
            rows.append([(t, error[kept].mean(), error[~kept].mean()) for t, error in both])
    results = 1000 * np.array(rows)
    print(f"{'medians':8}{'ms':>9}{'kept half, mm':>15}{'lost half, mm':>15}")
    for name, row in zip(("Adam", "solver"), np.median(results, axis=0), strict=True):
        print(f"{name:8}{row[0]:9.1f}{row[1]:15.2f}{row[2]:15.2f}")
    ratios = results[:, 0, 0] / results[:, 1, 0]
    print(f"The solver is {statistics.median(ratios):.0f} times sooner (least {min(ratios):.0f}),")
    wins = (results[:, 1, 1] <= results[:, 0, 1]).sum()
    print(f"and no worse on the kept half in {wins} of {len(rows)}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
