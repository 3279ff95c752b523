"""Time each level of detail into the scene, beside the share of that which is sampling."""

from collections.abc import Iterator
from functools import partial

import bpy
from batch_times import Row, arrays, clear
from freezes import OperatorRow, watched

from shapewright.model.template import DETAILS

COUNT = 1000


def details(device: str) -> Iterator[Row]:
    """Each after a batch from another seed, which loads every style."""
    for detail in DETAILS:
        sample = partial(bpy.ops.shapewright.sample, count=COUNT, detail=detail)
        sample(seed=7)
        clear(device)
        total, freeze = watched(partial(sample, seed=COUNT))
        clear(device)
        yield OperatorRow(
            f"Into the scene at {detail}", "operator", COUNT, total / COUNT, 0, freeze
        )
        yield from arrays(device, f"Into arrays at {detail}", COUNT, detail=detail)
