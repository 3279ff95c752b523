"""Designs built and reduced to their parts' codes, in chunks that are kept on disk."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from shapewright.arrays import Flags, Floats
from shapewright.files.atomic import replacing

from ..kits.catalogue import Design, KitCatalogue
from .bases import Basis
from .designs import Anchors, balanced, generator
from .sources import Source


@dataclass(frozen=True)
class Examples:
    anchors: Floats  # [N, L]
    exists: Flags  # [N, P] the paper's e
    codes: Floats  # [exists.sum(), R] shape by shape, padded with zeros

    @staticmethod
    def joined(several: Sequence[Examples]) -> Examples:
        return Examples(
            *map(np.concatenate, zip(*(vars(each).values() for each in several), strict=True))
        )

    def only(self, kept: Flags) -> Examples:
        items = np.repeat(kept, self.exists.sum(1))
        return Examples(self.anchors[kept], self.exists[kept], self.codes[items])


@dataclass(frozen=True)
class Coding:
    """How a design becomes an example."""

    anchors: Anchors
    bases: Mapping[str, Basis]

    @property
    def deviations(self) -> Floats:
        """[P, R] as `Basis.deviations`, padded with zeros."""
        rank = max(len(basis.W) for basis in self.bases.values())
        return np.array([np.pad(b.deviations, (0, rank - len(b.W))) for b in self.bases.values()])

    def examples(self, catalogue: KitCatalogue, designs: Iterable[Design]) -> Examples:
        numbers = {name: number for number, name in enumerate(self.bases)}
        rank, measurements, exists, codes = self.deviations.shape[1], [], [], []
        for design in designs:
            built = catalogue.build(design.measurements, design.options)
            measurements.append(design.measurements)
            exists.append(np.zeros(len(numbers), bool))
            for name in sorted(built, key=numbers.__getitem__):
                exists[-1][numbers[name]] = True
                codes.append(np.zeros(rank, np.float32))
                codes[-1][: len(self.bases[name].W)] = self.bases[name].code(built[name])
                if not np.isfinite(codes[-1]).all():
                    raise ValueError(f"{name} has points that are not finite in {design}")
        anchors = self.anchors.latents(np.array(measurements)).astype(np.float32)
        return Examples(anchors, np.array(exists), np.array(codes))


@cache
def _coding(path: Path) -> Coding:
    return pickle.loads(path.read_bytes())


@dataclass(frozen=True)
class Chunks:
    """Small enough to hand to a worker, which reads the `Coding` once."""

    source: Source
    coding: Path  # pickled
    stream: int
    size: int

    def path(self, number: int) -> Path:
        return self.coding.with_name(f"examples-{self.stream}-{self.size}-{number}.npz")

    def designs(self, number: int) -> Iterable[Design]:
        return islice(balanced(self.source.taught, generator(self.stream, number)), self.size)

    def write(self, number: int) -> Path:
        if not (path := self.path(number)).exists():
            examples = _coding(self.coding).examples(self.source.taught, self.designs(number))
            with replacing(path) as partial, partial.open("wb") as file:
                np.savez(file, **vars(examples))
        return path


def read_examples(path: Path) -> Examples:
    with np.load(path) as file:
        return Examples(**file)
