"""ShapeVAE's or ShapeFA's decoder: from latents to the parts' codes."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..arrays import Floats, Ints, runs, starts
from ..errors import ShapewrightError
from ..runtime.graph_files import GraphFile
from ..runtime.sessions import Derived, DeviceTensor, Runtime
from .description import Arrangement, Description

DECODERS = ("vae", "fa")
# A product with one row is rounded differently, and a shape must not depend on its batch.
FEWEST_ROWS = 2
_FETCH = 8  # fetching a style's or a part's weights takes as long as this many rows


@dataclass(frozen=True)
class Decoded:
    """The distribution of the part codes u given z, for B shapes, S slots and codes of length R.

    Where ShapeFA's variances and Jacobian are the same for all the shapes, they have B = 1.
    """

    codes: Floats  # [B, S, R]
    variances: Floats  # [B, S, R]
    jacobian: Floats  # [B, S, R, L], if it was asked for


@dataclass(frozen=True)
class Codes:
    """The codes of many shapes, on a device."""

    tensor: DeviceTensor  # [W, C, R]
    counts: Ints  # for each of the model's parts, how many of the shapes have it
    rows: Ints  # part by part, and within a part shape by shape: the code's among the W C


@dataclass(frozen=True)
class Sizes:
    """What a decoder's file says of itself."""

    rank: int  # of the longest code
    latents: int
    width: int  # of its widest layer


def equal_batches(kinds: Ints, most: int = 1 << 30) -> tuple[Ints, Ints]:
    """For things sorted by the weights that they need: the thing in each row of each batch [G, C],
    and each thing's own row among all those. A kind's last batch is filled up with its last.
    C is at `most` that, unless that is fewer than a product needs."""
    counts = (counts := np.bincount(kinds))[counts > 0]
    # Larger batches fetch weights less often, and leave more rows to fill.
    size = min(math.isqrt(2 * _FETCH * len(kinds) // len(counts)), int(counts.max()), most)
    size = max(size, FEWEST_ROWS)
    padded, first = -(-counts // size) * size, starts(counts)
    kind, things = runs(first[:-1], padded)
    batches = np.minimum(things, first[kind + 1] - 1).reshape(-1, size)
    return batches, runs(starts(padded)[:-1], counts)[1]


class Decoder(ABC):
    """Runs `name`.onnx. Each format packs its inputs as docs/formats.md describes them."""

    def __init__(
        self, description: Description, runtime: Runtime, name: str, expected: Mapping[str, int]
    ) -> None:
        """The graph's metadata must have the `expected` numbers. The `runtime` is for the solver,
        whose calls are too small to be worth a GPU."""
        if name not in DECODERS:
            raise ShapewrightError(f"No decoder {name!r}. Choose from: {', '.join(DECODERS)}.")
        self.description, self.runtime, self.name = description, runtime, name
        self._graph = GraphFile(runtime.folder, name)
        self.path, stated = self._graph.path, self._graph.stated
        self._codes_only = Derived(name, self._without_derivatives)
        try:
            self.sizes = Sizes(int(stated["rank"]), int(stated["latents"]), int(stated["width"]))
        except (KeyError, ValueError) as error:
            raise ShapewrightError(f"{self.path} is not a decoder.") from error
        # A GPU reads past the end of a table without an error.
        fits = all(stated.get(key) == str(number) for key, number in expected.items())
        if not (fits and self.sizes.rank >= max(description.ranks.values())):
            raise ShapewrightError(f"{self.path} is another model's.")
        self.part_numbers = {name: number for number, name in enumerate(description.roles)}
        self._at_zero = lru_cache(maxsize=64)(self._decode_at_zero)

    def _without_derivatives(self, *others: str) -> bytes:
        # For a graph that works both out together. DirectML takes no empty tensor.
        self._graph.add_constant("directions", np.zeros((1, self.sizes.latents), np.float32))
        return self._graph.only("codes", *others)

    def finite(self, results: Floats) -> Floats:
        if not np.isfinite(results).all():
            raise ShapewrightError(f"{self.path} or parts.onnx is damaged.")
        return results

    @abstractmethod
    def footprint(self, arrangement: Arrangement) -> int:
        """The bytes that one shape fills of the widest layer."""

    @abstractmethod
    def queue_codes(
        self, runtime: Runtime, arrangements: Sequence[Arrangement], latents: Floats
    ) -> Codes:
        """For shapes of any styles."""

    @abstractmethod
    def codes(
        self, arrangements: Sequence[Arrangement], latents: Floats, names: Sequence[Sequence[str]]
    ) -> Floats:
        """[N, R] for shapes of any styles, the codes of the parts that each one's `names` list."""

    @abstractmethod
    def _slot(self, style: str, part: str) -> int:
        """Where the part's code is, among those that `decode` gives."""

    def wildness(self, arrangements: Sequence[Arrangement], latents: Floats) -> Floats:
        """[B] above 1, or not a number, where `latents` [B, L] would wreck the shape."""
        return np.zeros(len(latents))

    def gradients(
        self, arrangements: Sequence[Arrangement], latents: Floats, names: Sequence[str], by: Floats
    ) -> Floats:
        """[B, L] for shapes of any styles, the gradient in each one's latents of a function of its
        one named part, given the gradient `by` that part's code [B, R]."""
        found = []
        for arrangement, own, name, pull in zip(arrangements, latents, names, by, strict=True):
            (jacobian,) = self.decode([arrangement], own[None], jacobian=True).jacobian
            found.append(pull @ jacobian[self._slot(arrangement.style, name)])
        return np.array(found)

    @abstractmethod
    def _run(self, arrangements: Sequence[Arrangement], latents: Floats, jacobian: bool) -> Decoded:
        """One run of the graph, for shapes of one style."""

    @abstractmethod
    def _linear_like(self, arrangement: Arrangement) -> Arrangement:
        """One that stands for all in which ShapeFA has the same loadings."""

    def _linearised(self, arrangement: Arrangement) -> Decoded:
        return self._run([arrangement], np.zeros((1, self.sizes.latents)), True)

    def _decode_at_zero(self, arrangement: Arrangement) -> Decoded:
        arrays = [array.copy() for array in vars(self._linearised(arrangement)).values()]
        for array in arrays:
            array.flags.writeable = False
        return Decoded(*arrays)

    def decode(
        self, arrangements: Sequence[Arrangement], latents: Floats, *, jacobian: bool = False
    ) -> Decoded:
        """Decode `latents` [B, L] in B arrangements of one style."""
        if self.name == "fa" and len(alike := {*map(self._linear_like, arrangements)}) == 1:
            at_zero = self._at_zero(*alike)  # it is linear, so one run serves every step of a fit
            moves = at_zero.jacobian @ latents.astype(np.float32)[:, None, :, None]
            return replace(at_zero, codes=self.finite(at_zero.codes + moves[..., 0]))
        each = self.footprint(arrangements[0]) * (self.sizes.latents * jacobian + 1)
        most = max(self.runtime.device.budget // each, 1)
        results = [
            self._run(arrangements[i : i + most], latents[i : i + most], jacobian)
            for i in range(0, len(latents), most)
        ]
        if len(results) == 1:
            return results[0]
        return Decoded(*map(np.concatenate, zip(*(vars(r).values() for r in results), strict=True)))
