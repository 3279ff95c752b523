"""Race the solver against the paper's way to complete a shape: Adam on the latents, in PyTorch.

A small model is trained first, so that both run the same weights. Each held-out chair loses its
rear half. Adam gets the best of three learning rates for each chair, and its clock stops when its
error on the kept half first comes within 5% of its lowest. The solver's clock stops after its whole
run, which includes turning the kept vertices into an observation.
"""

import statistics
import tempfile
import time
from dataclasses import replace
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
from shapewright_training.corpus.catalogue import HELD_OUT
from shapewright_training.corpus.chairs import CHAIRS
from shapewright_training.models.shape_fa import ShapeFA, existences
from shapewright_training.models.shape_vae import ShapeVAE
from shapewright_training.models.vae_training import Schedule
from shapewright_training.pipeline import Settings
from shapewright_training.sheets import as_shape
from shapewright_training.shipped import Recipe

FAMILIES = ("slat_back", "club", "shell", "office_task")
CHAIRS_A_FAMILY, STEPS, RATES = 3, 400, (0.03, 0.1, 0.3)
NOISE = 0.003  # metres


def adam(
    fa: ShapeFA, vae: ShapeVAE, arrangement: Arrangement, keypoints: dict[str, Floats], rate: float
) -> tuple[float, dict[str, Floats]]:
    """Its seconds, and the keypoints that it ends at."""
    style = fa.styles[arrangement.style]
    number, e = torch.tensor([list(fa.styles).index(style.name)]), torch.zeros(vae.W.shape[1])
    e[: len(style.slots)] = existences(style, [arrangement])[0]
    W, mu = ([getattr(fa.parts[n], k)[0].float() for n in arrangement.parts] for k in ("W", "mu"))
    x = torch.from_numpy(np.concatenate(list(keypoints.values())))
    slots, kept = style.slots_of(arrangement), x[:, 1] < 0
    z = torch.zeros(1, 1, vae.W.shape[2], requires_grad=True)
    optimiser, errors, begun = torch.optim.Adam([z], rate), [], time.perf_counter()
    for _ in range(STEPS):
        u = vae.decode(number, z, e[None, :, None])[0][0, :, 0]
        parts = [w @ u[s, : w.shape[1]] + m for w, m, s in zip(W, mu, slots, strict=True)]
        squares = (torch.cat(parts).view(-1, 3) - x)[kept].square().sum()
        optimiser.zero_grad()
        (squares / NOISE**2 + z.square().sum()).backward()
        optimiser.step()
        errors.append((squares.item() ** 0.5, time.perf_counter() - begun))
    seconds = next(t for error, t in errors if error < 1.05 * min(errors)[0])
    ended = (part.detach().view(-1, 3).numpy() for part in parts)
    return seconds, dict(zip(arrangement.parts, ended, strict=True))


@one_thread()
def solver(
    model: Model, arrangement: Arrangement, truth: Floats, kept: Flags
) -> tuple[float, Floats]:
    layout, begun = layout_of(model, arrangement.parts, "high"), time.perf_counter()
    estimate, keypoints = explain(model, "vae", arrangement, layout.by_part(kept, truth))
    codes = keypoints.refined_codes(estimate)[0]
    return time.perf_counter() - begun, model.positions(arrangement, layout.detail, codes)


def main() -> None:
    catalogue = replace(CHAIRS, families=tuple(f for f in CHAIRS.families if f.name in FAMILIES))
    with tempfile.TemporaryDirectory() as folder:
        recipe = Recipe(catalogue, Path(folder), 300, settings=Settings(schedule=Schedule(300)))
        fa, vae = recipe.train(Path(folder) / "model")
        model = load_model(Path(folder) / "model", "cpu")
        model.decoder("vae")  # read before the folder goes
    torch.set_num_threads(1)
    vae.requires_grad_(False)
    rows = []
    for family in catalogue.families:
        held_out = recipe.corpus.draw_variants(family, np.zeros(CHAIRS_A_FAMILY, int), HELD_OUT)
        for arrangement, keypoints in map(held_out.shape, range(CHAIRS_A_FAMILY)):
            truth = as_shape(model.parts, arrangement, keypoints).positions
            kept = truth[:, 1] < 0
            runs = [adam(fa, vae, arrangement, keypoints, rate) for rate in RATES]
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
    main()
