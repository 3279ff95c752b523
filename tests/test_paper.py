from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal, norm

from shapewright.model.description import Arrangement, Style
from shapewright_training import cli
from shapewright_training.checkpoints import Checkpoints
from shapewright_training.experiments.correspondence import measure
from shapewright_training.kit_model.network import Architecture as KitArchitecture
from shapewright_training.kit_model.trainer import Schedule
from shapewright_training.kits.chairs import CHAIRS
from shapewright_training.models import inference
from shapewright_training.models.factor_analysis import FactorAnalyser, conditional_mean
from shapewright_training.models.shape_fa import StyleCodes
from shapewright_training.models.shape_vae import Architecture
from shapewright_training.models.vae_training import Batches, make_vae
from shapewright_training.paper.kit_baseline import Choices, KitNeural
from shapewright_training.shapes import ShapeSet, StyleShapes


@pytest.fixture
def linear():
    """A ShapeVAE whose networks add nothing, shapes with and without a part, and the Gaussian."""
    torch.manual_seed(0)
    analyser = FactorAnalyser(
        *(a.double() for a in (torch.randn(2, 4, 2), torch.randn(2, 4), torch.rand(2, 4) + 0.5))
    )
    W = analyser.W.flatten(0, 1)
    mean, covariance = (
        analyser.mu.flatten().numpy(),
        (W @ W.T + analyser.Psi.flatten().diag()).numpy(),
    )
    x = torch.from_numpy(multivariate_normal(mean, covariance).rvs(6, random_state=0)).view(6, 2, 4)
    exists = torch.tensor([[True, row % 2 == 0] for row in range(6)])
    codes = StyleCodes(x * exists[..., None], exists, exists, torch.zeros(2, 4).double())
    vae = make_vae(Architecture(8, 4, head_gain=0.0), [analyser], [codes], [[0, 1]])
    vae.variance_head.weight.data.zero_()
    return vae, analyser, codes, mean, covariance


def test_the_importance_estimate_of_a_linear_model_is_its_exact_likelihood(linear):
    vae, analyser, codes, mean, covariance = linear
    # The prior is a poor proposal, so only the weights can make the estimate right.
    shapes = Batches([replace(analyser, W=0 * analyser.W)], [codes])
    sizes = 4 * codes.exists.sum(1)
    exact = [
        multivariate_normal(mean[:n], covariance[:n, :n]).logpdf(x.flatten()[:n])
        for x, n in zip(codes.u, sizes, strict=True)
    ]
    assert inference.log_likelihood(vae, shapes, 20_000).numpy() == pytest.approx(exact, abs=0.08)
    assert inference.log_likelihood(vae, shapes, 1).mean() < np.mean(exact) - 1


def test_both_ways_to_complete_find_a_linear_models_conditional_mean(linear):
    vae, analyser, codes, mean, covariance = linear
    x, seen = codes.u[::2].flatten(1), np.arange(8) % 4 < 2
    gain = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[np.ix_(seen, ~seen)])
    expected = mean[~seen] + (x.numpy() - mean)[:, seen] @ gain
    visible = torch.from_numpy(seen)
    gaussian = analyser.mu.flatten(), analyser.W.flatten(0, 1), analyser.Psi.flatten()
    np.testing.assert_allclose(conditional_mean(x, visible, *gaussian)[:, ~seen], expected)
    by_adam = inference.complete(vae, codes.u, codes.exists, visible.view(2, 4))
    np.testing.assert_allclose(by_adam[::2].flatten(1)[:, ~seen], expected, atol=0.01)


def test_our_shape_vaes_likelihood_is_the_dense_gaussians_when_its_decoder_is_linear(tmp_path):
    random, names = np.random.default_rng(0), ("seat", "arms")
    kinds = tuple(Arrangement("any", {}, parts, 0.5) for parts in (names, names[:1]))
    x = random.normal(size=(200, 3)) @ random.normal(size=(3, 24)) + random.normal(size=(200, 24))
    x, rows = 0.02 * x.reshape(200, 2, 4, 3), np.arange(200)
    shapes = StyleShapes(
        Style("any", "Any", 1, names, (), kinds),
        rows % 2,
        {"seat": rows, "arms": rows[::2]},
        {"seat": x[:, 0], "arms": x[::2, 1]},
    )
    choices = Choices(3, 2, KitArchitecture(8, 4, 1, 4, linear=True), Schedule(60, 64, 1e-2))
    model = KitNeural(
        ShapeSet(dict.fromkeys(names), [shapes]), shapes, Checkpoints(tmp_path), choices
    )
    exact, decoder = [], model.vae.decoder.requires_grad_(False)
    for row, count in enumerate((2, 1)):
        z, e = torch.tensor([[0.0, 0], [1, 0], [0, 1]]), (torch.arange(2) < count).float()
        at = decoder(z, e.expand(3, 2), torch.arange(3).expand(2, 3)).mT[:count].flatten(0, 1)
        W = torch.block_diag(*model.W[:count]).float()
        shared, own = W @ (at[:, 1:] - at[:, :1]), decoder.variances - decoder.least_variance
        covariance = shared @ shared.T + W @ own[:count].flatten().diag() @ W.T
        covariance += model.Psi[:count].flatten().diag()
        dense = multivariate_normal(model.mu[:count].flatten() + W @ at[:, 0], covariance)
        exact.append(dense.logpdf(x[row, :count].ravel()))
    estimates = model.log_likelihood(shapes.subset(rows[:2]), 20_000)
    assert estimates.numpy() == pytest.approx(exact, abs=0.08)


def test_keypoints_of_remeshed_chairs_correspond_better_than_their_boxes_do():
    (preset,) = (preset for preset in CHAIRS.presets if preset.name == "cantilever")
    errors = measure(CHAIRS, preset, 6)
    assert errors["deformed"].mean() < min(0.012, errors["boxes only"].mean())


def box_chairs(path, count):
    """A few have arms, which makes an arrangement too rare for a model of its own."""
    random, boxes, offsets = np.random.default_rng(0), [], [0]
    for row in range(count):
        w, d, h, back = random.uniform([0.3, 0.3, 0.4, 0.4], [0.5, 0.5, 0.7, 0.8])
        boxes += [(0, h + back / 2, -d, 2 * w, back, 0.08, 0), (0, h, 0, 2 * w, 0.1, 2 * d, 1)]
        boxes += [(x * w, h / 2, z * d, 0.08, h, 0.08, 2) for x in (-1, 1) for z in (-1, 1)]
        boxes += [(x * w, h + 0.3, 0, 0.08, 0.08, 2 * d, 3) for x in (-1, 1)] * (row % 7 == 0)
        offsets.append(len(boxes))
    table, split = np.array(boxes), np.resize([0, 0, 0, 0, 0, 0, 1, 2, 2, 0], count)
    arrays = {"center": table[:, :3], "size": table[:, 3:6], "label": table[:, 6].astype(int)}
    np.savez(
        path, offset=offsets, axes=np.tile(np.eye(3), (len(table), 1, 1)), split=split, **arrays
    )


def diagonal_nats(runs):
    """Worked out afresh from the run's keypoints. Only the armless chairs are common enough for a
    Gaussian of their own."""
    data = torch.load(next(runs.glob("*/data.pt")), weights_only=False)
    known, scores = [data.training.shape(row) for row in range(len(data.training))], []
    for arrangement, parts in map(data.test.shape, range(len(data.test))):
        alike = [shape for kind, shape in known if kind.parts == arrangement.parts]
        shapes, nats = alike if len(alike) >= 50 else [shape for _, shape in known], []
        for name, points in parts.items():
            seen = np.array([shape[name] for shape in shapes if name in shape], float)
            nats.append(norm(seen.mean(0), seen.std(0).clip(0.005)).logpdf(points))
        scores.append(np.mean(nats))
    return np.mean(scores)


def test_the_command_fills_the_table_and_draws_the_figures(tmp_path):
    box_chairs(tmp_path / "boxes.npz", 100)
    options = [
        "--out",
        str(tmp_path / "out"),
        "--runs",
        str(tmp_path),
        "--epochs",
        "20",
        "--samples",
        "20",
    ]
    assert cli.main(["paper", str(tmp_path / "boxes.npz"), *options]) == 0
    rows = [line.split("|") for line in (tmp_path / "out" / "tables.md").read_text().splitlines()]
    errors = {r[1].strip(): float(r[4].split()[0]) for r in rows if len(r) > 4 and "±" in r[4]}
    nats = {r[1].strip(): float(r[2].split()[0]) for r in rows if len(r) > 4 and "±" in r[2]}
    assert len(nats) == 8
    assert np.isfinite(list(nats.values())).all()
    assert nats["Diagonal Gaussian"] == pytest.approx(diagonal_nats(tmp_path), abs=0.006)
    assert nats["ShapeFA-8"] > nats["Diagonal Gaussian"] + 0.5
    assert (
        max(errors["Our ShapeFA"], errors["Our ShapeVAE"])
        < errors["Nearest neighbour"]
        < errors["Diagonal Gaussian"]
    )
    assert len(list((tmp_path / "out").glob("*.png"))) == 3
