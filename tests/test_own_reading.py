import numpy as np
import pytest
import trimesh
from lamps import lamp, obj_text, save

from shapewright import cli
from shapewright.files.axes import Y_UP
from shapewright_training.own.labelled import digest, label_of
from shapewright_training.own.readers import find_sources
from shapewright_training.own.screening import Shapes, _read, screened


def read(folder):
    return [source.surfaces(Y_UP) for source in find_sources(folder, [])]


@pytest.mark.parametrize("name", ["Back", "back ", "back.001", " BACK_2", "back-01.003"])
def test_spellings_of_one_label_are_one_part(name):
    assert label_of(name) == "back"


@pytest.mark.parametrize("name", ["../../x", "a\nb", "arm=left", "Rückenlehne", "座面"])
def test_a_label_is_only_ever_a_word(name):
    assert label_of(name).isidentifier()


@pytest.mark.parametrize("layout", ["g", "o", "glb", "partnet", "txt", "pts"])
def test_every_layout_gives_the_same_parts_in_the_same_place(tmp_path, layout):
    save(parts := lamp(3), tmp_path, "one", layout)
    (surfaces,) = read(tmp_path)
    names = [f"part{24 + i}" for i in range(4)] if layout in ("txt", "pts") else parts
    assert surfaces.keys() == set(names)
    for name, mesh in zip(names, parts.values(), strict=True):
        points = surfaces[name].positions
        np.testing.assert_allclose([points.min(0), points.max(0)], mesh.bounds, atol=0.025)


def test_arrays_give_a_shape_for_each_row_and_nan_is_an_absent_part(tmp_path):
    top, leg = np.random.default_rng(0).random((2, 3, 5, 3))
    leg[1] = np.nan
    np.savez(tmp_path / "all.npz", Top=top, leg=leg, leg_faces=[[0, 1, 2, 3, 4]])
    shapes = read(tmp_path)
    assert [sorted(shape) for shape in shapes] == [["leg", "top"], ["top"], ["leg", "top"]]
    np.testing.assert_allclose(shapes[2]["top"].positions, top[2] @ Y_UP)
    assert shapes[0]["leg"].quads.tolist() == [[0, 1, 2, 3], [0, 3, 4, 4]]


@pytest.mark.parametrize("file_format", ["obj", "glb"])
def test_generated_files_are_read_with_their_parts(tmp_path, file_format):
    options = ["--style", "folding", "--format", file_format, "--device", "cpu"]
    assert cli.main(["generate", "--out", str(tmp_path), *options]) == 0
    (surfaces,) = read(tmp_path)
    assert {"seat", "back", "frame", "rear_legs"} <= surfaces.keys()
    assert np.ptp(surfaces["seat"].uvs) > 0.1


def test_files_that_would_spoil_a_model_are_named_with_the_cause(tmp_path):
    for seed in range(14):
        save(lamp(seed), tmp_path, f"good{seed}", "g")
    turn = trimesh.transformations.euler_matrix(np.pi / 2, 0, 0)
    turn[:3, 3] = 0, 0.35, 0.35
    changes = {
        "in centimetres": lambda mesh: mesh.apply_scale(100),
        "lying down": lambda mesh: mesh.apply_transform(turn),
        "across the room": lambda mesh: mesh.apply_translation([3, 0, 0]),
    }
    for name, change in changes.items():
        save({label: change(mesh) for label, mesh in lamp(1).items()}, tmp_path, name, "g")
    text = obj_text(lamp(2))
    (tmp_path / "typo.obj").write_text(text.replace("g shade", "g shde"))
    (tmp_path / "unnamed.obj").write_text(text.replace("g ", "# "))
    (tmp_path / "respelt.obj").write_text(text.replace("g shade", "g Shade.001 "))
    (tmp_path / "cut short.obj").write_text(text + "f 1 2 9999\n")
    (tmp_path / "nan.obj").write_text(text.replace("v ", "v nan 0 0\nv ", 1))
    (tmp_path / "notes.txt").write_text("Lamps, by me")
    (tmp_path / "commas.txt").write_text("0,5 0,25 0,125 12\n" * 9)
    (tmp_path / "junk.glb").write_bytes(b"glTF")
    sources = find_sources(tmp_path, [])
    results = [_read(Y_UP, 512, 0, source) for source in sources]
    shapes = Shapes(sources, results, {}).without(
        [r if isinstance(r, str) else "" for r in results]
    )
    reasons = screened(shapes).set_aside
    expected = {
        "in centimetres.obj": "times the usual size",
        "lying down.obj": "turned",
        "across the room.obj": "far from",
        "typo.obj": "'shde' may mean 'shade'",
        "unnamed.obj": "oddly labelled",
        "cut short.obj": "a vertex that the file does not have",
        "nan.obj": "not a number",
        "notes.txt": "unreadable",
        "commas.txt": "decimal commas",
        "junk.glb": "unreadable",
    }
    assert reasons.keys() == expected.keys()
    assert [name for name, cause in expected.items() if cause not in reasons[name]] == []


def test_a_large_mesh_keeps_only_its_samples(tmp_path):
    save(lamp(0), tmp_path, "one", "g")
    (surfaces,) = read(tmp_path)
    assert [len(digest(surfaces, 512, most)["stem"].vertices) for most in (10, 1000)] == [0, 26]


def test_clouds_of_one_name_get_their_own_labels_even_under_the_runs_folder(tmp_path):
    for number, split in enumerate(("test", "train")):
        (folder := tmp_path / "data" / split).mkdir(parents=True)
        (folder / "1.pts").write_text("0 0 0\n1 1 1\n")
        (folder / "1.seg").write_text(f"{number}\n{number}\n")
    sources = find_sources(tmp_path / "data", [tmp_path])
    assert [list(source.read()) for source in sources] == [["part0"], ["part1"]]
