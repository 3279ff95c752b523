"""The designs that a model learns from, and the latents that their measurements stand for."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from shapewright.arrays import Floats
from shapewright.model.kit import Condition, Kit

from ..kits.catalogue import Design, KitCatalogue

# Separate random streams, so that the sets share no design.
BASES, TRAINING, VALIDATION, TEST, PRIORS, SCALES = range(6)
TEXTBOOK, RAREST = 0.15, 0.4  # shares of the designs; the others are varied freely
SCALE_DESIGNS = 2000
STYLES_REACH = 4.5  # deviations
STRETCHED, CROSSED = 0.2, 0.75  # factors, for each size or option that is not its own


def generator(stream: int, key: int | str = 0) -> np.random.Generator:
    return np.random.default_rng([stream, zlib.crc32(str(key).encode())])


@cache
def conditions(kit: Kit) -> dict[str, list[Condition]]:
    """Under which each part exists, for the parts in a model's order."""
    return {
        name: [condition for part, condition in kit.rules if part == name]
        for name in sorted({part for part, _ in kit.rules})
    }


def wishes_for(kit: Kit, part: str, random: np.random.Generator) -> Condition:
    own = conditions(kit)[part]
    return own[random.integers(len(own))]


def textbook(catalogue: KitCatalogue, random: np.random.Generator) -> Design:
    """Of any preset, by their shares."""
    shares = np.array([preset.share for preset in catalogue.presets])
    preset = catalogue.presets[random.choice(len(shares), p=shares / shares.sum())]
    return catalogue.textbook(preset, random)


def usual(catalogue: KitCatalogue, wishes: Condition, random: np.random.Generator) -> Design:
    """At a textbook size, in one of the presets that come nearest to meeting the wishes."""
    unmet = [
        sum(not odds[group].keys() & set(wanted) for group, wanted in wishes.items())
        for odds in map(catalogue.odds, catalogue.presets)
    ]
    preset = catalogue.presets[np.argmin(unmet + random.random(len(unmet)))]
    options = catalogue.options(preset, random, wishes=wishes)
    return Design(preset, options, catalogue.measurements(preset, random))


def balanced(catalogue: KitCatalogue, random: np.random.Generator) -> Iterator[Design]:
    """Endless designs, some of which are asked for the part that has been seen least."""
    kit = catalogue.kit
    seen = dict(zip(conditions(kit), random.random(len(conditions(kit))), strict=True))
    while True:
        if (draw := random.random()) < TEXTBOOK:
            design = textbook(catalogue, random)
        elif draw < TEXTBOOK + RAREST:
            rarest = min(seen, key=seen.__getitem__)
            design = catalogue.varied(random, wishes_for(kit, rarest, random))
        else:
            design = catalogue.varied(random)
        for part in kit.parts(design.options):
            seen[part] += 1
        yield design


def implied_options(catalogue: KitCatalogue) -> Floats:
    """[P, options] the linear map that comes nearest to telling each option from the existences."""
    kit, names = catalogue.kit, list(conditions(catalogue.kit))
    choices = [(group, option) for group, own in kit.groups.items() for option in own]
    designs = islice(balanced(catalogue, generator(SCALES, "options")), 15 * len(names))
    drawn = [(design.options, set(kit.parts(design.options))) for design in designs]
    e = np.array([[name in parts for name in names] for _, parts in drawn], float)
    chosen = np.array([[options[g] == o for g, o in choices] for options, _ in drawn], float)
    return np.linalg.solve(e.T @ e + 1e-3 * np.eye(len(names)), e.T @ chosen)


def usualness(catalogue: KitCatalogue, measurements: Floats, options: Floats) -> Floats:
    """From 0 to 1, how like a sample each design is. It must have the proportions, but for its
    size, of a preset that has its most defining option. `options` [N, O] is about 1 for its own."""
    kit, found = catalogue.kit, np.zeros(len(measurements))
    choices = [(group, option) for group, own in kit.groups.items() for option in own]
    is_size = np.isin(list(catalogue.ranges), [span.measurement for span in catalogue.spans])
    for preset in catalogue.presets:
        low, high = np.array(
            [each[:2] for each in {**catalogue.ranges, **preset.ranges}.values()]
        ).T
        is_far = np.abs(measurements - (low + high) / 2) > STYLES_REACH * (high - low) / 4 + 1e-6
        own = np.where(is_far, STRETCHED * is_size, 1.0).prod(1)
        for group, odds in catalogue.odds(preset).items():
            is_crossed = options[:, [choices.index((group, o)) for o in odds]].sum(1) < 0.5
            own[is_crossed] *= 0 if group in kit.defining[:1] else CROSSED
        found = np.maximum(found, own)
    return found


@dataclass(frozen=True)
class Anchors:
    """Each latent is anchored to one measurement, standardised over all designs."""

    scales: Mapping[str, Sequence[float]]  # each measurement's centre and deviation

    @staticmethod
    def of(catalogue: KitCatalogue) -> Anchors:
        random = generator(SCALES)
        drawn = np.array([catalogue.varied(random).measurements for _ in range(SCALE_DESIGNS)])
        deviations = np.where(np.ptp(drawn, axis=0) > 0, drawn.std(0), 1)
        scales = np.column_stack([drawn.mean(0), deviations]).tolist()
        return Anchors(dict(zip(catalogue.ranges, scales, strict=True)))

    def latents(self, measurements: Floats) -> Floats:
        centre, deviation = np.transpose(list(self.scales.values()))
        return (measurements - centre) / deviation

    def measurements(self, latents: Floats) -> Floats:
        centre, deviation = np.transpose(list(self.scales.values()))
        return centre + deviation * latents
