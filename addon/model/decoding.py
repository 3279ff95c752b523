"""From the latents of many shapes, of any styles, to their vertices, without leaving the device.

The decoder runs once, on batches of shapes that share a style and so its weights. Then each part
is one matrix product, for all the shapes that have it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import TypeVar

import numpy as np

from ..arrays import Floats, Ints, runs, starts
from ..runtime.sessions import DeviceTensor, alone_on, plain_runtime
from .decoder import Decoder
from .description import Arrangement
from .model import Model
from .template import DETAILS

T = TypeVar("T")
# A product with one row is rounded differently, and a shape must not depend on its batch.
_FEWEST_ROWS = 2
_FETCH = 8  # fetching a style's weights takes as long as this many rows


def _footprint(model: Model, decoder: str, detail: str, arrangement: Arrangement) -> int:
    """The bytes of one shape's vertices, and of the decoder's widest layer."""
    meshes = (model.parts[name].meshes[DETAILS.index(detail)] for name in arrangement.parts)
    layer = model.decoder(decoder).sizes.width * len(
        model.description.styles[arrangement.style].slots
    )
    return 4 * (3 * sum(len(mesh.template_indices) for mesh in meshes) + layer)


def batches(
    model: Model, decoder: str, shapes: Iterable[tuple[T, Arrangement]], detail: str
) -> Iterator[list[tuple[T, Arrangement]]]:
    """The same shapes, as many at a time as the device has room for."""
    batch: list[tuple[T, Arrangement]] = []
    room = budget = model.runtime.device.budget
    footprint = cache(partial(_footprint, model, decoder, detail))
    for shape in shapes:
        if (size := footprint(shape[1])) > room and batch:
            yield batch
            batch, room = [], budget
        batch.append(shape)
        room -= size
    if batch:
        yield batch


def _style_batches(styles: Ints) -> tuple[Ints, Ints]:
    """For shapes sorted by style: the shape in each row of each batch [G, C], and each shape's own
    row among all those. A style's last batch is filled up with its last shape."""
    counts = np.unique(styles, return_counts=True)[1]
    # Larger batches fetch weights less often, and leave more rows to fill.
    size = min(math.isqrt(2 * _FETCH * len(styles) // len(counts)), counts.max())
    size = max(size, _FEWEST_ROWS)
    padded, first = -(-counts // size) * size, starts(counts)
    style, shapes = runs(first[:-1], padded)
    style_batches = np.minimum(shapes, first[style + 1] - 1).reshape(-1, size)
    return style_batches, runs(starts(padded)[:-1], counts)[1]


def _codes(
    decoder: Decoder, arrangements: Sequence[Arrangement], latents: Floats
) -> tuple[DeviceTensor, Ints, Ints]:
    """The codes; and shape by shape, the number of each of its parts and the row of that code."""
    numbers = {each: number for number, each in enumerate(dict.fromkeys(arrangements))}
    kinds = np.fromiter(map(numbers.__getitem__, arrangements), np.intp, len(arrangements))
    styles, exists = decoder.structure(list(numbers))
    styles, exists = styles[kinds], exists[kinds]
    # Shapes of one arrangement go together, so that a batch needs few slots.
    order = np.argsort(styles.astype(np.intp) * len(numbers) + kinds)
    style_batches, positions = _style_batches(styles[order])
    style_batches, positions = order[style_batches], positions[np.argsort(order)]
    wanted = np.asarray((present := exists[style_batches]).any(1))
    inputs = decoder.inputs(styles[style_batches[:, 0]], present, latents[style_batches], wanted)
    codes = decoder.runtime.queue(decoder.name, inputs, "codes")

    shapes, slots = np.nonzero(exists)
    style_batch, row = np.divmod(positions, style_batches.shape[1])
    items = wanted.cumsum().reshape(wanted.shape)[style_batch[shapes], slots] - 1
    return (
        codes,
        decoder.slot_parts[styles[shapes], slots],
        items * style_batches.shape[1] + row[shapes],
    )


def queue_vertices(
    model: Model, decoder: str, arrangements: Sequence[Arrangement], latents: Floats, detail: str
) -> dict[str, DeviceTensor]:
    """For each part that occurs, its vertices [N, 3 V] in the shapes that have it, in their order.
    There may be a spare row."""
    codes, numbers, rows = _codes(model.decoder(decoder), arrangements, latents)
    parts, runtime = list(model.parts.values()), plain_runtime(model.runtime.device.name)
    rows = rows[np.argsort(numbers, kind="stable")].astype(np.int32)
    bounds, tensors = starts(counts := np.bincount(numbers)), {}
    for number in np.flatnonzero(counts):
        part, own = parts[number], rows[bounds[number] : bounds[number + 1]]
        basis, mean = model.bases.on_device(part, detail)
        inputs = {
            "codes": codes,
            "rows": own if len(own) >= _FEWEST_ROWS else own.repeat(_FEWEST_ROWS),
            "rank": np.array([model.description.ranks[part.name]], np.int64),
            "basis": basis,
            "mean": mean,
        }
        tensors[part.name] = runtime.queue("vertices", inputs, "vertices")
    return tensors


def decode_vertices(
    model: Model, decoder: str, arrangements: Sequence[Arrangement], latents: Floats, detail: str
) -> dict[str, Floats]:
    """The same on the host, as [N, V, 3]."""
    with alone_on(model.runtime.device.name):  # letting go of a buffer uses the device too
        tensors = queue_vertices(model, decoder, arrangements, latents, detail)
        finite = model.decoder(decoder).finite
        fetched = {name: finite(tensors.pop(name).fetch()) for name in list(tensors)}
    return {name: rows.reshape(len(rows), -1, 3) for name, rows in fetched.items()}
