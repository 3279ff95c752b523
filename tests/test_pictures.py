import json
import re
import shutil

import numpy as np
import pytest
import trimesh
from carpentry import box_chair
from photos import FORMS, drawn, image_of, iou
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

from shapewright import from_image, from_seeds
from shapewright.cli import main
from shapewright.errors import ShapewrightError
from shapewright.geometry.faces import triangulate
from shapewright.geometry.raster import nearest_faces, windings
from shapewright.inference.sampling import Request, Sampler
from shapewright.model.loading import load_model
from shapewright.pictures import camera
from shapewright.pictures.contours import contours
from shapewright.pictures.filters import regions
from shapewright.pictures.mask_model import MaskModel, labels_of, mask_model_of
from shapewright.pictures.paint import painted
from shapewright.pictures.reading import read_picture, reduced
from shapewright.pictures.sightings import mask_of
from shapewright.pictures.silhouettes import silhouette
from shapewright_training.cli import main as train
from shapewright_training.sheets import picture as thumbnail

VIEW = np.array([0.6, 0.3, 0.4, 0.1, 4.3, 50, 55])


def fitted(model, image):
    return from_image(np.array(image), model=model)


def seen(found):
    """The fit, through its camera, in its picture's own pixels."""
    pinhole, shape = found.cameras[0], found.shape
    points = pinhole.project(shape.positions)
    return nearest_faces(points, triangulate(shape.quads), pinhole.size[::-1])[0] >= 0


def test_the_cameras_slopes_are_its_finite_differences():
    random = np.random.default_rng(0)
    points, directions = random.random((9, 3)), random.standard_normal((9, 2))

    def along(step):
        return (camera.project(points + step[:3], VIEW + step[3:])[:, :2] * directions).sum(1)

    differences = [(along(step) - along(-step)) / 2e-2 for step in 1e-2 * np.eye(10)]
    jacobians = np.hstack(camera.jacobians(points, directions, VIEW))
    np.testing.assert_allclose(jacobians, np.transpose(differences), atol=0.05)


def test_both_rasterisers_agree_with_rays(model):
    shape = next(Sampler(model, Request(3, style="windsor", detail="medium")).shapes([0]))
    points, triangles = camera.project(shape.positions, VIEW), triangulate(shape.layout.quads)
    faces, shown = nearest_faces(points, triangles, (110, 100))
    pixels = np.random.default_rng(0).integers(25, 80, (300, 2))
    origins = np.column_stack([pixels[:, ::-1] + 0.5, np.full(300, 500)])
    hits, rays, _ = trimesh.Trimesh(points, triangles, process=False).ray.intersects_location(
        origins, np.tile([0, 0, -1], (300, 1)), multiple_hits=False
    )
    assert set(rays) == set(np.flatnonzero(faces[tuple(pixels.T)] >= 0))
    np.testing.assert_allclose(shown[tuple(pixels[rays].T)], hits, atol=0.02)
    layers, ends = contours(shape.layout, points[None, :, :2])
    assert iou(windings(points, ends, layers, 1, (110, 100))[0] > 0, faces >= 0) > 0.99


def test_regions_are_scipys():
    mask = np.random.default_rng(0).random((40, 50)) < 0.4
    theirs, count = ndimage.label(mask, np.ones((3, 3)))
    assert len(set(zip(regions(mask).flat, theirs.flat, strict=True))) == count + 1
    assert len(np.unique(regions(mask))) == count + 1


@pytest.mark.parametrize("name", FORMS)
def test_a_picture_as_people_save_it_gives_the_clean_silhouette(model, name, tmp_path):
    FORMS[name](mask := drawn(), tmp_path / name)
    pixels = read_picture(tmp_path / name)
    assert iou(mask_of(model, pixels), mask) > 0.95
    assert name == "studio.jpg" or iou(silhouette(pixels, painted(pixels)), mask) > 0.95
    assert (silhouette(pixels) is None) == (name == "studio.jpg"), "only a photo needs the download"


@pytest.mark.parametrize("bars", [(0, 90), (70, 0), (25, 25)])
@pytest.mark.parametrize("colour", ["black", "white", "teal"])
def test_borders_and_their_captions_change_no_silhouette(bars, colour):
    framed = ImageOps.expand(image_of(mask := drawn(), paper=(200, 205, 200)), bars, colour)
    ImageDraw.Draw(framed).text((6, 6), "Lot 14", "grey")
    assert iou(silhouette(reduced(framed)), np.pad(mask, [[bars[1]], [bars[0]]])) > 0.99


def test_a_mask_cropped_tight_or_enormous_gives_the_same_silhouette():
    mask = drawn()
    tight = mask[mask.any(1)][:, mask.any(0)]
    assert iou(silhouette(reduced(image_of(tight))), tight) > 0.99
    blob = np.hypot(*np.mgrid[-20:21, -20:21]) < 25  # it fills most of the border
    for image in (blob, ~blob):
        assert iou(silhouette(reduced(Image.fromarray(image))), blob) > 0.99
    huge = reduced(image_of(mask).resize((4096, 4096)))
    assert iou(silhouette(huge), np.array(Image.fromarray(mask).resize((512, 512)))) > 0.93


@pytest.mark.parametrize("heading", [0, 35, -35, 90, -90])
def test_a_silhouette_gives_a_chair_of_that_outline_seen_from_there(model, heading):
    found = fitted(model, image_of(mask := drawn(heading)))
    assert iou(seen(found), mask) > 0.75
    assert np.degrees(found.views[0][camera.HEADING]) == pytest.approx(heading, abs=15)
    assert not found.shape.arrangement.has("arms")
    ours, theirs = (np.ptp(p, axis=0) for p in (found.shape.positions, box_chair().vertices))
    np.testing.assert_allclose(ours / ours[2], theirs / theirs[2], atol=0.13)
    assert found.shape.positions[:, 2].min() == pytest.approx(0, abs=0.002)


def test_the_mask_model_labels_a_chair_from_top_to_bottom_and_fills_in_its_seat(model):
    masks, mask = mask_model_of(model), drawn()
    labels = np.array(["", *masks.description.labels])[labels_of(masks.complete(mask))]
    assert ((labels != "") == mask).all()
    assert (labels[:110][mask[:110]] == "back").mean() > 0.95
    assert (labels[215:][mask[215:]] == "legs").mean() > 0.95
    hidden = np.zeros_like(mask)
    hidden[130:200, 120:180] = True
    filled = masks.complete(mask, hidden).sum(0) > 0.5
    assert iou(filled[hidden], mask[hidden]) > 0.6


def test_a_chair_gets_the_arms_that_its_picture_shows(model):
    for shape in Sampler(model, Request(8, with_parts=("arms",), style="danish")).shapes(range(2)):
        assert fitted(
            model, thumbnail(shape, model.description.finishes[shape.finish], 256)
        ).shape.arrangement.has("arms")


def test_an_occluder_that_is_painted_out_is_seen_through(model):
    image = image_of(mask := drawn())
    ImageDraw.Draw(image).ellipse([140, 130, 299, 230], fill=(255, 0, 255))
    assert iou(seen(fitted(model, image)), mask) > 0.7


def test_seeds_choose_the_parts_and_where_they_lie(model):
    seeds = {"legs": (0.5, 0.76), "seat": (0.46, 0.54), "back": (0.68, 0.24)}
    chair = from_seeds(seeds, model=model)
    mirrored = from_seeds({name: (1 - x, y) for name, (x, y) in seeds.items()}, model=model)
    assert chair.views[0][camera.HEADING] > 0.2 > -0.2 > mirrored.views[0][camera.HEADING]
    assert not chair.shape.arrangement.has("arms")
    stool = from_seeds({"legs": (0.5, 0.58), "seat": (0.5, 0.14)}, model=model)
    assert not stool.shape.arrangement.has("back")
    with pytest.raises(ShapewrightError, match="with arms and without back"):
        from_seeds({"arms": (0.47, 0.45)}, model=model)
    with pytest.raises(ShapewrightError, match="within the frame"):
        from_seeds({"seat": (2, 0.5)}, model=model)


def test_a_box_or_a_point_chooses_among_silhouettes(model):
    both = image_of(np.hstack([drawn(35), drawn(-35)]))
    for prompt, side in (({"box": (310, 10, 590, 290)}, -1), ({"point": (150, 160)}, 1)):
        found = from_image(np.array(both), model=model, **prompt)
        assert np.degrees(found.views[0][camera.HEADING]) == pytest.approx(35 * side, abs=15)


def test_a_model_without_a_mask_model_fits_the_silhouette_alone():
    tables, mask = load_model("table", "cpu"), np.zeros((200, 300), bool)
    mask[40:56, 30:270] = mask[40:170, 42:54] = mask[40:170, 246:258] = True
    assert iou(seen(fitted(tables, image_of(mask))), mask) > 0.7


def scribble():
    image = Image.new("RGB", (300, 300), "white")
    ImageDraw.Draw(image).line(np.random.default_rng(0).uniform(30, 270, 40).tolist(), "black", 5)
    return image


def jug():
    pen = ImageDraw.Draw(image := Image.new("L", (300, 300), 255))
    pen.polygon([(90, 260), (70, 170), (110, 80), (85, 40), (185, 50), (210, 180), (190, 260)], 0)
    pen.arc((150, 70, 260, 200), -120, 100, 0, 12)
    return image


def house():
    pen = ImageDraw.Draw(image := Image.new("L", (300, 300), 255))
    pen.polygon([(60, 260), (60, 140), (35, 140), (150, 40), (265, 140), (240, 140), (240, 260)], 0)
    pen.rectangle((195, 50, 220, 110), 0)
    pen.rectangle((130, 190, 170, 260), 255)
    return image


def room():
    colours = np.random.default_rng(0).integers(0, 256, (9, 9, 3), np.uint8)
    return Image.fromarray(colours).resize((300, 300), Image.Resampling.NEAREST)


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda path: Image.new("RGB", (99, 99), "white").save(path), "is blank. It needs one"),
        (lambda path: Image.new("RGBA", (99, 99)).save(path), "is blank. It needs one"),
        (lambda path: Image.new("L", (1, 1)).save(path), "is blank. It needs one"),
        (lambda path: room().save(path), "photo. .*[Mm]ark"),
        (lambda path: image_of(np.hstack([drawn()] * 2)).save(path), "several things"),
        (lambda path: image_of(drawn(side=14)).save(path), "under 16 pixels"),
        (lambda path: scribble().save(path), "No chair has that outline"),
        (lambda path: jug().save(path), "No chair has that outline"),
        (lambda path: house().save(path), "No chair has that outline"),
        (lambda path: image_of(np.pad(np.ones((1, 220), bool), 99)).save(path), "too thin"),
        (lambda path: path.write_text("<html>"), "is not a picture. Save it as"),
        (lambda path: Image.new("1", (11_000, 11_000)).save(path), "110 megapixels"),
        (lambda path: (room().save(path), path.write_bytes(path.read_bytes()[:400])), "damaged"),
        (lambda path: None, "No such file"),
    ],
)
def test_a_picture_that_will_not_do_gets_a_message_and_no_file(save, message, tmp_path, capsys):
    save(picture := tmp_path / "picture.png")
    assert main(["from-image", str(picture), "--out", str(tmp_path / "out" / "chair.glb")]) == 1
    assert re.search(message, capsys.readouterr().err)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["chair.glb", "my chair #1.obj"])
def test_the_command_writes_a_life_size_chair_and_its_labels(name, tmp_path):
    FORMS["studio.jpg"](drawn(), picture := tmp_path / "café.jpg")
    out, labels = tmp_path / name, tmp_path / "labels.png"
    (mine := tmp_path / "my_chair_1.mtl").write_text("mine")
    assert main(["from-image", str(picture), "--out", str(out), "--labels", str(labels)]) == 0
    assert mine.read_text() == "mine"
    scene = trimesh.load_scene(out)
    assert 0.7 < scene.extents[1] < 1.2
    assert all(mesh.visual.material.name for mesh in scene.geometry.values())
    assert len({c for _, c in Image.open(labels).getcolors(9999) if c[3] == 255}) >= 3


def test_a_damaged_or_newer_mask_model_is_named(model, tmp_path):
    shutil.copy(model.folder / "masks.onnx", tmp_path)
    about = json.loads((model.folder / "masks.json").read_text())
    for text, message in ((json.dumps(about | {"format": 2}), "Update"), ("[]", "damaged")):
        (tmp_path / "masks.json").write_text(text)
        with pytest.raises(ShapewrightError, match=message):
            MaskModel(tmp_path)


def test_a_folder_of_masks_in_mixed_forms_trains_a_model_that_labels_them(tmp_path, capsys):
    (folder := tmp_path / "masks").mkdir()
    for number, (name, save) in enumerate([*FORMS.items()][:10] * 2):
        save(drawn(20 + 2 * number, 120 + 10 * number), folder / f"{number}-{name}")
    (folder / "broken.png").write_bytes(b"")
    (folder / "._broken.png").write_bytes(b"")
    options = ["--out", tmp_path / "model", "--runs", tmp_path, "--parts", 3, "--steps", 60]
    assert train([str(word) for word in ("masks", folder, "--side", 20, *options)]) == 0
    assert capsys.readouterr().out.count("Left out") == 1
    labels = labels_of(MaskModel(tmp_path / "model", "cpu").complete(mask := drawn()))
    assert ((labels > 0) == mask).all()
    assert np.median(labels[:90][mask[:90]]) != np.median(labels[220:][mask[220:]])
