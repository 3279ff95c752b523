"""Running a command again restores what is lost, and never touches what its user has edited."""

import json
import shutil

import pytest

from shapewright import generate
from shapewright.batches.formats import FORMATS, WRITERS
from shapewright.files.atomic import staging

OPTIONS = {"detail": "low", "pixels": 16, "points": 64, "texture_size": 256, "workers": 1}


def files_of(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def entries(folder):
    return list(map(json.loads, (folder / "manifest.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("file_format", FORMATS)
def test_files_that_are_cut_short_or_gone_come_back_and_edited_ones_stay(file_format, tmp_path):
    assert generate(tmp_path, 5, format=file_format, **OPTIONS) == 5
    before, (cut, gone, shortened, unlisted, _) = files_of(tmp_path), entries(tmp_path)
    for name in cut["files"]:
        (tmp_path / name).write_bytes(before[name][: len(before[name]) // 2])
    (tmp_path / next(iter(gone["files"]))).unlink()
    shutil.rmtree(tmp_path / "000001", ignore_errors=True)
    edits = dict.fromkeys(shortened["files"], b"all mine")
    edits |= {name: before[name] + 99 * b"# mine\n" for name in unlisted["files"]}
    for name, content in edits.items():
        (tmp_path / name).write_bytes(content)
    lines = [json.dumps(entry) + "\n" for entry in entries(tmp_path) if entry != unlisted]
    (tmp_path / "manifest.jsonl").write_text("".join(lines))

    assert generate(tmp_path, 5, format=file_format, **OPTIONS) == 2
    after = files_of(tmp_path)
    assert after.keys() == before.keys()
    assert sorted(entry["index"] for entry in entries(tmp_path)) == list(range(5))
    assert {name: after[name] for name in edits} == edits
    for name in (*cut["files"], *gone["files"]):
        if file_format in WRITERS:
            assert after[name] == before[name]
        assert len(after[name]) == pytest.approx(len(before[name]), rel=0.05)
    assert generate(tmp_path, 5, format=file_format, **OPTIONS) == 0


@pytest.mark.parametrize("file_format", ["urdf", "mjcf"])
def test_a_body_that_was_cut_short_comes_back_whatever_its_digits_were(file_format, tmp_path):
    generate(tmp_path, format=file_format, **OPTIONS)
    whole = (path := tmp_path / entries(tmp_path)[0]["file"]).read_bytes()
    path.write_bytes(whole.replace(b"mass", b"mass ", 1)[:-99])
    assert generate(tmp_path, format=file_format, **OPTIONS) == 1
    assert path.read_bytes() == whole


def test_a_lost_texture_comes_back_and_an_edited_material_library_stays(tmp_path):
    generate(tmp_path, format="obj")
    (texture := next(tmp_path.glob("*.png"))).unlink()
    (tmp_path / "materials.mtl").write_text("# mine")
    generate(tmp_path, format="obj")
    assert texture.exists()
    assert (tmp_path / "materials.mtl").read_text() == "# mine"


def test_files_are_staged_in_a_folder_as_open_as_any_other(tmp_path):
    (plain := tmp_path / "plain").mkdir()
    with staging(tmp_path) as folder:
        assert folder.stat().st_mode == plain.stat().st_mode
    assert list(tmp_path.iterdir()) == [plain]
