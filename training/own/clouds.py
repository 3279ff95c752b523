"""Labelled point clouds as text, and the files that hold their labels."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from shapewright.arrays import Floats
from shapewright.errors import DamageError
from shapewright.files.meshes import read_bytes, suffix_of

from .labelled import LabelledPart, by_label

CLOUDS = (".txt", ".pts")
# The words that tell a folder of clouds from its twin with the labels.
_KINDS = re.compile(r"point|pts|cloud|data|label|seg|expert|verified|annotation|s$")
_NOT_LABELS = re.compile(r"n?[xyz]|[rgb]f?|red|green|blue|normal_?[xyz]")


def _table(path: Path) -> tuple[list[str], Floats]:
    """Its columns' names, if it has any, and its rows."""
    text = read_bytes(path).decode("utf-8-sig")
    if re.search(r"\d,\d+[ \t;]+-?\d", text):
        raise DamageError("it has decimal commas; save it with decimal points")
    lines = [line for line in re.sub(r'[,;"]', " ", text).splitlines() if line.strip()]
    names = []
    while lines and not re.match(r"\s*[-+.]?\.?\d", lines[0]):
        names = lines.pop(0).strip("/# \t").lower().split()
    if len(lines) > 1 and lines[0].strip() == str(len(lines) - 1) and len(lines[1].split()) > 2:
        del lines[0]  # the count of points
    if not lines:
        raise DamageError("it has no points")
    try:
        return names, np.loadtxt(lines, ndmin=2)
    except ValueError as error:
        raise DamageError("its lines are not all numbers, as many on each") from error


def _split(points: Floats, numbers: Floats) -> dict[str, LabelledPart]:
    if len(numbers) != len(points):
        raise DamageError(f"it has {len(points):,} points and {len(numbers):,} labels")
    if (numbers % 1).any():
        raise DamageError("each point needs x, y, z and a whole number for its label")
    return {
        f"part{number:.0f}": LabelledPart.of_points(points[numbers == number], in_order=False)
        for number in np.unique(numbers)
    }


def read_cloud(path: Path, labels: Mapping[str, Path]) -> dict[str, LabelledPart]:
    """`labels` are one file for all parts, under ""; or for each part, one of zeros and ones; or
    none, if the cloud has its own."""
    names, table = _table(path)
    if table.shape[1] < 3 + (not labels):
        raise DamageError("each point needs x, y, z and a label, there or in a .seg file")
    if not labels:
        columns = [i for i, name in enumerate(names) if not _NOT_LABELS.fullmatch(name)]
        named = [i for i in columns if re.search("label|class|part|seg", names[i])]
        if len(names) == table.shape[1] and not columns:
            raise DamageError(f"none of its columns, {' '.join(names)}, is a label")
        return _split(
            table[:, :3], table[:, (named or columns)[-1] if len(names) == table.shape[1] else -1]
        )
    parts = {name: _split(table[:, :3], _table(file)[1][:, -1]) for name, file in labels.items()}
    return parts.get("") or by_label(
        (n, own["part1"]) for n, own in parts.items() if "part1" in own
    )


def _stem(path: Path) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


def _twin_key(folder: Path) -> tuple[str, ...]:
    """The same for `train_data/lamp` and `train_label/lamp`."""
    words = (word for part in folder.parts for word in re.split(r"[\W_]+", part.lower()))
    return tuple(word for word in words if _KINDS.sub("", word))


class LabelFiles:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._labels: dict[str, list[Path]] = defaultdict(list)
        self._clouds: dict[str, list[Path]] = defaultdict(list)
        for path in paths:
            if (suffix := suffix_of(path)) in (".seg", *CLOUDS):
                (self._labels if suffix == ".seg" else self._clouds)[_stem(path)].append(path)
        self._keys = {_twin_key(path.parent) for some in self._clouds.values() for path in some}

    def of(self, cloud: Path) -> dict[str, Path]:
        """Beside it; or in the twin of its folder, as ShapeNetPart has them, with or without a
        folder for each part; or anywhere that has no clouds of its own, if the name is unique."""
        files, key = self._labels[_stem(cloud)], _twin_key(cloud.parent)
        if beside := [file for file in files if file.parent == cloud.parent]:
            return {"": beside[0]}
        by_part = {
            file.parent.name: file
            for file in files
            if "label" in file.parent.parent.name.lower()
            and _twin_key(file.parent.parent) == key
            and _twin_key(file.parent) not in self._keys
        }
        homes = {other.parent for other in self._clouds[_stem(cloud)]}
        twins = [f for f in files if _twin_key(f.parent) == key and f.parent not in homes]
        if len(files) == len(homes) == 1 and _twin_key(files[0].parent) not in self._keys:
            twins = files
        return by_part or ({"": twins[0]} if twins else {})
