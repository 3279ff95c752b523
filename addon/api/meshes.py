"""Features for external meshes: those that someone else modelled, and point clouds."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import starts
from ..completion.additions import extra_part, missing
from ..completion.labelling import face_labels
from ..completion.results import Completion, MeshResult, PartLabels, Rebuilt
from ..errors import ShapewrightError
from ..files.contents import Contents
from ..files.meshes import ExternalMesh
from ..files.paths import PathName, path_of
from ..geometry.polygons import Polygons, check_count
from ..inference.registration.register import Registration, register
from ..inference.registration.search import THOROUGH
from ..shapes.shape import Shape
from ..steps import Steps, scaled
from .arguments import ModelName, model_of, numbers, typed, within
from .forms import stepwise

REGISTERING = 0.7  # its share of a feature's time
Faces: TypeAlias = ArrayLike | Sequence[Sequence[int]]
# A file, a pair of vertices [V, 3] and faces, or a cloud's points [V, 3].
MeshLike: TypeAlias = (
    PathName | tuple[ArrayLike, Faces] | ArrayLike | Shape | MeshResult | ExternalMesh
)


def _polygons(vertices: ArrayLike, faces: Faces) -> Polygons:
    positions = numbers("vertices", vertices, -1, 3)
    wrong = ShapewrightError(
        f"Each face must list 3 or more vertices, by integers from 0 to {len(positions) - 1}."
    )
    try:
        if isinstance(faces, np.ndarray) and faces.ndim == 2:
            corners, sizes = faces.ravel(), np.full(len(faces), faces.shape[1])
        else:
            rows: list[Sequence[int]] = list(faces)  # type: ignore[arg-type]
            corners = np.array([corner for row in rows for corner in row])
            sizes = np.array([*map(len, rows)], int)
    except (TypeError, ValueError) as error:
        raise wrong from error
    check_count(len(corners) - 2 * len(sizes), "triangles")
    if len(sizes) and not (
        corners.dtype.kind in "iu"
        and corners.ndim == 1
        and sizes.min() >= 3
        and 0 <= corners.min() <= corners.max() < len(positions)
    ):
        raise wrong
    if len(sizes) and (sizes == 4).all():
        return Polygons.of_quads(positions, corners.astype(int).reshape(-1, 4))
    return Polygons(positions, corners.astype(int), starts(sizes))


def external_mesh(mesh: MeshLike) -> ExternalMesh:
    if isinstance(mesh, ExternalMesh):
        return mesh
    if isinstance(mesh, str | PathLike):
        return ExternalMesh.read(path_of("mesh", mesh))
    if isinstance(mesh, Shape):
        mesh = mesh.positions, mesh.quads
    if isinstance(mesh, MeshResult):
        return ExternalMesh(Contents(mesh.mesh), mesh.mesh.fans())
    if not isinstance(mesh, np.ndarray | tuple | list):
        raise ShapewrightError(
            f"A mesh must be a path, (vertices, faces) or points, not {type(mesh).__name__}."
        )
    is_pair = not isinstance(mesh, np.ndarray) and len(mesh) == 2
    polygons = _polygons(*mesh) if is_pair else _polygons(mesh, [])
    return ExternalMesh(Contents(polygons), polygons.fans())


def _registered(
    mesh: MeshLike, model: ModelName, decoder: str, device: str, **hints: Any
) -> Steps[tuple[ExternalMesh, Registration]]:
    source, loaded = external_mesh(mesh), model_of(model, device)
    polygons, triangles = source.contents.mesh, source.triangles
    yield None
    steps = register(loaded, decoder, polygons, triangles, y_up=source.is_y_up, **hints)
    found = yield from scaled(steps, 0, REGISTERING)
    yield REGISTERING
    return source, found


@stepwise
def complete(
    mesh: MeshLike,
    *,
    where: ArrayLike | None = None,
    alternative: int = 0,
    model: ModelName = "chair",
    decoder: str = "vae",
    device: str = "auto",
) -> Steps[Completion]:
    """Add what a mesh lacks, such as a side, its legs or its back. Its own vertices never move.

    `where` is two opposite corners of a box in which something is missing: only what reaches into
    it is added. Each `alternative` after 0 is another likely completion.
    """
    box = None if where is None else np.sort(numbers("where", where, 2, 3), axis=0)
    alternative = within(int, "alternative", alternative, 0)
    source, found = yield from _registered(
        mesh, model, decoder, device, where=box, alternative=alternative
    )
    uvs = source.contents.uvs
    added = yield from missing.steps(found, None if uvs is None else np.nan_to_num(uvs), box)
    return Completion(source, found, added)


@stepwise
def add_part(
    mesh: MeshLike,
    part: str,
    *,
    model: ModelName = "chair",
    decoder: str = "vae",
    device: str = "auto",
) -> Steps[Completion]:
    """Give a mesh a `part` that it does not have, such as "arms" or "arms=curved"."""
    loaded = model_of(model, device)
    group, option = loaded.description.parse_toggle(typed(str, "part", part))
    source, found = yield from _registered(mesh, loaded, decoder, device)
    return Completion(source, found, (yield from extra_part(found, group, option)))


@stepwise
def label_parts(
    mesh: MeshLike, *, model: ModelName = "chair", decoder: str = "vae", device: str = "auto"
) -> Steps[PartLabels]:
    """Name the part that each face of a mesh, or each point of a cloud, belongs to."""
    source, found = yield from _registered(mesh, model, decoder, device)
    return PartLabels(source, found, *(yield from face_labels(found)))


@stepwise
def rebuild(
    mesh: MeshLike, *, model: ModelName = "chair", decoder: str = "vae", device: str = "auto"
) -> Steps[Rebuilt]:
    """Fit an editable shape, with clean quads and UVs, to a mesh and in that mesh's frame."""
    source, found = yield from _registered(mesh, model, decoder, device, effort=THOROUGH)
    return Rebuilt(source, found, (yield from found.rebuilt()))
