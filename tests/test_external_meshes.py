import shutil
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from carpentry import BOXES, box_chair, coverage, cut
from joinery import faults
from scipy.spatial import Delaunay

import shapewright
from shapewright.completion.additions import missing
from shapewright.errors import ShapewrightError
from shapewright.geometry.boundaries import Boundary
from shapewright.geometry.faces import triangulate
from shapewright.geometry.planes import Plane
from shapewright.geometry.polygons import Polygons
from shapewright.inference.registration.conforming import Deformation, Demands
from shapewright.inference.registration.damage import Damage
from shapewright.inference.registration.following import ROUGHLY, following
from shapewright.inference.registration.mending import backed_off, mended
from shapewright.inference.registration.register import register
from shapewright.inference.registration.scan import Scan
from shapewright.inference.registration.soundness import Assembly
from shapewright.inference.registration.symmetry import mirror_near
from shapewright.inference.sampling import Request, Sampler
from shapewright.model.folders import find_model
from shapewright.model.loading import load_model
from shapewright.steps import run_to_end
from shapewright_training.experiments.piercing import piercings


def completed(model, mesh, decoder="vae"):
    polygons = Polygons.of(np.array(mesh.vertices), np.array(mesh.faces).reshape(-1, 3))
    added = missing(run_to_end(register(model, decoder, polygons, polygons.fans()))).mesh
    return trimesh.Trimesh(added.positions, added.corners[added.fans()], process=False)


def table():
    legs = [
        trimesh.creation.box(bounds=[[x - 0.03, y - 0.03, 0], [x + 0.03, y + 0.03, 0.72]])
        for x in (-0.72, 0.72)
        for y in (-0.37, 0.37)
    ]
    return sum(legs, trimesh.creation.box(bounds=[[-0.8, -0.45, 0.72], [0.8, 0.45, 0.75]]))


def tear(axis, side, place):
    whole = box_chair().subdivide_to_size(0.07)
    deleted = (side * whole.vertices[:, axis] > place)[whole.faces].any(1)
    return [
        whole.submesh([np.flatnonzero(f)], append=True, repair=False) for f in (~deleted, deleted)
    ]


@pytest.mark.parametrize(
    ("origin", "keep", "least", "decoder"),
    [
        ((0.04, 0, 0), (-1, 0, 0), 0.99, "vae"),
        ((0, 0, 0.25), (0, 0, 1), 0.95, "fa"),
        ((0, 0, 0.7), (0, 0, -1), 0.6, "vae"),
    ],
    ids=["side", "legs", "top"],
)
def test_a_cut_chair_is_completed_wherever_it_stands(model, origin, keep, least, decoder):
    place = trimesh.transformations.euler_matrix(0, 0, 2.0)
    place[:2, 3] = 0.7, -3
    kept, lost = (
        cut(box_chair(), origin, np.multiply(keep, s)).apply_transform(place) for s in (1, -1)
    )
    added = completed(model, kept, decoder)
    assert coverage(lost, added) > least
    assert coverage(added, lost) > least
    assert coverage(added, kept, 0.005) < 0.08


@pytest.mark.parametrize(
    ("axis", "side", "place", "least"),
    [(0, 1, 0.06, 0.95), (2, -1, -0.22, 0.9), (2, 1, 0.68, 0.6)],
    ids=["side", "legs", "top"],
)
def test_deleting_vertices_leaves_a_ragged_tear_that_is_completed_too(
    model, axis, side, place, least
):
    kept, lost = tear(axis, side, place)
    added = completed(model, kept)
    assert coverage(lost, added) > least
    assert coverage(added, lost) > least


@pytest.mark.parametrize("torn", [False, True])
def test_a_lost_front_comes_back_right_but_for_its_depth_which_is_a_guess(model, torn):
    kept, lost = (cut(box_chair(), (0, -0.02, 0), (0, side, 0)) for side in (1, -1))
    if torn:
        kept, lost = tear(1, -1, 0.03)
    added = completed(model, kept)
    seam, guessed, true = lost.bounds[1, 1], added.bounds[0, 1], lost.bounds[0, 1]
    assert guessed == pytest.approx(true, abs=0.1)
    added.vertices[:, 1] = seam + (added.vertices[:, 1] - seam) * (true - seam) / (guessed - seam)
    assert coverage(lost, added) > 0.85
    assert coverage(added, lost) > 0.85


def test_open_tenons_are_not_taken_for_a_cut(model):
    stool = box_chair(
        without=[n for n in BOXES if not n.startswith(("seat", "front", "apron", "rail"))]
    )
    stool += box_chair(without=BOXES.keys() - {"front_left", "front_right"}).apply_translation(
        [0, 0.36, 0]
    )
    stool.update_faces(~np.isclose(stool.triangles_center[:, 2], 0.43))
    assert len(completed(model, stool).faces) == 0


def test_new_legs_meet_the_cut_sections_and_reach_the_floor(model):
    added = completed(model, cut(box_chair(), (0, 0, 0.25), (0, 0, 1)))
    seam = added.vertices[added.vertices[:, 2] > 0.2499]
    from_axis = np.abs(np.abs(seam[:, :2]) - [0.19, 0.18]).max(1)
    assert np.abs(from_axis - 0.02).max() < 0.002
    assert added.bounds[:, 2] == pytest.approx([0, 0.25], abs=0.002)


def test_a_rear_half_gets_a_back(model):
    added = completed(model, cut(box_chair(), (0, 0.02, 0), (0, -1, 0)))
    assert added.bounds[1, 2] > 0.75


def test_a_deleted_leg_is_mirrored_from_the_other_side(model):
    added = completed(model, box_chair(without=["front_left"]))
    np.testing.assert_allclose(added.bounds, [[-0.21, -0.2, 0], [-0.17, -0.16, 0.43]], atol=0.004)


def test_two_deleted_legs_come_from_the_model(model):
    added = completed(model, box_chair(without=["front_left", "front_right"]))
    np.testing.assert_allclose(added.bounds[:, :2], [[-0.21, -0.2], [0.21, -0.16]], atol=0.03)
    assert added.bounds[0, 2] == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize(
    ("units", "tilt"),
    [(100, 0), (1 / 0.0254, 0), (1e5, 0), (1, -np.pi / 2), (1, np.pi)],
    ids=["cm", "inches", "no unit", "y up", "upside down"],
)
def test_other_units_and_y_up_give_the_same_legs_despite_stray_bits(model, units, tilt):
    frame = trimesh.transformations.euler_matrix(tilt, 0, 0) @ np.diag([units] * 3 + [1])
    crumb = trimesh.creation.box([0.01] * 3).apply_translation([4, 2, 3])
    kept = cut(box_chair(), (0, 0, 0.25), (0, 0, 1)) + crumb
    added = completed(model, kept.apply_transform(frame)).apply_transform(np.linalg.inv(frame))
    assert coverage(cut(box_chair(), (0, 0, 0.25), (0, 0, -1)), added) > 0.9


def test_a_mesh_that_is_centred_and_scaled_to_a_unit_gets_legs_of_a_likely_length(model):
    kept = cut(box_chair(), (0, 0, 0.25), (0, 0, 1)).apply_translation([0, 0, -0.585])
    added = completed(model, kept.apply_scale(2 / 0.67)).apply_scale(0.67 / 2)
    assert added.extents[2] == pytest.approx(0.25, abs=0.08)


@pytest.mark.parametrize("origin", [(0.04, 0, 0), (0, 0, -0.25)], ids=["side", "legs"])
def test_faces_stored_twice_are_completed_as_if_stored_once(model, origin):
    keep, twice = -np.sign(origin), box_chair()
    twice.faces = np.vstack([twice.faces, twice.faces[:, ::-1]])
    once, twice = (completed(model, cut(m, np.abs(origin), keep)) for m in (box_chair(), twice))
    assert min(coverage(once, twice, 0.01), coverage(twice, once, 0.01)) > 0.98


@pytest.mark.parametrize("origin", [(0.04, 0, 0), (0, 0, 0.7)], ids=["side", "top"])
def test_a_capped_cut_is_completed(model, origin):
    solids = (each.bounds for each in box_chair().split())
    limit = np.where(origin, origin, 9)
    kept = [
        trimesh.creation.box(bounds=[a, np.minimum(b, limit)])
        for a, b in solids
        if (a < limit).all()
    ]
    added, lost = completed(model, sum(kept)), cut(box_chair(), origin, np.sign(origin))
    assert min(coverage(lost, added), coverage(added, lost)) > (0.95 if origin[0] else 0.6)


@pytest.mark.parametrize("centre", [(0.16, -0.15, 0.44), (0, 0, 0.45)], ids=["corner", "middle"])
def test_a_hole_is_filled_up_to_its_whole_edge(model, centre):
    whole = box_chair().subdivide_to_size(0.02)
    gone = np.linalg.norm(whole.triangles_center - centre, axis=1) < 0.11
    kept, lost = (
        whole.submesh([np.flatnonzero(f)], append=True, repair=False) for f in (~gone, gone)
    )
    added = completed(model, kept)
    assert min(coverage(lost, added), coverage(added, lost)) > 0.9
    ends = np.intersect1d(whole.faces[gone], whole.faces[~gone])
    assert np.mean(trimesh.proximity.closest_point(added, whole.vertices[ends])[1] < 0.002) > 0.9


def test_what_one_view_does_not_see_is_added(model):
    points = trimesh.sample.sample_surface(whole := box_chair(), 60_000, seed=0)[0]
    view = points @ trimesh.transformations.euler_matrix(0.4, 0, 0.7, "rxyz")[:3, :3].T
    order = view[:, 1].argsort()
    seen = order[np.unique(view[order][:, ::2] // 0.01 @ [1, 1000], return_index=True)[1]]
    added = completed(model, trimesh.Trimesh(points[seen], np.empty((0, 3)), process=False))
    assert min(coverage(whole, added), coverage(added, whole)) > 0.85


def test_half_a_sofa_gets_its_other_half(model):
    request = Request(seed=3, style="club", detail="low", with_parts=("width=triple",))
    (shape,) = Sampler(model, request).shapes([0])
    sofa = trimesh.Trimesh(shape.positions, triangulate(shape.quads), process=False)
    kept, lost = (cut(sofa, (0.2, 0, 0), (side, 0, 0)) for side in (-1, 1))
    np.testing.assert_allclose(completed(model, kept).bounds, lost.bounds, atol=0.005)


def test_a_rebuilt_chair_lies_on_the_original_and_stays_sound():
    whole = box_chair().apply_scale([1.15, 1, 1])
    whole.vertices[:, 1] += 0.2 * np.maximum(whole.vertices[:, 2] - 0.44, 0)
    rebuilt = shapewright.rebuild((whole.vertices, whole.faces))
    mesh = trimesh.Trimesh(rebuilt.positions, rebuilt.triangles, process=False)
    assert min(coverage(whole, mesh, 0.012), coverage(mesh, whole, 0.012)) > 0.9
    assert all(member.is_volume for member in mesh.split())
    assert not faults(rebuilt.shape.positions, rebuilt.shape.quads)


def sampled(model, style):
    (shape,) = Sampler(model, Request(seed=2, style=style)).shapes([0])
    return shape


def of_part(shape, label):
    return shape.layout.per_vertex([each == label for each in shape.parts]) > 0


def first_leg(shape):
    return shape.layout.members == shape.layout.members[of_part(shape, "front_legs").argmax()]


def test_a_member_that_is_drawn_away_from_its_host_still_meets_it(model):
    shape = sampled(model, "block")
    deformation = Deformation.of(shape.layout.polygons(shape.positions.astype(float)), 0.03, 0.1)
    count = deformation.basis.shape[1]
    nothing, leg = Demands(np.eye(count), np.zeros((count, 3))), first_leg(shape)

    def moved(demands):
        return deformation.moved(demands) + leg[:, None] * [0, -0.1, 0]

    assert "in pieces" in faults(free := moved(nothing), shape.quads)
    kept = mended(deformation, nothing, moved, Assembly(shape.layout, shape.positions))
    assert not faults(kept, shape.quads)
    assert np.abs(kept - free)[leg].mean() < np.abs(kept - shape.positions)[leg].mean()


def test_a_mount_that_the_original_lacks_stays_under_the_shell(model):
    shape = sampled(model, "sled")
    lower = shape.positions - of_part(shape, "seat")[:, None] * [0, 0, 0.02]
    mesh = Polygons.of(lower, triangulate(shape.quads[~of_part(shape, "mount")[shape.quads[:, 0]]]))
    damage, closeness = Damage(Scan.of(mesh, mesh.fans(), "cpu")), replace(ROUGHLY, freedom=3)
    free = following(shape, damage, closeness)
    kept = following(shape, damage, closeness, sound=Assembly(shape.layout, shape.positions))
    assert any(host.startswith("seat") for _, host in piercings(free))
    assert not any(host.startswith("seat") for _, host in piercings(kept))
    assert not faults(kept.positions, shape.quads)
    assert np.median(np.linalg.norm(kept.positions - free.positions, axis=1)) < 0.001


@pytest.mark.parametrize("fault", ["loose", "inverted", "lifted", "sunk"])
def test_a_member_at_fault_goes_back_and_the_rest_stay(model, fault):
    shape = sampled(model, "block")
    layout, wider = shape.layout, shape.positions * np.float32([1.01, 1, 1])
    leg, broken = first_leg(shape), wider.copy()
    broken[leg] += {
        "loose": [0, -0.2, 0],
        "inverted": (wider[leg].mean(0) - wider[leg]) * [2, 0, 0],
        "lifted": [0, 0, 0.004],
        "sunk": [0, 0, -0.004],
    }[fault]
    found = backed_off(Assembly(layout, broken), wider, Assembly(layout, shape.positions))
    assert not faults(found, shape.quads)
    assert found[leg, 2].min() == pytest.approx(wider[leg, 2].min(), abs=0.002)
    np.testing.assert_allclose(found[~leg], wider[~leg], atol=1e-6)


@pytest.mark.parametrize("past", [0.02, 0.07])
def test_a_slight_curve_tells_the_middle_though_no_vertex_has_a_twin(past):
    x, y = np.random.default_rng(0).uniform(-0.25, 0.25, (2, 4000))
    dish = trimesh.Trimesh(np.column_stack([x, y, x**2 + y**2]), Delaunay(np.c_[x, y]).simplices)
    kept = cut(dish.apply_translation([1, 2, 0]), (1 + past, 0, 0), (-1, 0, 0))
    mesh, along = Polygons.of(np.array(kept.vertices), np.array(kept.faces)), np.eye(3)[0]
    scan = Scan.of(mesh, mesh.fans(), "cpu")
    found = mirror_near(scan, Plane(along, 1 + past), Plane(along, 0.97), 0.02)
    assert found.offset == pytest.approx(1, abs=0.004)


def test_a_side_that_is_cut_off_askew_is_mirrored_in_the_chairs_own_middle(model):
    kept, lost = (cut(box_chair(), (0.08, 0, 0), (side, 0.12 * side, 0)) for side in (-1, 1))
    np.testing.assert_allclose(completed(model, kept).bounds, lost.bounds, atol=0.005)


@pytest.mark.parametrize("lost", ["side", "legs", "leg"])
def test_a_model_with_no_recogniser_completes_by_a_plain_search(lost):
    whole = table()
    origin, keep = ((0.2, 0, 0), (-1, 0, 0)) if lost == "side" else ((0, 0, 0.3), (0, 0, 1))
    kept, gone = (cut(whole, origin, np.multiply(keep, s)) for s in (1, -1))
    if lost == "leg":
        gone, *rest = sorted(whole.split(), key=lambda member: member.area)
        kept = sum(rest)
    added = completed(load_model("table", "cpu"), kept)
    assert coverage(gone, added) > 0.9
    np.testing.assert_allclose(added.bounds, gone.bounds, atol=0.02)


def test_a_recogniser_of_another_model_is_refused(model, tmp_path):
    shutil.copytree(find_model("table"), folder := tmp_path / "model")
    for name in ("compass.onnx", "reader.onnx"):
        shutil.copy(model.folder / name, folder)
    with pytest.raises(ShapewrightError, match="another model's"):
        completed(load_model(folder, "cpu"), table())


def test_a_whole_chair_gets_nothing_added(model):
    assert len(completed(model, box_chair()).faces) == 0


def test_whole_chairs_of_many_styles_get_nothing_added(model):
    for shape in Sampler(model, Request(seed=1, detail="medium")).shapes(range(5)):
        mesh = trimesh.Trimesh(shape.positions, triangulate(shape.layout.quads), process=False)
        assert len(completed(model, mesh).faces) == 0, shape.arrangement.style


def test_a_tray_on_one_side_is_not_mirrored(model):
    post = trimesh.creation.box(bounds=[[0.22, -0.02, 0.4], [0.24, 0.02, 0.68]])
    tray = trimesh.creation.box(bounds=[[0.2, -0.25, 0.68], [0.42, 0.05, 0.695]])
    assert len(completed(model, box_chair() + post + tray).faces) == 0


def test_a_deleted_seat_comes_back(model):
    added = completed(model, box_chair(without=["seat"]))
    assert coverage(box_chair(without=BOXES.keys() - {"seat"}), added, 0.04) > 0.9


def test_a_mesh_that_is_inside_out_is_completed_the_same(model):
    kept = cut(box_chair(), (0, 0, 0.25), (0, 0, 1))
    right_way = completed(model, kept)
    kept.invert()
    assert coverage(completed(model, kept), right_way, 0.01) > 0.95


def test_a_cut_section_that_the_model_has_no_member_for_goes_on_to_the_floor(model):
    fifth_leg = trimesh.creation.box(bounds=[[-0.015, -0.015, 0], [0.015, 0.015, 0.43]])
    added = completed(model, cut(box_chair() + fifth_leg, (0, 0, 0.25), (0, 0, 1)))
    assert coverage(cut(fifth_leg, (0, 0, 0.25), (0, 0, -1)), added, 0.005) > 0.95


def test_half_a_stool_gets_its_own_reflection(model):
    legs = [
        trimesh.creation.cylinder(
            0.018, segment=[[0.15 * x, 0.15 * y, 0], [0.085 * x, 0.085 * y, 0.44]]
        )
        for x in (-1, 1)
        for y in (-1, 1)
    ]
    stool = sum(legs, trimesh.creation.cylinder(0.17, 0.04).apply_translation([0, 0, 0.45]))
    added = completed(model, cut(stool, (0, 0.03, 0), (0, -1, 0)))
    assert coverage(added, cut(stool, (0, 0.03, 0), (0, 1, 0)), 0.005) > 0.99


@pytest.mark.parametrize("place", [0.03, -0.07, 0.12])
def test_cut_triangles_point_at_their_lost_corners(place):
    kept = cut(trimesh.creation.box([0.44, 0.4, 0.03]), (place, 0, 0), (-1, 0, 0))
    boundary = Boundary.of(np.array(kept.vertices), np.array(kept.faces))
    corners = boundary.lost_corners(Plane(np.array([1.0, 0, 0]), place))
    assert np.isclose(np.abs(corners), [0.22, 0.2, 0.015]).all(1).sum() >= 4


@pytest.mark.parametrize(
    ("origin", "keep", "count"),
    [
        ((0.12, 0, 0), (-1, 0, 0), 20_000),
        ((0, 0, 0.25), (0, 0, 1), 20_000),
        ((0, 0, 0.25), (0, 0, 1), 2_000),
    ],
    ids=["side", "legs", "sparse"],
)
def test_a_bare_point_cloud_gets_the_surface_that_it_lacks(model, origin, keep, count):
    # Three slats, cut beside the third, could as well be three of four on a wider chair.
    whole = box_chair(without=["slat_0"] * bool(keep[0]))
    kept, lost = (cut(whole, origin, np.multiply(keep, s)) for s in (1, -1))
    points = trimesh.sample.sample_surface(kept, count, seed=0)[0]
    points += np.random.default_rng(0).normal(0, 0.0005, points.shape)
    added = completed(model, trimesh.Trimesh(points, np.empty((0, 3)), process=False))
    assert coverage(lost, added, 0.04) > 0.75
    assert coverage(added, lost, 0.04) > 0.75


def test_a_whole_point_cloud_gets_nothing_added(model):
    points = trimesh.sample.sample_surface(box_chair(), 10_000, seed=0)[0]
    assert (
        len(completed(model, trimesh.Trimesh(points, np.empty((0, 3)), process=False)).faces) == 0
    )


@pytest.mark.parametrize(
    ("mesh", "message"),
    [
        (table(), "like a table"),
        (box_chair().apply_scale([1, 1, 1e-6]), "flat"),
        (trimesh.creation.icosphere(2, 0.9), "does not look like"),
        (trimesh.creation.cone(0.3, 0.9), "does not look like"),
        (trimesh.Trimesh(np.eye(3), np.empty((0, 3)), process=False), "at least 500 points"),
        (
            trimesh.Trimesh([[0, 0, 0], [1, 0, 0], [0, np.nan, 1]], [[0, 1, 2]], process=False),
            "not a number",
        ),
    ],
)
def test_what_cannot_be_a_chair_is_told_so(model, mesh, message):
    with pytest.raises(ShapewrightError, match=message):
        completed(model, mesh)
