import bpy  # noqa: F401  # bmesh is only there once this is
import bmesh
import numpy as np
import pytest
from joinery import faults, uv_overlap
from mathutils import Matrix
from scenes import delete, edit, faces, group, is_closed, points, uvs, values
from scipy.spatial import KDTree

from shapewright.blender import patching
from shapewright.editing.saved import part_key
from shapewright.model.decoder import DECODERS
from shapewright.model.folders import find_model
from shapewright.model.loading import load_description

STYLES = load_description(find_model("chair")).styles


def chair(blender, style="slat_back", **options):
    blender.ops.shapewright.sample(count=1, style=style, **{"seed": 1} | options)
    return blender.context.object


def by_part(target):
    keys = values(target.data.attributes["shapewright_part"].data, "value", 1, "i4").ravel()
    places = points(target)
    return {key: places[keys == key] for key in np.unique(keys)}


def independent(one, other):
    """The parts that the corpus builds alike in both arrangements, at any usual proportions."""
    from shapewright_training.corpus.lattice import surface_points
    from shapewright_training.kits.chairs import CHAIRS

    preset = next(each for each in CHAIRS.presets if each.name == one.style)
    names, random = set(one.parts) & set(other.parts), np.random.default_rng(0)
    for _ in range(4):
        sizes = CHAIRS.measurements(preset, random, 1.5)
        a, b = (CHAIRS.build(sizes, each.options, names) for each in (one, other))
        names = {n for n in names if np.allclose(*map(surface_points, (a[n], b[n])), atol=1e-4)}
    return names


def furthest(a, b):
    return max(KDTree(a).query(b)[0].max(), KDTree(b).query(a)[0].max())


@pytest.mark.parametrize("detail", ["high", "low"])
@pytest.mark.parametrize("decoder", DECODERS)
def test_complete_restores_deleted_vertices_from_edit_mode(blender, decoder, detail):
    target = chair(blender, decoder=decoder, detail=detail)
    whole, groups = (
        points(target),
        {g.name: len(group(target, g.name)) for g in target.vertex_groups},
    )
    slots, sharp = (
        sorted(f.material_index for f in target.data.polygons),
        sum(e.use_edge_sharp for e in target.data.edges),
    )
    delete(target, lambda co: co.y < -0.05 or (co.x > 0 and co.z > 0.7))
    kept = points(target)
    assert blender.ops.shapewright.complete(decoder=decoder) == {"FINISHED"}
    assert target.mode == "EDIT"
    blender.ops.object.mode_set(mode="OBJECT")
    assert (points(target)[: len(kept)] == kept).all()
    assert len(points(target)) == len(whole)
    assert furthest(points(target), whole) < 0.02
    assert is_closed(target)
    assert {g.name: len(group(target, g.name)) for g in target.vertex_groups} == groups
    assert sorted(face.material_index for face in target.data.polygons) == slots
    assert sum(edge.use_edge_sharp for edge in target.data.edges) == sharp
    assert uv_overlap(uvs(target, "Bake")) < 0.002


def test_no_step_shows_where_new_geometry_meets_a_sculpted_boundary(blender):
    target = chair(blender, "upholstered_dining")
    back = {tuple(point) for point in group(target, "back")}

    def bulge(mesh):
        for vertex in mesh.verts:
            if tuple(vertex.co) in back:
                vertex.co.y += 0.03 * np.sin(12 * vertex.co.x + 1) * (vertex.co.z - 0.4)

    edit(target, bulge)
    sculpted = points(target)
    delete(target, lambda co: co.z > 0.72)
    count = len(points(target))
    blender.ops.shapewright.complete()
    blender.ops.object.mode_set(mode="OBJECT")
    edges = np.sort([edge.vertices for edge in target.data.edges])
    old, new = points(target)[edges[(edges[:, 0] < count) & (edges[:, 1] >= count)].T]
    assert len(old) > 20
    assert KDTree(sculpted).query(new)[0].mean() < 0.1 * np.linalg.norm(new - old, axis=1).mean()


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("scale", [(2, 2, 2), (-1, 1.5, 0.8)])
def test_editing_works_after_moving_renaming_duplicating_and_reopening(
    blender, tmp_path, scale, applied
):
    target = chair(blender)
    target.location, target.rotation_euler, target.scale = (3, 1, 2), (0.4, 0.2, 2), scale
    blender.ops.object.transform_apply(location=applied, rotation=applied, scale=applied)
    blender.ops.object.duplicate()
    blender.context.object.name = "Stuhl é"
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    target = blender.context.object
    whole = points(target)
    delete(target, lambda co: co.x > np.median(whole[:, 0]))
    blender.ops.object.mode_set(mode="OBJECT")
    blender.ops.shapewright.complete()
    assert furthest(points(target), whole) < 0.02
    blender.ops.shapewright.toggle_part(part="arms", option="curved")
    assert is_closed(target)
    assert KDTree(whole).query(group(target, "arms"))[0].min() < 0.03


def test_deleted_faces_come_back_but_remodelled_ones_are_left_alone(blender):
    target = chair(blender)
    count = len(target.data.polygons)
    edit(
        target, lambda mesh: bmesh.ops.delete(mesh, geom=mesh.faces[:][::50], context="FACES_ONLY")
    )
    blender.ops.shapewright.complete()
    blender.ops.object.mode_set(mode="OBJECT")
    assert len(target.data.polygons) == count

    def remodel(mesh):
        bmesh.ops.triangulate(mesh, faces=mesh.faces[:100])
        bmesh.ops.dissolve_verts(mesh, verts=mesh.verts[:][-40:-38])
        bmesh.ops.subdivide_edges(mesh, edges=mesh.edges[:][900:1200], cuts=1)

    edit(target, remodel)
    blender.ops.object.mode_set(mode="OBJECT")
    before = len(points(target)), len(target.data.polygons)
    blender.ops.shapewright.complete()
    assert (len(points(target)), len(target.data.polygons)) == before


@pytest.mark.parametrize("style", STYLES)
def test_every_toggle_gives_a_sound_chair_and_moves_only_what_depends_on_it(blender, model, style):
    for part in STYLES[style].toggles:
        target = chair(blender, style, detail="medium", invention=0)
        before, had = by_part(target), patching.read_saved(model, target).arrangement
        blender.ops.shapewright.toggle_part(part=part)
        after, has = by_part(target), patching.read_saved(model, target).arrangement
        assert after.keys() != before.keys(), part
        assert faults(points(target), faces(target)) == [], part
        for name in independent(had, has):
            key = part_key(model.parts[name])
            if model.parts[name].exists_at("medium"):
                assert np.array_equal(before[key], after[key]), (part, name)


@pytest.mark.parametrize("decoder", DECODERS)
def test_arms_go_on_and_off_the_same_chair(blender, decoder):
    target = chair(blender)
    # A padded seat would draw in to clear the arms.
    blender.ops.shapewright.toggle_part(part="seat", option="board")
    blender.ops.shapewright.toggle_part(part="arms", option="none")
    bare, bare_uvs = points(target), uvs(target)
    blender.ops.shapewright.toggle_part(part="arms", decoder=decoder)
    assert 0.6 < group(target, "arms")[:, 2].max() < 0.76
    assert (uvs(target)[: len(bare_uvs)] == bare_uvs).all()
    assert uv_overlap(uvs(target, "Bake")) < 1e-4
    blender.ops.shapewright.toggle_part(part="arms", decoder=decoder)
    assert (points(target) == bare).all()
    assert "arms" not in target.vertex_groups


def test_a_shell_keeps_its_height_when_it_gains_arms(blender):
    for seed in range(4):
        target = chair(blender, "shell", seed=seed)
        height = points(target)[:, 2].max()
        blender.ops.shapewright.toggle_part(part="arms")
        assert points(target)[:, 2].max() == pytest.approx(height, abs=0.006)


def test_the_users_own_work_survives(blender):
    target = chair(blender)
    target.data.materials.append(blender.data.materials.new("Mine"))
    for face in target.data.polygons:
        face.material_index = 3
    target.vertex_groups.new(name="mine").add([0], 0.5, "REPLACE")
    target.shape_key_add()
    target.shape_key_add().data[0].co.z += 0.01
    edit(
        target,
        lambda mesh: bmesh.ops.create_cube(mesh, size=0.1, matrix=Matrix.Translation((0, 0, 2))),
    )
    delete(target, lambda co: co.y > 0.1 and co.z < 0.2)
    blender.ops.shapewright.complete()
    blender.ops.shapewright.toggle_part(part="arms", option="flat")
    blender.ops.object.mode_set(mode="OBJECT")
    assert (points(target)[:, 2] > 1.9).sum() == 8
    assert sum(face.material_index != 3 for face in target.data.polygons) == 6
    assert len(group(target, "mine")) == 1
    basis, key = (
        np.array([p.co for p in block.data]) for block in target.data.shape_keys.key_blocks
    )
    np.testing.assert_allclose(basis, points(target))
    assert np.abs(key - basis).sum() == pytest.approx(0.01, abs=1e-5)


def test_each_operator_is_one_undo_step(blender):
    def size():
        return len(blender.context.object.data.vertices)

    blender.ops.ed.undo_push()
    blender.ops.shapewright.sample("EXEC_DEFAULT", True, count=3, style="slat_back")
    before = size()
    blender.ops.shapewright.toggle_part("EXEC_DEFAULT", True, part="arms")
    assert size() != before
    blender.ops.ed.undo()
    assert size() == before
    blender.ops.ed.undo()
    assert len(blender.context.scene.objects) == 0


def test_impossible_edits_say_why_and_change_nothing(blender):
    target = chair(blender, "folding")
    before = points(target)
    with pytest.raises(RuntimeError, match="cannot have arms: that needs base="):
        blender.ops.shapewright.toggle_part(part="arms")
    assert (points(target) == before).all()
    for style in ("ANY", "folding"):
        blender.ops.shapewright.sample(count=2, style=style)
        blender.ops.object.join()
        with pytest.raises(RuntimeError, match="more than one shape"):
            blender.ops.shapewright.complete()
    blender.ops.mesh.primitive_cube_add()
    with pytest.raises(RuntimeError, match=r"life size|does not look like"):
        blender.ops.shapewright.toggle_part(part="arms")


def test_alternatives_differ_from_each_other_and_are_all_sound(blender):
    results = []
    for alternative in range(4):
        target = chair(blender)
        delete(target, lambda co: co.z > 0.48)
        blender.ops.shapewright.complete(alternative=alternative)
        blender.ops.object.mode_set(mode="OBJECT")
        assert faults(points(target), faces(target)) == []
        results.append(points(target))
    assert np.ptp(results, axis=0).max() > 0.01


def test_every_selected_chair_follows_the_active_ones_toggle_if_it_can(blender, capfd):
    chairs = [
        chair(blender, style, detail="low") for style in ("folding", "spindle_back", "office_task")
    ]
    chairs += [chair(blender, detail="low") for _ in range(2)]
    blender.ops.shapewright.toggle_part(part="arms", option="none")
    blender.ops.object.select_all(action="SELECT")
    folding = points(chairs[0])
    for has_arms in (True, False):
        blender.ops.shapewright.toggle_part(part="arms")
        assert ["arms" in each.vertex_groups for each in chairs[1:]] == [has_arms] * 4
        assert all(map(is_closed, chairs))
    assert (points(chairs[0]) == folding).all()


def test_complete_and_reroll_act_on_every_selected_chair(blender):
    chairs = [chair(blender, detail="low") for _ in range(2)]
    blender.ops.object.select_all(action="SELECT")
    whole = points(chairs[0])
    for each in chairs:
        delete(each, lambda place: place.z < 0.2)
    blender.ops.object.mode_set(mode="OBJECT")
    blender.ops.shapewright.complete()
    assert [len(points(each)) for each in chairs] == [len(whole)] * 2
    blender.ops.shapewright.reroll()
    assert min(furthest(points(chairs[0]), other) for other in (whole, points(chairs[1]))) > 0.005
