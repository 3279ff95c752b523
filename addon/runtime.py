"""Open ONNX Runtime sessions on the best device, and know which one that was."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import RLock
from typing import Any

from .errors import REINSTALL, ShapewrightError
from .folders import read_member

DEVICES = ("auto", "cuda", "webgpu", "cpu")
CGROUP = Path("/sys/fs/cgroup")
PLAIN_GRAPHS = Path(__file__).resolve().parent / "graphs"  # those that have no weights
# The bytes that one batch may fill. On a GPU this is the buffer size that WebGPU promises of any
# adapter. Its provider does not refuse a tensor of twice that: it leaves the end unwritten.
CPU_BUDGET, GPU_BUDGET = 16 << 20, 128 << 20
_GPU_LOCK = RLock()


class DeviceError(ShapewrightError):
    """A device cannot run a graph. Its arguments are a sentence on why, and one on what to do."""

    def __str__(self) -> str:
        return " ".join(self.args)


class _UnusableError(Exception):
    """Why a device cannot run, and what would let it."""


@dataclass(frozen=True)
class Device:
    name: str
    title: str
    passed_over: tuple[str, ...] = ()  # why `auto` did not take each better device

    @property
    def budget(self) -> int:
        return CPU_BUDGET if self.name == "cpu" else GPU_BUDGET


@dataclass(frozen=True)
class Held:
    """A result that stays on the device, where other graphs can take it, until it is fetched."""

    value: Any
    fetch: Callable[[], Any]


@cache
def onnxruntime() -> Any:
    # The variable is read during the import, and without it the library reports usage.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime as ort
    except (ImportError, OSError) as error:
        remedy = REINSTALL
        if sys.platform == "win32":
            remedy += ", and Microsoft's latest Visual C++ Redistributable"
        raise ShapewrightError(f"ONNX Runtime did not load ({error}). {remedy}.") from error
    ort.disable_telemetry_events()
    return ort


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


def alone_on(device: str) -> AbstractContextManager[object]:
    """A caller such as Dask may have threads, and all of WebGPU's sessions share one encoder."""
    return nullcontext() if device == "cpu" else _GPU_LOCK


def _cuda(options: Any) -> tuple[str, list[Any] | None]:
    ort = onnxruntime()
    if "CUDAExecutionProvider" not in ort.get_available_providers():
        raise _UnusableError("this ONNX Runtime has no CUDA support; install onnxruntime-gpu")
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError as error:
        raise _UnusableError("no NVIDIA driver was found; install one") from error
    ort.preload_dlls()
    # TF32 would move vertices by up to a millimetre from where other devices put them.
    return "CUDA", [("CUDAExecutionProvider", {"use_tf32": "0"})]


@cache
def _webgpu_adapters() -> list[Any]:
    try:
        import onnxruntime_ep_webgpu as plugin
    except ImportError as error:
        raise _UnusableError("its plug-in is missing; install onnxruntime-ep-webgpu") from error
    if not hasattr(ort := onnxruntime(), "get_ep_devices"):
        raise _UnusableError(f"{ort.__file__} is too old; disable the add-on that brought it")
    if not any(device.ep_name == plugin.get_ep_name() for device in ort.get_ep_devices()):
        ort.register_execution_provider_library("shapewright_webgpu", plugin.get_library_path())
    return [device for device in ort.get_ep_devices() if device.ep_name == plugin.get_ep_name()]


def _webgpu(options: Any) -> tuple[str, list[Any] | None]:
    if not (adapters := _webgpu_adapters()):
        raise _UnusableError("no GPU was found; install its Vulkan, Direct3D 12 or Metal driver")
    options.add_provider_for_devices(adapters[:1], {})
    hardware = adapters[0].device
    software = hardware.type == onnxruntime().OrtHardwareDeviceType.CPU
    return f"WebGPU ({'software adapter' if software else hardware.vendor or 'GPU'})", None


def _cpu(options: Any) -> tuple[str, list[Any] | None]:
    return "CPU", ["CPUExecutionProvider"]


_PROVIDERS: dict[str, Callable[[Any], tuple[str, list[Any] | None]]] = {
    "cuda": _cuda,
    "webgpu": _webgpu,
    "cpu": _cpu,
}
_TITLES = {"cuda": "CUDA", "webgpu": "WebGPU"}


def _open(graph: bytes, device: str) -> tuple[Any, str]:
    ort = onnxruntime()
    options = ort.SessionOptions()
    # The graphs are too small to gain from threads, which would also ignore a job's CPU limits.
    options.intra_op_num_threads = 1
    # It would keep a plan for every size of input for ever, and batches seldom repeat a size.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    if device != "cpu":
        # Otherwise a GPU session may quietly run on the CPU.
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    try:
        title, providers = _PROVIDERS[device](options)
        return ort.InferenceSession(graph, options, providers, enable_fallback=0), title
    except (_UnusableError, ShapewrightError):
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        remedy = "; `pip install onnxruntime-gpu[cuda,cudnn]` brings its libraries" * (
            device == "cuda"
        )
        raise _UnusableError(f"{str(error).strip().splitlines()[0]}{remedy}") from error


class Runtime:
    """The graphs of one folder, all on one device."""

    def __init__(self, folder: Path, device: str, first: str = "parts") -> None:
        """The graph `first` tries the devices."""
        if device not in DEVICES:
            raise ShapewrightError(f"No device {device!r}. Choose from: {', '.join(DEVICES)}.")
        self._folder = folder
        self._sessions: dict[str, Any] = {}
        reasons: list[str] = []
        for name in _PROVIDERS if device == "auto" else (device,):
            try:
                self.device = Device(name, self._load(first, name), tuple(reasons))
                return
            except _UnusableError as reason:
                reasons.append(f"{_TITLES[name]} cannot run: {reason}.")
        raise DeviceError(reasons[-1], "Or choose the device 'auto'.")

    def _load(self, graph: str, device: str) -> str:
        path = self._folder / f"{graph}.onnx"
        # A tensor with this key takes its data from another file, even in a graph read from bytes.
        if b"location" in (content := read_member(self._folder, path.name)):
            raise ShapewrightError(f"{path} refers to other files. Save it as one.")
        try:
            with alone_on(device):
                self._sessions[graph], title = _open(content, device)
        except _UnusableError as reason:
            if device == "cpu":
                raise ShapewrightError(f"{path} is damaged: {reason}") from reason
            raise
        return title

    def session(self, graph: str) -> Any:
        if graph not in self._sessions:
            try:
                self._load(graph, self.device.name)
            except _UnusableError as reason:
                message = f"{self.device.title} cannot run {graph}.onnx: {reason}."
                raise DeviceError(message) from reason
        return self._sessions[graph]

    @contextmanager
    def _running(self, graph: str) -> Iterator[None]:
        try:
            with alone_on(self.device.name):
                yield
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            remedy = "The model's files may not belong together"
            if self.device.name != "cpu":
                remedy = "The GPU may be out of memory: free some, or choose the device 'cpu'"
            cause = str(error).strip().splitlines()[0]
            message = f"{self.device.title} failed to run {graph}.onnx ({cause})."
            raise DeviceError(message, f"{remedy}.") from error

    def run(self, graph: str, inputs: Mapping[str, Any]) -> list[Any]:
        session = self.session(graph)
        with self._running(graph):
            return list(session.run(None, inputs))

    def queue(self, graph: str, inputs: Mapping[str, Any], output: str) -> Held:
        """Nothing is copied back, so WebGPU works on while the next graph is being queued."""
        session = self.session(graph)
        with self._running(graph):
            if self.device.name == "cpu":
                given = {k: v.value if isinstance(v, Held) else v for k, v in inputs.items()}
                (result,) = session.run([output], given)
                return Held(result, lambda: result)
            binding = session.io_binding()
            for name, value in inputs.items():
                if isinstance(value, Held):
                    binding.bind_ortvalue_input(name, value.value)
                else:
                    binding.bind_cpu_input(name, value)
            binding.bind_output(output, self.device.name)
            session.run_with_iobinding(binding)
            binding.clear_binding_inputs()
            (value,) = binding.get_outputs()

        def fetch() -> Any:
            with self._running(graph):
                return binding.copy_outputs_to_cpu()[0]

        return Held(value, fetch)


@cache
def plain_runtime(device: str) -> Runtime:
    return Runtime(PLAIN_GRAPHS, device, "vertices")
