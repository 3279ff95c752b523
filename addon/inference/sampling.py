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
from ..model.decoding import batches, runtime_for
from ..model.description import Arrangement, Dimension
from ..model.model import Model
from ..runtime.cores import one_thread
from ..runtime.sessions import Device, Runtime
from ..shapes.shape import Shape, build_shapes
from ..shapes.subdivision import subdivided
from . import dimensions, stretching
from .existences import Drawn, Listed
from .request import Request
from .solver import Estimate, start

__all__ = ["FormatOneSampler", "Request", "Sampler"]

# Shapes that are solved at once, since callers show progress only between them; and for a GPU.
SIZED, SIZED_FOR_A_GPU = 256, 1024
DRAWS, FAR = 24, 10**9 + 7  # for one shape with dimensions, and the indices between them
SILVER = math.sqrt(2) - 1  # steps of an irrational size spread the finishes evenly


class Sampler:
    def __init__(self, model: Model, request: Request, extras: tuple[str, ...] = ("uvs",)) -> None:
        """`extras` are as `build_shapes` takes them."""
        self.model, self.request = model, (request := request.settled(model.description))
        self._extras = ("uvs", "normals") if request.subdivide else extras  # it needs both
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

    def _built(
        self, runtime: Runtime, batch: Sequence[tuple[int, Arrangement]], latents: Floats
    ) -> Iterator[Shape]:
        request, arrangements = self.request, [arrangement for _, arrangement in batch]
        about = arrangements, latents, list(starmap(self._finish, batch)), request.detail, runtime
        for shape in build_shapes(self.model, request.decoder, *about, extras=self._extras):
            yield subdivided(shape, cuts) if (cuts := request.subdivide) else shape

    def drawn(self, *indices: int) -> Estimate:
        """Stretched to the sizes that were asked for, but not yet solved for any dimension."""
        model, request, arrangements = self.model, self.request, [*map(self.arrangement, indices)]
        latents = np.array([*map(self.latents, indices, arrangements)])
        first = start(model, request.decoder, arrangements, latents)
        if assortment := model.description.assortment:
            free = [{*assortment.foreign_sizes(a)} - {*request.dimensions} for a in arrangements]
            first = stretching.each_into_spans(model, request.decoder, first, free, request.detail)
        return stretching.stretched(model, request.decoder, first, self._wanted, request.detail)

    def _attempt(
        self,
        runtime: Runtime,
        indices: Sequence[int],
        first: Estimate,
        rows: list[int],
        aims: Sequence[dimensions.Values],
    ) -> tuple[Estimate, list[Shape], list[dict[str, float]]]:
        model, request, shapes = self.model, self.request, list[Shape]()
        met = dimensions.meet(model, request.decoder, first.only(rows), aims, request.detail)
        chosen = [(indices[row], first.arrangements[row]) for row in rows]
        for batch in batches(model, runtime, request.decoder, chosen, request.detail):
            shapes += self._built(runtime, batch, met.latents[len(shapes) :][: len(batch)])
        about = model.description
        return met, shapes, [dimensions.measure_shape(about, s, self._wanted) for s in shapes]

    def _solved(self, runtime: Runtime, indices: Sequence[int]) -> Sequence[Shape | Dimension]:
        attempt = partial(self._attempt, runtime, indices, first := self.drawn(*indices))
        return dimensions.checked_together(self.model, self._wanted, first, attempt)

    @one_thread()
    def _sized(self, runtime: Runtime, indices: Sequence[int]) -> list[Shape | Dimension]:
        """A draw that cannot be given the dimensions gives way to one from far down the seed."""
        results = list(self._solved(runtime, indices))
        for draw in range(1, DRAWS):
            if not (rows := [r for r, each in enumerate(results) if isinstance(each, Dimension)]):
                break
            others = self._solved(runtime, [indices[row] + draw * FAR for row in rows])
            for row, other in zip(rows, others, strict=True):
                results[row] = other
        return results

    def _sized_shapes(self, runtime: Runtime, indices: Sequence[int]) -> Iterator[Shape]:
        size = SIZED if runtime.device.name == "cpu" else SIZED_FOR_A_GPU
        for first in range(0, len(indices), size):
            for result in self._sized(runtime, indices[first : first + size]):
                if isinstance(result, Dimension):
                    raise ShapewrightError(
                        f"No sound shape was found with that {dimensions.title(result)}. "
                        "Give a more usual value, or fewer dimensions."
                    )
                yield result

    def device(self, count: int) -> Device:
        """On which that many shapes are decoded."""
        return runtime_for(self.model, count).device

    def shapes(self, indices: Sequence[int]) -> Iterator[Shape]:
        runtime = runtime_for(self.model, len(indices))
        if self._is_sized:
            yield from self._sized_shapes(runtime, indices)
            return
        request, chosen = self.request, ((index, self.arrangement(index)) for index in indices)
        for batch in batches(self.model, runtime, request.decoder, chosen, request.detail):
            yield from self._built(runtime, batch, np.array(list(starmap(self.latents, batch))))


class FormatOneSampler(Sampler):
    """Makes the shapes that a manifest of format 1 lists: as they were, and so unchecked."""

    def _values(self) -> dimensions.Values:
        return {replace(d, kind=FORMAT_ONE + d.kind): v for d, v in super()._values().items()}

    def _solved(self, runtime: Runtime, indices: Sequence[int]) -> Sequence[Shape | Dimension]:
        rows, aims = list(range(len(indices))), [self._wanted] * len(indices)
        return self._attempt(runtime, indices, self.drawn(*indices), rows, aims)[1]
