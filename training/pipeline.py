"""From shapes in correspondence to a model folder, in stages that resume."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from tqdm import tqdm

from shapewright.model.description import Style
from shapewright.model.template import Part

from .checkpoints import Checkpoints
from .export import About, export
from .loss_curves import plot_curve
from .models.factor_analysis import FactorAnalyser
from .models.shape_fa import ShapeFA, StyleCodes, arrangement_prior, encode, fit_parts, fit_top
from .models.shape_vae import Architecture, ShapeVAE
from .models.vae_training import Batches, Schedule, make_vae, train
from .shapes import ShapeSet


@dataclass(frozen=True)
class Settings:
    rank: int = 36  # the most factors that a part has
    latents: int = 32
    noise: float = 0.0003  # metres; detail finer than this is not modelled
    em_steps: int = 80
    by_arrangement: bool = False  # whether proportions depend on which parts a shape has
    architecture: Architecture = field(default_factory=Architecture)
    schedule: Schedule = field(default_factory=Schedule)


@dataclass(frozen=True)
class Encoded:
    """The shapes after the first layer of the greedy training."""

    styles: list[Style]
    template: list[Part]
    parts: dict[str, FactorAnalyser]
    training: list[StyleCodes]
    held_out: list[StyleCodes]


def _encode(shapes: ShapeSet, unseen: ShapeSet, settings: Settings) -> Encoded:
    parts = fit_parts(shapes, settings.rank, settings.noise)
    training, held_out = (
        [encode(parts, style, settings.rank, settings.noise) for style in drawn.styles]
        for drawn in (shapes, unseen)
    )
    styles = [style.style for style in shapes.styles]
    return Encoded(styles, list(shapes.parts.values()), parts, training, held_out)


def build_model(
    shapes: Callable[[], tuple[ShapeSet, ShapeSet]],
    about: About,
    settings: Settings,
    out: Path,
    run: Checkpoints,
) -> tuple[ShapeFA, ShapeVAE]:
    """Train both models and write them to `out`. `shapes` gives those to train on and those held
    out, and is not called if the run is past that."""
    data = run.stage("codes", lambda: _encode(*shapes(), settings))
    tops = run.stage(
        "analysers",
        lambda: [
            fit_top(codes, settings.latents, settings.em_steps)
            for codes in tqdm(data.training, "ShapeFA", disable=None)
        ],
    )
    styles = {style.name: style for style in data.styles}
    if settings.by_arrangement:
        for style, top, codes in zip(data.styles, tops, data.training, strict=True):
            styles[style.name] = replace(style, prior=arrangement_prior(top, codes))
    fa = ShapeFA(styles, data.parts, dict(zip(styles, tops, strict=True)))

    names = list(data.parts)
    slot_parts = [[names.index(slot) for slot in style.slots] for style in data.styles]
    vae = make_vae(settings.architecture, tops, data.training, slot_parts)
    batches = (Batches(tops, codes) for codes in (data.training, data.held_out))
    curve = train(vae, next(batches), next(batches), settings.schedule, run)
    plot_curve(curve, "ELBO (nats a shape)", run.folder / "loss.png")

    export(out, about, data.template, fa, vae)
    return fa, vae
