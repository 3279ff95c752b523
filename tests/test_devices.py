import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from shapewright.errors import ShapewrightError
from shapewright.model.folders import SHIPPED
from shapewright.model.loading import load_model
from shapewright.pictures.answers import OUTLINE, PHOTO
from shapewright.recognition import recogniser
from shapewright.runtime.sessions import PLAIN_GRAPHS

VULKAN = Path(__file__).parent.parent / ".cache" / "vulkan"
HAS_NVIDIA = Path("/proc/driver/nvidia").exists()
INFO = [Path(sys.executable).with_name("shapewright"), "info"]
# The recogniser's and the readers of pictures always run on the CPU.
GRAPHS = [*PLAIN_GRAPHS.glob("*.onnx"), *SHIPPED.glob("*/*.onnx")]
GRAPHS = [path for path in GRAPHS if path.stem not in (*recogniser.GRAPHS, PHOTO, OUTLINE)]
# Add to these only what ONNX Runtime's table of kernels lists for DirectML.
DIRECTML_OPERATORS = {"Add", "ArgMin", "Cast", "Conv", "ConvTranspose", "Exp", "Flatten", "Gather"}
DIRECTML_OPERATORS |= {"Gemm", "MatMul", "Mul", "Pad", "Reshape", "Sigmoid", "Slice", "Softmax"}
DIRECTML_OPERATORS |= {"ReduceSum", "Sqrt", "Sub", "Tanh", "Transpose", "Unsqueeze", "Concat"}
DIRECTML_OPERATORS |= {"Div", "Erf", "Expand", "LayerNormalization", "CumSum"}
# A fast GPU that opens every graph, and has that fault when it runs ShapeVAE.
FAULTY = """
import dataclasses, json, onnxruntime as ort, shapewright
from shapewright.model.loading import load_model
from shapewright.runtime import choice
from shapewright.runtime.providers import PROVIDERS
choice._beats_the_cpu, run = lambda device: True, ort.InferenceSession.run
def faulty(session, *args):
    if "latents" in args[1] and "CPU" not in session.get_providers()[0]:
        {}
    return run(session, *args)
ort.InferenceSession.run = faulty
# As with DirectML, whose results all come back through `run`.
PROVIDERS["webgpu"] = dataclasses.replace(PROVIDERS["webgpu"], memory="")
device = load_model("table").runtime.device
try:
    load_model("table", "webgpu")
except shapewright.ShapewrightError as error:
    print(json.dumps([device.name, device.passed_over, str(error)]))
"""
EVER_NEW = """
import numpy as np, psutil
from shapewright.model.decoding import decode_parts
from shapewright.model.loading import load_model
from shapewright.inference.sampling import Request, Sampler
model = load_model("chair", "cpu")
chosen = list(map(Sampler(model, Request()).arrangement, range(2000)))
latents = np.zeros((300, model.decoder("vae").sizes.latents), np.float32)
for turn, count in enumerate(range(300, 100, -1), 1):
    decode_parts(model, model.runtime, "vae", chosen[8 * turn :][:count], latents[:count], "low")
    if turn in (20, 200):
        print(psutil.Process().memory_info().rss)
"""
WORK = """
import json, sys
import numpy as np
from shapewright.editing import patches
from shapewright.model import decoding
from shapewright.model.loading import load_model
from shapewright.inference.sampling import Request, Sampler
from shapewright_training.experiments.completion import remains

model, arrays, decoding.WORTH_A_GPU = load_model("chair", sys.argv[1]), [], 0
for decoder in ("vae", "fa"):
    shapes = list(Sampler(model, Request(2, decoder, style="windsor")).shapes(range(3)))
    points, arrangement = shapes[0].positions, shapes[0].arrangement
    half = remains(model, arrangement, points, np.arange(len(points)) % 1000 < 600)
    arrays += [array for shape in shapes for array in (shape.positions, shape.uvs)]
    arrays += [patches.complete(half, decoder).rest]
np.save(sys.argv[2], np.concatenate(arrays, axis=None))
used = {str(graph): s.get_providers()[0] for graph, s in model.runtime._sessions.items()}
print(json.dumps([model.runtime.device.title, *map(used.get, ("tiles", "vae", "fa"))]))
"""
# For each call of a graph: whether it ran on a GPU, and the bytes that went to it and came back.
COUNTING = """
import json, sys, onnxruntime as ort, shapewright
calls, sent, back = [], [], []
def watch(kind, name, note):
    def method(self, *args, plain=getattr(kind, name)):
        note(self, args, result := plain(self, *args))
        return result
    setattr(kind, name, method)
def called(session, inputs=(), results=()):
    calls.append(is_gpu := "CPU" not in session.get_providers()[0])
    sent.append(is_gpu * sum(array.nbytes for array in inputs))
    back.append(is_gpu * sum(array.nbytes for array in results))
watch(ort.InferenceSession, "run", lambda s, args, result: called(s, args[1].values(), result))
watch(ort.InferenceSession, "run_with_iobinding", lambda s, args, result: called(s))
watch(ort.IOBinding, "bind_cpu_input", lambda s, args, result: sent.append(args[1].nbytes))
watch(ort.IOBinding, "copy_outputs_to_cpu", lambda s, _, own: back.extend(r.nbytes for r in own))
watch(ort.OrtValue, "numpy", lambda s, args, result: back.append(result.nbytes))
"""
CHECK = """
from shapewright.cli import main
assert main(["check", "--device=webgpu", "--count=30"]) == 0
print(max(sent))
"""
FEATURES = """
from carpentry import box_chair, cut
from photos import drawn
from shapewright.model.loading import load_model
model = load_model("chair", "webgpu")
def sample(**sizes):
    shapes = shapewright.sample(1000, model=model, **sizes)
    return sum(shape.positions.nbytes + shape.uvs.nbytes for shape in shapes)
def counted(work):
    del calls[:], sent[:], back[:]
    wanted = work()
    return dict(calls=len(calls), gpu=sum(calls), sent=sum(sent), back=sum(back), wanted=wanted)
mesh = cut(box_chair(), [0, 0, 0], [1, 0, 0])
half = mesh.vertices, mesh.faces
print(json.dumps({
    "sampling": counted(sample),
    "sized": counted(lambda: sample(seat_height=0.47)),
    "completing": counted(lambda: bool(shapewright.complete(half, model=model))),
    "picture": counted(lambda: bool(shapewright.from_image(drawn(), model=model))),
}))
"""
# With a GPU that `auto` would take.
SMALL = """
from shapewright.model import decoding
from shapewright.runtime import choice
choice._beats_the_cpu, decoding.WORTH_A_GPU = lambda device: True, 20
shape, *_ = shapewright.sample(19, model="table", height=0.75)
shapewright.set_dimensions(shapewright.reroll(shape), height=0.73)
small = sum(calls)
list(shapewright.sample(20, model="table"))
print(json.dumps([small, sum(calls)]))
"""
THREADS = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np, shapewright
def made(seed, device="webgpu"):
    shapes = shapewright.sample(20, seed=seed, model="table", device=device)
    return np.concatenate([shape.positions for shape in shapes])
with ThreadPoolExecutor(4) as pool:
    together = list(pool.map(made, range(12)))
print(max(np.abs(ours - made(seed, "cpu")).max() for seed, ours in enumerate(together)))
"""
# Only the first worker to start finds the GPU, as when the others find it full.
CROWDED = """
import sys, shapewright
from shapewright.batches import run, workers
worker = 'mkdir "$0" || export VK_DRIVER_FILES=/none; exec "$1" -m shapewright.batches.workers'
workers.command_for = lambda _: ["sh", "-c", worker, sys.argv[1] + ".first", sys.executable]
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
    early, late = map(int, python("-c", EVER_NEW, GLIBC_TUNABLES="").split())
    assert late - early < 8e6


def work(device, out, **environment):
    said = python("-c", WORK, device, out, **environment)
    return json.loads(said.splitlines()[-1]), np.load(out)


def test_webgpu_on_a_software_adapter_gives_the_cpus_shapes(tmp_path, software):
    names, on_gpu = work("webgpu", tmp_path / "gpu.npy", **software)
    assert names[0].startswith("WebGPU")
    assert names[1:] == ["WebGpuExecutionProvider"] * 3
    assert np.abs(on_gpu - work("cpu", tmp_path / "cpu.npy")[1]).max() < 1e-4


def test_check_runs_every_graph_on_the_gpu_and_sends_no_weights_with_a_call(software):
    *lines, most_sent = python("-c", COUNTING + CHECK, **software).splitlines()
    compared = [line.split(":")[0].strip() for line in lines if "within" in line]
    assert compared == [
        *(f"{d} {kind}" for d in ("vae", "fa") for kind in ("vertices", "UVs", "normals")),
        "nearest distances",
        "masks mask model",
        "photo features",
    ]
    timed = "\n".join(line for line in lines if "times the CPU's speed" in line)
    assert len(timed.splitlines()) == 6
    assert re.search(r"normals.*target is 20\b.*photo.*target is 10\b", timed, re.S)
    assert int(most_sent) < 5e6


def test_features_make_few_calls_and_copy_little_more_than_their_vertices(software):
    said = python("-c", COUNTING + FEATURES, PYTHONPATH=str(Path(__file__).parent), **software)
    sampling, sized, completing, picture = json.loads(said).values()
    assert sampling["calls"] == sampling["gpu"] <= 30
    assert sized["calls"] <= 100
    assert 1 <= sampling["back"] / sampling["wanted"] < 1.02
    assert 0 < sampling["sent"] / sampling["wanted"] < 0.02
    assert 1 <= sized["back"] / sized["wanted"] < 1.05  # a few draws are made twice
    for fit in (completing, picture):
        assert fit["gpu"] <= 100
        assert fit["sent"] + fit["back"] < 10e6


def test_under_auto_small_calls_stay_on_the_cpu(software):
    small, large = json.loads(python("-c", COUNTING + SMALL, **software))
    assert small == 0 < large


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


def test_auto_passes_over_a_software_adapter_quietly(software):
    done = subprocess.run(INFO, env=os.environ | software, capture_output=True, text=True)
    assert "Device: CPU" in done.stdout
    assert "WebGPU is slower than the CPU" in done.stdout
    assert done.stderr == ""


@pytest.mark.skipif(HAS_NVIDIA, reason="needs a machine without an NVIDIA driver")
def test_a_driver_without_cudas_libraries_is_passed_over_quietly_with_the_remedy(tmp_path):
    (tmp_path / "libcuda.so.1").symlink_to(next((VULKAN / "lib").glob("libz.so*")))
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    done = subprocess.run(INFO, env=environment, capture_output=True, text=True)
    assert done.stdout.splitlines()[1] == "Device: CPU"
    assert re.search(r"CUDA cannot run: .*CUDA 13.*cuDNN 9", done.stdout)
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("fault", "reason", "false_reason"),
    [
        ("raise RuntimeError('no kernel image')", r"vae\.onnx \(no kernel image\)", "memory"),
        ("raise RuntimeError('Failed to allocate')", "out of memory", "driver"),
        ("return [1.1 * each for each in run(session, *args)]", "wrong results", "memory"),
    ],
)
def test_a_gpu_that_opens_a_graph_and_fails_to_run_it_is_passed_over(
    software, fault, reason, false_reason
):
    device, reasons, refusal = json.loads(python("-c", FAULTY.format(fault), **software))
    assert device == "cpu"
    for said in (reasons[-1], refusal):
        assert re.search(reason, said)
        assert false_reason not in said


@pytest.mark.parametrize("path", GRAPHS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_graph_is_within_what_directml_1_20_runs(path):
    graph = onnx.shape_inference.infer_shapes(onnx.load(path))
    assert graph.ir_version <= 10
    assert [(each.domain, each.version <= 20) for each in graph.opset_import] == [("", True)]
    assert {node.op_type for node in graph.graph.node} <= DIRECTML_OPERATORS
    assert max(len(v.type.tensor_type.shape.dim) for v in graph.graph.value_info) <= 4
