"""Export for Games, in real Blender."""

import bpy
import bmesh
import numpy as np
import pytest
from game_files import GameFile
from scenes import census, edit, fingerprints, points
from scipy.spatial import KDTree

from shapewright import export_game, sample


def chair(**options):
    bpy.ops.shapewright.sample(**{"count": 1, "style": "slat_back", "invention": 0} | options)
    return bpy.context.object


def exported(folder, name="a.glb", **options):
    before = fingerprints(), census(), len(bpy.data.scenes)
    bpy.ops.shapewright.export_game(filepath=str(folder / name), texture_size="256", **options)
    assert (fingerprints(), census(), len(bpy.data.scenes)) == before
    return GameFile(folder / name) if (folder / name).exists() else None


def test_a_chair_in_a_scene_gives_the_file_that_python_does(blender, tmp_path):
    made = chair(finish="oak_navy")
    made.location, made.rotation_euler.z = (3, 1, 0), 1
    shape = next(sample(style="slat_back", invention=0, finish="oak_navy"))
    counts = export_game(shape, tmp_path / "b.glb", texture_size=256)
    ours, theirs = exported(tmp_path), GameFile(tmp_path / "b.glb")
    assert [len(ours.level(n)[0].faces) for n in range(3)] == counts
    (one,), (other,) = ours.level(0), theirs.level(0)
    np.testing.assert_allclose(one.triangles, other.triangles, atol=1e-5)
    for kind in ("baseColor", "normal", "metallicRoughness"):
        assert np.abs(ours.texel(one, kind) - theirs.texel(other, kind)).mean() < 3


def test_edits_and_the_users_own_materials_are_in_every_level(blender, tmp_path):
    made = chair()
    made.data.materials.append(red := bpy.data.materials.new("Red"))
    if not red.node_tree:
        red.use_nodes = True
    nodes, link = red.node_tree.nodes, red.node_tree.links.new
    checks = nodes.new("ShaderNodeTexChecker")
    checks.inputs[1].default_value, checks.inputs[2].default_value = (1, 0, 0, 1), (0, 0, 1, 1)
    link(checks.outputs[0], next(n for n in nodes if n.type == "BSDF_PRINCIPLED").inputs[0])

    def remodel(mesh):
        for vertex in mesh.verts:
            vertex.co.z += 0.2 * (vertex.co.z > 0.7)
        ball = bmesh.ops.create_icosphere(mesh, subdivisions=4, radius=0.2)["verts"]
        bmesh.ops.translate(mesh, verts=ball, vec=(1, 0, 0.5))
        for face in {face for vertex in ball for face in vertex.link_faces}:
            face.material_index = len(made.data.materials) - 1

    edit(made, remodel)
    file, counts = exported(tmp_path), []
    assert made.mode == "EDIT"
    assert KDTree(file.level(0)[0].vertices).query(points(made))[0].max() < 1e-5
    for (mesh,) in map(file.level, range(3)):
        assert mesh.bounds[1] == pytest.approx(points(made).max(0), abs=0.02)
        ball = mesh.triangles_center[:, 0] > 0.7
        red, green, blue = file.texel(mesh, "baseColor", ball).T
        assert green.mean() < 20
        assert min(np.mean(red > 200), np.mean(blue > 200)) > 0.2
        assert file.texel(mesh, "baseColor", ~ball)[:, 1].mean() > 40
        counts.append((ball.sum(), (~ball).sum()))
    assert (np.diff(counts, axis=0) < 0).all()


def test_modifiers_are_applied_and_joints_follow_a_scaled_chair(blender, tmp_path):
    made = chair(style="folding", detail="medium")
    made.modifiers.new("Smooth", "SUBSURF").levels = 1
    made.scale = (2, 2, 2)
    file = exported(tmp_path, articulated=True)
    assert sum(len(mesh.faces) for mesh in file.level(0)) > 7 * len(made.data.polygons)
    (legs,) = file.meshes(lambda name: name.endswith("legs_LOD0") and "UCX" not in name)
    (node,) = (each for each in file.tree["nodes"] if each["name"].endswith("_legs"))
    assert node["translation"][1] == pytest.approx(legs.bounds[1, 2], abs=0.08)
    assert legs.bounds[1, 2] > 1


def test_each_shape_gets_one_file_and_a_failure_writes_none(blender, tmp_path):
    first = chair(detail="low")
    bpy.ops.object.duplicate(linked=True)
    chair(detail="low", separate_parts=True).name = "a/b"
    bpy.ops.mesh.primitive_monkey_add()
    bpy.ops.object.select_all(action="SELECT")
    with pytest.raises(RuntimeError, match="triangles or more"):
        exported(tmp_path, triangles=10)
    assert not list(tmp_path.iterdir())
    exported(tmp_path, "cafe")
    names = {"cafe_a_b.glb", "cafe_Suzanne.glb", f"cafe_{first.name.replace(' ', '_')}.glb"}
    assert {path.name for path in tmp_path.iterdir()} == names
