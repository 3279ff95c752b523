"""A kit's edits on meshes in a scene, which their owners have worked on."""

import bpy
import bmesh
import numpy as np
import pytest
from joinery import faults
from scenes import census, delete, edit, faces, fingerprints, group, is_closed, points

import shapewright as sw
from shapewright.blender import panels, patching

OPS = bpy.ops.shapewright


def chair(style="slat_back", *toggles, **options):
    OPS.sample(**{"count": 1, "seed": 1, "style": style, "invention": 0} | options)
    for toggle in toggles:
        OPS.toggle_part(part=toggle.partition("=")[0], option=toggle.partition("=")[2])
    return bpy.context.object


def arrangement(model, target):
    return patching.read_saved(model, target).arrangement


def test_the_panel_and_python_cross_the_same_parts(blender, model):
    OPS.sample(count=6, seed=3, invention=1, detail="low")
    made = sorted(bpy.context.scene.objects, key=lambda each: each.name.rpartition("-")[2])
    for target, shape in zip(made, sw.sample(6, seed=3, invention=1, detail="low"), strict=True):
        assert arrangement(model, target).signature == shape.arrangement.signature
        np.testing.assert_allclose(points(target), shape.positions, atol=1e-5)


def test_hand_edits_and_shape_keys_go_with_a_part_that_a_toggle_moves(blender):
    plain, target = chair("slat_back", "seat=board"), chair("slat_back", "seat=board")
    foot = int(np.argmin(points(target) @ [1, 1, 3]))
    target.data.vertices[foot].co.y -= 0.01
    target.shape_key_add()
    before = points(target)[foot]
    plain.select_set(True)
    OPS.toggle_part(part="seat", option="round")
    difference = points(target) - points(plain)
    foot = np.abs(difference).sum(1).argmax()
    assert difference[foot] == pytest.approx([0, -0.01, 0], abs=0.001)
    assert np.abs(points(target)[foot] - before).max() > 0.02
    key = [point.co for point in target.data.shape_keys.key_blocks[0].data]
    np.testing.assert_allclose(key, points(target), atol=1e-6)


def test_a_scaled_chair_becomes_a_bench_in_the_world_and_stays_editable(blender, model):
    (target := chair()).scale = (1.1, 1, 1)
    OPS.set_dimensions(seat_width=2.2)
    assert np.ptp(group(target, "seat")[:, 0]) * 1.1 == pytest.approx(2.2, abs=0.002)
    assert arrangement(model, target).option("width") == "triple"
    whole = points(target)
    assert faults(whole, faces(target)) == []
    delete(target, lambda place: place.x > 0.3)
    OPS.complete()
    np.testing.assert_allclose(np.sort(points(target), 0), np.sort(whole, 0), atol=0.002)


def test_the_selected_chairs_take_the_active_ones_part_if_they_can(blender, model):
    takers, bench = [chair("windsor"), chair("shell")], chair(seat_width=2.0)
    donor, names = chair("office_task", "base=five_star"), fingerprints()
    with pytest.raises(RuntimeError, match="Select the shapes to change"):
        OPS.take_part(part="legs")
    bench.select_set(True)
    with pytest.raises(RuntimeError, match="that needs width=single"):
        OPS.take_part(part="legs")
    assert fingerprints() == names
    bpy.ops.object.select_all(action="SELECT")
    OPS.take_part(part="legs")
    assert all(fingerprints()[each.name] == names[each.name] for each in (donor, bench))
    for target in takers:
        assert arrangement(model, target).option("base") == "five_star"
        hubs = [group(each, "base")[:, 2].max() for each in (target, donor)]
        assert hubs[0] == pytest.approx(hubs[1], abs=0.003)
        assert faults(points(target), faces(target)) == []


def test_blend_and_more_like_this_can_change_parts(blender, model):
    other, target = chair("windsor"), chair("shell")
    other.select_set(True)
    OPS.blend(share=1, parts=True)
    assert arrangement(model, target).signature == arrangement(model, other).signature
    assert {g.name for g in target.vertex_groups} == {g.name for g in other.vertex_groups}
    OPS.more_like_this(count=3, parts=True)
    made = [target, *bpy.context.selected_objects]
    assert len({arrangement(model, each).signature for each in made}) == 4
    assert all(map(is_closed, made))


def without(target, *labels):
    gone = {tuple(point) for label in labels for point in group(target, label)}
    delete(target, lambda place: tuple(place) in gone)
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize("record", ["its own", "none", "another's"])
def test_whole_parts_come_back_whatever_has_become_of_the_record(blender, model, record):
    other, target = chair("club"), chair("ladder_back", "arms=curved", "stretchers=h")
    own, whole = arrangement(model, target), points(target)
    if record == "none":
        del target.data["shapewright"]
    elif record == "another's":
        target.data["shapewright"] = other.data["shapewright"].to_dict()
        assert panels._active_shape(bpy.context)[1].signature == own.signature
    without(target, "arms", "stretchers")
    OPS.complete()
    assert arrangement(model, target).signature == own.signature
    assert len(points(target)) == len(whole)
    assert target.data["shapewright"]["arrangement"] == own.signature


def test_a_crossing_without_its_record_is_known_by_its_parts(blender, model):
    target = chair("windsor", "base=sled", "arms=none")
    own = arrangement(model, target)
    bpy.ops.mesh.primitive_cube_add(size=0.05, location=(0, 0, 2))
    target.select_set(True)
    bpy.ops.object.join()
    assert arrangement(model, bpy.context.object).signature == own.signature


def test_a_newer_record_and_a_needless_update_are_refused(blender):
    target = chair()
    edit(target, lambda mesh: bmesh.ops.create_cube(mesh, size=0.1))
    before = fingerprints(), census()
    with pytest.raises(RuntimeError, match="is up to date"):
        OPS.update()
    target.data["shapewright"]["format"] = 3
    with pytest.raises(RuntimeError, match="A newer Shapewright"):
        OPS.complete()
    assert (fingerprints(), census()) == before
