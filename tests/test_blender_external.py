import numpy as np
import pytest
from carpentry import BOXES, box_chair, cut
from scenes import group, is_closed, points


def imported(blender, source, units=1):
    mesh = blender.data.meshes.new("theirs")
    mesh.from_pydata((units * source.vertices).tolist(), [], source.faces.tolist())
    target = blender.data.objects.new("theirs", mesh)
    blender.context.collection.objects.link(target)
    blender.context.view_layer.objects.active = target
    target.select_set(True)
    return target


@pytest.mark.parametrize("mirror", [1, -1])
def test_the_button_completes_an_external_chair(blender, mirror):
    target = imported(blender, cut(box_chair(), (0, 0, 0.25), (0, 0, 1)), 100)
    target.scale, target.location = (0.01 * mirror, 0.01, 0.01), (5, 5, 0)
    target.rotation_euler.z = 1
    before = points(target)
    blender.ops.shapewright.complete()
    assert (points(target)[: len(before)] == before).all()
    assert points(target)[:, 2].min() == pytest.approx(0, abs=0.2)
    assert not target.data.validate()
    soles = [face for face in target.data.polygons if face.center.z < 0.02]
    assert soles
    assert all(face.normal.z < 0 for face in soles)


def test_a_chair_in_several_objects_gets_its_leg_back_in_the_legs_material(blender):
    legs = imported(blender, box_chair(without=BOXES.keys() - {"front_right"}))
    legs.data.materials.append(blender.data.materials.new("Legs"))
    target = imported(blender, box_chair(without=["front_left", "front_right"]))
    count = len(target.data.polygons)
    blender.ops.shapewright.complete()
    materials = [target.data.materials[face.material_index] for face in target.data.polygons]
    assert materials == [None] * count + [legs.data.materials[0]] * 12


def test_arms_can_be_added_to_an_external_chair(blender):
    target = imported(blender, box_chair())
    count = len(points(target))
    blender.ops.shapewright.toggle_part(part="arms")
    arms = points(target)[count:]
    assert 0.6 < arms[:, 2].max() < 0.75
    assert np.abs(arms[:, 0]).min() > 0.14
    assert arms[:, 1].max() > 0.16, "they reach the posts"
    with pytest.raises(RuntimeError, match="has back already"):
        blender.ops.shapewright.toggle_part(part="back")


def test_parts_are_labelled(blender):
    target = imported(blender, box_chair())
    blender.ops.shapewright.label_parts()
    assert group(target, "front_legs")[:, 1].max() < -0.15
    assert group(target, "rear_legs")[:, 1].min() > 0.15
    assert group(target, "top_rail")[:, 2].min() > 0.8


def test_a_rebuilt_chair_stands_in_the_originals_place_and_can_be_edited(blender):
    theirs = imported(blender, box_chair(), 100)
    theirs.location, theirs.rotation_euler.z = (300, 0, 0), np.pi / 2
    blender.ops.shapewright.rebuild()
    ours = blender.context.object
    assert ours != theirs
    assert is_closed(ours)
    world = np.array([ours.matrix_world @ vertex.co for vertex in ours.data.vertices])
    np.testing.assert_allclose([world.min(0), world.max(0)], [[279, -22, 0], [321, 22, 92]], atol=4)
    assert blender.ops.shapewright.reroll() == {"FINISHED"}
