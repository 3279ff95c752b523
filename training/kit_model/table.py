"""Examples held on the device, from which batches are drawn without leaving it."""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor

from .examples import Examples
from .network import Batch


class Table:
    """It may grow while it is in use: its tensors stay where a CUDA graph expects them."""

    def __init__(self, first: Examples, capacity: int, device: torch.device) -> None:
        self.shapes = self._items = 0
        self.parts_a_shape = len(first.codes) / len(first.exists)
        room = min(1.2 * self.parts_a_shape * capacity + 1000, first.exists.shape[1] * capacity)
        self.anchors = torch.zeros(capacity, first.anchors.shape[1], device=device)
        self.exists = torch.zeros(capacity, first.exists.shape[1], dtype=torch.bool, device=device)
        self.codes = torch.zeros(int(room), first.codes.shape[1], device=device)
        self._starts = torch.zeros(capacity, dtype=torch.long, device=device)
        self._count = torch.zeros((), dtype=torch.long, device=device)
        self.add(first)

    @staticmethod
    def of(examples: Examples, device: torch.device) -> Table:
        return Table(examples, len(examples.exists), device)

    def add(self, examples: Examples) -> None:
        anchors, exists, codes = map(torch.from_numpy, vars(examples).values())
        shapes = slice(self.shapes, self.shapes + len(exists))
        self.anchors[shapes], self.exists[shapes] = anchors, exists
        self.codes[self._items : self._items + len(codes)] = codes
        self._starts[shapes] = self._items + exists.sum(1).cumsum(0) - exists.sum(1)
        self.shapes, self._items = shapes.stop, self._items + len(codes)
        self._count.fill_(self.shapes)

    def batch(self, shapes: Tensor, most: int) -> Batch:
        """Those shapes, with each part shown in the first `most` that have it."""
        exists = self.exists[shapes].float()
        earliness = torch.arange(len(shapes), 0, -1, device=shapes.device)
        found, rows = (exists.T * earliness).topk(min(most, len(shapes)), sorted=False)
        within = exists.cumsum(1).T.gather(1, rows).long() - 1
        items, present = self._starts[shapes][rows] + within, found > 0
        return Batch(
            self.anchors[shapes], exists, rows, present.float(), self.codes[items * present]
        )

    def draw(self, size: int) -> Batch:
        """The commonest parts are cut off at thrice the mean count, which bounds the padding."""
        shapes = torch.randint(2**62, (size,), device=self._count.device) % self._count
        return self.batch(shapes, int(3 * size * self.parts_a_shape / self.exists.shape[1]) + 1)

    def batches(self, size: int = 1024, limit: int | None = None) -> Iterator[Batch]:
        """The first `limit` shapes in order, with all their parts."""
        count = min(self.shapes, limit or self.shapes)
        for shapes in torch.arange(count, device=self._count.device).split(size):
            yield self.batch(shapes, int(self.exists[shapes].sum(0).max()))
