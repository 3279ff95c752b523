"""What users stored with the first release opens whole, and still works."""

import json
import shutil
from pathlib import Path

import bpy
import bmesh
import numpy as np
import pytest
from joinery import faults
from scenes import delete, edit, faces, fingerprints, group, is_closed, points
from scipy.spatial import KDTree

import shapewright
from shapewright.blender import meshes, patching
from shapewright.editing.saved import arrangement_key
from shapewright.files.meshes import read_mesh
from shapewright.model.former import former_of
from shapewright.model.loading import load_model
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


def with_its_model(target, released_models):
    target.data["shapewright"]["model"] = str(released_models / target.data["shapewright"]["model"])
    return target


@pytest.fixture
def runs(released_models):
    return RUNS | {"chairs": RUNS["chairs"] | {"model": released_models / "chair"}}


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
def test_its_own_model_completes_and_resizes_a_saved_shape(blender, name, released_models):
    target = with_its_model(opened(name), released_models)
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


def test_its_own_model_completes_a_chair_that_was_saved_cut(blender, released_models):
    target, kept = with_its_model(opened("Club, cut"), released_models), RESULTS["Club, cut"]
    bpy.ops.shapewright.complete()
    assert is_closed(target)
    np.testing.assert_array_equal(points(target)[: len(kept)], kept)
    assert KDTree(points(target)).query(kept * [-1, 1, 1])[0].max() < 0.002


@pytest.mark.parametrize("name", WHOLE)
def test_a_saved_shape_is_unchanged_and_is_not_edited_as_the_new_models(blender, name):
    target = opened(name)
    bpy.ops.shapewright.complete()
    for operator in (bpy.ops.shapewright.reroll, bpy.ops.shapewright.toggle_part):
        with pytest.raises(RuntimeError, match="Update it first"):
            operator()
    np.testing.assert_array_equal(points(target), RESULTS[name])


def test_a_chair_that_was_saved_cut_is_completed_as_an_external_mesh_and_updated(blender):
    target, kept = opened("Club, cut"), RESULTS["Club, cut"]
    bpy.ops.shapewright.complete()
    np.testing.assert_array_equal(points(target)[: len(kept)], kept)
    assert KDTree(points(target)).query(kept * [-1, 1, 1])[0].max() < 0.002
    bpy.ops.shapewright.update()
    assert is_closed(target)
    assert meshes.read_tags(target.data).part.all()
    assert np.ptp(points(target)[:, 0]) == pytest.approx(2 * np.abs(kept[:, 0]).max(), abs=0.04)


def materials_by_role(model, target):
    saved = patching.read_saved(model, target)
    parts = (saved.parts[face.vertices[0]] for face in target.data.polygons)
    return {
        saved.layout.parts[part].role: target.data.materials[face.material_index].name
        for part, face in zip(parts, target.data.polygons, strict=True)
        if part >= 0
    }


@pytest.mark.parametrize("name", WHOLE)
def test_update_keeps_options_dimensions_materials_and_place(blender, name, released_models):
    kind = (target := opened(name)).data["shapewright"]["model"]
    old_model, model = load_model(released_models / kind, "cpu"), load_model(kind, "cpu")
    target.data.materials.append(bpy.data.materials.new("Mine"))
    for face in target.data.polygons:
        face.material_index = face.material_index or 3
    old, materials = patching.read_saved(old_model, target), materials_by_role(old_model, target)
    sizes, others = shapewright.measure(old), fingerprints()
    bpy.ops.shapewright.update()
    new = patching.read_saved(model, target)
    assert (new.arrangement.style, new.detail) == (old.arrangement.style, old.detail)
    assert new.arrangement.options.items() >= old.arrangement.options.items()
    for dimension, value in sizes.items():
        reach = 0.1 if dimension == "back_angle" else 0.001
        assert shapewright.measure(new)[dimension] == pytest.approx(value, abs=reach), dimension
    now = materials_by_role(model, target)
    assert all(now[role] == materials[role] for role in now.keys() & materials.keys())
    np.testing.assert_allclose(new.frame, old.frame, atol=1e-4)
    assert {g.name for g in target.vertex_groups} == {
        part.label for part in new.layout.parts if part.exists_at(new.detail)
    }
    assert faults(new.points, faces(target)) == []
    assert [key for key, value in fingerprints().items() if value != others[key]] == [name]
    bpy.ops.shapewright.reroll()
    assert is_closed(target)


def test_update_takes_a_mirrored_chair_that_has_lost_its_record_and_keeps_the_users_piece(blender):
    target = opened("Slat-back")
    del target.data["shapewright"]
    target.scale = (-2, 2, 2)
    bpy.ops.object.transform_apply()
    edit(target, lambda mesh: bmesh.ops.create_cube(mesh, size=0.1))
    cube, top = points(target)[-8:], points(target)[:, 2].max()
    bpy.ops.shapewright.update()
    bpy.ops.object.mode_set(mode="OBJECT")
    np.testing.assert_array_equal(points(target)[:8], cube)
    assert points(target)[:, 2].max() == pytest.approx(top, abs=0.002)
    assert (
        faults(
            points(target)[8:] / 2 - [*points(target)[8:, :2].mean(0) / 2, 0], faces(target)[6:] - 8
        )
        == []
    )
    assert len(group(target, "seat"))


@pytest.mark.parametrize("name", ["chair", "table"])
def test_every_released_name_is_still_valid_and_every_arrangement_known(name, released_models):
    old, new = (load_model(each, "cpu") for each in (released_models / name, name))
    for each, options in old.description.groups.items():
        assert set(options) <= set(new.description.groups[each])
    known = former_of(new.folder).arrangements
    for style in old.description.styles.values():
        assert style.name in new.description.styles
        assert {known[arrangement_key(each)][0] for each in style.arrangements} == {style.name}


def test_an_old_run_is_told_where_its_model_is(tmp_path):
    folder = shutil.copytree(RELEASED / "runs" / "chairs", tmp_path / "chairs")
    entry = json.loads((folder / "manifest.jsonl").read_text().splitlines()[0])
    with pytest.raises(shapewright.ShapewrightError, match="onnx_models/chair at commit 55a4331"):
        shapewright.remake(entry)
    with pytest.raises(shapewright.ShapewrightError, match="onnx_models/chair at commit 55a4331"):
        shapewright.generate(folder, 4, **RUNS["chairs"])


def test_saved_settings_seeds_and_materials_serve_new_shapes(blender, released_models):
    oak = opened("Slat-back").data.materials[0]
    assert (bpy.context.scene.shapewright.style, bpy.context.scene.shapewright.count) == (
        "windsor",
        3,
    )
    bpy.ops.shapewright.sample(model=str(released_models / "chair"), count=1, finish="oak_linen")
    assert bpy.context.object.data.materials[0] == oak
    bpy.ops.shapewright.from_seeds()
    assert is_closed(bpy.context.object)


@pytest.mark.parametrize("run", ["lamps", "chairs"])
def test_a_manifest_remakes_its_shapes(run, runs):
    for line in (RELEASED / "runs" / run / "manifest.jsonl").read_text().splitlines():
        shape = shapewright.remake(entry := json.loads(line), model=runs[run]["model"])
        x, y, z = read_mesh(RELEASED / "runs" / run / entry["file"]).positions.T
        stored = np.transpose([x, -z, y] if run == "lamps" else [x, y, z])
        np.testing.assert_allclose(shape.positions, stored, atol=1e-4)


@pytest.mark.parametrize("run", RUNS)
def test_a_run_is_whole_and_can_be_extended(run, runs, tmp_path):
    folder = shutil.copytree(RELEASED / "runs" / run, tmp_path / run)
    before = {path: path.read_bytes() for path in folder.glob("0*")}
    count = len((folder / "manifest.jsonl").read_text().splitlines())
    assert shapewright.generate(folder, count, **runs[run]) == 0
    assert shapewright.generate(folder, count + 1, **runs[run]) == 1
    assert {path: path.read_bytes() for path in before} == before


def test_a_runs_damaged_files_come_back_as_they_were(runs, tmp_path):
    folder = shutil.copytree(RELEASED / "runs" / "chairs", tmp_path / "chairs")
    (folder / "000000.ply").unlink()
    assert shapewright.generate(folder, 3, **runs["chairs"]) == 1
    ours, theirs = (read_mesh(f / "000000.ply") for f in (folder, RELEASED / "runs" / "chairs"))
    np.testing.assert_allclose(ours.positions, theirs.positions, atol=1e-5)
    folder = shutil.copytree(RELEASED / "runs" / "renders", tmp_path / "renders")
    (folder / "000000-0.png").unlink()
    assert shapewright.generate(folder, 1, **RUNS["renders"]) == 1
    assert (folder / "000000-0.png").exists()
