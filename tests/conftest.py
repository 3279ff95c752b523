import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from shapewright.model.loading import load_model

os.environ.setdefault("SHAPEWRIGHT_WEIGHTS", str(Path(__file__).parent.parent / ".cache/weights"))
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_sessionfinish(exitstatus):
    """Once its own glTF exporter has run, the bpy module 4.2 crashes as Python shuts down."""
    if (bpy := sys.modules.get("bpy")) and bpy.app.version < (4, 3):
        atexit.register(os._exit, exitstatus)
        atexit.register(sys.stdout.flush)


@pytest.fixture(scope="session")
def model():
    return load_model("chair", "cpu")


@pytest.fixture(scope="session")
def released_models():
    """The models of release 0.1.0. They are kept, for the tests that run where there is no git."""
    folder = (root := Path(__file__).parent.parent) / ".cache" / "released"
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as staged:
            command = ["git", "archive", f"--output={staged}/old.zip", "55a4331", "onnx_models"]
            if not shutil.which("git") or subprocess.run(command, cwd=root, check=False).returncode:
                pytest.skip("needs git and the repository's history")
            shutil.unpack_archive(f"{staged}/old.zip", staged)
            Path(staged, "onnx_models").rename(folder)
    return folder


@pytest.fixture
def blender():
    """Real Blender, with an empty scene and the add-on registered."""
    # Not at the top, since some tests also run on a Python that has no Blender.
    import bpy

    import shapewright.blender

    bpy.ops.wm.read_homefile(use_empty=True)
    shapewright.blender.register()
    yield bpy
    shapewright.blender.unregister()
