"""Other add-ons' libraries, missing ones, and an installation that cannot be written to."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from shapewright import sample

IN_BLENDER = """
import bpy, shapewright.blender
shapewright.blender.register()
bpy.data.batch_remove(list(bpy.data.objects))
def attempt(name, **options):
    try:
        getattr(bpy.ops.shapewright, name)(**options)
    except RuntimeError as error:
        print("refused:", error, len(bpy.data.objects), flush=True)
"""


def python(script):
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
    return done


def without(*modules):
    return f"import sys; sys.modules.update(dict.fromkeys({modules!r}))\n"


def test_an_old_onnx_runtime_that_was_loaded_first_and_a_broken_protobuf_give_the_same_chair(
    tmp_path,
):
    python(f"""{without("google", "google.protobuf", "flatbuffers")}
sys.path.insert(0, {str(Path(sys.prefix, "old-runtime"))!r})
import numpy, onnxruntime, shapewright
assert onnxruntime.__version__ == "1.20.1"
numpy.save({str(tmp_path / "old.npy")!r}, next(shapewright.sample()).positions)
assert "too old" in shapewright.model.loading.load_model().runtime.device.passed_over[-1]
""")
    np.testing.assert_allclose(np.load(tmp_path / "old.npy"), next(sample()).positions, atol=1e-5)


@pytest.mark.parametrize(
    ("module", "operator", "cause"),
    [("onnxruntime", "sample", "ONNX Runtime did not load"), ("PIL", "place_seeds", "PIL")],
)
def test_a_library_that_does_not_load_gives_the_cause_and_the_remedy(module, operator, cause):
    said = python(f"""{without(module)}{IN_BLENDER}
attempt({operator!r})
bpy.context.scene.shapewright.style = "windsor"
""").stdout
    assert cause in said
    assert "built for Python {}.{}".format(*sys.version_info) in said
    assert said.split()[-1] == "0"


def test_the_commands_explain_a_missing_library(tmp_path):
    for module, package, words, remedy in (
        ("onnxruntime", "shapewright", ["generate"], "built for Python"),
        ("torch", "shapewright_training", ["corpus"], "shapewright[train]"),
    ):
        words += ["--out", str(tmp_path / "out")]
        done = python(f"{without(module)}from {package}.cli import main; sys.exit(main({words}))")
        assert done.returncode == 1
        assert remedy in done.stderr
        assert not (tmp_path / "out").exists()


def test_enabling_loads_no_model_and_use_writes_no_file_and_opens_no_socket():
    said = python(f"""import os, sys
sys.dont_write_bytecode = True
{IN_BLENDER}
assert not {{"shapewright.model.model", "shapewright.arrays", "onnxruntime"}} & set(sys.modules)
seen = []
def watch(event, args):
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and args[0] != os.devnull
    if writes or event in ("os.mkdir", "socket.connect", "socket.getaddrinfo"):
        seen.append((event, args))
sys.addaudithook(watch)
for name in ("sample", "reroll", "complete", "place_seeds", "from_seeds"):
    attempt(name)
print("seen", seen, flush=True)
""").stdout
    assert "seen []" in said
    assert "refused" not in said
