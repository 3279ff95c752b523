"""The fixed quad mesh of each part, whose vertices are the model's keypoints."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields
from functools import cache, cached_property, partial
from itertools import pairwise, product
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..arrays import Flags, Floats, Ints, components, starts
from ..errors import MOST_BYTES, DamageError, ShapewrightError
from ..geometry.faces import real_corners, sides
from .description import label_of

DETAILS = ("high", "medium", "low")
PAGE = 8  # parts whose meshes are stored, and so unpacked, together


def check_detail(detail: str) -> None:
    if detail not in DETAILS:
        raise ShapewrightError(f"No level of detail {detail!r}. Choose from: {', '.join(DETAILS)}.")


def _side_keys(quads: Ints) -> Ints:
    """For each corner, a number for the edge that leaves it, whichever way that runs."""
    following = quads[:, [1, 2, 3, 0]]
    return (
        (np.minimum(quads, following).astype(np.int64) << 32) | np.maximum(quads, following)
    ).ravel()


def edge_table(quads: Ints) -> tuple[Ints, Ints]:
    """A corner that each edge leaves, and the edge that leaves each real corner."""
    corners = np.flatnonzero(real_corners(quads))
    keys = _side_keys(quads)[corners]
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    edge = np.zeros(quads.size, np.int32)
    edge[corners] = numbers
    return corners[first], edge.reshape(-1, 4)


def normal_quads(quads: Ints, one: Ints, other: Ints) -> Ints:
    """Number the corners so that those round a vertex share a normal, across each smooth edge.
    Such an edge leaves the corner `one` in one face, and `other` in the other."""
    following = sides(np.arange(quads.size).reshape(-1, 4))[:, 1]
    doubled = np.flatnonzero(~real_corners(quads))
    joins = [(one, following[other]), (following[one], other), (doubled, following[doubled])]
    fans = components(np.concatenate(joins, axis=1).T, quads.size)
    return np.unique(fans, return_inverse=True)[1].reshape(-1, 4)


@dataclass(frozen=True, eq=False)
class PartMesh:
    """One part at one level of detail, with all its mirrored or turned copies.

    It may have no faces, and below the highest level no vertices either. If it has `islands`, its
    UVs are measured anew on each shape. They are the first of the highest level's.
    """

    template_indices: Ints  # [V] each vertex's index in the part's highest level
    quads: Ints  # [F, 4]; a triangle repeats its last corner
    normal_quads: Ints  # [F, 4] corners with the same number share a normal
    uv_quads: Ints  # [F, 4] indices of UV points, which lie island by island, row by row
    islands: Ints  # [I, 3] rows, columns, and 1 if the island is flat enough to project
    # [U, 2] the UV points themselves, if there are no islands. Otherwise none, or where each lies
    # in its island for baking: in metres from the island's corner, and alike at every level.
    uvs: Floats
    ends: Ints = field(default_factory=lambda: np.empty(0, np.int32))  # islands of end grain

    @staticmethod
    def of_points(indices: Ints) -> PartMesh:
        none = np.empty((0, 4), np.int32)
        return PartMesh(indices, none, none, none, none[:, :3], np.empty((0, 2), np.float32))

    @cached_property
    def uv_vertices(self) -> Ints:
        """The vertex under each UV point."""
        vertices = np.empty(self.uv_quads.max(initial=-1) + 1, np.int32)
        vertices[self.uv_quads] = self.quads
        return vertices

    @cached_property
    def island_sizes(self) -> Ints:
        return self.islands[:, 0] * self.islands[:, 1]

    @cached_property
    def island_starts(self) -> Ints:
        return starts(self.island_sizes)

    @cached_property
    def uv_islands(self) -> Ints:
        """The island of each UV point, also of those that subdivision has added."""
        points: Ints = np.arange(len(self.uv_vertices))
        if len(points) > self.island_starts[-1]:
            points = components(sides(self.uv_quads), len(points))
        return self.island_starts.searchsorted(points, "right") - 1

    @cached_property
    def end_grain(self) -> Flags:
        if not len(self.ends):
            return np.zeros(len(self.quads), bool)
        return np.isin(self.uv_islands[self.uv_quads[:, 0]], self.ends)

    @cached_property
    def in_metres(self) -> bool:
        """Whether a shape's UVs are left at their true size, beside a second set for baking."""
        return bool(len(self.islands) and len(self.uvs))

    @cached_property
    def normal_count(self) -> int:
        return int(self.normal_quads.max(initial=-1)) + 1

    @cached_property
    def all_quads(self) -> bool:
        return bool(real_corners(self.quads).all())

    @cached_property
    def _edge_table(self) -> tuple[Ints, Ints]:
        return edge_table(self.quads)

    @cached_property
    def edges(self) -> Ints:
        return sides(self.quads).take(self._edge_table[0], axis=0)

    @property
    def quad_edges(self) -> Ints:
        return self._edge_table[1]

    @cached_property
    def sharp(self) -> Flags:
        """Whether the faces of each edge are shaded apart."""
        first, edge = self._edge_table[0], self.quad_edges.ravel()
        shading = _side_keys(self.normal_quads)
        differs = (shading != shading[first][edge]) & real_corners(self.quads).ravel()
        return np.asarray(np.bincount(edge, differs, len(first)) > 0)


@dataclass(frozen=True, eq=False)
class Part:
    """Vertex `v` is `copies[c] @ keypoint[k]`, where `k, c = divmod(sources[v], len(copies))`."""

    name: str
    role: str
    copies: Floats  # [C, 3, 3]
    sources: Ints  # [V]
    meshes: tuple[PartMesh, ...]  # one for each of DETAILS

    @property
    def label(self) -> str:
        return label_of(self.name)

    def size_at(self, detail: str) -> int:
        """How many vertices it has."""
        return len(self.meshes[DETAILS.index(detail)].template_indices)

    def exists_at(self, detail: str) -> bool:
        return bool(self.size_at(detail))

    @cached_property
    def keypoint_count(self) -> int:
        return int(self.sources.max()) // len(self.copies) + 1

    @cached_property
    def keypoint_vertices(self) -> Ints:
        """For each keypoint, the vertex that is its first copy."""
        return np.unique(self.sources, return_index=True)[1][
            np.unique(self.sources) % len(self.copies) == 0
        ]

    def vertices(self, keypoints: Floats) -> Floats:
        """[..., K, 3] to [..., V, 3]."""
        copied = np.einsum("cij,...kj->...kci", self.copies, keypoints)
        return copied.reshape(*keypoints.shape[:-2], -1, 3)[..., self.sources, :]


class _StoredPart(Part):
    """Its meshes are unpacked when first needed, since one shape has only a few of hundreds."""

    _unpack: Callable[[], tuple[PartMesh, ...]]

    def __init__(self, **known: Any) -> None:
        vars(self).update(known)

    @cached_property
    def meshes(self) -> tuple[PartMesh, ...]:
        return self._unpack()

    def __reduce__(self) -> tuple[Any, ...]:
        return Part, tuple(getattr(self, each.name) for each in fields(Part))


def _stored(column: Field[Any]) -> str:
    """Its name in the file."""
    return "places" if column.name == "template_indices" else column.name


def _joined(name: str, column: list[Any], *, as_steps: bool = False) -> dict[str, Any]:
    """One array, beside the length of each share of it."""
    whole = np.concatenate(column)
    whole = whole.astype(np.float32 if name.endswith(("copies", "uvs")) else np.int32)
    lengths = {f"{name}_lengths": np.array([len(share) for share in column], np.int32)}
    if as_steps:
        # A lattice's faces differ from each other by the same few steps, which compress well.
        return {f"{name}_steps": np.diff(whole, axis=0, prepend=np.int32(0)), **lengths}
    return {name: whole, **lengths}


def save_template(parts: list[Part], path: Path) -> None:
    """Each field is one array for all parts, or for all on a page."""
    arrays = _joined("copies", [part.copies for part in parts])
    arrays |= _joined("sources", [part.sources for part in parts])
    pages = {"": parts}
    if in_metres := all(part.meshes[0].in_metres for part in parts):
        arrays["page"] = np.int32(PAGE)
        pages = {f"{i // PAGE}/": parts[i : i + PAGE] for i in range(0, len(parts), PAGE)}
    for (page, own), each in product(pages.items(), fields(PartMesh)):
        column = [getattr(mesh, each.name) for part in own for mesh in part.meshes]
        as_steps = in_metres and each.name.endswith("quads")
        arrays |= _joined(page + _stored(each), column, as_steps=as_steps)
    np.savez_compressed(path, **arrays)


def _column(file: Any, name: str) -> list[Any]:
    if (steps := f"{name}_steps") in file.files:
        (whole := file[steps]).cumsum(0, np.int32, whole)
    else:
        whole = file[name]
    bounds = [*starts(file[f"{name}_lengths"])[:-1].tolist(), len(whole)]
    return [whole[first:last] for first, last in pairwise(bounds)]


def _page(file: Any, prefix: str) -> list[tuple[PartMesh, ...]]:
    """Each part's meshes."""
    names = (prefix + _stored(each) for each in fields(PartMesh))
    columns = (_column(file, name) for name in names if name != "ends" or name in file.files)
    meshes = (PartMesh(*arrays) for arrays in zip(*columns, strict=True))
    return list(zip(*[meshes] * len(DETAILS), strict=True))


def load_template(roles: dict[str, str], source: BinaryIO) -> list[Part]:
    """`roles` maps each part's name to its material role, in the file's order."""
    file = np.load(io.BytesIO(source.read()))
    if sum(member.file_size for member in file.zip.infolist()) > MOST_BYTES:
        raise DamageError(f"it unpacks to over {MOST_BYTES // 10**6} MB")
    size, page = int(file.get("page", 0)), cache(partial(_page, file))

    def unpack(index: int) -> tuple[PartMesh, ...]:
        return page(f"{index // size}/")[index % size] if size else page("")[index]

    rows = zip(roles.items(), _column(file, "copies"), _column(file, "sources"), strict=True)
    return [
        _StoredPart(name=name, role=role, copies=copies, sources=own, _unpack=partial(unpack, i))
        for i, ((name, role), copies, own) in enumerate(rows)
    ]
