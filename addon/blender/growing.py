"""Add geometry at the end of a mesh's arrays. On a large mesh that takes a tenth of the time that
BMesh does, and nearly all of it can be done in steps before the mesh changes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Ints, pair_keys
from ..geometry.polygons import Polygons, edge_keys
from ..steps import Steps
from . import meshes


def _edges(mesh: Any) -> Ints:
    return meshes.read(mesh, ".edge_verts", "INT32_2D", len(mesh.edges))


def _merged(own: Ints, new: Ints, is_welded: Flags) -> tuple[Ints, Flags]:
    """The number that each of the `new` edges gets, and whether it is the first with its ends."""
    theirs = np.flatnonzero(is_welded[own[:, 0]] & is_welded[own[:, 1]])
    ours = np.flatnonzero(is_welded[new[:, 0]] | is_welded[new[:, 1]])
    keys = edge_keys(np.concatenate([own[theirs], new[ours]]))
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    first, is_added = first[same[len(theirs) :]], np.ones(len(new), bool)
    is_added[ours] = first == len(theirs) + np.arange(len(ours))
    numbers = len(own) + is_added.cumsum() - 1
    numbers[ours] = np.concatenate([theirs, numbers[ours]])[first]
    return numbers, is_added


def _is_pinched(new: Polygons, corners: Ints, is_welded: Flags) -> bool:
    """Whether a face would have one vertex twice."""
    at = np.flatnonzero(is_welded[corners])
    return len(np.unique(pair_keys(np.stack([new.corner_faces[at], corners[at]], 1)))) < len(at)


def _counts(mesh: Any) -> dict[str, int]:
    items = {"POINT": mesh.vertices, "EDGE": mesh.edges, "CORNER": mesh.loops}
    return {domain: len(own) for domain, own in (items | {"FACE": mesh.polygons}).items()}


def grow(target: Any, extra: Any, welds: dict[int, int]) -> Steps[None]:
    """As `meshes.append`, with nothing removed. The `target` changes only in the last step."""
    new, counts = meshes.read_polygons(extra), _counts(target)
    is_added = np.ones(len(new.positions), bool)
    is_added[list(welds)] = False
    vertices = (counts["POINT"] + is_added.cumsum() - 1).astype(np.int32)
    vertices[list(welds)] = list(welds.values())
    is_welded = np.zeros(counts["POINT"] + len(vertices), bool)
    is_welded[list(welds.values())] = True
    if target.shape_keys or _is_pinched(new, corners := vertices[new.corners], is_welded):
        meshes.append(target, extra, welds, np.empty(0, int))  # only BMesh can see to those
        return
    yield None
    numbers, is_new_edge = _merged(_edges(target), edges := vertices[_edges(extra)], is_welded)
    corner_edges = numbers[meshes.read(extra, ".corner_edge", "INT", len(corners))]
    added: dict[tuple[str, str, str], NDArray[Any]] = {
        (".edge_verts", "INT32_2D", "EDGE"): edges[is_new_edge],
        (".corner_vert", "INT", "CORNER"): corners,
        (".corner_edge", "INT", "CORNER"): corner_edges.astype(np.int32),
    }
    rows: dict[str, Flags] = {"POINT": is_added, "EDGE": is_new_edge}
    for each in [each for each in extra.attributes if not each.name.startswith(".")]:
        yield None
        values = meshes.read(extra, each.name, each.data_type, len(each.data))
        added[each.name, each.data_type, each.domain] = values[rows.get(each.domain, slice(None))]
    for (name, kind, domain), values in added.items():
        yield None
        before = meshes.read(target, name, kind, counts[domain])
        added[name, kind, domain] = np.concatenate([before, values])
    face_starts = meshes.read_polygons(target).face_starts[:-1]
    face_starts = np.concatenate([face_starts, counts["CORNER"] + new.face_starts[:-1]])
    yield None
    meshes.lengthen(target, int(is_added.sum()), int(is_new_edge.sum()), len(corners), face_starts)
    for attribute, values in added.items():
        meshes.write(target, *attribute, values)
    target.update()
