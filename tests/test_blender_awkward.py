"""Scenes and installations on which add-ons tend to break."""

import gc
import subprocess
import sys

import bpy
import bmesh
import numpy as np
import psutil
import pytest
from scenes import census, delete, edit, fingerprints, is_closed, points

import shapewright as sw
import shapewright.blender
from shapewright.blender.draft import Draft
from shapewright.blender.sample_operator import Sample

OPS = bpy.ops.shapewright
ON_A_MESH = (
    "complete",
    "toggle_part",
    "label_parts",
    "rebuild",
    "reroll",
    "more_like_this",
    "follow",
)


def chair(**options):
    OPS.sample(**{"count": 1, "style": "slat_back"} | options)
    return bpy.context.object


def volume(target):
    mesh = bmesh.new()
    mesh.from_mesh(target.data)
    return mesh.calc_volume(signed=True)


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("scale", [(-1, 1, 1), (1.3, -0.8, 1.1), (-1, -1, -1)])
def test_new_faces_look_outwards_like_the_old_under_any_scale(blender, scale, applied):
    (target := chair()).scale = scale
    if applied:
        bpy.ops.object.transform_apply()
    whole = volume(target)
    delete(target, lambda place: abs(place.z) > 0.6)
    bpy.ops.object.mode_set(mode="OBJECT")
    OPS.complete()
    assert is_closed(target)
    assert volume(target) == pytest.approx(whole, rel=0.2)
    before, count = volume(target), len(target.data.vertices)
    OPS.toggle_part(part="arms")
    assert (volume(target) - before) * whole * (len(target.data.vertices) - count) > 0


@pytest.mark.parametrize("metres", [0.01, 0.0254])
def test_centimetres_and_inches_are_life_size_through_every_kind_of_operator(blender, metres):
    bpy.context.scene.unit_settings.scale_length = metres
    target = chair(seat_height=0.45 / metres)
    OPS.toggle_part(part="arms")
    OPS.set_dimensions(height=0.9 / metres)
    assert points(target)[:, 2].max() * metres == pytest.approx(0.9, abs=0.002)
    OPS.place_seeds()
    OPS.from_seeds()
    assert 0.6 < bpy.context.object.dimensions.z * metres < 1.4


@pytest.mark.skipif(not bpy.app.binary_path, reason="the bpy module has no translations")
def test_a_translated_interface_changes_nothing(blender):
    view = bpy.context.preferences.view
    view.language, view.use_translate_new_dataname = "ja_JP", True
    try:
        assert bpy.app.translations.pgettext_data("Cube") != "Cube"
        target = chair(finish="oak_linen")
        OPS.toggle_part(part="arms")
    finally:
        view.language = "en_US"
    shader = next(
        n for n in target.data.materials[0].node_tree.nodes if n.type == "BSDF_PRINCIPLED"
    )
    assert shader.inputs[0].is_linked
    assert is_closed(target)
    assert target.data.uv_layers.keys() == ["UVMap", "Bake"]


def test_generating_again_and_again_leaves_no_orphans_and_takes_no_more_memory(blender):
    def cycle():
        chair(count=14, seed=1, style="ANY")
        OPS.reroll()
        chair()
        OPS.toggle_part(part="arms")
        assert all(
            block.users for block in (*bpy.data.meshes, *bpy.data.materials, *bpy.data.images)
        )
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes])
        gc.collect()
        return census(), psutil.Process().memory_info().rss

    results = [cycle() for _ in range(14)]
    assert results[-1][0] == results[0][0]
    assert results[-1][1] - results[3][1] < 15e6  # one cycle's meshes take 12 MB


def test_cancelling_a_long_batch_takes_it_all_back(blender):
    target, before = chair(), census()
    settings = bpy.context.scene.shapewright
    settings.count = 500
    steps = Sample.steps(settings, bpy.context)
    assert [next(steps) for _ in range(50)][-1] < 0.1
    steps.close()
    with pytest.raises(KeyboardInterrupt), Draft([bpy.context.collection]) as draft:  # noqa: PT012
        draft.copy_of(target)
        raise KeyboardInterrupt
    assert census() == before


def test_enabling_again_and_again_leaves_no_class_or_handler(blender):
    def traces():
        lists = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
        handlers = sum(len(each) for each in lists if isinstance(each, list))
        return handlers, [name for name in dir(bpy.types) if "SHAPEWRIGHT" in name]

    handlers, classes = traces()
    for _ in range(3):
        shapewright.blender.unregister()
        assert traces() == (handlers, [])
        shapewright.blender.register()
        chair()
    assert traces() == (handlers, classes)
    assert classes


@pytest.mark.module_only
def test_a_colleague_without_the_add_on_sees_the_same_scene(blender, tmp_path):
    target = chair(finish="oak_linen")
    OPS.place_seeds()
    OPS.from_seeds()
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "scene.blend"))
    script = f"""
import bpy, sys
bpy.ops.wm.open_mainfile(filepath={str(path)!r})
assert "shapewright" not in sys.modules
assert not bpy.utils.blend_paths(packed=False)
assert len(bpy.data.images) > 1 and all(max(image.pixels) > 0 for image in bpy.data.images)
assert len(bpy.data.objects[{target.name!r}].data.polygons) == {len(target.data.polygons)}
print("the same", flush=True)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "the same" in done.stdout, done.stderr


@pytest.mark.module_only
def test_a_chair_saved_before_retraining_is_unchanged_and_still_editable(blender, tmp_path):
    from shapewright_training.kit_model.network import Architecture
    from shapewright_training.kit_model.recipe import Recipe
    from shapewright_training.kit_model.sources import Source
    from shapewright_training.kit_model.trainer import Schedule

    def train(shapes):
        sizes = Architecture(shapes // 4, 16, 1, 8), Schedule(200, 64, 1e-2)
        Recipe(Source("stools:STOOLS", ("dining",)), tmp_path, shapes, shapes, *sizes).train(folder)

    folder = tmp_path / "modèle 椅子"
    train(80)
    whole = points(chair(model=str(folder), style="ANY"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "old.blend"))
    train(120)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "old.blend"))
    OPS.reroll(strength=0)
    np.testing.assert_allclose(points(target := bpy.context.object), whole, atol=1e-4)
    delete(target, lambda place: place.x > 0)
    OPS.complete()
    np.testing.assert_allclose(np.sort(points(target), 0), np.sort(whole, 0), atol=1e-4)
    folder.rename(tmp_path / "elsewhere")
    with pytest.raises(RuntimeError, match=r"No model .*modèle"):
        OPS.reroll()


def test_a_subdivided_chair_can_still_be_edited(blender):
    target = chair(subdivide=2, detail="low")
    before = points(target)
    OPS.complete()
    np.testing.assert_array_equal(points(target), before)
    for part in ("arms", "stretchers", "arms"):
        OPS.toggle_part(part=part)
        assert is_closed(target)
    OPS.set_dimensions(height=0.9)
    assert points(target)[:, 2].max() == pytest.approx(0.9, abs=0.003)


def linked(tmp_path):
    name = chair().name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, here):
        here.objects = [name]
    bpy.context.collection.objects.link(here.objects[0])
    bpy.context.view_layer.objects.active = here.objects[0]


def spoil(change):
    edit(chair(), change)
    bpy.ops.object.mode_set(mode="OBJECT")


def grid(cuts):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=cuts, y_subdivisions=cuts)


MESHES = {
    "linked from another file": linked,
    "no faces|did not make": lambda _: spoil(lambda mesh: mesh.clear()),
    "not a number": lambda _: spoil(lambda mesh: setattr(mesh.verts[:][0].co, "x", np.nan)),
    "squashed flat|is flat": lambda _: spoil(
        lambda m: bmesh.ops.scale(m, vec=(1, 1, 0), verts=m.verts[:])
    ),
    "is flat|did not make": lambda _: grid(4),
    "limit is 2,000,000|did not make": lambda _: grid(1001),
}


@pytest.mark.parametrize("message", MESHES)
def test_a_mesh_that_will_not_do_is_told_why_and_nothing_changes(blender, message, tmp_path):
    MESHES[message](tmp_path)
    before = fingerprints(), census()
    for name in ON_A_MESH:
        with pytest.raises(RuntimeError, match=message) as caught:
            getattr(OPS, name)()
        assert "Traceback" not in str(caught.value)
    assert (fingerprints(), census()) == before


def test_a_count_that_memory_could_not_hold_is_refused(blender):
    for style, detail in (("windsor", "high"), ("windsor", "medium"), ("wingback", "high")):
        options = {"style": style, "detail": detail}
        with pytest.raises(RuntimeError, match=r" \d+ at most") as caught:
            OPS.sample(count=10_000, subdivide=10, **options)
        most = int(str(caught.value).split()[-3])
        faces = np.mean([len(shape.quads) for shape in sw.sample(32, **options)])
        assert most * faces * 11**2 == pytest.approx(45e6, rel=0.05)
    assert not bpy.data.objects
