import json
import shutil

import numpy as np
import pytest
import trimesh
from carpentry import box_chair, cut
from scipy.spatial import KDTree

from shapewright.cli import main
from shapewright.files import obj_reading
from shapewright.files.meshes import read_mesh
from shapewright.geometry.axes import y_up
from shapewright.inference.sampling import Request, Sampler


def run(*words):
    return main([str(word) for word in words])


def listed(manifest):
    return [json.loads(line) for line in manifest.read_text().splitlines()]


@pytest.mark.parametrize("file_format", ["glb", "obj"])
def test_generated_files_hold_the_sampled_shapes_with_y_up(model, tmp_path, file_format):
    assert (
        run("generate", "--count", 3, "--seed", 5, "--out", tmp_path, "--format", file_format) == 0
    )
    shapes = Sampler(model, Request(5)).shapes(range(3))
    for entry, shape in zip(listed(tmp_path / "manifest.jsonl"), shapes, strict=True):
        mesh = trimesh.load_scene(tmp_path / entry["file"]).to_mesh()
        x, y, z = shape.positions.T
        expected = np.array([x, z, -y])
        np.testing.assert_allclose(mesh.bounds, [expected.min(1), expected.max(1)], atol=1e-4)
        assert len(mesh.faces) == 2 * len(shape.layout.quads)
        assert mesh.volume > 0
        assert entry["style"] == shape.arrangement.style


@pytest.mark.parametrize(
    "words",
    [
        ("--count", 0),
        ("--count", 10**12),
        ("--shard", "2/2"),
        ("--shard", "x"),
        ("--workers", 0),
        ("--points", 10**9),
        ("--subdivide", 99),
        ("--style", "x"),
        ("--model", "x"),
    ],
)
def test_bad_options_fail_and_write_nothing(tmp_path, capsys, words):
    assert run("generate", "--out", tmp_path / "out", *words) != 0
    assert str(words[1]) in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("file", ["model.json", "template.npz", "parts.onnx", "vae.onnx"])
def test_a_truncated_model_file_is_named(model, tmp_path, capsys, file):
    folder = shutil.copytree(model.folder, tmp_path / "model")
    (folder / file).write_bytes((folder / file).read_bytes()[:1000])
    assert run("generate", "--model", folder, "--out", tmp_path / "out") == 1
    assert file in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_model_from_a_newer_version_is_refused(tmp_path, capsys):
    (tmp_path / "model.json").write_text('{"format": 99}')
    assert run("info", "--model", tmp_path) == 1
    assert "Update Shapewright" in capsys.readouterr().err


@pytest.mark.parametrize("source", ["obj", "glb"])
@pytest.mark.parametrize("target", ["obj", "glb"])
def test_complete_writes_kept_and_added_geometry_in_the_inputs_frame(tmp_path, source, target):
    kept = cut(box_chair(), (0, 0, 0.25), (0, 0, 1))
    kept.vertices = y_up(kept.vertices) + np.array([2, 0, 1])
    kept.export(tmp_path / f"in.{source}")
    assert run("complete", tmp_path / f"in.{source}", "--out", tmp_path / f"out.{target}") == 0
    whole = trimesh.load_scene(tmp_path / f"out.{target}").to_mesh()
    np.testing.assert_allclose(whole.bounds, [[1.78, 0, 0.79], [2.22, 0.92, 1.21]], atol=0.05)
    assert whole.kdtree.query(kept.vertices)[0].max() < 1e-6
    if source == target == "obj":
        assert (tmp_path / "out.obj").read_bytes().startswith((tmp_path / "in.obj").read_bytes())


@pytest.mark.parametrize(("source", "target"), [("ply", "obj"), ("obj", "glb")])
def test_complete_takes_a_point_cloud_that_is_z_up(tmp_path, source, target):
    points = trimesh.sample.sample_surface(cut(box_chair(), (0, 0, 0.25), (0, 0, 1)), 8000, seed=0)[
        0
    ]
    trimesh.PointCloud(points).export(tmp_path / f"in.{source}")
    assert run("complete", tmp_path / f"in.{source}", "--out", tmp_path / f"out.{target}") == 0
    whole = read_mesh(tmp_path / f"out.{target}")
    # A PLY file does not say which way is up, so it is stood up. An OBJ file stays as it is.
    points, up = (y_up(points), 1) if source == "ply" else (points, 2)
    assert KDTree(whole.positions).query(points)[0].max() < 1e-6
    assert whole.positions[whole.corners, up].min() == pytest.approx(0, abs=0.002)


def test_complete_adds_only_what_reaches_into_the_box(tmp_path):
    cut(box_chair(), (0, 0, 0.25), (0, 0, 1)).export(source := tmp_path / "in.obj")
    box = ("-1e-1", -0.1, 0.2, -0.3, -0.3, -0.1)
    assert run("complete", source, "--where", *box, "--out", tmp_path / "out.obj") == 0
    points = read_mesh(tmp_path / "out.obj").positions
    assert points[:, 2].min() < 0.1
    assert points[points[:, 2] < 0.2, :2].max() < -0.1


def test_complete_refuses_a_negative_alternative(tmp_path, capsys):
    box_chair().export(source := tmp_path / "in.obj")
    assert run("complete", source, "--alternative", -1, "--out", tmp_path / "out.obj") == 1
    assert "alternative" in capsys.readouterr().err


SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n"


@pytest.mark.parametrize(
    "content",
    [
        SQUARE.encode("utf-8-sig"),
        SQUARE.replace("\n", "\r\n").replace(" ", "\t").encode(),
        SQUARE.replace("\n", "\r").encode(),
        ("# caf\xe9\n" + SQUARE.replace("\n", " # note\n")).encode("latin-1"),
        SQUARE.replace("f 1 2 3 4", "f -4/1/1 -3//1 \\\n -2/1 -1").encode(),
        SQUARE.replace("0\nv", "0 0.5 0.5 0.5\nv").encode(),
    ],
)
def test_obj_files_read_the_same_however_they_were_saved(content):
    mesh = obj_reading.read(content).mesh
    assert mesh.positions[mesh.corners].tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]


def test_a_material_library_is_still_found_from_another_folder():
    content = b"mtllib my wood.mtl\r\nmtllib /abs.mtl\nmtllib C:\\abs.mtl\n"
    assert obj_reading.relocated(content, "../a\\1/") == content.replace(b"my", b"../a\\1/my")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obj", b"", "no vertices"),
        ("a.obj", SQUARE.encode("utf-16"), "UTF-8"),
        ("a.obj", b"v 0,5 1 2\n", "line 1"),
        ("a.obj", b"v 0 0 0\nf 1 2 3\n", "does not have"),
        ("a.glb", b"glTF\x02\0\0\0", "cannot be read"),
        ("a.fbx", b"", "must be one of"),
    ],
)
def test_an_unreadable_mesh_is_explained(tmp_path, capsys, name, content, message):
    (tmp_path / name).write_bytes(content)
    assert run("complete", tmp_path / name, "--out", tmp_path / "out.obj") == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.obj").exists()


def test_seat_height_is_met_in_the_files(tmp_path):
    assert run("generate", "--count", 6, "--out", tmp_path, "--seat-height", 0.45) == 0
    for entry in listed(tmp_path / "manifest.jsonl"):
        mesh = trimesh.load_scene(tmp_path / entry["file"]).to_mesh()
        hits = mesh.ray.intersects_location([[1e-4, 2, 1e-4]], [[0, -1, 0]])[0]
        assert hits[:, 1].max() == pytest.approx(0.45, abs=0.002)
