import numpy as np
import pytest
from lamps import lamp, obj_text, save

from shapewright import cli
from shapewright.geometry.axes import Y_UP
from shapewright_training import parallel
from shapewright_training.own.labelled import digest, label_of
from shapewright_training.own.readers import find_sources
from shapewright_training.own.screening import read_all, screened


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    """Starting workers takes longer than reading these does."""
    monkeypatch.setattr(parallel, "cores", lambda: 1)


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
    leg[0], leg[1] = [[0, 0, 0], [2, 0, 0], [3, 1, 0], [1, 2, 0], [-1, 1, 0]], np.nan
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
    shapes = read_all(sources, Y_UP, 512, 0)
    reasons = screened(shapes).set_aside
    expected = {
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


def test_all_else_in_a_partnet_folder_belongs_to_its_one_shape(tmp_path):
    save(lamp(3), tmp_path, "172", "partnet")
    for name in ("parts_render/0.txt", "parts_render_after_merging/1.txt", "point_sample/a.pts"):
        (path := tmp_path / "172" / name).parent.mkdir()
        path.write_text("0 0 0 1\n")
    assert [source.name for source in find_sources(tmp_path, [])] == ["172/result.json"]


POINTS = "0 0 0\n1 1 1\n2 2 2\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "points/a.pts": POINTS,
                "points_label/wing/a.seg": "1\n0\n0\n",
                "points_label/body/a.seg": "0\n1\n1\n",
                "points_label/tail/a.seg": "0\n0\n0\n",
                "expert_verified/points_label/a.seg": "2\n1\n1\n",
            },
            {"wing": 1, "body": 2},
        ),
        (
            {"train_data/7/a.pts": POINTS, "train_label/7/a.seg": "4\n4\n5\n"},
            {"part4": 2, "part5": 1},
        ),
        ({"scans/a.pts": POINTS, "truth/a.seg": "4\n4\n5\n"}, {"part4": 2, "part5": 1}),
        ({"A.PTS": "3\n" + POINTS, "A.SEG": "4\r\n4\r\n5"}, {"part4": 2, "part5": 1}),
        ({"a.txt": "//X Y Z Constant\n2\n0 0 0 4.000\n1 1 1 5.000\n"}, {"part4": 1, "part5": 1}),
        (
            {"a.txt": "//X,Y,Z,Label,Nx,Ny,Nz\n0,0,0,4,0,0,1\n1,1,1,5,0,0,1"},
            {"part4": 1, "part5": 1},
        ),
    ],
)
def test_a_cloud_finds_its_labels(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (surfaces,) = read(tmp_path)
    assert {label: len(surface.positions) for label, surface in surfaces.items()} == expected


@pytest.mark.parametrize("labels", ["lamps", "lamps/points_label"])
def test_a_cloud_never_takes_the_labels_of_another_folders(tmp_path, labels):
    for name in ("chairs/points/1.pts", f"{labels.replace('_label', '')}/1.pts", f"{labels}/1.seg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(POINTS if name.endswith("pts") else "1\n1\n2\n")
    shapes = read_all(find_sources(tmp_path, []), Y_UP, 8, 0)
    assert "a label, there or in a .seg file" in shapes.set_aside["chairs/points/1.pts"]
    assert [shape.keys() for shape in shapes.digests] == [{"part1", "part2"}]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["part_1", "Part 02", "part_3.001"], {"part1", "part2", "part3"}),
        (["seg-1", "seg-2", "seg-3"], {"seg1", "seg2", "seg3"}),
        (["leg_1", "leg_2", "top"], {"leg", "top"}),
        (["पैर", "पीर", "पर"], {"पैर", "पीर", "पर"}),
    ],
)
def test_names_that_differ_are_parts_that_differ(tmp_path, names, expected):
    text = obj_text(dict(zip(names, lamp(1).values(), strict=True)))
    (tmp_path / "a.obj").write_text(text, encoding="utf-8")
    assert read(tmp_path)[0].keys() == expected


def test_long_names_stay_apart_and_fit_a_vertex_group():
    labels = {label_of("座" * 30 + end) for end in "面板"}
    assert len(labels) == 2
    assert max(len(label.encode()) for label in labels) <= 63


def test_names_in_another_encoding_are_refused_and_a_comment_in_one_is_not(tmp_path):
    text = obj_text(lamp(1))
    (tmp_path / "a.obj").write_bytes(f"# Füße\n{text}".encode("cp1252"))
    (tmp_path / "b.obj").write_bytes(text.replace("base", "Füße").encode("cp1252"))
    shapes = read_all(find_sources(tmp_path, []), Y_UP, 8, 0)
    assert [shape.keys() for shape in shapes.digests] == [{"base", "shade", "stem"}]
    assert "not in UTF-8" in shapes.set_aside["b.obj"]
