"""The Windows zips, installed in Blender's module under Wine. `make test-windows` runs these."""

import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from carpentry import box_chair, cut
from photos import FORMS, drawn
from wine import CACHE, PYTHONS, ROOT, RUNTIMES, Windows, once, wheels, windows_path

import shapewright
from shapewright.batches.formats import FORMATS

INSTALL = """
import bpy, sys
print(bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default"))
"""
BESIDE_A_NEWER_RUNTIME = """
import bpy, addon_utils, sys
addon_utils.enable("bl_ext.user_default.shapewright", default_set=True)
sys.path.insert(0, sys.argv[1])
try:
    bpy.ops.shapewright.sample()
except RuntimeError as error:
    print(error, flush=True)
import onnxruntime
print("survived", flush=True)
"""
MANY_CORES = """
import os
os.cpu_count = lambda: 128
from shapewright_training.parallel import each
print(sum(each(abs, range(-100, 0), "")))
"""


@cache
def zip_for(python, folder):
    build = [sys.executable, ROOT / "scripts" / "build_extension.py", "--platforms", "windows-x64"]
    words = ["--variants", "standard", "--pythons", python, "--out", folder / python]
    subprocess.run([*build, *words], check=True)
    return next((folder / python).glob("*.zip"))


class Installed:
    def __init__(self, windows, home):
        self.windows, self.home = windows, home
        self.extensions = home / "Zoë 用户" / "extensions"
        self.extensions.mkdir(parents=True)

    def run(self, *words, **variables):
        words = [windows_path(word) if isinstance(word, Path) else word for word in words]
        resources = windows_path(self.extensions.parent)
        return self.windows.run("-P", *words, BLENDER_USER_RESOURCES=resources, **variables)

    def run_with_the_package(self, *words):
        """With the zip's code and wheels under the names that pip would give them."""
        links, installed = self.home / "links", self.extensions / "user_default" / "shapewright"
        if not links.exists():
            links.mkdir()
            (links / "shapewright").symlink_to(installed / "addon")
            (links / "onnx_models").symlink_to(installed / "onnx_models")
            (links / "shapewright_training").symlink_to(ROOT / "training")
        (site,) = self.extensions.glob(".local/lib/*/site-packages")
        return self.run(*words, PYTHONPATH=";".join(map(windows_path, (links, site))))


@pytest.fixture(scope="module", params=os.environ.get("BLENDERS", "").split() or PYTHONS)
def installed(request, tmp_path_factory):
    made = Installed(Windows(request.param), tmp_path_factory.mktemp("home"))
    done = made.run("-c", INSTALL, zip_for(made.windows.python, tmp_path_factory.getbasetemp()))
    assert "FINISHED" in done.stdout, done.stdout + done.stderr
    return made


def test_every_feature_of_the_zip_runs_beside_blenders_cpp_runtime(installed, tmp_path):
    FORMS["studio.jpg"](drawn(), tmp_path / "photo.jpg")
    cut(box_chair(), (0, 0, 0.25), (0, 0, 1)).export(tmp_path / "broken.stl")
    done = installed.run(Path(__file__).with_name("using_the_zip.py"), tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    record, python = json.loads((tmp_path / "record.json").read_text()), installed.windows.python
    assert "{}.{}".format(*record["c++"]) == RUNTIMES[python]
    assert record["operators"] == ["FINISHED"] * 7
    assert [*record["commands"], *(record[name] for name in FORMATS)] == [0] * 14, done.stderr
    assert not re.search("Traceback|EP Error", done.stdout + done.stderr)
    (on_linux,) = shapewright.sample(seed=1, style="slat_back", device="cpu")
    np.testing.assert_allclose(np.load(tmp_path / "chair.npy"), on_linux.positions, atol=1e-5)
    # Wine has no GPU, but the provider must have got as far as looking for one.
    looked = {"3.11": r"DirectML cannot run: .*dml_provider", "3.13": "WebGPU cannot run: no GPU"}
    assert re.match(looked[python], record["passed over"][-1])


def test_the_batch_and_blender_tests_pass(installed, tmp_path):
    names = ["batches", "resuming", "released", "blender_sample", "blender_edit", "blender_form"]
    files = [ROOT / "tests" / f"test_{name}.py" for name in names]
    options = ["-p", "no:cacheprovider", "--basetemp", tmp_path / "tmp", "--tb=short"]
    done = installed.run_with_the_package("-m", "pytest", *files, *options)
    assert re.search(r"^\d{3} passed, \d skipped[^=]* in ", done.stdout, re.M), done.stdout[-9000:]


def test_a_runtime_that_would_crash_is_not_imported(installed):
    if RUNTIMES[installed.windows.python] != "14.29":
        pytest.skip("its C++ runtime is new enough")
    newer = once(CACHE / "newer", lambda folder: wheels(folder, "3.11", "--no-deps", "onnxruntime"))
    done = installed.run("-c", BESIDE_A_NEWER_RUNTIME, newer)
    assert "would crash beside the C++ runtime 14.29" in done.stdout, done.stdout + done.stderr
    assert "Install the Shapewright zip" in done.stdout
    assert "survived" not in done.stdout, "it would not have crashed after all"


def test_training_spreads_over_more_cores_than_a_pool_may_have(installed):
    done = installed.run_with_the_package("-c", MANY_CORES)
    assert done.stdout.split() == ["5050"], done.stderr
