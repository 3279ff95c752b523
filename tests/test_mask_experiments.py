import re

import numpy as np
from carpentry import box_chair
from photos import drawn
from test_mask_machines import mushrooms

from shapewright.geometry.axes import y_up
from shapewright.pictures.mask_model import MaskModel, labels_of
from shapewright_training.kit_model.sources import Source
from shapewright_training.masks import experiments
from shapewright_training.masks.datasets import read_sets
from shapewright_training.masks.learning import Plan
from shapewright_training.masks.machine import Sizes
from shapewright_training.masks.product import MaskRecipe, train_on_views
from shapewright_training.real.listing import Listed


def test_every_method_and_floor_gets_its_scores_and_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(experiments, "SCORING", Sizes(40, 8))
    monkeypatch.setattr(experiments, "SAMPLING", Sizes(40, 4))
    monkeypatch.setattr("shapewright_training.parallel.cores", lambda: 1)
    split, names = np.arange(60) >= 45, ["background", "cap", "stalk"]
    np.savez(tmp_path / "ccp_people.npz", labels=mushrooms(60, 0), split=split, names=names)
    report = experiments.reproduce(read_sets(tmp_path), tmp_path, tmp_path, 2, Plan.of(40))
    for title in ("SBM", "MSBM", "Euc1", "Euc2", "MSBM ML"):
        assert re.search(rf"\| {title} \| [\d.]+ ± ", report)
    supervised = re.findall(r"\| MSBM ML \| ([\d.]+)", report)[1]
    assert float(supervised) > 0.7
    assert "| Nearest neighbour |" in report
    assert len(list(tmp_path.glob("people-*.png"))) == 4


def test_views_of_the_corpus_and_of_a_mesh_teach_a_model_its_parts(tmp_path):
    mesh = box_chair()
    mesh.vertices = y_up(mesh.vertices)
    mesh.export(tmp_path / "real.obj")
    sleds = Source("chair", ("sled",))
    real, recipe = (
        Listed(tmp_path / "real.obj", "A chair", True, "chair"),
        MaskRecipe(20, Sizes(80, 20), Plan.of(60), 30),
    )
    train_on_views(sleds, [real], tmp_path / "model", tmp_path, 30, recipe)
    masks, mask = MaskModel(tmp_path / "model", "cpu"), drawn()
    labels = np.array(["", *masks.description.labels])[labels_of(masks.complete(mask))]
    assert (labels[:90][mask[:90]] == "back").mean() > 0.9
    assert (labels[220:][mask[220:]] == "legs").mean() > 0.9
    assert "A chair" in (tmp_path / "model" / "masks.credits.txt").read_text()
