"""Read Wavefront OBJ, with its polygons as they are. Mesh libraries split and reorder them."""

import io
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..arrays import Floats, Ints, starts
from ..errors import DamageError
from ..geometry.polygons import Polygons, check_count
from .contents import Contents, Look, Names

_LIBRARIES = re.compile(rb"(?:^(?:\xef\xbb\xbf)?|(?<=[\r\n]))[ \t]*mtllib[ \t]+([^\r\n]*)")
_WIDTHS = {"v": 3, "vt": 2, "vn": 3}


def statements(content: bytes) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number, keyword and fields. Bytes that are not UTF-8 are kept as surrogates."""
    joined = io.BytesIO(content.replace(b"\\\r\n", b" ").replace(b"\\\n", b" "))
    for number, line in enumerate(io.TextIOWrapper(joined, "utf-8-sig", "surrogateescape"), 1):
        if fields := line.partition("#")[0].split():
            yield number, fields[0], fields[1:]


def _library_names(line: bytes) -> list[str]:
    """One line may name several, and a name may have spaces in it."""
    text = line.decode(errors="surrogateescape").partition(" #")[0].replace('"', "")
    return [name for name in re.split(r"(?i)(?<=\.mtl)\s+", text.strip()) if name]


def relocated(content: bytes, prefix: str) -> bytes:
    """The file with `prefix` before the path of each material library, unless that is absolute."""

    def lines(found: re.Match[bytes]) -> bytes:
        names = _library_names(found[1])
        paths = (prefix * (not re.match(r"[\\/]|\w:", name)) + name for name in names)
        head = found[0][: found.start(1) - found.start()]
        return head + "\nmtllib ".join(paths).encode(errors="surrogateescape")

    return _LIBRARIES.sub(lines, content) if b"mtllib" in content else content


def _corners(fields: list[str], counts: list[int]) -> list[int]:
    """Each corner's vertex, UV and normal, counted from 1; 0 for none."""
    numbers = [int(n or 0) for field in fields for n in f"{field}//".split("/")[:3]]
    if min(numbers) < 0:
        return [n if n >= 0 else (n + counts[i % 3] + 1 or -1) for i, n in enumerate(numbers)]
    return numbers


def _at_corners(table: Floats, indices: Ints) -> Floats | None:
    """Exporters that drop UVs or normals sometimes leave their indices."""
    if not (len(table) and indices.any()):
        return None
    padded = np.vstack([np.full(table.shape[1], np.nan), table])
    return padded[np.where((indices > 0) & (indices < len(padded)), indices, 0)]


def _names(changes: list[tuple[int, str]], count: int) -> Names:
    """From each name and the number of the face at which it begins."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(n for _, n in changes))}
    lengths = np.diff([*(first for first, _ in changes), count])
    return Names(list(numbers), np.repeat([numbers[name] for _, name in changes], lengths))


def counts(content: bytes) -> list[int]:
    """How many vertices, UVs and normals the file has."""
    lines = b"\n" + content.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    keywords = re.findall(rb"\n[ \t]*(v[tn]?)[ \t]", lines)
    return [keywords.count(keyword.encode()) for keyword in _WIDTHS]


def read(content: bytes, folder: Path = Path()) -> Contents:
    # Counting takes a hundredth of the time that reading does.
    faces, vertices = (content.count(b"\n%b " % kind) for kind in (b"f", b"v"))
    check_count(faces or vertices, "faces" if faces else "points")
    tables = {kind: array("d") for kind in _WIDTHS}
    changes = {kind: [(0, "")] for kind in ("g", "o", "usemtl")}
    colours, corners, sizes, totals = array("d"), array("q"), array("i"), [0, 0, 0]
    for number, kind, fields in statements(content):
        try:
            if kind == "f" and len(fields) >= 3:
                corners.extend(_corners(fields, totals))
                sizes.append(len(fields))
            elif kind in tables:
                x, y, z = map(float, [*fields, "0", "0"][:3] if kind == "vt" else fields[:3])
                tables[kind].extend((x, y, z))
                if kind == "v" and len(fields) >= 6:
                    colours.extend((totals[0], *map(float, fields[3:6])))
                totals[("v", "vt", "vn").index(kind)] += 1
            elif kind in changes:
                changes[kind].append((len(sizes), " ".join(fields)))
        except (ValueError, OverflowError) as error:
            raise DamageError(f"line {number} is {' '.join([kind, *fields])[:60]!r}") from error
    points, uvs, normals = (np.array(table).reshape(-1, 3) for table in tables.values())
    indices, painted = np.array(corners).reshape(-1, 3), np.array(colours).reshape(-1, 4)
    paint = np.full((len(points), 4), np.nan)
    paint[painted[:, 0].astype(int)] = np.c_[
        painted[:, 1:] / (255 if painted[:, 1:].max(initial=0) > 2 else 1), np.ones(len(painted))
    ]
    groups, objects, materials = (_names(each, len(sizes)) for each in changes.values())

    def looks(missing: list[str]) -> list[Look | None]:
        from .mtl import read_libraries

        libraries = [name for line in _LIBRARIES.findall(content) for name in _library_names(line)]
        found = read_libraries(folder, libraries, materials.names, missing)
        return [found.get(name, Look(name)) if name else None for name in materials.names]

    return Contents(
        Polygons(points, indices[:, 0] - 1, starts(np.array(sizes))),
        _at_corners(uvs[:, :2], indices[:, 1]),
        _at_corners(normals, indices[:, 2]),
        paint if len(painted) else None,
        materials,
        [groups, objects],
        looks,
    )
