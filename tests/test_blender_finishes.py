"""Materials in a scene, and Set Finish."""

import json
import shutil

import bpy
import numpy as np
import pytest
from scenes import census, fingerprints

from shapewright.blender.materials import blender_material
from shapewright.files.glb import Document
from shapewright.files.glb_materials import add_material
from shapewright.model.folders import find_model

OPS = bpy.ops.shapewright


def chair(**options):
    usual = {"style": "danish", "finish": "oak_linen", "invention": 0, "detail": "medium"}
    OPS.sample(count=1, **usual | options)
    return bpy.context.object


def worn(target, part=""):
    """The names of the materials on its faces, or on those of one part."""
    mesh = target.data
    index = target.vertex_groups[part].index if part else None
    return {
        target.material_slots[face.material_index].material.name
        for face in mesh.polygons
        if not part or index in [g.group for g in mesh.vertices[face.vertices[0]].groups]
    }


def test_set_finish_leaves_unselected_chairs_and_linked_duplicates_alone(blender):
    other, target = chair(), chair()
    twins = [target.copy() for _ in range(2)]
    for twin in twins:
        bpy.context.collection.objects.link(twin)
    twins[0].select_set(True)
    twins[1].select_set(False)
    before = worn(target)
    assert {"Oak", "Oak end grain", "Linen"} <= before
    bpy.ops.ed.undo_push()
    OPS.set_finish("EXEC_DEFAULT", True, wood="walnut", colour=(1, 0, 0))
    kept = before - {"Oak", "Oak end grain", "Linen"}
    assert worn(target) == {"Walnut", "Walnut end grain", "Linen #ff0000", *kept}
    assert twins[0].data == target.data
    assert worn(other) == worn(twins[1]) == before
    name = target.name
    bpy.ops.ed.undo()
    assert worn(bpy.data.objects[name]) == before


def test_a_finish_outlasts_edits_and_reaches_parts_that_are_added_later(blender):
    target = chair(style="joint_stool")
    ends = [face.material_index for face in target.data.polygons]
    OPS.set_finish(wood="sage_paint", fabric="moss_velvet")
    assert not any("Oak" in name or "end grain" in name for name in worn(target))
    OPS.set_finish(wood="teak", colour=(0, 0, 1))
    assert [face.material_index for face in target.data.polygons] == ends
    OPS.set_finish(colour=(0, 1, 0))
    OPS.toggle_part(part="seat", option="board")
    OPS.toggle_part(part="cushion", option="pad")
    OPS.reroll()
    OPS.set_detail(detail="high")
    assert worn(target, "cushion") == {"Moss velvet #00ff00"}
    assert worn(target, "seat") == {"Teak", "Teak end grain"}


def test_set_finish_finds_each_role_whatever_has_become_of_the_slots(blender):
    target, mine = chair(subdivide=1), bpy.data.materials.new("Mine")
    target.data.materials.clear()
    target.data.materials.append(mine)
    with pytest.raises(RuntimeError, match="Choose one to dye"):
        OPS.set_finish(colour=(1, 0, 0))
    OPS.set_finish(wood="teak")
    assert (worn(target, "front_legs"), worn(target, "seat")) == ({"Teak"}, {"Mine"})
    OPS.set_finish(fabric="tan_leather")
    assert (worn(target, "front_legs"), worn(target, "seat")) == ({"Teak"}, {"Tan leather"})
    root = chair(separate_parts=True)
    OPS.set_finish(finish="walnut_ink")
    names = set().union(*map(worn, root.children))
    assert {"Walnut", "Ink velvet"} <= names
    assert not {"Oak", "Oak end grain", "Linen"} & names


def test_a_set_finish_that_fails_leaves_the_scene_as_it_was(blender, tmp_path):
    folder = shutil.copytree(find_model("table"), tmp_path / "table")
    chair(model=str(folder), style="ANY", finish="oak")
    (folder / "walnut_end_colour.jpg").unlink()
    before = fingerprints(), census()
    with pytest.raises(RuntimeError, match="incomplete"):
        OPS.set_finish(wood="walnut")
    with pytest.raises(RuntimeError, match="no fabric"):
        OPS.set_finish(wood="teak", colour=(1, 0, 0))
    assert (fingerprints(), census()) == before


def panel(model, material, heights):
    """Flat faces with UVs in metres. Every other one looks down."""
    mesh, square = bpy.data.meshes.new("Panel"), [(0, 0), (0.05, 0), (0.05, 0.05), (0, 0.05)]
    corners = [(*xy, z) for i, z in enumerate(heights) for xy in square[:: (-1) ** i]]
    mesh.from_pydata(corners, [], np.arange(len(corners)).reshape(-1, 4).tolist())
    # As on a slab, the two sides' holes are not in line.
    uvs = [(x + z, y + z) for x, y, z in corners]
    mesh.uv_layers.new().uv.foreach_set("vector", np.ravel(uvs))
    mesh.materials.append(blender_material(model, material))
    bpy.context.collection.objects.link(made := bpy.data.objects.new("Panel", mesh))
    return made


def test_cycles_shows_one_layer_of_a_cane_slabs_holes(blender, model, tmp_path):
    scene, cane = bpy.context.scene, model.description.finishes["oak_linen"]["cane"]
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location = (0.025, 0.025, 1)
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 0.05
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = 32
    scene.cycles.samples, scene.cycles.use_denoising = 8, False
    covers = []
    for heights in ([0], [0, -0.006]):
        made = panel(model, cane, heights)
        scene.render.filepath = str(tmp_path / f"{len(heights)}.png")
        bpy.ops.render.render(write_still=True)
        covers.append(np.mean(bpy.data.images.load(scene.render.filepath).pixels[:][3::4]))
        bpy.data.objects.remove(made)
    assert 0.5 < covers[0] < 0.8
    assert covers[1] == pytest.approx(covers[0], abs=0.02)


def test_blenders_gltf_exporter_writes_the_materials_as_ours_does(blender, model, tmp_path):
    def summary(material):
        surface, more = material["pbrMetallicRoughness"], material.get("extensions", {})
        numbers = [*surface.get("baseColorFactor", [1] * 4), surface.get("roughnessFactor", 1)]
        numbers += [surface.get("metallicFactor", 1)]
        numbers += more.get("KHR_materials_sheen", {}).get("sheenColorFactor", [])
        numbers += [more.get("KHR_materials_specular", {}).get("specularFactor", 1)]
        for key, texture in sorted((material | surface).items()):
            if key.endswith("Texture"):
                placed = texture.get("extensions", {}).get("KHR_texture_transform", {})
                numbers += [*placed.get("offset", [0, 0]), *placed.get("scale", [1, 1])]
        return material.get("alphaMode", "OPAQUE") == "OPAQUE", *numbers

    finish, ours = model.description.finishes["ebonised_rose"], Document()
    for material in finish.values():
        panel(model, material, [0])
        add_material(ours, material, model.texture)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.gltf"), export_format="GLTF_SEPARATE")
    theirs = {m["name"]: m for m in json.loads((tmp_path / "a.gltf").read_text())["materials"]}
    for material in ours.tree["materials"]:
        assert summary(theirs[material["name"]]) == pytest.approx(summary(material), abs=1e-4)
    assert not theirs["Cane webbing"].get("doubleSided")
