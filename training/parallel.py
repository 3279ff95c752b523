"""Work spread over the cores, with a progress bar."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from shapewright.runtime.cores import cores

T = TypeVar("T")
R = TypeVar("R")
MOST_WORKERS = 61 if sys.platform == "win32" else sys.maxsize  # that a pool can wait for


def _use_one_thread() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # for libraries that are yet to load
    threadpool_limits(1)


def each(work: Callable[[T], R], items: Sequence[T], title: str) -> list[R]:
    """Workers start afresh, because a forked copy of ONNX Runtime or PyTorch may hang."""
    count = min(len(items), cores(), MOST_WORKERS)
    if count < 2:
        return [work(item) for item in tqdm(items, title, disable=None)]
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(count, context, _use_one_thread) as pool:
        results = pool.map(work, items, chunksize=len(items) // 200 + 1)
        return list(tqdm(results, title, len(items), disable=None))
