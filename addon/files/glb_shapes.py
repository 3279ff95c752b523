"""A sampled shape as a binary glTF file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, pair_keys, starts
from ..geometry.axes import y_up
from ..geometry.faces import triangulate
from ..model.finishes import Finish, Material
from ..model.template import PartMesh
from ..runtime.keeping import kept
from ..shapes.shape import Shape
from .glb import Document
from .glb_materials import add_material

LIMIT = 1_000_000  # bytes, which a file is kept under if it can be
_SMALL_IMAGE = 40_000  # bytes, below which halving it gains little
_JSON_BYTES = 900  # about, for each primitive or material


@kept()
def split_vertices(mesh: PartMesh) -> tuple[Ints, Ints]:
    """glTF has one UV and one normal to a vertex. For each such vertex: the mesh's vertex, normal
    and UV point [3, N]; and the triangles between them."""
    if not len(mesh.quads):
        return np.tile(np.arange(len(mesh.template_indices)), (3, 1)), np.empty((0, 3), np.uint16)
    corners = np.array([mesh.quads.ravel(), mesh.normal_quads.ravel(), mesh.uv_quads.ravel()])
    _, first, quads = np.unique(pair_keys(corners[:0:-1].T), return_index=True, return_inverse=True)
    triangles = triangulate(quads.reshape(-1, 4))
    kind = np.min_scalar_type(max(len(first) + 1, 256))
    return corners.take(first, axis=1), triangles.astype(kind)


@kept()
def _sides_and_ends(mesh: PartMesh) -> tuple[Ints, Ints]:
    picks, triangles = split_vertices(mesh)
    is_end = np.isin(picks[2, triangles[:, 0]], mesh.uv_quads[mesh.end_grain])
    return triangles[~is_end], triangles[is_end]


def _tangents(shape: Shape, points: Ints, normals: Floats) -> Floats:
    """[N, 4] at those UV points: the direction of u across those normals, and on which side of it
    v lies. Without them, each viewer would read the normal maps in its own way."""
    layout, count = shape.layout, len(shape.uvs)
    corners = np.ascontiguousarray(layout.uv_quads.T, np.intp)
    a, b, c, d = np.ascontiguousarray(shape.positions.T).take(layout.quads.T, axis=1).swapaxes(0, 1)
    u, v = np.ascontiguousarray(shape.uvs.T).take(corners, axis=1)
    first, second = v[2] - v[0], v[3] - v[1]
    hands = np.sign((u[2] - u[0]) * second - (u[3] - u[1]) * first)
    sums, at_corners = np.empty((4, count), np.float32), np.empty(corners.shape)
    for row, at_faces in enumerate([*((c - a) * second - (d - b) * first) * hands, hands]):
        at_corners[:] = at_faces
        sums[row] = np.bincount(corners.ravel(), at_corners.ravel(), count)
    x, y, z, w = sums.take(points, axis=1)
    # The small slant stands in where a face has no area.
    along, up = np.array([x + 3e-13, z + 5e-13, 7e-13 - y]), np.ascontiguousarray(normals.T)
    along -= up * (along * up).sum(0)
    along /= np.sqrt((along * along).sum(0))
    return np.stack([*along, np.where(w < 0, np.float32(-1), np.float32(1))], axis=1)


def _attributes(shape: Shape, *, tangents: bool) -> tuple[list[int], Floats, dict[str, Any]]:
    """How many vertices each part has, their positions, and their other attributes."""
    layout, positions = shape.layout, y_up(shape.positions)
    if not len(layout.quads) or any(not len(part.meshes[0].quads) for part in layout.parts):
        return np.diff(layout.vertex_starts).tolist(), positions, {}
    picks = [split_vertices(mesh)[0][:, : None if len(mesh.quads) else 0] for mesh in layout.meshes]
    sizes = np.array(
        [(len(m.template_indices), m.normal_count, len(m.uv_vertices)) for m in layout.meshes]
    )
    counts = [each.shape[1] for each in picks]
    firsts = (sizes.cumsum(0) - sizes)[..., None]
    joined: Ints = np.hstack([own + first for own, first in zip(picks, firsts, strict=True)])
    vertices, corners, points = joined[0], joined[1], joined[2]
    normals, uvs = y_up(shape.normals()).take(corners, axis=0), shape.uvs.take(points, axis=0)
    uvs[:, 1] = 1 - uvs[:, 1]
    others: dict[str, NDArray[Any]] = {"NORMAL": normals, "TEXCOORD_0": uvs}
    if layout.bake_uvs is not None:
        bake = (0xFFFF * layout.bake_uvs.take(points, axis=0) + 0.5).astype(np.uint16)
        bake[:, 1] = 0xFFFF - bake[:, 1]
        others["TEXCOORD_1"] = bake
    if tangents:
        others["TANGENT"] = _tangents(shape, points, normals)
    return counts, positions.take(vertices, axis=0), others


def _pieces(mesh: PartMesh, material: Material, *, is_split: bool) -> list[tuple[Material, Ints]]:
    """The triangles of each of a part's materials."""
    if not is_split:
        return [(material, triangulate(mesh.quads))]
    if material.end_grain and mesh.end_grain.any():
        pairs = zip((material, material.end_grain), _sides_and_ends(mesh), strict=True)
        return [(own, triangles) for own, triangles in pairs if len(triangles)]
    return [(material, split_vertices(mesh)[1])]


def _shrink(attributes: dict[str, Any], images: dict[str, bytes], excess: int) -> bool:
    """Save that many bytes, or change nothing. Normals and tangents become bytes, which takes an
    extension that not every engine reads. Then, as far as need be, the first images are halved,
    tangents are left for the viewer to work out, and the images are halved again."""
    from .images import halved  # Pillow is slow to import

    keys, smaller = attributes.keys() & {"NORMAL", "TANGENT"}, dict(images)
    excess -= sum(attributes[key].nbytes - 4 * len(attributes[key]) for key in keys)
    for again in (False, True):
        if again and excess > 0 and "TANGENT" in keys:
            keys.remove("TANGENT")
            excess -= 4 * len(attributes["TANGENT"])
        for name, content in smaller.items():
            if excess > 0 and len(content) > _SMALL_IMAGE // (1 + 3 * again):
                smaller[name] = halved(content)
                excess -= len(content) - len(smaller[name])
    if excess > 0 or not keys:
        return False
    if "TANGENT" not in keys:
        attributes.pop("TANGENT", None)
    attributes |= {key: np.rint(127 * attributes[key]).astype(np.int8) for key in keys}
    images |= smaller
    return True


def shape_bytes(
    shape: Shape,
    name: str,
    finish: Finish,
    texture: Callable[[str], bytes],
    *,
    shared: bool = False,
) -> bytes:
    """One mesh, with a primitive for each part and another for its end grain. `extras.part` names
    them. `shared` textures are left in files beside it."""
    layout, document = shape.layout, Document()
    tangents = any(finish[part.role].shading.normal for part in layout.parts)
    counts, positions, others = _attributes(shape, tangents=tangents)
    parts = [
        (part.label, count, _pieces(mesh, finish[part.role], is_split=bool(others)))
        for part, mesh, count in zip(layout.parts, layout.meshes, counts, strict=True)
        if count
    ]
    pieces = [piece for _, _, own in parts for piece in own]
    used = Counter[Material]()
    for material, triangles in pieces:
        used[material] += len(triangles)
    least_first = sorted(used, key=used.__getitem__)
    images = {name: texture(name) for each in least_first for name in each.files if not shared}
    # Whoever subdivides, or shares the textures, has other aims than one small file.
    if not shared and layout.template_indices.min() >= 0:
        size = _JSON_BYTES * (len(pieces) + 2 * len(used)) + sum(map(len, images.values()))
        size += sum(each.nbytes for each in (positions, *others.values(), *(t for _, t in pieces)))
        if size > LIMIT and _shrink(others, images, size - LIMIT):
            document.use("KHR_mesh_quantization", required=True)
    read = None if shared else images.__getitem__
    materials = {material: add_material(document, material, read) for material in used}
    runs = document.vertices(starts([count for _, count, _ in parts]), positions, **others)
    primitives = [
        document.primitive(attributes, triangles)
        | {"material": materials[material], "extras": {"part": label}}
        for (label, _, own), attributes in zip(parts, runs, strict=True)
        for material, triangles in own
    ]
    document.node(name, primitives)
    return document.to_bytes()
