"""A whole shape, with positions and UVs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats, Ints
from ..model.decoding import decode_parts
from ..model.description import Arrangement
from ..model.model import Model
from ..model.template import DETAILS
from ..runtime.sessions import Runtime
from .layout import Layout, layout_of
from .uvs import from_corners, grain_shift


@dataclass(frozen=True, eq=False)
class Shape:
    """In metres, with Z up, the front towards -Y and the origin on the floor."""

    arrangement: Arrangement
    layout: Layout
    positions: Floats  # [V, 3]
    uvs: Floats  # [U, 2], indexed by the layout's `uv_quads`; in metres, if it says so
    finish: str
    # What edits load. They are names, so that a shape can be pickled.
    model: str = ""
    device: str = "auto"
    scale: float = 1.0  # by which the whole has been scaled since the model made it
    _normals: Floats | None = field(default=None, init=False, repr=False)  # which `replace` drops

    @property
    def rest(self) -> Floats:
        """Its positions in the model's own frame."""
        return self.positions if self.scale == 1 else self.positions / np.float32(self.scale)

    @property
    def quads(self) -> Ints:
        """[F, 4]; a triangle repeats its last corner."""
        return self.layout.quads

    @property
    def parts(self) -> list[str]:
        return [part.label for part in self.layout.parts]

    @property
    def face_parts(self) -> Ints:
        """[F] indices into `parts`."""
        return self.layout.per_face(np.arange(len(self.layout.parts)))

    def normals(self) -> Floats:
        """Indexed by the layout's `normal_quads`."""
        return self.layout.normals(self.positions) if self._normals is None else self._normals

    def detached(self) -> Shape:
        """With a layout of its own, so that what is worked out on that is not kept."""
        shape = copy(self)
        vars(shape)["layout"] = copy(self.layout)
        return shape


def build_shapes(
    model: Model,
    decoder: str,
    arrangements: Sequence[Arrangement],
    latents: Floats,
    finishes: Sequence[str],
    detail: str,
    runtime: Runtime | None = None,
    *,
    extras: tuple[str, ...] = ("uvs",),
) -> Iterator[Shape]:
    """Turn each shape's latents into a mesh. A part is decoded once, for all of them. Without "uvs"
    among the `extras` it has none, and with "normals" those are ready."""
    about = decoder, arrangements, latents, detail, extras
    decoded = decode_parts(model, runtime or model.on_the_cpu, *about)
    origin, level = (model.reference, model.choice), DETAILS.index(detail)
    # For each part, its rows, which the shapes that have it take in turn.
    rows = {kind: {n: iter(own) for n, own in parts.items()} for kind, parts in decoded.items()}
    loose = {
        name: zip(*from_corners(mesh, own), strict=True)
        for name, own in decoded.get("uvs", {}).items()
        if len((mesh := model.parts[name].meshes[level]).islands)
        and not model.parts[name].meshes[0].in_metres
    }

    def joined(kind: str, names: Sequence[str]) -> Floats:
        return np.concatenate([next(rows[kind][name]) for name in names])

    shifts = grain_shift(np.asarray(latents)).view(np.complex64)
    for arrangement, finish, shift in zip(arrangements, finishes, shifts, strict=True):
        layout = layout_of(model, names := arrangement.parts, detail)
        if "uvs" not in extras:
            uvs: Floats = np.empty((0, 2), np.float32)
        elif layout.in_metres:
            uvs = joined("uvs", names)
            uvs.view(np.complex64)[:] += shift  # far quicker than rows of two
        elif layout.fixed_uvs is None:
            uvs = layout.pack([next(loose[name]) for name in names])
        else:
            uvs = layout.fixed_uvs
        shape = Shape(arrangement, layout, joined("vertices", names), uvs, finish, *origin)
        if "normals" in extras:
            vars(shape)["_normals"] = joined("normals", names)
        yield shape
