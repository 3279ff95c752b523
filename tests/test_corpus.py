from dataclasses import replace

import numpy as np
import pytest
from joinery import faults, inside, pieces
from scipy.spatial import KDTree

from shapewright.arrays import starts
from shapewright_training.corpus.catalogue import HELD_OUT, TRAINING, Corpus, build
from shapewright_training.corpus.chairs import CHAIRS
from shapewright_training.corpus.curves import MIRROR
from shapewright_training.corpus.lattice import make_part, surface_points
from shapewright_training.corpus.tables import TABLES

pytestmark = pytest.mark.parametrize(
    "family", CHAIRS.families + TABLES.families, ids=lambda family: family.name
)
# Turned metal, and tubes clamped under a plate, have ends that are meant to show.
SHOWING_ENDS = ("column", "castors", "base.disc", "legs.tube", "legs.sled")


def designs(family, sizes):
    """Enough arrangements to use every option."""
    for turn in range(max(map(len, family.options.values()))):
        options = {group: list(o)[turn % len(o)] for group, o in family.options.items()}
        yield build(family, sizes, options)


def typical(family):
    return {name: (low + high) / 2 for name, (low, high, *_) in family.ranges.items()}


def test_a_part_is_the_same_in_every_arrangement_and_never_doubles_itself(family):
    seen = {}
    for design in designs(family, family.draw_sizes(np.random.default_rng(0))):
        for name, built in design.items():
            points = surface_points(built)
            np.testing.assert_allclose(seen.setdefault(name, points), points, err_msg=name)
            for member in built.members * (not built.turns):
                lattice = member.points.reshape(-1, 3)
                gap = KDTree(lattice).query(lattice * MIRROR)[0].max()
                assert gap < 1e-7 or gap > 0.01, f"{name} nearly lies on its mirror image"


def test_designs_are_sound_and_their_tenons_are_hidden(family):
    for design in designs(family, typical(family)):
        made = [(*make_part([built]), built) for built in design.values()]
        points = [part.vertices(surface_points(built)[chosen]) for part, chosen, built in made]
        offsets, positions = starts([len(p) for p in points]), np.concatenate(points)
        quads = np.concatenate(
            [m[0].meshes[0].quads + o for m, o in zip(made, offsets, strict=False)]
        )
        assert faults(positions, quads) == []
        solids = pieces(quads, len(positions))
        for name, built in design.items():
            tenoned = (m for m in built.members if m.kind in ("sawn", "rod") and not m.eased)
            for end in (m.points[:, :, i].reshape(-1, 3) for m in tenoned for i in (0, -1)):
                if np.abs(end[:, 2]).max() > 1e-6 and not name.startswith(SHOWING_ENDS):
                    hosts = (
                        q for q in solids if np.abs(positions[q] - end[0]).sum(-1).min() > 1e-6
                    )
                    assert np.any([inside(end, positions, q) for q in hosts], axis=0).all(), name


def test_no_held_out_shape_is_a_training_shape_or_a_copy_of_one(family):
    corpus = Corpus(replace(CHAIRS, families=(family,)))
    same = np.zeros(5, int)  # one arrangement, so that only the proportions can differ
    training, again, held_out = (
        corpus.draw_variants(family, same, stream) for stream in (TRAINING, TRAINING, HELD_OUT)
    )

    def rows(shapes):
        return np.array([np.concatenate([*shapes.shape(i)[1].values()], None) for i in range(5)])

    np.testing.assert_array_equal(rows(training), rows(again))
    assert np.abs(rows(held_out)[:, None] - rows(training)).max(2).min() > 0.002
