"""Names for the array types, and the few index operations that several modules need."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]


def unit(vectors: Floats) -> Floats:
    """Scale to length 1 along the last axis; zero vectors stay zero."""
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]


def length(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def box_of(points: Floats) -> Floats:
    """The least and the greatest coordinates [2, D]. Numpy reduces long rows far more quickly."""
    columns = np.ascontiguousarray(points.T)
    return np.array([columns.min(1), columns.max(1)])


def starts(counts: Ints | list[int]) -> Ints:
    """Where each of several runs begins when they are laid end to end, then their total."""
    bounds = np.zeros(len(counts) + 1, np.int32)
    np.add.accumulate(np.asarray(counts, np.int32), out=bounds[1:])
    return bounds


def runs(first: Ints | int, counts: Ints) -> tuple[Ints, Ints]:
    """Runs of consecutive integers, end to end: each integer's run, and the integer."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) + (first - np.cumsum(counts) + counts)[run]


def components(pairs: Ints, count: int) -> Ints:
    """Label each of `count` nodes with the lowest node that `pairs` [E, 2] connect it to."""
    label = np.arange(count)
    while True:
        a, b = label[pairs[:, 0]], label[pairs[:, 1]]
        if (a == b).all():
            return label
        np.minimum.at(label, np.maximum(a, b), np.minimum(a, b))
        while (label != (parent := label[label])).any():
            label = parent


def pair_keys(pairs: Ints) -> Ints:
    """One integer for each ordered pair, so that pairs can be sorted and looked up."""
    return (pairs[:, 0].astype(np.int64) << 32) | pairs[:, 1]


def sum_by(index: Ints, vectors: Floats, count: int) -> Floats:
    """Add up the rows of `vectors` that share an index."""
    return np.stack([np.bincount(index, column, count) for column in vectors.T], axis=1)


def unique_rows(rows: NDArray[Any]) -> tuple[Ints, Ints]:
    """The first of each different row, in order of value, and each row's number among those."""
    order = np.lexsort(rows.T[::-1])
    is_new = np.append(True, (rows[order[1:]] != rows[order[:-1]]).any(1))[: len(rows)]
    numbers = np.empty(len(rows), int)
    numbers[order] = is_new.cumsum() - 1
    return order[is_new], numbers
