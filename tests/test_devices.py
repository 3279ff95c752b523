import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from shapewright.errors import ShapewrightError
from shapewright.model import load_model

VULKAN = Path(__file__).parent.parent / ".cache" / "vulkan"
HAS_NVIDIA = Path("/proc/driver/nvidia").exists()
WORK = """
import json, sys
import numpy as np
from shapewright import editing
from shapewright.model import load_model
from shapewright.sampling import Request, Sampler
from shapewright_training.experiments.completion import remains

model, arrays = load_model("chair", sys.argv[1]), []
for decoder in ("vae", "fa"):
    shapes = list(Sampler(model, Request(2, decoder, style="windsor")).shapes(range(3)))
    points, arrangement = shapes[0].positions, shapes[0].arrangement
    half = remains(model, arrangement, points, np.arange(len(points)) % 1000 < 600)
    arrays += [shape.positions for shape in shapes] + [editing.complete(half, decoder).rest]
np.save(sys.argv[2], np.concatenate(arrays))
sessions = [model.runtime.session(graph) for graph in ("parts", "vae", "fa")]
print(json.dumps([model.runtime.device.title, *(s.get_providers()[0] for s in sessions)]))
"""


def work(device, out, **environment):
    command = [sys.executable, "-c", WORK, device, str(out)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1]), np.load(out)


def test_webgpu_on_a_software_adapter_gives_the_cpus_shapes(tmp_path):
    names, on_gpu = work(
        "webgpu",
        tmp_path / "gpu.npy",
        VK_DRIVER_FILES=str(next(VULKAN.glob("share/vulkan/icd.d/lvp_icd*.json"))),
        LD_LIBRARY_PATH=str(VULKAN / "lib"),
        XDG_RUNTIME_DIR=str(tmp_path),
        ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER="1",
    )
    assert names[0].startswith("WebGPU")
    assert names[1:] == ["WebGpuExecutionProvider"] * 3
    assert np.abs(on_gpu - work("cpu", tmp_path / "cpu.npy")[1]).max() < 1e-4


@pytest.mark.skipif(not HAS_NVIDIA, reason="needs an NVIDIA card")
def test_a_real_gpu_is_taken_by_default_and_gives_the_cpus_shapes(tmp_path):
    names, on_gpu = work("auto", tmp_path / "gpu.npy")
    assert "CPUExecutionProvider" not in names
    assert np.abs(on_gpu - work("cpu", tmp_path / "cpu.npy")[1]).max() < 1e-4


@pytest.mark.skipif(HAS_NVIDIA, reason="needs a machine without an NVIDIA driver")
def test_cuda_without_a_driver_is_an_error_when_named_and_a_visible_fallback_under_auto():
    with pytest.raises(ShapewrightError, match=r"CUDA cannot run: no NVIDIA driver.*install one"):
        load_model("chair", "cuda")
    device = load_model("chair", "auto").runtime.device
    assert device.name != "cuda"
    assert "no NVIDIA driver" in device.passed_over[0]


def test_telemetry_is_off_before_onnx_runtime_is_imported_and_torch_never_is():
    script = """
import os, sys
seen = []
sys.addaudithook(lambda event, args: event == "import" and args[0] == "onnxruntime"
                 and seen.append(os.environ.get("ORT_DISABLE_TELEMETRY")))
from shapewright.cli import main
assert main(["info"]) == 0
assert seen == ["1"], seen
assert not {"torch", "bpy", "scipy"} & set(sys.modules)
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Device: " in done.stdout
