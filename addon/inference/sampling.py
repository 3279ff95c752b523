"""Draw new shapes. Shape i of a seed is the same whichever others are drawn with it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import starmap

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError
from ..geometry.measuring import FORMAT_ONE
from ..model.decoding import batches
from ..model.description import Arrangement
from ..model.model import Model
from ..shapes.shape import Shape, build_shapes
from ..shapes.subdivision import subdivided
from . import dimensions, stretching
from .existences import Drawn, Listed
from .request import Request
from .solver import Estimate, start

__all__ = ["FormatOneSampler", "Request", "Sampler"]

SIZED = 16  # shapes at once: each takes milliseconds, and callers show progress between them
DRAWS, FAR = 24, 10**9 + 7  # for one shape with dimensions, and the indices between them
SILVER = math.sqrt(2) - 1  # steps of an irrational size spread the finishes evenly


class Sampler:
    def __init__(self, model: Model, request: Request) -> None:
        self.model, self.request = model, (request := request.settled(model.description))
        self._size = model.decoder(request.decoder).sizes.latents
        random, self._wanted = np.random.default_rng(request.seed), self._values()
        self._is_sized = bool(self._wanted)
        if assortment := model.description.assortment:
            existences: Drawn | Listed = Drawn(model, assortment, request, self._wanted, random)
            self._is_sized |= bool(
                request.wishes(model.description).keys() & assortment.size_groups
            )
        else:
            existences = Listed(model, request, self._wanted, random)
        # Each by a shape's index.
        self.style, self.arrangement = existences.style, existences.arrangement
        self._phase = random.random()

    def _values(self) -> dimensions.Values:
        return dimensions.wanted(self.model.description, self.request.dimensions)

    def _finish(self, index: int, arrangement: Arrangement) -> str:
        finishes = self.model.description.styles[arrangement.style].finishes
        quantile = (self._phase + SILVER * index) % 1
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
        model, request = self.model, self.request
        return (
            dimensions.meet(model, request.decoder, first, aims, request.detail) if aims else first
        )

    def _attempt(
        self, index: int, first: Estimate, aims: dimensions.Values
    ) -> tuple[Estimate, Shape, dict[str, float]]:
        met = self._met(first, aims)
        (shape,) = self._built([(index, first.arrangements[0])], met.latents)
        return met, shape, dimensions.measure_shape(self.model.description, shape)

    def drawn(self, index: int) -> Estimate:
        latents = self.latents(index, arrangement := self.arrangement(index))
        model, request = self.model, self.request
        first = start(model, request.decoder, [arrangement], latents[None])
        if assortment := model.description.assortment:
            free = set(assortment.foreign_sizes(arrangement)).difference(request.dimensions)
            first = stretching.into_spans(model, request.decoder, first, free, request.detail)
        return stretching.stretched(model, request.decoder, first, self._wanted, request.detail)

    def _sized(self, index: int) -> Shape:
        """A draw that cannot be given the dimensions gives way to one from far down the seed."""
        for draw in range(index, index + DRAWS * FAR, FAR):
            first = self.drawn(draw)
            result = dimensions.checked(
                self.model, self._wanted, first, partial(self._attempt, draw, first)
            )
            if isinstance(result, Shape):
                return result
            failed = result
        raise ShapewrightError(
            f"No sound shape was found with that {dimensions.title(failed)}. "
            "Give a more usual value, or fewer dimensions."
        )

    def _passes(self, first: Estimate, met: Estimate, shape: Shape) -> bool:
        reached = dimensions.measure_shape(self.model.description, shape)
        return not dimensions.failures(self.model, self._wanted, first, met, reached)

    def _sized_together(self, indices: Sequence[int]) -> Iterator[Shape]:
        """Nearly all pass at the first attempt, and are then built in one batch."""
        firsts = list(map(self.drawn, indices))
        solved = [self._met(first, self._wanted) for first in firsts]
        batch = [
            (index, first.arrangements[0]) for index, first in zip(indices, firsts, strict=True)
        ]
        shapes = self._built(batch, np.concatenate([met.latents for met in solved]))
        for index, first, met, shape in zip(indices, firsts, solved, shapes, strict=True):
            yield shape if self._passes(first, met, shape) else self._sized(index)

    def shapes(self, indices: Sequence[int]) -> Iterator[Shape]:
        if self._is_sized:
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
