import numpy as np
import pytest
from carpentry import BOXES, box_chair, cut
from scenes import census, edit, fingerprint, group, is_closed, points

from shapewright import api
from shapewright.blender import baking, meshes
from shapewright.blender.baked import new_material, read_pixels
from shapewright.blender.external import SelectedMeshes
from shapewright.blender.growing import grow
from shapewright.blender.welding import seam_corners
from shapewright.errors import ShapewrightError
from shapewright.geometry.pieces import Piece
from shapewright.geometry.polygons import Polygons
from shapewright.steps import run_to_end


def imported(blender, source, units=1):
    mesh = blender.data.meshes.new("theirs")
    mesh.from_pydata((units * source.vertices).tolist(), [], source.faces.tolist())
    target = blender.data.objects.new("theirs", mesh)
    blender.context.collection.objects.link(target)
    blender.context.view_layer.objects.active = target
    target.select_set(True)
    return target


@pytest.mark.parametrize("mirror", [1, -1])
def test_the_button_completes_an_external_chair(blender, mirror):
    target = imported(blender, cut(box_chair(), (0, 0, 0.25), (0, 0, 1)), 100)
    target.scale, target.location = (0.01 * mirror, 0.01, 0.01), (5, 5, 0)
    target.rotation_euler.z = 1
    before = points(target)
    blender.ops.shapewright.complete()
    assert (points(target)[: len(before)] == before).all()
    assert points(target)[:, 2].min() == pytest.approx(0, abs=0.2)
    assert not target.data.validate()
    soles = [face for face in target.data.polygons if face.center.z < 0.02]
    assert soles
    assert all(face.normal.z < 0 for face in soles)


def test_a_chair_in_several_objects_gets_its_leg_back_in_the_legs_material(blender):
    legs = imported(blender, box_chair(without=BOXES.keys() - {"front_right"}))
    legs.data.materials.append(blender.data.materials.new("Legs"))
    target = imported(blender, box_chair(without=["front_left", "front_right"]))
    count = len(target.data.polygons)
    blender.ops.shapewright.complete()
    materials = [target.data.materials[face.material_index] for face in target.data.polygons]
    assert materials == [None] * count + [legs.data.materials[0]] * 12


def test_arms_can_be_added_to_an_external_chair(blender):
    target = imported(blender, box_chair())
    count = len(points(target))
    blender.ops.shapewright.toggle_part(part="arms")
    arms = points(target)[count:]
    assert 0.6 < arms[:, 2].max() < 0.75
    assert np.abs(arms[:, 0]).min() > 0.14
    assert arms[:, 1].max() > 0.16, "they reach the posts"
    with pytest.raises(RuntimeError, match="has back already"):
        blender.ops.shapewright.toggle_part(part="back")


def test_parts_are_labelled(blender, monkeypatch):
    monkeypatch.setattr("shapewright.blender.external.GROUPED", 5)  # so each takes several steps
    target = imported(blender, box_chair())
    blender.ops.shapewright.label_parts()
    assert group(target, "front_legs")[:, 1].max() < -0.15
    assert group(target, "rear_legs")[:, 1].min() > 0.15
    assert group(target, "top_rail")[:, 2].min() > 0.8
    assert all(vertex.groups for vertex in target.data.vertices)


def test_a_rebuilt_chair_stands_in_the_originals_place_and_can_be_edited(blender):
    theirs = imported(blender, box_chair(), 100)
    theirs.location, theirs.rotation_euler.z = (300, 0, 0), np.pi / 2
    blender.ops.shapewright.rebuild()
    ours = blender.context.object
    assert ours != theirs
    assert is_closed(ours)
    world = np.array([ours.matrix_world @ vertex.co for vertex in ours.data.vertices])
    np.testing.assert_allclose([world.min(0), world.max(0)], [[279, -22, 0], [321, 22, 92]], atol=4)
    assert blender.ops.shapewright.reroll() == {"FINISHED"}


def legless():
    """Without the side rails, which would share edges with the aprons."""
    return cut(box_chair(without=["rail_-0.19", "rail_0.19"]), (0, 0, 0.25), (0, 0, 1))


def legs_for(blender, target):
    """Add what a level cut at 0.25 m took from the box chair, whatever a model would make of it."""
    lost = cut(box_chair(), (0, 0, 0.25), (0, 0, -1))
    blender.context.view_layer.update()
    matrix = np.array(target.matrix_world)[:3]
    mesh = Polygons.of(lost.vertices @ matrix[:, :3].T + matrix[:, 3], lost.faces)
    piece = Piece(mesh, np.zeros((lost.faces.size, 2)), np.zeros(len(lost.faces), int))
    selected = run_to_end(SelectedMeshes(blender.context).read())
    steps = selected.add(piece.inside_out() if target.scale.x < 0 else piece)
    before = fingerprint(target), census()
    assert all((fingerprint(target), census()) == before for _ in steps)  # so it can be cancelled
    return lost


@pytest.mark.parametrize("keys", [0, 2])
@pytest.mark.parametrize("mirror", [1, -1])
def test_welding_closes_the_seams_and_keeps_the_users_data(blender, mirror, keys):
    target = imported(blender, legless())
    target.scale, target.location = (2 * mirror, 2, 2), (50, 5, 0)
    mesh, random = target.data, np.random.default_rng(0)
    count, corners = len(mesh.vertices), len(mesh.loops)
    mesh.uv_layers.new().uv.foreach_set("vector", random.random(2 * corners))
    mesh.shade_smooth()
    mesh.normals_split_custom_set(
        np.array([n.vector for n in mesh.corner_normals]) + 0.2 * random.random((corners, 3))
    )
    target.vertex_groups.new().add(range(count), 0.3, "REPLACE")
    added = [target.shape_key_add().name for _ in range(keys)]
    for name in added[1:]:
        mesh.shape_keys.key_blocks[name].data.foreach_set("co", random.random(3 * count))

    def data():
        return [
            [(*v.co, v.groups[0].weight) for v in mesh.vertices[:count]],
            [p.co[:] for name in added for p in mesh.shape_keys.key_blocks[name].data[:count]],
            [corner.vector[:] for corner in mesh.uv_layers[0].uv[:corners]],
            [corner.vector[:] for corner in mesh.corner_normals[:corners]],
        ]

    before = data()
    legs_for(blender, target)
    assert is_closed(target)
    for old, new in zip(before, data(), strict=True):
        np.testing.assert_allclose(new, old, atol=1e-4)


def test_soup_is_not_welded(blender):
    soup = legless()
    soup.unmerge_vertices()
    lost = legs_for(blender, target := imported(blender, soup))
    assert len(points(target)) == len(soup.vertices) + len(lost.vertices)


def test_a_loop_that_is_only_partly_met_is_not_welded():
    square = Polygons.of(
        np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]), np.arange(4)[None]
    )
    tent = np.vstack([square.positions, [0.5, 0.5, -1]])
    walls = np.array([[1, 0, 4], [2, 1, 4], [3, 2, 4], [0, 3, 4]])
    assert len(seam_corners(square, Polygons.of(tent, walls))[0]) == 4
    assert len(seam_corners(square, Polygons.of(tent, walls[:3]))[0]) == 0


def test_a_face_whose_corners_are_welded_together_stays_valid(blender):
    def filled(mesh, points, faces):
        polygons = Polygons.of(np.array(points, float), np.array(faces))
        meshes.fill(mesh, polygons, *polygons.edges)
        return mesh

    target = filled(blender.data.meshes.new("own"), np.eye(3), [[0, 1, 2]])
    with meshes.scratch() as extra:
        filled(extra, [(0, 1, 0), (1, 0, 0), (1, 0, 0), (1, 1, 0)], [[0, 1, 2, 3]])
        run_to_end(grow(target, extra, {0: 1, 1: 0, 2: 0}))
    assert [len(face.vertices) for face in target.polygons] == [3, 3]
    assert not target.validate()


def test_a_completed_cut_is_closed(blender):
    target = imported(blender, legless())
    blender.ops.shapewright.complete()
    assert is_closed(target)


def test_a_selection_or_else_a_cube_says_where(blender, monkeypatch):
    def spy(_mesh, **options):
        asked.append(options)
        raise ShapewrightError("Enough.")

    def box(**options):
        with pytest.raises(RuntimeError, match="Enough"):
            blender.ops.shapewright.complete(**options)
        return asked[-1]["where"]

    def select(chosen):
        edit(target, lambda mesh: [setattr(v, "select", chosen(v.co)) for v in mesh.verts])

    asked, target = [], imported(blender, box_chair())
    monkeypatch.setattr(api.complete, "steps", spy)
    target.location.x, blender.context.scene.unit_settings.scale_length = 1, 0.5
    assert box(alternative=3) is None
    assert asked[-1]["alternative"] == 3
    blender.context.collection.objects.link(cube := blender.data.objects.new("Here", None))
    cube.select_set(True)
    assert box() is None
    cube.empty_display_type, cube.empty_display_size = "CUBE", 2
    cube.location, cube.scale = (0, 0, 2), (1, -2, 1)
    select(lambda _: True)
    np.testing.assert_allclose(box(), [[-1, -2, 0], [1, 2, 2]])
    select(lambda at: at.z < 0.01 and at.x > 0)
    np.testing.assert_allclose(box(), [[0.585, -0.1, 0], [0.605, 0.1, 0]], atol=1e-6)
    assert target.mode == "EDIT"
    blender.ops.object.mode_set(mode="OBJECT")
    np.testing.assert_allclose(box(), [[-1, -2, 0], [1, 2, 2]])


def painted(blender, source, colour, normal=(0.5, 0.5, 1)):
    """In centimetres, and of metal, with a texture of that colour and a map of that normal."""
    target = imported(blender, source, 100)
    flat = np.array([target.data.vertices[corner.vertex_index].co for corner in target.data.loops])
    target.data.uv_layers.new().uv.foreach_set("vector", (flat[:, :2] + flat[:, 2:]).ravel())
    material, shader = new_material("Paint")
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    shader.inputs["Metallic"].default_value, bumps = 1, nodes.new("ShaderNodeNormalMap")
    link(bumps.outputs[0], shader.inputs["Normal"])
    for value, node, name in ((colour, shader, "Base Color"), (normal, bumps, "Color")):
        texture = nodes.new("ShaderNodeTexImage")
        texture.image = blender.data.images.new(name, 1, 1, is_data=node == bumps)
        texture.image.pixels = (*value, 1)
        link(texture.outputs[0], node.inputs[name])
    target.data.materials.append(material)
    return target


def baked_at(target, place, towards):
    """The colour and the normal map's value where a ray meets it, in metres in the world."""
    back = np.linalg.inv(target.matrix_world)[:3]
    face = target.ray_cast(back @ np.r_[100 * np.array(place), 1], back[:, :3] @ towards)[3]
    corners = target.data.polygons[face].loop_indices
    u, v = np.mean([target.data.uv_layers["Bake"].uv[i].vector for i in corners], axis=0)
    (material,) = target.data.materials
    images = [node.image for node in material.node_tree.nodes if node.type == "TEX_IMAGE"]
    assert all(image.packed_file for image in images)
    return [read_pixels(i)[int(v * i.size[1]), int(u * i.size[0]), :3] for i in images]


def test_a_bake_has_the_originals_look_and_keeps_it_through_edits(blender):
    seat, legs = {"seat"}, {"front_left", "front_right"}
    top = box_chair(without=BOXES.keys() - seat)
    painted(blender, top, (0.2, 0.4, 0.8), (0.8, 0.5, 0.9))
    top.invert()
    painted(blender, top, (1, 1, 1))  # the other side of the same faces
    (inside_out := box_chair(without=BOXES.keys() - legs)).invert()
    painted(blender, inside_out, (0, 1, 0))
    frame = imported(blender, box_chair(without=seat | legs), 100)
    colours = frame.data.color_attributes.new("Colour", "FLOAT_COLOR", "POINT").data
    colours.foreach_set("color", [1, 0, 0, 1] * len(colours))
    before, engine = census(), blender.context.scene.render.engine
    blender.ops.shapewright.rebuild(bake=True, texture_size=128)
    gained = {
        kind: count - before[kind] for kind, count in census().items() if count > before[kind]
    }
    assert gained == {"objects": 1, "meshes": 1, "materials": 1, "images": 2}
    assert [scene.render.engine for scene in blender.data.scenes] == [engine]

    ours = blender.context.object
    for change in (lambda: None, lambda: blender.ops.shapewright.toggle_part(part="arms")):
        change()
        colour, normal = baked_at(ours, (0.01, 0.01, 2), (0, 0, -1))
        assert colour == pytest.approx([0.2, 0.4, 0.8], abs=0.02)
        assert normal[2] == pytest.approx(0.9, abs=0.04)
        colour, normal = baked_at(ours, (0.19, -1, 0.2), (0, 1, 0))
        assert colour == pytest.approx([0, 1, 0], abs=0.02)
        assert normal[2] > 0.9
        assert baked_at(ours, (0.19, 1, 0.2), (0, -1, 0))[0] == pytest.approx([1, 0, 0], abs=0.02)


def test_a_bake_that_fails_leaves_the_scene_as_it_was(blender, monkeypatch):
    target = painted(blender, box_chair(), (1, 0, 0))
    monkeypatch.setattr(baking, "stand_ins", lambda *_: [])
    blender.ops.object.mode_set(mode="EDIT")
    before = census()
    with pytest.raises(RuntimeError, match="could not bake"):
        blender.ops.shapewright.rebuild(bake=True, texture_size=64)
    assert (census(), len(blender.data.scenes)) == (before, 1)
    assert (blender.context.selected_objects, target.mode) == ([target], "EDIT")


def test_a_point_cloud_is_not_baked(blender):
    (cloud := box_chair()).faces = []
    imported(blender, cloud)
    with pytest.raises(RuntimeError, match="point cloud has no surface"):
        blender.ops.shapewright.rebuild(bake=True)
