"""The zip, installed in the real Blender program. `make test-blender` runs these."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent
BLENDER = os.environ.get("BLENDER", str(ROOT / "scripts" / "debian_blender.sh"))


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("blender")
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(home / "user"), "TMPDIR": str(home)}
    probe = "import sys; print('python=%d.%d' % sys.version_info[:2])"
    python = run(environment, "--python-expr", probe).stdout.split("python=")[1].split()[0]
    build = [sys.executable, ROOT / "scripts" / "build_extension.py", "--platforms", "linux-x64"]
    subprocess.run(
        [*build, "--variants", "standard", "--pythons", python, "--out", home], check=True
    )
    install = ["extension", "install-file", "--repo", "user_default", "--enable"]
    run(environment, "--command", *install, next(home.glob("*.zip")))
    return environment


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
    assert "Device: " in shapewright("info").stdout
    assert shapewright("generate", "--style", "throne", "--out", tmp_path).returncode == 1


def test_the_three_features_work_by_clicking(environment, tmp_path, capfd):
    script = Path(__file__).with_name("clicking.py")
    read, write = os.pipe()
    screen = ["Xvfb", "-displayfd", str(write), "-screen", "0", "1500x950x24", "-nolisten", "tcp"]
    with subprocess.Popen(screen, pass_fds=[write]) as server:
        try:
            environment = environment | {"DISPLAY": f":{os.read(read, 16).decode().strip()}"}
            window = ["--enable-event-simulate", "--window-geometry", "0", "0", "1500", "950"]
            blender = subprocess.Popen(
                [BLENDER, *window, "--python", script, "--", tmp_path], env=environment
            )
            deadline = time.monotonic() + 600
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
