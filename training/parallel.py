"""Work spread over the cores, with a progress bar."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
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


@contextmanager
def _pool(count: int) -> Iterator[ProcessPoolExecutor]:
    """Workers start afresh, because a forked copy of ONNX Runtime or PyTorch may hang."""
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _use_one_thread)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def each(work: Callable[[T], R], items: Sequence[T], title: str) -> list[R]:
    count = min(len(items), cores(), MOST_WORKERS)
    if count < 2:
        return [work(item) for item in tqdm(items, title, disable=None)]
    with _pool(count) as pool:
        results = pool.map(work, items, chunksize=len(items) // 200 + 1)
        return list(tqdm(results, title, len(items), disable=None))


@contextmanager
def meanwhile(work: Callable[[T], R], items: Sequence[T]) -> Iterator[list[Future[R]]]:
    """In order, on every core but the caller's. What has not begun by the end is dropped."""
    with _pool(max(min(len(items), cores() - 1, MOST_WORKERS), 1)) as pool:
        yield [pool.submit(work, item) for item in items]
