"""Runs are the same however they are split, and survive being stopped."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import shapewright
from shapewright import ShapewrightError, generate
from shapewright.files.meshes import read_mesh
from shapewright.runtime import cores

MAIN = "import sys; from shapewright.cli import main; sys.exit(main())"
COMMAND = [sys.executable, "-P", "-c", MAIN, "generate", "--format", "ply"]
WINDOWS = sys.platform == "win32"
not_on_windows = pytest.mark.skipif(WINDOWS, reason="needs POSIX")
COUNT = 1500


def listed(folder):
    return [json.loads(line) for line in (folder / "manifest.jsonl").read_text().splitlines()]


def contents(folder):
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}
    return files | {"manifest.jsonl": sorted(files["manifest.jsonl"].splitlines())}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    generate(
        folder := tmp_path_factory.mktemp("whole"), COUNT, format="ply", detail="low", workers=1
    )
    return contents(folder)


def begin(folder, *words, **options):
    command = [*COMMAND, "--count", COUNT, "--detail", "low", "--out", folder, *words]
    return subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True, **options)


def complaints(process):
    """Its standard error, but for the lines of progress that a slow machine has time to print."""
    return re.sub(r"(?m)^[\d,]+ of [\d,]+, .* left\n", "", process.communicate()[1])


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_workers_and_shards_that_share_a_folder_give_the_very_same_bytes(whole, tmp_path):
    generate(tmp_path / "workers", COUNT, format="ply", detail="low", workers=2)
    assert contents(tmp_path / "workers") == whole
    for shard in [begin(tmp_path / "shards", "--shard", f"{i}/3") for i in range(3)]:
        assert complaints(shard) == ""
    assert contents(tmp_path / "shards") == whole


@pytest.mark.parametrize(
    "options", [{}, {"seat_height": 0.46, "with_parts": "arms", "decoder": "fa"}]
)
def test_a_line_of_the_manifest_is_enough_to_make_its_shape_again(options, tmp_path):
    generate(tmp_path, 12, seed=9, format="ply", **options)
    for entry in listed(tmp_path)[::5]:
        shape, written = shapewright.remake(entry), read_mesh(tmp_path / entry["file"])
        np.testing.assert_array_equal(shape.positions, written.positions)
        assert entry["dimensions"]["height"] == pytest.approx(
            written.positions[:, 2].max(), abs=1e-4
        )
        assert (entry["style"], entry["parts"]) == (shape.arrangement.style, shape.parts)
    with pytest.raises(ShapewrightError, match="version 0 of the model"):
        shapewright.remake(entry | {"model_version": "0"})


@pytest.mark.parametrize("stop", [pytest.param("ctrl-c", marks=not_on_windows), "kill"])
def test_a_stopped_run_leaves_no_worker_and_the_same_command_finishes_it(stop, whole, tmp_path):
    # A shell's background jobs inherit a deafness to Ctrl-C.
    hearing = None if WINDOWS else lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with begin(tmp_path, preexec_fn=hearing) as run:
        wait_for((tmp_path / "000300.ply").exists)
        workers = psutil.Process(run.pid).children()
        run.kill() if stop == "kill" else run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.communicate()[1]
    assert run.returncode == (130 if stop == "ctrl-c" else 1 if WINDOWS else -signal.SIGKILL)
    wait_for(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))
    assert len(listed(tmp_path)) < COUNT
    assert all((tmp_path / e["file"]).read_bytes() == whole[e["file"]] for e in listed(tmp_path))
    (tmp_path / ".001499.ply.1.partial").write_text("half")
    assert complaints(begin(tmp_path)) == ""
    assert contents(tmp_path) == whole


@not_on_windows
@pytest.mark.parametrize("room", [9_000, 200_000], ids=["in a shape", "in the manifest"])
def test_a_disk_that_fills_is_reported_and_the_run_resumes(room, whole, tmp_path):
    import resource

    full = begin(
        tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert "File too large" in full.communicate()[1]
    assert full.returncode == 1
    assert not list(tmp_path.glob("*.partial"))
    assert complaints(begin(tmp_path)) == ""
    assert contents(tmp_path) == whole


@pytest.mark.skipif(cores.cores() < 2, reason="needs two cores")
def test_a_local_worker_that_dies_is_reported(tmp_path):
    with begin(tmp_path) as run:
        wait_for((tmp_path / "000000.ply").exists)
        psutil.Process(run.pid).children()[0].kill()
        assert "A worker stopped" in run.communicate()[1]


@pytest.mark.skipif(WINDOWS, reason="the zip has no Dask, whose cluster hangs under Wine")
def test_a_dask_cluster_finishes_though_a_worker_is_killed(whole, tmp_path):
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        victim = min(client.run(os.getpid).values())
        with begin(tmp_path, "--dask", cluster.scheduler_address) as run:
            wait_for((tmp_path / "000300.ply").exists)
            psutil.Process(victim).kill()
            assert len(listed(tmp_path)) < COUNT
            run.communicate()
        assert run.returncode == 0
    assert contents(tmp_path) == whole


def test_a_name_that_the_pipe_cannot_spell_is_no_error(tmp_path):
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    with begin(tmp_path / "椅子", "--count", 1, env=narrow, stdout=subprocess.PIPE) as run:
        assert complaints(run) == ""
    assert run.returncode == 0
    assert (tmp_path / "椅子" / "000000.ply").exists()


def test_one_allowed_core_means_no_workers(tmp_path):
    with begin(tmp_path, env=os.environ | {"SLURM_CPUS_PER_TASK": "1"}) as run:
        wait_for((tmp_path / "000000.ply").exists)
        assert not psutil.Process(run.pid).children()
        run.kill()


@not_on_windows
@pytest.mark.parametrize(("quota", "limited"), [("150000 100000", True), ("max 100000", False)])
def test_a_containers_quota_limits_the_cores(quota, limited, tmp_path, monkeypatch):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(cores, "CGROUP", tmp_path)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    assert cores.cores() == (1 if limited else len(os.sched_getaffinity(0)))


def test_a_folder_with_other_work_is_left_alone(tmp_path):
    generate(tmp_path / "run", 3)
    (tmp_path / "000000.obj").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for out, options in (("run", {"seed": 1}), ("run", {"format": "ply"}), ("", {})):
        with pytest.raises(ShapewrightError, match="Choose another folder"):
            generate(tmp_path / out, **options)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_rerun_touches_only_what_is_missing(tmp_path):
    generate(tmp_path, 3)
    entries, calls = listed(tmp_path), []
    (tmp_path / "000000.glb").write_text("edited since")
    (tmp_path / "000001.glb").unlink()
    assert generate(tmp_path, 2, progress=lambda *call: calls.append(call)) == 1
    assert calls == [(1, 1)]
    assert listed(tmp_path) == entries
    assert (tmp_path / "000000.glb").read_text() == "edited since"
    assert (tmp_path / "000001.glb").exists()


def test_extending_a_run_or_losing_its_manifest_overwrites_nothing(tmp_path):
    generate(tmp_path, 2, with_parts=["arms", "back"], points=5)
    (tmp_path / "000003.glb").write_text("mine")
    with pytest.raises(ShapewrightError, match=r"000003\.glb is in the way"):
        generate(tmp_path, 4, with_parts=["arms", "back"])
    with pytest.raises(ShapewrightError, match="another with_parts"):
        generate(tmp_path, 2)
    (tmp_path / "000001.glb").write_bytes(b"")
    assert generate(tmp_path, np.int64(2), seed=np.int8(0), with_parts={"back", "arms"}) == 1
    (tmp_path / "000003.glb").unlink()
    (tmp_path / "manifest.jsonl").unlink()
    with pytest.raises(ShapewrightError, match="is in the way"):
        generate(tmp_path, 2, with_parts=["arms", "back"])


@pytest.mark.parametrize(
    "options",
    [
        {"count": 2.0},
        {"seed": "1"},
        {"style": ["windsor"]},
        {"shard": "0/2"},
        {"points": 1e3},
        {"seat_height": "tall"},
        {"model": None},
    ],
)
def test_an_option_of_the_wrong_type_is_named_before_anything_is_written(options, tmp_path):
    with pytest.raises(ShapewrightError, match=f"`{min(options)}` must be"):
        generate(tmp_path / "out", **options)
    assert not any(tmp_path.iterdir())


def test_python_names_an_option_that_it_does_not_know():
    with pytest.raises(ShapewrightError, match=r"No option 'seat_hieght'.*seat_height"):
        shapewright.sample(seat_hieght=0.4)
