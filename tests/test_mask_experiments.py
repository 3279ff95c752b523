import re

import numpy as np
from test_mask_machines import mushrooms

from shapewright_training.masks import experiments
from shapewright_training.masks.datasets import read_sets
from shapewright_training.masks.learning import Plan
from shapewright_training.masks.machine import Sizes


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
