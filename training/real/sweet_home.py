"""Take the seats out of Sweet Home 3D's furniture libraries, as meshes and a listing."""

import csv
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from shapewright.errors import ShapewrightError
from shapewright.files import obj, obj_reading
from shapewright.files.contents import Contents

from .listing import COLUMNS

# As Debian's copyright file gives them: each library's licence, and anyone credited for all of it.
LIBRARIES = {
    "BlendSwap-CC-0": ("CC0-1.0", ""),
    "BlendSwap-CC-BY": ("CC-BY-3.0", ""),
    "KatorLegaz": ("CC-BY-3.0-US", "Andrew Kator & Jennifer Legaz"),
    "Scopia": ("CC-BY-3.0", "eTeks and Scopia Visual Interfaces Systems, s.l."),
}
SEAT = re.compile(r"(armchair|chair|stool)$", re.IGNORECASE)


def _entries(library: zipfile.ZipFile) -> Iterator[dict[str, str]]:
    entries: dict[str, dict[str, str]] = defaultdict(dict)
    text = library.read("PluginFurnitureCatalog.properties").decode("unicode_escape")
    for key, number, value in re.findall(r"(?m)^(\w+)#(\d+)=(.*?)\r?$", text):
        entries[number][key] = value
    yield from entries.values()


def _mesh_text(library: zipfile.ZipFile, entry: dict[str, str]) -> str:
    """Upright, in metres, and standing on the origin."""
    mesh = obj_reading.read(library.read(entry["model"].lstrip("/"))).mesh
    turn = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
    points = mesh.positions @ turn.T
    size = np.array([entry[side] for side in ("width", "height", "depth")], float) / 100
    points = ((points - points.min(0)) / np.ptp(points, axis=0) - [0.5, 0, 0.5]) * size
    return obj.text(Contents(mesh.moved(points)), "seat")


def _seats(path: Path, out: Path) -> Iterator[list[str]]:
    licence, author = LIBRARIES[path.stem]
    with zipfile.ZipFile(path) as library:
        for entry in _entries(library):
            if kind := SEAT.search(entry["name"]):
                file = f"{path.stem}_{Path(entry['model']).name}"
                (out / file).write_text(_mesh_text(library, entry), encoding="utf-8")
                source = f"Sweet Home 3D, {path.name}{entry['model']}"
                credit = [entry["name"], author or entry["creator"], licence, source]
                yield [file, kind[1].lower(), *credit, "yes", "train"]


def collect(libraries: Sequence[Path], out: Path) -> int:
    """Write each seat and `catalog.csv` to `out`. Returns how many there are."""
    rows: list[list[str]] = []
    out.mkdir(parents=True, exist_ok=True)
    for path in (path for path in libraries if path.stem in LIBRARIES):
        try:
            rows += _seats(path, out)
        except (zipfile.BadZipFile, KeyError, ValueError) as error:
            raise ShapewrightError(f"{path} is not a furniture library.") from error
    if not rows:
        raise ShapewrightError(f"No seats. The libraries known are: {', '.join(LIBRARIES)}.")
    with (out / "catalog.csv").open("w", encoding="utf-8", newline="") as listing:
        csv.writer(listing).writerows([COLUMNS, *rows])
    return len(rows)
