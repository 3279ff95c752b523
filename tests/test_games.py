"""Game files, through trimesh and Khronos's validator."""

import numpy as np
import pytest
import trimesh
from game_files import GameFile
from khronos import faults_in
from scipy.spatial import KDTree

from shapewright import ShapewrightError, cli, export_game, measure, rebuild, sample
from shapewright.arrays import unit
from shapewright.model.finishes import to_linear


@pytest.fixture(scope="module")
def chair(model):
    options = {"finish": "walnut_ink", "invention": 0, "without_parts": "arms"}
    return next(sample(style="stacking", with_parts="cushion=padded", model=model, **options))


@pytest.fixture(scope="module")
def file(chair, tmp_path_factory):
    export_game(chair, path := tmp_path_factory.mktemp("games") / "my chair.glb")
    return GameFile(path)


def test_three_levels_share_one_material_and_the_first_is_the_chair(file, chair):
    (high,), (medium,), (low,) = map(file.level, range(3))
    assert len(high.faces) > 2 * len(medium.faces) > 4 * len(low.faces)
    assert KDTree(high.vertices).query(chair.positions)[0].max() < 1e-6
    assert low.bounds == pytest.approx(high.bounds, abs=0.02)
    drawn = [mesh for mesh in file.tree["meshes"] if mesh["name"].startswith("my_chair_LOD")]
    assert [[each["material"] for each in mesh["primitives"]] for mesh in drawn] == [[0]] * 3


def test_each_level_shows_the_chairs_own_materials(file, chair, model):
    finish, height = model.description.finish(chair.finish), measure(chair)["seat_height"]
    for (mesh,) in map(file.level, range(3)):
        x, y, z = mesh.triangles_center.T
        legs = (z > 0.1) & (z < 0.3)
        seat = (np.hypot(x, y) < 0.14) & (mesh.face_normals[:, 2] > 0.9) & (z > height - 0.02)
        for faces, material in ((legs, finish["hardware"]), (seat, finish["upholstery"])):
            colour = to_linear(file.texel(mesh, "baseColor", faces) / 255).mean(0)
            _, roughness, metal = file.texel(mesh, "metallicRoughness", faces).mean(0) / 255
            assert colour == pytest.approx(material.colour, rel=0.2, abs=0.005)
            assert metal == pytest.approx(material.metalness, abs=0.03)
            assert roughness == pytest.approx(material.roughness, abs=0.1)


def test_occlusion_is_what_rays_find(file):
    (mesh,), (coarse,), random = file.level(0), file.level(2), np.random.default_rng(0)
    faces = random.choice(len(mesh.faces), 120, p=mesh.area_faces / mesh.area)
    normals = mesh.face_normals[faces].repeat(40, axis=0)
    origins = mesh.triangles_center[faces].repeat(40, axis=0) + 0.015 * normals
    rays = unit(normals + 0.999 * unit(random.standard_normal(normals.shape)))
    a, b, c = coarse.triangles.swapaxes(0, 1)
    normal, offset = np.cross(b - a, c - a), origins[:, None] - a
    across, speed = np.cross(offset, rays[:, None]), -rays @ normal.T + 1e-15
    u, v = (across * (c - a)).sum(-1) / speed, -(across * (b - a)).sum(-1) / speed
    hits = (u > 0) & (v > 0) & (u + v < 1) & ((offset * normal).sum(-1) / speed > 0)
    lit = 1 - hits.any(1).reshape(-1, 40).mean(1)
    ours = file.texel(mesh, "occlusion", faces)[:, 0] / 255
    is_seen = lit > 0.1  # what is buried takes its neighbours' light
    is_shaded = is_seen & (lit < 0.8)
    assert np.abs(lit - ours)[is_seen].mean() < 0.07
    assert is_shaded.sum() > 5
    assert ours[is_shaded].mean() == pytest.approx(lit[is_shaded].mean(), abs=0.12)


@pytest.mark.parametrize(("number", "gap"), [(0, 8 / 1024), (1, 2 / 128)])
def test_uv_islands_lie_in_the_square_with_a_gap_between_them(file, number, gap):
    (mesh,), uvs = file.level(0), file.uvs("my_chair_LOD0", number)
    assert 0 < uvs.min() < uvs.max() < 1
    welded = np.unique(uvs, axis=0, return_inverse=True)[1].ravel()
    islands = trimesh.graph.connected_component_labels(welded[mesh.edges], len(uvs))[welded]
    own = [uvs[islands == island] for island in np.unique(islands)]
    low, high = (np.array([f(each, axis=0) for each in own]) for f in (np.min, np.max))
    gaps = np.maximum(low[:, None] - high, low - high[:, None]).max(-1)
    assert gaps[~np.eye(len(own), dtype=bool)].min() > 0.999 * gap


def test_colliders_are_few_and_convex_and_leave_room_to_sit(file, chair):
    def outside(points):
        offsets = [(points[:, None] - p.triangles[:, 0]) * p.face_normals for p in file.colliders]
        return np.min([offset.sum(-1).max(1) for offset in offsets], axis=0)

    assert 4 <= len(file.colliders) <= 32
    for piece in file.colliders:
        assert len(piece.faces) < 255
        assert piece.volume == pytest.approx(piece.convex_hull.volume, rel=1e-3)
    assert outside(chair.positions[::10]).max() < 0.025
    assert outside(np.array([[0, 0, 0.56], [0, 0, 0.25]])).min() > 0.03


def test_a_cap_is_kept_and_the_normal_map_holds_what_it_costs(model, tmp_path):
    options = {"style": "office_task", "with_parts": "tufting=diamond", "finish": "white_shell"}
    shape = next(sample(model=model, **options))
    counts = export_game(shape, tmp_path / "a.glb", triangles=2000, texture_size=512)
    assert 2000 >= counts[0] > counts[1] > counts[2]
    (mesh,) = (file := GameFile(tmp_path / "a.glb")).level(0)
    assert len(mesh.faces) == counts[0]
    faces = np.argsort(-mesh.area_faces)[:150]
    shown = unit(mesh.vertex_normals[mesh.faces[faces]].mean(1))
    edges = mesh.triangles[faces, 1:] - mesh.triangles[faces, :1]
    uvs = mesh.visual.uv[mesh.faces[faces]]
    axes = np.linalg.solve(uvs[:, 1:] - uvs[:, :1], edges)
    axes = unit(axes - shown[:, None] * (axes @ shown[..., None]))
    tilt = file.texel(mesh, "normal", faces) / 127.5 - 1
    mapped = unit(np.einsum("ni,nij->nj", tilt[:, :2], axes) + tilt[:, 2:] * shown)
    export_game(shape, tmp_path / "b.glb", texture_size=256)
    (whole,) = GameFile(tmp_path / "b.glb").level(0)
    # The two files share their layout, so the same UVs are the same place.
    flat = np.pad(whole.visual.uv[whole.faces], ((0, 0), (0, 0), (0, 1)), constant_values=1)
    weights = np.pad(uvs.mean(1), ((0, 0), (0, 1)), constant_values=1) @ np.linalg.pinv(flat)
    under = np.where(np.abs(weights.sum(2) - 1) < 1e-3, weights.min(2), -9).argmax(0)
    own = weights[under, np.arange(len(under))]
    true = unit(np.einsum("nc,nci->ni", own, whole.vertex_normals[whole.faces[under]]))
    after, before = (np.linalg.norm(each - true, axis=1).mean() for each in (mapped, shown))
    assert after < 0.6 * before


def test_moving_parts_turn_about_their_nodes(model, tmp_path):
    shape = next(sample(style="typist", with_parts="base=five_star", detail="medium", model=model))
    export_game(shape, tmp_path / "a.glb", articulated=True, texture_size=256)
    file = GameFile(tmp_path / "a.glb")
    whole = np.concatenate([mesh.vertices for mesh in file.level(0)])
    assert KDTree(whole).query(shape.positions)[0].max() < 1e-5
    wheels = [node for node in file.tree["nodes"] if node.get("extras", {}).get("joint") == "roll"]
    assert len(wheels) == 5
    for node in wheels:
        rim = np.cross(file.scene.geometry[f"{node['name']}_LOD0"].vertices, node["extras"]["axis"])
        assert np.linalg.norm(rim, axis=1).max() == pytest.approx(0.026, abs=0.0015)


def test_a_fit_is_exported_as_its_shape(model, tmp_path):
    fit = rebuild(next(sample(style="block", detail="low", model=model)), model=model)
    export_game(fit, tmp_path / "a.glb", texture_size=256)
    (mesh,) = GameFile(tmp_path / "a.glb").level(0)
    assert KDTree(mesh.vertices).query(fit.shape.positions)[0].max() < 1e-6


def test_khronos_finds_no_fault_in_a_run_of_game_files(tmp_path):
    runs = {
        "swivel": "--with base=five_star --articulated --detail low",
        "cane": "--with weave=cane --triangles 4000",
        "table": "--model table --subdivide 1 --detail medium",
    }
    for name, options in runs.items():
        words = ["generate", "--format", "game", "--texture-size", "256", "--device", "cpu"]
        assert cli.main([*words, "--out", str(tmp_path / name), *options.split()]) == 0
    assert faults_in([tmp_path / name / "000000.glb" for name in runs]) == []


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.obj", {}, "must be a GLB file"),
        ("a.glb", {"triangles": 20}, "triangles or more, not 20"),
        ("a.glb", {"triangles": -1}, "0 or more"),
        ("a.glb", {"texture_size": 1000}, "No texture size"),
        ("a.glb", {"articulated": "yes"}, "must be of type bool"),
    ],
)
def test_what_cannot_be_written_is_refused(chair, tmp_path, name, options, message):
    with pytest.raises(ShapewrightError, match=message):
        export_game(chair, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
