"""Each format, through someone else's reader."""

import json
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import bpy
import mujoco
import numpy as np
import pytest
import trimesh
from khronos import faults_in
from mathutils import Matrix, Vector
from PIL import Image
from scipy.spatial import KDTree

from shapewright import generate, sample
from shapewright.files import simulators
from shapewright.files.numerals import lines
from shapewright.geometry.faces import triangulate
from shapewright.model.finishes import to_linear
from shapewright.model.template import Part, PartMesh
from shapewright.shapes.layout import Layout
from shapewright.shapes.overlaps import Solids, outer_points
from shapewright.shapes.shape import Shape
from shapewright.shapes.solids import convex_pieces, hull


def solid(shape):
    return trimesh.Trimesh(shape.positions, triangulate(shape.quads), process=False)


def test_khronos_finds_no_fault_in_the_glb_files(tmp_path):
    generate(tmp_path / "chairs", 60)
    generate(tmp_path / "tables", 10, model="table", detail="low")
    generate(tmp_path / "dense", 1, subdivide=10)
    files = list(tmp_path.glob("*/*.glb"))
    assert len(files) == 71
    # The heaviest leave their tangents to the viewer, which is valid but draws a warning.
    heaviest = [path for path in files if b'"TANGENT"' not in path.read_bytes()]
    assert len(heaviest) < 8
    assert {m["code"] for m in faults_in(heaviest)} <= {"MESH_PRIMITIVE_GENERATED_TANGENT_SPACE"}
    assert faults_in([path for path in files if path not in heaviest]) == []


def append(filepath):
    with bpy.data.libraries.load(filepath, assets_only=True) as (there, here):
        here.objects = there.objects
    bpy.context.collection.objects.link(here.objects[0])


IMPORTERS = {
    "glb": lambda **file: bpy.ops.import_scene.gltf(**file),
    "obj": lambda **file: bpy.ops.wm.obj_import(**file),
    "ply": lambda **file: bpy.ops.wm.ply_import(**file),
    "fbx": lambda **file: bpy.ops.import_scene.fbx(**file),
    "usd": lambda **file: bpy.ops.wm.usd_import(**file),
    "blend": append,
}


@pytest.mark.parametrize("file_format", IMPORTERS)
def test_blender_imports_each_format_upright_and_life_size(file_format, blender, tmp_path):
    generate(
        folder := tmp_path / "stühle & co",
        2,
        seed=3,
        finish="oak_linen",
        style="danish",
        format=file_format,
    )
    assert not bpy.data.objects
    (path,) = folder.glob("000001.*")
    IMPORTERS[file_format](filepath=str(path))
    bpy.context.view_layer.update()
    (made,), (_, shape) = (
        [o for o in bpy.data.objects if o.type == "MESH"],
        sample(2, seed=3, style="danish"),
    )
    points = np.array([made.matrix_world @ vertex.co for vertex in made.data.vertices])
    assert KDTree(points).query(shape.positions)[0].max() < 1e-4
    assert len(made.data.loop_triangles) == 2 * len(shape.quads)
    if file_format != "ply":
        assert made.data.uv_layers
        assert made.data.materials[0]
    if file_format in ("glb", "fbx", "usd", "blend"):
        assert any(image.size[0] > 1 for image in bpy.data.images)
    if file_format in ("fbx", "usd"):  # which cannot tint a texture, so the wood's is brown itself
        colours = [np.reshape(i.pixels[:], (-1, 4)).mean(0) for i in bpy.data.images]
        assert any(red > 1.2 * blue for red, _, blue, _ in colours)


def test_a_folder_of_blend_files_is_an_asset_library_sorted_by_style(blender, tmp_path):
    generate(tmp_path, format="blend", style="windsor")
    with bpy.data.libraries.load(str(tmp_path / "000000.blend"), link=True) as (there, here):
        here.objects = there.objects
    line = f"{here.objects[0].asset_data.catalog_id}:chair/windsor:"
    assert line in (tmp_path / "blender_assets.cats.txt").read_text()


def test_a_clouds_points_lie_outside_on_their_own_part_and_face_outwards(tmp_path):
    generate(tmp_path, format="npz", style="slat_back", points=300)
    cloud, (shape,) = np.load(tmp_path / "000000.npz"), sample(style="slat_back")
    points, normals, mesh = cloud["points"], cloud["normals"], solid(shape)
    _, distances, triangles = trimesh.proximity.closest_point(mesh, points)
    assert distances.max() < 1e-4
    parts = np.array(shape.parts)[shape.face_parts[triangles // 2]]
    assert (cloud["names"][cloud["labels"]] == parts).mean() > 0.98
    members = mesh.split(only_watertight=False)
    for way, share in ((1, 0), (-1, 1)):
        inside = np.any([member.contains(points + way * 2e-4 * normals) for member in members], 0)
        assert inside.mean() == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize("style", ["cantilever", "tub", "bentwood"])
def test_collision_pieces_are_convex_cover_the_chair_and_leave_room_to_sit(model, style):
    (shape,) = sample(style=style)
    pieces = [trimesh.Trimesh(*hull(piece.points)) for piece in convex_pieces(model, shape)]

    def depths(points):
        offsets = [(points[:, None] - p.triangles[:, 0]) * p.face_normals for p in pieces]
        return -np.min([offset.sum(-1).max(1) for offset in offsets], axis=0)

    assert all(
        piece.volume == pytest.approx(piece.convex_hull.volume, rel=1e-3) for piece in pieces
    )
    # Trim, which the lowest level lacks, has no pieces of its own.
    layout = shape.layout
    kept = [
        np.isin(m.template_indices, p.meshes[-1].template_indices)
        for p, m in zip(layout.parts, layout.meshes, strict=True)
    ]
    is_trim = ~np.isin(layout.members, layout.members[np.concatenate(kept)])
    assert (depths(shape.positions[::10]) > np.where(is_trim[::10], -0.008, -1e-3)).all()
    assert depths(np.array([[0, 0, 0.56], [0, 0.08, 0.65]])).max() < 0


@pytest.mark.parametrize("file_format", ["urdf", "mjcf"])
def test_a_chair_that_mujoco_drops_stays_standing(file_format, tmp_path):
    generate(tmp_path, 8, format=file_format, seed=1, workers=1)
    for path in tmp_path.glob("0*.*"):
        spec = mujoco.MjSpec.from_file(str(path))
        if file_format == "urdf":
            spec.bodies[1].add_freejoint()
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
        data = mujoco.MjData(world := spec.compile())
        data.qpos[2] = 0.05
        mujoco.mj_step(world, data, 1000)
        assert 1.5 < world.body_mass[1] < 45
        assert data.xmat[1, 8] > 0.98
        assert abs(data.qpos[2]) < 0.005


@pytest.mark.parametrize("write", [simulators.urdf, simulators.mjcf])
def test_a_name_stays_text_in_xml(write, model):
    name = '<a href="x">&\'é'
    *_, text = write(model, next(sample(detail="low")), name, "000000").values()
    assert name in ElementTree.fromstring(text).attrib.values()


def test_a_renders_mask_and_depth_are_what_blenders_rays_meet(blender, tmp_path):
    generate(tmp_path, format="render", style="danish", views=2, pixels=96)
    record = json.loads((tmp_path / "000000.json").read_text())
    bpy.ops.shapewright.sample(count=1, style="danish")
    chair, view = bpy.context.object, record["views"][1]
    parts, depth = np.array(Image.open(tmp_path / view["parts"])), np.load(tmp_path / view["depth"])
    alpha = np.array(Image.open(tmp_path / view["image"]))[..., 3]
    assert (parts[alpha == 255] > 0).all()
    assert not parts[alpha == 0].any()
    assert (parts > 0).sum() > 300
    assert np.array(view["intrinsics"])[:2, 2].tolist() == [47.5, 47.5], "as OpenCV has it"
    assert not parts[[0, -1]].any()
    to_world = Matrix(view["world_to_camera"]).inverted()
    for row, column in np.argwhere(parts)[::7]:
        ray = np.linalg.solve(view["intrinsics"], [column, row, 1])
        hit, place, _, face = chair.ray_cast(to_world.translation, to_world.to_3x3() @ Vector(ray))
        assert hit
        assert (to_world.inverted() @ place).z == pytest.approx(depth[row, column], abs=2e-3)
        (group,) = chair.data.vertices[chair.data.polygons[face].vertices[0]].groups
        assert chair.vertex_groups[group.group].name == record["labels"][parts[row, column]]


def test_subdividing_moves_no_vertex_keeps_members_closed_and_rounds_a_round_seat(released_models):
    """The shipped model's seat has no facets to begin with."""
    options = {"style": "round_stool", "model": released_models / "chair"}
    (plain,), (fine,) = (sample(subdivide=cuts, **options) for cuts in (0, 3))
    assert len(fine.quads) == 16 * len(plain.quads)
    np.testing.assert_array_equal(
        fine.positions[fine.layout.template_indices >= 0], plain.positions
    )
    assert solid(fine).is_watertight
    assert solid(fine).is_winding_consistent
    assert 1 < solid(fine).volume / solid(plain).volume < 1.08

    def out_of_round(shape):
        seat = shape.positions[shape.layout.vertex_range(shape.parts.index("seat"))]
        turns = np.linspace(0, 2 * np.pi, 1000, endpoint=False)
        reach = (seat[:, :2] @ [np.cos(turns), np.sin(turns)]).max(0)
        return np.abs(np.fft.rfft(reach)[24:]).sum()  # lower harmonics are form, and not facets

    assert out_of_round(fine) < out_of_round(plain) / 3
    flat = [replace(s, positions=np.pad(s.uvs, ((0, 0), (0, 1)))) for s in (plain, fine)]
    areas = [trimesh.Trimesh(s.positions, triangulate(s.layout.uv_quads)).area for s in flat]
    assert areas[1] == pytest.approx(areas[0], rel=0.01)


def test_subdividing_leaves_straight_rails_straight():
    """Their long faces end in bevels, which tilt the normals at both ends as an arch would."""
    gaps = []
    for plain, fine in zip(*(sample(40, seed=5, subdivide=cuts) for cuts in (0, 1)), strict=True):
        for index, part in enumerate(plain.layout.parts):
            if part.name == "aprons" or part.name.endswith("_square"):
                old, new = (s.positions[s.quads[s.layout.face_range(index)]] for s in (plain, fine))
                # The corners of each quad's four pieces, against its two triangles.
                halves = old[:, [[0, 1, 2], [0, 2, 3]]].repeat(16, axis=0).swapaxes(0, 1)
                points = new.reshape(-1, 3)
                nearest = np.array([trimesh.triangles.closest_point(h, points) for h in halves])
                gaps.append(np.linalg.norm(nearest - points, axis=-1).min(0).max())
    assert len(gaps) > 10
    assert max(gaps) < 0.002


def test_an_obj_file_has_its_texture_at_the_scale_and_tint_of_the_glb(model, tmp_path):
    generate(tmp_path, format="obj", style="joint_stool", finish="smoked_slate")
    scene, wood = trimesh.load_scene(tmp_path / "000000.obj"), model.description.finishes
    looks = {g.visual.material.name: g.visual.material for g in scene.geometry.values()}
    look, wood = looks["Smoked_oak"], wood["smoked_slate"]["frame"]
    pixels = to_linear(np.array(look.image.convert("RGB")) / 255)
    tile = round(look.image.width * wood.maps.colour.tile[0])
    np.testing.assert_allclose(pixels[:, :tile], pixels[:, -tile:], atol=0.01)
    np.testing.assert_allclose(pixels.mean((0, 1)), wood.colour, rtol=0.04)
    assert look.diffuse.min() == 255


def test_an_fbx_file_has_no_turn_and_its_tint_only_once(blender, model, tmp_path):
    from io_scene_fbx import parse_fbx

    generate(tmp_path, format="fbx", style="slat_back", finish="oak_linen")
    root, _ = parse_fbx.parse(str(tmp_path / "000000.fbx"))
    (objects,) = (element.elems for element in root.elems if element.id == b"Objects")
    values = {
        (item.id, item.props[1].partition(b"\0")[0], setting.props[0]): setting.props[4:]
        for item in objects
        for table in item.elems
        if table.id == b"Properties70"
        for setting in table.elems
    }
    assert np.abs(values.get((b"Model", b"chair_000000", b"Lcl Rotation"), 0)).max() < 1e-3
    assert (b"Model", b"chair_000000", b"InheritType") in values
    assert values[b"Material", b"Oak", b"DiffuseColor"] == [1, 1, 1]
    textures = (item for item in objects if item.id == b"Texture")
    settings = (each for item in textures for table in item.elems for each in table.elems)
    repeats = [each.props[4:] for each in settings if each.props[0] == b"Scaling"]
    oak = model.description.finishes["oak_linen"]["frame"].maps
    assert pytest.approx([*oak.normal.repeat, 1]) in repeats


def test_chairs_of_two_runs_go_in_one_mujoco_scene(tmp_path):
    for style in ("windsor", "club"):
        generate(tmp_path / style, format="mjcf", style=style)
    includes = "".join(f'<include file="{style}/000000.xml"/>' for style in ("windsor", "club"))
    (tmp_path / "scene.xml").write_text(f"<mujoco>{includes}</mujoco>")
    both = mujoco.MjModel.from_xml_path(str(tmp_path / "scene.xml"))
    alone = [mujoco.MjModel.from_xml_path(str(path)) for path in tmp_path.glob("*/000000.xml")]
    assert (both.nq, both.nmeshvert) == (14, sum(world.nmeshvert for world in alone))


@pytest.mark.parametrize(
    ("pattern", "most"),
    [("v %.6f %.6f\n", 99), ("v %.6f %.6f\n", 1e4), ("%.4f %.4f\n", 1), ("f %d//%d\n", 9999)],
)
def test_whole_arrays_are_spelled_as_python_spells_each_number(pattern, most):
    random = np.random.default_rng(0)
    rows = (most * random.uniform(-1, 1, (500, 2)) ** 9).astype(np.float32)
    rows[:3] = [0, -0.0], [most, 0.9999999], [1 / 128, 3 / 128]  # the last are ties
    for each in (abs(rows).astype(int), 30 * abs(rows).astype(int)) if "d" in pattern else (rows,):
        assert lines(pattern, each).decode() == "".join(pattern % (*row,) for row in each.tolist())


def boxes(*corners):
    """One part with a member for each box, given by two opposite corners."""
    bits = np.indices((2, 2, 2)).reshape(3, -1).T
    sides = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    positions = np.concatenate([np.where(bits, high, low) for low, high in corners], dtype="f4")
    quads = np.concatenate([np.add(sides, 8 * number) for number in range(len(corners))])
    mesh = replace(PartMesh.of_points(indices := np.arange(len(positions))), quads=quads)
    layout = Layout([Part("boxes", "frame", np.eye(3)[None], indices, (mesh,) * 3)], "high")
    return Shape(None, layout, positions, None, "")


def test_a_flat_member_gets_no_collision_piece():
    shape = boxes([(0, 0, 0), (1, 1, 0)], [(0, 0, 1), (1, 1, 2)])
    model = SimpleNamespace(bases=SimpleNamespace(form=lambda *_: shape.positions[..., None]))
    (piece,) = convex_pieces(model, shape)
    np.testing.assert_array_equal(piece.points, shape.positions[8:])


def test_a_cloud_covers_flush_faces_once_and_touching_ones_not_at_all():
    """Two boxes overlap by half, and a third stands against their end."""
    shape = boxes([(0, 0, 0), (2, 1, 1)], [(1, 0, 0), (3, 1, 1)], [(3, 0, 0), (4, 1, 1)])
    points, normals, _ = outer_points(shape, 9000, np.random.default_rng(0))
    is_end = normals[:, 0] != 0
    assert set(points[is_end, 0].round(5)) == {0, 4}
    assert np.bincount(points[~is_end, 0].astype(int)) == pytest.approx([2000] * 4, rel=0.05)
    assert Solids(shape.layout, shape.positions).unshared([1]) == pytest.approx([1, 0.5, 1], 0.02)
