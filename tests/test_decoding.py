"""Batches of mixed styles, and nearest points, against slower ways to the same answers."""

import shutil
from dataclasses import replace

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from shapewright.geometry.nearest import nearest
from shapewright.inference.sampling import Request, Sampler
from shapewright.model.bases import EVERY_INDEX
from shapewright.model.decoder import DECODERS
from shapewright.model.decoding import batches, queue_parts
from shapewright.model.folders import find_model
from shapewright.model.loading import load_model
from shapewright.runtime import sessions


@pytest.fixture(params=[1, 2], ids="format {}".format)
def either(request, model):
    if request.param == 2:
        return model
    return load_model(request.getfixturevalue("released_models") / "chair", "cpu")


@pytest.mark.parametrize("detail", ["high", "low"])
@pytest.mark.parametrize("decoder", DECODERS)
def test_a_mixed_batch_is_its_shapes_decoded_one_by_one(either, decoder, detail):
    model = either
    sampler = Sampler(model, Request(4, decoder, detail=detail))
    for index, shape in list(enumerate(sampler.shapes(range(1200))))[::13]:
        latents = sampler.latents(index, shape.arrangement)
        (codes,) = model.decoder(decoder).decode([shape.arrangement], latents[None]).codes
        alone = model.positions(shape.arrangement, shape.layout.detail, codes)
        np.testing.assert_allclose(shape.positions, alone, atol=1e-6)


@pytest.mark.parametrize("style", [None, "windsor"])
@pytest.mark.parametrize("decoder", DECODERS)
def test_the_room_on_the_device_changes_no_bit(model, monkeypatch, decoder, style):
    def made(budget):
        monkeypatch.setattr(sessions, "CPU_BUDGET", budget)
        shapes = Sampler(model, Request(1, decoder, style=style)).shapes(range(600))
        return [(shape.positions.tobytes(), shape.uvs.tobytes()) for shape in shapes]

    assert made(1) == made(1 << 20) == made(sessions.GPU_BUDGET)


@pytest.mark.parametrize("detail", ["high", "low"])
def test_batches_fill_the_room_on_the_device_and_no_more(model, detail):
    sampler, budget = Sampler(model, Request()), model.runtime.device.budget
    shapes = [(index, sampler.arrangement(index)) for index in range(5000)]
    found = list(batches(model, model.runtime, "vae", shapes, detail))
    assert [shape for batch in found for shape in batch] == shapes
    arrangements = [arrangement for _, arrangement in found[0]]
    latents = np.zeros((len(arrangements), model.decoder("vae").sizes.latents))
    held = queue_parts(model, model.runtime, "vae", arrangements, latents, detail)
    assert budget / 5 < sum(block.tensors["vertices"].fetch().nbytes for block in held) < budget


def test_more_jacobians_than_there_is_room_for_come_in_order(model):
    arrangements = list(model.description.styles["danish"].arrangements[:2]) * 45
    latents = np.random.default_rng(0).standard_normal((90, model.decoder("vae").sizes.latents))
    many = model.decoder("vae").decode(arrangements, latents, jacobian=True)
    last = model.decoder("vae").decode(arrangements[-2:], latents[-2:], jacobian=True)
    np.testing.assert_allclose(many.jacobian[-1], last.jacobian[-1], atol=1e-5)
    np.testing.assert_allclose(many.codes[-1], last.codes[-1], atol=1e-5)


@pytest.mark.parametrize("decoder", DECODERS)
def test_a_gradient_is_the_jacobians(either, decoder):
    sampler, random = Sampler(either, Request()), np.random.default_rng(0)
    own, arrangements = either.decoder(decoder), [*map(sampler.arrangement, range(12))]
    latents, by = (random.standard_normal((12, n)) for n in (own.sizes.latents, own.sizes.rank))
    names = [each.parts[number % len(each.parts)] for number, each in enumerate(arrangements)]
    gradients = own.gradients(arrangements, latents, names, by)
    for row, (each, name) in enumerate(zip(arrangements, names, strict=True)):
        (jacobian,) = own.decode([each], latents[row, None], jacobian=True).jacobian
        expected = by[row] @ jacobian[either.slots(each.style)[name]]
        np.testing.assert_allclose(gradients[row], expected, atol=1e-4)


def test_a_decoder_that_cannot_be_reversed_gives_the_same_dimensions(tmp_path):
    folder = shutil.copytree(find_model("table"), tmp_path / "model")
    graph = onnx.load(folder / "vae.onnx")
    graph.graph.node[-1].output[0] = "plain"
    graph.graph.node.append(onnx.helper.make_node("Identity", ["plain"], ["derivatives"]))
    onnx.save(graph, folder / "vae.onnx")
    request = Request(detail="low", dimensions={"height": 0.75})
    both = (Sampler(load_model(m, "cpu"), request).shapes(range(5)) for m in (folder, "table"))
    for ours, theirs in zip(*both, strict=True):
        np.testing.assert_allclose(ours.positions, theirs.positions, atol=1e-5)


def test_a_basis_is_what_its_graph_gives(either):
    first, every = 0, list(either.parts.values())
    for number, part in enumerate(every):
        rows = either.description.ranks[part.name] + 2
        start, first = first, first + 3 * part.keypoint_count * rows
        if number % 23 == 0 or part is every[-1]:
            code = np.random.default_rng(0).standard_normal(rows - 2, np.float32)
            inputs = {
                "codes": np.append(code, np.ones(2, np.float32))[None],
                "start": np.array([start], np.int64),
                "stop": np.array([first], np.int64),
                "shape": np.array([rows, -1], np.int64),
                "copies": np.ascontiguousarray(part.copies.reshape(-1, 3).T),
                "sources": part.sources,
            }
            ((expected,),) = either.on_the_cpu.run("parts", inputs)
            ours = either.bases.form(part, EVERY_INDEX) @ np.append(code, np.float32(1))
            np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_an_arrangement_is_known_by_its_parts_even_if_the_model_does_not_list_it(released_models):
    model = load_model(released_models / "chair", "cpu")
    style = model.description.styles["windsor"]
    bare = replace(style.usual, parts=style.usual.parts[:2])
    (number,), (exists,) = model.decoder("vae").structure([bare])
    assert list(model.description.styles)[number] == "windsor"
    assert {style.slots[slot] for slot in np.flatnonzero(exists)} == set(bare.parts)


def test_a_search_sees_each_part_as_in_the_likeliest_arrangement_that_has_it(model):
    style, presets = model.description.styles["shell"], model.presets
    latents = np.random.default_rng(0).standard_normal((1, model.decoder("fa").sizes.latents))
    (every,) = presets.decoder("fa").decode([style.usual], latents).codes
    for name in style.slots:
        host = max((a for a in style.arrangements if name in a.parts), key=lambda a: a.probability)
        (codes,) = model.decoder("fa").decode([host], latents).codes
        ours, theirs = (each.vertices("shell", [name], "low") for each in (presets, model))
        np.testing.assert_allclose(ours.positions(every), theirs.positions(codes), atol=1e-5)


@given(st.integers(0, 3000), st.integers(1, 3000), st.sampled_from([0, 1000]))
def test_nearest_points_are_a_kd_trees_even_far_from_the_origin(count, others, offset):
    random = np.random.default_rng(count)
    points, among = (random.random((n, 3)) + offset for n in (count, others))
    index, distances = nearest(points, among)
    np.testing.assert_allclose(distances, KDTree(among).query(points)[0], atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(points - among[index], axis=1), distances)
