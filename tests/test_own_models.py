import json

import numpy as np
import pytest
import trimesh
from lamps import lamp, save
from scenes import delete, group, is_closed, points
from scipy.spatial import KDTree

from shapewright import cli as shapewright
from shapewright import rebuild
from shapewright.files.meshes import read_mesh
from shapewright.geometry.axes import Y_UP
from shapewright.inference.registration import plain
from shapewright.inference.sampling import Request, Sampler
from shapewright.model.loading import load_model
from shapewright_training import cli
from shapewright_training.experiments.soundness import faults
from shapewright_training.own import fit
from shapewright_training.own.labelled import LabelledPart
from shapewright_training.own.readers import find_sources
from shapewright_training.own.tidying import stitched


def run_fit(folder, *options):
    places = ["--out", folder / "lamp", "--runs", folder / "runs"]
    return cli.main([str(word) for word in ("fit", folder / "shapes", *places, *options)])


def trained(factory, layout, *, remeshed):
    folder = factory.mktemp("own")
    for seed in range(30):
        save(lamp(seed, remeshed=remeshed), folder / "shapes", f"{seed:02}", layout)
    (folder / "shapes" / "broken.obj").write_text("v 1 2\n")
    assert run_fit(folder) == 0
    return folder / "lamp"


@pytest.fixture(scope="module")
def meshed(tmp_path_factory):
    return trained(tmp_path_factory, "textured", remeshed=False)


@pytest.fixture(scope="module")
def dotted(tmp_path_factory):
    return trained(tmp_path_factory, "named", remeshed=True)


@pytest.fixture(scope="module")
def crossed(tmp_path_factory):
    return trained(tmp_path_factory, "textured", remeshed=True)


@pytest.fixture(params=["meshed", "dotted"])
def corresponding(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["meshed", "dotted", "crossed"])
def folder(request):
    return request.getfixturevalue(request.param)


def sampled(folder, count, **options):
    return list(Sampler(load_model(folder, "cpu"), Request(**options)).shapes(range(count)))


@pytest.mark.parametrize("decoder", ["vae", "fa"])
def test_samples_are_lamps_with_either_kind_of_base(corresponding, decoder):
    model, tops = load_model(corresponding, "cpu"), []
    assert len([name for name in model.parts if name.startswith("base")]) == 2
    for shape in Sampler(model, Request(decoder=decoder)).shapes(range(20)):
        own = {
            p.label: shape.positions[shape.layout.vertex_range(i)]
            for i, p in enumerate(shape.layout.parts)
        }
        assert own["shade"][:, 2].min() == pytest.approx(own["stem"][:, 2].max() - 0.1, abs=0.02)
        # Keypoints are less exact than vertices: the clouds' points are about 2 cm apart.
        assert np.abs(own["stem"][:, :2]).max() < (0.02 if len(shape.quads) else 0.025)
        assert own["base"][:, 2].min() == pytest.approx(0, abs=0.012)
        tops.append(own["stem"][:, 2].max() - 0.4 * (own["base"][:, 2].max() > 0.1))
    assert np.mean(tops) == pytest.approx(0.65, abs=0.06)
    assert 0.05 < np.std(tops) < 0.13, "only those on tripods are tall"


def report_rows(folder):
    """By their first cell. A later table's hide an earlier one's."""
    lines = (folder / "report" / "README.md").read_text().splitlines()
    return {line.split("|")[1].strip(): line.split("|")[2:-1] for line in lines if "| " in line}


def test_the_report_names_what_was_left_out_and_the_better_decoder(folder):
    text = (folder / "report" / "README.md").read_text()
    assert "`broken.obj`: `unreadable" in text
    assert "did better" in text
    assert "model-labelled" not in text
    assert all(
        (folder / "report" / f"{name}.png").stat().st_size > 5000 for name in ("loss", "vae")
    )


def test_completion_beats_the_mean_shape(corresponding):
    rows = report_rows(corresponding)
    assert float(rows["ShapeVAE"][0]) < 0.5 * float(rows["The mean shape"][0])


def test_samples_are_reported_whole_and_new(crossed):
    rows = report_rows(crossed)
    whole, _, coverage, accuracy, distance = rows["ShapeVAE"]
    assert whole.strip() == "100%"
    assert float(coverage) > 40
    assert float(accuracy) < 80
    assert float(distance) > 0.5 * float(rows["Held-out shapes"][-1])


@pytest.mark.parametrize("kind", ["meshed", "crossed"])
@pytest.mark.parametrize("file_format", ["obj", "glb"])
def test_a_part_keeps_its_examples_faces_uvs_and_materials(request, kind, file_format, tmp_path):
    folder = request.getfixturevalue(kind)
    options = ["--model", str(folder), "--format", file_format, "--count", "3"]
    assert shapewright.main(["generate", "--out", str(tmp_path), *options]) == 0
    about = load_model(folder).description
    for source, shape in zip(find_sources(tmp_path, []), sampled(folder, 3), strict=True):
        made = source.surfaces(Y_UP)
        for label in ("stem", "shade"):
            style = about.styles.get(shape.arrangement.option(label))
            name = style.title if style else "00"
            (given,) = find_sources(folder.parent / "shapes" / f"{name}.obj", [])
            ours, theirs = made[label], given.surfaces(Y_UP)[label]
            assert len(ours.quads) == len(theirs.quads)
            gaps, faces = KDTree(painted(ours)).query(painted(theirs))
            assert gaps.max() < 1e-3
            looks = (np.array(each.looks([]))[each.face_materials] for each in (ours, theirs))
            for look, original in zip(next(looks)[faces], next(looks), strict=True):
                if (kind, original.name) == ("meshed", "trim"):  # there, a piece has one material
                    continue
                np.testing.assert_allclose(look.colour, original.colour, atol=2e-3)
                assert look.maps.get("colour") == original.maps.get("colour")


def painted(part):
    """Each triangle's UVs, whichever corner it begins at."""
    return np.sort(part.uvs[:, :3], axis=1).reshape(-1, 6)


@pytest.mark.parametrize("decoder", ["vae", "fa"])
def test_crossed_parts_stay_joined_mirrored_and_on_the_floor(crossed, decoder):
    shapes = sampled(crossed, 30, decoder=decoder, invention=1, adventure=1.5)
    assert np.mean([len({*s.arrangement.options.values()} - {"none"}) > 1 for s in shapes]) > 0.8
    for shape in shapes:
        surface = LabelledPart(shape.positions, shape.quads, np.zeros((len(shape.quads), 4, 2)))
        whole = stitched(surface)[0]  # a shade's trim is a part of its own
        assert not {"in pieces", "off the floor"} & {*faults(whole.positions, whole.quads)}
        stem = shape.positions[shape.layout.vertex_range(0)]
        assert abs(stem[:, 0].min() + stem[:, 0].max()) < 0.002
    assert np.std([shape.positions[:, 2].max() for shape in shapes]) > 0.1


def test_any_shade_goes_on_any_stem(crossed):
    kit = load_model(crossed).description.assortment.kit
    pairs = [(a, b) for a in kit.groups["stem"] for b in kit.groups["shade"]]
    assert len(pairs) > 500
    assert np.mean([kit.fit(("stem", a), ("shade", b)) for a, b in pairs]) > 0.95


def test_the_joints_carry_derivatives(crossed):
    decoder, (shape,) = load_model(crossed, "cpu").decoder("vae"), sampled(crossed, 1)
    latents, step = np.random.default_rng(0).standard_normal((2, 1, decoder.sizes.latents))
    ends = decoder.decode([shape.arrangement] * 2, latents + [[0.01], [-0.01]] * step).codes
    jacobian = decoder.decode([shape.arrangement], latents, jacobian=True).jacobian[0]
    assert np.abs(jacobian @ step[0]).max() > 0.01
    np.testing.assert_allclose((ends[0] - ends[1]) / 0.02, jacobian @ step[0], atol=3e-4)


def test_a_shape_in_blender_has_just_its_own_materials_through_a_toggle(blender, crossed):
    def worn(target):
        slots = {face.material_index for face in target.data.polygons}
        return {target.data.materials[slot].name for slot in slots}

    about = load_model(crossed).description
    blender.ops.shapewright.sample(model=str(crossed), count=1, style="type2")
    target = blender.context.object
    assert len(target.data.materials) == len(worn(target)) >= 4
    blender.ops.shapewright.toggle_part(part="shade", option="type5")
    wanted = about.finish("original")[about.roles["shade.type5"]].name
    assert [name for name in worn(target) if wanted in name]
    assert len(worn(target)) >= 4
    assert len(target.data.materials) <= 8


@pytest.mark.parametrize("file_format", ["obj", "glb"])
def test_generated_files_open_in_another_reader(folder, tmp_path, file_format):
    options = ["--model", str(folder), "--format", file_format, "--height", "0.8"]
    assert shapewright.main(["generate", "--out", str(tmp_path), *options]) == 0
    assert trimesh.load_scene(tmp_path / f"000000.{file_format}").bounds[1, 1] == pytest.approx(
        0.8, abs=0.002
    )


def test_the_panel_samples_completes_and_toggles(blender, folder):
    blender.ops.shapewright.sample(model=str(folder), count=1, seed=2)
    target = blender.context.object
    whole, faces = points(target), len(target.data.polygons)
    delete(target, lambda place: place.x > 0.001)
    blender.ops.shapewright.complete()
    blender.ops.object.mode_set(mode="OBJECT")
    assert (len(points(target)), len(target.data.polygons)) == (len(whole), faces)
    assert KDTree(points(target)).query(whole)[0].max() < 0.004
    had = "switch" in target.vertex_groups
    for present in (not had, had):
        blender.ops.shapewright.toggle_part(part="switch")
        assert ("switch" in target.vertex_groups) == present
        assert not present or group(target, "switch")[:, 1].max() < 0
    blender.ops.object.mode_set(mode="EDIT")
    blender.ops.mesh.select_all(action="SELECT")
    if "shade_2" in target.vertex_groups:  # its trim
        blender.ops.mesh.remove_doubles(threshold=2e-4)
    blender.ops.object.mode_set(mode="OBJECT")
    assert is_closed(target)


def test_someone_elses_lamp_is_completed(folder, tmp_path):
    whole = trimesh.util.concatenate(list(lamp(100).values()))
    sliced = trimesh.intersections.slice_faces_plane(
        whole.vertices, whole.faces, np.array([1, 0, 0]), np.zeros(3)
    )
    trimesh.Trimesh(sliced[0] @ Y_UP.T, sliced[1]).export(tmp_path / "half.obj")
    files = [str(tmp_path / "half.obj"), "--out", str(tmp_path / "whole.obj")]
    assert shapewright.main(["complete", *files, "--model", str(folder)]) == 0
    assert read_mesh(tmp_path / "whole.obj").positions[:, 0].min() == pytest.approx(
        whole.bounds[0, 0], abs=0.03
    )


def test_a_model_of_things_unlike_furniture_in_size_is_fitted_at_its_own(meshed, monkeypatch):
    whole = trimesh.util.concatenate(list(lamp(100).values()))
    monkeypatch.setattr(plain, "FURNITURE", (5, 10))
    found = rebuild((whole.vertices, whole.faces), model=load_model(meshed, "cpu").scaled(1))
    assert found.registration.model.bases.scale != pytest.approx(1, abs=0.05)
    for positions in (found.positions, found.shape.positions):
        np.testing.assert_allclose(np.ptp(positions, axis=0), whole.extents, atol=0.025)


def test_keypoints_can_be_skinned(blender, dotted):
    blender.ops.shapewright.sample(model=str(dotted), count=1)
    target = blender.context.object
    blender.ops.shapewright.skin()
    blender.ops.shapewright.skin()
    skin = target.evaluated_get(blender.context.evaluated_depsgraph_get())
    assert len(target.modifiers) == 1
    assert len(skin.data.polygons) > 1000
    assert np.median(KDTree(points(skin)).query(points(target))[0]) < 0.008
    assert KDTree(points(target)).query(points(skin))[0].max() < 0.03


def test_a_stopped_run_resumes_without_reading_again(meshed, monkeypatch, capsys):
    version = json.loads((meshed / "model.json").read_text())["version"]
    monkeypatch.delattr(fit, "read_all")
    assert run_fit(meshed.parent) == 0
    assert json.loads((meshed / "model.json").read_text())["version"] == version
    assert "Left out broken.obj" in capsys.readouterr().out


def test_running_out_of_minutes_still_gives_a_model(meshed, tmp_path, monkeypatch):
    (tmp_path / "shapes").symlink_to(meshed.parent / "shapes")
    clock = iter(range(0, 10**6, 10))
    monkeypatch.setattr(fit, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    assert run_fit(tmp_path, "--minutes", 0.1) == 0
    curve = fit.Checkpoints(next((tmp_path / "runs").iterdir())).load("vae")[2]
    assert curve[-1][0] < 30
    assert len(next(Sampler(load_model(tmp_path / "lamp"), Request()).shapes([0])).positions) > 50


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [(0, [], "has 0 shapes"), (4, [], "Only 4 shapes"), (4, ["--minutes", 0], "more than 0")],
)
def test_what_cannot_be_trained_on_is_told_so(tmp_path, capsys, count, options, message):
    (tmp_path / "shapes").mkdir()
    for seed in range(count):
        save(lamp(6 * seed), tmp_path / "shapes", str(seed), "g")
    assert run_fit(tmp_path, *options) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "lamp").exists()


def test_a_folder_of_other_work_is_not_overwritten(tmp_path, capsys):
    (tmp_path / "lamp" / "thumbnails").mkdir(parents=True)
    assert run_fit(tmp_path) == 1
    assert "is not a model" in capsys.readouterr().err


def test_a_collection_is_exported_as_fit_reads_it(blender, tmp_path):
    blender.ops.shapewright.sample(count=2, style="folding")
    blender.ops.shapewright.sample(count=1, style="folding", separate_parts=True)
    first = blender.context.scene.objects[0]
    first.name, first.rotation_euler.z = "../odd: name", 1
    blender.ops.shapewright.export_collection(directory=str(tmp_path / "out"))
    shapes = [source.surfaces(Y_UP) for source in find_sources(tmp_path / "out", [])]
    assert len(shapes) == 3
    for shape in (shapes[0], shapes[2]):
        np.testing.assert_allclose(shape["seat"].positions, group(first, "seat"), atol=1e-5)
    with pytest.raises(RuntimeError, match="would be overwritten"):
        blender.ops.shapewright.export_collection(directory=str(tmp_path / "out"))
    assert [path.suffix for path in tmp_path.rglob("*")] == ["", ".obj", ".obj", ".obj"]


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1)])
def test_an_imported_chair_is_exported_standing_however_it_is_turned(blender, tmp_path, scale):
    shapewright.main(["generate", "--format", "obj", "--out", str(tmp_path / "in")])
    blender.ops.wm.obj_import(filepath=str(source := tmp_path / "in" / "000000.obj"))
    (target,) = blender.context.selected_objects
    target.rotation_euler.z, target.location, target.scale = 2.5, (3, 4, 0), scale
    blender.ops.shapewright.export_collection(directory=str(tmp_path / "out"))
    ours, theirs = (read_mesh(p).positions for p in (next((tmp_path / "out").iterdir()), source))
    assert KDTree(ours).query(theirs * scale)[0].max() < 1e-5


def test_a_part_with_three_faces_on_an_edge_is_completed(blender, tmp_path):
    for seed in range(10):
        parts = lamp(2 * seed)
        base, edge = parts["base"], parts["base"].edges_unique[-1].tolist()
        wall = [*edge, len(base.vertices)]
        closed = [wall, [edge[1], edge[0], wall[2] + 1], [wall[2], edge[1], wall[2] + 1]]
        closed.append([edge[0], wall[2], wall[2] + 1])
        tips = base.vertices[edge].mean(0) * [1.2, 1.2, 1] + [[0, 0, 0.02], [0.01, 0.01, 0.03]]
        parts["base"] = trimesh.Trimesh(
            [*base.vertices, *tips], [*base.faces, *closed], process=False
        )
        save(parts, tmp_path / "shapes", str(seed), "g")
    assert run_fit(tmp_path, "--minutes", "0.01") == 0
    blender.ops.shapewright.sample(model=str(tmp_path / "lamp"), count=1)
    target = blender.context.object
    faces = len(target.data.polygons)
    delete(target, lambda place: place.z < 0.05 and place.z > 0.02)
    blender.ops.shapewright.complete()
    blender.ops.object.mode_set(mode="OBJECT")
    assert len(target.data.polygons) == faces
