"""The procedural kits, with no model."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from joinery import faults, inside, pieces
from scipy.spatial import KDTree

from shapewright.inference.dimensions import measured_parts
from shapewright_training.corpus.curves import MIRROR
from shapewright_training.corpus.lattice import surface_points
from shapewright_training.experiments.piercing import piercings
from shapewright_training.kit_model.corpus import Corpus
from shapewright_training.kit_model.designs import TEST, TRAINING, balanced, conditions, generator
from shapewright_training.kits.catalogue import Design
from shapewright_training.kits.chairs import CHAIRS
from shapewright_training.kits.tables import TABLES

CORPORA = {kind.name: Corpus(kind, refined=False) for kind in (CHAIRS, TABLES)}
both = pytest.mark.parametrize("kind", [CHAIRS, TABLES], ids=list(CORPORA))
# Turned metal, and bars that are screwed under a seat or a plate, have ends that are meant to show.
SHOWING_ENDS = ("column", "castors", "base.disc", "legs.tube", "legs.sled", "middle_legs.sled")
SHOWING_ENDS += ("spine", "arms.t", "arms.loop", "foot_rail.hoop")


def typical(kind, name, **wishes):
    preset = next(each for each in kind.presets if each.name == name)
    random, wishes = np.random.default_rng(0), {g: [option] for g, option in wishes.items()}
    return Design(
        preset, kind.options(preset, random, 0, wishes), kind.measurements(preset, random, 0)
    )


def covering(kind):
    """Designs of typical proportions, which between them have every part."""
    seen, random = set(), np.random.default_rng(0)
    for part, (condition, *_) in conditions(kind.kit).items():
        if part not in seen:
            preset = kind.presets[random.integers(len(kind.presets))]
            options = kind.options(preset, random, 0.5, condition)
            seen.update(kind.kit.parts(options))
            yield Design(preset, options, kind.measurements(preset, random, 0))


def exposed_tenons(kind, design, shape):
    positions = shape.positions
    solids = pieces(shape.quads, len(positions))
    for name, built in kind.build(design.measurements, design.options).items():
        tenoned = (m for m in built.members if m.kind in ("sawn", "rod") and not m.eased)
        for end in (m.points[:, :, i].reshape(-1, 3) for m in tenoned for i in (0, -1)):
            if np.abs(end[:, 2]).max() > 1e-6 and not name.startswith(SHOWING_ENDS):
                hosts = (q for q in solids if np.abs(positions[q] - end[0]).sum(-1).min() > 1e-6)
                if not np.any([inside(end, positions, q) for q in hosts], axis=0).all():
                    yield name


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, each.name) for kind in (CHAIRS, TABLES) for each in kind.presets]
)
def test_each_preset_is_sound_and_its_tenons_are_hidden(kind, name):
    design = typical(kind, name)
    shape = CORPORA[kind.name].shape(design)
    assert faults(shape.positions, shape.quads) == []
    assert list(piercings(shape)) == []
    assert list(exposed_tenons(kind, design, shape)) == []


@both
def test_every_part_joins_others_and_never_doubles_itself(kind):
    for design in covering(kind):
        shape = CORPORA[kind.name].shape(design)
        assert faults(shape.positions, shape.quads) == [], design.options
        for name, built in kind.build(design.measurements, design.options).items():
            for member in built.members * (not built.turns):
                lattice = member.points.reshape(-1, 3)
                gap = KDTree(lattice).query(lattice * MIRROR)[0].max()
                assert gap < 1e-7 or gap > 0.01, f"{name} nearly lies on its mirror image"


@both
def test_a_name_fixes_a_lattice_and_parts_move_smoothly_with_the_measurements(kind):
    lattices, random = {}, np.random.default_rng(1)
    deviations = np.array([(high - low) / 4 for low, high, *_ in kind.ranges.values()])
    for design in islice(balanced(kind, random), 150):
        nudged = design.measurements + 0.01 * deviations * random.standard_normal(len(deviations))
        near = kind.build(nudged, design.options)
        for name, built in kind.build(design.measurements, design.options).items():
            sizes = [member.points.shape for member in built.members]
            assert lattices.setdefault(name, sizes) == sizes, name
            assert np.abs(surface_points(built) - surface_points(near[name])).max() < 0.008, name


@both
def test_the_parts_tell_the_options_and_no_two_share_a_label(kind):
    random, seen = np.random.default_rng(0), {}
    for _ in range(2000):
        options = kind.options(kind.presets[0], random, 1)
        parts = kind.kit.parts(options)
        assert seen.setdefault(frozenset(parts), options) == options
        assert len({name.partition(".")[0] for name in parts}) == len(parts)


@both
def test_every_option_can_be_had_and_presets_name_only_their_own(kind):
    for group, options in kind.kit.groups.items():
        for option in options:
            assert next(kind.kit.choices({group: [option]}), None), f"{group}={option}"
    for preset in kind.presets:
        assert preset.ranges.keys() <= kind.ranges.keys()
        own = {group: list(odds) for group, odds in kind.odds(preset).items()}
        for group, options in own.items():
            for option in options:
                assert next(kind.kit.choices(own | {group: [option]}), None), (preset.name, option)


def test_over_100_000_chairs_can_be_built():
    assert CHAIRS.kit.count() > 100_000


def test_a_bench_has_more_slats_and_legs_and_they_are_no_thicker():
    def slats(**wishes):
        design = typical(CHAIRS, "slat_back", back="five_slats", legs="square", **wishes)
        built = CHAIRS.build(design.measurements, design.options)
        members = built[f"back.five_slats_{wishes['width']}"].members
        return built, len(members), max(np.ptp(m.points[:, :, 2, 0]) for m in members)

    (chair, few, width), (bench, many, same) = slats(width="single"), slats(width="triple")
    assert many > 3 * few
    assert same <= width
    assert "middle_legs.square" in bench.keys() - chair.keys()
    legs = (surface_points(each["front_legs.square"]) for each in (chair, bench))
    np.testing.assert_allclose(*(np.ptp(points, axis=0) for points in legs), atol=1e-3)


def test_every_high_chair_has_somewhere_for_the_feet():
    random = np.random.default_rng(0)
    for _ in range(500):
        options = CHAIRS.options(CHAIRS.presets[0], random, 1, {"height": ["bar"]})
        labels = {name.partition(".")[0] for name in CHAIRS.kit.parts(options)}
        assert labels & {"foot_rail", "foot_ring"} or options["stretchers"] in (
            "box",
            "rungs",
            "ring",
            "foot_rail",
        )


def test_each_preset_has_a_seat_to_measure():
    for preset in CHAIRS.presets:
        shape = CORPORA["chair"].shape(typical(CHAIRS, preset.name))
        assert measured_parts(CHAIRS.dimensions[0], shape.arrangement), preset.name


@pytest.mark.parametrize(
    ("part", "move", "host"),
    [
        ("front_legs.plain", (0, 0, 0.03), "seat.saddle_single"),
        ("cushion.pad", (0, 0.09, 0.05), "cushion.pad"),
    ],
)
def test_a_leg_through_its_seat_or_a_stick_through_a_cushion_is_found(part, move, host):
    design = typical(
        CHAIRS,
        "spindle_back",
        legs="plain",
        arms="none",
        cushion="pad" if "cushion" in part else "none",
    )
    shape = CORPORA["chair"].shape(design)
    positions = shape.positions.copy()
    positions[shape.layout.vertex_range(shape.arrangement.parts.index(part))] += move
    assert list(piercings(shape)) == []
    assert host in {found for _, found in piercings(replace(shape, positions=positions))}


@both
def test_no_test_design_is_a_training_design(kind):
    def drawn(stream):
        return np.array([d.measurements for d in islice(balanced(kind, generator(stream)), 50)])

    np.testing.assert_array_equal(drawn(TRAINING), drawn(TRAINING))
    assert np.abs(drawn(TEST)[:, None] - drawn(TRAINING)).max(2).min() > 0.01
