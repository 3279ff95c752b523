"""The formats that a run can write."""

from __future__ import annotations

import io
import uuid
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..files import glb_materials, glb_shapes, obj, ply, simulators
from ..inference.sampling import Request
from ..model.finishes import Material, materials_of
from ..model.model import Model
from ..shapes.overlaps import outer_points
from .job import Files, Item, Job, Writer

LIBRARY = "materials.mtl"


def catalogue_id(model: Model, style: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"shapewright/{model.description.name}/{style}"))


def _catalogues(model: Model, _job: Job) -> Files:
    """Blender's Asset Browser sorts the shapes by these."""
    name = obj.word(model.description.name).replace(":", "")
    lines = [
        f"{catalogue_id(model, style)}:{name}/{obj.word(style).replace(':', '')}:{name}"
        for style in model.description.styles
    ]
    return {"blender_assets.cats.txt": "\n".join(["VERSION 1", *lines, ""]).encode()}


def _materials(model: Model, request: Request) -> list[Material]:
    """All that the run's shapes may have."""
    about = model.description
    names = about.style(request.style).finishes if request.style else about.finishes
    return materials_of(map(about.finish, [request.finish] if request.finish else names))


def _library(model: Model, job: Job) -> Files:
    from ..files import mtl

    looks = [mtl.look_of(material, model.texture) for material in _materials(model, job.request)]
    return mtl.library(LIBRARY.removesuffix(".mtl"), looks)[1]


def _textures(model: Model, job: Job) -> Files:
    materials = _materials(model, job.request) if job.output.shared_textures else []
    return glb_materials.shared_files(materials, model.texture)


def _package(job: Job) -> str:
    """The ROS package that has a run's meshes. The files of manifest format 1 name none."""
    return f"shapewright_{job.digest}" if job.format > 1 else ""


@dataclass(frozen=True)
class Format:
    suffix: str
    chunk: int  # shapes that a worker takes at once: about half a second's work
    shared: Callable[[Model, Job], Files] = lambda *_: {}  # files that serve the whole folder
    options: tuple[str, ...] = ()  # those of `Output` that it heeds


_JOINTS = ("articulated",)
FORMATS = {
    "glb": Format("glb", 256, _textures, ("shared_textures",)),
    "game": Format("glb", 2, options=(*_JOINTS, "triangles", "texture_size")),
    "obj": Format("obj", 128, _library),
    "ply": Format("ply", 256),
    "npz": Format("npz", 64, options=("points",)),
    "urdf": Format("urdf", 32, lambda _, job: simulators.ros_package(_package(job)), _JOINTS),
    "mjcf": Format("xml", 32, options=_JOINTS),
    "blend": Format("blend", 16, _catalogues),
    "fbx": Format("fbx", 16),
    "usd": Format("usdz", 16, options=_JOINTS),
    "render": Format("json", 1, options=("views", "pixels")),
}


def _glb(item: Item) -> Files:
    about, shared = (item.shape, item.name, item.finish), item.job.output.shared_textures
    return {f"{item.stem}.glb": glb_shapes.shape_bytes(*about, item.model.texture, shared=shared)}


def _game(item: Item) -> Files:
    from ..games import sampled, writing  # Pillow is slow to import

    prop, output = sampled.prop_of(item.model, item.shape, item.name, item.rig), item.job.output
    file = writing.game_file(prop, output.triangles, output.texture_size)
    return {f"{item.stem}.glb": file.content}


def _cloud(item: Item) -> Files:
    points, normals, parts = outer_points(item.shape, item.job.output.points, item.random())
    labels, names = item.part_numbers[parts], item.model.description.labels
    np.savez(file := io.BytesIO(), points=points, normals=normals, labels=labels, names=names)
    return {f"{item.stem}.npz": file.getvalue()}


# The other formats' writers need Blender.
WRITERS: dict[str, Writer] = {
    "glb": _glb,
    "game": _game,
    "obj": lambda i: {f"{i.stem}.obj": obj.shape_bytes(i.shape, i.name, i.finish, LIBRARY)},
    "ply": lambda i: {
        f"{i.stem}.ply": ply.shape_bytes(i.shape, i.finish, i.model.description.labels)
    },
    "npz": _cloud,
    "urdf": lambda i: simulators.urdf(
        i.model, i.shape, i.unique_name, i.stem, i.rig, _package(i.job)
    ),
    "mjcf": lambda i: simulators.mjcf(i.model, i.shape, i.unique_name, i.stem, i.rig),
}
