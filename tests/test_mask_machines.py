"""The Boltzmann machines' inference, against sums over every state of a tiny one."""

import itertools

import numpy as np
import onnxruntime
import pytest
import torch

from shapewright.pictures import evidence
from shapewright.pictures.mask_model import labels_of
from shapewright_training.masks import tasks
from shapewright_training.masks.baselines import part_ious
from shapewright_training.masks.export import masks_graph
from shapewright_training.masks.learning import Plan, learn, seeded
from shapewright_training.masks.machine import ShapeMachine, Sizes, State
from shapewright_training.masks.seeds import Detector, centres, path_labels, straight_labels


def machine_of(parts, shape, sizes, strength):
    random = torch.Generator().manual_seed(1)
    machine = ShapeMachine(torch.rand(parts, *shape, generator=random) / (1 + parts), sizes, random)
    for parameter in machine.parameters():
        parameter.requires_grad_(False).normal_(0, strength, generator=random)
    return machine


def tiny(parts, strength=0.8):
    """Two by two pixels, which is one patch, and 3 + 2 hidden units."""
    return machine_of(parts, (2, 2), Sizes(3, 2, grid=1, overlap=0), strength)


def every_state(machine):
    parts = len(machine.a)
    rows = torch.tensor(list(itertools.product(*[range(1 + parts)] * 4, *[range(2)] * 5)))
    labels = rows[:, :4].view(-1, 2, 2)
    m = (labels[:, None] == torch.arange(1, 1 + parts)[:, None, None]).float()
    return labels, State(m, rows[:, 4:7].float(), rows[:, 7:].float())


def log_joint(machine, mask, seeds, sigma):
    """log p(b, s, m, h1, h2) up to a constant, written as the slides have it."""
    labels, states = every_state(machine)
    total = -machine.energy(states)
    for row, column in np.ndindex(2, 2):
        label = labels[:, row, column]
        total[(label > 0) != bool(mask[row, column])] = -torch.inf
        squares = np.append(0, ((seeds - [column + 0.5, row + 0.5]) ** 2).sum(1))
        total -= torch.tensor(squares / (2 * sigma**2)).float()[label]
    return total, states


MASK, SEEDS = np.array([[True, True], [False, True]]), np.array([[0.2, 0.4], [1.9, 1.2]])


def known(parts):
    seeds = evidence.of_seeds(SEEDS[None, :parts], (2, 2), 0.9)
    return torch.from_numpy(evidence.of_masks(MASK[None], parts) + seeds)


@pytest.mark.parametrize("parts", [1, 2])
def test_each_mean_field_update_is_the_expected_log_joint_under_the_other_factors(parts):
    machine = tiny(parts)
    q = machine.mean_field(known(parts), 200)
    joint, states = log_joint(machine, MASK, SEEDS[:parts], 0.9)
    possible = joint.isfinite()
    joint, states = joint[possible], State(*(units[possible] for units in states))
    background = (1 - states.m.sum(1)) * (1 - q.m.sum(1))
    factors = [((states.m * q.m).sum(1) + background).flatten(1)]
    factors += [h * p + (1 - h) * (1 - p) for h, p in zip(states[1:], q[1:], strict=True)]
    factors = torch.cat(factors, 1)
    values = torch.cat([states.m[:, -1].flatten(1), states.h1, states.h2], 1)
    expected = torch.cat([q.m[0, -1].flatten(), q.h1[0], q.h2[0]])
    for unit in range(9):
        if len(values[:, unit].unique()) == 2:
            others = factors.prod(1) / factors[:, unit]
            log_odds = (others * joint * (2 * values[:, unit] - 1)).sum()
            assert float(log_odds.sigmoid()) == pytest.approx(float(expected[unit]), abs=1e-4)


def test_mean_field_is_near_the_exact_posterior_when_couplings_are_weak():
    machine = tiny(2, 0.3)
    joint, states = log_joint(machine, MASK, SEEDS, 0.9)
    for ours, units in zip(machine.mean_field(known(2), 30), states, strict=True):
        np.testing.assert_allclose(ours[0], torch.tensordot(joint.softmax(0), units, 1), atol=0.01)


@pytest.mark.parametrize("parts", [1, 2])
def test_gibbs_chains_and_the_e_step_give_the_exact_gradient_of_the_likelihood(parts):
    machine, random = tiny(parts), torch.Generator().manual_seed(0)
    chains = [torch.zeros(20_000, 3)] * 2
    for _ in range(25):
        free, given = (
            machine.gibbs(chains[0], random),
            machine.gibbs(chains[1], random, known(parts)),
        )
        chains = [free.h1, given.h1]
    machine.requires_grad_(True)
    joint, states = log_joint(machine, MASK, SEEDS[:parts], 0.9)
    (joint.logsumexp(0) - (-machine.energy(states)).logsumexp(0)).backward()
    for name, parameter in machine.named_parameters():
        estimate = machine.statistic(name, given) - machine.statistic(name, free)
        np.testing.assert_allclose(estimate.detach(), parameter.grad, atol=0.02)


def test_overlapping_patches_share_weights_and_feed_back_as_the_energy_says():
    machine = machine_of(2, (8, 6), Sizes(12, 3, overlap=2), 0.5)
    dense = torch.zeros(2, 8, 6, 4, 3)
    for patch, (y, x) in enumerate(itertools.product((0, 3), (0, 2))):
        dense[:, y : y + 5, x : x + 4, patch] = machine.W1.view(2, 5, 4, 3)
    dense, m, h1 = dense.view(-1, 12), torch.rand(5, 2, 8, 6), torch.rand(5, 12)
    np.testing.assert_allclose(
        machine.from_below(m), (m - machine.usual).flatten(1) @ dense, atol=1e-4
    )
    field = machine.logits(h1) - machine.logits(0 * h1)
    np.testing.assert_allclose(field[:, 1:].flatten(1), h1 @ dense.T, atol=1e-4)


@pytest.mark.parametrize("batch", [1, 7])
def test_the_exported_graph_gives_the_machines_mean_field(batch):
    machine = machine_of(3, (12, 12), Sizes(24, 5), 0.3)
    given = np.random.default_rng(0).standard_normal((batch, 4, 12, 12), np.float32)
    session = onnxruntime.InferenceSession(
        masks_graph(machine, 3).SerializeToString(), providers=["CPUExecutionProvider"]
    )
    expected = machine.mean_field(torch.from_numpy(given), 3).m
    np.testing.assert_allclose(session.run(None, {"evidence": given})[0], expected, atol=2e-3)


def mushrooms(count, seed):
    """A cap, labelled 1, on a stalk, labelled 2. The wider the cap, the thicker the stalk."""
    random, labels = np.random.default_rng(seed), np.zeros((count, 16, 16), np.uint8)
    for mask in labels:
        middle, half, low = random.integers(7, 10), random.integers(1, 4), random.integers(5, 8)
        mask[low:15, middle - half : middle + half] = 2
        mask[1:low, middle - half - 3 : middle + half + 3] = 1
    return labels


def test_binary_masks_alone_teach_parts_and_completion():
    train, test = mushrooms(100, 0) > 0, mushrooms(30, 1)
    seeds = Detector.learn(train, 2).seeds(train)
    machine = learn(
        seeded(train, seeds), Sizes(120, 20), Plan((500, 100, 200), (0.01, 0.003, 0.002))
    )
    labels = labels_of(tasks.inferred(machine, evidence.of_masks(test > 0, 2)))
    assert part_ious(labels, test, 2).diagonal().min() > 0.7
    wrong = ((tasks.completed(machine, test > 0) > 0.5) != (test > 0)).mean()
    assert wrong < 0.6 * ((train.mean(0) > 0.5) != (test > 0)).mean()


def test_euc2_goes_round_a_gap_that_euc1_jumps():
    mask = np.zeros((1, 12, 5), bool)
    mask[:, :, [0, 4]] = mask[:, 0] = True
    seeds = np.array([[[0.5, 11.5], [4.5, 1.5]]])
    assert straight_labels(mask, seeds)[0, 11, 4] == 1
    assert path_labels(mask, seeds)[0, 11, 4] == 2


def test_an_absent_part_has_no_seed_and_is_never_drawn():
    seeds = centres(np.array([[[0, 1, 1], [0, 0, 0]]]), 2)
    np.testing.assert_array_equal(seeds, [[[2, 0.5], [np.nan, np.nan]]])
    assert (evidence.of_seeds(seeds, (2, 3), 1)[0, 2] == evidence.NEVER).all()
