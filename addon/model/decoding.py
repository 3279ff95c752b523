"""From the latents of many shapes, of any styles, to their vertices, without leaving the device.

The decoder runs once. Then each part is one matrix product, for all the shapes that have it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np

from ..arrays import Floats, starts
from ..runtime.sessions import DeviceTensor, alone_on, plain_runtime
from .decoder import FEWEST_ROWS
from .description import Arrangement
from .model import Model
from .template import DETAILS

T = TypeVar("T")


def _footprint(model: Model, decoder: str, detail: str, arrangement: Arrangement) -> int:
    """The bytes of one shape's vertices, and of the decoder's widest layer."""
    meshes = (model.parts[name].meshes[DETAILS.index(detail)] for name in arrangement.parts)
    vertices = sum(len(mesh.template_indices) for mesh in meshes)
    return 12 * vertices + model.decoder(decoder).footprint(arrangement)


def batches(
    model: Model, decoder: str, shapes: Iterable[tuple[T, Arrangement]], detail: str
) -> Iterator[list[tuple[T, Arrangement]]]:
    """The same shapes, as many at a time as the device has room for."""
    batch: list[tuple[T, Arrangement]] = []
    room = budget = model.runtime.device.budget
    footprint = lru_cache(maxsize=4096)(partial(_footprint, model, decoder, detail))
    for shape in shapes:
        if (size := footprint(shape[1])) > room and batch:
            yield batch
            batch, room = [], budget
        batch.append(shape)
        room -= size
    if batch:
        yield batch


def queue_vertices(
    model: Model, decoder: str, arrangements: Sequence[Arrangement], latents: Floats, detail: str
) -> dict[str, DeviceTensor]:
    """For each part that occurs, its vertices [N, 3 V] in the shapes that have it, in their order.
    There may be a spare row. A part that the level of detail lacks is left out."""
    codes, numbers, rows = model.decoder(decoder).queue_codes(arrangements, latents)
    parts, runtime = list(model.parts.values()), plain_runtime(model.runtime.device.name)
    rows = rows[np.argsort(numbers, kind="stable")].astype(np.int32)
    bounds, tensors = starts(counts := np.bincount(numbers)), {}
    for number in np.flatnonzero(counts):
        part, own = parts[number], rows[bounds[number] : bounds[number + 1]]
        if not part.exists_at(detail):
            continue
        basis, mean = model.bases.on_device(part, detail)
        inputs = {
            "codes": codes,
            "rows": own if len(own) >= FEWEST_ROWS else own.repeat(FEWEST_ROWS),
            "rank": np.array([model.description.ranks[part.name]], np.int64),
            "basis": basis,
            "mean": mean,
        }
        tensors[part.name] = runtime.queue("vertices", inputs, "vertices")
    return tensors


def decode_vertices(
    model: Model, decoder: str, arrangements: Sequence[Arrangement], latents: Floats, detail: str
) -> dict[str, Floats]:
    """The same on the host, as [N, V, 3], where V is 0 for a part that is left out."""
    with alone_on(model.runtime.device.name):  # letting go of a buffer uses the device too
        tensors = queue_vertices(model, decoder, arrangements, latents, detail)
        finite = model.decoder(decoder).finite
        fetched = {name: finite(tensors.pop(name).fetch()) for name in list(tensors)}
    absent = {name for each in arrangements for name in each.parts} - fetched.keys()
    found = dict.fromkeys(absent, np.empty((len(arrangements), 0, 3), np.float32))
    return found | {name: rows.reshape(len(rows), -1, 3) for name, rows in fetched.items()}
