"""Sampled chairs whose meshes their owners have rebuilt with modifiers and mesh tools."""

import bpy
import bmesh
import numpy as np
import pytest
import trimesh
from scenes import delete, edit, fingerprint, group, is_closed, points, uvs, values
from scipy.spatial import KDTree

from shapewright.blender import panels, patching
from shapewright.editing.saved import part_key
from shapewright.model.loading import load_model

OPS = bpy.ops.shapewright
DENSE = ("club", "office_task")  # over 20,000 triangles at high detail
STYLES = ["slat_back", "windsor", "club", "office_task", "bistro"]


def applied(kind, **settings):
    def change(target):
        modifier = target.modifiers.new("Mine", kind)
        for name, value in settings.items():
            setattr(modifier, name, value)
        bpy.ops.object.modifier_apply(modifier="Mine")

    return change


def on_all(tool, **options):
    def change(_target):
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        getattr(bpy.ops.mesh, tool)(**options)
        bpy.ops.object.mode_set(mode="OBJECT")

    return change


CHANGES = {
    "mirror": applied("MIRROR", use_bisect_axis=(True, False, False)),
    "doubled": applied("MIRROR"),
    "symmetrize": on_all("symmetrize"),
    "bevel": applied("BEVEL", width=0.002, segments=2),
    "decimate": applied("DECIMATE", ratio=0.5),
    "smooth": applied("SUBSURF", levels=1),
    "split": applied("EDGE_SPLIT"),
}


def chair(style="slat_back", change=None):
    OPS.sample(count=1, style=style, seed=3, detail="medium" if style in DENSE else "high")
    target = bpy.context.object
    if change:
        CHANGES[change](target)
    return target


def surface(target):
    target.data.calc_loop_triangles()
    mesh = trimesh.Trimesh(points(target), values(target.data.loop_triangles, "vertices", 3, "i4"))
    return trimesh.sample.sample_surface(mesh, 60_000, seed=0)[0]


def apart(a, b):
    trees = (KDTree(each, balanced_tree=False) for each in (a, b))
    return max(tree.query(other[::10])[0].max() for tree, other in zip(trees, (b, a), strict=True))


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("style", STYLES)
def test_it_lacks_nothing_changes_as_its_plain_twin_does_and_meets_a_height(blender, style, change):
    target = chair(style, change)
    before, remodelled = fingerprint(target), surface(target)
    assert panels._active_shape(bpy.context)[1].style == style
    OPS.complete()
    assert fingerprint(target) == before
    OPS.reroll(seed=2)
    twin = chair(style)
    allowed = apart(remodelled, surface(twin)) + 0.012
    OPS.reroll(seed=2)
    rerolled = surface(twin)
    assert apart(surface(target), rerolled) < allowed < apart(remodelled, rerolled)
    bpy.context.view_layer.objects.active, height = target, points(target)[:, 2].max() - 0.03
    twin.select_set(False)
    OPS.set_dimensions(height=height)
    assert points(target)[:, 2].max() == pytest.approx(height, abs=0.0011)


def test_a_chair_that_was_mirrored_and_then_turned_for_good_stays_symmetric(blender):
    target = chair(change="symmetrize")
    target.rotation_euler.z = np.pi / 2
    bpy.ops.object.transform_apply()
    for seed in range(2):
        OPS.reroll(seed=seed)
        assert KDTree(points(target)).query(points(target) * [1, -1, 1])[0].max() < 5e-4


@pytest.mark.parametrize("change", ["mirror", "bevel", "decimate"])
def test_parts_come_and_go_whole(blender, change):
    target = chair(change=change)
    OPS.toggle_part(part="arms", option="flat")
    CHANGES[change](target)
    OPS.toggle_part(part="arms")
    x, y, z = points(target).T
    assert not ((z > 0.55) & (y < 0) & (np.abs(x) > 0.1)).any()
    assert is_closed(target)


@pytest.mark.parametrize("tool", ["bisect", "delete"])
@pytest.mark.parametrize("change", [None, "mirror", "bevel", "decimate", "smooth"])
@pytest.mark.parametrize("style", ["slat_back", "club"])
def test_a_cut_is_closed_wherever_it_runs(blender, style, change, tool):
    target = chair(style, change)
    whole = surface(target)
    if tool == "bisect":
        on_all(tool, plane_co=(0, -0.07, 0), plane_no=(0.1, -1, 0.2), clear_outer=True)(target)
    else:
        delete(target, lambda place: place.y < -0.07)
        bpy.ops.object.mode_set(mode="OBJECT")
    kept = points(target)
    OPS.complete()
    np.testing.assert_array_equal(points(target)[: len(kept)], kept)
    mesh = bmesh.new()
    mesh.from_mesh(target.data)
    assert all(edge.is_contiguous for edge in mesh.edges if not edge.is_wire)
    assert not target.data.copy().validate()
    assert apart(surface(target), whole) < 0.05


def test_a_bisected_chair_gets_its_uvs_back(blender):
    target = chair()
    before = uvs(target).reshape(-1, 2)
    on_all("bisect", plane_co=(0, 0, 0.1), plane_no=(0, 0, -1), clear_outer=True)(target)
    OPS.complete()
    after = np.array([corner.vector for corner in target.data.uv_layers[0].uv])
    heights = points(target)[[corner.vertex_index for corner in target.data.loops], 2]
    assert np.median(KDTree(before).query(after[heights < 0.09])[0]) < 0.004
    assert np.isfinite(after).all()


def test_a_small_hole_is_filled_and_a_gap_that_cannot_be_is_refused(blender):
    OPS.sample(count=1, style="slat_back", subdivide=6, detail="low")
    target = bpy.context.object
    edit(target, lambda mesh: bmesh.ops.delete(mesh, geom=mesh.faces[24:25], context="FACES_ONLY"))
    OPS.complete()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert is_closed(target)
    delete(target, lambda place: place.y < -0.1 and 0.15 < place.z < 0.28)
    before = fingerprint(target)
    with pytest.raises(RuntimeError, match="too ragged"):
        OPS.complete()
    assert fingerprint(target) == before


def test_duplicated_slats_and_a_joined_cushion_follow_and_a_far_cube_does_not(blender):
    target = chair()
    slats, count = {tuple(point) for point in group(target, "back")}, len(points(target))

    def add(mesh):
        faces = [f for f in mesh.faces if all(tuple(v.co) in slats for v in f.verts)]
        copy = bmesh.ops.duplicate(mesh, geom=faces)["geom"]
        bmesh.ops.translate(mesh, vec=(0.02, 0, 0), verts=[v for v in copy if hasattr(v, "co")])
        for height in (group(target, "seat")[:, 2].max() + 0.04, 2):
            for vertex in bmesh.ops.create_cube(mesh, size=0.1)["verts"]:
                vertex.co.z += height

    edit(target, add)
    bpy.ops.object.mode_set(mode="OBJECT")
    before, seat = points(target), group(target, "seat")[:, 2].max()
    OPS.set_dimensions(height=before[:count, 2].max() + 0.1, seat_height=seat + 0.03)
    after = points(target)
    originals = after[:count][[tuple(point) in slats for point in before[:count]]]
    assert KDTree(originals).query(after[count:-16] - [0.02, 0, 0])[0].max() < 0.004
    assert (after - before)[-16:-8, 2].mean() == pytest.approx(0.037, abs=0.012)
    np.testing.assert_array_equal(after[-8:], before[-8:])


def test_what_is_left_of_a_part_that_the_level_lacks_does_not_stop_an_edit(blender):
    OPS.sample(count=1, style="club", seed=3, detail="low")
    target = bpy.context.object
    model = load_model("chair", "cpu")
    parts = patching.sampled_shape(model, target).layout.parts
    absent = next(part for part in parts if not part.exists_at("low"))
    edit(target, lambda mesh: bmesh.ops.create_cube(mesh, size=0.01))
    bpy.ops.object.mode_set(mode="OBJECT")
    tags = target.data.attributes
    for name, value in (
        ("shapewright_part", part_key(absent)),
        ("shapewright_arrangement", tags["shapewright_arrangement"].data[0].value),
    ):
        tags[name].data[len(target.data.vertices) - 1].value = value
    OPS.set_dimensions(height=0.9)
    assert points(target)[:, 2].max() == pytest.approx(0.9, abs=0.002)
