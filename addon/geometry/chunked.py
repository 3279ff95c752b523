"""Array operations in steps that stay short on a mesh of millions of faces."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats, Ints, components
from ..steps import Steps
from .nearest import nearest

ROWS = 1 << 17  # at once
PAIRS = 1 << 25  # of points, compared at once


def by_rows(
    work: Callable[..., NDArray[Any]], *arrays: NDArray[Any], rows: int = ROWS
) -> Steps[NDArray[Any]]:
    """The same as `work(*arrays)`, if each row of that depends only on the same row of these."""
    done = []
    for first in range(0, len(arrays[0]) or 1, rows):
        yield None
        done.append(work(*(array[first : first + rows] for array in arrays)))
    return done[0] if len(done) == 1 else np.concatenate(done)


def _ordered(keys: Ints) -> Steps[Ints]:
    """A stable sort's order. Sorting merely merges runs that are in order already."""
    order, rows = np.arange(len(keys)), ROWS
    while True:
        order = yield from by_rows(
            lambda own: own[keys[own].argsort(kind="stable")], order, rows=rows
        )
        if rows >= len(keys):
            return order
        rows *= 6


def grouped(keys: Ints) -> Steps[tuple[Ints, Ints, Ints]]:
    """The first with each key in order of value, each one's number among them, and the counts."""
    order = yield from _ordered(keys)
    ranked = yield from by_rows(keys.take, order)
    is_new = np.append(True, ranked[1:] != ranked[:-1])[: len(keys)]
    yield None
    numbers, bounds = np.empty(len(keys), np.intp), np.flatnonzero(is_new)
    numbers[order] = is_new.cumsum() - 1
    yield None
    return order[bounds], numbers, np.diff(bounds, append=len(keys))


def is_in(keys: Ints, others: Ints) -> Steps[Flags]:
    """The same as `np.isin`, for keys that are not negative."""
    known = np.append(np.sort(others), -1)
    return by_rows(lambda some: known[known[:-1].searchsorted(some)] == some, keys)


def connected(pairs: Ints, count: int) -> Steps[Ints]:
    """The same as `components`."""
    labels: Ints = np.arange(count)
    rows = 2 * ROWS
    for first in range(0, len(pairs), rows):
        yield None
        # In soup, few of the nodes are in any pair.
        nodes, own = np.unique(labels[pairs[first : first + rows]], return_inverse=True)
        merged = np.arange(count)
        merged[nodes] = nodes[components(own.reshape(-1, 2), len(nodes))]
        labels = merged[labels]
    return labels


def searched(
    search: Callable[[Floats, Floats, str], Ints], rows: Floats, among: Floats, device: str
) -> Steps[Ints]:
    """The same as `search(rows, among, device)`. A GPU is quick enough to be asked once."""
    size = PAIRS // len(among) + 1 if device == "cpu" else len(rows) + 1
    return by_rows(lambda some: search(some, among, device), rows, rows=size)


def nearest_in_steps(points: Floats, among: Floats, device: str = "cpu") -> Steps[Ints]:
    """Each point's nearest among the others."""
    return searched(lambda *given: nearest(*given)[0], points, among, device)
