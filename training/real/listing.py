"""A list of real meshes, and the credit that each is owed."""

from __future__ import annotations

import csv
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from shapewright.errors import ShapewrightError

from ..kit_model.sources import catalogues

COLUMNS = ("file", "kind", "title", "author", "licence", "source", "true_size", "split")
OTHER_KINDS = ("bed", "cabinet", "lamp", "other")  # which the recogniser learns to refuse
# Only licences that let a model's shapes be sold.
LICENCES = {
    "CC0-1.0": "https://creativecommons.org/publicdomain/zero/1.0/",
    "MIT-0": "https://spdx.org/licenses/MIT-0.html",
    "CC-BY-3.0": "https://creativecommons.org/licenses/by/3.0/",
    "CC-BY-3.0-US": "https://creativecommons.org/licenses/by/3.0/us/",
    "CC-BY-4.0": "https://creativecommons.org/licenses/by/4.0/",
}


@dataclass(frozen=True)
class Listed:
    path: Path
    credit: str
    true_size: bool
    kind: str


def read_listing(
    path: Path, kinds: Collection[str], leave_out: Sequence[str] = (), split: str = "train"
) -> list[Listed]:
    """The meshes of those kinds in that split, less those whose file names match."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ShapewrightError(f"{path} must be saved as UTF-8.") from error
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    table = csv.DictReader(
        io.StringIO(text), restval="", delimiter=delimiter, skipinitialspace=True
    )
    table.fieldnames = [name.strip().lower() for name in table.fieldnames or ()]
    if lacking := [name for name in COLUMNS if name not in table.fieldnames]:
        raise ShapewrightError(
            f"{path} must begin with its columns' names, and lacks {lacking[0]!r}."
        )
    rows = [{name: row[name].strip() for name in COLUMNS} for row in table]
    listed, every_kind = [], [kind for each in catalogues().values() for kind in each.kinds]
    for row in rows:
        mesh = path.parent / row["file"]
        for column, known in (("split", ("train", "test")), ("kind", [*every_kind, *OTHER_KINDS])):
            if any(row.values()) and row[column].lower() not in known:
                choices = ", ".join(known)
                raise ShapewrightError(f"{mesh.name}: no {column} {row[column]!r}. Use: {choices}.")
        if row["split"].lower() != split or row["kind"].lower() not in kinds:
            continue
        if any(fnmatch(mesh.name, pattern) for pattern in leave_out):
            continue
        if (licence := row["licence"].upper()) not in LICENCES:
            raise ShapewrightError(
                f"{mesh.name} has the licence {licence!r}. Use only: {', '.join(LICENCES)}."
            )
        credit = (
            f"{row['title']}, by {row['author']}\n{row['source']}\n{licence}, {LICENCES[licence]}"
        )
        true_size = row["true_size"].lower() in ("yes", "y", "true", "1")
        listed.append(Listed(mesh, credit, true_size, row["kind"].lower()))
    if not listed:
        raise ShapewrightError(f"{path} lists no {' or '.join(kinds)} whose split is {split!r}.")
    return listed
