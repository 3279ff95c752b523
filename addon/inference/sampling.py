"""Draw new shapes. Shape i of a seed is the same whichever others are drawn with it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import starmap

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError
from ..geometry.measuring import FORMAT_ONE
from ..model.decoding import batches
from ..model.description import MOST_ADVENTUROUS, MOST_CUTS, Arrangement, Description
from ..model.model import Model
from ..model.template import DETAILS
from ..shapes.shape import Shape, build_shapes
from ..shapes.subdivision import subdivided
from . import dimensions
from .solver import Estimate, start

SIZED = 16  # shapes at once: each takes milliseconds, and callers show progress between them
DRAWS, FAR = 24, 10**9 + 7  # for one shape with dimensions, and the indices between them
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
        self._size = model.decoder(request.decoder).sizes.latents
        random = np.random.default_rng(request.seed)
        allowed = allowed_by(model.description, request)
        self._wanted = self._values()
        if self._wanted:
            allowed = dimensions.able(model, allowed, self._wanted)
        self._arrangements = [
            allowed[s][i]
            for s in random.permutation(len(allowed))
            for i in random.permutation(len(allowed[s]))
        ]
        styles = model.description.styles
        mass = np.cumsum([styles[a.style].share * a.probability for a in self._arrangements])
        self._cumulative = mass / mass[-1]
        self._phases = random.random(2)

    def _values(self) -> dimensions.Values:
        return dimensions.wanted(self.model.description, self.request.dimensions)

    def arrangement(self, index: int) -> Arrangement:
        quantile = (self._phases[0] + GOLDEN * index) % 1
        return self._arrangements[int(self._cumulative.searchsorted(quantile))]

    def _finish(self, index: int, arrangement: Arrangement) -> str:
        finishes = self.model.description.styles[arrangement.style].finishes
        quantile = (self._phases[1] + SILVER * index) % 1
        return self.request.finish or finishes[int(quantile * len(finishes))]

    def latents(self, index: int, arrangement: Arrangement) -> Floats:
        random = np.random.default_rng([self.request.seed, 1, index])
        normal = self.request.adventure * random.standard_normal(self._size)
        return self.model.description.styles[arrangement.style].drawn(arrangement, normal)

    def _built(self, batch: Sequence[tuple[int, Arrangement]], latents: Floats) -> Iterator[Shape]:
        request, arrangements = self.request, [arrangement for _, arrangement in batch]
        finishes = list(starmap(self._finish, batch))
        for shape in build_shapes(
            self.model, request.decoder, arrangements, latents, finishes, request.detail
        ):
            yield subdivided(shape, cuts) if (cuts := request.subdivide) else shape

    def _met(self, first: Estimate, aims: dimensions.Values) -> Estimate:
        """Solved alone, since a batch would go on stepping until its slowest shape had settled."""
        return dimensions.meet(self.model, self.request.decoder, first, aims, self.request.detail)

    def _attempt(
        self, index: int, first: Estimate, aims: dimensions.Values
    ) -> tuple[Estimate, Shape, dict[str, float]]:
        met = self._met(first, aims)
        (shape,) = self._built([(index, first.arrangements[0])], met.latents)
        return met, shape, dimensions.measure_shape(self.model.description, shape)

    def _start(self, index: int) -> Estimate:
        latents = self.latents(index, arrangement := self.arrangement(index))
        return start(self.model, self.request.decoder, [arrangement], latents[None])

    def _sized(self, index: int) -> Shape:
        """A draw that cannot be given the dimensions gives way to one from far down the seed."""
        for draw in range(index, index + DRAWS * FAR, FAR):
            first = self._start(draw)
            result = dimensions.checked(self._wanted, first, partial(self._attempt, draw, first))
            if isinstance(result, Shape):
                return result
            failed = result
        raise ShapewrightError(
            f"No sound shape was found with that {dimensions.title(failed)}. "
            "Give a more usual value, or fewer dimensions."
        )

    def _passes(self, first: Estimate, met: Estimate, shape: Shape) -> bool:
        reached = dimensions.measure_shape(self.model.description, shape)
        return not dimensions.failures(self._wanted, first, met, reached)

    def _sized_together(self, indices: Sequence[int]) -> Iterator[Shape]:
        """Nearly all pass at the first attempt, and are then built in one batch."""
        firsts = list(map(self._start, indices))
        solved = [self._met(first, self._wanted) for first in firsts]
        batch = [
            (index, first.arrangements[0]) for index, first in zip(indices, firsts, strict=True)
        ]
        shapes = self._built(batch, np.concatenate([met.latents for met in solved]))
        for index, first, met, shape in zip(indices, firsts, solved, shapes, strict=True):
            yield shape if self._passes(first, met, shape) else self._sized(index)

    def shapes(self, indices: Sequence[int]) -> Iterator[Shape]:
        if self._wanted:
            for first in range(0, len(indices), SIZED):
                yield from self._sized_together(indices[first : first + SIZED])
            return
        request, chosen = self.request, ((index, self.arrangement(index)) for index in indices)
        for batch in batches(self.model, request.decoder, chosen, request.detail):
            yield from self._built(batch, np.array(list(starmap(self.latents, batch))))


class FormatOneSampler(Sampler):
    """Makes the shapes that a manifest of format 1 lists: as they were, and so unchecked."""

    def _values(self) -> dimensions.Values:
        return {replace(d, kind=FORMAT_ONE + d.kind): v for d, v in super()._values().items()}

    def _passes(self, first: Estimate, met: Estimate, shape: Shape) -> bool:
        return True
