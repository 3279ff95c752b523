"""The Sample operator."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from .. import api
from ..errors import ShapewrightError
from ..steps import Steps
from . import settings
from .base import LongOperator
from .deferred import layout, objects, scene

MOST_FACES = 45_000_000  # of a subdivided batch, which then fills about 7 GB
BATCH = 100  # the most shapes that are decoded in one step
COUNTED = 32  # the first shapes of a batch, whose faces stand for the others'


def _batches(indices: list[int]) -> Iterator[list[int]]:
    """The first are small, since they also wait for most of the parts to be unpacked."""
    done = 0
    while batch := indices[done : done + min(BATCH, done + BATCH // 10)]:
        yield batch
        done += len(batch)


class Sample(LongOperator):
    """Add new shapes in a grid at the 3D cursor"""

    bl_idname = "shapewright.sample"
    bl_label = "Sample"
    __annotations__ = settings.SAMPLING | settings.DIMENSIONS

    def _check_count(self, sampler: Any) -> None:
        kinds = map(sampler.arrangement, range(COUNTED))
        faces = sum(len(layout.layout_of(sampler.model, a.parts, self.detail).quads) for a in kinds)
        most = MOST_FACES * COUNTED // (faces * (1 + self.subdivide) ** 2)
        if self.count > most:
            raise ShapewrightError(
                f"With {self.subdivide} cuts, the count can be {most:,} at most."
            )

    def steps(self, context: Any) -> Steps[str]:
        model = settings.running_model(context, self.model)
        yield None
        sampler = api.sampler(
            model=model, **settings.options(self, 1 / scene.units_a_metre(context))
        )
        yield None
        if self.subdivide:
            self._check_count(sampler)
        styles, indices = model.description.styles, range(self.count)

        names = [f"{styles[sampler.style(index)].title} {self.seed}-{index}" for index in indices]
        # Blender keeps its data sorted by name, and searches from the end for each one's place.
        # This order also brings together the shapes that share parts.
        order = sorted(indices, key=lambda index: names[index].lower())
        pending: dict[int, Callable[[], Any]] = {}
        made, widest = [None] * self.count, 0.0
        options = {"separate": self.separate_parts, "asset": self.mark_assets}
        with objects.ObjectMaker(context, model, self.model) as maker:
            shapes = chain.from_iterable(map(sampler.shapes, _batches(order)))
            for index, shape in zip(order, shapes, strict=True):
                yield len(pending) / self.count
                pending[index] = maker.prepare(shape, names[index], **options)
                widest = max(widest, *(x.max() - x.min() for x in shape.positions.T[:2]))
            for index, finish in pending.items():
                yield None
                made[index] = finish()
            yield None
            cursor = context.scene.cursor.location
            scene.place_in_grid(context, made, float(widest) * maker.scale, cursor)
            yield None
            maker.link(made)
            scene.select_only(context, made)
        return f"Sampled {len(made)} on {sampler.device(min(self.count, BATCH)).title}"
