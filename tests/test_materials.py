"""The maps, and what becomes of them in files."""

import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from khronos import faults_in
from PIL import Image

from shapewright import ShapewrightError, generate, remake, sample, save, set_finish
from shapewright.cli import main
from shapewright.files import glb_shapes, gltf_reading
from shapewright.files.meshes import parse
from shapewright.model.finishes import to_linear
from shapewright.model.folders import find_model
from shapewright.model.loading import load_description
from shapewright_training.refinishing import refinish
from shapewright_training.textures.layers import NormalLayer


def pixels(content, mode="RGB"):
    return np.asarray(Image.open(io.BytesIO(content)).convert(mode)) / 255


def opened(path):
    return gltf_reading.document(path.read_bytes(), path.parent)


def read_contents(path):
    return parse(path, path.read_bytes())


def by_name(tree):
    return {material["name"]: material for material in tree["materials"]}


def test_every_map_tiles_and_has_the_mean_that_its_material_states(model):
    for material in {each.maps: each for each in model.description.materials if each.maps}.values():
        maps = material.maps
        for name in material.files:
            image = pixels(model.texture(name), "L")
            for rows in (image, image.T):
                steps = np.abs(rows - np.roll(rows, 1, 0)).mean(1)
                assert steps[0] <= 1.25 * steps[1:].max() + 1 / 255, name
        if maps.colour:
            image = pixels(model.texture(maps.colour.file), "RGBA").reshape(-1, 4)
            mean = np.average(to_linear(image[:, :3]), 0, image[:, 3])
            np.testing.assert_allclose(mean, maps.mean, rtol=0.04, err_msg=material.name)
            assert (0.5 < image[:, 3].mean() < 0.8) == (maps.alpha != "OPAQUE")
    for material in model.description.materials:
        shown = np.multiply(material.tint, material.shading.mean)
        np.testing.assert_allclose(shown, material.colour, err_msg="lighter than its map")


def test_a_normal_maps_green_points_up_the_picture():
    def hill(canvas):
        return 5 * np.exp(-((canvas.x - 32) ** 2 + (canvas.y - 32) ** 2) / 200)

    normals = pixels(NormalLayer("hill", hill, (64, 64), (64, 64)).content)
    assert normals[22, 32, 1] > 0.6 > 0.4 > normals[42, 32, 1]
    assert normals[32, 42, 0] > 0.6 > 0.4 > normals[32, 22, 0]


def test_a_glb_has_end_grain_a_second_uv_set_and_tangents_along_u(tmp_path):
    (shape,) = sample(style="slat_back", finish="oak_linen", invention=0)
    save(shape, path := tmp_path / "a.glb")
    document, ends, slants = opened(path), 0, []
    for primitive in document.tree["meshes"][0]["primitives"]:
        own = {k: gltf_reading._accessor(document, i) for k, i in primitive["attributes"].items()}
        triangles = gltf_reading._accessor(document, primitive["indices"]).reshape(-1, 3)
        name = document.tree["materials"][primitive["material"]]["name"]
        ends += len(triangles) * (name == "Oak end grain")
        assert 0 <= own["TEXCOORD_1"].min() < own["TEXCOORD_1"].max() <= 1
        edges, steps = (np.diff(own[k][triangles], axis=1) for k in ("POSITION", "TEXCOORD_0"))
        along_u, down_v = (np.linalg.pinv(steps) @ edges).swapaxes(0, 1)
        tangents, normals = own["TANGENT"][triangles[:, 0]], own["NORMAL"][triangles[:, 0]]
        up = np.cross(normals, tangents[:, :3]) * tangents[:, 3:]
        slants += [(tangents[:, :3] * along_u).sum(1), -(up * down_v).sum(1)]
    wooden = shape.layout.per_face([part.role == "frame" for part in shape.layout.parts]) > 0
    assert ends == 2 * (shape.layout.end_grain & wooden).sum() > 0
    assert np.quantile(np.concatenate(slants), 0.1) > 0.5


def test_a_glb_gives_up_no_more_than_it_must_to_stay_under_the_limit(monkeypatch, tmp_path):
    (shape,), paths = sample(style="club", finish="oak_tan"), []

    def within(limit):
        monkeypatch.setattr(glb_shapes, "LIMIT", limit)
        save(shape, path := tmp_path / f"{len(paths)}.glb")
        paths.append(path)
        looks = {look.name: look.maps for look in read_contents(path).looks([])[1:]}
        return path.stat().st_size, "extensionsRequired" in opened(path).tree, looks

    plain, is_quantised, maps = within(10**8)
    assert not is_quantised
    compact, is_quantised, same = within(plain - 1)
    assert (is_quantised, same) == (True, maps)
    least, _, fewer = within(compact - 1)
    assert least < compact < plain
    assert [fewer[name] == maps[name] for name in ("Oak", "Tan leather")] == [False, True]
    assert within(1000) == (plain, False, maps), "in vain"
    np.testing.assert_allclose(*(read_contents(path).normals for path in paths[:2]), atol=0.01)
    assert faults_in(paths) == []


def test_default_glb_files_are_under_a_megabyte(tmp_path):
    generate(tmp_path, 40, finish="oak_tan", workers=1)
    assert max(path.stat().st_size for path in tmp_path.glob("*.glb")) < 10**6


def test_a_batch_shares_its_textures_and_gets_a_lost_one_back(tmp_path):
    finish = "walnut_moss wood=teak"
    for name, more in (("own", []), ("shared", ["--shared-textures"])):
        options = ["--style", "splat_back", "--finish", finish, "--out", str(tmp_path / name)]
        assert main(["generate", *options, *more]) == 0
    own, shared = (tmp_path / name / "000000.glb" for name in ("own", "shared"))
    assert own.stat().st_size > shared.stat().st_size + 200_000
    missing = []
    theirs, ours = (read_contents(path).looks(missing) for path in (own, shared))
    assert [look.maps for look in ours[1:]] == [look.maps for look in theirs[1:]]
    assert not missing
    assert not (tmp_path / "own" / "textures").exists()
    (lost := tmp_path / "shared" / "textures" / "teak_colour.jpg").unlink()
    assert generate(shared.parent, style="splat_back", finish=finish, shared_textures=True) == 0
    assert lost.exists()
    assert remake(json.loads((shared.parent / "manifest.jsonl").read_text())).finish == finish
    with pytest.raises(ShapewrightError, match="another shared_textures"):
        generate(shared.parent, style="splat_back", finish=finish)
    with pytest.raises(ShapewrightError, match="Only glb and obj"):
        generate(tmp_path / "ply", format="ply", shared_textures=True)


def test_every_material_is_valid_gltf_and_keeps_its_scales_through_obj(model, tmp_path):
    (shape,), paths = sample(style="joint_stool", detail="low"), []
    finish = model.description.finishes["oak_linen"]
    for material in model.description.materials:
        content = glb_shapes.shape_bytes(shape, "a", dict.fromkeys(finish, material), model.texture)
        paths.append(path := tmp_path / f"{material.key}.glb")
        path.write_bytes(content)
    assert faults_in(paths) == []
    _, brass = read_contents(tmp_path / "brass.glb").looks([])
    assert pixels(brass.maps["metalness"]).min() == brass.metalness == 1
    save(replace(shape, finish="oak_linen"), tmp_path / "a.obj")
    (oak,) = (k for k in read_contents(tmp_path / "a.obj").looks([]) if k and k.name == "Oak")
    assert oak.repeat("normal") == pytest.approx(finish["frame"].maps.normal.repeat, rel=1e-4)


def test_set_finish_changes_only_what_is_named_and_adds_to_earlier_changes(model, tmp_path):
    (shape,) = sample(style="club", finish="oak_linen", detail="low")
    dyed = set_finish(set_finish(shape, wood="walnut", fabric="moss_velvet"), colour="FF0000")
    assert dyed.finish == "oak_linen wood=walnut fabric=moss_velvet colour=#ff0000"
    save(dyed, tmp_path / "a.glb")
    materials = by_name(opened(tmp_path / "a.glb").tree)
    velvet = materials["Moss velvet #ff0000"]
    assert velvet["pbrMetallicRoughness"]["baseColorFactor"] == [1, 0, 0, 1]
    assert velvet["extensions"]["KHR_materials_sheen"]["sheenColorFactor"][1:] == [0, 0]
    assert "Oak" not in materials
    assert set_finish(dyed, fabric="linen").finish == "oak_linen wood=walnut fabric=linen"
    assert set_finish(dyed, "teak_black").finish == "teak_black"
    (table,) = sample(model="table", detail="low", finish="oak")
    finish = load_description(find_model("table")).finish(
        set_finish(table, wood="chalk_paint", top="teak").finish
    )
    assert [each.name for each in finish.values()] == ["Chalk paint", "Teak", "Black steel"]
    for target, wrong, message in (
        (shape, {"wood": "balsa"}, "No wood 'balsa'. Choose from: oak"),
        (shape, {"colour": "red"}, "six hexadecimal digits"),
        (shape, {"finish": "gilt"}, "No finish"),
        (shape, {}, "Give a finish"),
        (table, {"colour": "#ff0000"}, "no fabric"),
    ):
        with pytest.raises(ShapewrightError, match=message):
            set_finish(target, **wrong)


def test_refinishing_a_folder_gives_it_the_catalogues_finishes_and_maps(tmp_path):
    folder = shutil.copytree(shipped := find_model("table"), tmp_path / "table")
    data = json.loads((folder / "model.json").read_text())
    data["materials"][0] |= {
        "maps": {"colour": {"file": "old.jpg", "tile": [1, 1]}, "mean": [1] * 3}
    }
    data["styles"][0]["finishes"] = ["teak"]
    (folder / "model.json").write_text(json.dumps(data))
    (folder / "oak_colour.jpg").rename(folder / "old.jpg")
    refinish(folder)
    assert (folder / "model.json").read_text() == (shipped / "model.json").read_text()
    assert not (folder / "old.jpg").exists()
    ours, theirs = (pixels((each / "oak_colour.jpg").read_bytes()) for each in (folder, shipped))
    assert np.abs(ours - theirs).mean() < 0.005
