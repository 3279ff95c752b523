"""Nearest points by brute force, as a graph: a squared distance is a row times a column."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints, length
from ..runtime.sessions import plain_runtime

CACHED = 1 << 18  # pairs at once on the CPU, whose products then stay in its cache
# The CPU compares this many pairs in a few milliseconds, which a GPU is sure to beat.
WORTH_A_CALL = 1 << 22


def factors(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """[N, D + 2] and [M, D + 2], whose rows' products are the squared distances from `a` to `b`."""
    left, right = (np.ones((len(x), x.shape[1] + 2), np.float32) for x in (a, b))
    left[:, :-2], right[:, :-2] = a, -2 * b
    left[:, -2], right[:, -1] = np.einsum("ni,ni->n", a, a), np.einsum("ni,ni->n", b, b)
    return left, right


def least(rows: Floats, among: Floats, device: str) -> Ints:
    """For each of the `rows`, the one `among` the others with which its product is least."""
    runtime = plain_runtime(device if len(rows) * len(among) >= WORTH_A_CALL else "cpu")
    pairs = CACHED if runtime.device.name == "cpu" else runtime.device.budget // 4
    size, columns = max(pairs // len(among), 1), np.ascontiguousarray(among.T)
    found: list[Ints] = [
        runtime.run("nearest", {"rows": rows[first : first + size], "columns": columns})[0]
        for first in range(0, len(rows), size)
    ]
    return found[0] if len(found) == 1 else np.concatenate([np.empty(0, int), *found])


def nearest(points: Floats, among: Floats, device: str = "cpu") -> tuple[Ints, Floats]:
    """Each point's nearest among the others, and its distance."""
    index = least(*factors(points - among[0], among - among[0]), device)
    return index, length(points - among[index])
