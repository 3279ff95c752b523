"""Sets, and chairs round tables."""

import numpy as np
import pytest
import trimesh
from clashes import clashes

import shapewright as sw
from shapewright.geometry.axes import y_up
from shapewright.geometry.faces import triangulate
from shapewright.model.loading import load_model

PIECES = ["side_chair", "armchair", "counter_stool", "bar_stool", "bench", "table"]


def chair_of(style, **options):
    return next(sw.sample(style=style, detail="medium", invention=0, device="cpu", **options))


def points_of(shape, label):
    return shape.positions[shape.layout.vertex_range(shape.parts.index(label))]


def box(size, centre):
    return trimesh.creation.box(size, trimesh.transformations.translation_matrix(centre))


def oblong(length, depth, height=0.75):
    corners = [(x * (length / 2 - 0.08), y * (depth / 2 - 0.08)) for x in (-1, 1) for y in (-1, 1)]
    legs = [box((0.07, 0.07, height - 0.02), (*at, height / 2 - 0.01)) for at in corners]
    return trimesh.util.concatenate([box((length, depth, 0.04), (0, 0, height - 0.02)), *legs])


def oval(length, depth):
    top = trimesh.creation.cylinder(0.5, 0.04, sections=48).apply_scale((length, depth, 1))
    return top.apply_translation((0, 0, 0.73)) + box((0.15, 0.15, 0.72), (0, 0, 0.36))


def seated(table, chair, *count, **options):
    """The places, once it is sure that nothing intersects."""
    places = sw.seat_around((table.vertices, table.faces), chair, *count, **options)
    meshes, faces = [("table", table.vertices, table.faces.tolist())], triangulate(chair.quads)
    for place in places:
        meshes.append(
            (place, trimesh.transform_points(chair.positions, place.matrix), faces.tolist())
        )
    assert clashes(meshes) == []
    return np.array([(*place.location, place.heading) for place in places])


@pytest.fixture(scope="module")
def chair():
    return chair_of("slat_back", without_parts="arms")


def test_a_set_shares_its_legs_back_and_finish_and_the_arms_go_under_the_table():
    chair = chair_of("slat_back", with_parts=["legs=turned", "arms"], finish="walnut_tan", seed=2)
    pieces = sw.make_set(chair, 6)
    assert (list(pieces), pieces.notes) == (PIECES, [])
    *seats, table = pieces.values()
    assert {each.arrangement.options["legs"] for each in pieces.values()} == {"turned"}
    assert {(s.finish, s.arrangement.options["back"]) for s in seats} == {
        (chair.finish, chair.arrangement.options["back"])
    }
    assert ["arms" in seat.parts for seat in seats[:4]] == [False, True, False, False]
    sizes = [sw.measure(seat) for seat in seats]
    assert [each["seat_height"] for each in sizes[2:4]] == pytest.approx([0.65, 0.76], abs=0.002)
    assert sizes[4]["seat_width"] == pytest.approx(1.25, abs=0.002)
    assert sw.measure(chair)["arm_height"] > points_of(table, "aprons")[:, 2].min()
    assert sizes[1]["arm_height"] < points_of(table, "aprons")[:, 2].min() - 0.01
    finish = load_model("table", "cpu").description.finish(table.finish)
    assert [material.name for material in finish.values()] == ["Walnut", "Walnut", "Chrome"]
    mesh = trimesh.Trimesh(table.positions, triangulate(table.quads), process=False)
    places = seated(mesh, pieces["armchair"], 6, untidiness=0)
    beyond = (np.abs(places[:, :2]) - mesh.bounds[1, :2]).max(1)
    assert beyond.max() < 0.12, "each is pushed well in"


def test_the_tables_legs_follow_the_chairs():
    def widths(shape, label):
        x, y, z = points_of(shape, label).T
        return np.ptp(x[(x > 0) & (y < 0) & (z > z.max() - 0.01)])

    chairs = [chair_of(s, with_parts="legs=round", adventure=0) for s in ("danish", "block")]
    thin, thick = (widths(chair, "front_legs") for chair in chairs)
    ours, theirs = (widths(sw.make_set(chair, 2)["table"], "legs") for chair in chairs)
    assert thick > 1.15 * thin
    assert theirs / ours == pytest.approx(thick / thin, rel=0.06)


def test_a_piece_that_the_design_cannot_have_is_named_and_left_out():
    pieces = sw.make_set(chair_of("typist", with_parts="base=five_star"))
    assert pieces.notes == ["This design makes no bench."]
    assert list(pieces) == [name for name in PIECES if name != "bench"]
    assert pieces["table"].arrangement.options["base"] == "four_star"


@pytest.mark.parametrize(
    ("table", "most"),
    [(oblong(2, 0.9), 8), (oblong(0.75, 0.75), 4), (oval(1.2, 1.2), 6), (oval(2, 1.1), 8)],
    ids=["oblong", "square", "round", "oval"],
)
def test_chairs_face_any_table_with_elbow_room_and_touch_nothing(chair, table, most):
    turned = table.copy().apply_transform(trimesh.transformations.rotation_matrix(0.4, (0, 0, 1)))
    turned.apply_translation((3, -2, 1))
    places = seated(turned, chair, untidiness=0)
    assert len(places) == most
    np.testing.assert_allclose(places[:, 2], 1, atol=0.002)
    inwards = (3, -2) - places[:, :2]
    fronts = np.column_stack([np.sin(places[:, 3]), -np.cos(places[:, 3])])
    assert ((fronts * inwards).sum(1) > 0.3).all()
    apart = np.linalg.norm(places[:, None, :2] - places[:, :2], axis=2) + 9 * np.eye(most)
    assert apart.min() > 0.55
    assert len(seated(turned, chair, untidiness=1, seed=most)) == most


def test_a_few_sit_opposite_each_other_on_the_long_sides(chair):
    x, y, *_ = seated(oblong(1.5, 0.85), chair, 4, untidiness=0).T
    np.testing.assert_allclose(np.abs(x), abs(x[0]), atol=0.021)
    assert sorted(np.sign(y)) == [-1, -1, 1, 1]


def test_no_one_sits_astride_a_leg(chair):
    table = oblong(2.4, 0.9) + box((0.08, 0.8, 0.7), (0.3, 0, 0.35))
    x, y, *_ = seated(table, chair, 6, untidiness=0).T
    assert np.abs(x[np.abs(y) > 0.1] - 0.3).min() > 0.25


def test_stools_stand_along_the_side_of_a_counter_that_has_room_for_knees(tmp_path):
    counter = box((3, 0.6, 0.04), (0, 0, 1.03)) + box((3, 0.3, 1.02), (0, -0.14, 0.51))
    places = seated(counter, stool := chair_of("bar_stool"), untidiness=0)
    assert len(places) == 5
    assert (places[:, 1] > 0.3).all()
    trimesh.Trimesh(y_up(counter.vertices), counter.faces).export(tmp_path / "counter.obj")
    again = sw.seat_around(tmp_path / "counter.obj", stool, untidiness=0)
    np.testing.assert_allclose([each.location for each in again], places[:, :3], atol=0.021)


def test_the_seed_decides_the_untidiness(chair):
    first, same, other = (seated(oval(1, 1), chair, 3, untidiness=0.6, seed=s) for s in (1, 1, 2))
    np.testing.assert_array_equal(first, same)
    assert np.abs(first - other).max() > 0.05


def test_what_cannot_be_done_is_refused(chair):
    def pair(mesh):
        return mesh.vertices, mesh.faces

    for work, message in (
        (lambda: sw.seat_around(pair(oblong(1, 1)), chair, 9), "room for 4"),
        (lambda: sw.seat_around(pair(oblong(1, 1)), chair, 0), "1 or more"),
        (lambda: sw.seat_around(pair(oblong(1, 1).apply_scale(100)), chair), "Check its scale"),
        (
            lambda: sw.seat_around(pair(box((0.1, 0.1, 1), (0, 0, 0.5))), chair),
            "no flat top",
        ),
        (lambda: sw.seat_around(oblong(1, 1).vertices, chair), "need faces"),
        (lambda: sw.make_set(chair, 40), "has 40 places"),
        (lambda: sw.make_set(next(sw.sample(model="table", device="cpu"))), "from a table"),
    ):
        with pytest.raises(sw.ShapewrightError, match=message):
            work()
