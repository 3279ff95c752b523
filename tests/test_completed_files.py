"""`complete` keeps all that its output can hold. Blender writes and reads the files."""

import json
import re
import shutil
import struct
from pathlib import Path

import bpy
import numpy as np
import pytest
import trimesh
from carpentry import box_chair, cut
from khronos import faults_in
from PIL import Image
from scipy.spatial import KDTree

from shapewright.cli import main
from shapewright.files import obj_reading
from shapewright.files.gltf_reading import document
from shapewright.files.meshes import parse, read_mesh
from shapewright.geometry.axes import y_up

CUT = 0.25
WRITERS = {
    "gltf": lambda **file: bpy.ops.export_scene.gltf(export_format="GLTF_SEPARATE", **file),
    "glb": lambda **file: bpy.ops.export_scene.gltf(**file),
    "obj": lambda **file: bpy.ops.wm.obj_export(export_colors=True, path_mode="RELATIVE", **file),
    "ply": lambda **file: bpy.ops.wm.ply_export(**file),
    "text.ply": lambda **file: bpy.ops.wm.ply_export(ascii_format=True, **file),
    "stl": lambda **file: bpy.ops.wm.stl_export(**file),
    "text.stl": lambda **file: bpy.ops.wm.stl_export(ascii_format=True, **file),
}
LINEAR_GREEN = (0.2, 0.5, 0.1, 1)


def material(name, colour, image=None):
    made = bpy.data.materials.new(name)
    made.use_nodes = True
    colour_input = made.node_tree.nodes["Principled BSDF"].inputs["Base Color"]
    colour_input.default_value = colour
    if image:
        texture = made.node_tree.nodes.new("ShaderNodeTexImage")
        texture.image = bpy.data.images.load(str(image))
        made.node_tree.links.new(texture.outputs[0], colour_input)
    return made


def legless(folder, *, painted=False):
    """In the scene: red textured legs under a blue top, with quads and triangles, and u = x."""
    folder.mkdir()
    Image.new("RGB", (8, 8), (200, 0, 0)).save(image := folder / "red wood é.png")
    source, mesh = cut(box_chair(), (0, 0, CUT), (0, 0, 1)), bpy.data.meshes.new("Chair")
    mesh.from_pydata(source.vertices.tolist(), [], source.faces.tolist())
    bpy.context.collection.objects.link(made := bpy.data.objects.new("Chair", mesh))
    bpy.context.view_layer.objects.active = made
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.tris_convert_to_quads()
    bpy.ops.object.mode_set(mode="OBJECT")
    for corner, uv in zip(mesh.loops, mesh.uv_layers.new().uv, strict=True):
        uv.vector = mesh.vertices[corner.vertex_index].co.xz
    if painted:
        for item in mesh.color_attributes.new("Col", "FLOAT_COLOR", "POINT").data:
            item.color = LINEAR_GREEN
        mesh.color_attributes.active_color_index = 0
        return
    mesh.materials.append(material("Blue top", (0, 0, 0.5, 1)))
    mesh.materials.append(material("Red legs", (1, 1, 1, 1), image))
    for face in mesh.polygons:
        face.material_index = min(mesh.vertices[v].co.z for v in face.vertices) < CUT + 0.01


def completed(source, out, gone=None):
    """The mesh that Blender reads, as one and in the world."""
    assert main(["complete", str(source), "--out", str(out)]) == 0
    if gone:
        shutil.rmtree(gone)
    if out.suffix == ".glb":
        assert faults_in([out]) == []
    bpy.ops.wm.read_homefile(use_empty=True)
    (bpy.ops.import_scene.gltf if out.suffix == ".glb" else bpy.ops.wm.obj_import)(
        filepath=str(out)
    )
    bpy.ops.object.select_all(action="SELECT")
    bpy.context.view_layer.objects.active = bpy.data.objects["added"]
    bpy.ops.object.join()
    bpy.ops.object.transform_apply()
    return bpy.context.object.data


def colour_of(made):
    nodes = made.node_tree.nodes
    if texture := next((node for node in nodes if node.type == "TEX_IMAGE"), None):
        return texture.image.pixels[:3]
    return (
        next(node for node in nodes if node.type == "BSDF_PRINCIPLED").inputs[0].default_value[:3]
    )


def assert_uvs_are_kept(mesh):
    places = np.array([mesh.vertices[corner.vertex_index].co for corner in mesh.loops])
    uvs, kept = np.array([uv.vector for uv in mesh.uv_layers[0].uv]), places[:, 2] > CUT + 0.01
    np.testing.assert_allclose(uvs[kept], places[kept, ::2], atol=1e-4)
    assert np.ptp(uvs[places[:, 2] < 0.01], axis=0).min() > 0.02, "new faces have UVs too"


@pytest.mark.parametrize("target", ["obj", "glb"])
@pytest.mark.parametrize("source", ["gltf", "glb", "obj"])
def test_uvs_and_materials_survive_and_new_legs_take_the_legs(blender, tmp_path, source, target):
    legless(folder := tmp_path / "my chair")
    WRITERS[source](filepath=str(path := folder / f"a chair.{source}"))
    # Only an OBJ file that stays one goes on needing the files beside it.
    gone = None if source == target == "obj" else folder
    mesh = completed(path, tmp_path / "out" / f"b.{target}", gone)
    assert_uvs_are_kept(mesh)
    for face in mesh.polygons:
        if not CUT < face.center.z < 0.7:
            expected = (200 / 255, 0, 0) if face.center.z < CUT else (0, 0, 0.5)
            assert colour_of(mesh.materials[face.material_index]) == pytest.approx(
                expected, abs=0.01
            )


@pytest.mark.parametrize("target", ["obj", "glb"])
@pytest.mark.parametrize("source", ["ply", "text.ply", "obj", "glb"])
def test_vertex_colours_survive_and_spread_to_new_faces(blender, tmp_path, source, target):
    legless(folder := tmp_path / "in", painted=True)
    options = {"export_vertex_color": "ACTIVE"} if source == "glb" else {}
    WRITERS[source](filepath=str(path := folder / f"a.{source}"), **options)
    mesh = completed(path, tmp_path / f"b.{target}")
    assert_uvs_are_kept(mesh)
    colours = np.array([item.color for item in mesh.color_attributes[0].data])
    np.testing.assert_allclose(colours, [LINEAR_GREEN] * len(colours), atol=0.01)


@pytest.mark.parametrize("up", ["Z", "Y"])
@pytest.mark.parametrize("source", ["ply", "stl", "text.stl"])
@pytest.mark.parametrize("target", ["obj", "glb"])
def test_ply_and_stl_come_out_standing(blender, tmp_path, source, target, up):
    legless(folder := tmp_path / "in")
    axes = {"up_axis": "Y", "forward_axis": "NEGATIVE_Z"} if up == "Y" else {}
    WRITERS[source](filepath=str(path := folder / f"a.{source}"), **axes)
    places = np.array([v.co for v in completed(path, tmp_path / f"b.{target}").vertices])
    assert [places[:, 2].min(), places[:, 2].max()] == pytest.approx([0, 0.92], abs=0.002)


def test_a_ply_file_keeps_its_texture_and_a_missing_one_is_named(blender, tmp_path, capsys):
    legless(folder := tmp_path / "in")
    WRITERS["ply"](filepath=str(path := folder / "a.ply"))
    comment = "comment TextureFile red wood é.png\nelement vertex".encode()
    path.write_bytes(path.read_bytes().replace(b"element vertex", comment))
    (made,) = completed(path, tmp_path / "b.glb").materials
    assert colour_of(made) == pytest.approx((200 / 255, 0, 0), abs=0.01)
    (folder / "red wood é.png").write_text("no picture, and so not to be copied")
    assert main(["complete", str(path), "--out", str(tmp_path / "c.glb")]) == 0
    assert "Could not read red wood é.png" in capsys.readouterr().out
    assert b"not to be copied" not in (tmp_path / "c.glb").read_bytes()


def test_a_scaled_texture_lies_the_same_way_in_an_obj_file(model, tmp_path):
    main(["generate", "--style", "slat_back", "--finish", "oak_linen", "--out", str(tmp_path)])
    main(
        ["complete", str(path := tmp_path / "000000.glb"), "--out", str(out := tmp_path / "a.obj")]
    )
    before, after = (parse(file, file.read_bytes()) for file in (path, out))
    oak = before.materials.faces[before.mesh.corner_faces] == 1
    maps = model.description.finishes["oak_linen"]["frame"].maps
    assert KDTree(after.uvs).query(maps.colour.repeat * before.uvs[oak])[0].max() < 1e-4
    (look,) = (each for each in after.looks([]) if each and each.name == "Oak")
    repeat = np.multiply(look.repeat("normal"), maps.colour.repeat)
    np.testing.assert_allclose(repeat, maps.normal.repeat, rtol=1e-4)


@pytest.mark.parametrize(
    ("line", "moved"),
    [
        (b"\xef\xbb\xbfmtllib a.mtl\n", b"\xef\xbb\xbfmtllib up/a.mtl\n"),
        (b"# x\rmtllib\ta.mtl\r", b"# x\rmtllib\tup/a.mtl\r"),
        (
            b"mtllib a.mtl my b.MTL /c.mtl\n",
            b"mtllib up/a.mtl\nmtllib up/my b.MTL\nmtllib /c.mtl\n",
        ),
        (b'  mtllib "caf\xe9.mtl"', b"  mtllib up/caf\xe9.mtl"),
        (b"# mtllib a.mtl\n", b"# mtllib a.mtl\n"),
    ],
)
def test_every_material_library_is_found_from_another_folder(line, moved):
    assert obj_reading.relocated(line, "up/") == moved


def glb_of(mesh):
    return document(trimesh.Scene(mesh).export(file_type="glb"), Path())


def test_quantised_gltf_reads_as_blender_reads_it(blender, tmp_path):
    made, points = glb_of(mesh := box_chair()), np.zeros((len(box_chair().vertices), 4), "<i2")
    points[:, :3] = np.rint(mesh.vertices * 32767)
    (primitive,) = made.tree["meshes"][0]["primitives"]
    made.tree["accessors"][primitive["attributes"]["POSITION"]] |= {
        "bufferView": made._view(points.tobytes(), byteStride=8),
        "componentType": 5122,
        "normalized": True,
    }
    made.tree["extensionsUsed"] = made.tree["extensionsRequired"] = ["KHR_mesh_quantization"]
    turn = np.array([1, 2, 3, 4]) / 30**0.5
    place = {"rotation": turn.tolist(), "scale": [1, -2, 3], "translation": [4, 5, 6]}
    made.tree["nodes"] = [{"children": [1], **place}, {"mesh": 0, "rotation": turn[::-1].tolist()}]
    made.tree["scenes"] = [{"nodes": [0]}]
    (path := tmp_path / "a.glb").write_bytes(made.to_bytes())
    bpy.ops.import_scene.gltf(filepath=str(path))
    bpy.context.view_layer.update()
    (theirs,) = (o for o in bpy.data.objects if o.type == "MESH")
    expected = y_up(np.array([theirs.matrix_world @ v.co for v in theirs.data.vertices]))
    ours = read_mesh(path)
    assert KDTree(ours.positions).query(expected)[0].max() < 1e-4
    assert trimesh.Trimesh(ours.positions, ours.corners.reshape(-1, 3)).volume > 0


def with_tree(**changes):
    made = glb_of(box_chair())
    made.tree |= changes
    return made.to_bytes()


def gltf_naming(uri):
    tree = glb_of(box_chair()).tree | {"buffers": [{"uri": uri, "byteLength": 4}]}
    return json.dumps(tree).encode()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.glb", with_tree(extensionsRequired=["KHR_draco_mesh_compression"]), "with Draco"),
        ("a.glb", with_tree(extensionsUsed=["EXT_meshopt_compression"]), "with meshopt"),
        ("a.glb", with_tree()[:-100], "cut short"),
        ("a.glb", with_tree(accessors=[]), "damaged"),
        ("a.glb", with_tree(nodes=[{"children": [0]}]), "two parents"),
        ("a.glb", b"glTF" + struct.pack("<III", 1, 0, 0), "glTF 1"),
        ("a.gltf", gltf_naming("my%20data.bin"), "'my data.bin', is missing"),
        ("a.gltf", gltf_naming("../private.bin"), "outside its folder"),
        ("a.gltf", b'{"asset":\n', "JSON .* line 2"),
        ("a.ply", box_chair().export(file_type="ply")[:-9], "cut short"),
        ("a.ply", b"solid", "not a PLY"),
        ("a.stl", b"solid a\nfacet\nvertex 1 x\nendsolid", "damaged|no vertices"),
        ("a.obj.gz", b"v 0 0 0", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause_in_plain_words(tmp_path, capsys, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert main(["complete", str(tmp_path / name), "--out", str(tmp_path / "out.glb")]) == 1
    said = capsys.readouterr().err.replace(str(tmp_path), "")
    assert re.search(cause, said)
    assert not re.search(r"Error|Errno|index|object|buffer|array", said)
