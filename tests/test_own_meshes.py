"""The steps that bring a user's meshes to training."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from lamps import lamp
from scipy.spatial.transform import Rotation

import shapewright
from shapewright.arrays import length
from shapewright.geometry.faces import triangulate
from shapewright.geometry.polygons import Polygons
from shapewright_training.own.alignment import aligned
from shapewright_training.own.crossing.proportions import LIMITS, deformation
from shapewright_training.own.crossing.types import box_fields
from shapewright_training.own.labelled import LabelledPart, Source, digest, moved
from shapewright_training.own.labelling import labeller, model_for
from shapewright_training.own.measures import Cloud, novelty, realism
from shapewright_training.own.screening import Shapes
from shapewright_training.own.surfaces import is_one_piece
from shapewright_training.own.tidying import capped, evened, simplified, stitched


def part_of(mesh):
    return LabelledPart.of_faces(Polygons.of(mesh.vertices, mesh.faces))


def solid_of(part):
    return trimesh.Trimesh(part.positions, triangulate(part.quads), process=False)


def source_of(parts, name=""):
    return Source(name, Path(), lambda: parts)


def lamp_parts(seed):
    return {label: part_of(mesh) for label, mesh in lamp(seed, remeshed=True).items()}


def test_a_concave_face_is_covered_once():
    corners = [[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]]
    face = Polygons.of(np.pad(corners, ((0, 0), (1, 0))).astype(float), np.arange(8)[None])
    assert LabelledPart.of_faces(face).area == pytest.approx(7)


def test_faces_that_are_divided_differently_still_have_one_topology():
    corners = np.array([[0, 0, 0], [2, 0, 0], [2, 2, 0], [1, 3, 0], [0, 2, 0.0]])
    dented = corners - [0, 2.5, 0] * (np.arange(5) == 3)[:, None]
    a, b = (LabelledPart.of_faces(Polygons.of(c, np.arange(5)[None])) for c in (corners, dented))
    assert len(a.quads) != len(b.quads)
    assert a.topology == b.topology


def test_soup_with_two_sided_faces_becomes_a_solid():
    ball, random = trimesh.creation.icosphere(2), np.random.default_rng(0)
    faces = random.permutation(np.concatenate([ball.faces, ball.faces[:, ::-1]]))
    soup = Polygons.of(ball.vertices[faces.ravel()], np.arange(faces.size).reshape(-1, 3))
    solid = solid_of(stitched(LabelledPart.of_faces(soup))[0])
    assert solid.is_volume
    assert solid.volume == pytest.approx(ball.volume)


def test_solids_that_meet_along_an_edge_stay_two():
    boxes = [trimesh.creation.box().apply_translation([i, i, 0]) for i in range(2)]
    pieces = solid_of(stitched(LabelledPart.joined([*map(part_of, boxes)]))[0]).split()
    assert [piece.volume for piece in pieces] == pytest.approx([1, 1])


def test_a_part_that_is_cut_from_a_solid_is_closed():
    ball = stitched(part_of(trimesh.creation.icosphere(2)))[0]
    upper = ball.positions[ball.quads, 2].mean(1) > 0.3
    halves = [solid_of(capped(ball, faces)) for faces in (upper, ~upper)]
    assert all(half.is_volume for half in halves)
    assert sum(half.volume for half in halves) == pytest.approx(solid_of(ball).volume)


def test_a_zigzag_border_is_evened_and_one_along_a_crease_stays():
    ball = stitched(part_of(trimesh.creation.icosphere(3)))[0]
    upper = ball.positions[ball.quads, 2].mean(1) > 0.3
    border, after = np.intersect1d(ball.quads[upper], ball.quads[~upper]), evened(ball, 1 * upper)
    assert after.positions[border, 2].std() < 0.5 * ball.positions[border, 2].std()
    assert length(after.positions).min() > 0.98
    box = stitched(part_of(trimesh.creation.box().subdivide()))[0]
    sides = (box.positions[box.quads].mean(1)[:, :2] > 0.49).any(1)
    np.testing.assert_array_equal(evened(box, 1 * sides).positions, box.positions)


def test_a_simplified_mesh_keeps_its_uvs_labels_and_materials():
    ball = stitched(part_of(trimesh.creation.icosphere(5)))[0]
    labels, materials = (ball.positions[ball.quads].mean(1)[:, [2, 0]] > 0).astype(int).T
    uvs = ball.positions[ball.quads, :2] + 5 * labels[:, None, None]
    fewer, theirs = simplified(replace(ball, uvs=uvs, materials=materials), labels, 3000)
    corners = fewer.positions[fewer.quads]
    assert len(fewer.quads) <= 3100
    assert solid_of(fewer).is_volume
    np.testing.assert_allclose(fewer.uvs, corners[..., :2] + 5 * theirs[:, None, None], atol=0.01)
    assert corners[fewer.face_materials == 1, :, 0].min() > -0.03
    assert corners[theirs == 0, :, 2].max() < 0.03


@pytest.mark.parametrize(("gap", "expected"), [(-0.1, True), (0, True), (0.005, False)])
def test_one_piece_means_touching(gap, expected):
    rod = trimesh.creation.cylinder(0.003, segment=[[0.2, 0.1, 0.5 + gap], [0.2, 0.1, 1.5]])
    both = trimesh.util.concatenate([trimesh.creation.box(), rod])
    assert is_one_piece(both.vertices, both.faces) == expected


def test_a_copy_is_not_new_and_another_kind_is_told_apart():
    lamps = [Cloud.of_digests(digest(lamp_parts(seed), 4096, 0)) for seed in range(12)]
    copies = [Cloud.of_digests(digest(lamp_parts(seed), 3000, 0)) for seed in range(6)]
    assert novelty(copies, lamps[:6]) < 0.2 * novelty(lamps[6:], lamps[:6])
    assert realism(copies, lamps[:6]) == (100, 0)
    assert realism(lamps[::2], lamps[1::2])[1] > 80


def test_registration_finds_a_stretch_and_a_taper():
    tube = part_of(trimesh.creation.cylinder(0.3, 1))
    widths = 1 + 0.1 * tube.positions[:, 2:] * [1, 1, 0]
    other = replace(tube, positions=tube.positions * widths * [1, 1, 1.1])
    weights = deformation(*(digest({"": each}, 2000, 0)[""] for each in (tube, other)))
    assert weights[2, 2] == pytest.approx(0.095, abs=0.015)
    assert 0.02 < weights[6, 0] < 0.06
    assert 0.02 < weights[3, 1] < 0.06


def test_a_splayed_leg_stays_straight_under_the_greatest_deformation():
    leg = np.linspace([0.25, 0.25, 0], [0.18, 0.18, 0.45], 20)
    fields, halves = box_fields(leg, np.array([[-0.25, -0.25, 0], [0.25, 0.25, 0.45]]))
    for weights in np.diag(LIMITS.ravel()).reshape(-1, 8, 3):
        bent = leg + fields @ weights * halves
        chord = bent[-1] - bent[0]
        assert length(np.cross(bent - bent[0], chord)).max() < 0.01 * chord @ chord


def aligned_lamps(changes):
    """Each has a switch, which shows where its front is."""
    parts = [moved(changes.get(i, np.eye(4, 3)), lamp_parts(3 * i)) for i in range(20)]
    sources = [source_of(each, str(i)) for i, each in enumerate(parts)]
    shapes, notes = aligned(Shapes(sources, [digest(each, 2048, 0) for each in parts], {}))
    return [source.surfaces(np.eye(3)) for source in shapes.sources], notes


def placing(degrees=(0, 0, 0), scale=1, shift=(0, 0, 0)):
    return np.vstack([scale * Rotation.from_euler("xyz", degrees, True).as_matrix(), shift])


def test_shapes_that_are_turned_or_scaled_are_put_right_and_others_are_left():
    changes = {
        1: placing(scale=100),
        2: placing((90, 0, 0)),
        3: placing(shift=(3, 0, 0)),
        4: placing((0, 0, 180)),
        5: placing((0, 0, 57), 1 / 0.0254),
        6: placing((180, 0, 90)),
    }
    shapes, notes = aligned_lamps(changes)
    assert notes.keys() == set(map(str, changes))
    for i, shape in enumerate(shapes):
        for label in ("switch", "shade"):
            assert np.abs(shape[label].positions - lamp_parts(3 * i)[label].positions).max() < 0.04


def test_shapes_that_all_have_their_own_heading_and_scale_come_to_agree():
    random = np.random.default_rng(0)
    turns, scales = random.uniform(0, 360, 20), np.exp(random.uniform(-1, 1, 20))
    shapes, _ = aligned_lamps({i: placing((0, 0, turns[i]), scales[i]) for i in range(20)})
    fronts = np.array([s["switch"].positions.mean(0) - s["stem"].positions.mean(0) for s in shapes])
    fronts = fronts[:, :2] / length(fronts[:, :2])[:, None]
    assert (fronts @ fronts[0]).min() > 0.98
    heights = [shape["shade"].positions[:, 2].max() for shape in shapes]
    assert max(heights) < 1.6 * min(heights)


def unnamed(shape):
    return {"cube": LabelledPart.of_faces(Polygons.of_quads(shape.positions, shape.quads))}


@pytest.mark.parametrize("model", ["chair", "table"])
def test_furniture_without_names_is_given_to_its_model(model):
    shapes = shapewright.sample(3, model=model, detail="low", device="cpu")
    assert model_for([source_of(unnamed(s)) for s in shapes], np.eye(3), regardless=False) == model


def test_other_things_and_named_parts_are_given_to_no_model():
    lamps = [{"": LabelledPart.joined([*lamp_parts(seed).values()])} for seed in range(3)]
    assert not model_for([*map(source_of, lamps)], np.eye(3), regardless=False)
    (chair,) = shapewright.sample(1, style="ladder_back", detail="low", device="cpu")
    whole = unnamed(chair)["cube"]
    named = [source_of({"top": whole.only(np.arange(9)), "rest": whole})] * 3
    assert [model_for(named, np.eye(3), regardless=r) for r in (False, True)] == ["", "chair"]


def test_a_chair_in_one_piece_is_divided_at_its_legs_and_posts():
    boxes = [([0.44, 0.44, 0.05], [0, 0, 0.43]), ([0.4, 0.02, 0.12], [0, 0.19, 0.8])]
    boxes += [([0.04, 0.04, 0.9], [x, 0.19, 0.45]) for x in (-0.19, 0.19)]
    boxes += [([0.04, 0.04, 0.42], [x, -0.19, 0.21]) for x in (-0.19, 0.19)]
    solid = trimesh.boolean.union(
        [trimesh.creation.box(s).apply_translation(at) for s, at in boxes]
    )
    parts = moved(placing((90, 0, 40), 100), {"": part_of(solid.subdivide().subdivide())})
    found = labeller("chair", parts)(parts)
    heights = {label: part.positions[:, 2] for label, part in found.items()}
    assert heights.keys() == {"seat", "back", "base"}
    assert (heights["base"].min(), heights["base"].max()) == pytest.approx((0, 0.4), abs=0.06)
    assert (heights["back"].min(), heights["back"].max()) == pytest.approx((0.46, 0.9), abs=0.07)
