"""From the latents of many shapes, of any styles, to their vertices, without leaving the device.

The decoder runs once. Then on the CPU each part is one matrix product, for all the shapes that have
it. A GPU takes many parts at a time, as tiles.py describes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TypeVar

import numpy as np

from ..arrays import Floats, starts
from ..runtime.keeping import kept
from ..runtime.sessions import Runtime, alone_on, plain_runtime
from .decoder import FEWEST_ROWS, Codes
from .description import Arrangement
from .model import Model
from .tiles import Block, Tiles

T = TypeVar("T")
# Shapes in one request. The CPU decodes fewer in the time that it takes to try a GPU, compile its
# shaders and send it the bases.
WORTH_A_GPU = 20_000


def runtime_for(model: Model, count: int) -> Runtime:
    """Where to decode that many shapes."""
    return model.on_the_cpu if model.choice == "auto" and count < WORTH_A_GPU else model.runtime


def batches(
    model: Model,
    runtime: Runtime,
    decoder: str,
    shapes: Iterable[tuple[T, Arrangement]],
    detail: str,
) -> Iterator[list[tuple[T, Arrangement]]]:
    """The same shapes, as many at a time as the device has room for."""
    batch: list[tuple[T, Arrangement]] = []
    room = budget = runtime.device.budget
    vertices = cache(lambda name: model.parts[name].size_at(detail))
    widest = model.decoder(decoder).footprint
    for shape in shapes:
        if (size := 12 * sum(map(vertices, shape[1].parts)) + widest(shape[1])) > room and batch:
            yield batch
            batch, room = [], budget
        batch.append(shape)
        room -= size
    if batch:
        yield batch


def _part_by_part(model: Model, codes: Codes, detail: str) -> Iterator[Block]:
    bounds, names = starts(codes.counts).tolist(), list(model.parts)
    for number in np.flatnonzero(codes.counts).tolist():
        if not (part := model.parts[names[number]]).size_at(detail):
            continue
        own, rows = codes.rows[bounds[number] : bounds[number + 1]], model.bases.rows(part, detail)
        inputs = {
            "codes": codes.tensor,
            "rows": own if len(own) >= FEWEST_ROWS else own.repeat(FEWEST_ROWS),
            "rank": np.array([len(rows) - 1], np.int64),
            "basis": rows[:-1],
            "mean": rows[-1:],
        }
        yield Block(plain_runtime("cpu").queue("vertices", inputs), [number], [len(own)])


@kept()
def _tiles(model: Model, detail: str, only: frozenset[str] | None) -> Tiles:
    parts = {n: model.parts[name] for n, name in enumerate(model.parts) if not only or name in only}
    return Tiles(model.bases, parts, detail)


def queue_vertices(
    model: Model,
    runtime: Runtime,
    decoder: str,
    arrangements: Sequence[Arrangement],
    latents: Floats,
    detail: str,
    only: frozenset[str] | None = None,
) -> list[Block]:
    """A part that the level of detail lacks is left out. A GPU is sent the bases of all the parts,
    unless it will `only` be asked for some."""
    codes = model.decoder(decoder).queue_codes(runtime, arrangements, latents)
    if runtime.device.name == "cpu":
        return list(_part_by_part(model, codes, detail))
    return list(_tiles(model, detail, only).queue(runtime, codes))


def decode_vertices(
    model: Model,
    runtime: Runtime,
    decoder: str,
    arrangements: Sequence[Arrangement],
    latents: Floats,
    detail: str,
    only: frozenset[str] | None = None,
) -> dict[str, Floats]:
    """The same on the host. For each part that occurs, its vertices [N, V, 3] in the shapes that
    have it, in their order. Where V is 0, there may be spare rows."""
    names, pieces = list(model.parts), defaultdict[str, list[Floats]](list)
    with alone_on(runtime.device.name):  # letting go of a buffer uses the device too
        blocks = queue_vertices(model, runtime, decoder, arrangements, latents, detail, only)[::-1]
        while blocks:
            left = model.decoder(decoder).finite(blocks[-1].tensor.fetch()).reshape(-1, 3)
            parts, counts, tile = blocks.pop()[1:]
            for name, count in zip(map(names.__getitem__, parts), counts, strict=True):
                size = model.parts[name].size_at(detail)
                end = count * (size + -size % tile)
                pieces[name].append(left[:end].reshape(count, -1, 3)[:, :size])
                left = left[end:]
    absent = {name for each in arrangements for name in each.parts} - pieces.keys()
    found = dict.fromkeys(absent, np.empty((len(arrangements), 0, 3), np.float32))
    return found | {n: np.concatenate(own) if own[1:] else own[0] for n, own in pieces.items()}
