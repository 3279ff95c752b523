import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from shapewright.errors import ShapewrightError
from shapewright.loading import load_model

VULKAN = Path(__file__).parent.parent / ".cache" / "vulkan"
HAS_NVIDIA = Path("/proc/driver/nvidia").exists()
EVER_NEW = """
import numpy as np, psutil
from shapewright.decoding import decode_vertices
from shapewright.loading import load_model
from shapewright.sampling import Request, Sampler
model = load_model("chair", "cpu")
chosen = list(map(Sampler(model, Request()).arrangement, range(2000)))
latents = np.zeros((300, model.latent_size("vae")), np.float32)
for turn, count in enumerate(range(300, 100, -1), 1):
    decode_vertices(model, "vae", chosen[8 * turn :][:count], latents[:count], "low")
    if turn in (20, 200):
        print(psutil.Process().memory_info().rss)
"""
WORK = """
import json, sys
import numpy as np
from shapewright import editing
from shapewright.loading import load_model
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
THREADS = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np, shapewright
def made(seed, device="webgpu"):
    return np.concatenate([s.positions for s in shapewright.sample(20, seed=seed, device=device)])
with ThreadPoolExecutor(4) as pool:
    together = list(pool.map(made, range(12)))
print(max(np.abs(ours - made(seed, "cpu")).max() for seed, ours in enumerate(together)))
"""
COPIES = """
import json, onnxruntime as ort, shapewright
def sample(seed):
    return list(shapewright.sample(600, seed=seed, device="webgpu"))
sample(1)
back, up = [], []
def counted(kind, name, sizes, arrays):
    def method(*args, plain=getattr(kind, name)):
        result = plain(*args)
        sizes.extend(array.nbytes for array in arrays(args, result))
        return result
    setattr(kind, name, method)
counted(ort.InferenceSession, "run", back, lambda args, result: result)
counted(ort.IOBinding, "copy_outputs_to_cpu", back, lambda args, result: result)
counted(ort.IOBinding, "bind_cpu_input", up, lambda args, result: args[2:])
wanted = sum(shape.positions.nbytes for shape in sample(1))
print(json.dumps([sum(back) / wanted, sum(up) / wanted]))
"""
# Only the first worker to start finds the GPU, as when the others find it full.
CROWDED = """
import sys, shapewright
from shapewright.batches import launch, run
worker = 'mkdir "$0" || export VK_DRIVER_FILES=/none; exec "$1" -m shapewright.batches.workers'
launch.blender_program[:] = ["sh", "-c", worker, sys.argv[1] + ".first", sys.executable]
run.cores = lambda: 2
print(shapewright.generate(sys.argv[1], 600, format="ply", detail="low", device="webgpu"))
"""


@pytest.fixture
def software(tmp_path):
    """The environment in which WebGPU has Mesa's software adapter."""
    return {
        "VK_DRIVER_FILES": str(next(VULKAN.glob("share/vulkan/icd.d/lvp_icd*.json"))),
        "LD_LIBRARY_PATH": str(VULKAN / "lib"),
        "XDG_RUNTIME_DIR": str(tmp_path),
        "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1",
    }


def python(*words, **environment):
    command = [sys.executable, *map(str, words)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_batches_of_ever_new_sizes_take_no_more_memory():
    early, late = map(int, python("-c", EVER_NEW).split())
    assert late - early < 8e6


def work(device, out, **environment):
    said = python("-c", WORK, device, out, **environment)
    return json.loads(said.splitlines()[-1]), np.load(out)


def test_webgpu_on_a_software_adapter_gives_the_cpus_shapes(tmp_path, software):
    names, on_gpu = work("webgpu", tmp_path / "gpu.npy", **software)
    assert names[0].startswith("WebGPU")
    assert names[1:] == ["WebGpuExecutionProvider"] * 3
    assert np.abs(on_gpu - work("cpu", tmp_path / "cpu.npy")[1]).max() < 1e-4


def test_check_runs_every_graph_on_the_gpu(software):
    command = "import sys; from shapewright.cli import main; sys.exit(main())"
    said = python("-c", command, "check", "--device=webgpu", "--count=30", **software)
    compared = [line.split(":")[0].strip() for line in said.splitlines() if "within" in line]
    assert compared == [
        *(f"{decoder} {kind}" for decoder in ("vae", "fa") for kind in ("vertices", "Jacobian")),
        "nearest distances",
        "masks mask model",
    ]
    assert said.count("times the CPU's speed") == 5


def test_only_latents_go_to_the_gpu_and_only_vertices_come_back(software):
    back, up = json.loads(python("-c", COPIES, **software))
    assert 1 <= back < 1.02
    assert 0 < up < 0.02


def test_threads_may_share_the_gpu(software):
    assert float(python("-c", THREADS, **software)) < 1e-4


def test_a_run_goes_on_with_fewer_workers_if_the_gpu_cannot_take_them_all(tmp_path, software):
    out = tmp_path / "out"
    assert int(python("-c", CROWDED, out, **software)) == 600
    lines = (out / "manifest.jsonl").read_text().splitlines()
    assert sorted(json.loads(line)["index"] for line in lines) == list(range(600))
    assert len(list(out.glob("*.ply"))) == 600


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
