"""Work spread over the cores, with a progress bar."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from shapewright.runtime import cores

T = TypeVar("T")
R = TypeVar("R")


def each(work: Callable[[T], R], items: Sequence[T], title: str) -> list[R]:
    """Workers start afresh, because a forked copy of ONNX Runtime or PyTorch may hang."""
    count = min(len(items), cores())
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(count, context, threadpool_limits, (1,)) as pool:
        return list(tqdm(pool.map(work, items), title, len(items), disable=None))
