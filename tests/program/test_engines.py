"""Game files in three.js and in Godot. What they draw is left in `out/`. Godot needs root."""

import base64
import json
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue

import numpy as np
import pytest
from PIL import Image

from shapewright import export_game, sample

HERE, ROOT = Path(__file__).parent, Path(__file__).parents[2]
WING = {"style": "wingback", "with_parts": "tufting=diamond", "finish": "mahogany_oxblood"}
CHAIRS = {
    "windsor.glb": ({"style": "windsor"}, {}),
    "cane.glb": ({"style": "bentwood", "with_parts": "weave=cane"}, {}),
    "wing.glb": (WING, {}),
    "capped.glb": (WING, {"triangles": 3000}),
    "office.glb": ({"style": "mesh_task", "with_parts": "base=five_star"}, {"articulated": True}),
}
CALLS = [1, 1, 1, 1, 13]  # one for each link


@pytest.fixture
def folder(tmp_path):
    (ROOT / "out").mkdir(exist_ok=True)
    for name, (chair, options) in CHAIRS.items():
        export_game(next(sample(invention=0, device="cpu", **chair)), tmp_path / name, **options)
    return tmp_path


def test_three_js_draws_a_chair_in_one_call_and_no_collider(folder):
    subprocess.run([ROOT / "scripts" / "apt_install.sh", "chromium"], check=True)
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, "three"], check=True)
    (folder / "node_modules" / "three").rename(folder / "three")
    shutil.copy(HERE / "in_three.html", folder)
    posted = Queue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            posted.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = f"http://127.0.0.1:{server.server_port}/in_three.html#{','.join(CHAIRS)}"
        options = ["--headless", "--no-sandbox", "--enable-unsafe-swiftshader", "--no-first-run"]
        options += ["--disable-background-networking", "--disable-component-update"]
        # With no resolver, the browser reaches nothing but this server.
        options += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        with subprocess.Popen(
            ["chromium", *options, f"--user-data-dir={folder}/user", page]
        ) as run:
            try:
                found = posted.get(timeout=300)
            finally:
                run.terminate()
                server.shutdown()
    (out := ROOT / "out" / "three.png").write_bytes(base64.b64decode(found["picture"][22:]))
    assert found["calls"] == CALLS
    whole, first, _, hulls = np.split(np.array(Image.open(out), int), 4)
    assert np.abs(whole - first).mean() < 0.1 * np.abs(hulls - first).mean()


def test_godot_shows_the_first_level_and_makes_convex_colliders(folder):
    (folder / "project.godot").write_text("config_version=5\n")
    shutil.copy(HERE / "in_godot.gd", folder)
    godot = [ROOT / "scripts" / "debian_godot.sh", "--path", folder, "--audio-driver", "Dummy"]
    subprocess.run([*godot, "--headless", "--import"], check=True)
    options = [
        "--rendering-driver",
        "opengl3",
        "--resolution",
        "400x400",
        "--script",
        "in_godot.gd",
    ]
    subprocess.run(["xvfb-run", "-a", *godot, *options, "--", *CHAIRS], check=True, timeout=400)
    pictures = [np.array(Image.open((folder / name).with_suffix(".png"))) for name in CHAIRS]
    Image.fromarray(np.hstack(pictures)).save(ROOT / "out" / "godot.png")
    found = json.loads((folder / "found.json").read_text())
    for name, calls in zip(CHAIRS, CALLS, strict=True):
        assert found[name]["calls"] == len(found[name]["shown"]) == calls
        assert all(each.endswith("_LOD0") for each in found[name]["shown"])
        assert found[name]["lightmaps"]
        assert found[name]["convex"] == (folder / name).read_bytes().count(b'-convcolonly","mesh"')
