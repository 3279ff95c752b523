"""Each device, as ONNX Runtime's execution provider for it, and why it may be out of reach."""

from __future__ import annotations

import ctypes
import io
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..errors import IN_ZIP
from .library import onnxruntime, quietly


class UnusableError(Exception):
    """Why a device cannot run, and what would let it."""


@dataclass(frozen=True)
class Provider:
    title: str
    # Given a session's options, which it may change, the session's `providers`.
    request: Callable[[Any], list[Any] | None]
    remedy: Callable[[], str] = str  # for when a session does not open, or its first run fails
    memory: str = ""  # the name of its memory, if results may stay there between graphs


def _is_built_with(provider: str) -> bool:
    return f"{provider}ExecutionProvider" in onnxruntime().get_available_providers()


def _cuda_remedy() -> str:
    major = str(getattr(onnxruntime(), "cuda_version", "") or 12).partition(".")[0]
    pip = ", or run `pip install onnxruntime-gpu[cuda,cudnn]`" * (not IN_ZIP)
    return f"it needs a card that CUDA {major} supports; install that and cuDNN 9 from NVIDIA{pip}"


def _cuda(_options: Any) -> list[Any]:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError as error:
        raise UnusableError("no NVIDIA driver was found; install one") from error
    if not _is_built_with("CUDA"):
        source = "the zip whose name ends in -cuda" if IN_ZIP else "onnxruntime-gpu"
        raise UnusableError(f"this ONNX Runtime was built without it; install {source}")
    if preload := getattr(onnxruntime(), "preload_dlls", None):
        preload()
    # TF32 would move vertices by up to a millimetre from where other devices put them.
    return [("CUDAExecutionProvider", {"use_tf32": "0"})]


def _directml(_options: Any) -> list[Any]:
    if not _is_built_with("Dml"):
        raise UnusableError("only the zip for Blender 4.2 to 5.0 on x64 Windows has it")
    fastest = {"performance_preference": "high_performance", "device_filter": "gpu"}
    return [("DmlExecutionProvider", fastest)]


@cache
def _webgpu_adapters() -> list[Any]:
    ort = onnxruntime()
    try:
        import onnxruntime_ep_webgpu as plugin
    except ImportError as error:
        lack = "this zip does not have it" if IN_ZIP else "install onnxruntime-ep-webgpu"
        raise UnusableError(f"its plug-in is missing; {lack}") from error
    if not hasattr(ort, "get_ep_devices"):
        raise UnusableError(f"{ort.__file__} is too old; disable the add-on that brought it")
    if not any(device.ep_name == plugin.get_ep_name() for device in ort.get_ep_devices()):
        ort.register_execution_provider_library("shapewright_webgpu", plugin.get_library_path())
    return [device for device in ort.get_ep_devices() if device.ep_name == plugin.get_ep_name()]


def _webgpu(options: Any) -> None:
    if not (adapters := _webgpu_adapters()):
        raise UnusableError("no GPU was found; install its Vulkan, Direct3D 12 or Metal driver")
    options.add_provider_for_devices(adapters[:1], {})


# In the order that `auto` tries them.
PROVIDERS = {
    "cuda": Provider("CUDA", _cuda, _cuda_remedy, memory="cuda"),
    "directml": Provider(
        "DirectML", _directml, lambda: "it needs a Direct3D 12 card with a current driver"
    ),
    "webgpu": Provider("WebGPU", _webgpu, lambda: "update the GPU's driver", memory="webgpu"),
    "cpu": Provider("CPU", lambda _options: ["CPUExecutionProvider"]),
}
DEVICES = ("auto", *PROVIDERS)


def gpus() -> list[str]:
    """Those that this installation is meant to use. DirectML stands in for WebGPU."""
    any_vendor = "directml" if _is_built_with("Dml") else "webgpu"
    return ["cuda"] * (sys.platform != "darwin") + [any_vendor]


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__).strip()


def open_session(graph: bytes, device: str, threads: int = 1) -> Any:
    ort, provider = onnxruntime(), PROVIDERS[device]
    options = ort.SessionOptions()
    # Most graphs are too small to gain from threads, and its own count ignores a job's CPU limits.
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # It would keep a plan for every size of input for ever, and batches seldom repeat a size.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    if device != "cpu":
        # Otherwise a GPU session may quietly run on the CPU.
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    printed = io.StringIO()  # which libraries did not load; and version 1.20's attempt at the CPU
    try:
        with nullcontext() if device == "cpu" else quietly(printed):
            providers = provider.request(options)
            session = ort.InferenceSession(graph, options, providers, enable_fallback=0)
    except UnusableError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        lines = printed.getvalue().splitlines()
        unloaded = (line for line in lines if line.startswith("Failed to load"))
        cause = next(unloaded, first_line(error.__cause__ or error))
        raise UnusableError("; ".join(filter(None, [cause, provider.remedy()]))) from error
    session.disable_fallback()
    return session
