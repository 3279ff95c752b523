"""What a model reads only when it must, and what it gives back when it is no longer used."""

import gc
import os
import shutil
import weakref
from dataclasses import replace

import numpy as np
import pytest
from photos import drawn

import shapewright
from shapewright.errors import ShapewrightError
from shapewright.model.bases import EVERY_INDEX
from shapewright.model.folders import find_model
from shapewright.model.loading import MOST_KEPT, load_model


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(find_model("table"), tmp_path / "model")


def used(folder):
    """Weak references to the model, and to all that is large in it."""
    model = load_model(folder, "cpu")
    shapes = list(shapewright.sample(9, model=model, height=0.75))
    assert shapes[0].layout.bake_uvs is not None
    shapewright.from_image(drawn(side=100), model=model, style="dining")
    shapewright.rebuild(shapes[1], model=model)
    shapewright.generate(folder.with_name("out"), 1, model=model, format="urdf")
    shapewright.save(shapes[0], folder.with_name("one.glb"))
    part = shapes[0].layout.parts[0]
    sessions = model.on_the_cpu._sessions.values()
    assert sessions
    large = [*sessions, model.bases.rows(part, "high")]
    return [*map(weakref.ref, large)], [*map(weakref.ref, (model, part, part.meshes[0]))]


def trained_again(folder):
    os.utime(folder / "model.json", (1, 1))
    load_model(folder, "cpu")


def crowded_out(folder):
    for number in range(MOST_KEPT):
        load_model(shutil.copytree(folder, folder.with_name(str(number))), "cpu")


@pytest.mark.parametrize("leave", [trained_again, crowded_out])
def test_a_model_that_is_no_longer_used_is_freed(folder, leave):
    large, others = used(folder)
    leave(folder)
    assert not any(each() is not None for each in large)
    gc.collect()
    assert not any(each() is not None for each in others)


def test_a_model_that_was_freed_works_for_whoever_still_has_it(folder):
    (before,) = shapewright.sample(model=(model := load_model(folder, "cpu")), height=0.75)
    trained_again(folder)
    (after,) = shapewright.sample(model=model, height=0.75)
    np.testing.assert_array_equal(before.positions, after.positions)


@pytest.mark.parametrize("name", ["parts.onnx", "vae.onnx"])
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.99])
def test_a_graph_that_is_cut_short_is_refused(folder, name, share):
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(ShapewrightError, match=name):
        next(shapewright.sample(model=folder, device="cpu"))


def test_a_graph_that_fails_while_running_gives_a_message(model):
    with pytest.raises(ShapewrightError, match=r"CPU failed to run vae\.onnx"):
        model.runtime.run("vae", {"latents": np.zeros((1, 1), np.float32)})


def test_a_part_that_the_bases_do_not_fit_gives_a_message(model):
    part = replace(model.parts["seat.board_single"], sources=np.array([10**9], np.int32))
    with pytest.raises(ShapewrightError, match=r"parts\.onnx cannot be read"):
        model.bases.form(part, EVERY_INDEX)
