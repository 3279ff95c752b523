import shutil
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import onnxruntime
import pytest
import torch
from joinery import faults
from scipy.stats import multivariate_normal
from stools import STOOLS

import shapewright
from shapewright.arrays import length
from shapewright.editing.applying import as_saved
from shapewright.editing.patches import complete
from shapewright.inference.request import Request
from shapewright.inference.sampling import Sampler
from shapewright.model.kit import Kit
from shapewright.model.loading import load_model
from shapewright.shapes.shape import build_shapes
from shapewright.shapes.solids import convex_pieces
from shapewright_training import cli
from shapewright_training.checkpoints import Checkpoints
from shapewright_training.kit_model.affinities import affinities
from shapewright_training.kit_model.corpus import Corpus
from shapewright_training.kit_model.designs import TEST, Anchors, balanced, generator
from shapewright_training.kit_model.examples import Examples
from shapewright_training.kit_model.folder import read_anchors, write_styles
from shapewright_training.kit_model.graphs import decoder_graph
from shapewright_training.kit_model.network import Architecture, Decoder, KitVAE
from shapewright_training.kit_model.priors import StylePrior, Weighted, fit_style
from shapewright_training.kit_model.recipe import Recipe
from shapewright_training.kit_model.soap import Soap
from shapewright_training.kit_model.sources import Source
from shapewright_training.kit_model.table import Table
from shapewright_training.kit_model.trainer import Schedule, train
from shapewright_training.kits.catalogue import Design

SOURCE, CPU = Source("stools:STOOLS"), torch.device("cpu")
FARM = STOOLS.presets[0]
DEVIATIONS = torch.tensor([[0.1, 0.01, 0.002], [0.05, 0, 0], [0.2, 0.02, 0]])


@pytest.fixture(scope="module", autouse=True)
def one_core():
    """At these sizes, workers and threads cost more than they save."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CPUS_PER_TASK", "1")
        yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def stools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stools")
    recipe = Recipe(SOURCE, folder, 400, 40, Architecture(48, 32, 2, 16), Schedule(500, 128, 1e-2))
    recipe.train(folder / "model")
    return load_model(folder / "model", "cpu")


def examples(count=300):
    """Three parts, of which two come and go, with codes that are not linear in the anchors."""
    random = np.random.default_rng(0)
    anchors, exists = random.standard_normal((count, 2), "f4"), random.random((count, 3)) < 0.7
    exists[:, 0] = True
    codes = np.sin(anchors @ random.standard_normal((2, 9), "f4")).reshape(-1, 3, 3)
    return Examples(anchors, exists, (codes * (DEVIATIONS > 0).numpy())[exists])


def small(spread=0.01, linear=False):
    torch.manual_seed(0)
    return KitVAE(Decoder(Architecture(16, 8, 2, 4, linear), 2, DEVIATIONS, 0.001), spread, 16)


def decoded(model, decoder, design):
    style = design.preset.name
    arrangement = model.description.assortment.arrangement(style, design.options)
    shared = read_anchors(model.folder, SOURCE).latents(design.measurements[None])
    finish = design.preset.finishes[:1]
    return next(
        iter(
            build_shapes(
                model, decoder, [arrangement], model.priors.own(style, shared), finish, "high"
            )
        )
    ).positions


def test_a_model_remakes_unseen_designs_from_their_measurements_better_than_a_linear_one(stools):
    corpus, errors = Corpus(STOOLS), {"vae": [], "fa": []}
    for design in islice(balanced(STOOLS, generator(TEST)), 40):
        truth = corpus.shape(design).positions
        for decoder, own in errors.items():
            own.append(length(decoded(stools, decoder, design) - truth).mean())
    assert np.mean(errors["vae"]) < min(0.001, np.mean(errors["fa"]) / 2)
    assert np.mean(errors["fa"]) < 0.004


def test_a_part_that_only_the_highest_level_has_is_not_missed_at_the_others(stools):
    def stool(detail, **options):
        options |= {"style": "bar", "detail": detail, "model": stools.folder, "device": "cpu"}
        return next(shapewright.sample(**options))

    low, high = stool("low", subdivide=1), stool("high")
    buttons = low.parts.index("buttons")
    assert buttons in high.face_parts
    assert buttons not in low.face_parts
    low = stool("low")
    assert complete(as_saved(stools, low, low.positions), "vae").is_empty
    assert "buttons" not in {label for label, *_ in convex_pieces(stools, high)}
    heights = [shapewright.measure(each)["height"] for each in (low, high)]
    assert heights[0] == pytest.approx(heights[1], abs=0.005)
    board = shapewright.toggle_part(low, "seat=board")
    assert "buttons" not in board.parts
    again = shapewright.set_detail(shapewright.toggle_part(board, "seat=padded"), "high")
    assert length(again.positions - high.positions).max() < 0.003


def test_samples_of_every_style_are_sound_at_full_invention(stools):
    shapes = list(Sampler(stools, Request(invention=1.0)).shapes(range(40)))
    assert {shape.arrangement.style for shape in shapes} == {"farm", "dining", "bar"}
    assert [faults(shape.positions, shape.layout.quads) for shape in shapes] == [[]] * 40


def test_a_stretch_is_a_metre_of_its_measurement_and_nothing_else(stools):
    anchors = read_anchors(stools.folder, SOURCE)
    for stretch in np.load(stools.folder / "priors.npz")["stretch"]:
        change = anchors.measurements(stretch) - anchors.measurements(0 * stretch)
        np.testing.assert_allclose(change, [name == "height" for name in STOOLS.ranges], atol=1e-6)


def test_more_designs_move_their_style_and_no_other_in_a_finished_folder(stools, tmp_path):
    folder, random = shutil.copytree(stools.folder, tmp_path / "model"), generator(TEST)
    wide = STOOLS.textbook(FARM, random)
    wide = Design(FARM, wide.options | {"seat": "padded"}, STOOLS.measurements(FARM, random, 0))
    wide.measurements[1] += 0.1
    write_styles(folder, SOURCE, [Weighted(wide, 1.0)], ["Wide stool, by someone"])
    taught, anchors = load_model(folder, "cpu"), read_anchors(folder, SOURCE)
    moves = [
        (anchors.measurements(taught.priors.means[n]) - anchors.measurements(mean))[1]
        for n, mean in stools.priors.means.items()
    ]
    assert moves == pytest.approx([0.05, 0, 0], abs=0.002)
    assert taught.description.assortment.own["farm"]["seat"]["padded"] == pytest.approx(0.5, 0.01)
    assert taught.description.version != stools.description.version
    assert "Wide stool" in (folder / "CREDITS.txt").read_text()


def test_a_style_has_an_affinity_for_the_options_of_styles_with_its_parts_and_proportions():
    kit = Kit({"seat": ("wood", "soft"), "arms": ("none", "flat", "bow", "rolled")}, [], [])

    def style(seat, arms, mean):
        menus = Counter({("seat", (), seat): 1.0, ("arms", (), arms): 1.0})
        odds = {"seat": {seat: 1.0}, "arms": {arms: 1.0}}
        return StylePrior(np.full(3, mean), np.eye(3), odds, menus)

    near, far, unlike = (
        style("wood", "flat", 0),
        style("wood", "bow", 1),
        style("soft", "rolled", 0),
    )
    armless, armed, *_ = affinities(kit, [style("wood", "none", 0), near, far, unlike])
    # Three styles in four have the seat, so it is a quarter of what tells of an armed one.
    assert armless == {"arms": pytest.approx({"flat": 0.5, "bow": 0.5 / np.e}, abs=0.005)}
    assert list(armed["arms"]) == ["bow"]


def test_odds_are_recovered_where_rules_make_the_frequencies_differ():
    odds = {"back": {"rail": 1, "panel": 1}, "legs": {"tube": 3, "round": 1}}
    preset, random = replace(FARM, odds=odds), generator(TEST)
    designs = [Weighted(STOOLS.textbook(preset, random), 1) for _ in range(2000)]
    assert np.mean([d.design.options["legs"] == "tube" for d in designs]) < 0.42
    fitted = fit_style(STOOLS.kit, Anchors.of(STOOLS), designs).odds
    assert fitted["legs"] == pytest.approx({"tube": 0.75, "round": 0.25}, abs=0.03)
    assert fitted["seat"] == {"board": 1}


def test_balanced_designs_have_more_of_the_rarest_part_than_varied_ones():
    random, farms = generator(TEST), replace(STOOLS, presets=(FARM,))
    plain, even = (
        min(Counter(part for d in designs for part in STOOLS.kit.parts(d.options)).values())
        for designs in (
            [farms.varied(random) for _ in range(600)],
            islice(balanced(farms, random), 600),
        )
    )
    assert even > plain + 60


def test_held_out_pairs_are_in_the_kit_but_in_no_preset_and_no_training_design():
    source = SOURCE.holding_out(("back", "legs"))
    assert source.held_out == (("panel", "round"),)
    for catalogue, expected in ((source.catalogue, True), (source.taught, False)):
        drawn = [d.options for d in islice(balanced(catalogue, generator(TEST)), 300)]
        assert any((o["back"], o["legs"]) == ("panel", "round") for o in drawn) == expected


def test_a_choice_of_presets_keeps_only_their_options_and_parts():
    catalogue = Source("stools:STOOLS", ("dining",)).catalogue
    assert {part for part, _ in catalogue.kit.rules} == {
        *("seat.board", "seat.padded", "buttons", "legs.square", "posts", "back.panel")
    }
    assert [span.option for span in catalogue.spans] == ["low"]


def test_a_batch_has_each_shapes_own_codes_after_its_table_grows():
    data, shapes = examples(), torch.tensor([7, 399, 150, 7, 301])
    table = Table(examples(100), 400, CPU)
    table.add(data)
    dense = np.zeros((400, 3, 3), "f4")
    dense[np.concatenate([examples(100).exists, data.exists])] = [*examples(100).codes, *data.codes]
    batch = table.batch(shapes, 5)
    assert batch.present.sum() == batch.exists.sum()
    for part, column in batch.present.nonzero():
        shape = shapes[batch.rows[part, column]]
        np.testing.assert_array_equal(batch.codes[part, column], dense[shape, part])


@pytest.mark.parametrize("linear", [False, True])
def test_the_graph_gives_pytorchs_codes_and_derivatives(linear):
    decoder = small(linear=linear).decoder
    for parameter in decoder.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    z, e, directions = torch.randn(4, 2), (torch.rand(4, 3) < 0.6).float(), torch.randn(3, 2)
    rows, parts = torch.tensor([[3, 0], [1, 1], [2, 0]]), [2, 0]
    present = torch.where(e > 0, torch.arange(e.shape[1]), e.shape[1]).int()
    inputs = {"latents": z, "present": present, "directions": directions, "rows": rows[parts].int()}
    inputs = {name: value.numpy() for name, value in inputs.items()}
    session = onnxruntime.InferenceSession(decoder_graph(decoder).SerializeToString())
    codes, variances, derivatives = session.run(None, inputs | {"parts": np.int32(parts)})
    used = (DEVIATIONS[parts] > 0)[:, None].numpy()
    np.testing.assert_array_equal(variances[:, 0], decoder.variances[parts].detach())
    for number, direction in enumerate(directions):
        expected = torch.autograd.functional.jvp(
            lambda z: decoder(z, e, rows)[parts], z, direction.expand_as(z)
        )
        actual = np.array([codes, derivatives[:, :, number]]) * used
        np.testing.assert_allclose(actual, torch.stack(expected), rtol=0.005, atol=0.01)
    bend = decoder(z, e, rows) + decoder(-z, e, rows) - 2 * decoder(0 * z, e, rows)
    assert (bend.abs().max() < 1e-4) == linear


def test_without_anchors_training_raises_the_elbo_to_near_the_exact_likelihood(tmp_path):
    model, data = small(spread=1.0, linear=True), examples()
    table = Table.of(replace(data, anchors=0 * data.anchors), CPU)
    curve = train(
        model, (table, table), Schedule(200, 128, 1e-2, checkpoints=8), Checkpoints(tmp_path)
    )
    (batch,), decoder = table.batches(limit=60), model.decoder.requires_grad_(False)
    elbo = torch.stack([model.elbo(batch, model.at_anchors(batch)) for _ in range(50)]).mean()
    exact, every = [], torch.arange(3).expand(3, 3)
    for e, codes in zip(
        batch.exists, np.split(data.codes, data.exists.sum(1).cumsum()), strict=False
    ):
        used = (DEVIATIONS > 0) & (e > 0)[:, None]
        at = decoder(torch.tensor([[0.0, 0], [1, 0], [0, 1]]), e.expand(3, 3), every).mT[used]
        W = at[:, 1:] - at[:, :1]
        dense = multivariate_normal(at[:, 0], W @ W.T + decoder.variances[used].diag())
        exact.append(dense.logpdf(codes[used[e > 0]]))
    assert np.mean(exact) - 0.5 < elbo < np.mean(exact) + 0.05
    assert curve[-1][2] < curve[0][2] - 1


def test_soap_solves_a_problem_that_is_too_badly_conditioned_for_adam():
    torch.manual_seed(0)
    mixing = torch.linalg.qr(torch.randn(12, 12))[0] * torch.logspace(0, -2, 12)
    target, errors = torch.randn(5, 12), []
    for longest in (0, 12):  # with no bases, it is Adam
        weight = torch.zeros(5, 12)
        optimiser = Soap([weight], 0.0, longest)
        for step in range(1, 1500):
            optimiser.rate.fill_(0.02 * (1 - step / 1500))
            x = torch.randn(64, 12) @ mixing.T
            optimiser.step([(weight - target) @ x.T @ x])
            if step % 10 == 0:
                optimiser.refresh()
        errors.append((weight - target).norm())
    assert errors[1] < errors[0] / 3


def test_a_run_that_is_stopped_resumes_to_the_same_weights(tmp_path):
    class Stopping(Checkpoints):
        def save(self, stage, value):
            super().save(stage, value)
            raise KeyboardInterrupt

    def run(checkpoints):
        model, table = small(), Table.of(examples(), CPU)
        train(model, (table, table), Schedule(40, 32, warm_start=0.5, checkpoints=3), checkpoints)
        return model.state_dict()

    for saved_step in (15, 28):
        with pytest.raises(KeyboardInterrupt):
            run(Stopping(tmp_path / "stopped"))
        assert Checkpoints(tmp_path / "stopped").load("training")[2][-1][0] == saved_step
    resumed, unbroken = (run(Checkpoints(tmp_path / name)) for name in ("stopped", "unbroken"))
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


def test_the_commands_train_and_evaluate_with_pairs_held_out(tmp_path, capsys):
    out, figure = str(tmp_path / "model"), tmp_path / "nearest.png"
    common = ["--class", "stools:STOOLS", "--shapes", "60", "--runs", str(tmp_path)]
    common += ["--hold-out", "back", "legs"]
    assert cli.main(["corpus", "--out", out, *common, "--steps", "4", "--batch", "16"]) == 0
    assert cli.main(["evaluate", "--model", out, *common, "--count=2", f"--figure={figure}"]) == 0
    said = capsys.readouterr().out
    assert "1 pairs of back and legs were kept out" in said
    row = next(line for line in said.splitlines() if line.startswith("mean shape"))
    assert 3 < float(row.split()[-1]) < 60
    assert figure.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--class", "stools:STOOLS", "--families", "throne"], "No family 'throne'"),
        (["--class", "stools:STOOLS", "--hold-out", "back", "wheels"], "No group 'wheels'"),
        (["--class", "stools:RANGES"], "not a KitCatalogue"),
        (["--class", "no_such_module:KIT"], "cannot be imported"),
        (["--class", "throne"], "no procedural corpus"),
    ],
)
def test_a_wrong_name_is_refused_before_any_training(tmp_path, capsys, words, message):
    assert cli.main(["corpus", "--out", str(tmp_path / "out"), *words]) == 1
    assert message in capsys.readouterr().err
