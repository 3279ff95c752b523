"""Choose a device by running on it.

That a session opens shows little: a virtual machine's adapter is the CPU in disguise, and CUDA
finds out that it lacks cuDNN, or a kernel for the card, only when a graph runs.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from timeit import timeit
from typing import TypeVar

import numpy as np

from ..arrays import Floats
from ..errors import ShapewrightError
from .providers import DEVICES, PROVIDERS, gpus
from .sessions import Device, DeviceError, plain_runtime

T = TypeVar("T")
AGREEMENT = 1e-2  # a GPU's trial must be this near the CPU's, relative to its size or to 1


@cache
def _beats_the_cpu(device: str) -> bool:
    """At a product that takes a core several milliseconds. A GPU's first run compiles shaders."""
    rows = np.random.default_rng(0).random((1024, 256), np.float32)
    inputs = {"rows": rows, "columns": np.ascontiguousarray(rows.T)}
    gpu, cpu = (partial(plain_runtime(name).run, "nearest", inputs) for name in (device, "cpu"))
    gpu(), cpu()
    return any(timeit(gpu, number=1) < timeit(cpu, number=1) for _ in range(2))


def on_device(device: str, load: Callable[[Device], T], trial: Callable[[T], Floats]) -> T:
    """What `load` makes for the named device, or for the first that serves `auto`.

    A GPU serves if it gives the CPU's result for the `trial`, which is to run every graph. For
    `auto`, it must also be faster.
    """
    if device not in DEVICES:
        raise ShapewrightError(f"No device {device!r}. Choose from: {', '.join(DEVICES)}.")
    expected = cache(lambda: trial(load(Device("cpu"))))
    reasons: list[str] = []
    for name in gpus() if device == "auto" else {device} - {"cpu"}:
        title = PROVIDERS[name].title
        try:
            if (is_slow := not _beats_the_cpu(name)) and device == "auto":
                raise DeviceError(f"{title} is slower than the CPU here, as a software adapter is")
            right = expected()
            loaded = load(Device(name, tuple(reasons), is_slow))
            if not np.allclose(trial(loaded), right, AGREEMENT, AGREEMENT):
                raise DeviceError(f"{title} gives wrong results; update the GPU's driver")
        except DeviceError as error:
            if device == name:
                raise DeviceError(error.cause, "Or choose the device 'auto'") from error
            reasons.append(f"{error.cause}.")
        else:
            return loaded
    return load(Device("cpu", tuple(reasons)))
