"""A sampled shape as it lives on in a user's scene, where its vertices are the truth.

Each vertex carries tags that say what it is. All else is worked out from those and from where the
vertices now lie, so any edit, undo, duplicate or reload leaves nothing stale.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np

from .arrays import Floats, Ints, length, pair_keys
from .description import Arrangement
from .errors import ShapewrightError
from .model import Model
from .polygons import Polygons
from .shape import Layout, layout_of
from .template import DETAILS, Part

FORMAT = 1


def _key(content: bytes) -> int:
    # Odd and above 2^24, so no float holds it: where Blender interpolates tags for a vertex that
    # the user adds, the result matches no key.
    return zlib.crc32(content) & 0x3FFFFFFF | 0x40000001


@cache
def part_key(part: Part) -> int:
    """The same in every model that has a part of this name and lattice."""
    return _key(part.name.encode() + part.sources.astype("<i4").tobytes())


@cache
def arrangement_key(arrangement: Arrangement) -> int:
    return _key(" ".join([arrangement.style, *sorted(arrangement.parts)]).encode())


@dataclass(frozen=True)
class Tags:
    """One row for each vertex. The user's own vertices have zeros."""

    part: Ints
    place: Ints
    detail: Ints
    arrangement: Ints
    rest: Floats  # where the vertex was made, in the model's frame

    @staticmethod
    def of(arrangement: Arrangement, layout: Layout, rest: Floats) -> Tags:
        return Tags(
            layout.per_vertex([part_key(part) for part in layout.parts]) * (layout.places >= 0),
            layout.places,
            np.full(len(rest), DETAILS.index(layout.detail), np.int32),
            np.full(len(rest), arrangement_key(arrangement), np.int32),
            rest,
        )


def saved_arrangement(model: Model, parts: Ints, arrangements: Ints) -> Arrangement | None:
    """The arrangement that vertices with these tags belong to, if this model knows their parts."""
    names = {part_key(part): name for name, part in model.parts.items()}
    keys, first = np.unique(parts, return_index=True)
    present = {names[key] for key in keys.tolist() if key in names}
    if not present:
        return None
    claimed = {
        int(arrangements[i]) for key, i in zip(keys.tolist(), first, strict=True) if key in names
    }
    styles = model.description.styles
    fitting = [
        a
        for s in styles.values()
        if present <= s.slot_numbers.keys()
        for a in s.arrangements
        if present <= set(a.parts)
    ]
    if not fitting:
        raise ShapewrightError(_JOINED)
    # A retrained model may lack the very arrangement; the smallest one with these parts serves.
    return max(fitting, key=lambda a: (arrangement_key(a) in claimed, -len(a.parts), a.probability))


_JOINED = "The mesh holds more than one shape. Separate them (P in Edit Mode) and try again."


class SavedShape:
    """What is left of one sampled shape in a mesh."""

    def __init__(self, model: Model, arrangement: Arrangement, mesh: Polygons, tags: Tags) -> None:
        self.model, self.arrangement, self.mesh, self.tags = model, arrangement, mesh, tags
        keys = [part_key(model.parts[name]) for name in arrangement.parts]
        ours = np.isin(tags.part, keys)
        self.detail = DETAILS[int(np.median(tags.detail[ours]).clip(0, len(DETAILS) - 1))]
        self.layout = layout_of(model, arrangement.parts, self.detail)
        self.vertex = self.find(self.layout)
        if ours.sum() >= 2 * (self.vertex >= 0).sum() > 1.9 * len(self.vertex):
            raise ShapewrightError(_JOINED)
        kept = self.vertex[self.vertex >= 0]
        if not np.isfinite(mesh.positions[kept]).all():
            raise ShapewrightError("Some of the mesh's vertices are at infinity or not a number.")
        self.frame = _frame(tags.rest[kept].astype(float), mesh.positions[kept].astype(float))

    def find(self, layout: Layout) -> Ints:
        """The mesh's vertex for each of the layout's, or -1. Of duplicates, the oldest counts."""
        wanted = np.stack(
            [layout.per_vertex([part_key(p) for p in layout.parts]), layout.places], 1
        )
        have, first = np.unique(
            pair_keys(np.stack([self.tags.part, self.tags.place], 1)), return_index=True
        )
        found = have.searchsorted(keys := pair_keys(wanted)).clip(max=len(have) - 1)
        return np.where(have[found] == keys, first[found], -1)

    def to_model(self, vertices: Ints) -> Floats:
        """Where those vertices of the mesh lie in the model's frame."""
        return np.asarray(
            (self.mesh.positions[vertices] - self.frame[3]) @ np.linalg.inv(self.frame[:3])
        )

    def from_model(self, points: Floats) -> Floats:
        return np.asarray(points @ self.frame[:3] + self.frame[3])

    def seen(self) -> dict[str, tuple[Ints, Floats]]:
        """Each surviving part's places, and their positions in the model's frame."""
        return self.layout.by_part(self.vertex >= 0, self.to_model(self.vertex))


def _frame(rest: Floats, now: Floats) -> Floats:
    """[4, 3] the affine map that most vertices have undergone, as by applying a transform."""
    if np.mean((rest == now).all(1)) > 0.25:
        return np.eye(4, 3)
    weights = np.ones(len(rest))
    for _ in range(8):
        before, after = (np.average(points, axis=0, weights=weights) for points in (rest, now))
        weighted = (rest - before) * (weights / weights.sum())[:, None]
        spread, cross = weighted.T @ (rest - before), weighted.T @ (now - after)
        # Flat remains leave one direction open; the nearest rotation and scale fill it.
        left, values, right = np.linalg.svd(cross)
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        similar = left @ right * ((values.sum() + 1e-12) / (spread.trace() + 1e-12))
        linear = np.linalg.solve(spread + 1e-8 * np.eye(3), cross + 1e-8 * similar)
        misfit = length((rest - before) @ linear + after - now)
        weights = 1 / (misfit**2 + np.median(misfit) ** 2 + 1e-14)
    if np.linalg.cond(linear) > 1e3:
        raise ShapewrightError("The mesh has been squashed flat, so its shape cannot be read.")
    return np.vstack([linear, after - before @ linear])
