"""New proportions for a saved shape: one draw, or several that can be told apart."""

from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np

from ..arrays import Floats, length
from ..inference import stretching
from ..inference.departures import Departure, origin
from ..inference.solver import start
from ..model import toggles
from ..model.description import Arrangement
from .latent_editing import LatentEditor, main_directions
from .moves import Move
from .patches import Patch

CANDIDATES, REMEMBERED = 24, 16  # draws for each variation, and variations that it must differ from


def _drawn(editor: LatentEditor, normal: Floats, strength: float) -> Floats:
    """Latents as likely as the shape's own, and the nearer to those the less the strength."""
    latents, arrangement = editor.estimate.latents, editor.saved.arrangement
    drawn = partial(editor.model.description.styles[arrangement.style].drawn, arrangement)
    centre = origin(editor.model, arrangement, latents[0])
    kept = np.sqrt(1 - strength**2) * (latents - centre - drawn(0 * latents))
    return centre + kept + drawn(strength * normal)


def _as_stretched(editor: LatentEditor, latents: Floats, target: Arrangement) -> Floats:
    """With the shape's own value for each dimension in which it is no longer its style's size."""
    model, decoder, detail = editor.model, editor.decoder, editor.saved.detail
    if not (assortment := model.description.assortment):
        return latents
    stretched = Departure.of(model, target, editor.estimate.latents[0]).stretched
    if not (names := stretched + assortment.foreign_sizes(target)):
        return latents
    sizes = stretching.sizes_of(model, editor.estimate, detail)
    held = {dimension: value for dimension, value in sizes.items() if dimension.name in names}
    estimate = start(model, decoder, [target], editor.within_reach(latents, target))
    return stretching.stretched(model, decoder, estimate, held, detail).latents


def rerolled(editor: LatentEditor, random: np.random.Generator, strength: float) -> Move:
    """At strength 1, a new draw for everything that the locks leave open."""
    latents = _drawn(editor, random.standard_normal(editor.estimate.latents.shape), strength)
    centre = _as_stretched(editor, latents, editor.saved.arrangement)
    return editor.move_by(editor.change(editor.towards(centre)))


def _other_parts(editor: LatentEditor, random: np.random.Generator) -> list[Arrangement]:
    """The shape with one other of its style's own options, in each way that the locks allow."""
    about, current = editor.model.description, editor.saved.arrangement
    sizes = about.assortment.size_groups if about.assortment else ()
    found = (
        toggles.nearest(about, current, {group: [option]})
        for group, options in about.styles[current.style].groups.items()
        for option in options
        if option != current.option(group) and group not in sizes
    )
    free = [each for each in found if each and editor.keeps_locked(each)]
    return [free[index] for index in random.permutation(len(free))]


def variations(
    editor: LatentEditor, seed: int, strength: float, *, parts: bool
) -> Iterator[Move | Patch]:
    """Without end. Each is the one of several draws that looks least like the shape and those
    before it, which is Mitchell's best-candidate sampling. With `parts`, one part differs too."""
    random, current = np.random.default_rng(seed), editor.saved.arrangement
    directions, reaches = main_directions(editor.model, current)
    others = _other_parts(editor, np.random.default_rng([seed, 1])) if parts else []
    made = editor.estimate.latents
    for index in count():
        draws = _drawn(editor, random.standard_normal((CANDIDATES, made.shape[1])), strength)
        gaps = length((draws[:, None] - made) @ (directions * reaches))
        made = np.concatenate([made[:1], draws[None, gaps.min(1).argmax()], made[1:REMEMBERED]])
        target = others[index % len(others)] if others else current
        centre = _as_stretched(editor, made[1:2], target)
        yield editor.plan(editor.towards(centre, target=target))
