import csv
import zipfile

import numpy as np
import pytest
from carpentry import box_chair

from shapewright.errors import ShapewrightError
from shapewright.files.meshes import read_mesh
from shapewright.geometry.axes import y_up
from shapewright_training import cli
from shapewright_training.kits.chairs import CHAIRS
from shapewright_training.real.listing import COLUMNS, read_listing


def listing(folder, *rows, encoding="utf-8"):
    usual = dict.fromkeys(COLUMNS, "x") | {"kind": "chair", "true_size": "yes", "split": "train"}
    with (folder / "list.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows(usual | {"licence": "CC-BY-4.0"} | row for row in rows)
    return folder / "list.csv"


def test_only_training_seats_are_listed_and_each_is_credited(tmp_path):
    path = listing(
        tmp_path,
        {"file": "a.obj", "title": "Café chair", "author": "Åsa, and friends"},
        {"file": "b.obj", "split": "test"},
        {"file": "c.obj", "kind": "table"},
        {"file": "toy_d.obj"},
        encoding="utf-8-sig",
    )
    (listed,) = read_listing(path, CHAIRS.kinds, ["toy_*"])
    assert listed.path == tmp_path / "a.obj"
    assert "Café chair, by Åsa, and friends" in listed.credit
    assert "creativecommons.org/licenses/by/4.0" in listed.credit


def test_a_listing_may_have_semicolons_but_no_misspelt_split(tmp_path):
    path = listing(tmp_path, {"file": "a.obj"})
    path.write_text(text := path.read_text().replace(",", ";"))
    assert len(read_listing(path, CHAIRS.kinds)) == 1
    path.write_text(text.replace("train", "trian"))
    with pytest.raises(ShapewrightError, match="no split 'trian'"):
        read_listing(path, CHAIRS.kinds)


def test_a_licence_that_forbids_selling_the_shapes_is_refused(tmp_path):
    with pytest.raises(ShapewrightError, match=r"a\.obj has the licence 'CC-BY-NC-4\.0'"):
        read_listing(listing(tmp_path, {"file": "a.obj", "licence": "CC-BY-NC-4.0"}), CHAIRS.kinds)


def test_a_furniture_librarys_seats_are_stood_up_at_their_size(tmp_path):
    entries = {
        1: {"name": "Caf\\u00e9 chair", "model": "/a/chair.obj", "creator": "Someone"},
        2: {"name": "Wardrobe", "model": "/a/chair.obj", "creator": "Someone"},
    }
    entries[1] |= {"width": 44, "depth": 42, "height": 92, "modelRotation": "1 0 0 0 0 1 0 -1 0"}
    text = "".join(f"{k}#{n}={v}\r\n" for n, entry in entries.items() for k, v in entry.items())
    with zipfile.ZipFile(tmp_path / "BlendSwap-CC-BY.sh3f", "w") as library:
        library.writestr("PluginFurnitureCatalog.properties", text)
        library.writestr("a/chair.obj", box_chair().apply_scale(30).export(file_type="obj"))
    assert cli.main(["collect", str(library.filename), "--out", str(tmp_path / "seats")]) == 0
    (listed,) = read_listing(tmp_path / "seats" / "catalog.csv", CHAIRS.kinds)
    assert listed.credit.startswith("Café chair, by Someone")
    np.testing.assert_allclose(
        read_mesh(listed.path).positions, y_up(box_chair().vertices), atol=1e-6
    )
