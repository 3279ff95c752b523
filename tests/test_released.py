"""What users stored with the first release opens whole, and still works."""

import json
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import delete, is_closed, points
from scipy.spatial import KDTree

import shapewright
from shapewright.files.meshes import read_mesh
from shapewright.pictures.mask_model import MaskModel

RELEASED = Path(__file__).parent / "released"
RESULTS = np.load(RELEASED / "results.npz")
LAMP = RELEASED / "lamp"
WHOLE = ["Slat-back", "Windsor, moved", "Office, toggled", "Table"]
RUNS = {
    "lamps": {"model": LAMP, "format": "obj", "seed": 4, "height": 0.8},
    "chairs": {
        "format": "ply",
        "detail": "low",
        "seed": 7,
        "with_parts": "arms",
        "seat_height": 0.45,
    },
    "renders": {"model": LAMP, "format": "render", "pixels": 32},
}


def opened(name):
    bpy.ops.wm.open_mainfile(filepath=str(RELEASED / "scene.blend"))
    for target in bpy.data.objects:
        target.select_set(target.name == name)
    bpy.context.view_layer.objects.active = bpy.data.objects[name]
    return bpy.context.object


@pytest.mark.parametrize("decoder", ["vae", "fa"])
def test_a_model_folder_gives_the_same_shapes(decoder):
    shapes = shapewright.sample(4, model=LAMP, decoder=decoder, seed=1)
    positions = np.concatenate([shape.positions for shape in shapes])
    np.testing.assert_allclose(positions, RESULTS[decoder], atol=1e-5)


def test_a_model_folder_works_in_the_panel(blender):
    bpy.ops.shapewright.sample(model=str(LAMP), count=1)
    whole = points(target := bpy.context.object)
    delete(target, lambda place: place.x > 0.001)
    bpy.ops.shapewright.complete()
    assert KDTree(points(target)).query(whole)[0].max() < 0.004


def test_a_mask_model_gives_the_same_labels():
    labelled = MaskModel(RELEASED / "masks").complete(RESULTS["mask"])
    np.testing.assert_allclose(labelled, RESULTS["labelled"], atol=1e-3)


@pytest.mark.parametrize("name", WHOLE)
def test_a_saved_shape_is_unchanged_and_can_be_completed_and_resized(blender, name):
    target = opened(name)
    bpy.ops.shapewright.complete()
    np.testing.assert_array_equal(points(target), RESULTS[name])
    delete(target, lambda place: place.z < 0.1)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.shapewright.complete()
    assert is_closed(target)
    assert KDTree(points(target)).query(RESULTS[name])[0].max() < 0.03
    height = points(target)[:, 2].max() - 0.01
    bpy.ops.shapewright.set_dimensions(height=height)
    assert points(target)[:, 2].max() == pytest.approx(height, abs=0.002)


def test_a_chair_that_was_saved_cut_is_completed(blender):
    target, kept = opened("Club, cut"), RESULTS["Club, cut"]
    bpy.ops.shapewright.complete()
    assert is_closed(target)
    np.testing.assert_array_equal(points(target)[: len(kept)], kept)
    assert KDTree(points(target)).query(kept * [-1, 1, 1])[0].max() < 0.002


def test_saved_settings_seeds_and_materials_serve_new_shapes(blender):
    oak = opened("Slat-back").data.materials[0]
    assert (bpy.context.scene.shapewright.style, bpy.context.scene.shapewright.count) == (
        "windsor",
        3,
    )
    bpy.ops.shapewright.sample(count=1, finish="oak_linen")
    assert bpy.context.object.data.materials[0] == oak
    bpy.ops.shapewright.from_seeds()
    assert is_closed(bpy.context.object)


@pytest.mark.parametrize("run", ["lamps", "chairs"])
def test_a_manifest_remakes_its_shapes(run):
    for line in (RELEASED / "runs" / run / "manifest.jsonl").read_text().splitlines():
        shape = shapewright.remake(entry := json.loads(line), model=RUNS[run].get("model"))
        x, y, z = read_mesh(RELEASED / "runs" / run / entry["file"]).positions.T
        stored = np.transpose([x, -z, y] if run == "lamps" else [x, y, z])
        np.testing.assert_allclose(shape.positions, stored, atol=1e-4)


@pytest.mark.parametrize("run", RUNS)
def test_a_run_is_whole_and_can_be_extended(run, tmp_path):
    folder = shutil.copytree(RELEASED / "runs" / run, tmp_path / run)
    before = {path: path.read_bytes() for path in folder.glob("0*")}
    count = len((folder / "manifest.jsonl").read_text().splitlines())
    assert shapewright.generate(folder, count, **RUNS[run]) == 0
    assert shapewright.generate(folder, count + 1, **RUNS[run]) == 1
    assert {path: path.read_bytes() for path in before} == before


def test_a_runs_damaged_files_come_back_as_they_were(tmp_path):
    folder = shutil.copytree(RELEASED / "runs" / "chairs", tmp_path / "chairs")
    (folder / "000000.ply").unlink()
    assert shapewright.generate(folder, 3, **RUNS["chairs"]) == 1
    ours, theirs = (read_mesh(f / "000000.ply") for f in (folder, RELEASED / "runs" / "chairs"))
    np.testing.assert_allclose(ours.positions, theirs.positions, atol=1e-5)
    folder = shutil.copytree(RELEASED / "runs" / "renders", tmp_path / "renders")
    (folder / "000000-0.png").unlink()
    assert shapewright.generate(folder, 1, **RUNS["renders"]) == 1
    assert (folder / "000000-0.png").exists()
