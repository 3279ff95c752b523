import shutil

import numpy as np
import torch
from photos import drawn, iou

from shapewright.model.loading import load_model
from shapewright.pictures import backbone, readers
from shapewright.pictures.answers import COARSE
from shapewright.pictures.frames import Frame, bounds
from shapewright.pictures.prompts import Prompt
from shapewright.runtime.sessions import plain_runtime
from shapewright_training.checkpoints import Checkpoints
from shapewright_training.pictures import dinov2, recipe, scenes
from shapewright_training.pictures.networks import OutlineReader, PhotoReader


def test_a_photos_regions_add_up_to_its_mask(model):
    photographer = scenes.Photographer(scenes.Cast(model.folder, []), 0)
    own = [each for _ in range(8) if not (each := photographer.example())["kind"]]
    assert min(iou(each["regions"].sum(0) > 127, each["whole"] > 127) for each in own) > 0.7


def test_trained_readers_give_in_onnx_runtime_what_they_give_in_pytorch(model, tmp_path):
    shutil.copytree(model.folder, folder := tmp_path / "chair")
    recipe.build(folder, [], recipe.Recipe(3, 1, 9, 1), run := Checkpoints(tmp_path / "run"))
    trained, colours = (
        load_model(folder, "cpu"),
        run.load("photos-0")["colours"][0] / np.float32(255),
    )
    look = readers.read_photo(trained, colours, Prompt(), "cpu")
    features = dinov2.features(given := torch.from_numpy(colours[None]), dinov2.tensors())
    np.testing.assert_allclose(
        backbone.features(colours[None], plain_runtime("cpu")), features, atol=0.01
    )
    answers = np.concatenate([*look.guess.answers.values()])
    (network := PhotoReader(features, len(answers)).eval()).load_state_dict(
        run.load("PhotoReader")["networks"]
    )
    theirs, _, cover = network(features, torch.from_numpy(Prompt().hints()[None]), given)
    np.testing.assert_allclose(answers, theirs.detach()[0], atol=0.01)
    np.testing.assert_allclose(look.cover, cover.detach()[0], atol=0.01)

    guess, mask = readers.read_silhouette(trained, drawn().astype("f4")), drawn()
    network = OutlineReader(sum(map(len, guess.answers.values()))).eval()
    network.load_state_dict(run.load("OutlineReader")["networks"])
    framed = Frame.round(bounds(mask)).cut(mask, COARSE)
    kinds = network(torch.from_numpy(np.array([framed, framed[:, ::-1]]))).detach()[:, :2]
    np.testing.assert_allclose(guess.answers["kind"], kinds.mean(0), atol=0.01)
