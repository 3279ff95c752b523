"""Each part's PCA basis, which takes its code to its vertices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..arrays import Floats, starts
from ..runtime.sessions import DeviceTensor, Runtime
from .template import DETAILS, Part

EVERY_INDEX = ""  # in place of a level of detail: a vertex for each template index
_ONE = np.ones(1, np.float32)


class Bases:
    """Unpacks parts.onnx for one part and level of detail at a time, and keeps each answer."""

    def __init__(self, runtime: Runtime, parts: Sequence[Part], ranks: Mapping[str, int]) -> None:
        self._runtime, self._ranks = runtime, ranks
        bounds = starts([3 * p.keypoint_count * (ranks[p.name] + 2) for p in parts])
        self._spans = {p.name: bounds[i : i + 2].astype(np.int64) for i, p in enumerate(parts)}
        self.on_device, self.form = cache(self._on_device), cache(self._form)

    def _on_device(self, part: Part, detail: str) -> tuple[DeviceTensor, DeviceTensor]:
        """The basis [rank, V, 3] and the mean [1, V, 3]."""
        rank, span = self._ranks[part.name], self._spans[part.name]
        indices = part.meshes[DETAILS.index(detail)].template_indices if detail else slice(None)
        inputs = {
            "start": span[:1],
            "stop": span[1:],
            "shape": np.array([rank + 2, -1], np.int64),
            "copies": np.ascontiguousarray(part.copies.reshape(-1, 3).T),
            "sources": part.sources[indices],
        }
        # The mean is stored as two rows that add up.
        rows = np.eye(rank + 2, dtype=np.float32)
        basis, mean = (
            self._runtime.queue("parts", inputs | {"codes": codes}, "vertices")
            for codes in (rows[:rank], rows[rank:].sum(0, keepdims=True))
        )
        return basis, mean

    def _form(self, part: Part, detail: str) -> Floats:
        """[V, 3, rank + 1]: times a code followed by 1, it gives the vertices."""
        if detail and not part.exists_at(detail):
            return np.empty((0, 3, self._ranks[part.name] + 1), np.float32)
        rows = np.concatenate([tensor.fetch() for tensor in self.on_device(part, detail)])
        return np.ascontiguousarray(rows.transpose(1, 2, 0))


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
