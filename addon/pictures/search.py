"""Find the style, arrangement, view and latents that best explain a picture's outline."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..inference import warp
from ..inference.registration.search import Fit
from ..inference.solver import Estimate, solve, start
from ..model.description import Style
from ..model.model import Model
from ..runtime.cores import one_thread
from ..steps import Steps
from . import camera
from .frames import FILLED
from .gallery import Gallery, Start
from .outline import Outline
from .target import SIDE, Target

EACH_STYLE = 3  # starts at most, so that one style does not take every place
# For each round: the outline's spacing in pixels, how many candidates enter, and the steps.
ROUNDS = ((6.0, 56, 4), (3.5, 16, 4), (2.0, 5, 5))
LAST = (1.2, 8)


@one_thread()
def _first_fit(outline: Outline, first: Start, steps: int) -> Fit:
    model, arrangement = outline.model, first.arrangement
    estimate = start(model, "fa", [arrangement], pose=np.zeros((1, camera.TERMS + warp.TERMS)))
    points = outline.positions(estimate, 0, arrangement)
    estimate.pose[0, : camera.TERMS] = camera.framing(
        points, first.angles, np.full(2, SIDE / 2), FILLED * SIDE
    )
    estimate = solve(model, "fa", estimate, [outline], steps)
    return Fit(
        arrangement, estimate.latents[0], estimate.pose[0], outline.cost(estimate, 0, arrangement)
    )


@one_thread()
def _refined(outline: Outline, style: Style, fit: Fit, steps: int) -> Fit:
    model = outline.model
    estimate = solve(model, "fa", fit.estimate(model, "fa"), [outline], steps - 2)
    best, _ = style.cheapest(fit.arrangement, partial(outline.cost, estimate, 0))
    estimate = solve(
        model, "fa", start(model, "fa", [best], estimate.latents, estimate.pose), [outline], 2
    )
    return Fit(best, estimate.latents[0], estimate.pose[0], outline.cost(estimate, 0, best))


def search(
    model: Model, decoder: str, target: Target, styles: Sequence[Style]
) -> Steps[tuple[Estimate, float]]:
    """The best fit among those styles, and its cost."""
    gallery, starts = Gallery(model, target), []
    progress = iter(np.linspace(0, 1, len(styles) + sum(count for _, count, _ in ROUNDS)))
    for style in styles:
        yield next(progress)
        with one_thread():
            found = gallery.starts(style)
        starts += found[: max(EACH_STYLE, ROUNDS[0][1] // len(styles))]
    (spacing, count, steps), fits = ROUNDS[0], []
    outline = Outline(model.presets, target, spacing)
    for first in sorted(starts, key=lambda each: each.cost)[:count]:
        yield next(progress)
        fits.append(_first_fit(outline, first, steps))
    named = {style.name: style for style in styles}
    for spacing, count, steps in ROUNDS[1:]:
        outline = Outline(model.presets, target, spacing)
        entrants, fits = sorted(fits, key=lambda fit: fit.cost)[:count], []
        for fit in entrants:
            yield next(progress)
            fits.append(_refined(outline, named[fit.arrangement.style], fit, steps))
    with one_thread():
        last, best = Outline(model, target, LAST[0]), min(fits, key=lambda fit: fit.cost)
        return solve(model, decoder, best.estimate(model, decoder), [last], LAST[1]), best.cost
