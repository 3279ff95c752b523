import shutil

import numpy as np
import pytest
import torch
from carpentry import box_chair

from shapewright.geometry.polygons import Polygons
from shapewright.inference.registration.scan import Scan
from shapewright.model.loading import load_model
from shapewright.recognition import inputs
from shapewright.recognition.recogniser import TURNS, Reading
from shapewright_training.checkpoints import Checkpoints
from shapewright_training.recognition import examples, harms, recipe, specimens
from shapewright_training.recognition.trainer import Networks, Recipe


@pytest.fixture(scope="module")
def chair():
    mesh = box_chair()
    return specimens.specimen(mesh.vertices, mesh.faces, "seating", np.random.default_rng(0))


@pytest.mark.parametrize("harm", [harms.cut, harms.hole])
def test_a_harms_edges_lead_from_what_is_kept_into_what_is_lost(chair, harm):
    made = harm(chair, np.random.default_rng(1))
    for step, is_lost in ((0.02, True), (-0.02, False)):
        places = made.edges.mean(1) + step * made.outwards
        gaps = np.linalg.norm(places[:, None] - chair.points, axis=2)
        assert np.mean(made.is_lost[gaps.argmin(1)] == is_lost) > 0.8


def test_cuts_take_either_side_alike(chair):
    normals = np.array([harms.cut(chair, np.random.default_rng(i)).normal for i in range(300)])
    assert np.mean(normals[np.abs(normals[:, 0]) > 0.9, 0] > 0) == pytest.approx(0.5, abs=0.15)


def test_an_examples_answers_stand_its_points_right(model, chair):
    for seed in range(6):
        stock, random = examples.Stock([chair], 1, 0), np.random.default_rng(seed)
        made = examples.example(model.description, stock, [chair], random)
        stood = made["askew"][..., 3:] @ inputs.rotation_by(-made["rest"]) @ TURNS[made["turn"]]
        for patches in (stood, made["patches"][..., 3:6]):
            assert np.median(np.abs(patches[: inputs.SURFACE_PATCHES]).max(2)) > 0.75
        points = made["patches"][: inputs.SURFACE_PATCHES, :, :3].reshape(-1, 3)
        if inputs.HARMS[made["harm"]] in ("none", "member", "hole"):
            assert points[points[:, 2] > 0.4, 1].min() > 0, "the back is towards +Y"


def test_a_trained_recogniser_gives_in_onnx_runtime_what_it_gives_in_pytorch(model, tmp_path):
    shutil.copytree(model.folder, folder := tmp_path / "chair")
    small, checkpoints = Recipe(32, 8, 3e-3, 24, 1, 16, 1), Checkpoints(tmp_path / "run")
    recipe.build(folder, [], 6, small, checkpoints)
    networks = Networks(model.description, torch.randn(2, model.priors.size), small)
    networks.load_state_dict(checkpoints.load("recogniser")["networks"])
    mesh = Polygons.of(np.array(box_chair().vertices), np.array(box_chair().faces))
    samples = Scan.of(mesh, mesh.fans(), "cpu").samples
    reading, places = Reading(load_model(folder, "cpu"), samples, 0.0, 1.0), samples.points[:7]
    given = (*reading._shown.values(), np.tile(inputs.queries(samples, 0.0, places), (4, 1, 1)))
    kinds, _, replies = (each.detach() for each in networks(*map(torch.as_tensor, given)))
    np.testing.assert_allclose(reading.ask(places), replies[:2].mean(0), atol=0.005)
    np.testing.assert_allclose(reading.log_odds("kind"), kinds.mean(0).log_softmax(0), atol=0.005)
