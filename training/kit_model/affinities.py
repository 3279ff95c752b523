"""How well each option suits a style that lacks it: as much as a style that has it is like it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from shapewright.arrays import Floats
from shapewright.model.description import NONE
from shapewright.model.kit import Choice, Kit

from ..kits.catalogue import Odds
from .priors import StylePrior

REACH = 1.0  # the latents' root mean square difference at which a resemblance falls to 1/e
USUAL = 0.15  # of a style's designs; a rarer option is that much less its to lend
LEAST = 0.05  # a smaller affinity is not stored


def _frequencies(prior: StylePrior, choices: Sequence[Choice]) -> list[float]:
    counts = defaultdict[Choice, float](float)
    for (group, _, option), weight in prior.menus.items():
        counts[group, option] += weight
    return [counts[choice] for choice in choices]


def resemblances(frequencies: Floats, means: Floats) -> Floats:
    """[S, S] from 0 to 1: the Bhattacharyya coefficient of the styles' `frequencies` of options
    [S, O], times a Gaussian kernel on their mean latents [S, L]."""
    roots = np.sqrt(frequencies / frequencies.sum(1, keepdims=True).clip(1e-12))
    apart = ((means[:, None] - means) ** 2).mean(2)
    return roots @ roots.T * np.exp(-apart / REACH**2)


def affinities(kit: Kit, priors: Sequence[StylePrior]) -> list[Odds]:
    """For each style, from 0 to 1, with the options that are not its own. Doing without a part is
    not something to borrow, nor a likeness; and an option tells less the more styles have it."""
    choices = [(g, o) for g, own in kit.groups.items() for o in own if o != NONE]
    frequencies = np.array([_frequencies(prior, choices) for prior in priors])
    telling = frequencies * (1 - frequencies.mean(0)).clip(1e-9)
    alike = resemblances(telling, np.array([prior.mean for prior in priors]))
    lent = (alike[..., None] * np.minimum(frequencies / USUAL, 1)).max(1)
    found: list[dict[str, dict[str, float]]] = [{} for _ in priors]
    for own, prior, values in zip(found, priors, lent.tolist(), strict=True):
        for (group, option), value in zip(choices, values, strict=True):
            if value >= LEAST and option not in prior.odds[group]:
                own.setdefault(group, {})[option] = round(value, 2)
    return [*found]
