"""How many processor cores may be used."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

CGROUP = Path("/sys/fs/cgroup")


def cores() -> int:
    """How many this process is allowed, by its affinity, its container and its Slurm job."""
    limits = [len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1]
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["SLURM_CPUS_PER_TASK"]))
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # no quota reads "max", or -1
            quota, period = map(int, " ".join((CGROUP / f).read_text() for f in files).split())
            limits += [quota // period] * (quota > 0)
    return max(min(limits), 1)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """For work that is many small matrix products. On a busy machine, numpy's threads wait for
    each other at every one, and a fit takes twenty times as long."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield
