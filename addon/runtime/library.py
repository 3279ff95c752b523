"""Import the compiled libraries, without ever taking Blender down with them."""

import ctypes
import importlib.util
import io
import os
import re
import struct
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import IN_ZIP, REINSTALL, ShapewrightError

# On Windows, an ONNX Runtime later than the first needs a C++ runtime as new as the second. Beside
# an older one, its import kills the process. Blender 4.2 to 5.0 load 14.29 as they start.
LAST_FOR_OLD_CPP, NEW_CPP = (1, 20), (14, 40)
_REDISTRIBUTABLE = "Microsoft's latest Visual C++ Redistributable"


def _cpp_version() -> tuple[int, int]:
    """Of the msvcp140.dll that this process has, or would get."""
    path, info = ctypes.create_unicode_buffer(1 << 15), ctypes.create_string_buffer(1 << 14)
    module = ctypes.c_void_p(ctypes.CDLL("msvcp140.dll")._handle)
    ctypes.CDLL("kernel32").GetModuleFileNameW(module, path, len(path))
    ctypes.CDLL("version").GetFileVersionInfoW(path, 0, len(info), info)
    # VS_FIXEDFILEINFO: a signature, the structure's own version, and then the file's.
    minor, major = struct.unpack_from("<8xHH", info, info.raw.index(b"\xbd\x04\xef\xfe"))
    return major, minor


def _refuse_a_crash() -> None:
    """The version is read from the source, since another add-on's copy may be the one found."""
    if "onnxruntime" in sys.modules or not (spec := importlib.util.find_spec("onnxruntime")):
        return
    source = Path(spec.origin).read_bytes() if spec.origin else b""
    if not (found := re.search(rb'__version__ = "(\d+)\.(\d+)', source)):
        return
    version, cpp = (int(found[1]), int(found[2])), _cpp_version()
    if version > LAST_FOR_OLD_CPP and cpp < NEW_CPP:
        remedy = (
            "Install the Shapewright zip that is for this version of Blender, and remove any "
            "other add-on that brings a newer ONNX Runtime"
            if IN_ZIP
            else f"Install {_REDISTRIBUTABLE}; in Blender, which has its own, use Shapewright's zip"
        )
        raise ShapewrightError(
            "ONNX Runtime {}.{} would crash beside the C++ runtime {}.{}. ".format(*version, *cpp)
            + f"It is in {Path(str(spec.origin)).parent}. {remedy}."
        )


@contextmanager
def quietly(printed: io.StringIO) -> Iterator[None]:
    """Drivers write warnings straight to standard error, if the process has one."""
    with redirect_stdout(printed), ExitStack() as stack:
        with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            stack.callback(os.close, kept := os.dup(2))
            stack.callback(os.dup2, kept, 2)
            os.dup2(nowhere.fileno(), 2)
        yield


@cache
def onnxruntime() -> Any:
    # The variable is read during the import, and without it the library reports usage.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        if sys.platform == "win32":
            _refuse_a_crash()
        with quietly(io.StringIO()):  # it looks for GPUs as it starts
            import onnxruntime as ort

            ort.disable_telemetry_events()
    except (ImportError, OSError) as error:
        remedy = REINSTALL + f", and {_REDISTRIBUTABLE}" * (sys.platform == "win32")
        raise ShapewrightError(f"ONNX Runtime did not load ({error}). {remedy}.") from error
    ort.set_default_logger_severity(4)  # its errors also come as exceptions, which are explained
    return ort


@cache
def manifold() -> Any:
    """Blender before 4.4 leaves the libraries that this needs in the wheel's own data folder."""
    if sys.platform == "win32" and (spec := importlib.util.find_spec("manifold3d")):
        for folder in Path(str(spec.origin)).parent.glob("manifold3d-*.data/platlib"):
            os.add_dll_directory(str(folder))
    import manifold3d

    return manifold3d
