"""Which of a part's vertices the formulas for UVs and normals read, and in what order.

Those formulas know nothing of any mesh. They work through *lists*, with a row for each entry and a
column for each shape, and a *link* says which entry of one list each entry of another takes.
"""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, runs, starts
from ..runtime.keeping import kept
from .template import Part, PartMesh

Wiring: TypeAlias = dict[str, NDArray[Any]]  # by link
FAN = 4  # faces round a normal, beyond which its fan is a wide one


class Link(NamedTuple):
    along: str  # the list that it is as long as
    into: tuple[str, ...]  # the lists that it indexes, end to end; none if it holds floats


_VERTICES, _VALUES = ("vertices",), ("steps", "flats", "flats")
# For each formula. The list that has its own name is its result.
LINKS: Mapping[str, Mapping[str, Link]] = {
    "uvs": {
        **dict.fromkeys(("before", "after"), Link("steps", _VERTICES)),
        **{f"island_corner{i}": Link("islands", _VERTICES) for i in range(4)},
        "flat_vertex": Link("flats", _VERTICES),
        "flat_island": Link("flats", ("islands",)),
        **dict.fromkeys(("start", "end"), Link("runs", _VALUES)),
        **dict.fromkeys(("first_run", "last_run"), Link("runs", ("runs",))),
        "middle": Link("runs", ()),
        "value": Link("uvs", _VALUES),
        "run": Link("uvs", ("runs",)),
    },
    "normals": {
        **{f"face_corner{i}": Link("faces", _VERTICES) for i in range(4)},
        "wide_fan": Link("wide_fans", ("faces",)),
        **{f"fan{i}": Link("normals", ("faces", "wide_fans")) for i in range(FAN)},
    },
}


def result_size(kind: str, mesh: PartMesh) -> tuple[int, int]:
    """Of one shape's vertices, UVs or normals."""
    if kind == "uvs":
        return int(mesh.island_starts[-1]), 2
    return mesh.normal_count if kind == "normals" else len(mesh.template_indices), 3


def _never_empty(wiring: Mapping[str, Ints]) -> Wiring:
    return {
        name: np.ascontiguousarray(each if len(each) else np.zeros((1, *each.shape[1:])), np.int32)
        for name, each in wiring.items()
    }


def longest_line(mesh: PartMesh) -> int:
    return int(mesh.islands[mesh.islands[:, 2] == 0, :2].max(initial=0))


def _packed(lengths: Ints, room: int) -> Ints:
    """Where each line starts, if none may cross a multiple of `room`."""
    found, end = [], 0
    for length in lengths.tolist():
        found.append(start := end + -end % room * (end % room + length > room))
        end = start + length
    return np.array(found, int)


def uv_wiring(mesh: PartMesh, room: int = 0) -> Wiring:
    """A point of a flat island is projected on the island's two axes. Any other has as its u its
    distance from the middle of its row, and as its v that from the middle of its column.

    Those values lie in *runs*: every row, every column, each flat island's u, and each one's v. A
    run then needs only an offset, which puts the middle between its island's first and last point
    where it is wanted. `middle` is here an index into those places, flattened.
    """
    (rows, columns, is_flat), first = mesh.islands.T.astype(int), mesh.island_starts[:-1]
    bent, flat, sizes = np.flatnonzero(is_flat == 0), np.flatnonzero(is_flat), rows * columns
    island, number = runs(0, sizes[bent])
    height, width, start = (each[bent][island] for each in (rows, columns, first))
    by_rows, by_columns = start + number, start + number % height * width + number // height
    flat_island, projected = runs(first[flat], sizes[flat])

    lines = np.concatenate([columns[bent].repeat(rows[bent]), rows[bent].repeat(columns[bent])])
    line_starts = _packed(lines, room) if room else starts(lines)[:-1]
    steps = runs(line_starts, lines)[1]
    after = np.zeros(steps.max(initial=0) + 1, np.int32)
    after[steps] = mesh.uv_vertices[np.concatenate([by_rows, by_columns])]
    before = np.roll(after, 1)
    before[line_starts] = after[line_starts]

    # Each number's place in the result [U, 2], and among the values.
    places = np.concatenate([2 * by_rows, 2 * by_columns + 1, 2 * projected, 2 * projected + 1])
    values = np.concatenate([steps, len(after) + np.arange(2 * len(projected))])
    lengths = np.concatenate([lines, sizes[flat], sizes[flat]])
    value, run, bounds = np.empty_like(places), np.empty_like(places), starts(lengths)
    value[places], run[places] = values, np.arange(len(lengths)).repeat(lengths)
    point, axis = np.divmod(places[bounds[:-1]], 2)
    own = mesh.island_starts.searchsorted(point, "right") - 1
    corners = first + np.array([0 * sizes, columns - 1, sizes - 1, sizes - columns])
    return _never_empty(
        {
            "before": before,
            "after": after,
            **{f"island_corner{i}": mesh.uv_vertices[corners[i, flat]] for i in range(4)},
            "flat_vertex": mesh.uv_vertices[projected],
            "flat_island": flat_island,
            "start": values[bounds[:-1]],
            "end": values[bounds[1:] - 1],
            "first_run": run[2 * corners[0, own] + axis],
            "last_run": run[2 * corners[2, own] + axis],
            "middle": 2 * own + axis,
            "value": value,
            "run": run,
        }
    )


def centred(wiring: Wiring, middles: Floats | None) -> Wiring:
    """With each island at one of the `middles` [I, 2], or else at the origin."""
    index = wiring["middle"][:, None]
    if middles is None or not len(middles):
        return wiring | {"middle": np.zeros(index.shape, np.float32)}
    return wiring | {"middle": middles.take(index)}


@kept()
def middles_of(part: Part) -> Floats | None:
    """Each island shows another piece of a texture, which depends on neither the level of detail
    nor the other parts. None, if its islands are packed instead."""
    if not part.meshes[0].in_metres:
        return None
    random = np.random.default_rng(zlib.crc32(part.name.encode()))
    return random.random((len(part.meshes[0].islands), 2), np.float32)


def normal_wiring(mesh: PartMesh) -> Wiring:
    """A normal is the sum of its fan of faces. The first face has no area, and fills fans up."""
    normals = mesh.normal_quads.ravel()
    counts, faces = np.bincount(normals), np.append(normals.argsort(kind="stable") // 4 + 1, 0)
    first, wide = starts(counts)[:-1], np.flatnonzero(counts > FAN)

    def fans(some: Ints | slice, size: int) -> Ints:
        ranks = np.arange(size, dtype=np.int32)[:, None]
        return faces.take(np.where(ranks < counts[some], first[some] + ranks, -1))

    narrow = fans(slice(None), FAN)
    narrow[0, wide], narrow[1:, wide] = len(mesh.quads) + 1 + np.arange(len(wide)), 0
    return _never_empty(
        {
            **{f"face_corner{i}": np.insert(mesh.quads[:, i], 0, 0) for i in range(4)},
            "wide_fan": fans(wide, counts[wide].max(initial=1)).T,
            **{f"fan{i}": narrow[i] for i in range(FAN)},
        }
    )
