"""Set Detail, and both UV layers, on meshes that a user has worked on."""

import bpy
import bmesh
import numpy as np
import pytest
from joinery import uv_scales
from scenes import delete, edit, faces, fingerprints, group, is_closed, points, uvs
from scipy.spatial import KDTree

from shapewright.blender import patching

OPS = bpy.ops.shapewright


def chair(**options):
    OPS.sample(**{"count": 1, "seed": 3, "style": "slat_back", "detail": "low"} | options)
    OPS.toggle_part(part="arms", option="none")
    return bpy.context.object


def scale(target):
    return uv_scales(points(target), faces(target), uvs(target), np.zeros(len(faces(target)), int))


def test_set_detail_keeps_edits_materials_modifiers_and_added_geometry(blender):
    target = chair()
    fine = points(chair(detail="high"))
    bpy.data.objects.remove(bpy.context.object)
    bpy.context.view_layer.objects.active = target
    target.select_set(True)

    def change(mesh):
        for vertex in mesh.verts:
            vertex.co.y += 0.2 * vertex.co.z * (vertex.co.x > 0.1 and vertex.co.z < 0.3)
            vertex.co.y += 0.2 * max(vertex.co.z - 0.7, 0)
        bmesh.ops.translate(mesh, verts=bmesh.ops.create_cube(mesh)["verts"], vec=(3, 0, 0))

    edit(target, change)
    bpy.ops.object.mode_set(mode="OBJECT")
    target.modifiers.new("Mine", "WEIGHTED_NORMAL")
    target.data.materials.append(bpy.data.materials.new("Red"))
    red, before = len(target.data.materials) - 1, points(target)
    for face in target.data.polygons:
        if 0 < face.center.x < 2 and face.center.z < 0.3:
            face.material_index = red
    target.vertex_groups.new(name="Top").add(np.flatnonzero(before[:, 2] > 0.7).tolist(), 1, "ADD")
    target.shape_key_add()
    for point in target.shape_key_add().data:
        point.co.z += 1

    assert OPS.set_detail(detail="high") == {"FINISHED"}
    after = points(target)
    assert len(after) == len(fine) + 8
    assert is_closed(target)
    assert KDTree(after).query(before)[0].max() < 1e-6
    top = after[:, 2] > after[:, 2].max() - 0.01
    assert after[top, 1].max() == pytest.approx(before[before[:, 2] > 0.7, 1].max(), abs=0.008)
    reddened = np.array([f.center for f in target.data.polygons if f.material_index == red])
    assert reddened[:, 0].min() > 0
    assert len(reddened) > 10
    assert group(target, "Top")[:, 2].min() > 0.5
    assert len(group(target, "Top")) > (before[:, 2] > 0.7).sum()
    raised = np.array([point.co for point in target.data.shape_keys.key_blocks[1].data])
    np.testing.assert_allclose(raised - after, [[0, 0, 1]] * len(after), atol=1e-5)
    assert [each.name for each in target.modifiers] == ["Mine"]

    OPS.complete()
    OPS.set_detail(detail="low")
    np.testing.assert_allclose(np.sort(points(target), 0), np.sort(before, 0), atol=1e-6)


def test_set_detail_leaves_deleted_members_away_and_modelled_ones_alone(blender):
    target = chair(detail="medium")
    back = {tuple(point) for point in group(target, "back")}
    delete(target, lambda co: tuple(co) in back)

    def spike(mesh):
        foot = min(mesh.faces, key=lambda face: face.calc_center_median().z)
        (face,) = bmesh.ops.extrude_discrete_faces(mesh, faces=[foot])["faces"]
        bmesh.ops.translate(mesh, verts=face.verts[:], vec=(0, 0, -0.1))

    edit(target, spike)
    count = len(points(target))
    OPS.set_detail(detail="low")
    assert target.mode == "EDIT"
    bpy.ops.object.mode_set(mode="OBJECT")
    assert len(points(target)) < count / 2
    assert not len(group(target, "back"))
    assert points(target)[:, 2].min() < -0.09
    assert is_closed(target)
    OPS.complete()
    assert len(group(target, "back"))
    assert is_closed(target)


def test_set_detail_changes_nothing_if_the_active_mesh_is_not_a_sampled_one(blender):
    target = chair()
    bpy.ops.mesh.primitive_cube_add()
    target.select_set(True)
    before = fingerprints()
    with pytest.raises(RuntimeError, match="did not make"):
        OPS.set_detail(detail="high")
    assert fingerprints() == before


@pytest.mark.parametrize("subdivide", [0, 1])
def test_after_toggles_the_bake_layer_is_that_of_the_new_parts(blender, model, subdivide):
    target = chair(subdivide=subdivide)
    OPS.toggle_part(part="arms")
    OPS.toggle_part(part="back")
    for detail in ("low", "medium"):
        OPS.set_detail(detail=detail)
        saved, layers = patching.read_saved(model, target), target.data.uv_layers
        assert [(each.name, each.active_render) for each in layers] == [
            ("UVMap", True),
            ("Bake", False),
        ]
        bake, layout = np.array([each.vector for each in layers["Bake"].uv]), saved.layout
        vertices = saved.template_vertex[saved.mesh.corners]
        expected = KDTree(np.column_stack([layout.uv_vertices, layout.bake_uvs]))
        assert expected.query(np.column_stack([vertices, bake])[vertices >= 0])[0].max() < 1e-5
        assert scale(target) == pytest.approx(1, abs=0.03)


def test_resizing_keeps_uvs_in_metres_but_leaves_an_island_that_the_user_has_moved(blender, model):
    target = chair()
    saved = patching.read_saved(model, target)
    seat = [part.label for part in saved.layout.parts].index("seat")
    OPS.set_dimensions(seat_width=0.62)
    assert scale(target) == pytest.approx(1, abs=0.02)
    own = saved.parts[saved.mesh.corners] == seat
    for corner in np.flatnonzero(own).tolist():
        target.data.uv_layers[0].uv[corner].vector *= 3
    before = uvs(target).reshape(-1, 2)
    OPS.set_dimensions(seat_width=0.45)
    assert np.array_equal(uvs(target).reshape(-1, 2)[own], before[own])
    assert np.abs(uvs(target).reshape(-1, 2) - before).max() > 0.05
