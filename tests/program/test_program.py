"""The zip, installed in the real Blender program. `make test-blender` runs these."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from photos import FORMS, drawn

from shapewright.batches.formats import FORMATS

ROOT = Path(__file__).parent.parent.parent
BLENDER = os.environ.get("BLENDER", str(ROOT / "scripts" / "debian_blender.sh"))


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("blender")
    environment = os.environ | {
        "BLENDER_USER_RESOURCES": str(home / "Zoë 用户"),
        "TMPDIR": str(home),
    }
    probe = "import sys; print('python=%d.%d' % sys.version_info[:2])"
    python = run(environment, "--python-expr", probe).stdout.split("python=")[1].split()[0]
    build = [sys.executable, ROOT / "scripts" / "build_extension.py", "--platforms", "linux-x64"]
    build += ["--first-blender", "4.2.0"]
    subprocess.run(
        [*build, "--variants", "standard", "--pythons", python, "--out", home], check=True
    )
    install = ["extension", "install-file", "--repo", "user_default", "--enable"]
    run(environment, "--command", *install, next(home.glob("*.zip")))
    return environment | {"BLENDER_PYTHON": python}


def run(environment, *arguments):
    command = [BLENDER, "--background", "--offline-mode", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)


def test_blender_serves_the_command_line(environment, tmp_path):
    def shapewright(*arguments):
        return run(environment, "--command", "shapewright", *arguments)

    done = shapewright("generate", "--count", 3, "--seed", 1, "--out", tmp_path / "chairs")
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(list((tmp_path / "chairs").glob("*.glb"))) == 3
    done = shapewright("complete", tmp_path / "chairs" / "000000.glb", "--out", tmp_path / "a.glb")
    assert "Nothing is missing" in done.stdout, done.stderr
    FORMS["studio.jpg"](drawn(), tmp_path / "photo.jpg")
    done = shapewright("from-image", tmp_path / "photo.jpg", "--out", tmp_path / "b.glb")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Device: " in shapewright("info").stdout
    assert shapewright("generate", "--style", "throne", "--out", tmp_path).returncode == 1


@pytest.mark.parametrize("file_format", FORMATS)
def test_blender_writes_every_format_through_workers_of_its_own(environment, file_format, tmp_path):
    count = FORMATS[file_format].chunk + 1
    words = ["--format", file_format, "--count", count, "--pixels", 64, "--detail", "low"]
    done = run(environment, "--command", "shapewright", "generate", *words, "--out", tmp_path)
    if "built without" in done.stderr and not any(tmp_path.iterdir()):
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stdout + done.stderr
    entries = [json.loads(line) for line in (tmp_path / "manifest.jsonl").read_text().splitlines()]
    assert [entry["index"] for entry in entries] == list(range(count))
    assert all((tmp_path / entry["file"]).stat().st_size > 300 for entry in entries)


def test_the_modules_blender_tests_pass_in_the_program(environment, tmp_path):
    """All but those that start Python with the bpy module, or that need PyTorch."""
    wheels = ["onnxruntime", "pillow", "threadpoolctl", "trimesh", "filelock", "manifold3d"]
    wheels += ["pytest", "hypothesis", "scipy", "rtree", "matplotlib", "networkx", "psutil"]
    options = ["--only-binary=:all:", "--python-version", environment["BLENDER_PYTHON"]]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path]
    subprocess.run([*pip, *options, *wheels], check=True)
    (tmp_path / "shapewright").symlink_to(ROOT / "addon")
    (tmp_path / "shapewright_training").symlink_to(ROOT / "training")
    files = [*(ROOT / "tests").glob("test_blender_*.py"), ROOT / "tests" / "test_random_use.py"]
    words = [*map(str, files), "-m", "not module_only", f"--basetemp={tmp_path / 'tmp'}"]
    script = f"import sys; sys.path.append({str(tmp_path)!r}); import pytest; pytest.main({words})"
    done = run(environment, "--factory-startup", "--python-expr", script)
    assert re.search(r"^\d{3} passed(, \d+ (deselected|warnings?))* in", done.stdout, re.M), (
        done.stdout[-6000:]
    )


def test_every_button_works_by_clicking(environment, tmp_path, capfd):
    script = Path(__file__).with_name("clicking.py")
    FORMS["studio.jpg"](drawn(), tmp_path / "photo.jpg")
    read, write = os.pipe()
    screen = ["Xvfb", "-displayfd", str(write), "-screen", "0", "1500x1080x24", "-nolisten", "tcp"]
    with subprocess.Popen(screen, pass_fds=[write]) as server:
        try:
            environment = environment | {"DISPLAY": f":{os.read(read, 16).decode().strip()}"}
            window = ["--enable-event-simulate", "--window-geometry", "0", "0", "1500", "1080"]
            blender = subprocess.Popen(
                [BLENDER, *window, "--python", script, "--", tmp_path], env=environment
            )
            deadline = time.monotonic() + 1200
            while blender.poll() is None and time.monotonic() < deadline:
                time.sleep(0.5)
                for wanted in tmp_path.glob("*.wanted"):
                    time.sleep(2)
                    subprocess.run(
                        ["import", "-window", "root", wanted.with_suffix(".png")],
                        env=environment,
                        check=True,
                    )
                    wanted.rename(wanted.with_suffix(".taken"))
            blender.kill()
        finally:
            server.terminate()

    record = json.loads((tmp_path / "record.json").read_text())
    assert "error" not in record, record["error"]
    assert "Traceback" not in "".join(capfd.readouterr())
    (ROOT / "out").mkdir(exist_ok=True)
    shutil.copy(tmp_path / "panel.png", ROOT / "out")
    shutil.copy(tmp_path / "picture.png", ROOT / "out")
    assert record["sampled"]["objects"] == 9
    assert set(record["chosen"]["groups"]) ^ set(record["toggled"]["groups"]) >= {"arms"}
    assert "stretchers" in record["kind chosen"]["groups"]
    assert record["cut"]["vertices"] < record["kind chosen"]["vertices"]
    assert record["completed"] == record["kind chosen"]
    assert record["toggled in edit mode"]["vertices"] != record["completed"]["vertices"]
    assert record["toggle undone"] == record["completed"]
    assert record["completion undone"] == record["cut"]
    assert record["mode"] == "EDIT"
    assert record["fit cancelled was modal"]
    assert record["fit cancelled"] == record["cut"]
    assert record["fit finished"]["vertices"] > record["cut"]["vertices"]
    assert record["batch was modal"]
    assert record["batch cancelled"] == record["fit finished"]
    assert record["resized"] == pytest.approx(0.97, abs=0.003)
    assert record["redone"] == [[True, 501], [True, 601]]
    assert record["redo undone"] == 1
    assert record["ran"] == [
        *("reroll", "blend", "take_part", "follow", "more_like_this", "set_finish", "set_detail"),
        *("skin", "update", "toggle_part", "label_parts", "rebuild", "rebuild"),
        *("make_set", "seat_around"),
    ]
    assert record["baked"] == 2
    assert (tmp_path / "chair.glb").exists()
    assert len(list(tmp_path.glob("*.obj"))) == 1
    assert record["seated"] >= record["set"] + 4 >= 10
    assert record["painted"] > 100
    left, top, right, bottom = record["marked"]
    assert 0 <= left < 0.3 < 0.7 < right <= 1
    assert 0 <= top < 0.2 < 0.8 < bottom <= 1
    assert record["pictured"]["objects"] == 3
    assert record["seeded"]["objects"] == 10
