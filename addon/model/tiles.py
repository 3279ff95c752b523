"""The vertices, UVs and normals of any mix of parts, in a few calls of a GPU.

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
from .wired_tiles import ENTRIES, WiredTiles

TILE = 28  # vertices; a part's last tile is filled up, and that comes back from the device too
SHORTEST = 12  # a table's rank may be this or twice its lowest part's, whichever is more
_MOST_TILES = GPU_BUDGET // (12 * TILE)  # rows of a tile in one tensor
# For UVs and normals a tensor gets one of this many shares of that, since dozens are held at once.
SHARES = 4


class Block(NamedTuple):
    """Some parts on a device: part by part, and within a part shape by shape."""

    tensors: Mapping[str, DeviceTensor]  # "vertices", and any of "uvs" and "normals"
    parts: Sequence[int] | Ints  # by number
    counts: Sequence[int] | Ints  # of each one's shapes
    is_tiled: bool = False  # whether each one's results are filled up to whole tiles


class _Table:
    def __init__(
        self, bases: Bases, parts: Sequence[Part], detail: str, extras: Sequence[str]
    ) -> None:
        self._bases, self._parts, self._detail = bases, parts, detail
        self.rank = max(bases.ranks[part.name] for part in parts)
        self._wired = [WiredTiles(kind, parts, detail) for kind in extras]
        # For each result, each part's tiles.
        self.counts = {"vertices": np.array([_tile_count(part, detail) for part in parts])}
        self.counts |= {each.kind: each.counts[each.kind] for each in self._wired}
        self._bounds = starts(self.counts["vertices"])
        self.graph = Derived("tiles", self._content)

    def _content(self) -> bytes:
        table = np.zeros((self._bounds[-1], self.rank + 1, 3 * TILE), np.float32)
        for part, first, last in zip(self._parts, self._bounds, self._bounds[1:], strict=False):
            rows = self._bases.unpacked(part, self._detail)
            rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % TILE), (0, 0)))
            tiles = rows.reshape(len(rows), -1, 3 * TILE).swapaxes(0, 1)
            table[first:last, : len(rows) - 1], table[first:last, -1] = tiles[:, :-1], tiles[:, -1]
        graph = GraphFile(PLAIN_GRAPHS, "tiles")
        graph.add_constant("rank", np.array([self.rank], np.int64))
        graph.add_constant("bases", table[:, :-1])
        graph.add_constant("means", table[:, -1:])
        for each in self._wired:
            for name, constant in each.constants():
                graph.add_constant(name, constant)
        return graph.only(*self.counts)

    def floats(self, size: int, rank: int) -> Ints:
        """[parts, n] what a batch of `size` shapes fills of each tensor that may be the largest,
        where it takes that many rows of each basis."""
        own = 3 * TILE * max(size, rank) * self.counts["vertices"]
        return np.column_stack([own, *(size * n for each in self._wired for n in each.floats())])

    def inputs(self, parts: Ints, rows: Ints, places: Ints) -> dict[str, Ints]:
        """For batches of those `parts`, with the codes in those `rows` [batches, size]. Only the
        ones at some `places` among those are wanted."""
        lengths = self.counts["vertices"][parts]
        items, tiles = runs(self._bounds[parts], lengths)
        inputs = {"rows": rows, "items": items, "tiles": tiles}
        for each in self._wired:
            inputs |= each.inputs(parts, TILE * lengths)
        for kind, counts in self.counts.items():
            inputs[f"{kind}_order"] = _order(places, counts[parts], rows.shape[1])
        return {name: each.astype(np.int32, copy=False) for name, each in inputs.items()}


def filled_up(kind: str, size: int) -> int:
    """How many vertices, UV points or normals a part with that many has in a tiled block."""
    tile = {"vertices": TILE, "uvs": ENTRIES // 2, "normals": ENTRIES}[kind]
    return max(size + -size % tile, tile)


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
    """The bases of some `parts`, by their numbers, and their wirings for some `extras`. A table
    goes to a device when first needed."""

    def __init__(
        self, bases: Bases, parts: Mapping[int, Part], detail: str, extras: Sequence[str]
    ) -> None:
        self._shares = SHARES if extras else 1
        self._tables = [
            (np.array(numbers), _Table(bases, [parts[n] for n in numbers], detail, extras))
            for numbers in _tables(bases, parts, detail)
        ]

    def queue(self, runtime: Runtime, codes: Codes) -> Iterator[Block]:
        bounds, room = starts(codes.counts), 3 * TILE * _MOST_TILES // self._shares
        for numbers, table in self._tables:
            # Each use of one of the table's parts: which part that is, and the row of its code.
            kinds, uses = runs(bounds[numbers], codes.counts[numbers])
            if not len(uses):
                continue
            batches, places = equal_batches(kinds, room // int(table.floats(1, 0).max()))
            rows, size, parts = codes.rows[uses[batches]], batches.shape[1], kinds[batches[:, 0]]
            for some in _within(table.floats(size, max(table.rank, SHORTEST))[parts], room):
                used = slice(batches[some.start, 0], batches[some.stop - 1, -1] + 1)
                inputs = table.inputs(parts[some], rows[some], places[used] - some.start * size)
                tensors = runtime.queue(table.graph, {"codes": codes.tensor, **inputs})
                counts, named = np.bincount(kinds[used]), zip(table.counts, tensors, strict=True)
                yield Block(dict(named), numbers[counts.nonzero()], counts[counts > 0], True)


def _within(sizes: Ints, most: int) -> Iterator[slice]:
    """Runs of things whose sizes [things, n] each add up to no more than that, or single things."""
    totals, first = sizes.cumsum(0), 0
    while first < len(sizes):
        fitting = (totals - (totals[first] - sizes[first]) <= most).all(1)
        yield slice(first, first := max(int(fitting.sum()), first + 1))


def _order(places: Ints, lengths: Ints, size: int) -> Ints:
    """The product has a batch's tiles in turn, each for all its `size` rows. These are the indices
    of the tiles of the rows at those `places`, row by row. The batches have `lengths` tiles."""
    batches, rows = np.divmod(places, size)
    bounds = starts(own := lengths[batches])
    order = np.repeat(((starts(lengths)[batches] - bounds[:-1]) * size + rows).astype("i4"), own)
    order += np.arange(0, size * len(order), size, dtype=np.int32)
    return order
