"""The vertices of any mix of parts, in a few calls of a GPU.

A call for each part would leave the GPU waiting for the host. So the bases are cut into tiles of a
few vertices, and those of parts with about the same rank are kept on the device as one table. One
batched product then takes any codes through any of a table's tiles.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Ints, runs, starts
from ..runtime.graph_files import GraphFile
from ..runtime.sessions import GPU_BUDGET, PLAIN_GRAPHS, Derived, DeviceTensor, Runtime
from .bases import Bases
from .decoder import Codes, equal_batches
from .template import Part

TILE = 28  # vertices; a part's last tile is filled up, and that comes back from the device too
SHORTEST = 12  # a table's rank may be this or twice its lowest part's, whichever is more
_MOST_TILES = GPU_BUDGET // (12 * TILE)  # rows of a tile in one tensor


class Block(NamedTuple):
    """Some parts' vertices on a device: part by part, and within a part shape by shape."""

    tensor: DeviceTensor
    parts: Sequence[int] | Ints  # by number
    counts: Sequence[int] | Ints  # of each one's shapes
    tile: int = 1  # a part's vertices are filled up to a multiple of this


class _Table:
    def __init__(self, bases: Bases, parts: Sequence[Part], detail: str) -> None:
        self._bases, self._parts, self._detail = bases, parts, detail
        self.rank = max(bases.ranks[part.name] for part in parts)
        self.bounds = starts([_tile_count(part, detail) for part in parts])
        self.graph = Derived("tiles", self._content)

    def _content(self) -> bytes:
        table = np.zeros((self.bounds[-1], self.rank + 1, 3 * TILE), np.float32)
        for part, first, last in zip(self._parts, self.bounds, self.bounds[1:], strict=False):
            rows = self._bases.unpacked(part, self._detail)
            rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % TILE), (0, 0)))
            tiles = rows.reshape(len(rows), -1, 3 * TILE).swapaxes(0, 1)
            table[first:last, : len(rows) - 1], table[first:last, -1] = tiles[:, :-1], tiles[:, -1]
        graph = GraphFile(PLAIN_GRAPHS, "tiles")
        graph.add_constant("rank", np.array([self.rank], np.int64))
        graph.add_constant("bases", table[:, :-1])
        graph.add_constant("means", table[:, -1:])
        return graph.only("vertices")


def _tile_count(part: Part, detail: str) -> int:
    return -(-part.size_at(detail) // TILE)


def _tables(bases: Bases, parts: Mapping[int, Part], detail: str) -> Iterator[list[int]]:
    ranks = {n: bases.ranks[part.name] for n, part in parts.items() if part.size_at(detail)}
    table, tiles = list[int](), 0
    for number in sorted(ranks, key=ranks.__getitem__):
        tiles += (own := _tile_count(parts[number], detail))
        rank = ranks[number]
        if table and (rank > max(2 * ranks[table[0]], SHORTEST) or rank * tiles > _MOST_TILES):
            yield table
            table, tiles = [], own
        table.append(number)
    yield from [table] * bool(table)


class Tiles:
    """The bases of some `parts`, by their numbers. A table goes to a device when first needed."""

    def __init__(self, bases: Bases, parts: Mapping[int, Part], detail: str) -> None:
        self._tables = [
            (np.array(numbers), _Table(bases, [parts[number] for number in numbers], detail))
            for numbers in _tables(bases, parts, detail)
        ]

    def queue(self, runtime: Runtime, codes: Codes) -> Iterator[Block]:
        bounds = starts(codes.counts)
        for numbers, table in self._tables:
            # Each use of one of the table's parts: which part that is, and the row of its code.
            kinds, uses = runs(bounds[numbers], codes.counts[numbers])
            if not len(uses):
                continue
            batches, places = equal_batches(kinds)
            rows, size = codes.rows[uses[batches]], batches.shape[1]
            first_tiles, lengths = (a[kinds[batches[:, 0]]] for a in _spans(table.bounds))
            for some in _within(lengths, _MOST_TILES // max(size, table.rank, SHORTEST)):
                used = slice(batches[some.start, 0], batches[some.stop - 1, -1] + 1)
                items, tiles = runs(first_tiles[some], lengths[some])
                inputs = {
                    "rows": rows[some],
                    "items": items,
                    "tiles": tiles,
                    "order": _order(places[used] - some.start * size, lengths[some], size),
                }
                given = {name: each.astype(np.int32, copy=False) for name, each in inputs.items()}
                tensor = runtime.queue(table.graph, {"codes": codes.tensor, **given})
                counts = np.bincount(kinds[used])
                yield Block(tensor, numbers[counts.nonzero()], counts[counts > 0], TILE)


def _spans(bounds: Ints) -> tuple[Ints, Ints]:
    return bounds[:-1], np.diff(bounds)


def _within(sizes: Ints, most: int) -> Iterator[slice]:
    """Runs of things whose sizes add up to no more than that, or else single things."""
    bounds, first = starts(sizes), 0
    while first < len(sizes):
        last = max(int(bounds.searchsorted(bounds[first] + most, "right")) - 1, first + 1)
        yield slice(first, first := last)


def _order(places: Ints, lengths: Ints, size: int) -> Ints:
    """The product has a batch's tiles in turn, each for all its `size` rows. These are the indices
    of the tiles of the rows at those `places`, row by row. The batches have `lengths` tiles."""
    batches, rows = np.divmod(places, size)
    bounds = starts(own := lengths[batches])
    order = np.repeat(((starts(lengths)[batches] - bounds[:-1]) * size + rows).astype("i4"), own)
    order += np.arange(0, size * len(order), size, dtype=np.int32)
    return order
