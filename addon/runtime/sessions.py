"""Run a folder's graphs on one device."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from threading import RLock
from typing import Any

from ..errors import ShapewrightError
from .cores import cores
from .graph_files import read_graph
from .providers import PROVIDERS, Provider, UnusableError, first_line, open_session

PLAIN_GRAPHS = Path(__file__).resolve().parent / "graphs"  # those that have no weights
# The bytes that one batch may fill. On a GPU this is the buffer size that WebGPU promises of any
# adapter. Its provider does not refuse a tensor of twice that: it leaves the end unwritten.
CPU_BUDGET, GPU_BUDGET = 32 << 20, 128 << 20
THREADED, MOST_THREADS = ("dinov2",), 8
_OUT_OF_MEMORY = re.compile(r"out.?of.?memory|alloc\w*.fail|fail\w* to alloc|8007000E", re.I)
_GPU_LOCK = RLock()


class DeviceError(ShapewrightError):
    """A device cannot run a graph."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause

    def __str__(self) -> str:
        return " ".join(f"{sentence}." for sentence in self.args if sentence)


@dataclass(frozen=True)
class Device:
    name: str
    passed_over: tuple[str, ...] = ()  # why `auto` did not take each better device
    is_slow: bool = False  # whether one CPU core beats it

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.name]

    @property
    def title(self) -> str:
        return self.provider.title + " (slower than the CPU)" * self.is_slow

    @property
    def budget(self) -> int:
        return CPU_BUDGET if self.name == "cpu" else GPU_BUDGET


@dataclass(frozen=True)
class DeviceTensor:
    """A result that stays on the device, where other graphs can take it, until it is fetched."""

    value: Any
    fetch: Callable[[], Any]


@dataclass(frozen=True, eq=False)
class Derived:
    """A graph that is made from the one of that `name`, when a device first needs it."""

    name: str
    content: Callable[[], bytes]

    def __str__(self) -> str:
        return self.name


def alone_on(device: str) -> AbstractContextManager[object]:
    """A caller such as Dask may have threads, and all of WebGPU's sessions share one encoder."""
    return nullcontext() if device == "cpu" else _GPU_LOCK


class Runtime:
    """The graphs of one folder, all on one device."""

    def __init__(self, folder: Path, device: Device, most_threads: int = MOST_THREADS) -> None:
        self.device, self.folder, self._most_threads = device, folder, most_threads
        self._sessions: dict[str | Derived, Any] = {}

    def session(self, graph: str | Derived) -> Any:
        if (session := self._sessions.get(graph)) is None:
            path = self.folder / f"{graph}.onnx"
            content = read_graph(self.folder, graph) if isinstance(graph, str) else graph.content()
            try:
                with alone_on(self.device.name):
                    threads = min(cores(), self._most_threads) if str(graph) in THREADED else 1
                    session = open_session(content, self.device.name, threads)
                    self._sessions[graph] = session
            except UnusableError as reason:
                if self.device.name == "cpu":
                    raise ShapewrightError(
                        f"{path} is damaged, or is not an ONNX graph."
                    ) from reason
                raise DeviceError(f"{self.device.provider.title} cannot run: {reason}") from reason
        return session

    def close(self) -> None:
        """Frees the sessions, and what they hold on the device. They open again if need be."""
        with alone_on(self.device.name):
            self._sessions.clear()

    @contextmanager
    def _running(self, graph: str | Derived) -> Iterator[None]:
        try:
            with alone_on(self.device.name):
                yield
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            provider = self.device.provider
            cause = f"{provider.title} failed to run {graph}.onnx ({first_line(error)})"
            if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error)):
                cause += "; it is out of memory, so free some"
            else:
                cause += f"; {provider.remedy() or 'the files may not belong to one model'}"
            other = "Or choose the device 'cpu'" * (self.device.name != "cpu")
            raise DeviceError(cause, other) from error

    def run(self, graph: str | Derived, inputs: Mapping[str, Any]) -> list[Any]:
        session = self.session(graph)
        with self._running(graph):
            return list(session.run(None, inputs))

    def queue(
        self, graph: str | Derived, inputs: Mapping[str, Any], at_once: int = 0
    ) -> list[DeviceTensor]:
        """Nothing is copied back, so WebGPU works on while the next graph is being queued. But the
        last `at_once` outputs go straight to the host. The others are fetched all together."""
        session = self.session(graph)
        with self._running(graph):
            if not (memory := self.device.provider.memory):
                given = {
                    k: v.value if isinstance(v, DeviceTensor) else v for k, v in inputs.items()
                }
                return [DeviceTensor(each, each.view) for each in session.run(None, given)]
            binding, outputs = session.io_binding(), session.get_outputs()
            for name, value in inputs.items():
                if isinstance(value, DeviceTensor):
                    binding.bind_ortvalue_input(name, value.value)
                else:
                    binding.bind_cpu_input(name, value)
            held = len(outputs) - at_once
            for number, output in enumerate(outputs):
                binding.bind_output(output.name, memory if number < held else "cpu")
            session.run_with_iobinding(binding)
            binding.clear_binding_inputs()
            values, copies = binding.get_outputs(), cache(binding.copy_outputs_to_cpu)

        def fetch(number: int) -> Any:
            with self._running(graph):
                return copies()[number] if number < held else values[number].numpy().copy()

        return [DeviceTensor(value, partial(fetch, i)) for i, value in enumerate(values)]


@cache
def plain_runtime(device: str) -> Runtime:
    return Runtime(PLAIN_GRAPHS, Device(device))
