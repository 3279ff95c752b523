"""Photos, read with the real image model. They are Cycles's, of a chair that no network has met."""

import shutil

import bpy
import numpy as np
import pytest
import trimesh
from carpentry import box_chair
from mathutils import Matrix
from photos import drawn, image_of, iou, studio
from PIL import Image, ImageDraw, ImageOps
from test_pictures import seen

import shapewright as sw
from shapewright.cli import main
from shapewright.geometry.raster import nearest_faces
from shapewright.model.loading import load_model
from shapewright.pictures import backbone, camera

SIZE, BLUE = (260, 300), (0.03, 0.1, 0.45)


def add(vertices, faces, colour):
    (mesh := bpy.data.meshes.new("")).from_pydata(np.asarray(vertices).tolist(), [], faces)
    mesh.materials.append(material := bpy.data.materials.new(""))
    material.use_nodes = True
    material.node_tree.nodes["Principled BSDF"].inputs[0].default_value = (*colour, 1)
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("", mesh))


def photograph(path, heading, thing=None):
    """In a room, beside a crate. Returns the true mask."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, chair = bpy.context.scene, thing or box_chair()
    view = np.array([np.radians(heading), 0.35, 0.45, 0, np.log(240), *np.divide(SIZE, 2)])
    add(chair.vertices, chair.faces.tolist(), BLUE)
    for x, y in np.ndindex(12, 12):
        tile = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]) + np.array([x - 6, y - 6, 0])
        add(tile / 2, [(0, 1, 2, 3)], (0.5, 0.4, 0.3) if (x + y) % 2 else (0.35, 0.25, 0.15))
    crate = chair.bounding_box
    add(
        crate.vertices @ np.diag([1, 1, 0.6]) + [-1.1, 0.5, 0],
        crate.faces.tolist(),
        (0.4, 0.1, 0.1),
    )
    scene.collection.objects.link(eye := bpy.data.objects.new("", bpy.data.cameras.new("")))
    pinhole = camera.Pinhole.of(view, SIZE)
    eye.matrix_world, eye.data.lens = Matrix(pinhole.matrix), 36 * pinhole.focal_length / max(SIZE)
    scene.camera, scene.world = eye, bpy.data.worlds.new("")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (1, 1, 1, 1)
    scene.render.engine, scene.render.filepath = "CYCLES", str(path)
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 8, 1, False
    scene.view_settings.view_transform = "Standard"
    bpy.ops.render.render(write_still=True)
    return nearest_faces(camera.project(chair.vertices, view), chair.faces, SIZE[::-1])[0] >= 0


pytestmark = pytest.mark.module_only


@pytest.fixture(scope="module")
def front(tmp_path_factory):
    mask = photograph(path := tmp_path_factory.mktemp("photos") / "front.png", 35)
    return path, mask, sw.from_image(path, device="cpu")


def heading(found, number=0):
    return np.degrees(found.views[number][camera.HEADING]) % 360


def test_a_photo_in_a_room_gives_that_chair_in_its_colour_through_its_camera(front):
    _, mask, found = front
    assert iou(seen(found), mask) > 0.7
    assert heading(found) == pytest.approx(35, abs=10)
    assert not found.shape.arrangement.has("arms")
    assert found.shape.arrangement.option("base") == "legs"
    colour = found.model.description.finish(found.shape.finish)["frame"].colour
    np.testing.assert_allclose(colour, BLUE, atol=0.15)


def test_a_border_and_its_caption_change_nothing(front):
    path, _, plain = front
    framed = ImageOps.expand(Image.open(path).convert("RGB"), (20, 60), "black")
    ImageDraw.Draw(framed).text((30, 390), "For sale, as seen", "white")
    found = sw.from_image(np.array(framed), device="cpu")
    assert found.shape.parts == plain.shape.parts
    assert iou(seen(found), np.pad(seen(plain), [[60], [20]])) > 0.85


def test_a_cut_out_keeps_its_own_edge_and_its_colour_with_or_without_the_download(
    front, tmp_path, monkeypatch
):
    pixels = np.dstack([np.array(Image.open(front[0]))[..., :3], 255 * front[1].astype("u1")])
    for folder in (backbone.weights_folder(), tmp_path):
        monkeypatch.setenv(backbone.VARIABLE, str(folder))
        found = sw.from_image(pixels, device="cpu")
        assert found.overlap == pytest.approx(iou(seen(found), front[1]), abs=0.02)
        colour = found.model.description.finish(found.shape.finish)["frame"].colour
        np.testing.assert_allclose(colour, BLUE, atol=0.15)


def test_two_photos_fit_one_chair_of_the_size_that_is_known(front, tmp_path):
    photograph(behind := tmp_path / "behind.png", 125)
    found = sw.from_image([front[0], behind], height=0.7, alternative=1, device="cpu")
    assert [heading(found), heading(found, 1)] == pytest.approx([35, 125], abs=12)
    assert sw.measure(found)["height"] == pytest.approx(0.7, abs=0.001)
    assert iou(seen(found), front[1]) > 0.6
    assert found.alternatives > 1
    for edited in (sw.toggle_part(found, "stretchers"), sw.set_detail(found, "low")):
        assert sw.measure(edited)["height"] == pytest.approx(0.7, abs=0.01)
    assert sw.measure(sw.set_dimensions(found, height=0.72))["height"] == pytest.approx(
        0.72, abs=0.002
    )


def test_a_box_chooses_one_of_two_chairs_in_a_photo(front, tmp_path, capsys):
    left = np.array(Image.open(front[0]))
    Image.fromarray(np.hstack([left, left[:, ::-1]])).save(path := tmp_path / "two.png")
    box = np.argwhere(np.pad(front[1][:, ::-1], ((0, 0), (SIZE[0], 0))))[:, ::-1]
    found = sw.from_image(path, box=[*box.min(0), *box.max(0)], device="cpu")
    assert heading(found) == pytest.approx(325, abs=10)
    point = np.argwhere(front[1])[front[1].sum() // 2, ::-1]
    command = ["from-image", path, "--point", *point, "--height", 0.8, "--out", tmp_path / "a.glb"]
    assert main([*map(str, command)]) == 0
    assert "wrote" in capsys.readouterr().out


def test_a_photo_of_something_else_is_refused(tmp_path):
    vase = trimesh.creation.revolve([(0, 0), (0.15, 0), (0.27, 0.35), (0.07, 0.7), (0.14, 0.85)])
    photograph(path := tmp_path / "vase.png", 0, vase)
    with pytest.raises(sw.ShapewrightError, match="No chair was found"):
        sw.from_image(path, device="cpu")


def test_a_model_with_no_readers_takes_a_photo_too():
    mask = np.zeros((300, 300), bool)
    mask[100:116, 30:270] = mask[100:230, 42:54] = mask[100:230, 246:258] = True
    assert iou(seen(sw.from_image(np.array(studio(mask)), model="table")), mask) > 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"box": (400, 0, 500, 90)}, "300 by 300 pixels"),
        ({"box": (0, 0, 90)}, r"shape \[4\]"),
        ({"point": (-1, 5)}, "must be in the picture"),
        ({"point": [(5, 5), (9, 9)]}, "one `point` for each"),
        ({"height": 1, "seat_height": 0.4}, "Give one length"),
        ({"back_angle": 9}, "Give one length"),
        ({"weight": 9}, "No dimension"),
        ({"height": 90}, "height must be from .* m, not 90"),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises(sw.ShapewrightError, match=message):
        sw.from_image(drawn(), style="slat_back", **options)


def test_until_the_download_a_photo_names_the_command_and_a_silhouette_works(
    front, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv(backbone.VARIABLE, str(tmp_path / "weights"))
    assert sw.from_image(np.array(image_of(drawn()))).overlap > 0.75
    with pytest.raises(sw.ShapewrightError, match="`shapewright download`"):
        sw.from_image(front[0])
    (tmp_path / "model.safetensors").write_bytes(b"another model")
    assert main(["download", "--source", str(tmp_path)]) == 1
    assert "damaged" in capsys.readouterr().err
    assert not (tmp_path / "weights").exists()


def test_another_models_reader_is_named(model, tmp_path):
    shutil.copytree(load_model("table", "cpu").folder, folder := tmp_path / "table")
    shutil.copy(model.folder / "outline.onnx", folder)
    with pytest.raises(sw.ShapewrightError, match=r"outline\.onnx is another model's"):
        sw.from_image(drawn(), model=folder)
