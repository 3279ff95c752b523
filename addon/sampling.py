"""Draw new shapes. Shape i of a seed is the same whichever others are drawn with it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import starmap

import numpy as np

from . import dimensions
from .arrays import Floats
from .decoding import batches
from .description import MOST_ADVENTUROUS, MOST_CUTS, Arrangement, Description
from .errors import ShapewrightError
from .model import Model
from .shape import Shape, build_shapes
from .solver import start
from .subdivision import subdivided
from .template import DETAILS

SIZED = 16  # shapes at once: each takes milliseconds, and callers show progress between them
# Steps of an irrational size spread any run of indices evenly, so neighbours differ in kind.
GOLDEN, SILVER = (math.sqrt(5) - 1) / 2, math.sqrt(2) - 1


@dataclass(frozen=True)
class Request:
    seed: int = 0
    decoder: str = "vae"
    adventure: float = 1.0  # the deviation of the latents: 0 gives each style's typical shape
    style: str | None = None
    with_parts: tuple[str, ...] = ()  # toggle groups, each as `arms` or as `arms=curved`
    without_parts: tuple[str, ...] = ()
    detail: str = "high"
    subdivide: int = 0  # cuts along each edge
    finish: str | None = None
    dimensions: Mapping[str, float] = field(default_factory=dict)  # in metres or degrees

    def check(self, description: Description) -> None:
        if self.seed < 0:
            raise ShapewrightError(f"The seed must be 0 or more, not {self.seed}.")
        if not 0 <= self.adventure <= MOST_ADVENTUROUS:
            raise ShapewrightError(f"Adventure must be from 0 to {MOST_ADVENTUROUS}.")
        if not 0 <= self.subdivide <= MOST_CUTS:
            raise ShapewrightError(f"Subdivide takes 0 to {MOST_CUTS} cuts, not {self.subdivide}.")
        for kind, value, allowed in (
            ("level of detail", self.detail, DETAILS),
            ("finish", self.finish, description.finishes),
        ):
            if value is not None and value not in allowed:
                raise ShapewrightError(f"No {kind} {value!r}. Choose from: {', '.join(allowed)}.")


def allowed_by(description: Description, request: Request) -> list[list[Arrangement]]:
    """The arrangements that meet the request, style by style."""
    styles = [description.style(request.style)] if request.style else description.styles.values()
    wishes = [(*description.parse_toggle(text), True) for text in request.with_parts]
    wishes += [(*description.parse_toggle(text), False) for text in request.without_parts]
    allowed: list[list[Arrangement]] = []
    for style in styles:
        matches = list(style.arrangements)
        for group, option, wanted in wishes:
            matches = [a for a in matches if a.has(group, option) == wanted]
        allowed += [matches] * bool(matches)
    if not allowed:
        terms = [f"with {t}" for t in request.with_parts] + [
            f"without {t}" for t in request.without_parts
        ]
        kind = request.style or description.name
        raise ShapewrightError(f"No {kind} can be built {' and '.join(terms)}.")
    return allowed


class Sampler:
    def __init__(self, model: Model, request: Request) -> None:
        request.check(model.description)
        self.model, self.request = model, request
        self._size = model.latent_size(request.decoder)
        random = np.random.default_rng(request.seed)
        allowed = allowed_by(model.description, request)
        if request.dimensions:
            allowed = dimensions.able(model, allowed, request.dimensions)
        self._arrangements = [
            allowed[s][i]
            for s in random.permutation(len(allowed))
            for i in random.permutation(len(allowed[s]))
        ]
        styles = model.description.styles
        mass = np.cumsum([styles[a.style].share * a.probability for a in self._arrangements])
        self._cumulative = mass / mass[-1]
        self._phases = random.random(2)

    def arrangement(self, index: int) -> Arrangement:
        place = (self._phases[0] + GOLDEN * index) % 1
        return self._arrangements[int(self._cumulative.searchsorted(place))]

    def _finish(self, index: int, arrangement: Arrangement) -> str:
        finishes = self.model.description.styles[arrangement.style].finishes
        place = (self._phases[1] + SILVER * index) % 1
        return self.request.finish or finishes[int(place * len(finishes))]

    def latents(self, index: int, arrangement: Arrangement) -> Floats:
        random = np.random.default_rng([self.request.seed, 1, index])
        normal = self.request.adventure * random.standard_normal(self._size)
        return self.model.description.styles[arrangement.style].drawn(arrangement, normal)

    def _sized(self, arrangement: Arrangement, latents: Floats) -> Floats:
        """Solved alone, since a batch would go on stepping until its slowest shape had settled."""
        model, request = self.model, self.request
        first = start(model, request.decoder, [arrangement], latents[None])
        met = dimensions.meet(model, request.decoder, first, request.dimensions, request.detail)
        return np.asarray(met.latents[0])

    def _batch(self, batch: Sequence[tuple[int, Arrangement]]) -> Iterator[Shape]:
        request, arrangements = self.request, [arrangement for _, arrangement in batch]
        latents = list(starmap(self.latents, batch))
        if request.dimensions:
            latents = list(map(self._sized, arrangements, latents))
        finishes = list(starmap(self._finish, batch))
        return build_shapes(
            self.model, request.decoder, arrangements, np.array(latents), finishes, request.detail
        )

    def shapes(self, indices: Sequence[int]) -> Iterator[Shape]:
        request, chosen = self.request, ((index, self.arrangement(index)) for index in indices)
        for batch in batches(self.model, request.decoder, chosen, request.detail):
            size = SIZED if request.dimensions else len(batch)
            for first in range(0, len(batch), size):
                for shape in self._batch(batch[first : first + size]):
                    yield subdivided(shape, cuts) if (cuts := request.subdivide) else shape
