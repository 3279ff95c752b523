"""300 articulated chairs in MuJoCo and PyBullet, and some in ROS's own readers."""

import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from simulating import dropped, joints, pushed, spun, world_of

from shapewright import generate

ROOT, COUNT = Path(__file__).parents[2], 300


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bodies")
    for name in ("urdf", "mjcf"):
        generate(folder / name, COUNT, format=name, articulated=True, seed=20, device="cpu")
    return folder


def check(title, runs, found):
    entries = map(json.loads, (runs / "urdf" / "manifest.jsonl").read_text().splitlines())
    chairs = [entry["options"] | own for entry, own in zip(entries, found, strict=True)]

    def each(key, *bases, but=()):
        own = (c for c in chairs if key in c and c["base"] in (bases or [c["base"]]))
        values = np.array([chair[key] for chair in own if chair["base"] not in but])
        print(title, key, *bases, f"of {len(values)}: {values.min():.4f} to {values.max():.4f}")
        return values

    # A rocking chair finds its own balance.
    assert each("tilt", but=["rockers"]).max() < 2
    assert each("tilt", "rockers").max() < 15
    assert each("height", but=["rockers"]).max() < 0.01
    assert each("rolled", "five_star").min() > 0.3
    assert each("rolled", but=["five_star"]).max() < 0.03
    assert each("spun").min() > 90
    assert each("last_tilt").max() < 2


@pytest.mark.parametrize("pattern", ["mjcf/0*.xml", "urdf/0*.urdf"])
def test_all_stand_in_mujoco_and_office_chairs_roll_and_spin(runs, pattern):
    found = []
    for path in sorted(runs.glob(pattern)):
        world, data = world_of(path)
        found.append(own := dict(zip(("tilt", "height"), dropped(world, data), strict=True)))
        if "swivel" in joints(world):
            own |= {"rolled": pushed(world, data), "spun": spun(world, data)}
            own["last_tilt"] = np.degrees(np.arccos(min(data.xmat[1, 8], 1)))
    check(f"MuJoCo, {pattern[:4]}:", runs, found)


def test_all_stand_in_pybullet_and_office_chairs_roll_and_spin(runs):
    if not (python := ROOT / ".cache" / "bullet" / "bin" / "python").exists():
        # The last Python that PyBullet has a wheel for.
        subprocess.run([ROOT / "scripts" / "make_venv.sh", python.parents[1], "3.11"], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "pybullet"], check=True)
    script, out = Path(__file__).with_name("in_bullet.py"), runs / "bullet.json"
    subprocess.run([python, script, runs / "urdf", out], check=True)
    check("PyBullet:", runs, json.loads(out.read_text()))


def test_ros_reads_the_tree_and_finds_every_mesh(tmp_path):
    packages = ["liburdfdom-tools", "python3-resource-retriever", "rospack-tools"]
    subprocess.run([ROOT / "scripts" / "apt_install.sh", *packages], check=True)
    generate(tmp_path, 12, format="urdf", articulated=True, device="cpu")
    names = []
    for path in tmp_path.glob("*.urdf"):
        subprocess.run(["check_urdf", path], check=True, capture_output=True)
        names += [mesh.get("filename") for mesh in ElementTree.parse(path).iter("mesh")]
    fetch = "import sys, resource_retriever as r; print(sum(map(bool, map(r.get, sys.argv[1:]))))"
    settings = os.environ | {"ROS_PACKAGE_PATH": str(tmp_path), "ROS_HOME": str(tmp_path / "ros")}
    found = subprocess.check_output(["/usr/bin/python3", "-c", fetch, *names], env=settings)
    assert int(found) == len(names) > 200
