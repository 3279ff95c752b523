"""Joints and masses, through MuJoCo and USD's own parser."""

import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import manifold3d
import mujoco
import numpy as np
import pytest
import trimesh
from simulating import dropped, joints, pushed, run, spun, world_of

from shapewright import ShapewrightError, generate, sample
from shapewright.editing.rigging import shape_rig
from shapewright.geometry.faces import triangulate
from shapewright.model.loading import load_model
from shapewright.model.mechanics import Mechanics
from shapewright.shapes.masses import Masses

OFFICE = {"style": "office_task", "with_parts": "base=five_star"}
# In kilograms, for one seat. These are a model's estimates of what shops list.
WEIGHTS = {
    "ladder_back": (3, 12),
    "bentwood": (2.5, 7),
    "upholstered_dining": (5, 14),
    "club": (14, 45),
    "shell": (3, 15),
    "folding": (2.5, 7),
    "office_task": (6, 22),
}


def written(folder, file_format, **options):
    options = {"articulated": True, "detail": "medium", "invention": 0, "device": "cpu"} | options
    generate(folder, format=file_format, **options)
    return next(folder.glob("0*.*"))


@pytest.mark.parametrize("file_format", ["urdf", "mjcf"])
def test_an_office_chair_rolls_on_its_wheels_and_spins(file_format, tmp_path):
    world, data = world_of(written(tmp_path, file_format, **OFFICE))
    assert np.less(dropped(world, data), (0.5, 0.005)).all()
    distance, named = pushed(world, data, heading=1), joints(world)
    assert distance > 0.5
    for number in range(5):
        turned = abs(data.joint(named[f"wheels_{number}"].id).qpos[0])
        assert turned * 0.026 == pytest.approx(distance, rel=0.15), "it rolls, and does not skid"
    assert sum(abs(data.joint(named[f"castor_{n}"].id).qpos[0]) > 0.5 for n in range(5)) >= 3
    assert spun(world, data) > 180


def test_a_lift_holds_a_sitter_and_moves_when_told(tmp_path):
    world, data = world_of(written(tmp_path, "mjcf", **OFFICE))
    lift, data.xfrc_applied[-1, 2] = data.joint(joints(world)["lift"].id), -800
    run(world, data, 1)
    assert -0.01 < lift.qpos[0] < 0
    data.xfrc_applied[:], data.ctrl[0] = 0, -0.05
    run(world, data, 1)
    assert lift.qpos[0] == pytest.approx(-0.05, abs=0.002)


@pytest.mark.parametrize("style", ["folding", "bistro", "camp_stool", "deck"])
def test_a_folding_chair_stands_and_folds_flatter(style, tmp_path):
    world, data = world_of(written(tmp_path, "mjcf", style=style))

    def thickness():
        mujoco.mj_forward(world, data)
        points = np.concatenate(
            [
                world.mesh_vert[world.mesh_vertadr[mesh] :][: world.mesh_vertnum[mesh]]
                @ data.geom_xmat[geom].reshape(3, 3).T
                + data.geom_xpos[geom]
                for geom, mesh in enumerate(world.geom_dataid)
                if world.geom_group[geom] == 2
            ]
        )
        angles = np.linspace(0, np.pi, 90)
        return np.ptp(points[:, 1:] @ [np.cos(angles), np.sin(angles)], axis=0).min()

    assert np.less(dropped(world, data), (0.5, 0.005)).all()
    before, (legs, other) = thickness(), joints(world).values()
    world.opt.gravity[:], data.qpos[2], data.qfrc_applied[legs.dofadr] = 0, 2, 2
    run(world, data, 2)
    for joint in (legs, other):
        assert data.joint(joint.id).qpos[0] == pytest.approx(joint.range[1], abs=0.03)
    data.qpos[3:7] = 1, 0, 0, 0
    assert thickness() < 0.55 * before


def test_joints_are_in_one_place_at_every_level_of_detail(model):
    variants = ({}, {"detail": "low"}, {"subdivide": 1})
    shapes = [next(sample(style="bistro", invention=0, model=model, **each)) for each in variants]
    rigs = [shape_rig(model, shape) for shape in shapes]
    for shape, rig in zip(shapes, rigs, strict=True):
        for ours, theirs in zip(rig.links, rigs[0].links, strict=True):
            np.testing.assert_allclose(ours.pivot, theirs.pivot, atol=0.002)
        owners = rig.of_vertices(shape.layout)
        assert set(owners[shape.layout.vertex_range(shape.parts.index("seat"))]) == {2}
        assert (owners == owners[shape.layout.members]).all(), "no member is torn apart"


@pytest.mark.parametrize("detail", ["high", "low"])
def test_joints_are_scaled_with_their_shape(model, detail):
    (shape,) = sample(style="bistro", invention=0, model=model, detail=detail)
    larger = replace(shape, positions=1.2 * shape.positions, scale=1.2)
    ours, theirs = ([link.pivot for link in shape_rig(model, s).links] for s in (larger, shape))
    np.testing.assert_allclose(ours, 1.2 * np.array(theirs), atol=0.002)


def test_mass_and_inertia_are_those_of_the_members_union(model):
    (shape,), finish = sample(style="club", model=model), model.description.finishes["oak_linen"]
    ours = Masses(shape, dict.fromkeys(finish, finish["frame"]), Mechanics()).inertia()
    whole = trimesh.Trimesh(shape.positions, triangulate(shape.quads), process=False)
    solids = [
        manifold3d.Manifold(manifold3d.Mesh(m.vertices.astype("f4"), m.faces.astype("u4")))
        for m in whole.split()
    ]
    union = manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Add).to_mesh()
    theirs = trimesh.Trimesh(union.vert_properties, union.tri_verts, process=False)
    theirs.density = whole.density = finish["frame"].density
    assert whole.mass > 1.05 * theirs.mass
    assert ours.mass == pytest.approx(theirs.mass, rel=0.01)
    np.testing.assert_allclose(ours.centre, theirs.center_mass, atol=0.015)
    np.testing.assert_allclose(ours.tensor.diagonal(), theirs.moment_inertia.diagonal(), rtol=0.04)


@pytest.mark.parametrize("style", WEIGHTS)
def test_a_chair_weighs_what_real_ones_of_its_kind_do(model, style):
    for shape in sample(4, style=style, invention=0, detail="medium", model=model):
        masses = Masses(shape, model.description.finish(shape.finish), model.mechanics)
        assert WEIGHTS[style][0] < masses.inertia().mass < WEIGHTS[style][1]


def test_a_urdf_files_meshes_lie_in_the_ros_package_that_it_names(tmp_path):
    path = written(tmp_path, "urdf", style="block", articulated=False)
    (manifest,) = tmp_path.glob("*/package.xml")
    package = ElementTree.parse(manifest).findtext("name")
    names = [mesh.get("filename") for mesh in ElementTree.parse(path).iter("mesh")]
    assert names
    for name in names:
        assert name.startswith(f"package://{package}/")
        assert (manifest.parent / name.split("/", 3)[3]).is_file()
    (mesh := tmp_path / names[0].removeprefix("package://")).unlink()
    written(tmp_path, "urdf", style="block", articulated=False)
    assert mesh.is_file()


def test_usd_has_the_bodies_joints_and_colliders_that_mujoco_has(blender, tmp_path):
    if not hasattr(blender.utils, "expose_bundled_modules"):
        pytest.skip("this Blender does not lend its USD library")
    blender.utils.expose_bundled_modules()
    from pxr import Gf, Usd, UsdGeom, UsdPhysics

    world, data = world_of(written(tmp_path / "mjcf", "mjcf", **OFFICE))
    mujoco.mj_forward(world, data)
    stage = Usd.Stage.Open(str(path := written(tmp_path / "usd", "usd", **OFFICE)))
    prims = list(stage.Traverse())
    bodies = [UsdPhysics.MassAPI(p) for p in prims if p.HasAPI(UsdPhysics.RigidBodyAPI)]
    masses = sorted(body.GetMassAttr().Get() for body in bodies)
    assert masses == pytest.approx(sorted(world.body_mass[1:]))
    assert sum(p.HasAPI(UsdPhysics.CollisionAPI) for p in prims) == sum(world.geom_group == 3)
    for name, theirs in joints(world).items():
        joint = UsdPhysics.Joint(stage.GetPrimAtPath(f"/root/{name}_joint"))
        for side in "01":
            (body,) = getattr(joint, f"GetBody{side}Rel")().GetTargets()
            frame = UsdGeom.XformCache().GetLocalToWorldTransform(stage.GetPrimAtPath(body))
            place, turn = (getattr(joint, f"GetLocal{k}{side}Attr")().Get() for k in ("Pos", "Rot"))
            axis = frame.TransformDir(Gf.Vec3d(turn.Transform((1, 0, 0))))
            np.testing.assert_allclose(frame.Transform(place), data.xanchor[theirs.id], atol=1e-4)
            np.testing.assert_allclose(axis, data.xaxis[theirs.id], atol=1e-4)
    blender.ops.wm.usd_import(filepath=str(path))
    assert sum(each.type == "MESH" for each in blender.data.objects) == len(bodies) == 13
    assert all(image.size[0] for image in blender.data.images)
    assert blender.data.images


def test_a_format_without_joints_is_refused(tmp_path):
    with pytest.raises(ShapewrightError, match="obj files have no joints"):
        generate(tmp_path / "new", format="obj", articulated=True)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format":1', '"format":2', "newer Shapewright"),
        ('"name":"lift"', '"name":"../lift"', "after its parent"),
        ('"root":"frame"', '"root":3', "cannot be read"),
        ('"kind":"roll"', '"kind":"wobble"', "kind is one of"),
    ],
)
def test_damaged_mechanics_are_refused(model, tmp_path, old, new, message):
    folder = shutil.copytree(model.folder.with_name("table"), tmp_path / "table")
    text = json.dumps(json.loads((model.folder / "mechanics.json").read_text()), separators=",:")
    (folder / "mechanics.json").write_text(text.replace(old, new))
    with pytest.raises(ShapewrightError, match=message):
        assert load_model(folder, "cpu").mechanics
