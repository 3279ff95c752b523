"""Make Set and Seat Around, in real Blender."""

import bpy
import bmesh
import numpy as np
import pytest
from clashes import clashes_among, in_world
from scenes import census, edit, fingerprint, fingerprints, is_closed

OPS = bpy.ops.shapewright


def sampled(**options):
    OPS.sample(**{"count": 1, "invention": 0, "detail": "medium"} | options)
    return bpy.context.object


def seat(*chosen, **options):
    for each in bpy.context.scene.objects:
        each.select_set(each in chosen)
    OPS.seat_around(**options)
    bpy.context.view_layer.update()
    return bpy.context.selected_objects


def block(size, place):
    bpy.ops.mesh.primitive_cube_add(size=1, location=place, scale=size)
    return bpy.context.object


def test_a_set_keeps_the_chairs_edits_and_materials_and_leaves_it_alone(blender):
    chair = sampled(style="ladder_back")
    chair.data.materials[0] = mine = bpy.data.materials.new("Mine")

    def add_a_finial(mesh):
        top = max(mesh.verts, key=lambda vertex: vertex.co.z).co.copy()
        made = bmesh.ops.create_icosphere(mesh, subdivisions=1, radius=0.03)["verts"]
        bmesh.ops.translate(mesh, verts=made, vec=top)

    edit(chair, add_a_finial)
    bpy.ops.object.mode_set(mode="OBJECT")
    chair.location, chair.rotation_euler.z = (1, 2, 0), 0.5
    before = fingerprint(chair)
    OPS.make_set(places=2)
    *seats, table = pieces = bpy.context.selected_objects
    assert fingerprint(chair) == before
    assert (len(seats), table["shapewright_piece"]) == (5, "table")
    assert all(each.data.materials[0] == mine for each in pieces)
    for each in seats:
        assert is_closed(each)
        is_mine = np.array(
            [tag.value == 0 for tag in each.data.attributes["shapewright_part"].data]
        )
        assert is_mine.sum() == 12
        assert in_world(each)[is_mine, 2].min() > in_world(each)[~is_mine, 2].max() - 0.06
    assert clashes_among([chair, *pieces]) == []
    bpy.context.view_layer.objects.active = seats[0]
    assert OPS.complete() == {"FINISHED"}


def test_copies_are_linked_and_keep_clear_of_walls_and_each_other(blender):
    chair = sampled(style="danish")
    chair.location, chair.rotation_euler.z = (9, 0, 0), 2
    bpy.ops.object.transform_apply()
    first, second = (sampled(model="table", style="dining", width=1.6, depth=0.85) for _ in "12")
    first.location, second.location = (0, 0, 0), (2.6, 0, 0)
    wall = block((9, 0.1, 2.5), (0, 0.55, 1.25))
    block((9, 9, 0.01), (0, 0, -0.004)).name = "Rug"
    copies = seat(chair, first, second, untidiness=0.7)
    assert {each.data for each in copies} == {chair.data}
    assert 6 <= len(copies) < 8, "the wall takes a side of each, and only one fits between them"
    assert clashes_among([*copies, first, second, wall]) == []
    for points in map(in_world, copies):
        back, middle = points[points[:, 2] > 0.65].mean(0), points.mean(0)
        table = min((first, second), key=lambda each: abs(each.location.x - middle[0]))
        assert (back - middle)[:2] @ (middle - table.location)[:2] > 0, "it faces its table"
        assert points[:, 1].max() < 0.5


def test_the_count_can_be_changed_and_centimetres_and_separate_parts_work(blender):
    bpy.context.scene.unit_settings.scale_length = 0.01
    chair = sampled(style="bar_stool", separate_parts=True)
    chair.location, counter = (0, 500, 0), block((260, 50, 105), (0, 0, 52.5))
    for count, expected in ((2, 2), (9, 4)):
        copies = seat(chair, counter, count=count)
        assert len(copies) == expected
        parts = [part for copy in copies for part in copy.children]
        assert len(parts) == expected * len(chair.children)
        assert all(25 < in_world(part)[:, 1].min() < 75 for part in parts)
        bpy.data.batch_remove([*copies, *parts])


def test_a_refusal_leaves_the_scene_as_it_was(blender):
    chair, table = sampled(style="block"), sampled(model="table", style="cafe")
    around = block((1.2, 1.2, 3), table.location)
    chair.location.x = -5
    before = fingerprints(), census()
    with pytest.raises(RuntimeError, match="no room"):
        seat(chair, table)
    for active, options, message in (
        (table, {}, "from a table"),
        (around, {}, "Rebuild it first"),
        (chair, {"places": 30}, "30 places"),
    ):
        bpy.context.view_layer.objects.active = active
        with pytest.raises(RuntimeError, match=message):
            OPS.make_set(**options)
    assert (fingerprints(), census()) == before
