"""What each style is: a Gaussian over the latents and odds for its options, fitted to designs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from shapewright.arrays import Floats
from shapewright.model.kit import Kit, Options

from ..kits.catalogue import Design, Odds, Preset
from ..parallel import each
from .designs import PRIORS, Anchors, generator
from .sources import Source

TEXTBOOK_DESIGNS = 1000  # of each preset, whose weights add up to 1
LEAST_DEVIATION = 0.02  # of a latent, so that a measurement that a style fixes can still be edited
EVEN_SHARE = 0.05  # of the overall odds, which is spread over all options alike
SMOOTHING = 0.001  # the weight of a choice among all options, against that of all the designs
Menus = Counter[tuple[str, tuple[str, ...], str]]  # a group, its open options, the one chosen


@dataclass(frozen=True)
class Weighted:
    """A design, and how much it counts towards its preset. All its textbook designs count 1."""

    design: Design
    weight: float


@dataclass(frozen=True)
class StylePrior:
    mean: Floats  # [L]
    root: Floats  # [L, L]: z = mean + normal @ root
    odds: Odds
    menus: Menus


def _menus(kit: Kit, options: Options) -> list[tuple[str, tuple[str, ...], str]]:
    """What was open at each choice that led to those options."""
    open_: dict[str, tuple[str, ...]] = {group: (option,) for group, option in options.items()}

    def preference(group: str, own: Sequence[str]) -> list[str]:
        open_[group] = tuple(own)
        return [option for option in own if option == options[group]]

    if next(kit.choices({}, preference), None) != options:
        raise ValueError(f"{options} do not fit each other")
    return [(group, open_[group], option) for group, option in options.items()]


def fit_odds(menus: Menus, group: str, options: Sequence[str], even: float = 0) -> dict[str, float]:
    """The most likely odds, when an option is drawn by them from those that are still open: Luce's
    choice model, by Hunter's MM algorithm. Plain frequencies would count the rules twice."""
    own = [(menu, chosen, n) for (g, menu, chosen), n in menus.items() if g == group]
    offered = np.array([[o in menu for o in options] for menu, _, _ in own], float)
    weights = np.array([n for _, _, n in own], float) / sum(n for _, _, n in own)
    wins = weights @ np.array([[o == chosen for o in options] for _, chosen, _ in own])
    wins *= 1 + SMOOTHING
    odds = wins / wins.sum()
    for _ in range(2000):
        odds = wins / ((weights / (offered @ odds)) @ offered + SMOOTHING)
        odds /= odds.sum()
    odds += even * (1 / len(options) - odds)
    return {options[i]: float(f"{odds[i]:.4g}") for i in np.argsort(-odds, kind="stable")}


def fit_style(kit: Kit, anchors: Anchors, designs: Sequence[Weighted]) -> StylePrior:
    z = anchors.latents(np.array([each.design.measurements for each in designs]))
    weights = np.array([each.weight for each in designs])
    covariance = np.cov(z, rowvar=False, aweights=weights, ddof=0)
    root = np.linalg.cholesky(covariance + LEAST_DEVIATION**2 * np.eye(z.shape[1])).T
    menus: Menus = Counter()
    for weighted, share in zip(designs, weights / weights.sum(), strict=True):
        menus.update(dict.fromkeys(_menus(kit, weighted.design.options), share))
    used = {(group, chosen) for group, _, chosen in menus}
    odds = {
        group: fit_odds(menus, group, [o for o in own if (group, o) in used])
        for group, own in kit.groups.items()
    }
    return StylePrior(np.average(z, 0, weights), root, odds, menus)


def _fit_preset(source: Source, anchors: Anchors, job: tuple[int, list[Weighted]]) -> StylePrior:
    catalogue, (number, more) = source.catalogue, job
    random = generator(PRIORS, (preset := catalogue.presets[number]).name)
    drawn = (catalogue.textbook(preset, random) for _ in range(TEXTBOOK_DESIGNS))
    designs = [Weighted(design, 1 / TEXTBOOK_DESIGNS) for design in drawn]
    return fit_style(catalogue.kit, anchors, designs + more)


def fit_priors(source: Source, anchors: Anchors, more: Iterable[Weighted] = ()) -> list[StylePrior]:
    """For each preset, from its textbook designs and any `more` of its own."""
    jobs: dict[str, list[Weighted]] = {preset.name: [] for preset in source.catalogue.presets}
    for weighted in more:
        jobs[weighted.design.preset.name].append(weighted)
    return each(partial(_fit_preset, source, anchors), list(enumerate(jobs.values())), "priors")


def overall_odds(kit: Kit, presets: Sequence[Preset], priors: Sequence[StylePrior]) -> Odds:
    """Over all styles, by their shares. Every option has some chance."""
    menus: Menus = Counter()
    for preset, prior in zip(presets, priors, strict=True):
        menus.update({menu: preset.share * weight for menu, weight in prior.menus.items()})
    return {group: fit_odds(menus, group, own, EVEN_SHARE) for group, own in kit.groups.items()}
