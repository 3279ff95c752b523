"""The sets of masks that the experiments use."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from shapewright.arrays import Floats, Ints
from shapewright.errors import ShapewrightError, damage

from ..kit_model.designs import TEST, TRAINING
from ..kit_model.sources import Source
from .seeds import Detector, centres
from .views import LABELS, Viewing, corpus_views

# For each file: its title, its array of masks, and how many parts to find if it names none.
FILES = {
    "weizmann_horses.npz": ("horses", "masks32", 4),
    "caltech_motorbikes.npz": ("motorbikes", "masks", 4),
    "ccp_people.npz": ("people", "labels", 0),
}


@dataclass(frozen=True)
class MaskSet:
    title: str
    train: Ints  # [N, H, W] true labels if there are `names`, and otherwise 0 or 1
    test: Ints
    parts: int
    names: tuple[str, ...] = ()

    @cached_property
    def _detector(self) -> Detector:
        return Detector.learn(self.train > 0, self.parts)

    def seeds(self, labels: Ints, *, placed: bool) -> Floats:
        """Placed in the middle of each true part, or else detected in the binary masks."""
        return centres(labels, self.parts) if placed else self._detector.seeds(labels > 0)


def read_sets(folder: Path) -> list[MaskSet]:
    sets = []
    for name, (title, key, parts) in FILES.items():
        if not (folder / name).exists():
            continue
        try:
            with np.load(folder / name) as file:
                masks, is_test = file[key].astype(np.uint8), file["split"] == 1
                names = () if parts else tuple(map(str, file["names"][1:]))
        except (KeyError, ValueError) as error:
            raise ShapewrightError(f"{folder / name} cannot be read: {damage(error)}.") from error
        sets.append(MaskSet(title, masks[~is_test], masks[is_test], parts or len(names), names))
    if not sets:
        raise ShapewrightError(f"{folder} has none of: {', '.join(FILES)}.")
    return sets


def rendered_set(source: Source, train: int = 1000, test: int = 300) -> MaskSet:
    """Three-quarter views of the procedural corpus."""
    viewing = Viewing(32, 1, (25, 65))
    masks = (corpus_views(source, *each, viewing) for each in ((train, TRAINING), (test, TEST)))
    return MaskSet(f"{source.catalogue.name}s", next(masks), next(masks), len(LABELS), LABELS)
