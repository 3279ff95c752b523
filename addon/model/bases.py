"""Each part's PCA basis, which takes its code to its vertices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from ..arrays import Floats, starts
from ..errors import DamageError, reading
from ..runtime.graph_files import GraphFile
from .template import DETAILS, Part

EVERY_INDEX = ""  # in place of a level of detail: a vertex for each template index
_ONE = np.ones(1, np.float32)


class _Table:
    """The numbers in parts.onnx, as `parts_graph` in training stores them. A session would widen
    them all as it opens, which takes many times as long as all else that a first shape needs."""

    def __init__(self, folder: Path) -> None:
        graph = GraphFile(folder, "parts")
        with reading(graph.path):
            self._stored = [*map(graph.constant, graph.constant_names[:4])]
            self._is_compact = self._stored[0].dtype == np.int8

    def span(self, start: int, stop: int) -> Floats:
        if not self._is_compact:
            return self._stored[0][start:stop].astype(np.float32)
        small, steps, large, order = self._stored
        first, skipped = divmod(start, width := small.shape[1])
        sources = order[first : -(-stop // width)]
        blocks, is_large = np.empty((len(sources), width), np.float32), sources < len(large)
        blocks[is_large] = large[sources[is_large]]
        others = sources[~is_large] - len(large)
        blocks[~is_large] = small[others] * steps[others]
        return blocks.ravel()[skipped : skipped + stop - start]


class Bases:
    """Unpacks parts.onnx for one part and level of detail at a time."""

    def __init__(
        self, folder: Path, parts: Sequence[Part], ranks: Mapping[str, int], scale: float = 1.0
    ) -> None:
        self._folder, self.ranks, self.scale = folder, ranks, scale
        bounds = starts([3 * p.keypoint_count * (ranks[p.name] + 2) for p in parts]).tolist()
        self._spans = {p.name: bounds[i : i + 2] for i, p in enumerate(parts)}
        self.rows, self.form = cache(self.unpacked), cache(self._form)

    @cached_property
    def _table(self) -> _Table:
        return _Table(self._folder)

    def unpacked(self, part: Part, detail: str) -> Floats:
        """[rank + 1, V, 3] the basis, and then the mean. `rows` keeps the answer."""
        rank, table = self.ranks[part.name], self._table
        indices = part.meshes[DETAILS.index(detail)].template_indices if detail else slice(None)
        with reading(self._folder / "parts.onnx"):
            stored = table.span(*self._spans[part.name]).reshape(rank + 2, part.keypoint_count, 3)
            if not np.isfinite(stored).all():
                raise DamageError("some of its numbers are not finite")
            stored[rank] += stored[rank + 1]  # the mean is stored as two rows that add up
            copied = stored[:-1] @ (self.scale * part.copies).reshape(-1, 3).T
            return copied.reshape(rank + 1, -1, 3).take(part.sources[indices], axis=1)

    def _form(self, part: Part, detail: str) -> Floats:
        """[V, 3, rank + 1]: times a code followed by 1, it gives the vertices."""
        return np.ascontiguousarray(self.unpacked(part, detail).transpose(1, 2, 0))

    def forget(self) -> None:
        self.rows.cache_clear()
        self.form.cache_clear()
        vars(self).pop("_table", None)


@dataclass(frozen=True)
class LinearPoints:
    """M points on some parts of one style, each of them linear in its part's code."""

    forms: Sequence[Floats]  # for each part [N, 3, rank + 1], as `Bases.form` gives them
    slots: Sequence[int]  # and its slot in the style

    def positions(self, codes: Floats) -> Floats:
        """[M, 3] for one shape's codes [S, R]."""
        rows = [
            form.reshape(-1, size := form.shape[-1])
            @ np.concatenate([codes[slot, : size - 1], _ONE], dtype=np.float32)
            for form, slot in zip(self.forms, self.slots, strict=True)
        ]
        return np.concatenate(rows).reshape(-1, 3)

    def jacobian(self, of_codes: Floats) -> Floats:
        """[M, 3, L] from the Jacobian of the codes [S, R, L]."""
        rows = [
            form.reshape(-1, size := form.shape[-1])[:, :-1] @ of_codes[slot, : size - 1]
            for form, slot in zip(self.forms, self.slots, strict=True)
        ]
        return np.concatenate(rows).reshape(-1, 3, of_codes.shape[-1])
