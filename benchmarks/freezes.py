"""How long an operator would keep Blender's window waiting, found without a window."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from unittest.mock import patch

from batch_times import Row, milliseconds

from shapewright.blender import base
from shapewright.steps import Steps, T


@dataclass(frozen=True)
class OperatorRow(Row):
    freeze: float = 0  # milliseconds


def watched(work: Callable[[], object]) -> tuple[float, float]:
    """The milliseconds that it takes, and the most between two redraws, had it been run from a
    button. Blender's own update of the scene counts only for an operator that has no steps."""
    waits: list[float] = []

    def in_slices(steps: Steps[T]) -> T:
        while True:
            began = time.perf_counter()
            try:
                while time.perf_counter() - began < base.TIME_SLICE:
                    next(steps)
            except StopIteration as done:
                result: T = done.value
                return result
            finally:
                waits.append(1000 * (time.perf_counter() - began))

    with patch.object(base, "run_to_end", in_slices):
        total = milliseconds(work)
    return total, max(waits, default=total)
