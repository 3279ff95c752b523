"""Try a chair in MuJoCo, as a robot's world would."""

import mujoco
import numpy as np


def world_of(path):
    """The chair on a floor, and its state."""
    spec = mujoco.MjSpec.from_file(str(path))
    if path.suffix == ".urdf":
        spec.bodies[1].add_freejoint()
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    return (world := spec.compile()), mujoco.MjData(world)


def joints(world):
    """By the last part of their names, as in `castor_0`."""
    every = (world.joint(number) for number in range(1, world.njnt))
    return {joint.name.removeprefix(f"{world.body(1).name}_"): joint for joint in every}


def run(world, data, seconds):
    mujoco.mj_step(world, data, round(seconds / world.opt.timestep))
    assert not any(warning.number for warning in data.warning)


def dropped(world, data):
    """From 5 cm. Returns its tilt in degrees, and how far its feet are from the floor."""
    data.qpos[2] = 0.05
    run(world, data, 2)
    return np.degrees(np.arccos(min(data.xmat[1, 8], 1))), abs(data.qpos[2])


def pushed(world, data, heading=0.0):
    """On the seat for a second, with 15% of its weight, which no foot slides under. Returns how far
    it has gone half a second later."""
    start, force = data.qpos[:2].copy(), 0.15 * 9.81 * world.body_mass.sum()
    data.xfrc_applied[-1, :2] = force * np.cos(heading), force * np.sin(heading)
    run(world, data, 1)
    data.xfrc_applied[:] = 0
    run(world, data, 0.5)
    return float(np.linalg.norm(data.qpos[:2] - start))


def spun(world, data):
    """With 3 N m for two seconds, whenever it is slower than half a turn a second. Returns the
    swivel's turn in degrees."""
    swivel = data.joint(joints(world)["swivel"].id)
    start, data.qvel[:] = swivel.qpos[0], 0  # a push may have left it swinging
    for _ in range(100):
        data.xfrc_applied[-1, 5] = 3 * (swivel.qvel[0] < np.pi)
        run(world, data, 0.02)
    data.xfrc_applied[:] = 0
    return float(np.degrees(swivel.qpos[0] - start))
