"""Try the URDF files in a folder in PyBullet, as `simulating.py` does in MuJoCo. It runs on a
Python of its own, and writes what it finds as JSON."""

import json
import math
import sys
from pathlib import Path

import pybullet as bullet

RATE = 240


def run(seconds, each_step=lambda: None):
    for _ in range(round(RATE * seconds)):
        each_step()
        bullet.stepSimulation()


def trial(path):
    bullet.resetSimulation()
    bullet.setGravity(0, 0, -9.81)
    floor = bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE))
    bullet.changeDynamics(floor, -1, lateralFriction=1)
    chair = bullet.loadURDF(str(path), (0, 0, 0.05), flags=bullet.URDF_USE_INERTIA_FROM_FILE)
    joints = [bullet.getJointInfo(chair, i) for i in range(bullet.getNumJoints(chair))]
    for joint in joints:  # each has a motor, which locks it until it is given the file's friction
        bullet.setJointMotorControl2(chair, joint[0], bullet.VELOCITY_CONTROL, force=joint[7])

    def pose():
        frame = bullet.invertTransform(*bullet.getDynamicsInfo(chair, -1)[3:5])
        return bullet.multiplyTransforms(*bullet.getBasePositionAndOrientation(chair), *frame)

    def tilt():
        return math.degrees(math.acos(min(bullet.getMatrixFromQuaternion(pose()[1])[8], 1)))

    run(2)
    found = {"tilt": tilt(), "height": abs(pose()[0][2])}
    for seat in (joint[0] for joint in joints if joint[1].endswith(b"_swivel")):
        mass = sum(bullet.getDynamicsInfo(chair, i)[0] for i in range(-1, len(joints)))
        start, force, world = pose()[0], (0.15 * 9.81 * mass, 0, 0), bullet.WORLD_FRAME

        def push(seat=seat, force=force, world=world):
            centre = bullet.getLinkState(chair, seat)[0]
            bullet.applyExternalForce(chair, seat, force, centre, world)

        run(1, push)
        run(0.5)
        found["rolled"], angle = math.dist(start, pose()[0]), bullet.getJointState(chair, seat)[0]
        bullet.resetBaseVelocity(chair, (0, 0, 0), (0, 0, 0))
        bullet.resetJointState(chair, seat, angle)  # a push may have left it swinging

        def twist(seat=seat, world=world):
            torque = 3 * (bullet.getJointState(chair, seat)[1] < math.pi)
            bullet.applyExternalTorque(chair, seat, (0, 0, torque), world)

        run(2, twist)
        found["spun"] = math.degrees(bullet.getJointState(chair, seat)[0] - angle)
        found["last_tilt"] = tilt()
    return found


if __name__ == "__main__":
    bullet.connect(bullet.DIRECT)
    found = [trial(path) for path in sorted(Path(sys.argv[1]).glob("*.urdf"))]
    Path(sys.argv[2]).write_text(json.dumps(found))
