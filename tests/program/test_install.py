"""Installed with pip, away from the checkout. `make test-install` runs these on the last commit."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent


def run(*words, cwd=None):
    return subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_both_commands_work_once_installed(source, tmp_path):
    package, programs = f"git+{ROOT.as_uri()}", tmp_path / "venv" / "bin"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, package)
        (package,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", programs.parent)
    done = run(programs / "pip", "install", package)
    assert done.returncode == 0, done.stderr
    for absent in ("torch", "bpy", "scipy"):
        assert run(programs / "python", "-c", f"import {absent}").returncode

    def works(program, *words):
        done = run(programs / program, *words, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert str(programs.parent) in works("shapewright", "info")
    works("shapewright", "generate", "--count", 300, "--out", "chairs")
    works("shapewright", "generate", "--format", "mjcf", "--out", "bodies")
    works("shapewright", "check", "--count", 10)
    assert len(list((tmp_path / "chairs").glob("*.glb"))) == 300
    fbx = run(programs / "shapewright", "generate", "--format", "fbx", "--out", tmp_path / "fbx")
    assert "needs Blender" in fbx.stderr

    train = ["corpus", "--families", "sled", "--shapes", 50, "--steps", 5, "--out", "model"]
    assert "shapewright[train]" in run(programs / "shapewright-train", *train, cwd=tmp_path).stderr
    # The training libraries are lent, since PyTorch is too large to install for each test.
    (site,) = programs.parent.glob("lib/*/site-packages")
    (site / "lent.pth").write_text(sysconfig.get_path("purelib"))
    works("shapewright-train", *train)
    works("shapewright", "generate", "--model", "model", "--out", "sleds")
