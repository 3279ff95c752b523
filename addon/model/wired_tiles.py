"""Many parts' wirings on a GPU, which joins those that a call needs.

Each list is cut into tiles. A call names the tiles of each of its batches of one part, and where
that batch's entries start in each list, so the host handles no index of any vertex.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Ints, runs, starts
from .template import DETAILS, Part
from .wiring import LINKS, Wiring, centred, longest_line, middles_of, normal_wiring, uv_wiring

ENTRIES = 80  # in a tile; a result's last is filled up, and that comes back from the device too
JOINED = 3  # the most lists that one link indexes


def offsets_name(lists: Sequence[str]) -> str:
    return "_".join([*lists, "offsets"])


class WiredTiles:
    """For the formula of that `kind`."""

    def __init__(self, kind: str, parts: Sequence[Part], detail: str) -> None:
        meshes, self.kind = [part.meshes[DETAILS.index(detail)] for part in parts], kind
        # Steps are summed within a tile, since WebGPU sums afresh for each entry.
        self._room = max(ENTRIES, *map(longest_line, meshes))
        self._links, self._wirings = (
            LINKS[kind],
            [
                centred(uv_wiring(mesh, self._room), middles_of(part))
                if kind == "uvs"
                else normal_wiring(mesh)
                for part, mesh in zip(parts, meshes, strict=True)
            ],
        )
        self._widths = {n: max(w[n][0].size for w in self._wirings) for n in self._links}
        self._sizes = {
            link.along: np.array([len(wiring[name]) for wiring in self._wirings])
            for name, link in self._links.items()
        }
        self.counts = {name: -(-own // self._tile(name)) for name, own in self._sizes.items()}

    def _tile(self, name: str) -> int:
        return self._room if name == "steps" else ENTRIES

    def constants(self) -> Iterator[tuple[str, Ints]]:
        """Each link's table [tiles, entries, width]. One that indexes several lists has a second,
        which says which."""
        yield "room", np.array([-1, self._room, 0], np.int64)
        for name, (along, into) in self._links.items():
            bounds, size = starts(self.counts[along]) * self._tile(along), self._widths[name]
            table = np.zeros((bounds[-1], size), self._wirings[0][name].dtype)
            lists = np.zeros(table.shape, np.int32)
            for number, wiring in enumerate(self._wirings):
                own = wiring[name].reshape(len(wiring[name]), -1)
                span = np.s_[bounds[number] : bounds[number] + len(own), : own.shape[1]]
                table[span] = own
                if into[1:]:
                    firsts = starts([self._sizes[each][number] for each in into])
                    lists[span] = firsts.searchsorted(own, "right") - 1
                    table[span] -= firsts[lists[span]]
            yield name, table.reshape(-1, self._tile(along), size)
            if into[1:]:
                yield f"{name}_lists", lists.reshape(-1, self._tile(along), size)

    def floats(self) -> Iterator[Ints]:
        """For each tensor that may be the graph's largest: each part's share, for one shape."""
        entries = {name: own * self._tile(name) for name, own in self.counts.items()}
        if self.kind == "normals":
            entries["faces"] += entries.pop("wide_fans") * self._widths["wide_fan"]
        return (own if name == "uvs" else 3 * own for name, own in entries.items())

    def inputs(self, parts: Ints, vertex_counts: Ints) -> Wiring:
        """For batches of those parts, which have room for that many vertices."""
        inputs, bounds = {}, {"vertices": starts(vertex_counts)}
        for name, counts in self.counts.items():
            batches, inputs[f"{name}_tiles"] = runs(starts(counts)[parts], counts[parts])
            inputs[f"{name}_batches"] = JOINED * batches[:, None, None]
            bounds[name] = starts(counts[parts]) * self._tile(name)
        for into in {link.into for link in self._links.values() if link.into}:
            offsets, first = np.zeros((len(parts), JOINED), np.int32), 0
            for column, name in enumerate(into):
                offsets[:, column] = first + bounds[name][:-1]
                first += bounds[name][-1]
            inputs[offsets_name(into)] = offsets.ravel()
        return inputs
