from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch
from scipy.stats import multivariate_normal
from stools import STOOLS

from shapewright.inference.sampling import Request, Sampler
from shapewright.model.bases import EVERY_INDEX
from shapewright.model.description import Arrangement, Style
from shapewright.model.loading import load_model
from shapewright.runtime.sessions import PLAIN_GRAPHS
from shapewright_training.checkpoints import Checkpoints
from shapewright_training.export import About
from shapewright_training.kit_model.corpus import Corpus
from shapewright_training.models.factor_analysis import FactorAnalyser, low_rank_log_density
from shapewright_training.models.graphs import vae_graph
from shapewright_training.models.plain_graphs import plain_graphs
from shapewright_training.models.shape_fa import StyleCodes, existences, fit_top
from shapewright_training.models.shape_vae import Architecture
from shapewright_training.models.vae_training import Batches, Schedule, make_vae, train
from shapewright_training.pipeline import Settings, build_model
from shapewright_training.shapes import ShapeSet, StyleShapes


def style_shapes(corpus, preset, count, random):
    designs = [STOOLS.textbook(preset, random) for _ in range(count)]
    known = [corpus.keypoints(design) for design in designs]
    kinds = {tuple(own): design.options for own, design in zip(known, designs, strict=True)}
    kinds, slots = dict(sorted(kinds.items())), sorted({name for own in known for name in own})
    arrangements = tuple(Arrangement(preset.name, o, p, 1 / len(kinds)) for p, o in kinds.items())
    rows = {name: np.flatnonzero([name in own for own in known]) for name in slots}
    return StyleShapes(
        Style(preset.name, preset.title, 1, tuple(slots), preset.finishes, arrangements),
        np.array([list(kinds).index(tuple(own)) for own in known]),
        rows,
        {name: np.array([known[row][name] for row in rows[name]]) for name in slots},
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, corpus = tmp_path_factory.mktemp("training"), Corpus(STOOLS)
    styles = [style_shapes(corpus, p, 120, np.random.default_rng(0)) for p in STOOLS.presets[1:]]
    shapes, about = ShapeSet(corpus.parts, styles), About("stool", STOOLS.finishes, (), [])
    settings = Settings(latents=12, em_steps=20, schedule=Schedule(steps=100))
    run = Checkpoints(folder / "run")
    models = build_model(lambda: (shapes, shapes), about, settings, folder / "model", run)
    return (*models, run.folder, load_model(folder / "model", "cpu"))


def curved_data():
    """Two parts, the second sometimes absent, on a parabola that no linear model fits."""
    torch.manual_seed(0)
    t = 3.4 * (torch.rand(600, 1, 1).double() - 0.5)
    u = t * torch.randn(2, 4) + t**2 * torch.randn(2, 4) + 0.05 * torch.randn(600, 2, 4)
    exists = torch.stack([torch.ones(600, dtype=torch.bool), torch.arange(600) % 3 > 0], 1)
    return StyleCodes(u / 2 * exists[..., None], exists, exists, torch.full((2, 4), 1e-4).double())


@pytest.mark.parametrize("batch", [1, 7, 300])
@pytest.mark.parametrize("decoder", ["vae", "fa"])
def test_exported_decoders_agree_with_pytorch(trained, decoder, batch):
    fa, vae, _, model = trained
    random = np.random.default_rng(batch)
    for number, style in enumerate(model.description.styles.values()):
        arrangements = list(random.choice(style.arrangements, batch))
        z = torch.from_numpy(random.standard_normal((batch, 12))).float()
        e = torch.zeros(1, vae.W.shape[1], batch)
        e[0, : len(style.slots)] = existences(style, arrangements).T.float()
        mean, variance = (
            a[0].transpose(0, 1).detach() for a in vae.decode(torch.tensor([number]), z[None], e)
        )
        decoded = model.decoder(decoder).decode(arrangements, z.numpy())
        if decoder == "vae":
            np.testing.assert_allclose(
                decoded.variances, variance[:, : len(style.slots)], rtol=1e-4
            )
        codes = mean if decoder == "vae" else fa.codes(style.name, z)
        for slot, name in enumerate(style.slots):
            part = model.parts[name]
            expected = part.vertices(fa.keypoints(name, codes[:, slot]).numpy())
            actual = [
                *map(model.vertices(style.name, [name], EVERY_INDEX).positions, decoded.codes)
            ]
            assert np.abs(decoded.codes[:, slot] - codes[:, slot].numpy()).max() < 1e-4
            assert np.abs(actual - expected).max() < 1e-5


def test_the_add_ons_own_graphs_are_what_their_source_builds():
    built = {name: graph.SerializeToString() for name, graph in plain_graphs().items()}
    shipped = {path.name: path.read_bytes() for path in PLAIN_GRAPHS.iterdir()}
    del shipped["dinov2.onnx"]  # it is traced, and test_picture_training.py compares its results
    assert shipped == built


def test_shape_fas_likelihood_is_the_dense_gaussians(trained):
    fa = trained[0]
    style = fa.styles["bar"]
    arrangement = replace(style.arrangements[0], parts=("legs.tube", "posts"))
    top, slots = fa.tops["bar"], style.slots_of(arrangement)
    W1 = torch.block_diag(*(fa.parts[name].W[0] for name in arrangement.parts))
    ranks = [fa.parts[name].W.shape[-1] for name in arrangement.parts]
    W2, mu2, Psi2 = (
        torch.cat([a[s, :r] for s, r in zip(slots, ranks, strict=True)]) for a in vars(top).values()
    )
    mu1, Psi1 = (
        torch.cat([getattr(fa.parts[n], a)[0] for n in arrangement.parts]) for a in ("mu", "Psi")
    )
    dense = multivariate_normal(W1 @ mu2 + mu1, Psi1.diag() + W1 @ (Psi2.diag() + W2 @ W2.T) @ W1.T)
    x = dense.rvs(3, random_state=0)
    assert fa.log_likelihood(arrangement, torch.from_numpy(x)).numpy() == pytest.approx(
        dense.logpdf(x)
    )


def test_training_leaves_a_loss_curve_and_a_model_that_samples(trained):
    _, _, run, model = trained
    assert (run / "loss.png").read_bytes().startswith(b"\x89PNG")
    shapes = list(Sampler(model, Request()).shapes(range(8)))
    assert {shape.arrangement.style for shape in shapes} == {"dining", "bar"}
    assert all(0.6 < shape.positions[:, 2].max() < 1.1 for shape in shapes)


def test_an_untrained_vae_has_its_analysers_exact_likelihood():
    data = curved_data()
    top = fit_top(data, 2, 30)
    vae = make_vae(
        Architecture(), [top], [replace(data, least_variance=0 * data.least_variance)], [[0, 1]]
    )
    x, e, centre, root = Batches([top], [data]).draw(4000, "cpu")
    whole = e[0, 1]
    residual = (x[0].transpose(0, 1)[whole] - top.mu).flatten(1)
    exact = low_rank_log_density(residual, top.W.flatten(0, 1), top.Psi.flatten())
    assert vae.elbo(x, e, centre, root)[0, whole].mean().item() == pytest.approx(
        exact.mean().item(), abs=0.1
    )


def test_the_papers_configuration_beats_a_linear_model_on_curved_data_and_exports(tmp_path):
    data, zeros = curved_data(), torch.zeros(2, 4).double()
    blank = FactorAnalyser(zeros[..., None], zeros, zeros + 1)
    vae = make_vae(Architecture(32, 8, "tanh", 1.0), [blank], [data], [[0, 1]])
    batches = Batches([blank], [data])
    train(vae, batches, batches, Schedule(1000, 64, 1e-2), Checkpoints(tmp_path))
    top, whole = fit_top(data, 1, 30), data.exists[:, 1]
    residual = (data.u[whole] - top.mu).flatten(1)
    linear = low_rank_log_density(residual, top.W.flatten(0, 1), top.Psi.flatten()).mean()
    x, e, centre, root = batches.draw(2000, "cpu")
    assert vae.elbo(x, e, centre, root)[0, e[0, 1]].mean() > linear + 1

    z, e = torch.linspace(-2, 2, 5)[:, None], torch.ones(5, 2)
    feeds = {"styles": [0], "tiles": [0, 0], "slots": [0, 1], "parts": [0, 1]}
    feeds = {name: np.array(numbers, "i4") for name, numbers in feeds.items()}
    feeds |= {"exists": e[None].numpy(), "latents": z[None].numpy()}
    feeds["directions"] = np.ones((1, 1), "f4")
    codes, _, slopes = onnxruntime.InferenceSession(vae_graph(vae).SerializeToString()).run(
        None, feeds
    )
    expected = torch.autograd.functional.jvp(
        lambda z: vae.decode(torch.tensor([0]), z[None], e.T[None])[0][0], z, torch.ones_like(z)
    )
    np.testing.assert_allclose([codes, slopes[:, :, 0]], torch.stack(expected), atol=1e-4)


def test_a_run_that_is_stopped_resumes_to_the_same_weights(tmp_path):
    data = curved_data()
    top = fit_top(data, 1, 5)
    batches = Batches([top], [data])

    class Stopping(Checkpoints):
        def save(self, stage, value):
            super().save(stage, value)
            raise KeyboardInterrupt

    def run(checkpoints):
        vae = make_vae(Architecture(16, 4), [top], [data], [[0, 1]])
        train(vae, batches, batches, Schedule(30, every=10), checkpoints)
        return vae.state_dict()

    for saved_step in (10, 20):
        with pytest.raises(KeyboardInterrupt):
            run(Stopping(tmp_path / "stopped"))
        assert Checkpoints(tmp_path / "stopped").load("vae")[2][-1][0] == saved_step
    resumed, unbroken = (run(Checkpoints(tmp_path / name)) for name in ("stopped", "unbroken"))
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)
