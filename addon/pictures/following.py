"""Make a fitted shape follow its pictures' outlines more closely than the model can."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..inference.registration.soundness import Assembly
from ..model.model import Model
from ..runtime.cores import one_thread
from ..shapes.layout import Layout
from ..shapes.shape import Shape
from ..steps import Steps, scaled
from . import camera
from .freedoms import Freedoms
from .outline import Outline
from .target import Target

SPACINGS = (8.0, 5.0, 3.0, 2.0, 1.3)  # of the outlines, in each round
STEPS = 3
SOLVING = 0.7  # its share of the time
# Shares of the deformation, and of the thinning that is allowed, to fall back on in turn.
RETREAT = ((1.0, 1.0), (1.0, 0.0), (0.5, 0.0))
WEIGHT = 2.0  # of the outlines, against what they have in the search


@one_thread()
def _stepped(
    freedoms: Freedoms, prior: Floats, seen: Sequence[tuple[Outline, Floats]], weights: Floats
) -> Floats:
    """One step of Gauss-Newton."""
    positions, hessian, gradient = freedoms.moved(weights), prior, -prior @ weights
    for outline, view in seen:
        match = outline.match(freedoms.layout, positions, view)
        by_point = camera.jacobians(match.spots, match.normals, view)[0].astype(np.float32)
        own, pulls = match.pairs.linearise(freedoms.jacobian(match.ends, by_point)[:, None])
        hessian, gradient = hessian + WEIGHT * own, gradient + WEIGHT * pulls
    return freedoms.limited(weights + np.linalg.solve(hessian, gradient))


def _soundest(layout: Layout, first: Floats, choices: Sequence[Floats]) -> Steps[Floats]:
    """The earliest of the choices in which no joint has opened and no member has folded."""
    sound = Assembly(layout, first)
    for number, positions in enumerate(choices):
        yield number / len(choices)
        if len((now := Assembly(layout, positions)).inverted(sound)):
            continue
        yield number / len(choices)
        if not len(now.parted(sound)):
            return positions
    return first


def following(
    model: Model, shape: Shape, targets: Sequence[Target], views: Sequence[Floats]
) -> Steps[Shape]:
    """It stays as sound as it was."""
    # A region's edge is too rough to follow.
    layout, targets = shape.layout, [replace(each, regions={}) for each in targets]
    yield 0.0
    with one_thread():
        freedoms = Freedoms(layout, shape.positions)
        weights: Floats = np.zeros(len(prior := freedoms.precision()))
    for number, spacing in enumerate(SPACINGS):
        yield SOLVING * (1 + number) / (1 + len(SPACINGS))
        seen = [(Outline(model, t, spacing), view) for t, view in zip(targets, views, strict=True)]
        for _ in range(STEPS):
            weights = _stepped(freedoms, prior, seen, weights)
    choices = [freedoms.moved(freedoms.limited(share * weights, least)) for share, least in RETREAT]
    positions = yield from scaled(_soundest(layout, shape.positions, choices), SOLVING, 1 - SOLVING)
    return replace(shape, positions=positions, uvs=layout.unwrap(positions))
