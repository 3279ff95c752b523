"""The Python functions: on paths and on arrays, and beside the command line and the operators."""

import inspect
import pickle
import re
from pathlib import Path
from typing import get_type_hints

import bpy
import numpy as np
import pytest
import trimesh
from carpentry import BOXES, box_chair, coverage, cut
from joinery import faults
from photos import FORMS, drawn, image_of
from scenes import points

import shapewright as sw
from shapewright.cli import main
from shapewright.geometry.axes import y_up
from shapewright.shapes.shape import Shape

OPS = bpy.ops.shapewright
FUNCTIONS = [name for name in sw.__all__ if name.islower()]


def surface(result):
    return trimesh.Trimesh(result.positions, result.triangles, process=False)


def part_positions(shape):
    spans = map(shape.layout.vertex_range, range(len(shape.parts)))
    return {
        part.name: shape.positions[s] for part, s in zip(shape.layout.parts, spans, strict=True)
    }


@pytest.fixture(scope="module")
def chair():
    return next(sw.sample(style="slat_back", without_parts="arms"))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_is_typed_and_in_the_manual(name):
    function, page = getattr(sw, name), Path(__file__).parent.parent / "docs" / "python.md"
    assert inspect.getdoc(function)
    assert get_type_hints(function).keys() == {*inspect.signature(function).parameters, "return"}
    assert not re.search("Generator.float|Move|Patch", str(inspect.signature(function)))
    assert f"| `{name}(" in page.read_text()


def test_a_path_and_arrays_complete_alike_and_keep_the_input(tmp_path):
    broken = cut(box_chair(), (0, 0, 0.25), (0, 0, 1))
    broken.vertices = broken.vertices.astype(np.float32)
    broken.export(tmp_path / "broken.ply")
    given = broken.vertices.copy()
    results = [
        sw.complete(tmp_path / "broken.ply"),
        sw.complete((broken.vertices, broken.faces)),
        sw.complete((given.tolist(), broken.faces.tolist())),
    ]
    for result in results:
        np.testing.assert_array_equal(result.positions[: len(given)], given)
        assert result.faces[: len(broken.faces)] == broken.faces.tolist()
        assert len(result.faces) == len(broken.faces) + result.added_faces
        assert coverage(box_chair(), surface(result)) > 0.95
        np.testing.assert_allclose(result.positions, results[0].positions, atol=1e-3)
    np.testing.assert_array_equal(broken.vertices, given)
    assert "seat" in sw.label_parts(results[1]).parts
    results[1].save(tmp_path / "whole.glb")
    saved = trimesh.load_scene(tmp_path / "whole.glb").to_mesh()
    np.testing.assert_allclose(saved.bounds[:, 1], [0, 0.92], atol=0.02)


def test_arms_are_added_above_the_seat():
    whole = box_chair()
    added = sw.add_part((whole.vertices, whole.faces), "arms").positions[len(whole.vertices) :]
    assert 0.55 < added[:, 2].max() < 0.8
    assert added[:, 0].min() < -0.15 < 0.15 < added[:, 0].max()


@pytest.mark.parametrize("suffix", ["obj", "ply"])
def test_labels_follow_a_files_own_faces_of_any_size(tmp_path, suffix):
    """Quads and triangles alternate, in a shuffled order."""
    chair = next(sw.sample(style="slat_back", without_parts=("arms", "cushion")))
    order = np.random.default_rng(0).permutation(len(chair.quads))
    faces, truth = [], []
    for number, (a, b, c, d) in zip(order, chair.quads[order].tolist(), strict=True):
        own = [[a, b, c, d]] if number % 2 else [[a, b, c], [a, c, d]]
        faces += own
        truth += [chair.parts[chair.face_parts[number]]] * len(own)
    rows = [" ".join(map(str, row)) for row in y_up(chair.positions)]
    lines = [f"v {row}" for row in rows] + ["f " + " ".join(str(i + 1) for i in f) for f in faces]
    if suffix == "ply":
        lines = ["ply", "format ascii 1.0", f"element vertex {len(rows)}"]
        lines += [f"property float {axis}" for axis in "xyz"] + [f"element face {len(faces)}"]
        lines += ["property list uchar int vertex_indices", "end_header", *rows]
        lines += [" ".join(map(str, [len(face), *face])) for face in faces]
    (path := tmp_path / f"chair.{suffix}").write_text("\n".join([*lines, ""]))
    labels = sw.label_parts(path)
    assert labels.faces == faces
    assert np.mean(np.array(labels.parts)[labels.face_parts] == truth) > 0.7


def test_a_clouds_points_are_labelled():
    cloud = trimesh.sample.sample_surface(box_chair(), 5000, seed=0)[0]
    labels = sw.label_parts(cloud)
    on_the_seat = (np.abs(cloud[:, :2]).max(1) < 0.12) & (cloud[:, 2] > 0.45)
    on_the_seat &= cloud[:, 2] < BOXES["seat"][1][2] + 0.02
    assert set(np.array(labels.parts)[labels.face_parts[on_the_seat]]) <= {"seat", "cushion"}
    assert on_the_seat.sum() > 50


@pytest.mark.parametrize(
    ("source", "out"), [("a.obj", "b.glb"), ("a.glb", "b.obj"), ("a.stl", "b.obj")]
)
def test_a_rebuilt_mesh_is_in_the_inputs_frame(tmp_path, source, out):
    mesh = box_chair().apply_transform(trimesh.transformations.rotation_matrix(2.0, (0, 0, 1)))
    mesh.vertices = 100 * (mesh.vertices + np.array([3, -1, 0]))
    upright = trimesh.Trimesh(y_up(mesh.vertices), mesh.faces)
    (given := mesh if source == "a.stl" else upright).export(tmp_path / source)
    assert main(["rebuild", str(tmp_path / source), "--out", str(tmp_path / out)]) == 0
    written = trimesh.load_scene(tmp_path / out).to_mesh()
    assert coverage(upright, written, 3) > 0.9
    assert written.volume > 0
    result = sw.rebuild(tmp_path / source)
    assert coverage(given, surface(result), 3) > 0.9
    assert {len(face) for face in result.faces} == {4}
    taller = result.with_shape(sw.set_dimensions(result, height=1.0))
    taller.save(tmp_path / out)
    bounds = trimesh.load_scene(tmp_path / out).bounds
    assert bounds[1, 1] == pytest.approx(100, abs=0.5)
    np.testing.assert_allclose(bounds[:, ::2], upright.bounds[:, ::2], atol=5)
    with pytest.raises(sw.ShapewrightError, match="its own positions"):
        sw.follow(result, result.positions)
    assert sw.measure(result)["height"] == pytest.approx(0.92, abs=0.03)


def test_rebuilding_never_replaces_its_input(tmp_path, capsys):
    box_chair().export(path := tmp_path / "chair.obj")
    before = path.read_bytes()
    assert main(["rebuild", str(path), "--out", str(tmp_path / "." / "chair.obj")]) == 1
    assert "would be lost" in capsys.readouterr().err
    assert path.read_bytes() == before


def test_a_picture_gives_one_chair_as_a_file_and_as_any_array(tmp_path):
    image_of(mask := drawn()).save(tmp_path / "chair.png")
    fit, pixels = sw.from_image(str(tmp_path / "chair.png")), np.array(image_of(mask))
    for array in (pixels, pixels / 255, pixels.astype(np.uint16) * 257):
        other = sw.from_image(array, style=fit.shape.arrangement.style)
        assert other.overlap == pytest.approx(fit.overlap, abs=0.03)
    assert min(fit.overlap, sw.from_image(mask).overlap) > 0.75
    with pytest.raises(sw.ShapewrightError, match="would be lost"):
        fit.save(tmp_path / "chair.glb", labels=tmp_path / "chair.png")
    assert sw.measure(fit) == sw.measure(fit.shape)
    FORMS["studio.jpg"](mask, tmp_path / "photo.jpg")
    assert "armchair.glb" in sw.from_image(tmp_path / "photo.jpg").save(tmp_path / "armchair.glb")
    assert trimesh.load_scene(tmp_path / "armchair.glb").to_mesh().volume > 0


def test_seeds_without_arms_give_a_chair_without():
    seeds = {"legs": (0.5, 0.75), "seat": (0.5, 0.53), "back": (0.5, 0.25)}
    assert "arms" not in sw.from_seeds(seeds).shape.parts


@pytest.mark.parametrize("options", [{}, {"detail": "low"}, {"subdivide": 1}], ids=str)
def test_edits_give_sound_shapes_and_leave_the_old_one(options):
    shape = next(sw.sample(style="slat_back", without_parts="arms", **options))
    before = shape.positions.copy()
    armed = sw.toggle_part(shape, "arms")
    assert "arms" in armed.parts
    kept = part_positions(shape).keys() & part_positions(armed).keys()
    assert len(kept) > 3
    for name in kept:
        np.testing.assert_array_equal(part_positions(armed)[name], part_positions(shape)[name])
    sized = sw.set_dimensions(armed, seat_height=0.47, back_angle=10)
    assert sw.measure(sized)["seat_height"] == pytest.approx(0.47, abs=0.001)
    assert sw.measure(sized)["back_angle"] == pytest.approx(10, abs=0.1)
    rerolled = sw.reroll(shape, 3, locked="seat")
    seat = np.unique(shape.quads[shape.face_parts == shape.parts.index("seat")])
    np.testing.assert_array_equal(rerolled.positions[seat], before[seat])
    assert np.abs(rerolled.positions - before).max() > 0.005
    for edited in (armed, sized, rerolled):
        assert not faults(edited.positions, edited.quads)
        assert edited.layout.uv_quads.max() + 1 == len(edited.uvs)
    np.testing.assert_array_equal(shape.positions, before)


def test_edits_in_python_and_in_a_scene_agree(blender):
    other, shape = (next(sw.sample(seed=seed, style="slat_back")) for seed in (1, 2))
    OPS.sample(count=1, seed=1, style="slat_back")
    first = blender.context.object
    OPS.sample(count=1, seed=2, style="slat_back")
    target = blender.context.object
    for operator, options, edit in (
        (OPS.reroll, {"seed": 4, "strength": 0.5}, lambda s: sw.reroll(s, 4, strength=0.5)),
        (OPS.explore, {"amounts": [1, -1, 0, 0, 0, 0]}, lambda s: sw.explore(s, [1, -1])),
        (OPS.set_dimensions, {"height": 0.95}, lambda s: sw.set_dimensions(s, height=0.95)),
        (OPS.blend, {"share": 0.3}, lambda s: sw.blend(s, other, 0.3)),
    ):
        first.select_set("share" in options)
        before, shape = shape, edit(shape)
        operator(**options)
        assert np.abs(shape.positions - before.positions).max() > 0.002
        np.testing.assert_allclose(points(target), shape.positions, atol=2e-4)


@pytest.mark.parametrize("cuts", [0, 1])
@pytest.mark.parametrize(
    ("model", "style", "share"),
    [("chair", "slat_back", 0.02), ("chair", "slat_back", 0.8), ("table", "dining", 0.03)],
)
def test_moved_vertices_stay_and_the_rest_follow(model, style, share, cuts):
    (shape,) = sw.sample(model=model, style=style, seed=3, subdivide=cuts)
    moved = shape.positions.copy()
    top = moved[:, 2] > (1 - share) * moved[:, 2].max()
    moved[top, 2] += 0.04
    followed = sw.follow(shape, moved)
    np.testing.assert_allclose(followed.positions[top], moved[top], atol=1e-6)
    rises = (followed.positions - shape.positions)[~top, 2]
    assert rises.max() > 0.02
    assert -0.015 < rises.min() < rises.max() < 0.06


def test_a_table_and_a_pickled_shape_know_their_model(tmp_path):
    table = pickle.loads(pickle.dumps(next(sw.sample(model="table", style="dining"))))
    sw.save(sw.set_dimensions(table, height=0.74), tmp_path / "table.obj")
    height = trimesh.load_scene(tmp_path / "table.obj").bounds[1, 1]
    assert height == pytest.approx(0.74, abs=0.001)


def test_an_external_mesh_is_rebuilt_before_it_is_edited():
    mesh = box_chair()
    edited = sw.set_dimensions((mesh.vertices, mesh.faces), seat_height=0.47)
    assert isinstance(edited, Shape)
    assert sw.measure(edited)["seat_height"] == pytest.approx(0.47, abs=0.001)


CORNERS = np.eye(4, 3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda _: sw.complete(None), "must be a path"),
        (lambda _: sw.complete(np.zeros((600, 2))), r"shape \[N, 3\]"),
        (lambda _: sw.complete((CORNERS * np.nan, [[0, 1, 2]])), "finite"),
        (lambda _: sw.complete((CORNERS, [[1, 2, 4]])), "from 0 to 3"),
        (lambda _: sw.complete((CORNERS, [[0, 1, -1]])), "from 0 to 3"),
        (lambda _: sw.complete((CORNERS, [[0, 1]])), "3 or more"),
        (lambda _: sw.complete((CORNERS, [0, 1, 2])), "3 or more"),
        (lambda _: sw.complete((CORNERS, np.array([[0.5, 1, 2]]))), "integers"),
        (lambda _: sw.complete((CORNERS, np.zeros((2_000_001, 3), int))), "limit"),
        (lambda _: sw.rebuild(CORNERS), "at least 500"),
        (lambda _: sw.add_part("no such file.obj", "sails"), "No part"),
        (lambda _: sw.from_image(np.zeros((3, 64, 64))), r"\[H, W, 3\]"),
        (lambda _: sw.from_image([[1], [1, 2]]), r"\[H, W, 3\]"),
        (lambda _: sw.from_seeds({"seat": 0.5}), r"shape \[2\]"),
        (lambda _: sw.from_seeds([(0.5, 0.5)]), "must map"),
        (lambda chair: sw.reroll(chair, strength=2), "from 0 to 1"),
        (lambda chair: sw.reroll(chair, -1), "0 or more"),
        (lambda chair: sw.reroll(chair, locked=["arms"]), "to lock"),
        (lambda chair: sw.reroll(chair, decoder="gan"), "No decoder"),
        (lambda chair: sw.blend(chair, chair, float("nan")), "from 0 to 1"),
        (lambda chair: sw.explore(chair, [9]), "from -3 to 3"),
        (lambda chair: sw.explore(chair, [0] * 99), "directions"),
        (lambda chair: sw.set_dimensions(chair), "at least one"),
        (lambda chair: sw.set_dimensions(chair, girth=1), "No dimension"),
        (lambda chair: sw.set_dimensions(chair, height=9), "cannot be"),
        (lambda chair: sw.follow(chair, chair.positions), "No vertex"),
        (lambda chair: sw.follow(chair, CORNERS), "of shape"),
        (lambda chair: sw.save(chair, None), "must be a path"),
        (lambda chair: sw.blend(chair, 0.5), "A shape must be"),
        (lambda _: sw.reroll(sw.sample()), "yields"),
        (lambda _: sw.sample(device=["cpu"]), "device"),
        (lambda _: sw.generate("unmade", progress=True), "must be a function"),
        (lambda _: sw.generate("unmade", formt="obj"), "format"),
        (lambda _: sw.remake({"format": 2, "index": 0, "request": {}}), "line of a manifest"),
        (lambda chair: sw.save(chair, "chair.fbx"), "OBJ or a GLB"),
    ],
)
def test_a_wrong_argument_is_refused_with_its_cause(chair, call, cause):
    with pytest.raises(sw.ShapewrightError, match=cause):
        call(chair)
