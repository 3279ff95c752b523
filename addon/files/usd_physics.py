"""Lay UsdPhysics over a USDZ file, in a text layer, which needs none of USD's own libraries."""

from __future__ import annotations

import io
import math
import struct
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from ..arrays import Floats, unit
from ..shapes.bodies import Body
from ..shapes.solids import hull
from .simulators import LOCK

ROOT = "root"  # the prim that has one child for each link, with its name and at its pivot
ALIGNMENT = 64  # bytes, to which a package's files keep
_HEADERS = 30 + 4  # bytes of a zip entry's own, and of the field that pads it


def _vector(values: Iterable[float]) -> str:
    return f"({', '.join(f'{value:.6g}' for value in values)})"


def _quaternion(w: float, xyz: Floats) -> str:
    return _vector(unit(np.append(w, xyz)))


def _prim(head: str, schemas: Sequence[str], lines: Iterable[str]) -> list[str]:
    names = ", ".join(f'"Physics{name}"' for name in schemas)
    applied = f" (prepend apiSchemas = [{names}])" if schemas else ""
    return [head + applied, "{", *(f"    {line}" for line in lines), "}"]


def _principal(tensor: Floats) -> tuple[Floats, str]:
    """The principal moments, and the rotation to their axes."""
    from trimesh.transformations import quaternion_from_matrix  # slow to import

    matrix = np.eye(4)
    moments, axes = np.linalg.eigh(tensor)
    matrix[:3, :3] = axes * np.linalg.det(axes)
    return moments, _vector(quaternion_from_matrix(matrix))


def _body(body: Body) -> Iterator[str]:
    moments, axes = _principal(body.inertia.tensor)
    yield f"float physics:mass = {body.inertia.mass:.6g}"
    yield f"point3f physics:centerOfMass = {_vector(body.inertia.centre)}"
    yield f"float3 physics:diagonalInertia = {_vector(moments)}"
    yield f"quatf physics:principalAxes = {axes}"
    unseen = 'uniform token purpose = "guide"'
    for number, (_, points) in enumerate(body.pieces):
        corners, triangles = hull(points)
        lines = [
            unseen,
            'uniform token physics:approximation = "convexHull"',
            'uniform token subdivisionScheme = "none"',
            f"point3f[] points = [{', '.join(map(_vector, corners.tolist()))}]",
            f"int[] faceVertexCounts = {[3] * len(triangles)}",
            f"int[] faceVertexIndices = {triangles.ravel().tolist()}",
        ]
        yield from _prim(f'def Mesh "piece_{number}"', ["CollisionAPI", "MeshCollisionAPI"], lines)
    if body.radius:
        lines = [unseen, f"double radius = {body.radius:.6g}"]
        yield from _prim('def Sphere "ball"', ["CollisionAPI"], lines)


def _joint(body: Body, parent: Body) -> list[str]:
    link = body.link
    if not (joint := link.joint):
        return []
    # USD's axis is one of the frame's own, so each frame is turned to lay X along ours.
    axis, is_slide = link.axis, joint.kind == "slide"
    is_opposite = axis[0] < -0.999999
    turn = "(0, 0, 0, 1)" if is_opposite else _quaternion(1 + axis[0], np.cross([1, 0, 0], axis))
    scale, drive = (1.0, "linear") if is_slide else (math.degrees(1), "angular")
    lines = [
        f"rel physics:body0 = </{ROOT}/{parent.link.name}>",
        f"rel physics:body1 = </{ROOT}/{link.name}>",
        'uniform token physics:axis = "X"',
        f"point3f physics:localPos0 = {_vector(link.pivot - parent.link.pivot)}",
        f"quatf physics:localRot0 = {turn}",
        f"quatf physics:localRot1 = {turn}",
        f"float drive:{drive}:physics:damping = {joint.damping / scale:.6g}",
        f"float drive:{drive}:physics:stiffness = {LOCK * is_slide:g}",
    ]
    for end, value in zip(("lower", "upper"), link.limits or (), strict=False):
        lines.append(f"float physics:{end}Limit = {value * scale:.6g}")
    kind = "Prismatic" if is_slide else "Revolute"
    return _prim(f'def Physics{kind}Joint "{link.name}_joint"', [f"DriveAPI:{drive}"], lines)


def _layer(bodies: Sequence[Body], beneath: str) -> str:
    lines = []
    for number, body in enumerate(bodies):
        schemas, own = ["RigidBodyAPI", "MassAPI"], list(_body(body))
        # Members sink into each other where they are joined.
        if others := ", ".join(f"</{ROOT}/{each.link.name}>" for each in bodies[:number]):
            schemas.append("FilteredPairsAPI")
            own.append(f"rel physics:filteredPairs = [{others}]")
        elif len(bodies) > 1:
            schemas.append("ArticulationRootAPI")
        lines += _prim(f'over "{body.link.name}"', schemas, own)
        lines += _joint(body, bodies[body.link.parent])
    about = [f'defaultPrim = "{ROOT}"', "kilogramsPerUnit = 1", "metersPerUnit = 1", 'upAxis = "Z"']
    head = ["#usda 1.0", "(", *about, f"subLayers = [@./{beneath}@]", ")"]
    return "\n".join([*head, *_prim(f'over "{ROOT}"', [], lines), ""])


def _package(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as package:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            spare = -(buffer.tell() + _HEADERS + len(name.encode())) % ALIGNMENT
            entry.extra = struct.pack("<HH", 0x1986, spare) + bytes(spare)
            package.writestr(entry, content)
    return buffer.getvalue()


def with_physics(usdz: bytes, bodies: Sequence[Body]) -> bytes:
    """A package's first file is its root layer."""
    with zipfile.ZipFile(io.BytesIO(usdz)) as package:
        files = {name: package.read(name) for name in package.namelist()}
    return _package({"physics.usda": _layer(bodies, next(iter(files))).encode()} | files)
