import pytest

from shapewright.model.decoder import DECODERS
from shapewright_training.experiments.completion import HALVES
from shapewright_training.experiments.report import completion_errors
from shapewright_training.kit_model.corpus import Corpus
from shapewright_training.kit_model.designs import TEST, generator, textbook
from shapewright_training.kits.chairs import CHAIRS

PRESETS = [p for p in CHAIRS.presets if p.name in ("danish", "windsor", "cantilever", "tub")]


@pytest.fixture(scope="module")
def errors(model):
    random = generator(TEST)
    designs = [CHAIRS.textbook(preset, random) for preset in 6 * PRESETS]
    return completion_errors(model, Corpus(CHAIRS), designs)


@pytest.mark.parametrize("decoder", DECODERS)
def test_the_missing_half_of_a_held_out_chair_comes_back(errors, decoder):
    for half, error, mean_shape in zip(HALVES, errors[decoder], errors["mean shape"], strict=True):
        assert error < (0.001 if half in ("left", "right") else 0.6 * mean_shape), half


def test_a_chair_far_from_its_styles_mean_does_not_throw_the_search_off(model):
    """Among these are two for which whole Gauss-Newton steps leave the space of chairs."""
    random = generator(TEST)
    designs = [textbook(CHAIRS, random) for _ in range(10)]
    errors = dict(
        zip(HALVES, completion_errors(model, Corpus(CHAIRS), designs)["vae"], strict=True)
    )
    assert max(errors["left"], errors["right"], errors["front"]) < 0.001
