import bmesh
import numpy as np
import pytest
from joinery import faults
from scenes import edit, faces, group, points, uvs
from scipy.spatial import KDTree

from shapewright.model.decoder import DECODERS


def chair(blender, style="slat_back", seed=1, **options):
    blender.ops.shapewright.sample(count=1, style=style, seed=seed, **options)
    return blender.context.object


def seat_height(target):
    """By Blender's own ray casting."""
    hit, place, *_ = target.ray_cast((1e-4, 1e-4, 2), (0, 0, -1))
    assert hit
    return place.z * target.scale.z


@pytest.mark.parametrize("decoder", DECODERS)
def test_a_whole_batch_can_share_a_seat_height(blender, decoder):
    blender.ops.shapewright.sample(count=40, seed=2, seat_height=0.46, decoder=decoder)
    made = blender.context.scene.objects
    assert [seat_height(target) for target in made] == pytest.approx([0.46] * 40, abs=0.002)
    assert len({target.name.rpartition(" ")[0] for target in made}) > 15
    assert [faults(points(target), faces(target)) for target in made] == [[]] * 40


@pytest.mark.parametrize("detail", ["high", "low"])
def test_typed_dimensions_are_met_in_the_world(blender, detail):
    target = chair(blender, detail=detail)
    blender.ops.shapewright.toggle_part(part="arms", option="flat")
    target.scale = (1.05, 1, 1.02)
    wanted = {"seat_height": 0.47, "seat_width": 0.5, "seat_depth": 0.45, "height": 0.98}
    blender.ops.shapewright.set_dimensions(**wanted, arm_height=0.7)
    seat = np.ptp(group(target, "seat") * target.scale, axis=0)
    height, arms = (p[:, 2].max() * 1.02 for p in (points(target), group(target, "arms")))
    measured = [seat_height(target), seat[0], seat[1], height, arms]
    assert measured == pytest.approx([*wanted.values(), 0.7], abs=0.002)
    assert faults(points(target), faces(target)) == []


def test_the_back_leans_as_typed(blender):
    target = chair(blender)
    for degrees in (8, 14):
        blender.ops.shapewright.set_dimensions(back_angle=np.radians(degrees))
        every, top = points(target), group(target, "rear_legs")[:, 2].max()
        own = KDTree(group(target, "rear_legs")).query(every)[0] == 0
        edges = np.array([edge.vertices for edge in target.data.edges])
        ends = every[edges[own[edges].all(1)]]
        middles = []
        for height in (0.65 * top, 0.9 * top):
            a, b = ends[np.prod(ends[..., 2] - height, axis=1) < 0].swapaxes(0, 1)
            y = a[:, 1] + (b - a)[:, 1] * (height - a[:, 2]) / (b - a)[:, 2]
            middles.append((y.min() + y.max()) / 2)
        slope = (middles[1] - middles[0]) / (0.25 * top)
        assert np.degrees(np.arctan(slope)) == pytest.approx(degrees, abs=1)


def test_an_impossible_dimension_gives_the_range_and_changes_no_shape_of_the_batch(blender):
    stool, dining = chair(blender, "bar_stool"), chair(blender, "adirondack")
    stool.select_set(True)
    before = points(stool), points(dining)
    with pytest.raises(RuntimeError, match=r"Adirondack cannot have a seat height of 0\.740 m"):
        blender.ops.shapewright.set_dimensions(seat_height=0.74)
    with pytest.raises(RuntimeError, match=r"can be from 0\.\d+ m to 0\.\d+ m"):
        blender.ops.shapewright.set_dimensions(seat_height=1.2)
    assert all((points(t) == was).all() for t, was in zip((stool, dining), before, strict=True))
    with pytest.raises(RuntimeError, match="can be from"):
        blender.ops.shapewright.sample(seat_height=3)
    with pytest.raises(RuntimeError, match="has no arm height"):
        blender.ops.shapewright.sample(style="folding", arm_height=0.6)


@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize("style", ["slat_back", "windsor", "office_task", "easy_chair"])
def test_reroll_never_moves_locked_parts_and_the_rest_stays_joined(blender, style, decoder):
    target = chair(blender, style)
    target.vertex_groups["seat"].lock_weight = True
    seat, before = group(target, "seat"), points(target)
    blender.ops.shapewright.reroll(seed=3, decoder=decoder)
    assert (group(target, "seat") == seat).all()
    assert np.abs(points(target) - before).max() > 0.01
    assert faults(points(target), faces(target)) == []


def test_more_like_this_strays_further_with_strength(blender):
    target, spreads = chair(blender), []
    for strength in (0.1, 0.8):
        blender.context.view_layer.objects.active = target
        blender.ops.shapewright.more_like_this(count=6, strength=strength)
        copies = blender.context.selected_objects
        spreads.append(np.mean([np.abs(points(copy) - points(target)).mean() for copy in copies]))
    assert 0 < 4 * spreads[0] < spreads[1]
    assert len({tuple(made.location) for made in blender.context.scene.objects}) == 13


@pytest.mark.parametrize("style", ["slat_back", "ladder_back"])
def test_blend_goes_part_of_the_way_to_the_other_chair(blender, style):
    other, target = chair(blender, style, 5, height=1.06), chair(blender, height=0.86)
    other.select_set(True)
    blender.ops.shapewright.blend(share=0.5)
    assert points(target)[:, 2].max() == pytest.approx(0.96, abs=0.025)


def test_sliders_move_the_shape_most_along_the_first_direction_and_back_again(blender):
    target = chair(blender)
    before, moved = points(target), []
    for direction in np.eye(6)[[0, 5]]:
        blender.ops.shapewright.explore(amounts=direction)
        moved.append(np.linalg.norm(points(target) - before))
        blender.ops.shapewright.explore(amounts=-direction)
        assert np.abs(points(target) - before).max() < 0.002
    assert moved[0] > 2 * moved[1] > 0


def test_the_chair_follows_moved_vertices_which_stay_where_they_were_put(blender):
    target = chair(blender)
    before = points(target)
    handles = np.flatnonzero((before[:, 2] > before[:, 2].max() - 0.03) & (before[:, 0] > 0.15))

    def lift(mesh):
        for vertex in np.array(mesh.verts[:])[handles]:
            vertex.co.z += 0.05

    edit(target, lift)
    dragged = points(target)
    blender.ops.shapewright.follow()
    after = points(target)
    assert (after[handles] == dragged[handles]).all()
    left_top = [p[p[:, 0] < -0.15, 2].max() for p in (before, after)]
    assert left_top[1] - left_top[0] == pytest.approx(0.05, abs=0.008)
    with pytest.raises(RuntimeError, match="No vertex has been moved"):
        blender.ops.shapewright.follow()


def test_the_users_work_survives_latent_editing(blender):
    target = chair(blender)
    edit(
        target,
        lambda mesh: bmesh.ops.subdivide_edges(
            mesh, edges=mesh.edges[:], cuts=1, use_grid_fill=True
        ),
    )
    blender.ops.object.mode_set(mode="OBJECT")
    target.modifiers.new("Mine", "WEIGHTED_NORMAL")
    target.shape_key_add()
    twin, bake = target.copy(), uvs(target, "Bake")
    blender.ops.shapewright.set_dimensions(height=1.05)
    assert points(twin)[:, 2].max() == pytest.approx(1.05, abs=0.002)
    assert (uvs(target, "Bake") == bake).all()
    assert len(target.modifiers) == 1
    np.testing.assert_allclose(
        [p.co for p in target.data.shape_keys.key_blocks[0].data], points(target)
    )
    assert faults(points(target), faces(target)) == []
