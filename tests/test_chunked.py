"""Work in steps gives what the same work gives at once, on arrays that take several steps."""

import numpy as np

from shapewright.arrays import components
from shapewright.geometry.chunked import ROWS, connected, grouped
from shapewright.steps import run_to_end


def test_grouping_in_steps_is_numpys_unique():
    for count in (0, 1, 7 * ROWS):
        keys = np.random.default_rng(0).integers(ROWS, size=count)
        expected = np.unique(keys, True, True, True)[1:]
        for ours, theirs in zip(run_to_end(grouped(keys)), expected, strict=True):
            np.testing.assert_array_equal(ours, theirs)


def test_pieces_are_joined_across_steps():
    pairs = np.random.default_rng(0).integers(4 * ROWS, size=(3 * ROWS, 2))
    expected = components(pairs, 4 * ROWS)
    np.testing.assert_array_equal(run_to_end(connected(pairs, 4 * ROWS)), expected)
