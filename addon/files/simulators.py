"""URDF and MJCF: a free body and its moving parts, with Z up, and meshes in a folder beside it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import combinations
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from ..model.model import Model
from ..shapes.bodies import Body, Visual, bodies_of
from ..shapes.rigs import Link, Rig
from ..shapes.shape import Shape
from ..shapes.solids import hull
from . import obj
from .numerals import runs_of_lines

_UPPER = ((0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2))  # xx, yy, zz, xy, xz and yz
_URDF_KINDS = {"turn": "continuous", "roll": "continuous", "slide": "prismatic", "fold": "revolute"}
RIGID = Rig()
# What a drive on a joint may do, in newtons or newton metres, and in metres or radians a second.
EFFORT, SPEED = 2000.0, 10.0
LOCK = 100_000.0  # N/m with which a slide is held, so that a sitter lowers it by under 1 cm
ARMATURE = 1e-4  # kg m², which keeps a small wheel stable under a heavy chair


def _numbers(*values: float | Iterable[float]) -> str:
    each = (x for value in values for x in (value if isinstance(value, Iterable) else [value]))
    return " ".join(f"{value:.6g}" for value in each)


def _text(root: Element) -> bytes:
    indent(root)
    content: bytes = tostring(root, "utf-8", xml_declaration=True)
    return content


def _named(name: str, link: Link) -> str:
    """Of a body or its joint. The root has the shape's name."""
    return f"{name}_{link.name}" if link.joint else name


def _visual_file(link: Link, visual: Visual) -> tuple[str, bytes]:
    title = f"{link.name}_" * bool(link.joint) + f"visual_{visual.number}"
    return title, obj.shaded_bytes(visual.points, visual.triangles, visual.normals)


def ros_package(package: str) -> dict[str, bytes]:
    """What makes a folder of meshes a package of ROS 1 or 2."""
    manifest = Element("package", format="3")
    about = {"name": package, "version": "1.0.0", "description": "Meshes from Shapewright"}
    for key, text in (about | {"license": "Unspecified"}).items():
        SubElement(manifest, key).text = text
    SubElement(manifest, "maintainer", email="nobody@example.com").text = "Shapewright"
    SubElement(SubElement(manifest, "export"), "build_type").text = "cmake"
    script = [
        "cmake_minimum_required(VERSION 3.10)",
        f"project({package} NONE)",
        "install(DIRECTORY ./ DESTINATION share/${PROJECT_NAME})",
        'file(WRITE ${CMAKE_BINARY_DIR}/index/${PROJECT_NAME} "")',
        "install(FILES ${CMAKE_BINARY_DIR}/index/${PROJECT_NAME}",
        "  DESTINATION share/ament_index/resource_index/packages)\n",
    ]
    files = {"package.xml": _text(manifest), "CMakeLists.txt": "\n".join(script).encode()}
    return {f"{package}/{file}": content for file, content in files.items()}


def _urdf_joint(robot: Element, name: str, rig: Rig, link: Link) -> None:
    if not (joint := link.joint):
        return
    element = SubElement(robot, "joint", name=_named(name, link), type=_URDF_KINDS[joint.kind])
    SubElement(element, "parent", link=_named(name, rig.links[link.parent]))
    SubElement(element, "child", link=_named(name, link))
    SubElement(element, "origin", xyz=_numbers(rig.offset(link)), rpy="0 0 0")
    SubElement(element, "axis", xyz=_numbers(link.axis))
    ends = dict(zip(("lower", "upper"), map(_numbers, link.limits or ()), strict=False))
    if ends:
        SubElement(element, "limit", ends, effort=_numbers(EFFORT), velocity=_numbers(SPEED))
    damping, friction = _numbers(joint.damping), _numbers(joint.friction)
    SubElement(element, "dynamics", damping=damping, friction=friction)
    if leader := rig.leader(link):
        SubElement(element, "mimic", joint=_named(name, leader[0]), multiplier=_numbers(leader[1]))


def _urdf_link(element: Element, body: Body, address: str) -> dict[str, bytes]:
    """Returns its meshes, by their names after that `address`."""
    inertial, files = SubElement(element, "inertial"), {}
    SubElement(inertial, "origin", xyz=_numbers(body.inertia.centre), rpy="0 0 0")
    SubElement(inertial, "mass", value=_numbers(body.inertia.mass))
    terms = {
        f"i{'xyz'[i]}{'xyz'[j]}": _numbers(body.inertia.tensor[i, j])
        for i, j in zip(*_UPPER, strict=True)
    }
    SubElement(inertial, "inertia", terms)

    def add(kind: str, title: str, file: str, content: bytes) -> Element:
        files[f"{file}.obj"] = content
        made = SubElement(element, kind, name=title)
        SubElement(SubElement(made, "geometry"), "mesh", filename=f"{address}/{file}.obj")
        return made

    for visual in body.visuals:
        title, content = _visual_file(body.link, visual)
        paint = SubElement(add("visual", title, title, content), "material")
        paint.set("name", visual.material.name)
        SubElement(paint, "color", rgba=_numbers(visual.material.srgb, 1))
    hulls = obj.bare_files([hull(points) for _, points in body.pieces])
    for (title, _), content in zip(body.pieces, hulls, strict=True):
        add("collision", title, f"piece_{title.rpartition('_')[2]}", content)
    if body.radius:
        geometry = SubElement(SubElement(element, "collision", name=body.link.name), "geometry")
        SubElement(geometry, "sphere", radius=_numbers(body.radius))
    return files


def urdf(
    model: Model, shape: Shape, name: str, stem: str, rig: Rig = RIGID, package: str = ""
) -> dict[str, bytes]:
    """The meshes are in the folder `stem`, which may lie in a ROS `package` beside the file."""
    robot, files = Element("robot", name=name), dict[str, bytes]()
    folder = f"{package}/{stem}" if package else stem
    # MuJoCo alone reads this. It knows no packages, and would look for meshes beside the file.
    SubElement(SubElement(robot, "mujoco"), "compiler", strippath="true", meshdir=folder)
    for body in bodies_of(model, shape, rig):
        element = SubElement(robot, "link", name=_named(name, body.link))
        meshes = _urdf_link(element, body, "package://" * bool(package) + folder)
        files |= {f"{folder}/{file}": content for file, content in meshes.items()}
        _urdf_joint(robot, name, rig, body.link)
    return files | {f"{stem}.urdf": _text(robot)}


def _mjcf_joint(root: Element, element: Element, name: str, rig: Rig, link: Link) -> None:
    if not (joint := link.joint):
        SubElement(element, "freejoint")
        return
    title, is_slide = _named(name, link), joint.kind == "slide"
    numbers = {"damping": joint.damping, "armature": ARMATURE}
    numbers |= {} if is_slide else {"frictionloss": joint.friction}
    made = SubElement(element, "joint", name=title, type="slide" if is_slide else "hinge")
    made.attrib |= {key: _numbers(x) for key, x in numbers.items()} | {"axis": _numbers(link.axis)}
    if link.limits:
        # MuJoCo reads angles in degrees, unless a scene that includes this file says otherwise.
        ends = link.limits if is_slide else map(math.degrees, link.limits)
        made.attrib |= {"range": _numbers(ends), "solreflimit": "0.005 1"}
    if is_slide:  # MuJoCo's friction creeps, so a servo stands for the lock
        servo = {"kp": _numbers(LOCK), "ctrlrange": made.attrib["range"]}
        SubElement(SubElement(root, "actuator"), "position", servo, name=title, joint=title)
    if leader := rig.leader(link):
        pair = {"joint1": title, "joint2": _named(name, leader[0]), "solref": "0.005 1"}
        terms = _numbers(0, leader[1], 0, 0, 0)
        SubElement(SubElement(root, "equality"), "joint", pair, polycoef=terms)


def _points(body: Body) -> list[str]:
    """The coordinates of each of its pieces. MuJoCo takes their hull itself."""
    each = [points for _, points in body.pieces]
    runs = runs_of_lines(
        "%.6f %.6f %.6f\n", np.vstack([np.empty((0, 3)), *each]), [*map(len, each)]
    )
    return [run[:-1].decode().replace("\n", " ") for run in runs]


def mjcf(model: Model, shape: Shape, name: str, stem: str, rig: Rig = RIGID) -> dict[str, bytes]:
    root, files = Element("mujoco", model=name), {}
    assets, world = SubElement(root, "asset"), SubElement(root, "worldbody")
    elements: list[Element] = []
    for body in bodies_of(model, shape, rig):
        link, inertia = body.link, body.inertia
        parent = elements[link.parent] if link.joint else world
        element = SubElement(parent, "body", name=_named(name, link))
        element.set("pos", _numbers(rig.offset(link)))
        elements.append(element)
        _mjcf_joint(root, element, name, rig, link)
        moments, mass = _numbers(inertia.tensor[_UPPER]), _numbers(inertia.mass)
        centre = _numbers(inertia.centre)
        SubElement(element, "inertial", pos=centre, mass=mass, fullinertia=moments)
        for visual in body.visuals:
            title, content = _visual_file(link, visual)
            files[path := f"{stem}/{title}.obj"] = content
            SubElement(assets, "mesh", name=f"{name}_{title}", file=path, inertia="shell")
            look = {"rgba": _numbers(visual.material.srgb, 1), "contype": "0", "conaffinity": "0"}
            SubElement(element, "geom", look, group="2", type="mesh", mesh=f"{name}_{title}")
        for (title, _), numbers in zip(body.pieces, _points(body), strict=True):
            mesh = f"{name}_{title}"
            SubElement(assets, "mesh", name=mesh, vertex=numbers)
            SubElement(element, "geom", name=mesh, type="mesh", mesh=mesh, group="3")
        if body.radius:
            ball = {"name": _named(name, link), "size": _numbers(body.radius)}
            SubElement(element, "geom", ball, type="sphere", group="3")
    if len(rig.links) > 1:  # members sink into each other where they are joined
        contact = SubElement(root, "contact")
        for one, other in combinations(rig.links, 2):
            SubElement(contact, "exclude", body1=_named(name, one), body2=_named(name, other))
    return files | {f"{stem}.xml": _text(root)}
