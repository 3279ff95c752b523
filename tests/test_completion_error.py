from dataclasses import replace

import numpy as np
import pytest

from shapewright.model.decoder import DECODERS
from shapewright_training.corpus.catalogue import HELD_OUT, TRAINING, Corpus
from shapewright_training.corpus.chairs import CHAIRS
from shapewright_training.experiments.completion import HALVES, errors

FAMILIES = tuple(f for f in CHAIRS.families if f.name in ("danish", "windsor", "cantilever", "tub"))


@pytest.fixture(scope="module")
def drawn():
    corpus = Corpus(replace(CHAIRS, families=FAMILIES))
    return [
        (corpus.draw_style(f, 60, TRAINING), corpus.draw_style(f, 20, HELD_OUT)) for f in FAMILIES
    ]


@pytest.mark.parametrize("decoder", DECODERS)
def test_the_missing_half_of_a_held_out_chair_comes_back(model, drawn, decoder):
    results = []
    for training, held_out in drawn:
        rows = np.random.default_rng(0).choice(len(held_out), 6).tolist()
        results += errors(model, decoder, training, held_out, rows)
    for half, (error, mean_shape) in zip(HALVES, np.mean(results, axis=0), strict=True):
        assert error < (0.001 if half in ("left", "right") else 0.6 * mean_shape), half
