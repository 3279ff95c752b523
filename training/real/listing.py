"""A list of real meshes, and the credit that each is owed."""

from __future__ import annotations

import csv
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from shapewright.errors import ShapewrightError

COLUMNS = ("file", "kind", "title", "author", "licence", "source", "true_size", "split")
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


def read_listing(path: Path, kinds: Collection[str], leave_out: Sequence[str] = ()) -> list[Listed]:
    """The meshes of those kinds that are for training, less those whose file names match."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        table = csv.DictReader(file, restval="")
        if lacking := [name for name in COLUMNS if name not in (table.fieldnames or ())]:
            raise ShapewrightError(f"{path} needs commas between columns, and a {lacking[0]!r}.")
        rows = [{name: row[name].strip() for name in COLUMNS} for row in table]
    listed = []
    for row in rows:
        mesh = path.parent / row["file"]
        if row["split"].lower() != "train" or row["kind"].lower() not in kinds:
            continue
        if any(fnmatch(mesh.name, pattern) for pattern in leave_out):
            continue
        if (licence := row["licence"]) not in LICENCES:
            raise ShapewrightError(
                f"{mesh.name} has the licence {licence!r}. Use only: {', '.join(LICENCES)}."
            )
        credit = (
            f"{row['title']}, by {row['author']}\n{row['source']}\n{licence}, {LICENCES[licence]}"
        )
        listed.append(Listed(mesh, credit, row["true_size"].lower() == "yes"))
    if not listed:
        raise ShapewrightError(f"{path} lists no {' or '.join(kinds)} whose split is 'train'.")
    return listed
