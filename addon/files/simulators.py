"""URDF and MJCF: one free rigid body, with Z up, and its meshes in a folder beside it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from ..arrays import Floats, Ints
from ..geometry.faces import triangulate
from ..model.finishes import Material
from ..model.model import Model
from ..shapes.shape import Shape
from ..shapes.solids import convex_pieces, inertia
from . import obj

_UPPER = ((0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2))  # xx, yy, zz, xy, xz and yz


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.6g}" for value in values)


def _visuals(model: Model, shape: Shape) -> Iterator[tuple[str, Material, bytes]]:
    """A mesh for each material role, since a simulator gives a mesh one colour."""
    layout, normals = shape.layout, shape.normals()
    for number, (role, material) in enumerate(model.description.finish(shape.finish).items()):
        if (faces := layout.per_face([part.role == role for part in layout.parts]) > 0).any():
            _, first, quads = np.unique(layout.normal_quads[faces], True, True)
            points = shape.positions[layout.quads[faces].ravel()[first]]
            smooth = normals[layout.normal_quads[faces].ravel()[first]]
            text = obj.triangles_text(points, triangulate(quads.reshape(-1, 4)), smooth)
            yield f"visual_{number}", material, text.encode()


def _text(root: Element) -> bytes:
    indent(root)
    content: bytes = tostring(root, "utf-8", xml_declaration=True)
    return content


def _pieces(model: Model, shape: Shape) -> Iterator[tuple[str, Floats, Ints]]:
    for number, (label, corners, triangles) in enumerate(convex_pieces(model, shape)):
        yield f"{label}_{number}", corners, triangles


def urdf(model: Model, shape: Shape, name: str, stem: str) -> dict[str, bytes]:
    body, robot = (
        inertia(shape, model.description.finish(shape.finish)),
        Element("robot", name=name),
    )
    # MuJoCo alone reads this; without it, it would look for the meshes beside the file.
    SubElement(SubElement(robot, "mujoco"), "compiler", strippath="false")
    link, files = SubElement(robot, "link", name=name), {}
    inertial = SubElement(link, "inertial")
    SubElement(inertial, "origin", xyz=_numbers(body.centre), rpy="0 0 0")
    SubElement(inertial, "mass", value=_numbers([body.mass]))
    terms = {
        f"i{'xyz'[i]}{'xyz'[j]}": _numbers([body.tensor[i, j]])
        for i, j in zip(*_UPPER, strict=True)
    }
    SubElement(inertial, "inertia", terms)

    def add(kind: str, title: str, file: str, content: bytes) -> Element:
        files[path := f"{stem}/{file}.obj"] = content
        element = SubElement(link, kind, name=title)
        SubElement(SubElement(element, "geometry"), "mesh", filename=path)
        return element

    for title, material, content in _visuals(model, shape):
        paint = SubElement(add("visual", title, title, content), "material", name=material.name)
        SubElement(paint, "color", rgba=_numbers([*material.srgb, 1]))
    for number, (title, corners, triangles) in enumerate(_pieces(model, shape)):
        add("collision", title, f"piece_{number}", obj.triangles_text(corners, triangles).encode())
    return files | {f"{stem}.urdf": _text(robot)}


def mjcf(model: Model, shape: Shape, name: str, stem: str) -> dict[str, bytes]:
    body, root = (
        inertia(shape, model.description.finish(shape.finish)),
        Element("mujoco", model=name),
    )
    assets, files = SubElement(root, "asset"), {}
    link = SubElement(SubElement(root, "worldbody"), "body", name=name)
    SubElement(link, "freejoint")
    moments, mass = _numbers(body.tensor[_UPPER]), _numbers([body.mass])
    SubElement(link, "inertial", pos=_numbers(body.centre), mass=mass, fullinertia=moments)
    for title, material, content in _visuals(model, shape):
        files[path := f"{stem}/{title}.obj"] = content
        SubElement(assets, "mesh", name=f"{name}_{title}", file=path, inertia="shell")
        look = {
            "rgba": _numbers([*material.srgb, 1]),
            "group": "2",
            "contype": "0",
            "conaffinity": "0",
        }
        SubElement(link, "geom", look, type="mesh", mesh=f"{name}_{title}")
    for title, corners, _ in _pieces(model, shape):
        SubElement(
            assets, "mesh", name=f"{name}_{title}", vertex=_numbers(corners.ravel().tolist())
        )
        SubElement(
            link, "geom", name=f"{name}_{title}", type="mesh", mesh=f"{name}_{title}", group="3"
        )
    return files | {f"{stem}.xml": _text(root)}
