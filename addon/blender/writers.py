"""The formats that need Blender. They run in a worker, whose scene is theirs to clear."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..arrays import Ints
from ..batches.formats import FORMATS, WRITERS, catalogue_id
from ..batches.job import Files, Item, Writer
from ..batches.workers import serve
from ..files import usd_physics
from ..shapes.bodies import bodies_of
from ..shapes.rigs import Link
from . import meshes, slots
from .materials import portable_material
from .objects import ObjectMaker
from .renders import render


def _alone(item: Item, *, asset: bool = False) -> Any:
    data = bpy.data
    data.batch_remove([*data.objects, *data.meshes, *data.materials, *data.images])
    data.batch_remove([*data.cameras, *data.lights, *data.worlds])
    maker = ObjectMaker(bpy.context, item.model)
    made = maker.make(item.shape, item.name, asset=asset)
    maker.link()
    return made


def _through_a_file(save: Callable[[Item, str], object]) -> Writer:
    def writer(item: Item) -> Files:
        name = f"{item.stem}.{FORMATS[item.job.output.format].suffix}"
        with tempfile.TemporaryDirectory() as folder:
            save(item, str(path := Path(folder, name)))
            return {name: path.read_bytes()}

    return writer


def _blend(item: Item, path: str) -> None:
    made = _alone(item, asset=True)
    made.asset_data.catalog_id = catalogue_id(item.model, item.shape.arrangement.style)
    bpy.context.view_layer.update()
    bpy.data.libraries.write(path, {bpy.context.scene, made}, compress=True)


def _portable(item: Item, folder: Path) -> None:
    """The shape alone, with just the materials that it uses."""
    listed = slots.listed_for(item.model.description, item.shape.layout)
    mesh, materials = _alone(item).data, slots.contents(listed, item.finish)
    numbers = meshes.read(mesh, "material_index", "INT", len(mesh.polygons))
    used = list(dict.fromkeys(materials[slot] for slot in np.unique(numbers).tolist()))
    mesh.materials.clear()
    bpy.data.batch_remove([*bpy.data.materials, *bpy.data.images])
    for material in used:
        mesh.materials.append(portable_material(item.model, material, folder))
    renumbered = np.array([used.index(each) if each in used else 0 for each in materials])
    meshes.write(mesh, "material_index", "INT", "FACE", renumbered[numbers])


def _fbx(item: Item, path: str) -> None:
    _portable(item, Path(path).parent)
    # The exporter takes every mapping for the inverse kind, which gives a tile's size.
    for node in (n for m in bpy.data.materials for n in m.node_tree.nodes if n.type == "MAPPING"):
        scale, node.vector_type = node.inputs[3], "TEXTURE"
        scale.default_value = [1 / repeat for repeat in scale.default_value]
    options = {"path_mode": "COPY", "embed_textures": True, "mesh_smooth_type": "EDGE"}
    # The change to Y up goes into the vertices, so that an engine shows no rotation on the node.
    options |= {"apply_scale_options": "FBX_SCALE_UNITS", "bake_space_transform": True}
    bpy.ops.export_scene.fbx(filepath=path, **options)


def _link_object(whole: Any, link: Link, others: Ints) -> None:
    """A copy without the `others` among its vertices, whose origin is the link's pivot."""
    made = bpy.data.objects.new(link.name, whole.data.copy())
    with meshes.scratch() as nothing:
        meshes.append(made.data, nothing, {}, others)
    made.data.transform(Matrix.Translation(-link.pivot))
    made.data.name, made.location = f"{link.name}_mesh", link.pivot
    bpy.context.scene.collection.objects.link(made)


def _usd(item: Item, path: str) -> None:
    _portable(item, Path(path).parent)
    if not item.job.output.articulated:
        bpy.ops.wm.usd_export(filepath=path)
        return
    (whole,), rig = bpy.data.objects, item.rig
    owners = rig.of_vertices(item.shape.layout)
    for number, link in enumerate(rig.links):
        _link_object(whole, link, np.flatnonzero(owners != number))
    bpy.data.objects.remove(whole)
    bpy.ops.wm.usd_export(filepath=path, root_prim_path=f"/{usd_physics.ROOT}")
    bodies = bodies_of(item.model, item.shape, rig)
    Path(path).write_bytes(usd_physics.with_physics(Path(path).read_bytes(), bodies))


def _render(item: Item) -> Files:
    _alone(item)
    return render(item)


def work() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    files = {"blend": _blend, "fbx": _fbx, "usd": _usd}
    serve(
        WRITERS
        | {name: _through_a_file(save) for name, save in files.items()}
        | {"render": _render}
    )


if __name__ == "__main__":
    work()
