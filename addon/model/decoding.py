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
from ..runtime.sessions import DeviceTensor, Runtime, alone_on, plain_runtime
from .decoder import FEWEST_ROWS, Codes
from .description import Arrangement
from .model import Model
from .surfaces import normals_of, uvs_of
from .template import DETAILS
from .tiles import Block, Tiles, filled_up
from .wiring import middles_of, result_size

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


def _part_by_part(
    model: Model, codes: Codes, detail: str, extras: Sequence[str]
) -> Iterator[Block]:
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
        (tensor,) = plain_runtime("cpu").queue("vertices", inputs)
        tensors, mesh = {"vertices": tensor}, part.meshes[DETAILS.index(detail)]
        vertices = tensor.value[: len(own)].reshape(len(own), -1, 3)
        for kind in extras:
            is_uvs = kind == "uvs"
            made = (
                uvs_of(mesh, vertices, middles_of(part)) if is_uvs else normals_of(mesh, vertices)
            )
            tensors[kind] = DeviceTensor(made, made.view)
        yield Block(tensors, [number], [len(own)])


@kept()
def _tiles(
    model: Model, detail: str, extras: tuple[str, ...], only: frozenset[str] | None
) -> Tiles:
    parts = {n: model.parts[name] for n, name in enumerate(model.parts) if not only or name in only}
    return Tiles(model.bases, parts, detail, extras)


def queue_parts(
    model: Model,
    runtime: Runtime,
    decoder: str,
    arrangements: Sequence[Arrangement],
    latents: Floats,
    detail: str,
    extras: tuple[str, ...] = (),
    only: frozenset[str] | None = None,
) -> list[Block]:
    """Their vertices, and as `extras` any of "uvs" and "normals". A part that the level of detail
    lacks is left out. A GPU is sent all the parts, unless it will `only` be asked for some."""
    codes = model.decoder(decoder).queue_codes(runtime, arrangements, latents)
    if runtime.device.name == "cpu":
        return list(_part_by_part(model, codes, detail, extras))
    return list(_tiles(model, detail, extras, only).queue(runtime, codes))


def decode_parts(
    model: Model,
    runtime: Runtime,
    decoder: str,
    arrangements: Sequence[Arrangement],
    latents: Floats,
    detail: str,
    extras: tuple[str, ...] = (),
    only: frozenset[str] | None = None,
) -> dict[str, dict[str, Floats]]:
    """The same on the host. For "vertices" and each extra, and each part that occurs: its points
    [N, V, 2 or 3] in the shapes that have it, in order. If V is 0, there may be spare rows."""
    names, level, about = list(model.parts), DETAILS.index(detail), (arrangements, latents, detail)
    pieces = {kind: defaultdict[str, list[Floats]](list) for kind in ("vertices", *extras)}
    with alone_on(runtime.device.name):  # letting go of a buffer uses the device too
        blocks = queue_parts(model, runtime, decoder, *about, extras, only)[::-1]
        while blocks:
            fetched = {kind: each.fetch().ravel() for kind, each in blocks[-1].tensors.items()}
            parts, counts, is_tiled = blocks.pop()[1:]
            model.decoder(decoder).finite(fetched["vertices"])
            for name, count in zip(map(names.__getitem__, parts), counts, strict=True):
                for kind, left in fetched.items():
                    size, width = result_size(kind, model.parts[name].meshes[level])
                    room = filled_up(kind, size) if is_tiled else size
                    own, fetched[kind] = left[: (end := count * room * width)], left[end:]
                    pieces[kind][name].append(own.reshape(count, room, width)[:, :size])
    absent = {name for each in arrangements for name in each.parts} - pieces["vertices"].keys()
    return {
        kind: dict.fromkeys(absent, np.empty((len(latents), 0, 2 if kind == "uvs" else 3), "f4"))
        | {name: np.concatenate(own) if own[1:] else own[0] for name, own in found.items()}
        for kind, found in pieces.items()
    }
