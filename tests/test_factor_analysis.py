from itertools import islice, pairwise

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal

from shapewright_training.models.factor_analysis import em, low_rank_log_density


def dense_log_likelihood(analyser, x, known):
    total = 0
    for row, seen in zip(x, known, strict=True):
        W, mu, Psi = (a[seen].flatten(0, 1).numpy() for a in vars(analyser).values())
        total += multivariate_normal(mu, W @ W.T + np.diag(Psi)).logpdf(row[seen].flatten())
    return total


@pytest.fixture
def blocks():
    """Two factors behind four blocks, of which the middle two are never seen together."""
    torch.manual_seed(0)
    z, W = torch.randn(200, 2).double(), torch.randn(4, 3, 2).double()
    clean = torch.einsum("sdl,nl->nsd", W, z) + 5
    known = torch.ones(200, 4, dtype=torch.bool)
    known[::2, 1] = known[1::2, 2] = False
    return clean, (clean + 0.05 * torch.randn_like(clean)) * known[..., None], known


def test_the_low_rank_density_is_the_dense_gaussians():
    torch.manual_seed(0)
    x, W, noise = torch.randn(5, 12).double(), torch.randn(12, 3).double(), torch.rand(12).double()
    expected = multivariate_normal(cov=(W @ W.T + noise.diag()).numpy()).logpdf(x)
    assert low_rank_log_density(x, W, noise).numpy() == pytest.approx(expected)


def test_em_never_lowers_the_likelihood(blocks):
    _, x, known = blocks
    analysers = islice(em(x, known, 2, torch.full_like(x[0], 1e-4)), 12)
    likelihoods = [dense_log_likelihood(analyser, x, known) for analyser in analysers]
    assert all(after >= before - 1e-6 for before, after in pairwise(likelihoods))
    assert likelihoods[-1] > likelihoods[0] + 100


def test_em_recovers_blocks_that_it_was_not_shown(blocks):
    clean, x, known = blocks
    analyser = next(islice(em(x, known, 2, torch.full_like(x[0], 1e-4)), 40, None))
    guess = torch.einsum("sdl,nl->nsd", analyser.W, analyser.posterior(x, known)[0]) + analyser.mu
    assert (guess - clean)[~known].abs().mean() < 0.05
    assert analyser.Psi.sqrt().mean() == pytest.approx(0.05, rel=0.15)
