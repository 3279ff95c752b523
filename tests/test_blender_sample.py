import subprocess
import sys

import numpy as np
import pytest
from scenes import faces, group, is_closed, points
from scipy.spatial import KDTree

import shapewright.blender
from shapewright.blender import objects, settings
from shapewright.cli import main
from shapewright.inference.sampling import Request, Sampler


def test_sample_makes_finished_objects_apart_from_each_other(blender, model):
    assert blender.ops.shapewright.sample(count=5, seed=1) == {"FINISHED"}
    made = list(blender.context.scene.objects)
    assert blender.context.object == made[-1]
    for target, shape in zip(made, Sampler(model, Request(1)).shapes(range(5)), strict=True):
        np.testing.assert_allclose(points(target), shape.positions, atol=1e-4)
        assert is_closed(target)
        assert faces(target).shape[1] == 4
        assert target.data.uv_layers.active.active_render
        assert [g.name for g in target.vertex_groups] == [part.label for part in shape.layout.parts]
        assert 0.2 < group(target, "seat")[:, 2].mean() < 0.9
    blender.ops.shapewright.sample(count=7, seed=2)
    places = [target.location for target in blender.context.scene.objects]
    assert KDTree(places).query(places, 2)[0][:, 1].min() > 0.7
    assert settings.last_run[0].device.title


def test_a_scene_in_centimetres_gets_chairs_of_real_size(blender):
    blender.context.scene.unit_settings.scale_length = 0.01
    blender.ops.shapewright.sample(count=1, style="windsor")
    target = blender.context.object
    assert 70 < target.dimensions.z < 130
    blender.ops.shapewright.toggle_part(part="cushion", option="pad")
    assert 40 < group(target, "cushion")[:, 2].mean() < 52


def test_many_chairs_share_a_few_materials_even_once_renamed(blender, model):
    blender.ops.shapewright.sample(count=200, detail="low")
    count = len(blender.data.materials)
    blender.data.materials[0].name = "Mine"
    blender.ops.shapewright.sample(count=200, detail="low")
    assert len(blender.data.materials) == count <= len(model.description.materials)
    assert all(image.packed_file for image in blender.data.images)
    assert len(blender.data.images) <= len(model.description.textures)


@pytest.mark.parametrize("file_format", ["glb", "obj"])
def test_blender_imports_generated_files_as_the_chairs_that_it_samples(
    blender, tmp_path, file_format
):
    main(["generate", "--seed", "4", "--out", str(tmp_path), "--format", file_format])
    blender.ops.shapewright.sample(count=1, seed=4)
    ours = blender.context.object
    load = blender.ops.wm.obj_import if file_format == "obj" else blender.ops.import_scene.gltf
    load(filepath=str(tmp_path / f"000000.{file_format}"))
    (theirs,) = blender.context.selected_objects
    world = points(theirs) @ np.array(theirs.matrix_world)[:3, :3].T
    assert KDTree(points(ours)).query(world)[0].max() < 1e-5
    used = {ours.data.materials[face.material_index].name for face in ours.data.polygons}
    assert {m.name.split(".")[0].replace("_", " ") for m in theirs.data.materials} == used


def test_separate_parts_hang_under_an_empty_and_can_be_edited_once_joined(blender):
    blender.ops.shapewright.sample(count=1, style="slat_back", separate_parts=True)
    parts = blender.context.object.children
    assert len(parts) >= 7
    assert all(is_closed(part) and len(part.vertex_groups) == 1 for part in parts)
    for part in parts:
        part.select_set(True)
    blender.context.view_layer.objects.active = parts[0]
    with pytest.raises(RuntimeError, match="Join its parts"):
        blender.ops.shapewright.complete()
    blender.ops.object.join()
    blender.ops.shapewright.toggle_part(part="arms", option="curved")
    assert group(blender.context.object, "arms")[:, 2].max() > 0.6


@pytest.mark.parametrize("separate", [False, True])
def test_assets_keep_their_previews_in_a_saved_file(blender, tmp_path, separate):
    blender.ops.shapewright.sample(count=1, mark_assets=True, separate_parts=separate)
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    (asset,) = (
        item for item in (*blender.data.objects, *blender.data.collections) if item.asset_data
    )
    assert 0.05 < np.mean(asset.preview.image_pixels_float[:][3::4]) < 0.8


def test_a_failure_midway_leaves_the_scene_as_it_was(blender, monkeypatch):
    prepare, asked = objects.ObjectMaker.prepare, []

    def prepare_two(self, *args, **options):
        asked.append(finish := prepare(self, *args, **options))
        return finish if len(asked) <= 2 else fail

    def fail():
        raise OSError("the disk has gone")

    monkeypatch.setattr(objects.ObjectMaker, "prepare", prepare_two)
    with pytest.raises(RuntimeError, match="the disk has gone"):
        blender.ops.shapewright.sample(count=5)
    data = blender.data
    assert [len(blocks) for blocks in (data.objects, data.meshes, data.materials, data.images)] == [
        0
    ] * 4


def test_every_property_has_a_tooltip_and_every_style_a_thumbnail(blender, model):
    for name in dir(blender.ops.shapewright):
        operator = getattr(blender.ops.shapewright, name).get_rna_type()
        assert operator.description
        assert all(prop.description for prop in operator.properties)
    assert {path.stem for path in (model.folder / "thumbnails").iterdir()} == {
        "any",
        *model.description.styles,
    }


def test_disabling_leaves_nothing_behind(blender):
    shapewright.blender.unregister()
    assert not [name for name in dir(blender.types) if name.startswith("SHAPEWRIGHT")]
    assert not hasattr(blender.context.scene, "shapewright")


@pytest.mark.module_only
def test_a_script_that_never_unregisters_exits_cleanly():
    script = "import bpy, shapewright.blender as s; s.register(); bpy.ops.shapewright.sample()"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("change", ["colour", "node", "texture"])
def test_a_material_that_its_owner_has_changed_is_left_to_the_chairs_that_have_it(blender, change):
    def oak():
        blender.ops.shapewright.sample(count=1, finish="oak_linen", detail="low")
        material = blender.context.object.data.materials[0]
        return material, {node.type: node for node in material.node_tree.nodes}

    mine, nodes = oak()
    if change == "colour":
        nodes["MIX"].inputs[7].default_value = (1, 0, 0, 1)
    elif change == "node":
        mine.node_tree.nodes.remove(nodes["MAPPING"])
    else:
        nodes["TEX_IMAGE"].image.pixels[0] = 0
    new, fresh = oak()
    assert new != mine
    assert fresh["MIX"].inputs[7].default_value[:] == (1, 1, 1, 1)
    assert not fresh["TEX_IMAGE"].image.is_dirty
    assert oak()[0] == new


def test_chairs_and_tables_share_their_materials(blender):
    for name in ("chair", "table"):
        blender.ops.shapewright.sample(model=name, count=60, detail="low")
    assert not [
        block.name
        for block in (*blender.data.materials, *blender.data.images)
        if ".0" in block.name
    ]
